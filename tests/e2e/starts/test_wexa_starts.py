"""Starting a run at Wexa: the held 202, and its token that works once."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import wexa

from support.leaks import assert_not_stored, places_holding
from support.programs import until
from support.wexa_server import AGENT, FLOW, HANG_UP, KEY, READER, WEB_PAGE, error


def start(watchdesk, *options, agent=AGENT, status=0):
    return json.loads(watchdesk("run", "fabric", agent, "Book.", "--yes", "--json", *options, status=status).stdout)


def test_the_sdk_starts_through_a_hold_whose_token_works_once(wexa_server):
    with pytest.raises(wexa.ApprovalRequired) as held:
        wexa_server.sdk(KEY).run_agent(agentflow_id=AGENT, goal="Book.")
    with pytest.raises(wexa.ConflictError):
        wexa_server.sdk(KEY).approve(held.value.approval_id)
    wexa_server.sdk().approve(held.value.approval_id)
    assert [wexa_server.sdk(KEY).resume("run-agent", held.value.resume_token)["execution_id"]] == list(
        wexa_server.executions
    )
    with pytest.raises(wexa.WexaError) as reuse:
        wexa_server.sdk(KEY).resume("run-agent", held.value.resume_token)
    assert reuse.value.status == 403


def test_a_start_that_is_not_held_is_sent_as_the_sdk_sends_it(watchdesk, wexa_server):
    wexa_server.held_tools.clear()
    wexa_server.add_to(watchdesk)
    started = start(watchdesk)
    [run] = wexa_server.executions
    assert (started["state"], watchdesk.json("show", started["execution_id"])["external_id"]) == ("still_running", run)
    wexa_server.sdk().run_agent(agentflow_id=AGENT, goal="Book.")
    assert wexa_server.bodies("run-agent") == [{"agentflow_id": AGENT, "goal": "Book."}] * 2


def test_a_held_start_outlives_its_command_and_a_429_and_runs_once(watchdesk, wexa_server, start_serve):
    wexa_server.add_to(watchdesk)
    assert start(watchdesk, agent=f"flow:{FLOW}")["state"] == "held"
    assert start(watchdesk, agent=f"flow:{FLOW}", status=1)["state"] == "already_running"
    [token], [held] = wexa_server.resumable, wexa_server.sdk().approvals("pending")
    assert all("resume" in place for _, place in places_holding(watchdesk.data_dir, [token]))
    assert wexa_server.executions == {}

    wexa_server.faults["run-process-flow"] = [error(429, "S3:rate-quota", Retry_After=0)]
    wexa_server.sdk().approve(held["id"])
    engine = start_serve()
    until(lambda: watchdesk.count("status:running"), "the resumed run")
    engine.stop()
    assert [row["external_id"] for row in watchdesk.json("list")] == list(wexa_server.executions)
    resumed = {"resume_token": token}
    assert wexa_server.bodies("run-process-flow") == [{"process_flow_id": FLOW, "goal": "Book."}, resumed, resumed]
    assert_not_stored(watchdesk.data_dir, [token])


@pytest.mark.parametrize(
    ("status", "fault", "state", "said"),
    [
        ("rejected", None, "not_started", "It was rejected"),
        ("approved", error(403, "S6:approval"), "not_started", "used already"),
        ("approved", HANG_UP, "unknown", "broke off"),
    ],
)
def test_a_hold_that_ends_badly_is_never_tried_again(watchdesk, wexa_server, status, fault, state, said):
    wexa_server.add_to(watchdesk)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(start, watchdesk, "--wait", status=1)
        [token] = until(lambda: list(wexa_server.resumable), "the hold")
        wexa_server.faults["run-agent"] = [fault]
        next(iter(wexa_server.approvals.values()))["status"] = status
        ended = waiting.result()
    assert (ended["state"], said in ended["error"]) == (state, True), ended
    assert wexa_server.bodies("run-agent").count({"resume_token": token}) == (status == "approved")
    assert_not_stored(watchdesk.data_dir, [token])


@pytest.mark.parametrize(
    ("key", "fault", "state", "said"),
    [
        (READER, None, "not_started", "lacks the grant fabric:agent.run"),
        (KEY, error(429, "S3:rate-quota"), "not_started", "used up"),
        (KEY, error(502, "S8:execute"), "unknown", "502"),
        (KEY, (200, WEB_PAGE), "unknown", "a web page"),
        (KEY, (200, {"result": {}}), "unknown", "names no execution"),
    ],
)
def test_a_start_that_fails_is_sent_once(watchdesk, wexa_server, key, fault, state, said):
    wexa_server.faults["run-agent"] = [fault]
    wexa_server.add_to(watchdesk, key=key)
    ended = start(watchdesk, status=1)
    assert (ended["state"], said in ended["error"], len(wexa_server.bodies("run-agent"))) == (state, True, 1), ended


def test_parameters_are_refused_because_wexa_would_drop_them(watchdesk, wexa_server):
    wexa_server.add_to(watchdesk)
    assert "no parameters" in start(watchdesk, "--parameters", '{"dock": 4}', status=1)["error"]
    assert wexa_server.bodies("run-agent") == []
