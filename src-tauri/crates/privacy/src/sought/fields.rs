//! Looks for a value in all of one stored part, and for a name whose words stand in neighbouring fields.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;
use watchdesk_model::escapes;
use watchdesk_model::fields::{Part, Role, Visitor};
use watchdesk_model::marked::{self, Mask, Piece};

use super::{Likeness, Sought};

/// What the key of a given or a family name has in it.
const NAME_KEYS: [&str; 8] = ["nam", "naam", "nom", "first", "last", "given", "family", "apel"];

/// By fingerprint, the masks that stand for some of the words of the name that is sought.
pub type MaskedWords = HashMap<String, Range<usize>>;

/// What one part holds of a value, apart from the masks that stand for all of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Sighting {
    pub in_clear: Option<Likeness>,
    /// One record has each word of the name.
    pub in_fields: bool,
}

struct Look<'a> {
    sought: &'a Sought,
    masked: &'a MaskedWords,
    /// The path of the object that the walk is in, and the words that it has had.
    record: (Vec<String>, Vec<usize>),
    seen: Sighting,
}

impl Sought {
    pub fn in_part(&self, part: &mut dyn Part, masked: &MaskedWords) -> Sighting {
        let mut look = Look { sought: self, masked, record: Default::default(), seen: Sighting::default() };
        part.visit(&mut look);
        look.seen
    }
}

fn is_name_key(key: &str) -> bool {
    let key = key.to_lowercase();
    NAME_KEYS.iter().any(|part| key.contains(part))
}

impl Look<'_> {
    /// The words of the name that marked text is, if it is nothing else.
    fn words_of(&self, text: &str) -> Option<Range<usize>> {
        let mut pieces = marked::pieces(text.trim());
        match (pieces.next()?, pieces.next()) {
            (Piece::Mask(mask), None) => self.masked.get(&mask.fingerprint).cloned(),
            (Piece::Text(plain), None) => self.sought.name_parts_in(plain),
            _ => None,
        }
    }

    fn is_whole(&self, words: &[usize]) -> bool {
        (0..self.sought.name_parts().len()).all(|word| words.contains(&word))
    }

    /// The name, of which some words have a mask of their own.
    fn is_across_masks(&self, text: &str) -> bool {
        let spelt = |mask: &Mask| match self.masked.get(&mask.fingerprint) {
            Some(words) => self.sought.name_parts().take(words.end).skip(words.start).collect::<Vec<_>>().join(" "),
            // Another name's word, which may make this one longer.
            None if mask.kind == "person" => "Xx".to_owned(),
            None => "#".to_owned(),
        };
        marked::masks(text).any(|mask| self.masked.contains_key(&mask.fingerprint))
            && self.sought.in_clear(&marked::render_with(text, spelt)) == Some(Likeness::Same)
    }

    /// JSON in a string, or Python's spelling of it, read by its quotes since it may be cut short.
    fn is_in_embedded_record(&self, text: &str) -> bool {
        escapes::undo(text, escapes::backslash).split(['{', '}']).any(|record| {
            let quoted: Vec<_> = record.split(['"', '\'']).collect();
            let names = quoted.windows(3).filter(|field| field[1].trim() == ":" && is_name_key(field[0]));
            let fields: Vec<_> = names.filter_map(|field| self.words_of(field[2])).collect();
            fields.len() > 1 && self.is_whole(&fields.into_iter().flatten().collect::<Vec<_>>())
        })
    }
}

impl Visitor for Look<'_> {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        self.seen.in_clear = self.seen.in_clear.max(self.sought.in_clear(text));
        let count = self.sought.name_parts().len();
        let Some((key, object)) = path.split_last().filter(|_| role == Role::Text && count > 0) else { return };
        if let Some(words) = self.words_of(text).filter(|words| words.len() < count && is_name_key(key)) {
            if self.record.0 != object {
                self.record = (object.to_vec(), Vec::new());
            }
            self.record.1.extend(words);
            self.seen.in_fields |= self.is_whole(&self.record.1);
        } else {
            self.seen.in_fields |=
                self.is_across_masks(text) || (text.contains('{') && self.is_in_embedded_record(text));
        }
    }

    fn value(&mut self, _: &[String], value: &mut Value) -> bool {
        if let Value::Number(number) = value {
            self.seen.in_clear = self.seen.in_clear.max(self.sought.in_clear(number.as_str()));
        }
        true
    }
}
