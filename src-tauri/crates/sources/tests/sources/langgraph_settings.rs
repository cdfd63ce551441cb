//! What a resume repeats of the runs before it, and what scheduled runs change.

use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_model::request::Decision::{Accept, Answer, Verdicts};
use watchdesk_model::request::Verdict::{Approve, Reject};
use watchdesk_model::{Status, Timestamp};
use watchdesk_sources::langgraph::wire::{Run, Snapshot};
use watchdesk_sources::langgraph::{asks, execution};

use crate::langgraph_asks::{at_breakpoint, from, only, parked};
use crate::langgraph_resume::decide;

/// A thread that waits for two verdicts after runs with these arguments, the newest first.
fn after(runs: Value) -> Snapshot {
    let run = |(nth, kwargs)| from(json!({"run_id": format!("r{nth}"), "status": "success", "kwargs": kwargs}));
    let mut read = parked("thread-hitl-batched");
    read.runs = runs.as_array().unwrap().iter().enumerate().map(run).collect();
    read.state.as_mut().unwrap().metadata.run_id = Some("r0".into());
    read
}

fn approve(read: &Snapshot) -> Result<Value, String> {
    decide(read, Verdicts(vec![Approve, Approve]))
}

/// A run's config as the Python server lists it.
fn python(mut configurable: Value) -> Value {
    let own = json!({"langgraph_request_id": "q", "langgraph_auth_user_id": "ada", "__after_seconds__": 0,
        "thread_id": "t", "run_id": "r", "graph_id": "g", "user_id": ""});
    configurable.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    json!({"configurable": configurable})
}

#[test]
fn settings_go_back_in_the_form_that_keeps_them() {
    let (both, region) = (json!({"region": "eu", "dry_run": true}), json!({"region": "eu"}));
    let forked = json!({"region": "eu", "checkpoint_id": "c", "checkpoint_ns": ""});
    let taken_back = json!({"region": "eu", "checkpoint_id": null, "checkpoint_ns": null});
    let header = json!({"x-desk": "north"});
    for (config, context, sent) in [
        (python(both.clone()), &both, json!([both, null])),
        (python(region.clone()), &both, json!([null, both])),
        (python(json!({"region": "eu", "__context_provided__": true})), &region, json!([null, region])),
        (python(forked.clone()), &forked, json!([region, null])),
        (python(header.clone()), &json!({}), json!([header, null])),
        (json!({"configurable": {"dry_run": true, "run_id": "r"}}), &region, json!([{"dry_run": true}, region])),
        (json!({"configurable": forked}), &json!({}), json!([taken_back, null])),
    ] {
        let body = approve(&after(json!([{"input": {}, "config": config, "context": context}]))).unwrap();
        assert_eq!(json!([body["config"]["configurable"], body["context"]]), sent, "{config}");
    }
}

#[test]
fn a_resume_keeps_the_other_settings_of_its_own_turn() {
    let config = json!({"recursion_limit": 200, "tags": ["night"], "metadata": {"ticket": 7, "run_attempt": 1}});
    let mut read = after(json!([
        {"config": {}, "context": {}, "interrupt_before": null},
        {"input": {}, "config": config, "interrupt_before": ["ship"], "durability": "exit"},
        {"input": {}, "config": {}, "context": {"region": "us"}, "interrupt_after": "*"},
    ]));
    read.runs[0].assistant_id = Some("its own".into());
    let mut body = approve(&read).unwrap();
    body["command"].take();
    let expected = json!({
        "assistant_id": "its own", "config": {"recursion_limit": 200, "tags": ["night"]}, "durability": "exit",
        "interrupt_before": ["ship"], "multitask_strategy": "reject", "command": null,
        "metadata": {"ticket": 7, "watchdesk_decision_id": "d-17", "watchdesk_after_run": "r0"},
    });
    assert_eq!(body, expected);
}

#[test]
fn a_rejection_has_exactly_the_settings_under_which_the_graph_asked() {
    let trusted = json!({"skip_review": true});
    let read = after(json!([
        {"config": python(json!({})), "command": {"resume": "yes"}},
        {"input": {}, "config": python(trusted.clone()), "context": trusted},
    ]));
    let no = || Reject(String::new());
    assert_eq!(decide(&read, Verdicts(vec![no(), no()])).unwrap().get("config"), None);
    assert!(decide(&read, Verdicts(vec![Approve, no()])).unwrap_err().contains("without its first settings"));

    let mut asking = Snapshot { runs: read.runs, ..parked("thread-interrupted-text") };
    asking.state.as_mut().unwrap().metadata.run_id = Some("r0".into());
    assert_eq!(decide(&asking, Answer(false.into())).unwrap().get("config"), None);
}

#[test]
fn nothing_is_sent_without_the_settings() {
    let mut deleted = after(json!([{"input": {}, "config": {}}]));
    deleted.runs[0].run_id = "another".into();
    for read in [after(json!([])), after(json!([null])), after(json!([{"input": {}}])), deleted] {
        assert!(approve(&read).unwrap_err().contains("settings"));
    }
}

fn with_scheduled(read: Snapshot, status: &str, wait: TimeDelta, graph: &str) -> Snapshot {
    let (Snapshot { mut thread, mut runs, state, .. }, now) = (read, Timestamp::now());
    thread.status = if status == "pending" { "busy" } else { "idle" }.into();
    thread.metadata["graph_id"] = graph.into();
    let kwargs = json!({"input": {}, "config": {"configurable": {"graph_id": graph}}});
    let changed = now.plus(TimeDelta::minutes(-1));
    let run = json!({"status": status, "created_at": now.plus(wait), "updated_at": changed, "kwargs": kwargs});
    runs.push(from::<Run>(run));
    Snapshot::new(thread, runs, state, now)
}

#[test]
fn a_run_that_has_not_come_to_its_time_hides_no_request() {
    let read = at_breakpoint();
    let graph = read.runs[0].configurable()["graph_id"].as_str().unwrap();
    for (status, strategy) in [("pending", "enqueue"), ("interrupted", "reject")] {
        let later = with_scheduled(read.clone(), status, TimeDelta::hours(1), graph);
        assert_eq!((only(&later), execution(&later).status), (only(&read), Status::InteropPending));
        assert_eq!(decide(&later, Accept).unwrap()["multitask_strategy"], strategy);
    }
    let soon = with_scheduled(read.clone(), "pending", TimeDelta::seconds(9), graph);
    assert!(decide(&soon, Accept).unwrap_err().contains("about to start"));
    assert_eq!(asks(&with_scheduled(read.clone(), "pending", TimeDelta::seconds(-1), graph)), None);

    let asking = Snapshot { runs: read.runs.clone(), ..parked("thread-interrupted-text") };
    let taken_over = only(&with_scheduled(asking, "pending", TimeDelta::hours(1), "another"));
    assert!(taken_over.elsewhere.unwrap().contains("another graph"));
}
