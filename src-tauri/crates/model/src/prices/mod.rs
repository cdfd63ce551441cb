//! What a model's tokens cost: by the user's own rows, or else by a table.

mod litellm;
mod spellings;
mod table;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::spellings::Spellings;
pub use self::table::{PriceTableInfo, Table};
use crate::usage::Amount;
use crate::{Outline, StepKind, Timestamp, names};

/// One of the user's rows, for a million tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// A model's name in any letter case, or the start of names followed by `*`.
    pub model: String,
    pub input: f64,
    pub output: f64,
    /// Null prices cached tokens like other input.
    pub cached: Option<f64>,
    /// Null prices the tokens that are written to the cache like other input.
    pub cache_write: Option<f64>,
}

impl Price {
    fn rate(&self) -> Rate {
        let Self { input, output, cached, cache_write, .. } = *self;
        Rate { input, output, cached, cache_write, ..Rate::default() }
    }
}

/// Why the rows cannot be used, if they cannot.
pub fn fault_in(rows: &[Price]) -> Option<String> {
    rows.iter().enumerate().find_map(|(at, price)| {
        let fault = if price.model.trim().is_empty() {
            "it names no model"
        } else if price.model.strip_suffix('*').unwrap_or(&price.model).contains('*') {
            "a * may stand only at the end of a model's name"
        } else if rows[..at].iter().any(|other| other.model.eq_ignore_ascii_case(&price.model)) {
            "its model has a price already"
        } else {
            price.rate().fault()?
        };
        Some(format!("price {}: {fault}", at + 1))
    })
}

/// The row that names `model` most closely.
pub fn row_for<'a>(rows: &'a [Price], model: &str) -> Option<&'a Price> {
    if rows.is_empty() {
        return None;
    }
    let spellings = Spellings::of(None, model).names;
    let whole = |name: &String| rows.iter().find(|row| names::folds_to(&row.model, name));
    let start = |row: &'a Price| {
        let start = names::fold(row.model.strip_suffix('*')?);
        spellings.iter().any(|name| name.starts_with(&start)).then_some((start.len(), row))
    };
    spellings.iter().find_map(whole).or_else(|| Some(rows.iter().filter_map(start).max_by_key(|fit| fit.0)?.1))
}

/// Dollars for a million tokens, in the calls that it holds for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    /// Its first day in UTC, as `2026-03-13`.
    pub from: Option<String>,
    /// It holds for the whole of a call that has more input tokens than this.
    pub above: Option<u64>,
    pub input: f64,
    #[serde(default)]
    pub output: f64,
    pub cached: Option<f64>,
    pub cache_write: Option<f64>,
}

impl Rate {
    fn fault(&self) -> Option<&'static str> {
        let mut amounts = [self.input, self.output].into_iter().chain(self.cached).chain(self.cache_write);
        amounts.any(|amount| !(0.0..=1e9).contains(&amount)).then_some("an amount must be from 0 to 1,000,000,000")
    }

    fn cost(&self, usage: &Usage) -> f64 {
        let [input, output, cached, written] = usage.tokens.map(|count| count.unwrap_or(0) as f64);
        let cached = cached.min(input);
        let written = written.min(input - cached);
        let read = (input - cached - written) * self.input
            + cached * self.cached.unwrap_or(self.input)
            + written * self.cache_write.unwrap_or(self.input);
        0.0.plus((read + output * self.output) / 1e6)
    }
}

/// Input, output, cached and cache-written tokens.
pub type Tokens = [Option<u64>; 4];

/// Tokens to be priced.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub tokens: Tokens,
    /// A sum of calls says nothing about how long each was, so it gets no long call's rate.
    pub is_one_call: bool,
}

impl Usage {
    pub fn of(step: &Outline) -> Self {
        let tokens = [step.input_tokens, step.output_tokens, step.cached_tokens, step.cache_write_tokens];
        Self { tokens, is_one_call: step.kind == StepKind::Model }
    }
}

/// One model's rates on one day.
#[derive(Debug, Clone, PartialEq)]
pub struct Quote {
    /// The short calls' first.
    pub rates: Vec<Rate>,
    /// None for one of the user's rows.
    pub table: Option<PriceTableInfo>,
}

impl Quote {
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        let [input, output, ..] = usage.tokens;
        let length = input.filter(|_| usage.is_one_call).unwrap_or(0);
        let rate = self.rates.iter().rfind(|rate| rate.above.is_none_or(|above| length > above))?;
        input.or(output).map(|_| rate.cost(usage))
    }
}

/// All the prices that are in force.
#[derive(Debug, Clone, Default)]
pub struct Prices {
    pub rows: Vec<Price>,
    /// A table from a file. The shipped one prices what that lacks.
    pub imported: Option<Arc<Table>>,
}

impl Prices {
    /// The table that is asked first.
    pub fn table(&self) -> &Table {
        if let Some(table) = &self.imported { table } else { Table::shipped() }
    }

    pub fn quote(&self, provider: Option<&str>, model: &str, at: Timestamp) -> Option<Quote> {
        if let Some(row) = row_for(&self.rows, model) {
            return Some(Quote { rates: vec![row.rate()], table: None });
        }
        let keys: Vec<_> = Spellings::of(provider, model).keys().collect();
        let shipped = Table::shipped();
        let listed = keys.iter().find_map(|key| shipped.find(key));
        // A table that lacks `gpt-4o-2024-05-13` does not price it as `gpt-4o`, which the shipped one keeps apart.
        let mut same_model = keys.iter().filter(|key| shipped.find(key).is_none_or(|found| Some(found) == listed));
        let imported = self.imported.as_deref().and_then(|table| {
            let found = same_model.find_map(|key| table.find(key))?;
            table.quote(found, at)
        });
        imported.or_else(|| shipped.quote(listed?, at))
    }

    /// What a model call that has no cost of its own comes to, in a run that began `at`.
    pub fn estimate(&self, step: &Outline, at: Timestamp) -> Option<f64> {
        let model = step.model.as_deref().filter(|_| step.cost.is_none() && step.kind == StepKind::Model)?;
        self.quote(step.provider.as_deref(), model, at)?.cost(&Usage::of(step))
    }
}
