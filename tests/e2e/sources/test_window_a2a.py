"""Answering real A2A agents from the real window."""

import json
from threading import Thread

import pytest

from support.a2a_server import FLAVOURS, serve
from support.deciding import INVOKE, CommandError, json_text, open_desk, seen, text
from support.inbox import CARD, open_request, send_answer, wait_state
from support.leaks import assert_not_stored
from support.programs import until
from support.screens import DIALOG, SCREEN, go_to


@pytest.fixture(scope="module")
def desk(tmp_path_factory, a2a_agents):
    """The sources are paused, so the window knows only what a test has it read."""
    with open_desk(tmp_path_factory.mktemp("a2a")) as desk:
        for flavour, agent in a2a_agents.items():
            desk.watchdesk("source", "add", "a2a", flavour, "--url", agent.url)
            desk.watchdesk("source", "pause", flavour)
        yield desk


@pytest.fixture(params=FLAVOURS)
def flavour(request):
    return request.param


@pytest.fixture
def agent(a2a_agents, flavour):
    return a2a_agents[flavour]


@pytest.fixture
def read(desk, flavour):
    """Reads a task now, and gives its open requests."""

    def open_requests(task):
        [execution] = desk.invoke("track", source=flavour, ids=[task])
        return [row for row in desk.invoke("requests_of", id=execution) if row["state"] == "open"]

    return open_requests


@pytest.fixture
def park(agent, read):
    def task_and_request(script):
        task = agent.say(script)
        [row] = read(task)
        return task, row

    return task_and_request


def test_an_answer_has_one_effect_and_is_stored_masked(desk, agent, park, read):
    task, row = park("ask")
    assert (row["title"], row["expires_at"]) == ("Which warehouse should ship order 1042?", None)
    assert read(task) == [row]
    answer = "north, and tell ines.okafor@example.com"
    assert desk.decide(row, text(answer))["state"] == "delivered"
    with pytest.raises(CommandError):
        desk.decide(row, text(answer))
    agent.reach(task, "completed")
    assert (agent.effects(task), len(agent.sends(task)), read(task)) == ([answer], 1, [])
    assert_not_stored(desk.watchdesk.data_dir, ["ines.okafor@example.com"])


def test_two_clicks_at_once_do_not_answer_the_next_question(desk, agent, park):
    task, row = park("twice")
    both = f"const call = function () {{ {INVOKE} }}; return Promise.all([call(...arguments), call(...arguments)]);"
    answers = desk.window.js_with_rpc(both, "decide", {"seen": seen(row), "draft": text("yes"), "confirmed": False})
    assert sorted(key for answer in answers for key in answer) == ["failure", "value"]
    until(lambda: "close the account" in json.dumps(agent.task(task)["status"]))
    assert (agent.effects(task), len(agent.sends(task))) == (["yes"], 1)


def test_the_same_words_asked_again_are_a_new_request_with_a_new_message_id(desk, agent, park, read):
    task, first = park("again")
    desk.decide(first, text("yes"))
    [second] = until(lambda: read(task))
    assert (second["title"], second["id"] != first["id"]) == (first["title"], True)
    desk.decide(second, text("yes"))
    history = agent.task(agent.reach(task, "completed"))["history"]
    assert agent.effects(task) == ["yes", "yes"]
    assert sum(message["parts"][0]["text"] == "yes" for message in history) == 2


def test_an_answer_to_a_question_that_has_moved_on_is_not_sent(desk, agent, park):
    task, row = park("twice")
    agent.say("yes", task)
    assert desk.decide(row, text("yes"))["state"] == "settled_elsewhere"
    assert desk.view({"id": desk.view(row)["replaced_by"]})["message"] == "Also close the account?"
    assert (agent.effects(task), agent.sends(task)) == (["yes"], [])


def test_nothing_is_sent_while_the_agent_works_on_another_answer(desk, agent, park):
    task, row = park("quiet")
    other_caller = Thread(target=agent.say, args=("south", task))
    other_caller.start()
    until(lambda: agent.task(task).get("artifacts"))
    assert agent.state(task) == "input-required"
    assert desk.decide(row, text("north"))["state"] == "settled_elsewhere"
    agent.release(task)
    other_caller.join()
    assert (agent.effects(agent.reach(task, "completed")), agent.sends(task)) == (["south"], [])


def test_a_slow_agent_does_not_hold_up_the_decision(desk, agent, park, read):
    task, row = park("slow")
    assert desk.decide(row, text("north"))["state"] == "delivered"
    assert read(agent.reach(task, "working")) == []
    agent.release(task)
    assert agent.effects(agent.reach(task, "completed")) == ["north"]


def test_nothing_is_sent_to_a_task_that_was_cancelled(desk, agent, park):
    task, row = park("ask")
    agent.cancel(task)
    assert desk.decide(row, text("north"))["state"] == "withdrawn"
    assert agent.sends(task) == []


def test_a_form_is_checked_and_a_number_never_arrives_changed(desk, agent, park):
    task, row = park("form")
    assert desk.invoke("review", id=row["id"], draft=json_text('{"boxes": 0}'))["problems"]
    refused = desk.decide(row, json_text('{"boxes": 9007199254740993}'))
    assert (refused["state"], "too many digits" in refused["note"], agent.sends(task)) == ("open", True, [])
    assert desk.decide(row, json_text('{"boxes": 3, "rush": true}'))["state"] == "delivered"
    assert agent.effects(agent.reach(task, "completed")) == [{"boxes": 3, "rush": True}]


def test_a_dropped_reply_is_settled_from_the_history(desk, agent, park):
    task, row = park("twice")
    agent.break_next_send("drop_reply")
    assert desk.decide(row, text("yes"))["state"] == "delivered"
    assert (agent.effects(task), len(agent.sends(task))) == (["yes"], 1)


def test_a_delayed_answer_is_unknown_until_it_arrives_and_is_never_sent_again(desk, agent, park, read):
    task, row = park("twice")
    agent.break_next_send("delay")
    assert desk.decide(row, text("yes"))["state"] == "outcome_unknown"
    assert desk.invoke("resolve_unknown", id=row["id"], resolution="check_again")["state"] == "outcome_unknown"
    assert (read(task), agent.effects(task)) == ([], [])
    agent.release(task)
    desk.becomes(row, "delivered")
    assert (agent.effects(task), len(agent.sends(task))) == (["yes"], 1)


def test_an_answer_that_another_overtook_is_not_called_delivered(desk, agent, park):
    task, row = park("ask")
    agent.break_next_send("delay")
    assert desk.decide(row, text("north"))["state"] == "outcome_unknown"
    agent.say("south", task)
    assert "Someone else's answer" in desk.becomes(row, "settled_elsewhere")["row"]["note"]
    assert agent.effects(task) == ["south"]


def test_a_sign_in_is_shown_and_takes_no_answer(desk, agent, park):
    task, row = park("auth")
    view = desk.view(row)
    assert (row["answerable"], "sign in somewhere else" in view["elsewhere"]) == (False, True)
    assert "https://carrier.example.test/login" in view["message"]
    with pytest.raises(CommandError):
        desk.decide(row, text("done"))
    assert agent.sends(task) == []


def test_a_parked_or_working_task_can_be_cancelled_and_a_finished_one_says_so(desk, agent, park, read):
    (parked, row), (finished, _) = park("ask"), park("ask")
    working = agent.reach(agent.say("work", wait=False), "working")
    read(working)
    for task in (parked, working):
        desk.cancel(task)
        assert (agent.state(task), desk.watchdesk.json("show", task)["status"]) == ("canceled", "cancelled")
    assert (desk.view(row)["row"]["state"], agent.effects(parked)) == ("withdrawn", [])
    agent.say("north", finished)
    with pytest.raises(CommandError, match="cannot cancel this task"):
        desk.cancel(finished)


@pytest.mark.parametrize("version", ["1.0", "0.3"])
def test_a_question_is_answered_with_clicks(open_window, watchdesk, version):
    with serve(version) as agent:
        watchdesk("source", "add", "a2a", "orders", "--url", agent.url)
        window = open_window()
        go_to(window, "Inbox")
        task = agent.say("twice")
        if version == "0.3":
            window.wait_text("untracked runs are missing", SCREEN)
            window.click_text("Track an id")
            window.fill(f"{DIALOG} input", task)
            window.keys("Enter")
            window.wait_gone(DIALOG)
        for question, answer in {"Refund 5 EUR?": "yes", "Also close the account?": "no"}.items():
            open_request(window, question)
            window.fill(f"{CARD} textarea", answer)
            send_answer(window)
            wait_state(window, "delivered")
        assert agent.effects(agent.reach(task, "completed")) == ["yes", "no"]
        until(lambda: watchdesk.count("status:completed") == 1)
