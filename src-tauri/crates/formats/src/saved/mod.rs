//! Traces as other tools save them or answer with them.
//!
//! Each tool's module puts its records back into the spans that they were, and those take the way of any OTLP span.

mod fields;
mod ids;
mod jaeger;
mod langfuse;
pub(crate) mod literal;
mod mlflow;
mod phoenix;
mod plain;
mod scores;
mod tempo;
mod zipkin;

use serde_json::{Map, Value};
use watchdesk_model::{Execution, folded};

use self::fields::Fields;
use crate::documents::Refused;
use crate::json::{self, JsonError};
use crate::otlp::logs;
use crate::otlp::span::{Attributes, Scope, Span};
use crate::otlp::traces::{Origin, Traces};

/// The attribute that names the tool whose copy of a span a step is.
pub const COPIED_FROM: &str = "watchdesk.copied_from";

/// One shape of record, known by its fields.
struct Format {
    tool: &'static str,
    fits: fn(&Map<String, Value>) -> bool,
    read: fn(Fields, &mut Spans) -> Result<(), String>,
}

/// The first that fits is read.
const FORMATS: &[Format] = &[
    tempo::TRACE,
    jaeger::TRACE,
    jaeger::SPAN,
    langfuse::OBSERVATION,
    langfuse::TRACE,
    mlflow::TRACE,
    mlflow::SPAN,
    phoenix::COLUMNS,
    phoenix::SPAN,
    plain::SPAN,
    zipkin::SPAN,
];
/// The keys under which an API's answer or a script's file holds its records.
const ENVELOPES: [&str; 5] = ["data", "trace", "traces", "result", "spans"];

/// Whether `value` is a record of one of the tools, or a list or an envelope with some.
pub fn fits(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(fits),
        Value::Object(record) => is_record(record),
        other => as_text(other).is_some_and(|record| fits(&record)),
    }
}

/// A script that saves `[span.to_json() for span in spans]` gives each record as JSON text.
fn as_text(value: &Value) -> Option<Value> {
    value.as_str().filter(|text| text.starts_with('{')).and_then(json::embedded)
}

pub(crate) fn is_record(record: &Map<String, Value>) -> bool {
    format_of(record).is_some() || envelope_of(record).is_some()
}

/// The readers of other tools' records know no folds. But they take an input or an output as JSON text too.
pub(crate) fn unfold(record: &mut Map<String, Value>) -> Result<(), JsonError> {
    fn payloads_to_text(key: &str, value: &mut Value) {
        match value {
            Value::String(text) if folded::text_in(text).is_none() => {}
            Value::Null => {}
            _ if key == "input" || key == "output" => *value = folded::to_string(value).into(),
            Value::Array(items) => items.iter_mut().for_each(|item| payloads_to_text("", item)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| payloads_to_text(key, field)),
            _ => {}
        }
    }
    match json::unfold(record.values_mut()) {
        Err(_) if is_record(record) => {
            record.iter_mut().for_each(|(key, field)| payloads_to_text(key, field));
            json::unfold_quoting(record.values_mut())
        }
        outcome => outcome,
    }
}

/// The traces in a value that [`fits`], and what was left out of them.
pub fn read(value: Value) -> (Vec<Execution>, Vec<Refused>) {
    let mut spans = Spans::default();
    spans.read(value);
    let (mut executions, mut refused) = spans.traces.finish();
    let (scores, refused_scores) = logs::from_records(spans.scores);
    executions.extend(spans.executions.into_iter().chain(scores));
    refused.extend(spans.refused.into_iter().chain(refused_scores));
    if executions.is_empty() && refused.is_empty() {
        refused.push(Refused::because("this trace holds no spans; save it again once it has some"));
    }
    (executions, refused)
}

/// Whether the rows of a table with these columns are records of one of the tools.
pub(crate) fn has_columns(names: &[String]) -> bool {
    format_of(&names.iter().map(|name| (name.clone(), "-".into())).collect()).is_some()
}

fn format_of(record: &Map<String, Value>) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.fits)(record))
}

fn envelope_of(record: &Map<String, Value>) -> Option<&'static str> {
    ENVELOPES.into_iter().find(|key| record.get(*key).is_some_and(fits))
}

/// A span with the resource and the scope that its record names.
#[derive(Default)]
struct Entry {
    resource: Attributes,
    scope: Scope,
    span: Span,
}

/// What a document has given so far.
#[derive(Default)]
struct Spans {
    traces: Traces,
    tool: &'static str,
    scores: Vec<logs::Record>,
    /// What was OTLP already.
    executions: Vec<Execution>,
    refused: Vec<Refused>,
}

impl Spans {
    fn read(&mut self, value: Value) {
        const STRAY: &str = "not a span or a trace like those beside it";
        let read = match value {
            Value::Array(items) => return items.into_iter().for_each(|item| self.read(item)),
            Value::Object(mut record) => match format_of(&record) {
                Some(format) => {
                    self.tool = format.tool;
                    (format.read)(Fields(record), self)
                }
                None => envelope_of(&record).map(|key| self.read(record[key].take())).ok_or_else(|| STRAY.to_owned()),
            },
            other => as_text(&other).map(|record| self.read(record)).ok_or_else(|| STRAY.to_owned()),
        };
        if let Err(cause) = read {
            self.refuse(cause);
        }
    }

    fn add(&mut self, entry: Result<Entry, String>) {
        match entry {
            Ok(Entry { resource, scope, span }) => self.add_from(&mut Origin::new(resource), scope, span),
            Err(cause) => self.refuse(cause),
        }
    }

    fn add_from(&mut self, origin: &mut Origin, scope: Scope, mut span: Span) {
        origin.set_scope(scope);
        span.attributes.0.insert(COPIED_FROM.to_owned(), self.tool.into());
        self.traces.add(origin, vec![span], Ok);
    }

    fn refuse(&mut self, cause: String) {
        self.traces.add(&Origin::new(Attributes::default()), vec![cause], Err);
    }
}

/// Sets an attribute that the span does not have, unless there is nothing to set.
fn supply(attributes: &mut Attributes, key: &str, value: Value) {
    if !fields::is_blank(&value) {
        attributes.0.entry(key).or_insert(value);
    }
}

/// The span that carries what a tool knows of the trace as a whole: the earliest of those without a parent.
fn top(entries: &[Entry]) -> Option<usize> {
    let rank = |span: &Span| (!span.parent_id.is_empty(), span.start_nanos, span.span_id.clone());
    entries.iter().enumerate().min_by_key(|(_, entry)| rank(&entry.span)).map(|(index, _)| index)
}
