"""Starting runs in a stand-in Fruxon workspace."""

import json

import pytest

from support.fruxon_workspace import JSON_TEXT

DESK = "refund-desk"


@pytest.fixture
def run(fruxon, watchdesk):
    fruxon.add_to(watchdesk)
    return lambda *args, **options: watchdesk.json("run", "fx", DESK, *args, "--yes", **options)


def test_a_run_streams_as_in_the_sdk_and_its_conversation_goes_on(fruxon, watchdesk, run):
    first = run("Where is it?", "--parameters", '{"order": 9007199254740993}')
    assert fruxon.posts() == [("stream", {"parameters": {"order": 9007199254740993, "user_query": "Where is it?"}})]
    theirs = "".join(fruxon.sdk.stream_text(DESK, parameters={"user_query": "Where is it?"}))
    assert (first["state"], first["output"], theirs) == ("completed", "Done: Where is it?", "Done: Where is it?")

    second = run("And refund it", "--conversation", first["conversation_id"])
    assert fruxon.posts()[-1][1]["sessionId"] == first["conversation_id"]
    assert second["state"] == "awaiting_approval"
    assert [row["id"] for row in watchdesk.json("inbox")] == [second["request_id"]]
    # Only the stream names the session, so a later read must not lose it.
    fruxon.sdk.respond_approval(DESK, fruxon.sdk.list_pending_approvals()[0].id, "approve")
    watchdesk("sync")
    shown = watchdesk.json("show", second["execution_id"])
    assert (shown["status"], shown["conversation_id"]) == ("completed", first["conversation_id"])


def test_a_run_that_fails_or_breaks_off_is_started_once(fruxon, run):
    failed = run("Please fail", status=1)
    assert (failed["state"], failed["error"]) == ("failed", "The model is out of quota.")
    assert run("Please hang up", status=1)["state"] == "unknown"
    assert len(fruxon.workspace.runs) == 2


def test_a_stream_that_ends_well_does_not_make_a_cancelled_run_completed(run):
    assert run("Please cancel", status=1)["state"] == "cancelled"


@pytest.mark.parametrize(
    ("status", "state", "said"),
    [(403, "not_started", "agents:execute"), (404, "not_started", "deployed"), (503, "unknown", "status 503")],
)
def test_a_refused_start_says_why(fruxon, run, status, state, said):
    fruxon.fail(":stream", status)
    ended = run("Hello", status=1)
    assert (ended["state"], said in ended["error"], len(fruxon.posts())) == (state, True, 1)


def test_a_message_does_not_replace_a_parameter(fruxon, run):
    assert "only one" in run("Hello", "--parameters", '{"user_query": "Hi"}', status=1)["error"]
    assert fruxon.posts() == []


def test_it_says_that_the_live_version_runs(fruxon, watchdesk, run):
    assert "runs its live version" in watchdesk("run", "fx", DESK, "Hi", status=2).stderr
    draft = watchdesk("run", "fx", DESK, "Hi", "--target", "draft", "--yes", status=1)
    assert ("only its live version" in draft.stderr, fruxon.posts()) == (True, [])
    assert f"Starting {DESK} (live) at fx" in watchdesk("run", "fx", DESK, "Hi", "--yes").stderr
    assert run("Hi", "--target", "live")["target"] == "live"


def test_attachments_a_chat_user_and_an_environment_go_as_the_sdk_sends_them(fruxon, watchdesk, run):
    files, user = [{"name": "invoice.pdf", "size": 9007199254740993}], {"id": "u-7"}
    run("Hi", "--attachments", json.dumps(files), "--chat-user", json.dumps(user), "--environment", "staging")
    given = {"attachments": files, "chat_user": user, "environment_slug": "staging"}
    list(fruxon.sdk.stream_text(DESK, parameters={"user_query": "Hi"}, **given))
    for option, cause in (("--attachments", "a JSON list of objects"), ("--chat-user", "a JSON object")):
        assert cause in watchdesk("run", "fx", DESK, "Hi", option, "[1]", "--yes", status=1).stderr
    ours, theirs = fruxon.posts()
    assert ours == theirs


def test_a_structured_result_is_given_masked(run):
    ended = run("The total?")
    result = ended["result"]
    assert ended["output"].endswith(JSON_TEXT)
    assert (result["total"], result["to"][:14]) == (48, "[masked:email:")
