//! The full-text index, which is filled behind the writer in large batches.

use std::collections::HashSet;

use serde_json::Value;
use watchdesk_model::fields::{Role, Visitor};
use watchdesk_model::search;

use crate::{Reader, Result, Writer, parts};

/// Starts the terms that are found by prefix. No word holds it.
const NAME: char = '§';
const NAME_FIELDS: [&str; 6] = ["id", "agent", "subject", "conversation_id", "parent_id", "root_id"];
/// One batch holds the write lock, so it is bounded in both ways.
const BATCH_PARTS: i64 = 4000;
const BATCH_BYTES: usize = 4 << 20;

/// Hands over each searchable stretch of a part, and whether it is one of the execution's names.
struct Texts<F> {
    is_head: bool,
    each: F,
}

impl<F: FnMut(&str, bool)> Visitor for Texts<F> {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        let field = path.first().map_or("", String::as_str);
        // These repeat on every step, and would only make the index larger.
        let is_noise =
            (role == Role::Key && field == "attributes") || (!self.is_head && matches!(field, "span" | "parent_id"));
        if !is_noise {
            search::searchable(text).for_each(|text| (self.each)(text, self.is_head && NAME_FIELDS.contains(&field)));
        }
    }

    fn value(&mut self, _: &[String], value: &mut Value) -> bool {
        if let Value::Number(number) = value {
            (self.each)(number.as_str(), false);
        }
        true
    }
}

fn each_text(part: i64, body: &[u8], each: impl FnMut(&str, bool)) -> Result<()> {
    parts::decode_any(part, body)?.visit(&mut Texts { is_head: parts::is_head(part), each });
    Ok(())
}

fn terms(part: i64, body: &[u8]) -> Result<String> {
    let mut terms = HashSet::new();
    each_text(part, body, |text, is_name| {
        search::terms(text, |term| {
            if is_name {
                terms.insert(format!("{NAME}{term}"));
            } else if !terms.contains(term) {
                terms.insert(term.to_owned());
            }
        });
    })?;
    Ok(Vec::from_iter(terms).join(" "))
}

/// A search for one word or phrase.
pub struct Search {
    /// For `MATCH`.
    pub expression: String,
    /// The index knows no positions, so several words are checked against the part with [`part_has`].
    pub phrase: Option<String>,
}

impl Search {
    /// `None` if the text has no words.
    pub fn of(text: &str) -> Option<Self> {
        let mut terms = Vec::new();
        search::terms(text, |term| terms.push(term.to_owned()));
        let all =
            |prefix: &str| terms.iter().map(|term| format!("\"{prefix}{term}\"")).collect::<Vec<_>>().join(" AND ");
        let expression = format!("({}) OR ({} *)", all(""), all(&NAME.to_string()));
        (!terms.is_empty()).then(|| Self { expression, phrase: (terms.len() > 1).then(|| search::spaced(text)) })
    }

    /// Selects the ids of matching parts. Its two parameters are the expression and the phrase.
    pub fn sql(expression: &str, phrase: &str) -> String {
        format!(
            "FROM search WHERE search MATCH {expression}
             AND ({phrase} IS NULL OR part_has(search.rowid, (SELECT body FROM parts WHERE id = search.rowid), {phrase}))"
        )
    }
}

pub fn part_has(part: i64, body: &[u8], phrase: &str) -> Result<bool> {
    let mut found = false;
    each_text(part, body, |text, is_name| {
        found = found || search::spaced(text).contains(if is_name { phrase.trim_end() } else { phrase });
    })?;
    Ok(found)
}

impl Reader<'_> {
    pub fn unindexed(&self) -> Result<u64> {
        self.number("SELECT count(*) FROM unindexed", [])
    }

    pub fn index_is_behind(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM unindexed", [])
    }
}

impl Writer<'_> {
    /// Indexes one batch of the parts that wait.
    pub fn index_batch(&self) -> Result<()> {
        let mut bytes = 0;
        for part in self.all("SELECT part FROM unindexed ORDER BY part LIMIT ?1", [BATCH_PARTS], |row| row.get(0))? {
            let body = self.body(part)?.unwrap_or_default();
            match terms(part, &body) {
                Ok(terms) => drop(self.run("INSERT INTO search (rowid, terms) VALUES (?1, ?2)", (part, terms))?),
                // One damaged part must not keep all later ones out of search.
                Err(error) => tracing::error!(part, %error, "a part could not be indexed"),
            }
            self.run("DELETE FROM unindexed WHERE part = ?1", [part])?;
            bytes += body.len();
            if bytes > BATCH_BYTES {
                break;
            }
        }
        self.touch()
    }

    /// Takes a part out of the index, or out of the queue for it. `body` is the part as it was indexed.
    pub(crate) fn unindex(&self, part: i64, body: &[u8]) -> Result<()> {
        if self.run("DELETE FROM unindexed WHERE part = ?1", [part])? == 0 {
            self.run(
                "INSERT INTO search (search, rowid, terms) VALUES ('delete', ?1, ?2)",
                (part, terms(part, body)?),
            )?;
        }
        Ok(())
    }
}
