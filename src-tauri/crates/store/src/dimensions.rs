//! The index of users, tags, metadata and scores. A dimension is one value of one of them, such as `meta.plan:pro`.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::params_from_iter;
use watchdesk_model::marked::LABEL_START;
use watchdesk_model::query::{Comparison, Field};
use watchdesk_model::{Execution, Preferences, Word, about, marked, names};

use crate::filter::{self, Filter};
use crate::names::LATEST;
use crate::{Reader, Result, Writer};

const JOINED: &str = "dimensions d JOIN execution_dimensions x ON x.dimension = d.id";

/// What an execution must have under a key.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Anything,
    Value(&'a str),
    Number(Comparison, f64),
}

/// One thing that an execution has, in marked text.
struct Entry {
    field: Field,
    key: String,
    value: String,
    number: Option<f64>,
}

fn entries(head: &Execution) -> impl Iterator<Item = Entry> {
    let plain = |field, value: &String| Entry { field, key: String::new(), value: value.clone(), number: None };
    let user = head.user_id.iter().filter(|id| !id.is_empty()).map(move |id| plain(Field::User, id));
    let metadata = about::entries(head).into_iter();
    let metadata = metadata.map(|(key, value)| Entry { field: Field::Meta, key, number: about::number(&value), value });
    let scores = head.scores.iter().map(|score| Entry {
        field: Field::Score,
        key: score.name.clone(),
        value: score.word().unwrap_or_default(),
        number: score.number(),
    });
    let labels = watchdesk_model::notes::labels(&head.notes).into_iter().map(move |label| plain(Field::Label, &label));
    let user = user.chain(labels);
    user.chain(about::tags(head).map(move |tag| plain(Field::Tag, tag))).chain(metadata).chain(scores)
}

/// A user is named by an id, in which letter case counts.
fn compared(field: Field, value: &str) -> String {
    if field == Field::User { value.to_owned() } else { names::fold(value) }
}

impl Reader<'_> {
    /// The keys of the executions that have it, in ascending order.
    pub(crate) fn executions_with(&self, field: Field, key: &str, wanted: Wanted) -> Result<Vec<i64>> {
        let mut filter = Filter::new(self);
        let (field_name, key) = (filter.text(field.as_str()), filter.text(&names::fold(key)));
        let conditions = match wanted {
            Wanted::Anything => vec!["TRUE".to_owned()],
            Wanted::Number(comparison, number) => {
                vec![format!("x.number {} {}", filter::operator(comparison), filter.param(number))]
            }
            Wanted::Value(value) => {
                let value = compared(field, value);
                let is_fingerprint = (6..=32).contains(&value.len()) && value.bytes().all(|b| b.is_ascii_hexdigit());
                let labelled = match value.find(LABEL_START) {
                    // The range lets the index find the start of a fingerprint.
                    Some(at) => Some((&value[..at + value[at..].find(']').unwrap_or(0)], filter::label_glob(&value))),
                    None if field == Field::User && is_fingerprint => {
                        Some((LABEL_START, format!("[[]masked:*:{}*]", value.to_ascii_lowercase())))
                    }
                    None => None,
                };
                let labelled = labelled.map(|(start, glob)| {
                    let (start, glob) = (filter.text(start), filter.text(&glob));
                    format!("d.value BETWEEN {start} AND {start} || char(1114111) AND d.value GLOB {glob}")
                });
                labelled.into_iter().chain([format!("d.value = {}", filter.text(&value))]).collect()
            }
        };
        let select = |condition| {
            format!("SELECT x.execution FROM {JOINED} WHERE d.field = {field_name} AND d.key = {key} AND {condition}")
        };
        let sql = conditions.into_iter().map(select).collect::<Vec<_>>().join(" UNION ALL ");
        let mut keys = self.all(&sql, params_from_iter(filter.params), |row| row.get(0))?;
        keys.sort_unstable();
        keys.dedup();
        Ok(keys)
    }

    /// Without the columns, such as `meta.plan`, whose key no stored run has.
    pub fn with_known_columns(&self, mut preferences: Preferences) -> Result<Preferences> {
        for name in std::mem::take(&mut preferences.keyed_columns) {
            let (field, key) = name.split_once('.').unwrap_or_default();
            if self.exists("SELECT 1 FROM dimensions WHERE field = ?1 AND key = ?2", (field, names::fold(key)))? {
                preferences.keyed_columns.push(name);
            }
        }
        Ok(preferences)
    }

    /// Among the latest arrivals: the values of a field or of one of its keys, or the keys of a field that has them.
    pub(crate) fn dimension_names(&self, field: Field, key: Option<&str>) -> Result<Vec<String>> {
        let column = if field.has_key() && key.is_none() { "d.shown_key" } else { "d.shown_value" };
        let sql = format!(
            "SELECT DISTINCT {column} FROM execution_dimensions x CROSS JOIN dimensions d ON d.id = x.dimension
             WHERE x.execution > (SELECT max(key) FROM executions) - {LATEST}
                AND d.field = ?1 AND (?2 IS NULL OR d.key = ?2) AND {column} <> '' AND NOT instr({column}, ?3)"
        );
        self.all(&sql, (field.as_str(), key.map(names::fold), LABEL_START), |row| row.get(0))
    }
}

impl Writer<'_> {
    /// Writes only what has changed, since a row is derived again at each arrival.
    pub(crate) fn put_dimensions(&self, key: i64, head: &Execution) -> Result<()> {
        let (mut wanted, mut repeats) = (BTreeMap::new(), BTreeMap::new());
        for entry in entries(head) {
            if let Some(dimension) = self.dimension_id(&entry)? {
                let repeat = repeats.entry(dimension).and_modify(|repeat| *repeat += 1).or_insert(0_i64);
                wanted.insert((dimension, *repeat), entry.number);
            }
        }
        let sql = "SELECT dimension, repeat, number FROM execution_dimensions WHERE execution = ?1";
        let stored = self.all(sql, [key], |row| Ok(((row.get(0)?, row.get(1)?), row.get::<_, Option<f64>>(2)?)))?;
        let mut left = BTreeSet::new();
        for (place @ (dimension, repeat), number) in stored {
            if wanted.get(&place) == Some(&number) {
                wanted.remove(&place);
            } else {
                let sql = "DELETE FROM execution_dimensions WHERE dimension = ?1 AND execution = ?2 AND repeat = ?3";
                self.run(sql, (dimension, key, repeat))?;
                left.insert(dimension);
            }
        }
        for ((dimension, repeat), number) in wanted {
            self.run("INSERT INTO execution_dimensions VALUES (?1, ?2, ?3, ?4)", (dimension, key, repeat, number))?;
        }
        // Its text may be what was masked or erased.
        let sql = "DELETE FROM dimensions WHERE id = ?1
                   AND NOT EXISTS (SELECT 1 FROM execution_dimensions WHERE dimension = ?1)";
        left.into_iter().try_for_each(|dimension| self.run(sql, [dimension]).map(drop))
    }

    /// A column's key is a sender's text, and must go when its last run is erased or masked. This is of everybody's.
    pub(crate) fn drop_unknown_columns(&self) -> Result<()> {
        let sql = "SELECT key FROM meta WHERE key = 'preferences' OR key GLOB 'preferences/*'";
        for key in self.all(sql, [], |row| row.get::<_, String>(0))? {
            let old: Preferences = self.setting(&key)?.unwrap_or_default();
            let new = self.with_known_columns(old.clone())?;
            if new != old {
                self.set(&key, &new)?;
            }
        }
        Ok(())
    }

    /// Adds the dimension if it is new. `None` for what arrived masked without a fingerprint.
    fn dimension_id(&self, Entry { field, key, value, .. }: &Entry) -> Result<Option<i64>> {
        let (Some(shown_key), Some(shown_value)) = (marked::identity(key), marked::identity(value)) else {
            return Ok(None);
        };
        let (key, value) = (names::fold(&shown_key), compared(*field, &shown_value));
        let sql = "SELECT id FROM dimensions WHERE field = ?1 AND key = ?2 AND value = ?3";
        if let Some(id) = self.first(sql, (field.as_str(), &key, &value), |row| row.get(0))? {
            return Ok(Some(id));
        }
        let sql = "INSERT INTO dimensions VALUES (NULL, ?1, ?2, ?3, ?4, ?5)";
        self.run(sql, (field.as_str(), key, value, &*shown_key, &*shown_value))?;
        Ok(Some(self.sql.last_insert_rowid()))
    }
}
