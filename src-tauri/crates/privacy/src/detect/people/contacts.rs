//! Names that stand beside a way to reach their bearer, and may be made of ordinary words.

use super::addresses;
use super::name_parts::could_be_name;
use super::tags::Tags;
use super::words::{Gap, Shape, Words};

/// The last word of a full name that starts here, beside an e-mail address, a phone number or a street address.
pub fn name_beside_contact(words: &Words, first: usize) -> Option<usize> {
    let continues = |at| words.shape(at) == Shape::Title && words.gap(at) == Gap::Space;
    if words.shape(first) != Shape::Title || !continues(first + 1) {
        return None;
    }
    let last = first + 1 + usize::from(continues(first + 2));
    let is_thing = words.gap(first) == Gap::Space && words.has(first - 1, Tags::ARTICLE);
    if is_thing || !(first..=last).all(|at| could_be_name(words, words.tags(at))) {
        return None;
    }
    let is_borne = |at| words.has(at, Tags::NAME) || !words.has(at, Tags::ORDINARY | Tags::BRAND | Tags::ANY_PLACE);
    let is_likely = words.has(first, Tags::ANY_GIVEN) && (first..=last).all(is_borne);
    let next = match words.between(last + 1) {
        ", " | " <" | " (" | " (+" | ", +" | ", (" | " - " | " | " | "\n" | ",\n" => Some(last + 1),
        " " if matches!(words.word(last + 1), "at" | "on") => Some(last + 2),
        _ => None,
    };
    let mailbox = next.and_then(|next| mailbox_at(words, next)).or_else(|| mailbox_before(words, first));
    let is_name = match mailbox {
        Some(mailbox) => is_likely || ((first..=last).any(is_borne) && spells(words, &mailbox, first, last)),
        None => is_likely && next.is_some_and(|next| is_phone(words, next) || addresses::starts_at(words, next)),
    };
    is_name.then_some(last)
}

/// The folded letters of the local part of the e-mail address that starts here.
fn mailbox_at(words: &Words, start: usize) -> Option<String> {
    let end = (start + 1..start + 4).find(|&at| !matches!(words.between(at), "." | "_" | "-"))?;
    (words.between(end) == "@").then(|| (start..end).map(|at| words.folded(at)).collect())
}

/// As in `ale@example.com (Ale Barrio)`.
fn mailbox_before(words: &Words, name: usize) -> Option<String> {
    let is_inside = |at: usize| at > 0 && matches!(words.between(at), "." | "_" | "-" | "@");
    let start = (name.saturating_sub(7)..name).rev().find(|&at| !is_inside(at))?;
    matches!(words.between(name), " (" | ", ").then(|| mailbox_at(words, start))?
}

/// `river.stone` and `rstone`.
fn spells(words: &Words, mailbox: &str, first: usize, last: usize) -> bool {
    let (given, family) = (words.folded(first), words.folded(last));
    mailbox.contains(&family) && (mailbox.contains(&given) || mailbox.chars().next() == given.chars().next())
}

fn is_phone(words: &Words, start: usize) -> bool {
    let is_group = |&at: &usize| words.shape(at) == Shape::Number && (at == start || words.between(at).len() <= 2);
    let digits: usize = (start..start + 6).take_while(is_group).map(|at| words.word(at).len()).sum();
    let is_date = super::street_words::is_year(words, start) || super::street_words::is_year(words, start + 2);
    (9..=15).contains(&digits) && !is_date
}
