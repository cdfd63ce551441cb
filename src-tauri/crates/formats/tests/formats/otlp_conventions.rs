//! Shapes that are not among the captures.

use serde_json::{Value, json};
use watchdesk_model::StepKind::{Agent, Guardrail, Model, Other, Retrieval, Tool, Transfer};
use watchdesk_model::{Risk, Status, messages};

use crate::reading::{attributes, decode_span, paths, step, step_with};

fn event(name: &str, plain: Value) -> Value {
    json!({"name": name, "attributes": attributes(plain)})
}

#[test]
fn the_kind_is_decided_per_span() {
    let tool = |name, arguments| json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.arguments": arguments});
    let cases = [
        (json!({"gen_ai.operation.name": "invoke_workflow"}), Agent),
        (json!({"gen_ai.operation.name": "create_agent", "gen_ai.request.model": "m"}), Other),
        (json!({"gen_ai.operation.name": "embeddings"}), Model),
        (json!({"gen_ai.operation.name": "retrieval"}), Retrieval),
        (json!({"gen_ai.operation.name": "run_tool", "traceloop.span.kind": "tool"}), Tool),
        (json!({"gen_ai.operation.name": "cycle", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 5}), Other),
        (json!({"gen_ai.request.model": "m", "gen_ai.agent.name": "a"}), Other),
        (json!({"gen_ai.request.model": "m", "gen_ai.usage.prompt_tokens": 5}), Model),
        (json!({"gen_ai.tool.name": "t"}), Tool),
        (json!({"llm.request.type": "completion"}), Model),
        (json!({"openinference.span.kind": "GUARDRAIL"}), Guardrail),
        (json!({"ai.operationId": "ai.embed"}), Other),
        (json!({"ai.operationId": "ai.embedMany.doEmbed"}), Model),
        (json!({"mlflow.spanType": "\"WORKFLOW\""}), Other),
        (json!({"langfuse.observation.type": "retriever"}), Retrieval),
        (json!({"http.request.method": "GET"}), Other),
        (tool("transfer_to_agent", json!({"agent_name": "billing"})), Transfer),
        (tool("transfer_to_savings", json!({"amount": 20})), Tool),
    ];
    for (plain, kind) in cases {
        assert_eq!(step_with(plain.clone()).kind, kind, "{plain}");
    }
    let failed_call = attributes(json!({"gen_ai.system": "openai", "gen_ai.request.model": "m"}));
    let failed_call = step(json!({"attributes": failed_call, "status": {"code": 2}}));
    assert_eq!((failed_call.kind, failed_call.input_tokens), (Model, None));
}

#[test]
fn messages_in_events_become_input_and_output() {
    let events = [
        event("gen_ai.system.message", json!({"content": "Be brief."})),
        event("gen_ai.user.message", json!({"content": [{"text": "Rain?"}]})),
        event("first_token", json!({})),
        event("gen_ai.choice", json!({"message": [{"text": "No."}], "finish_reason": "end_turn"})),
    ];
    let model = step(json!({"attributes": attributes(json!({"gen_ai.request.model": "m"})), "events": events}));
    assert_eq!((model.kind, &model.attributes["otel.events"]), (Model, &json!([{"name": "first_token"}])));
    assert_eq!(messages::request(&model.input.unwrap()).unwrap(), "Rain?");
    assert_eq!(messages::answer(&model.output.unwrap()).unwrap(), "No.");

    let events = [
        event("gen_ai.tool.message", json!({"role": "tool", "content": {"city": "Bern"}})),
        event("gen_ai.choice", json!({"message": "dry"})),
    ];
    let plain = json!({"gen_ai.operation.name": "execute_tool"});
    let tool = step(json!({"name": "execute_tool weather", "attributes": attributes(plain), "events": events}));
    assert_eq!((&*tool.name, tool.input, tool.output), ("weather", Some(json!({"city": "Bern"})), Some(json!("dry"))));

    let oldest = step(json!({"events": [event("gen_ai.content.prompt", json!({"gen_ai.prompt": "Hi"}))]}));
    assert_eq!(oldest.input, Some(json!("Hi")));
}

#[test]
fn flattened_messages_are_moved_in_the_order_of_their_numbers() {
    let step = step_with(json!({
        "gen_ai.prompt.10.role": "user", "gen_ai.prompt.10.content": "later", "gen_ai.prompt.2.content": "earlier",
        "gen_ai.prompt.name": "greeting", "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "f",
    }));
    assert_eq!(step.input.unwrap(), json!([{"content": "earlier"}, {"role": "user", "content": "later"}]));
    assert_eq!(step.output.unwrap(), json!([{"tool_calls": [{"function": {"name": "f"}}]}]));
    assert_eq!(json!(step.attributes), json!({"gen_ai.prompt.name": "greeting"}));
}

#[test]
fn json_in_strings_is_opened_or_stays_text() {
    let input = |text: &str| step_with(json!({"input.value": text})).input.unwrap();
    assert_eq!(input(&json!(r#"{"n":1.10}"#).to_string()).to_string(), r#"{"n":1.10}"#);
    let deep = "[".repeat(101) + &"]".repeat(101);
    for text in ["{\"cut\": \"sho", "{'a': 1}", "007", &deep] {
        assert_eq!(input(text), text);
    }
    assert_eq!(step_with(json!({"mlflow.spanOutputs": "42"})).output, Some(json!(42)));
}

#[test]
fn usage_is_read_once_in_any_spelling() {
    let cases = [
        json!({"gen_ai.usage.input_tokens": 7, "gen_ai.usage.prompt_tokens": 7, "gen_ai.usage.output_tokens": "3"}),
        json!({"ai.usage.promptTokens": 7, "ai.usage.completionTokens": 3}),
        json!({"langfuse.observation.usage_details": {"input": 7, "output": 3}}),
    ];
    for step in cases.map(step_with) {
        assert_eq!((step.input_tokens, step.output_tokens, step.cached_tokens), (Some(7), Some(3), None));
    }
    assert_eq!(step_with(json!({"langfuse.observation.cost_details": {"total": 0.5}})).cost, Some(0.5));
}

#[test]
fn failures_pauses_and_handled_exceptions_are_told_apart() {
    let thrown = |class: &str, code: u8| {
        let events = [event("exception", json!({"exception.type": class, "exception.message": "why"}))];
        let plain = json!({"openinference.span.kind": "TOOL"});
        let step = step(json!({"attributes": attributes(plain), "events": events, "status": {"code": code}}));
        (step.status, step.error, step.span.unwrap().paused)
    };
    assert_eq!(thrown("KeyError", 2), (Status::Failed, Some("KeyError: why".into()), false));
    assert_eq!(thrown("KeyError", 0), (Status::Completed, None, false));
    assert_eq!(thrown("langgraph.errors.GraphInterrupt", 2), (Status::AwaitingApproval, None, true));
    assert_eq!(thrown("langgraph.errors.ParentCommand", 2), (Status::Completed, None, false));
    let level = step_with(json!({"langfuse.observation.level": "ERROR", "langfuse.observation.status_message": "why"}));
    assert_eq!((level.status, level.error), (Status::Failed, Some("why".into())));
    assert_eq!(step_with(json!({"error.type": "timeout"})).status, Status::Failed);
    assert!(!step_with(json!({"final_result": {"approvals": ["granted"]}})).span.unwrap().paused);
}

#[test]
fn only_a_declared_name_is_the_agent() {
    assert_eq!(step_with(json!({"openinference.span.kind": "AGENT"})).span.unwrap().agent, None);
    assert_eq!(step_with(json!({"gen_ai.workflow.name": "w"})).span.unwrap().agent.unwrap(), "w");
}

#[test]
fn a_classification_follows_its_attribute() {
    let follow = |path: &str| {
        let step = step_with(json!({
            "input.value": {"card": 1}, "gen_ai.completion.0.content": "x", "user.id": "u", "cut": "{\"a\": \"b",
            "watchdesk.classifications": [{"path": path, "class": "secret"}],
        }));
        paths(&step.classifications).join(" ")
    };
    assert_eq!(follow("/input/card"), "/input/card");
    assert_eq!(follow("/attributes/input.value/card"), "/input/card");
    assert_eq!(follow("attributes.user.id"), "/attributes/user.id");
    assert_eq!(follow("/attributes/gen_ai.completion.0.content"), "/output");
    assert_eq!(follow("/attributes/cut/a"), "/attributes/cut");
    assert_eq!(follow("/attributes"), "/attributes /input /output");
}

#[test]
fn annotations_and_risk_are_read_and_never_fail_open() {
    let visibility = json!({"$.card": "forbidden"});
    let step = step_with(
        json!({"input_agent_visibility": visibility, "watchdesk.tool.risk": "HIGH", "input.value": "{\"card\": \"12"}),
    );
    assert_eq!((&*step.input_agent_visibility[0].path, step.risk), ("/card", Some(Risk::High)));
    assert_eq!(paths(&step.classifications), ["/input"]);
    for key in ["input_agent_visibility", "watchdesk.classifications"] {
        let (kept, refused) = decode_span(json!({"attributes": attributes(json!({key: "[{\"path\": \"/a"}))}));
        assert!(kept.is_empty() && refused[0].cause.contains(key));
    }
}
