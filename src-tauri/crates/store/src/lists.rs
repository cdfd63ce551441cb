//! Pages of executions.

use rusqlite::params_from_iter;
use rusqlite::types::Value;
use watchdesk_model::query::Query;
use watchdesk_model::{Cursor, ExecutionId, Page, PageRequest, Sort};

use crate::columns::Columns;
use crate::executions::{SUMMARY, summary};
use crate::filter::{Filter, Period, Terms};
use crate::{Reader, Result};

/// Each facet group costs a seek in its index. With more of them, walking all executions by time is likely quicker.
const MOST_FACET_GROUPS_TO_MERGE: usize = 2000;
/// A walk by time looks each row up, which costs several times a scan's share. So it ends after one in this many.
const WALKS_ONE_IN: i64 = 10;

/// The keys and sort values of one row more than a page holds.
type Found = Vec<(i64, Option<String>)>;

fn number(text: &str) -> Option<Value> {
    text.parse().map(Value::Integer).or_else(|_| text.parse().map(Value::Real)).ok()
}

impl Reader<'_> {
    /// Marks the newest arrival, so that later ones can be held back.
    pub fn as_of(&self) -> Result<i64> {
        Ok(self.number("SELECT max(key) FROM executions", [])? as i64)
    }

    /// The executions that were first seen last, the latest first.
    pub fn latest_arrivals(&self, limit: u32) -> Result<Vec<ExecutionId>> {
        self.all("SELECT id FROM executions ORDER BY key DESC LIMIT ?1", [limit], |row| row.execution_id(0))
    }

    /// A page that starts after a row and not at an offset, so that arrivals repeat and skip nothing.
    pub fn page(&self, query: &Query, request: &PageRequest) -> Result<Page> {
        let as_of = request.as_of.map_or_else(|| self.as_of(), Ok)?;
        let mut found = self.page_keys(&Terms::of(query), request, as_of)?;
        let more = found.len() > request.limit as usize;
        found.truncate(request.limit as usize);
        let sql = format!("SELECT {SUMMARY} FROM executions e WHERE e.key = ?1");
        let rows = found.iter().filter_map(|(key, _)| self.first(&sql, [key], summary).transpose());
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let last = found.pop().zip(rows.last()).filter(|_| more);
        Ok(Page { next: last.map(|((_, value), row)| Cursor { value, id: row.id.clone() }), rows, as_of })
    }

    /// A number for each match, in ascending order, that no other execution ever has.
    pub fn matching_keys(&self, query: &Query) -> Result<Vec<i64>> {
        let filter = Filter::of(self, query)?;
        let sql = format!("SELECT e.key FROM executions e WHERE {} ORDER BY +e.key", filter.sql);
        self.all(&sql, params_from_iter(filter.params), |row| row.get(0))
    }

    /// Most filters need an index alone.
    fn page_keys(&self, terms: &Terms, request: &PageRequest, as_of: i64) -> Result<Found> {
        let mut filter = Filter::new(self);
        filter.require(&terms.others)?;
        // Here and below, a `+` keeps SQLite from using a worse index for that column.
        let condition = format!("+e.key <= {}", filter.param(as_of));
        filter.and(&condition);
        let mut index = "";
        if !terms.facets.is_empty() {
            let facet_groups = self.passing_facet_groups(&terms.facets)?;
            let merges = request.sort == Sort::Time
                && terms.others.is_empty()
                && facet_groups.len() <= MOST_FACET_GROUPS_TO_MERGE;
            // SQLite leaves a facet group as soon as its rows fall behind the page.
            let column = if merges { "e.cohort" } else { "+e.cohort" };
            index = if merges { "INDEXED BY executions_by_cohort" } else { "" };
            let condition = format!("{column} IN ({})", filter.list(&facet_groups));
            filter.and(&condition);
        }
        let column = match request.sort {
            Sort::Time => "e.sort_at",
            Sort::Duration => "e.duration_ms",
            Sort::Tokens => "e.tokens",
            Sort::Cost => "e.cost",
        };
        // A search knows its number of hits, and has chosen its way already.
        let may_be_rare = !terms.others.is_empty() && terms.others.iter().all(|term| term.field.is_some());
        if request.sort == Sort::Time
            && may_be_rare
            && let Some(near) = self.near_stretch(terms.period, request, as_of / WALKS_ONE_IN)?
        {
            let found = self.sorted(filter.clone(), index, column, near, request)?;
            if found.len() > request.limit as usize {
                return Ok(found);
            }
            filter.during_by("+e.sort_at", terms.period);
            return self.sorted(filter, index, "+e.sort_at", Period::default(), request);
        }
        self.sorted(filter, index, column, terms.period, request)
    }

    /// `period`, cut off after that many rows from where the page starts. `None` if it has no more than that.
    fn near_stretch(&self, period: Period, request: &PageRequest, rows: i64) -> Result<Option<Period>> {
        let from = |at| if request.ascending { period.within(at, i64::MAX) } else { period.within(i64::MIN, at) };
        let up_to = |at| if request.ascending { period.within(i64::MIN, at) } else { period.within(at, i64::MAX) };
        let cursor = request.after.as_ref().and_then(|cursor| cursor.value.as_ref()?.parse().ok());
        let (mut rest, order) = (Filter::new(self), if request.ascending { "ASC" } else { "DESC" });
        rest.during(cursor.map_or(period, from));
        let rows = rest.param(rows);
        let sql =
            format!("SELECT e.sort_at FROM executions e WHERE {} ORDER BY 1 {order} LIMIT 1 OFFSET {rows}", rest.sql);
        Ok(self.first(&sql, params_from_iter(rest.params), |row| row.get(0))?.map(up_to))
    }

    fn sorted(
        &self,
        mut filter: Filter,
        index: &str,
        column: &str,
        mut period: Period,
        request: &PageRequest,
    ) -> Result<Found> {
        let nulls = if request.sort == Sort::Time { "" } else { "NULLS LAST" };
        let (beyond, order) = if request.ascending { (">", "ASC") } else { ("<", "DESC") };
        if let Some(Cursor { value, id }) = &request.after {
            let (id, value) = (filter.param(id.to_string()), value.as_deref().and_then(number));
            // Of two bounds on one side, SQLite may start from the farther.
            if let (Sort::Time, Some(Value::Integer(at))) = (request.sort, &value) {
                period.since = period.since.filter(|since| !request.ascending || since > at);
                period.until = period.until.filter(|until| request.ascending || until < at);
            }
            let condition = match value.map(|value| filter.param(value)) {
                Some(value) if nulls.is_empty() => format!("({column}, e.id) {beyond} ({value}, {id})"),
                Some(value) => format!("({column}, e.id) {beyond} ({value}, {id}) OR {column} IS NULL"),
                None => format!("{column} IS NULL AND e.id {beyond} {id}"),
            };
            filter.and(&condition);
        }
        filter.during(period);
        let limit = filter.param(i64::from(request.limit) + 1);
        let sql = format!(
            "SELECT e.key, {column} FROM executions e {index} WHERE {}
             ORDER BY {column} {order} {nulls}, e.id {order} LIMIT {limit}",
            filter.sql
        );
        self.all(&sql, params_from_iter(filter.params), |row| {
            let value = match row.get(1)? {
                Value::Integer(value) => Some(value.to_string()),
                Value::Real(value) => Some(value.to_string()),
                _ => None,
            };
            Ok((row.get(0)?, value))
        })
    }
}
