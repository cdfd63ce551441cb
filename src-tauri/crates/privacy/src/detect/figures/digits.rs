//! A number that is written in groups of digits.

use std::ops::Range;

use super::cues;

const MOST_DIGITS: usize = 34;
const JOINERS: [char; 5] = ['-', '.', '/', '\u{2011}', '–'];
const GAPS: [&str; 8] = ["/ ", " - ", " / ", " – ", " ", "\u{a0}", "\u{202f}", "\u{2009}"];

#[derive(Debug)]
pub struct Digits {
    /// With the bracket of an area code.
    pub range: Range<usize>,
    pub digits: String,
    /// The length of each group.
    pub layout: Vec<u8>,
}

/// Groups with no space between them.
#[derive(Clone, Copy)]
struct Chunk {
    end: usize,
    digits: usize,
    joiners: usize,
}

impl Chunk {
    fn at(text: &str, start: usize) -> Option<Self> {
        let (mut chunk, mut at) = (Self { end: start, digits: 0, joiners: 0 }, start);
        while let Some((digits, length)) = group(&text[at..]).filter(|_| chunk.digits <= MOST_DIGITS) {
            chunk = Self {
                end: at + length,
                digits: chunk.digits + digits,
                joiners: chunk.joiners + usize::from(at > start),
            };
            if text.as_bytes().get(chunk.end).is_none_or(|b| *b == b' ' || b.is_ascii_alphabetic()) {
                break;
            }
            at = chunk.end + text[chunk.end..].chars().next().filter(|c| JOINERS.contains(c)).map_or(0, char::len_utf8);
        }
        (chunk.digits > 0).then_some(chunk)
    }

    /// It needs no further group to be a number.
    fn is_complete(self) -> bool {
        self.digits >= 9 || (self.digits >= 8 && self.joiners >= 2)
    }
}

/// The length of the gap with which `text` starts.
fn gap(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b' ', next, ..] if next.is_ascii_alphanumeric() => Some(1),
        _ => GAPS.iter().find(|gap| text.starts_with(**gap)).map(|gap| gap.len()),
    }
}

/// The digits and the bytes of `123` or `(123)`.
fn group(text: &str) -> Option<(usize, usize)> {
    let count = |text: &str| text.bytes().take(MOST_DIGITS + 1).take_while(u8::is_ascii_digit).count();
    let Some(inside) = text.strip_prefix('(') else { return Some(count(text)).filter(|n| *n > 0).map(|n| (n, n)) };
    let digits = count(inside);
    let goes_on = inside[digits..].strip_prefix(')')?.trim_start_matches([' ', '-', '.', '/', '\u{a0}']);
    ((1..=6).contains(&digits) && count(goes_on) > 0).then_some((digits, digits + 2))
}

/// Where a number stands. That is enough to pass over most, and takes no memory.
pub struct Extent {
    pub range: Range<usize>,
    /// Of its digits.
    pub count: usize,
}

impl Extent {
    pub fn at(text: &str, start: usize) -> Option<Self> {
        let in_brackets = text[..start].ends_with('(') && group(&text[start - 1..]).is_some();
        let start = start - usize::from(in_brackets);
        let mut last = Chunk::at(text, start)?;
        let is_international = text[..start].ends_with('+') || text[start..].starts_with("00");
        let mut count = last.digits;
        while text.as_bytes().get(last.end).is_some_and(|b| matches!(b, b' ' | b'/' | b')' | 0x80..)) {
            // The bracket of `(+34) 600`.
            let from = last.end
                + usize::from(text[..start].ends_with("(+") && count <= 3 && text[last.end..].starts_with(')'));
            let Some(gap) = gap(&text[from..]) else { break };
            let Some(next) = Chunk::at(text, from + gap) else { break };
            let after = &text[next.end..];
            let is_prefix = count <= 5 && (is_international || in_brackets || text[start..].starts_with('0'))
                || matches!(&text[start..last.end], "1" | "8")
                || (count == 2 && next.digits == 9 && next.joiners == 1);
            let is_new_number = next.is_complete() || text[from + gap..].starts_with('(');
            let is_other = after.starts_with(':') && after[1..].starts_with(|c: char| c.is_ascii_digit())
                || (count >= 7 && next.digits <= 2 && cues::is_quantity("", after));
            if last.is_complete() || (is_new_number && !is_prefix) || is_other || count > MOST_DIGITS {
                break;
            }
            (last, count) = (next, count + next.digits);
        }
        Some(Self { range: start..last.end, count })
    }

    pub fn digits(&self, text: &str) -> Digits {
        Digits::of(text, self.range.clone())
    }
}

impl Digits {
    fn of(text: &str, range: Range<usize>) -> Self {
        let groups = || text[range.clone()].split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
        Self {
            digits: groups().collect(),
            layout: groups().map(|group| group.len() as u8).collect(),
            range: range.clone(),
        }
    }

    /// Its first groups, with at most this many digits.
    pub fn shortened(&self, text: &str, most: usize) -> Self {
        let digits = text[self.range.clone()].match_indices(|c: char| c.is_ascii_digit()).take(most);
        let ends = digits.map(|(at, _)| self.range.start + at + 1);
        let end = ends.filter(|end| !text[*end..].starts_with(|c: char| c.is_ascii_digit())).last();
        Self::of(text, self.range.start..end.unwrap_or(self.range.start))
    }

    pub fn count(&self) -> usize {
        self.digits.len()
    }

    /// As in `12 345 678`.
    pub fn is_in_thousands(&self) -> bool {
        self.layout.len() > 1
            && self.layout[0] <= 3
            && self.layout[1..].iter().all(|length| *length == 3)
            && !self.digits.starts_with('0')
    }
}
