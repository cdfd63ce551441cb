"""Rules for who approves, and the card, on a team's server."""

import json

import pytest

from support.access import passphrase
from support.browser import PHONE
from support.deciding import APPROVE, seen, verdicts
from support.inbox import ACTIONS, ARMED, CARD, REQUEST, STATE, press
from support.programs import FIXTURES, until
from support.screens import overflowing
from support.team import Refused
from support.wexa_server import AGENT, KEY

ARGUMENTS = {"order_id": "A-1042", "amount": 89.5, "card": "4111 1111 1111 1111"}
OUT_OF_SIGHT = """
return [...document.querySelectorAll(arguments[0])].filter((node) => {
  const { left, right, bottom, height } = node.getBoundingClientRect();
  return left < 0 || right > innerWidth || bottom > innerHeight || height < 44;
}).map((node) => node.innerText);
"""


def add_rule(admin, **rule):
    config = admin("config")
    config["gate"]["rules"].append({"action": "ask", **rule})
    admin("apply_config", config=config)


def test_nobody_approves_their_own_held_start(team, watchdesk, wexa_server):
    ada, otto = team.sign_in("ada"), team.sign_in("otto")
    add_rule(ada, server="fabric", role="operator")
    source = {"name": "fabric", "kind": "wexa", "url": wexa_server.url, "token_env": None, "settings": {}}
    ada("save_source", draft={"config": source, "token": KEY, "existing": False})
    start = ["run", "fabric", AGENT, "Book.", "--yes", "--user", "otto", "--passphrase-stdin"]
    watchdesk(*start, stdin=passphrase("otto") + "\n")
    ada("sync_source", name="fabric")
    [row] = until(lambda: otto("inbox"), "the start's approval")

    with pytest.raises(Refused, match="otto started this run"):
        otto("decide", seen=seen(row), draft=verdicts(APPROVE), confirmed=True)
    assert ada("approval_rule", id=row["id"])["objection"] is None


def test_two_people_approve_an_edit_and_one_of_them_on_a_phone(team, watchdesk, open_browser):
    ada, agent = team.sign_in("ada"), team.agent()
    add_rule(ada, tool="issue_refund", people=2)
    capture = FIXTURES / "otlp/pydantic-ai-approval"
    watchdesk("import", f"{capture}.json")
    run = json.loads(capture.with_suffix(".expected.json").read_text())["trace_ids"][0]
    agent.call("1", "issue_refund", ARGUMENTS, execution_id=run)
    [row] = ada("inbox")

    otto = open_browser(f"{team.url}/inbox", "otto", size=PHONE)
    ada("view_request", tab="1", id=row["id"])
    otto.find(f"{REQUEST} .viewers", "ada")
    assert not otto.all(CARD)
    otto.click(REQUEST)
    otto.find(f"{CARD} .value-origins li", "Result of lookup_order")
    otto.find(f"{CARD} .request-quote", "My pan arrived cracked")
    otto.find(f"{CARD} .request-results", "lookup_order")
    until(lambda: ada("request_viewers") == [{"id": row["id"], "names": ["otto"]}], "otto to be seen")

    edited = ARGUMENTS | {"amount": 5}
    ada("decide", seen=seen(row), draft=verdicts({"type": "edit", "json": json.dumps(edited)}), confirmed=False)
    otto.find(STATE, "Approved with changes by ada")
    otto.find(ARMED)
    assert overflowing(otto) + otto.js(OUT_OF_SIGHT, f"{ACTIONS} > .row > :is(button, input)") == []
    assert agent.is_open("1")
    press(otto, "Approve with these changes")
    assert agent.decision("1") == {"decision": "approve", "arguments": edited}
    otto.find(STATE, "by ada and otto")

    otto.click(f'{CARD} [aria-label="Back to the list"]')
    otto.wait_gone(CARD)
    until(lambda: ada("request_viewers") == [], "otto to have left")
