"""Answering questions: forms drawn from a schema, JSON, suggestions and protected values."""

import json

from support.inbox import ACTIONS, CARD, REVIEW, open_request, press, send_answer, wait_state
from support.leaks import assert_not_stored
from support.programs import FIXTURES
from support.screens import go_to, post

EDITOR = f'{CARD} section[aria-label="Answer"]'
JSON = f'{EDITOR} [aria-label="Answer as JSON"]'
TEXT = {"type": "string"}
BIG = 9007199254740993


def form(*required, **properties):
    return {"type": "object", "properties": properties, "required": required}


def at(path, inside="input"):
    return f'{EDITOR} [data-path="{path}"] {inside}'


def ask(window, agent, schema, key="q", **more):
    agent.ask(key, f"Question {key}?", schema=schema, **more)
    open_request(window, f"Question {key}?")
    window.find(EDITOR)


def reach(window, selector, text=None):
    """Clicks something that may have to be scrolled to first."""
    window.js("arguments[0].scrollIntoView({block: 'center'})", window.find(selector, text))
    window.click(selector, text)


def enter(window, path, text):
    reach(window, at(path))
    window.fill(at(path), text)


def switch_to(window, mode):
    reach(window, f"{EDITOR} .segments button", mode)


def answered(window, agent, key="q"):
    send_answer(window)
    decision = agent.decision(key)
    assert decision["decision"] == "answer"
    return decision["content"]


def test_a_cleared_integer_is_left_out_and_zero_is_a_number(window, agent):
    schema = form(boxes={"type": "integer"}, fragile={"type": "boolean"})
    ask(window, agent, schema, "cleared")
    enter(window, "/boxes", "12")
    enter(window, "/boxes", "")
    assert answered(window, agent, "cleared") == {}

    ask(window, agent, schema, "zero")
    enter(window, "/boxes", "0")
    assert json.dumps(answered(window, agent, "zero")) == '{"boxes": 0}'


def test_a_titled_multi_select_shows_titles_sends_values_and_holds_its_limit(window, agent):
    titles = {"sig": "Signature", "ins": "Insurance", "sat": "Satur\u200bday"}
    options = [{"const": value, "title": title} for value, title in titles.items()]
    ask(window, agent, form(extras={"type": "array", "maxItems": 2, "items": {"anyOf": options}}))
    labels = at("/extras", "fieldset label")
    assert window.texts(labels) == ["Signature", "Insurance", "Satur\\u200Bday"]
    for title in ("Signature", "Insurance", "Satur"):
        window.click(labels, title)
    assert window.texts(f"{labels}:has(:checked)") == ["Signature", "Insurance"]
    window.click(labels, "Signature")
    window.click(labels, "Satur")
    assert answered(window, agent) == {"extras": ["ins", "sat"]}


def test_an_mcp_form_is_filled_by_keyboard_with_its_defaults_and_order(window, agent):
    exchange = json.loads((FIXTURES / "mcp" / "legacy-form-elicitation.json").read_text())
    ask(window, agent, exchange[1]["server"]["params"]["requestedSchema"])
    enter(window, "/contact", "mira@example.test")
    window.keys("Tab", "Tab", *"2026-03-10", "Tab", "Tab", *".5", "Tab", "ArrowLeft")
    # Past the button that clears the choice.
    window.keys("Tab", "Tab", "Space")
    assert list(answered(window, agent).items()) == [
        ("contact", "mira@example.test"),
        ("note", "Leave at door"),
        ("day", "2026-03-10"),
        ("boxes", 1),
        ("kilos", 0.5),
        ("fragile", True),
        ("depot", "north"),
        ("extras", ["sig"]),
    ]


def test_nested_fields_show_their_own_problems(window, agent):
    place = {"$ref": "#/$defs/Place"}
    schema = form(
        "to",
        to=place,
        back={"anyOf": [place, {"type": "null"}], "default": None},
        lines={"type": "array", "items": form("sku", sku={"type": "integer"})},
    )
    ask(window, agent, schema | {"$defs": {"Place": form("city", city=TEXT)}})
    for typed in ("1", "x"):
        reach(window, f"{EDITOR} button", "Add to lines")
        window.keys(typed)
    press(window, "Send answer")
    window.wait_text("required", at("/to/city", '[role="alert"]'))
    window.wait_text("integer", at("/lines/1/sku", '[role="alert"]'))
    assert len(window.all(f'{EDITOR} [aria-invalid="true"]')) == 2
    assert agent.is_open("q")

    # The focus is on the first problem, which goes once its field changes.
    window.keys(*"Tartu")
    window.wait_gone(at("/to/city", '[role="alert"]'))
    window.find(at("/lines/1/sku", '[role="alert"]'))
    enter(window, "/lines/1/sku", str(BIG))
    reach(window, f"{EDITOR} button", "Remove lines 1")
    assert answered(window, agent) == {"to": {"city": "Tartu"}, "lines": [{"sku": BIG}]}


def test_a_schema_that_cannot_be_drawn_takes_checked_json_and_can_be_declined(window, agent):
    schema = {"oneOf": [form("iban", iban=TEXT), form("voucher", voucher={"type": "integer"})]}
    ask(window, agent, schema)
    window.wait_text("cannot be drawn", EDITOR)
    window.wait_text("voucher", f'{EDITOR} [aria-label="Schema"]')
    for wrong, problem in (('{"voucher":', "not valid JSON"), ('{"voucher": "7"}', "oneOf")):
        window.fill(JSON, wrong)
        press(window, "Send answer")
        window.wait_text(problem, f'{EDITOR} [role="alert"]')
    window.fill(JSON, f'{{"voucher": {BIG}}}')
    assert answered(window, agent) == {"voucher": BIG}

    ask(window, agent, schema, "declined")
    window.fill(JSON, "{")
    press(window, "Decline")
    assert agent.decision("declined") == {"decision": "decline"}


def test_the_form_and_its_json_follow_each_other_and_lose_nothing(window, agent):
    ask(window, agent, form(order={"type": "integer"}))
    enter(window, "/order", str(BIG))
    switch_to(window, "JSON")
    assert json.loads(window.value(JSON)) == {"order": BIG}

    window.fill(JSON, '{"order": 1, "more": true}')
    switch_to(window, "Form")
    window.wait_text("no place", f'{EDITOR} [role="alert"]')
    assert "more" in window.value(JSON)
    window.fill(JSON, f'{{"order": {BIG + 2}}}')
    switch_to(window, "Form")
    assert window.value(at("/order")) == str(BIG + 2)
    assert answered(window, agent) == {"order": BIG + 2}


def test_a_bare_choice_and_json_without_a_schema(window, agent):
    ask(window, agent, {"enum": [f"depot {number}" for number in range(20)]})
    window.js("arguments[0].focus()", window.find(f"{EDITOR} select"))
    window.keys("End", "ArrowUp")
    assert answered(window, agent) == "depot 18"

    agent.ask("free", "Anything?")
    open_request(window, "Anything?")
    switch_to(window, "JSON")
    window.fill(JSON, "[false]")
    assert answered(window, agent, "free") == [False]


def test_a_half_filled_form_outlasts_navigation_and_withdrawal(window, agent):
    ask(window, agent, form("city", "boxes", city=TEXT, boxes={"type": "integer"}))
    enter(window, "/city", "Tartu")
    ask(window, agent, form(city=TEXT), "other")
    assert window.value(at("/city")) == ""
    go_to(window, "Sources")
    open_request(window, "Question q?")

    agent.withdraw("q")
    wait_state(window, "withdrawn")
    assert window.value(at("/city", "input[readonly]")) == "Tartu"
    assert not window.all(f"{ACTIONS} button:enabled", "Send answer")


def test_suggestions_name_their_origin_and_only_fill_the_form(window, agent):
    output = {"order": {"orderId": BIG, "depot": "west", "contact": "mira@example.test"}}
    step = {"id": "1", "kind": "tool", "name": "find_order", "status": "completed", "output": output}
    run = {"id": "run-1", "status": "running", "agent": agent.name, "input": {"Depot": "south"}, "steps": [step]}
    other = {"id": "run-2", "status": "running", "agent": agent.name, "input": {"order_id": 5}}
    assert post(window.listen, "/v1/executions?source=shop", [run, other]) == 200
    schema = form(order_id={"type": "integer"}, depot={"enum": ["north", "south"]}, contact=TEXT)
    ask(window, agent, schema, execution_id="run-1")

    offered = [" ".join(text.split()) for text in window.texts(f"{EDITOR} .answer-suggestions button")]
    assert offered == [
        f"Use {BIG} from the step find_order, /output/order/orderId",
        "Use south from the run, /input/Depot",
    ]
    assert window.value(at("/order_id")) == ""
    window.click(at("/order_id", "button"), str(BIG))
    assert window.value(at("/order_id")) == str(BIG)
    assert agent.is_open("q")
    assert not window.all(REVIEW)
    assert answered(window, agent) == {"order_id": BIG}


def test_protected_values_reach_the_agent_whole_and_are_stored_masked(window, agent, watchdesk):
    wanted = {
        "account": "DE89370400440532013000",
        "word": "plum orchard lantern",
        "notify": "tomas.reed@example.test",
        "copy": "ines.okafor@example.test",
    }
    schema = form(
        account=TEXT,
        word={"type": "string", "writeOnly": True},
        notify={"enum": ["mira.lund@example.test", wanted["notify"]]},
        copy={"type": "string", "format": "email", "default": wanted["copy"]},
    )
    ask(window, agent, schema)
    assert len(window.all(at("/notify", ".mask"))) == 2
    assert window.value(at("/copy")).startswith("[masked:email:")
    enter(window, "/account", wanted["account"])
    window.fill(at("/word", 'input[type="password"]'), wanted["word"])
    reach(window, at("/notify", "label:nth-child(2) input"))
    assert answered(window, agent) == wanted

    wait_state(window, "delivered")
    window.wait_gone(EDITOR)
    page = window.js("return document.documentElement.outerHTML")
    assert [value for value in wanted.values() if value in page] == []
    assert len(window.all(f"{CARD} .json .mask")) == len(wanted)
    assert_not_stored(watchdesk.data_dir, wanted.values())
