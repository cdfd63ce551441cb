//! Tables from a platform's words to ours. Each applies to the fields that have its name.

use std::collections::HashMap;

use watchdesk_model::{Class, Level, Risk, Status, StepKind, Treatment, Word};

use super::table::{Node, Result, Table};

/// The class of a value that needs no protection.
pub const UNPROTECTED: &str = "none";
const ANY_OTHER: &str = "*";

#[derive(Debug, Default)]
pub struct Words(HashMap<String, HashMap<String, String>>);

fn check<W: Word>(word: &str) -> std::result::Result<(), String> {
    W::parse(word).map(drop).ok_or_else(W::choices)
}

impl Words {
    pub fn read(table: &mut Table) -> Result<Self> {
        let entry = |field: &str, entry: Node| {
            let ours = entry.text()?;
            Self::check(field, ours).map_err(|choices| entry.fault(format!("must be one of: {choices}")))?;
            Ok((entry.key.trim().to_lowercase(), ours.to_owned()))
        };
        let one = |node: Node| {
            let field = node.key.clone();
            let words = node.table()?.rest().into_iter().map(|one| entry(&field, one)).collect::<Result<_>>()?;
            Ok((field, words))
        };
        table.rest().into_iter().map(one).collect::<Result<_>>().map(Self)
    }

    /// For a field with a closed vocabulary, the error lists it.
    pub fn check(field: &str, word: &str) -> std::result::Result<(), String> {
        match field {
            "status" => check::<Status>(word),
            "kind" => check::<StepKind>(word),
            "risk" => check::<Risk>(word),
            "level" => check::<Level>(word),
            "treatment" => check::<Treatment>(word),
            "class" if word != UNPROTECTED => {
                check::<Class>(word).map_err(|choices| format!("{choices}, {UNPROTECTED}"))
            }
            _ => Ok(()),
        }
    }

    pub fn ours(&self, field: &str, theirs: &str) -> Option<&str> {
        let words = self.0.get(field)?;
        words.get(&theirs.trim().to_lowercase()).or_else(|| words.get(ANY_OTHER)).map(String::as_str)
    }
}
