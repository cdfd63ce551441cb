"""Writes this version's data directory into tests/fixtures/releases, with what the commands said about it."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from support.deciding import APPROVE, open_desk, verdicts
from support.inbox import Agent
from support.people import EMAIL, KEY, passphrase, reveal, set_up
from support.programs import FIXTURES, SAMPLE

RELEASES = FIXTURES / "releases"
HISTORY = [{"role": "user", "content": f"Turn {turn}: " + "a long word about the harbour. " * 20} for turn in range(12)]
RUN = {
    "id": "kept",
    "status": "completed",
    "agent": "Refund desk",
    "conversation_id": "chat-1",
    "started_at": "2026-03-10T09:00:00Z",
    "input": {"to": EMAIL, "with": KEY, "order": 9007199254740993},
    "steps": [
        {"id": f"s{end}", "kind": "model", "status": "completed", "input": HISTORY[:end], "output": "pelican 退款"}
        for end in (10, 11, 12)
    ],
}
SEARCHES = ["pelican", "退款", '"about the harbour"', "status:completed", "since:2026-03-10 until:2026-03-10"]


def describe(watchdesk):
    """Everything that can be read without a passphrase."""
    runs = watchdesk.json("list", "--limit", "1000")
    return {
        "count": watchdesk.count(),
        "runs": [watchdesk.json("show", run["id"]) for run in runs],
        "searches": {query: [run["id"] for run in watchdesk.json("list", query)] for query in SEARCHES},
        "requests": watchdesk.json("inbox", "--all"),
        "accounts": watchdesk.json("user", "list"),
        "audit": watchdesk.json("audit"),
    }


def known_then(now, then):
    """`now` without the fields that were added or filled in since, and without the masks of today's detectors."""
    if then is None:
        return None
    if isinstance(now, str) and isinstance(then, str):
        clear = map(re.escape, re.split(r"\[masked:\w+:\w{6}\]", now))
        return then if re.fullmatch(".+".join(clear), then, re.DOTALL) else now
    if isinstance(now, dict) and isinstance(then, dict):
        if "protected" in then:
            sealed = [place.get("id") for place in then["protected"]]
            now = now | {"protected": [place for place in now["protected"] if place.get("id") in sealed]}
        return {key: known_then(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_then, now, then))
    return now


def assert_whole(watchdesk, release):
    """Returns what the release itself read."""
    then = json.loads((release / "described.json").read_text())
    now = describe(watchdesk)
    now["audit"] = [entry for entry in now["audit"] if entry["actor"] != "(upgrade)"]
    assert known_then(now, then) == then
    return then


def fill(folder):
    with open_desk(folder) as desk:
        watchdesk = desk.watchdesk
        watchdesk("import", SAMPLE, FIXTURES / "otlp" / "mlflow-tracing.pb")
        watchdesk.add(RUN)
        set_up(watchdesk, ivy="investigator")
        reveal(watchdesk, "ivy", "kept", "/input/to")
        agent = Agent(desk.window, watchdesk)
        agent.call("refund", "issue_refund", {"to": EMAIL}, execution_id="kept")
        [request] = desk.open_requests("kept")
        desk.invoke("sign_in", name="ada", passphrase=passphrase("ada"))
        desk.decide(request, verdicts(APPROVE))
        assert agent.decision("refund")["decision"] == "approve"
        agent.ask("region", "Which region?")
    return watchdesk


def write():
    with tempfile.TemporaryDirectory() as name:
        watchdesk = fill(Path(name))
        described = describe(watchdesk)
        target = RELEASES / watchdesk("--version").stdout.split()[-1]
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(
            watchdesk.data_dir, target / "data", ignore=shutil.ignore_patterns("logs", "locks", "reserve", "*-shm")
        )
    (target / "described.json").write_text(json.dumps(described, ensure_ascii=False) + "\n")
    print(f"Wrote {target}")


if __name__ == "__main__":
    write()
