//! The keys that serde_json reserves. It takes an object that begins with one for a number or for more JSON, or fails.
//!
//! What must be kept is kept with one more `$` before such a key.

use std::borrow::Cow;

pub const PREFIX: &str = "$serde_json::private::";
const ESCAPED_START: &str = r"\u0024";

/// Where the name of each reserved key starts in JSON text, and whether it is its object's first.
fn keys(json: &str) -> impl Iterator<Item = (usize, bool)> {
    // Asking is quicker than listing.
    let escaped = json.contains(ESCAPED_START).then(|| json.match_indices(ESCAPED_START));
    json.match_indices('$').chain(escaped.into_iter().flatten()).filter_map(move |(at, _)| {
        let before = json[..at].strip_suffix('"')?.trim_ascii_end();
        let key = before.ends_with(['{', ',']).then(|| &json[at - 1..])?;
        let mut strings = serde_json::Deserializer::from_str(key).into_iter::<String>();
        let is_reserved = strings.next()?.ok()?.starts_with(PREFIX);
        let is_key = key[strings.byte_offset()..].trim_ascii_start().starts_with(':');
        (is_reserved && is_key).then_some((at, before.ends_with('{')))
    })
}

/// Whether the parser would misread an object in this text.
pub fn misleads(json: &str) -> bool {
    keys(json).any(|(_, is_first)| is_first)
}

/// JSON text in which no key is reserved.
pub fn escape_all(json: &str) -> Cow<'_, str> {
    let mut starts: Vec<_> = keys(json).map(|(at, _)| at).collect();
    if starts.is_empty() {
        return json.into();
    }
    starts.sort_unstable();
    let (mut escaped, mut from) = (String::with_capacity(json.len() + starts.len()), 0);
    for at in starts {
        escaped.extend([&json[from..at], "$"]);
        from = at;
    }
    (escaped + &json[from..]).into()
}

/// Wherever it stands, since any key is the first once those before it are taken out.
pub fn escape(key: &mut String) {
    if key.starts_with(PREFIX) {
        key.insert(0, '$');
    }
}
