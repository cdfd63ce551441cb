//! How much of a run's duration went to waiting for people.

use crate::tree::Tree;
use crate::{StepKind, Summary, Timestamp};

/// The milliseconds in which a person's step or one of `requests` was open, or it was their turn. Overlaps count once.
pub fn wait_ms(row: &Summary, tree: &Tree, requests: Vec<(Timestamp, Option<Timestamp>)>) -> u64 {
    let Some((mut reached, end)) = row.started_at.zip(row.ended_at) else { return 0 };
    let people = tree.steps().filter(|step| step.kind == StepKind::Human);
    let mut waits: Vec<_> = people.filter_map(|step| Some((step.started_at?, step.ended_at))).chain(requests).collect();
    if row.conversation_id.as_ref() == Some(&row.external_id) {
        // The run is a whole conversation, and its outermost steps are the agent's turns.
        let turns = tree.nodes.iter().filter(|node| node.depth == 0 && node.step.kind == StepKind::Agent);
        let between = turns.clone().zip(turns.skip(1));
        waits.extend(between.filter_map(|(one, next)| Some((one.step.ended_at?, Some(next.step.started_at?)))));
    }
    waits.sort();
    let mut micros = 0;
    for (from, to) in waits {
        let to = to.map_or(end, |to| to.min(end));
        micros += to.micros_since(from.max(reached));
        reached = reached.max(to);
    }
    micros as u64 / 1000
}
