"""The command line against real A2A agents."""

import json
import urllib.request
import uuid

import pytest

from support.a2a_server import FLAVOURS, serve
from support.leaks import assert_not_stored
from support.programs import PATIENCE, direct, free_port, until

LISTING = ["json-rpc", "http+json"]


def connect(watchdesk, url, *options, name="desk", **more):
    watchdesk("source", "add", "a2a", name, "--url", url, *options, **more)


def source(watchdesk):
    return watchdesk.json("source", "list")["fetched"][0]


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_tasks_arrive_with_their_status_and_trace(watchdesk, a2a_agents, flavour):
    agent = a2a_agents[flavour]
    tasks = {script: agent.say(f"{script} for ines.okafor@example.com") for script in ("ask", "auth", "fail")}
    tasks["answered"] = agent.say("north", agent.say("ask please"))
    tasks["work"] = agent.reach(agent.say("work", wait=False), "working")
    connect(watchdesk, agent.url)
    assert flavour in watchdesk("source", "test", "desk").stdout.lower()
    watchdesk(*(["sync"] if flavour in LISTING else ["track", "desk", *tasks.values()]))

    shown = {name: watchdesk.json("show", task) for name, task in tasks.items()}
    statuses = ["interop_pending", "interop_pending", "failed", "completed", "running"]
    assert [execution["status"] for execution in shown.values()] == statuses
    assert shown["ask"]["waiting_on"] == {"kind": "question", "message": "Which warehouse should ship order 1042?"}
    assert (shown["auth"]["waiting_on"]["kind"], shown["fail"]["error"]) == ("sign_in", "Ledger 7 is locked.")
    steps = [step["name"] for step in shown["answered"]["steps"]]
    assert steps == ["Request", "Message", "Question", "Answer", "Message", "receipt", "Message"]
    assert (shown["answered"]["agent"], shown["answered"]["conclusion"]) == ("Order desk", "Order 1042 handled.")
    assert source(watchdesk)["lists"] == (flavour in LISTING)
    assert_not_stored(watchdesk.data_dir, ["ines.okafor@example.com"])


@pytest.mark.parametrize("flavour", LISTING)
def test_every_page_is_read_once_and_then_only_what_changed(watchdesk, flavour):
    with serve(**FLAVOURS[flavour]) as agent:
        oldest = agent.say("ask")
        for number in range(129):
            agent.say("ask" if number < 104 else "done")
        connect(watchdesk, agent.url)
        assert "fetched 130 executions" in watchdesk("sync").stdout
        assert "fetched 0 executions" in watchdesk("sync").stdout
        agent.say("north", oldest)
        assert "fetched 1 execution." in watchdesk("sync").stdout
        assert (watchdesk.count("status:completed"), watchdesk.count("status:interop_pending")) == (26, 104)


def test_a_tracked_task_is_followed_where_the_agent_cannot_list(watchdesk, a2a_agents, start_serve):
    agent = a2a_agents["0.3"]
    tracked, _untracked = agent.say("twice"), agent.say("ask")
    connect(watchdesk, agent.url)
    assert source(watchdesk)["lists"]
    assert "track each by its id" in watchdesk("source", "test", "desk").stdout
    assert "fetched 0 executions" in watchdesk("sync").stdout
    assert not source(watchdesk)["lists"]

    own_id = watchdesk("track", "desk", tracked).stdout.strip()
    start_serve()
    agent.say("yes", tracked)
    until(lambda: watchdesk.json("show", own_id)["waiting_on"]["message"] == "Also close the account?")
    agent.say("no", tracked)
    until(lambda: watchdesk.json("show", own_id)["status"] == "completed")
    assert watchdesk.count() == 1


def test_a_1_0_agent_without_listing_is_tracked_too(watchdesk):
    with serve(without=["ListTasks"]) as agent:
        task = agent.say("ask")
        connect(watchdesk, agent.url)
        watchdesk("track", "desk", task)
        agent.cancel(task)
        watchdesk("sync")
        assert (source(watchdesk)["lists"], watchdesk.json("show", task)["status"]) == (False, "cancelled")


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_an_unknown_id_is_named_and_the_rest_is_tracked(watchdesk, a2a_agents, flavour):
    agent = a2a_agents[flavour]
    connect(watchdesk, agent.url)
    refusal = watchdesk("track", "desk", "no-such-task", agent.say("done"), status=1).stderr
    assert "`no-such-task` is not a run that the source knows" in refusal
    assert watchdesk.count() == 1


def test_tracking_brings_no_erased_task_back(watchdesk, a2a_agents):
    agent = a2a_agents["0.3"]
    task = agent.say("ask")
    connect(watchdesk, agent.url)
    watchdesk("track", "desk", task)
    passphrase = "plum orchard lantern 42\n"
    watchdesk("user", "add", "ada", "--role", "admin", "--passphrase-stdin", stdin=passphrase)
    watchdesk("erase", task, "--by", "ada", "--reason", "Asked to", "--passphrase-stdin", stdin=passphrase)
    assert "was erased here" in watchdesk("track", "desk", task, status=1).stderr
    assert watchdesk.count() == 0


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_a_token_is_sent_as_a_bearer_and_a_refusal_says_so(watchdesk, flavour):
    with serve(token="sesame-1042", **FLAVOURS[flavour]) as agent:
        connect(watchdesk, agent.url, name="open")
        assert "needs a token" in watchdesk("source", "test", "open", status=1).stderr
        connect(watchdesk, agent.url, "--token-env", "DESK_TOKEN")
        assert "refused the token" in watchdesk("source", "test", "desk", status=1, env={"DESK_TOKEN": "x"}).stderr
        watchdesk("track", "desk", agent.say("done"), env={"DESK_TOKEN": "sesame-1042"})
        assert watchdesk.count("status:completed") == 1


def test_a_card_that_points_elsewhere_is_refused_and_nothing_goes_there(watchdesk, a2a_agents):
    other = a2a_agents["json-rpc"]
    before = other.calls()
    with serve(advertise=other.url) as agent:
        connect(watchdesk, agent.url, "--token-stdin", stdin="sesame-1042")
        for command in (["sync"], ["track", "desk", other.say("done")]):
            assert f"If you trust {other.url}, enter it as the address" in watchdesk(*command, status=1).stderr
    assert other.calls() == before


def test_a_card_that_says_localhost_works_from_any_address_of_the_agent(watchdesk):
    with serve(advertise="http://localhost:{port}") as agent:
        agent.say("done")
        for name, path in {"root": "/", "interface": "/rpc", "card": "/.well-known/agent-card.json"}.items():
            connect(watchdesk, agent.url + path, name=name)
        watchdesk("sync")
        assert watchdesk.count("status:completed") == 3


def test_an_agent_that_is_down_is_not_taken_for_one_that_cannot_list(watchdesk):
    connect(watchdesk, f"http://127.0.0.1:{free_port()}")
    assert "Could not connect" in watchdesk("track", "desk", "any", status=1).stderr
    assert source(watchdesk)["lists"]


def test_a_langgraph_server_is_read_as_an_a2a_agent(watchdesk, langgraph):
    assistant = langgraph.call("POST", "/assistants", {"graph_id": "refunds"})["assistant_id"]
    url = f"{langgraph.url}/a2a/{assistant}"
    message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": "Refund order 1042"}]}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}})
    headers = {"content-type": "application/json", "accept": "application/json", "a2a-version": "1.0"}
    with direct.open(urllib.request.Request(url, body.encode(), headers), timeout=PATIENCE) as answer:
        task = json.load(answer)["result"]["task"]["id"]
    connect(watchdesk, url)
    watchdesk("sync")
    shown = watchdesk.json("show", task)
    assert (shown["status"], shown["subject"]) == ("interop_pending", "Refund order 1042")
    assert [request["answerable"] for request in watchdesk.json("inbox")] == [False]
    assert "fetched 0 executions" in watchdesk("sync").stdout
