"""One scenario through real frameworks, each connected with the lines that Watchdesk gives for it.

In the first run the provider's client retries a 429, and the model retries a tool that timed out. In the second the
provider refuses the second call. `support/scripted_model.py` has the script.
"""

import re

import pytest

from support.connecting import NODE_AGENTS, PYTHON_AGENTS, lines, run_agent
from support.programs import ROOT
from support.scripted_model import ANSWER, CUSTOMER, EMAIL, MODEL, REFUSAL, SNAPSHOT

AGENTS = {
    "langchain": PYTHON_AGENTS / "with_langchain.py",
    "langfuse": PYTHON_AGENTS / "with_langchain.py",
    "langsmith": PYTHON_AGENTS / "with_langchain.py",
    "google-adk": PYTHON_AGENTS / "with_adk.py",
    "openai-agents": PYTHON_AGENTS / "with_openai_agents.py",
    "pydantic-ai": PYTHON_AGENTS / "with_pydantic_ai.py",
    "openai": PYTHON_AGENTS / "with_openai.py",
    "openllmetry": PYTHON_AGENTS / "with_openllmetry.py",
    "vercel-ai": NODE_AGENTS / "with_vercel_ai.mjs",
}
PRICES = f'[[prices]]\nmodel = "{MODEL}"\ninput = 3.0\ncached = 0.3\noutput = 15.0\n'

BOTH = {
    "agent": "order_desk",
    "conversation_id": "visit-7",
    "user_id": "u-4711",
    "model": SNAPSHOT,
    "tokens_partial": False,
    "cost_partial": False,
}
ANSWERED = BOTH | {
    "status": "completed",
    "subject": "Where is order 1042?",
    "model_calls": 3,
    "tool_calls": 2,
    "failed_tool_calls": 1,
    "input_tokens": 33_000,
    "cached_tokens": 24_000,
    "output_tokens": 1_350,
    "reasoning_tokens": 1_100,
    "cost": pytest.approx((9_000 * 3.0 + 24_000 * 0.3 + 1_350 * 15.0) / 1e6),
}
REFUSED = BOTH | {
    "status": "failed",
    "subject": "Please cancel order 2077.",
    "model_calls": 2,
    "tool_calls": 1,
    "failed_tool_calls": 0,
    "input_tokens": 2_000,
    "cached_tokens": 1_000,
    "output_tokens": 400,
    "reasoning_tokens": 300,
    "cost": pytest.approx((1_000 * 3.0 + 1_000 * 0.3 + 400 * 15.0) / 1e6),
}
# LangSmith's spans name the model that was asked for, and not the snapshot that answered.
DIFFERENCES = {"langsmith": {"model": MODEL}}


def gaps(watchdesk):
    return [(gap["title"], gap["advice"]) for sender in watchdesk.json("connect") for gap in sender["gaps"]]


@pytest.mark.takes(seconds=6)
@pytest.mark.parametrize("framework", AGENTS)
def test_the_scenario_gives_the_same_figures(framework, watchdesk, start_serve, tmp_path):
    # On this address nothing is taken unless the lines pass the token on.
    server = start_serve(listen="0.0.0.0:0")
    statuses = run_agent(lines(watchdesk, framework, server.listen), AGENTS[framework])
    assert statuses == [429, 200, 200, 200, 200, 400]

    assert [title.startswith(f"No price for {MODEL}") for title, _ in gaps(watchdesk)] == [True]
    (tmp_path / "prices.toml").write_text(PRICES)
    watchdesk("config", "apply", tmp_path / "prices.toml")
    assert gaps(watchdesk) == []

    refused, answered = watchdesk.json("list")
    for row, expected in [(answered, ANSWERED), (refused, REFUSED)]:
        assert {field: row[field] for field in expected} == expected | DIFFERENCES.get(framework, {})
    assert REFUSAL in refused["error"]
    shown = watchdesk.json("show", answered["id"])
    assert ANSWER in str(shown["output"])
    assert [step["name"] for step in shown["steps"] if step["kind"] == "tool"] == ["find_order"] * 2

    exported = watchdesk("export").stdout
    assert [value for value in (*CUSTOMER.split(), EMAIL) if value in exported] == []
    assert {row["kind"] for row in watchdesk.json("inventory") if row["masked"]} == {"person", "email"}


@pytest.mark.takes(seconds=3)
def test_the_lines_for_any_exporter_deliver_and_missing_content_is_pointed_out(watchdesk, serve):
    general = lines(watchdesk, "opentelemetry", serve.listen)
    run_agent(lines(watchdesk, "openai") | general, AGENTS["openai"])
    assert [row["input_tokens"] for row in watchdesk.json("list")] == [2_000, 33_000]
    title, advice = gaps(watchdesk)[0]
    assert title == "Spans have no message content"
    assert title in watchdesk("connect").stdout

    (variable,) = re.findall(r"`(\w+=\w+)`", advice)
    general["environment"] += f"\nexport {variable}"
    run_agent(lines(watchdesk, "openai") | general, AGENTS["openai"])
    assert title not in dict(gaps(watchdesk))


def frameworks(watchdesk):
    return (
        re.search(r"possible values: (.*?)]", watchdesk("connect", "-h").stdout, re.DOTALL)[1].replace(",", " ").split()
    )


def test_the_packages_that_the_lines_install_are_those_that_the_tests_have(watchdesk):
    pinned = (PYTHON_AGENTS / "requirements.txt").read_text() + (NODE_AGENTS / "package.json").read_text()
    for framework in AGENTS:
        for package in lines(watchdesk, framework)["install"].replace("'", "").split()[2:]:
            assert re.search(rf'^(\s+")?{re.escape(package)}(==|":)', pinned, re.MULTILINE), package


def test_the_manual_has_every_frameworks_lines(watchdesk):
    manual = (ROOT / "docs/frameworks.md").read_text()
    assert set(frameworks(watchdesk)) > set(AGENTS)
    for framework in frameworks(watchdesk):
        for text in lines(watchdesk, framework).values():
            assert f"\n{text}\n" in manual, framework
