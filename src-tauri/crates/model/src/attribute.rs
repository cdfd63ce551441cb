//! What runs are grouped and told apart by.

use crate::marked::{self, LABEL_START};
use crate::query::{self, Field};
use crate::{Word, names};

/// The fields of a breakdown. Of several that say the same, the first is named.
pub const GROUPING: [Field; 9] = [
    Field::Revision,
    Field::Environment,
    Field::Model,
    Field::Tool,
    Field::User,
    Field::Tag,
    Field::Meta,
    Field::Agent,
    Field::Source,
];

/// One value of one field, such as `meta.plan:pro`, in marked text. An empty value stands for none.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub field: Field,
    pub key: String,
    pub value: String,
}

#[derive(Debug, thiserror::Error)]
#[error("runs can be broken down by revision, environment, model, tool, user, tag, meta.KEY, agent or source")]
pub struct UnknownField;

impl Attribute {
    /// Having no value in a field that is written `revision` or `meta.plan`.
    pub fn none_in(field: &str) -> Result<Self, UnknownField> {
        let (name, key) = field.trim().split_once('.').unwrap_or((field, ""));
        let key = key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key);
        let field = Field::parse(name).filter(|field| GROUPING.contains(field) && field.has_key() != key.is_empty());
        Ok(Self { field: field.ok_or(UnknownField)?, key: marked::escape(key).into_owned(), value: String::new() })
    }

    /// Equal for those that a filter takes for the same. In an id, letter case counts.
    pub fn identity(&self) -> Self {
        let folded = |text: &str| names::fold(&marked::render(text));
        let is_id = matches!(self.field, Field::User | Field::Conversation);
        Self {
            field: self.field,
            key: folded(&self.key),
            value: if is_id { self.value.clone() } else { folded(&self.value) },
        }
    }

    /// Whether a run can have several values in its field.
    pub fn is_one_of_many(&self) -> bool {
        matches!(self.field, Field::Model | Field::Tool | Field::Tag | Field::Meta)
    }

    /// Such as `revision` or `meta.plan`.
    pub fn field_name(&self) -> String {
        if self.field.has_key() { format!("{}.{}", self.field, self.shown_key()) } else { self.field.to_string() }
    }

    pub fn shown_key(&self) -> String {
        shown(&self.key)
    }

    pub fn shown_value(&self) -> String {
        shown(&self.value)
    }

    /// The query for those matches of `text` that have it.
    pub fn narrow(&self, text: &str) -> String {
        // The filter on a step's name compares it as it is stored.
        let is_of_step = matches!(self.field, Field::Model | Field::Tool);
        let value = if is_of_step { self.value.as_str().into() } else { marked::render(&self.value) };
        if self.is_one_of_many() {
            query::and(text, &query::term(self.field, &marked::render(&self.key), &value))
        } else {
            query::with_term(text, self.field, &value)
        }
    }
}

/// Users, tags and metadata are indexed with whole fingerprints, of which a label shows the start.
fn shown(text: &str) -> String {
    const WHOLE_DIGITS: usize = 32;
    let mut stretches = text.split(LABEL_START);
    let first = stretches.next().unwrap_or_default().to_owned();
    stretches.fold(first, |all, stretch| {
        let label = stretch.split_once(']').and_then(|(label, rest)| Some((label.split_once(':')?, rest)));
        match label.filter(|((_, digits), _)| digits.len() == WHOLE_DIGITS && digits.is_ascii()) {
            Some(((kind, digits), rest)) => {
                format!("{all}{LABEL_START}{kind}:{}]{rest}", &digits[..marked::SHOWN_DIGITS])
            }
            None => all + LABEL_START + stretch,
        }
    })
}
