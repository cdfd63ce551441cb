"""Holds what is stored against the accounts of those who sent it. Each check yields its faults."""

import json
import re
from collections import Counter


def differences(what, made, stored):
    made, stored = Counter(made), Counter(stored)
    if not made:
        yield f"no {what} were made"
    for fault, some in (("are missing", made - stored), ("are there twice, or should be gone", stored - made)):
        if some:
            yield f"{some.total()} of {made.total()} {what} {fault}, such as {next(iter(some))}"


def of_spans(source, made, runs, chores):
    kept = [span for span in made if span[0] not in chores.erased]
    stored = [(run["id"], step["id"]) for run in runs for step in run["steps"]]
    yield from differences(f"spans of {source}", kept, stored)
    lots = Counter(int(lot) for run in runs for lot in re.findall(r"LOT(\d)x\d", json.dumps(run["steps"])))
    if in_clear := sum(lots[lot] for lot in range(chores.masked_lots)):
        yield f"{in_clear} values of {source} are in clear, although a rule was applied to them"


def of_gate(agent, runs):
    stored = [step["input"] for run in runs for step in run["steps"] if step.get("kind") == "tool"]
    yield from differences("gate calls", map(json.dumps, agent.calls), map(json.dumps, stored))


def of_decisions(person, agent, audit):
    """The agent asks for one thing at a time, so the two accounts are in the same order."""
    decided, heard = list(person.decisions.values()), list(agent.has_run.values())
    if decided != heard:
        yield f"the person decided {decided}, and the agent heard {heard}"
    approved = [message for message, has_run in agent.has_run.items() if has_run]
    yield from differences("approved calls", approved, [run["message"] for run in agent.server.effects()])
    entries = [entry for entry in audit if entry["action"] in ("approve", "reject") and entry["outcome"] == "ok"]
    logged = [id for id in person.decisions for entry in entries if id in entry["detail"]]
    yield from differences("decisions in the audit log", list(person.decisions), logged)
