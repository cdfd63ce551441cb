//! What LangGraph threads ask, on answers recorded from a real server.

use serde_json::{Value, json};
use watchdesk_model::request::{Ask, RequestKind, Verb};
use watchdesk_sources::langgraph::asks;
use watchdesk_sources::langgraph::wire::{Checkpoint, Interrupt, Run, Snapshot, Task, Thread};

use crate::langgraph::{recorded, snapshot};

const ALL: [Verb; 4] = [Verb::Approve, Verb::Edit, Verb::Reject, Verb::Respond];

pub fn from<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub fn answer(run_id: &str, status: &str, resume: Value) -> Run {
    from(json!({"run_id": run_id, "status": status, "kwargs": {"command": {"resume": resume}}}))
}

pub fn in_state(state: Checkpoint) -> Snapshot {
    snapshot(recorded("thread-interrupted-text"), vec![state])
}

/// A thread with one task for each of these interrupts.
pub fn raising(interrupts: Vec<Interrupt>) -> Snapshot {
    let task = |one: &Interrupt| Task { name: "ask".into(), interrupts: vec![one.clone()], ..Task::default() };
    in_state(Checkpoint { tasks: interrupts.iter().map(task).collect(), interrupts, ..recorded("state-parallel") })
}

pub fn interrupts(name: &str) -> Vec<Interrupt> {
    let thread = match name {
        "interrupts-hitl-per-call" => Thread { interrupts: recorded(name), ..recorded("thread-hitl-batched") },
        _ => recorded(name),
    };
    thread.interrupts.into_values().flatten().collect()
}

pub fn parked(name: &str) -> Snapshot {
    raising(interrupts(name))
}

pub fn asking(value: Value) -> Snapshot {
    raising(vec![Interrupt { value, ..interrupts("thread-interrupted-text").remove(0) }])
}

pub fn at_breakpoint() -> Snapshot {
    let state = from(json!({"checkpoint_id": "c1", "next": ["ship"], "tasks": [{"name": "ship"}]}));
    Snapshot { runs: recorded("runs-list-interrupted"), ..snapshot(recorded("thread-static-breakpoint"), vec![state]) }
}

pub fn only(snapshot: &Snapshot) -> Ask {
    let [ask] = asks(snapshot).unwrap().try_into().unwrap();
    ask
}

fn calls(ask: &Ask) -> Vec<(&str, &[Verb])> {
    ask.calls.iter().map(|call| (call.tool.as_str(), call.verbs.as_slice())).collect()
}

fn failed(mut snapshot: Snapshot, task: usize, error: &str) -> Snapshot {
    snapshot.thread.status = "error".into();
    snapshot.state.as_mut().unwrap().tasks[task].error = Some(error.into());
    snapshot
}

#[test]
fn a_question_shows_its_value_as_it_is() {
    let plain = only(&parked("thread-interrupted-text"));
    assert_eq!((plain.key.as_str(), plain.kind), ("dcd398821b5d2e39b4b6625425aff1e9", RequestKind::Question));
    assert_eq!((plain.message.as_deref(), plain.value), (Some("Which warehouse should ship order 1042?"), None));
    assert_eq!((plain.verbs, plain.warning, plain.elsewhere), (vec![Verb::Answer], None, None));
    assert_eq!(only(&parked("thread-typed-interrupt")).schema.unwrap()["title"], "Delivery");

    let half_readable = json!({"action_requests": [{"name": "pay", "args": {}}, {"args": {}}]});
    for value in [json!(["north", "south"]), json!([]), json!(""), json!(null), json!(0), half_readable] {
        let ask = only(&asking(value.clone()));
        assert_eq!((ask.kind, ask.message, ask.value, ask.schema), (RequestKind::Question, None, Some(value), None));
    }
}

#[test]
fn each_call_offers_only_what_its_shape_allows() {
    let (refund, mail) = (("issue_refund", &ALL[..]), ("send_email", &[Verb::Approve, Verb::Reject][..]));
    let batched = only(&parked("thread-hitl-batched"));
    assert_eq!((batched.kind, calls(&batched), &batched.value), (RequestKind::Approval, vec![refund, mail], &None));
    assert_eq!(batched.calls[0].arguments, json!({"order_id": "1042", "amount_cents": 4200}));

    let per_call = asks(&parked("interrupts-hitl-per-call")).unwrap();
    assert_eq!(per_call.iter().map(calls).collect::<Vec<_>>(), [[mail], [refund]]);
    let mut single = interrupts("interrupts-hitl-per-call").remove(0);
    single.response_schema = single.response_schema.map(|schema| schema["$defs"]["RejectDecision"].clone());
    assert_eq!(only(&raising(vec![single])).calls[0].verbs, [Verb::Reject]);

    let listed = only(&parked("thread-agent-inbox"));
    assert_eq!(calls(&listed), [("send_email", &ALL[..])]);
    let mut bare = interrupts("thread-agent-inbox")[0].value[0].clone();
    assert_eq!(only(&asking(bare.clone())).calls, listed.calls);
    (bare["config"], bare["cost"]) = (json!({"allow_accept": true, "allow_edit": false}), json!(7));
    let narrow = only(&asking(bare.clone()));
    assert_eq!((&narrow.calls[0].verbs[..], narrow.value), (&[Verb::Approve][..], Some(json!({"cost": 7}))));
    bare["config"] = json!({});
    assert!(!only(&asking(bare)).is_answerable());
}

#[test]
fn a_call_has_its_tools_schema_wherever_the_middleware_gives_one() {
    let per_call = asks(&parked("interrupts-hitl-per-call")).unwrap();
    assert_eq!(per_call[0].calls[0].schema, None, "it takes no edit");
    assert_eq!(per_call[1].calls[0].schema.as_ref().unwrap()["required"], json!(["order_id", "amount_cents"]));

    let (request, schema) = (json!({"name": "pay", "args": {}}), json!({"required": ["amount"]}));
    let python = json!({"action_name": "pay", "allowed_decisions": ["edit"], "args_schema": schema});
    let javascript = json!({"actionName": "pay", "allowedDecisions": ["edit"], "argsSchema": schema});
    for value in [
        json!({"action_requests": [request], "review_configs": [python]}),
        json!({"actionRequests": [request], "reviewConfigs": [javascript]}),
    ] {
        let ask = only(&asking(value));
        assert_eq!((calls(&ask), &ask.value), (vec![("pay", &[Verb::Edit][..])], &None));
        assert_eq!(ask.calls[0].schema.as_ref(), Some(&schema));
    }
}

#[test]
fn a_busy_thread_cannot_say_and_an_ended_one_asks_nothing() {
    let after = |thread_status: &str, run_status: &str, mut read: Snapshot| {
        read.thread.status = thread_status.into();
        asks(&Snapshot { runs: vec![answer("r", run_status, json!({}))], ..read })
    };
    for (thread, run) in [("busy", "success"), ("interrupted", "pending"), ("interrupted", "running")] {
        assert_eq!(after(thread, run, parked("thread-hitl-batched")), None, "{thread} {run}");
    }
    for (thread, run) in [("idle", "success"), ("interrupted", "interrupted"), ("error", "error")] {
        assert_eq!(after(thread, run, at_breakpoint()), Some(Vec::new()), "{thread} {run}");
    }
}

#[test]
fn answering_one_parallel_interrupt_leaves_the_other_as_it_was() {
    let mut read = in_state(recorded("state-parallel"));
    let [legal, finance] = asks(&read).unwrap().try_into().unwrap();
    assert!(legal.asked_at.is_some());
    read.runs.push(answer("r2", "success", json!({&finance.key: "yes"})));
    read.thread.updated_at = recorded::<Thread>("thread-hitl-batched").updated_at;
    // Still listed, as older servers do.
    read.state.as_mut().unwrap().tasks[1].result = Some(json!({"notes": ["yes"]}));
    assert_eq!(only(&read), legal);

    let half: Value = recorded("parallel-half-answered");
    assert_eq!(only(&in_state(from(half["state"].clone()))).message, legal.message);
}

#[test]
fn a_nested_interrupt_is_asked_once_and_dated_by_its_subgraph() {
    let state: Checkpoint = recorded("state-subgraph");
    let ask = only(&in_state(state.clone()));
    assert_eq!(ask.key, "78d608abf388a4caec6b1a72687655eb");
    assert_eq!(ask.asked_at, state.tasks[0].state.as_ref().unwrap().created_at);
}

#[test]
fn an_interrupt_that_outlives_an_answer_gets_another_key() {
    let mut read = parked("thread-interrupted-text");
    let mut seen = vec![only(&read)];
    for (run, status) in [("r2", "success"), ("r3", "interrupted")] {
        read.runs.insert(0, answer(run, status, json!({&seen[0].key: null})));
        let again = only(&read);
        assert!(again.is_answerable() && seen.iter().all(|ask| ask.key != again.key));
        seen.push(again);
    }
    assert_eq!(seen[1].warning, None);
    assert!(seen[2].warning.as_ref().unwrap().contains("act twice"));
}

#[test]
fn each_stop_at_a_breakpoint_has_its_own_key() {
    let mut read = at_breakpoint();
    let first = only(&read);
    assert_eq!(
        (first.message.as_deref(), &first.verbs[..]),
        (Some("Paused at a breakpoint before ship."), &[Verb::Accept][..])
    );
    let inner = json!({"checkpoint_id": "c2", "tasks": [{"name": "label"}]});
    read.state.as_mut().unwrap().tasks[0].state = from(inner);
    let nested = only(&read);
    assert_eq!(nested.message.as_deref(), Some("Paused at a breakpoint before label."));
    assert_ne!(nested.key, first.key);
}

#[test]
fn a_refused_answer_can_be_given_again_and_a_stored_one_cannot() {
    let recorded: Value = recorded("thread-after-invalid-answer");
    let refusal = recorded["thread"]["error"]["message"].as_str().unwrap();
    let again = only(&failed(parked("thread-typed-interrupt"), 0, refusal));
    assert!(again.is_answerable() && again.warning.unwrap().contains("less than or equal to 9"));

    for (name, error) in [
        ("thread-typed-interrupt", "OSError('no disk')"),
        ("thread-typed-interrupt", "1 validation error for Receipt\ntotal"),
        ("thread-interrupted-text", refusal),
        ("thread-hitl-batched", "ValueError('Number of human decisions (1) does not match')"),
    ] {
        let stuck = only(&failed(parked(name), 0, error));
        assert!(!stuck.is_answerable() && stuck.warning.as_ref().unwrap().contains(error), "{name} {error}");
        assert!(stuck.verbs.is_empty() && stuck.calls.iter().all(|call| call.verbs.is_empty()));
    }
}

#[test]
fn a_failure_beside_a_question_is_shown_on_it() {
    let crashed = failed(in_state(recorded("state-parallel")), 1, "OSError('no disk')");
    assert_eq!(asks(&crashed).unwrap().iter().map(Ask::is_answerable).collect::<Vec<_>>(), [false, false]);

    let mut never_asked = crashed;
    let state = never_asked.state.as_mut().unwrap();
    state.interrupts.pop();
    state.tasks[1].interrupts.clear();
    let legal = only(&never_asked);
    assert!(legal.is_answerable() && legal.warning.unwrap().starts_with("finance failed. Answering runs it again"));

    let no_task_failed = only(&Snapshot { thread: recorded("thread-error"), ..parked("thread-interrupted-text") });
    assert!(no_task_failed.is_answerable() && no_task_failed.warning.unwrap().contains("ledger 7 is locked"));
}

#[test]
fn what_cannot_be_addressed_is_not_answerable() {
    let one = interrupts("thread-interrupted-text").remove(0);
    let with_id = |id: Option<&str>| Interrupt { id: id.map(str::to_owned), ..one.clone() };
    let twins = asks(&raising(vec![one.clone(), Interrupt { value: json!("Another?"), ..one.clone() }])).unwrap();
    assert!(twins[0].key != twins[1].key && !twins.iter().any(Ask::is_answerable));
    let undeployed = snapshot(recorded("thread-interrupted-text"), Vec::new());
    for read in [raising(vec![with_id(None)]), raising(vec![with_id(Some("placeholder-id"))]), undeployed] {
        assert!(!only(&read).is_answerable());
    }
}
