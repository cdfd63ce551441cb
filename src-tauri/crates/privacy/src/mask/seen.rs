//! What a scan has found in the texts that it has read. Every span of a trace repeats the same prompts and ids.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::detect::{Context, Hit};

/// In bytes. A longer text is not worth holding twice.
const LONGEST: usize = 256 * 1024;
/// Of one text, which keeps a look-up short.
const MOST_CONTEXTS: usize = 4;
/// What repeats comes early, and a million different keys would only fill the memory.
const MOST_TEXTS: usize = 20_000;

type Readings = Vec<(Context, Vec<Hit>)>;

#[derive(Default)]
pub struct Seen(RefCell<HashMap<String, Readings>>);

impl Seen {
    pub fn hits(&self, text: &str, context: Context, find: impl FnOnce() -> Vec<Hit>) -> Vec<Hit> {
        if text.len() > LONGEST {
            return find();
        }
        let mut texts = self.0.borrow_mut();
        if texts.len() >= MOST_TEXTS && !texts.contains_key(text) {
            return find();
        }
        let readings = texts.entry(text.to_owned()).or_default();
        if let Some((_, hits)) = readings.iter().find(|(known, _)| *known == context) {
            return hits.clone();
        }
        let hits = find();
        if readings.len() < MOST_CONTEXTS {
            readings.push((context, hits.clone()));
        }
        hits
    }
}
