//! Whether a value can be what its key says. Keys also stand over placeholders, types, flags and error messages.

use crate::detect::figures::dates;
use crate::detect::labels::{self, Term};
use crate::detect::{Kind, names, people};

fn digits(value: &str) -> usize {
    value.bytes().filter(u8::is_ascii_digit).count()
}

fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split([' ', ',', '\u{a0}']).map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty())
}

pub fn is_placeholder(value: &str) -> bool {
    let is_such = |word: &str| labels::meaning(word).has(Term::Placeholder);
    // With a capital and beside another word, it may be a family name.
    let says_so = || {
        is_such(value)
            || words(value).all(is_such)
            || words(value).any(|word| word.starts_with(char::is_lowercase) && is_such(word))
    };
    names::is_placeholder(value)
        || value.starts_with(['{', '[', '<', '$', '%'])
        || (digits(value) == 0 && (says_so() || value.bytes().all(|b| matches!(b, b'x' | b'X' | b' ' | b'-'))))
}

/// An e-mail address, a URL, a host with its port, a path or an identifier.
pub fn is_technical(value: &str) -> bool {
    value.contains("://") || value.contains(['@', '_', '=', '{']) || (!value.contains(' ') && value.contains(':'))
}

/// Whether a value has the shape of a number or a date of this kind.
pub fn fits(kind: Kind, value: &str) -> bool {
    let count = digits(value);
    let is_decimal = value.split_once('.').is_some_and(|(whole, rest)| {
        digits(whole) + digits(rest) + 1 == value.trim_start_matches('-').len() && whole.len() < 3 && rest != "0"
    });
    let is_blank = !value.contains(|c| matches!(c, '1'..='9'));
    let letters = value.chars().filter(|c| c.is_alphabetic()).count();
    let is_plain = || value.chars().all(|c| c.is_alphanumeric() || c.is_whitespace() || "+-–./()#,*:;".contains(c));
    match kind {
        _ if is_blank => false,
        Kind::BirthDate => dates::is_date(value),
        _ if is_decimal || !is_plain() || (value.len() >= 10 && dates::starts_with_iso_date(value)) => false,
        Kind::Phone => (6..=45).contains(&count) && letters <= 12 && letters < count,
        Kind::Card => (12..=19).contains(&count) && letters == 0,
        Kind::BankAccount => count >= 5 && value.len() <= 48 && letters <= count,
        _ => count >= 4 && count + letters >= 5 && value.len() <= 32 && words(value).all(is_code),
    }
}

/// Not a version or a package's name.
pub fn is_plain_code(value: &str) -> bool {
    value.chars().filter(|c| c.is_lowercase()).count() <= 2
}

/// Not a word of a sentence.
fn is_code(word: &str) -> bool {
    word.len() <= 3 || digits(word) > 0 || !word.contains(char::is_lowercase)
}

/// Written as only a phone number is.
pub fn is_dialled(value: &str) -> bool {
    (7..=15).contains(&digits(value)) && (value.starts_with(['+', '0', '(']) || value.contains([' ', '-']))
}

pub fn can_be_name(value: &str) -> bool {
    let in_name =
        |c: char| c.is_alphabetic() || " .,'’-\"()\u{a0}・".contains(c) || ('\u{300}'..'\u{1000}').contains(&c);
    // `user.name` and `getName()` are code.
    let is_code = !value.contains(' ') && value.starts_with(char::is_lowercase) && value.contains(['.', '(']);
    value.chars().all(in_name) && words(value).count() <= 7 && !is_code && !is_placeholder(value)
}

pub fn is_organisation(value: &str) -> bool {
    let is_somebody = || words(value).count() == 2 && people::looks_like_name(value);
    words(value).any(|word| labels::meaning(word).has(Term::Organisation)) && !is_somebody()
}

pub fn is_known_name(value: &str) -> bool {
    can_be_name(value) && !is_organisation(value) && people::looks_like_name(value)
}

/// Two words or more, of which the first and the last start with a capital.
pub fn is_written_as_full_name(value: &str) -> bool {
    let is_capital = |word: &str| word.contains(char::is_uppercase);
    let mut words = words(value);
    let has_capitals = words.next().is_some_and(is_capital) && words.last().is_some_and(is_capital);
    has_capitals && can_be_name(value) && !is_organisation(value) && !is_ordinary(value)
}

/// `Ines Varga`, `Ines` or `ines.varga`, but not `u-7`, `guest` or `test_user`.
pub fn is_name_as_id(value: &str) -> bool {
    let is_handle = value.split_once(['.', '_', '-', ' ']).is_some_and(|(given, family)| {
        let is_word = |word: &str| word.len() > 2 && word.chars().all(char::is_alphabetic) && !is_placeholder(word);
        [given, family].into_iter().all(is_word)
            && people::is_given_name(given)
            && people::is_family_name(family)
            && !(people::is_ordinary_word(given) && people::is_ordinary_word(family))
    });
    is_handle || is_written_as_full_name(value) || (value.starts_with(char::is_uppercase) && is_known_name(value))
}

/// All its words have a meaning.
pub fn is_ordinary(value: &str) -> bool {
    words(value).all(people::is_ordinary_word)
}

/// Too long to be a town's name or a program's.
pub fn is_long_name(value: &str) -> bool {
    words(value).count() > 2 && is_written_as_full_name(value) && words(value).next().is_some_and(people::is_given_name)
}

pub fn is_postcode(value: &str) -> bool {
    (3..=10).contains(&value.len())
        && digits(value) > 0
        && value.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ' || c == '-')
}

pub fn can_be_street(value: &str) -> bool {
    value.contains(char::is_alphabetic) && words(value).count() <= 14
}

/// Words with a number, or several with capitals. A host's or a wallet's address is one word.
pub fn is_address(value: &str, needs_number: bool) -> bool {
    let is_unspaced_script = value.chars().filter(|c| *c >= '\u{2e80}').count() >= 4;
    let has_word = words(value).any(|word| word.chars().filter(|c| c.is_alphabetic()).count() >= 3 && digits(word) < 4);
    let has_number = words(value).any(|word| digits(word) > 0 && word.matches('.').count() < 2);
    let capitals = words(value).filter(|word| word.starts_with(char::is_uppercase)).count();
    let is_sentence = words(value).filter(|word| word.starts_with(char::is_lowercase)).count() > 7;
    is_unspaced_script
        || (value.contains(char::is_whitespace)
            && has_word
            && !is_sentence
            && (has_number || (capitals >= 2 && !needs_number)))
}
