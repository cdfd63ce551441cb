//! JSON-RPC messages. What need not be read stays the text that it came as.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use parking_lot::Mutex;
use rmcp::model::ErrorCode;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use watchdesk_console::relay::json;
use watchdesk_model::{folded, reserved};

pub const INITIALIZE: &str = "initialize";
pub const CANCELLED: &str = "notifications/cancelled";
pub const CALL_TOOL: &str = "tools/call";
pub const ELICIT: &str = "elicitation/create";

/// The key in `_meta` under which a request without a handshake names its revision.
pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const PAGINATED: [&str; 5] = ["tools/list", "prompts/list", "resources/list", "resources/templates/list", "tasks/list"];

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
        json::parse(reserved::escape_all(&self.text).as_bytes()).unwrap_or_default()
    }

    /// The same as a step's output, which may have any number of values.
    pub fn payload(&self) -> Value {
        json::parse_folding(reserved::escape_all(&self.text).as_bytes()).unwrap_or_default()
    }

    /// An error, or a tool's result that says it failed.
    pub fn is_failure(&self) -> bool {
        self.is_error || self.payload()["isError"] == true
    }

    /// Reads the few fields that `T` names, and skips the rest.
    pub fn peek<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.text).ok()
    }

    pub fn line(&self, id: &Value) -> String {
        let key = if self.is_error { "error" } else { "result" };
        joined(&[r#"{"jsonrpc":"2.0","id":"#, &id.to_string(), ",\"", key, "\":", &self.text, "}"])
    }
}

pub enum Message<'a> {
    Request { id: Value, method: String, params: RawParams<'a> },
    Notification { method: String, params: RawParams<'a> },
    Response { id: Value, reply: Reply },
}

#[derive(Clone, Copy)]
pub struct RawParams<'a>(Option<&'a str>);

impl RawParams<'_> {
    /// The error is the answer to give.
    pub fn read(self) -> Result<Params, Reply> {
        match self.0.map(|raw| json::parse(raw.as_bytes())) {
            None => Ok(Params::new()),
            Some(Ok(Value::Object(params))) => Ok(params),
            Some(Ok(_)) => Err(Reply::error(ErrorCode::INVALID_PARAMS, "`params` must be an object")),
            Some(Err(cause)) => Err(Reply::error(ErrorCode::INVALID_PARAMS, &cause.to_string())),
        }
    }

    /// Also checks what every revision of MCP asks of a request's parameters.
    pub fn read_for(self, method: &str) -> Result<Params, Reply> {
        let params = self.read()?;
        let given = |key: &str| params.get(key).filter(|value| !value.is_null());
        let progress_token = given("_meta").map(|meta| &meta["progressToken"]).filter(|token| !token.is_null());
        let fault = if given("_meta").is_some_and(|meta| !meta.is_object()) {
            "`_meta` must be an object"
        } else if progress_token.is_some_and(|token| !token.is_string() && !token.is_number()) {
            "`progressToken` must be a text or a number"
        } else if PAGINATED.contains(&method) && given("cursor").is_some_and(|cursor| !cursor.is_string()) {
            "`cursor` must be a text"
        } else if method == INITIALIZE && !given("protocolVersion").is_some_and(Value::is_string) {
            "`protocolVersion` must be a text"
        } else {
            return Ok(params);
        };
        Err(Reply::error(ErrorCode::INVALID_PARAMS, fault))
    }
}

/// Text that is no JSON-RPC 2.0 message.
pub struct Malformed {
    /// Null if it has none that can be read.
    pub id: Value,
    pub meant_as: MeantAs,
    pub refusal: Reply,
}

/// Whose id a malformed message carries: a request has its sender's, and a response ours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MeantAs {
    Request,
    Response,
    /// It says that it is JSON-RPC 2.0, and no more.
    Either,
    /// Such as a line of a log.
    Neither,
}

impl From<Reply> for Malformed {
    fn from(refusal: Reply) -> Self {
        Self { id: Value::Null, meant_as: MeantAs::Neither, refusal }
    }
}

/// The JSON text of each field. As a `RawValue`, text that holds a key which serde_json reserves could not be read.
#[derive(Default)]
struct Envelope<'a> {
    jsonrpc: Option<&'a str>,
    id: Option<&'a str>,
    method: Option<&'a str>,
    params: Option<&'a str>,
    result: Option<&'a str>,
    error: Option<&'a str>,
}

impl<'a> Envelope<'a> {
    fn read(text: &'a str) -> Result<Self, Reply> {
        serde_json::from_str::<IgnoredAny>(text).map_err(|cause| parse_error(&cause))?;
        let invalid = || Reply::error(ErrorCode::INVALID_REQUEST, "a message must be an object, with each key once");
        let object = Some(text.trim_start()).filter(|text| text.starts_with('{')).ok_or_else(invalid)?;
        let mut all = Self::default();
        for child in folded::children(object) {
            let field = match child.name(0).as_str() {
                "jsonrpc" => &mut all.jsonrpc,
                "id" => &mut all.id,
                "method" => &mut all.method,
                "params" => &mut all.params,
                "result" => &mut all.result,
                "error" => &mut all.error,
                _ => continue,
            };
            if field.replace(child.json).is_some() {
                return Err(invalid());
            }
        }
        // Some libraries write every field that a message lacks as null.
        let given = |field: Option<&'a str>| field.filter(|json| *json != "null");
        let (method, params, error) = (given(all.method), given(all.params), given(all.error));
        let result = if method.is_none() && error.is_none() { all.result } else { given(all.result) };
        Ok(Self { method, params, result, error, ..all })
    }
}

pub fn parse_error(cause: &serde_json::Error) -> Reply {
    Reply::error(ErrorCode::PARSE_ERROR, &format!("not valid JSON, at column {}", cause.column()))
}

/// MCP allows a text or an integer, and never null.
fn read_id(raw: &str) -> Option<Value> {
    let id: Value = json::parse(raw.as_bytes()).ok()?;
    (id.is_string() || id.as_f64().is_some_and(|number| number.fract() == 0.0)).then_some(id)
}

fn read_text(raw: &str) -> Option<String> {
    serde_json::from_str(raw).ok()
}

impl<'a> Message<'a> {
    pub fn read(text: &'a str) -> Result<Self, Malformed> {
        let Envelope { jsonrpc, id: raw_id, method, params, result, error } = Envelope::read(text)?;
        let (id, outcome) = (raw_id.and_then(read_id), error.or(result));
        let is_version_2 = jsonrpc.and_then(read_text).is_some_and(|version| version == "2.0");
        let fault = match (method.map(read_text), outcome) {
            _ if !is_version_2 => r#"`jsonrpc` must be "2.0""#,
            (None, None) => "a message must have a `method`, a `result` or an `error`",
            (Some(_), Some(_)) => "a request has no `result` or `error`",
            (Some(None), None) => "`method` must be a text",
            (Some(Some(_)), None) if raw_id.is_some() && id.is_none() => "`id` must be a text or an integer",
            (Some(Some(_)), None) if params.is_some_and(|raw| !raw.starts_with(['{', '['])) => {
                "`params` must be an object"
            }
            (Some(Some(method)), None) => {
                let params = RawParams(params);
                return Ok(match id {
                    Some(id) => Self::Request { id, method, params },
                    None => Self::Notification { method, params },
                });
            }
            (None, Some(_)) if error.and(result).is_some() => "a response has either a `result` or an `error`",
            (None, Some(raw)) => {
                // JSON allows a carriage return between tokens, and Python's servers start a new message after one.
                let reply = Reply { is_error: error.is_some(), text: raw.replace('\r', " ") };
                return Ok(Self::Response { id: id.unwrap_or_default(), reply });
            }
        };
        let meant_as = match (method, outcome) {
            (Some(_), _) => MeantAs::Request,
            (None, Some(_)) => MeantAs::Response,
            (None, None) if is_version_2 => MeantAs::Either,
            (None, None) => MeantAs::Neither,
        };
        Err(Malformed {
            id: id.unwrap_or_default(),
            meant_as,
            refusal: Reply::error(ErrorCode::INVALID_REQUEST, fault),
        })
    }
}

/// A request, or without an id a notification.
pub fn line(id: Option<&Value>, method: &str, params: &Params) -> String {
    let id = id.map(|id| format!(r#""id":{id},"#)).unwrap_or_default();
    let params = serde_json::to_string(params).ok().filter(|_| !params.is_empty());
    let [key, params] = params.as_deref().map_or(["", ""], |params| [r#","params":"#, params]);
    joined(&[r#"{"jsonrpc":"2.0","#, &id, r#""method":"#, &Value::from(method).to_string(), key, params, "}"])
}

/// With room for the line's end, so that a large payload is copied once.
fn joined(parts: &[&str]) -> String {
    let mut line = String::with_capacity(parts.iter().map(|part| part.len()).sum::<usize>() + 1);
    line.extend(parts.iter().copied());
    line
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
