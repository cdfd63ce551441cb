from support.inbox import Agent
from support.programs import SAMPLE, free_port


def test_an_imported_run_waits_in_the_inbox_and_cannot_be_answered(watchdesk):
    assert watchdesk.json("inbox") == []
    assert "Nothing is waiting" in watchdesk("inbox").stderr
    watchdesk("import", SAMPLE)

    shown = watchdesk.json("show", "run-5521")
    [row] = watchdesk.json("inbox")
    expected = {"kind": "question", "state": "open", "source": "import", "answerable": False, "expires_at": None}
    assert row == row | expected | {"execution_id": shown["id"]}
    assert [(one["title"], one["answerable"]) for one in shown["requests"]] == [(row["title"], False)]
    for text in (watchdesk("inbox").stdout, watchdesk("show", "run-5521").stdout):
        assert "not answerable here" in text
        assert "Which account should be settled?" in text


def test_a_parked_call_is_shown_masked_and_escaped_and_stays_as_history(watchdesk, serve):
    watchdesk.add({"id": "run-1", "status": "awaiting_approval"})
    agent = Agent(serve, watchdesk)
    agent.call("c", "pay\u202eout", {"to": "mira@example.test"}, execution_id="run-1", risk="high", expires_in_s=3600)

    [row] = watchdesk.json("inbox")
    assert row["answerable"]
    assert row["expires_at"]
    assert "pay\\u{202e}out" in watchdesk("inbox").stdout
    shown = watchdesk("show", "run-1").stdout
    assert "pay\\u{202e}out (high risk)" in shown
    assert '"to": "[masked:email:' in shown

    agent.withdraw("c")
    assert watchdesk.json("inbox") == []
    assert (row["id"], "withdrawn") in [(one["id"], one["state"]) for one in watchdesk.json("inbox", "--all")]


def test_an_unread_source_is_never_reported_as_nothing_waiting(watchdesk):
    watchdesk("source", "add", "langgraph", "prod", "--url", f"http://127.0.0.1:{free_port()}")
    watchdesk("sync", status=1)
    said = watchdesk("inbox").stderr
    assert "prod could not be read since" in said
    assert "Nothing is waiting" not in said
