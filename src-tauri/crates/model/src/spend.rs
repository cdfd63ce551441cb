//! What a run used of each model, and what that costs by the user's price table.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::summary::total_cost;
use crate::tree::Tree;
use crate::{Outline, Summary};

/// For a million tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// A model's name in any letter case, or the start of names followed by `*`.
    pub model: String,
    pub input: f64,
    pub output: f64,
    /// Null prices cached tokens like other input.
    pub cached: Option<f64>,
}

impl Price {
    /// How closely it names `model`, if it does.
    fn fit(&self, model: &str) -> Option<usize> {
        match self.model.strip_suffix('*') {
            Some(start) => model.get(..start.len())?.eq_ignore_ascii_case(start).then_some(start.len()),
            None => model.eq_ignore_ascii_case(&self.model).then_some(usize::MAX),
        }
    }
}

/// Why the table cannot be used, if it cannot.
pub fn fault_in(prices: &[Price]) -> Option<String> {
    prices.iter().enumerate().find_map(|(at, price)| {
        let amounts = [price.input, price.output, price.cached.unwrap_or(0.0)];
        let fault = if price.model.trim().is_empty() {
            "it names no model"
        } else if price.model.strip_suffix('*').unwrap_or(&price.model).contains('*') {
            "a * may stand only at the end of a model's name"
        } else if prices[..at].iter().any(|other| other.model.eq_ignore_ascii_case(&price.model)) {
            "its model has a price already"
        } else if !amounts.iter().all(|amount| (0.0..=1e9).contains(amount)) {
            "an amount must be from 0 to 1,000,000,000"
        } else {
            return None;
        };
        Some(format!("price {}: {fault}", at + 1))
    })
}

/// One model's part of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    /// As the source gave it.
    pub cost: Option<f64>,
}

/// Unknown only while every part is.
pub fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}

impl Share {
    pub fn tokens(&self) -> Option<u64> {
        sum([self.input_tokens, self.output_tokens])
    }

    pub fn priced(&self, prices: &[Price]) -> Option<f64> {
        let model = self.tokens().and(self.model.as_deref())?;
        let (_, price) = prices.iter().filter_map(|price| Some((price.fit(model)?, price))).max_by_key(|fit| fit.0)?;
        let [input, output, cached] =
            [self.input_tokens, self.output_tokens, self.cached_tokens].map(|count| count.unwrap_or(0) as f64);
        let cached = cached.min(input);
        let read = (input - cached) * price.input + cached * price.cached.unwrap_or(price.input);
        total_cost([0.0, (read + output * price.output) / 1e6].into_iter())
    }
}

/// A whole run's cost by the table. One model without a price leaves it unknown.
pub fn priced(shares: &[Share], prices: &[Price]) -> Option<f64> {
    let spending = shares.iter().filter(|share| share.tokens().is_some());
    total_cost(spending.map(|share| share.priced(prices)).collect::<Option<Vec<_>>>()?.into_iter())
}

/// A share for each model of the run, its own model's first. That one also gets what no step accounts for.
pub fn shares(row: &Summary, tree: &Tree) -> Vec<Share> {
    let Summary { input_tokens, output_tokens, cached_tokens, cost, .. } = *row;
    let mut own = Share { model: row.model.clone(), input_tokens, output_tokens, cached_tokens, cost };
    let key = |model: &Option<String>| model.as_deref().map(str::to_ascii_lowercase);
    let own_key = key(&own.model);
    let other = |step: &Outline| key(&step.model).filter(|model| Some(model) != own_key.as_ref());
    let mut others = std::collections::BTreeMap::new();
    for (model, step) in tree.steps().filter_map(|step| Some((other(step)?, step))) {
        others.entry(model).or_insert_with(|| Share { model: step.model.clone(), ..Share::default() });
    }
    if others.is_empty() {
        return vec![own];
    }
    for step in tree.spenders(|step| step.input_tokens.or(step.output_tokens).is_some()) {
        let Some(share) = other(step).and_then(|model| others.get_mut(&model)) else { continue };
        for (from, to, count) in [
            (&mut own.input_tokens, &mut share.input_tokens, step.input_tokens),
            (&mut own.output_tokens, &mut share.output_tokens, step.output_tokens),
            (&mut own.cached_tokens, &mut share.cached_tokens, step.cached_tokens),
        ] {
            (*from, *to) = (from.map(|all| all.saturating_sub(count.unwrap_or(0))), sum([*to, count]));
        }
    }
    // A total for the run says nothing about how its models divide it.
    own.cost = None;
    for step in tree.spenders(|step| step.cost.is_some()) {
        let share = other(step).and_then(|model| others.get_mut(&model)).unwrap_or(&mut own);
        share.cost = total_cost(share.cost.into_iter().chain(step.cost)).filter(|cost| cost.is_finite());
    }
    std::iter::once(own).chain(others.into_values()).collect()
}
