//! Where a value without quotes ends, which depends on what it is.

use std::ops::Range;

use super::shapes;
use crate::detect::figures::dates;
use crate::detect::labels::{DETAILS, Label, SOMEBODY, Term::*, Terms, is_letter, meaning};
use crate::detect::{Kind, people};

const LONGEST: usize = 160;
/// In code, a field's type is named as its key is: `holder: Holder`.
const TYPES: Terms = DETAILS.with(SOMEBODY).with(Terms::of(&[Placeholder]));

/// The value at `start`. With `is_code` it follows an equals sign or a quoted key, where a bare word may be a variable.
pub fn value(text: &str, start: usize, label: Label, is_code: bool) -> Option<Range<usize>> {
    let rest = &text[start..];
    let ends = |(at, c): &(usize, char)| *at >= LONGEST || "\n\r\t\"\\|;&<>{}[]`*\u{fdd0}".contains(*c);
    let line = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
    let line = before_next_key(line);
    let length = match label.kind() {
        Some(Kind::BirthDate) => dates::at_start(line).unwrap_or_else(|| number(line)),
        Some(_) if line.split(' ').take(2).any(has_digit) => number(line),
        _ if label.terms.has_any(const { Terms::of(&[Address, Street]) }) => address(line, is_code)?,
        _ if line.split(' ').next().is_some_and(has_digit) => number(line),
        _ => name(line, is_code, label)?,
    };
    let value = line[..length].trim_end_matches([' ', ',', '.', '-', '(', '\'', ':']);
    let value = if value.contains('(') { value } else { value.trim_end_matches(')') };
    // The start of a longer word, or a name that an escape cuts in two.
    let is_cut = rest[value.len()..].starts_with(['_', '(', '[', '<', '@', '%'])
        && !rest[value.len()..].starts_with("</")
        || rest[value.len()..].starts_with("\\u");
    (!value.is_empty() && !is_cut).then(|| start..start + value.len())
}

fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

/// Without the `Phone: …` or `phone=…` that follows on the same line.
fn before_next_key(line: &str) -> &str {
    let is_key_end = |(at, _): &(usize, &str)| line[..*at].ends_with(|c| is_letter(c) || c == '\'');
    let Some((at, _)) = line.match_indices([':', '=']).find(is_key_end) else { return line };
    let label = Label::ending(&line[..at]);
    line[..label.start].trim_end_matches(|c: char| !c.is_whitespace() && c != ',')
}

/// The words with digits, and the short ones in capitals among them.
fn number(line: &str) -> usize {
    let line = line.split([',', '\'']).next().unwrap_or_default();
    let mut end = 0;
    for word in line.split(' ') {
        let bare = word.trim_end_matches(['.', ')']);
        let is_letters =
            !bare.is_empty() && bare.len() <= 3 && bare.bytes().all(|b| b.is_ascii_uppercase()) && bare != "I";
        if !(has_digit(word) && !word.contains(':') || is_letters) {
            break;
        }
        end += word.len() + 1;
        if word.ends_with('.') {
            break;
        }
    }
    end.saturating_sub(1)
}

/// Up to the end of the sentence.
fn address(line: &str, is_code: bool) -> Option<usize> {
    let is_abbreviation = |word: &str| word.len() <= 4 && !has_digit(word) || word.len() <= 2 || word.ends_with("str");
    let ends = line.match_indices(". ").map(|(at, _)| at);
    let mut ends = ends.filter(|at| !line[..*at].rsplit(' ').next().is_some_and(is_abbreviation));
    let sentence = &line[..ends.next().unwrap_or(line.len())];
    let sentence = sentence.split(" (").next().unwrap_or_default();
    let is_written_out = if has_digit(sentence) {
        !meaning(sentence.split(' ').next().unwrap_or_default()).has_any(const { Terms::of(&[Placeholder, Filler]) })
            || !sentence.starts_with(char::is_lowercase)
    } else {
        !is_code && sentence.starts_with(char::is_uppercase) && !shapes::is_ordinary(sentence)
    };
    (is_written_out && !sentence.contains('(')).then_some(sentence.len())
}

/// The words that start with a capital and those that join them, or a whole short line in lower case.
fn name(line: &str, is_code: bool, label: Label) -> Option<usize> {
    const PARTICLES: &[&str] = &[
        "van", "von", "der", "den", "de", "del", "della", "di", "da", "dos", "du", "la", "le", "ter", "ten", "bin",
        "al", "y",
    ];
    let clause = line.split([',', '(', ')']).next().unwrap_or_default();
    if clause.starts_with(char::is_lowercase) {
        let clause = clause.trim_end_matches([' ', '.']);
        let is_meant = label.terms.has_any(const { Terms::of(&[Name, PersonName]) });
        return (is_meant && people::looks_like_name(clause)).then_some(clause.len());
    }
    let (mut end, mut at) = (0, 0);
    for word in clause.split([' ', '+']) {
        let is_capital = word.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase()) || word.starts_with("d'");
        if is_capital && !has_digit(word) {
            end = at + word.len();
        } else if !PARTICLES.contains(&word) {
            break;
        }
        at += word.len() + 1;
        if word.ends_with(['!', '?']) || (word.ends_with('.') && word.len() > 4 && word != "Prof.") {
            break;
        }
    }
    let name = clause[..end].trim_end_matches(['!', '?']);
    // `Customer: Good Morning to you` is a line of a dialogue, and `first_name = Column` is code.
    let is_doubtful = !label.terms.has_any(const { Terms::of(&[Name, PersonName, Town, NamedThing]) })
        && end < clause.trim_end().len();
    let is_type = !name.contains(' ') && (name.trim_end_matches('.').contains('.') || meaning(name).has_any(TYPES));
    let starts_sentence = !is_code && end < clause.trim_end().len() && shapes::is_ordinary(name);
    let needs_list = is_doubtful || starts_sentence || (is_code && line.len() > end && line[end..].starts_with('('));
    (!is_type && (!needs_list || people::looks_like_name(name))).then_some(name.len())
}
