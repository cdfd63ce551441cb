//! Masks text that is kept or shown outside any execution. Nothing is sealed, so nothing can be revealed from it.

use serde_json::Value;
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::marked::{self, Mask, Piece};
use watchdesk_model::{Class, Classification, Execution};

use super::{Held, Masker};
use crate::Scope;

/// What a person typed, as plain text with a label in place of each protected value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note(String);

impl Note {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Masker {
    /// Also masks copies of `held`, the values of the executions that it is about, and of `about`, in clear.
    pub fn note(&self, text: &str, scope: &Scope, held: &[Held], about: Option<&str>) -> Note {
        let classifications = vec![Classification { path: "/input".to_owned(), class: Class::Sensitive }];
        let (conclusion, input) = (Some(text.to_owned()), about.map(Value::from));
        let mut masked =
            self.batch().mask(Execution { conclusion, input, classifications, ..Execution::default() }, scope);
        masked.mask_copies_of(held);
        Note(marked::render(masked.head.conclusion.as_deref().unwrap_or_default()).into_owned())
    }

    /// An execution as it would be stored, but with masks that have no fingerprints and reveal nothing.
    pub fn rehearse(&self, execution: Execution, scope: &Scope) -> Execution {
        let mut masked = self.batch().mask(execution, scope);
        let mut anonymise = |_: &[String], _: Role, text: &mut String| {
            let anonymous = |piece| match piece {
                Piece::Text(plain) => marked::escape(plain).into_owned(),
                Piece::Mask(mask) => Mask { fingerprint: String::new(), variant: String::new(), ..mask }.mark(),
            };
            *text = marked::pieces(text).map(anonymous).collect();
        };
        masked.head.0.visit(&mut anonymise);
        masked.steps.iter_mut().for_each(|step| step.0.visit(&mut anonymise));
        Execution { steps: masked.steps.into_iter().map(|step| step.0).collect(), ..masked.head.0 }
    }

    /// What the rules make of pasted text, as marked text. JSON stands for an input, unless it has an `input` or `output`.
    ///
    /// The masks have no fingerprints: those would be a find by value that needs no role and leaves no record.
    pub fn trial(&self, text: &str, scope: &Scope) -> String {
        let json = serde_json::from_str::<Value>(text).ok().filter(|value| value.is_object() || value.is_array());
        let is_part = |value: &Value| {
            value
                .as_object()
                .is_some_and(|map| !map.is_empty() && map.keys().all(|key| key == "input" || key == "output"))
        };
        let (input, output) = match &json {
            Some(part) if is_part(part) => (part.get("input").cloned(), part.get("output").cloned()),
            _ => (Some(json.clone().unwrap_or_else(|| text.into())), None),
        };
        let head = self.rehearse(Execution { input, output, ..Execution::default() }, scope);
        let shown = match json {
            Some(part) if is_part(&part) => {
                let fields = [("input", head.input), ("output", head.output)];
                fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
            }
            _ => head.input.unwrap_or_default(),
        };
        shown.as_str().map_or_else(|| format!("{shown:#}"), str::to_owned)
    }
}
