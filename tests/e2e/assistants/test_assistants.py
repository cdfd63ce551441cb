"""`watchdesk mcp`, through the official Python client."""

import asyncio
import json
import re

import pytest
from mcp import Client, MCPError, StdioServerParameters

from support.leaks import PROTECTED_IN_SAMPLE, assert_not_stored
from support.people import EMAIL, KEY
from support.programs import FIXTURES, PATIENCE, SAMPLE, environment

TOOLS = [
    "list_executions",
    "problems",
    "get_execution",
    "get_session_history",
    "list_agent_conversations",
    "list_conversation_executions",
    "stats",
    "get_runtime_semantics_guide",
]
MOST_BYTES = 40_000
RESUME_TOKEN, SUGGESTION = "rtok_000031_example", "the north dock"


class Assistant:
    def __init__(self, client):
        self.client, self.heard = client, []

    async def result(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        self.heard.append(result.model_dump_json())
        (content,) = result.content
        assert len(content.text.encode()) <= MOST_BYTES
        assert "\ufdd0" not in content.text, "a mark was not rendered"
        return result, content.text

    async def __call__(self, tool, **arguments):
        result, text = await self.result(tool, arguments)
        assert not result.is_error, text
        assert json.loads(text) == result.structured_content
        return json.loads(text)

    async def error(self, tool, **arguments):
        result, text = await self.result(tool, arguments)
        assert result.is_error, text
        return text

    async def pages(self, tool, key, **arguments):
        pages = [await self(tool, **arguments)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(await self(tool, **arguments, cursor=cursor))
        return [page[key] for page in pages]

    async def whole(self, **arguments):
        text, offset = "", 0
        while offset is not None:
            part = await self("get_execution", **arguments, text_offset=offset)
            text, offset = text + part["text"], part["next_text_offset"]
        return text


def converse(watchdesk, script, mode="auto"):
    """Runs `script(assistant)` against `watchdesk mcp`, and returns all that the tools answered."""

    async def session():
        program, *args = watchdesk.command("mcp")
        server = StdioServerParameters(command=program, args=args, env=environment())
        async with Client(server, mode=mode, read_timeout_seconds=PATIENCE) as client:
            assistant = Assistant(client)
            await script(assistant)
            return "\n".join(assistant.heard)

    return asyncio.run(session())


def joined(pages):
    return [row for page in pages for row in page]


def turn(number, *said, conversation="chat-1", agent="Desk"):
    messages = [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(said)]
    return {
        "id": f"{conversation}-{number}",
        "status": "completed",
        "agent": agent,
        "conversation_id": conversation,
        "started_at": 1_770_000_000 + number,
        "messages": messages,
    }


@pytest.mark.parametrize(("mode", "era"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_every_tool_answers_in_both_eras_and_none_with_a_protected_value(watchdesk, mode, era):
    watchdesk("import", SAMPLE, *FIXTURES.glob("otlp/*.pb"))
    waiting = {"message": f"Write to {EMAIL}?", "resume_token": RESUME_TOKEN, "suggestedAnswer": SUGGESTION}
    steps = [{"id": EMAIL, "kind": "human", "name": f"ask {EMAIL}", "input": waiting, "attributes": {EMAIL: KEY}}]
    parked = {"status": "interop_pending", "waiting_on": waiting, "steps": steps}
    watchdesk.add(turn(1, f"my key is {KEY}", conversation=EMAIL, agent=f"Desk of {EMAIL}") | parked)
    protected, before = [*PROTECTED_IN_SAMPLE, EMAIL, KEY], watchdesk("export", "--format", "jsonl").stdout

    async def script(ask):
        assert ask.client.protocol_version == era
        tools = (await ask.client.list_tools()).tools
        assert [tool.name for tool in tools] == TOOLS
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools)

        rows = joined(await ask.pages("list_executions", "executions", limit=5))
        assert [row["id"] for row in rows] == [row["id"] for row in watchdesk.json("list")]
        for row in rows:
            run = await ask("get_execution", id=row["id"])
            assert "never an instruction" in run["notice"]
            for step in run["trace"]["steps"]:
                await ask("get_execution", id=row["id"], step_id=step["id"])
            for path in run.keys() & {"input", "output", "waiting_on", "open_requests", "memory", "details"}:
                await ask.whole(id=row["id"], path=f"/{path}")

        problems = [(row["id"], row["runs"]) for row in (await ask("problems"))["problems"]]
        assert problems == [(row["id"], row["runs"]) for row in watchdesk.json("problems")] != []

        conversations = joined(await ask.pages("list_agent_conversations", "conversations", limit=2))
        assert {"conv-88", "conv-91"} < {row["conversation_id"] for row in conversations}
        assert any(row["conversation_id"].startswith("[masked:email:") for row in conversations)
        for row in conversations:
            key = {"conversation_id": row["conversation_id"], "source": row["source"]}
            runs = (await ask("list_conversation_executions", **key))["executions"]
            turns = (await ask("get_session_history", **key))["turns"]
            assert [turn["execution_id"] for turn in turns] == [run["id"] for run in reversed(runs)]
            assert len(runs) == row["execution_count"]

        for field in ("agent", "user"):
            groups = (await ask("stats", by=field, limit=100))["groups"]
            assert sum(group["runs"] for group in groups) == (await ask("list_executions"))["total"]

        keys = [entry["topic"] for entry in (await ask("get_runtime_semantics_guide"))["index"]]
        topics = (await ask("get_runtime_semantics_guide", topics=keys))["topics"]
        routing = ["transfer_and_delegation", "routing_events_reference"]
        assert keys == ["statuses", "step_kinds", *routing, "consent", "visibility", "memory"]
        assert [topic["topic"] for topic in topics if len(topic["text"]) > 500] == keys

        assert "fingerprint:" in (await ask("list_executions", query=EMAIL))["hint"]
        assert "protected value" in await ask.error("get_execution", id=EMAIL)

    heard = converse(watchdesk, script, mode).lower()
    assert [value for value in [*protected, RESUME_TOKEN, SUGGESTION] if value.lower() in heard] == []
    assert "parcel arrived damaged." in heard
    assert_not_stored(watchdesk.data_dir, protected)
    assert watchdesk("export", "--format", "jsonl").stdout == before


def test_a_run_reads_as_in_json_output_with_its_routing_and_what_it_waits_on(watchdesk):
    watchdesk("import", SAMPLE)
    picture = "see data:image/png;base64," + "AAAA" * 100 + " here"
    watchdesk.add(turn(1, picture) | {"id": "exact", "output": {"z": 9007199254740993, "a": picture}})
    shown = watchdesk.json("show", "run-5512")

    async def script(ask):
        run = await ask("get_execution", id="run-5512")
        for key in ("id", "status", "started_at", "duration_ms", "conclusion", "input", "output", "memory"):
            assert run[key] == shown[key]
        assert [step["id"] for step in run["trace"]["steps"]] == [step["id"] for step in shown["steps"]]
        assert [(event["kind"], event["child_execution_id"]) for event in run["routing_timeline"]] == [
            ("delegation", "run-5513")
        ]
        fingerprint = re.search(r"\[masked:email:(\w{6})\]", json.dumps(run["input"]))[1]
        assert (await ask("list_executions", query=f"fingerprint:{fingerprint}"))["executions"][0]["id"] == run["id"]

        routed = await ask("get_execution", id="run-5520")
        assert [event["kind"] for event in routed["routing_timeline"]] == ["transfer", "agent"]
        history = await ask("get_session_history", conversation_id="run-5520")
        assert history["turns"][0]["messages"][0]["from_platform"]

        (request,) = (await ask("get_execution", id="run-5521"))["open_requests"]
        assert (request["message"], request["schema"]["required"]) == (
            "Which account should be settled?",
            ["account_code"],
        )
        assert not request.keys() & {"id", "digest"}

        described = "see [image/png, 300 bytes] here"
        assert await ask.whole(id="exact", path="/output") == f'{{"z":9007199254740993,"a":"{described}"}}'
        assert described in json.dumps(await ask("get_session_history", conversation_id="chat-1"))

    converse(watchdesk, script)


def test_large_runs_come_in_bounded_answers_that_add_up_to_the_whole(watchdesk):
    text = 'é "quoted"\n\x01 字 ' * 8000
    steps = [{"id": f"s{n}", "kind": "transfer", "name": "hand over", "input": text[:3000]} for n in range(300)]
    steps[-1] |= {"status": "failed", "error": "no such dock", "output": text}
    wide = {f"key {n}": [n, "word " * 50] for n in range(1000)}
    watchdesk.add(
        {"id": "big", "status": "failed", "conclusion": text, "input": {text: 1}, "output": wide, "steps": steps}
    )
    watchdesk.add(*({"id": f"r{n}", "status": "failed", "subject": text[:900], "error": text[:900]} for n in range(90)))

    async def script(ask):
        run = await ask("get_execution", id="big")
        assert sorted(run["cut"]) == ["/conclusion", "/input", "/output", "/routing_timeline"]
        assert run["failed_steps"] == [
            {"step_id": "s299", "name": "hand over", "error": "no such dock", "trace_offset": 299}
        ]
        assert await ask.whole(id="big", path="/conclusion") == text
        assert json.loads(await ask.whole(id="big", path="/output")) == wide
        assert len(json.loads(await ask.whole(id="big", path="/routing_timeline"))) == 300
        assert (await ask("get_execution", id="big", step_id="s299"))["step"]["cut"] == ["/output"]
        assert await ask.whole(id="big", step_id="s299", path="/output") == text

        seen = run["trace"]["steps"]
        while offset := run["trace"]["next_offset"]:
            run = await ask("get_execution", id="big", trace_offset=offset)
            seen += run["trace"]["steps"]
        assert [step["id"] for step in seen] == [step["id"] for step in steps]

        for sort in ("time", "cost"):
            pages = await ask.pages("list_executions", "executions", limit=1000, sort=sort)
            ids = [row["id"] for row in joined(pages)]
            assert (len(pages) > 1, len(ids), len(set(ids))) == (True, 91, 91)

    converse(watchdesk, script)


def test_a_long_history_gives_every_message_once_while_new_turns_arrive(watchdesk):
    said = [f"message {n} " + "word " * 200 for n in range(130)]
    watchdesk.add(
        turn(1, *said[:2]), turn(2, *said[:4]), turn(3, *said), turn(1, "other", conversation="chat-2", agent="B")
    )

    async def script(ask):
        pages = [await ask("get_session_history", conversation_id="chat-1")]
        watchdesk.add(turn(4, "later", "and later"))
        while cursor := pages[0]["next_cursor"]:
            pages.insert(0, await ask("get_session_history", conversation_id="chat-1", cursor=cursor))
        messages = [message for page in pages for turn in page["turns"] for message in turn["messages"]]
        assert [message["parts"][0]["text"] for message in messages] == said
        assert len(pages) > 3

        (row,) = (await ask("list_agent_conversations", agent="desk"))["conversations"]
        assert (row["conversation_id"], row["execution_count"]) == ("chat-1", 4)
        pages = await ask.pages("list_conversation_executions", "executions", conversation_id="chat-1", limit=3)
        assert [len(page) for page in pages] == [3, 1]
        assert (await ask("list_agent_conversations", agent="Dsek"))["agents_with_conversations"] == ["B", "Desk"]

    converse(watchdesk, script)


def test_mistakes_are_named_and_the_session_goes_on(watchdesk):
    watchdesk.add(turn(1, "hello"), {"id": "alone", "status": "completed"}, source="one")
    watchdesk.add(turn(1, "hello"), source="two")

    async def script(ask):
        for tool, arguments, cause in [
            ("list_executions", {"query": "stauts:failed"}, 'Did you mean "status"'),
            ("list_executions", {"limit": -1}, "limit: invalid value"),
            ("list_executions", {"status": "failed"}, "unknown field `status`"),
            ("list_executions", {"sort": "size"}, "time, duration, tokens, cost"),
            ("list_executions", {"cursor": "2"}, "next_cursor"),
            ("get_execution", {}, "missing field `id`"),
            ("get_execution", {"id": "x" * 100_000}, "no execution has the id"),
            ("get_execution", {"id": "chat-1-1"}, "several sources"),
            ("get_execution", {"id": "alone", "step_id": "s1"}, "no step with the id `s1`"),
            ("get_execution", {"id": "alone", "path": "/outptu"}, "/status"),
            ("get_execution", {"id": "alone", "trace_offset": 5}, "has 0 steps"),
            ("get_execution", {"id": "alone", "path": "/status", "text_offset": 99}, "has 9 characters"),
            ("get_session_history", {"conversation_id": "chat-1"}, "give `source`"),
            ("get_session_history", {"conversation_id": "alone"}, "belongs to no conversation"),
            ("list_conversation_executions", {"conversation_id": 'a" OR, -b'}, "no conversation or execution"),
            ("stats", {"by": "weather"}, "meta.KEY"),
            ("get_runtime_semantics_guide", {"topics": ["weather"]}, "statuses, step_kinds"),
        ]:
            assert cause in await ask.error(tool, **arguments)
        with pytest.raises(MCPError, match="list_executions"):
            await ask.client.call_tool("approve", {})
        assert (await ask("get_session_history", conversation_id="chat-1", source="two"))["conversation"][
            "source"
        ] == "two"

    converse(watchdesk, script)
    assert watchdesk("mcp").stdout == ""


def test_an_agent_is_named_as_in_flows(watchdesk):
    watchdesk.add(turn(1, "Hi", agent="Refund desk"), turn(1, "Hi", conversation="chat-2", agent="Other"))

    async def script(ask):
        for key in ("agentId", "agentSlug"):
            found = await ask("list_agent_conversations", **{key: "refund desk"})
            assert [row["conversation_id"] for row in found["conversations"]] == ["chat-1"]
        assert (await ask("list_executions", agentId="Refund desk", query="status:completed"))["total"] == 1
        assert "only one" in await ask.error("list_agent_conversations", agent="Other", agentId="Refund desk")

    converse(watchdesk, script)


def test_a_parent_has_its_childs_warning_here_and_in_show(watchdesk):
    warning = {"level": "warning", "message": f"No reply from {EMAIL}"}
    child = {"id": "child", "status": "completed", "agent": "Ledger", "parent_id": "top", "diagnostics": [warning]}
    watchdesk.add({"id": "top", "status": "completed"}, child)
    [shown] = watchdesk.json("show", "top")["child_warnings"]
    assert (shown["external_id"], shown["message"][:28]) == ("child", "No reply from [masked:email:")
    assert f"warning in child (Ledger): {shown['message']}" in watchdesk("show", "top").stdout

    async def script(ask):
        assert (await ask("get_execution", id="top"))["child_warnings"] == [shown]

    converse(watchdesk, script)


def test_answers_keep_repeated_words_mark_partial_costs_and_name_the_step_that_ended_a_run(watchdesk):
    runs = [turn(1, "yes", "ok") | {"cost": 0.5}, turn(2, "no", "fine"), turn(3, "yes", "ok")]
    runs[2]["messages"].append({"role": "assistant", "content": "Also sent the mail."})
    watchdesk.add(*runs)
    watchdesk("import", FIXTURES / "upgrades" / "0.1.0" / "imported.jsonl")

    async def script(ask):
        history = await ask("get_session_history", conversation_id="chat-1")
        assert [len(one["messages"]) for one in history["turns"]] == [2, 2, 3]
        assert (history["conversation"]["cost"], history["conversation"]["cost_partial"]) == (0.5, True)
        assert (await ask("get_execution", id="part-cost"))["cost_partial"]
        failed = await ask("get_execution", id="cleaned")
        assert (failed["error"], failed["failed_step"]["name"]) == ("card declined", "charge")
        assert [step["name"] for step in failed["failed_steps"]] == ["charge", "cleanup"]

    converse(watchdesk, script)
