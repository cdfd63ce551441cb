//! The LangGraph mapping, on answers recorded from a real server.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use watchdesk_model::{Execution, Status, Step, StepKind, Timestamp};
use watchdesk_sources::langgraph::execution;
use watchdesk_sources::langgraph::wire::{Checkpoint, Run, Snapshot, Thread};

pub fn recorded<T: DeserializeOwned>(name: &str) -> T {
    let crate_dir = std::env::var("CARGO_MANIFEST_DIR").unwrap();
    let text = std::fs::read_to_string(format!("{crate_dir}/../../../tests/fixtures/langgraph/{name}.json")).unwrap();
    serde_json::from_str(&text).unwrap()
}

pub fn snapshot(thread: Thread, history: Vec<Checkpoint>) -> Snapshot {
    let read = Snapshot::new(thread, Vec::new(), history.first().cloned(), Timestamp::now());
    Snapshot { history: [(String::new(), history)].into(), ..read }
}

fn thread(name: &str) -> Execution {
    execution(&snapshot(recorded(name), Vec::new()))
}

fn outline(execution: &Execution) -> Vec<(StepKind, &str, Status)> {
    execution.steps.iter().map(|step| (step.kind, step.name.as_str(), step.status)).collect()
}

fn named<'a>(execution: &'a Execution, name: &str) -> &'a Step {
    execution.steps.iter().find(|step| step.name == name).expect(name)
}

#[test]
fn a_failed_thread_names_the_node_and_the_error() {
    let failed = execution(&snapshot(recorded("thread-error"), recorded("history-failing")));
    assert_eq!((failed.status, failed.source_status.as_deref()), (Status::Failed, Some("error")));
    assert_eq!(failed.error.as_deref(), Some("ValueError: ledger 7 is locked"));
    assert_eq!((failed.agent.as_deref(), failed.subject.as_deref()), (Some("failing"), Some("demo")));
    assert_eq!((&failed.input, &failed.output), (&Some(json!({"topic": "demo"})), &None));
    let expected = [
        (StepKind::Agent, "failing", Status::Failed),
        (StepKind::Phase, "plan", Status::Completed),
        (StepKind::Phase, "post_entry", Status::Failed),
    ];
    assert_eq!(outline(&failed), expected);
    assert_eq!(named(&failed, "post_entry").error.as_deref(), Some("ValueError('ledger 7 is locked')"));
    let plan = named(&failed, "plan");
    assert_eq!(plan.ended_at.unwrap().micros_since(plan.started_at.unwrap()), 17_132);
}

#[test]
fn a_threads_metadata_gives_its_user_and_tags() {
    let mut thread: Thread = recorded("thread-error");
    thread.metadata.extend(json!({"userId": "u-7", "tags": ["beta"]}).as_object().unwrap().clone());
    let read = execution(&snapshot(thread, Vec::new()));
    assert_eq!(json!([read.user_id, read.tags, read.metadata]), json!(["u-7", ["beta"], {"userId": "u-7"}]));
}

#[test]
fn every_approval_shape_awaits_approval() {
    let mut per_call: Thread = recorded("thread-hitl-batched");
    per_call.interrupts = recorded("interrupts-hitl-per-call");
    let mut bare: Thread = recorded("thread-agent-inbox");
    bare.interrupts.values_mut().flatten().for_each(|interrupt| interrupt.value = interrupt.value[0].clone());
    for (thread, message) in [
        (recorded("thread-hitl-batched"), "Approve issue_refund, send_email?"),
        (recorded("thread-agent-inbox"), "Approve send_email?"),
        (bare, "Approve send_email?"),
        (per_call, "Approve send_email?"),
    ] {
        let parked = execution(&snapshot(thread, Vec::new()));
        let waiting_on = parked.waiting_on.unwrap();
        assert_eq!((parked.status, parked.ended_at), (Status::AwaitingApproval, None));
        assert_eq!((&waiting_on["kind"], &waiting_on["message"]), (&json!("approval"), &json!(message)));
        assert!(waiting_on["calls"][0]["arguments"].is_object());
    }
}

#[test]
fn questions_and_breakpoints_are_pending() {
    for (name, kind, message) in [
        ("thread-interrupted-text", "question", "Which warehouse should ship order 1042?"),
        ("thread-typed-interrupt", "question", "Where to, and how many boxes?"),
        ("thread-static-breakpoint", "breakpoint", "Paused at a breakpoint."),
    ] {
        let parked = thread(name);
        let waiting_on = parked.waiting_on.unwrap();
        assert_eq!(parked.status, Status::InteropPending);
        assert_eq!((&waiting_on["kind"], &waiting_on["message"]), (&json!(kind), &json!(message)));
    }
    assert_eq!(thread("thread-typed-interrupt").waiting_on.unwrap()["schema"]["title"], "Delivery");
}

#[test]
fn the_state_overrules_the_threads_list_of_interrupts() {
    let parked = execution(&snapshot(recorded("thread-hitl-batched"), vec![recorded("state-parallel")]));
    let waiting_on = parked.waiting_on.unwrap();
    assert_eq!(parked.status, Status::InteropPending);
    assert_eq!(waiting_on["message"], "Legal sign-off?");
    assert_eq!(waiting_on["others"][0]["message"], "Finance sign-off?");
}

#[test]
fn the_runs_tell_apart_what_the_thread_does_not() {
    for (name, last_run, status) in [
        ("thread-busy-first-run", "pending", Status::Queued),
        ("thread-busy-first-run", "running", Status::Running),
        ("thread-interrupted-text", "running", Status::Running),
        ("thread-static-breakpoint", "interrupted", Status::Cancelled),
        ("thread-static-breakpoint", "timeout", Status::Failed),
    ] {
        let runs = vec![Run { status: last_run.into(), ..Run::default() }];
        let mapped = execution(&Snapshot { runs, ..snapshot(recorded(name), Vec::new()) });
        assert_eq!((mapped.status, mapped.waiting_on), (status, None), "{name} {last_run}");
    }
    let newer_word = Thread { status: "hibernating".into(), ..recorded("thread-error") };
    assert_eq!(execution(&snapshot(newer_word, Vec::new())).status, Status::Unknown);
}

#[test]
fn a_refused_answer_fails_the_run_and_keeps_the_question() {
    let both: Value = recorded("thread-after-invalid-answer");
    let state = serde_json::from_value(json!({"interrupts": both["state.interrupts"]})).unwrap();
    let failed = execution(&snapshot(serde_json::from_value(both["thread"].clone()).unwrap(), vec![state]));
    assert_eq!(failed.status, Status::Failed);
    assert_eq!(failed.waiting_on.unwrap()["message"], "Where to, and how many boxes?");
    assert_eq!(failed.diagnostics[0].code.as_deref(), Some("failed_after_answer"));
}

#[test]
fn an_approved_call_shows_the_answer_and_step_ids_stay() {
    let history: Vec<Checkpoint> = recorded("history-hitl-trimmed");
    let finished = Thread { status: "idle".into(), ..recorded("thread-hitl-batched") };
    let runs = vec![Run { status: "success".into(), ..recorded("run-created-resume") }];
    let done = execution(&Snapshot { runs, ..snapshot(finished, history.clone()) });
    let consent = named(&done, "Approval for issue_refund, send_email");
    assert_eq!((done.status, consent.kind, consent.status), (Status::Completed, StepKind::Human, Status::Completed));
    assert_eq!(consent.output, Some(json!({"decisions": [{"type": "approve"}, {"type": "approve"}]})));
    assert_eq!(named(&done, "issue_refund").output, Some(json!("refunded 4200")));
    let model = named(&done, "model");
    assert_eq!(
        (model.kind, model.model.as_deref(), model.input_tokens),
        (StepKind::Model, Some("scripted-1"), Some(40))
    );

    let mut earlier = history[4..].to_vec();
    earlier[0].tasks[0].result = None;
    let parked = execution(&snapshot(recorded("thread-hitl-batched"), earlier));
    assert_eq!(outline(&parked).pop(), Some((StepKind::Human, consent.name.as_str(), Status::AwaitingApproval)));
    assert!(parked.steps.iter().all(|step| done.steps.iter().any(|later| later.id == step.id)));
}

#[test]
fn a_tool_that_raised_is_named_from_the_models_request() {
    let asked: Thread = recorded("thread-hitl-batched");
    let tasks = json!([
        {"id": "a", "name": "tools", "path": ["__pregel_push", 0, false]},
        {"id": "b", "name": "tools", "path": ["__pregel_push", 1, false], "error": "OSError('no mail server')"},
    ]);
    let state = serde_json::from_value(json!({"checkpoint_id": "c", "values": asked.values, "tasks": tasks})).unwrap();
    let failed = execution(&snapshot(recorded("thread-error"), vec![state]));
    let expected =
        [(StepKind::Tool, "issue_refund", Status::Cancelled), (StepKind::Tool, "send_email", Status::Failed)];
    assert_eq!(outline(&failed)[1..], expected);
    assert_eq!(failed.steps[2].input.as_ref().unwrap()["subject"], "Your refund");
    assert_eq!(failed.steps[2].error.as_deref(), Some("OSError('no mail server')"));
}

#[test]
fn a_subgraph_nests_and_asks_once() {
    let mut outer: Checkpoint = recorded("state-subgraph");
    let (namespace, inner) = ("editor:2191d199", *outer.tasks[0].state.take().unwrap());
    outer.tasks[0].checkpoint = serde_json::from_value(json!({"checkpoint_ns": namespace})).unwrap();
    let mut read = snapshot(recorded("thread-interrupted-text"), vec![outer]);
    read.history.insert(namespace.into(), vec![inner]);
    let parked = execution(&read);
    let names: Vec<_> = parked.steps.iter().map(|step| step.name.as_str()).collect();
    assert_eq!(names, ["ask_text", "editor", "review", "Question"]);
    assert!(parked.steps.windows(2).all(|pair| pair[1].parent_id.as_ref() == Some(&pair[0].id)));
    assert!(parked.steps.iter().all(|step| step.status == Status::InteropPending));
}
