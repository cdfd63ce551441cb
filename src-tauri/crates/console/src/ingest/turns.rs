//! Stores a document that is too heavy for one transaction, a turn at a time. Other senders get in between.

use std::collections::HashMap;

use watchdesk_formats::documents::{Document, Refused};
use watchdesk_formats::packed::Packed;
use watchdesk_model::{Diagnostic, Execution, Protected, Step, counted};
use watchdesk_privacy::{Gathered, Turn};

use super::{Ingest, Intake, prepare};
use crate::Result;
use crate::view::ImportReport;

/// A run without its steps, and what an export says of their masks.
struct Head {
    execution: Execution,
    protected: HashMap<String, Vec<Protected>>,
}

impl Head {
    fn of(mut execution: Execution) -> Self {
        let mut protected: HashMap<_, Vec<_>> = HashMap::new();
        for place in execution.protected.extract_if(.., |place| place.step_id.is_some()) {
            let places = protected.entry(place.step_id.clone().unwrap_or_default());
            places.or_insert_with(|| Vec::with_capacity(1)).push(place);
        }
        execution.protected.shrink_to_fit();
        Self { execution, protected }
    }

    fn with(&self, steps: Vec<Step>) -> Execution {
        let mut execution = self.execution.clone();
        execution.protected.extend(steps.iter().filter_map(|step| self.protected.get(&step.id)).flatten().cloned());
        Execution { steps, ..execution }
    }
}

/// The steps of each turn between their [neighbours](Turn::neighbours), with how many those are.
fn with_neighbours(packed: &Packed) -> impl Iterator<Item = std::result::Result<(Vec<Step>, [usize; 2]), Refused>> {
    let (mut turns, mut before) = (packed.steps().peekable(), Vec::new());
    std::iter::from_fn(move || {
        Some(turns.next()?.map(|own| {
            let after = Turn::neighbours(turns.peek().into_iter().flatten().flatten());
            let before = std::mem::replace(&mut before, Turn::neighbours(own.iter().rev()));
            let margins = [before.len(), after.len()];
            (before.into_iter().rev().chain(own).chain(after).collect(), margins)
        }))
    })
}

impl Ingest {
    /// Commits one document of any weight. `committed` is called between its turns.
    pub(super) fn keep_in_turns(
        &self,
        mut document: Document,
        source: Option<&str>,
        intake: &mut Intake,
        committed: &mut dyn FnMut(&mut ImportReport),
    ) -> Result<()> {
        let (line, whole) = (document.line, Turn::of_input(document.bytes));
        if document.packed.turns_of_steps() > 0 {
            let head = Head::of(document.executions.pop().unwrap_or_default());
            return self.keep_long_run(&head, &document, source, intake, committed);
        }
        // These are stored as if they had come in requests of their own.
        for turn in std::mem::take(&mut document.packed).traces() {
            match turn {
                Ok(executions) => {
                    let documents = vec![Document { line, executions, ..Document::default() }];
                    self.keep_turn(documents, source, Some(&whole), intake)?;
                }
                Err(refused) => intake.reject(Refused { line, ..refused }),
            }
            committed(&mut intake.report);
        }
        self.keep_turn(vec![document], source, Some(&whole), intake)
    }

    fn keep_long_run(
        &self,
        head: &Head,
        Document { line, packed, bytes, .. }: &Document,
        source: Option<&str>,
        intake: &mut Intake,
        committed: &mut dyn FnMut(&mut ImportReport),
    ) -> Result<()> {
        let (line, masker) = (*line, self.keys.masker()?);
        let (batch, rules) = (masker.batch(), self.store.read(|reader| self.masking.rules(reader))?);
        // All of it is masked once before any is stored, to learn its values and whether it is within the limits.
        let (mut gathered, mut turn) = (Gathered::default(), Turn::of_input(*bytes));
        let outcome = with_neighbours(packed).try_for_each(|read| {
            let (steps, margins) = read?;
            turn.margins = margins;
            let masked = prepare(&batch, &rules.1, head.with(steps), source, self.sender(), line, Some(&turn))?.masked;
            turn.first_step += masked.steps.len();
            gathered.add(masked, &turn).map_err(|limit| super::past(limit, line, 0))
        });
        if let Err(refused) = outcome {
            intake.reject(Refused { line, ..refused });
            return Ok(());
        }
        let mut turn = batch.first_turn(&turn, gathered);
        for (left, (steps, margins)) in (0..packed.turns_of_steps()).rev().zip(with_neighbours(packed).flatten()) {
            turn.margins = margins;
            let count = steps.len() - margins[0] - margins[1];
            let before = (intake.report.rejected, intake.report.erased);
            let mut execution = head.with(steps);
            if turn.first_step > 0 {
                // They are stored, and would have each turn read the whole run.
                execution.notes.clear();
            }
            // It stays if this process is killed.
            execution.diagnostics.extend((left > 0).then(Diagnostic::partly_stored));
            let document = Document { line, executions: vec![execution], ..Document::default() };
            self.keep_turn(vec![document], source, Some(&turn), intake)?;
            let report = &mut intake.report;
            if let Some(last) =
                report.rejections.last_mut().filter(|_| report.rejected > before.0 && turn.first_step > 0)
            {
                last.cause += &format!("; only its first {} were kept", counted(turn.first_step as u64, "step"));
            }
            if (report.rejected, report.erased) != before {
                break;
            }
            turn.first_step += count;
            committed(report);
        }
        Ok(())
    }
}
