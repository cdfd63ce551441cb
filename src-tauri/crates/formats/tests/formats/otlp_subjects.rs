//! Which step's input gives a run its subject.

use serde_json::{Value, json};
use watchdesk_model::{Outline, exchange};

use crate::traces::{Span, agent, chat, decoded, span, tree_of};

const QUESTION: &str = "Is it in stock?";

fn subject(spans: &[Span]) -> Option<String> {
    let trace = decoded(spans);
    let input = |of: &Outline| Ok::<_, ()>(trace.steps.iter().find(|step| step.id == of.id).cloned().map(Into::into));
    exchange::subject(&tree_of(&trace), &Default::default(), input).unwrap()
}

fn given(input: Value) -> Value {
    json!({"input.value": input})
}

#[test]
fn an_embedded_text_is_the_subject_only_if_it_was_asked() {
    let root = || span(1, 0, "main", (0, 900), json!({}));
    let embedding =
        |text: &str| span(2, 1, "embed", (0, 9), json!({"openinference.span.kind": "EMBEDDING", "input.value": text}));
    let asking = |text: &str| chat(3, 1, (10, 900)).with(given(json!([{"role": "user", "content": text}])));
    for spans in [
        vec![root(), embedding("Page one of the catalogue"), asking(QUESTION)],
        vec![root(), embedding(QUESTION), asking(&format!("Use the catalogue. {QUESTION}"))],
        vec![root(), embedding(QUESTION)],
    ] {
        assert_eq!(subject(&spans).as_deref(), Some(QUESTION));
    }
}

#[test]
fn another_agents_message_is_a_request_too() {
    let message = json!({"message": {"role": "user", "parts": [{"kind": "text", "text": QUESTION}]}});
    assert_eq!(subject(&[agent(1, 0, (0, 9)).with(given(message))]).as_deref(), Some(QUESTION));
}
