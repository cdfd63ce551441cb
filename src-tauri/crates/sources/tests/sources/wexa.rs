//! The Wexa mapping, on answers composed from its published fields.

use serde_json::{Value, json};
use watchdesk_model::request::Verb;
use watchdesk_model::{Execution, Status};
use watchdesk_sources::starting::HoldState;
use watchdesk_sources::wexa::wire::{Listing, Record};
use watchdesk_sources::wexa::{api_address, approval, delivery, fetched, hold_state, manifest};
use watchdesk_sources::{Delivery, Fetched, files};

const PARKED: &str = include_str!("../../../../../tests/fixtures/wexa/parked.json");

fn envelope() -> Value {
    serde_json::from_str(PARKED).unwrap()
}

fn record(value: &Value) -> Record {
    value.as_object().unwrap().clone()
}

fn changed(pointer: &str, to: Value) -> Fetched {
    let mut result = envelope()["result"].take();
    *result.pointer_mut(pointer).unwrap() = to;
    fetched(record(&result), Some("https://console.example")).unwrap()
}

fn imported(document: &Value) -> Result<Vec<Execution>, String> {
    let text = document.to_string();
    let first = files::read(text.as_bytes(), None).next().unwrap();
    first.map(|document| document.executions).map_err(|refused| refused.cause)
}

#[test]
fn a_status_keeps_its_word_and_only_a_parked_run_asks() {
    for (word, status) in [
        ("running", Status::Running),
        ("interop_pending", Status::InteropPending),
        ("COMPLETED", Status::Completed),
        ("failed", Status::Failed),
        ("canceled", Status::Cancelled),
        ("cancelled", Status::Cancelled),
        ("ready", Status::Unknown),
    ] {
        let Fetched { execution, asks } = changed("/status", word.into());
        assert_eq!((execution.status, execution.source_status.as_deref()), (status, Some(word)));
        assert_eq!(asks.unwrap().len(), usize::from(status == Status::InteropPending), "{word}");
    }
}

#[test]
fn a_conclusion_is_prose_even_when_it_reads_as_json() {
    let execution = changed("/conclusion", r#"{"a": 1}"#.into()).execution;
    assert_eq!((execution.conclusion.as_deref(), execution.output), (Some(r#"{"a": 1}"#), None));
    assert_eq!((execution.started_at, execution.cost), (None, None));
}

#[test]
fn the_time_limit_follows_the_mechanism() {
    for (mechanism, seconds, limit) in [
        (json!("mcp_elicitation"), Some(180), "At most 3 minutes"),
        (json!("a2a_pending"), None, "No limit"),
        (json!("pigeon"), None, "Not known for pigeon"),
        (Value::Null, None, "Not known"),
    ] {
        let ask = changed("/waiting_on_external_agent/question_mechanism", mechanism).asks.unwrap().remove(0);
        assert_eq!((ask.at_most_s, ask.is_answerable(), ask.verbs.len()), (seconds, false, 0));
        assert!(ask.facts[0].1.starts_with(limit), "{:?}", ask.facts);
        assert_eq!(ask.elsewhere_url.as_deref(), Some("https://console.example"));
    }
    assert_eq!(changed("/waiting_on_external_agent", Value::Null).asks.unwrap().len(), 1);
}

#[test]
fn every_saved_form_is_the_same_execution() {
    let mcp = json!({"content": [{"type": "text", "text": PARKED}], "isError": false});
    let bare = imported(&envelope()["result"]).unwrap();
    assert_eq!(bare[0].id, "3b8f6a12-9c04-4d7e-a5b1-6e2d0c9f4a88");
    assert_eq!(bare[0].input.as_ref().unwrap()["input_variables"].to_string(), r#"{"order":9007199254740993}"#);
    let listed = json!({"lifecycle_id": "qlc_1", "result": {"executions": [envelope()["result"]]}});
    for form in [json!({"jsonrpc": "2.0", "id": 1, "result": mcp}), mcp, envelope(), listed] {
        assert_eq!(imported(&form).unwrap(), bare, "{form}");
    }
}

#[test]
fn a_saved_answer_without_an_execution_says_what_it_is() {
    for (document, cause) in [
        (json!({"error": "not_found", "error_description": "no such run"}), "a call that failed"),
        (json!({"content": [{"type": "text", "text": "denied"}], "isError": true}), "a call that failed"),
        (json!({"approval": {"approval_id": "apr_1", "resume_token": "rtok_1"}}), "held for approval"),
        (json!({"content": [{"type": "text", "text": &PARKED[..60]}]}), "not the whole JSON"),
        (json!({"lifecycle_id": "qlc_1", "result": {"agents": []}}), "holds no execution"),
        (json!({"execution_id": "e"}), "`status` is missing"),
    ] {
        let refused = imported(&document).unwrap_err();
        assert!(refused.contains(cause), "{document}: {refused}");
    }
    let own = imported(&json!({"id": "mine", "status": "completed", "execution_id": "theirs"})).unwrap();
    assert_eq!(own[0].id, "mine");
}

#[test]
fn a_list_is_taken_only_where_it_holds_executions() {
    let row = json!({"execution_id": "a"});
    let read = |result: Value| Listing::of(&result).map(|list| (list.rows.len(), list.next));
    assert_eq!(read(json!([row])), Some((1, None)));
    assert_eq!(read(json!({"tags": [], "items": [row], "next_cursor": ""})), Some((1, None)));
    assert_eq!(read(json!({"items": [], "next_page": 2})), Some((0, Some(json!({"page": 2})))));
    assert_eq!(read(json!({"tags": [], "items": [{"uuid": "a"}]})), None);
    assert_eq!(read(json!({"count": 3})), None);
}

#[test]
fn a_manifest_needs_all_three_keys() {
    let whole = json!({"flow": {}, "agents": [], "wiring": []});
    assert_eq!(manifest(&json!({"input_data": {}, "output_data": whole})), Some(&whole));
    assert_eq!(manifest(&whole), Some(&whole));
    assert_eq!(manifest(&json!({"input_data": whole, "output_data": {"flow": {}, "agents": []}})), None);
    assert_eq!(manifest(&json!("flow agents wiring")), None);
}

#[test]
fn an_approval_is_open_until_it_is_settled() {
    let row = |status: &str| record(&json!({"id": "apr_1", "tool": "run-agent", "status": status, "extra": 7}));
    let pending = approval(&row("pending"), None).unwrap();
    assert_eq!(pending.calls[0].verbs, [Verb::Approve, Verb::Reject]);
    assert_eq!(pending.calls[0].arguments, Value::from(row("pending")));
    assert!(approval(&row("overdue"), None).is_some_and(|ask| ask.is_answerable() && ask.warning.is_some()));
    assert!(approval(&row("escalated"), None).is_some_and(|ask| !ask.is_answerable()));
    for status in ["approved", "rejected", "expired", "consumed"] {
        assert_eq!(approval(&row(status), None), None);
    }
    assert_eq!(hold_state(Some(&row("overdue"))), HoldState::Waiting);
    assert_eq!(hold_state(Some(&row("approved"))), HoldState::Approved);
    let used = record(&json!({"status": "approved", "consumed": true}));
    assert!(matches!(hold_state(Some(&used)), HoldState::Over(_)));
}

#[test]
fn a_decision_arrived_only_if_its_user_and_its_verdict_are_on_record() {
    for (status, by, approved, outcome) in [
        ("approved", json!("me"), Some(true), Delivery::Arrived),
        ("consumed", json!("me"), Some(true), Delivery::Arrived),
        ("rejected", json!("me"), Some(true), Delivery::Overtaken),
        ("approved", json!("other"), Some(true), Delivery::Overtaken),
        ("approved", json!("me"), None, Delivery::NotFound),
        ("approved", Value::Null, Some(true), Delivery::NotFound),
        ("pending", Value::Null, Some(true), Delivery::NotFound),
    ] {
        let row = record(&json!({"status": status, "decided_by": by}));
        assert_eq!(delivery(&row, Some("me"), approved), outcome, "{row:?}");
    }
}

#[test]
fn the_api_must_be_on_the_origin_that_was_entered() {
    let workspace = "https://fabric.example".parse().unwrap();
    assert_eq!(api_address("https://fabric.example/gw/v1", &workspace).unwrap().path(), "/gw/v1");
    for other in ["https://api.example/v1", "http://fabric.example/v1", "https://fabric.example:8443/v1"] {
        assert!(api_address(other, &workspace).unwrap_err().message.contains(&format!("enter {other} as")));
    }
    for unusable in ["", "ftp://fabric.example", "https://user:secret@api.example/v1"] {
        assert!(api_address(unusable, &workspace).unwrap_err().message.contains("no usable address"));
    }
}

#[test]
fn the_agent_type_is_wexas_word_for_what_ran() {
    let agent_type = |fields: Value| fetched(record(&fields), None).unwrap().execution.agent_type.unwrap();
    assert_eq!(agent_type(envelope()["result"].take()), "agentflow");
    assert_eq!(agent_type(json!({"execution_id": "a", "status": "running", "process_flow_id": "p"})), "process_flow");
    assert_eq!(agent_type(json!({"execution_id": "a", "status": "running", "agent_type": "external"})), "external");
}
