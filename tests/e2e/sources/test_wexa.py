"""The Wexa source from the command line, beside Wexa's own SDK on the same server."""

import json

import pytest
import wexa

from support.leaks import assert_not_stored
from support.programs import until
from support.wexa_server import AGENT, DOCK, KEY, MEMBER, OTHER_ADMIN, REGISTRATION, WEB_PAGE, error, serving

ONCE = {"Retry_After": 0}


def statuses(watchdesk):
    return {row["external_id"]: row["status"] for row in watchdesk.json("list")}


def test_a_tracked_run_reads_as_in_the_sdk_and_is_followed_to_its_end(watchdesk, wexa_server):
    run = wexa_server.park("Book freight.", "Which dock?", schema=DOCK)
    wexa_server.add_to(watchdesk, "workspace=ws_7")
    watchdesk("track", "fabric", run)
    headers = {route: headers for route, _, headers in wexa_server.calls}
    assert "authorization" not in headers["connection-info"]
    assert headers["get-execution"]["x-wexa-workspace"] == "ws_7"
    assert wexa_server.bodies("get-execution") == [{"execution_id": run}]

    ours, theirs = watchdesk.json("show", run), wexa_server.sdk().get_execution(execution_id=run)
    asked, waiting = theirs["waiting_on_external_agent"], ours["waiting_on"]
    assert ours["status"] == theirs["status"] == "interop_pending"
    assert (ours["agent"], ours["subject"]) == (theirs["agentflow_id"], theirs["goal"]) == (AGENT, "Book freight.")
    assert (waiting["message"], waiting["schema"]) == (asked["question"], asked["question_schema"])
    assert waiting["facts"]["Agent's registration"] == asked["registration_id"] == REGISTRATION
    assert (ours["started_at"], ours["cost"]) == (None, None)
    [request] = watchdesk.json("inbox")
    assert (request["kind"], request["answerable"], request["at_most"]) == ("question", False, True)

    output = {"input_data": {"order": 9007199254740993}, "output_data": {"dock": "4"}}
    wexa_server.executions[run] |= {"status": "completed", "conclusion": "**Booked**", "last_agent_output": output}
    watchdesk("sync")
    ours, theirs = watchdesk.json("show", run), wexa_server.sdk().get_execution(execution_id=run)
    assert ours["output"] == theirs["last_agent_output"] == output
    assert (ours["status"], ours["conclusion"]) == (theirs["status"], theirs["conclusion"])
    assert [row["state"] for row in watchdesk.json("inbox", "--all")] == ["settled_elsewhere"]
    wexa_server.calls.clear()
    watchdesk("sync")
    assert wexa_server.bodies("get-execution") == []


def test_a_question_that_is_asked_again_gets_a_new_deadline(watchdesk, wexa_server):
    run, patient = wexa_server.park("Book.", "Which dock?"), wexa_server.park("Wait.", "Any news?", "a2a_pending")
    wexa_server.add_to(watchdesk)
    watchdesk("track", "fabric", run, patient)
    first, second = watchdesk.json("inbox")
    assert (first["title"], second["title"], second["expires_at"]) == ("Which dock?", "Any news?", None)
    watchdesk("sync")
    assert watchdesk.json("inbox")[0]["expires_at"] == first["expires_at"]
    for status in ("running", "interop_pending"):
        wexa_server.executions[run]["status"] = status
        watchdesk("sync")
    assert watchdesk.json("inbox")[0]["expires_at"] > first["expires_at"]


def test_the_token_goes_to_another_host_only_once_that_is_entered(watchdesk, wexa_server):
    with serving() as workspace:
        workspace.api = wexa_server.api
        workspace.add_to(watchdesk)
        assert f"enter {wexa_server.api} as the address" in watchdesk("sync", status=1).stderr
        assert wexa_server.calls == []
        watchdesk("source", "remove", "fabric")
        wexa_server.add_to(watchdesk, f"console_url={workspace.url}", url=wexa_server.api)
        run = wexa_server.run("Book.")
        watchdesk("track", "fabric", run)
        assert statuses(watchdesk) == {run: workspace.sdk().get_execution(execution_id=run)["status"]}


def test_a_list_is_paged_past_an_empty_page_and_finished_runs_are_read_once(watchdesk, wexa_server):
    done, live, parked = wexa_server.run("a", "completed"), wexa_server.run("b"), wexa_server.park("c", "Which dock?")
    wexa_server.pages = [[done, live], [], [parked]]
    wexa_server.add_to(watchdesk)
    watchdesk("sync")
    theirs = [wexa_server.sdk().call("list-executions", cursor=str(page))["executions"] for page in range(3)]
    assert statuses(watchdesk) == {row["execution_id"]: row["status"] for page in theirs for row in page}
    assert len(statuses(watchdesk)) == 3
    wexa_server.calls.clear()
    watchdesk("sync")
    assert sorted(body["execution_id"] for body in wexa_server.bodies("get-execution")) == sorted([live, parked])


def test_a_parked_run_is_read_again_during_a_long_first_sync(watchdesk, wexa_server):
    parked = wexa_server.park("Book.", "Which dock?")
    wexa_server.pages = [[parked, *(wexa_server.run("Done.", "completed") for _ in range(25))]]
    wexa_server.add_to(watchdesk)
    watchdesk("sync")
    read = [body["execution_id"] for body in wexa_server.bodies("get-execution")]
    assert (len(read), read.count(parked), read[20]) == (27, 2, parked)


def test_a_cursor_that_is_ignored_ends_the_list(watchdesk, wexa_server):
    run = wexa_server.run("a", "completed")
    page = {"result": {"executions": [{"execution_id": run}], "next_cursor": "same"}}
    wexa_server.faults["list-executions"] = [(200, page)] * 10
    wexa_server.add_to(watchdesk)
    watchdesk("sync")
    assert statuses(watchdesk) == {run: "completed"}


@pytest.mark.parametrize(
    "answer", [(404, "no such tool"), error(400, "S4:validate-input"), error(503, "unconfigured"), (200, {"result": 3})]
)
def test_without_a_readable_list_it_falls_back_to_tracking(watchdesk, wexa_server, answer):
    wexa_server.faults["list-executions"] = [answer]
    wexa_server.add_to(watchdesk)
    watchdesk("sync")
    assert "cannot list its runs" in watchdesk("inbox").stderr


@pytest.mark.parametrize("good_calls", [0, 1])
def test_a_list_that_fails_holds_up_nothing_and_is_tried_again(watchdesk, wexa_server, good_calls):
    tracked, listed = wexa_server.run("Tracked."), wexa_server.run("Listed.", "completed")
    wexa_server.pages = [[listed]]
    wexa_server.add_to(watchdesk)
    wexa_server.faults["list-executions"] = [error(500, "internal")]
    watchdesk("track", "fabric", tracked)
    wexa_server.executions[tracked]["status"] = "completed"
    wexa_server.hold("Send the invoice")
    wexa_server.faults["list-executions"] = [None] * good_calls + [error(500, "internal")]
    watchdesk("sync")
    assert (statuses(watchdesk), len(watchdesk.json("inbox"))) == ({tracked: "completed"}, 1)
    watchdesk("sync")
    assert statuses(watchdesk) == {tracked: "completed", listed: "completed"}


def test_an_unknown_status_keeps_its_word_and_is_not_final(watchdesk, wexa_server):
    run = wexa_server.run("Book.", "warming_up")
    wexa_server.add_to(watchdesk, "listing=off")
    watchdesk("track", "fabric", run)
    shown = watchdesk.json("show", run)
    assert (shown["status"], shown["source_status"]) == (
        "unknown",
        wexa_server.sdk().get_execution(execution_id=run)["status"],
    )
    wexa_server.executions[run]["status"] = "canceled"
    watchdesk("sync")
    assert statuses(watchdesk) == {run: "cancelled"}
    assert wexa_server.bodies("list-executions") == []


@pytest.mark.parametrize(
    ("answer", "raised", "said"),
    [
        (error(401, "invalid_token"), wexa.AuthError, "refused the token (401)"),
        (error(403, "S2:resolve-scope"), wexa.ForbiddenError, "lacks the grant fabric:orchestrate.read"),
        (error(403, "S5:policy"), wexa.PolicyDenied, "A policy at Wexa forbids"),
        (error(409, "conflict"), wexa.ConflictError, "409"),
        (error(429, "S3:rate-quota"), wexa.QuotaExceeded, "calls for this minute are used up"),
        (error(502, "harness_unreachable"), wexa.UpstreamError, "status 502"),
        ((502, WEB_PAGE), wexa.WexaError, "status 502"),
        ((404, WEB_PAGE), wexa.WexaError, "status 404"),
    ],
)
def test_a_refusal_is_named_and_loses_nothing(watchdesk, wexa_server, answer, raised, said):
    run = wexa_server.park("Book.", "Which dock?")
    wexa_server.add_to(watchdesk)
    watchdesk("track", "fabric", run)
    wexa_server.faults["get-execution"] = [answer, answer]
    with pytest.raises(raised) as refusal:
        wexa_server.sdk().get_execution(execution_id=run)
    assert refusal.value.status == answer[0]
    assert said in watchdesk("sync", status=1).stderr
    assert statuses(watchdesk) == {run: "interop_pending"}
    assert len(watchdesk.json("inbox")) == 1
    watchdesk("sync")


def test_a_rate_limit_is_waited_out_and_a_missing_run_is_told(watchdesk, wexa_server):
    run = wexa_server.run("Book.")
    wexa_server.add_to(watchdesk)
    assert "is not a run that the source knows" in watchdesk("track", "fabric", run, "nothing", status=1).stderr
    wexa_server.executions[run]["status"] = "failed"
    wexa_server.faults["get-execution"] = [error(429, "S3:rate-quota", **ONCE)]
    watchdesk("sync")
    assert statuses(watchdesk) == {run: "failed"}


def test_approvals_read_as_in_the_sdk(watchdesk, wexa_server):
    wexa_server.add_to(watchdesk, key=MEMBER)
    watchdesk("sync")
    assert watchdesk.json("inbox") == wexa_server.sdk().approvals() == []
    for status in ("pending", "overdue", "approved", "rejected", "expired", "consumed", "escalated"):
        wexa_server.hold(
            "Write to ada@example.com", f"{status}-tool", status=status, resume_token="rtok_8c1f0b7d22e94a61"
        )
    watchdesk("sync")
    ours = {row["title"]: row["answerable"] for row in watchdesk.json("inbox")}
    assert ours == {"pending-tool": True, "overdue-tool": True, "escalated-tool": False}
    [theirs] = wexa_server.sdk().approvals("pending")
    assert theirs["tool"] == "pending-tool"

    for page in ((200, WEB_PAGE), (200, {})):
        wexa_server.faults["approvals"] = [page]
        watchdesk("sync", status=1)
        assert len(watchdesk.json("inbox")) == 3
    wexa_server.approvals[theirs["id"]]["requested_by"] = "usr_3"
    wexa_server.sdk().approve(theirs["id"])
    watchdesk("sync")
    assert len(watchdesk.json("inbox")) == 2
    assert_not_stored(watchdesk.data_dir, ["ada@example.com", "rtok_8c1f0b7d22e94a61", MEMBER])


def test_a_held_read_asks_once_and_goes_on_when_approved(watchdesk, wexa_server, start_serve):
    run = wexa_server.run("Book.")
    wexa_server.add_to(watchdesk, "calls_per_minute=120")
    watchdesk("track", "fabric", run)
    wexa_server.executions[run]["status"] = "completed"
    wexa_server.held_tools.add("get-execution")
    start_serve().wait_for("Listening")
    until(lambda: len(wexa_server.bodies("approvals")) >= 4, "some passes")
    [held] = wexa_server.sdk().approvals()
    assert "holds this read for approval" in json.dumps(watchdesk.json("source", "list"))
    wexa_server.sdk().approve(held["id"])
    until(lambda: statuses(watchdesk) == {run: "completed"}, "the approved read")
    assert [row["status"] for row in wexa_server.sdk().approvals()] == ["consumed"]


@pytest.mark.parametrize(
    "setting", ["calls_per_minute=0", "calls_per_minute=121", "listing=maybe", "console_url=ftp://x"]
)
def test_a_bad_setting_is_refused_by_name(watchdesk, wexa_server, setting):
    refused = watchdesk("source", "add", "wexa", "fabric", "--url", wexa_server.url, "--set", setting, status=1)
    assert f"{setting.split('=')[0]} must" in refused.stderr


def test_each_saved_form_imports_as_the_same_run(watchdesk, wexa_server, tmp_path):
    run = wexa_server.park("Write to ada@example.com", "Which dock?", schema=DOCK)
    rest = json.dumps(wexa_server.answer("POST", "get-execution", {}, {"execution_id": run}, OTHER_ADMIN)[1])
    forms = {
        "rest": rest,
        "mcp": json.dumps({"content": [{"type": "text", "text": rest}], "isError": False}),
        "typescript": json.dumps(json.loads(rest)["result"], separators=(",", ":")),
        "python": json.dumps(wexa_server.sdk(KEY).get_execution(execution_id=run), indent=2),
    }
    shown = []
    for name, text in forms.items():
        (tmp_path / name).write_text(text)
        watchdesk("import", tmp_path / name)
        shown.append(watchdesk.json("show", run))
    assert shown == [shown[0]] * 4
    assert statuses(watchdesk) == {run: "interop_pending"}
    assert [(row["title"], row["answerable"]) for row in watchdesk.json("inbox")] == [("Which dock?", False)]
    assert_not_stored(watchdesk.data_dir, ["ada@example.com"])
