//! Helpers for the readers' tests.

use std::io::Write;

use serde_json::{Value, json};
use watchdesk_formats::documents::{self, Refused};
use watchdesk_formats::otlp::{self, Encoding};
use watchdesk_model::{Classification, Execution, Step};

pub const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../../tests/fixtures/{name}", std::env::var("CARGO_MANIFEST_DIR").unwrap())).unwrap()
}

pub fn read(input: impl AsRef<[u8]>) -> (Vec<Execution>, Vec<Refused>) {
    let (mut kept, mut refused) = (Vec::new(), Vec::new());
    for outcome in documents::read(input.as_ref(), &[], None) {
        match outcome {
            Ok(document) => kept.extend(document.executions),
            Err(one) => refused.push(one),
        }
    }
    (kept, refused)
}

#[track_caller]
pub fn clean(input: impl AsRef<[u8]>) -> Vec<Execution> {
    let (kept, refused) = read(input);
    assert!(refused.is_empty(), "{refused:?}");
    kept
}

#[track_caller]
pub fn only_refusal(input: impl AsRef<[u8]>) -> Refused {
    let (kept, mut refused) = read(input);
    assert_eq!((kept.len(), refused.len()), (0, 1), "{refused:?}");
    refused.remove(0)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn paths(classifications: &[Classification]) -> Vec<&str> {
    classifications.iter().map(|one| one.path.as_str()).collect()
}

/// OTLP attributes, in which an object or a list becomes JSON text.
pub fn attributes(plain: Value) -> Value {
    let any = |value: &Value| match value {
        Value::Number(_) => json!({"intValue": value}),
        Value::String(_) => json!({"stringValue": value}),
        _ => json!({"stringValue": value.to_string()}),
    };
    plain.as_object().unwrap().iter().map(|(key, value)| json!({"key": key, "value": any(value)})).collect()
}

/// Decodes one span, given the fields that differ from a bare root's.
pub fn decode_span(fields: Value) -> (Vec<Execution>, Vec<Refused>) {
    let mut span = json!({"traceId": TRACE, "spanId": "b7ad6b7169203331", "name": "work"});
    span.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let request = json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]});
    let (document, refused) = otlp::decode(request.to_string().as_bytes(), Encoding::Json).unwrap();
    (document.executions, refused)
}

pub fn step(fields: Value) -> Step {
    decode_span(fields).0.remove(0).steps.remove(0)
}

pub fn step_with(plain: Value) -> Step {
    step(json!({"attributes": attributes(plain)}))
}
