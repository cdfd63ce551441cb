//! Which texts give a value away: itself, a person's single names, an address's lines, a number's digits.

use watchdesk_model::search;

use super::held::Form;
use super::{surroundings, words};
use crate::mask::values::SHORTEST_COPY;

/// In bytes. A longer value is a text, whatever its kind.
const LONGEST: usize = 200;
/// A shorter number of a personal kind, such as a year, is as likely to be any other figure.
const FEWEST_DIGITS: usize = 6;

/// A rule that is named after a detector finds the same kind of value.
fn plain_kind(kind: &str) -> &str {
    kind.strip_suffix("_rule").unwrap_or(kind)
}

/// Whether a detector that knows such a value in one place may well miss it in another.
pub fn is_personal(kind: &str) -> bool {
    matches!(
        plain_kind(kind),
        "person" | "address" | "phone" | "birth_date" | "national_id" | "passport" | "driving_licence" | "bank_account"
    )
}

/// Whether its copies are masked inside longer words too.
pub fn is_found_inside_words(value: &str, kind: &str) -> bool {
    let is_full_name = plain_kind(kind) == "person" && value.contains(' ') && letters(value) >= 8;
    is_full_name || (!is_personal(kind) && !is_digits(value))
}

pub fn of(value: &str, kind: &str) -> Vec<(String, Form)> {
    match plain_kind(kind) {
        _ if value.len() > LONGEST => vec![(value.to_owned(), Form::Text)],
        "person" => of_person(value),
        "address" => of_address(value),
        "phone" => of_phone(value).unwrap_or_else(|| of_text(value, kind)),
        _ => of_text(value, kind),
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|b| b.is_ascii_digit())
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn letters(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphabetic()).count()
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

/// The first long number in it, up to the end of its last group.
fn number_in(value: &str) -> Option<&str> {
    let mut found: Option<(usize, usize)> = None;
    search::number_endings(value, |groups, _| {
        if found.is_none_or(|(start, _)| start == groups[0].start) {
            found = Some((groups[0].start, groups[groups.len() - 1].end));
        }
    });
    found.map(|(start, end)| &value[start..end])
}

fn of_text(value: &str, kind: &str) -> Vec<(String, Form)> {
    if number_in(value) == Some(value.trim_start_matches(['+', '('])) {
        return vec![(digits(value), Form::Number)];
    }
    let is_figure = is_personal(kind) && is_digits(value) && value.len() < FEWEST_DIGITS;
    if is_figure || value.chars().count() < SHORTEST_COPY {
        return Vec::new();
    }
    let mut texts = vec![value.to_owned(), value.split_whitespace().collect()];
    if is_personal(kind) || kind == "iban" {
        let bare: Vec<_> = value.chars().filter(|c| c.is_alphanumeric()).collect();
        let in_fours: Vec<_> = bare.chunks(4).map(String::from_iter).collect();
        texts.extend([in_fours.concat(), in_fours.join(" ")]);
    }
    texts.into_iter().filter(|text| text.len() >= SHORTEST_COPY).map(|text| (text, Form::Text)).collect()
}

fn of_phone(value: &str) -> Option<Vec<(String, Form)>> {
    let all = digits(number_in(value)?);
    let is_international = value.trim_start_matches(|c: char| c != '+' && !c.is_ascii_digit()).starts_with('+');
    let dialled = all.trim_start_matches('0');
    let is_north_american = dialled.len() == 11 && all.starts_with('1');
    let has_code = is_international || all.starts_with("00") || is_north_american;
    let national = dialled.get(if has_code { country_code_length(dialled) } else { 0 }..)?.trim_start_matches('0');
    let is_long = national.len() >= search::ENDING_DIGITS;
    Some(is_long.then(|| (national.to_owned(), Form::Phone)).into_iter().chain([(all.clone(), Form::Number)]).collect())
}

/// No code is the start of another (E.164).
fn country_code_length(digits: &str) -> usize {
    match digits.get(..2).and_then(|two| two.parse::<u8>().ok()).unwrap_or(0) {
        10..=19 | 70..=79 => 1,
        20 | 27 | 30..=34 | 36 | 39..=41 | 43..=49 | 51..=58 | 60..=66 | 81 | 82 | 84 | 86 | 90..=95 | 98 => 2,
        _ => 3,
    }
}

/// One name alone. `None` for an initial.
fn single_name(name: &str) -> Option<(String, Form)> {
    let is_cased = name.chars().any(|c| c.is_lowercase() || c.is_uppercase());
    let is_ordinary = is_cased && (letters(name) == 2 || surroundings::is_ordinary_word(name));
    (letters(name) >= 2).then(|| (name.to_owned(), if is_ordinary { Form::OrdinaryWord } else { Form::NamePart }))
}

fn of_person(value: &str) -> Vec<(String, Form)> {
    let names = value.split(|c: char| c.is_whitespace() || ",;/&._・".contains(c));
    let names = names.map(|name| name.trim_matches(|c: char| c.is_ascii_punctuation() || "“”„«»‘’".contains(c)));
    let names: Vec<_> = names.filter(|name| !name.is_empty() && !surroundings::is_title(name)).collect();
    let mut found = Vec::new();
    if names.len() > 1 {
        found.push((names.join(" "), Form::Name));
        found.extend(Some((names.concat(), Form::Name)).filter(|(joined, _)| letters(joined) >= 8));
    }
    for (index, name) in names.iter().enumerate() {
        let is_inner = index + 1 < names.len() && (index > 0 || name.starts_with(char::is_lowercase));
        if is_inner && surroundings::is_particle(name) {
            continue;
        }
        found.extend(single_name(name));
        if name.contains('-') {
            found.extend(name.split('-').filter(|half| letters(half) > 2).filter_map(single_name));
        }
        // As German is typed without umlauts.
        let spelt_out = name.to_lowercase().replace('ä', "ae").replace('ö', "oe").replace('ü', "ue");
        found.extend(single_name(&spelt_out).filter(|_| spelt_out != name.to_lowercase()));
    }
    found
}

/// Its lines. A house number joins its street, and a postcode starts a line.
fn lines(address: &str) -> Vec<String> {
    let (mut lines, mut waiting) = (Vec::<String>::new(), String::new());
    for line in address.split([',', ';', '\n']).map(str::trim).filter(|line| !line.is_empty()) {
        match lines.last_mut() {
            Some(last) if letters(line) < 2 && !has_digit(last) => *last += &format!(" {line}"),
            None if letters(line) < 2 => waiting = format!("{line} "),
            _ => {
                let line = std::mem::take(&mut waiting) + line;
                let is_postcode = |at: &usize| {
                    let word = line[at + 1..].split(' ').next().unwrap_or_default();
                    word.len() >= 4 && is_digits(word) && has_digit(&line[..*at]) && letters(&line[*at..]) > 2
                };
                match line.match_indices(' ').map(|(at, _)| at).find(is_postcode) {
                    Some(at) => lines.extend([line[..at].to_owned(), line[at + 1..].to_owned()]),
                    None => lines.push(line),
                }
            }
        }
    }
    lines
}

fn of_address(value: &str) -> Vec<(String, Form)> {
    let is_alone = words::split(value).len() == 1;
    if letters(value) == 0 {
        let is_postcode = digits(value).len() >= 4;
        return is_postcode.then(|| (value.to_owned(), Form::Postcode)).into_iter().collect();
    }
    if !has_digit(value) && !value.contains(',') {
        let is_long = value.chars().count() > 2;
        return if is_alone {
            single_name(value).filter(|_| is_long)
        } else {
            Some((value.to_owned(), Form::NamePart))
        }
        .into_iter()
        .collect();
    }
    // `12a` and `Apt 4` are in many addresses, and in other texts.
    if value.chars().filter(|c| c.is_alphanumeric()).count() < 5 {
        return Vec::new();
    }
    let mut found = vec![(value.to_owned(), Form::Name)];
    let lines = lines(value).into_iter().filter(|line| has_digit(line) && letters(line) >= 6);
    for (index, line) in lines.enumerate() {
        let street: Vec<_> = line.split(' ').filter(|word| !has_digit(word)).collect();
        let street = street.join(" ");
        if index == 0 && letters(&street) >= 7 {
            found.extend(if street.contains(' ') { Some((street, Form::NamePart)) } else { single_name(&street) });
        }
        found.push((line, Form::Name));
    }
    found
}
