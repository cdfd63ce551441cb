//! The masked values in a run's model calls, beside what was declared of them.

use std::collections::HashMap;

use watchdesk_model::exposure::{self, Declaration, ValueKey};
use watchdesk_model::usage::Metering;
use watchdesk_model::{Execution, marked};
use watchdesk_store::{Reader, Run};

use super::load_step;
use crate::Result;
use crate::view::{Observed, SeenValue};

/// A value's mask is read from the first call that was sent it, and each call may hold a long history.
const MOST_CALLS_READ: usize = 200;
const MOST_VALUES: usize = 1000;

struct Sighting {
    /// The first call's place in the tree.
    first: usize,
    calls: u32,
    declared: Option<Declaration>,
}

impl Sighting {
    fn is_leak(&self) -> bool {
        self.declared.is_some_and(Declaration::withholds)
    }
}

pub(super) fn observed(reader: &Reader, run: &Run, head: &Execution) -> Result<Observed> {
    let calls = Metering::of(&run.tree).calls;
    let mut sightings: Vec<_> = sightings(reader, run, head, &calls)?.into_iter().collect();
    sightings.sort_by_key(|(value, sighting)| (!sighting.is_leak(), sighting.first, *value));
    let (mut read, mut values) = (HashMap::new(), Vec::new());
    for (value, sighting) in sightings.iter().take(MOST_VALUES) {
        let call = &run.tree.nodes[sighting.first].step;
        if !read.contains_key(&sighting.first) && read.len() < MOST_CALLS_READ {
            let (step, mut masks) = (load_step(reader, run, &call.id)?, HashMap::new());
            exposure::each_sent(&step, |mask| {
                let place = masks.len();
                masks.entry(ValueKey::of(&mask)).or_insert((place, mask));
            });
            read.insert(sighting.first, (step.provider.or_else(|| head.provider.clone()), masks));
        }
        let Some((provider, masks)) = read.get(&sighting.first) else { break };
        let Some((place, mask)) = masks.get(value) else { continue };
        let seen = SeenValue {
            value: mask.mark(),
            kind: mask.kind.clone(),
            calls: sighting.calls.max(1),
            step_id: call.id.clone(),
            step_name: call.name.clone(),
            provider: provider.as_deref().map(marked::preview),
            model: call.model.clone(),
            declared: sighting.declared,
            leak: sighting.is_leak(),
        };
        values.push(((!seen.leak, sighting.first, *place), seen));
    }
    values.sort_by_key(|(order, _)| *order);
    let rules = reader.visibility_rules()?;
    Ok(Observed {
        model_calls: calls.len() as u32,
        calls_without_input: calls.iter().filter(|at| !run.tree.nodes[**at].step.has_input).count() as u32,
        values: values.into_iter().map(|(_, seen)| seen).collect(),
        all_values: sightings.len() as u32,
        rules: exposure::rules_for(&rules, &run.stored.summary.source).into_iter().cloned().collect(),
    })
}

/// Two instrumentations may record one call, one inside the other. Both are evidence, but only `calls` count.
fn sightings(reader: &Reader, run: &Run, head: &Execution, calls: &[usize]) -> Result<HashMap<ValueKey, Sighting>> {
    let (mut by_step, mut all) = (HashMap::<_, _>::from_iter(reader.seen_by_calls(run)?), HashMap::new());
    if by_step.is_empty() {
        return Ok(all);
    }
    let declared = reader.declared(run, head)?;
    for (at, step) in run.tree.steps().enumerate() {
        let mut in_call = HashMap::new();
        for (kind, values) in by_step.remove(&step.id).unwrap_or_default() {
            for value in values {
                let strictest = in_call.entry(value).or_insert(None);
                *strictest = declared.of(&kind, value).max(*strictest);
            }
        }
        for (value, declared) in in_call {
            let sighting = all.entry(value).or_insert(Sighting { first: at, calls: 0, declared });
            sighting.calls += u32::from(calls.binary_search(&at).is_ok());
            sighting.declared = sighting.declared.max(declared);
        }
    }
    Ok(all)
}
