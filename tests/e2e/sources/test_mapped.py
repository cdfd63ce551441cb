"""The mapped source over HTTP, and `import --mapping`, from the command line."""

import json
import os

import pytest

from support.leaks import assert_not_stored
from support.mapped_http import EXAMPLES, KADEMI, ago, connect, serve, written
from support.programs import until

ORMUZ = EXAMPLES / "ormuz.toml"
PAGED = """
execution = {{ id = "/runId", status = "/state" }}
words.status.done = "completed"
[list]
call = "GET /runs"
each = "/data"
id = "/runId"
{paging}
"""


@pytest.fixture
def app():
    with serve() as app:
        yield app


def ids(watchdesk):
    return sorted(run["external_id"] for run in watchdesk.json("list"))


def test_the_ormuz_example_keeps_visibility_risk_memory_and_fallback(watchdesk):
    watchdesk("import", EXAMPLES / "ormuz.json", "--mapping", ORMUZ, "--source", "ormuz")
    run = watchdesk.json("show", "run-5512")
    assert (run["status"], run["source_status"], run["visibility"]) == ("completed", "succeeded", "mixed")
    assert (run["requested_model"], run["model"], run["revision"]) == ("large-2025", "default", "7")
    assert [(one["level"], one["code"]) for one in run["diagnostics"]] == [("warning", "model_fallback")]
    assert [(step["name"], step["risk"]) for step in run["steps"]] == [("find_order", "low"), ("issue_refund", "high")]
    assert (run["memory"]["used"], run["input"]["order"]) == ({"refunds_this_year": 1}, "5512")
    assert {(one["path"], one["class"]) for one in run["protected"]} == {
        ("/input/loyalty_id", "sensitive"),
        ("/input/customer", "sensitive"),
        ("/input/pin", "sensitive"),
        ("/memory/published/note", "sensitive"),
        ("/output/voucher", "secret"),
    }
    assert_not_stored(watchdesk.data_dir, ["LOY-77120", "Customer 4471-B", "V-20931", "Second damaged parcel"])


def test_the_ormuz_example_reads_an_endpoint_that_only_lists(watchdesk, app):
    run = json.loads((EXAMPLES / "ormuz.json").read_text()) | {"finished": ago(minutes=1)}
    app.overrides["runs"] = lambda query: (200, {"runs": [run] if query["page"] == "1" else []})
    connect(watchdesk, app.url, ORMUZ)
    watchdesk("sync")
    assert (watchdesk.count("visibility:mixed risk:high"), len(app.calls)) == (1, 2)


def test_the_kademi_example_keeps_phases_required_tools_effort_and_tier(watchdesk):
    watchdesk("import", EXAMPLES / "kademi.json", "--mapping", KADEMI)
    run = watchdesk.json("show", "3107")
    assert [(step["depth"], step["kind"], step["name"]) for step in run["steps"][:5]] == [
        (0, "phase", "Plan"),
        (0, "phase", "Act"),
        (1, "tool", "findProfiles"),
        (0, "phase", "Verify"),
        (0, "phase", "Plan"),
    ]
    assert (run["steps"][2]["input"], run["required_tools"]) == ({"idleDays": 365}, ["disableProfiles", "sendNotice"])
    assert run["details"] == {"reasoning_effort": "low", "model_tier": "balanced", "budget_boost": 2}


def test_an_import_keeps_the_good_runs_and_names_the_lines_of_both_files(watchdesk, tmp_path):
    page = {"runs": [{"runId": "a", "state": "done"}, {"runId": "b"}]}
    lines = [page, {"runId": "c", "state": "done", "created": "soon"}, {"runId": "d", "state": "pondering"}]
    said = watchdesk("import", "-", "--mapping", KADEMI, stdin="\n".join(map(json.dumps, lines)), status=1).stderr
    line = KADEMI.read_text().splitlines().index('status = "/state"') + 1
    assert f"run 2: there is no `status` at /state (line {line} of the mapping)" in said
    assert ("line 2" in said, "`started_at`" in said, "soon" in said) == (True, True, False)
    assert (ids(watchdesk), watchdesk.json("show", "d")["source_status"]) == (["a", "d"], "pondering")


def test_a_file_that_is_not_json_is_refused_as_such(watchdesk):
    assert (
        "all that a mapping reads" in watchdesk("import", "-", "--mapping", KADEMI, stdin="id,state", status=1).stderr
    )


def test_a_faulty_mapping_is_refused_with_its_line(watchdesk, app, tmp_path):
    mapping = written(tmp_path, '[execution]\nid = "/id"\nstatus = "/state"\nstartedAt = "/at"\n')
    for done in (
        connect(watchdesk, app.url, mapping, status=1),
        watchdesk("import", "-", "--mapping", mapping, status=1),
    ):
        assert "line 4: `execution.startedAt` is not known. Did you mean `started_at`?" in done.stderr
    assert "no file at that path" in connect(watchdesk, app.url, tmp_path / "other.toml", status=1).stderr


def test_sync_pages_and_finds_a_run_that_was_parked_long_ago(watchdesk, app):
    for number in range(5):
        app.add(f"run/{number}", when=ago(hours=number))
    app.add("old", when=ago(days=30))
    app.park("parked", when=ago(days=40))
    app.park(None, chat="of no run")
    connect(watchdesk, app.url, os.path.relpath(KADEMI))
    watchdesk("sync")
    assert ids(watchdesk) == ["parked", *(f"run/{number}" for number in range(5))]
    assert watchdesk.json("show", "parked")["ended_at"] is None
    waiting = {(one["kind"], one["answerable"], one["execution_id"] is None) for one in watchdesk.json("inbox")}
    assert waiting == {("approval", True, False), ("approval", True, True)}

    app.calls.clear()
    app.consents.clear()
    app.add("parked", "expired")
    watchdesk("sync")
    assert [path for _, path, _ in app.calls if path.startswith("runs/")] == ["runs/parked"]
    assert (watchdesk.json("inbox"), watchdesk.json("show", "parked")["status"], app.sent()) == ([], "cancelled", [])


def test_a_request_is_in_the_inbox_even_if_its_run_cannot_be_found(watchdesk, app):
    app.park("hidden")
    del app.runs["hidden"]
    connect(watchdesk, app.url, KADEMI)
    watchdesk("sync")
    assert [(one["answerable"], one["execution_id"]) for one in watchdesk.json("inbox")] == [(True, None)]


def test_one_failed_look_for_its_run_does_not_hide_a_request_for_good(watchdesk, app, start_serve):
    app.park("hidden")
    del app.runs["hidden"]
    answers = [(500, {})]
    app.overrides["runs/hidden"] = lambda _query: answers.pop() if answers else (404, {})
    connect(watchdesk, app.url, KADEMI)
    start_serve()
    until(lambda: watchdesk.json("inbox"))
    assert answers == []


@pytest.mark.parametrize(
    ("paging", "start"),
    [
        ('query.at = "{page}"\npaging.number = 0', lambda at: int(at) * 2),
        ('query.at = "{page}"\npaging = { offset = 0, more = "/more" }', int),
        ('query.at = "{page}"\npaging.after = "/runId"', lambda at: int(at or -1) + 1),
        ('paging.link = "/link"', lambda at: int(at or 0)),
    ],
    ids=["number", "offset", "after", "link"],
)
def test_each_way_of_paging_reaches_the_last_run(watchdesk, app, tmp_path, paging, start):
    runs = [{"runId": number, "state": "done"} for number in range(5)]

    def page(query):
        at = start(query.get("at"))
        more = at + 2 < len(runs)
        return 200, {"data": runs[at : at + 2], "more": more, "link": f"?at={at + 2}" if more else None}

    app.overrides["runs"] = page
    connect(watchdesk, app.url, written(tmp_path, PAGED.format(paging=paging)))
    watchdesk("sync")
    assert ids(watchdesk) == list("01234")


def test_a_link_cannot_lead_the_token_to_another_origin(watchdesk, app, tmp_path):
    with serve() as other:
        app.overrides["runs"] = (200, {"data": [], "link": f"{other.url}/last"})
        app.overrides["last"] = (200, {"data": [{"runId": "a", "state": "done"}]})
        connect(watchdesk, app.url, written(tmp_path, PAGED.format(paging='paging.link = "/link"')))
        watchdesk("sync")
        assert (ids(watchdesk), other.calls) == (["a"], [])


@pytest.mark.parametrize(
    ("route", "answer", "cause"),
    [
        ("runs", (401, {}), "needs a token (401)"),
        ("runs", (429, {}), "limiting requests"),
        ("runs", (503, "<html>"), "status 503"),
        ("runs", (200, "<html>"), "a web page"),
        ("runs", (404, {}), "answered `GET /runs` (line 10 of the mapping) with status 404"),
        ("runs", (200, {"runs": [], "next": "again"}), "never ends"),
        ("runs", (200, {"items": []}), "there is no list at /runs"),
        ("consents", (200, {"pending": []}), "there is no list at /consents"),
        ("consents", (200, {"consents": [{"chatItemId": 1, "toolId": 2}]}), "there is no `tool` at /toolName"),
    ],
)
def test_a_bad_answer_is_an_error_and_not_a_quiet_source(watchdesk, app, route, answer, cause):
    app.overrides[route] = answer
    connect(watchdesk, app.url, KADEMI)
    assert cause in watchdesk("sync", status=1).stderr


def test_a_running_engine_takes_up_an_edited_mapping(watchdesk, app, tmp_path, start_serve):
    app.add("a", "thinking")
    mapping = written(tmp_path, KADEMI.read_text())
    connect(watchdesk, app.url, mapping)
    start_serve()
    until(lambda: watchdesk.count("status:unknown"))
    os.replace(written(watchdesk.data_dir, KADEMI.read_text().replace("expired =", "thinking =")), mapping)
    app.add("a", "thinking")
    until(lambda: watchdesk.count("status:cancelled"))


@pytest.mark.parametrize(
    ("answer", "state", "status"),
    [((201, {"id": "new"}), "completed", 0), ((422, {}), "not_started", 1), ((500, {}), "unknown", 1)],
)
def test_a_run_is_started_by_one_call(watchdesk, app, tmp_path, answer, state, status):
    start = '[start]\ncall = "POST /start/{agent}"\nbody = { say = "{message}", chat = "{conversation}" }\nid = "/id"'
    app.add("new")
    app.overrides["start/a?b"] = answer
    connect(watchdesk, app.url, written(tmp_path, KADEMI.read_text() + start))
    assert watchdesk.json("run", "app", "a?b", 'Say "{agent}"', "--yes", "--wait", status=status)["state"] == state
    assert app.sent() == [("POST", "start/a?b", {"say": 'Say "{agent}"'})]


@pytest.mark.parametrize("named", [{}, {"id": "unreadable"}], ids=["no run", "a run that cannot be read"])
@pytest.mark.parametrize(
    ("protected", "reply", "shown"), [("/reply", "Ann", "[masked:"), ("/pin", "It is 80417.", "It is [masked:")]
)
def test_the_answer_to_a_start_is_protected_without_its_run(watchdesk, app, tmp_path, named, protected, reply, shown):
    start = '[start]\ncall = "POST /start"\nbody = "{message}"\nid = "/id"\nstatus = "/state"\nanswer = "/reply"\n'
    app.overrides["start"] = (200, {"state": "done", "reply": reply, "pin": 80417} | named)
    app.overrides["runs/unreadable"] = (500, {})
    connect(watchdesk, app.url, written(tmp_path, f'{KADEMI.read_text()}{start}[protect]\n"{protected}" = "secret"'))
    printed = watchdesk("run", "app", "desk", "Hi", "--yes").stdout
    assert (printed.startswith(shown), reply in printed) == (True, False), printed


def test_parked_runs_and_their_requests_are_read_by_their_own_calls(watchdesk, app, tmp_path):
    mapping = """
    execution = { id = "/runId", status = "/state" }
    words.status = { consent = "interop_pending", done = "completed" }
    get.call = "GET /runs/{id}"
    parked = { call = "GET /parked", each = "/ids", id = "" }
    questions = { call = "GET /asks/{execution}", each = "", id = "/n", message = "/text" }
    """
    app.overrides["parked"] = (200, {"ids": [app.add("a", "consent", ago(days=90)), app.add("ended")]})
    app.overrides["asks/a"] = (200, [{"n": 1, "text": "Which dock?"}])
    app.add("unlisted", "consent")
    connect(watchdesk, app.url, written(tmp_path, mapping))
    watchdesk("sync")
    [request] = watchdesk.json("inbox")
    assert (request["title"], request["execution_id"]) == ("Which dock?", watchdesk.json("show", "a")["id"])
    assert ids(watchdesk) == ["a", "ended"]
    assert [path for _, path, _ in app.calls if path.startswith("asks")] == ["asks/a"]


def test_each_listed_agent_is_walked_and_is_started_by_its_name(watchdesk, app, tmp_path):
    mapping = """
    execution = { id = "/runId", status = "/state" }
    agents = { call = "GET /agents", each = "", id = "/key", name = "/label" }
    list = { call = "GET /of/{agent}", each = "", id = "/runId" }
    start = { call = "POST /start/{agent}", body = "{message}", answer = "/reply" }
    """
    app.overrides["agents"] = (200, [{"key": "k1", "label": "Billing"}, {"key": "k2", "label": "Triage"}])
    app.overrides |= {f"of/{key}": (200, [{"runId": f"by {key}", "state": "completed"}]) for key in ("k1", "k2")}
    app.overrides["start/k2"] = (200, {"reply": "Hello"})
    connect(watchdesk, app.url, written(tmp_path, mapping))
    watchdesk("sync")
    assert ids(watchdesk) == ["by k1", "by k2"]
    assert watchdesk.json("run", "app", "Triage", "Hi", "--yes")["output"] == "Hello"
    assert app.sent() == [("POST", "start/k2", "Hi")]


def test_an_import_finds_its_runs_where_the_mapping_says(watchdesk, tmp_path):
    mapping = written(tmp_path, KADEMI.read_text() + '[import]\neach = "/export/rows"')
    export = {"export": {"rows": [{"runId": run, "state": "done"} for run in "ab"]}}
    watchdesk("import", "-", "--mapping", mapping, stdin=json.dumps(export))
    assert ids(watchdesk) == ["a", "b"]
