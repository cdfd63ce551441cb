//! Claude Code, Codex and Gemini CLI. Each has names of its own, which mean something only on its spans and records,
//! so they are given GenAI's names beside them.

mod claude_code;
mod codex;
mod gemini_cli;
pub mod turns;

use serde_json::Value;
use watchdesk_model::logs::LogPart;
use watchdesk_model::{Class, Classification, Outline, Step, folded};

use super::logs::record::{Reading, Record, Target};
use super::span::{Attributes, STATUS_ERROR, Span};

/// The attribute that marks their steps, with the agent's name.
const MARK: &str = "watchdesk.coding_agent";
const NAMES: [&str; 3] = [claude_code::NAME, codex::NAME, gemini_cli::NAME];

/// The ids of the steps that are made from logs, or how they begin.
pub(crate) const TURN: &str = "turn";
pub(crate) const MODEL_CALL: &str = "model-";
pub(crate) const TOOL_CALL: &str = "tool-";

/// These say whose account it is.
const ACCOUNT: [&str; 4] = ["user.email", "user.account_id", "user.account_uuid", "organization.id"];
/// Every record repeats these, and its step needs them once.
const SHARED: [&str; 8] = [
    "session.id",
    "conversation.id",
    "user.id",
    "installation.id",
    "prompt.id",
    "prompt_id",
    "terminal.type",
    "app.version",
];
/// What stands for a text that the agent was told not to send.
const WITHHELD: [&str; 2] = ["<REDACTED>", "[REDACTED]"];

const OPERATION: &str = "gen_ai.operation.name";
const MODEL: &str = "gen_ai.request.model";
const TOOL_NAME: &str = "gen_ai.tool.name";
const TOOL_CALL_ID: &str = "gen_ai.tool.call.id";
const ARGUMENTS: &str = "gen_ai.tool.call.arguments";
const RESULT: &str = "gen_ai.tool.call.result";

/// Adds GenAI's names to a span of theirs, and leaves any other as it is.
pub(crate) fn translate(span: &mut Span, service: Option<&str>) {
    let service = service.unwrap_or_default();
    if let Some(name) =
        claude_code::span(span).or_else(|| codex::span(span, service)).or_else(|| gemini_cli::span(span, service))
    {
        span.attributes.set(MARK, name);
    }
}

/// `None` for a record of any other sender.
pub(crate) fn read(record: &mut Record, service: Option<&str>) -> Option<Reading> {
    let service = service.unwrap_or_default();
    let (name, mut reading) = (claude_code::record(record, service).map(|one| (claude_code::NAME, one)))
        .or_else(|| Some((codex::NAME, codex::record(record)?)))
        .or_else(|| Some((gemini_cli::NAME, gemini_cli::record(record, service)?)))?;
    let attributes = &mut reading.span.attributes;
    attributes.0.extend(SHARED.iter().chain(&ACCOUNT).filter_map(|key| record.attributes.0.shift_remove_entry(*key)));
    attributes.set(MARK, name);
    attributes.copy("conversation.id", "gen_ai.conversation.id");
    if reading.target == Target::Made(TURN) {
        attributes.set(OPERATION, "invoke_agent");
        name.clone_into(&mut reading.span.name);
    }
    Some(reading)
}

/// The agent's name, which is also its type.
pub(crate) fn name(attributes: &Attributes) -> Option<&'static str> {
    let name = attributes.0.get(MARK)?;
    NAMES.into_iter().find(|known| name == known)
}

/// Has the account's attributes masked, wherever the step holds them.
pub(crate) fn protect(step: &mut Step) {
    if !is_from_one(step) {
        return;
    }
    let events = step.attributes.get(super::step::EVENTS);
    for key in ACCOUNT {
        let places = [
            ("", step.attributes.contains_key(key)),
            ("otel.resource/", step.attributes.get("otel.resource").is_some_and(|all| all.get(key).is_some())),
            (
                "otel.events/*/attributes/",
                events.is_some_and(|all| folded::entries(all).any(|(_, one)| one["attributes"].get(key).is_some())),
            ),
        ];
        // An address is found by its shape, and then is masked as one.
        for (place, _) in places.into_iter().filter(|(_, is_there)| *is_there && key != "user.email") {
            step.classifications
                .push(Classification { path: format!("/attributes/{place}{key}"), class: Class::Sensitive });
        }
    }
}

pub fn is_from_one(step: &Step) -> bool {
    step.attributes.contains_key(MARK)
}

/// Whether a step stands for a prompt and all the work that follows it.
pub(crate) fn is_turn(step: &Step) -> bool {
    let name = step.attributes.get("otel.name").and_then(Value::as_str).unwrap_or(&step.name);
    let names = [claude_code::TURN_SPAN, codex::TURN_SPAN].into_iter().chain(gemini_cli::TURN_SPANS);
    is_from_one(step) && (step.id == TURN || names.into_iter().any(|known| known == name))
}

/// Whether a model call only serves the agent itself, as one that makes up a title does.
pub(crate) fn is_side_call(step: &Step) -> bool {
    claude_code::is_side_call(step) || gemini_cli::is_side_call(step)
}

/// Whether a step is the part of a tool call that has its outcome.
pub(crate) fn runs_tool(step: &Outline) -> bool {
    step.name == claude_code::EXECUTION_SPAN
}

/// What a call's span and its records have in common.
pub(crate) fn call_id(step: &Step) -> Option<&str> {
    [TOOL_CALL_ID, claude_code::REQUEST_ID].iter().find_map(|key| text(step, key))
}

fn text<'a>(step: &'a Step, key: &str) -> Option<&'a str> {
    step.attributes.get(key)?.as_str().filter(|text| !text.is_empty())
}

impl Attributes {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    /// Unless it is set already.
    fn add(&mut self, key: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.0.entry(key).or_insert_with(|| value.into());
        }
    }

    fn copy(&mut self, from: &str, to: &str) {
        self.add(to, self.first_text(&[from]));
    }

    /// Takes content out, unless it was withheld.
    fn content(&mut self, key: &str) -> Option<Value> {
        let is_withheld = |value: &Value| value.is_null() || *value == "" || WITHHELD.iter().any(|text| value == text);
        self.0.get(key).filter(|value| !is_withheld(value))?;
        self.0.shift_remove(key)
    }

    /// It may be written as text.
    fn is_false(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| *value == false || *value == "false")
    }
}

/// The tokens of a call. The first two include the others.
#[derive(Default)]
struct Usage {
    input: Option<u64>,
    output: Option<u64>,
    cached: Option<u64>,
    cache_write: Option<u64>,
    reasoning: Option<u64>,
}

impl Usage {
    fn write(self, attributes: &mut Attributes) {
        let counts = [
            ("input_tokens", self.input),
            ("output_tokens", self.output),
            ("cache_read.input_tokens", self.cached),
            ("cache_creation.input_tokens", self.cache_write),
            ("reasoning.output_tokens", self.reasoning),
            ("total_tokens", self.reasoning.and(plus(self.input, &[self.output]))),
        ];
        for (name, count) in counts.into_iter().filter_map(|(name, count)| Some((name, count?))) {
            attributes.set(&format!("gen_ai.usage.{name}"), count);
        }
    }
}

/// Unknown without the first.
fn plus(first: Option<u64>, more: &[Option<u64>]) -> Option<u64> {
    Some(more.iter().flatten().fold(first?, |sum, count| sum.saturating_add(*count)))
}

fn fail(span: &mut Span, error: Option<String>) {
    span.status_code = STATUS_ERROR;
    if span.status_message.is_empty() {
        span.status_message = error.unwrap_or_default();
    }
}

/// The user stopped it, or did not allow it.
fn cancel(span: &mut Span) {
    span.status_code = STATUS_ERROR;
    span.attributes.set("error.type", "CancelledError");
}

/// What a record that is no call and no prompt is: an event of its turn.
fn event() -> Reading {
    Reading { target: Target::Made(TURN), ..Reading::default() }
}

fn prompt(record: &mut Record) -> Reading {
    let span = Span { start_nanos: record.nanos, ..Span::default() };
    Reading { part: LogPart::Request, span, input: record.attributes.content("prompt"), ..event() }
}

fn assistant(text: Value) -> Value {
    serde_json::json!([{"role": "assistant", "content": text}])
}

/// The answer to a turn's prompt.
fn answer(record: &mut Record) -> Reading {
    let span = Span { start_nanos: record.nanos, end_nanos: record.nanos, ..Span::default() };
    Reading { part: LogPart::Message, span, output: record.attributes.content("response").map(assistant), ..event() }
}

/// A record that is written when something has ended, with its duration.
fn ended(record: &Record, part: LogPart, target: &'static str, name: String) -> Reading {
    let millis = ["duration_ms", "duration"].iter().find_map(|key| crate::json::number(record.attributes.0.get(*key)?));
    let start_nanos = record.nanos.saturating_sub((millis.unwrap_or(0.0) * 1e6) as u64);
    let span = Span { name, start_nanos, end_nanos: record.nanos, ..Span::default() };
    Reading { part, target: Target::Made(target), span, ..Reading::default() }
}

/// Only the record of its end makes a step a call, so that one which finds no partner counts for nothing.
fn model_call(record: &Record, part: LogPart) -> Reading {
    let model = record.attributes.first_text(&["model", "model_name", MODEL]);
    let name = ["chat"].into_iter().chain(model.as_deref()).collect::<Vec<_>>().join(" ");
    let mut reading = ended(record, part, MODEL_CALL, name);
    reading.span.attributes.set(OPERATION, if part == LogPart::Call { "chat" } else { "request" });
    reading.span.attributes.add(MODEL, model);
    reading
}

fn tool_call(record: &Record, part: LogPart, name: Option<String>, id: Option<String>) -> Reading {
    let mut reading = ended(record, part, TOOL_CALL, name.unwrap_or_else(|| "tool".to_owned()));
    let span = &mut reading.span;
    span.attributes.set(OPERATION, if part == LogPart::Call { "execute_tool" } else { "request" });
    span.attributes.add(TOOL_CALL_ID, id);
    if record.attributes.is_false("success") {
        fail(span, record.attributes.first_text(&["error", "error.message", "error_type"]));
    }
    reading
}

/// A call that is refused may get no other record. Without an id, a decision is only an event.
fn decision(record: &Record, name: Option<String>, id: Option<String>, is_refused: bool) -> Reading {
    if id.is_none() {
        return event();
    }
    let mut reading = tool_call(record, LogPart::Request, name, id);
    if is_refused {
        reading.span.attributes.set(OPERATION, "execute_tool");
        cancel(&mut reading.span);
    }
    reading
}
