"""Values that a real A2A agent sends in pieces."""

import json
import re

import pytest

from support.leaks import assert_not_stored
from support.programs import until

PIECES = ["4929 1", "1735", "8206", "Ylva", "arnst", "om@ex"]


def assert_masked(shown):
    text = json.dumps(shown)
    assert "[masked:card:" in text
    assert "[masked:email:" in text
    assert [piece for piece in PIECES if piece in words(shown)] == []


def words(value):
    """Without the ids and fingerprints, whose digits may be a piece's by chance."""
    fields = ("output", "conclusion", "messages", "waiting_on")
    said = json.dumps([[part.get(field) for field in fields] for part in [value, *value.get("steps", [])]])
    return re.sub(r"\[masked:.*?\]", "", said)


@pytest.mark.parametrize("flavour", ["json-rpc", "0.3"])
def test_a_synced_task_holds_no_piece(watchdesk, a2a_agents, flavour):
    agent = a2a_agents[flavour]
    ways = ["messages", "chunks", "artifacts", "parts", "question"]
    tasks = [agent.say(f"cut {way} {size}") for way in ways for size in (6, 17)]
    watchdesk("source", "add", "a2a", "desk", "--url", agent.url)
    watchdesk("track", "desk", *tasks)

    for line in watchdesk("export").stdout.splitlines():
        assert_masked(json.loads(line))
    assert watchdesk.count("Charge") == len(tasks)
    assert_not_stored(watchdesk.data_dir, ["4929 1", "35 820", "Ylva", "arnst"])


def test_half_of_a_card_is_not_stored_while_the_rest_is_on_its_way(watchdesk, a2a_agents):
    agent = a2a_agents["json-rpc"]
    task = agent.say("cut stalling 11", wait=False)
    until(lambda: "1735 8206" in json.dumps(agent.task(task)["status"]), "the second piece")
    watchdesk("source", "add", "a2a", "desk", "--url", agent.url)
    watchdesk("track", "desk", task)
    assert_not_stored(watchdesk.data_dir, ["Charge 4929", "1735 8206"])

    agent.release(task)
    watchdesk("track", "desk", agent.reach(task, "completed"))
    assert_masked(watchdesk.json("show", task))
