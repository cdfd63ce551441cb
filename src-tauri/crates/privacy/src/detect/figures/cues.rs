//! What the words around a figure say that it is.

use std::ops::Range;

use crate::detect::Kind;
use crate::detect::labels::{Label, SOMEBODY, Term::*, meaning};

/// In bytes, how far before a figure its label may end.
const REACH: usize = 120;
/// In words that carry meaning.
const FARTHEST: usize = 6;
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

#[derive(Debug, Default)]
pub struct Cue {
    /// The nearest word for personal data.
    pub kind: Option<Kind>,
    pub label: Label,
    /// The words between it and the figure, without those such as "is" and "my".
    pub distance: usize,
    /// A nearer word calls it an order, an amount or the like.
    pub is_contested: bool,
    /// Such a word stands somewhere before it.
    pub is_among_figures: bool,
    /// It is directly called so, or has a unit: only a shape that nothing else has can outweigh that.
    pub is_denied: bool,
    /// All that denies it is the word "id".
    pub is_called_id: bool,
    /// It is part of a longer code, a path or a decimal.
    pub is_attached: bool,
    /// It follows a word and a space, or a key such as `to`.
    pub is_in_sentence: bool,
    /// The text holds nothing else.
    pub is_whole: bool,
}

impl Cue {
    pub fn of(text: &str, figure: &Range<usize>, within: Label) -> Self {
        let from = (figure.start.saturating_sub(REACH)..figure.start).find(|at| text.is_char_boundary(*at));
        let before = &text[from.unwrap_or(figure.start)..figure.start];
        let mut cue = Self::before(without_its_like(before, &text[figure.clone()]));
        if figure.start == 0 && within.names_a_figure() && within.kind().is_none() {
            (cue.is_denied, cue.is_called_id) = (true, !within.has(Figure) && !within.has_owner);
        }
        let after = &text[figure.end..];
        if cue.kind.is_none() && !cue.is_denied {
            cue.after(after);
        }
        let joins = |side: &mut dyn Iterator<Item = char>, joiners: &str| match side.next() {
            Some('_' | '@') => true,
            Some(c) => joiners.contains(c) && side.next().is_some_and(|c| c.is_ascii_alphanumeric()),
            None => false,
        };
        cue.is_attached =
            joins(&mut before.chars().rev(), "-/.") || joins(&mut after.chars(), "-/.") || before.ends_with('#');
        let lead =
            before.trim_end_matches('(').strip_suffix([' ', '\n']).map(|lead| lead.trim_end_matches([',', ':', '.']));
        cue.is_in_sentence |= lead.is_some_and(|lead| lead.ends_with(char::is_alphabetic))
            || (figure.start == 0 && within.terms.has_any(SOMEBODY));
        cue.is_whole = figure.len() + 1 >= text.len();
        if is_quantity(before, after) {
            (cue.is_denied, cue.is_called_id, cue.kind) = (true, false, None);
        }
        cue
    }

    fn before(mut text: &str) -> Self {
        let (mut cue, mut words, mut has_passed_figure) = (Self::default(), 0, false);
        while cue.distance <= FARTHEST {
            let front = trim_end(text, false);
            let gap = &text[front.len()..];
            let has = |any_of: &[char]| gap != " " && gap.contains(any_of);
            let is_key =
                gap.len() > 1 && gap.as_bytes().windows(2).any(|pair| matches!(pair, b"\":" | b"':")) || has(&['=']);
            if front.is_empty() || has(&['{', '}']) {
                break;
            }
            let mut label = Label::ending(front);
            label.is_numbered |= has(&['#', '№']);
            let word = trim_end(front, true).len();
            if words == 0
                && let Some(kind) = abbreviation(&front[..word], &front[word..], gap, label)
            {
                return Self { kind: Some(kind), label: Label::default(), distance: 1, ..cue };
            }
            let is_short =
                front.len() - word <= 3 && (front[word..].starts_with(char::is_uppercase) || label.kind().is_some());
            let is_abbreviated = is_short || label.is_numbered || label.has(Number) || label.has(Vague);
            let ends_sentence = gap.ends_with(' ') && (has(&['!']) || (has(&['.']) && !is_abbreviated));
            if ends_sentence || (has(&['\n']) && !has(&[':', '?'])) {
                cue.distance += 3;
            }
            if let Some(kind) = kind_in_prose(label).filter(|kind| !(*kind == Kind::BirthDate && has_passed_figure)) {
                // A key's value is judged with its record, and a key says nothing of the next one's value.
                if !is_key {
                    (cue.kind, cue.label) = (Some(kind), label);
                }
                break;
            }
            cue.is_among_figures |= label.has(Figure);
            if label.names_a_figure() && cue.distance == 0 && !cue.is_contested && !has_passed_figure {
                cue.is_contested = true;
                cue.is_denied = words == 0 || is_key;
                cue.is_called_id = !label.has(Figure) && !label.has_owner && !label.owner.has(Figure);
            }
            if is_key {
                cue.is_in_sentence = words == 0 && label.terms.has_any(SOMEBODY);
                break;
            }
            let is_figure = front[word..].starts_with(|c: char| c.is_ascii_digit());
            has_passed_figure |= is_figure;
            cue.distance += usize::from(!label.has(Filler) && !label.has(Number) && !is_figure && !label.has(Vague));
            words += 1;
            text = &front[..word.min(label.start)];
        }
        // "The phone number for my order is …" leaves a doubt, and "the order is …" does not.
        cue.is_denied |= cue.is_contested && cue.kind.is_none();
        cue
    }

    /// As in "… is my passport number" and "… (mobile)".
    fn after(&mut self, text: &str) {
        const LINKS: &[&str] = &["is", "was", "as", "that's", "that", "it's", "ist", "est", "c'est", "es", "è", "é"];
        let (goes_on, text) = (text.starts_with(' '), text.strip_prefix(['.', ',']).unwrap_or(text));
        let ends = |(at, c): &(usize, char)| *at > 60 || !(c.is_alphabetic() || " ('-".contains(*c));
        let clause = &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)];
        let first = clause.split([' ', '-']).find(|word| !word.is_empty()).unwrap_or_default();
        let is_linked = first.starts_with('(') || LINKS.iter().any(|link| first.eq_ignore_ascii_case(link));
        let word_ends = clause.match_indices(' ').map(|(at, _)| at).chain([clause.len()]);
        let is_next_key = text[clause.len()..].starts_with([':', '=']);
        for end in
            word_ends.filter(|end| *end > 1 && !is_next_key).take(if is_linked { 6 } else { usize::from(goes_on) })
        {
            let label = Label::ending(&clause[..end]);
            let is_line = !is_linked || first.starts_with('(');
            let kind = kind_in_prose(label).or((is_line && label.has(Purpose)).then_some(Kind::Phone));
            if kind.is_some() && (is_linked || (kind == Some(Kind::Phone) && !label.has(InProse))) {
                (self.kind, self.label, self.distance) = (kind, label, if is_linked { 1 } else { 2 });
            }
        }
    }

    pub fn is_for(&self, kind: Kind, distance: usize) -> bool {
        self.kind == Some(kind) && self.distance <= distance && !self.is_denied
    }

    pub fn marks_birth(&self, has_year: bool) -> bool {
        self.is_for(Kind::BirthDate, if has_year { 5 } else { 1 }) && !self.is_contested
    }
}

/// Without the word at its end, or else without what follows its last word.
fn trim_end(text: &str, of_word: bool) -> &str {
    match text.bytes().rposition(|b| !b.is_ascii() || b.is_ascii_alphanumeric() != of_word) {
        Some(at) if text.as_bytes()[at].is_ascii() => &text[..=at],
        _ => text.trim_end_matches(|c: char| c.is_alphanumeric() == of_word),
    }
}

/// A figure in a list has the label of the one before it, if the two are written alike.
fn without_its_like<'a>(mut before: &'a str, figure: &str) -> &'a str {
    let is_alike = |(one, other): (u8, u8)| one == other || (one.is_ascii_digit() && other.is_ascii_digit());
    while let Some(list) =
        [", and ", ", ", " and ", " or ", " und ", " et ", " y "].iter().find_map(|link| before.strip_suffix(link))
        && let Some((front, last)) = list.len().checked_sub(figure.len()).and_then(|at| list.split_at_checked(at))
        && last.bytes().zip(figure.bytes()).all(is_alike)
    {
        before = front;
    }
    before
}

/// The `M:` and `Office:` of a signature, and the `b.` after a name.
fn abbreviation(before: &str, word: &str, gap: &str, label: Label) -> Option<Kind> {
    let is_line = ["T", "M", "P", "F"].contains(&word)
        || ["home", "work", "office", "direct"].iter().any(|line| word.eq_ignore_ascii_case(line));
    match gap {
        ": " if is_line && label.owner.is_empty() => Some(Kind::Phone),
        ". " if word == "b" && (before.ends_with(", ") || before.ends_with('(')) => Some(Kind::BirthDate),
        _ => None,
    }
}

fn kind_in_prose(label: Label) -> Option<Kind> {
    if label.terms.is_empty() {
        return None;
    }
    let is_meant = (label.is_numbered || !label.has(Vague) || label.owner.has(Bank))
        && (label.is_numbered || label.is_upper_case || !label.has(Acronym))
        // Agents make calls too.
        && !(label.has(InProse) && (label.owner.has(Thing) || label.has_owner))
        && !label.has(Figure);
    label.kind().filter(|_| is_meant)
}

/// It has a currency or a unit.
pub fn is_quantity(before: &str, after: &str) -> bool {
    let after = after.strip_prefix([' ', '\u{a0}']).unwrap_or(after);
    let unit = after.bytes().take(12).take_while(u8::is_ascii_alphabetic).count();
    let is_next_key = after[unit..].starts_with([':', '=']);
    before.trim_end_matches(' ').ends_with(CURRENCIES)
        || after.starts_with(CURRENCIES)
        || (after.starts_with('%') && !after[1..].starts_with(|c: char| c.is_ascii_hexdigit()))
        || (meaning(&after[..unit]).has(Unit) && !is_next_key)
}
