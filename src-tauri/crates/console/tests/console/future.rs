//! Runs from a sender whose clock is ahead.

use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_model::{Status, Timestamp};

use crate::support::{Desk, TRACE, span, utc};

const FAR: &str = "2100-01-01T00:00:00Z";

fn minutes(from_now: i64) -> Timestamp {
    Timestamp::now().plus(TimeDelta::minutes(from_now))
}

fn far() -> Timestamp {
    FAR.parse().unwrap()
}

fn run(id: &str, start: Timestamp) -> Value {
    let end = start.plus(TimeDelta::seconds(2));
    json!({"id": id, "status": "completed", "started_at": start, "ended_at": end, "updated_at": end})
}

fn span_at(id: u64, parent: Option<u64>, start: Timestamp) -> Value {
    let mut span = span(id, parent, json!({}));
    span["startTimeUnixNano"] = format!("{}000", start.micros()).into();
    span["endTimeUnixNano"] = format!("{}000", start.micros() + 1_000_000).into();
    span
}

/// As if all had arrived that much earlier, and the rows were then derived again.
fn let_time_pass(desk: &Desk, passed: TimeDelta, heard_at: &str) {
    let micros = passed.num_microseconds().unwrap();
    desk.edit(&format!(
        "UPDATE executions SET first_seen_at = first_seen_at - {micros}, heard_at = {heard_at} - {micros}"
    ));
    desk.edit("INSERT INTO unsummarised SELECT key FROM executions");
}

#[test]
fn a_run_from_the_future_is_filed_under_its_arrival_and_keeps_its_own_times() {
    let desk = Desk::new();
    desk.push(json!([run("far", far()), run("other zone", minutes(60))]));
    desk.push(json!([run("now", minutes(0)), run("skewed", minutes(4))]));
    let order: Vec<_> = desk.rows("").into_iter().map(|row| row.external_id).collect();
    assert_eq!(order[..2], ["skewed", "now"]);
    assert_eq!(desk.found("has:warning"), ["far", "other zone"]);
    let shown = desk.show("far");
    assert_eq!([&shown["started_at"], &shown["duration_ms"]], [&json!(FAR), &json!(2000)]);
    assert_eq!([&shown["from_future"], &shown["diagnostics"][0]["code"]], [&json!(true), &json!("clock_ahead")]);
    assert!(desk.browse.counts(&utc(), "", None).unwrap().histogram.last().unwrap().end < minutes(30));

    // Once as it is stored now, and once as a release stored it, without the time of its last arrival.
    for heard_at in ["heard_at", "NULL"] {
        let_time_pass(&desk, TimeDelta::days(2), heard_at);
        assert!(
            desk.found("until:1d").contains(&"far".to_owned()) && !desk.found("since:1h").contains(&"far".to_owned())
        );
    }
    desk.maintenance.prune(&utc(), minutes(-60), |_| {}).unwrap();
    assert!(!desk.found("").contains(&"far".to_owned()));
}

#[test]
fn a_run_that_starts_long_after_it_was_first_seen_is_not_from_the_future() {
    let desk = Desk::new();
    desk.push(json!({"id": "late", "status": "queued"}));
    let_time_pass(&desk, TimeDelta::days(2), "heard_at");
    desk.push(run("late", minutes(0)));
    assert_eq!(desk.found("since:1h -has:warning"), ["late"]);
}

#[test]
fn a_trace_from_the_future_goes_quiet_by_our_clock() {
    let desk = Desk::new();
    desk.push_spans("s", &[span_at(2, Some(1), far())]);
    assert_eq!(desk.rows("")[0].status, Status::Running);
    let quiet_at = desk.sql().query_row("SELECT incomplete_at FROM executions", [], |row| row.get::<_, i64>(0));
    assert!((minutes(9).micros()..=minutes(10).micros()).contains(&quiet_at.unwrap()));
    let_time_pass(&desk, TimeDelta::minutes(11), "heard_at");
    assert_eq!(desk.rows("")[0].status, Status::Incomplete);
}

#[test]
fn one_future_span_or_end_warns_and_neither_stretches_nor_keeps_a_run() {
    let desk = Desk::new();
    desk.push_spans("s", &[span_at(1, None, minutes(-5)), span_at(2, Some(1), far())]);
    desk.push(
        json!({"id": "end", "status": "completed", "started_at": minutes(-6), "ended_at": FAR, "updated_at": FAR}),
    );
    let rows = desk.rows("has:warning");
    let shown: Vec<_> = rows.iter().map(|row| (&*row.external_id, row.from_future, row.duration_ms)).collect();
    assert_eq!(shown, [(TRACE, false, Some(1000)), ("end", false, None)]);
    assert_eq!(desk.maintenance.prune(&utc(), minutes(0), |_| {}).unwrap().executions, 2);
}

#[test]
fn a_snapshot_dated_in_the_future_does_not_keep_later_ones_out() {
    let early = json!({"id": "run", "status": "running", "updated_at": FAR});
    for snapshots in [[early.clone(), run("run", minutes(0))], [run("run", minutes(0)), early]] {
        let desk = Desk::new();
        snapshots.into_iter().for_each(|snapshot| desk.push(snapshot));
        assert_eq!(desk.found("status:completed -has:warning"), ["run"]);
    }
}
