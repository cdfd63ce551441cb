//! Where a new revision first appears, for the charts.

use std::collections::{HashMap, HashSet};

use watchdesk_model::Timestamp;
use watchdesk_model::query::{Field, Query, Term};
use watchdesk_store::Reader;

use super::numbering::{Numbering, Numbers};
use crate::browse::Browse;
use crate::view::Release;
use crate::{Caller, Result};

const MOST_RELEASES: usize = 200;

impl Browse {
    /// The revisions that followed another in the query's period, of the agents that have matches. Oldest first.
    pub fn releases(&self, by: &Caller, text: &str) -> Result<Vec<Release>> {
        self.read_figures(by, text, |reader, query| {
            let is_place = |term: &Term| matches!(term.field, Some(Field::Agent | Field::Source | Field::Environment));
            let places = Query { terms: query.terms.iter().filter(|term| is_place(term)).cloned().collect() };
            let mut names = Numbering::default();
            let (mut known, (since, until)) = (HashSet::new(), query.period());
            let mut new = first_runs(reader, &places, &mut names)?;
            new.retain(|(at, agent, _)| {
                !known.insert(*agent)
                    && since.is_none_or(|since| since <= *at)
                    && until.is_none_or(|until| *at <= until)
            });
            if !new.is_empty() && query.terms.iter().any(|term| !is_place(term) && term.bound().is_none()) {
                let mut matching = HashSet::new();
                reader.each_block(&reader.selection(query)?, |block, matches| {
                    let (agents, mut numbers) =
                        (matches.iter().flatten().map(|run| run.name), Numbers::of(&block.runs));
                    matching
                        .extend(agents.collect::<HashSet<_>>().into_iter().map(|name| numbers.get(name, &mut names)));
                    Ok(())
                })?;
                new.retain(|(_, agent, _)| matching.contains(agent));
            }
            let shown = |name: usize| names.attributes[name].shown_value();
            let latest = new[new.len().saturating_sub(MOST_RELEASES)..].iter();
            Ok(latest
                .map(|&(at, agent, revision)| Release { at, agent: shown(agent), revision: shown(revision) })
                .collect())
        })
    }
}

/// When each agent first ran each revision, in that order.
fn first_runs(reader: &Reader, query: &Query, names: &mut Numbering) -> Result<Vec<(Timestamp, usize, usize)>> {
    let mut firsts = HashMap::new();
    reader.each_block_of_first_runs(&reader.selection(query)?, |block, matches| {
        let mut numbers = Numbers::of(&block.runs);
        for run in matches.iter().flatten().filter(|run| !block.runs.name(run.data.revision).value.is_empty()) {
            let first =
                firsts.entry([run.name, run.data.revision].map(|name| numbers.get(name, names))).or_insert(i64::MAX);
            *first = run.data.at.min(*first);
        }
        Ok(())
    })?;
    let firsts = firsts.into_iter().map(|([agent, revision], at)| (Timestamp::from_micros(at), agent, revision));
    let mut firsts: Vec<_> = firsts.collect();
    firsts.sort_unstable();
    Ok(firsts)
}
