"""The shipped Flows mapping against a real MCP server, from the command line."""

import json

import pytest

from support.mapped_http import ago, connect
from support.mapped_mcp import AGENT_IDS, ERAS, TIMELINE, TOKEN, serve


@pytest.fixture(params=ERAS)
def platform(request, watchdesk):
    with serve(request.param) as platform:
        watchdesk.env["FLOWS_TOKEN"] = TOKEN
        connect(watchdesk, platform.url, "flows", "--set", "agents=triage, billing", "--token-env", "FLOWS_TOKEN")
        yield platform


def test_it_walks_agents_conversations_and_executions(watchdesk, platform):
    platform.add("a")
    platform.add("b", "running", conversation="c2")
    platform.add("c", "awaiting_approval", agent="billing", conversation="c3", startedAt=ago(days=40))
    platform.add("unasked", agent="another", conversation="c4")
    watchdesk("sync")
    statuses = {run["external_id"]: run["status"] for run in watchdesk.json("list")}
    assert statuses == {"a": "completed", "b": "running", "c": "awaiting_approval"}
    assert len(platform.calls("list_conversation_executions")) == 3
    assert watchdesk.count("type:workflow") == 3
    assert any(one.get("method") == "initialize" for one in platform.messages) == (platform.era == "legacy")
    assert [(one["kind"], one["answerable"]) for one in watchdesk.json("inbox")] == [("approval", False)]

    run = watchdesk.json("show", "a")
    assert [(step["depth"], step["kind"], step["name"]) for step in run["steps"]] == [
        (0, "agent", "agent_start"),
        (0, "delegation", "delegation: triage to ledger"),
        (1, "tool", "find_invoice"),
        (0, "transfer", "transfer: triage to billing"),
        (0, "other", "memory_sync"),
    ]
    assert (run["steps"][2]["input"], run["steps"][4]["attributes"]["slot"]) == ({"n": 9007199254740993}, 3)
    assert [message["origin"] == "orchestration" for message in run["messages"]] == [True, False]

    del platform.executions["b"]
    watchdesk("sync")
    assert watchdesk.json("show", "b")["status"] == "incomplete"


def test_a_wrong_token_or_address_is_named(watchdesk, platform):
    assert "refused the token (401)" in watchdesk("sync", status=1, env={"FLOWS_TOKEN": "other"}).stderr
    options = ("--set", "agents=triage", "--token-env", "FLOWS_TOKEN")
    connect(watchdesk, platform.url.removesuffix("mcp"), "flows", *options, name="root")
    assert "does not answer as an MCP server" in watchdesk("source", "test", "root", status=1).stderr


def test_the_agents_must_be_named(watchdesk):
    assert "setting `agents`" in connect(watchdesk, "http://127.0.0.1:9/mcp", "flows", status=1).stderr


def test_a_saved_tool_result_is_imported(watchdesk):
    def run(name):
        return {"executionId": name, "status": "failed", "routingTimeline": TIMELINE}

    saved = [
        run("bare"),
        {"content": [{"type": "text", "text": json.dumps(run("text"))}]},
        {"jsonrpc": "2.0", "id": 4, "result": {"content": [], "structuredContent": run("message")}},
    ]
    done = watchdesk("import", "-", "--mapping", "flows", stdin=json.dumps(saved))
    assert (done.stdout, watchdesk.count("status:failed")) == ("Imported 3 executions with 15 steps.\n", 3)


@pytest.mark.parametrize(
    ("word", "state"),
    [("succeeded", "completed"), ("awaiting_approval", "awaiting_approval"), ("running", "still_running")],
)
def test_run_agent_is_called_once_on_the_draft(watchdesk, platform, word, state):
    started = watchdesk.json("run", "app", "triage", word, "--yes")
    assert (started["state"], started["output"]) == (state, "Invoice 204 is paid." if state == "completed" else "")
    assert platform.calls("run_agent")[0]["arguments"] == {"agentSlug": "triage", "message": word, "target": "draft"}
    assert (len(platform.starts), watchdesk.json("show", started["execution_id"])["external_id"]) == (1, "started-1")


def test_an_agent_that_is_already_running_leaves_no_run(watchdesk, platform):
    started = watchdesk.json("run", "app", "triage", "already_running", "--target", "live", "--yes", status=1)
    assert (started["state"], watchdesk.count()) == ("already_running", 0)
    assert [call["arguments"]["target"] for call in platform.calls("run_agent")] == ["live"]


def test_an_agent_is_named_by_its_id_too(watchdesk, platform):
    [uuid, short] = AGENT_IDS
    for agent in (uuid, f"id:{short}", f"slug:{uuid}"):
        watchdesk("run", "app", agent, "succeeded", "--yes")
    named = [{"agentId": uuid}, {"agentId": short}, {"agentSlug": uuid}]
    rest = {"message": "succeeded", "target": "draft"}
    assert [call["arguments"] for call in platform.calls("run_agent")] == [one | rest for one in named]

    options = ("--set", f"agents={uuid}, id:{short}", "--token-env", "FLOWS_TOKEN")
    connect(watchdesk, platform.url, "flows", *options, name="ids")
    watchdesk("sync", "ids")
    assert watchdesk.count("source:ids") == 3
