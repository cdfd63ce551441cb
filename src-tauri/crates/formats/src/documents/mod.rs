//! Reads a file or a body in whichever format it is.

mod cursor;
mod detect;
mod frames;
mod split;

use std::io::{self, Read};

use serde_json::{Map, Value};
use watchdesk_model::Execution;
use watchdesk_model::limits::{DOCUMENT_BYTES, STEPS};

use self::detect::Content;
use self::frames::Frames;
use self::split::Splitter;
use crate::json::{self, JsonError};
use crate::{otlp, own};

const UNKNOWN_FORMAT: &str =
    "not in a known format: expected OTLP (protobuf or JSON), Watchdesk's own JSON or a Wexa execution's";

/// A document, and the spans that were left out of it.
type Decoded = (Document, Vec<Refused>);

/// What one document held.
#[derive(Debug)]
pub struct Document {
    pub line: Option<u64>,
    /// Its size, by which the caller cuts batches.
    pub bytes: usize,
    pub executions: Vec<Execution>,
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
    let requests = |frames: Frames<'a>| frames.map(|request| otlp::decode(&request?, otlp::Encoding::Protobuf));
    let decoded: Box<dyn Iterator<Item = Result<Decoded, Refused>>> = match detect::detect(Box::new(input)) {
        Ok(Content::Text(text)) => Box::new(texts(Splitter::new(text), shapes, mapping)),
        Ok(_) if mapping.is_some() => Box::new(std::iter::once(Err(Refused::because(UNKNOWN_FORMAT)))),
        Ok(Content::Protobuf(input)) => Box::new(requests(Frames::new(input, false))),
        Ok(Content::Framed(input)) => Box::new(requests(Frames::new(input, true))),
        Err(refused) => Box::new(std::iter::once(Err(refused))),
    };
    decoded.flat_map(move |decoded| match decoded {
        Err(refused) if mapping.is_some() && refused.cause == UNKNOWN_FORMAT => {
            vec![Err(Refused::because("not JSON, which is all that a mapping reads"))]
        }
        Ok((document, refused)) => std::iter::once(Ok(document)).chain(refused.into_iter().map(Err)).collect(),
        Err(refused) => vec![Err(refused)],
    })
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
            (false, true, _) => "the input holds OpenTelemetry logs or metrics, and no traces",
            (false, false, false) => "the input is empty",
            _ => return None,
        };
        Some(Err(Refused::because(cause)))
    })
}

/// `None` for another OpenTelemetry signal than traces.
fn document(
    line: u64,
    text: &[u8],
    shapes: &[Shape],
    mapping: Option<&dyn Mapping>,
) -> Result<Option<Decoded>, Refused> {
    let Value::Object(fields) = json::parse(text).map_err(|error| invalid(error, line))? else {
        return Err(Refused::because("not a JSON object"));
    };
    if let Some(mapping) = mapping {
        let (mut executions, mut refused) = (Vec::new(), Vec::new());
        for read in mapping.executions(fields.into()) {
            read.map_or_else(|one| refused.push(one.at(line)), |one| executions.push(one));
        }
        return Ok(Some((Document { line: Some(line), bytes: text.len(), executions }, refused)));
    }
    let is_own = fields.contains_key("id") && fields.contains_key("status");
    let (executions, refused) = match otlp::signal(&fields).filter(|_| !is_own) {
        Some(otlp::Signal::Traces) => otlp::from_json(fields)?,
        Some(otlp::Signal::Other) => return Ok(None),
        None => match shapes.iter().find(|shape| !is_own && (shape.fits)(&fields)) {
            Some(shape) => ((shape.read)(fields).map_err(Refused::because)?, Vec::new()),
            None => (vec![own::read(fields)?], Vec::new()),
        },
    };
    let refused = refused.into_iter().map(|refused| refused.at(line)).collect();
    Ok(Some((Document { line: Some(line), bytes: text.len(), executions }, refused)))
}

/// The parser counts lines from the document's start, and the reader from the file's.
fn invalid(error: JsonError, first_line: u64) -> Refused {
    let cause = error.to_string();
    Refused::because(match (&error, cause.rsplit_once(" at line ")) {
        (JsonError::Syntax(syntax), Some((what, _))) if syntax.line() > 1 => {
            format!("{what} at line {}, column {}", first_line + syntax.line() as u64 - 1, syntax.column())
        }
        (JsonError::Syntax(syntax), Some((what, _))) => format!("{what} at byte {} of the record", syntax.column()),
        _ => cause,
    })
}
