//! Adds up each problem's runs, and puts the problems in order.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use watchdesk_model::link::Link;
use watchdesk_model::problem::{ProblemId, ProblemState};
use watchdesk_model::query::Query;
use watchdesk_model::usage::Total;
use watchdesk_model::{Timestamp, names};
use watchdesk_store::{ProblemRun, Reader, StoredProblem};

use crate::Result;
use crate::view::{ProblemExample, ProblemList, ProblemRow};

const TREND_BARS: usize = 14;
const MOST_AGENTS: usize = 5;
/// Of the problems that follow from one.
const MOST_EFFECTS: usize = 20;

/// A problem with its matching runs, the oldest first. It has at least one.
struct Group {
    id: ProblemId,
    stored: StoredProblem,
    state: ProblemState,
    runs: Vec<ProblemRun>,
    /// The runs in which it followed from no other problem.
    own_runs: usize,
}

/// The query for a problem's runs among the matches of another.
pub fn narrowed(id: &ProblemId, within: &str) -> String {
    let term = format!("problem:{id}");
    if within.split_whitespace().any(|word| word == term) {
        within.trim().to_owned()
    } else {
        format!("{term} {}", within.trim()).trim_end().to_owned()
    }
}

pub fn list(reader: &Reader, query: &Query, text: &str, now: Timestamp, limit: usize) -> Result<ProblemList> {
    let mut found = Vec::new();
    reader.each_problem(query, |id, runs| found.push((id, runs.to_vec())))?;
    let mut groups = Vec::new();
    for (id, runs) in found {
        let Some(stored) = reader.problem(&id)? else { continue };
        let state = ProblemState::of(stored.first_seen, stored.last_seen, stored.verdict.as_ref(), now);
        let own_runs = runs.iter().filter(|run| run.caused_by.is_none()).count();
        groups.push(Group { id, stored, state, runs, own_runs });
    }
    groups.sort_by_key(|one| {
        (!one.state.is_open(), Reverse((one.own_runs, one.runs.len(), one.runs.last().map(|run| run.at))))
    });
    let period = period(query, &groups, now);
    let (roots, following): (Vec<_>, Vec<_>) = groups.into_iter().partition(|one| one.own_runs > 0);
    let mut effects = HashMap::<_, Vec<_>>::new();
    for one in following {
        effects
            .entry(commonest(one.runs.iter().filter_map(|run| run.caused_by)).first().copied())
            .or_default()
            .push(one);
    }

    let open = roots.iter().filter(|one| one.state.is_open()).count() as u64;
    let mut list = ProblemList { problems: Vec::new(), open, total: roots.len() as u64 };
    for root in roots.into_iter().take(limit) {
        let (id, state) = (root.id.clone(), root.state);
        list.problems.push(describe(reader, root, text, period)?);
        for effect in effects.remove(&Some(id.number())).into_iter().flatten().take(MOST_EFFECTS) {
            // What settles the cause settles its effects.
            let state = if effect.stored.verdict.is_none() { state } else { effect.state };
            list.problems.push(ProblemRow {
                caused_by: Some(id.clone()),
                state,
                ..describe(reader, effect, text, period)?
            });
        }
    }
    Ok(list)
}

/// What the trends cover, so that they can be compared.
fn period(query: &Query, groups: &[Group], now: Timestamp) -> (Timestamp, Timestamp) {
    let (since, until) = query.period();
    let first = groups.iter().filter_map(|one| one.runs.first()).map(|run| run.at).min();
    let last = groups.iter().filter_map(|one| one.runs.last()).map(|run| run.at).max();
    (since.or(first).unwrap_or(now), until.or(since.map(|_| now)).map(|end| end.min(now)).max(last).unwrap_or(now))
}

fn commonest<T: Copy + Ord + Hash>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut counts = HashMap::<T, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    let mut ranked: Vec<_> = counts.into_iter().map(|(value, count)| (Reverse(count), value)).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, value)| value).collect()
}

fn describe(reader: &Reader, group: Group, text: &str, (start, end): (Timestamp, Timestamp)) -> Result<ProblemRow> {
    let Group { id, stored, state, runs, .. } = group;
    let mut users: Vec<_> = runs.iter().filter_map(|run| run.user).collect();
    users.sort_unstable();
    users.dedup();
    let mut agents: Vec<String> = Vec::new();
    for facet_group in commonest(runs.iter().map(|run| run.facet_group)).into_iter().take(MOST_AGENTS * 4) {
        let is_new = |name: &String| agents.iter().all(|known| names::fold(known) != names::fold(name));
        let name = reader.agent_of_facet_group(facet_group)?.filter(is_new);
        agents.extend(name);
    }
    agents.truncate(MOST_AGENTS);
    let (mut trend, bar) = (vec![0; TREND_BARS], end.micros_since(start) / TREND_BARS as i64 + 1);
    runs.iter().for_each(|run| trend[((run.at.micros_since(start) / bar) as usize).min(TREND_BARS - 1)] += 1);
    let wasted: Total<f64> = runs.iter().map(|run| (run.wasted.cost, run.wasted.partial)).collect();
    let example = runs.last().map(|run| reader.problem_example(&id, run.key)).transpose()?.flatten();
    Ok(ProblemRow {
        kind: stored.cause.kind,
        title: stored.cause.title(),
        state,
        runs: runs.len() as u64,
        users: users.len() as u64,
        first_seen: runs.first().map_or(stored.first_seen, |run| run.at),
        last_seen: runs.last().map_or(stored.last_seen, |run| run.at),
        first_seen_ever: stored.first_seen,
        failed: runs.iter().filter(|run| run.failed).count() as u64,
        tool: stored.cause.tool,
        error: stored.cause.pattern,
        agents,
        caused_by: None,
        wasted_cost: wasted.sum(),
        wasted_cost_estimated: runs.iter().any(|run| run.wasted.cost.is_some() && run.wasted.estimated),
        wasted_cost_partial: wasted.is_partial(),
        trend,
        example: example.map(|(execution, step)| ProblemExample { execution, step }),
        verdict: stored.verdict,
        query: narrowed(&id, text),
        link: Link::Problem(id.clone()).to_string(),
        id,
    })
}
