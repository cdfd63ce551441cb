//! An error without what differs between its occurrences. Problems are grouped by it.

use serde_json::Value;

use super::in_word;
use crate::{exception, marked};

/// Stands for whatever was left out. One sign serves for all, since a name is masked in one run and not in the next.
const GAP: char = '…';
const LONGEST: usize = 200;
const LONGEST_READ: usize = 2000;
const MOST_ARGUMENTS: usize = 32;
/// What frameworks write around an error for the model.
const OPENINGS: [&str; 3] =
    ["An error occurred while running the tool. Please try again. ", "<tool_use_error>", "Error: "];
const ENDINGS: [&str; 3] = ["Please fix your mistakes.", "Fix the errors and try again.", "</tool_use_error>"];
/// After one of these, a quotation names a part of the program, and not of its data.
#[rustfmt::skip]
const NAMING: [&str; 12] = [
    "attribute", "module", "column", "field", "table", "relation", "argument", "parameter", "property", "reading",
    "function", "constraint",
];
/// The keys whose values are the error itself.
const TELLING: [&str; 10] =
    ["host", "message", "msg", "detail", "details", "description", "reason", "type", "code", "status"];
const BEFORE_STATUS: [&str; 11] = [
    "",
    "http",
    "status",
    "status_code",
    "statuscode",
    "code",
    "returned",
    "responded",
    "answered",
    "with",
    "response",
];
#[rustfmt::skip]
const AFTER_STATUS: [&str; 17] = [
    "Bad", "Unauthorized", "Payment", "Forbidden", "Not", "Method", "Request", "Conflict", "Unprocessable", "Too",
    "Internal", "Service", "Gateway", "Client", "Server", "error", "from",
];
#[rustfmt::skip]
const CALENDAR: [&str; 19] = [
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday", "January", "February", "March",
    "April", "May", "June", "July", "August", "September", "October", "November", "December",
];
/// After one of these, letters in mixed case are an id, though they have no digit.
const BEFORE_ID: [&str; 6] = ["id", "request", "trace", "session", "ref", "reference"];
const BEFORE_CODE: [&str; 6] = ["errno", "error code", "exit code", "exit status", "return code", "with code"];

/// Of an error in marked text, as plain text. The call's `arguments` are left out wherever the error repeats them.
pub fn pattern(error: &str, arguments: Option<&Value>) -> String {
    let mut text = one_line(&exception::without_stack(error));
    let mut values = Vec::new();
    arguments.into_iter().for_each(|arguments| add_texts(arguments, &mut values));
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for value in values {
        text = without(&text, &value);
    }
    let own = OPENINGS.iter().fold(text.as_str(), |text, opening| text.strip_prefix(opening).unwrap_or(text));
    let own = ENDINGS.iter().fold(own, |text, ending| text.strip_suffix(ending).unwrap_or(text));
    let placeless = without_quoted(own.trim()).split(' ').map(without_path).collect::<Vec<_>>().join(" ");
    without_ids(&placeless).trim_end_matches([' ', '.']).chars().take(LONGEST).collect()
}

/// A pattern with a gap for each of these names, which are marked text.
pub fn without_names(pattern: &str, names: &[String]) -> String {
    let mut names: Vec<_> = names.iter().map(String::as_str).filter_map(telling).collect();
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    names.iter().fold(pattern.to_owned(), |text, name| without(&text, name))
}

/// On one line, unless it is so short that it may stand in an error by chance.
fn telling(marked: &str) -> Option<String> {
    let is_code = |text: &str| text.len() == 2 && text.bytes().all(|b| b.is_ascii_uppercase());
    Some(one_line(marked)).filter(|text| (text.len() > 2 || is_code(text)) && text.contains(char::is_alphabetic))
}

fn one_line(marked: &str) -> String {
    let plain = marked::render_with(marked, |_| GAP.to_string());
    let start: String = plain.chars().take(LONGEST_READ).map(|c| if c == marked::OPEN { GAP } else { c }).collect();
    start.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn add_texts(value: &Value, texts: &mut Vec<String>) {
    match value {
        _ if texts.len() >= MOST_ARGUMENTS => {}
        Value::String(text) => texts.extend(telling(text)),
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Value::Object(fields) => fields.values().for_each(|held| add_texts(held, texts)),
        _ => {}
    }
}

/// With a gap wherever `value` stands as whole words.
fn without(text: &str, value: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(value) {
        if !text[..at].ends_with(in_word) && !text[at + value.len()..].starts_with(in_word) {
            kept += &text[from..at];
            kept.push(GAP);
            from = at + value.len();
        }
    }
    kept + &text[from..]
}

fn last_word(text: &str) -> String {
    text.trim_end_matches(|c| !in_word(c) && c != GAP).rsplit(|c| !in_word(c)).next().unwrap_or_default().to_lowercase()
}

fn without_quoted(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        let closer = match first {
            _ if kept.ends_with(|c: char| c.is_ascii_alphanumeric()) => None,
            '\'' | '"' | '`' => Some(first),
            '“' => Some('”'),
            '‘' => Some('’'),
            '«' => Some('»'),
            '「' => Some('」'),
            _ => None,
        };
        // An apostrophe closes nothing.
        let mut ends = closer.into_iter().flat_map(|closer| rest.match_indices(closer));
        let Some((at, closer)) = ends.find(|(at, closer)| !rest[at + closer.len()..].starts_with(in_word)) else {
            kept.push(first);
            continue;
        };
        let (quoted, after) = (&rest[..at], &rest[at + closer.len()..]);
        if is_part_of_error(kept.trim_end(), after) {
            kept += &format!("{first}{}{closer}", without_quoted(quoted));
        } else {
            kept.push(GAP);
        }
        rest = after;
    }
    kept
}

/// Whether what is quoted between the two says what went wrong, and not what it went wrong with.
fn is_part_of_error(before: &str, after: &str) -> bool {
    let word = last_word(before);
    let is_key = before.ends_with(['{', ',']) && after.starts_with(':');
    let is_value = ["':", "\":", "="].iter().any(|sign| before.ends_with(sign));
    is_key
        || (before.is_empty() && after.is_empty())
        || ["error", "exception"].iter().any(|end| word.ends_with(end))
        || (is_value && TELLING.contains(&word.as_str()))
        || NAMING.contains(&word.as_str())
        || before.ends_with("module named")
        || [" object ", " is not defined"].iter().any(|start| after.starts_with(start))
}

/// Of a URL, the host stays.
fn without_path(token: &str) -> String {
    let end = token.trim_end_matches([')', '\'', '"', ',', '.', ':', ';']).len();
    let is_extension = |tail: &str| (2..5).contains(&tail.len()) && tail.bytes().all(|b| b.is_ascii_lowercase());
    let is_file = token[..end].rsplit_once('.').is_some_and(|(_, tail)| is_extension(tail));
    let path = match token.find("://") {
        Some(scheme) => token[scheme + 3..].find(['/', '?']).map(|at| scheme + 3 + at),
        // A relative path keeps its first folder.
        None if is_file => token.find('/'),
        None => token.find('/').filter(|at| token.len() > at + 1 && !token[..*at].contains(char::is_alphanumeric)),
    };
    path.filter(|at| *at < end).map_or_else(|| token.to_owned(), |at| format!("{}{GAP}{}", &token[..at], &token[end..]))
}

fn without_ids(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = if in_word(first) { rest.find(|c| !in_word(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        let (word, after) = rest.split_at(length);
        let is_named_id =
            in_word(first) && ["id: ", "ID: ", "Id: ", "id="].iter().any(|end| ends_with_word(&kept, end));
        let is_named_id = is_named_id || (is_mixed_case(word) && BEFORE_ID.contains(&last_word(&kept).as_str()));
        if first == GAP || is_named_id || is_in_date(word) || (is_id(word) && !is_code(&kept, word, after)) {
            // A date or a list of any length is one gap.
            let joined = kept.trim_end_matches([' ', ',', '.', ':', '/', '+', '-', '#']);
            match joined.ends_with(GAP) {
                true => kept.truncate(joined.len()),
                false => kept.push(GAP),
            }
        } else {
            kept += word;
        }
        rest = after;
    }
    kept
}

/// Not as the end of `invalid`.
fn ends_with_word(text: &str, end: &str) -> bool {
    text.strip_suffix(end).is_some_and(|before| end.starts_with('I') || !before.ends_with(char::is_alphabetic))
}

fn is_mixed_case(word: &str) -> bool {
    let has_inner_capital = word.bytes().skip(1).any(|b| b.is_ascii_uppercase());
    word.len() >= 8 && has_inner_capital && word.contains(char::is_lowercase) && !exception::is_class(word)
}

fn is_in_date(word: &str) -> bool {
    CALENDAR.iter().any(|name| *name == word || name[..3] == *word)
}

fn is_id(word: &str) -> bool {
    let is_mixed = |tail: &str| tail.len() >= 8 && tail.bytes().filter(u8::is_ascii_uppercase).count() >= 3;
    let is_random = word.rsplit_once('_').is_some_and(|(_, tail)| is_mixed(tail) && tail.contains(char::is_lowercase));
    let is_hex = word.len() >= 6 && word.bytes().all(|b| b.is_ascii_hexdigit());
    (word.contains(|c: char| c.is_ascii_digit()) || is_random || is_hex) && !exception::is_class(word)
}

/// A 429 and a 503 are two causes, and order 429 and order 503 are not.
fn is_code(before: &str, word: &str, after: &str) -> bool {
    let is_decimal = after.strip_prefix(['.', ',']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let Some(number) = word.parse::<i32>().ok().filter(|_| word.len() <= 6 && !is_decimal) else { return false };
    let lead = before.trim_end_matches([' ', ':', '=']).to_lowercase();
    let (last, next) = (last_word(before), after.trim_start().split(|c| !in_word(c)).next().unwrap_or_default());
    let is_status = || {
        (BEFORE_STATUS.contains(&last.as_str()) && (!last.is_empty() || before.is_empty()))
            || ["error", "exception"].iter().any(|end| last.ends_with(end))
            || AFTER_STATUS.contains(&next)
            || (before.ends_with(['(', '[']) && after.starts_with([')', ']']))
            || (before.ends_with(": ") && (after.is_empty() || after.starts_with(':')))
    };
    BEFORE_CODE.iter().any(|end| lead.ends_with(end)) || ((400..600).contains(&number) && is_status())
}
