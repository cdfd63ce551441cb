//! The labels of the keys that were read last. Traffic has few keys, and each comes many times.

use std::cell::RefCell;

use super::Label;

const SLOTS: usize = 256;
const LONGEST: usize = 64;

thread_local! {
    static RECENT: RefCell<Vec<(String, Label)>> = RefCell::new(vec![Default::default(); SLOTS]);
}

pub fn label(key: &str, read: fn(&str) -> Label) -> Label {
    if key.len() > LONGEST {
        return read(key);
    }
    // Two keys in one slot only take turns.
    let slot = key.bytes().rev().take(8).fold(key.len(), |sum, b| (sum * 31 + usize::from(b)) % SLOTS);
    RECENT.with_borrow_mut(|recent| {
        let (known, label) = &mut recent[slot];
        if known != key {
            key.clone_into(known);
            *label = read(key);
        }
        *label
    })
}
