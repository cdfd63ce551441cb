import json
import random
import signal
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from string import ascii_lowercase

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from support.leaks import assert_not_stored
from support.programs import PATIENCE, SAMPLE, until


def test_a_real_exporter_delivers_a_failed_run(watchdesk, serve, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    provider = TracerProvider(resource=Resource({"service.name": "billing"}))
    exporter = OTLPSpanExporter(f"{serve.url}/v1/traces", compression=Compression.Gzip, timeout=PATIENCE)
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def span(operation, **attributes):
        attributes = {f"gen_ai.{key}": value for key, value in {"operation.name": operation, **attributes}.items()}
        return provider.get_tracer("test").start_as_current_span(operation, attributes=attributes)

    def dunning_agent():
        with span("invoke_agent", **{"agent.name": "Dunning"}):
            with span("chat", **{"usage.input_tokens": 120, "usage.output_tokens": 30}):
                pass
            assert watchdesk.count("status:running") == 1
            with span("execute_tool", **{"tool.name": "send_reminder"}):
                raise LookupError("no mailbox for kim@example.com")

    with pytest.raises(LookupError):
        dunning_agent()
    provider.shutdown()

    [run] = watchdesk.json("list", "source:billing agent:Dunning status:failed tool:send_reminder")
    assert (run["step_count"], run["input_tokens"], run["output_tokens"]) == (3, 120, 30)
    assert "no mailbox for [masked:email:" in run["error"]
    serve.stop()
    assert_not_stored(watchdesk.data_dir, ["kim@example.com"])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly(serve, start_serve, how):
    assert serve.stop(how) == 0
    assert start_serve().request("/healthz")[0] == 200


def test_what_was_acknowledged_survives_a_kill(watchdesk, serve, start_serve):
    assert serve.request("/v1/executions?source=pushed", SAMPLE.read_bytes())[0] == 200
    serve.stop(signal.SIGKILL)

    assert watchdesk.count("source:pushed damaged") == 1
    assert start_serve().request("/healthz")[0] == 200


def test_a_second_serve_is_refused(watchdesk, serve):
    assert "another `watchdesk serve`" in watchdesk("serve", "--listen", "127.0.0.1:0", status=1).stderr
    assert serve.request("/healthz")[0] == 200


def test_a_taken_port_is_named(watchdesk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert address in watchdesk("serve", "--listen", address, status=1).stderr


def test_imports_and_pushes_work_side_by_side(watchdesk, serve):
    def write(number):
        runs = [{"id": f"{number}-{n}", "status": "completed"} for n in range(50)]
        if number % 2:
            watchdesk.add(*runs)
        else:
            assert serve.request("/v1/executions", json.dumps(runs).encode())[0] == 200

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))

    assert watchdesk.count() == 300


def test_after_a_burst_the_file_gives_back_its_free_pages(watchdesk, serve):
    def number(sql):
        with closing(sqlite3.connect(watchdesk.data_dir / "watchdesk.db", timeout=PATIENCE)) as database:
            return database.execute(sql).fetchone()[0]

    def push(output):
        runs = [{"id": f"run-{n}", "status": "running", "output": output(n)} for n in range(1000)]
        assert serve.request("/v1/executions", json.dumps(runs).encode())[0] == 200
        until(lambda: not number("SELECT count(*) FROM unindexed"), "the index")

    letters = random.Random(1).choices
    push(lambda _: " ".join("".join(letters(ascii_lowercase, k=7)) for _ in range(60)))
    full = number("PRAGMA page_count")
    push(lambda _: "short")

    until(lambda: not number("PRAGMA freelist_count"), "no free page")
    assert number("PRAGMA page_count") < full
    assert watchdesk.count("short") == 1000


def test_it_gives_way_to_a_window_and_resumes(watchdesk, serve, open_window):
    window = open_window(listen=serve.url.removeprefix("http://"))
    serve.wait_for("A window is open")
    window.wait_text("Executions")

    window.close()

    serve.wait_for("Listening on", times=2)
    assert serve.request("/v1/executions", SAMPLE.read_bytes())[0] == 200
    assert watchdesk.count() == 4
