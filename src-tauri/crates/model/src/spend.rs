//! What a run used of each model, and what that cost.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::prices::{Prices, Tokens, Usage};
use crate::tree::Tree;
use crate::usage::{Amount, Metering};
use crate::{Outline, StepKind, Summary, Timestamp, names};

/// Unknown only while every part is.
pub fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::plus)
}

/// What a run, or one model's part of it, cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub cost: Option<f64>,
    pub estimated: bool,
    pub partial: bool,
}

impl Spending {
    const GAP: Self = Self { cost: None, estimated: false, partial: true };

    fn stated(cost: Option<f64>) -> Self {
        Self { cost, ..Self::default() }
    }

    /// Tokens that have no price leave a gap, unless there are none.
    fn estimate(cost: Option<f64>, usage: &Usage) -> Self {
        let has_tokens = usage.tokens.iter().flatten().any(|count| *count > 0);
        Self { cost, estimated: cost.is_some(), partial: cost.is_none() && has_tokens }
    }

    fn add(&mut self, more: Self) {
        self.cost = self.cost.into_iter().chain(more.cost).reduce(f64::plus);
        self.estimated |= more.estimated;
        self.partial |= more.partial;
    }

    /// An unknown cost is neither estimated nor partial.
    fn finished(self) -> Self {
        if self.cost.is_some_and(f64::is_finite) { self } else { Self::default() }
    }
}

/// One model's part of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Share {
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub tokens_partial: bool,
    pub spending: Spending,
}

impl Share {
    pub fn tokens(&self) -> Option<u64> {
        sum([self.input_tokens, self.output_tokens])
    }
}

/// A run's cost, and how its models divide that and its tokens.
#[derive(Debug, Clone, PartialEq)]
pub struct Spend {
    pub total: Spending,
    /// The run's own model's first. That one also gets the tokens that no step accounts for.
    pub shares: Vec<Share>,
}

impl Spend {
    /// Each call keeps the source's cost, or is priced on its own, by the prices of the day `at`.
    ///
    /// `stated` is the source's cost for the run as a whole.
    pub fn of(row: &Summary, stated: Option<f64>, tree: &Tree, prices: &Prices, at: Timestamp) -> Self {
        let (metering, step) = (Metering::of(tree), |index: usize| &tree.nodes[index].step);
        let (mut shares, share_of) = models(row, tree);
        let mut counted = vec![Tokens::default(); shares.len()];
        for &index in &metering.with_tokens {
            let more = Usage::of(step(index)).tokens;
            counted[share_of[index]].iter_mut().zip(more).for_each(|(to, more)| *to = sum([*to, more]));
        }
        let mut own = [row.input_tokens, row.output_tokens, row.cached_tokens, row.cache_write_tokens];
        for other in &counted[1..] {
            for (left, count) in own.iter_mut().zip(other) {
                *left = left.map(|all| all.saturating_sub(count.unwrap_or(0)));
            }
        }
        let steps_add_up = own.iter().zip(counted[0]).all(|(run, steps)| run.unwrap_or(0) == steps.unwrap_or(0));
        counted[0] = own;
        for (share, [input, output, ..]) in shares.iter_mut().zip(counted) {
            (share.input_tokens, share.output_tokens) = (input, output);
        }
        if row.tokens_partial {
            let uncounted = metering.uncounted_calls();
            shares[0].tokens_partial = uncounted.is_empty();
            uncounted.into_iter().for_each(|index| shares[share_of[index]].tokens_partial = true);
        }

        for &index in &metering.with_cost {
            shares[share_of[index]].spending.add(Spending::stated(step(index).cost));
        }
        // Where the run's own totals say more than its steps do, those are priced in their place.
        let by_totals = metering.with_cost.is_empty() && !steps_add_up;
        if stated.is_none() {
            let (mut quotes, has_one_model) = (HashMap::new(), shares.len() == 1);
            for index in metering.without_cost().into_iter().filter(|index| !by_totals || share_of[*index] > 0) {
                let call = step(index);
                // Among several models, a call that names none may be any of them.
                let runs = row.model.as_deref().filter(|_| has_one_model || call.kind != StepKind::Model);
                let (provider, model, usage) =
                    (call.provider.as_deref(), call.model.as_deref().or(runs), Usage::of(call));
                let quote = quotes.entry((provider, model)).or_insert_with(|| prices.quote(provider, model?, at));
                let cost = quote.as_ref().and_then(|quote| quote.cost(&usage));
                shares[share_of[index]].spending.add(Spending::estimate(cost, &usage));
            }
            if by_totals {
                let provider =
                    tree.steps().filter(|step| step.model == row.model).find_map(|step| step.provider.as_deref());
                let usage = Usage { tokens: own, is_one_call: false };
                let cost = row.model.as_deref().and_then(|model| prices.quote(provider, model, at)?.cost(&usage));
                shares[0].spending.add(Spending::estimate(cost, &usage));
            }
        } else {
            metering.without_cost().into_iter().for_each(|index| shares[share_of[index]].spending.add(Spending::GAP));
        }
        if metering.with_cost.is_empty() {
            shares.iter_mut().for_each(|share| share.spending.partial |= share.tokens_partial);
        } else {
            metering
                .unpriceable_calls()
                .into_iter()
                .for_each(|index| shares[share_of[index]].spending.add(Spending::GAP));
        }

        let mut total = Spending::default();
        shares.iter().for_each(|share| total.add(share.spending));
        let total = stated.map_or(total, |_| Spending::stated(stated)).finished();
        match &mut shares[..] {
            [only] => only.spending = total,
            // A total for the run says nothing about how its models divide it.
            several => several.iter_mut().for_each(|share| share.spending = share.spending.finished()),
        }
        Self { total, shares }
    }
}

/// An empty share for each model of the run, and the index of each step's.
fn models(row: &Summary, tree: &Tree) -> (Vec<Share>, Vec<usize>) {
    let share = |model: &Option<String>| Share { model: model.clone(), ..Share::default() };
    let (mut shares, mut places) = (vec![share(&row.model)], HashMap::new());
    places.extend(row.model.as_deref().map(|model| (names::fold(model), 0)));
    let place = |step: &Outline| {
        let Some(model) = &step.model else { return 0 };
        *places.entry(names::fold(model)).or_insert_with(|| {
            shares.push(share(&step.model));
            shares.len() - 1
        })
    };
    let share_of = tree.steps().map(place).collect();
    (shares, share_of)
}
