//! OpenTelemetry traces.

use crate::documents::{Document, Refused};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Protobuf,
    Json,
}

/// Reads one inflated request. `Err` means that it cannot be decoded; the list holds the spans that were refused.
pub fn decode(body: &[u8], _encoding: Encoding) -> Result<(Document, Vec<Refused>), Refused> {
    Ok((Document { line: None, bytes: body.len(), executions: Vec::new() }, Vec::new()))
}
