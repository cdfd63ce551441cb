//! The figures of a period. Each comes with the query that lists the runs behind it.

use std::collections::HashMap;

use watchdesk_model::cause::cause;
use watchdesk_model::query::{Clock, Field, with_term};
use watchdesk_model::spend::{self, Price};
use watchdesk_model::view::{Cause, Group, Overview, Percentiles, Totals};
use watchdesk_model::{Status, marked};
use watchdesk_store::{Cancel, Figures};

use super::histogram::histogram;
use crate::{Console, Error, Result};

const MOST_GROUPS: usize = 50;

impl Console {
    pub fn overview(&self, text: &str, clock: Clock, cancel: &Cancel) -> Result<Overview> {
        let query = self.query(text, clock)?;
        let (census, mut sums) = self.0.store.read_until(cancel, |reader| {
            let mut sums = Sums { query: text, prices: reader.prices()?, ..Sums::default() };
            reader.each_figures(&query, |run| sums.add(&run))?;
            Ok::<_, Error>((reader.census(&query, i64::MAX)?, sums))
        })?;
        let by_size = |group: &Group| (group.totals.tokens, group.totals.runs);
        Ok(Overview {
            query: text.to_owned(),
            totals: sums.totals,
            histogram: histogram(&census, &query, clock),
            duration: percentiles(&mut sums.durations),
            work_time: percentiles(&mut sums.work_times),
            wait_time: percentiles(&mut sums.wait_times),
            all_agents: sums.agents.len() as u64,
            all_models: sums.models.len() as u64,
            all_causes: sums.causes.len() as u64,
            agents: largest(sums.agents, by_size),
            models: largest(sums.models, by_size),
            causes: largest(sums.causes, |cause| (cause.runs, cause.last_at)),
        })
    }
}

#[derive(Default)]
struct Sums<'a> {
    query: &'a str,
    prices: Vec<Price>,
    totals: Totals,
    durations: Vec<u64>,
    work_times: Vec<u64>,
    wait_times: Vec<u64>,
    agents: HashMap<String, Group>,
    models: HashMap<String, Group>,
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
        let key = |name: Option<&str>| name.unwrap_or_default().to_ascii_lowercase();
        count(&mut self.totals, run, run.tokens, run.cost);
        let agent = self.agents.entry(key(run.agent.map(|(plain, _)| plain)));
        count(&mut agent.or_insert_with(|| group(Field::Agent, run.agent)).totals, run, run.tokens, run.cost);
        for share in run.shares.iter().filter(|share| share.model.is_some() || share.tokens().is_some()) {
            let name = share.model.as_deref();
            let model = self.models.entry(key(name));
            let cost = if run.cost_estimated { share.priced(&self.prices) } else { share.cost };
            let new = || {
                let group = group(Field::Model, name.zip(name));
                // A run with neither a model nor tokens is under none.
                Group { query: if name.is_some() { group.query } else { group.query + " tokens:>=0" }, ..group }
            };
            count(&mut model.or_insert_with(new).totals, run, share.tokens(), cost);
        }
        self.durations.extend(run.duration_ms);
        self.work_times.extend(run.duration_ms.map(|all| all.saturating_sub(run.wait_ms)));
        self.wait_times.extend(Some(run.wait_ms).filter(|waited| *waited > 0));
        if run.status == Status::Failed {
            self.add_failure(run);
        }
    }

    fn add_failure(&mut self, run: &Figures) {
        let (error, agent) = (run.error.map(str::to_owned), run.agent.map(|(_, marked)| marked.to_owned()));
        let alike = self.causes.entry(cause(run.error.unwrap_or_default())).or_insert_with_key(|cause| Cause {
            query: with_term(self.query, Field::FailedWith, cause),
            runs: 0,
            error: error.clone(),
            agent: agent.clone(),
            last_at: run.at,
            several_agents: false,
        });
        let plain = |agent: &Option<String>| agent.as_deref().map(|name| marked::render(name).to_ascii_lowercase());
        alike.runs += 1;
        alike.several_agents |= plain(&alike.agent) != plain(&agent);
        if run.at > alike.last_at {
            (alike.error, alike.agent, alike.last_at) = (error, agent, run.at);
        }
    }
}

fn count(totals: &mut Totals, run: &Figures, tokens: Option<u64>, cost: Option<f64>) {
    totals.runs += 1;
    totals.finished += u64::from(run.status.is_finished());
    totals.failed += u64::from(run.status == Status::Failed);
    totals.tokens = spend::sum([totals.tokens, tokens]);
    totals.cost = totals.cost.into_iter().chain(cost).reduce(|sum, more| sum + more);
    totals.cost_estimated |= run.cost_estimated && cost.is_some();
    totals.unpriced += u64::from(tokens.is_some() && cost.is_none());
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
