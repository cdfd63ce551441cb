"""Wexa in the real window: the card of a parked run, approvals, and saving a manifest."""

import json

from support.deciding import APPROVE, Desk, reject, verdicts
from support.desktop import save_as
from support.inbox import ACTIONS, CARD, STATE, open_request, press, wait_state
from support.screens import DIALOG, EXECUTION, go_to, open_run
from support.wexa_server import DOCK, HANG_UP, REGISTRATION, error


def test_a_parked_run_is_shown_read_only_and_its_manifest_is_saved(watchdesk, wexa_server, open_window, tmp_path):
    run = wexa_server.park("Book freight for order 881.", "Which dock should receive it?", schema=DOCK)
    wexa_server.pages = [[run, wexa_server.park("Plan the route.", "Road or rail?", "a2a_pending")]]
    wexa_server.add_to(watchdesk)
    window = open_window()

    open_request(window, "Road or rail?")
    window.wait_text("No limit", CARD)
    assert not window.all(f"{CARD} [role=timer]")
    open_request(window, "Which dock")
    window.find(f"{CARD} .expected label", "Dock")
    window.screenshot(tmp_path / "card.png")
    for text in ("At most 3 minutes", REGISTRATION, run, "cannot be cancelled from here", "blocks deleting its flow"):
        assert text in window.text(CARD)
    assert "First seen" in window.text(f"{CARD} .card-header")
    assert window.text(f"{CARD} [role=timer]").startswith("at most")
    assert not window.all(f"{CARD} .expected :is(input:read-write, input[type=radio]:enabled)")
    assert window.texts(f"{ACTIONS} button")[-1:] == ["Dismiss"]
    assert not window.all(f"{CARD} button", "Send answer")
    window.click(f"{STATE} button", "Go there")
    window.wait_text(wexa_server.url, DIALOG)
    window.keys("Escape")

    manifest = {"flow": {"owner": "ada@example.com"}, "agents": [{"budget": 9007199254740993}], "wiring": []}
    wexa_server.executions[run] |= {"status": "completed", "last_agent_output": {"output_data": manifest}}
    wait_state(window, "settled_elsewhere")
    go_to(window, "Executions")
    open_run(window, "Book freight")
    window.click(f"{EXECUTION} button", "Save as process-flow manifest")
    save_as(window, tmp_path / "saved.json")
    window.wait_text("in place of 1 masked value")
    saved = json.loads((tmp_path / "saved.json").read_text())
    assert saved["flow"]["owner"].startswith("[masked:email:")
    assert saved | {"flow": manifest["flow"]} == manifest


def test_each_decision_on_an_approval_is_sent_once(watchdesk, wexa_server, open_window):
    names = ("plain", "refused", "own", "dropped", "failing", "member")
    ids = {name: wexa_server.hold(name, name, "usr_1" if name == "own" else "usr_2")["approval_id"] for name in names}
    wexa_server.faults[f"approvals/{ids['dropped']}/approve"] = [HANG_UP]
    wexa_server.faults[f"approvals/{ids['failing']}/approve"] = [error(502, "upstream_unreachable")]
    wexa_server.faults[f"approvals/{ids['member']}/approve"] = [error(403, "forbidden")]
    wexa_server.add_to(watchdesk)
    window = open_window()
    open_request(window, "plain")
    press(window, "Approve")
    wait_state(window, "delivered")

    desk = Desk(window, watchdesk)
    rows = {row["title"]: row for row in desk.invoke("inbox")}
    assert desk.decide(rows["refused"], verdicts(reject("No.")))["state"] == "delivered"
    for name, state, note in [
        ("own", "open", "needs someone else to decide (409)"),
        ("member", "open", "admin may decide (403)"),
        ("dropped", "delivered", ""),
        ("failing", "outcome_unknown", "502"),
    ]:
        row = desk.decide(rows[name], verdicts(APPROVE))
        assert (row["state"], note in (row["note"] or "")) == (state, True), row

    theirs = {row["tool"]: row["status"] for row in wexa_server.sdk().approvals()}
    assert theirs == dict.fromkeys(names, "pending") | {
        "plain": "approved",
        "dropped": "approved",
        "refused": "rejected",
    }
    sent = [(route.split("/")[1], body) for route, body, _ in wexa_server.calls if route.startswith("approvals/")]
    assert sorted(sent) == [(approval, {}) for approval in ids.values()]
