import gzip
import json

import pytest

from support.leaks import PROTECTED_IN_SAMPLE, assert_not_stored, places_holding
from support.programs import SAMPLE, Watchdesk


@pytest.fixture
def sample(watchdesk):
    watchdesk("import", SAMPLE)
    return watchdesk


def test_the_sample_refund(sample):
    run = sample.json("show", "run-5512")

    assert (run["status"], run["visibility"], run["source"]) == ("completed", "mixed", "import")
    assert (run["step_count"], run["input_tokens"], run["duration_ms"]) == (10, 910, 12400)
    assert [diagnostic["level"] for diagnostic in run["diagnostics"]] == ["warning"]
    assert [(step["id"], step["depth"]) for step in run["steps"]][:4] == [("s1", 0), ("s2", 0), ("s3", 1), ("s4", 0)]
    assert {(place["step_id"], place["path"]) for place in run["protected"]} == {
        (None, "/input/customer/name"),
        (None, "/input/customer/email"),
        (None, "/input/customer/iban"),
        (None, "/input/card"),
        (None, "/memory/used/address"),
        ("s9", "/input/holder"),
        ("s9", "/input/iban"),
    }
    assert run["input"]["customer"]["email"].startswith("[masked:email:")
    assert run["input"]["note"] == "Parcel arrived damaged."
    assert {"path": "/date_of_birth", "treatment": "forbidden"} in run["input_agent_visibility"]
    assert run["steps"][8]["output"] == {"transfer": 9007199254740993}


def test_the_other_sample_runs(sample):
    child, consult, parked = (sample.json("show", run) for run in ("run-5513", "run-5520", "run-5521"))

    assert (child["parent_id"], child["headless"], child["visibility"]) == ("run-5512", True, "restricted")
    assert [(place["path"], place["id"]) for place in child["protected"]] == [("/input/card", None)]
    assert (consult["parent_id"], consult["headless"], consult["visibility"]) == ("run-5519", False, "raw_access")
    assert consult["messages"][0]["origin"] == "orchestration"
    assert (parked["status"], parked["visibility"], parked["input_tokens"]) == ("interop_pending", None, None)


def test_protected_values_are_neither_stored_nor_printed(sample):
    printed = sample("show", "run-5512").stdout + sample("export", "--format", "jsonl").stdout

    assert [value for value in PROTECTED_IN_SAMPLE if value in printed] == []
    assert_not_stored(sample.data_dir, PROTECTED_IN_SAMPLE)
    # The same search finds what is stored, so it does look inside the compressed rows.
    assert any("decompressed" in place for _, place in places_holding(sample.data_dir, ["Parcel arrived damaged."]))


def test_stdin_gzip_and_folders_read_like_the_file(sample, tmp_path):
    folder = tmp_path / "exports" / "march"
    folder.mkdir(parents=True)
    (folder / "runs.jsonl").write_text(SAMPLE.read_text(), encoding="utf-16", newline="\r\n")
    piped, walked = Watchdesk(tmp_path / "piped"), Watchdesk(tmp_path / "walked")
    piped("import", "-", stdin=gzip.compress(SAMPLE.read_bytes()))
    walked("import", folder.parent)

    def rows(watchdesk):
        return [(run["id"], run["status"], run["step_count"]) for run in watchdesk.json("list")]

    assert rows(piped) == rows(walked) == rows(sample)


def test_a_bad_record_is_named_and_the_rest_kept(watchdesk, tmp_path):
    file = tmp_path / "mixed.jsonl"
    good = [json.dumps({"id": name, "status": "completed"}) for name in "ab"]
    file.write_text(f'{good[0]}\n{{"id": "cut", "input": "kim@example.com\n{good[1]}\n')

    done = watchdesk("import", file, tmp_path / "absent.json", "--source", "archive", status=1)

    assert "mixed.jsonl, line 2" in done.stderr
    assert "absent.json" in done.stderr
    assert "kim@example.com" not in done.stderr
    assert watchdesk.count("source:archive") == 2
