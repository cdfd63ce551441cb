use std::collections::BTreeSet;

use chrono::TimeDelta;
use chrono_tz::Tz;
use tempfile::TempDir;
use watchdesk_console::{Console, ExportFormat, Options, demo};
use watchdesk_model::query::Clock;
use watchdesk_model::view::PageRequest;
use watchdesk_model::{Execution, Status, StepKind, Summary, Timestamp, Word};

fn open(demo: bool) -> (TempDir, Console) {
    let dir = TempDir::new().unwrap();
    let console = Console::open(Options { data_dir: Some(dir.path().into()), demo, keychain: false }).unwrap();
    (dir, console)
}

fn after(seconds: i64) -> Clock {
    let start: Timestamp = "2026-03-12T10:00:00Z".parse().unwrap();
    Clock { now: start.plus(TimeDelta::seconds(seconds)), zone: Tz::Europe__Berlin }
}

fn rows(console: &Console, query: &str) -> Vec<Summary> {
    console.list(&PageRequest { query: query.into(), limit: 200, ..PageRequest::default() }, after(0)).unwrap().rows
}

#[test]
fn the_month_shows_every_feature_and_no_personal_data() {
    let (_dir, console) = open(true);
    demo::fill(&console, after(0)).unwrap();
    let count = |query: &str| console.count(query, after(0)).unwrap();

    assert!((500..800).contains(&count("")), "{}", count(""));
    let statuses = Status::ALL.iter().map(|status| format!("status:{status}"));
    let others = "visibility:raw_access visibility:restricted visibility:mixed visibility:none has:warning \
        has:protected risk:high run_type:sub_task target:draft source:logistics source:platform cost:>0.1";
    for query in statuses.chain(others.split_whitespace().map(String::from)) {
        assert!(count(&query) > 0, "{query}");
    }
    assert!(count("status:completed has:error") > 0);
    let outage: BTreeSet<_> =
        rows(&console, "error:upstream").iter().map(|row| row.started_at.unwrap().utc().date_naive()).collect();
    assert_eq!(outage.len(), 1);

    let mut export = Vec::new();
    console.export("", after(0), ExportFormat::JsonLines, &mut export).unwrap();
    let export = String::from_utf8(export).unwrap();
    for personal in ["@example.com", "4242 4242", "+44 7700", "Alder Walk", "DE8937", "not-a-real-password"] {
        assert!(!export.contains(personal), "{personal}");
    }
    let runs = export.lines().map(|line| serde_json::from_str::<Execution>(line).unwrap());
    let kinds: BTreeSet<_> = runs.flat_map(|run| run.steps).map(|step| step.kind).collect();
    assert_eq!(Vec::from_iter(kinds), StepKind::ALL);
}

#[test]
fn filling_again_adds_only_the_time_since() {
    let (_dir, console) = open(true);
    demo::fill(&console, after(0)).unwrap();
    let (total, newest) = (console.count("", after(0)).unwrap(), rows(&console, ""));
    let parked = rows(&console, "status:awaiting_approval").remove(0);

    demo::fill(&console, after(0)).unwrap();
    assert_eq!((console.count("", after(0)).unwrap(), rows(&console, "")), (total, newest));

    let tomorrow = after(86_400);
    demo::fill(&console, tomorrow).unwrap();
    assert!((total + 10..total + 70).contains(&console.count("", tomorrow).unwrap()));
    assert_eq!(console.summaries(&[parked.id]).unwrap()[0].status, Status::Completed);
    assert_eq!(console.count("status:awaiting_approval", tomorrow).unwrap(), 1);
}

#[test]
fn a_live_run_grows_and_is_finished_by_a_later_launch() {
    let (_dir, console) = open(true);
    demo::advance(&console, after(0)).unwrap();
    let young = rows(&console, "status:running").into_iter().find(|row| row.external_id.starts_with("live-")).unwrap();
    let at = |seconds| {
        demo::advance(&console, after(seconds)).unwrap();
        console.summaries(std::slice::from_ref(&young.id)).unwrap().remove(0)
    };

    let older = at(100);
    assert!(older.step_count > young.step_count && older.ended_at.is_none());
    assert!(at(7 * 86_400).status.is_finished());
}

#[test]
fn real_data_never_gets_fictional_runs() {
    let (_dir, console) = open(false);

    assert!(console.fill_demo().is_err());
    assert_eq!(console.count("", after(0)).unwrap(), 0);
}
