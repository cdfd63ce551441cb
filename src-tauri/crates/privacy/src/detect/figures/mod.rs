//! Phone numbers, dates of birth and ids in prose. One pass visits each figure, and its shape and the words around
//! it decide together: the plainer the shape, the clearer the words must be.

mod cues;
pub mod dates;
mod digits;
mod ids;
mod national_ids;
mod phones;

use std::ops::Range;

use super::labels::Label;
use super::{Detail, Kind};
use cues::Cue;
use digits::Extent;

pub use ids::passes_mod_97;
pub use national_ids::passes_luhn;

/// `within` is the label of the text itself.
pub fn find(text: &str, within: Label) -> Vec<Detail> {
    /// A longer word is a hash or a token.
    const LONGEST_WORD: usize = 30;
    let (bytes, mut details, mut from) = (text.as_bytes(), Vec::new(), 0);
    while let Some(digit) = super::bytes::next(bytes, from, |b| b.is_ascii_digit()) {
        let start = digit - bytes[from..digit].iter().rev().take_while(|b| b.is_ascii_alphabetic()).count();
        let end = digit + bytes[digit..].iter().take_while(|b| b.is_ascii_alphanumeric()).count();
        if end - start > LONGEST_WORD || bytes[start..].starts_with(b"0x") {
            from = end;
            continue;
        }
        let (detail, read) = figure(text, start..end, within);
        from = end.max(detail.as_ref().map_or(read, |detail| detail.range.end));
        details.extend(detail);
    }
    details
}

/// What the figure that starts with this word is, and where it ends.
fn figure(text: &str, word: Range<usize>, within: Label) -> (Option<Detail>, usize) {
    let detail = |range, kind| Some(Detail { range, kind, spreads: true });
    let number = Extent::at(text, word.start);
    if let Some(range) = number.as_ref().and_then(|number| phones::international(text, number)) {
        return (Some(Detail { range, kind: Kind::Phone, spreads: false }), word.end);
    }
    if let Some(range) = ids::unlisted_iban(text, &word) {
        return (Some(Detail { range, kind: Kind::Iban, spreads: false }), word.end);
    }
    let date = dates::around(text, word.start);
    if let Some(date) = &date {
        let cue = Cue::of(text, date, within);
        if cue.marks_birth(text[date.clone()].bytes().filter(u8::is_ascii_digit).count() >= 4) {
            return (detail(date.clone(), Kind::BirthDate), date.end);
        }
        // `01.02.03.04.05` only starts like a date, and `20-10-15` may be a sort code.
        let written = &text[date.clone()];
        let goes_on = number.as_ref().is_some_and(|number| number.range.end > date.end && number.count >= 8);
        let may_be_code = written.len() == 8 && !written.contains(['.', '/']) && number.is_some();
        if dates::has_year(written) || !(goes_on || may_be_code) {
            return (None, date.end);
        }
    }
    // Most figures are small, and stand alone.
    if word.len() < 6 && !text[word.end..].chars().take(4).any(|c| c.is_ascii_digit() || c.is_ascii_uppercase()) {
        return (None, word.end);
    }
    let joined = word.start..ids::end_of_joined(text, word.clone());
    let code = ids::code(text, joined.clone());
    let read = number.as_ref().map_or(word.end, |number| number.range.end).max(joined.end);
    // Reading the words around it costs the most, and none of them could make anything of `sha256` or `utf8mb4`.
    let may_be_id = || ids::may_be_marked(&text[code.clone()]) || national_ids::may_be_one(text, &code, &joined);
    if number.as_ref().is_none_or(|number| number.count < 6) && !may_be_id() {
        return (None, read);
    }
    let (cue, digits) = (Cue::of(text, &(word.start..read), within), number.map(|number| number.digits(text)));
    let phone = || digits.as_ref().and_then(|digits| phones::national(text, digits, &cue));
    let marked = |distance| ids::marked(text, &code, digits.as_ref(), &cue).filter(|_| cue.distance <= distance);
    let by_shape = || national_ids::by_shape(text, &code, digits.as_ref(), &cue).map(|range| (range, Kind::NationalId));
    let is_national_id = cue.kind == Some(Kind::NationalId);
    let whole_id = || by_shape().filter(|(range, _)| is_national_id && range.len() >= code.len());
    let found = whole_id()
        .or_else(|| marked(1))
        .or_else(by_shape)
        .or_else(|| Some((phone()?, Kind::Phone)))
        .or_else(|| marked(usize::MAX));
    (found.and_then(|(range, kind)| detail(range, kind)), read)
}
