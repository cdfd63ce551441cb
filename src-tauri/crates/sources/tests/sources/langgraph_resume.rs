//! The run that carries a decision to LangGraph, and finding it again.

use serde_json::{Value, json};
use watchdesk_model::request::Decision::{self, Accept, Answer, Verdicts};
use watchdesk_model::request::Verdict::{Approve, Edit, Reject, Respond};
use watchdesk_sources::Delivery::{Arrived, NotFound, Overtaken};
use watchdesk_sources::langgraph::wire::{Run, Snapshot};
use watchdesk_sources::langgraph::{asks, delivery, resume};

use crate::langgraph::recorded;
use crate::langgraph_asks::{answer, asking, at_breakpoint, from, only, parked};

/// Decides the last of the thread's asks.
pub fn decide(read: &Snapshot, decision: Decision) -> Result<Value, String> {
    resume(read, &asks(read).unwrap().pop().unwrap(), &decision, "d-17")
}

/// The same, after one run without settings.
fn run(read: &Snapshot, decision: Decision) -> Result<Value, String> {
    let mut read = read.clone();
    let run_id = read.runs.first().map_or("first", |run| &run.run_id).to_owned();
    read.runs = from(json!([{"run_id": run_id, "status": "success", "kwargs": {"config": {}}}]));
    read.state.as_mut().unwrap().metadata.run_id = Some(run_id);
    decide(&read, decision)
}

fn sent(read: &Snapshot, decision: Decision) -> Value {
    let run = run(read, decision).unwrap();
    let [value] = run["command"]["resume"].as_object().unwrap().values().collect::<Vec<_>>().try_into().unwrap();
    value.clone()
}

/// Our run, as the server lists it.
fn ours(read: &Snapshot, decision: Decision) -> Run {
    let body = run(read, decision).unwrap();
    from(json!({"run_id": "ours", "status": "success", "metadata": body["metadata"], "kwargs": body}))
}

#[test]
fn a_resume_names_its_interrupt_and_waits_behind_no_other_run() {
    let read = Snapshot { runs: recorded("runs-list-interrupted"), ..parked("thread-interrupted-text") };
    for value in [json!("north"), json!(false), json!(null), json!(""), json!({})] {
        let expected = json!({
            "assistant_id": "b26668ff-3f34-55c7-b4ab-d4b8c0897692",
            "multitask_strategy": "reject",
            "metadata": {"watchdesk_decision_id": "d-17", "watchdesk_after_run": read.runs[0].run_id},
            "command": {"resume": {"dcd398821b5d2e39b4b6625425aff1e9": value}},
        });
        assert_eq!(run(&read, Answer(value)), Ok(expected));
    }
    let passed = run(&at_breakpoint(), Accept).unwrap();
    assert_eq!((passed.get("input"), passed.get("command")), (Some(&Value::Null), None));
}

#[test]
fn each_shape_gets_its_own_words() {
    let args = json!({"order_id": "7", "amount_cents": 1});
    let edit = json!({"type": "edit", "edited_action": {"name": "issue_refund", "args": args}});
    for (verdict, middleware, inbox) in [
        (Approve, json!({"type": "approve"}), json!({"type": "accept", "args": null})),
        (Edit(args.clone()), edit, json!({"type": "edit", "args": {"action": "send_email", "args": args}})),
        (Reject(String::new()), json!({"type": "reject"}), json!({"type": "ignore", "args": null})),
        (Reject("No".into()), json!({"type": "reject", "message": "No"}), json!({"type": "ignore", "args": null})),
        (Respond("Hi".into()), json!({"type": "respond", "message": "Hi"}), json!({"type": "response", "args": "Hi"})),
    ] {
        let batched = sent(&parked("thread-hitl-batched"), Verdicts(vec![verdict.clone(), Approve]));
        assert_eq!(batched, json!({"decisions": [middleware, {"type": "approve"}]}));
        assert_eq!(sent(&parked("interrupts-hitl-per-call"), Verdicts(vec![verdict.clone()])), middleware);
        assert_eq!(sent(&parked("thread-agent-inbox"), Verdicts(vec![verdict])), json!([inbox]));
    }
}

#[test]
fn digits_and_invisible_characters_pass_untouched() {
    let text =
        "{\"account\":9007199254740993,\"huge\":123456789012345678901234567890,\"path\":\"a\u{202e}b\",\"rate\":1.10}";
    let args: Value = serde_json::from_str(text).unwrap();
    let read =
        asking(json!({"action_request": {"action": "pay\u{200b}", "args": args}, "config": {"allow_edit": true}}));
    let shown = only(&read).calls.remove(0).arguments;
    let edited = &sent(&read, Verdicts(vec![Edit(shown)]))[0]["args"];
    assert_eq!((edited["action"].as_str(), edited["args"].to_string().as_str()), (Some("pay\u{200b}"), text));
}

#[test]
fn a_decision_that_does_not_fit_is_not_sent() {
    let batched = parked("thread-hitl-batched");
    for (read, decision, says) in [
        (&batched, Verdicts(vec![Approve]), "exactly one verdict"),
        (&batched, Verdicts(vec![Approve; 3]), "exactly one verdict"),
        (&batched, Verdicts(vec![Approve, Edit(json!({}))]), "call 2"),
        (&batched, Verdicts(vec![Edit(json!([])), Approve]), "JSON object"),
        (&batched, Answer(json!({"decisions": []})), "kind of decision"),
        (&parked("thread-interrupted-text"), Accept, "kind of decision"),
        (&at_breakpoint(), Answer(json!("go")), "kind of decision"),
    ] {
        assert!(run(read, decision).unwrap_err().contains(says), "{says}");
    }
}

#[test]
fn nothing_is_sent_to_a_thread_that_has_moved_on() {
    let shown = only(&asking(json!("Refund 20?")));
    let busy = Snapshot { runs: vec![answer("r", "running", json!(1))], ..asking(json!("Refund 20?")) };
    for (read, says) in [(asking(json!("Refund 2000?")), "no longer"), (at_breakpoint(), "no longer"), (busy, "busy")] {
        assert!(resume(&read, &shown, &Answer(json!("yes")), "d-17").unwrap_err().contains(says));
    }
}

#[test]
fn only_an_earlier_run_that_settled_the_same_interrupt_overtakes() {
    let read = Snapshot { runs: vec![answer("first", "success", json!("bare, and long ago"))], ..asking(json!("?")) };
    let (key, ours, first) = (only(&read).key, ours(&read, Answer(json!(1))), read.runs[0].clone());
    let rival = |status| answer("rival", status, json!({&key: 2}));
    let found = |newer: &[Run], refused| delivery(&[newer, &read.runs].concat(), &key, "d-17", refused);
    assert_eq!(found(&[], false), NotFound);
    assert_eq!(found(&[rival("running")], false), Overtaken);
    assert_eq!(found(&[rival("success"), ours.clone()], false), Arrived);
    for (earlier, refused, expected) in [
        (rival("success"), false, Overtaken),
        (rival("error"), false, Overtaken),
        (rival("error"), true, Arrived),
        (rival("interrupted"), false, Arrived),
        (answer("sibling", "success", json!({"0".repeat(32): 2})), false, Arrived),
        (answer("bare", "success", json!({"city": "Ghent"})), false, Overtaken),
        (from(json!({"run_id": "new turn", "status": "success", "kwargs": {"input": {}}})), false, Overtaken),
    ] {
        assert_eq!(found(&[ours.clone(), earlier.clone()], refused), expected, "{earlier:?}");
    }

    let asked_again = Snapshot { runs: vec![rival("success"), first], ..read.clone() };
    assert_eq!(delivery(&asked_again.runs, &only(&asked_again).key, "d-17", false), NotFound);
}

#[test]
fn any_earlier_run_passes_a_breakpoint() {
    let read = at_breakpoint();
    let (key, ours, rival) = (only(&read).key, ours(&read, Accept), answer("rival", "success", Value::Null));
    let found = |newer: &[Run]| delivery(&[newer, &read.runs].concat(), &key, "d-17", false);
    assert_eq!(found(&[]), NotFound);
    assert_eq!(found(&[rival.clone(), ours.clone()]), Arrived);
    assert_eq!(found(&[ours, rival]), Overtaken);
}
