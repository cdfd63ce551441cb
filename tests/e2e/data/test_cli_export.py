import csv
import io
import json

import pytest

from support.programs import FIXTURES, SAMPLE, Watchdesk


def exported(watchdesk, *query):
    return [json.loads(line) for line in watchdesk("export", *query, "--format", "jsonl").stdout.splitlines()]


def test_an_export_imports_again_elsewhere(watchdesk, tmp_path):
    watchdesk("import", SAMPLE, FIXTURES / "otlp" / "vercel-ai-6.pb")
    colleague = Watchdesk(tmp_path / "colleague")

    colleague("import", "-", stdin=watchdesk("export", "--format", "jsonl").stdout)

    assert colleague.count() == 6
    for summary in watchdesk.json("list"):
        ours, theirs = (side.json("show", summary["id"]) for side in (watchdesk, colleague))
        # There, the values are masked at their source and cannot be revealed.
        protected = [place | {"id": None} for place in ours["protected"]]
        assert theirs == ours | {"protected": protected, "first_seen_at": theirs["first_seen_at"]}


def test_importing_an_own_export_keeps_the_sealed_values(watchdesk):
    watchdesk("import", SAMPLE)
    before = watchdesk.json("show", "run-5512")

    watchdesk("import", "-", stdin=watchdesk("export", "--format", "jsonl").stdout)

    assert watchdesk.json("show", "run-5512") == before
    assert all(place["id"] for place in before["protected"])


def test_an_export_holds_all_that_the_query_matches(watchdesk):
    watchdesk.add(*({"id": f"run-{n}", "status": "failed" if n % 2 else "completed"} for n in range(1300)))

    assert sorted(run["id"] for run in exported(watchdesk, "-status:completed")) == sorted(
        f"run-{n}" for n in range(1, 1300, 2)
    )


@pytest.mark.parametrize("subject", ["=SUM(A1:A9)", "+1+1", "-2+3", "@total"])
def test_a_formula_stays_text_in_a_spreadsheet(watchdesk, subject):
    watchdesk.add({"id": subject, "status": "completed", "subject": subject, "agent": 'The "quoted", one'})

    [row] = csv.DictReader(io.StringIO(watchdesk("export", "--format", "csv").stdout.removeprefix("\ufeff")))

    assert (row["subject"], row["external_id"], row["agent"]) == (f"'{subject}", f"'{subject}", 'The "quoted", one')
    assert exported(watchdesk)[0]["subject"] == subject
