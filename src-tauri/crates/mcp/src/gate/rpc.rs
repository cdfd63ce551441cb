//! JSON-RPC messages. What the gate need not read stays the text that it came as.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use parking_lot::Mutex;
use rmcp::model::ErrorCode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use watchdesk_console::relay::json;

pub const CANCELLED: &str = "notifications/cancelled";
pub const CALL_TOOL: &str = "tools/call";
pub const ELICIT: &str = "elicitation/create";

pub type Params = Map<String, Value>;

/// A result or an error object, as JSON text on one line.
#[derive(Debug, Clone)]
pub struct Reply {
    pub is_error: bool,
    pub text: String,
}

impl Reply {
    pub fn result(result: &Value) -> Self {
        Self { is_error: false, text: result.to_string() }
    }

    pub fn empty() -> Self {
        Self::result(&json!({}))
    }

    pub fn error(code: ErrorCode, message: &str) -> Self {
        Self::error_with(code, message, None)
    }

    pub fn error_with(code: ErrorCode, message: &str, data: Option<Value>) -> Self {
        let mut error = object([("code", code.0.into()), ("message", message.into())]);
        error.extend(data.map(|data| ("data".to_owned(), data)));
        Self { is_error: true, text: Value::Object(error).to_string() }
    }

    /// Null if it is past the limits on JSON.
    pub fn value(&self) -> Value {
        json::parse(self.text.as_bytes()).unwrap_or_default()
    }

    /// An error, or a tool's result that says it failed.
    pub fn is_failure(&self) -> bool {
        self.is_error || self.value()["isError"] == true
    }

    /// Reads the few fields that `T` names, and skips the rest.
    pub fn peek<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.text).ok()
    }

    pub fn line(&self, id: &Value) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{id},"{}":{}}}"#, if self.is_error { "error" } else { "result" }, self.text)
    }
}

pub enum Message<'a> {
    Request { id: Value, method: String, params: RawParams<'a> },
    Notification { method: String, params: RawParams<'a> },
    Response { id: Value, reply: Reply },
}

#[derive(Clone, Copy)]
pub struct RawParams<'a>(Option<&'a RawValue>);

impl RawParams<'_> {
    /// The error is the answer to give.
    pub fn read(self) -> Result<Params, Reply> {
        match self.0.map(|raw| json::parse(raw.get().as_bytes())) {
            None => Ok(Params::new()),
            Some(Ok(Value::Object(params))) => Ok(params),
            Some(Ok(_)) => Err(Reply::error(ErrorCode::INVALID_PARAMS, "`params` must be an object")),
            Some(Err(cause)) => Err(Reply::error(ErrorCode::INVALID_PARAMS, &cause.to_string())),
        }
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    id: Option<Value>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

fn even_null<'de, D: Deserializer<'de>>(field: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(field).map(Some)
}

impl<'a> Message<'a> {
    /// The error is the answer to give.
    pub fn read(line: &'a str) -> Result<Self, Reply> {
        let invalid = || Reply::error(ErrorCode::INVALID_REQUEST, "expected one JSON-RPC message, and no batch");
        if line.trim_start().starts_with('[') {
            return Err(invalid());
        }
        let Envelope { id, method, params, result, error } = serde_json::from_str(line).map_err(|cause| {
            let at = || format!("not valid JSON, at column {}", cause.column());
            if cause.is_data() { invalid() } else { Reply::error(ErrorCode::PARSE_ERROR, &at()) }
        })?;
        let params = RawParams(params);
        Ok(match (id, method, error.or(result)) {
            (Some(id), Some(method), _) => Self::Request { id, method, params },
            (None, Some(method), _) => Self::Notification { method, params },
            (id, None, Some(raw)) => {
                // JSON allows a carriage return between tokens, and Python's servers start a new message after one.
                let reply = Reply { is_error: error.is_some(), text: raw.get().replace('\r', " ") };
                Self::Response { id: id.unwrap_or_default(), reply }
            }
            (_, None, None) => return Err(invalid()),
        })
    }
}

/// A request, or without an id a notification.
pub fn line(id: Option<&Value>, method: &str, params: &Params) -> String {
    let id = id.map(|id| format!(r#""id":{id},"#)).unwrap_or_default();
    let params = serde_json::to_string(params).ok().filter(|_| !params.is_empty());
    let params = params.map(|params| format!(r#","params":{params}"#)).unwrap_or_default();
    format!(r#"{{"jsonrpc":"2.0",{id}"method":{}{params}}}"#, Value::from(method))
}

pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Params {
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

pub fn cancellation(id: &Value) -> String {
    line(None, CANCELLED, &object([("requestId", id.clone())]))
}

/// No peer can choose or guess it.
pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The requests that were sent and have no answer yet.
pub struct Awaited<T>(Mutex<HashMap<Value, oneshot::Sender<T>>>);

impl<T> Default for Awaited<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Awaited<T> {
    /// `None` if they were all given up. If the future is dropped first, `abandon` is called.
    pub fn expect(&self, id: Value, abandon: impl FnOnce(&Value)) -> impl Future<Output = Option<T>> {
        let (sender, answer) = oneshot::channel();
        self.0.lock().insert(id.clone(), sender);
        let guard = scopeguard::guard(id, move |id| {
            if self.0.lock().remove(&id).is_some() {
                abandon(&id);
            }
        });
        async move {
            let _guard = guard;
            answer.await.ok()
        }
    }

    pub fn answer(&self, id: &Value, answer: T) {
        if let Some(sender) = self.0.lock().remove(id) {
            sender.send(answer).ok();
        }
    }

    pub fn give_up(&self) {
        self.0.lock().clear();
    }
}

/// The requests that were received and have no answer yet.
#[derive(Default)]
pub struct Cancellable(Mutex<HashMap<Value, CancellationToken>>);

impl Cancellable {
    /// `None` if the id is in use.
    pub fn begin(&self, id: &Value) -> Option<CancellationToken> {
        match self.0.lock().entry(id.clone()) {
            Entry::Vacant(free) => Some(free.insert(CancellationToken::new()).clone()),
            Entry::Occupied(_) => None,
        }
    }

    pub fn end(&self, id: &Value) {
        self.0.lock().remove(id);
    }

    pub fn cancel(&self, notification: &Params) {
        if let Some(token) = notification.get("requestId").and_then(|id| self.0.lock().remove(id)) {
            token.cancel();
        }
    }
}
