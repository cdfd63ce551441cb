//! Stores a document that is too heavy for one transaction, a turn at a time. Other senders get in between.

use std::collections::HashMap;

use watchdesk_formats::documents::{Document, Refused};
use watchdesk_model::{Diagnostic, Execution, Protected, Step, counted};
use watchdesk_privacy::{Gathered, Turn};

use super::{Ingest, Intake, prepare};
use crate::Result;
use crate::view::ImportReport;

const UNFINISHED: &str =
    "Only some of its steps have been stored. Unless that is still going on, import or send it again.";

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

impl Ingest {
    /// Commits one document of any weight. `committed` is called between its turns.
    pub(super) fn keep_in_turns(
        &self,
        mut document: Document,
        source: Option<&str>,
        intake: &mut Intake,
        committed: &mut dyn FnMut(&mut ImportReport),
    ) -> Result<()> {
        let line = document.line;
        if document.packed.turns_of_steps() > 0 {
            let head = Head::of(document.executions.pop().unwrap_or_default());
            return self.keep_long_run(&head, &document, source, intake, committed);
        }
        // These are stored as if they had come in requests of their own.
        for turn in std::mem::take(&mut document.packed).traces() {
            match turn {
                Ok(executions) => {
                    let documents = vec![Document { line, executions, ..Document::default() }];
                    self.keep_turn(documents, source, Some(&Turn::default()), intake)?;
                }
                Err(refused) => intake.reject(Refused { line, ..refused }),
            }
            committed(&mut intake.report);
        }
        self.keep_turn(vec![document], source, Some(&Turn::default()), intake)
    }

    fn keep_long_run(
        &self,
        head: &Head,
        Document { line, packed, .. }: &Document,
        source: Option<&str>,
        intake: &mut Intake,
        committed: &mut dyn FnMut(&mut ImportReport),
    ) -> Result<()> {
        let (line, masker) = (*line, self.keys.masker()?);
        let (batch, rules) = (masker.batch(), self.store.read(|reader| self.masking.rules(reader))?);
        // All of it is masked once before any is stored, to learn its values and whether it is within the limits.
        let (mut gathered, mut turn) = (Gathered::default(), Turn::default());
        let gather = |steps: std::result::Result<Vec<Step>, Refused>| {
            let masked = prepare(&batch, &rules.1, head.with(steps?), source, line, Some(&turn))?.masked;
            turn.first_step += masked.steps.len();
            gathered.add(masked).map_err(|limit| super::past(limit, line, 0))
        };
        if let Err(refused) = packed.steps().try_for_each(gather) {
            intake.reject(Refused { line, ..refused });
            return Ok(());
        }
        let mut turn = batch.first_turn(gathered);
        for (left, steps) in (0..packed.turns_of_steps()).rev().zip(packed.steps().flatten()) {
            let (count, before) = (steps.len(), (intake.report.rejected, intake.report.erased));
            let mut execution = head.with(steps);
            if turn.first_step > 0 {
                // They are stored, and would have each turn read the whole run.
                execution.notes.clear();
            }
            // It stays if this process is killed.
            execution.diagnostics.extend((left > 0).then(|| Diagnostic::warning("partly_stored", UNFINISHED)));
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
