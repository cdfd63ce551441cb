//! API keys: long tokens that a vendor's prefix, a prefix such as `api_`, or their sentence marks as keys.

mod vendors;

use std::ops::Range;
use std::sync::LazyLock;

use vendors::Tail;
pub use vendors::{VENDORS, Vendor};

use super::{Context, Found, encoded};

const SHORTEST: usize = 16;
const LONGEST: usize = 256;
const KEY_WORDS: &[&str] = &[
    "key",
    "keys",
    "apikey",
    "token",
    "tokens",
    "secret",
    "secrets",
    "credential",
    "credentials",
    "password",
    "pat",
    "authenticate",
    "auth",
    "schlüssel",
    "clé",
    "jeton",
    "clave",
    "chiave",
    "chave",
    "sleutel",
    "klucz",
    "nyckel",
];
/// They name a key that opens nothing, or a token that is no key.
const OTHER_WORDS: &[&str] = &[
    "id",
    "ids",
    "uuid",
    "hash",
    "sha",
    "commit",
    "checksum",
    "digest",
    "fingerprint",
    "etag",
    "request",
    "trace",
    "span",
    "run",
    "order",
    "session",
    "transaction",
    "reference",
    "ref",
    "cache",
    "idempotency",
    "primary",
    "foreign",
    "partition",
    "sort",
    "object",
    "row",
    "public",
    "host",
    "page",
    "next",
    "continuation",
    "cursor",
    "sync",
    "dedup",
    "routing",
    "file",
    "model",
    "contract",
    "address",
    "duplicate",
];
/// Ids that stand in the same sentences as keys.
const ID_PREFIXES: &[&str] = &[
    "call_",
    "toolu_",
    "msg_",
    "req_",
    "resp_",
    "run_",
    "run-",
    "chatcmpl-",
    "org-",
    "proj_",
    "cus_",
    "acct_",
    "cs_",
    "0x",
];

/// By their first byte.
static PREFIXES: LazyLock<Vec<Vec<(&str, Tail)>>> = LazyLock::new(|| {
    let mut prefixes = vec![Vec::new(); 128];
    for vendor in VENDORS {
        vendor
            .prefixes
            .iter()
            .for_each(|prefix| prefixes[usize::from(prefix.as_bytes()[0])].push((*prefix, vendor.tail)));
    }
    prefixes
});

fn in_token(b: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut at) = ([false; 256], 0);
        while at < table.len() {
            table[at] =
                (at as u8).is_ascii_alphanumeric() || matches!(at as u8, b'_' | b'-' | b'.' | b'+' | b'/' | b'~');
            at += 1;
        }
        table
    };
    TABLE[usize::from(b)]
}

pub fn find(text: &str, _: Context) -> Vec<Found> {
    let (bytes, mut found, mut probe) = (text.as_bytes(), Vec::new(), SHORTEST - 1);
    // The probe is where the next long token could end at the earliest.
    while probe < bytes.len() {
        let start = probe + 1 - SHORTEST;
        if let Some(gap) = bytes[start..=probe].iter().rposition(|b| !in_token(*b)) {
            probe += gap + 1;
            continue;
        }
        let end = probe + bytes[probe..].iter().take_while(|b| in_token(**b)).count();
        if super::patterns::looks_random(&text[start..end]) {
            let token = start..start + text[start..end].trim_end_matches('.').len();
            let known = found.len();
            found.extend(of_vendors(text, &token).into_iter().map(|range| Found { range, spreads: false }));
            if found.len() == known {
                found.extend(marked(text, token));
            }
        }
        probe = end + SHORTEST;
    }
    found
}

/// The keys with a vendor's prefix in a token, which may be a path.
fn of_vendors(text: &str, token: &Range<usize>) -> Vec<Range<usize>> {
    const WEBHOOK: &str = "hooks.slack.com/services/";
    let (word, mut keys, mut at) = (&text[token.clone()], Vec::new(), 0);
    if is_uuid(word) {
        return keys;
    }
    if let Some(path) = word.trim_start_matches('/').strip_prefix(WEBHOOK).filter(|path| path.len() >= 20) {
        keys.push(token.end - path.len()..token.end);
        return keys;
    }
    let is_data = encoded::is_encoded(word);
    while at + SHORTEST <= word.len() {
        let rest = &word[at..];
        // In base64 every short prefix comes up by chance.
        let may_be_chance = is_data && at > 0;
        let mut prefixes =
            PREFIXES[usize::from(rest.as_bytes()[0])].iter().filter(|(prefix, _)| rest.starts_with(prefix));
        let key = prefixes.find_map(|(prefix, tail)| {
            length(*tail, &rest[prefix.len()..], at > 0).map(|length| prefix.len() + length).filter(|length| {
                !may_be_chance || *length == rest.len() || matches!(tail, Tail::Hex(_) | Tail::Capitals(_))
            })
        });
        keys.extend(key.map(|length| token.start + at..token.start + at + length));
        at += key.unwrap_or(0);
        at += word[at..].bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count() + 1;
    }
    keys
}

/// The length of a key's tail at the start of `rest`.
fn length(wanted: Tail, rest: &str, is_inside: bool) -> Option<usize> {
    let most = if is_inside { LONGEST } else { usize::MAX };
    let count =
        |extra: &[u8]| rest.bytes().take(most).take_while(|b| b.is_ascii_alphanumeric() || extra.contains(b)).count();
    let (length, fits) = match wanted {
        Tail::Any(least) => (count(b"_-"), count(b"_-") >= least),
        Tail::Dotted(least) => (count(b"_-."), count(b"_-.") >= least),
        Tail::Hex(all) => (all, count(b"") == all && rest[..all].bytes().all(|b| b.is_ascii_hexdigit())),
        Tail::Capitals(all) => (all, count(b"") == all && !rest[..all].bytes().any(|b| b.is_ascii_lowercase())),
    };
    let is_key = || {
        let tail = &rest[..length];
        // `hf_hub_download_timeout_10` is a name, and so is `npm_CONFIG_GLOBAL_PREFIX`.
        let is_word = |part: &str| {
            part.len() < 12
                && (part.bytes().all(|b| b.is_ascii_digit()) || !part.contains(|c: char| c.is_ascii_digit()))
        };
        let is_name = tail.split(['_', '-', '.']).all(is_word);
        matches!(wanted, Tail::Capitals(_)) || (super::patterns::looks_random(tail) && !is_name)
    };
    (fits && length < most && is_key()).then_some(length)
}

/// A token of no known vendor.
fn marked(text: &str, token: Range<usize>) -> Option<Found> {
    let (word, before) = (&text[token.clone()], &text[..token.start]);
    if word.len() > LONGEST || word.starts_with(['/', '.']) || ID_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
    {
        return None;
    }
    // Telegram puts the bot's number in front.
    let number = before
        .strip_suffix(':')
        .map_or(0, |before| before.bytes().rev().take(12).take_while(u8::is_ascii_digit).count());
    if word.starts_with("AA") && (8..=10).contains(&number) {
        let length = word.find(['/', '.']).unwrap_or(word.len());
        return (length >= 33).then(|| Found { range: token.start - number - 1..token.start + length, spreads: false });
    }
    let is_uuid = is_uuid(word);
    if !is_uuid && !is_random(word) {
        return None;
    }
    let padding = text[token.end..].bytes().take(2).take_while(|b| *b == b'=').count();
    let range = token.start..token.end + padding;
    if has_key_prefix(word) {
        return Some(Found { range, spreads: false });
    }
    let reach = if is_uuid || word.len() < 20 { 3 } else { 9 };
    (follows_key_word(before, reach) || is_called_key(&text[range.end..])).then_some(Found { range, spreads: true })
}

fn is_uuid(token: &str) -> bool {
    token.len() == 36 && token.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Letters and digits mixed as no name mixes them.
fn is_random(token: &str) -> bool {
    let longest = token.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|part| part.len()).unwrap_or_default();
    let pairs = || longest.as_bytes().windows(2);
    let changes = pairs().filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    let humps = pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let capitals = longest.bytes().filter(u8::is_ascii_uppercase).count();
    let is_mixed = if humps == 0 {
        changes >= 3
    } else {
        (changes + humps) * 6 >= longest.len() && (capitals * 4 >= longest.len() || changes >= 4)
    };
    let is_file = token.rsplit_once('.').is_some_and(|(_, ending)| ending.len() <= 4);
    longest.len() >= if changes == 0 { 24 } else { 12 } && is_mixed && !is_file
}

/// As in `acme_live_…` and `api-key-…`.
fn has_key_prefix(token: &str) -> bool {
    const MARKS: &[&str] = &["key", "apikey", "api", "token", "tok", "secret", "pat", "sk", "ak", "live"];
    let is_word = |part: &&str| part.len() <= 10 && part.bytes().all(|b| b.is_ascii_alphanumeric());
    let words: Vec<_> = token.split(['_', '-']).take(4).take_while(is_word).map(str::to_ascii_lowercase).collect();
    let tail = token.len().saturating_sub(words.iter().map(|word| word.len() + 1).sum());
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    tail >= 20 && !token.contains('/') && has(MARKS) && !has(OTHER_WORDS)
}

fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|known| known.len() == word.len() && known.eq_ignore_ascii_case(word))
}

fn follows_key_word(before: &str, reach: usize) -> bool {
    let from = (before.len().saturating_sub(120)..before.len()).find(|at| before.is_char_boundary(*at));
    let before = before[from.unwrap_or(before.len())..].trim_end_matches([' ', '\n', '\r', '`', '"', '\'', '*']);
    // What follows a field's name is for the detector of credentials to judge.
    if before.ends_with('=')
        || before.strip_suffix(',').is_some_and(|list| !list.ends_with(char::is_alphabetic))
        || before.ends_with("\":")
        || before.ends_with("':")
    {
        return false;
    }
    let sentence = before.rsplit(['\n', '{', '}', '"', '!']).next().and_then(|line| line.rsplit(". ").next());
    let mut words = sentence.unwrap_or_default().rsplit(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let nearest = words.by_ref().take(reach).find(|word| is_among(KEY_WORDS, word) || is_among(OTHER_WORDS, word));
    nearest.is_some_and(|word| is_among(KEY_WORDS, word) && word != "tokens")
        && !words.next().is_some_and(|owner| is_among(OTHER_WORDS, owner) && owner != "session")
}

/// As in "… is my API key" and "use … as the token".
fn is_called_key(after: &str) -> bool {
    let after = after.trim_start_matches(['`', '"', '\'', '*']);
    if !after.starts_with(" is ") && !after.starts_with(" as ") && !after.starts_with(" ist ") {
        return false;
    }
    let end = after.bytes().take(60).take_while(|b| b.is_ascii_alphabetic() || b" -".contains(b)).count();
    let mut words = after[..end].split([' ', '-']).take(7);
    words
        .find(|word| is_among(KEY_WORDS, word) || is_among(OTHER_WORDS, word))
        .is_some_and(|word| is_among(KEY_WORDS, word))
}
