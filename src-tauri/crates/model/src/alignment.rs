//! Pairs the items of two lists by their content, so that one inserted item is one difference.
//!
//! Recursion is safe here: every reader enforces the nesting limit.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::{Duration, Instant};

use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::{marked, messages};

/// An index into each list. An item without a partner has one only.
pub type Pair = [Option<usize>; 2];

/// Between equal items, up to this many pairs are weighed. A longer stretch pairs by position.
const MOST_WEIGHED: usize = 100 * 100;
const MOST_WORDS: usize = 64;
/// After this, the search for equal items settles for what it has.
const PATIENCE: Duration = Duration::from_millis(500);

/// The pairing with the greatest weight that keeps both orders. A weight of zero rules a pair out.
pub fn by_weight(ours: usize, theirs: usize, weight: impl Fn(usize, usize) -> u32) -> Vec<Pair> {
    let width = theirs + 1;
    // The best total for what follows each two positions.
    let mut best = vec![0; (ours + 1) * width];
    for one in (0..ours).rev() {
        for other in (0..theirs).rev() {
            let at = one * width + other;
            best[at] = (weight(one, other) + best[at + width + 1]).max(best[at + width]).max(best[at + 1]);
        }
    }
    let (mut pairs, mut one, mut other) = (Vec::new(), 0, 0);
    while one < ours || other < theirs {
        let at = one * width + other;
        let gain = if one < ours && other < theirs { weight(one, other) } else { 0 };
        let are_paired = gain > 0 && best[at] == gain + best[at + width + 1];
        let takes_ours = are_paired || (one < ours && best[at] == best[at + width]);
        let takes_theirs = are_paired || !takes_ours;
        pairs.push([takes_ours.then_some(one), takes_theirs.then_some(other)]);
        (one, other) = (one + usize::from(takes_ours), other + usize::from(takes_theirs));
    }
    pairs
}

/// Equal items pair first, and between them those that share the most words.
pub fn of_lists(ours: &[Value], theirs: &[Value]) -> Vec<Pair> {
    if let ([_], [_]) = (ours, theirs) {
        return vec![[Some(0), Some(0)]];
    }
    let [our_keys, their_keys] = [ours, theirs].map(|items| Vec::from_iter(items.iter().map(content_key)));
    let deadline = Some(Instant::now() + PATIENCE);
    let mut pairs = Vec::new();
    for operation in capture_diff_slices_deadline(Algorithm::Myers, &our_keys, &their_keys, deadline) {
        let (tag, in_ours, in_theirs) = operation.as_tag_tuple();
        let size = in_ours.len().saturating_mul(in_theirs.len());
        if tag == DiffTag::Equal || size <= 1 || size > MOST_WEIGHED {
            let nth = |range: &Range<usize>, at| range.clone().nth(at);
            pairs.extend((0..in_ours.len().max(in_theirs.len())).map(|at| [nth(&in_ours, at), nth(&in_theirs, at)]));
            continue;
        }
        let stretches = [&ours[in_ours.clone()], &theirs[in_theirs.clone()]];
        let [ours, theirs] = stretches.map(|items| Vec::from_iter(items.iter().map(words)));
        // Items that share nothing still pair: a changed one is one difference, and not two.
        let weight = |one: usize, other: usize| {
            let shared = ours[one].intersection(&theirs[other]).count();
            1 + (1000 * shared / (ours[one].len() + theirs[other].len() - shared).max(1)) as u32
        };
        let shifted = |[one, other]: Pair| [one.map(|at| at + in_ours.start), other.map(|at| at + in_theirs.start)];
        pairs.extend(by_weight(ours.len(), theirs.len(), weight).into_iter().map(shifted));
    }
    pairs
}

/// The ids of messages and of tool calls are made anew in each run, and so tell nothing about two runs.
pub fn is_generated_id(object: &Value, key: &str) -> bool {
    let is_call = || {
        matches!(object["type"].as_str(), Some("tool_call" | "tool_use" | "tool_call_response"))
            || object["function"]["name"].is_string()
            || (object["name"].is_string() && ["args", "arguments"].iter().any(|key| object.get(key).is_some()))
    };
    matches!(key, "tool_call_id" | "toolCallId" | "tool_use_id")
        || (key == "id" && object[key].is_string() && (is_call() || messages::is_message(object)))
}

/// Equal for values with the same content, whatever their generated ids and the order of their keys.
pub fn content_key(value: &Value) -> u64 {
    match value {
        Value::Array(items) => hash(Vec::from_iter(items.iter().map(content_key))),
        Value::Object(fields) => {
            let own = fields.iter().filter(|(key, _)| !is_generated_id(value, key));
            own.map(|(key, inner)| hash((marked::render(key), content_key(inner)))).fold(0, u64::wrapping_add)
        }
        Value::String(text) => hash(marked::render(text)),
        other => hash(other),
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A sample of a value's words, each with its key. Keeping the smallest hashes samples two values alike.
fn words(value: &Value) -> BTreeSet<u64> {
    fn gather(key: &str, value: &Value, found: &mut BTreeSet<u64>) {
        let mut add = |word: &str| {
            found.insert(hash((key, word)));
            if found.len() > MOST_WORDS {
                found.pop_last();
            }
        };
        match value {
            Value::String(text) => marked::render(text).split_whitespace().for_each(add),
            Value::Array(items) => items.iter().for_each(|item| gather(key, item, found)),
            Value::Object(fields) => {
                let own = fields.iter().filter(|(key, _)| !is_generated_id(value, key));
                own.for_each(|(key, inner)| gather(key, inner, found));
            }
            other => add(&other.to_string()),
        }
    }
    let mut found = BTreeSet::new();
    gather("", value, &mut found);
    found
}
