//! Decodes a protobuf message only if that stays within the limits. An empty one inside it has two bytes on the wire.

use prost::Message;
use watchdesk_model::limits;

use super::span::check_events;
use super::wire_protobuf::each;
use crate::json::JsonError;

/// What one message takes, decoded and then as JSON.
const MESSAGE_WEIGHT: usize = 150;
/// No shorter message can pass a limit.
pub const SHORT_BYTES: usize = 128 << 10;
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
        if self.messages * MESSAGE_WEIGHT > limits::weight_for(self.bytes) {
            return Err(JsonError::TooDense.to_string());
        }
        let mut fields = shape.inside().iter().filter(|_| depth < DEEPEST);
        fields.try_for_each(|(tag, inner)| each(message, *tag, |field| self.count(field, *inner, depth + 1)))
    }
}

pub fn decode<M: Message + Default>(message: &[u8], shape: Shape) -> Result<M, String> {
    if message.len() > SHORT_BYTES {
        Scale::default().add(message, shape)?;
    }
    M::decode(message).map_err(|error| error.to_string())
}
