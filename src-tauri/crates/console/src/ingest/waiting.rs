//! Ordinary log records whose span has not come. A span is sent when it ends, so most come before theirs; but many
//! name a span that never comes, so they wait in memory only, and their sender is told that they are not stored.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use watchdesk_formats::otlp::logs::{self, Awaited};
use watchdesk_model::{SpanRole, Step};

/// What one generation holds, as JSON, and how long it takes in more.
const BYTES: usize = 8 << 20;
const PERIOD: Duration = Duration::from_secs(5 * 60);

/// Two generations, so that the older one can go as a whole.
#[derive(Default)]
pub struct Waiting {
    old: HashMap<u64, Vec<Step>>,
    young: HashMap<u64, Vec<Step>>,
    young_bytes: usize,
    young_since: Option<Instant>,
}

/// Records wait only for their own sender's spans.
pub fn key(sender: Option<&str>, awaited: &Awaited) -> u64 {
    let mut hasher = DefaultHasher::new();
    (sender, awaited).hash(&mut hasher);
    hasher.finish()
}

/// The keys under which records may wait for a step.
pub fn keys_of(sender: Option<&str>, trace: &str, step: &Step) -> impl Iterator<Item = u64> + use<> {
    let is_root =
        step.parent_id.is_none() || step.span.as_ref().is_some_and(|span| span.roles.contains(&SpanRole::Root));
    let awaited = [
        Some(Awaited::Span { trace: trace.to_owned(), span: step.id.clone() }),
        is_root.then(|| Awaited::Root { trace: trace.to_owned() }),
        logs::response_id(step).map(|id| Awaited::Response(id.to_owned())),
    ];
    awaited.map(|one| one.map(|one| key(sender, &one))).into_iter().flatten()
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.old.is_empty() && self.young.is_empty()
    }

    pub fn has(&self, key: u64) -> bool {
        self.old.contains_key(&key) || self.young.contains_key(&key)
    }

    pub fn add(&mut self, key: u64, note: Step) -> u64 {
        self.young_bytes += size_of::<Step>() + serde_json::to_vec(&note).map_or(0, |json| json.len());
        self.young_since.get_or_insert_with(Instant::now);
        self.young.entry(key).or_default().push(note);
        key
    }

    pub fn take(&mut self, key: u64) -> Vec<Step> {
        [self.old.remove(&key), self.young.remove(&key)].into_iter().flatten().flatten().collect()
    }

    pub fn drop_oldest(&mut self) {
        if self.young_bytes > BYTES || self.young_since.is_some_and(|since| since.elapsed() > PERIOD) {
            let old = std::mem::take(&mut self.young);
            *self = Self { young_since: (!old.is_empty()).then(Instant::now), old, ..Self::default() };
        }
    }
}
