"""What the commands say of a partial cost, and of the step that ended a run."""

import csv

from support.programs import FIXTURES

RUNS = FIXTURES / "upgrades" / "0.1.0" / "imported.jsonl"


def test_a_partial_cost_is_marked_in_the_list_in_show_and_in_csv(watchdesk):
    watchdesk("import", RUNS)
    watchdesk.add({"id": "child", "status": "completed", "parent_id": "whole"}, source="import")

    listed = watchdesk("list", "cost:0.5")
    assert (listed.stdout.count("0.5000"), listed.stdout.count("0.5000+")) == (2, 1)
    assert "partial" in listed.stderr
    assert "0.5000+ (partial)" in watchdesk("show", "part-cost").stdout
    assert "100 in, 10 out (partial)" in watchdesk("show", "part-tokens").stdout
    whole = watchdesk("show", "whole").stdout
    assert "0.5000\n" in whole
    assert "cost 0.5000+ (partial)" in whole
    rows = csv.DictReader(watchdesk("export", "--format", "csv").stdout.splitlines())
    assert [row["external_id"] for row in rows if row["cost_partial"] == "true"] == ["part-cost"]


def test_show_names_the_step_and_the_exception_that_ended_the_run(watchdesk):
    watchdesk("import", RUNS)

    shown = watchdesk.json("show", "cleaned")
    assert (shown["error"], shown["failed_step"]) == ("card declined", {"id": "a", "name": "charge"})
    assert "Failed at     pay\n" in (text := watchdesk("show", "key").stdout)
    assert "Error\n  KeyError: 'total'\n\n  Traceback" in text
