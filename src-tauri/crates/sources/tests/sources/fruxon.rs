//! The mapping, on answers composed after Fruxon's SDK. The calls are tested in tests/e2e.

use serde_json::{Value, json};
use watchdesk_model::request::{Verb, Verdict};
use watchdesk_model::{Execution, Status, StepKind};
use watchdesk_sources::fruxon::wire::{Message, Snapshot};
use watchdesk_sources::fruxon::{escalation, fetched, question, response};

const START: u64 = 1_790_000_000_000;

fn run(status: &str, traced: Value) -> Snapshot {
    let record = json!({"id": "r1", "agentId": "desk", "status": status, "startTime": START, "endTime": 0});
    Snapshot { record: record.into(), traced: traced.into(), ..Snapshot::default() }
}

fn with_steps(status: &str, steps: Value) -> Execution {
    fetched(&run(status, json!({"trace": {"startTime": START, "endTime": 0, "traces": steps}}))).execution
}

#[test]
fn an_end_time_of_zero_and_a_negative_duration_mean_not_yet() {
    let tool = json!({"id": "b", "type": "TOOL", "startTime": START, "endTime": 0, "duration": -START.cast_signed()});
    let steps = json!([{"id": "a", "type": "FLOW_STEP", "duration": 5, "steps": [tool]}]);
    let open = with_steps("IN_PROGRESS", steps.clone());
    assert_eq!(open.ended_at, None);
    assert!(open.steps.iter().all(|step| (step.status, step.ended_at) == (Status::Running, None)));
    assert_eq!(with_steps("FAILED", steps).steps[1].status, Status::Incomplete);
}

#[test]
fn a_resumed_runs_frame_lasts_as_long_as_its_trace() {
    let frame = json!({"id": "a", "type": "FLOW_STEP", "startTime": START + 59_000, "duration": 1000});
    let traced = json!({"trace": {"startTime": START, "endTime": START + 60_000, "steps": [frame]}});
    let step = &fetched(&run("COMPLETED", traced)).execution.steps[0];
    assert_eq!(step.ended_at.unwrap().micros_since(step.started_at.unwrap()), 60_000_000);
}

#[test]
fn only_the_kind_of_a_wait_tells_a_person_from_child_runs() {
    let waiting = |kind: &str| {
        let mut snapshot = run("WAITING_FOR_ASYNC", json!({"waitingFor": {"kind": kind}}));
        let child = |id, status| json!({"id": id, "parentExecutionRecordId": "r1", "status": status});
        snapshot.tree = json!({"nodes": [child("done", "COMPLETED"), child("busy", "IN_PROGRESS")]}).into();
        fetched(&snapshot)
    };
    let consult = waiting("CONSULT");
    assert_eq!(consult.execution.status, Status::InteropPending);
    assert_eq!(consult.asks.unwrap()[0].verbs, [Verb::Skip]);
    for kind in ["SUBTASK", "TIMER", "APPROVAL"] {
        let other = waiting(kind);
        assert_eq!((other.execution.status, other.asks), (Status::Waiting, Some(Vec::new())));
        assert_eq!(other.execution.waiting_on.unwrap()["execution_ids"], json!(["busy"]));
    }
}

#[test]
fn a_reason_never_stands_alone_where_it_could_read_as_consent() {
    assert_eq!(response(&Verdict::Approve), Some(("approve".to_owned(), "APPROVE")));
    assert_eq!(response(&Verdict::Reject(String::new())), Some(("reject".to_owned(), "REJECT")));
    assert_eq!(response(&Verdict::Reject("approve".to_owned())), Some(("reject: approve".to_owned(), "REJECT")));
    assert_eq!(response(&Verdict::Respond("ok".to_owned())), None);
    assert_eq!(response(&Verdict::Edit(json!({}))), None);
}

#[test]
fn steps_without_an_id_of_their_own_or_of_an_unknown_type_are_kept() {
    let steps =
        json!([{"id": "a"}, {"id": "a", "type": "HOLOGRAM", "status": "SHIMMERING", "startTime": "soon"}, {}, 7]);
    let steps = with_steps("COMPLETED", steps).steps;
    assert_eq!(steps.iter().map(|step| step.id.as_str()).collect::<Vec<_>>(), ["a", "a#1", "#2", "#3"]);
    assert_eq!(
        (steps[1].kind, steps[1].status, steps[1].name.as_str()),
        (StepKind::Other, Status::Unknown, "HOLOGRAM")
    );
    assert_eq!(steps[1].attributes["startTime"], "soon");
}

#[test]
fn a_spawn_leads_to_its_only_child_and_only_the_flags_say_that_a_result_was_cut() {
    let tool = |result: Value, delivery: Value| json!({"type": "TOOL", "toolTrace": {"resultDelivery": delivery}, "result": {"strValue": result.to_string()}});
    let child = |id| json!({"execution_record_id": id});
    let steps = json!([
        tool(json!({"results": [child("a"), child("b")]}), json!({"offloaded": true})),
        tool(child("a"), json!({"originalChars": 565, "deliveredChars": 220})),
    ]);
    let steps = with_steps("COMPLETED", steps).steps;
    let read = steps.iter().map(|step| (step.kind, step.child_execution_id.as_deref(), step.warning.is_some()));
    assert_eq!(
        read.collect::<Vec<_>>(),
        [(StepKind::Delegation, None, true), (StepKind::Delegation, Some("a"), false)]
    );
}

#[test]
fn a_run_holds_its_own_part_of_a_topic_labelled_by_author() {
    let said = |id: u32, role, author, run: Option<&str>| {
        Message::from(json!({"id": id, "role": role, "author": author, "sessionId": "ts_1", "executionRecordId": run}))
    };
    let mut snapshot = run("COMPLETED", Value::Null);
    snapshot.topic = vec![
        said(1, "ASSISTANT", "AGENT", Some("r0")),
        said(2, "USER", "PLATFORM", None),
        said(3, "USER", "PARTICIPANT", None),
        said(4, "ASSISTANT", "UNSPECIFIED", Some("r1")),
        said(5, "ASSISTANT", "HUMAN_OPERATOR", None),
        said(6, "USER", "PARTICIPANT", None),
    ];
    let execution = fetched(&snapshot).execution;
    assert_eq!(execution.conversation_id.as_deref(), Some("ts_1"));
    let expected = json!([
        {"id": "2", "role": "user", "content": "", "author": "platform", "origin": "orchestration"},
        {"id": "3", "role": "user", "content": "", "author": "person"},
        {"id": "4", "role": "assistant", "content": ""},
        {"id": "5", "role": "assistant", "content": "", "author": "operator"},
    ]);
    assert_eq!(execution.messages, Some(expected));
}

#[test]
fn what_is_settled_or_in_hand_asks_nothing() {
    assert_eq!(question(&json!({"id": "q", "batchStatus": "EXPIRED"}).into()), None);
    assert!(question(&json!({"id": "q", "batchStatus": "REOPENED"}).into()).is_some());
    assert_eq!(escalation(&json!({"status": "WITH_OPERATOR"}).into()), None);
    assert!(!escalation(&json!({"status": "DEGRADED"}).into()).unwrap().is_answerable());
}
