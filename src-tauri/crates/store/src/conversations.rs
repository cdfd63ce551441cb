//! Conversations, and the executions in each.

use rusqlite::params_from_iter;
use watchdesk_model::query::Query;
use watchdesk_model::usage::Total;
use watchdesk_model::{ConversationKey, ConversationRow, Cursor, ExecutionId, Paged, Paging, Summary, names};

use crate::columns::Columns;
use crate::executions::{SUMMARY, summary};
use crate::filter::Filter;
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

fn key_and_latest(row: &rusqlite::Row) -> rusqlite::Result<(ConversationKey, ExecutionId)> {
    Ok((ConversationKey { source: row.get(0)?, id: row.get(1)? }, row.execution_id(2)?))
}

impl Reader<'_> {
    /// The agents that hold conversations, in alphabetical order. It takes one step in the index for each.
    pub fn conversing_agents(&self, most: u32) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE agents (name) AS (
                SELECT '' UNION ALL
                SELECT (SELECT min(agent) FROM conversations WHERE agent > name) FROM agents WHERE name NOT NULL)
            SELECT name FROM agents WHERE name <> '' LIMIT ?1";
        Ok(names::distinct(self.all(sql, [most], |row| row.get(0))?))
    }

    /// One agent's conversations or everyone's, by their latest execution.
    pub fn conversations(&self, agent: Option<&str>, paging: &Paging) -> Result<Paged<ConversationRow>> {
        // The index ignores letter case only in ASCII, so it is asked for each spelling that some run has.
        let sql = "SELECT ?1 UNION SELECT agent FROM cohorts WHERE folds_to(agent, ?2)";
        let spellings = agent.map(|agent| self.all(sql, (agent, names::fold(agent)), |row| row.get::<_, String>(0)));
        let spellings = spellings.transpose()?.map(|all| serde_json::Value::from(all).to_string());
        let wanted = |table: &str| match agent {
            Some(_) => format!("{table}.agent IN (SELECT value FROM json_each(?4))"),
            None => "?4 IS NULL".to_owned(),
        };
        let index = if agent.is_some() { "INDEXED BY conversations_by_agent" } else { "" };
        // Of the agents in a conversation, the latest stands for it.
        let sql = format!(
            "SELECT c.source, c.conversation, c.last_id FROM conversations c {index}
             WHERE {} AND NOT EXISTS (SELECT 1 FROM conversations o WHERE o.conversation = c.conversation
                    AND o.source = c.source AND {} AND (+o.last_at, o.last_id) > (c.last_at, c.last_id))
                AND (c.last_at, c.last_id) < (?1, ?2) ORDER BY c.last_at DESC, c.last_id DESC LIMIT ?3",
            wanted("c"),
            wanted("+o"),
        );
        let (at, id) = bound(paging);
        let found = self.all(&sql, (at, id, i64::from(paging.limit) + 1, spellings), key_and_latest)?;
        self.conversation_page(found, paging)
    }

    /// The conversations in which some execution matches, by their latest execution.
    pub fn conversations_matching(&self, query: &Query, paging: &Paging) -> Result<Paged<ConversationRow>> {
        let (mut filter, (at, id)) = (Filter::of(self, query)?, bound(paging));
        let (at, id, limit) = (filter.param(at), filter.text(id), filter.param(i64::from(paging.limit) + 1));
        let sql = format!(
            "SELECT c.source, c.conversation, c.last_id, max(c.last_at) AS latest FROM conversations c
             WHERE (c.conversation, c.source) IN (SELECT e.conversation, e.source FROM executions e WHERE {})
             GROUP BY 1, 2 HAVING (latest, c.last_id) < ({at}, {id}) ORDER BY 4 DESC, 3 DESC LIMIT {limit}",
            filter.sql
        );
        let found = self.all(&sql, params_from_iter(filter.params), key_and_latest)?;
        self.conversation_page(found, paging)
    }

    fn conversation_page(
        &self,
        found: Vec<(ConversationKey, ExecutionId)>,
        paging: &Paging,
    ) -> Result<Paged<ConversationRow>> {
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
    pub fn conversation_usage(&self, key: &ConversationKey) -> Result<(Total<u64>, Total<f64>, bool)> {
        let (mut tokens, mut cost, mut estimated) = (Total::default(), Total::default(), false);
        let sql = format!("SELECT e.tokens, e.tokens_partial, e.cost, e.cost_partial, e.cost_estimated {WITHIN}");
        self.each(&sql, (&key.id, &key.source), |row| {
            tokens.add(row.count(0)?, row.get(1)?);
            cost.add(row.get(2)?, row.get(3)?);
            estimated |= row.get::<_, bool>(4)?;
            Ok(())
        })?;
        Ok((tokens, cost, estimated))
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
