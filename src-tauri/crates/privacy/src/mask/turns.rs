//! Masks what a sender or a file brings, within the limits on that, and a long run in several turns.

use std::collections::HashSet;

use watchdesk_model::Execution;
use watchdesk_model::limits::{MASKS, STREAM_PIECES};

use super::copies::Copies;
use super::text::{Scan, Target};
use super::values::{Reach, Spreading};
use super::{Batch, MaskedExecution};
use crate::Scope;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PastLimit {
    #[error("the execution has more than the limit of {},000 values to mask; send less of it at once", MASKS / 1000)]
    Masks,
    #[error(
        "the execution has more than the limit of {},000 pieces of streamed text; send less of it at once",
        STREAM_PIECES / 1000
    )]
    Pieces,
}

/// The values in a run's turns whose copies are masked too.
#[derive(Default)]
pub struct Gathered {
    spreading: Vec<Spreading>,
    seen: HashSet<(String, Reach)>,
}

impl Gathered {
    pub fn add(&mut self, turn: MaskedExecution) -> Result<(), PastLimit> {
        let is_new = |one: &Spreading| one.has_stand_ins || self.seen.insert((one.variant.clone(), one.reach));
        self.spreading.extend(turn.values.spreading.into_iter().filter(is_new));
        if self.spreading.len() > MASKS { Err(PastLimit::Masks) } else { Ok(()) }
    }
}

/// Which of an execution's steps arrive. By default, all.
#[derive(Default)]
pub struct Turn<'a> {
    /// The index in the document of the first one.
    pub first_step: usize,
    /// Of the values in all turns. So no turn stores in clear what a later one gives away.
    copies: Copies<'a>,
}

impl<'a> Batch<'a> {
    /// The first turn of a run with these values.
    pub fn first_turn(&self, Gathered { spreading, .. }: Gathered) -> Turn<'a> {
        Turn { first_step: 0, copies: Copies::new(&self.masker.key, &spreading, |_| false) }
    }

    /// [`Self::mask`] for what can be refused. It stops as soon as a limit is passed.
    pub fn mask_turn(
        &self,
        execution: Execution,
        scope: &Scope,
        turn: &Turn,
    ) -> Result<MaskedExecution<'a>, PastLimit> {
        let mut masked = self.mask_from(turn.first_step, execution, scope, true);
        let MaskedExecution { head, steps, values, .. } = &mut masked;
        if !turn.copies.sought.is_empty() {
            values.note_secrets(turn.copies.sought.iter().map(|one| &one.held), &turn.copies);
            MaskedExecution::visit(head, steps, &mut Scan::new(values, Target::Copies(&turn.copies), true));
        }
        values.is_limited = false;
        values.past_limit.map_or(Ok(masked), Err)
    }
}
