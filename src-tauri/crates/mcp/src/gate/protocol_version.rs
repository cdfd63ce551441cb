//! What differs between the protocol's eras: legacy (up to 2025-11-25), with a handshake, and modern, without one.

use rmcp::model::{ErrorCode, ProtocolVersion};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::rpc::{Params, Reply, VERSION};

pub static MODERN: ProtocolVersion = ProtocolVersion::V_2026_07_28;
pub static LEGACY: ProtocolVersion = ProtocolVersion::LATEST_WITH_INITIALIZE;

pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const CLIENT: &str = "io.modelcontextprotocol/clientInfo";
pub const SERVER: &str = "io.modelcontextprotocol/serverInfo";
pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
const CACHEABLE: [&str; 6] =
    ["server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read"];
const LEGACY_ONLY: [&str; 4] = ["ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    Legacy,
    Modern,
}

impl Era {
    pub fn of(params: &Params) -> Self {
        if version(params).is_some() { Self::Modern } else { Self::Legacy }
    }
}

pub fn meta<'a>(params: &'a Params, key: &str) -> Option<&'a Value> {
    params.get("_meta")?.get(key)
}

pub fn set_meta(params: &mut Params, key: &str, value: Value) {
    let meta = params.entry("_meta").or_insert(Value::Null);
    if !meta.is_object() {
        *meta = json!({});
    }
    meta[key] = value;
}

pub fn version(params: &Params) -> Option<&Value> {
    meta(params, VERSION)
}

/// Checks a modern request. The gate stands for a modern server, whatever the real one would let pass.
pub fn check(method: &str, params: &Params) -> Result<(), Reply> {
    let Some(requested) = version(params) else { return Ok(()) };
    // A later revision may have ways to run a tool that the gate does not know.
    if requested != MODERN.as_str() {
        let data = Some(json!({"supported": [MODERN, LEGACY], "requested": requested}));
        return Err(Reply::error_with(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version", data));
    }
    if !meta(params, CAPABILITIES).is_some_and(Value::is_object) {
        return Err(Reply::error(ErrorCode::INVALID_PARAMS, &format!("`_meta` must have the object `{CAPABILITIES}`")));
    }
    if LEGACY_ONLY.contains(&method) {
        return Err(Reply::error(ErrorCode::METHOD_NOT_FOUND, "Method not found"));
    }
    Ok(())
}

/// The revision that `initialize` asks for if the gate knows it, and otherwise the latest that has a handshake.
pub fn known_or_latest(params: &Params) -> &'static str {
    let asked = params.get("protocolVersion").and_then(Value::as_str);
    let known: &'static [ProtocolVersion] = ProtocolVersion::KNOWN_VERSIONS;
    let found = known.iter().map(ProtocolVersion::as_str).find(|known| Some(*known) == asked);
    found.filter(|found| *found < LEGACY.as_str()).unwrap_or(LEGACY.as_str())
}

/// The agent's capabilities as the server is told them. The gate takes the questions, and never as tasks.
pub fn with_questions(capabilities: &Value) -> Value {
    let mut capabilities = if capabilities.is_object() { capabilities.clone() } else { json!({}) };
    capabilities["elicitation"] = json!({"form": {}, "url": {}});
    if let Some(Value::Object(as_tasks)) = capabilities.pointer_mut("/tasks/requests") {
        as_tasks.shift_remove("elicitation");
    }
    capabilities
}

/// A modern request's own word on its client holds; otherwise the connection's.
pub fn modernise(params: &mut Params, client: &Value, capabilities: &Value) {
    let capabilities = with_questions(meta(params, CAPABILITIES).unwrap_or(capabilities));
    set_meta(params, VERSION, MODERN.as_str().into());
    set_meta(params, CAPABILITIES, capabilities);
    if meta(params, CLIENT).is_none() {
        set_meta(params, CLIENT, client.clone());
    }
}

pub fn strip_envelope(params: &mut Params) {
    let Some(Value::Object(meta)) = params.get_mut("_meta") else { return };
    meta.retain(|key, _| ![VERSION, CAPABILITIES, CLIENT, LOG_LEVEL].contains(&key.as_str()));
    if meta.is_empty() {
        params.shift_remove("_meta");
    }
}

/// Adds what a modern agent requires of a result, and leaves the rest of its text alone.
pub fn completed(method: &str, mut reply: Reply) -> Reply {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Present {
        result_type: Option<IgnoredAny>,
        ttl_ms: Option<IgnoredAny>,
        cache_scope: Option<IgnoredAny>,
    }
    let Some(inside) = reply.text.strip_prefix('{').filter(|_| !reply.is_error) else { return reply };
    let Some(Present { result_type: None, ttl_ms, cache_scope }) = reply.peek() else { return reply };
    let cacheable = CACHEABLE.contains(&method);
    let ttl = if cacheable && ttl_ms.is_none() { r#","ttlMs":0"# } else { "" };
    let scope = if cacheable && cache_scope.is_none() { r#","cacheScope":"private""# } else { "" };
    let comma = if inside.trim_start().starts_with('}') { "" } else { "," };
    reply.text = format!(r#"{{"resultType":"complete"{ttl}{scope}{comma}{inside}"#);
    reply
}
