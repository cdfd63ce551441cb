"""Real LangGraph development servers on loopback, serving the graphs in tests/agents/langgraph and langgraph-js."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest

AGENTS = Path(__file__).parents[2] / "agents" / "langgraph"
JS_AGENTS = AGENTS.with_name("langgraph-js")
CHAT_GRAPHS = {"support", "refunds", "refunds_per_call", "payments", "purging"}
QUIET = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}
# The JavaScript server would compile for many seconds before it fails to find the schema of a graph without types.
NO_TYPES = {"LANGGRAPH_SCHEMA_RESOLVE_TIMEOUT_MS": "1"}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class LangGraph:
    """Runs graphs. Each method that starts one returns its thread's id, which is the execution's external id."""

    def __init__(self, url: str, key: str | None, folder: Path) -> None:
        self.url = url
        self.folder = folder
        self.key = key

    def call(self, method: str, path: str, body: Any = None) -> Any:
        headers = {"content-type": "application/json"} | ({"x-api-key": self.key} if self.key else {})
        data = None if body is None else json.dumps(body).encode()
        with DIRECT.open(urllib.request.Request(self.url + path, data, headers, method=method), timeout=120) as answer:
            return json.loads(answer.read() or "null")

    def start(self, graph: str, text: str = "Refund order 1042", thread: str | None = None, **options: Any) -> str:
        """Queues a run, with `text` as the person's message or the graph's topic."""
        thread = thread or self.call("POST", "/threads", {})["thread_id"]
        given = {"messages": [{"role": "user", "content": text}]} if graph in CHAT_GRAPHS else {"topic": text}
        run = {"assistant_id": graph, "input": given, "config": {"recursion_limit": 200}}
        self.call("POST", f"/threads/{thread}/runs", run | options)
        return thread

    def run(self, graph: str, text: str = "Refund order 1042", thread: str | None = None) -> str:
        """Runs a graph until it ends, fails or parks."""
        return self.join(self.start(graph, text, thread))

    def join(self, thread: str) -> str:
        until(lambda: self.call("GET", f"/threads/{thread}")["status"] != "busy", f"thread {thread} to stop")
        return thread

    def state(self, thread: str) -> Any:
        return self.call("GET", f"/threads/{thread}/state")

    def runs(self, thread: str) -> Any:
        """Newest first, which the JavaScript server's own order is not."""
        runs = self.call("GET", f"/threads/{thread}/runs?limit=1000")
        return sorted(runs, key=lambda run: run["created_at"], reverse=True)

    def effects(self, thread: str) -> list[Any]:
        """What the thread's tools and nodes have done so far, as pairs of a name and a value."""
        file = self.folder / f"{thread}.effects"
        return [tuple(json.loads(line)) for line in file.read_text().splitlines()] if file.exists() else []

    def release(self, thread: str) -> None:
        """Lets the talker finish its answer."""
        (self.folder / f"{thread}.go").touch()

    def reach(self, thread: str, node: str) -> str:
        until(lambda: node in self.state(thread)["next"], f"thread {thread} to reach {node}")
        return thread

    def resume(self, thread: str, answer: Any, **options: Any) -> str:
        """Answers the first open interrupt, and waits."""
        waiting = [task for task in self.state(thread)["tasks"] if task["interrupts"] and not task["result"]]
        command = {"resume": {waiting[0]["interrupts"][0]["id"]: answer}}
        run = {"assistant_id": self.runs(thread)[0]["assistant_id"], "command": command}
        self.call("POST", f"/threads/{thread}/runs", run | options)
        return self.join(thread)

    def cancel(self, thread: str) -> str:
        run = self.runs(thread)[0]["run_id"]
        self.call("POST", f"/threads/{thread}/runs/{run}/cancel?wait=true")
        return self.join(thread)


def until(holds: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 180
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(0.1)


@contextmanager
def serve(folder: Path, key: str | None = None, language: str = "python") -> Iterator[LangGraph]:
    """Starts a server whose state lives in `folder`. With `key`, it admits only callers that present it."""
    if language == "python":
        shutil.copytree(AGENTS, folder, dirs_exist_ok=True)
        command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-reload"]
    else:
        shutil.copytree(JS_AGENTS, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
        (folder / "node_modules").symlink_to(JS_AGENTS / "node_modules")
        # With --no-reload, this version does not start.
        command = [JS_AGENTS / "node_modules" / ".bin" / "langgraphjs", "dev"]
    if key:
        config = folder / "langgraph.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"auth": {"path": "./auth.py:auth"}}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --no-browser --n-jobs-per-worker 16".split()
    log = folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, *options],
            cwd=folder,
            env=os.environ | QUIET | NO_TYPES | {"TEST_API_KEY": key or ""},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    server = LangGraph(f"http://127.0.0.1:{port}", key, folder)

    def ready() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"langgraph dev stopped:\n{log.read_text()[-4000:]}")
        try:
            return bool(server.call("GET", "/ok"))
        except OSError:
            return False

    try:
        until(ready, "langgraph dev to listen")
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="session")
def langgraph(tmp_path_factory: pytest.TempPathFactory) -> Iterator[LangGraph]:
    """One server for the whole test run, so it also holds other tests' threads."""
    with serve(tmp_path_factory.mktemp("langgraph")) as server:
        yield server


@pytest.fixture(scope="session")
def langgraph_js(tmp_path_factory: pytest.TempPathFactory) -> Iterator[LangGraph]:
    with serve(tmp_path_factory.mktemp("langgraph-js"), language="javascript") as server:
        yield server


@pytest.fixture
def own_langgraph(tmp_path: Path) -> Iterator[LangGraph]:
    """Without the threads of other tests."""
    with serve(tmp_path / "langgraph") as server:
        yield server
