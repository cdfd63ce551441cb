//! Pages of executions, and the counts around them.

use rusqlite::params_from_iter;
use rusqlite::types::Value;
use watchdesk_model::query::{Field, Query};
use watchdesk_model::view::{Cursor, Page, PageRequest, Sort};
use watchdesk_model::{Status, Timestamp};

use crate::columns::Columns;
use crate::executions::{SUMMARY, SUMMARY_COLUMNS, summary};
use crate::filter::{self, Filter};
use crate::{Reader, Result};

fn filter_as_of(query: &Query, as_of: i64) -> Filter {
    let mut filter = Filter::of(query);
    // The `+` keeps SQLite from walking the table by key in place of a better index.
    let condition = format!("+e.key <= {}", filter.param(as_of));
    filter.and(&condition);
    filter
}

impl Reader<'_> {
    /// Marks the newest arrival, so that later ones can be held back.
    pub fn as_of(&self) -> Result<i64> {
        Ok(self.number("SELECT max(key) FROM executions", [])? as i64)
    }

    /// A page that starts after a row and not at an offset, so that arrivals repeat and skip nothing.
    pub fn page(&self, query: &Query, request: &PageRequest) -> Result<Page> {
        let as_of = request.as_of.map_or_else(|| self.as_of(), Ok)?;
        let mut filter = filter_as_of(query, as_of);
        let (column, nulls) = match request.sort {
            Sort::Time => ("e.sort_at", ""),
            Sort::Duration => ("e.duration_ms", "NULLS LAST"),
            Sort::Tokens => ("e.tokens", "NULLS LAST"),
            Sort::Cost => ("e.cost", "NULLS LAST"),
        };
        let (beyond, order) = if request.ascending { (">", "ASC") } else { ("<", "DESC") };
        if let Some(Cursor { value, id }) = &request.after {
            let id = filter.param(id.to_string());
            let number =
                |text: &String| text.parse().map(Value::Integer).or_else(|_| text.parse().map(Value::Real)).ok();
            let condition = match value.as_ref().and_then(number).map(|value| filter.param(value)) {
                Some(value) if nulls.is_empty() => format!("({column}, e.id) {beyond} ({value}, {id})"),
                Some(value) => format!("({column}, e.id) {beyond} ({value}, {id}) OR {column} IS NULL"),
                None => format!("{column} IS NULL AND e.id {beyond} {id}"),
            };
            filter.and(&condition);
        }
        let limit = filter.param(i64::from(request.limit) + 1);
        let sql = format!(
            "SELECT {SUMMARY}, {column} FROM executions e WHERE {} ORDER BY {column} {order} {nulls}, e.id {order} LIMIT {limit}",
            filter.sql
        );
        let mut rows = self.all(&sql, params_from_iter(filter.params), |row| {
            let value = match row.get(SUMMARY_COLUMNS)? {
                Value::Integer(value) => Some(value.to_string()),
                Value::Real(value) => Some(value.to_string()),
                _ => None,
            };
            Ok((summary(row)?, value))
        })?;
        let more = rows.len() > request.limit as usize;
        rows.truncate(request.limit as usize);
        let next = rows.last().filter(|_| more).map(|(row, value)| Cursor { value: value.clone(), id: row.id.clone() });
        Ok(Page { rows: rows.into_iter().map(|(row, _)| row).collect(), next, as_of })
    }

    /// How many executions match up to `as_of`, and how many after it.
    pub fn count(&self, query: &Query, as_of: i64) -> Result<(u64, u64)> {
        let mut filter = Filter::of(query);
        let as_of = filter.param(as_of);
        let sql = format!("SELECT sum(e.key <= {as_of}), sum(e.key > {as_of}) FROM executions e WHERE {}", filter.sql);
        let counts = self.first(&sql, params_from_iter(filter.params), |row| Ok(row.count(0)?.zip(row.count(1)?)))?;
        Ok(counts.flatten().unwrap_or_default())
    }

    /// The most frequent values of a field among the matches.
    pub fn tally(&self, query: &Query, as_of: i64, field: Field, most: u32) -> Result<Vec<(String, u64)>> {
        let Filter { sql, params } = filter_as_of(query, as_of);
        let column = filter::column(field).unwrap_or("NULL");
        let sql = format!(
            "SELECT {column}, count(*) FROM executions e WHERE {sql} AND {column} NOT NULL
             GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {most}"
        );
        self.all(&sql, params_from_iter(params), |row| Ok((row.get(0)?, row.count(1)?.unwrap_or(0))))
    }

    /// The times of the oldest and the newest match.
    pub fn time_range(&self, query: &Query, as_of: i64) -> Result<Option<(Timestamp, Timestamp)>> {
        let Filter { sql, params } = filter_as_of(query, as_of);
        let sql = format!("SELECT min(e.sort_at), max(e.sort_at) FROM executions e WHERE {sql}");
        Ok(self.first(&sql, params_from_iter(params), |row| Ok(row.time(0)?.zip(row.time(1)?)))?.flatten())
    }

    /// Matches by status in slices of time that are `width` microseconds long, each with the time of one of them.
    pub fn timeline(&self, query: &Query, as_of: i64, width: i64) -> Result<Vec<(Timestamp, Status, u64)>> {
        let Filter { sql, params } = filter_as_of(query, as_of);
        let sql = format!(
            "SELECT min(e.sort_at), e.status, count(*) FROM executions e WHERE {sql} GROUP BY e.sort_at / {width}, 2"
        );
        self.all(&sql, params_from_iter(params), |row| Ok((row.moment(0)?, row.word(1)?, row.count(2)?.unwrap_or(0))))
    }
}
