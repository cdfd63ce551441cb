//! The table of detectors.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::{Regex, RegexSet};
use watchdesk_model::Class;

use super::fields::{Fields, ThingName};
use super::people::{self, Words};
use super::{Context, Detail, Hit, Kind, api_keys, assignments, email, figures, numbers, urls};

type WordFinder = fn(&Words) -> Vec<Range<usize>>;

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
    in_words: Option<WordFinder>,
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

/// One of the kinds that [`details`] finds together.
const fn labelled(kind: Kind, description: &'static str, sample: &'static str) -> Detector {
    Detector { sample, by_context: true, ..detector(kind.name(), description, Class::Sensitive) }
}

/// Where two patterns find the same text, the earlier names it.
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
        find: Some(api_keys::find),
        ..detector("api_key", "API keys that a prefix or their sentence marks", Class::Secret)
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
        pattern: urls::PATTERN,
        confirm: |text, found, _| urls::secrets(text, found),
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
        pattern: email::PATTERN,
        confirm: |text, found, _| email::is_address(text, &found).then_some(found).into_iter().collect(),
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
        pattern: r"[0-9](?:(?:[ \u{a0}\u{2009}\u{202f}.+-]|  | - )?[0-9]){11,}",
        confirm: |text, found, context| numbers::cards(text, found, context.is_id),
        ..detector("card", "Card numbers that pass the Luhn check", Class::Sensitive)
    },
    Detector { by_context: false, ..labelled(Kind::Phone, "Phone numbers", "+41 44 555 01 23") },
    labelled(Kind::BirthDate, "Dates of birth", "born on 4 March 1985"),
    labelled(Kind::NationalId, "National, social security and tax ids", "SSN 219099999"),
    labelled(Kind::Passport, "Passport numbers", "passport C01X00T47"),
    labelled(Kind::DrivingLicence, "Driving licence numbers", "driving licence D1234567"),
    labelled(Kind::BankAccount, "Bank account numbers", "bank account 31926819"),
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

    fn hit(&self, text: &str, range: Range<usize>, spreads: bool) -> Hit {
        Hit {
            value: text[range.clone()].to_owned(),
            range,
            kind: self.name.to_owned(),
            class: self.class,
            spreads,
            by_rule: false,
        }
    }
}

/// The set says in one pass which patterns are worth running, and each is compiled when it first is.
static COMPILED: LazyLock<(RegexSet, Vec<OnceLock<Regex>>)> = LazyLock::new(|| {
    const NOTHING: &str = "[a&&b]";
    let patterns =
        DETECTORS.iter().map(|detector| if detector.pattern.is_empty() { NOTHING } else { detector.pattern });
    (
        RegexSet::new(patterns).expect("the built-in patterns are valid"),
        DETECTORS.iter().map(|_| OnceLock::new()).collect(),
    )
});

/// A plain key, word or count, in which no detector finds anything wherever it stands. Most strings are such.
pub fn is_too_plain(text: &str) -> bool {
    const SHORTEST_JWT: usize = 14;
    let is_short = text.len() < SHORTEST_JWT;
    let in_word =
        |b: u8| b.is_ascii_lowercase() || matches!(b, b'_' | b'.' | b'-') || (is_short && b.is_ascii_uppercase());
    text.bytes().all(in_word) || (text.len() < 6 && text.bytes().all(|b| b.is_ascii_digit()))
}

pub fn hits(text: &str, context: Context) -> Vec<Hit> {
    let mut hits = by_patterns(text, context);
    without_hosts(&mut hits);
    if context.is_escaped {
        return hits;
    }
    let mut in_words = in_words(text).into_iter().peekable();
    for (index, detector) in DETECTORS.iter().enumerate() {
        while let Some((_, range)) = in_words.next_if(|(by, _)| *by == index) {
            hits.push(detector.hit(text, range, true));
        }
        if let Some(find) = detector.find {
            hits.extend(find(text, context).into_iter().map(|found| detector.hit(text, found.range, found.spreads)));
        }
    }
    details(text, context, &mut hits);
    // A value's shape says more about its kind than its surroundings do.
    hits.sort_by_key(|hit| hit.spreads);
    hits
}

/// What the detectors that read words find, by their index. The words of a long text would take twenty times its size,
/// so it is read in windows that overlap.
fn in_words(text: &str) -> Vec<(usize, Range<usize>)> {
    const WINDOW: usize = 512 << 10;
    const MARGIN: usize = 2 << 10;
    let boundary = |at: usize| (at..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len());
    let mut found = Vec::new();
    for start in (0..text.len()).step_by(WINDOW) {
        let from = boundary(start.saturating_sub(MARGIN));
        let words = Words::of(&text[from..boundary(start + WINDOW + MARGIN)]);
        for (index, find) in DETECTORS.iter().enumerate().filter_map(|(index, one)| Some((index, one.in_words?))) {
            let ranges = find(&words).into_iter().map(|range| from + range.start..from + range.end);
            found.extend(
                ranges.filter(|range| (start..start + WINDOW).contains(&range.start)).map(|range| (index, range)),
            );
        }
    }
    found.sort_by_key(|(index, _)| *index);
    found
}

fn by_patterns(text: &str, context: Context) -> Vec<Hit> {
    const SHORTEST: usize = 6;
    let (set, each) = &*COMPILED;
    let mut hits = Vec::new();
    if text.len() < SHORTEST || !set.is_match(text) {
        return hits;
    }
    for index in &set.matches(text) {
        let detector = &DETECTORS[index];
        let regex = each[index].get_or_init(|| Regex::new(detector.pattern).expect("a built-in pattern is valid"));
        let mut end = 0;
        for captures in regex.captures_iter(text) {
            let found = captures.iter().skip(1).flatten().next().unwrap_or(captures.get_match());
            // Skipping what a hit already covers keeps repetitive text linear.
            if found.end() <= end {
                continue;
            }
            for range in (detector.confirm)(text, found.range(), context).into_iter().filter(|range| !range.is_empty())
            {
                end = range.end;
                // An ordinary word would be masked all over the run.
                let spreads = detector.by_context && (range.len() >= 12 || looks_random(&text[range.clone()]));
                hits.push(detector.hit(text, range, spreads));
            }
        }
    }
    hits
}

/// The end of a URL's password and the host after it read like an e-mail address.
fn without_hosts(hits: &mut Vec<Hit>) {
    let ends: Vec<_> = hits.iter().filter(|hit| hit.kind == "url_credentials").map(|hit| hit.range.end).collect();
    let holds_an_end = |range: &Range<usize>| {
        ends.get(ends.partition_point(|end| *end <= range.start)).is_some_and(|end| *end < range.end)
    };
    hits.retain(|hit| hit.kind != "email" || !holds_an_end(&hit.range));
}

/// Adds what fields and the words around figures give away. A field knows better than a list of names.
fn details(text: &str, context: Context, hits: &mut Vec<Hit>) {
    let Fields { details, mut names_of_things } = Fields::of(text, context.label);
    names_of_things.extend(context.names_a_thing.then(|| ThingName::new(text, 0..text.len(), context.label)));
    names_of_things.sort_by_key(|name| name.range.start);
    let is_a_things = |range: &Range<usize>| {
        let before = &names_of_things[..names_of_things.partition_point(|name| name.range.start <= range.start)];
        before.last().is_some_and(|name| name.covers(range))
    };
    // A checksum knows where a number ends.
    let checked: HashSet<_> =
        hits.iter().filter(|hit| hit.kind == "iban" || hit.kind == "card").map(|hit| hit.range.start).collect();
    hits.retain(|hit| hit.kind != Kind::Person.name() || !is_a_things(&hit.range));
    let hit = |Detail { range, kind, spreads }| Hit {
        value: text[range.clone()].to_owned(),
        range,
        kind: kind.name().to_owned(),
        class: Class::Sensitive,
        spreads,
        by_rule: false,
    };
    let details = details.into_iter().chain(figures::find(text, context.label));
    hits.extend(details.filter(|detail| !checked.contains(&detail.range.start)).map(hit));
}

pub(super) fn looks_random(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    value.contains(|c: char| c.is_ascii_digit()) || capitals >= 4
}
