//! Log records on their way in: to their runs, and there to their steps.

use std::collections::{HashMap, HashSet};

use watchdesk_formats::documents::Refused;
use watchdesk_formats::otlp::coding_agents;
use watchdesk_formats::otlp::coding_agents::turns::{self, Piece};
use watchdesk_formats::otlp::logs::{self, Awaited, Joined, MOST_EVENTS, StoredRun};
use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, ExecutionId, IdKind, Outline, Step, outcome};
use watchdesk_privacy::{MaskedExecution, Scope};
use watchdesk_store::{Error as StoreError, Reader, Writer};

use super::{Ingest, Intake, Lined, waiting};
use crate::Result;

const NO_SPAN: &str = "log records that name no span are not kept";
const NO_TURN: &str = "a coding agent's log records from outside any prompt are not kept";
const NOT_STORED: &str = "log records whose span is not stored are kept only if it comes within a few minutes";

/// The log records of an import or a push that are not stored.
#[derive(Default)]
pub(crate) struct LeftOut {
    without_span: u64,
    without_turn: u64,
    pub past_limit: u64,
    /// How many wait for each span, by its key.
    waiting: HashMap<u64, u64>,
}

impl LeftOut {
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

/// A span that log records waited for.
pub(super) struct Found {
    key: u64,
    trace: String,
    span: String,
}

impl Found {
    /// One for each way in which a record may name the step.
    fn of(sender: Option<&str>, trace: &str, step: &Step) -> impl Iterator<Item = Self> {
        waiting::keys_of(sender, trace, step).map(|key| Self { key, trace: trace.to_owned(), span: step.id.clone() })
    }
}

impl Ingest {
    /// Gives each record and each span of a coding agent its run. Records that cannot be stored before their span are
    /// set to wait, and what they wait for is returned.
    pub(super) fn sort(&self, arrivals: &mut Vec<Lined>, intake: &mut Intake) -> Result<HashSet<Awaited>> {
        let mut awaited = HashSet::new();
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
                        Some(span) => {
                            let key = self.waiting.lock().add(waiting::key(self.sender(), &span), note);
                            *intake.left_out.waiting.entry(key).or_default() += 1;
                            awaited.insert(span);
                        }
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
        Ok(awaited)
    }

    /// Those of these spans that are stored.
    pub(super) fn find_stored(&self, awaited: &HashSet<Awaited>) -> Result<Vec<Found>> {
        if awaited.is_empty() {
            return Ok(Vec::new());
        }
        let sender = self.sender();
        let run_of = |trace: &str| ExecutionId::of_trace_from(sender, trace);
        self.store.read(|reader| {
            let (mut found, mut responses) = (Vec::new(), Vec::new());
            for one in awaited {
                let (trace, span) = match one {
                    Awaited::Span { trace, span } => {
                        (trace, reader.has_step(&run_of(trace), span)?.then(|| span.clone()))
                    }
                    Awaited::Root { trace } => {
                        let tree = Tree::build(reader.outlines_of(&run_of(trace))?);
                        (trace, outcome::roots(&tree).next().map(|root| root.id.clone()))
                    }
                    Awaited::Response(id) => {
                        responses.push(logs::checksum(id));
                        continue;
                    }
                    Awaited::Nothing => continue,
                };
                found.extend(span.map(|span| Found { key: waiting::key(sender, one), trace: trace.clone(), span }));
            }
            for (trace, call) in
                if responses.is_empty() { Vec::new() } else { reader.recent_calls(sender, &responses)? }
            {
                found.extend(Found::of(sender, &trace, &call));
            }
            Ok(found)
        })
    }

    /// The spans among those just committed that records wait for.
    pub(super) fn waited_for<'a, 'key: 'a>(&self, kept: impl Iterator<Item = &'a MaskedExecution<'key>>) -> Vec<Found> {
        let waiting = self.waiting.lock();
        let mut found = Vec::new();
        for masked in kept.filter(|masked| masked.head.is_trace() && !waiting.is_empty()) {
            found.extend(
                masked
                    .steps
                    .iter()
                    .flat_map(|step| Found::of(self.sender(), &masked.head.id, step))
                    .filter(|one| waiting.has(one.key)),
            );
        }
        found
    }

    /// The records that waited for these spans: those of this intake, and those of others.
    pub(super) fn take_waiting(&self, found: Vec<Found>, left_out: &mut LeftOut) -> [Vec<Lined>; 2] {
        let mut waiting = self.waiting.lock();
        let mut by_trace: [HashMap<String, Vec<Step>>; 2] = Default::default();
        for Found { key, trace, span } in found {
            let notes = waiting.take(key);
            if notes.is_empty() {
                continue;
            }
            let own = left_out.waiting.remove(&key);
            let dropped = own.unwrap_or(0).saturating_sub(notes.len() as u64);
            left_out.waiting.extend((dropped > 0).then_some((key, dropped)));
            let steps = by_trace[usize::from(own.is_none())].entry(trace).or_default();
            steps.extend(notes.into_iter().map(|note| Step { id: span.clone(), ..note }));
        }
        waiting.drop_oldest();
        by_trace.map(|traces| traces.into_iter().map(|(id, steps)| (trace(id, steps), None)).collect())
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

fn trace(id: String, steps: Vec<Step>) -> Execution {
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
