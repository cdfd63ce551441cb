//! MLflow's traces, of versions 2 and 3: `Trace.to_json()`, its API's answers, and the rows of `search_traces`.

use serde_json::{Map, Value};

use super::fields::{self, has_any};
use super::scores::Score;
use super::{Entry, Fields, Format, Spans, plain, supply, top};
use crate::json;
use crate::otlp::span::Attributes;
use crate::otlp::traces::Origin;

const INFO: &[&str] = &["info", "trace_info"];
const METADATA: &[&str] = &["trace_metadata", "request_metadata"];
const NO_SPANS: &str = "this MLflow trace is saved without its spans; save `mlflow.get_trace(ID).to_json()`";

pub const TRACE: Format = Format { tool: "mlflow", fits: is_trace, read: trace };
pub const SPAN: Format = Format {
    tool: "mlflow",
    fits: |record| record.get("attributes").is_some_and(|all| all.get("mlflow.traceRequestId").is_some()),
    read: |record, spans| entry(record).map(|entry| spans.add(Ok(entry))),
};

fn is_trace(record: &Map<String, Value>) -> bool {
    let is_info = |info: &Map<String, Value>| has_any(info, &["trace_id", "request_id"]);
    let has_info = INFO.iter().filter_map(|key| record.get(*key)?.as_object()).any(is_info);
    (has_info && has_any(record, &["data", "spans"])) || (is_info(record) && has_any(record, METADATA))
}

fn trace(mut trace: Fields, spans: &mut Spans) -> Result<(), String> {
    // A row of a data frame has the whole trace in one cell.
    let whole = trace.object(&["trace"]);
    if has_any(&whole.0, INFO) {
        trace = whole;
    }
    let mut records = trace.object(&["data"]).list(&["spans"])?;
    records.extend(trace.list(&["spans"])?);
    if records.is_empty() {
        return Err(NO_SPANS.to_owned());
    }
    let mut info = if has_any(&trace.0, INFO) { trace.object(INFO) } else { trace };
    let mut entries: Vec<_> =
        records.into_iter().filter_map(|one| entry(one).map_err(|cause| spans.refuse(cause)).ok()).collect();
    spans.add_scores(&entries, info.list(&["assessments"]).unwrap_or_default().into_iter().filter_map(feedback));
    let (metadata, tags) = (info.attributes(METADATA), info.attributes(&["tags"]));
    let facts = metadata.unwrap_or_default().0.into_iter().chain(tags.unwrap_or_default().0);
    let mut resource = Attributes::default();
    if let Some(top) = top(&entries) {
        add_facts(facts, &mut entries[top].span.attributes, &mut resource);
    }
    let mut origin = Origin::new(resource);
    entries.into_iter().for_each(|Entry { scope, span, .. }| spans.add_from(&mut origin, scope, span));
    Ok(())
}

/// The tags take in the resource's attributes. MLflow's own keys mostly repeat what the spans say.
fn add_facts(facts: impl Iterator<Item = (String, Value)>, top: &mut Attributes, resource: &mut Attributes) {
    let mut metadata = Map::new();
    for (key, value) in facts {
        match key.split_once('.') {
            Some(("mlflow", "trace.session")) => supply(top, "session.id", value),
            Some(("mlflow", "trace.user")) => supply(top, "user.id", value),
            Some(("mlflow", _)) => {}
            Some(("service" | "deployment" | "telemetry", _)) => supply(resource, &key, value),
            _ => drop(metadata.insert(key, value)),
        }
    }
    supply(top, "metadata", metadata.into());
}

/// An expectation is no score, and neither is feedback that was overridden.
fn feedback(mut assessment: Fields) -> Option<Score> {
    (assessment.take(&["valid"]) != false).then(|| Score {
        span_id: assessment.span_id(&["span_id"]),
        name: assessment.text(&["assessment_name", "name"]),
        value: assessment.object(&["feedback"]).take(&["value"]),
        explanation: assessment.take(&["rationale"]),
        nanos: assessment.time(&["create_time"]).unwrap_or(0),
        ..Score::default()
    })
}

fn entry(record: Fields) -> Result<Entry, String> {
    let is_encoded = fields::get(&record.0, "attributes").is_some_and(Value::is_object);
    let mut entry = plain::entry(record)?;
    // In a file every value is JSON text. MLflow's own attributes are sent that way too, and are read so.
    for (_, value) in entry.span.attributes.0.iter_mut().filter(|(key, _)| is_encoded && !key.starts_with("mlflow.")) {
        if let Some(scalar) = value.as_str().filter(|text| !json::looks_structured(text)).and_then(json::embedded) {
            *value = scalar;
        }
    }
    Ok(entry)
}
