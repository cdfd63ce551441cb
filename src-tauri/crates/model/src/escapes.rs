//! JSON's escapes, read without parsing, since JSON inside a string is often nested or cut short.
//!
//! Masking and search share this reading, so that search uncovers nothing that masking did not look at.

use std::borrow::Cow;

/// The character that an escape at the start of `text` stands for, and the escape's length.
///
/// Any number of backslashes count as one, which undoes every level of nesting at once.
pub fn backslash(text: &str) -> Option<(char, usize)> {
    let rest = text.trim_start_matches('\\');
    let c = match rest.chars().next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'f' => '\u{c}',
        'b' => '\u{8}',
        c @ ('"' | '\'' | '/') => c,
        _ => return code_point(text),
    };
    Some((c, text.len() - rest.len() + 1))
}

/// Like [`backslash`], for `\u00fc` and surrogate pairs only.
pub fn code_point(text: &str) -> Option<(char, usize)> {
    let (high, length) = code_unit(text)?;
    if let Some(c) = char::from_u32(high.into()) {
        return Some((c, length));
    }
    let (low, more) = code_unit(&text[length..])?;
    Some((char::decode_utf16([high, low]).next()?.ok()?, length + more))
}

fn code_unit(text: &str) -> Option<(u16, usize)> {
    let rest = text.strip_prefix('\\')?.trim_start_matches('\\').strip_prefix('u')?;
    let mut unit = [0; 2];
    hex::decode_to_slice(rest.get(..4)?, &mut unit).ok()?;
    Some((u16::from_be_bytes(unit), text.len() - rest.len() + 4))
}

/// Each run of backslashes in `text`: where it starts, and its length.
pub fn runs(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find('\\')?;
        from = text.len() - text[start..].trim_start_matches('\\').len();
        Some((start, from - start))
    })
}

/// `text` with the escapes that `read` knows undone.
pub fn undo(text: &str, read: fn(&str) -> Option<(char, usize)>) -> Cow<'_, str> {
    let (mut plain, mut copied) = (String::new(), 0);
    for (at, _) in runs(text) {
        if at >= copied
            && let Some((c, length)) = read(&text[at..])
        {
            plain += &text[copied..at];
            plain.push(c);
            copied = at + length;
        }
    }
    if copied == 0 { text.into() } else { (plain + &text[copied..]).into() }
}
