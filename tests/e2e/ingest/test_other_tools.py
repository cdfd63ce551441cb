"""Files that other tools save, through the real program."""

import json

from support.leaks import assert_not_stored
from support.programs import ROOT

SAVED = ROOT / "tests/fixtures/saved"
SENDERS = ROOT / "tests/fixtures/senders"
TRACE = "5e1f0c2ab3d4467788990a1b2c3d4e5f"


def figures(watchdesk):
    [run] = watchdesk.json("list")
    return [run[key] for key in ("status", "step_count", "duration_ms", "input_tokens", "output_tokens")]


def test_a_trace_is_one_run_whichever_tool_saved_it(watchdesk):
    for name in ("jaeger-download", "zipkin-spans", "console-exporter", "tempo-batches"):
        watchdesk("import", SENDERS / f"{name}.json")
        assert figures(watchdesk) == ["completed", 2, 900, 30, 9], name


def test_every_tools_file_is_masked(watchdesk, tmp_path):
    folder = tmp_path / "saved"
    folder.mkdir()
    for number, file in enumerate(file for file in SAVED.iterdir() if file.suffix != ".md"):
        (folder / file.name).write_text(file.read_text().replace("Thanks", f"kim{number}@example.com"))
    watchdesk("import", folder)

    assert figures(watchdesk) == ["completed", 3, 900, 30, 9]
    assert_not_stored(watchdesk.data_dir, ["@example.com"])


def test_a_copy_does_not_replace_what_came_as_otlp(watchdesk):
    watchdesk("import", SENDERS / "tempo-batches.json")
    steps = watchdesk.json("show", TRACE)["steps"]
    watchdesk("import", SAVED / "phoenix.csv")

    assert watchdesk.json("show", TRACE)["steps"][:2] == steps
    assert watchdesk.count("source:parcel-desk tool:track") == 1


def test_a_download_without_payloads_keeps_those_that_are_stored(watchdesk, tmp_path):
    download = json.loads((SAVED / "langfuse.json").read_text())
    bare = [{**one, "input": None, "output": None} for one in download["observations"]]
    (tmp_path / "long.json").write_text(json.dumps({"observations": bare}))
    watchdesk("import", SAVED / "langfuse.json")
    watchdesk("import", tmp_path / "long.json")

    assert watchdesk.json("show", TRACE)["output"] == "It is at the depot."


def test_a_body_of_which_nothing_is_kept_is_no_success(watchdesk, serve):
    def status(route, body):
        return serve.request(route, body)[0]

    jaeger = (SENDERS / "jaeger-download.json").read_bytes()
    misspelled = b'{"resourceSpans": [{"scopeSpan": [{"spans": [{}]}]}]}'
    assert [status("/v1/traces", body) for body in (jaeger, misspelled, b"{}")] == [400, 400, 200]
    assert [status("/v1/executions", body) for body in (misspelled, jaeger)] == [400, 200]
    assert watchdesk.count("") == 1
