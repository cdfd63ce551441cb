//! The headers in which a modern request over HTTP repeats parts of its body.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::transport::common::http_header::{
    BASE64_HEADER_PREFIX, BASE64_HEADER_SUFFIX, HEADER_MCP_METHOD, HEADER_MCP_NAME, HEADER_MCP_PARAM_PREFIX,
    HEADER_MCP_PROTOCOL_VERSION,
};
use serde_json::Value;

use super::Request;
use crate::gate::protocol_version;
use crate::rpc::CALL_TOOL;

pub type Headers = Vec<(String, String)>;

/// `None` for a legacy request.
pub fn of(Request { method, params, schema, .. }: &Request) -> Option<Headers> {
    let mut headers = Headers::new();
    add(&mut headers, HEADER_MCP_PROTOCOL_VERSION, protocol_version::version(params)?);
    add(&mut headers, HEADER_MCP_METHOD, &Value::from(*method));
    let named_by = match *method {
        CALL_TOOL | "prompts/get" => params.get("name"),
        "resources/read" => params.get("uri"),
        _ if method.starts_with("tasks/") => params.get("taskId"),
        _ => None,
    };
    add(&mut headers, HEADER_MCP_NAME, named_by.unwrap_or_default());
    add_arguments(&mut headers, schema, params.get("arguments").unwrap_or_default());
    Some(headers)
}

fn add_arguments(headers: &mut Headers, schema: &Value, arguments: &Value) {
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        if let Some(name) = property["x-mcp-header"].as_str() {
            add(headers, &format!("{HEADER_MCP_PARAM_PREFIX}{name}"), &arguments[key]);
        }
        add_arguments(headers, property, &arguments[key]);
    }
}

fn add(headers: &mut Headers, name: &str, value: &Value) {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => return,
    };
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !text.starts_with(BASE64_HEADER_PREFIX);
    let wrapped = |text| format!("{BASE64_HEADER_PREFIX}{}{BASE64_HEADER_SUFFIX}", BASE64_STANDARD.encode(text));
    headers.push((name.to_owned(), if is_plain { text } else { wrapped(text) }));
}
