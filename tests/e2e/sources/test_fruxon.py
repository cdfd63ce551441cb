"""Reading a stand-in Fruxon workspace from the command line. Fruxon's own SDK reads the same values from it."""

import json
import subprocess
import sys
from datetime import datetime

import pytest
from fruxon.exceptions import FruxonError

from support.fruxon_server import JSON, TOKEN
from support.fruxon_workspace import DAY, now
from support.leaks import assert_not_stored
from support.programs import PATIENCE, environment, until

DESK = "refund-desk"
ADDRESS = "orders@example.net"
HTML = {"Content-Type": "text/html"}


def millis(time):
    return round(datetime.fromisoformat(time).timestamp() * 1000)


@pytest.fixture
def space(fruxon, watchdesk):
    fruxon.add_to(watchdesk)
    return fruxon.workspace


def test_a_run_reads_as_in_the_sdk(fruxon, space, watchdesk):
    run = space.run("Where is order 5512?", deliveryStatus="FAILED", environmentSlug="eu", creditsCharged=0)
    run.call("shop.find_order", {"order": 9007199254740993}, {"strValue": json.dumps({"buyer": ADDRESS})})
    test = space.run("Try the draft", origin="TEST")
    assert "2 agents" in watchdesk("source", "test", "fx").stdout
    assert [agent.id for agent in fruxon.sdk.list_agents()] == [DESK, "triage"]
    watchdesk("sync")

    ours, [theirs] = watchdesk.json("show", run.id), fruxon.sdk.list_execution_records(DESK)
    for key, name, value in [
        ("external_id", "id", run.id),
        ("agent", "agent_id", DESK),
        ("source_status", "status", "COMPLETED"),
        ("subject", "subject", "Where is order 5512?"),
        ("input_tokens", "input_tokens", 910),
        ("output_tokens", "output_tokens", 64),
        ("cost", "total_cost", 0.0031),
        ("duration_ms", "duration_ms", 1500),
        ("environment", "environment_slug", "eu"),
    ]:
        assert ours[key] == getattr(theirs, name) == value
    assert millis(ours["started_at"]) == theirs.start_time
    assert int(ours["revision"]) == theirs.agent_revision == 7
    assert ours["details"]["creditsCharged"] == theirs.credits_charged == 0
    assert ours["delivery_status"].upper() == theirs.delivery_status == "FAILED"
    assert (ours["status"], [one["code"] for one in ours["diagnostics"]]) == ("completed", ["not_delivered"])
    result = fruxon.sdk.get_execution_result(DESK, run.id)
    assert (ours["input"], ours["conclusion"]) == (result["parameters"], result["result"]["strValue"])
    steps = [(step["depth"], step["kind"], step["name"]) for step in ours["steps"]]
    assert steps == [(0, "agent", "Agent"), (1, "model", "LLM Query"), (2, "tool", "shop.find_order")]
    assert (ours["model"], ours["steps"][2]["input"]) == ("m-1", {"order": 9007199254740993})
    assert_not_stored(watchdesk.data_dir, [ADDRESS])

    assert [record.id for record in fruxon.sdk.list_execution_records(DESK, origin="TEST")] == [test.id]
    assert (ours["target"], watchdesk.json("show", test.id)["target"]) == ("live", "draft")


def test_fruxons_command_line_draws_the_stand_ins_trace(fruxon, tmp_path):
    """The SDK passes a trace on unread, so only this checks its shape."""
    run = fruxon.workspace.run("Where is it?").call("shop.find_order", {"order": "5512"}, {"strValue": "At the depot"})
    settings = {"BASE_URL": fruxon.url, "TOKEN": TOKEN, "WORKSPACE": "acme", "NO_KEYRING": 1, "CONFIG_DIR": tmp_path}
    env = environment({f"FRUXON_{name}": value for name, value in settings.items()})
    command = [f"{sys.prefix}/bin/fruxon", "agents", "executions", "trace", DESK, run.id, "-o", "text", "--show-io"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE, check=True)
    for shown in ["LLM Query", "Find order", "5512", "At the depot"]:
        assert shown in done.stdout + done.stderr


def test_a_tree_across_agents_reads_as_in_the_sdk(fruxon, space, watchdesk):
    root = space.run("Audit the quarter").park("SUBTASK", childCount=1)
    child = space.run("Check March", "triage", parent=root, status="IN_PROGRESS", endTime=0)
    root.call("system.spawn_subtasks", {}, {"strValue": json.dumps({"results": [{"execution_record_id": child.id}]})})
    root.pruned = True
    watchdesk("sync")
    ours, theirs = watchdesk.json("show", root.id), fruxon.sdk.get_execution_tree("triage", child.id)
    members = [(one["id"], one["agent"], one["run_type"].upper()) for one in ours["run_tree"]["runs"]]
    assert members == [(node.id, node.agent_id, node.run_type) for node in theirs.nodes]
    assert members == [(root.id, DESK, "ROOT"), (child.id, "triage", "SUB_TASK")]
    assert ours["run_tree"]["truncated"] is theirs.truncated_by_retention is True
    assert (ours["status"], ours["waiting_on"]["execution_ids"]) == ("waiting", [child.id])
    assert ours["steps"][-1]["child_execution_id"] == child.id
    live = watchdesk.json("show", child.id)
    assert (live["status"], live["ended_at"], live["parent_id"]) == ("running", None, root.id)
    assert {step["status"] for step in live["steps"]} == {"running"}

    child.end()
    root.end()
    watchdesk("sync")
    assert watchdesk.count("status:completed") == 2


def test_a_topic_becomes_the_conversation_of_its_runs(fruxon, space, watchdesk):
    first, second = (space.run(subject, destinations=[{"participantId": "p-3"}]) for subject in ["Hello", "And?"])
    topic, other = space.topic("p-3"), space.topic("p-3")
    space.say(other, "PARTICIPANT", "Another matter")
    space.say(topic, "PARTICIPANT", "Where is parcel 881?")
    space.say(topic, "AGENT", "I will ask.", first)
    space.say(topic, "HUMAN_OPERATOR", "It is at the depot.")
    space.say(topic, "PLATFORM", "Resume the topic.")
    space.say(topic, "AGENT", "It comes tomorrow.", second)
    theirs = [(one.id, one.content) for one in fruxon.sdk.list_topic_messages(DESK, topic["id"])]
    assert len(fruxon.sdk.list_topics(DESK, participant="p-3")) == 2
    topic["messages"].reverse()
    watchdesk("sync")
    runs = [watchdesk.json("show", run.id) for run in (first, second)]
    # An operator's message between two runs is in both, since the first may have been read before it was written.
    said = list({message["id"]: message for run in runs for message in run["messages"]}.values())
    assert [(one["id"], one["content"]) for one in said] == theirs
    assert [one["author"] for one in said] == ["person", "agent", "operator", "platform", "agent"]
    assert said[3]["origin"] == "orchestration"
    assert [run["conversation_id"] for run in runs] == ["ts_p-3"] * 2


def test_all_that_waits_is_in_the_inbox_whatever_its_age(fruxon, space, watchdesk):
    approval = space.gate(space.run("Refund", ago=40 * DAY), {"amount": 48})
    space.consult(space.run("Ask finance", ago=40 * DAY), "May I waive the fee?")
    space.ask("Which cost centre?", ["inv-1", "inv-2"])
    space.escalate("Wants a person")
    space.escalate("Nobody on call", "DEGRADED")
    space.escalate("In hand", "WITH_OPERATOR")
    watchdesk("sync")
    rows = {row["title"]: row for row in watchdesk.json("inbox")}
    [gate], [question] = fruxon.sdk.list_pending_approvals(status="PENDING"), fruxon.sdk.list_batch_questions()
    escalated = [f"Escalated: {row.reason}" for row in fruxon.sdk.list_escalations()]
    assert escalated == ["Escalated: Wants a person", "Escalated: Nobody on call"]
    answerable = dict.fromkeys([gate.tool_key, question.question, "May I waive the fee?"], True)
    assert {title: row["answerable"] for title, row in rows.items()} == answerable | dict.fromkeys(escalated, False)
    assert millis(rows["shop.refund"]["expires_at"]) == gate.expires_at == approval["expiresAt"]
    assert rows["Which cost centre?"]["agent"] == question.agent_id == "triage"
    assert [watchdesk.count(f"status:{word}") for word in ("awaiting_approval", "interop_pending")] == [1, 1]

    fruxon.sdk.cancel_approval(DESK, gate.id)
    fruxon.sdk.answer_batch_question(question.id, "inv-1 and inv-2 are marketing")
    space.escalations.clear()
    watchdesk("sync")
    assert [row["title"] for row in watchdesk.json("inbox")] == ["May I waive the fee?"]
    failed = watchdesk.json("show", approval["executionRecordId"])
    assert (failed["status"], failed["error"]) == ("failed", "Its approval was cancelled in Fruxon, which fails a run.")


@pytest.mark.parametrize("paging", ["ends", "repeats", "trails"])
def test_every_run_is_read_however_the_pages_end(fruxon, space, watchdesk, paging):
    fruxon.paging, start = paging, now() - 60_000
    # Three start in each millisecond, so that the edges of pages fall between equals.
    for number in range(130):
        space.run(f"Run {number}", startTime=start - number // 3, status="REJECTED")
    few = [space.run("Few", "triage", origin="TEST", startTime=start - ago, status="REJECTED") for ago in (1, 20, DAY)]
    space.run("Old", ago=20 * DAY)
    watchdesk("sync")
    assert (watchdesk.count(), watchdesk.count("agent:triage")) == (133, 3)
    assert [row.id for row in fruxon.sdk.list_execution_records("triage", origin="TEST")] == [run.id for run in few]
    assert [agent.id for agent in fruxon.sdk.list_agents()] == [DESK, "triage"]
    assert "fetched 0" in watchdesk("sync").stdout
    watchdesk("sync", "--older")
    assert watchdesk.count() == 134


def test_more_than_a_page_of_runs_may_start_at_once(space, watchdesk):
    start = now() - 60_000
    for at in [start] * 105 + [start - 1]:
        space.run("Fanned out", startTime=at, status="REJECTED")
    watchdesk("sync")
    assert watchdesk.count() == 106


def test_an_empty_workspace_is_healthy(fruxon, space, watchdesk):
    assert fruxon.sdk.list_execution_records(DESK) == []
    assert "fetched 0" in watchdesk("sync").stdout
    space.agents.clear()
    assert "fetched 0" in watchdesk("sync").stdout
    assert "no agents" in watchdesk("source", "test", "fx").stdout


def test_a_run_is_found_by_its_id_alone(space, watchdesk):
    run = space.run("Long ago", "triage", origin="TEST", ago=90 * DAY)
    watchdesk("track", "fx", run.id)
    shown = watchdesk.json("show", run.id)
    assert (shown["agent"], shown["target"]) == ("triage", "draft")
    for unknown in ["no-such-run", "..", "a/b?c"]:
        assert "is not a run" in watchdesk("track", "fx", unknown, status=1).stderr


def test_unknown_words_and_late_deliveries_are_followed(fruxon, space, watchdesk, start_serve):
    odd = space.run("Odd", status="HIBERNATING", endTime=None, runType="SIDE_QUEST", ago=DAY, novelty={"a": 1})
    late = space.run("Late", deliveryStatus="BOUNCING")
    refused = space.run("Broke", status="REJECTED", rejectionReason="BUDGET", rejectionDetail="Over the limit")
    start_serve()
    until(lambda: watchdesk.count() == 3, "the first sync")
    ours, theirs = watchdesk.json("show", odd.id), fruxon.sdk.get_execution_record(DESK, odd.id)
    assert (ours["status"], ours["source_status"], theirs.is_terminal) == ("unknown", theirs.status, False)
    assert (ours["run_type"], ours["details"]["novelty"]) == ("side_quest", {"a": 1})
    assert watchdesk.json("show", refused.id)["error"].endswith("BUDGET: Over the limit")
    odd.end()
    late.record["deliveryStatus"] = "DELIVERED"
    until(lambda: watchdesk.json("show", odd.id)["status"] == "completed", "the odd run to end")
    until(lambda: watchdesk.json("show", late.id)["delivery_status"] == "delivered", "the delivery")


@pytest.mark.parametrize(
    ("status", "headers", "text", "said"),
    [
        (401, JSON, "", "401"),
        (403, JSON, '{"error": "insufficient_scope", "required": "executions:read"}', "executions:read"),
        (429, JSON | {"Retry-After": "1"}, '{"message": "Slow down"}', "limiting requests"),
        (500, JSON, '{"title": "Oops", "status": 500}', "status 500"),
        (502, HTML, "<html>Bad gateway</html>", "status 502"),
    ],
)
def test_a_refused_list_names_its_cause_and_loses_nothing(fruxon, space, watchdesk, status, headers, text, said):
    space.run("Kept")
    watchdesk("sync")
    space.run("New")
    fruxon.fail("executionRecords$", status, text, headers)
    with pytest.raises(FruxonError) as theirs:
        fruxon.sdk.list_execution_records(DESK)
    assert theirs.value.status == status
    assert said in watchdesk("sync", status=1).stderr
    assert watchdesk.count() == 1
    fruxon.hooks.clear()
    until(lambda: watchdesk("sync"), "the source to work again", ignoring=AssertionError)
    assert watchdesk.count() == 2


def test_a_wrong_setting_is_named(fruxon, watchdesk):
    fruxon.add_to(watchdesk, name="token", token="fx_pat_wrong")
    fruxon.add_to(watchdesk, name="slug", workspace="other")
    fruxon.add_to(watchdesk, "--set", "agents=triage, tirage", name="typo")
    for name, said in {"token": "401", "slug": 'no workspace "other"', "typo": "with the id tirage"}.items():
        assert said in watchdesk("source", "test", name, status=1).stderr
    fruxon.fail("agents", 200, "<!doctype html><title>Sign in</title>", HTML)
    assert "a web page" in watchdesk("sync", "typo", status=1).stderr
    assert (
        "needs the setting workspace" in watchdesk("source", "add", "fruxon", "x", "--url", fruxon.url, status=1).stderr
    )


def test_a_narrow_token_reads_what_it_may(fruxon, watchdesk):
    fruxon.add_to(watchdesk, "--set", "agents=refund-desk")
    run = fruxon.workspace.run("Refund")
    fruxon.workspace.gate(run, {"amount": 48})
    fruxon.workspace.run("Not ours", "triage")
    fruxon.fail("agents/triage|/trace$", 403)
    watchdesk("sync")
    shown = watchdesk.json("show", run.id)
    assert (watchdesk.count(), shown["status"], shown["steps"]) == (1, "awaiting_approval", [])
    assert "traces:read" in shown["diagnostics"][0]["message"]


def test_an_approval_whose_run_is_not_found_is_a_request_of_the_source(fruxon, space, watchdesk):
    hidden = space.run("A workflow's")
    approval = space.gate(hidden, {"amount": 48})
    space.gate(space.run("An agent's"), {"amount": 5})
    fruxon.fail(hidden.id, 404)
    watchdesk("sync")
    rows = sorted((row["execution_id"] is None, row["agent"], row["answerable"]) for row in watchdesk.json("inbox"))
    assert rows == [(False, DESK, True), (True, DESK, True)]
    fruxon.fail(hidden.id, 500)
    watchdesk("sync", status=1)
    assert len(watchdesk.json("inbox")) == 2
    fruxon.hooks.clear()
    fruxon.sdk.respond_approval(DESK, approval["id"], "approve")
    watchdesk("sync")
    assert [row["execution_id"] is None for row in watchdesk.json("inbox")] == [False]


@pytest.mark.parametrize(
    ("refused", "named", "left"),
    [
        ("batchQuestions", "automations' questions", ["Escalated: New", "Old?"]),
        ("escalations", "the escalations", ["Escalated: Old", "New?"]),
    ],
)
def test_a_refused_list_of_requests_hides_no_other_and_settles_nothing(fruxon, space, watchdesk, refused, named, left):
    def wait_for(word):
        space.escalations.clear()
        space.escalate(word)
        for question in space.questions.values():
            question["batchStatus"] = "RESOLVED"
        space.ask(f"{word}?", ["inv-1"])

    wait_for("Old")
    watchdesk("sync")
    wait_for("New")
    fruxon.fail(refused, 403)
    assert named in watchdesk("sync", status=1).stderr
    assert sorted(row["title"] for row in watchdesk.json("inbox")) == left


def test_a_run_has_its_agents_type_however_it_is_found(space, watchdesk):
    watchdesk("track", "fx", space.run("Tracked", ago=20 * DAY).id)
    space.run("Listed", "triage")
    watchdesk("sync")
    assert {run["subject"]: run["agent_type"] for run in watchdesk.json("list")} == {
        "Tracked": "chat",
        "Listed": "agent",
    }


def test_live_runs_take_turns(fruxon, space, watchdesk, start_serve):
    live = {space.run(f"Busy {number}", status="IN_PROGRESS", endTime=None).id for number in range(15)}
    start_serve().wait_for("Listening")

    def passes():
        """The runs that each finished pass read. A pass begins with the questions."""
        routes = " ".join(route for _, route, _ in list(fruxon.calls)).split("batchQuestions")[1:-1]
        return [{run for run in live if f"{run}/trace" in one} for one in routes]

    until(lambda: len(passes()) >= 3, "three passes")
    first, second, third = passes()[:3]
    assert (first, len(second), len(third), second & third) == (live, 4, 4, set())
