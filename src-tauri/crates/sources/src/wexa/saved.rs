//! An answer that someone saved: the REST envelope, an MCP result around it, or the bare result that an SDK gives.

use serde_json::Value;
use watchdesk_formats::json;
use watchdesk_model::Execution;

use super::execution::fetched;
use super::wire::{Listing, Record};

const NO_EXECUTION: &str = "this Wexa answer holds no execution; save the answer of get-execution";

pub fn is_saved(fields: &Record) -> bool {
    let is_held = fields.get("approval").is_some_and(|held| held.get("approval_id").is_some());
    let is_tool_result = fields.get("content").is_some_and(|content| content[0].get("type").is_some());
    let is_wrapped = fields.get("result").is_some_and(|result| result.as_object().is_some_and(is_saved));
    let has_own_key = ["execution_id", "lifecycle_id", "error_description"].iter().any(|key| fields.contains_key(*key));
    has_own_key || is_held || is_tool_result || is_wrapped
}

/// No error quotes the file.
pub fn read_saved(mut fields: Record) -> Result<Vec<Execution>, String> {
    if fields.contains_key("execution_id") {
        let read = fetched(fields, None).map_err(|key| format!("this Wexa execution's `{key}` is missing or not text"));
        return Ok(vec![read?.execution]);
    }
    if fields.get("isError") == Some(&Value::Bool(true)) || fields.get("error").is_some_and(|error| !error.is_null()) {
        return Err("this is the saved answer of a call that failed, and holds no execution".to_owned());
    }
    if fields.get("approval").is_some_and(Value::is_object) {
        return Err("this is Wexa's answer that a call is held for approval, and holds no execution".to_owned());
    }
    if let Some(Value::Array(parts)) = fields.get("content") {
        let mut texts = parts.iter().filter_map(|part| json::embedded(part["text"].as_str()?));
        return match texts.find(|inner| inner.as_object().is_some_and(is_saved)) {
            Some(Value::Object(inner)) => read_saved(inner),
            _ => Err("this MCP result's text is not the whole JSON of a Wexa execution".to_owned()),
        };
    }
    match fields.shift_remove("result").unwrap_or_default() {
        Value::Object(result) if is_saved(&result) => read_saved(result),
        result => {
            let rows =
                Listing::of(&result).map(|list| list.rows).filter(|rows| !rows.is_empty()).ok_or(NO_EXECUTION)?;
            rows.into_iter().map(|row| read_saved(row.clone())).collect::<Result<Vec<_>, _>>().map(|all| all.concat())
        }
    }
}
