//! Reads a saved answer through a mapping.

use serde_json::Value;
use watchdesk_formats::documents::{self, Refused};
use watchdesk_model::Execution;

use super::reading::{self, Reader};
use super::syntax::{Mapping, Pointer, Spot};
use crate::mcp;

impl documents::Mapping for Mapping {
    /// The runs in one document: a run, an answer around one, a page of them, or any of these as a tool's result.
    fn executions(&self, document: Value) -> Vec<Result<Execution, Refused>> {
        let document = match unwrapped(document) {
            Ok(document) => document,
            Err(refused) => return vec![Err(refused)],
        };
        let top = Spot::top(&document);
        let inside = |pointer: &Pointer| {
            let is_there = pointer.find(&top).iter().any(|spot| spot.value.is_object() || spot.value.is_array());
            (!pointer.path.0.is_empty() && is_there).then(|| pointer.items(&top))
        };
        let is_run = || {
            let id = self.execution.iter().filter(|field| field.key == "id").map(std::slice::from_ref);
            id.into_iter().any(|id| !Reader::new(&self.words).object(id, &top).is_empty())
        };
        let records = (self.import.as_ref().and_then(inside))
            .or_else(|| inside(&self.get.as_ref()?.at))
            .or_else(|| inside(&self.levels.last().filter(|_| !is_run())?.listing.each))
            .unwrap_or_else(|| Pointer::default().items(&top));
        let several = records.len() > 1;
        let read = |(index, record): (usize, Spot)| {
            reading::execution(self, record.value).map_err(|refused| match several {
                true => Refused { cause: format!("run {}: {}", index + 1, refused.cause), ..refused },
                false => refused,
            })
        };
        records.into_iter().enumerate().map(read).collect()
    }
}

/// Takes the answer out of an MCP tool's result, with or without the JSON-RPC message around that.
fn unwrapped(mut document: Value) -> Result<Value, Refused> {
    if document.get("jsonrpc").is_some() {
        let result = document.get_mut("result").map(Value::take);
        document = result.ok_or_else(|| Refused::because("this JSON-RPC message holds no result"))?;
    }
    let is_result_key =
        |key: &String| ["content", "structuredContent", "isError", "resultType", "_meta"].contains(&&**key);
    match document.as_object().is_some_and(|all| !all.is_empty() && all.keys().all(is_result_key)) {
        true if document["isError"] == true => Err(Refused::because("this is a tool's error, and no run")),
        true => Ok(mcp::answer(document)),
        false => Ok(document),
    }
}
