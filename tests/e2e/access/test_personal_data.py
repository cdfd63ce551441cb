"""With no rule set, a real LangChain agent's customers are hidden, and its work can still be read."""

import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from support import readable
from support.customers import customers
from support.programs import PATIENCE, ROOT, Server, Watchdesk, environment, until

CUSTOMERS = list(customers(210))
# A name may be masked in one piece or in two.
MASKS = r"\[masked:\w+:\w+](?:,? \[masked:\w+:\w+])*"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The data directory once all were served. The server is killed, so that it leaves its WAL as it was."""
    folder = tmp_path_factory.mktemp("shop")
    watchdesk = Watchdesk(folder / "data")
    server = Server(watchdesk, folder / "serve.log")
    try:
        subprocess.run(
            [sys.executable, ROOT / "tests/agents/langchain/support_desk.py", server.url],
            input=json.dumps([customer.visit() for customer in CUSTOMERS]).encode(),
            env=environment({"LANGSMITH_TRACING": "false"}),
            timeout=PATIENCE * 5,
            check=True,
        )
        with closing(sqlite3.connect(f"file:{watchdesk.data_dir}/watchdesk.db?mode=ro", uri=True)) as database:
            until(lambda: not database.execute("SELECT 1 FROM unindexed").fetchall(), "the index", PATIENCE * 3)
    finally:
        server.stop(signal.SIGKILL)
    return watchdesk, readable.text_and_binary(watchdesk.data_dir)


@pytest.fixture(scope="module")
def export(shop):
    return shop[0]("export").stdout


@pytest.fixture(scope="module")
def summaries(shop):
    return {run["conversation_id"]: run for run in shop[0].json("list", "--limit", 1000)}


def details_in(strings, shortest=1):
    """Each detail that stands there as whole words, in any letter case, with the text around it."""
    text = "\n".join({readable.folded(string) for string in strings})
    words, found = set(re.findall(r"[^\W_]+", text)), {}
    for kind, detail in (pair for customer in CUSTOMERS for pair in customer.details.items()):
        detail = readable.folded(detail)
        if len(detail) < shortest or not words.issuperset(re.findall(r"[^\W_]+", detail)):
            continue
        if place := re.search(rf"{re.escape(detail)}(?![^\W_])(?<![^\W_]{re.escape(detail)})", text):
            found[detail] = f"{kind} in {text[max(0, place.start() - 40) : place.end() + 20]!r}"
    return list(found.values())


def test_none_of_their_details_is_in_the_data_directory(shop):
    text, binary = shop[1]
    # Both the index and the packs were really read.
    assert "lantern" in text
    assert CUSTOMERS[0].order["total"] in text
    found = details_in(text) + details_in(binary, readable.SHORTEST_IN_BINARY)
    assert not found, "\n".join(found)


def test_none_of_their_details_is_in_an_export(shop, export):
    found = details_in(readable.strings(export + shop[0]("export", "--format", "csv").stdout))
    assert not found, "\n".join(found)


def pattern(template, customer):
    """Matches the template with the order as it is, and masks for the details."""
    values = {name: re.escape(value) for name, value in customer.order.items()} | dict.fromkeys(customer.details, MASKS)
    pieces = re.split(r"{(\w+)}", template)
    return "".join(values[piece] if at % 2 else re.escape(piece) for at, piece in enumerate(pieces))


def test_only_their_details_are_masked(export, summaries):
    runs, wrong = {run["conversation_id"]: run for run in map(json.loads, export.splitlines())}, []
    for customer in CUSTOMERS:
        script, run = customer.script, runs[customer.order["order_id"]]
        steps = sorted(run["steps"], key=lambda step: step["started_at"])
        tools = [step for step in steps if step["kind"] == "tool"]
        assert [step["name"] for step in tools] == [name for name, _ in script.calls]
        texts = [(script.says, summaries[customer.order["order_id"]]["subject"])]
        texts += [(script.reply, run["conclusion"])] if script.reply else []
        texts += [(error, json.dumps(tools[-1], ensure_ascii=False)) for error in script.errors]
        for step, (name, arguments) in zip(tools, script.calls, strict=True):
            texts += [(value, json.dumps(step["input"], ensure_ascii=False)) for value in arguments.values()]
            if name in ("find_customer", "find_account", "search_crm"):
                texts += [(f"{{{key}}}", json.dumps(step["output"])) for key in customer.order]
        wrong += [f"{text} is not {form}" for form, text in texts if not re.search(pattern(form, customer), text)]
    assert not wrong, "\n".join(wrong)


def test_the_runs_keep_their_figures_and_can_be_told_apart(summaries):
    assert len({run["subject"] for run in summaries.values()}) == len(CUSTOMERS)
    for customer in CUSTOMERS:
        script, run = customer.script, summaries[customer.order["order_id"]]
        turns = len(script.calls) + bool(script.reply)
        assert (run["agent"], run["model"]) == ("support_desk", "scripted-1")
        assert (run["input_tokens"], run["output_tokens"]) == (1200 * turns, 34 * turns)
        assert run["status"] == ("completed" if script.reply else "failed")
        assert script.reply or re.search(pattern("No courier can collect {order_id} from", customer), run["error"])
