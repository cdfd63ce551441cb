"""What commands and senders meet when one run's payload is damaged."""

import json
import sqlite3
from contextlib import closing

from support.programs import until


def run(name, **fields):
    return {"id": name, "status": "completed", "input": f"the question of {name}", **fields}


def flip_a_bit(watchdesk):
    """In the text of the run that was stored first."""
    with closing(sqlite3.connect(watchdesk.data_dir / "watchdesk.db", timeout=30)) as database, database:
        pack, body = database.execute("SELECT id, body FROM parts ORDER BY id").fetchone()
        flipped = bytearray(body)
        flipped[len(body) // 2] ^= 1
        database.execute("UPDATE parts SET body = ? WHERE id = ?", (flipped, pack))


def test_check_export_and_show_name_a_damaged_run_until_it_is_imported_again(watchdesk):
    watchdesk.add(run("hurt"))
    watchdesk.add(run("well"))
    flip_a_bit(watchdesk)
    checked = watchdesk("check", status=1)
    [hurt] = watchdesk.json("list", "has:damage")
    assert hurt["damaged"]
    assert hurt["id"] in checked.stdout
    assert "sound" not in checked.stdout
    assert [one["external_id"] for one in watchdesk.json("check", status=1)["damaged"]] == ["hurt"]
    exported = watchdesk("export", status=1)
    assert json.loads(exported.stdout)["id"] == "well"
    assert hurt["id"] in exported.stderr
    shown = watchdesk.json("show", "hurt", status=1)
    assert (shown["damaged"], shown["input"], shown["diagnostics"][0]["code"]) == (True, None, "damaged")
    watchdesk.add(run("hurt"))
    assert watchdesk("check").stdout == "The database is sound.\n"


def test_a_body_that_touches_a_damaged_run_is_stored_whole(watchdesk, serve):
    watchdesk.add(run("hurt", steps=[{"id": "early", "output": "lost"}]))
    until(lambda: watchdesk.count("lost"))
    flip_a_bit(watchdesk)
    body = [run("hurt", source="test", steps=[{"id": "late", "output": "kept"}]), run("other")]
    assert serve.request("/v1/executions", json.dumps(body).encode())[0] == 200
    steps = watchdesk.json("show", "hurt", status=1)["steps"]
    assert {step["id"]: step["output"] for step in steps} == {"early": None, "late": "kept"}
    assert (watchdesk.count(), watchdesk.count("has:damage")) == (2, 1)
