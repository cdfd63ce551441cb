"""Costs without any settings, and the `prices` command."""

import json

CALL = {"id": "a", "kind": "model", "name": "chat", "status": "completed", "model": "openai/gpt-4o-2024-08-06"}
TOKENS = {"input_tokens": 1_000_000, "cached_tokens": 400_000, "output_tokens": 100_000, "reasoning_tokens": 900}


def test_a_known_model_has_a_cost_until_a_newer_table_changes_it(watchdesk, tmp_path):
    watchdesk.add({"id": "r", "status": "completed", "started_at": "2025-12-01T00:00:00Z", "steps": [CALL | TOKENS]})
    step = watchdesk("show", "r").stdout.splitlines()[-1]
    assert "≈3.0000" in step
    assert "400000 cached, 900 thinking" in step
    assert "the shipped table (genai-prices" in watchdesk("prices", "show").stdout

    entry = {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 1e-6, "output_cost_per_token": 4e-6}
    (tmp_path / "newer.json").write_text(json.dumps({"gpt-4o": entry}))
    assert "the imported table (LiteLLM" in watchdesk("prices", "import", tmp_path / "newer.json").stdout
    assert watchdesk("prices", "show", "gpt-4o").stdout.split()[-5:] == ["any", "1", "4", "1", "1"]
    assert watchdesk.json("list")[0]["cost"] == 1.4
    watchdesk("prices", "reset")
    assert watchdesk.json("list")[0]["cost"] == 3.0
