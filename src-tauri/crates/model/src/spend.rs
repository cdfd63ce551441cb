//! What a run used of each model, and what that costs by the user's price table.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::tree::Tree;
use crate::usage::{Amount, Metering, Total};
use crate::{Outline, Summary, names};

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
    /// How closely it names a model, if it does. `model` is folded.
    fn fit(&self, model: &str) -> Option<usize> {
        match self.model.strip_suffix('*') {
            Some(start) => Some(names::fold(start)).filter(|start| model.starts_with(start)).map(|start| start.len()),
            None => names::folds_to(&self.model, model).then_some(usize::MAX),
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

/// Unknown only while every part is.
pub fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::plus)
}

/// Input, output and cached tokens.
pub type Tokens = [Option<u64>; 3];

fn tokens_of(step: &Outline) -> Tokens {
    [step.input_tokens, step.output_tokens, step.cached_tokens]
}

fn add(to: &mut Tokens, more: Tokens) {
    to.iter_mut().zip(more).for_each(|(to, more)| *to = sum([*to, more]));
}

/// One model's part of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Share {
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub tokens_partial: bool,
    /// As the source gave it.
    pub cost: Option<f64>,
    /// The tokens that the source gave no cost for.
    pub uncosted: Tokens,
    /// A call has no cost, and lacks the tokens to work one out.
    pub has_unpriceable: bool,
}

/// What a run, or one model's part of it, cost.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spending {
    pub cost: Option<f64>,
    pub estimated: bool,
    pub partial: bool,
}

impl Share {
    /// The share of a run's only model, if the source gave a cost for all of it or for none.
    pub fn whole(model: Option<String>, tokens: Tokens, tokens_partial: bool, cost: Option<f64>) -> Self {
        let [input_tokens, output_tokens, cached_tokens] = tokens;
        let (uncosted, has_unpriceable) = if cost.is_none() { (tokens, tokens_partial) } else { Default::default() };
        Self { model, input_tokens, output_tokens, cached_tokens, tokens_partial, cost, uncosted, has_unpriceable }
    }

    pub fn tokens(&self) -> Option<u64> {
        sum([self.input_tokens, self.output_tokens])
    }

    fn estimate(&self, prices: &[Price]) -> Option<f64> {
        let [input, output, _] = self.uncosted;
        let model = names::fold(input.or(output).and(self.model.as_deref()).filter(|_| !prices.is_empty())?);
        let (_, price) = prices.iter().filter_map(|price| Some((price.fit(&model)?, price))).max_by_key(|fit| fit.0)?;
        let [input, output, cached] = self.uncosted.map(|count| count.unwrap_or(0) as f64);
        let cached = cached.min(input);
        let read = (input - cached) * price.input + cached * price.cached.unwrap_or(price.input);
        Some(0.0.plus((read + output * price.output) / 1e6))
    }
}

impl Spending {
    /// The source's costs, and the table's for the rest. A cost that is all estimate needs a price for every model.
    pub fn of(shares: &[Share], prices: &[Price]) -> Self {
        let (mut total, mut estimated, mut lacks_price) = (Total::default(), false, false);
        for share in shares {
            let estimate = share.estimate(prices);
            share.cost.into_iter().chain(estimate).for_each(|cost| total.add(Some(cost), false));
            estimated |= estimate.is_some();
            lacks_price |= estimate.is_none() && share.uncosted.iter().flatten().any(|count| *count > 0);
        }
        let has_basis = !lacks_price || shares.iter().any(|share| share.cost.is_some());
        let partial = lacks_price || shares.iter().any(|share| share.has_unpriceable);
        let cost = total.sum().filter(|cost| has_basis && cost.is_finite());
        cost.map_or_else(Self::default, |_| Self { cost, estimated, partial })
    }
}

/// A share for each model of the run, its own model's first. That one also gets what no step accounts for.
///
/// `stated` is the source's cost for the run as a whole.
pub fn shares(row: &Summary, stated: Option<f64>, tree: &Tree) -> Vec<Share> {
    let (mut models, mut places) = (vec![row.model.clone()], std::collections::HashMap::new());
    places.extend(row.model.as_deref().map(|model| (names::fold(model), 0)));
    let place = |step: &Outline| {
        let Some(model) = &step.model else { return 0 };
        *places.entry(names::fold(model)).or_insert_with(|| {
            models.push(step.model.clone());
            models.len() - 1
        })
    };
    let share_of: Vec<_> = tree.steps().map(place).collect();
    let mut tokens = vec![Tokens::default(); models.len()];
    tokens[0] = [row.input_tokens, row.output_tokens, row.cached_tokens];
    if models.len() == 1 && (stated.is_some() || row.cost.is_none()) {
        return vec![Share::whole(row.model.clone(), tokens[0], row.tokens_partial, row.cost)];
    }

    let (metering, step) = (Metering::of(tree), |at: usize| &tree.nodes[at].step);
    for &at in metering.with_tokens.iter().filter(|at| share_of[**at] > 0) {
        add(&mut tokens[share_of[at]], tokens_of(step(at)));
        for (left, count) in tokens[0].iter_mut().zip(tokens_of(step(at))) {
            *left = left.map(|all| all.saturating_sub(count.unwrap_or(0)));
        }
    }
    let share = |(model, tokens)| Share::whole(model, tokens, false, None);
    let mut shares: Vec<_> = models.into_iter().zip(tokens).map(share).collect();
    if row.tokens_partial {
        let uncounted = metering.uncounted_calls();
        shares[0].tokens_partial = uncounted.is_empty();
        uncounted.into_iter().for_each(|at| shares[share_of[at]].tokens_partial = true);
    }
    // A total for the run says nothing about how its models divide it, so only the steps' costs count here.
    if metering.with_cost.is_empty() {
        shares.iter_mut().for_each(|share| share.has_unpriceable = share.tokens_partial);
        return shares;
    }
    shares.iter_mut().for_each(|share| share.uncosted = Tokens::default());
    for &at in &metering.with_cost {
        let cost = &mut shares[share_of[at]].cost;
        *cost = cost.iter().copied().chain(step(at).cost).reduce(f64::plus).filter(|cost| cost.is_finite());
    }
    metering.without_cost().into_iter().for_each(|at| add(&mut shares[share_of[at]].uncosted, tokens_of(step(at))));
    metering.unpriceable_calls().into_iter().for_each(|at| shares[share_of[at]].has_unpriceable = true);
    shares
}
