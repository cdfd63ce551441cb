//! What the detectors found in the texts that this process masked last, for one that masks each text several times.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use siphasher::sip128::SipHasher13;

use crate::detect::{self, Context, Hit};

/// In bytes, what one generation holds.
const GENERATION: usize = 2 << 20;

/// A text is known by a keyed hash, and is not kept.
type Generation = HashMap<u128, Vec<(Context, Vec<Hit>)>>;

pub struct Recent {
    hasher: SipHasher13,
    generations: Mutex<Generations>,
}

#[derive(Default)]
struct Generations {
    old: Generation,
    young: Generation,
    young_bytes: usize,
}

impl Default for Recent {
    fn default() -> Self {
        let random = RandomState::new();
        let hasher = SipHasher13::new_with_keys(random.hash_one(0), random.hash_one(1));
        Self { hasher, generations: Mutex::default() }
    }
}

impl Recent {
    /// The same as [`detect::hits`]. No rule bears on those, so they hold when the rules change.
    pub fn hits(&self, text: &str, context: Context) -> Vec<Hit> {
        let hash = self.hasher.hash(text.as_bytes()).as_u128();
        let known = self.lock().get(hash, context);
        known.unwrap_or_else(|| {
            let hits = detect::hits(text, context);
            self.lock().add(hash, context, &hits);
            hits
        })
    }

    fn lock(&self) -> MutexGuard<'_, Generations> {
        self.generations.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generations {
    fn get(&self, hash: u128, context: Context) -> Option<Vec<Hit>> {
        let mut readings = [&self.young, &self.old].into_iter().filter_map(|one| one.get(&hash)).flatten();
        readings.find(|(known, _)| *known == context).map(|(_, hits)| hits.clone())
    }

    fn add(&mut self, hash: u128, context: Context, hits: &[Hit]) {
        const ENTRY: usize = 256;
        let bytes = ENTRY + hits.iter().map(|hit| size_of::<Hit>() + hit.value.len() + hit.kind.len()).sum::<usize>();
        if bytes > GENERATION {
            return;
        }
        if self.young_bytes + bytes > GENERATION {
            (self.old, self.young_bytes) = (std::mem::take(&mut self.young), 0);
        }
        self.young_bytes += bytes;
        self.young.entry(hash).or_default().push((context, hits.to_vec()));
    }
}
