//! Masks a text that is still being written. Its end is held back for as long as it could become part of a protected value.

use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;
use watchdesk_model::{Class, Classification, Execution, marked};

use super::{Held, Masker};
use crate::Scope;
use crate::detect::{assignments, labels, people};

/// In bytes: longer than any card, IBAN or phone number with its spaces, and than a private key's first line.
const LONGEST_SPACED: usize = 96;

static SECRETS_NAME: LazyLock<Regex> = LazyLock::new(|| built_in(assignments::PATTERN));
static KEYS_END: LazyLock<Regex> = LazyLock::new(|| built_in("-----END [A-Z ]{0,40}-----"));
static NAMED_STRUCTURE: LazyLock<Regex> = LazyLock::new(|| built_in(r"(?:[:=>*]|\bis)[ \t]*[\[{]"));

fn built_in(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a built-in pattern is valid")
}

/// Masks what a run says, as its execution will be masked. Nothing is sealed.
pub struct Speech<'a> {
    pub masker: &'a Masker,
    pub scope: &'a Scope<'a>,
    /// What the run was given, in clear. Copies of its protected values are masked.
    pub input: Option<&'a Value>,
    /// The values that its execution is known to hold.
    pub held: &'a [Held],
    /// The values that its source protects, in clear. There may be no execution that holds them.
    pub protected: &'a [(String, Class)],
}

impl Speech<'_> {
    /// A finished text, as marked text.
    pub fn whole(&self, text: &str) -> String {
        self.masked(text).0
    }

    /// The start of [`Self::whole`] that is safe to show, whatever follows `text`.
    pub fn so_far(&self, text: &str) -> String {
        let (mut all, longest_copy) = self.masked(text);
        let settled = self.whole(&text[..settled_length(text, longest_copy, self.scope.has_patterns())]);
        // The two differ from the first value on that reaches across the cut.
        let same = all.chars().zip(settled.chars()).take_while(|(one, other)| one == other);
        all.truncate(same.map(|(c, _)| c.len_utf8()).sum());
        if let Some(open) = all.rfind(marked::OPEN).filter(|open| !all[*open..].contains(marked::CLOSE)) {
            all.truncate(open);
        }
        all
    }

    /// Also the length of the longest value whose copies are looked for.
    fn masked(&self, text: &str) -> (String, usize) {
        // A rule for any of the places where an answer is stored covers it here too.
        let as_value = self.protected.iter().filter(|(value, _)| value == text).map(|(_, class)| *class).max();
        let of_text = self.scope.class_of_answers().max(as_value).map(|class| ("/conclusion".to_owned(), class));
        let of_values = self.protected.iter().enumerate().map(|(at, (_, class))| (format!("/output/{at}"), *class));
        let classified = of_values.chain(of_text).map(|(path, class)| Classification { path, class });
        let execution = Execution {
            input: self.input.cloned(),
            conclusion: Some(text.to_owned()),
            output: Some(self.protected.iter().map(|(value, _)| value.as_str()).collect()),
            classifications: classified.collect(),
            ..Execution::default()
        };
        let mut masked = self.masker.batch().mask(execution, self.scope);
        masked.mask_copies_of(self.held);
        let in_clear = masked.values.spreading.iter().map(|value| value.text.len());
        let longest = in_clear.chain(self.held.iter().map(|held| held.length)).max().unwrap_or(0);
        (masked.head.0.conclusion.unwrap_or_default(), longest)
    }
}

/// Where the first value could begin that more text may yet complete.
fn settled_length(text: &str, longest_copy: usize, has_patterns: bool) -> usize {
    let back = |from: usize, bytes: usize| (0..=from.saturating_sub(bytes)).rfind(|at| text.is_char_boundary(*at));
    let end = text.trim_end().len();
    let near_end = back(end, LONGEST_SPACED).unwrap_or(0);
    let line = text[..end].rfind('\n').map_or(0, |at| at + 1);
    let is_unfinished = |at: &usize| {
        let first = serde_json::Deserializer::from_str(&text[*at..]).into_iter::<IgnoredAny>().next();
        first.is_some_and(|value| value.is_err_and(|error| error.is_eof()))
    };
    let starts = [
        back(end, 1),
        // A copy may be spelt with wider spaces.
        back(end, longest_copy + longest_copy / 2),
        text[near_end..].find(|c: char| c.is_ascii_digit() || c == '+').map(|at| near_end + at),
        text[near_end..].find("-----").map(|at| near_end + at),
        text.rfind("-----BEGIN").filter(|at| !KEYS_END.is_match(&text[*at..])),
        SECRETS_NAME.find_at(text, line).map(|name| name.start()),
        NAMED_STRUCTURE.find_iter(text).map(|opening| opening.end() - 1).find(is_unfinished),
        people::unsettled_from(text),
        labels::unsettled_from(text),
        has_patterns.then_some(line.min(near_end)),
    ];
    let first = starts.into_iter().flatten().min().unwrap_or(0);
    // Scripts without spaces have no longer words to wait for.
    text[..first].trim_end_matches(|c: char| !c.is_whitespace() && !('\u{2e80}'..='\u{9fff}').contains(&c)).len()
}
