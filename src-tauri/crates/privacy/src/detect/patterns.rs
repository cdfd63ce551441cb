//! The table of detectors.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use watchdesk_model::Class;

use super::people::{self, Words};
use super::{Context, Hit, assignments, names, numbers};

pub struct Detector {
    /// Also the kind of the masks that it makes.
    pub name: &'static str,
    pub description: &'static str,
    pub class: Class,
    /// Text in which it finds something. A test checks that.
    pub sample: &'static str,
    /// Its first group that took part, or else the whole match, goes to `confirm`.
    pattern: &'static str,
    confirm: fn(&str, Range<usize>, Context) -> Vec<Range<usize>>,
    /// In place of a pattern.
    find: Option<fn(&str, Context) -> Vec<Found>>,
    /// In place of a pattern too. The text is split into words once for all of these.
    in_words: Option<fn(&Words) -> Vec<Range<usize>>>,
    /// It recognises the surroundings and not the value.
    pub(crate) by_context: bool,
}

/// What a detector that is a function gives.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    /// As in [`Hit`].
    pub spreads: bool,
}

const fn detector(name: &'static str, description: &'static str, class: Class) -> Detector {
    Detector {
        name,
        description,
        class,
        sample: "",
        pattern: "",
        confirm: |_, found, _| vec![found],
        find: None,
        in_words: None,
        by_context: false,
    }
}

/// Where two find the same text, the earlier names it.
pub static DETECTORS: &[Detector] = &[
    Detector {
        sample: "-----BEGIN PRIVATE KEY-----\nTk9UIEEgS0VZ\n-----END PRIVATE KEY-----",
        pattern: r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?:(?s:.)*?-----END [A-Z ]{0,40}-----|[A-Za-z0-9+/=\s\\:,-]*)",
        ..detector("private_key", "PEM private keys", Class::Secret)
    },
    Detector {
        sample: "eyJhbGciOiJub25lIn0.eyJzdWIiOiJkZW1vIn0.c2lnbmF0dXJl",
        pattern: r"(?:eyJ|eyAi)[A-Za-z0-9_-]{8,}(?:\.{1,2}[A-Za-z0-9_-]{2,}){1,4}",
        ..detector("jwt", "JSON Web Tokens", Class::Secret)
    },
    Detector {
        sample: "sk-test-FAKE0000aaaa1111bbbb",
        pattern: r"(?x-u) \b (?:
            (?:sk|rk)[-_][A-Za-z0-9_-]{16,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[A-Za-z0-9_-]{30,} | ya29\.[A-Za-z0-9_-]{20,}
            | (?:gh[pousr]|github_pat|hf|gsk|npm|whsec|lsv2|r8|shpat|dop_v1)_[A-Za-z0-9_]{20,}
            | (?:xox[abeprs]|xapp|glpat|xai|pplx|tvly|pypi|nvapi)-[A-Za-z0-9_-]{20,}
            | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}
        ) | hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
        confirm: |text, found, _| looks_random(&text[found.clone()]).then_some(found).into_iter().collect(),
        ..detector("api_key", "API keys with a known prefix", Class::Secret)
    },
    Detector {
        sample: "Bearer 0a1b2c3d4e5f6a7b",
        pattern: r"(?i-u)\bbearer +([a-z0-9._~+/-]{7,}[a-z0-9_~+/-]=*)",
        confirm: |text, found, _| looks_random(&text[found.clone()]).then_some(found).into_iter().collect(),
        by_context: true,
        ..detector("bearer_token", "Bearer tokens", Class::Secret)
    },
    Detector {
        sample: "postgres://app:s3cret@db.example.com/orders",
        pattern: r#"(?x) :// (?:
            [^\s/:@"'<>]* : ( [^\s/"'<>]+ | [0-9]*[A-Za-z][A-Za-z0-9+/=]* ) | ([A-Za-z0-9_-]{16,})
        ) @[A-Za-z0-9\[] | [?&](?:sig|X-Amz-Signature)=([A-Za-z0-9%+/_=-]{16,})"#,
        confirm: |text, found, _| (!names::is_placeholder(&text[found.clone()])).then_some(found).into_iter().collect(),
        by_context: true,
        ..detector("url_credentials", "Passwords and tokens in URLs", Class::Secret)
    },
    Detector {
        sample: "password=correct-horse",
        pattern: assignments::PATTERN,
        confirm: |text, found, _| assignments::value(text, found),
        by_context: true,
        ..detector(Detector::CREDENTIAL, "Values under names such as password, api_key or token", Class::Secret)
    },
    Detector {
        sample: "someone@example.com",
        // Spaced scripts only: in Chinese or Japanese the sentence runs straight into the address.
        pattern: r"[A-Za-z0-9_À-ɏͰ-ӿ](?:[A-Za-z0-9._%+À-ɏͰ-ӿ-]|'[A-Za-z])*@(?:[A-Za-z0-9À-ɏͰ-ӿ-]+\.)+[A-Za-zͰ-ӿ]{2,}",
        confirm: |text, found, _| is_address(text, &found).then_some(found).into_iter().collect(),
        ..detector("email", "E-mail addresses", Class::Sensitive)
    },
    Detector {
        sample: "DE89 3704 0044 0532 0130 00",
        pattern: r"(?-u:\b)[A-Za-z]{2}[0-9]{2}",
        confirm: |text, found, context| numbers::iban(text, found, context.is_id).into_iter().collect(),
        ..detector("iban", "IBANs with a valid checksum", Class::Sensitive)
    },
    Detector {
        sample: "4111 1111 1111 1111",
        pattern: r"[0-9](?:(?:[ \u{a0}\u{2009}\u{202f}.+-]|  | - )?[0-9]){12,}",
        confirm: |text, found, context| numbers::cards(text, found, context.is_id),
        ..detector("card", "Card numbers that pass the Luhn check", Class::Sensitive)
    },
    Detector {
        sample: "+41 44 555 01 23",
        pattern: r"\+[1-9](?:[ \u{a0}\u{202f}.-]?\(?[0-9]\)?){7,}",
        confirm: |text, found, _| numbers::phone(text, found).into_iter().collect(),
        ..detector("phone", "International phone numbers", Class::Sensitive)
    },
    Detector {
        sample: "12 Mill Road",
        in_words: Some(people::addresses),
        by_context: true,
        ..detector("address", "Street addresses", Class::Sensitive)
    },
    Detector {
        sample: "Maria Keller",
        in_words: Some(people::persons),
        by_context: true,
        ..detector("person", "People's names", Class::Sensitive)
    },
];

impl Detector {
    /// The detector that also covers values under such keys in structured payloads.
    pub const CREDENTIAL: &'static str = "credential";
}

/// The set says in one pass which patterns are worth running.
static COMPILED: LazyLock<(RegexSet, Vec<Regex>)> = LazyLock::new(|| {
    const NOTHING: &str = "[a&&b]";
    let patterns =
        || DETECTORS.iter().map(|detector| if detector.pattern.is_empty() { NOTHING } else { detector.pattern });
    let each = patterns().map(|pattern| Regex::new(pattern).expect("a built-in pattern is valid"));
    (RegexSet::new(patterns()).expect("the built-in patterns are valid"), each.collect())
});

pub fn hits(text: &str, context: Context) -> Vec<Hit> {
    const SHORTEST: usize = 6;
    let (set, each) = &*COMPILED;
    let mut hits = Vec::new();
    let matching = (text.len() >= SHORTEST && set.is_match(text)).then(|| set.matches(text));
    let words = Words::of(text);
    for (index, &Detector { name, class, confirm, find, in_words, by_context, .. }) in DETECTORS.iter().enumerate() {
        for range in in_words.map(|find| find(&words)).unwrap_or_default() {
            hits.push(Hit {
                value: text[range.clone()].to_owned(),
                range,
                kind: name.to_owned(),
                class,
                spreads: true,
            });
        }
        for Found { range, spreads } in find.map(|find| find(text, context)).unwrap_or_default() {
            hits.push(Hit { value: text[range.clone()].to_owned(), range, kind: name.to_owned(), class, spreads });
        }
        if !matching.as_ref().is_some_and(|matching| matching.matched(index)) {
            continue;
        }
        let mut end = 0;
        for captures in each[index].captures_iter(text) {
            let found = captures.iter().skip(1).flatten().next().unwrap_or(captures.get_match());
            // Skipping what a hit already covers keeps repetitive text linear.
            if found.end() <= end {
                continue;
            }
            for range in confirm(text, found.range(), context).into_iter().filter(|range| !range.is_empty()) {
                end = range.end;
                let value = text[range.clone()].to_owned();
                // An ordinary word would be masked all over the run.
                let spreads = by_context && (value.len() >= 12 || looks_random(&value));
                hits.push(Hit { range, value, kind: name.to_owned(), class, spreads });
            }
        }
    }
    hits
}

fn looks_random(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    value.contains(|c: char| c.is_ascii_digit()) || capitals >= 4
}

/// Not `logo@2x.png`, and not the `user:password@host` or `token@host` of a URL.
fn is_address(text: &str, found: &Range<usize>) -> bool {
    const FILES: &[&str] = &["png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "ts", "json", "tgz", "service"];
    let ending = text[found.clone()].rsplit('.').next().unwrap_or_default();
    let in_userinfo = |b: &&u8| !b.is_ascii_whitespace() && !b"/\"'<>,".contains(b);
    let before = &text.as_bytes()[..found.start];
    let userinfo = &before[before.len() - before.iter().rev().take(256).take_while(in_userinfo).count()..];
    let is_password = before[..before.len() - userinfo.len()].ends_with(b"://")
        && userinfo.contains(&b':')
        && !userinfo.contains(&b'?');
    let user = text[found.clone()].split('@').next().unwrap_or_default();
    let is_token = before.ends_with(b"://")
        && user.len() >= 16
        && user.bytes().all(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-'));
    !FILES.contains(&ending) && !is_password && !is_token
}
