//! Reads a file or a body in whichever format it is.

mod console;
mod cursor;
mod detect;
pub(crate) mod foreign;
mod frames;
mod split;
mod table;

use std::collections::HashSet;
use std::io::{self, Read};
use std::iter::once;

use serde_json::{Map, Value};
use watchdesk_model::limits::{DOCUMENT_BYTES, STEPS};
use watchdesk_model::{Diagnostic, Execution, Level};

use self::detect::{Content, Input};
use self::frames::Frames;
use self::split::Splitter;
use crate::json::{self, JsonError};
use crate::packed::Packed;
use crate::{dense, otlp, own, saved};

const NOT_JSON: &str = "not JSON, which is all that a mapping reads";
/// With one of these, a record that has an `id` and a `status` is surely in the own format.
const OWN_KEYS: [&str; 5] = ["format", "steps", "agent", "started_at", "input"];

/// A document, and the spans that were left out of it.
type Decoded = (Document, Vec<Refused>);

/// Another tool's record that is not written in JSON.
pub(crate) struct Record {
    line: u64,
    bytes: usize,
    value: Value,
}

/// What one document held.
#[derive(Debug, Default)]
pub struct Document {
    pub line: Option<u64>,
    /// Its size, by which the caller cuts batches.
    pub bytes: usize,
    pub executions: Vec<Execution>,
    /// The rest of one that is too heavy for one turn.
    pub packed: Packed,
}

/// What a reader made of one document.
pub(crate) struct Contents {
    pub executions: Vec<Execution>,
    pub packed: Packed,
    pub refused: Vec<Refused>,
}

impl From<(Vec<Execution>, Vec<Refused>)> for Contents {
    fn from((executions, refused): (Vec<Execution>, Vec<Refused>)) -> Self {
        Self { executions, refused, packed: Packed::default() }
    }
}

impl From<(Execution, Packed)> for Contents {
    fn from((execution, packed): (Execution, Packed)) -> Self {
        Self { executions: vec![execution], packed, refused: Vec::new() }
    }
}

impl Contents {
    pub fn placed(self, line: Option<u64>, bytes: usize) -> Decoded {
        let refused = self.refused.into_iter().map(|refused| Refused { line, ..refused }).collect();
        (Document { line, bytes, executions: self.executions, packed: self.packed }, refused)
    }
}

/// A record that is left out.
#[derive(Debug)]
pub struct Refused {
    pub line: Option<u64>,
    pub cause: String,
    /// How many spans went with it.
    pub spans: u64,
    /// It is past one of the size limits.
    pub too_large: bool,
}

impl From<JsonError> for Refused {
    fn from(error: JsonError) -> Self {
        Self { too_large: matches!(error, JsonError::TooDense), ..Self::because(error.to_string()) }
    }
}

impl Refused {
    pub fn because(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into(), spans: 0, too_large: false }
    }

    pub(crate) fn too_many_bytes() -> Self {
        let cause = format!("the document is larger than the limit of {} MiB", DOCUMENT_BYTES >> 20);
        Self { too_large: true, ..Self::because(cause) }
    }

    pub(crate) fn too_many_steps() -> Self {
        let (millions, thousands, ones) = (STEPS / 1_000_000, STEPS / 1000 % 1000, STEPS % 1000);
        let cause = format!("the execution has more than the limit of {millions},{thousands:03},{ones:03} steps");
        Self { too_large: true, ..Self::because(cause) }
    }

    fn unreadable(error: &io::Error) -> Self {
        Self::because(match error.kind() {
            io::ErrorKind::UnexpectedEof => "the input is cut short".to_owned(),
            _ => format!("the rest of the input cannot be read: {error}"),
        })
    }

    fn at(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }
}

/// A platform's own JSON that is known by its fields.
pub struct Shape {
    pub fits: fn(&Map<String, Value>) -> bool,
    pub read: fn(Map<String, Value>) -> Result<Vec<Execution>, String>,
}

/// A platform's own JSON as a user has described it.
pub trait Mapping {
    fn executions(&self, document: Value) -> Vec<Result<Execution, Refused>>;
}

/// Streams the documents of `input`. With a `mapping`, that is the only format.
pub fn read<'a>(
    input: impl Read + 'a,
    shapes: &'a [Shape],
    mapping: Option<&'a dyn Mapping>,
) -> impl Iterator<Item = Result<Document, Refused>> + 'a {
    let requests = |frames: Frames<'a>| frames.map(|request| framed(&request?));
    let decoded: Box<dyn Iterator<Item = Result<Decoded, Refused>>> = match detect::detect(Box::new(input)) {
        Ok(Content::Text(_, text)) if mapping.is_some() => Box::new(texts(Splitter::new(text), shapes, mapping)),
        Ok(_) if mapping.is_some() => Box::new(once(Err(Refused::because(NOT_JSON)))),
        Ok(Content::Text(head, text)) => any_text(head, text, shapes),
        Ok(Content::Protobuf(input)) => Box::new(requests(Frames::new(input, false))),
        Ok(Content::Framed(input)) => Box::new(requests(Frames::new(input, true))),
        Err(refused) => Box::new(once(Err(refused))),
    };
    let mut guesses = HashSet::new();
    decoded.flat_map(move |decoded| match decoded {
        Ok((document, refused)) => once(Ok(document)).chain(refused.into_iter().map(Err)).collect(),
        Err(refused) if foreign::is_guess(&refused) && !guesses.insert(refused.cause.clone()) => Vec::new(),
        Err(refused) => vec![Err(refused)],
    })
}

/// A request in protobuf, or one in JSON that the Collector has compressed.
fn framed(request: &[u8]) -> Result<Decoded, Refused> {
    let encoding = if request.starts_with(b"{") { otlp::Encoding::Json } else { otlp::Encoding::Protobuf };
    otlp::decode_any(request, encoding)
}

fn any_text<'a>(
    head: Vec<u8>,
    text: Input<'a>,
    shapes: &'a [Shape],
) -> Box<dyn Iterator<Item = Result<Decoded, Refused>> + 'a> {
    let read = |record: Result<Record, Refused>| {
        record.map(|Record { line, bytes, value }| placed(line, bytes, saved::read(value)))
    };
    if console::is_output(&head) {
        return Box::new(console::Spans::new(text).map(read));
    }
    if !matches!(head.trim_ascii_start(), [b'{' | b'[', ..]) {
        if let Some(header) = table::header(&head) {
            return Box::new(table::Rows::new(text, header).map(read));
        }
        if let Some(refused) = foreign::by_text(&head) {
            return Box::new(once(Err(refused)));
        }
    }
    let explained =
        move |refused: Refused| if refused.cause == NOT_JSON { foreign::without_json(&head) } else { refused };
    Box::new(texts(Splitter::new(text), shapes, None).map(move |decoded| decoded.map_err(&explained)))
}

fn texts<'a>(
    mut splitter: Splitter<'a>,
    shapes: &'a [Shape],
    mapping: Option<&'a dyn Mapping>,
) -> impl Iterator<Item = Result<Decoded, Refused>> {
    let (mut said_something, mut other_signals) = (false, false);
    std::iter::from_fn(move || {
        while let Some(next) = splitter.next_document() {
            let decoded =
                next.and_then(|(line, text)| document(line, text, shapes, mapping).map_err(|refused| refused.at(line)));
            if let Some(decoded) = decoded.transpose() {
                said_something = true;
                return Some(decoded);
            }
            other_signals = true;
        }
        let cause = match (std::mem::replace(&mut said_something, true), other_signals, splitter.saw_json()) {
            (false, true, _) => "the input holds OpenTelemetry metrics, and no traces",
            (false, false, false) => "the input is empty",
            _ => return None,
        };
        Some(Err(Refused::because(cause)))
    })
}

/// `None` for another OpenTelemetry signal than traces and logs.
fn document(
    line: u64,
    text: &[u8],
    shapes: &[Shape],
    mapping: Option<&dyn Mapping>,
) -> Result<Option<Decoded>, Refused> {
    let mut fields = match json::parse_folding(text).map_err(|error| invalid(error, line))? {
        Value::Object(fields) => fields,
        mut other => {
            json::unfold([&mut other])?;
            let is_saved = mapping.is_none() && saved::fits(&other);
            let decoded = is_saved.then(|| placed(line, text.len(), saved::read(other)));
            return decoded.map(Some).ok_or_else(|| Refused::because("not a JSON object"));
        }
    };
    if let Some(mapping) = mapping {
        json::unfold_quoting(fields.values_mut())?;
        let (mut executions, mut refused) = (Vec::new(), Vec::new());
        for read in mapping.executions(fields.into()) {
            read.map_or_else(|one| refused.push(one), |one| executions.push(one));
        }
        return Ok(Some(placed(line, text.len(), (executions, refused))));
    }
    let could_be_own = fields.contains_key("id") && fields.contains_key("status");
    let read: Contents = match otlp::signal(&fields).filter(|_| !could_be_own) {
        Some(otlp::Signal::Traces) => otlp::from_json(fields, Some(Packed::default()))?,
        Some(otlp::Signal::Logs) => otlp::logs::from_json(fields)?.into(),
        Some(otlp::Signal::Other) => return Ok(None),
        None if could_be_own && OWN_KEYS.iter().any(|key| fields.contains_key(*key)) => {
            own::read_packing(fields)?.into()
        }
        None => match unfold_foreign(&mut fields, shapes) {
            Err(error) if !could_be_own || saved::is_record(&fields) => return Err(error.into()),
            Ok(()) if saved::is_record(&fields) => restored(saved::read(fields.into())),
            _ => match shapes.iter().find(|shape| !could_be_own && (shape.fits)(&fields)) {
                Some(shape) => restored(((shape.read)(fields).map_err(Refused::because)?, Vec::new())),
                None => doubtfully_own(fields)?.into(),
            },
        },
    };
    Ok(Some(read.placed(Some(line), text.len())))
}

fn placed(line: u64, bytes: usize, read: (Vec<Execution>, Vec<Refused>)) -> Decoded {
    restored(read).placed(Some(line), bytes)
}

/// For the readers of other tools' records and of platforms' own JSON.
fn unfold_foreign(fields: &mut Map<String, Value>, shapes: &[Shape]) -> Result<(), JsonError> {
    match saved::unfold(fields) {
        Err(_) if shapes.iter().any(|shape| (shape.fits)(fields)) => json::unfold_quoting(fields.values_mut()),
        outcome => outcome,
    }
}

/// What such a reader made of a document.
fn restored(mut read: (Vec<Execution>, Vec<Refused>)) -> Contents {
    read.0.iter_mut().for_each(dense::restore);
    read.into()
}

/// The own format needs only an `id` and a `status`, which much other JSON has too.
fn doubtfully_own(fields: Map<String, Value>) -> Result<(Execution, Packed), Refused> {
    const FEWEST_FOREIGN_KEYS: usize = 3;
    if let Some(refused) = foreign::by_keys(&fields) {
        return Err(refused);
    }
    let others: Vec<_> = fields.keys().filter(|key| *key != "id" && *key != "status").cloned().collect();
    let (mut execution, packed) = own::read_packing(fields)?;
    if others.len() >= FEWEST_FOREIGN_KEYS && others.iter().all(|key| execution.details.contains_key(key)) {
        let message =
            "Only `id` and `status` were understood, so this may be another tool's record. Import it with a mapping.";
        execution.diagnostics.push(Diagnostic {
            level: Level::Warning,
            code: None,
            message: message.to_owned(),
            step_id: None,
        });
    }
    Ok((execution, packed))
}

/// The parser counts lines from the document's start, and the reader from the file's.
fn invalid(error: JsonError, first_line: u64) -> Refused {
    if matches!(error, JsonError::TooDense) {
        return error.into();
    }
    let cause = error.to_string();
    Refused::because(match (&error, cause.rsplit_once(" at line ")) {
        (JsonError::Syntax(syntax), Some((what, _))) if syntax.line() > 1 => {
            format!("{what} at line {}, column {}", first_line + syntax.line() as u64 - 1, syntax.column())
        }
        (JsonError::Syntax(syntax), Some((what, _))) => format!("{what} at byte {} of the record", syntax.column()),
        _ => cause,
    })
}
