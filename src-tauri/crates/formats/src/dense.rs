//! Carries dense data, such as a long list of numbers, through readers that know no [folds](folded).
//!
//! In JSON that is too dense to parse, each such list is *quoted*: it becomes a string with its text, which a reader
//! moves like any other. [`restore`] makes a fold of it again. Where that is not done it stays JSON in a string.

use std::borrow::Cow;

use serde_json::Value;
use watchdesk_model::limits::WEIGHT_PER_BYTE;
use watchdesk_model::{Execution, folded, weight};

/// White space, so that the string is JSON still.
const QUOTED: &str = "\t\r \n\n \r\t\t\n \r";
/// Whatever a reader goes into, such as a message or a step, is longer than this on average.
const SMALL_ITEM: usize = 64;

/// `json` must be valid, and within the limit on nesting. Its outermost level stays.
pub(crate) fn quote_inside(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    write_inside(json, &mut out);
    out
}

/// The same for a value that may be dense data itself.
pub(crate) fn quote(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    write(json, &mut out);
    out
}

fn write(json: &str, out: &mut String) {
    let has_objects = || weight::outside_strings(json).any(|(_, byte)| byte == b'{');
    if !folded::is_long(json) || weight::of_text(json) <= json.len() * WEIGHT_PER_BYTE {
        *out += json;
    } else if !has_objects() || json.len() < folded::children(json).count() * SMALL_ITEM {
        *out += &Value::from([QUOTED, json].concat()).to_string();
    } else {
        write_inside(json, out);
    }
}

fn write_inside(json: &str, out: &mut String) {
    let mut from = 0;
    for child in folded::children(json).filter(|child| folded::is_long(child.json)) {
        let start = child.json.as_ptr().addr() - json.as_ptr().addr();
        *out += &json[from..start];
        write(child.json, out);
        from = start + child.json.len();
    }
    *out += &json[from..];
}

/// In the fields that may hold folds.
pub fn restore(run: &mut Execution) {
    let of_steps = run
        .steps
        .iter_mut()
        .flat_map(|step| step.input.iter_mut().chain(&mut step.output).chain(step.attributes.values_mut()));
    run.input.iter_mut().chain(&mut run.output).chain(run.details.values_mut()).chain(of_steps).for_each(restore_in);
}

pub(crate) fn restore_in(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Some(fold) = text.strip_prefix(QUOTED).and_then(crate::json::as_fold) {
                *value = fold;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(restore_in),
        Value::Object(fields) => fields.values_mut().for_each(restore_in),
        _ => {}
    }
}

fn has_quoted(value: &Value) -> bool {
    match value {
        Value::String(text) => text.starts_with(QUOTED),
        Value::Array(items) => items.iter().any(has_quoted),
        Value::Object(fields) => fields.values().any(has_quoted),
        _ => false,
    }
}

/// What goes back to a source, such as a run's settings, as the JSON that it came as.
pub struct Restored<'a>(pub &'a Value);

impl serde::Serialize for Restored<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut value = Cow::Borrowed(self.0);
        if has_quoted(&value) {
            restore_in(value.to_mut());
        }
        folded::Unfolding(&value).serialize(out)
    }
}
