//! OpenTelemetry traces, and the [`logs`] that join them.
//!
//! Both encodings are read into one [`span::Span`], which is then mapped by its attributes and never by its sender.

mod about;
mod agent_type;
pub mod coding_agents;
mod content;
mod control_flow;
mod conventions;
mod events;
mod facts;
mod flattened;
mod kind;
pub mod logs;
mod outcome;
mod pending;
mod protection;
mod roles;
mod scores;
pub(crate) mod span;
mod step;
mod stored;
pub(crate) mod traces;
pub(crate) mod unread;
mod usage;
pub(crate) mod wire_json;
mod wire_long;
mod wire_protobuf;
mod wire_weight;

use serde_json::{Map, Value};
use watchdesk_model::limits::DOCUMENT_BYTES;

pub use self::about::{of as about, speaking_for_run};
pub use self::stored::map_again;
use self::traces::Traces;
pub use self::wire_protobuf::count_points;
use crate::documents::{Contents, Document, Refused};
use crate::json;
use crate::packed::Packed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Protobuf,
    Json,
}

pub(crate) enum Signal {
    Traces,
    Logs,
    Other,
}

/// Reads one inflated request. `Err` means that it cannot be decoded; the list holds the spans that were refused.
pub fn decode(body: &[u8], encoding: Encoding) -> Result<(Document, Vec<Refused>), Refused> {
    if body.len() > DOCUMENT_BYTES {
        return Err(Refused::too_many_bytes());
    }
    let packed = Some(Packed::default());
    let contents = match encoding {
        Encoding::Protobuf => from_protobuf(body, packed)?,
        Encoding::Json => match json::read_folding(body)? {
            Value::Object(request) => from_json(request, packed)?,
            other => return Err(unread::no_request(&other)),
        },
    };
    Ok(contents.placed(None, body.len()))
}

/// Reads a request from a file, where nothing says whether it is of traces or of logs.
pub(crate) fn decode_any(body: &[u8], encoding: Encoding) -> Result<(Document, Vec<Refused>), Refused> {
    let is_logs = match encoding {
        Encoding::Protobuf => logs::is_protobuf(body),
        Encoding::Json => body.starts_with(br#"{"resourceLogs""#),
    };
    if is_logs { logs::decode(body, encoding) } else { decode(body, encoding) }
}

/// Which signal a JSON document carries, if it is OTLP.
pub(crate) fn signal(document: &Map<String, Value>) -> Option<Signal> {
    const OTHERS: [&str; 4] = ["resourceMetrics", "resourceProfiles", "resource_metrics", "resource_profiles"];
    let has = |keys: &[&str]| keys.iter().any(|key| document.contains_key(*key));
    (has(&["resourceSpans", "resource_spans"]).then_some(Signal::Traces))
        .or_else(|| has(&["resourceLogs", "resource_logs"]).then_some(Signal::Logs))
        .or_else(|| has(&OTHERS).then_some(Signal::Other))
}

/// With `packed`, what is past a turn's weight goes there.
pub(crate) fn from_json(request: Map<String, Value>, packed: Option<Packed>) -> Result<Contents, Refused> {
    let unread = unread::in_json(&request);
    let mut contents = collect(packed, |traces| wire_json::read(request, traces))?;
    match unread {
        Some(all) if contents.executions.is_empty() && contents.refused.is_empty() => return Err(all),
        part => contents.refused.extend(part),
    }
    Ok(contents)
}

fn from_protobuf(body: &[u8], packed: Option<Packed>) -> Result<Contents, Refused> {
    let contents = collect(packed, |traces| wire_protobuf::read(body, traces))?;
    let unread = if contents.executions.is_empty() { unread::in_protobuf(body) } else { None };
    unread.map_or(Ok(contents), Err)
}

fn collect(packed: Option<Packed>, read: impl FnOnce(&mut Traces) -> Result<(), String>) -> Result<Contents, Refused> {
    let mut traces = Traces::packing_into(packed);
    read(&mut traces).map_err(|why| Refused::because(format!("not an OTLP trace request: {why}")))?;
    let packed = traces.packed.take().unwrap_or_default();
    Ok(Contents { packed, ..traces.finish().into() })
}
