//! Sorts a coding agent's spans and records into runs, one for each prompt.
//!
//! Each names some of its trace, its prompt and its conversation. One that names only the last belongs to the turn
//! that was under way.

use indexmap::IndexMap;
use watchdesk_model::logs::{LogPart, Logs, Turn};
use watchdesk_model::{Execution, ExecutionId, IdKind, SpanFacts, Status, Step, StepKind, Timestamp};

use super::{ACCOUNT, MARK, TURN, gemini_cli, is_from_one, is_turn, text};

/// In microseconds: how far a turn's spans may lie from its records.
const SLACK: i64 = 2_000_000;

/// A log record, or the spans that one request brings of a trace.
pub struct Piece {
    /// A hash of the agent and its conversation. `None` for spans that do not say enough to find their turn.
    pub conversation: Option<String>,
    pub at: Timestamp,
    pub trace: Option<String>,
    pub steps: Vec<Step>,
    end: Timestamp,
    prompt: Option<String>,
    /// Its trace, or its prompt, is a turn's own. So if none has it, it is of a new turn.
    owns_trace: bool,
    owns_prompt: bool,
    is_prompt: bool,
    /// It makes no run.
    is_event: bool,
}

/// Whether an execution is to be sorted. An export names its source, and has been.
pub fn is_unsorted(execution: &Execution) -> bool {
    execution.is_trace() && execution.source.is_none() && execution.steps.iter().any(is_from_one)
}

/// An id in the form of a trace's.
pub(crate) fn run_id(owner: &str, key: &str) -> String {
    format!("{}{}", ExecutionId::of(owner, key), ExecutionId::of(key, owner))
}

/// In the order in which to place them: what can begin a turn comes first.
pub fn pieces(executions: impl IntoIterator<Item = Execution>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for Execution { id, steps, .. } in executions {
        let trace = Some(id).filter(|id| !id.is_empty());
        let (notes, spans): (Vec<_>, Vec<_>) = steps.into_iter().partition(|step| step.logs.is_some());
        pieces.extend(notes.into_iter().map(|note| Piece::of_note(trace.clone(), note)));
        pieces.extend((!spans.is_empty()).then(|| Piece::of_spans(trace, spans)));
    }
    pieces.sort_by_key(|piece| (piece.is_event, !piece.is_prompt, !piece.can_begin(), piece.at));
    pieces
}

fn hash(owner: &str, key: &str) -> String {
    ExecutionId::of(owner, key).to_string()
}

fn session(step: &Step) -> Option<&str> {
    step.span.as_ref()?.conversation_id.as_deref()
}

impl Piece {
    fn of_note(trace: Option<String>, note: Step) -> Self {
        let record = note.logs.iter().flat_map(|logs| &logs.records).next().copied().unwrap_or_default();
        let at = Timestamp::from_micros((record.nanos / 1000) as i64);
        let (is_prompt, is_event) = (note.id == TURN && record.part == LogPart::Request, record.part == LogPart::Event);
        let session = session(&note).unwrap_or_default();
        let (claudes, geminis) = (text(&note, "prompt.id"), text(&note, "prompt_id"));
        let is_users = |id: &str| !id.contains('#') || gemini_cli::is_users_prompt(id, session);
        let owns_prompt = claudes.is_some() || (geminis.is_some_and(is_users) && !gemini_cli::is_side_call(&note));
        Self {
            conversation: text(&note, MARK).map(|agent| hash(agent, session)),
            owns_trace: trace.is_some() && !is_event && (is_prompt || claudes.is_some()),
            owns_prompt: owns_prompt && !is_event,
            prompt: claudes.or(geminis).map(|id| hash("prompt", id)),
            at,
            end: at,
            trace,
            is_prompt,
            is_event,
            steps: vec![note],
        }
    }

    fn of_spans(trace: Option<String>, spans: Vec<Step>) -> Self {
        let own = || spans.iter().filter(|step| is_from_one(step));
        let agent = own().find_map(|step| text(step, MARK)).unwrap_or_default();
        let session = own().find(|step| is_turn(step)).into_iter().chain(own()).find_map(session);
        let prompts = || own().filter_map(|step| text(step, "gen_ai.prompt.name"));
        let users = prompts().find(|id| session.is_some_and(|session| gemini_cli::is_users_prompt(id, session)));
        let is_gemini = agent == gemini_cli::NAME;
        let is_inside = |step: &Step| step.kind == StepKind::Model && step.parent_id.is_some();
        let owns_trace = match is_gemini {
            true => own().any(is_turn) || (prompts().next().is_none() && own().any(is_inside)),
            false => own().any(|step| step.kind != StepKind::Other),
        };
        let at = own().filter_map(|step| step.started_at).min().unwrap_or(Timestamp::from_micros(0));
        Self {
            conversation: session.filter(|_| owns_trace || is_gemini).map(|session| hash(agent, session)),
            prompt: users.or_else(|| prompts().next()).map(|id| hash("prompt", id)),
            owns_prompt: users.is_some(),
            end: own().filter_map(|step| step.ended_at).max().unwrap_or(at),
            at,
            trace,
            owns_trace,
            is_prompt: false,
            is_event: false,
            steps: spans,
        }
    }

    fn can_begin(&self) -> bool {
        self.is_prompt || self.owns_trace || self.owns_prompt
    }

    /// The id of its run, among the `turns` of its conversation or in a new one. `None` for an event outside any turn.
    pub fn place(&self, turns: &mut Vec<Turn>) -> Option<String> {
        let at = self.find(turns).or_else(|| {
            turns.push(self.new_turn(turns).filter(|_| !self.is_event)?);
            Some(turns.len() - 1)
        })?;
        let turn = &mut turns[at];
        if !self.is_event {
            turn.trace = turn.trace.take().or_else(|| self.trace.clone().filter(|_| self.owns_trace));
            turn.prompt = turn.prompt.take().or_else(|| self.prompt.clone().filter(|_| self.owns_prompt));
            turn.prompted_at = turn.prompted_at.or(self.is_prompt.then_some(self.at));
            (turn.started_at, turn.ended_at) = (turn.started_at.min(self.at), turn.ended_at.max(self.end));
        }
        Some(turn.run.clone())
    }

    fn find(&self, turns: &[Turn]) -> Option<usize> {
        let all = || turns.iter().enumerate();
        let own = [self.trace.clone(), self.trace.as_deref().map(Turn::stand_in)];
        if let Some((at, _)) = all().find(|(_, turn)| turn.trace.is_some() && own.contains(&turn.trace)) {
            return Some(at);
        }
        let open = || {
            let has_other_prompt = |turn: &Turn| self.is_prompt && turn.prompted_at.is_some_and(|at| at != self.at);
            all().filter(move |(_, turn)| !(has_other_prompt(turn) || (self.owns_trace && turn.trace.is_some())))
        };
        // A session that is resumed numbers its prompts anew, so one id may have several turns.
        let named = open().filter(|(_, turn)| turn.prompt.is_some() && turn.prompt == self.prompt);
        let named =
            named.max_by_key(|(_, turn)| (turn.started_at <= self.at, turn.prompted_at.is_some(), turn.started_at));
        let next = all().filter(|(_, turn)| turn.started_at > self.at).min_by_key(|(_, turn)| turn.started_at);
        let by_time = || {
            if !self.can_begin() {
                let under_way =
                    all().filter(|(_, turn)| turn.started_at <= self.at).max_by_key(|(_, turn)| turn.started_at);
                return under_way.or(next.filter(|(_, turn)| self.is_event || turn.prompted_at.is_none()));
            }
            let gap = |turn: &Turn| turn.started_at.micros_since(self.end).max(self.at.micros_since(turn.ended_at));
            let free = open().filter(|(_, turn)| gap(turn) <= SLACK && !(self.owns_prompt && turn.prompt.is_some()));
            let near = free.min_by_key(|(_, turn)| (gap(turn), (turn.started_at.micros() - self.at.micros()).abs()));
            // Work that came before its prompt did.
            let is_bare = |turn: &Turn| turn.prompted_at.is_none() && turn.prompt.is_none() && turn.trace.is_none();
            near.or(next.filter(|(_, turn)| self.is_prompt && is_bare(turn)))
        };
        named.or_else(by_time).map(|(at, _)| at)
    }

    fn new_turn(&self, turns: &[Turn]) -> Option<Turn> {
        let conversation = self.conversation.as_deref()?;
        let of_prompt = self.prompt.as_deref().filter(|_| self.owns_prompt).map(|prompt| run_id(conversation, prompt));
        let is_free = |run: &String| {
            let stand_in = Turn::stand_in(run);
            turns.iter().all(|turn| turn.run != *run && turn.run != stand_in)
        };
        let run = (self.trace.clone().filter(|_| self.owns_trace))
            .or(of_prompt.filter(is_free))
            .unwrap_or_else(|| run_id(conversation, &self.at.to_string()));
        Some(Turn { run, trace: None, prompt: None, prompted_at: None, started_at: self.at, ended_at: self.end })
    }
}

/// Gathers placed pieces into executions: one with each run's spans, and one with its records.
pub fn gather(placed: impl IntoIterator<Item = (String, Piece)>) -> Vec<Execution> {
    let mut runs: IndexMap<(bool, String), Vec<Step>> = IndexMap::new();
    for (run, Piece { mut steps, owns_trace, conversation, .. }) in placed {
        if conversation.is_some() && !owns_trace {
            let roots = steps.iter_mut().filter(|step| step.parent_id.is_none() && !is_turn(step));
            roots.for_each(|root| root.parent_id = Some(TURN.to_owned()));
        }
        runs.entry((steps.iter().any(|step| step.logs.is_some()), run)).or_default().extend(steps);
    }
    runs.sort_by_key(|(is_logs, _), _| *is_logs);
    let execution = |((_, id), mut steps): ((bool, String), Vec<Step>)| {
        steps.extend(turn_over(&steps));
        Execution { id, id_kind: Some(IdKind::Trace), steps, ..Execution::default() }
    };
    runs.into_iter().map(execution).collect()
}

/// The step that these hang under, which may have no record of its own.
fn turn_over(steps: &[Step]) -> Option<Step> {
    let inside = || steps.iter().filter(|step| step.parent_id.as_deref() == Some(TURN));
    let first = inside().next()?;
    let (facts, agent) = (first.span.clone()?, text(first, MARK)?);
    let is_shared = |key: &str| [MARK, "otel.resource"].contains(&key) || ACCOUNT.contains(&key) || key == "user.id";
    let attributes = first.attributes.iter().filter(|(key, _)| is_shared(key));
    Some(Step {
        id: TURN.to_owned(),
        kind: StepKind::Agent,
        name: agent.to_owned(),
        status: Status::Completed,
        started_at: inside().filter_map(|step| step.started_at).min(),
        ended_at: inside().filter_map(|step| step.ended_at).max(),
        classifications: first.classifications.clone(),
        attributes: attributes.map(|(key, value)| (key.clone(), value.clone())).collect(),
        span: Some(SpanFacts { agent: None, roles: Vec::new(), recorder: None, call_id: None, paused: false, ..facts }),
        logs: Some(Logs { alone: true, ..Logs::default() }),
        ..Step::default()
    })
}
