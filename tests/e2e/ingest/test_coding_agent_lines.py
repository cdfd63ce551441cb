"""The coding agents are not installed, so a recording of each is sent as its lines tell the program to send."""

import json
import subprocess
import tomllib
import urllib.request
from urllib.parse import unquote

import pytest

from support.connecting import lines
from support.programs import FIXTURES, PATIENCE, direct


def variables(parts):
    script = f"{parts.get('environment', '')}\nenv"
    printed = subprocess.run(["bash", "-ec", script], env={}, capture_output=True, text=True, check=True).stdout
    return dict(line.split("=", 1) for line in printed.splitlines())


def headers(parts):
    return dict([unquote(variables(parts)["OTEL_EXPORTER_OTLP_HEADERS"]).split("=", 1)])


def claude_code(parts):
    return f"{variables(parts)['OTEL_EXPORTER_OTLP_ENDPOINT']}/v1/logs", headers(parts)


def codex(parts):
    exporter = tomllib.loads(parts["settings"])["otel"]["exporter"]["otlp-http"]
    return exporter["endpoint"], exporter["headers"]


def gemini_cli(parts):
    return f"{json.loads(parts['settings'])['telemetry']['otlpEndpoint']}/v1/logs", headers(parts)


@pytest.mark.parametrize(
    ("agent", "destination", "recording"),
    [
        ("claude-code", claude_code, "claude-code-logs"),
        ("codex", codex, "codex-logs"),
        ("gemini-cli", gemini_cli, "gemini-cli"),
    ],
)
def test_a_recording_arrives_where_the_lines_send_it(agent, destination, recording, watchdesk, start_serve):
    url, sent_with = destination(lines(watchdesk, agent, start_serve(listen="0.0.0.0:0").listen))
    for body in (FIXTURES / "coding-agents" / f"{recording}.jsonl").read_text().splitlines():
        if "resourceLogs" in json.loads(body):
            request = urllib.request.Request(url, body.encode(), {"Content-Type": "application/json", **sent_with})
            direct.open(request, timeout=PATIENCE).close()
    (sender,) = watchdesk.json("connect")
    assert (sender["run"]["agent"], sender["run"]["subject"], sender["gaps"]) == (agent, "List the folder", [])
