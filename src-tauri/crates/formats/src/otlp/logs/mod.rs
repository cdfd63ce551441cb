//! OpenTelemetry logs.
//!
//! A record is read as a step that holds nothing else, a *note*, and is masked like any step. [`join_run`] then
//! unites it with its span's step, whichever came first.

mod covering;
mod gen_ai;
mod joining;
mod notes;
mod pairing;
pub(super) mod record;
mod run;
mod wire;

use serde_json::{Map, Value};
use watchdesk_model::Execution;
use watchdesk_model::limits::DOCUMENT_BYTES;

pub use self::joining::MOST_EVENTS;
use self::notes::Notes;
pub use self::notes::{Awaited, awaited, is_note, response_id, sign};
pub(crate) use self::record::Record;
pub use self::run::{Joined, StoredRun, join_run};
pub(crate) use self::wire::is_protobuf;
use super::Encoding;
pub use super::roles::checksum;
use super::span::Attributes;
use super::traces::Origin;
use crate::documents::{Document, Refused};
use crate::json;

/// Reads one inflated request, as [`super::decode`] does. Notes that name no trace stand in an execution without an id.
pub fn decode(body: &[u8], encoding: Encoding) -> Result<(Document, Vec<Refused>), Refused> {
    if body.len() > DOCUMENT_BYTES {
        return Err(Refused::too_many_bytes());
    }
    let (executions, refused) = match encoding {
        Encoding::Protobuf => collect(|notes| wire::read_protobuf(body, notes))?,
        Encoding::Json => match json::read_folding(body)? {
            Value::Object(request) => from_json(request)?,
            _ => return Err(Refused::because("not an OTLP request: expected an object with `resourceLogs`")),
        },
    };
    Ok((Document { bytes: body.len(), executions, ..Document::default() }, refused))
}

pub(crate) fn from_json(request: Map<String, Value>) -> Result<(Vec<Execution>, Vec<Refused>), Refused> {
    collect(|notes| wire::read_json(request, notes))
}

/// Records that a file holds in another form.
pub(crate) fn from_records(records: Vec<Record>) -> (Vec<Execution>, Vec<Refused>) {
    let (mut notes, origin) = (Notes::default(), Origin::new(Attributes::default()));
    records.into_iter().for_each(|record| notes.add(&origin, Ok(record)));
    notes.finish()
}

fn collect(read: impl FnOnce(&mut Notes) -> Result<(), String>) -> Result<(Vec<Execution>, Vec<Refused>), Refused> {
    let mut notes = Notes::default();
    let outcome = read(&mut notes);
    if notes.is_too_dense() {
        return Err(json::JsonError::TooDense.into());
    }
    outcome.map_err(|why| Refused::because(format!("not an OTLP logs request: {why}")))?;
    Ok(notes.finish())
}
