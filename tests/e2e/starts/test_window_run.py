"""A run on the real LangGraph server, started and followed in the real window."""

from support.leaks import assert_not_stored
from support.running import CONVERSATION, FORM, MESSAGE, OUTPUT, START, choose, start
from support.screens import EXECUTION, SCREEN, go_to


def test_start_leave_come_back_and_continue(langgraph, open_window, watchdesk):
    watchdesk("source", "add", "langgraph", "graphs", "--url", langgraph.url)
    window = open_window()
    go_to(window, "Sources")
    window.click(f'{SCREEN} section[aria-label="Source graphs"] button', "Run")
    window.wait_text("real and may be billed", FORM)
    choose(window, "talker")
    start(window, "Where is order 1042? Answer slowly.")
    window.wait_text("I found the order, and it", OUTPUT)
    window.wait_text("lookup_order", START)
    assert "noor" not in window.text()
    assert watchdesk.json("run", "graphs", "talker", "Me too", "--yes", status=1)["state"] == "already_running"

    window.click(f"{START} button", "Open the execution")
    window.wait_text("Running", f"{EXECUTION} header")
    thread = watchdesk.json("list", "agent:talker status:running")[0]["external_id"]
    langgraph.release(thread)
    window.wait_text("Completed", f"{EXECUTION} header")
    go_to(window, "Run")
    window.wait_text("Completed", START)
    window.find(f"{OUTPUT} strong", "charged")
    assert len(window.all(f"{OUTPUT} .chip.mask")) == 2
    assert "noor" not in window.js("return document.body.innerHTML")

    window.click(f"{START} button", "Continue")
    assert (window.value(CONVERSATION), window.value(MESSAGE)) == (thread, "")
    choose(window, "support")
    assert window.value(CONVERSATION) == ""
    window.click(f"{START} button", "Continue")
    start(window, "And the invoice?")
    window.wait_text("Completed", START)
    assert len(langgraph.runs(thread)) == 2

    window.click(f"{START} button", "Open the execution")
    window.click(f"{EXECUTION} button", "Run again")
    assert (window.value(CONVERSATION), window.value(MESSAGE)) == ("", "Where is order 1042? Answer slowly.")
    assert_not_stored(watchdesk.data_dir, ["noor.haddad", "4111 1111"])

    choose(window, "payments")
    start(window, "Pay the supplier")
    window.wait_text("Awaiting approval", START)
    window.click(f"{START} button", "Open the request")
    window.find(f'{SCREEN}[aria-label="Inbox"] button', "Approve")
    window.wait_text("9007199254740993", SCREEN)
