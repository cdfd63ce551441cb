"""Captures from real frameworks give their known totals, however they arrive, and leak nothing."""

import json

import pytest

from support.leaks import assert_not_stored
from support.programs import FIXTURES

OTLP = FIXTURES / "otlp"
CAPTURES = sorted(path.name.removesuffix(".expected.json") for path in OTLP.glob("*.expected.json"))
STATUSES = {"ok": "completed", "error": "failed"}
TOTALS = ["model_calls", "tool_calls", "input_tokens", "output_tokens"]
MEDIA_TYPES = {"pb": "application/x-protobuf", "json": "application/json"}


def expected(capture):
    return json.loads((OTLP / f"{capture}.expected.json").read_text())


def files(capture, encoding):
    return [OTLP / f"{request}.{encoding}" for request in expected(capture)["requests"]]


def check(watchdesk, capture):
    want = expected(capture)
    runs = [watchdesk.json("show", trace) for trace in want["trace_ids"]]
    tools = [step for run in runs for step in run["steps"] if step["kind"] == "tool"]
    for field, total in [("step_count", "spans")] + [(name, name) for name in TOTALS]:
        assert sum(run[field] or 0 for run in runs) == want[total], f"{capture}: {total}"
    assert [run["status"] for run in runs] == [STATUSES[status] for status in want["trace_statuses"]]
    assert {run["conversation_id"] for run in runs} - {None} == {want["conversation_id"]} - {None}
    assert sorted(step["name"] for step in tools) == want["tools"]
    assert sum(step["status"] == "failed" for step in tools) == want["failed_tool_calls"]

    printed = [json.dumps(runs, ensure_ascii=False), watchdesk("list").stdout]
    printed += [watchdesk("show", trace).stdout for trace in want["trace_ids"]]
    printed += [watchdesk("export", "--format", form).stdout for form in ("jsonl", "csv")]
    assert [value for value in want["sensitive_values"] if any(value in text for text in printed)] == []


@pytest.mark.parametrize("encoding", MEDIA_TYPES)
@pytest.mark.parametrize("capture", CAPTURES)
def test_an_imported_capture_gives_its_totals(watchdesk, capture, encoding):
    watchdesk("import", *files(capture, encoding))

    assert watchdesk.count() == expected(capture)["traces"]
    check(watchdesk, capture)
    assert_not_stored(watchdesk.data_dir, expected(capture)["sensitive_values"])


def test_order_encoding_and_repeats_change_nothing(watchdesk):
    for file in reversed([file for capture in CAPTURES for file in files(capture, "pb")]):
        watchdesk("import", file)
    before = watchdesk.json("list")
    watchdesk("import", *(file for capture in CAPTURES for file in files(capture, "json")))

    assert watchdesk.json("list") == before
    assert len(before) == sum(expected(capture)["traces"] for capture in CAPTURES)
    for capture in CAPTURES:
        check(watchdesk, capture)


@pytest.mark.parametrize("encoding", MEDIA_TYPES)
def test_posted_captures_give_their_totals(watchdesk, serve, encoding):
    requests = [file for capture in CAPTURES for file in files(capture, encoding)]
    for file in [*reversed(requests), *requests]:
        assert serve.request("/v1/traces", file.read_bytes(), MEDIA_TYPES[encoding])[0] == 200

    for capture in CAPTURES:
        check(watchdesk, capture)
    serve.stop()
    sensitive = {value for capture in CAPTURES for value in expected(capture)["sensitive_values"]}
    assert_not_stored(watchdesk.data_dir, sensitive)
    assert not any(value in serve.log.read_text() for value in sensitive)
