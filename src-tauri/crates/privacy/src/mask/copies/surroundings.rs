//! Whether a single name or a postcode means the person or the address where it stands.

use std::ops::Range;

use watchdesk_model::fields::Role;

use super::held::Form;
use super::words;
use crate::detect::people;

const TITLES: &str = "mr mrs ms miss mx dr prof sir madam dame herr herrn frau mme mlle monsieur madame sr sra srta \
    señor señora sig signor signora dott dhr mevr mevrouw meneer jr phd md esq ii iii";
const GREETINGS: &str = "hi hello hey dear hallo liebe lieber bonjour hola ciao";
const PARTICLES: &str = "van von de der den del della di da das do dos du la le les ten ter zu af al el bin ben ibn y e \
    and und et of the";
const MONTHS: &str = "march april may june july august mai juni juli avril abril mayo julio";
const BEFORE_MONTH: &str = "in of since until last next this early late mid im en";
/// What follows a verb, and hardly a name: "Will you", "Mark the order".
const AFTER_VERB: &str = "i you we he she it they me us them my your our his her its their the a an this that these \
    those there all any be do not as";
const BEFORE_POSTCODE: &str = "zip postcode postal plz cap cp";
/// Of the record itself, and not of a payload.
const LABEL_FIELDS: &str = "name agent agent_type source source_status provider requested_model model revision \
    environment trigger automation run_type activity span required_tools";
/// Those by which records are found, grouped and answered.
const OWN_NAMES: &str = "id parent_id root_id conversation_id child_execution_id execution_id step_id name agent \
    agent_type source service provider requested_model model";
const LABELLED: &str = "tool tools function agent agents model provider service node step span operation call calls \
    graph workflow";
const CODES: &str = "id ids uuid sku type role kind";
/// How far the words around a name are read, in bytes.
const NEAR: usize = 48;

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|one| one.eq_ignore_ascii_case(word))
}

pub fn is_title(word: &str) -> bool {
    is_in(TITLES, word)
}

pub fn is_particle(word: &str) -> bool {
    is_in(PARTICLES, word)
}

pub fn is_ordinary_word(word: &str) -> bool {
    is_in(MONTHS, word) || is_particle(word) || people::is_ordinary_word(word)
}

/// Where a text stands in its record.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub path: &'a [String],
    pub role: Role,
}

impl Field<'_> {
    pub const PROSE: Self = Self { path: &[], role: Role::Text };

    /// One of the record's own ids, or the name of its source, agent, step, tool or model.
    pub fn is_own_name(self) -> bool {
        match self.path {
            [field] => is_in(OWN_NAMES, field),
            [field, .., key] if is_in("span diagnostics notes", field) => is_in(OWN_NAMES, key),
            [field, ..] => field == "required_tools",
            [] => false,
        }
    }

    pub fn is_source(self) -> bool {
        self.path == ["source"] || self.path == ["span", "service"]
    }

    /// A key, an id, or the name of a tool, an agent, a step or a model.
    fn is_label(self, text: &str) -> bool {
        let mut keys = self.path.iter().rev().filter(|key| !key.bytes().all(|b| b.is_ascii_digit()));
        let (key, parent) = (keys.next().map_or("", String::as_str), keys.next().map_or("", String::as_str));
        self.role != Role::Text
            || self.path.first().is_some_and(|field| is_in(LABEL_FIELDS, field))
            || (key.len() + parent.len() < 200 && names_label(&format!("{parent} {key}"), text))
    }
}

fn names_label(key: &str, text: &str) -> bool {
    let spaced = key.chars().flat_map(|c| c.is_ascii_uppercase().then_some(' ').into_iter().chain([c]));
    let spaced: String = if key.contains(char::is_lowercase) { spaced.collect() } else { key.to_owned() };
    let mut words = spaced.rsplit(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
        (last, owner) if last.eq_ignore_ascii_case("name") => is_in(LABELLED, owner),
        // A graph's state also keeps what each node said under `agent` or `tools`.
        (last, _) => (is_in(LABELLED, last) || is_in(CODES, last)) && !text.contains(char::is_whitespace),
    }
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}

fn is_capitals(word: &str) -> bool {
    word.chars().filter(|c| c.is_uppercase()).count() > 1 && !word.contains(char::is_lowercase)
}

fn is_figure(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// A match, with the word on either side of it and what stands between.
struct Around<'a> {
    before: &'a str,
    previous: &'a str,
    gap_before: &'a str,
    word: &'a str,
    gap_after: &'a str,
    next: &'a str,
}

impl<'a> Around<'a> {
    fn of(text: &'a str, range: Range<usize>) -> Self {
        let from = (range.start.saturating_sub(NEAR)..range.start).find(|at| text.is_char_boundary(*at));
        let to = (range.end..=text.len().min(range.end + NEAR)).rfind(|at| text.is_char_boundary(*at));
        let before = &text[from.unwrap_or(range.start)..range.start];
        let after = &text[range.end..to.unwrap_or(range.end)];
        let previous = words::split(before).pop().unwrap_or(0..0);
        let next = words::split(after).into_iter().next().unwrap_or(after.len()..after.len());
        let (gap_before, gap_after) = (&before[previous.end..], &after[..next.start]);
        Self { before, previous: &before[previous], gap_before, word: &text[range], gap_after, next: &after[next] }
    }

    /// In JSON inside a string.
    fn is_key_or_label(&self) -> bool {
        let (opening, closing) = (self.gap_before.replace(['\\', ' '], ""), self.gap_after.replace(['\\', ' '], ""));
        let is_key = opening.ends_with(['"', '\'']) && (closing.starts_with("\":") || closing.starts_with("':"));
        let is_value = matches!(&*opening, "\":\"" | "':'" | "='") && closing.starts_with(['"', '\'']);
        is_key || (is_value && names_label(self.before, self.word))
    }

    /// As in `max_tokens` or `text-embedding-ada-002`.
    fn is_in_identifier(&self) -> bool {
        let joins = |gap: &str, other: &str| matches!(gap, "_" | "-") && !other.is_empty();
        joins(self.gap_before, self.previous) || joins(self.gap_after, self.next)
    }

    fn is_written_as_name(&self) -> bool {
        let follows = |list| is_in(list, self.previous) && matches!(self.gap_before, " " | ". " | ".");
        let is_code = self.gap_after.starts_with(['(', '=']) || (self.gap_before == "." && !self.previous.is_empty());
        let starts_sentence = self.previous.is_empty() || self.gap_before.contains(['.', '!', '?', '\n', '"', ':']);
        let is_date = is_in(MONTHS, self.word)
            && (follows(BEFORE_MONTH)
                || (is_figure(self.previous) && matches!(self.gap_before, " " | ". "))
                || (is_figure(self.next) && self.gap_after == " "));
        let is_verb = starts_sentence && self.gap_after == " " && is_in(AFTER_VERB, self.next);
        let is_heading = self.gap_after.starts_with(':') && is_figure(self.next);
        if follows(TITLES) {
            true
        } else if is_date || is_verb || is_heading || is_code || self.is_in_identifier() {
            false
        } else if is_capitals(self.word) {
            self.word.len() > 2 && !is_capitals(self.previous) && !is_capitals(self.next)
        } else {
            is_capitalised(self.word) || (follows(GREETINGS) && self.gap_after != " ")
        }
    }

    fn is_written_as_postcode(&self) -> bool {
        let is_state = self.previous.len() == 2 && is_capitals(self.previous) && self.previous != "ID";
        let stands_before_town = self.gap_after == " " && is_capitalised(self.next) && !is_capitalised(self.previous);
        let follows_street =
            self.gap_after == " " && is_capitalised(self.next) && self.gap_before.contains([',', '\n']);
        is_in(BEFORE_POSTCODE, self.previous)
            || (is_state && self.gap_before == " ")
            || ((stands_before_town || follows_street) && !self.gap_before.contains(['#', '-', '$', '€', '£']))
    }
}

/// Whether the words in `range`, which equal a value of this form, are a copy of it.
pub fn is_copy(form: Form, text: &str, range: Range<usize>, field: Field) -> bool {
    if !matches!(form, Form::NamePart | Form::OrdinaryWord | Form::Postcode) {
        return true;
    }
    let around = Around::of(text, range);
    let fits = match form {
        Form::OrdinaryWord => around.is_written_as_name(),
        Form::Postcode => around.is_written_as_postcode(),
        _ => is_capitalised(around.word) || !around.is_in_identifier(),
    };
    fits && !around.is_key_or_label() && !field.is_label(text)
}
