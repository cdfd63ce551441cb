//! The masking rules as they stand, for all who store text.

use std::sync::Arc;

use parking_lot::Mutex;
use watchdesk_model::config::Masking;
use watchdesk_model::{Execution, marked};
use watchdesk_privacy::{Note, Rules};
use watchdesk_store::{Reader, Store};

use super::compile;
use crate::{Error, Keys, Result};

const LONGEST_REASON: usize = 1000;

/// The rules, compiled once for each change.
#[derive(Clone)]
pub struct MaskingRules {
    pub(crate) store: Arc<Store>,
    /// The masking rules as last read, and compiled.
    pub(crate) compiled: Arc<Mutex<Arc<(Masking, Rules)>>>,
    pub(crate) keys: Arc<Keys>,
}

impl MaskingRules {
    /// The rules as `reader` sees them. Another process may have changed them.
    pub(crate) fn rules(&self, reader: &Reader) -> Result<Arc<(Masking, Rules)>> {
        let (masking, mut known) = (reader.masking()?, self.compiled.lock());
        if known.0 != masking {
            *known = Arc::new((masking.clone(), compile(&masking)?));
        }
        Ok(known.clone())
    }

    /// Plain text as today's rules leave it. No detector takes one of `names` for a person's. The labels have no
    /// fingerprints, or saving a view would be a find by value that leaves no record.
    pub(crate) fn without_protected(&self, reader: &Reader, text: &str, names: &[String]) -> Result<String> {
        let typed = Execution { conclusion: Some(text.to_owned()), ..Execution::default() };
        let rules = self.rules(reader)?;
        let masked =
            self.keys.masker()?.rehearse(typed, &rules.1.everywhere().sparing(names.iter().map(String::as_str)));
        Ok(marked::render(&masked.conclusion.unwrap_or_default()).into_owned())
    }

    /// A person's reason as the audit log may hold it: without the values of the executions that it is about.
    pub(crate) fn reason(
        &self,
        text: &str,
        of: &[watchdesk_model::ExecutionId],
        value: Option<&str>,
    ) -> Result<Option<Note>> {
        if text.chars().count() > LONGEST_REASON {
            return Err(Error::Invalid(format!("a reason may have at most {LONGEST_REASON} characters")));
        }
        if text.trim().is_empty() {
            return Ok(None);
        }
        self.note(text.trim(), of, value).map(Some)
    }

    pub(crate) fn note(&self, text: &str, of: &[watchdesk_model::ExecutionId], value: Option<&str>) -> Result<Note> {
        let masker = self.keys.masker()?;
        self.store.read(|reader| {
            let held = of.iter().map(|id| reader.held_in(id)).collect::<std::result::Result<Vec<_>, _>>()?.concat();
            Ok(masker.note(text, &self.rules(reader)?.1.everywhere(), &held, value))
        })
    }
}
