//! The names that stored executions have in a field, for completing a query.

use std::collections::BTreeSet;

use watchdesk_model::query::Field;

use crate::{FACETS, Reader, Result, filter, used};

/// A field without a filter control is looked up in this many of the latest arrivals.
pub const LATEST: u32 = 2000;

impl Reader<'_> {
    /// For a field with keys: those, or the values of `key`.
    pub fn names_in(&self, field: Field, key: Option<&str>) -> Result<Vec<String>> {
        let latest = format!("(SELECT * FROM executions ORDER BY key DESC LIMIT {LATEST})");
        let table = if FACETS.contains(&field) { "cohorts" } else { &latest };
        let distinct = |column: &str| {
            let sql = format!("SELECT DISTINCT {column} FROM {table} e WHERE typeof({column}) = 'text'");
            self.all(&sql, [], |row| row.get::<_, String>(0))
        };
        let names: BTreeSet<_> = match (field, filter::column(field)) {
            (Field::Tool | Field::ToolError | Field::Model | Field::Saw, _) => {
                distinct("e.used")?.iter().flat_map(|entries| used::values(entries, field)).collect()
            }
            (Field::User | Field::Tag | Field::Meta | Field::Score, _) => {
                self.dimension_names(field, key)?.into_iter().collect()
            }
            (Field::Label, _) => self.common_values(field, "", LATEST)?.into_iter().collect(),
            (_, Some(column)) => distinct(column)?.into_iter().collect(),
            (_, None) => BTreeSet::new(),
        };
        Ok(watchdesk_model::names::distinct(names))
    }
}
