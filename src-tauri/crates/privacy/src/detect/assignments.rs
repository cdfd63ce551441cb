//! Secrets that follow their name in text: `password=…`, `"api_key": "…"`, `--token …`, `<password>…</password>`.

use std::ops::Range;

use serde_json::Value;

use super::names::{self, Secrecy};

/// Matches the end of a secret's name and what joins it to its value.
pub const PATTERN: &str = r#"(?ix-u)
    (?:pass(?:words?|wd|phrase|code)?|pwd|cv[vc]|keys?|token|secrets?|credentials?|authorization|cookies?)
    (?: (?:["'`]\]?|\*\*)? \x20{0,3} (?:=>|:=|:\*\*\x20|[:=]) [\x20\t]{0,3} | \x20is:?\x20 )
    | --(?:[a-z]{1,16}-)? ((?:password|key|token|secret)\x20)
    | <[a-z_-]{0,16}? ((?:password|key|token|secret)>)"#;

const PROSE: &[&str] = &[
    "required",
    "missing",
    "invalid",
    "incorrect",
    "expired",
    "wrong",
    "empty",
    "not",
    "the",
    "a",
    "an",
    "is",
    "must",
    "should",
    "please",
    "your",
    "unknown",
    "optional",
    "too",
    "no",
    "field",
    "string",
];
/// Reading a long word only to spare it, again for each name inside it, would take quadratic time.
const LONGEST_CODE: usize = 256;
const CODE: &[&str] = &["self.", "this.", "os.", "process.", "config.", "settings.", "args.", "env.", "$", "{", "%s"];

/// The range of the secret that the match at `found` introduces.
pub fn value(text: &str, found: Range<usize>) -> Vec<Range<usize>> {
    let matched = &text[found.clone()];
    let name_end = found.start + matched.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(matched.len());
    let in_name = |b: &u8| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-');
    let word_start = |end: usize| end - text.as_bytes()[..end].iter().rev().take(64).take_while(|b| in_name(b)).count();
    let start = word_start(name_end);
    let name = &text[start..name_end];
    // "API key: …" has a space in its name, and `?key=…` in a URL has no other word at all.
    let secrecy = names::secrecy(name).or_else(|| match text[..start].chars().next_back() {
        Some(' ') if name.eq_ignore_ascii_case("key") => names::secrecy(&text[word_start(start - 1)..name_end]),
        Some('?' | '&') if name == "key" => Some(Secrecy::Likely),
        _ => None,
    });
    let Some(secrecy) = secrecy else { return Vec::new() };
    let rest = &text[found.end..];
    let range = match rest.chars().next() {
        _ if text[name_end..].starts_with('>') => element(rest),
        Some(quote @ ('"' | '\'' | '`')) => {
            Some(quoted(rest, quote)).filter(|range| !name.eq_ignore_ascii_case("token") || range.len() >= 8)
        }
        Some('[' | '{') => structure(rest),
        _ => bare(rest, name, if matched.contains(" is") { None } else { Some(secrecy) }),
    };
    let range = range.filter(|range| !names::is_placeholder(&rest[range.clone()]));
    range.map(|range| found.end + range.start..found.end + range.end).into_iter().collect()
}

/// Whatever value `text` starts with, for a name that a rule protects.
pub fn any_value(text: &str) -> Option<Range<usize>> {
    match text.chars().next()? {
        quote @ ('"' | '\'' | '`') => Some(quoted(text, quote)),
        '[' | '{' => structure(text),
        _ => Some(0..text.find(|c: char| c.is_whitespace() || "\"'`&,;\\<>)]}".contains(c)).unwrap_or(text.len())),
    }
    .filter(|range| !names::is_placeholder(&text[range.clone()]))
}

/// Up to the closing quote, or to the end of a line that was cut short.
fn quoted(text: &str, quote: char) -> Range<usize> {
    let mut escaped = false;
    let end = text[1..].find(|c| {
        let ends = (c == quote && !escaped) || c == '\n';
        escaped = c == '\\' && !escaped;
        ends
    });
    1..end.map_or(text.len(), |end| end + 1)
}

/// Without a closing tag, `<password>` is a placeholder.
fn element(text: &str) -> Option<Range<usize>> {
    text.find(['<', '\n']).filter(|end| text[*end..].starts_with("</")).map(|end| 0..end)
}

fn structure(text: &str) -> Option<Range<usize>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let value = values.next()?.ok()?;
    let is_empty = values.byte_offset() <= 2;
    (!is_empty && !names::is_schema(&value)).then(|| 0..values.byte_offset())
}

/// An unquoted value. With no `secrecy` it follows "is", and only a digit tells it from prose.
fn bare(text: &str, name: &str, secrecy: Option<Secrecy>) -> Option<Range<usize>> {
    let scheme = ["bearer ", "basic ", "token "]
        .into_iter()
        .find(|scheme| text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)));
    let start = scheme.map_or(0, str::len);
    let is_cookie = name.to_ascii_lowercase().contains("cookie");
    if is_cookie && secrecy == Some(Secrecy::Likely) && !text.bytes().take(LONGEST_CODE).any(|b| b == b'=') {
        return None;
    }
    let ends =
        |c: char| if is_cookie { "\r\n\"'\\".contains(c) } else { c.is_whitespace() || "\"'`&,;\\<>".contains(c) };
    let word = text[start..].split(ends).next()?.trim_end_matches(['.', ')', ']', '}', ':']);
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_code = word.starts_with('=')
        || word.starts_with("--")
        || word.ends_with(name)
        || (word.contains(['(', '[']) && !has_digit)
        || (CODE.iter().any(|start| word.starts_with(start)) && !has_digit);
    let plausible = match secrecy {
        Some(Secrecy::Certain) => word.len() >= 3 && !PROSE.contains(&word.to_ascii_lowercase().as_str()),
        Some(Secrecy::Likely) if is_cookie => word.contains('='),
        Some(Secrecy::Likely) => word.len() >= 16 || (word.len() >= 6 && has_digit && word.parse::<f64>().is_err()),
        None => word.len() >= 6 && has_digit,
    };
    (plausible && (!is_code || word.len() > LONGEST_CODE)).then(|| start..start + word.len())
}
