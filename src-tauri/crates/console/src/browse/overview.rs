//! The figures of a period. Each comes with the query that lists the runs behind it.

use std::collections::HashMap;

use watchdesk_model::cause::cause;
use watchdesk_model::query::{Field, Has, with_term};
use watchdesk_model::spend::Spending;
use watchdesk_model::usage::Total;
use watchdesk_model::{Status, Word, marked, names};
use watchdesk_store::Figures;

use super::Browse;
use super::histogram::histogram;
use crate::view::{Cause, Group, Overview, Percentiles, Totals};
use crate::{Caller, Error, Result};

const MOST_GROUPS: usize = 50;

impl Browse {
    pub fn overview(&self, by: &Caller, text: &str) -> Result<Overview> {
        self.indexer.remask_unless_engine()?;
        let query = self.query(text, by.clock)?;
        let (facet_counts, mut sums) = self.store.read_until(&by.cancel, |reader| {
            let mut sums = Sums { query: text, ..Sums::default() };
            reader.each_figures(&query, |run| sums.add(&run))?;
            Ok::<_, Error>((reader.facet_counts(&query, i64::MAX)?, sums))
        })?;
        let groups = |all: HashMap<String, (Group, Rollup)>| {
            let kept = largest(all, |(_, rollup)| (rollup.tokens.sum(), rollup.counts.runs));
            kept.into_iter().map(|(group, rollup)| Group { totals: rollup.totals(), ..group }).collect()
        };
        Ok(Overview {
            query: text.to_owned(),
            totals: sums.all.totals(),
            leaks: sums.leaks,
            leaks_query: with_term(text, Field::Has, Has::Leak.as_str()),
            histogram: histogram(&facet_counts, &query, by.clock),
            duration: percentiles(&mut sums.durations),
            work_time: percentiles(&mut sums.work_times),
            wait_time: percentiles(&mut sums.wait_times),
            all_agents: sums.agents.len() as u64,
            all_models: sums.models.len() as u64,
            all_causes: sums.causes.len() as u64,
            agents: groups(sums.agents),
            models: groups(sums.models),
            causes: largest(sums.causes, |cause| (cause.runs, cause.last_at)),
        })
    }
}

#[derive(Default)]
struct Sums<'a> {
    query: &'a str,
    all: Rollup,
    leaks: u64,
    durations: Vec<u64>,
    work_times: Vec<u64>,
    wait_times: Vec<u64>,
    agents: HashMap<String, (Group, Rollup)>,
    models: HashMap<String, (Group, Rollup)>,
    causes: HashMap<String, Cause>,
}

impl Sums<'_> {
    fn add(&mut self, run: &Figures) {
        let group = |field, name: Option<(&str, &str)>| Group {
            name: name.map(|(_, marked)| marked.to_owned()),
            query: with_term(self.query, field, name.map_or("", |(plain, _)| plain)),
            totals: Totals::default(),
        };
        // Filters ignore letter case, so the groups do.
        let key = |name: Option<&str>| names::fold(name.unwrap_or_default());
        let tokens = (run.tokens, run.tokens_partial);
        self.all.add(run.status, tokens, run.spending);
        let agent = self.agents.entry(key(run.agent.map(|(plain, _)| plain)));
        let (_, rollup) = agent.or_insert_with(|| (group(Field::Agent, run.agent), Rollup::default()));
        rollup.add(run.status, tokens, run.spending);
        for share in run.shares.iter().filter(|share| share.model.is_some() || share.tokens().is_some()) {
            let name = share.model.as_deref();
            let (_, rollup) = self.models.entry(key(name)).or_insert_with(|| {
                let group = group(Field::Model, name.zip(name));
                // A run with neither a model nor tokens is under none.
                let query = if name.is_some() { group.query } else { group.query + " tokens:>=0" };
                (Group { query, ..group }, Rollup::default())
            });
            rollup.add(run.status, (share.tokens(), share.tokens_partial), share.spending);
        }
        self.leaks += u64::from(run.has_leak);
        self.durations.extend(run.duration_ms);
        self.work_times.extend(run.duration_ms.map(|all| all.saturating_sub(run.wait_ms)));
        self.wait_times.extend(Some(run.wait_ms).filter(|waited| *waited > 0));
        if run.status == Status::Failed {
            self.add_failure(run);
        }
    }

    fn add_failure(&mut self, run: &Figures) {
        let (error, agent) = (run.error.map(str::to_owned), run.agent.map(|(_, marked)| marked.to_owned()));
        let cause = cause(run.error.unwrap_or_default());
        let alike = self.causes.entry(names::fold(&cause)).or_insert_with(|| Cause {
            query: with_term(self.query, Field::FailedWith, &cause),
            runs: 0,
            error: error.clone(),
            agent: agent.clone(),
            last_at: run.at,
            several_agents: false,
        });
        let plain = |agent: &Option<String>| agent.as_deref().map(|name| names::fold(&marked::render(name)));
        alike.runs += 1;
        alike.several_agents |= plain(&alike.agent) != plain(&agent);
        if run.at > alike.last_at {
            (alike.error, alike.agent, alike.last_at) = (error, agent, run.at);
        }
    }
}

/// [`Totals`] while they are being added up.
#[derive(Default)]
struct Rollup {
    counts: Totals,
    tokens: Total<u64>,
    cost: Total<f64>,
}

impl Rollup {
    fn add(&mut self, status: Status, (tokens, tokens_partial): (Option<u64>, bool), spending: Spending) {
        self.counts.runs += 1;
        self.counts.finished += u64::from(status.is_finished());
        self.counts.failed += u64::from(status == Status::Failed);
        self.counts.cost_estimated |= spending.estimated;
        self.counts.unpriced += u64::from(spending.cost.is_none());
        self.tokens.add(tokens, tokens_partial);
        self.cost.add(spending.cost, spending.partial);
    }

    fn totals(&self) -> Totals {
        let Self { counts, tokens, cost } = self;
        let (tokens_partial, cost_partial) = (tokens.is_partial(), cost.is_partial());
        Totals { tokens: tokens.sum(), tokens_partial, cost: cost.sum(), cost_partial, ..counts.clone() }
    }
}

fn percentiles(values: &mut [u64]) -> Option<Percentiles> {
    let runs = values.len();
    let mut at = |percent: usize| Some(*values.select_nth_unstable((runs * percent).div_ceil(100).checked_sub(1)?).1);
    Some(Percentiles { runs: runs as u64, p50: at(50)?, p95: at(95)? })
}

fn largest<T, Size: Ord>(all: HashMap<String, T>, size: impl Fn(&T) -> Size) -> Vec<T> {
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by(|(a_key, a), (b_key, b)| (size(b), a_key).cmp(&(size(a), b_key)));
    all.into_iter().take(MOST_GROUPS).map(|(_, one)| one).collect()
}
