"""Starting a run at Wexa: the held 202, and its token that works once."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import wexa

from leaks import assert_not_stored, places_holding
from programs import until
from wexa_server import AGENT, FLOW, HANG_UP, KEY, READER, WEB_PAGE, error


def start(watchdesk, *options, agent=AGENT, status=0):
    return json.loads(watchdesk("run", "fabric", agent, "Book.", "--yes", "--json", *options, status=status).stdout)


def test_the_sdk_starts_through_a_hold_whose_token_works_once(fabric):
    with pytest.raises(wexa.ApprovalRequired) as held:
        fabric.sdk(KEY).run_agent(agentflow_id=AGENT, goal="Book.")
    with pytest.raises(wexa.ConflictError):
        fabric.sdk(KEY).approve(held.value.approval_id)
    fabric.sdk().approve(held.value.approval_id)
    assert [fabric.sdk(KEY).resume("run-agent", held.value.resume_token)["execution_id"]] == list(fabric.executions)
    with pytest.raises(wexa.WexaError) as reuse:
        fabric.sdk(KEY).resume("run-agent", held.value.resume_token)
    assert reuse.value.status == 403


def test_a_start_that_is_not_held_is_sent_as_the_sdk_sends_it(watchdesk, fabric):
    fabric.held_tools.clear()
    fabric.add_to(watchdesk)
    started = start(watchdesk)
    [run] = fabric.executions
    assert (started["state"], watchdesk.json("show", started["execution_id"])["external_id"]) == ("still_running", run)
    fabric.sdk().run_agent(agentflow_id=AGENT, goal="Book.")
    assert fabric.bodies("run-agent") == [{"agentflow_id": AGENT, "goal": "Book."}] * 2


def test_a_held_start_outlives_its_command_and_a_429_and_runs_once(watchdesk, fabric, start_serve):
    fabric.add_to(watchdesk)
    assert start(watchdesk, agent=f"flow:{FLOW}")["state"] == "held"
    assert start(watchdesk, agent=f"flow:{FLOW}", status=1)["state"] == "already_running"
    [token], [held] = fabric.resumable, fabric.sdk().approvals("pending")
    assert all("resume" in place for _, place in places_holding(watchdesk.data_dir, [token]))
    assert fabric.executions == {}

    fabric.faults["run-process-flow"] = [error(429, "S3:rate-quota", Retry_After=0)]
    fabric.sdk().approve(held["id"])
    engine = start_serve()
    until(lambda: watchdesk.count("status:running"), "the resumed run")
    engine.stop()
    assert [row["external_id"] for row in watchdesk.json("list")] == list(fabric.executions)
    resumed = {"resume_token": token}
    assert fabric.bodies("run-process-flow") == [{"process_flow_id": FLOW, "goal": "Book."}, resumed, resumed]
    assert_not_stored(watchdesk.data_dir, [token])


@pytest.mark.parametrize(
    ("status", "fault", "state", "said"),
    [
        ("rejected", None, "not_started", "It was rejected"),
        ("approved", error(403, "S6:approval"), "not_started", "used already"),
        ("approved", HANG_UP, "unknown", "broke off"),
    ],
)
def test_a_hold_that_ends_badly_is_never_tried_again(watchdesk, fabric, status, fault, state, said):
    fabric.add_to(watchdesk)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(start, watchdesk, "--wait", status=1)
        [token] = until(lambda: list(fabric.resumable), "the hold")
        fabric.faults["run-agent"] = [fault]
        next(iter(fabric.approvals.values()))["status"] = status
        ended = waiting.result()
    assert (ended["state"], said in ended["error"]) == (state, True), ended
    assert fabric.bodies("run-agent").count({"resume_token": token}) == (status == "approved")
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
def test_a_start_that_fails_is_sent_once(watchdesk, fabric, key, fault, state, said):
    fabric.faults["run-agent"] = [fault]
    fabric.add_to(watchdesk, key=key)
    ended = start(watchdesk, status=1)
    assert (ended["state"], said in ended["error"], len(fabric.bodies("run-agent"))) == (state, True, 1), ended


def test_parameters_are_refused_because_wexa_would_drop_them(watchdesk, fabric):
    fabric.add_to(watchdesk)
    assert "no parameters" in start(watchdesk, "--parameters", '{"dock": 4}', status=1)["error"]
    assert fabric.bodies("run-agent") == []
