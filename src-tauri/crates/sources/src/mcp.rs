//! A connection to an MCP server over streamable HTTP, in whichever era the server speaks.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ErrorCode, ErrorData, Implementation,
    JsonObject, ProtocolVersion, Tool,
};
use rmcp::service::{ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::common::client_side_sse::NeverRetry;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use watchdesk_formats::json;
use watchdesk_model::limits::DOCUMENT_BYTES;
use watchdesk_model::source::SourceErrorKind;

use crate::SourceError;
use crate::http::{Failed, Http};

/// As long as a whole HTTP read may take.
pub const PATIENCE: Duration = Duration::from_secs(80);

pub struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    http: Http,
}

pub struct ToolAnswer {
    pub value: Value,
    /// The tool says that it failed, which it may have done after acting.
    pub is_error: bool,
}

impl Connection {
    /// With `once`, no call is ever sent twice, not even by the HTTP client after a dropped connection.
    pub async fn open(http: &Http, once: bool) -> Result<Self, SourceError> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(http.address().as_str());
        config.reinit_on_expired_session = false;
        config.retry_config = Arc::new(NeverRetry::default());
        (config.max_sse_event_size, config.max_json_response_size) = (DOCUMENT_BYTES, DOCUMENT_BYTES);
        let transport = StreamableHttpClientTransport::with_client(http.lend(once), config);
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let us = Implementation::new("watchdesk", env!("CARGO_PKG_VERSION"));
        let opening = ClientConfig::new(ClientCapabilities::default(), us).serve_with_lifecycle(transport, lifecycle);
        http.spend().await;
        let opened = tokio::time::timeout(PATIENCE, opening).await.map_err(|_| timed_out())?;
        let service = opened.map_err(|error| unopened(http, &error))?;
        service.set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(Self { service, http: http.clone() })
    }

    pub async fn tools(&self) -> Result<Vec<Tool>, SourceError> {
        self.http.spend().await;
        let listed = tokio::time::timeout(PATIENCE, self.service.list_all_tools()).await.map_err(|_| timed_out())?;
        listed.map_err(|error| self.failed(&error).cause())
    }

    /// One round: a tool that asks a question back gets no answer.
    pub async fn call(&self, tool: &str, arguments: JsonObject, patience: Duration) -> Result<ToolAnswer, Failed> {
        self.http.spend().await;
        let call = self.service.call_tool_once(CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments));
        match tokio::time::timeout(patience, call).await {
            Ok(Ok(CallToolResponse::Complete(result))) => {
                Ok(ToolAnswer { is_error: result.is_error == Some(true), value: answer(json!(result)) })
            }
            Ok(Ok(_)) => Err(Failed::Unknown(protocol("The tool asked for more input, or became a task."))),
            Ok(Err(error)) => Err(self.failed(&error)),
            Err(_) => Err(Failed::Unknown(timed_out())),
        }
    }

    fn failed(&self, error: &ServiceError) -> Failed {
        // Not INVALID_PARAMS: servers also give that after the tool has run, for a result that misses its schema.
        let unread = [ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND];
        match error {
            ServiceError::McpError(error) if unread.contains(&error.code) => Failed::NoEffect(refused(error)),
            ServiceError::McpError(error) => Failed::Unknown(refused(error)),
            ServiceError::TransportSend(error) => transport(&self.http, error),
            ServiceError::TransportClosed => Failed::Unknown(SourceError::new(
                SourceErrorKind::Connection,
                "The connection to the MCP server broke off.",
            )),
            _ => Failed::Unknown(protocol("The MCP server's answer cannot be read.")),
        }
    }
}

/// The JSON that a tool's result holds: its structured content, or else its text. Prose becomes `{"text": ...}`.
pub fn answer(mut result: Value) -> Value {
    let opened = |text: &str| json::embedded(text).filter(|_| json::looks_structured(text));
    if let Some(structured) = result.get_mut("structuredContent").map(Value::take).filter(|value| !value.is_null()) {
        // The Python SDK wraps a tool's text in this way.
        let wrapped = structured.as_object().filter(|all| all.len() == 1).and_then(|all| all.get("result")?.as_str());
        return wrapped.and_then(opened).unwrap_or(structured);
    }
    let texts: Vec<_> =
        result["content"].as_array().into_iter().flatten().filter_map(|one| one["text"].as_str()).collect();
    let mut documents: Vec<_> = texts.iter().filter_map(|text| opened(text)).collect();
    match documents.len() {
        0 => json!({"text": texts.join("\n")}),
        1 => documents.remove(0),
        _ => documents.into(),
    }
}

fn protocol(message: impl Into<String>) -> SourceError {
    SourceError::new(SourceErrorKind::Protocol, message)
}

fn timed_out() -> SourceError {
    SourceError::new(SourceErrorKind::Timeout, "The MCP server did not answer in time.")
}

/// The server's own message may quote a value.
fn refused(error: &ErrorData) -> SourceError {
    protocol(format!("The MCP server answered with error {}. Check the tool's name and arguments.", error.code.0))
}

fn not_mcp() -> SourceError {
    protocol("The address does not answer as an MCP server on streamable HTTP. It often ends in /mcp.")
}

fn unopened(http: &Http, error: &ClientInitializeError) -> SourceError {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => unopened(http, fallback),
        ClientInitializeError::TransportError { error, .. } => match transport(http, error).cause() {
            SourceError { status: Some(400 | 404 | 405), .. } => not_mcp(),
            cause => cause,
        },
        _ => not_mcp(),
    }
}

fn transport(http: &Http, error: &DynamicTransportError) -> Failed {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => http.unanswered(error),
        Some(StreamableHttpError::AuthRequired(_)) => http.refusal(401, None),
        Some(StreamableHttpError::InsufficientScope(_)) => http.refusal(403, None),
        Some(StreamableHttpError::HttpStatus(error)) => http.refusal(error.status, error.retry_after.as_deref()),
        Some(StreamableHttpError::SessionExpired) => {
            Failed::NoEffect(SourceError::new(SourceErrorKind::Connection, "The MCP server ended the session."))
        }
        // rmcp gives any other status only as text, as in "HTTP 401 Unauthorized: ...".
        Some(StreamableHttpError::UnexpectedServerResponse(text)) => {
            let status = text.strip_prefix("HTTP ").and_then(|rest| rest.get(..3)?.parse().ok());
            status.map_or_else(|| Failed::Unknown(not_mcp()), |status| http.refusal(status, None))
        }
        Some(StreamableHttpError::ResponseBodyTooLarge { .. }) => Failed::Unknown(protocol(format!(
            "The MCP server's answer is past the limit of {} MiB.",
            DOCUMENT_BYTES >> 20
        ))),
        Some(StreamableHttpError::UnexpectedContentType(_)) => Failed::Unknown(not_mcp()),
        _ => Failed::Unknown(SourceError::new(
            SourceErrorKind::Connection,
            "The connection to the MCP server broke off.",
        )),
    }
}
