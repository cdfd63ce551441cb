"""Each input in fixtures/senders stands for a kind of sender, and gives its right result through `import`."""

import pytest

from support.programs import FIXTURES

SENDERS = FIXTURES / "senders"
QUESTION, ANSWER = "Is the blue tandem in stock?", "Yes, two are in the Leeds shop."
SAVED = [{"status": "completed", "step_count": 2, "duration_ms": 900, "input_tokens": 30, "output_tokens": 9}]

# The fields of each run, the oldest first.
RESULTS = {
    "own-trace-id": [
        {"status": "completed", "input": "Where is parcel 881?", "output": "It is at the depot."},
        {"status": "failed", "error": "depot lookup timed out"},
    ],
    "remote-parent": [{"status": "failed", "error": "no stock"}],
    "agent-failed-under-http-200": [{"status": "failed", "error": "provider overloaded"}],
    "stream-outlives-root": [{"status": "completed", "duration_ms": 12_000}],
    "cancelled-abort-error": [{"status": "cancelled"}],
    "cancelled-strands": [{"status": "cancelled"}],
    "never-ended": [{"status": "incomplete", "duration_ms": None}],
    "model-traced-twice": [{"model_calls": 1, "input_tokens": 300, "output_tokens": 40}],
    "mcp-client-and-server": [{"tool_calls": 1}],
    "agent-usage-with-embedding-in-tool": [{"input_tokens": 50_008, "output_tokens": 2000, "model": "m-1"}],
    "retry-then-fallback": [{"model": "m-1", "cost": 0.0045, "cost_partial": False}],
    "attributes-dropped-partial-total": [{"cost": 0.0045, "cost_partial": True, "has_warning": True}],
    "thinking-tokens": [{"input_tokens": 200, "output_tokens": 750}],
    "gateway-cost-breakdown": [{"cost": 0.0042, "cost_estimated": False}],
    "cost-on-one-call-only": [{"cost": 4.501, "cost_estimated": True}],
    "cache-write-price": [{"cost": 0.375}],
    "vercel-thread": [{"runs_in_conversation": 2}] * 4,
    "mlflow-provider": [{"providers": {"openai"}}],
    "adk-new-message": [{"subject": QUESTION}],
    "trace-output-set-on-child": [{"input": QUESTION, "output": ANSWER}],
    "mask-git-remote": [{"protected": []}],
    "gemini-cli": [{"model_calls": 1, "tool_calls": 1, "cost": 0.0045}],
    "claude-code": [{"input_tokens": 8520, "cached_tokens": 8000, "tool_calls": 1, "subject": "List the folder"}],
    "codex": [{"model_calls": 1, "cost": 0.00234}],
    "tempo-batches": SAVED,
    "jaeger-download": SAVED,
    "zipkin-spans": SAVED,
    "console-exporter": SAVED,
}
MORE_PRICES = {"cache-write-price": "cache_write = 3.75\n"}
# What is no field of a run.
ASKED = {
    "has_warning": lambda watchdesk, run: watchdesk.count("has:warning") == 1,
    "providers": lambda watchdesk, run: {step.get("provider") for step in run["steps"]} - {None},
    "runs_in_conversation": lambda watchdesk, run: watchdesk.count(f"conversation:{run['conversation_id']}"),
}


@pytest.mark.parametrize("name", sorted(path.stem for path in SENDERS.glob("*.json")))
def test_an_input_gives_its_right_result(watchdesk, tmp_path, name):
    prices = tmp_path / "prices.toml"
    prices.write_text((SENDERS / "prices.toml").read_text() + MORE_PRICES.get(name, ""))
    watchdesk("config", "apply", prices)
    watchdesk("import", SENDERS / f"{name}.json")

    runs = [watchdesk.json("show", row["id"]) for row in reversed(watchdesk.json("list"))]
    found = [
        {field: ASKED[field](watchdesk, run) if field in ASKED else run[field] for field in wanted}
        for run, wanted in zip(runs, RESULTS[name], strict=True)
    ]
    assert found == RESULTS[name]
