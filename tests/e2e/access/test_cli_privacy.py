import csv
import json
import re
import sqlite3
from contextlib import closing

import pytest

from support.leaks import assert_not_stored, places_holding
from support.people import EMAIL, KEY, act, reveal, set_up
from support.programs import ROOT

RUNS = [
    {"id": "r1", "status": "completed", "subject": "zqrefund", "input": {"to": EMAIL, "with": KEY}},
    {"id": "r2", "status": "failed", "output": f"zqbounce from {EMAIL.upper()}"},
    {"id": "r3", "status": "completed", "input": {"project_label": "Zorblatt"}},
]


@pytest.fixture(autouse=True)
def stored(watchdesk):
    watchdesk.add(*RUNS)


def test_reveals_follow_the_roles_and_are_all_in_the_log(watchdesk):
    set_up(watchdesk, ivy="investigator", oli="operator")

    refused = reveal(watchdesk, "oli", "r1", "/input/to", status=1)
    assert (refused.stdout, "investigator" in refused.stderr) == ("", True)
    assert reveal(watchdesk, "ivy", "r1", "/input/to", reason=f"=ask({EMAIL})\x1b[2J").stdout == EMAIL
    assert reveal(watchdesk, "ivy", "r1", "/input/with", status=1).stdout == ""
    assert reveal(watchdesk, "ada", "r1", "/input/with").stdout == KEY

    entries = watchdesk.json("audit", "--action", "reveal", "--execution", "r1", "--since", "1d")
    deeds = [f"{entry['actor']} {entry['outcome']}" for entry in entries]
    assert deeds == ["oli refused", "ivy ok", "ivy refused", "ada ok"]
    assert watchdesk.json("audit", "--until", "2020-01-01") == []
    assert r"\u{1b}[2J" in watchdesk("audit", "--user", "ivy").stdout
    rows = csv.DictReader(watchdesk("audit", "export", "--format", "csv", "--action", "reveal").stdout.splitlines())
    assert list(rows)[1]["reason"].startswith("'=ask([masked:email:")
    lines = watchdesk("audit", "export", "--format", "jsonl").stdout.splitlines()
    assert list(map(json.loads, lines)) == watchdesk.json("audit")
    assert_not_stored(watchdesk.data_dir, [EMAIL, KEY])


def test_verify_prints_the_head_and_fails_on_an_edit(watchdesk):
    set_up(watchdesk, oli="operator")
    head = watchdesk("audit", "verify").stdout.split()[-1]
    watchdesk("audit", "verify", "--head", head)
    watchdesk("audit", "verify", "--head", "0" * 64, status=1)

    with closing(sqlite3.connect(watchdesk.data_dir / "watchdesk.db")) as database:
        database.executescript("DROP TRIGGER audit_is_not_changed; UPDATE audit SET actor = 'oli' WHERE seq = 2")

    assert "entry 2" in watchdesk("audit", "verify", status=1).stderr


def test_a_privacy_request_beside_a_running_server(watchdesk, serve):
    set_up(watchdesk, ivy="investigator")
    push = json.dumps({"id": "r4", "status": "running", "input": f"zqpushed {EMAIL}"}).encode()
    assert serve.request("/v1/executions", push)[0] == 200
    assert watchdesk.count("zqpushed") == 1
    assert "watchdesk find" in watchdesk("list", EMAIL).stderr

    found = act(watchdesk, "find", "--user", "ivy", "--reason", f"for {EMAIL}", give=["ivy"], then=f"{EMAIL}\r\n")
    assert "Found 3 executions" in found.stdout
    assert EMAIL not in (found.stdout + found.stderr).lower()
    fingerprint = found.stdout.split()[-1]
    erase = ("erase", "--reason", "request 12", "--fingerprint")
    act(watchdesk, *erase, fingerprint[:6], "--by", "ada", give=["ada"], status=2)
    act(watchdesk, *erase, fingerprint, "--by", "ivy", give=["ivy"], status=1)
    erased = act(watchdesk, *erase, fingerprint, "--by", "ada", give=["ada"])

    assert erased.stdout == "Erased 3 executions.\n"
    assert "Sources, backups" in erased.stderr
    assert serve.request("/v1/executions", push)[0] == 200
    again = watchdesk("import", "-", "--source", "test", stdin=json.dumps(RUNS))
    assert "Left out 2 executions" in again.stderr
    assert [run["external_id"] for run in watchdesk.json("list")] == ["r3"]
    assert_not_stored(watchdesk.data_dir, [EMAIL, "qrefund", "qbounce", "qpushed"])


def test_other_spellings_and_clear_copies_are_listed_and_then_erased(watchdesk, tmp_path):
    named = {"status": "completed", "classifications": {"/input": "sensitive"}}
    set_up(watchdesk)
    (tmp_path / "settings.toml").write_text('masking.disabled_detectors = ["person"]')
    act(watchdesk, "config", "apply", tmp_path / "settings.toml", "--by", "ada", give=["ada"])
    watchdesk.add(
        named | {"id": "masked", "input": "Zoë Quarle"},
        named | {"id": "stranger", "input": "Zoë Quarle-Ott"},
        {"id": "clear", "status": "failed", "output": "no reply from zoe\u0308 quarle"},
    )
    found = json.loads(act(watchdesk, "find", "--user", "ada", "--json", give=["ada"], then="ZOË QUARLE").stdout)
    listed = {run["external_id"]: run["holding"] for run in found["executions"] + found["similar"]}
    assert listed == {"masked": "masked", "clear": "in_clear", "stranger": "similar"}

    erase = ("erase", "--fingerprint", found["fingerprint"], "--by", "ada")
    assert "In clear in:" in act(watchdesk, *erase, "--dry-run", give=["ada"]).stdout
    erased = act(watchdesk, *erase, "--reason", "request 14", give=["ada"])
    assert (erased.stdout, "1 of those listed above stayed" in erased.stderr) == ("Erased 2 executions.\n", True)
    assert watchdesk.count() == 4
    assert_not_stored(watchdesk.data_dir, ["uarle"])


def test_erasing_by_id_is_all_or_nothing(watchdesk):
    set_up(watchdesk)
    by = ("--by", "ada", "--reason", "request 13")
    act(watchdesk, "erase", "r1", "nothing", *by, give=["ada"], status=1)
    assert watchdesk.count() == 3

    act(watchdesk, "erase", "r1", "r3", *by, give=["ada"])

    assert (watchdesk.count(), len(watchdesk.json("audit", "--action", "erase"))) == (1, 2)


def test_a_rule_is_tried_applied_and_then_applied_to_what_is_stored(watchdesk, serve, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text(watchdesk("config", "show").stdout + '[[masking.rules]]\nkey = "project_label"\nsource = "test"\n')
    text = "project_label=Zorblatt\n"
    assert watchdesk("config", "try", stdin=text).stdout == text
    assert watchdesk("config", "try", rules, "--source", "other", stdin=text).stdout == text
    assert watchdesk("config", "try", rules, stdin=text).stdout == "project_label=[masked:value]\n"
    set_up(watchdesk)
    assert "--by" in watchdesk("config", "apply", rules, status=1).stderr

    assert "--stored" in act(watchdesk, "config", "apply", rules, "--by", "ada", give=["ada"]).stderr
    assert serve.request("/v1/executions?source=test", json.dumps(RUNS[2] | {"id": "r4"}).encode())[0] == 200
    assert watchdesk.count("Zorblatt") == 1
    assert places_holding(watchdesk.data_dir, ["Zorblatt"])
    applied = act(watchdesk, "config", "apply", rules, "--by", "ada", "--stored", give=["ada"])

    assert "changed 1 stored execution" in applied.stdout
    assert_not_stored(watchdesk.data_dir, ["orblatt"])
    assert reveal(watchdesk, "ada", "r3", "/input/project_label").stdout == "Zorblatt"


def test_the_documented_settings_apply(watchdesk, tmp_path):
    [example] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "security.md").read_text(), re.DOTALL)
    (tmp_path / "rules.toml").write_text(example)

    watchdesk("config", "apply", tmp_path / "rules.toml")

    assert watchdesk("config", "show").stdout.count("[[masking.rules]]") == 3
    assert_not_stored(watchdesk.data_dir, ["support@example.com"])
