//! Reads what an execution used of each model.

use rusqlite::Row;
use watchdesk_model::spend::{Share, Spending};

use crate::columns::Columns;

/// What [`shares`] and [`spending`] read.
pub(crate) const SHARES: &str =
    "e.shares, e.model, e.input_tokens, e.output_tokens, e.cost, e.cost_estimated, e.cost_partial, e.tokens_partial";

/// Most runs have one share, which their columns describe.
pub(crate) fn shares(row: &Row) -> rusqlite::Result<Vec<Share>> {
    if row.get_ref(0)?.as_str_or_null()?.is_some() {
        return row.json(0);
    }
    let (model, input_tokens, output_tokens) = (row.get(1)?, row.count(2)?, row.count(3)?);
    Ok(vec![Share { model, input_tokens, output_tokens, tokens_partial: row.get(7)?, spending: spending(row)? }])
}

pub(crate) fn spending(row: &Row) -> rusqlite::Result<Spending> {
    Ok(Spending { cost: row.get(4)?, estimated: row.get(5)?, partial: row.get(6)? })
}
