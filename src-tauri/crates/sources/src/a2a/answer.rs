//! An answer as a message's part, and what became of it.

use serde_json::{Number, Value, json};

use super::card::Binding;
use super::wire::Task;
use crate::Delivery;

const INEXACT: &str = "A2A carries the numbers in JSON as doubles, and one in this answer has too many digits to \
    arrive unchanged. Put it in quotes, or send the answer as text.";
const NOT_AN_OBJECT: &str = "A2A 0.3 takes JSON only as an object. Put the answer in one, or send it as text.";

/// The error says why the answer cannot be sent as it is.
pub fn part(answer: &Value, binding: Binding) -> Result<Value, &'static str> {
    let is_legacy = binding == Binding::Legacy;
    let kind = match answer {
        Value::String(_) => "text",
        _ if !survives(answer) => return Err(INEXACT),
        _ if is_legacy && !answer.is_object() => return Err(NOT_AN_OBJECT),
        _ => "data",
    };
    Ok(if is_legacy { json!({"kind": kind, kind: answer}) } else { json!({kind: answer}) })
}

fn survives(value: &Value) -> bool {
    match value {
        Value::Number(number) => fits_a_double(number),
        Value::Array(items) => items.iter().all(survives),
        Value::Object(fields) => fields.values().all(survives),
        _ => true,
    }
}

/// Whether it reads the same after being a double. A whole number must be exact, since agents turn it into an integer.
fn fits_a_double(number: &Number) -> bool {
    fn significant(text: &str) -> String {
        let digits: String =
            text.chars().take_while(|c| !matches!(c, 'e' | 'E')).filter(char::is_ascii_digit).collect();
        digits.trim_matches('0').to_owned()
    }
    let Some(double) = number.as_f64().filter(|double| double.is_finite()) else { return false };
    let arrives = if double.fract() == 0.0 { format!("{double:.0}") } else { format!("{double:e}") };
    significant(&arrives) == significant(number.as_str())
}

/// An answer cannot name its question, so the first caller's message after the question is the one that it got.
pub fn delivery(task: &Task, key: &str, decision_id: &str) -> Delivery {
    let mut after_question = task.history.iter().skip_while(|message| message.message_id != key).skip(1);
    match after_question.find(|message| message.is_callers()) {
        Some(first) if first.message_id != decision_id => Delivery::Overtaken,
        _ if task.history.iter().any(|message| message.message_id == decision_id) => Delivery::Arrived,
        _ => Delivery::NotFound,
    }
}
