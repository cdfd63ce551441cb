//! UUIDs. One in some thousands holds a stretch that passes the check of a card or an IBAN, and a run whose id is
//! masked cannot be read again or answered.

use uuid::Uuid;
use uuid::fmt::Hyphenated;
use watchdesk_model::Class;

use super::Hit;

/// Drops the hits that cut a UUID. A whole one may well be a key or an account's number.
pub fn spare(text: &str, hits: &mut Vec<Hit>) {
    let cuts_one = |Hit { range, .. }: &Hit| {
        let around =
            (range.start.saturating_sub(Hyphenated::LENGTH - 1)..=range.start).map(|at| at..at + Hyphenated::LENGTH);
        let mut uncovered = around.filter(|uuid| uuid.start < range.start || range.end < uuid.end);
        uncovered.any(|uuid| text.get(uuid).is_some_and(|uuid| Uuid::try_parse(uuid).is_ok()))
    };
    hits.retain(|hit| hit.by_rule || hit.class == Class::Secret || hit.value.contains([' ', '@']) || !cuts_one(hit));
}
