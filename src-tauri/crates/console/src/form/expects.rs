//! A field's format and limits, in words.

use super::resolve::Resolved;
use crate::view::Control;

pub fn expects(schema: &Resolved, control: &Control) -> Option<String> {
    let counted = |least, most, unit| counted(schema.count(least), schema.count(most), unit);
    let parts = match control {
        Control::Text { .. } | Control::Password => vec![
            schema.text("format").and_then(format),
            counted("minLength", "maxLength", "character"),
            schema.text("pattern").map(|pattern| format!("matching {pattern}")),
        ],
        Control::Number { integer, .. } => number(schema, *integer),
        Control::Several { .. } => vec![counted("minItems", "maxItems", "choice")],
        Control::List { .. } => vec![counted("minItems", "maxItems", "item")],
        Control::Boolean | Control::One { .. } | Control::Object { .. } => Vec::new(),
    };
    let words = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let mut letters = words.chars();
    Some(letters.next()?.to_uppercase().chain(letters).collect())
}

fn format(name: &str) -> Option<String> {
    Some(match name {
        "password" => return None,
        "email" => "an email address".into(),
        "uri" => "an address with its scheme, such as https://".into(),
        "date" => "a date, as YYYY-MM-DD".into(),
        "date-time" => "a date and time with its zone, such as 2026-03-10T14:30:00Z".into(),
        "time" => "a time with its zone, such as 14:30:00Z".into(),
        "uuid" => "a UUID".into(),
        other => format!("in the format {other}"),
    })
}

fn number(schema: &Resolved, integer: bool) -> Vec<Option<String>> {
    let get = |keyword| schema.get(keyword).filter(|limit| limit.is_number());
    let limit = |keyword, words| get(keyword).map(|limit| format!("{words} {limit}"));
    let kind = if integer { "a whole number" } else { "a number" };
    let mut parts = match (get("minimum"), get("maximum")) {
        (Some(least), Some(most)) => vec![Some(format!("{kind} from {least} to {most}"))],
        _ => vec![Some(kind.to_owned()), limit("minimum", "at least"), limit("maximum", "at most")],
    };
    parts.extend([
        limit("exclusiveMinimum", "above"),
        limit("exclusiveMaximum", "below"),
        limit("multipleOf", "in steps of"),
    ]);
    parts
}

fn counted(least: Option<u32>, most: Option<u32>, unit: &str) -> Option<String> {
    let (words, last) = match (least.filter(|least| *least > 0), most) {
        (Some(least), Some(most)) if least == most => ("exactly".to_owned(), most),
        (Some(least), Some(most)) => (format!("{least} to"), most),
        (Some(least), None) => ("at least".to_owned(), least),
        (None, Some(most)) => ("at most".to_owned(), most),
        (None, None) => return None,
    };
    Some(format!("{words} {last} {unit}{}", if last == 1 { "" } else { "s" }))
}
