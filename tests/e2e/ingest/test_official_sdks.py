"""OpenTelemetry's own SDKs, over each transport, with nothing but the standard variables."""

import subprocess
import sys

import pytest

from support.leaks import assert_not_stored
from support.programs import PATIENCE, ROOT, environment

AGENTS = ROOT / "tests" / "agents"
SENDERS = {"python": [sys.executable, AGENTS / "otel-python/sender.py"], "js": ["node", AGENTS / "otel-js/sender.mjs"]}


@pytest.mark.parametrize(
    ("sdk", "protocol"),
    [("python", "grpc"), ("python", "http/protobuf"), ("js", "grpc"), ("js", "http/protobuf"), ("js", "http/json")],
)
def test_it_delivers_with_only_an_endpoint(watchdesk, serve, sdk, protocol):
    plain = {"OTEL_EXPORTER_OTLP_ENDPOINT": serve.url}
    by_name = {"OTEL_EXPORTER_OTLP_ENDPOINT": serve.url.replace("127.0.0.1", "localhost")}
    for settings in (plain, by_name | {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}):
        env = environment(settings | {"OTEL_EXPORTER_OTLP_PROTOCOL": protocol, "OTEL_LOG_LEVEL": "warn"})
        done = subprocess.run(SENDERS[sdk], env=env, capture_output=True, text=True, timeout=PATIENCE)
        # The metric gets a partial success, and so may a log record that overtakes its span.
        complaints = [line for line in done.stderr.splitlines() if "Partial Success" not in line]
        assert (done.returncode, complaints) == (0, [])

    assert [(run["input_tokens"], run["output_tokens"]) for run in watchdesk.json("list")] == [(120, 30)] * 2
    assert watchdesk.count("tandem") == 2
    serve.stop()
    assert_not_stored(watchdesk.data_dir, ["kim@example.com"])
