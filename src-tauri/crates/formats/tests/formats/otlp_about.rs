//! The user, tags, metadata and scores in each convention's spelling.

use serde_json::{Value, json};
use watchdesk_formats::otlp;
use watchdesk_model::about::About;
use watchdesk_model::marked::{self, Mask};
use watchdesk_model::{Class, Step};

use crate::reading::{attributes, step, step_with};

fn about(plain: Value) -> About {
    otlp::about(&step_with(plain)).own
}

fn scores(step: &Step) -> Value {
    otlp::about(step).own.scores.iter().map(|score| json!([score.name, score.number(), score.word()])).collect()
}

#[test]
fn every_convention_names_the_user_the_conversation_tags_and_metadata() {
    let forms = [
        json!({"user.id": "u-7", "session.id": "c-1", "tag.tags": ["a", "b"], "metadata": r#"{"plan": "pro"}"#}),
        json!({"tag.tags": ["a", "seq:step:1", "b"],
               "metadata": r#"{"user_id": "u-7", "thread_id": "c-1", "plan": "pro", "langgraph_step": 1}"#}),
        json!({"ai.telemetry.metadata.userId": "u-7", "ai.telemetry.metadata.threadId": "c-1",
               "ai.telemetry.metadata.tags": ["a", "b"], "ai.telemetry.metadata.plan": "pro"}),
        json!({"ai.settings.context.userId": "u-7", "ai.settings.context.sessionId": "c-1",
               "ai.settings.context.tags": ["a", "b"], "ai.settings.context.plan": "pro"}),
        json!({"traceloop.association.properties.user_id": "u-7", "traceloop.association.properties.chat_id": "c-1",
               "traceloop.association.properties.plan": "pro", "traceloop.association.properties.ls_provider": "x",
               "traceloop.span.kind": "workflow", "traceloop.entity.input": r#"{"inputs": {}, "tags": ["a", "b"]}"#}),
        json!({"langfuse.user.id": "u-7", "langfuse.session.id": "c-1", "langfuse.trace.tags": r#"["a","b"]"#,
               "langfuse.observation.metadata.plan": "free", "langfuse.trace.metadata.plan": "\"pro\""}),
        json!({"langsmith.trace.session_id": "project", "langsmith.metadata.user_id": "u-7", "langsmith.span.tags": "a, b",
               "langsmith.metadata.thread_id": "c-1", "langsmith.metadata.plan": "pro", "langsmith.metadata.LANGSMITH_X": 1}),
        json!({"user.id": "\"u-7\"", "session.id": "\"c-1\"", "tags": "['a', 'b']", "mlflow.traceTag.plan": "pro",
               "mlflow.traceTag.mlflow.traceName": "n"}),
        json!({"enduser.id": "u-7", "gen_ai.conversation.id": "c-1", "logfire.tags": ["a", "b"],
               "pydantic_ai.run.metadata.plan": "pro", "user.email": "other"}),
        json!({"agent_trace_id": "t", "group_id": "c-1", "metadata": r#"{"user_id": "u-7", "tags": "a,b", "plan": "pro"}"#}),
        json!({"lmnr.association.properties.user_id": "u-7", "lmnr.association.properties.session_id": "c-1",
               "lmnr.association.properties.tags": ["a", "b"], "lmnr.association.properties.metadata.plan": "pro"}),
        json!({"mastra.metadata.resourceId": "u-7", "mastra.metadata.threadId": "c-1", "mastra.tags": r#"["a","b"]"#,
               "mastra.metadata.plan": "pro"}),
        json!({"gen_ai.request.user": "u-7", "gcp.vertex.agent.session_id": "c-1", "braintrust.tags": ["a", "b"],
               "braintrust.metadata": r#"{"plan": "pro", "user_id": "None"}"#}),
    ];
    for form in forms {
        let step = step_with(form.clone());
        let found = otlp::about(&step).own;
        let conversation = step.span.unwrap().conversation_id.or(found.conversation_id);
        let read = json!([found.user_id, conversation, found.tags, found.metadata["plan"]]);
        assert_eq!(read, json!(["u-7", "c-1", ["a", "b"], "pro"]), "{form}");
        assert!(found.metadata.keys().all(|key| key == "plan" || key.to_lowercase().ends_with("id")), "{form}");
    }
}

#[test]
fn metadata_is_flat_and_holds_no_content() {
    let given =
        json!({"org": {"tier": "gold"}, "ab": [1, {"x": 2}], "env": "prod", "text": "x".repeat(2000), "no": null});
    let found = about(json!({"metadata": given.to_string(), "metadata_version": 2}));
    assert_eq!(json!(found.metadata), json!({"org.tier": "gold", "ab": [1], "env": "prod"}));
    assert_eq!(found.environment.as_deref(), Some("prod"));
}

#[test]
fn masks_stay_masks_and_text_cannot_become_one() {
    let mark = Mask::at_source(Class::Sensitive, "phone", "3f9a12").mark();
    let found = about(json!({"metadata": format!(r#"{{"phone": {mark}, "plan": "pro"}}"#)}));
    assert_eq!(json!(found.metadata), json!({"phone": mark, "plan": "pro"}));
    let imitation = format!("\"{}\"", mark.replace(marked::OPEN, "\\uFDD0"));
    assert_eq!(marked::masks(&about(json!({"user.id": imitation})).user_id.unwrap()).count(), 0);
}

#[test]
fn every_convention_gives_its_scores() {
    let gen_ai = json!({"gen_ai.evaluation.name": "help", "gen_ai.evaluation.score.value": 0.25, "gen_ai.evaluation.score.label": "bad"});
    let langwatch =
        json!({"json_encoded_event": r#"{"name": "help", "score": 0.25, "label": "bad", "passed": false}"#});
    let event = |name, plain: &Value| json!({"name": name, "attributes": attributes(plain.clone())});
    let twice = [event("gen_ai.evaluation.result", &gen_ai), event("gen_ai.evaluation.result", &gen_ai)];
    let labelled = [
        step(json!({"events": twice})),
        step(json!({"events": [event("langwatch.evaluation.custom", &langwatch)]})),
        step_with(gen_ai),
        step_with(json!({"eval.help.score": 0.25, "eval.help.label": "bad"})),
        step_with(json!({"trace.annotations.0.annotation.name": "help", "trace.annotations.0.annotation.score": 0.25,
                         "trace.annotations.0.annotation.label": "bad"})),
    ];
    labelled.iter().for_each(|step| assert_eq!(scores(step), json!([["help", 0.25, "bad"]]), "{step:?}"));
    for form in [
        json!({"logfire.feedback.name": "help", "help": 0.25}),
        json!({"braintrust.scores": r#"{"help": 0.25}"#}),
        json!({"scores": r#"{"help": {"name": "help", "value": 0.25, "reason": null}}"#}),
        json!({"eval.scorer.name": "help", "eval.scorer.score": 0.25}),
        json!({"gen_ai.eval.help": 0.25}),
    ] {
        assert_eq!(scores(&step_with(form.clone())), json!([["help", 0.25, null]]), "{form}");
    }
    assert_eq!(scores(&step_with(json!({"logfire.feedback.name": "ok", "ok": false}))), json!([["ok", 0.0, "false"]]));
    for form in [json!({"scores": [0.9, 0.8]}), json!({"gen_ai.evaluation.name": "help", "error.type": "timeout"})] {
        assert_eq!(scores(&step_with(form)), json!([]));
    }
}

#[test]
fn printed_messages_give_way_to_the_flattened_ones() {
    let call = step_with(json!({
        "openinference.span.kind": "LLM", "input.value": r#"{"messages": ["ChatMessage(role=<Role.USER: 'user'>, te..."]}"#,
        "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Any tandems?",
    }));
    assert_eq!(watchdesk_model::messages::request(&call.input.unwrap()).unwrap(), "Any tandems?");
}
