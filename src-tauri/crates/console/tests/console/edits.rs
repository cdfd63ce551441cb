//! An edit must fit its tool's schema.

use serde_json::{Value, json};
use watchdesk_console::view::{Draft, Form, VerdictDraft};
use watchdesk_model::request::{Ask, Collected, Decision, RequestState, Verdict};

use crate::inbox::Window;
use crate::people::{EMAIL, failure};
use crate::scripted_source::{approval, parked, seen};
use crate::support::utc;

fn call(arguments: Value, properties: Value) -> Ask {
    let mut ask = approval("call", &[("refund", arguments)]);
    ask.calls[0].schema = Some(json!({"type": "object", "properties": properties, "required": ["amount"]}));
    ask
}

fn edit(arguments: Value) -> Draft {
    Draft::Verdicts { verdicts: vec![VerdictDraft::Edit { json: arguments.to_string() }] }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_that_does_not_fit_is_refused_at_its_field() {
    let request = parked(call(json!({"amount": 20}), json!({"amount": {"type": "integer", "maximum": 100}})));
    let window = Window::open().await;
    let row = window.parks(&request);
    assert!(matches!(window.inbox.request_form(&row.id, Some(0)).unwrap(), Some(Form::Drawn { .. })));
    for wrong in [json!({"amount": "lots", "amuont": 9999}), json!({"amount": 101}), json!({"amuont": 5})] {
        let problems = window.inbox.review(&row.id, &edit(wrong.clone())).unwrap().problems;
        assert_eq!((problems.len(), problems[0].call, &*problems[0].path), (1, Some(0), "/amount"), "{wrong}");
        assert!(failure(window.inbox.decide(utc(), seen(&row), edit(wrong), true).await).contains("/amount"));
    }
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Open);
    window.inbox.decide(utc(), seen(&row), edit(json!({"amount": 100})), true).await.unwrap();
    let sent = Decision::Verdicts(vec![Verdict::Edit(json!({"amount": 100}))]);
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Decision(sent));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mask_that_is_moved_is_checked_with_its_value_put_back() {
    let window = Window::open().await;
    let ask = call(json!({"amount": 20, "to": EMAIL}), json!({"amount": {"type": "integer"}}));
    let row = &window.asks(vec![ask]).await[0];
    let shown: Value = serde_json::from_str(&window.inbox.request(&row.id).unwrap().calls[0].json).unwrap();
    let after = window.inbox.decide(utc(), seen(row), edit(json!({"amount": shown["to"]})), true).await.unwrap();
    assert_eq!((after.state, window.effects().len()), (RequestState::Open, 0));
    assert!(after.note.unwrap().contains("does not fit the schema"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_argument_that_the_schema_calls_a_password_is_a_secret_before_and_after_an_edit() {
    let fields = json!({"amount": {"type": "integer"}, "door": {"type": "string", "format": "password"}});
    let (window, request) = (Window::open().await, parked(call(json!({"amount": 1, "door": "old-word"}), fields)));
    let (row, draft) = (window.parks(&request), edit(json!({"amount": 1, "door": "new-word"})));
    assert!(!json!(window.inbox.review(&row.id, &draft).unwrap()).to_string().contains("-word"));
    window.inbox.decide(utc(), seen(&row), draft, true).await.unwrap();
    assert!(!window.holds("old-word") && !window.holds("new-word"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approval_with_a_broken_schema_is_refused() {
    let request = parked(call(json!({}), json!({"amount": {"type": "whole"}})));
    assert!(failure(Window::open().await.inbox.park(&request)).contains("not a valid JSON Schema"));
}
