"""The app in Chromium, as several people use it."""

import csv
import json
import re

from support.access import EMAIL, ENTRY, REVEALED, RUN, SENSITIVE, logged, passphrase, reveal
from support.browser import PHONE, SIGN_IN
from support.inbox import ACTIONS, CARD, REQUEST, STATE, open_request, press
from support.programs import SAMPLE
from support.screens import DIALOG, EXECUTION, QUERY, ROW, SCREEN, attributes, go_to, open_run, overflowing, wait_agents

AWAY = "The server is not answering"
# Keeps a decision in the page until `release()`, so that two are made before either hears of the other.
HOLD_DECISIONS = """
const send = window.fetch;
window.fetch = (url, options) => url === "/api/decide"
  ? new Promise((release) => (window.release = release)).then(() => send(url, options))
  : send(url, options);
"""
NOTE_CALLS = """
const send = window.fetch;
window.calls = [];
window.fetch = (url, options) => (calls.push(url.replace("/api/", "")), send(url, options));
"""
# A headless browser shows every tab.
SET_HIDDEN = """
Object.defineProperty(document, "hidden", { value: arguments[0], configurable: true });
document.dispatchEvent(new Event("visibilitychange"));
"""
DROP = """
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([arguments[1]], "dropped.jsonl"));
document.body.dispatchEvent(new DragEvent(arguments[0], { dataTransfer, bubbles: true, cancelable: true }));
"""
SMALL_TARGETS = """
return [...document.querySelectorAll(arguments[0])].filter((node) => {
  const { width, height } = node.getBoundingClientRect();
  return width > 0 && Math.min(width, height) < 44;
}).map((node) => node.outerHTML);
"""


def run_of(agent):
    return {"id": agent, "agent": agent, "status": "completed"}


def page_source(browser):
    return browser.js("return document.documentElement.outerHTML")


def wait_title(browser, title):
    browser.until(lambda: browser.title == title, f"the title {title!r}")


def test_two_people_decide_together(team, watchdesk, open_browser):
    ada, agent = team.sign_in("ada"), team.agent()
    config = ada("config")
    config["gate"]["rules"] = [{"tool": "wire_money", "action": "ask", "people": 2}]
    ada("apply_config", config=config)
    agent.call("1", "issue_refund", {"order": 1})
    # A link leads on from the sign-in page.
    otto = open_browser(f"{team.url}/inbox/{ada('inbox')[0]['id']}", "otto")
    otto.find(CARD, "issue_refund")
    ines = open_browser(f"{team.url}/inbox", "ines")
    both = {"otto": otto, "ines": ines}
    wait_title(ines, "(1) Inbox · Watchdesk")

    open_request(ines, "issue_refund")
    press(otto, "Approve")
    ines.find(STATE, "by otto")
    wait_title(ines, "Inbox · Watchdesk")
    assert agent.decision("1")["decision"] == "approve"

    agent.call("2", "close_account", {"order": 2})
    for browser in both.values():
        open_request(browser, "close_account")
    press(ines, "Approve")
    otto.find(STATE, "by ines")

    agent.call("3", "wire_money", {"order": 3})
    for browser in both.values():
        open_request(browser, "wire_money")
    press(otto, "Approve")
    ines.find(CARD, "Approved by otto")
    otto.find(f"{ACTIONS} button:disabled", "Approve")
    assert agent.is_open("3")
    press(ines, "Approve")
    otto.find(STATE, "otto and ines")
    assert agent.decision("3")["decision"] == "approve"

    agent.call("4", "send_letter", {"order": 4})
    for browser in both.values():
        open_request(browser, "send_letter")
        browser.js(HOLD_DECISIONS)
        press(browser, "Approve")
        browser.until(lambda browser=browser: browser.js("return 'release' in window"), "the decision to be held")
    for browser in both.values():
        browser.js("release()")
    agent.decision("4")
    [winner] = [row["decided_by"] for row in ada("inbox_history", limit=9) if "send_letter" in json.dumps(row)]
    both[({*both} - {winner}).pop()].find(CARD, f"{winner} decided this request first")

    approvers = [actor for actor, _, outcome in logged(watchdesk, "approve") if outcome == "ok"]
    assert approvers == ["otto", "ines", "otto", "ines", winner]
    go_to(otto, "Audit")
    for name in both:
        otto.find(ENTRY, name)


def test_a_revealed_value_is_one_persons_and_goes_with_their_role(team, watchdesk, open_browser):
    watchdesk.add(RUN)
    ines, otto = (open_browser(f"{team.url}/executions", name) for name in ("ines", "otto"))
    for browser in (ines, otto):
        open_run(browser, "Refunds")
    reveal(ines, SENSITIVE, "ticket 7")
    ines.find(REVEALED, EMAIL)
    ines.click(f"{DIALOG} button", "Copy")
    ines.find(DIALOG, "Copied")
    otto.click('[role="tab"]', "Reveals")
    otto.find(EXECUTION, "ticket 7")
    assert EMAIL not in page_source(otto)
    assert otto.js("return fetch('/api/copy_revealed', { method: 'POST' }).then((answer) => answer.status)") == 403

    ines.js("window.leftOver = true")
    team.sign_in("ada")("set_role", name="ines", role="operator")
    ines.until(lambda: ines.js("return !window.leftOver"), "the page to be loaded again")
    ines.find(f"{EXECUTION}, {SIGN_IN}")
    assert EMAIL not in page_source(ines)
    assert logged(watchdesk, "reveal", "copy") == [("ines", "reveal", "ok"), ("ines", "copy", "ok")]


def test_tabs_share_a_stream_and_a_session_and_hidden_ones_are_quiet(team, watchdesk, open_browser):
    agent = team.agent()
    watchdesk.add(run_of("first"))
    otto = open_browser(f"{team.url}/executions", "otto")
    wait_agents(otto, "first")
    [first] = otto.tabs
    # With a stream each, the seventh would get no connection.
    for _ in range(6):
        last = otto.new_tab(f"{team.url}/inbox")
        otto.find(SCREEN, "Nothing is waiting")
    otto.switch_to(first)
    otto.js(SET_HIDDEN, True)
    otto.js(NOTE_CALLS)
    watchdesk.add(run_of("second"))
    agent.call("1", "issue_refund", {})
    wait_title(otto, "(1) Executions · Watchdesk")
    assert set(otto.js("return calls")) - {"events"} == {"waiting_count"}
    otto.js(SET_HIDDEN, False)
    wait_agents(otto, "second", "first")

    otto.click("nav button", "Sign out")
    otto.find(SIGN_IN, "You have signed out")
    otto.switch_to(last)
    otto.find(SIGN_IN, "Your session has ended")
    assert "issue_refund" not in page_source(otto)


def test_the_page_says_when_the_server_is_away_and_catches_up_without_deciding(team, open_browser):
    agent = team.agent()
    agent.call("1", "issue_refund", {})
    otto = open_browser(team.url, "otto")
    open_request(otto, "issue_refund")
    otto.js(HOLD_DECISIONS)
    press(otto, "Approve")
    otto.until(lambda: otto.js("return 'release' in window"), "the decision to be held")
    otto.devtools("Network.enable")
    otto.devtools("Network.setBlockedURLs", urls=["*/api/*"])
    otto.js(f"{NOTE_CALLS}; window.stop(); release()")
    otto.find(CARD, "not known whether this reached it")
    otto.find('[role="alert"]', AWAY)
    agent.call("2", "close_account", {})
    otto.devtools("Network.setBlockedURLs", urls=[])
    otto.find(REQUEST, "close_account")
    otto.wait_gone('[role="alert"]', AWAY)
    assert "decide" not in otto.js("return calls")
    assert agent.is_open("1")


def test_every_screen_with_files_in_and_out(team, watchdesk, open_browser):
    ada = open_browser(team.url)
    ada.fill(f'{SIGN_IN} input[name="name"]', "ada")
    ada.fill(f'{SIGN_IN} input[name="passphrase"]', passphrase("otto"))
    ada.keys("Enter")
    ada.find(f'{SIGN_IN} [role="alert"]', "wrong")
    ada.sign_in("ada")
    assert all("401" in complaint for complaint in ada.complaints())

    ada.find(SCREEN, team.url)
    assert "demo" not in ada.text(SCREEN)
    ada.choose_files(lambda: ada.click(f"{SCREEN} button", "Import files"), SAMPLE)
    ada.find(".messages", "Imported")
    ada.js(DROP, "dragenter", "")
    ada.find(".drop-target")
    ada.js(DROP, "drop", json.dumps(RUN))
    ada.find(".messages", "Imported 1 execution ")
    ada.find(ROW, "Refunds")
    ada.click(f"{SCREEN} .toolbar button", "Export and columns")
    ada.click('[role="menuitem"]', "CSV")
    exported = ada.downloaded("*.csv").read_text()
    assert len(list(csv.DictReader(exported.splitlines(keepends=True)))) == watchdesk.count()
    assert EMAIL not in exported
    ada.find(".messages", f"Exported {watchdesk.count()} executions")

    ada.click(ROW)
    for tab in ada.texts(f'{EXECUTION} [role="tab"]'):
        ada.click(f'{EXECUTION} [role="tab"]', tab)
        ada.wait_gone(f"{SCREEN} .state.loading")
    for screen in attributes(ada, ".screen", "aria-label"):
        go_to(ada, screen)
        ada.wait_gone(f"{SCREEN} .state.loading")
        assert "Could not show" not in ada.text(SCREEN), screen
        assert str(watchdesk.data_dir) not in ada.text(SCREEN), screen
    for page in ada.texts(f'{SCREEN} [role="tab"]'):
        ada.click(f'{SCREEN} [role="tab"]', page)
        assert not re.search("in the tray|at login|the demo|Back up…", ada.text(SCREEN)), page
    assert ada.complaints() == []


def test_history_reload_and_new_tabs_keep_a_search_that_no_url_holds(team, watchdesk, open_browser):
    watchdesk.add(run_of("zebra"), run_of("heron"))
    otto = open_browser(f"{team.url}/executions?q=status:completed", "otto")
    assert otto.value(QUERY) == "status:completed"
    otto.fill(QUERY, "zebra")
    wait_agents(otto, "zebra")
    otto.until(lambda: "q-key=" in otto.address and otto.rpc("kept_searches"), "the search to be kept")
    searched = otto.address
    go_to(otto, "Sources")
    otto.press_toolbar("refresh")
    otto.find(f'{SCREEN}[aria-label="Sources"]')
    otto.press_toolbar("back")
    wait_agents(otto, "zebra")
    otto.press_toolbar("forward")
    otto.find(f'{SCREEN}[aria-label="Sources"]')
    stored = otto.js("return [history.state, { ...sessionStorage }, { ...localStorage }]")
    assert "zebra" not in json.dumps([otto.devtools("Page.getNavigationHistory"), stored])

    otto.click_holding("Control", "nav a", "Inbox")
    otto.until(lambda: len(otto.tabs) == 2, "a second tab")
    assert otto.address == f"{team.url}/sources"
    otto.new_tab(searched)
    wait_agents(otto, "zebra")

    ines = open_browser(searched, "ines")
    ines.find(".messages", "without its search")
    assert ines.value(QUERY) == ""


def test_deciding_on_a_phone(team, open_browser):
    agent = team.agent()
    agent.call("1", "issue_refund", {"order": "A-" + "1234567890" * 9, "notify": EMAIL})
    otto = open_browser(f"{team.url}/inbox", size=PHONE)

    def check_fit(targets):
        assert otto.js("return [innerWidth, document.documentElement.scrollWidth]") == [PHONE[0]] * 2
        assert overflowing(otto) == []
        assert otto.js(SMALL_TARGETS, targets) == []

    otto.find(SIGN_IN)
    check_fit("input, button")
    otto.sign_in("otto")
    otto.find(REQUEST)
    check_fit(f"nav :is(a, button), {REQUEST}")
    otto.click(REQUEST)
    otto.find(ACTIONS)
    check_fit(f"{ACTIONS} button")
    press(otto, "Approve")
    assert agent.decision("1")["decision"] == "approve"
    otto.click("nav button", "More")
    otto.click("nav button", "Deny all")
    otto.find(DIALOG)
    check_fit(f"nav :is(a, button), {DIALOG} button")
