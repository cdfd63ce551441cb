"""The inventory, leaks and dry runs on the command line."""

from support.access import EMAIL, add_accounts

RUN = {
    "id": "a",
    "status": "completed",
    "agent": "Refunds",
    "input": {"to": EMAIL, "locker": "harbour-lamp"},
    "input_agent_visibility": {"/to": "pseudonymized"},
    "steps": [{"id": "m", "kind": "model", "provider": "mistral", "model": "small", "input": f"Write to {EMAIL}"}],
}


def test_the_inventory_has_counts_and_no_values(watchdesk):
    watchdesk.add(RUN, RUN | {"id": "b", "status": "failed"})
    rows = watchdesk.json("inventory", "-status:failed")
    [mail] = [row for row in rows if row["field"] == "/input/to"]
    assert (mail["agent"], mail["kind"], mail["masked"], mail["in_clear"]) == ("Refunds", "email", 1, 0)
    assert mail["providers"] == [{"provider": "mistral", "runs": 1}]
    printed = watchdesk("inventory", "--limit", "1")
    assert "/input/locker" in printed.stdout
    assert "the newest 1 of 2 executions" in printed.stderr
    assert not [value for value in (*EMAIL.split("@"), "harbour") if value in printed.stdout + str(rows)]


def test_show_keeps_what_was_observed_apart_from_what_was_declared(watchdesk):
    watchdesk.add(RUN)
    shown = watchdesk.json("show", "a")
    assert shown["input_agent_visibility"] == [{"path": "/to", "treatment": "pseudonymized"}]
    assert [(one["kind"], one["leak"]) for one in shown["observed"]["values"]] == [("email", True)]
    assert "Observed in the input of model calls\n  LEAK [masked:email:" in watchdesk("show", "a").stdout


def test_a_dry_run_needs_no_admin_and_changes_nothing(watchdesk, tmp_path):
    watchdesk.add(RUN)
    add_accounts(watchdesk)
    (file := tmp_path / "settings.toml").write_text('[[masking.rules]]\nkey = "locker"')

    def state():
        return watchdesk("config", "show").stdout, watchdesk.json("audit"), watchdesk.json("show", "a")

    before = state()
    printed = watchdesk("config", "apply", file, "--dry-run", "--stored").stdout
    assert "would mask 1 value in 1 of 1 stored execution" in printed
    assert "harbour" not in printed
    counts = watchdesk.json("config", "apply", file, "--dry-run")
    assert counts["by_field"] == [{"name": "/input/locker", "values": 1, "runs": 1}]
    assert state() == before
