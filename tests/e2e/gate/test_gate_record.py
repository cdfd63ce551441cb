"""A call is on record before it is forwarded, and its result before the agent has it, however the gate ends."""

import json
import resource
import signal

import pytest

from support.disk_faults import locked
from support.gate_env import allow
from support.gate_wire import Wire
from support.leaks import assert_not_stored
from support.mcp_clients import error_text
from support.programs import PATIENCE, until

CALLS = 30
# No detector knows it, until it stands under `password`.
WORD = "quillfeather-meadow"


@pytest.fixture
def wire(watchdesk, tmp_path):
    allow(watchdesk, "say")
    with Wire(watchdesk, tmp_path) as wire:
        yield wire


def call(wire, result):
    wire.say(json.dumps({"jsonrpc": "2.0", "id": "$ID", "result": result}).replace('"$ID"', "$ID"))
    return json.loads(wire.read())["result"]


def make_calls(wire):
    for number in range(CALLS):
        assert call(wire, {"number": number}) == {"number": number}


def recorded(watchdesk):
    (row,) = watchdesk.json("list")
    run = watchdesk.json("show", row["id"])
    assert row["tool_calls"] == len(run["steps"]) == len(json.loads(watchdesk("export").stdout)["steps"])
    return run["status"], [(step["status"], step.get("output")) for step in run["steps"]]


ANSWERED = [("completed", {"number": number}) for number in range(CALLS)]


@pytest.mark.parametrize(
    ("how", "status", "last"),
    [
        (signal.SIGKILL, "incomplete", "incomplete"),
        (signal.SIGHUP, "completed", "failed"),
        (signal.SIGTERM, "completed", "failed"),
    ],
)
def test_every_call_outlasts_a_signal(wire, watchdesk, how, status, last):
    make_calls(wire)
    wire.say()
    until(lambda: len(wire.calls()) > CALLS, "the last call to reach the server")
    wire.process.send_signal(how)
    wire.process.wait(PATIENCE)
    found, steps = recorded(watchdesk)
    assert (found, steps[:-1], steps[-1][0]) == (status, ANSWERED, last)
    assert list(watchdesk.data_dir.glob("journal/*")) == []


def test_a_gate_ends_well_while_another_program_holds_the_database(wire, watchdesk):
    with locked(watchdesk):
        make_calls(wire)
        wire.process.stdout.close()
        wire.process.stdin.close()
        assert wire.process.wait(PATIENCE) == 0
    assert recorded(watchdesk) == ("completed", ANSWERED)


def test_a_gate_ends_although_its_agent_has_stopped_reading(wire, watchdesk):
    wire.say(json.dumps({"jsonrpc": "2.0", "id": "$ID", "result": {"text": "x" * 200_000}}).replace('"$ID"', "$ID"))
    wire.process.stdin.close()
    assert wire.process.wait(PATIENCE) == 0
    assert [status for status, _ in recorded(watchdesk)[1]] == ["completed"]


def test_a_killed_gate_leaves_no_protected_value_in_any_file(wire, watchdesk):
    with locked(watchdesk):
        call(wire, {"text": f"try {WORD}, or write to ida.berg@example.org"})
        call(wire, {"password": WORD})
        wire.process.kill()
        wire.process.wait(PATIENCE)
    assert list(watchdesk.data_dir.glob("journal/*"))
    assert_not_stored(watchdesk.data_dir, [WORD, "ida.berg"])
    assert len(recorded(watchdesk)[1]) == 2
    assert_not_stored(watchdesk.data_dir, [WORD, "ida.berg"])


def test_a_call_that_cannot_be_recorded_is_not_forwarded(wire, watchdesk):
    def limit_files(size):
        resource.prlimit(wire.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    call(wire, {})
    limit_files(100)
    refusal = error_text(call(wire, {}))
    assert refusal.startswith("This call has not run. Watchdesk cannot record it")
    assert len(wire.calls()) == 1

    limit_files(resource.RLIM_INFINITY)
    assert call(wire, {"number": 1}) == {"number": 1}
    limit_files(100)
    wire.process.stdin.close()
    assert wire.process.wait(PATIENCE) == 1
    assert [step for step in recorded(watchdesk)[1] if step[0] == "completed"] == [("completed", {}), ANSWERED[1]]
