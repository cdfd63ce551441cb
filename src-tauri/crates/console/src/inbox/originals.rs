//! Puts back the values behind the labels in a decision.
//!
//! Nothing is unsealed. The re-read has the same digest as what was shown, so laying the two side by side tells what
//! each mask stands for.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use watchdesk_model::marked::{self, Mask, Piece};
use watchdesk_model::request::{Ask, Call, Decision, Verdict};
use watchdesk_privacy::Masker;

/// How every label starts.
pub const LABEL: &str = "[masked:";
/// How far the end of a mask is looked for.
const LONGEST_VALUE: usize = 8192;

/// With each mask as its label.
pub fn rendered(marked: &Value) -> Value {
    match marked {
        Value::String(text) => marked::render(text).into(),
        Value::Array(items) => items.iter().map(rendered).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| (marked::render(key), rendered(value))).collect(),
        literal => literal.clone(),
    }
}

/// Everything of a request whose labels can be used in a decision.
pub fn payloads(ask: &Ask) -> Value {
    let texts = [&ask.message, &ask.url, &ask.warning].map(|text| Value::from(text.clone()));
    let values = ask.schemas().chain(&ask.value).cloned();
    let call = |call: &Call| [call.arguments.clone(), call.description.clone().into(), call.tool.as_str().into()];
    ask.calls.iter().flat_map(call).chain(values).chain(texts).collect()
}

/// `text` without the quotes around each of `words`, however deeply they are escaped.
fn without_quotes(text: &str, words: impl Iterator<Item = String>) -> String {
    const QUOTES: [&str; 3] = [r#"\\\""#, r#"\""#, "\""];
    words.fold(text.to_owned(), |text, word| {
        QUOTES.iter().fold(text, |text, quote| text.replace(&format!("{quote}{word}{quote}"), &word))
    })
}

pub struct Originals<'a> {
    masker: &'a Masker,
    /// Whole values, by how they read. A masked number is a string on screen, and must be a number again.
    values: HashMap<String, Value>,
    /// Every label that was shown, with its text where that could be told.
    labels: HashMap<String, Option<String>>,
}

impl<'a> Originals<'a> {
    pub fn new(masker: &'a Masker, shown: &Ask, clear: &Ask) -> Self {
        let mut originals = Self { masker, values: HashMap::new(), labels: HashMap::new() };
        originals.learn(&payloads(shown), &payloads(clear));
        originals
    }

    fn learn(&mut self, shown: &Value, clear: &Value) {
        match (shown, clear) {
            (Value::String(text), _) if text.contains(marked::OPEN) => {
                self.values.entry(marked::render(text).into_owned()).or_insert_with(|| clear.clone());
                self.learn_labels(text, &clear.as_str().map_or_else(|| clear.to_string(), str::to_owned));
            }
            (Value::Array(shown), Value::Array(clear)) => shown.iter().zip(clear).for_each(|(a, b)| self.learn(a, b)),
            (Value::Object(shown), Value::Object(clear)) => {
                for (key, value) in shown {
                    if let Some((clear_key, clear_value)) = self.entry(key, clear) {
                        self.learn_labels(key, clear_key);
                        self.learn(value, clear_value);
                    }
                }
            }
            _ => {}
        }
    }

    /// The masks of numbers in JSON text. They are shown in quotes, which `clear` does not have.
    fn bare_numbers(&self, shown: &str, clear: &str) -> Vec<Mask> {
        let numbers = clear.split(|c: char| !c.is_ascii_digit() && !matches!(c, '-' | '.'));
        let numbers: HashSet<_> = numbers.filter(|number| !number.is_empty()).collect();
        let is_bare =
            |mask: &Mask, number: &str| self.masker.is_behind(mask, number) && !clear.contains(&format!("\"{number}"));
        let quoted = marked::masks(shown).filter(|mask| shown.contains(&format!("\"{}", mask.mark())));
        quoted.filter(|mask| numbers.iter().any(|number| is_bare(mask, number))).collect()
    }

    fn learn_labels(&mut self, shown: &str, clear: &str) {
        let unquoted = without_quotes(shown, self.bare_numbers(shown, clear).iter().map(Mask::mark));
        let found = self.align(&unquoted, clear).unwrap_or_default();
        for (index, mask) in marked::masks(shown).enumerate() {
            let known = self.labels.entry(mask.label()).or_default();
            *known = known.take().or(found.get(index).map(|text| (*text).to_owned()));
        }
    }

    /// The entry of `clear` whose key reads as `shown`.
    fn entry<'v>(&self, shown: &str, clear: &'v Map<String, Value>) -> Option<(&'v String, &'v Value)> {
        let fits = |(key, _): &(&String, &Value)| {
            let texts = self.align(shown, key);
            texts.is_some_and(|texts| marked::masks(shown).zip(texts).all(|(mask, text)| self.is(text, &mask)))
        };
        if shown.contains(marked::OPEN) { clear.iter().find(fits) } else { clear.get_key_value(shown) }
    }

    fn is(&self, text: &str, mask: &Mask) -> bool {
        self.masker.is_behind(mask, text) || self.masker.fingerprint(text).to_hex() == mask.fingerprint
    }

    /// The text behind each mask of `shown`. The last is what is left; the others are told by their fingerprints.
    fn align<'c>(&self, shown: &str, mut clear: &'c str) -> Option<Vec<&'c str>> {
        let (pieces, mut texts): (Vec<_>, _) = (marked::pieces(shown).collect(), Vec::new());
        let plain = |piece: &Piece| if let Piece::Text(text) = piece { Some(text.len()) } else { None };
        for (index, piece) in pieces.iter().enumerate() {
            let rest = &pieces[index + 1..];
            let length = match piece {
                Piece::Text(text) => {
                    clear = clear.strip_prefix(text)?;
                    continue;
                }
                Piece::Mask(mask) => match rest.iter().map(plain).sum::<Option<usize>>() {
                    Some(tail) => clear.len().checked_sub(tail)?,
                    None => {
                        let goes_on = |end: &usize| !matches!(rest.first(), Some(Piece::Text(next)) if !clear[*end..].starts_with(next));
                        let mut ends = (1..=clear.len().min(LONGEST_VALUE))
                            .filter(|end| clear.is_char_boundary(*end))
                            .filter(goes_on);
                        let exact = ends.clone().find(|end| self.masker.is_behind(mask, &clear[..*end]));
                        exact.or_else(|| ends.find(|end| self.is(&clear[..*end], mask)))?
                    }
                },
            };
            let (text, after) = clear.split_at_checked(length)?;
            texts.push(text);
            clear = after;
        }
        clear.is_empty().then_some(texts)
    }

    /// `None` if a label's original cannot be told.
    pub fn restore(&self, decision: Decision, shown: &Ask, clear: &Ask) -> Option<Decision> {
        let verdict = |(index, verdict): (usize, Verdict)| {
            let before = (&shown.calls.get(index)?.arguments, &clear.calls.get(index)?.arguments);
            Some(match verdict {
                Verdict::Edit(edited) => Verdict::Edit(self.value(edited, Some(before))?),
                Verdict::Reject(reason) => Verdict::Reject(self.text(&reason, None)?),
                Verdict::Respond(message) => Verdict::Respond(self.text(&message, None)?),
                Verdict::Approve => Verdict::Approve,
            })
        };
        Some(match decision {
            Decision::Verdicts(verdicts) => {
                Decision::Verdicts(verdicts.into_iter().enumerate().map(verdict).collect::<Option<_>>()?)
            }
            Decision::Answer(answer) => Decision::Answer(self.value(answer, None)?),
            bare => bare,
        })
    }

    /// `before` is what stood at the same place, as shown and in clear. Untouched, it is sent as it was.
    fn value(&self, typed: Value, before: Option<(&Value, &Value)>) -> Option<Value> {
        Some(match typed {
            Value::String(text) => {
                match before.filter(|(shown, _)| shown.as_str().is_some_and(|shown| marked::render(shown) == text)) {
                    Some((_, clear)) => clear.clone(),
                    None => self.values.get(&text).cloned().or_else(|| self.text(&text, before).map(Value::String))?,
                }
            }
            Value::Array(items) => {
                let at = |index: usize| before.and_then(|(shown, clear)| shown.get(index).zip(clear.get(index)));
                items.into_iter().enumerate().map(|(index, item)| self.value(item, at(index))).collect::<Option<_>>()?
            }
            Value::Object(map) => {
                let before = before.and_then(|(shown, clear)| shown.as_object().zip(clear.as_object()));
                let field = |(key, value): (String, Value)| {
                    let old = before.and_then(|(shown, clear)| {
                        let same = shown
                            .get_key_value(&key)
                            .or_else(|| shown.iter().find(|(old, _)| marked::render(old) == key));
                        same.and_then(|(old, shown)| Some((shown, self.entry(old, clear)?)))
                    });
                    let key = old.map_or_else(|| self.text(&key, None), |(_, (key, _))| Some(key.clone()))?;
                    Some((key, self.value(value, old.map(|(shown, (_, clear))| (shown, clear)))?))
                };
                Value::Object(map.into_iter().map(field).collect::<Option<_>>()?)
            }
            literal => literal,
        })
    }

    /// In one pass, so that an original which itself reads like a label stays as it is.
    ///
    /// All spellings of a value have one label, so those that stood at the same place `before` come first, in order.
    fn text(&self, typed: &str, before: Option<(&Value, &Value)>) -> Option<String> {
        let (shown, clear) = before.and_then(|(shown, clear)| shown.as_str().zip(clear.as_str())).unwrap_or_default();
        let numbers = self.bare_numbers(shown, clear);
        let shown = without_quotes(shown, numbers.iter().map(Mask::mark));
        let unquoted = without_quotes(typed, numbers.iter().map(Mask::label));
        let mut typed = unquoted.as_str();
        let labels = marked::masks(&shown).map(|mask| mask.label());
        let mut own: Vec<_> = labels.zip(self.align(&shown, clear).unwrap_or_default()).collect();
        let mut text = String::new();
        while let Some(at) = typed.find(LABEL) {
            let label = typed[at..].split_inclusive(']').next()?;
            text += &typed[..at];
            text += match own.iter().position(|(own, _)| own == label) {
                Some(index) => own.remove(index).1,
                None => self.labels.get(label).map_or(Some(label), Option::as_deref)?,
            };
            typed = &typed[at + label.len()..];
        }
        Some(text + typed)
    }
}
