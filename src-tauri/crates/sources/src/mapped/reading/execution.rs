//! Turns a platform's record into a document of the own format, and reads that.

use serde_json::Value;
use watchdesk_formats::documents::Refused;
use watchdesk_formats::own;
use watchdesk_model::Execution;

use super::reader::Reader;
use crate::mapped::syntax::{Field, Mapping, Rule, Spot};

pub fn execution(mapping: &Mapping, record: &Value) -> Result<Execution, Refused> {
    read_execution(&mut Reader::new(&mapping.words), mapping, record)
}

pub fn read_execution(reader: &mut Reader, mapping: &Mapping, record: &Value) -> Result<Execution, Refused> {
    let top = Spot::top(record);
    for (pointer, class) in &mapping.protect {
        reader.protection.guard(pointer.path.clone(), *class);
        if let Some(report) = &mut reader.report {
            report.protected(pointer, &top);
        }
    }
    let mut document = reader.object(&mapping.execution, &top);
    let is_needed = |field: &&Field| ["id", "status"].contains(&field.key.as_str());
    let is_blank = |field: &&Field| document.get(&field.key).is_none_or(|value| value == "");
    if let Some(field) = mapping.execution.iter().filter(is_needed).find(is_blank) {
        return Err(Refused::because(unmatched(field)));
    }
    reader.protection.keep_unmapped(&mut document, &top);
    let read = reader.protection.apply(&mut document).map_err(Refused::because).and_then(|()| own::read(document));
    read.map_err(|refused| Refused { cause: located(refused.cause, &mapping.execution), ..refused })
}

pub fn unmatched(field: &Field) -> String {
    let pointers: Vec<_> = field.rule.pointers().iter().map(ToString::to_string).collect();
    format!("there is no `{}` at {} (line {} of the mapping)", field.key, pointers.join(" or "), field.line)
}

/// The own format's reader names its field in backticks. This adds the line that maps it.
pub fn located(cause: String, fields: &[Field]) -> String {
    let of_steps = fields.iter().filter(|field| field.key == "steps").flat_map(|field| match &field.rule {
        Rule::Lists(lists) => lists.iter().flat_map(|each| &each.fields).collect(),
        _ => Vec::new(),
    });
    let named = cause.split('`').nth(1);
    let candidates = fields.iter().filter(|_| !cause.starts_with("step ")).chain(of_steps);
    let lines: Vec<_> = candidates.filter(|field| Some(field.key.as_str()) == named).map(|field| field.line).collect();
    match lines.first() {
        Some(line) => format!("{cause} (line {line} of the mapping)"),
        None => cause,
    }
}
