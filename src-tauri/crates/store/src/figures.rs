//! What the overview adds up of each execution.

use rusqlite::{Row, params_from_iter};
use watchdesk_model::query::Query;
use watchdesk_model::spend::{Share, Spending};
use watchdesk_model::{Status, Timestamp};

use crate::columns::Columns;
use crate::filter::Filter;
use crate::{Reader, Result};

/// What [`shares`] and [`spending`] read.
pub(crate) const SHARES: &str =
    "e.shares, e.model, e.input_tokens, e.output_tokens, e.cost, e.cost_estimated, e.cost_partial, e.tokens_partial";

pub struct Figures<'a> {
    pub at: Timestamp,
    pub status: Status,
    /// In plain text, and marked.
    pub agent: Option<(&'a str, &'a str)>,
    pub error: Option<&'a str>,
    pub duration_ms: Option<u64>,
    pub wait_ms: u64,
    pub tokens: Option<u64>,
    pub tokens_partial: bool,
    pub spending: Spending,
    pub shares: Vec<Share>,
    pub has_leak: bool,
}

/// Most runs have one share, which their columns describe.
pub(crate) fn shares(row: &Row) -> rusqlite::Result<Vec<Share>> {
    if row.get_ref(0)?.as_str_or_null()?.is_some() {
        return row.json(0);
    }
    let (model, input_tokens, output_tokens) = (row.get(1)?, row.count(2)?, row.count(3)?);
    Ok(vec![Share { model, input_tokens, output_tokens, tokens_partial: row.get(7)?, spending: spending(row)? }])
}

fn spending(row: &Row) -> rusqlite::Result<Spending> {
    Ok(Spending { cost: row.get(4)?, estimated: row.get(5)?, partial: row.get(6)? })
}

impl Reader<'_> {
    pub fn each_figures(&self, query: &Query, mut take: impl FnMut(Figures)) -> Result<()> {
        let filter = Filter::of(self, query)?;
        let sql = format!(
            "SELECT {SHARES}, e.sort_at, e.status, e.agent, e.marked_agent, e.error, e.duration_ms, e.wait_ms, e.tokens,
                e.leak_count > 0
             FROM executions e WHERE {}",
            filter.sql
        );
        self.each(&sql, params_from_iter(filter.params), |row| {
            let text = |index: usize| -> rusqlite::Result<_> { Ok(row.get_ref(index)?.as_str_or_null()?) };
            let marked_agent = text(11)?;
            take(Figures {
                at: row.moment(8)?,
                status: row.word(9)?,
                agent: text(10)?.map(|plain| (plain, marked_agent.unwrap_or(plain))),
                error: text(12)?,
                duration_ms: row.count(13)?,
                wait_ms: row.count(14)?.unwrap_or(0),
                tokens: row.count(15)?,
                tokens_partial: row.get(7)?,
                spending: spending(row)?,
                shares: shares(row)?,
                has_leak: row.get(16)?,
            });
            Ok(())
        })
    }
}
