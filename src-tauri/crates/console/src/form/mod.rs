//! The form that asks for an answer to a JSON Schema, and what a run suggests for it.
//!
//! A form only helps to write the answer. Whether the answer fits is checked elsewhere, against the schema itself.

mod draw;
mod expects;
mod resolve;
mod suggest;

use serde_json::Value;
use watchdesk_model::marked;

use crate::view::{Form, FormValue};
pub use suggest::Suggester;

/// Why there is no form.
#[derive(Debug, Clone, Copy, thiserror::Error)]
enum Obstacle {
    #[error("it allows values of any type")]
    Untyped,
    #[error("it allows several shapes for one value")]
    Alternatives,
    #[error("it combines schemas, or has parts that depend on each other")]
    Combined,
    #[error("it does not name all the keys of an object")]
    OpenObject,
    #[error("it refers to a part that it does not hold")]
    Reference,
    #[error("it is nested too deep, or refers to itself")]
    TooDeep,
    #[error("it is too large")]
    TooLarge,
    #[error("it has a choice with no options")]
    NoOptions,
}

/// `schema` is marked text.
pub fn of(schema: &Value) -> Form {
    match draw::root(schema) {
        Ok(root) => Form::Drawn { root: Box::new(root) },
        Err(obstacle) => Form::Undrawable { reason: obstacle.to_string() },
    }
}

fn form_value(value: &Value, title: Option<&str>) -> FormValue {
    // Serialising leaves marks as they are, and a label needs no escapes.
    let json = value.to_string();
    let label =
        title.filter(|title| !title.trim().is_empty()).or(value.as_str().filter(|text| !text.trim().is_empty()));
    FormValue { label: marked::for_screen(label.unwrap_or(&json)).into(), json: marked::render(&json).into() }
}
