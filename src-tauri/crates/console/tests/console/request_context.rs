//! What a card says of the run before its request, and of earlier requests for its tool.

use serde_json::{Value, json};
use watchdesk_console::view::RequestContext;
use watchdesk_model::provenance::RecordGap;
use watchdesk_model::request::{Parked, RequestId, Verb};

use crate::inbox::Window;
use crate::people::EMAIL;
use crate::scripted_source::{approval, approve, parked, reject, seen};
use crate::support::{Desk, TRACE, span, utc};

impl Desk {
    fn asks_for(&self, run: &str, tool: &str, arguments: Value) -> RequestId {
        let key = format!("{run} {}", self.inbox.inbox(false).unwrap().len());
        self.inbox
            .park(&Parked { execution_id: Some(run.into()), ..parked(approval(&key, &[(tool, arguments)])) })
            .unwrap();
        self.inbox.inbox(false).unwrap().pop().unwrap().id
    }

    fn context_for(&self, run: &str, tool: &str, arguments: Value) -> RequestContext {
        self.inbox.request_context(&self.asks_for(run, tool, arguments)).unwrap()
    }
}

/// Such as `/order tool lookup s2`.
fn origins(context: &RequestContext) -> Vec<String> {
    let each = context.values.iter().map(|value| {
        let first =
            value.first.iter().flat_map(|at| [Some(at.speaker.to_string()), at.name.clone(), at.step_id.clone()]);
        let words = first.flatten().reduce(|all, word| format!("{all} {word}"));
        format!("{} {}", value.path, words.unwrap_or_else(|| value.finding.to_string()))
    });
    each.collect()
}

fn tool(id: &str, name: &str, input: Value, output: Value) -> Value {
    json!({"id": id, "kind": "tool", "name": name, "status": "completed", "input": input, "output": output})
}

fn model(id: &str, input: &Value, words: &str, call: Option<(&str, &Value)>) -> Value {
    let calls = Vec::from_iter(call.map(|(name, arguments)| json!({"id": id, "name": name, "arguments": arguments})));
    let output = json!({"role": "assistant", "content": words, "tool_calls": calls});
    json!({"id": id, "kind": "model", "name": "chat", "status": "completed", "input": input, "output": output})
}

#[test]
fn each_value_is_traced_to_its_first_appearance_before_the_call() {
    let desk = Desk::new();
    let turn = |id: &str, day: u8, steps: Value| {
        let started_at = format!("2026-03-0{day}T10:00:00Z");
        desk.push(
            json!({"id": id, "status": "completed", "conversation_id": "c", "started_at": started_at, "steps": steps}),
        );
    };
    let refund = json!({
        "order": 1042, "amount": 49.9, "currency": "EUR", "notify": [{"to": EMAIL.to_uppercase()}], "code": "R7",
        "depot": "harbour", "reason": "goodwill", "iban": "to be invented", "urgent": true,
    });
    let chat = json!([
        {"role": "system", "content": "Refund in EUR."}, {"role": "user", "content": format!("Refund 1042 to {EMAIL}")},
    ]);
    turn("earlier", 1, json!([tool("e1", "depots", json!({}), json!(["Harbour"]))]));
    turn("later", 3, json!([tool("l1", "accounts", json!({}), json!("to be invented"))]));
    turn(
        "run",
        2,
        json!([
            model("s1", &chat, "Looking.", Some(("lookup", &json!({"order": 1042, "code": "R7"})))),
            tool("s2", "lookup", json!({"order": 1042, "code": "R7"}), json!({"paid": "49.90", "code": "R7"})),
            model("s3", &chat, "This is goodwill.", Some(("refund", &refund))),
            tool("s4", "refund", refund.clone(), json!({"done": refund})),
            model("s5", &chat, "Paid to be invented.", None),
        ]),
    );
    let context = desk.context_for("run", "refund", refund);
    assert_eq!(
        origins(&context),
        [
            "/order person s1",
            "/amount tool lookup s2",
            "/currency system s1",
            "/notify/0/to person s1",
            "/code model s1",
            "/depot tool depots e1",
            "/reason model s3",
            "/iban nowhere",
            "/urgent plain",
        ]
    );
    assert!(context.asked[0].text.starts_with("Refund 1042 to") && !json!(context).to_string().contains(EMAIL));
    assert_eq!(context.last_words.unwrap().text, "This is goodwill.");
    assert_eq!(context.results.last().unwrap().place.name.as_deref(), Some("lookup"));
}

#[test]
fn what_cannot_be_seen_is_unknown_and_not_nowhere() {
    let desk = Desk::new();
    let said = |id: &RequestId| {
        let context = desk.inbox.request_context(id).unwrap();
        (context.gap, origins(&context).join(", "))
    };
    let early = desk.asks_for("run", "pay", json!({"to": "Acme"}));
    assert_eq!(said(&early), (Some(RecordGap::NotArrived), "/to unknown".into()));
    desk.push(json!({"id": "run", "status": "running", "steps": [tool("s1", "lookup", json!({}), json!("Other"))]}));
    assert_eq!(said(&early), (Some(RecordGap::NoContent), "/to unknown".into()));
    desk.push(json!({"id": "run", "status": "running", "input": "Pay the invoice"}));
    assert_eq!(said(&early), (None, "/to nowhere".into()));

    desk.push_spans("desk", &[span(2, Some(1), json!({"openinference.span.kind": "LLM", "input.value": "Pay it"}))]);
    let orphaned = desk.asks_for(TRACE, "pay", json!({"to": "Acme"}));
    assert_eq!(said(&orphaned), (Some(RecordGap::Partial), "/to unknown".into()));
    // The root ends only after the decision. The prompt of the call itself is enough.
    let call = json!({"type": "tool_call", "id": "c1", "name": "pay", "arguments": {"to": "Acme"}});
    let chat = json!({
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "Pay it"}]}],
        "gen_ai.output.messages": [{"role": "assistant", "parts": [call]}],
    });
    desk.push_spans("desk", &[span(4, Some(1), chat)]);
    assert_eq!(said(&orphaned), (None, "/to nowhere".into()));

    let steps: Vec<_> =
        (0..2400).map(|at| tool(&format!("s{at}"), "read", json!({}), json!(format!("page{at}")))).collect();
    desk.push(json!({"id": "long", "status": "running", "input": "Read it all", "steps": steps}));
    let long = desk.asks_for("long", "pay", json!(["page3", "page700", "page2399"]));
    assert_eq!(said(&long), (Some(RecordGap::TooLong), "/0 tool read s3, /1 unknown, /2 tool read s2399".into()));
}

#[test]
fn an_earlier_call_with_the_same_arguments_is_not_the_one_that_waits() {
    let (desk, pay) = (Desk::new(), json!({"to": "Acme"}));
    let steps = json!([
        tool("s1", "pay", pay.clone(), json!("Acme is not known yet")),
        tool("s2", "add_payee", json!({}), json!("added")),
        {"id": "s3", "kind": "tool", "name": "pay", "status": "awaiting_approval", "input": pay},
    ]);
    desk.push(json!({"id": "run", "status": "running", "input": "Pay the invoice", "steps": steps}));
    let context = desk.context_for("run", "pay", pay);
    assert_eq!((origins(&context), context.results.len()), (vec!["/to call pay s1".to_owned()], 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_card_tells_how_the_same_tool_was_decided_at_the_same_server() {
    let window = Window::open().await;
    let held = |key: &str, server: &str, tool: &str| {
        window.inbox.park_for_gate(server, &parked(approval(key, &[(tool, json!({"n": key}))]))).unwrap();
        window.inbox.inbox(false).unwrap().pop().unwrap()
    };
    for (key, server, tool, draft) in [
        ("a", "crm", "refund", approve()),
        ("b", "crm", "refund", reject()),
        ("c", "crm", "refund_all", approve()),
        ("d", "files", "refund", approve()),
    ] {
        window.inbox.decide(utc(), seen(&held(key, server, tool)), draft, false).await.unwrap();
    }
    window.inbox.withdraw("desk", "b").unwrap().unwrap();
    let row = held("e", "crm", "refund");
    let recent = window.inbox.recent_requests(&row.id).unwrap().remove(0).requests;
    let decided: Vec<_> = recent.iter().map(|one| (one.verb.unwrap(), one.arguments.as_deref().unwrap())).collect();
    assert_eq!(decided, [(Verb::Reject, "n: b"), (Verb::Approve, "n: a")]);
    assert_eq!(window.inbox.request_context(&row.id).unwrap().gap, Some(RecordGap::Gate));
}
