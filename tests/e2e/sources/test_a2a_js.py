"""Agents on the official JavaScript SDKs, which keep tenants apart and leave times and history to the agent."""

import pytest

from support.a2a_server import JS_FLAVOURS, serve
from support.deciding import open_desk, text
from support.programs import until


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with open_desk(tmp_path_factory.mktemp("a2a-js")) as desk:
        yield desk


def connect(watchdesk, agent, name="desk"):
    watchdesk("source", "add", "a2a", name, "--url", agent.url)


@pytest.mark.parametrize("flavour", JS_FLAVOURS)
def test_a_task_is_read_answered_cancelled_and_started(desk, flavour):
    watchdesk = desk.watchdesk
    with serve(**JS_FLAVOURS[flavour]) as agent:
        asked, dropped, quiet = agent.say("ask about 1042"), agent.say("ask"), agent.say("quiet")
        agent.say("theirs", quiet, wait=False)
        connect(watchdesk, agent, flavour)
        watchdesk(*(["track", flavour, asked, dropped, quiet] if flavour == "0.3" else ["sync", flavour]))
        shown = watchdesk.json("show", asked)
        assert (shown["subject"], shown["agent_type"]) == ("ask about 1042", "a2a")
        assert [step["name"] for step in shown["steps"]] == ["Request", "Question"]
        assert (watchdesk.json("show", quiet)["status"], desk.requests(quiet)) == ("running", [])

        [row] = desk.open_requests(asked)
        assert desk.decide(row, text("north"))["state"] == "delivered"
        assert agent.effects(agent.reach(asked, "completed")) == ["north"]
        desk.cancel(dropped)
        agent.reach(dropped, "canceled")
        assert "Done." in watchdesk("run", flavour, "desk", "ship it", "--yes").stdout
        watchdesk("source", "pause", flavour)


def test_tasks_without_a_time_are_all_found_behind_old_ones(watchdesk, start_serve):
    with serve(**JS_FLAVOURS["json-rpc"]) as agent:
        for request in ["done", *["done old"] * 30, *["done undated"] * 40]:
            agent.say(request)
        connect(watchdesk, agent)
        assert "fetched 41 executions" in watchdesk("sync").stdout
        assert "fetched 0 executions" in watchdesk("sync").stdout
        assert start_serve().request("/healthz")[0] == 200
        task = agent.say("ask undated")
        until(lambda: watchdesk.count("status:interop_pending") == 1, "the new question")
        agent.say("north", task)
        agent.say("done undated")
        until(lambda: watchdesk.count("status:completed") == 43, "what ended since")


def test_an_agent_that_refuses_to_list_is_tracked_and_followed(watchdesk):
    with serve(without=["ListTasks"], **JS_FLAVOURS["http+json"]) as agent:
        task = agent.say("ask")
        connect(watchdesk, agent)
        assert "track each by its id" in watchdesk("source", "test", "desk").stdout
        watchdesk("track", "desk", task)
        agent.say("north", task)
        watchdesk("sync")
        assert watchdesk.json("show", task)["status"] == "completed"
