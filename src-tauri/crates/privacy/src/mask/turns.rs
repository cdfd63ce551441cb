//! Masks what a sender or a file brings, within the limits on that, and a long run in several turns.

use std::collections::HashSet;

use watchdesk_model::{Execution, Step, limits, weight};

use super::copies::Copies;
use super::streams::is_speech;
use super::text::{Scan, Target};
use super::values::{Reach, Spreading};
use super::{Batch, MaskedExecution};
use crate::Scope;

/// Each with its limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PastLimit {
    #[error("the execution has more than the limit of {0} different values to mask; send less of it at once")]
    Values(usize),
    #[error("the execution has more than the limit of {0} places to mask; send less of it at once")]
    Places(usize),
    #[error("the execution has more than the limit of {0} pieces of streamed text; send less of it at once")]
    Pieces(usize),
}

/// The values in a run's turns whose copies are masked too.
#[derive(Default)]
pub struct Gathered {
    spreading: Vec<Spreading>,
    seen: HashSet<(String, Reach)>,
}

impl Gathered {
    pub fn add(&mut self, masked: MaskedExecution, turn: &Turn) -> Result<(), PastLimit> {
        let is_new = |one: &Spreading| one.has_stand_ins || self.seen.insert((one.variant.clone(), one.reach));
        self.spreading.extend(masked.values.spreading.into_iter().filter(is_new));
        if self.spreading.len() > turn.most_values { Err(PastLimit::Values(turn.most_values)) } else { Ok(()) }
    }
}

/// Which of an execution's steps arrive.
pub struct Turn<'a> {
    /// The index in the document of its own first one.
    pub first_step: usize,
    /// How many steps at its start and at its end are its [`Self::neighbours`]. They are read, and then left out.
    pub margins: [usize; 2],
    pub(super) most_values: usize,
    /// Of the values in all turns. So no turn stores in clear what a later one gives away.
    copies: Copies<'a>,
}

impl Turn<'_> {
    /// All the steps of an execution that came in this much input.
    pub fn of_input(bytes: usize) -> Self {
        let most_values = limits::masked_values_for(bytes);
        Self { first_step: 0, margins: [0, 0], most_values, copies: Copies::default() }
    }

    /// Those among the steps next to a turn, nearest first, in which a value of its streamed text may go on.
    pub fn neighbours<'s>(steps: impl Iterator<Item = &'s Step>) -> Vec<Step> {
        let mut room = limits::TURN_WEIGHT / 8;
        let has_room = |step: &&Step| {
            let left = room;
            room = left.saturating_sub(weight::of_step(step));
            left > 0
        };
        let said = steps.take_while(|step| is_speech(step)).filter(|step| step.output.is_some());
        said.take_while(has_room).cloned().collect()
    }

    /// The index in the document of one of the `count` steps that arrive, unless it is a neighbour.
    pub(super) fn index(&self, at: usize, count: usize) -> Option<usize> {
        let [before, after] = self.margins;
        (before..count - after).contains(&at).then(|| self.first_step + at - before)
    }
}

impl<'a> Batch<'a> {
    /// The first turn again, now with the values of all.
    pub fn first_turn(&self, turn: &Turn, Gathered { spreading, .. }: Gathered) -> Turn<'a> {
        let copies = Copies::new(&self.masker.key, &spreading, |_| false);
        Turn { first_step: 0, margins: [0, 0], most_values: turn.most_values, copies }
    }

    /// [`Self::mask`] for what can be refused. It stops as soon as a limit is passed.
    pub fn mask_turn(
        &self,
        execution: Execution,
        scope: &Scope,
        turn: &Turn,
    ) -> Result<MaskedExecution<'a>, PastLimit> {
        let mut masked = self.mask_as(execution, scope, Some(turn));
        let MaskedExecution { head, steps, values, first_step, .. } = &mut masked;
        if !turn.copies.sought.is_empty() {
            values.note_secrets(turn.copies.sought.iter().map(|one| &one.held), &turn.copies);
            MaskedExecution::visit(head, steps, &mut Scan::new(values, Target::Copies(&turn.copies), true));
        }
        let [before, after] = turn.margins;
        steps.truncate(steps.len() - after);
        steps.drain(..before);
        (*first_step, values.most_values) = (turn.first_step, usize::MAX);
        values.past_limit.map_or(Ok(masked), Err)
    }
}
