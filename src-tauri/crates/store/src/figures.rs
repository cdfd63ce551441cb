//! What the overview adds up of each execution, and its cost by the price table.

use rusqlite::{Row, params_from_iter};
use watchdesk_model::query::Query;
use watchdesk_model::spend::{Price, Share, Spending};
use watchdesk_model::{Status, Timestamp};

use crate::columns::Columns;
use crate::filter::Filter;
use crate::{Reader, Result, Writer};

/// What [`shares`] and [`spending`] read.
const SHARES: &str = "e.shares, e.model, e.input_tokens, e.output_tokens, e.cached_tokens, e.cost, e.cost_estimated,
    e.cost_partial, e.tokens_partial";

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

fn shares(row: &Row) -> rusqlite::Result<Vec<Share>> {
    if row.get_ref(0)?.as_str_or_null()?.is_some() {
        return row.json(0);
    }
    let cost = if row.get(6)? { None } else { row.get(5)? };
    Ok(vec![Share::whole(row.get(1)?, [row.count(2)?, row.count(3)?, row.count(4)?], row.get(8)?, cost)])
}

fn spending(row: &Row) -> rusqlite::Result<Spending> {
    Ok(Spending { cost: row.get(5)?, estimated: row.get(6)?, partial: row.get(7)? })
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
            let marked_agent = text(12)?;
            take(Figures {
                at: row.moment(9)?,
                status: row.word(10)?,
                agent: text(11)?.map(|plain| (plain, marked_agent.unwrap_or(plain))),
                error: text(13)?,
                duration_ms: row.count(14)?,
                wait_ms: row.count(15)?.unwrap_or(0),
                tokens: row.count(16)?,
                tokens_partial: row.get(8)?,
                spending: spending(row)?,
                shares: shares(row)?,
                has_leak: row.get(17)?,
            });
            Ok(())
        })
    }

    pub fn prices(&self) -> Result<Vec<Price>> {
        Ok(self.setting("prices")?.unwrap_or_default())
    }
}

impl Writer<'_> {
    /// Also prices the stored runs anew.
    pub(crate) fn set_prices(&self, prices: &[Price]) -> Result<()> {
        if self.prices()? == prices {
            return Ok(());
        }
        self.set("prices", &prices)?;
        let mut changed = Vec::new();
        let sql = format!(
            "SELECT {SHARES}, e.key FROM executions e WHERE e.cost IS NULL OR e.cost_estimated OR e.cost_partial"
        );
        self.each(&sql, [], |row| {
            let priced = Spending::of(&shares(row)?, prices);
            changed.extend((priced != spending(row)?).then_some((row.get::<_, i64>(9)?, priced)));
            Ok(())
        })?;
        let sql = "UPDATE executions SET cost = ?2, cost_estimated = ?3, cost_partial = ?4, version = version + 1
                   WHERE key = ?1";
        for (key, Spending { cost, estimated, partial }) in changed {
            self.run(sql, (key, cost, estimated, partial))?;
        }
        self.touch()
    }
}
