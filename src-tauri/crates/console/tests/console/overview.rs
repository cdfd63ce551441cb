use serde_json::{Value, json};
use watchdesk_console::view::{Group, Overview, Percentiles};
use watchdesk_model::cause::cause;

use crate::support::{Desk, utc};

pub fn overview(desk: &Desk, query: &str) -> Overview {
    desk.browse.overview(&utc(), query).unwrap()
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
    groups.iter().map(|one| (one.name.as_deref(), one.totals.runs, one.totals.tokens, one.totals.cost)).collect()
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
    assert_eq!(figures(&all.agents), [(Some("Desk"), 2, Some(138), Some(0.75)), (None, 1, None, None)]);
    assert_eq!(
        figures(&all.models),
        [(Some("large"), 1, Some(101), Some(0.5)), (Some("mini"), 2, Some(37), Some(0.25))]
    );
    assert_eq!(desk.found(&all.agents[1].query), ["none"]);

    desk.push(json!({"id": "unnamed", "status": "completed", "input_tokens": 1}));
    let unnamed = overview(&desk, "").models.pop().unwrap();
    assert_eq!((unnamed.totals.runs, desk.found(&unnamed.query)), (1, vec!["unnamed".to_owned()]));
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
    let found: Vec<_> = overview(&desk, "").causes.iter().map(|cause| desk.found(&cause.query)).collect();
    assert_eq!(found, [vec!["r0", "r1"], vec!["r3"], vec!["r2"]]);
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
    assert!(all.agents.len() > 3 && all.models.len() > 1 && all.causes.len() > 1 && all.wait_time.is_some());
    for Group { query, totals, .. } in all.agents.iter().chain(&all.models) {
        assert_eq!((listed(query), listed(&format!("{query} status:failed"))), (totals.runs, totals.failed), "{query}");
    }
    all.causes.iter().for_each(|cause| assert_eq!(listed(&cause.query), cause.runs, "{}", cause.query));
    let tokens = |groups: &[Group]| groups.iter().filter_map(|group| group.totals.tokens).sum::<u64>();
    assert_eq!([tokens(&all.agents), tokens(&all.models)].map(Some), [all.totals.tokens; 2]);
    assert_eq!(
        all.histogram.iter().flat_map(|bucket| &bucket.counts).map(|one| one.count).sum::<u64>(),
        all.totals.runs
    );
    assert_eq!(listed("since:7d wait_time:>=1ms"), all.wait_time.unwrap().runs);
}
