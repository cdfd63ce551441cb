//! Log records on their way in: to their runs, and there to their steps.

use std::collections::HashMap;

use watchdesk_formats::documents::Refused;
use watchdesk_formats::otlp::coding_agents;
use watchdesk_formats::otlp::coding_agents::turns::{self, Piece};
use watchdesk_formats::otlp::logs::{self, Awaited, Joined, MOST_EVENTS, StoredRun};
use watchdesk_model::{Execution, ExecutionId, IdKind, Outline, Step};
use watchdesk_privacy::{MaskedExecution, Scope};
use watchdesk_store::{Error as StoreError, Reader, Wait, Writer};

use super::waiting::Dependent;
use super::{Ingest, Intake, Lined};
use crate::Result;

const NO_SPAN: &str = "log records that name no span are not kept";
const NO_TURN: &str = "a coding agent's log records from outside any prompt are not kept";
const NOT_STORED: &str = "log records whose span is not stored are kept only if it comes within a day";

/// The log records of an import or a push that are not stored.
#[derive(Default)]
pub(crate) struct LeftOut {
    without_span: u64,
    without_turn: u64,
    pub past_limit: u64,
    /// How many wait for each span.
    pub waiting: HashMap<Wait, u64>,
}

impl LeftOut {
    /// For records whose span has come after all. Gives how many of them had been counted here.
    pub fn take_back(&mut self, wait: &Wait, count: u64) -> u64 {
        let Some(waiting) = self.waiting.get_mut(wait) else { return 0 };
        let taken = count.min(*waiting);
        *waiting -= taken;
        taken
    }

    pub fn refusals(&self) -> impl Iterator<Item = Refused> + use<> {
        let causes = [
            (NO_SPAN.to_owned(), self.without_span),
            (NO_TURN.to_owned(), self.without_turn),
            (format!("a step keeps at most {MOST_EVENTS} ordinary log records"), self.past_limit),
            (NOT_STORED.to_owned(), self.waiting.values().sum()),
        ];
        causes
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(cause, spans)| Refused { spans, ..Refused::because(cause) })
    }
}

impl Ingest {
    /// Gives each record and each span of a coding agent its run. Records that cannot be stored before their span are
    /// taken out and returned.
    pub(super) fn sort(&self, arrivals: &mut Vec<Lined>, intake: &mut Intake) -> Result<Dependent> {
        let mut dependent = Dependent::new();
        // They go last, so that they find the spans that come with them.
        let mut of_logs: Vec<_> = arrivals.extract_if(.., |(execution, _)| has_notes(execution)).collect();
        if !of_logs.is_empty() {
            let masker = self.keys.masker()?;
            let batch = masker.batch();
            for (Execution { id, steps, .. }, _) in &mut of_logs {
                for mut note in std::mem::take(steps) {
                    let waits_for = logs::awaited(id, &note);
                    if waits_for == Some(Awaited::Nothing) {
                        intake.left_out.without_span += 1;
                        continue;
                    }
                    logs::sign(&mut note, |content| batch.digest(content));
                    match waits_for {
                        Some(span) => dependent.entry(span).or_insert_with(|| Vec::with_capacity(1)).push(note),
                        None => steps.push(note),
                    }
                }
            }
            arrivals.extend(of_logs.into_iter().filter(|(execution, _)| !execution.steps.is_empty()));
        }
        let unsorted = arrivals.extract_if(.., |(execution, _)| turns::is_unsorted(execution));
        let mut others = Vec::new();
        let pieces = turns::pieces(unsorted.map(|(mut execution, line)| {
            // A record of another library may name the same trace.
            let foreign = |step: &mut Step| step.logs.is_some() && !coding_agents::is_from_one(step);
            let steps: Vec<_> = execution.steps.extract_if(.., foreign).collect();
            others.extend((!steps.is_empty()).then(|| (trace(execution.id.clone(), steps), line)));
            execution
        }));
        if !pieces.is_empty() {
            let placed = self.store.write_bulk(|writer| place(writer, self.sender(), pieces, &mut intake.left_out))?;
            arrivals.extend(turns::gather(placed).into_iter().map(|execution| (execution, None)).chain(others));
        }
        Ok(dependent)
    }
}

/// Whether it has just been read from a logs request.
pub(super) fn has_notes(execution: &Execution) -> bool {
    execution.is_trace() && execution.source.is_none() && execution.steps.first().is_some_and(logs::is_note)
}

/// The records of what came from a logs request, and not from an export.
pub(super) fn count_records(execution: &Execution) -> u64 {
    let logs = execution.steps.iter().filter(|_| execution.source.is_none()).map_while(|step| step.logs.as_ref());
    logs.map(|logs| logs.records.len() as u64).sum()
}

pub(super) fn trace(id: String, steps: Vec<Step>) -> Execution {
    Execution { id, id_kind: Some(IdKind::Trace), steps, ..Execution::default() }
}

/// Each piece with the id of its run.
fn place(
    writer: &Writer,
    sender: Option<&str>,
    pieces: Vec<Piece>,
    left_out: &mut LeftOut,
) -> Result<Vec<(String, Piece)>> {
    let (mut conversations, mut placed, mut by_trace) = (HashMap::new(), Vec::new(), Vec::new());
    for mut piece in pieces {
        // Two senders may name the same conversation, and must not share its turns.
        if let Some((sender, conversation)) = sender.zip(piece.conversation.as_mut()) {
            *conversation = ExecutionId::of(sender, conversation).to_string();
        }
        let Some(conversation) = &piece.conversation else {
            by_trace.push(piece);
            continue;
        };
        if !conversations.contains_key(conversation) {
            let stored = writer.turns_near(conversation, piece.at)?;
            conversations.insert(conversation.clone(), (stored.clone(), stored));
        }
        match conversations.get_mut(conversation).and_then(|(_, turns)| piece.place(turns)) {
            Some(run) => placed.push((run, piece)),
            None => left_out.without_turn += 1,
        }
    }
    for (conversation, (stored, turns)) in conversations {
        for (_, turn) in turns.iter().enumerate().filter(|(at, turn)| stored.get(*at) != Some(turn)) {
            writer.put_turn(sender, &conversation, turn)?;
        }
    }
    for piece in by_trace {
        let trace = piece.trace.clone().unwrap_or_default();
        placed.push((writer.run_of_trace(sender, &trace)?.unwrap_or(trace), piece));
    }
    Ok(placed)
}

struct Stored<'a> {
    reader: &'a Reader<'a>,
    id: &'a ExecutionId,
}

impl StoredRun for Stored<'_> {
    type Error = StoreError;

    fn step(&self, id: &str) -> std::result::Result<Option<Step>, StoreError> {
        self.reader.step_of(self.id, id)
    }

    fn outlines(&self) -> std::result::Result<Vec<Outline>, StoreError> {
        self.reader.outlines_of(self.id)
    }
}

/// Joins the steps that arrive of a trace with their stored log records or spans. Says how many records are left out.
pub(super) fn join(writer: &Writer, id: &ExecutionId, masked: &mut MaskedExecution, scope: &Scope) -> Result<u64> {
    let (mut absorbed, mut left_out) = (Vec::new(), 0);
    let masked_more = masked.join_steps(scope, |arriving| -> Result<_> {
        let joined: Joined = logs::join_run(arriving, &Stored { reader: writer, id })?;
        (absorbed, left_out) = (joined.absorbed, joined.left_out);
        Ok(joined.steps)
    })?;
    writer.remove_steps(id, &absorbed)?;
    // A span's own rules may cover what its records stored in clear.
    if masked_more {
        writer.set_log_stale(true)?;
    }
    Ok(left_out)
}
