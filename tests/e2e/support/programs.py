"""Runs the debug builds of Watchdesk, apart from the user's own data, keychain and proxy."""

import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
FIXTURES = ROOT / "tests" / "fixtures"
SAMPLE = FIXTURES / "executions.jsonl"

# Only a broken program waits this long.
PATIENCE = 60

direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def binary(name):
    path = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / name
    assert path.exists(), f"{path} is missing: run `cargo build --workspace`"
    return path


def environment(extra=None):
    """The environment of a program under test. A value of None in `extra` removes the variable."""
    foreign = re.compile(r"WATCHDESK_.*|OTEL_.*|.*_proxy|DBUS_SESSION_BUS_ADDRESS|(WAYLAND_)?DISPLAY", re.IGNORECASE)
    env = {name: value for name, value in os.environ.items() if not foreign.fullmatch(name)}
    env |= {"WATCHDESK_KEYCHAIN": "off", "TZ": "UTC", **(extra or {})}
    return {name: str(value) for name, value in env.items() if value is not None}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(check, what="the condition", seconds=PATIENCE, ignoring=()):
    """Polls until `check` returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if last := check():
                return last
        except ignoring as error:
            last = error
        assert time.monotonic() < deadline, f"gave up waiting for {what}; last result: {last!r}"
        time.sleep(0.05)


def stop(process, how=signal.SIGTERM):
    """Ends a process that was started with `start_new_session`, and its children. Returns its exit status."""
    if process.poll() is None:
        os.killpg(process.pid, how)
        try:
            process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
    return process.wait()


def request(url, path, body=None, content_type="application/json", headers=None):
    """POSTs `body`, or GETs without one. Returns the status and the answer's bytes."""
    asked = urllib.request.Request(url + path, body, {"Content-Type": content_type, **(headers or {})})
    try:
        answer = direct.open(asked, timeout=PATIENCE)
    except urllib.error.HTTPError as refusal:
        answer = refusal
    with answer:
        return answer.status, answer.read()


class Watchdesk:
    """The command line on one data directory."""

    def __init__(self, data_dir, env=None, program=None):
        self.data_dir = Path(data_dir)
        self.env = env or {}
        self.program = program

    def command(self, *args):
        return [str(part) for part in (self.program or binary("watchdesk"), "--data-dir", self.data_dir, *args)]

    def __call__(self, *args, status=0, stdin="", env=None):
        """Runs a command to its end, checks its exit status and returns it with `stdout` and `stderr` as text."""
        done = subprocess.run(
            self.command(*args),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env=environment(self.env | (env or {})),
            capture_output=True,
            timeout=PATIENCE * 3,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, f"watchdesk {args} exited with {done.returncode}: {done.stderr}"
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def count(self, query="", **options):
        return int(self("list", query, "--count", **options).stdout)

    def add(self, *executions, source="test"):
        """Imports documents in the own format."""
        self("import", "-", "--source", source, stdin="\n".join(map(json.dumps, executions)))


class Server:
    """A running `watchdesk serve`, with all that it prints in `log`."""

    def __init__(self, watchdesk, log, listen="127.0.0.1:0", env=None, launcher=(), args=()):
        self.log = log
        with log.open("wb") as out:
            self.process = subprocess.Popen(
                [*launcher, *watchdesk.command("serve", "--listen", listen, *args)],
                env=environment(watchdesk.env | (env or {})),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                start_new_session=True,
            )

    def wait_for(self, pattern, times=1):
        """Waits until it has printed `pattern` that many times, and returns the last match."""

        def printed():
            text = self.log.read_text()
            found = re.findall(pattern, text)
            assert len(found) >= times or self.process.poll() is None, f"serve ended: {text}"
            return found[times - 1 :]

        return until(printed, f"serve to print {pattern!r}")[-1]

    @property
    def url(self):
        return self.wait_for(r"Listening on (https?://\S+)\s")

    @property
    def listen(self):
        return self.url.partition("://")[2]

    def request(self, path, body=None, content_type="application/json", headers=None):
        return request(self.url, path, body, content_type, headers)

    def stop(self, how=signal.SIGTERM):
        return stop(self.process, how)
