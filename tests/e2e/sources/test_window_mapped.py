"""Deciding a mapped source's requests, and previewing its mapping, in the real window."""

import itertools
import json

import pytest

from support import mapped_http, mapped_mcp
from support.deciding import APPROVE, CommandError, edit, json_text, open_desk, reject, verdicts
from support.inbox import open_request, press
from support.mapped_http import EXAMPLES, KADEMI, ago, connect, written
from support.screens import DIALOG, SCREEN, go_to

PREVIEW = ".mapping-preview"
QUESTIONS = """
[questions]
each = "/asks"
where = { "/open" = true }
id = "/n"
message = "/text"
schema = "/form"

[questions.answer]
call = "PUT /runs/{execution}/asks/{id}"
body = { content = "{answer}", version = "{/version}" }
taken = { "/ok" = true }
refused = { "/error" = "stale" }

[cancel]
call = "DELETE /live/{id}"
"""
names = (f"source-{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with open_desk(tmp_path_factory.mktemp("mapped")) as desk:
        yield desk


def paused(desk, url, mapping, *more, **options):
    """Adds a source that is read only when a test asks. Gives the function that reads a run's open requests."""
    name = next(names)
    connect(desk.watchdesk, url, mapping, *more, name=name, **options)
    desk.watchdesk("source", "pause", name)

    def read(run):
        [execution] = desk.invoke("track", source=name, ids=[run])
        return [row for row in desk.invoke("requests_of", id=execution) if row["state"] == "open"]

    return name, read


@pytest.fixture
def unconnected():
    with mapped_http.serve() as app:
        yield app


@pytest.fixture
def app(desk, unconnected, tmp_path):
    app = unconnected
    app.name, app.read = paused(desk, app.url, written(tmp_path, KADEMI.read_text() + QUESTIONS))
    return app


@pytest.fixture(scope="module", params=mapped_mcp.ERAS)
def served(request, desk, tmp_path_factory):
    mapping = written(tmp_path_factory.mktemp("mcp"), mapped_mcp.FLOWS.read_text() + mapped_mcp.DECIDING)
    with mapped_mcp.serve(request.param) as platform:
        options = ("--set", "agents=triage", "--token-stdin")
        _, platform.read = paused(desk, platform.url, mapping, *options, stdin=mapped_mcp.TOKEN)
        yield platform


@pytest.fixture
def platform(served):
    served.effects.clear()
    served.messages.clear()
    served.trouble = None
    return served


def test_an_approval_over_http_has_one_effect_with_the_bytes_that_were_shown(desk, app):
    arguments = '{"profile":  9007199254740993}'
    app.park("a", arguments, agent="Clicked keeper")
    [row] = app.read("a")
    open_request(desk.window, "Clicked keeper")
    press(desk.window, "Approve")
    desk.becomes(row, "delivered")
    with pytest.raises(CommandError):
        desk.decide(row, verdicts(APPROVE))
    assert (app.effects, len(app.sent()), app.read("a")) == ([("approve", arguments)], 1, [])


def test_a_request_of_no_run_is_rejected_with_its_reason_as_text(desk, app):
    app.park(None, chat="lone")
    desk.watchdesk("sync", app.name)
    [row] = [row for row in desk.invoke("inbox") if row["source"] == app.name]
    assert desk.decide(row, verdicts(reject('"{id}" & more')))["state"] == "delivered"
    assert app.effects == [("reject", '"{id}" & more')]


def test_an_approval_that_changed_or_is_not_declared_is_not_sent(desk, app):
    consent = app.park("a", '{"refund": 20}')
    [row] = app.read("a")
    with pytest.raises(CommandError):
        desk.decide(row, verdicts(edit("{}")))
    consent["argumentsJson"] = '{"refund": 2000}'
    assert (desk.decide(row, verdicts(APPROVE))["state"], app.sent()) == ("withdrawn", [])


@pytest.mark.parametrize(
    ("trouble", "state", "effects"),
    [("drop", "delivered", 1), ((409, {}), "open", 0), ((502, "<html>"), "outcome_unknown", 0)],
)
def test_a_send_over_http_that_fails_is_not_repeated(desk, app, trouble, state, effects):
    app.park("a")
    [row] = app.read("a")
    app.trouble = trouble
    assert (desk.decide(row, verdicts(APPROVE))["state"], len(app.effects), len(app.sent())) == (state, effects, 1)


@pytest.mark.parametrize(
    ("reply", "state"), [({"ok": True}, "delivered"), ({"error": "stale"}, "open"), ({"ok": False}, "outcome_unknown")]
)
def test_an_answer_goes_by_its_declared_call_and_the_reply_is_read(desk, app, reply, state):
    ask = {"n": 2, "open": True, "text": "How many?", "form": {"type": "object"}, "version": 7}
    app.add("a", "interop_pending", asks=[ask | {"n": 1, "open": False}, ask])
    app.overrides["runs/a/asks/2"] = (200, reply)
    [row] = app.read("a")
    assert desk.decide(row, json_text('{"n": 9007199254740993}'))["state"] == state
    assert app.sent() == [("PUT", "runs/a/asks/2", {"content": {"n": 9007199254740993}, "version": 7})]


def test_a_run_is_cancelled_by_its_declared_call(desk, app):
    app.read(app.add("to-cancel", "running"))
    app.overrides["live/to-cancel"] = (200, "")
    desk.cancel("to-cancel")
    assert app.sent() == [("DELETE", "live/to-cancel", None)]


def test_an_approval_over_mcp_has_one_effect_with_exact_numbers(desk, platform):
    arguments = {"account": 9007199254740993, "amount": 19.9, "note": "a"}
    platform.park("approved", arguments)
    platform.park("edited", arguments)
    [first], [second] = platform.read("approved"), platform.read("edited")
    assert desk.decide(first, verdicts(APPROVE))["state"] == "delivered"
    with pytest.raises(CommandError):
        desk.decide(first, verdicts(APPROVE))
    assert desk.decide(second, verdicts(edit(json.dumps(arguments | {"note": "b"}))))["state"] == "delivered"
    assert platform.effects == [(True, arguments), (True, arguments | {"note": "b"})]
    assert len(platform.calls("decide")) == 2


@pytest.mark.parametrize(
    ("trouble", "state", "effects"),
    [
        ("drop", "outcome_unknown", 1),
        ("error", "outcome_unknown", 1),
        ("invalid", "outcome_unknown", 1),
        (404, "open", 0),
        (503, "outcome_unknown", 0),
    ],
)
def test_a_send_over_mcp_that_fails_is_not_repeated(desk, platform, trouble, state, effects):
    platform.park(f"troubled-{trouble}", {})
    [row] = platform.read(f"troubled-{trouble}")
    platform.trouble = trouble
    assert desk.decide(row, verdicts(APPROVE))["state"] == state
    assert (len(platform.effects), len(platform.calls("decide"))) == (effects, 1)


def test_a_preview_compares_each_call_with_the_tool_that_the_server_offers(desk, platform, tmp_path):
    platform.add("previewed")
    text = mapped_mcp.FLOWS.read_text().replace("arguments.sessionId", "arguments.session")
    settings = {"mapping": str(written(tmp_path, text.replace('"run_agent"', '"run_agents"'))), "agents": "triage"}
    config = {"name": "", "kind": "mapped", "url": platform.url, "token_env": None, "settings": settings}
    parts = desk.invoke("preview_source", draft={"config": config, "token": mapped_mcp.TOKEN, "existing": False})
    assert [row["note"] for row in parts[0]["rows"] if row["state"] != "matched"] == [
        "The tool takes: sessionId",
        "The server has no such tool. Did you mean run_agent?",
    ]
    assert "`get_session_history`" in parts[-1]["problem"]["message"]


def test_the_preview_is_masked_and_points_at_what_did_not_match(desk, unconnected, tmp_path):
    # A source's first pass can outlast its pausing, and would store the run.
    window, app = desk.window, unconnected
    run = json.loads((EXAMPLES / "ormuz.json").read_text()) | {"finished": ago(minutes=1), "error": None}
    run |= {"owners": {"ines.okafor@example.com": "unmapped words"}}
    run["tool_calls"][0]["state"] = "retried"
    app.overrides["runs"] = lambda query: (200, {"runs": [run] if query["page"] == "1" else []})
    right = (EXAMPLES / "ormuz.toml").read_text()
    mapping = written(tmp_path, right.replace('"/outputs"', '"/output"'))
    go_to(window, "Sources")
    window.click(f"{SCREEN} button", "Add source")
    window.click(f"{DIALOG} button, {DIALOG} label", "Custom")
    window.fill(f'{DIALOG} input[name="name"]', "previewed")
    window.fill(f'{DIALOG} input[name="url"]', app.url)
    window.fill(f'{DIALOG} input[placeholder$=".toml"]', str(mapping))
    window.click(f"{DIALOG} button", "Preview mapping")

    window.wait_text("Did you mean /outputs?", f'{PREVIEW} [data-match="missing"]')
    window.wait_text("Add to [words.status]: retried", f'{PREVIEW} [data-match="unknown_word"]')
    line = right.splitlines().index('output = "/outputs"') + 1
    assert window.texts(f'{PREVIEW} [data-match="missing"] td:first-child') == [str(line)]
    window.wait_text("/outputs/refunded", f"{PREVIEW} .unread")
    assert "/error" not in window.text(f'{PREVIEW} [aria-label="[execution]"] .unread')
    window.screenshot(tmp_path / "unmatched.png")

    mapping.write_text(right.replace("in_progress =", "retried ="))
    window.click(f"{PREVIEW} button", "Try again")
    window.wait_text("Every rule matched", PREVIEW)
    window.find(f"{PREVIEW} .mask")
    window.js("document.documentElement.dataset.theme = 'dark'")
    window.screenshot(tmp_path / "matched.png")
    page = window.js("return document.body.innerHTML")
    hidden = ["LOY-77120", "Customer 4471-B", "V-20931", "Second damaged", "ines.okafor", "unmapped words"]
    assert ("Decide a refund" in page, [text for text in hidden if text in page]) == (True, [])
    assert (desk.watchdesk.count("run-5512"), app.sent()) == (0, [])

    window.keys("Escape")
    window.wait_gone(PREVIEW)
    window.click(f"{DIALOG} button", "Save")
    window.wait_text("not checked against Ormuz", '[aria-label="Source previewed"]')
    [source] = [one for one in desk.invoke("sources")["fetched"] if one["config"]["name"] == "previewed"]
    assert source["abilities"] == ["list", "trace"]
