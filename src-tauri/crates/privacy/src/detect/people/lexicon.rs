//! The word lists, as the build script compiled them.

use super::key::{Key, SLOT_BYTES};
use super::tags::Tags;

static SLOTS: &[[u8; SLOT_BYTES]] = include_bytes!(concat!(env!("OUT_DIR"), "/slots.bin")).as_chunks().0;
static TAG_SETS: &[u64] = include!(concat!(env!("OUT_DIR"), "/tag_sets.rs"));

pub fn tags(key: Key) -> Tags {
    let (mut at, fingerprint) = (key.slot(SLOTS.len()), key.fingerprint());
    loop {
        let [held @ .., low, high] = SLOTS[at];
        let number = u16::from_le_bytes([low, high]);
        if number == 0 || held == fingerprint {
            return Tags::from_bits_retain(TAG_SETS[usize::from(number)]);
        }
        at = if at + 1 == SLOTS.len() { 0 } else { at + 1 };
    }
}
