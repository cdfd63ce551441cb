//! What a list row shows of what was asked and what came back.

use serde_json::json;
use watchdesk_console::Encoding;

use crate::leaks::configure;
use crate::support::{Desk, fixture, span, utc};

#[test]
fn a_run_shows_its_words_or_else_its_data_and_never_its_instructions() {
    let said = |role: &str, content: &str| json!({"role": role, "content": content});
    let chat = json!([said("system", "Be brief"), said("user", "Where is it?"), said("assistant", "In  the\npost.")]);
    let cases = [
        (json!({"messages": chat}), [Some("Where is it?"), Some("In the post.")]),
        (json!({"subject": "Order 7", "input": "Why?", "output": "x", "conclusion": "Late."}), [None, Some("Late.")]),
        (
            json!({"input": {"order": 7, "at": ["a"]}, "output": {"ok": true}}),
            [Some("order: 7, at: [a]"), Some("ok: true")],
        ),
        (json!({"input": [said("system", "Be brief")], "output": [said("user", "Hello")]}), [None, None]),
    ];
    let desk = Desk::new();
    for (mut run, expected) in cases {
        (run["id"], run["status"]) = (json!("run"), json!("completed"));
        desk.push(run);
        let row = desk.rows("").remove(0);
        assert_eq!([row.input_preview.as_deref(), row.output_preview.as_deref()], expected);
    }
}

#[test]
fn real_traces_show_the_start_of_their_conclusion() {
    let desk = Desk::new();
    for name in ["langgraph-openllmetry", "openai-agents-openinference", "vercel-ai-6", "mlflow-tracing"] {
        desk.ingest.push_otlp(&std::fs::read(fixture(&format!("otlp/{name}.json"))).unwrap(), Encoding::Json).unwrap();
    }
    for row in desk.rows("") {
        let conclusion = desk.browse.execution(&row.id).unwrap().conclusion.unwrap();
        assert_eq!(row.output_preview, watchdesk_model::inline::text(&conclusion));
    }
}

#[test]
fn an_answer_is_masked_when_a_later_span_or_rule_gives_its_value_away() {
    let desk = Desk::new();
    desk.push_spans("shop", &[span(1, None, json!({"output.value": "It is xk29fjw0qpz7, for zq-plover."}))]);
    assert!(desk.holds("xk29fjw0qpz7"));
    desk.push_spans("shop", &[span(2, Some(1), json!({"input.value": {"password": "xk29fjw0qpz7"}}))]);
    assert!(!desk.holds("xk29fjw0qpz7"));
    configure(&desk, "[[masking.rules]]\npattern = 'zq-[a-z]+'");
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    let answer = desk.rows("").remove(0).rendered().output_preview.unwrap();
    assert!(answer.starts_with("It is [masked:") && !desk.holds("plover"), "{answer}");
}
