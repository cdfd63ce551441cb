"""Real agents on the official SDKs on loopback, from tests/agents/a2a and a2a-js."""

import json
import signal
import socket
import subprocess
import urllib.request
import uuid
from contextlib import ExitStack, contextmanager

import pytest

from support.programs import PATIENCE, ROOT, direct, environment, stop, until

AGENTS = ROOT / "tests" / "agents" / "a2a"
FLAVOURS = {"json-rpc": {}, "http+json": {"bindings": ["HTTP+JSON"]}, "0.3": {"version": "0.3"}}
JS_FLAVOURS = {
    "json-rpc": {"language": "javascript", "tenant": "north", "streaming": True},
    "http+json": {"language": "javascript", "tenant": "north", "bindings": ["HTTP+JSON"]},
    "0.3": {"language": "javascript", "version": "0.3"},
}


class Agent:
    """The agent as another of its callers sees it."""

    def __init__(self, url, version, token, tenant):
        self.url, self.token, self.tenant = url, token, tenant
        self.is_legacy = version == "0.3"

    def post(self, path, body):
        headers = {"content-type": "application/json", "authorization": f"Bearer {self.token}"}
        headers |= {} if self.is_legacy else {"a2a-version": "1.0"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), headers)
        with direct.open(request, timeout=PATIENCE) as answer:
            return json.load(answer)

    def call(self, method, legacy_method, params):
        path, method = ("/rpc/", legacy_method) if self.is_legacy else ("/rpc", method)
        params = params | ({"tenant": self.tenant} if self.tenant else {})
        reply = self.post(path, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        assert "result" in reply, reply
        return reply["result"]

    def say(self, text, task=None, wait=True):
        """Starts a task or answers one, and returns its id. With `wait`, the task has then parked or ended."""
        message = {"messageId": str(uuid.uuid4()), "role": "user" if self.is_legacy else "ROLE_USER"}
        message["parts"] = [{"text": text} | ({"kind": "text"} if self.is_legacy else {})]
        if task:
            message |= {"taskId": task, "contextId": self.task(task)["contextId"]}
        configuration = {"blocking": wait} if self.is_legacy else {"returnImmediately": not wait}
        result = self.call("SendMessage", "message/send", {"message": message, "configuration": configuration})
        return result.get("task", result)["id"]

    def task(self, task):
        return self.call("GetTask", "tasks/get", {"id": task})

    def cancel(self, task):
        self.call("CancelTask", "tasks/cancel", {"id": task})

    def state(self, task):
        return self.task(task)["status"]["state"].lower().removeprefix("task_state_").replace("_", "-")

    def reach(self, task, state):
        until(lambda: self.state(task) == state, f"the task to be {state}")
        return task

    def effects(self, task):
        """The answers that the agent's tool has acted on."""
        return self.post("/test/effects", task)

    def calls(self):
        """What Watchdesk has asked for, in order."""
        return self.post("/test/calls", None)

    def sends(self, task):
        return [call for call in self.calls() if "send" in call["method"].lower() and task in call["body"]]

    def break_next_send(self, how):
        self.post("/test/trouble", how)

    def offer_streaming(self, offered):
        self.post("/test/streaming", offered)

    def release(self, task):
        self.post("/test/release", task)


def interpreter(version):
    env = environment({"REQUIREMENTS": AGENTS / f"requirements-{version}.txt"})
    return subprocess.check_output([ROOT / "scripts" / "setup.sh", "python-path"], env=env, text=True).strip()


@contextmanager
def serve(version="1.0", language="python", **options):
    """The options are `bindings` and `without` (methods). In Python they are also `token` and `advertise` (the card's
    origin, with {port}), and in JavaScript `tenant` and `streaming`."""
    if language == "python":
        command = [interpreter(version), AGENTS / f"agent_{version.replace('.', '_')}.py"]
    else:
        command = ["node", AGENTS.with_name("a2a-js") / "agent.mjs"]
    quiet = {"OTEL_SDK_DISABLED": "true", "OTEL_INSTRUMENTATION_A2A_SDK_ENABLED": "false"}
    # Calls wait in the socket's backlog until the agent is up.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        options |= {"socket": listener.fileno(), "url": url, "version": version}
        process = subprocess.Popen(
            command,
            env=environment(quiet | {"AGENT_OPTIONS": json.dumps(options)}),
            stdin=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    try:
        agent = Agent(url, version, options.get("token"), options.get("tenant"))
        agent.calls()
        yield agent
    finally:
        stop(process, signal.SIGKILL)


@pytest.fixture(scope="session")
def a2a_agents():
    """One agent of each flavour for the whole test run, so each also holds other tests' tasks."""
    with ExitStack() as running:
        yield {name: running.enter_context(serve(**options)) for name, options in FLAVOURS.items()}
