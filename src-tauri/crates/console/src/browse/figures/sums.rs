//! Adds up runs.

use watchdesk_model::Status;
use watchdesk_model::usage::Total;
use watchdesk_store::blocks::{Figures, Usage};

use crate::view::{Percentiles, Totals};

/// [`Totals`] while they are being added up.
#[derive(Default)]
pub struct Sums {
    counts: Totals,
    tokens: Total<u64>,
    cost: Total<f64>,
    durations: Vec<u64>,
}

impl Sums {
    /// `usage` is the run's, or a part of it.
    pub fn add(&mut self, run: &Figures, Usage { tokens, tokens_partial, spending }: Usage) {
        self.counts.runs += 1;
        self.counts.finished += u64::from(run.status.is_finished());
        self.counts.failed += u64::from(run.status == Status::Failed);
        self.counts.degraded += u64::from(run.degraded);
        self.counts.cost_estimated |= spending.estimated;
        self.counts.unpriced += u64::from(spending.cost.is_none());
        self.tokens.add(tokens, tokens_partial);
        self.cost.add(spending.cost, spending.partial);
        self.durations.extend(run.duration_ms);
    }

    pub fn runs(&self) -> u64 {
        self.counts.runs
    }

    pub fn totals(&self) -> Totals {
        let Self { counts, tokens, cost, .. } = self;
        let (tokens_partial, cost_partial) = (tokens.is_partial(), cost.is_partial());
        Totals { tokens: tokens.sum(), tokens_partial, cost: cost.sum(), cost_partial, ..counts.clone() }
    }

    pub fn duration(&mut self) -> Option<Percentiles> {
        percentiles(&mut self.durations)
    }
}

pub fn percentiles(values: &mut [u64]) -> Option<Percentiles> {
    let runs = values.len();
    let mut at = |percent: usize| Some(*values.select_nth_unstable((runs * percent).div_ceil(100).checked_sub(1)?).1);
    Some(Percentiles { runs: runs as u64, p50: at(50)?, p95: at(95)? })
}
