//! Marked text as detectors and rules read it: with a text in place of each mask, so that a match can run over one.
//!
//! Nothing is unsealed. A mask whose value is not at hand reads as a made-up value of its kind.

use std::borrow::Cow;
use std::ops::Range;

use watchdesk_model::marked::{self, Mask, Piece};

use super::values::{Values, hint};
use crate::detect::{self, Hit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// The very text that was taken out.
    Exact,
    /// The same value, perhaps in another spelling.
    Equal,
    StandIn,
}

pub struct ReadMask {
    pub range: Range<usize>,
    pub mask: Mask,
    pub reading: Reading,
}

pub struct View<'a> {
    pub text: Cow<'a, str>,
    pub masks: Vec<ReadMask>,
}

impl<'a> View<'a> {
    pub fn of(marked: &'a str, values: &Values) -> Self {
        if !has_marks(marked) {
            return Self { text: marked.into(), masks: Vec::new() };
        }
        let (mut text, mut masks) = (String::with_capacity(marked.len()), Vec::new());
        for piece in marked::pieces(marked) {
            match piece {
                Piece::Text(plain) => text += plain,
                Piece::Mask(mask) => {
                    let (start, known) = (text.len(), values.text_of(&mask));
                    text +=
                        &known.map_or_else(|| stand_in(&mask.kind, &mask.hint).into(), |(text, _)| Cow::Borrowed(text));
                    let reading = known.map_or(Reading::StandIn, |(_, reading)| reading);
                    masks.push(ReadMask { range: start..text.len(), mask, reading });
                }
            }
        }
        Self { text: text.into(), masks }
    }

    pub fn is_one_mask(&self) -> bool {
        matches!(&self.masks[..], [only] if only.range.len() == self.text.len())
    }

    /// The indexes of the masks that `range` touches.
    pub fn masks_in(&self, range: &Range<usize>) -> Range<usize> {
        let first = self.masks.partition_point(|one| one.range.end <= range.start);
        first..self.masks.partition_point(|one| one.range.start < range.end)
    }

    /// The stretches of `range` that are not masked yet.
    pub fn clear_in(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        let (mut clear, mut from) = (Vec::new(), range.start);
        for one in &self.masks[self.masks_in(range)] {
            clear.push(from..one.range.start);
            from = one.range.end;
        }
        clear.push(from..range.end);
        clear.retain(|stretch| !stretch.is_empty());
        clear
    }
}

/// A mark is not ASCII, and that is the quicker test.
pub fn has_marks(text: &str) -> bool {
    !text.is_ascii() && text.contains(marked::OPEN)
}

/// How a text reads once it is stored with only the detectors' hits masked. `None` unless that is partly in clear.
pub fn with_stand_ins(text: &str) -> Option<String> {
    let hits = if text.contains(' ') { detect::find(text) } else { Vec::new() };
    let is_partly_clear = !hits.is_empty() && hits.iter().map(|hit| hit.range.len()).sum::<usize>() < text.len();
    is_partly_clear.then(|| {
        let (mut read, mut from) = (String::new(), 0);
        for Hit { range, value, kind, class, .. } in hits {
            read += &text[from..range.start];
            read += &stand_in(&kind, &hint(&value, class, &kind));
            from = range.end;
        }
        read + &text[from..]
    })
}

fn stand_in(kind: &str, hint: &str) -> String {
    let or = |sample: &'static str| if hint.is_empty() { sample } else { hint };
    match kind {
        "email" => format!("someone@{}", or("example.com")),
        "phone" => format!("+4144555{}", or("0123")),
        "card" => format!("411111111111{}", or("1111")),
        "iban" => format!("DE8937040044053201{}", or("3000")),
        "person" => "Ottilie Quenby".to_owned(),
        "address" => "12 Quenby Street".to_owned(),
        "birth_date" => "1970-01-31".to_owned(),
        "national_id" | "passport" | "driving_licence" | "bank_account" => "900000017".to_owned(),
        "credential" | "url_credentials" | "bearer_token" | "api_key" | "jwt" => "qz7Kd2mPx9Lw4Rt8".to_owned(),
        _ => "Quenby".to_owned(),
    }
}
