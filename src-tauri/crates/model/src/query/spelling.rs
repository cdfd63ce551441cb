//! Guesses what a misspelt word was meant to be.

use super::Field;
use crate::Word;

/// What other tools call a field or a value.
const OTHER_NAMES: [(&str, &str); 18] = [
    ("after", "since"),
    ("agent_type", "type"),
    ("before", "until"),
    ("conversation_id", "conversation"),
    ("done", "completed"),
    ("env", "environment"),
    ("error", "failed"),
    ("failure", "failed"),
    ("feedback", "score"),
    ("latency", "duration"),
    ("metadata", "meta"),
    ("ok", "completed"),
    ("scores", "score"),
    ("succeeded", "completed"),
    ("success", "completed"),
    ("state", "status"),
    ("tags", "tag"),
    ("user_id", "user"),
];

fn other_name<W: Word>(typed: &str) -> Option<W> {
    OTHER_NAMES.iter().find(|(other, _)| *other == typed).and_then(|(_, ours)| W::parse(ours))
}

fn nearest<W: Word>(typed: &str) -> Option<W> {
    let near = W::ALL.iter().filter_map(|word| {
        let spelling = word.as_str();
        let allowed = if spelling.len() < 7 { 1 } else { 2 };
        let comparable = typed.len().abs_diff(spelling.len()) <= allowed;
        let slips = comparable.then(|| strsim::osa_distance(typed, spelling))?;
        (slips <= allowed).then_some((slips, *word))
    });
    near.min_by_key(|(slips, _)| *slips).map(|(_, word)| word)
}

pub fn value<W: Word>(typed: &str) -> Option<W> {
    let typed = typed.to_lowercase();
    let begun = || W::ALL.iter().find(|word| !typed.is_empty() && word.as_str().starts_with(&typed)).copied();
    other_name(&typed).or_else(|| nearest(&typed)).or_else(begun)
}

pub fn field(typed: &str) -> Option<Field> {
    // One slip from a field, but words that logs are full of.
    const WORDS: [&str; 10] = ["const", "disk", "hash", "host", "mode", "pool", "post", "use", "used", "uses"];
    let typed = typed.to_lowercase();
    // Too many of them are one slip from `saw`, `tag` and `is`: `raw`, `say`, `tab`, `lag`, `id`.
    let is_meant =
        |field: &Field| !matches!(field, Field::Saw | Field::Tag | Field::Is) && !WORDS.contains(&typed.as_str());
    other_name(&typed).or_else(|| nearest(&typed).filter(is_meant)).filter(|field| !field.has_key())
}

/// For what stands before a dot. Slips are not guessed: `store.rs:12` and `beta.example.com:443` are text.
pub fn keyed_field(typed: &str) -> Option<Field> {
    other_name(&typed.to_lowercase()).filter(|field: &Field| field.has_key())
}
