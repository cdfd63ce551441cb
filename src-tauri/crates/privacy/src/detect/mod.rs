//! Finds protected values in free text.

mod api_keys;
pub(crate) mod assignments;
mod bytes;
mod context;
mod email;
mod encoded;
pub(crate) mod escapes;
pub(crate) mod fields;
mod figures;
mod kind;
pub(crate) mod labels;
pub(crate) mod names;
pub(crate) mod numbers;
mod patterns;
pub mod people;
mod urls;
mod uuids;

use std::ops::Range;

use watchdesk_model::{Class, marked};

pub use api_keys::{VENDORS, Vendor};
pub use context::Context;
pub(crate) use kind::{Detail, Kind};
pub use patterns::{DETECTORS, Detector, Found};
pub(crate) use patterns::{hits, is_too_plain};

/// A protected value inside a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    pub range: Range<usize>,
    /// The text in that range, with any escapes undone.
    pub value: String,
    pub kind: String,
    pub class: Class,
    /// Only its surroundings gave it away, so its copies elsewhere need looking for.
    pub spreads: bool,
    /// An admin's rule found it too.
    pub by_rule: bool,
}

impl Hit {
    /// Whether it may as well be what an operator calls an account, a source or an agent.
    pub(crate) fn may_be_a_name(&self) -> bool {
        !self.by_rule && matches!(self.kind.as_str(), "person" | "address")
    }
}

/// Every detector's hits in plain text, in order and without overlaps.
pub fn find(text: &str) -> Vec<Hit> {
    scan_in(text, Context::default(), patterns::hits)
}

/// Whether the name of an account, a source or a tool may be stored in clear. It may well read like a person's.
pub fn is_harmless_name(name: &str) -> bool {
    find(name).iter().all(Hit::may_be_a_name)
}

/// Plain text with each hit replaced by its kind, for messages that are shown once and never stored.
pub fn redact(text: &str) -> String {
    with_labels(text, find(text))
}

/// [`redact`] for the name of an account or a source. A harmless one stays.
pub fn redact_name(name: &str) -> String {
    with_labels(name, find(name).into_iter().filter(|hit| !hit.may_be_a_name()).collect())
}

fn with_labels(text: &str, hits: Vec<Hit>) -> String {
    let mut redacted = text.to_owned();
    for Hit { range, kind, .. } in hits.into_iter().rev() {
        redacted.replace_range(range, &format!("[masked:{kind}]"));
    }
    redacted
}

/// Runs `finder` over `text` outside data URIs, both as written and with JSON and URL escapes undone.
pub(crate) fn scan(text: &str, finder: impl Fn(&str) -> Vec<Hit>) -> Vec<Hit> {
    scan_in(text, Context::default(), |text, _| finder(text))
}

/// [`scan`] for the detectors, which need to know where the text stands.
pub(crate) fn scan_in(text: &str, context: Context, finder: impl Fn(&str, Context) -> Vec<Hit>) -> Vec<Hit> {
    let mut all = Vec::new();
    let stretches = if text.contains(";base64,") { marked::outside_media(text) } else { vec![(0, text)] };
    for (offset, stretch) in stretches {
        let decoded = escapes::Decoded::of(stretch);
        let mut found = finder(stretch, Context { is_escaped: decoded.is_some(), ..context });
        if let Some(decoded) = decoded {
            let mut better = finder(&decoded.text, context);
            better.iter_mut().for_each(|hit| hit.range = decoded.source(&hit.range));
            // As written, `\nbob@example.com` starts with an `n`, and `%20bob@example.com` with a `20`.
            let misread = |hit: &Hit| {
                let mut overlapping = better.iter().filter(|other| other.range.end == hit.range.end);
                overlapping.any(|other| hit.range.start < other.range.start)
                    && (decoded.cuts_escape(hit.range.start) || hit.class == Class::Sensitive)
            };
            found.retain(|hit| !decoded.has_escape_near(&hit.range) || !misread(hit));
            better.append(&mut found);
            found = better;
        }
        encoded::spare(stretch, &mut found);
        uuids::spare(stretch, &mut found);
        all.extend(found.into_iter().map(|hit| Hit { range: hit.range.start + offset..hit.range.end + offset, ..hit }));
    }
    merge(text, all)
}

/// Overlapping hits become one of the stricter class, so that no part of either stays readable.
/// Among equal hits, the earlier in the list names the kind.
fn merge(text: &str, mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|hit| (hit.range.start, std::cmp::Reverse(hit.range.end)));
    let mut merged: Vec<Hit> = Vec::with_capacity(hits.len());
    for hit in hits {
        let Some(last) = merged.last_mut().filter(|last| hit.range.start < last.range.end) else {
            merged.push(hit);
            continue;
        };
        if hit.range.end > last.range.end {
            last.range.end = hit.range.end;
            last.value = text[last.range.clone()].to_owned();
        }
        last.by_rule |= hit.by_rule;
        if hit.class > last.class {
            last.class = hit.class;
            last.spreads |= hit.spreads && hit.range == last.range;
        }
    }
    merged
}
