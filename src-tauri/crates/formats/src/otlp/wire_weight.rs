//! Weighs a protobuf message before it is decoded. An empty one inside it has two bytes on the wire.

use watchdesk_model::limits;

use super::span::check_events;
use super::wire_protobuf::each;
use crate::json::JsonError;

/// What one message takes, decoded and then as JSON.
const MESSAGE_WEIGHT: usize = 150;
/// No shorter message can pass a limit.
pub const SHORT_BYTES: usize = 128 << 10;
/// A longer array is gathered as text, in which its short items take what they do on the wire.
const LONG_ARRAY_BYTES: usize = 512 << 10;
/// prost refuses deeper ones.
const DEEPEST: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Resource,
    Entity,
    Scope,
    Span,
    Event,
    Link,
    LogRecord,
    KeyValue,
    AnyValue,
    Values,
    KeyValues,
    Text,
}

impl Shape {
    /// The tags of the fields that can repeat, or hold one that can.
    fn inside(self) -> &'static [(u32, Self)] {
        match self {
            Self::Resource => &[(1, Self::KeyValue), (3, Self::Entity)],
            Self::Entity => &[(3, Self::Text), (4, Self::Text)],
            Self::Scope | Self::Event => &[(3, Self::KeyValue)],
            Self::Span => &[(9, Self::KeyValue), (11, Self::Event), (13, Self::Link)],
            Self::Link => &[(4, Self::KeyValue)],
            Self::LogRecord => &[(5, Self::AnyValue), (6, Self::KeyValue)],
            Self::KeyValue => &[(2, Self::AnyValue)],
            Self::AnyValue => &[(5, Self::Values), (6, Self::KeyValues)],
            Self::Values => &[(1, Self::AnyValue)],
            Self::KeyValues => &[(1, Self::KeyValue)],
            Self::Text => &[],
        }
    }
}

/// What has been met of one message, which may come in pieces.
#[derive(Default)]
pub struct Scale {
    bytes: usize,
    messages: usize,
    events: usize,
}

impl Scale {
    pub fn add(&mut self, message: &[u8], shape: Shape) -> Result<(), String> {
        self.bytes += message.len();
        self.count(message, shape, 0)
    }

    fn count(&mut self, message: &[u8], shape: Shape, depth: usize) -> Result<(), String> {
        self.messages += 1;
        self.events += usize::from(shape == Shape::Event || shape == Shape::Link);
        check_events(self.events)?;
        check_density(self.messages, self.bytes)?;
        let is_gathered = shape == Shape::Values && message.len() > LONG_ARRAY_BYTES;
        let mut inside = |field: &[u8], shape| match field.len() {
            1..=SHORT_BYTES if is_gathered => Ok(()),
            _ => self.count(field, shape, depth + 1),
        };
        let mut fields = shape.inside().iter().filter(|_| depth < DEEPEST);
        fields.try_for_each(|(tag, inner)| each(message, *tag, |field| inside(field, *inner)))
    }
}

pub fn check_density(messages: usize, bytes: usize) -> Result<(), String> {
    if messages * MESSAGE_WEIGHT > limits::weight_for(bytes) { Err(JsonError::TooDense.to_string()) } else { Ok(()) }
}
