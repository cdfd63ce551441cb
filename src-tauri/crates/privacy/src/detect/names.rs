//! What a key's name says about its value.

use std::borrow::Cow;

use serde_json::Value;

/// How sure a name makes us that its value is a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Secrecy {
    /// `password`, `api_key`: whatever follows.
    Certain,
    /// `token`, `secret`: also ordinary words, so in prose the value must look the part.
    Likely,
}

/// The last two words of `x-api-key`, `apiKey` or `OPENAI_API_KEY`, in lower case.
fn last_words(name: &str) -> (Cow<'_, str>, Cow<'_, str>) {
    // Only the end matters, and a key can be a whole document.
    const LONGEST: usize = 48;
    let cut = (name.len() > LONGEST).then(|| name.char_indices().rev().nth(LONGEST)).flatten();
    let (rest, last) = split_last_word(&name[cut.map_or(0, |(at, _)| at)..]);
    (split_last_word(rest).1, last)
}

fn split_last_word(name: &str) -> (&str, Cow<'_, str>) {
    let bytes = name.as_bytes();
    let end = bytes.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |at| at + 1);
    let small = bytes[..end].iter().rev().take_while(|b| b.is_ascii_lowercase()).count();
    let capitals = bytes[..end - small].iter().rev().take_while(|b| b.is_ascii_uppercase()).count();
    let (rest, word) = name[..end].split_at(end - small - capitals);
    (rest, if capitals == 0 { word.into() } else { word.to_ascii_lowercase().into() })
}

pub fn secrecy(name: &str) -> Option<Secrecy> {
    const KEY_OWNERS: &[&str] =
        &["api", "access", "secret", "private", "signing", "encryption", "master", "account", "subscription", "auth"];
    const HARMLESS_TOKENS: &[&str] = &[
        "page",
        "next",
        "continuation",
        "cursor",
        "sync",
        "first",
        "last",
        "per",
        "max",
        "min",
        "num",
        "eos",
        "bos",
        "pad",
        "unk",
        "stop",
        "progress",
        "input",
        "output",
        "prompt",
        "completion",
        "total",
    ];
    let (before, last) = last_words(name);
    match (&*before, &*last) {
        ("has" | "is" | "needs" | "requires", _) | ("", "pwd") if name != "pwd" => None,
        (_, word) if word.ends_with("password") || word.ends_with("apikey") => Some(Secrecy::Certain),
        (_, "passwords" | "passwd" | "pwd" | "passphrase" | "passcode" | "cvv" | "cvc") => Some(Secrecy::Certain),
        ("password", "confirmation" | "confirm" | "hash") | ("db" | "smtp", "pass") => Some(Secrecy::Certain),
        (owner, "key" | "keys") if KEY_OWNERS.contains(&owner) => Some(Secrecy::Certain),
        (owner, "token") if HARMLESS_TOKENS.contains(&owner) => None,
        ("access" | "refresh" | "auth" | "api" | "session" | "id", "token") | ("client", "secret") => {
            Some(Secrecy::Certain)
        }
        (_, "accesstoken" | "authtoken" | "secretkey" | "privatekey" | "clientsecret") => Some(Secrecy::Certain),
        (_, "token" | "secret" | "secrets" | "credential" | "credentials" | "authorization") => Some(Secrecy::Likely),
        ("" | "set" | "session" | "header", "cookie" | "cookies") => Some(Secrecy::Likely),
        _ => None,
    }
}

/// Whether a long number under this name is an id or a time, and so no card number.
pub fn names_an_id(name: &str) -> bool {
    const IDS: &[&str] = &[
        "id",
        "ids",
        "uuid",
        "order",
        "invoice",
        "tracking",
        "ref",
        "reference",
        "timestamp",
        "ts",
        "time",
        "at",
        "nano",
        "ns",
        "seed",
        "hash",
        "sku",
        "ord",
        "inv",
        "trace",
        "span",
        "imei",
        "serial",
    ];
    let (before, last) = last_words(name);
    let word = if matches!(&*last, "number" | "no" | "nr") { &*before } else { &*last };
    // "at" is a time only as in `created_at`, not in prose.
    let is_prose = word == "at" && name.contains(" at");
    IDS.contains(&word) && !is_prose && before != "card"
}

/// A value that stands where a secret would, such as `null`, `***` or `${API_KEY}`.
pub fn is_placeholder(value: &str) -> bool {
    const WORDS: &[&str] =
        &["none", "null", "nil", "true", "false", "undefined", "redacted", "[redacted]", "string", "str"];
    let wrapped = |open, close| value.starts_with(open) && value.ends_with(close);
    value.chars().all(|c| matches!(c, '*' | '•' | '.' | '…' | ' '))
        || WORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
        || wrapped("${", "}")
        || wrapped("{{", "}}")
        || (wrapped("<", ">") && !value.contains(|c: char| c.is_ascii_digit()))
        || wrapped("[masked:", "]")
}

/// Tool definitions describe a parameter called `password` without holding one.
pub fn is_schema(value: &Value) -> bool {
    const TYPES: &[&str] = &["string", "object", "array", "integer", "number", "boolean"];
    let typed = value.get("type").is_some_and(|kind| kind.as_str().is_none_or(|kind| TYPES.contains(&kind)));
    let chooses = ["anyOf", "oneOf", "allOf", "enum", "$ref"].iter().any(|keyword| value.get(keyword).is_some());
    (typed || chooses) && value.get("value").is_none()
}
