//! Conversations, and the executions in each.

use watchdesk_model::view::{ConversationKey, ConversationRow, Cursor, Paged, Paging};
use watchdesk_model::{ExecutionId, Summary};

use crate::columns::Columns;
use crate::executions::{SUMMARY, summary};
use crate::{Reader, Result};

const WITHIN: &str = "FROM executions e WHERE e.conversation = ?1 AND e.source = ?2";

/// The time and the id that the rows of a page lie below.
fn bound(paging: &Paging) -> (i64, &str) {
    let after =
        paging.after.as_ref().and_then(|Cursor { value, id }| Some((value.as_ref()?.parse().ok()?, id.as_str())));
    after.unwrap_or((i64::MAX, ""))
}

/// `rows` has one more than the limit if another page follows.
fn paged<Row>(mut rows: Vec<Row>, paging: &Paging, sorted_by: fn(&Row) -> &Summary) -> Paged<Row> {
    let more = rows.len() > paging.limit as usize;
    rows.truncate(paging.limit as usize);
    Paged { next: rows.last().filter(|_| more).map(|row| Cursor::by_time(sorted_by(row))), rows }
}

impl Reader<'_> {
    /// The agents that hold conversations, in alphabetical order. It takes one step in the index for each.
    pub fn conversing_agents(&self, most: u32) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE agents (name) AS (
                SELECT '' UNION ALL
                SELECT (SELECT min(agent) FROM conversations WHERE agent > name) FROM agents WHERE name NOT NULL)
            SELECT name FROM agents WHERE name <> '' LIMIT ?1";
        self.all(sql, [most], |row| row.get(0))
    }

    /// One agent's conversations or everyone's, by their latest execution.
    pub fn conversations(&self, agent: Option<&str>, paging: &Paging) -> Result<Paged<ConversationRow>> {
        let wanted = match agent {
            Some(_) => "c.agent = ?4",
            // Of the agents in a conversation, the latest stands for it.
            None => {
                "?4 IS NULL AND NOT EXISTS (SELECT 1 FROM conversations o WHERE o.conversation = c.conversation
                    AND o.source = c.source AND (+o.last_at, o.last_id) > (c.last_at, c.last_id))"
            }
        };
        let sql = format!(
            "SELECT c.source, c.conversation, c.last_id FROM conversations c
             WHERE {wanted} AND (c.last_at, c.last_id) < (?1, ?2) ORDER BY c.last_at DESC, c.last_id DESC LIMIT ?3"
        );
        let (at, id) = bound(paging);
        let found = self.all(&sql, (at, id, i64::from(paging.limit) + 1, agent), |row| {
            Ok((ConversationKey { source: row.get(0)?, id: row.get(1)? }, row.execution_id(2)?))
        })?;
        let rows = found.into_iter().filter_map(|(key, latest)| self.conversation_row(key, &latest).transpose());
        Ok(paged(rows.collect::<Result<_>>()?, paging, |row| &row.latest))
    }

    pub fn conversation(&self, key: &ConversationKey) -> Result<Option<ConversationRow>> {
        let latest = self.conversation_executions(key, &Paging { after: None, limit: 1 })?.rows.pop();
        latest.map_or(Ok(None), |latest| self.conversation_row(key.clone(), &latest.id))
    }

    fn conversation_row(&self, key: ConversationKey, latest: &ExecutionId) -> Result<Option<ConversationRow>> {
        let params = (&key.id, &key.source);
        let executions =
            self.number("SELECT sum(executions) FROM conversations WHERE conversation = ?1 AND source = ?2", params)?;
        let first =
            self.first(&format!("SELECT {SUMMARY} {WITHIN} ORDER BY e.sort_at, e.id LIMIT 1"), params, summary)?;
        let ends = first.zip(self.stored(latest)?);
        Ok(ends.map(|(first, latest)| ConversationRow { key, executions, first, latest: latest.summary }))
    }

    /// The tokens and the cost of its executions together, and whether any of that cost is an estimate.
    pub fn conversation_usage(&self, key: &ConversationKey) -> Result<(Option<u64>, Option<f64>, bool)> {
        // As a float, because a sum of integers fails when it overflows.
        let sql =
            format!("SELECT CAST(sum(e.tokens * 1.0) AS INTEGER), sum(e.cost), total(e.cost_estimated) > 0 {WITHIN}");
        Ok(self
            .first(&sql, (&key.id, &key.source), |row| Ok((row.count(0)?, row.get(1)?, row.get(2)?)))?
            .unwrap_or_default())
    }

    pub fn conversation_executions(&self, key: &ConversationKey, paging: &Paging) -> Result<Paged<Summary>> {
        let sql = format!(
            "SELECT {SUMMARY} {WITHIN} AND (e.sort_at, e.id) < (?3, ?4) ORDER BY e.sort_at DESC, e.id DESC LIMIT ?5"
        );
        let (at, id) = bound(paging);
        let rows = self.all(&sql, (&key.id, &key.source, at, id, i64::from(paging.limit) + 1), summary)?;
        Ok(paged(rows, paging, |row| row))
    }
}
