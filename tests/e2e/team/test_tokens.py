"""Tokens by command and in Settings, beside a running server. What a token may reach is tested in Rust."""

import json
from concurrent.futures import ThreadPoolExecutor

from support.access import add_accounts, passphrase, submit
from support.leaks import assert_not_stored
from support.programs import PATIENCE, until
from support.screens import DIALOG

BY_ADA = {"stdin": passphrase("ada") + "\n"}
AS_ADA = ("--by", "ada", "--passphrase-stdin")
QUESTION = json.dumps({"id": "q", "kind": "question", "agent": "billing", "message": "Which?"}).encode()


def bearer(token):
    return {"Authorization": f"Bearer {token.strip()}"}


def send(server, token):
    return server.request("/v1/executions", b'{"id": "a", "status": "completed"}', headers=bearer(token))[0]


def test_an_admin_adds_lists_and_revokes_by_command(watchdesk, serve):
    add_accounts(watchdesk, "otto")
    assert "--by ADMIN" in watchdesk("token", "add", "billing", status=1).stderr
    watchdesk("token", "add", "billing", "--by", "otto", "--passphrase-stdin", stdin=passphrase("otto"), status=1)
    added = watchdesk.json("token", "add", "billing", *AS_ADA, **BY_ADA)
    assert "exists already" in watchdesk("token", "add", "Billing", *AS_ADA, **BY_ADA, status=1).stderr

    def listed():
        return [(one["name"], one["source"], bool(one["last_used_at"])) for one in watchdesk.json("token", "list")]

    assert listed() == [("default", None, False), ("billing", "billing", False)]
    assert send(serve, added["token"]) == 200
    assert listed()[1] == ("billing", "billing", True)
    assert "billing" in watchdesk("token", "list").stdout

    with ThreadPoolExecutor() as calls:
        waiting = calls.submit(serve.request, "/v1/requests?wait=60", QUESTION, headers=bearer(added["token"]))
        until(lambda: watchdesk.json("inbox"), "the request")
        watchdesk("token", "revoke", "billing", *AS_ADA, **BY_ADA)
        assert send(serve, added["token"]) == 401
        assert waiting.result(PATIENCE)[0] == 401
    assert (watchdesk.json("inbox"), listed()) == ([], [("default", None, False)])

    entries = [one for one in watchdesk.json("audit") if one["action"].startswith("token_")]
    assert sorted((one["action"], one["actor"], one["outcome"]) for one in entries) == [
        ("token_add", "(not signed in)", "refused"),
        ("token_add", "ada", "ok"),
        ("token_add", "otto", "refused"),
        ("token_revoke", "ada", "ok"),
    ]
    assert_not_stored(watchdesk.data_dir, [added["token"].removeprefix("wdsk_")])


def test_a_restore_neither_revives_a_token_nor_loses_one(watchdesk, start_serve, tmp_path):
    revoked, first = watchdesk("token", "add", "old").stdout, watchdesk("token").stdout
    add_accounts(watchdesk)
    watchdesk("backup", tmp_path / "backup.db")
    for name in ("old", "default"):
        watchdesk("token", "revoke", name, *AS_ADA, **BY_ADA)
    later = watchdesk("token", "add", "new", *AS_ADA, **BY_ADA).stdout
    watchdesk("restore", tmp_path / "backup.db", "--replace", *AS_ADA, **BY_ADA)
    server = start_serve()
    assert [send(server, token) for token in (revoked, first, later, watchdesk("token").stdout)] == [401, 401, 200, 200]


def test_an_admin_adds_and_revokes_in_settings(team, open_browser):
    page = open_browser(f"{team.url}/settings/tokens", "ada")
    page.click("button", "Add a token")
    submit(page, name="billing")
    token = page.text(".new-token")
    page.click(f"{DIALOG} button", "I have copied it")
    page.wait_gone(DIALOG)
    assert send(team, token) == 200
    page.wait_text("Last used", '[data-token="billing"]')
    page.click('[data-token="billing"] button')
    page.click(f"{DIALOG} button", "Revoke")
    page.wait_gone('[data-token="billing"]')
    assert send(team, token) == 401
