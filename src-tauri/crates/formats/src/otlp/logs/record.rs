//! A log record as either encoding gives it, and what a convention makes of it.

use serde_json::Value;
use watchdesk_model::Timestamp;
use watchdesk_model::logs::LogPart;

use crate::otlp::span::{Attributes, Span};

#[derive(Default)]
pub struct Record {
    pub trace_id: Vec<u8>,
    pub span_id: Vec<u8>,
    /// The event's name, or nothing for a line of text.
    pub name: String,
    pub nanos: u64,
    pub observed_nanos: u64,
    pub severity: String,
    pub body: Value,
    pub attributes: Attributes,
}

impl Record {
    /// Takes the name and the time from wherever the sender put them.
    pub fn completed(mut self) -> Self {
        // The attribute is the older place. Where both are set, a logging bridge has filled the field.
        if let Some(name) = self.attributes.first_text(&["event.name"]) {
            self.attributes.0.shift_remove("event.name");
            self.name = name;
        }
        if self.nanos == 0 {
            let stated = self.attributes.text("event.timestamp").and_then(|text| text.parse::<Timestamp>().ok());
            let stated = stated.and_then(|time| u64::try_from(time.micros()).ok()?.checked_mul(1000));
            self.nanos = stated.unwrap_or(self.observed_nanos);
        }
        self
    }
}

/// The step that a record belongs to.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// The span that it names.
    #[default]
    Span,
    /// A step with this id. One that ends in a dash gets the record's digest.
    Made(&'static str),
    /// It is left out.
    None,
}

/// What a record says about its step. What is left in the record becomes the step's event.
#[derive(Default)]
pub struct Reading {
    pub part: LogPart,
    pub target: Target,
    /// As much of the span as the record tells.
    pub span: Span,
    pub input: Option<Value>,
    pub output: Option<Value>,
}
