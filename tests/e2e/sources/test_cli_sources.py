import pytest

from support import langgraph_server
from support.leaks import assert_not_stored
from support.programs import SAMPLE, free_port, until

KEY = "key-for-the-test-server"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A LangGraph server that wants a key, with one completed and one failed run."""
    with langgraph_server.serve(tmp_path_factory.mktemp("guarded"), key=KEY) as server:
        server.run("support", "Where is my parcel? Write to kim@example.com")
        server.run("failing")
        yield server


def add(watchdesk, name, url, *options, **how):
    return watchdesk("source", "add", "langgraph", name, "--url", url, *options, **how)


def health(watchdesk):
    return {source["config"]["name"]: source["health"] for source in watchdesk.json("source", "list")["fetched"]}


def test_a_source_is_added_synced_and_removed(watchdesk, server):
    add(watchdesk, "prod", server.url, "--token-env", "PROD_KEY")
    watchdesk.env = {"PROD_KEY": KEY}

    watchdesk("source", "test", "prod")
    watchdesk("sync")
    watchdesk("sync", "prod", "--older")

    assert sorted(run["status"] for run in watchdesk.json("list", "source:prod")) == ["completed", "failed"]
    assert health(watchdesk) == {"prod": "ok"}
    assert server.url in watchdesk("source", "list").stdout
    assert_not_stored(watchdesk.data_dir, [KEY, "kim@example.com"])

    watchdesk("source", "remove", "prod")
    assert (health(watchdesk), watchdesk.count()) == ({}, 2)
    watchdesk("source", "remove", "prod", "--delete-data")
    assert watchdesk.count() == 0


def test_a_failing_source_holds_up_no_other(watchdesk, server):
    add(watchdesk, "down", f"http://127.0.0.1:{free_port()}")
    add(watchdesk, "locked", server.url, "--token-stdin", stdin="wrong\n")
    add(watchdesk, "prod", server.url, "--token-stdin", stdin=f"{KEY}\r\n")

    done = watchdesk("sync", status=1)

    assert [name for name in ("down", "locked", "prod") if f"{name}:" in done.stderr] == ["down", "locked"]
    assert health(watchdesk) == {"down": "failing", "locked": "failing", "prod": "ok"}
    assert watchdesk.count("source:prod") == 2
    assert "401" in watchdesk("source", "test", "locked", status=1).stderr


def test_serve_syncs_a_source_once_it_is_resumed(watchdesk, server, start_serve):
    add(watchdesk, "prod", server.url, "--token-stdin", stdin=KEY)
    watchdesk("source", "pause", "prod")
    watchdesk("sync")
    assert start_serve().url
    assert (health(watchdesk), watchdesk.count()) == ({"prod": "paused"}, 0)

    watchdesk("source", "resume", "prod")

    until(lambda: watchdesk.count() == 2, "serve to sync")


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        ("source add langgraf new --url http://127.0.0.1:1", 2, "langgraph"),
        ("source add langgraph new --url http://127.0.0.1:1 --set colour", 2, "KEY=VALUE"),
        ("source add langgraph new --url http://127.0.0.1:1 --set colour=red", 1, "colour"),
        ("source add langgraph new --url http://127.0.0.1:1 --token-stdin", 1, "no token"),
        ("source add langgraph prod --url http://127.0.0.1:1", 1, "prod"),
        ("source remove absent", 1, "absent"),
        ("sync absent", 1, "absent"),
        (f"import --source prod {SAMPLE.name}", 1, "prod"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(watchdesk, monkeypatch, args, status, cause):
    monkeypatch.chdir(SAMPLE.parent)
    add(watchdesk, "prod", f"http://127.0.0.1:{free_port()}")
    before = watchdesk.json("source", "list")

    assert cause in watchdesk(*args.split(), status=status).stderr
    assert watchdesk.json("source", "list") == before
