//! A topic's messages as a run's part of a conversation.

use serde_json::{Value, json};

use super::wire::{Message, object};

/// The order of a topic is that of its ids, which may be numbers.
pub fn sort(topic: &mut [Message]) {
    topic.sort_by(|a, b| (a.id.len(), &a.id).cmp(&(b.id.len(), &b.id)));
}

/// The run's own messages, with what led up to them since the run before, and what operators added after them.
pub fn part_of<'a>(topic: &'a [Message], run: &str) -> &'a [Message] {
    let is_own = |message: &Message| message.run_id.as_deref() == Some(run);
    let Some((first, last)) = topic.iter().position(is_own).zip(topic.iter().rposition(is_own)) else { return &[] };
    let is_beside = |message: &&Message| message.run_id.is_none() && message.session_id == topic[first].session_id;
    let before = topic[..first].iter().rev().take_while(is_beside).count();
    let after = topic[last + 1..].iter().take_while(|next| is_beside(next) && author(next) == Some("operator")).count();
    &topic[first - before..=last + after]
}

pub fn chat(messages: &[Message]) -> Option<Value> {
    let one = |message: &Message| {
        let role = message.role.to_lowercase();
        let is_prompt = author(message) == Some("platform") && role == "user";
        object([
            ("id", json!(message.id)),
            ("role", json!(role)),
            ("content", message.content.clone().unwrap_or_else(|| "".into())),
            ("author", json!(author(message))),
            ("at", json!(message.occurred_at.or(message.created_at))),
            ("origin", json!(is_prompt.then_some("orchestration"))),
        ])
    };
    (!messages.is_empty()).then(|| messages.iter().map(one).collect())
}

/// Operators write in the assistant's role, so the role does not say who wrote.
pub fn author(message: &Message) -> Option<&'static str> {
    match message.author.as_deref()? {
        "PARTICIPANT" => Some("person"),
        "AGENT" => Some("agent"),
        "HUMAN_OPERATOR" => Some("operator"),
        "PLATFORM" => Some("platform"),
        _ => None,
    }
}
