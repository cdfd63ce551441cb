"""A real LangChain agent's week, in which one release breaks one tool for the customers on one plan."""

import json
import subprocess
import sys

from support.programs import PATIENCE, ROOT, environment


def test_the_tool_the_release_and_the_plan_are_named_and_healthy_runs_are_not(watchdesk, tmp_path):
    week = tmp_path / "week.pb"
    agent = [sys.executable, ROOT / "tests/agents/langchain/support_week.py", week, "--runs", "300", "--incident"]
    env = environment({"LANGSMITH_TRACING": "false"})
    done = subprocess.run(agent, env=env, capture_output=True, check=True, timeout=PATIENCE * 5)
    runs = [json.loads(line) for line in done.stdout.splitlines()]
    broken = [run for run in runs if run["story"] in ("broken", "crashed")]
    assert {run["story"] for run in runs} >= {"broken", "retried", "polls", "pages", "reads"}
    watchdesk("import", week)

    degraded = {run["external_id"] for run in watchdesk.json("list", "is:degraded")}
    assert degraded == {run["id"] for run in runs if run["story"] == "broken"}
    first, *others = watchdesk.json("problems")
    assert (first["kind"], first["title"].split()[0]) == ("tool_error", "lookup_invoice")
    assert (first["runs"], first["users"]) == (len(broken), len({run["user"] for run in broken}))
    assert {(one["field"], one["value"]) for one in first["stands_out"][:2]} == {
        ("revision", "2.14"),
        ("meta.plan", "enterprise"),
    }
    assert all(other["caused_by"] == first["id"] for other in others)
    assert watchdesk.json("problems", "revision:2.13") == []
