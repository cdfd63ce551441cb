"""Deciding a stand-in Fruxon workspace's requests in the real window, with their effects counted."""

import itertools
import json

import pytest

from support.access import add_accounts, passphrase, submit
from support.deciding import APPROVE, CommandError, json_text, open_desk, reject, text, verdicts
from support.fruxon_server import JSON
from support.fruxon_workspace import JSON_TEXT
from support.inbox import CARD, STATE, open_request, press, send_answer, wait_state
from support.leaks import assert_not_stored
from support.relay import relay_to
from support.running import FORM, MESSAGE, OUTPUT, START, choose
from support.screens import DIALOG, SCREEN, go_to

REFUND = {"order": 9007199254740993, "amount": 48, "buyer": "orders@example.net"}
names = (f"fx{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with open_desk(tmp_path_factory.mktemp("fruxon")) as desk:
        yield desk


@pytest.fixture
def space(fruxon):
    return fruxon.workspace


@pytest.fixture
def read(desk, fruxon):
    """Syncs now, and gives the open requests. The source is paused, so the window knows nothing newer."""
    name = next(names)
    fruxon.add_to(desk.watchdesk, name=name)
    desk.watchdesk("source", "pause", name)

    def open_requests():
        desk.watchdesk("sync", name)
        return [row for row in desk.watchdesk.json("inbox") if row["state"] == "open"]

    yield open_requests
    desk.watchdesk("source", "remove", name, "--delete-data")


@pytest.fixture
def gated(space, read):
    """An approval in Fruxon, and its request here."""
    approval = space.gate(space.run("Refund order 5512"), REFUND)
    [row] = read()
    return approval, row


def test_from_connecting_to_an_approval_that_acts_once(desk, fruxon, space):
    window, run = desk.window, space.run("Refund order 5512")
    space.gate(run, REFUND)
    go_to(window, "Sources")
    window.click(f"{SCREEN} button", "source")
    window.click(f'{DIALOG} [role="radio"]', "Fruxon")
    window.wait_text("Not tried on the live service", DIALOG)
    for field, value in {"name": "shop", "url": fruxon.url, "token": "fx_pat_stand_in", "workspace": "acme"}.items():
        window.fill(f'input[name="{field}"]', value)
    window.click(f"{DIALOG} button", "Test connection")
    window.wait_text("2 agents", DIALOG)
    window.click(f"{DIALOG} button", "Save")
    window.wait_gone(DIALOG)

    open_request(window, "shop.refund")
    window.wait_text("9007199254740993", CARD)
    press(window, "Approve")
    wait_state(window, "delivered")
    assert fruxon.posts() == [("respond", {"text": "approve"})]
    assert space.effects == [("shop.refund", REFUND)]
    window.until(lambda: desk.watchdesk.json("show", run.id)["conclusion"] == "Refunded.", "the run to go on")
    assert_not_stored(desk.watchdesk.data_dir, [REFUND["buyer"]])
    desk.watchdesk("source", "remove", "shop", "--delete-data")


def test_a_reason_that_sounds_like_consent_rejects_and_the_run_goes_on(desk, fruxon, space, gated):
    approval, row = gated
    assert desk.decide(row, verdicts(reject("ok, but not today")))["state"] == "delivered"
    assert fruxon.posts() == [("respond", {"text": "reject: ok, but not today"})]
    assert fruxon.sdk.get_approval("refund-desk", approval["id"]).decision == "REJECT"
    assert (space.effects, space.runs[approval["executionRecordId"]].status) == ([], "COMPLETED")


def test_a_decision_that_fruxon_reads_the_other_way_is_not_called_delivered(desk, fruxon, gated):
    approval, row = gated

    def misread(serve):
        serve()
        approval["decision"] = "APPROVE"
        return 200, JSON, json.dumps(approval)

    fruxon.hooks[":respond"] = misread
    after = desk.decide(row, verdicts(reject("do not approve")))
    assert (after["state"], "recorded it as an approval" in after["note"]) == ("outcome_unknown", True)


def test_a_changed_approval_is_not_sent(desk, fruxon, gated):
    approval, row = gated
    approval["proposedParameters"] = REFUND | {"amount": 4800}
    assert desk.decide(row, verdicts(APPROVE))["state"] == "withdrawn"
    assert fruxon.posts() == []


def test_someone_else_is_first(desk, fruxon, space, gated):
    approval, row = gated
    fruxon.hooks[":respond"] = lambda serve: space.respond(approval, "no") and serve()
    assert desk.decide(row, verdicts(APPROVE))["state"] != "delivered"
    desk.becomes(row, "settled_elsewhere")
    assert (space.effects, len(fruxon.posts())) == ([], 1)
    with pytest.raises(Exception, match="409") as theirs:
        fruxon.sdk.cancel_approval("refund-desk", approval["id"])
    assert theirs.typename == "ConflictError"


def test_a_lost_reply_is_found_and_not_sent_again(desk, fruxon, space, gated):
    fruxon.hooks[":respond"] = lambda serve: serve() and None
    assert desk.decide(gated[1], verdicts(APPROVE))["state"] == "delivered"
    assert (len(space.effects), len(fruxon.posts())) == (1, 1)


@pytest.mark.parametrize(
    ("status", "state", "said"),
    [(403, "open", "Admin role"), (429, "open", "limiting"), (502, "outcome_unknown", "status 502")],
)
def test_a_refused_decision_says_why(desk, fruxon, space, gated, status, state, said):
    fruxon.fail(":respond", status, "<html>No</html>")
    after = desk.decide(gated[1], verdicts(APPROVE))
    assert (after["state"], said in after["note"], space.effects, len(fruxon.posts())) == (state, True, [], 1)


def test_a_consult_is_skipped_from_its_card(desk, space, read):
    run = space.consult(space.run("Waive a fee", "triage"), "May I waive the fee?")
    read()
    open_request(desk.window, "May I waive the fee?")
    desk.window.wait_text("Finance", CARD)
    assert desk.window.all(f"{CARD} textarea") == []
    press(desk.window, "Skip")
    wait_state(desk.window, "delivered")
    desk.window.wait_text("Skipped", STATE)
    assert space.effects == [("skipped", run.id)]


def test_an_automations_question_stays_until_every_item_is_answered(desk, space, read):
    space.ask("Which cost centre?", ["inv-1", "inv-2"], delivery="UNDELIVERABLE")
    [row] = read()
    unmatched = desk.decide(row, text("No idea"))
    assert (unmatched["state"], "none of the items" in unmatched["note"]) == ("open", True)
    open_request(desk.window, "Which cost centre?")
    desk.window.wait_text("reached nobody", CARD)
    desk.window.fill(f"{CARD} textarea", "inv-1 is marketing")
    send_answer(desk.window)
    wait_state(desk.window, "delivered")
    [rest] = read()
    assert desk.decide(rest, json_text('{"answers": {"inv-2": "legal"}}'))["state"] == "delivered"
    assert space.effects == [("answered", "inv-1 is marketing"), ("answered", '{"answers":{"inv-2":"legal"}}')]
    assert read() == []


def test_an_answer_that_moves_no_item_does_not_hide_the_question(desk, fruxon, space, read):
    fruxon.fail(":answer", 200, json.dumps(space.ask("Which cost centre?", ["inv-1"])))
    [row] = read()
    assert desk.decide(row, text("inv-1, perhaps"))["state"] == "outcome_unknown"


def test_cancelling_ends_a_parked_run_and_asks_a_live_one_to_stop(desk, space, gated, read):
    approval, row = gated
    desk.cancel(approval["executionRecordId"])
    assert desk.view(row)["row"]["state"] == "withdrawn"
    live = space.run("Busy", "triage", status="IN_PROGRESS", endTime=None)
    read()
    desk.cancel(live.id)
    assert (space.effects, desk.watchdesk.json("show", live.id)["status"]) == ([("asked to stop", live.id)], "running")
    live.end()
    with pytest.raises(CommandError, match="ended already"):
        desk.cancel(live.id)


def test_an_approval_without_a_run_is_decided_while_another_list_is_refused(desk, fruxon, space, read):
    run = space.run("A workflow's")
    space.gate(run, REFUND)
    space.ask("Which cost centre?", ["inv-1"])
    fruxon.fail(run.id, 404)
    rows = {row["kind"]: row for row in read()}
    fruxon.fail("batchQuestions", 403)
    assert desk.decide(rows["question"], text("inv-1 is marketing"))["state"] == "open"
    assert desk.decide(rows["approval"], verdicts(APPROVE))["state"] == "delivered"
    assert space.effects == [("shop.refund", REFUND)]


def test_the_run_form_says_that_the_live_version_runs(desk, read):
    read()
    go_to(desk.window, "Run")
    desk.window.wait_text("This source runs its live version", SCREEN)
    desk.window.wait_text("Run the live version", SCREEN)


def test_deny_all_stops_an_approval_and_a_start_and_lets_a_rejection_through(desk, fruxon, space, gated):
    _, row = gated
    desk.invoke("deny_all_calls", on=True)
    try:
        with pytest.raises(CommandError, match="all calls are denied"):
            desk.decide(row, verdicts(APPROVE))
        start = desk.watchdesk("run", row["source"], space.agents[0]["id"], "Refund it", "--yes", status=1)
        assert "all calls are denied" in start.stderr
        assert desk.decide(row, verdicts(reject()))["state"] == "delivered"
        assert (len(fruxon.posts()), space.effects) == (1, [])
    finally:
        desk.invoke("deny_all_calls", on=False)


@pytest.mark.parametrize("route", ["executionRecords/[^/]+$", "pendingApprovals"])
def test_a_404_in_the_reread_leaves_the_request_open(desk, fruxon, space, gated, route):
    _, row = gated
    fruxon.fail(route, 404)
    after = desk.decide(row, verdicts(APPROVE))
    assert (after["state"], fruxon.posts()) == ("open", [])
    assert "could not be read again" in after["note"]
    fruxon.hooks.clear()
    assert desk.decide(row, verdicts(APPROVE))["state"] == "delivered"
    assert space.effects == [("shop.refund", REFUND)]


def test_a_moved_source_needs_an_admin_and_leaves_its_variable_behind(open_window, watchdesk, fruxon):
    watchdesk("source", "add", "langgraph", "prod", "--url", "http://127.0.0.1:9", "--token-env", "AGENTS_KEY")
    add_accounts(watchdesk)
    window = open_window(env={"AGENTS_KEY": "the-old-servers-key"})
    go_to(window, "Sources")
    window.click(f"{SCREEN} button", "Edit")
    window.wait_text("Changing a source needs the role admin", DIALOG)
    submit(window, name="ada", passphrase=passphrase("ada"))
    with relay_to(fruxon.url) as other:
        window.fill('input[name="url"]', other.url)
        window.wait_text("type the name again", DIALOG)
        window.click(f"{DIALOG} button", "Save")
        window.until(lambda: other.headers, "the new address to be read")
        assert "the-old-servers-key" not in str([dict(headers) for headers in other.headers])


def test_a_start_carries_more_than_a_message_and_shows_json_as_it_is(desk, fruxon, space, read):
    read()
    window = desk.window
    go_to(window, "Run")
    choose(window, "refund-desk")
    for label, name, typed in (
        ("attachments", "attachments", '[{"name": "a.pdf"}]'),
        ("chat user", "chat_user", '{"id": 7}'),
    ):
        window.click(f"{FORM} button", f"Add {label}")
        window.fill(f'{FORM} textarea[name="{name}"]', typed)
    window.fill(f'{FORM} input[name="environment"]', "staging")
    window.fill(MESSAGE, "The total?")
    window.click(f"{FORM} button", "Run the live version")
    window.wait_text('{\n  "total": 48,', f'{START} section[aria-label="Result"]')
    assert window.text(f"{OUTPUT} pre") == JSON_TEXT
    [(_, body)] = fruxon.posts()
    assert (body["attachments"], body["chatUser"], body["environmentSlug"]) == (
        [{"name": "a.pdf"}],
        {"id": 7},
        "staging",
    )

    [parent] = space.runs.values()
    space.run("Tell them", "triage", parent=parent, deliveryStatus="FAILED")
    read()
    window.click(f"{START} button", "Open the execution")
    window.wait_text("triage: The reply is not known to have reached anyone", SCREEN)
    window.click(f"{SCREEN} button", "Run again")
    assert window.value(f'{FORM} input[name="environment"]') == "staging"
