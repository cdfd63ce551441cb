import os
import subprocess
import termios
import unicodedata

import pytest

from support.programs import SAMPLE, environment

SUMMARY = """id external_id source agent subject status started_at ended_at duration_ms conversation_id visibility
    step_count model_calls tool_calls input_tokens output_tokens cost"""


def run(name, **fields):
    return {"id": name, "status": "completed", **fields}


def width(text):
    return sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in text)


def listed(watchdesk, *args, **options):
    return [row["external_id"] for row in watchdesk.json("list", *args, **options)]


def test_the_list_is_newest_first_and_limited(watchdesk):
    watchdesk.add(*(run(f"r{n}", started_at=1_773_000_000 + n) for n in range(1200)))

    assert listed(watchdesk) == [f"r{n}" for n in range(1199, 1149, -1)]
    assert listed(watchdesk, "--limit", "1100") == [f"r{n}" for n in range(1199, 99, -1)]
    assert listed(watchdesk, "--limit", "0") == []
    assert watchdesk.count() == 1200


def test_unknown_values_are_null_and_sort_last(watchdesk):
    watchdesk.add(run("cheap", cost=0.1), run("unknown"), run("dear", cost=2))

    rows = watchdesk.json("list", "--sort", "cost")

    assert [(row["external_id"], row["cost"]) for row in rows] == [("dear", 2), ("cheap", 0.1), ("unknown", None)]
    assert set(SUMMARY.split()) <= set(rows[0])
    assert listed(watchdesk, "--sort", "cost", "--ascending") == ["cheap", "dear", "unknown"]


@pytest.mark.parametrize(
    ("args", "found"),
    [
        (["-status:completed"], ["run-5521", "run-5520"]),
        (["-has:warning", "status:completed"], ["run-5513"]),
        (["status:completed", "-has:warning"], ["run-5513"]),
        (["--limit", "1", "-tool:issue_refund", "status:completed"], ["run-5513"]),
        (['agent:"Refund desk" DAMAGED'], ["run-5512"]),
        (["agent:Refund desk", "damaged"], ["run-5512"]),
        (["Okafor"], []),
    ],
)
def test_a_query_may_be_negated_or_split_by_the_shell(watchdesk, args, found):
    watchdesk("import", SAMPLE)

    assert listed(watchdesk, *args) == found


def test_dates_and_times_follow_tz(watchdesk):
    watchdesk.add(run("late", started_at="2026-03-10T23:30:00Z"))
    auckland = {"TZ": "Pacific/Auckland"}

    assert watchdesk.count("since:2026-03-10 until:2026-03-10") == 1
    assert watchdesk.count("since:2026-03-10 until:2026-03-10", env=auckland) == 0
    assert watchdesk.count("since:2026-03-11 until:2026-03-11", env=auckland) == 1
    for args in (["list"], ["show", "late"]):
        printed = watchdesk(*args, env=auckland).stdout
        assert "2026-03-11 12:30:00" in printed
        assert "Pacific/Auckland" in printed


def test_show_takes_either_id_unless_it_is_ambiguous(watchdesk):
    for source in ("east", "west"):
        watchdesk.add(run("twin"), source=source)
    ids = {row["source"]: row["id"] for row in watchdesk.json("list")}

    assert watchdesk.json("show", ids["west"])["source"] == "west"
    refusal = watchdesk("show", "twin", status=1).stderr
    assert all(own in refusal for own in ids.values())


def test_show_draws_the_tree_and_the_cause_of_a_failure(watchdesk):
    steps = [
        {"id": "a", "name": "Act", "kind": "phase", "status": "failed"},
        {"id": "b", "parent_id": "a", "name": "look_up", "kind": "tool", "status": "completed"},
        {"id": "c", "parent_id": "a", "name": "pay", "kind": "tool", "status": "failed", "error": "Gateway down"},
        {"id": "d", "parent_id": "gone", "name": "stray", "status": "completed"},
    ]
    watchdesk.add(run("r", status="failed", steps=steps))

    printed = watchdesk("show", "r").stdout

    for part in ("\nAct", "├─ look_up", "└─ pay", "Gateway down", "parent missing"):
        assert part in printed


def test_hostile_text_cannot_steer_the_terminal(watchdesk):
    text = "a\x1b[2Jb\u202ec\x9bd\x07"
    steps = [{"id": "s", "name": text, "status": "failed", "error": text}]
    watchdesk.add(run("r", agent=text, subject=text, conclusion=text, input={text: text}, steps=steps))

    for args in (["list"], ["list", "--json"], ["show", "r"], ["show", "r", "--json"]):
        assert not set(watchdesk(*args).stdout) & set("\x1b\u202e\x9b\x07"), args
    assert r"a\u{1b}[2Jb\u{202e}c" in watchdesk("list").stdout
    assert watchdesk.json("show", "r")["subject"] == text


def test_wide_characters_line_up(watchdesk):
    watchdesk.add(run("a", agent="返金デスク", subject="mark"), run("b", agent="Refunds", subject="mark"))

    first, second = (width(line.partition("mark")[0]) for line in watchdesk("list").stdout.splitlines()[1:])
    assert first == second


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["list", "stauts:failed"], 2, 'Did you mean "status"'),
        (["export", "since:soon", "--format", "csv"], 2, "position 7"),
        (["list", "--jsno"], 2, "--json"),
        (["list", "--limit", "-1"], 2, "--limit"),
        (["export", "--format", "xml"], 2, "jsonl"),
        (["import"], 2, "FILE"),
        (["show", "nothing"], 1, "nothing"),
    ],
)
def test_a_refusal_has_its_status_and_leaves_stdout_empty(watchdesk, args, status, cause):
    done = watchdesk(*args, status=status)

    assert cause in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("args", ["list", "show run-5512", "export --format jsonl", "export --format csv", "token"])
def test_a_closed_pipe_is_no_error(watchdesk, args):
    watchdesk("import", SAMPLE)
    read, write = os.pipe()
    os.close(read)

    done = subprocess.run(watchdesk.command(*args.split()), env=environment(), stdout=write, stderr=subprocess.PIPE)

    os.close(write)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_data_directory_can_come_from_the_environment(watchdesk):
    watchdesk("import", SAMPLE)
    env = environment({"WATCHDESK_DATA_DIR": watchdesk.data_dir})

    assert subprocess.check_output([watchdesk.command()[0], "list", "--count"], env=env) == b"4\n"


def test_the_demo_keeps_apart_from_real_data(watchdesk):
    watchdesk("import", SAMPLE)

    assert int(watchdesk("--demo", "list", "--count").stdout) > 500
    assert watchdesk.count() == 4


def test_a_table_fits_a_narrow_terminal(watchdesk):
    watchdesk.add(run("r", status="awaiting_approval", agent="Refund desk", subject="返金 refund " * 20))
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))

    subprocess.run(watchdesk.command("list"), env=environment({"NO_COLOR": "1"}), stdout=terminal, check=True)

    os.close(terminal)
    with open(screen, encoding="utf-8") as lines:
        heading, row = lines.readline(), lines.readline().rstrip()
    assert heading.split()[-1] == "SUBJECT"
    assert row.endswith("…")
    assert width(row) <= 80


def test_masked_subjects_tell_runs_apart_in_a_narrow_terminal(watchdesk):
    watchdesk.add(*(run(order, subject=f"For mira@example.com: {order}") for order in ("1042", "1043")))
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))

    subprocess.run(watchdesk.command("list"), env=environment({"NO_COLOR": "1"}), stdout=terminal, check=True)

    os.close(terminal)
    with open(screen, encoding="utf-8") as lines:
        rows = [lines.readline() for _ in range(3)][1:]
    assert sorted(row.split()[-1] for row in rows) == ["1042", "1043"]


def test_a_user_tags_metadata_and_scores_are_shown_and_found(watchdesk):
    scores = [{"name": "helpful", "value": 0.4, "comment": "Too short."}]
    watchdesk.add(run("r", user_id="u-7", tags=["beta"], metadata={"area": "north east"}, scores=scores), run("other"))

    shown = " ".join(watchdesk("show", "r").stdout.split())

    assert "User u-7 Tags beta" in shown
    assert "Scores helpful: 0.4 · Too short. Metadata area: north east" in shown
    assert listed(watchdesk, "meta.area:north east", "score.helpful:<0.5") == ["r"]


def test_a_note_is_added_edited_shown_and_keeps_its_run(watchdesk):
    watchdesk.add(
        {"id": "r1", "status": "completed", "started_at": 1_600_000_000, "steps": [{"id": "s", "name": "pay"}]}
    )
    note = watchdesk("note", "add", "r1", "Told kim@example.org", "--label", "bug", "--step", "s").stdout.strip()
    watchdesk("note", "edit", "r1", note, "--label", "mended")
    shown = watchdesk("show", "r1").stdout
    assert "on pay · labels: mended\n    Told [masked:email:" in shown
    assert "Kept 1 execution with notes" in watchdesk("prune", "--older-than", "1d").stdout
    watchdesk("note", "remove", "r1", note)
    assert "Removed 1 execution" in watchdesk("prune", "--older-than", "1d").stdout
