//! Logfire announces a span when it starts, with a copy that has an id of its own and names the span as its parent.

use super::span::Span;

/// Such a copy as the span itself, without its end, so that the real one replaces it.
pub fn as_unended(span: Span) -> Span {
    if !is_announcement(&span) {
        return span;
    }
    let parent = span.attributes.text("logfire.pending_parent_id").and_then(|id| hex::decode(&*id).ok());
    let parent_id = parent.filter(|id| id.len() == span.parent_id.len()).unwrap_or_default();
    Span { span_id: span.parent_id.clone(), parent_id, end_nanos: 0, ..span }
}

pub fn is_announcement(span: &Span) -> bool {
    span.has_parent()
        && span.end_nanos > 0
        && span.attributes.text("logfire.span_type").is_some_and(|word| word == "pending_span")
}
