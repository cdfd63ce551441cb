//! Marked text: the form of every string once it has been masked.
//!
//! A mark stands between two Unicode noncharacters. Where a source's own text holds the opening one, it is
//! escaped as an empty mark first, so no payload can imitate a mask.
//!
//! | Mark | Meaning |
//! | --- | --- |
//! | `⟨CLASS:KIND:FINGERPRINT:VARIANT:HINT⟩` | A masked value. An empty variant means masked at its source. |
//! | `⟨media:TYPE:BYTES⟩` | Stands in for a data URI on screen. Never stored. |
//! | `⟨⟩` | The opening character itself. |

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use crate::{Class, ExecutionId, Word};

pub const OPEN: char = '\u{FDD0}';
pub const CLOSE: char = '\u{FDD1}';
/// How a mask starts in plain text.
pub const LABEL_START: &str = "[masked:";

/// The kind of a value that is protected for its place, and that no detector recognises.
pub const PLAIN_KIND: &str = "value";
pub(crate) const SHOWN_DIGITS: usize = 6;
const PREVIEW_CHARS: usize = 240;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Mask {
    pub class: Class,
    pub kind: String,
    /// 32 hex digits, equal for equal values. For a value masked at its source, the six that it gave, or none.
    pub fingerprint: String,
    /// Tells apart the spellings and classes that share a fingerprint.
    pub variant: String,
    /// A mail domain or the last four digits.
    pub hint: String,
}

impl Mask {
    /// The hint of what stood at a protected place instead of a real value, such as `PERSON_1` or `[REDACTED]`.
    pub const PLACEHOLDER: &str = "(placeholder)";

    pub fn at_source(class: Class, kind: &str, fingerprint: &str) -> Self {
        let (kind, fingerprint) = (kind.to_owned(), fingerprint.to_owned());
        Self { class, kind, fingerprint, variant: String::new(), hint: String::new() }
    }

    /// Whether the value is held here, and not only at its source.
    pub fn is_sealed(&self) -> bool {
        !self.variant.is_empty()
    }

    pub fn short_fingerprint(&self) -> &str {
        self.fingerprint.get(..SHOWN_DIGITS).unwrap_or(&self.fingerprint)
    }

    /// Names the sealed value within `execution`.
    pub fn value_id(&self, execution: &ExecutionId) -> Option<String> {
        self.is_sealed().then(|| format!("{execution}-{}", self.variant))
    }

    /// How the mask reads in JSON, CSV and the terminal.
    pub fn label(&self) -> String {
        match self.short_fingerprint() {
            "" => format!("[masked:{}]", self.kind),
            digits => format!("[masked:{}:{digits}]", self.kind),
        }
    }

    pub fn mark(&self) -> String {
        let Self { class, kind, fingerprint, variant, hint } = self;
        format!("{OPEN}{class}:{kind}:{fingerprint}:{variant}:{hint}{CLOSE}")
    }

    fn parse(inside: &str) -> Option<Self> {
        let mut fields = inside.splitn(5, ':');
        let class = Class::parse(fields.next()?)?;
        let mut next = || fields.next().map(str::to_owned);
        Some(Self { class, kind: next()?, fingerprint: next()?, variant: next()?, hint: next()? })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Mask(Mask),
}

/// Splits marked text into its text and its masks.
pub fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let Some(inside) = rest.strip_prefix(OPEN) else {
            let (text, after) = rest.split_at(rest.find(OPEN).unwrap_or(rest.len()));
            rest = after;
            return (!text.is_empty()).then_some(Piece::Text(text));
        };
        let open = &rest[..OPEN.len_utf8()];
        let (inside, after) = inside.split_once(CLOSE).unwrap_or(("", inside));
        rest = after;
        Some(Mask::parse(inside).map_or(Piece::Text(open), Piece::Mask))
    })
}

pub fn masks(text: &str) -> impl Iterator<Item = Mask> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Mask(mask) => Some(mask),
        Piece::Text(_) => None,
    })
}

/// The object or array that marked text spells, if it is JSON. A masked number reads as a string.
pub fn json_in(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let (mut json, mut in_string, mut escaped) = (String::with_capacity(text.len()), false, false);
    for piece in pieces(text) {
        match piece {
            Piece::Mask(mask) if in_string => json += &mask.mark(),
            Piece::Mask(mask) => json += &format!("\"{}\"", mask.mark()),
            Piece::Text(plain) => {
                for byte in plain.bytes() {
                    in_string ^= byte == b'"' && !escaped;
                    escaped = byte == b'\\' && !escaped;
                }
                json += &escape(plain);
            }
        }
    }
    crate::folded::parse(&json).ok()
}

/// Makes marked text of a source's text.
pub fn escape(text: &str) -> Cow<'_, str> {
    if text.contains(OPEN) { text.replace(OPEN, &format!("{OPEN}{CLOSE}")).into() } else { text.into() }
}

/// Plain text, with each mask written by `write`.
pub fn render_with(text: &str, write: impl Fn(&Mask) -> String) -> Cow<'_, str> {
    if !text.contains(OPEN) {
        return text.into();
    }
    let rendered = pieces(text).map(|piece| match piece {
        Piece::Text(text) => Cow::Borrowed(text),
        Piece::Mask(mask) => Cow::Owned(write(&mask)),
    });
    rendered.collect::<String>().into()
}

/// Plain text, with each mask as its label.
pub fn render(text: &str) -> Cow<'_, str> {
    render_with(text, Mask::label)
}

/// Plain text, with each mask's whole fingerprint, so that masked values are equal only if the values are.
/// `None` if a mask has no fingerprint: those all read alike.
pub fn identity(text: &str) -> Option<Cow<'_, str>> {
    let whole = |mask: &Mask| format!("{LABEL_START}{}:{}]", mask.kind, mask.fingerprint);
    masks(text).all(|mask| !mask.fingerprint.is_empty()).then(|| render_with(text, whole))
}

/// The start of marked text on one line. It never cuts through a mark.
pub fn preview(text: &str) -> String {
    start(text, PREVIEW_CHARS)
}

/// [`preview`] with a length of its own.
pub fn start(text: &str, chars: usize) -> String {
    let (mut line, mut shown, mut in_mark) = (String::new(), 0, false);
    for c in replace_media(text.trim(), |media| format!("[{}]", media.mime)).chars() {
        if shown >= chars && !in_mark {
            line.push('…');
            break;
        }
        in_mark = c == OPEN || (in_mark && c != CLOSE);
        if c.is_whitespace() && line.ends_with(' ') {
            continue;
        }
        line.push(if c.is_whitespace() { ' ' } else { c });
        shown += usize::from(!in_mark);
    }
    line
}

/// A base64 data URI inside text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Media<'a> {
    pub range: Range<usize>,
    pub mime: &'a str,
    pub bytes: usize,
}

pub fn media(text: &str) -> impl Iterator<Item = Media<'_>> {
    const ENCODING: &str = ";base64,";
    text.match_indices(ENCODING).filter_map(|(at, _)| {
        let before = text[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "/+.-;=".contains(c));
        let start = before.strip_suffix("data:")?.len();
        let data = &text.as_bytes()[at + ENCODING.len()..];
        let digits = data.iter().take_while(|b| b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/')).count();
        let padding = data[digits..].iter().take(2).take_while(|b| **b == b'=').count();
        let mime = text[before.len()..at].split(';').next()?;
        Some(Media { range: start..at + ENCODING.len() + digits + padding, mime, bytes: digits * 3 / 4 })
    })
}

/// The stretches of `text` outside data URIs, each with its offset.
pub fn outside_media(text: &str) -> Vec<(usize, &str)> {
    let (mut stretches, mut from) = (Vec::new(), 0);
    for Media { range, .. } in media(text) {
        if range.start >= from {
            stretches.push((from, &text[from..range.start]));
            from = range.end;
        }
    }
    stretches.push((from, &text[from..]));
    stretches
}

/// Marked text with each data URI replaced by its type and size.
pub fn for_screen(text: &str) -> Cow<'_, str> {
    replace_media(text, |Media { mime, bytes, .. }| format!("{OPEN}media:{mime}:{bytes}{CLOSE}"))
}

/// [`render`], with each data URI, or the mark that [`for_screen`] made of it, as its type and size.
pub fn render_without_media(text: &str) -> String {
    let (text, start) = (for_screen(text), format!("{OPEN}media:"));
    let mut stretches = text.split(&start);
    let first = render(stretches.next().unwrap_or_default()).into_owned();
    stretches.fold(first, |plain, stretch| {
        let (media, after) = stretch.split_once(CLOSE).unwrap_or(("", stretch));
        plain + &format!("[{} bytes]", media.replace(':', ", ")) + &render(after)
    })
}

fn replace_media(text: &str, write: impl Fn(&Media) -> String) -> Cow<'_, str> {
    let (mut shown, mut from) = (String::new(), 0);
    for found in media(text) {
        if found.range.start >= from {
            shown += &text[from..found.range.start];
            shown += &write(&found);
            from = found.range.end;
        }
    }
    if from == 0 { text.into() } else { (shown + &text[from..]).into() }
}
