use std::collections::BTreeSet;

use serde_json::{Value, json};
use watchdesk_console::view::{Group, Overview, Percentiles};
use watchdesk_model::Summary;
use watchdesk_model::cause::cause;
use watchdesk_model::query::{Field, term};

use crate::support::{Desk, utc};

pub fn overview(desk: &Desk, query: &str) -> Overview {
    desk.browse.overview(&utc(), query).unwrap()
}

pub fn groups(desk: &Desk, field: &str) -> Vec<Group> {
    desk.browse.breakdown(&utc(), "", field, None).unwrap().groups
}

/// The runs that each distinct cause of failure lists.
pub fn causes(desk: &Desk) -> BTreeSet<Vec<String>> {
    let cause = |row: Summary| cause(&row.error.unwrap_or_default());
    desk.rows("status:failed").into_iter().map(|row| desk.found(&term(Field::FailedWith, "", &cause(row)))).collect()
}

fn at(second: u64) -> String {
    format!("2026-03-10T09:{:02}:{:02}Z", second / 60, second % 60)
}

fn call(id: &str, model: &str, tokens: u64, cost: Option<f64>) -> Value {
    json!({"id": id, "kind": "model", "status": "completed", "model": model, "input_tokens": tokens, "cost": cost})
}

/// Name, runs, tokens and cost.
type Figures<'a> = (Option<&'a str>, u64, Option<u64>, Option<f64>);

fn figures(groups: &[Group]) -> Vec<Figures<'_>> {
    groups.iter().map(|one| (one.value.as_deref(), one.totals.runs, one.totals.tokens, one.totals.cost)).collect()
}

#[test]
fn tokens_and_cost_divide_by_agent_and_by_model_and_unknown_stays_unknown() {
    let desk = Desk::new();
    desk.push(json!([
        {"id": "two", "status": "completed", "agent": "Desk",
         "steps": [call("a", "large", 100, Some(0.5)), call("b", "mini", 30, Some(0.25)), call("c", "LARGE", 1, None)]},
        {"id": "one", "status": "failed", "agent": "desk", "model": "mini", "input_tokens": 5, "output_tokens": 2},
        {"id": "none", "status": "running"},
    ]));
    let all = overview(&desk, "");
    assert_eq!((all.totals.runs, all.totals.finished, all.totals.failed, all.totals.unpriced), (3, 2, 1, 2));
    assert_eq!(figures(&groups(&desk, "agent")), [(Some("Desk"), 2, Some(138), Some(0.75)), (None, 1, None, None)]);
    assert_eq!(
        figures(&groups(&desk, "model")),
        [(Some("mini"), 2, Some(37), Some(0.25)), (Some("large"), 1, Some(101), Some(0.5)), (None, 1, None, None)]
    );
    for field in ["agent", "model"] {
        assert_eq!(desk.found(&groups(&desk, field).pop().unwrap().query), ["none"]);
    }
}

#[test]
fn the_time_between_a_threads_turns_is_waiting() {
    let desk = Desk::new();
    let turn =
        |from: u64| json!({"id": from.to_string(), "kind": "agent", "started_at": at(from), "ended_at": at(from + 3)});
    let run = |id: &str| {
        json!({"id": id, "conversation_id": "thread", "status": "completed", "started_at": at(0), "ended_at": at(603),
               "steps": [turn(0), turn(600)]})
    };
    desk.push(json!([run("thread"), run("one turn of it")]));
    assert_eq!(desk.found("work_time:6s wait_time:597s"), ["thread"]);
    assert_eq!(desk.found("work_time:603s"), ["one turn of it"]);
}

#[test]
fn waiting_for_people_counts_once_and_apart_from_work() {
    let desk = Desk::new();
    let wait = |id, from, to| json!({"id": id, "kind": "human", "status": "completed", "started_at": at(from), "ended_at": at(to)});
    let run = |id: u64, seconds| json!({"id": id.to_string(), "status": "completed", "started_at": at(0), "ended_at": at(seconds)});
    let mut runs: Vec<_> = (1..20).map(|id| run(id, id)).collect();
    runs.push(run(20, 600));
    runs[19]["steps"] = json!([wait("a", 10, 300), wait("b", 200, 590), wait("c", 599, 900)]);
    desk.push(runs.into());
    let all = overview(&desk, "");
    assert_eq!(all.duration, Some(Percentiles { runs: 20, p50: 10_000, p95: 19_000 }));
    assert_eq!(all.wait_time, Some(Percentiles { runs: 1, p50: 581_000, p95: 581_000 }));
    assert_eq!(desk.found("work_time:19s"), ["19", "20"]);
    assert_eq!(desk.found("wait_time:>0"), ["20"]);
    assert_eq!(overview(&desk, "until:2020-01-01").duration, None);
}

#[test]
fn failures_group_without_their_ids_numbers_and_masked_values() {
    assert_eq!(cause("Order A-1042 timed out after 30.5 s at 10:30"), "Order # timed out after # s at #");
    assert_ne!(cause("HTTP 429"), cause("HTTP 503"));
    let desk = Desk::new();
    let errors =
        [Some("no \"box\", 7 for a@example.org"), Some("no \"box\", 82 for b@example.org"), Some("Größe"), None];
    desk.push(
        errors
            .iter()
            .zip(0..)
            .map(
                |(error, id)| json!({"id": format!("r{id}"), "status": "failed", "error": error, "started_at": at(id)}),
            )
            .collect(),
    );
    assert_eq!(Vec::from_iter(causes(&desk)), [vec!["r0", "r1"], vec!["r2"], vec!["r3"]]);
}

#[test]
fn every_figure_of_the_demo_is_the_length_of_the_list_behind_it() {
    let dir = tempfile::TempDir::new().unwrap();
    let options = watchdesk_console::Options { demo: true, ..crate::support::options(dir.path()) };
    let desk = Desk { console: watchdesk_console::Console::open(options).unwrap(), dir };
    let caller = utc();
    watchdesk_demo::fill(&desk, caller.clock).unwrap();
    let all = desk.browse.overview(&caller, "since:7d").unwrap();
    let listed = |query: &str| desk.browse.count(&caller, query).unwrap();
    for field in ["agent", "source", "model", "revision", "environment", "tool", "user", "tag", "meta.plan"] {
        let groups = desk.browse.breakdown(&caller, "since:7d", field, Some(8)).unwrap().groups;
        assert!(groups.len() > 1, "{field}");
        for Group { query, totals, .. } in &groups {
            let counts = ["", "status:failed", "is:degraded"].map(|term| listed(&format!("{query} {term}")));
            assert_eq!(counts, [totals.runs, totals.failed, totals.degraded], "{query}");
        }
    }
    for field in ["agent", "model"] {
        let groups = desk.browse.breakdown(&caller, "since:7d", field, None).unwrap().groups;
        assert_eq!(Some(groups.iter().filter_map(|group| group.totals.tokens).sum::<u64>()), all.totals.tokens);
    }
    for histogram in [&all.histogram, &desk.browse.counts(&caller, "since:7d", None).unwrap().histogram] {
        assert_eq!(histogram.iter().map(|bucket| bucket.degraded).sum::<u64>(), listed("since:7d is:degraded"));
    }
    let found = desk.browse.stands_out(&caller, "since:7d tool_error:lookup_invoice is:degraded").unwrap().findings;
    let mut found: Vec<_> =
        found.iter().filter(|one| one.same_as.is_none()).map(|one| [&one.field, &one.value]).collect();
    found.sort();
    assert_eq!(found, [["meta.plan", "wholesale"], ["revision", "2.14"]]);
    assert_eq!(
        all.histogram.iter().flat_map(|bucket| &bucket.counts).map(|one| one.count).sum::<u64>(),
        all.totals.runs
    );
    assert_eq!(listed("since:7d wait_time:>=1ms"), all.wait_time.unwrap().runs);
}

#[test]
fn the_period_before_is_as_long_and_ends_where_this_one_starts() {
    let desk = Desk::new();
    let run = |second: u64| json!({"id": second, "status": "failed", "agent": "a", "started_at": at(second)});
    desk.push([599, 600, 1199, 1200, 1799, 1800].map(run).into_iter().collect());
    let all = overview(&desk, "agent:a since:2026-03-10T09:20 until:2026-03-10T09:29:59.999999");
    let before = all.before.unwrap();
    assert_eq!((all.totals.failed, before.totals.failed), (2, 2));
    assert_eq!(desk.found(&before.query), ["1199", "600"]);
    assert!(overview(&desk, "agent:a").before.is_none());
}

#[test]
fn a_release_is_the_first_run_of_a_revision_that_follows_another() {
    let desk = Desk::new();
    let runs = [
        (0, "a", "1", "live"),
        (10, "a", "2", "test"),
        (20, "a", "2", "live"),
        (30, "a", "1", "live"),
        (40, "b", "7", "live"),
    ];
    let run = |(second, agent, revision, environment): (u64, &str, &str, &str)| {
        json!({"id": second, "status": "completed", "agent": agent, "revision": revision, "environment": environment,
               "started_at": at(second), "trigger": agent})
    };
    desk.push(runs.into_iter().rev().map(run).collect());
    let releases = |query: &str| {
        Vec::from_iter(
            desk.browse.releases(&utc(), query).unwrap().into_iter().map(|one| (one.at.to_string(), one.revision)),
        )
    };
    assert_eq!(releases(""), [(at(10), "2".to_owned())]);
    assert_eq!(releases("environment:live"), [(at(20), "2".to_owned())]);
    assert_eq!([releases("trigger:b"), releases(&format!("since:{}", at(11)))], [[], []]);
}
