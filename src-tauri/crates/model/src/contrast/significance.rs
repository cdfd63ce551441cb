//! How likely it is that chance alone sets some runs apart from the others. Every test is one-sided.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::Run;

/// A value counts as a trait of its senders if it is on this share of their runs.
const STEADY: f64 = 0.9;
/// The fewest senders whose repeated runs add to the evidence.
const FEWEST_REPEATERS: usize = 3;

/// How many runs there are, and how many of them have a value: first of the matches, then of the others.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub all: [f64; 2],
    pub with: [f64; 2],
}

impl Counts {
    pub fn add(&mut self, run: &Run, has: bool) {
        self.add_share(usize::from(!run.is_match), 1.0, f64::from(u8::from(has)));
    }

    fn add_share(&mut self, side: usize, weight: f64, share: f64) {
        self.all[side] += weight;
        self.with[side] += weight * share;
    }

    pub fn share(&self, side: usize) -> f64 {
        if self.all[side] > 0.0 { self.with[side] / self.all[side] } else { 0.0 }
    }

    pub fn lead(&self) -> f64 {
        self.share(0) - self.share(1)
    }

    /// Among many runs, differences are significant that nobody would act on. This asks for ten points and twice the odds.
    pub fn is_large(&self) -> bool {
        let (these, others) = (self.share(0), self.share(1));
        self.all[1] > 0.0 && self.lead() >= 0.1 && these * (1.0 - others) >= 2.0 * others * (1.0 - these)
    }

    /// Fisher's exact test.
    pub fn p(&self) -> f64 {
        let ([these, others], [hits, other_hits]) = (self.all.map(f64::round), self.with.map(f64::round));
        if hits * others <= other_hits * these {
            return 1.0;
        }
        let ways = |n: f64, k: f64| libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
        let with = hits + other_hits;
        let total = ways(these + others, with);
        let chance = |hits: f64| (ways(these, hits) + ways(others, with - hits) - total).exp();
        (hits as u32..=these.min(with) as u32).map(|hits| chance(hits.into())).take_while(|term| *term > 0.0).sum()
    }

    /// The counts if each agent had the same share of the others as of the matches. Otherwise whatever is peculiar to
    /// the agent with the most matches would stand out. The others shrink to their effective number.
    pub fn evened(by_agent: &[Self]) -> Self {
        let (mut even, mut variance) = (Self::default(), 0.0);
        for agent in by_agent.iter().filter(|agent| agent.all[1] > 0.0) {
            (0..2).for_each(|side| even.add_share(side, agent.all[0], agent.share(side)));
            variance += agent.all[0].powi(2) / agent.all[1];
        }
        let others = if variance > 0.0 { even.all[0].powi(2) / variance } else { 0.0 };
        Self { all: [even.all[0], others], with: [even.with[0], even.share(1) * others] }
    }
}

/// Runs that belong together, and so are not independent: one user's, or one conversation's.
pub struct Clusters {
    /// By run.
    numbers: Vec<usize>,
    /// By cluster: in how many conversations it has matches.
    occasions: Vec<f64>,
}

impl Clusters {
    /// A run without a cluster stands alone.
    pub fn of<Id: Hash + Eq>(runs: &[&Run], cluster: impl Fn(&Run) -> Option<Id>) -> Self {
        let (mut known, mut seen) = (HashMap::new(), HashSet::new());
        let mut all = Self { numbers: Vec::new(), occasions: Vec::new() };
        for (at, run) in runs.iter().enumerate() {
            let next = known.len();
            let number = *known.entry(cluster(run).ok_or(at)).or_insert(next);
            all.numbers.push(number);
            all.occasions.resize(known.len(), 0.0);
            if run.is_match && seen.insert((number, run.conversation.ok_or(at))) {
                all.occasions[number] += 1.0;
            }
        }
        all
    }

    pub fn count(&self, runs: &[&Run], has: &[bool], is_counted: impl Fn(usize) -> bool) -> Vec<Counts> {
        let mut counts = vec![Counts::default(); self.occasions.len()];
        for (at, run) in runs.iter().enumerate().filter(|(at, _)| is_counted(*at)) {
            counts[self.numbers[at]].add(run, has[at]);
        }
        counts
    }

    /// The better of two tests, doubled for taking the better: one for few clusters with matches, and one for many.
    pub fn p(&self, counts: &[Counts]) -> f64 {
        2.0 * self.as_runs(counts).p().min(robust_score_test(counts))
    }

    /// Each cluster as one run. A trait, such as a user's plan, is compared between those with and without matches.
    /// What changes from run to run is seen anew in each conversation, so a cluster weighs their square root.
    fn as_runs(&self, counts: &[Counts]) -> Counts {
        let having = || counts.iter().filter(|one| one.with != [0.0; 2]);
        let is_trait =
            having().flat_map(|one| one.with).sum::<f64>() >= STEADY * having().flat_map(|one| one.all).sum::<f64>();
        let repeats = !is_trait && having().filter(|one| one.with[0] > 0.0).count() >= FEWEST_REPEATERS;
        let mut sum = Counts::default();
        for (one, occasions) in counts.iter().zip(&self.occasions) {
            if one.all[0] > 0.0 {
                sum.add_share(0, if repeats { occasions.min(one.all[0]).sqrt() } else { 1.0 }, one.share(0));
            }
            if one.all[1] > 0.0 && !(is_trait && one.all[0] > 0.0) {
                sum.add_share(1, 1.0, one.share(1));
            }
        }
        sum
    }
}

pub fn total(parts: &[Counts]) -> Counts {
    let sum = |of: fn(&Counts) -> [f64; 2]| [0, 1].map(|side| parts.iter().map(|part| of(part)[side]).sum());
    Counts { all: sum(|part| part.all), with: sum(|part| part.with) }
}

/// The covariance of matching and having the value, over its cluster-robust standard error.
fn robust_score_test(clusters: &[Counts]) -> f64 {
    let Counts { all, with } = total(clusters);
    let (matching, having) = (all[0] / (all[0] + all[1]), (with[0] + with[1]) / (all[0] + all[1]));
    let score = |Counts { all, with }: &Counts| {
        (1.0 - matching) * (with[0] - having * all[0]) - matching * (with[1] - having * all[1])
    };
    let (sum, squares) = clusters.iter().map(score).fold((0.0, 0.0), |sums, one| (sums.0 + one, sums.1 + one * one));
    if squares > 0.0 { libm::erfc(sum / (2.0 * squares).sqrt()) / 2.0 } else { 1.0 }
}
