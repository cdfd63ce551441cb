use serde_json::{Value, json};
use watchdesk_model::{Status, Summary, trace};

use crate::harness::{Desk, JSON, PROTOBUF, fixture, fixtures};

fn expectations() -> Vec<Value> {
    let paths = std::fs::read_dir(fixtures().join("otlp")).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.to_string_lossy().ends_with(".expected.json"));
    let all: Vec<_> = paths.map(|path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()).collect();
    assert_eq!(all.len(), 8);
    all
}

fn agent_type(capture: &str) -> &'static str {
    let frameworks = ["langgraph", "openai-agents", "pydantic-ai", "vercel-ai"];
    // The Langfuse and MLflow captures trace plain functions.
    frameworks.into_iter().find(|framework| capture.starts_with(framework)).unwrap_or("agent")
}

fn check(desk: &Desk, expected: &Value) {
    let (rows, name) = (desk.rows(), &expected["requests"][0]);
    let sum = |of: fn(&Summary) -> u64| rows.iter().map(of).sum::<u64>();
    let outcome = |row: &Summary| match row.status {
        Status::Completed => "ok",
        Status::Failed => "error",
        _ => "unfinished",
    };
    let found = json!({
        "trace_ids": rows.iter().map(|row| &row.external_id).collect::<Vec<_>>(),
        "trace_statuses": rows.iter().map(outcome).collect::<Vec<_>>(),
        "spans": sum(|row| row.step_count.into()),
        "model_calls": sum(|row| row.model_calls.into()),
        "tool_calls": sum(|row| row.tool_calls.into()),
        "input_tokens": sum(|row| row.input_tokens.unwrap()),
        "output_tokens": sum(|row| row.output_tokens.unwrap()),
        "model": rows[0].model,
        "conversation_id": rows[0].conversation_id,
    });
    for (key, value) in found.as_object().unwrap() {
        assert_eq!(*value, expected[key], "{key} of {name}");
    }
    assert_eq!(json!(rows[0].agent), expected["agents"][0], "{name}");
    for (index, row) in rows.iter().enumerate() {
        assert_eq!(row.agent_type.as_deref(), Some(agent_type(name.as_str().unwrap())), "{name}");
        let shown = desk.console.exports.rendered(&row.id).unwrap().json().unwrap().to_string();
        assert_eq!(shown.contains(trace::PAUSED), expected["paused_for_approval"]["trace_index"] == index, "{name}");
        for value in expected["sensitive_values"].as_array().unwrap() {
            assert!(!shown.contains(value.as_str().unwrap()), "{name} shows a sensitive value");
        }
    }
}

#[test]
fn each_capture_gives_its_totals_in_either_encoding_in_any_order_and_twice() {
    for expected in expectations() {
        let mut requests: Vec<_> = expected["requests"].as_array().unwrap().iter().collect();
        for encodings in [[("pb", PROTOBUF), ("json", JSON)], [("json", JSON), ("pb", PROTOBUF)]] {
            let desk = Desk::start();
            for (extension, content_type) in encodings {
                for request in &requests {
                    let body = fixture(&format!("otlp/{}.{extension}", request.as_str().unwrap()));
                    assert_eq!(desk.post("/v1/traces", &[content_type], &body).status, 200);
                }
                check(&desk, &expected);
            }
            requests.reverse();
        }
    }
}

#[test]
fn spans_that_arrive_one_by_one_root_first_give_the_same_totals() {
    for expected in expectations() {
        let desk = Desk::start();
        for name in expected["requests"].as_array().unwrap().iter().rev() {
            let request: Value =
                serde_json::from_slice(&fixture(&format!("otlp/{}.json", name.as_str().unwrap()))).unwrap();
            for entry in request["resourceSpans"].as_array().unwrap() {
                let scopes = entry["scopeSpans"].as_array().unwrap();
                let alone = |scope: &Value| -> Vec<_> {
                    let spans = scope["spans"].as_array().unwrap().iter();
                    spans.map(|span| json!({"scope": scope["scope"], "spans": [span]})).collect()
                };
                for scope in scopes.iter().flat_map(alone).rev() {
                    let one = json!({"resourceSpans": [{"resource": entry["resource"], "scopeSpans": [scope]}]});
                    assert_eq!(desk.post("/v1/traces", &[JSON], one.to_string().as_bytes()).status, 200);
                }
            }
        }
        check(&desk, &expected);
    }
}
