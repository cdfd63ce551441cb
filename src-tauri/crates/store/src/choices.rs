//! What the filters on users, tags, labels, metadata and scores offer: the commonest among the latest arrivals.

use watchdesk_model::query::Field;
use watchdesk_model::{Word, names};

use crate::names::LATEST;
use crate::{Reader, Result};

fn among_latest(field: Field) -> String {
    // Labels are few, and often put on old runs.
    let latest = format!("x.execution > (SELECT max(key) FROM executions) - {LATEST}");
    let runs = if field == Field::Label { "x.execution IN (SELECT execution FROM notes)" } else { &latest };
    format!(
        "FROM execution_dimensions x CROSS JOIN dimensions d ON d.id = x.dimension
         WHERE {runs} AND d.field = ?1 AND d.key = ?2"
    )
}

impl Reader<'_> {
    /// Plain text, in which a mask has its whole fingerprint.
    pub fn common_values(&self, field: Field, key: &str, most: u32) -> Result<Vec<String>> {
        let from = among_latest(field);
        let sql =
            format!("SELECT d.shown_value {from} AND d.value <> '' GROUP BY d.id ORDER BY count(*) DESC, 1 LIMIT ?3");
        self.all(&sql, (field.as_str(), names::fold(key), most), |row| row.get(0))
    }

    /// The numbers of a score that has no labels, in ascending order.
    pub fn score_numbers(&self, name: &str) -> Result<Vec<f64>> {
        let from = among_latest(Field::Score);
        let sql = format!("SELECT DISTINCT x.number {from} AND d.value = '' AND x.number NOT NULL ORDER BY 1");
        self.all(&sql, (Field::Score.as_str(), names::fold(name)), |row| row.get(0))
    }
}
