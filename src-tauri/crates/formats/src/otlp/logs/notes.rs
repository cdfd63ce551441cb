//! Each record of a request as a note: a step that holds that record and nothing else.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::{Map, Value};
use watchdesk_model::folded::Unfolding;
use watchdesk_model::logs::{LogPart, Logged, Logs};
use watchdesk_model::{Execution, IdKind, SpanFacts, Status, Step, StepKind, limits, weight};

use super::record::{Reading, Record, Target};
use super::{gen_ai, joining};
use crate::documents::Refused;
use crate::otlp::coding_agents::{self, TURN, turns};
use crate::otlp::protection::Rules;
use crate::otlp::span::time;
use crate::otlp::step::EVENTS;
use crate::otlp::traces::{Causes, Origin};

/// The parent of a span that has not come. No span has this id, so the step is not taken for a root.
const UNKNOWN_PARENT: &str = "0000000000000000";
const RESPONSE_ID: &str = "gen_ai.response.id";

#[derive(Default)]
pub struct Notes {
    by_trace: IndexMap<String, Vec<Step>>,
    refused: Causes,
    seen: u64,
    copied: usize,
    /// Of the records so far.
    bytes: usize,
    weight: usize,
}

impl Notes {
    /// Adds a record of a request, which is refused as soon as it is too dense: a call's records must meet, so they
    /// cannot be stored in turns.
    pub fn add_sent(&mut self, origin: &Origin, record: Result<Record, String>, bytes: usize) -> Result<(), String> {
        self.bytes += bytes;
        self.add(origin, record);
        if self.is_too_dense() { Err(String::new()) } else { Ok(()) }
    }

    pub fn is_too_dense(&self) -> bool {
        self.weight > limits::weight_for(self.bytes)
    }

    pub fn add(&mut self, origin: &Origin, record: Result<Record, String>) {
        self.seen += 1;
        match record.and_then(|record| self.note(origin, record.completed())) {
            Ok((trace, note)) => {
                self.weight += size_of::<Step>() + weight::of_content(&note);
                self.by_trace.entry(trace).or_insert_with(|| Vec::with_capacity(1)).push(note);
            }
            Err(cause) => self.refused.add(cause, self.seen),
        }
    }

    pub fn finish(self) -> (Vec<Execution>, Vec<Refused>) {
        let trace = |(id, mut steps): (String, Vec<Step>)| {
            number_repeats(&mut steps);
            Execution { id, id_kind: Some(IdKind::Trace), steps, ..Execution::default() }
        };
        (self.by_trace.into_iter().map(trace).collect(), self.refused.refusals("log record"))
    }

    fn note(&mut self, origin: &Origin, mut record: Record) -> Result<(String, Step), String> {
        let mut trace = hex_id(&record.trace_id, 16).ok_or("`traceId` must be 32 hex digits, or empty")?;
        let span = hex_id(&record.span_id, 8).ok_or("`spanId` must be 16 hex digits, or empty")?;
        let span = if trace.is_empty() { String::new() } else { span };
        let reading = coding_agents::read(&mut record, origin.service()).or_else(|| gen_ai::read(&mut record));
        let Reading { part, target, span: as_span, input, output } = reading.unwrap_or_default();

        let mut note = if part == LogPart::Event && target == Target::Span || target == Target::None {
            let service = origin.service().map(str::to_owned);
            Step { span: Some(SpanFacts { service, ..SpanFacts::default() }), ..Step::default() }
        } else {
            let mut note = origin.map(as_span)?;
            origin.attach(&mut note, &mut self.copied);
            note
        };
        (note.id, note.parent_id) = match target {
            Target::Made(TURN) => (TURN.to_owned(), None),
            Target::Made(id) => (id.to_owned(), Some(TURN.to_owned())),
            Target::None => (String::new(), None),
            // It tells of a whole call, which without a trace is a run of its own.
            Target::Span if span.is_empty() && part == LogPart::Details => {
                let parent = (!trace.is_empty()).then(|| UNKNOWN_PARENT.to_owned());
                if trace.is_empty() {
                    let response = response_id(&note).unwrap_or_default();
                    trace =
                        turns::run_id(origin.service().unwrap_or_default(), &format!("{response} {}", record.nanos));
                }
                ("call-".to_owned(), parent)
            }
            Target::Span => (span, Some(UNKNOWN_PARENT.to_owned())),
        };
        match (target, part) {
            (Target::Span, LogPart::Score) => note.status = Status::Unknown,
            (Target::Made(_), LogPart::Event) => note.status = Status::Incomplete,
            (Target::Span, LogPart::Message) => note.kind = StepKind::Model,
            _ => {}
        }
        (note.input, note.output) = (input.or(note.input), output.or(note.output));
        let rules = Rules::take(&mut record.attributes)?;
        let is_moved = part == LogPart::Message && !rules.is_empty();
        let moves = if is_moved { gen_ai::message_moves(note.output.is_some()) } else { Vec::new() };
        rules.apply(&mut note, &moves);
        let logged = Logged {
            digest: 0,
            nanos: record.nanos,
            part,
            moved: [note.input.is_some(), note.output.is_some()],
            failed: matches!(note.status, Status::Failed | Status::Cancelled),
            tokens: (part == LogPart::Details && note.input_tokens.is_some()).then(|| joining::counts(&note)),
        };
        note.logs = Some(Logs { alone: true, borrowed_status: false, records: vec![logged] });
        note.attributes.insert(EVENTS.to_owned(), vec![event(record)].into());
        Ok((trace, note))
    }
}

/// Empty for an id that is absent or all zero, and `None` for one of another length.
fn hex_id(bytes: &[u8], length: usize) -> Option<String> {
    if bytes.iter().all(|byte| *byte == 0) {
        Some(String::new())
    } else {
        (bytes.len() == length).then(|| hex::encode(bytes))
    }
}

fn event(Record { name, nanos, severity, body, attributes, .. }: Record) -> Value {
    let fields = [
        ("name", Some(if name.is_empty() { "log".into() } else { name.into() })),
        ("time", time(nanos).map(|time| time.to_string().into())),
        ("severity", (!severity.is_empty()).then(|| severity.into())),
        ("body", (!body.is_null()).then_some(body)),
        ("attributes", (!attributes.0.is_empty()).then(|| attributes.0.into())),
    ];
    fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect::<Map<_, _>>().into()
}

/// A history may hold one message twice, and a coarse clock gives both the same time. They are told apart by a
/// number, unless every message of the call is there more than once: then it was sent again.
fn number_repeats(notes: &mut [Step]) {
    let mut calls: HashMap<String, HashMap<String, Vec<usize>>> = HashMap::new();
    for (at, note) in notes.iter().enumerate().filter(|(_, note)| part_of(note) == Some(LogPart::Message)) {
        calls.entry(note.id.clone()).or_default().entry(content(note)).or_default().push(at);
    }
    let sent_once = calls.values().filter(|messages| messages.values().any(|alike| alike.len() == 1));
    for (number, at) in sent_once.flat_map(HashMap::values).flat_map(|alike| alike.iter().enumerate().skip(1)) {
        notes[*at].attributes[EVENTS][0]["repeat"] = number.into();
    }
}

/// What tells a record from any other.
fn content(note: &Step) -> String {
    let is_own = |(key, _): &(&String, &Value)| !matches!(key.as_str(), "otel.resource" | "otel.scope");
    let attributes: Vec<_> = note.attributes.iter().filter(is_own).map(|(key, one)| (key, Unfolding(one))).collect();
    let [input, output] = [&note.input, &note.output].map(|payload| payload.as_ref().map(Unfolding));
    serde_json::to_string(&(&note.logs, attributes, input, output)).unwrap_or_default()
}

/// The part of the record that a note holds. `None` for any other step.
pub(crate) fn part_of(step: &Step) -> Option<LogPart> {
    match step.logs.as_ref()?.records.as_slice() {
        [record] if record.digest == 0 => Some(record.part),
        _ => None,
    }
}

/// Whether a step is a log record that has just been read.
pub fn is_note(step: &Step) -> bool {
    part_of(step).is_some()
}

/// Gives a note its digest, by a keyed hash in hex digits: a plain one would let protected values be guessed.
pub fn sign(note: &mut Step, hash: impl Fn(&str) -> String) {
    /// As many as a JSON reader keeps of a number.
    const DIGITS: usize = 13;
    if !is_note(note) {
        return;
    }
    let hash = hash(&content(note));
    let hash = hash.get(..DIGITS).unwrap_or(&hash);
    if note.id.ends_with('-') {
        note.id.push_str(hash);
    }
    let records = note.logs.iter_mut().flat_map(|logs| &mut logs.records);
    records.for_each(|record| record.digest = u64::from_str_radix(hash, 16).unwrap_or(0).max(1));
}

/// What must be stored before a note can be.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Awaited {
    Span {
        trace: String,
        span: String,
    },
    /// A score that names only a trace is its root's.
    Root {
        trace: String,
    },
    /// The model call with this response id.
    Response(String),
    /// The record names nothing that it could join.
    Nothing,
}

/// `None` for a note that says enough to stand for its span until that comes.
pub fn awaited(trace: &str, note: &Step) -> Option<Awaited> {
    let part = part_of(note).filter(|_| note.id != TURN)?;
    if !note.id.is_empty() {
        return (part == LogPart::Event).then(|| Awaited::Span { trace: trace.to_owned(), span: note.id.clone() });
    }
    let response = note.attributes.get(EVENTS).and_then(|events| events[0]["attributes"][RESPONSE_ID].as_str());
    Some(match response {
        _ if part != LogPart::Score => Awaited::Nothing,
        Some(id) => Awaited::Response(id.to_owned()),
        None if trace.is_empty() => Awaited::Nothing,
        None => Awaited::Root { trace: trace.to_owned() },
    })
}

pub fn response_id(step: &Step) -> Option<&str> {
    step.attributes.get(RESPONSE_ID)?.as_str()
}
