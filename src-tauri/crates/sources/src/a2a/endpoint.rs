//! The methods, over whichever binding the card offers.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use watchdesk_model::{SourceErrorKind, limits};

use super::card::{self, Binding, Interface};
use super::wire::{Card, Task, TaskList};
use crate::SourceError;
use crate::http::{Event, Events, Failed, Http, unless};

const TASK_NOT_FOUND: i64 = -32001;
const NOT_CANCELABLE: i64 = -32002;
const UNSUPPORTED: i64 = -32004;
const NO_SUCH_METHOD: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;

pub struct Endpoint {
    http: Http,
    pub binding: Binding,
    pub agent: Option<String>,
    pub description: Option<String>,
    pub streams: bool,
    tenant: Option<String>,
    refuses_history_length: AtomicBool,
}

#[derive(Deserialize)]
struct Reply<T> {
    result: Option<T>,
    error: Option<Refusal>,
}

/// Only the code is read: the message may quote what was sent.
#[derive(Deserialize)]
struct Refusal {
    code: i64,
}

impl Endpoint {
    pub async fn discover(http: &Http) -> Result<Self, SourceError> {
        let card = card(http).await?;
        let interface = card::interface(&card, http.address())?;
        let version = if interface.binding == Binding::Legacy { "0.3" } else { "1.0" };
        let http = http.below(&interface.url).with_header("a2a-version", version);
        let (agent, streams) = (card.name.filter(|name| !name.is_empty()), card.capabilities["streaming"] == true);
        let (Interface { binding, tenant, .. }, description) = (interface, card.description);
        Ok(Self { http, binding, agent, description, streams, tenant, refuses_history_length: false.into() })
    }

    /// `None` if the agent does not list its tasks.
    pub async fn list(
        &self,
        state: Option<&str>,
        size: usize,
        token: Option<&str>,
    ) -> Result<Option<TaskList>, SourceError> {
        let mut params = vec![("pageSize", json!(size)), ("historyLength", json!(0))];
        params.extend(state.map(|state| ("status", state.into())));
        params.extend(token.map(|token| ("pageToken", token.into())));
        self.list_by(params).await
    }

    /// The latest tasks of one conversation, where the agent lists them.
    pub async fn tasks_in(&self, context: &str) -> Result<Vec<Task>, SourceError> {
        let list = self.list_by(vec![("contextId", context.into()), ("pageSize", 100.into())]).await?;
        let tasks = list.unwrap_or_default().tasks.into_iter();
        Ok(tasks.filter(|task| task.context_id.as_deref() == Some(context)).collect())
    }

    async fn list_by(&self, params: Vec<(&str, Value)>) -> Result<Option<TaskList>, SourceError> {
        // 400 is the status of UNSUPPORTED_OPERATION. For a later page it is about the token.
        let is_first = params.iter().all(|(key, _)| *key != "pageToken");
        let refusals: &[u16] = if is_first { &[400, 403, 405, 501] } else { &[] };
        let list = match self.binding {
            Binding::Legacy => Ok(None),
            Binding::JsonRpc => {
                self.read("ListTasks", params.into_iter().collect(), &[NO_SUCH_METHOD, UNSUPPORTED]).await
            }
            Binding::HttpJson => self.get(&["tasks"], params).await,
        };
        Ok(unless(refusals, list)?.flatten())
    }

    /// Fails unless the agent answers a call for a task as it should. Its card is public, and so proves nothing.
    pub async fn probe(&self) -> Result<(), SourceError> {
        self.task("00000000-0000-0000-0000-000000000000").await.map(drop)
    }

    /// With its whole history. Some agents give none unless a length is asked for, and others refuse a great one.
    pub async fn task(&self, id: &str) -> Result<Option<Task>, SourceError> {
        if !self.refuses_history_length.load(Ordering::Relaxed) {
            match self.task_with(id, vec![("historyLength", limits::STEPS.into())]).await {
                Err(error) if is_invalid(&error) => {}
                task => return task,
            }
        }
        let task = self.task_with(id, Vec::new()).await?;
        self.refuses_history_length.fetch_or(task.is_some(), Ordering::Relaxed);
        Ok(task)
    }

    async fn task_with(&self, id: &str, params: Vec<(&str, Value)>) -> Result<Option<Task>, SourceError> {
        let method = match self.binding {
            Binding::JsonRpc => "GetTask",
            Binding::Legacy => "tasks/get",
            Binding::HttpJson => return self.get(&["tasks", id], params).await,
        };
        self.read(method, [("id", id.into())].into_iter().chain(params).collect(), &[TASK_NOT_FOUND]).await
    }

    /// A caller's message. Without a task, it starts one.
    pub fn message(&self, id: &str, parts: Vec<Value>, task: Option<&str>, context: Option<&str>) -> Value {
        let mut message = json!({"messageId": id, "role": "ROLE_USER", "parts": parts});
        for (key, id) in [("taskId", task), ("contextId", context)] {
            if let Some(id) = id {
                message[key] = id.into();
            }
        }
        if self.binding == Binding::Legacy {
            (message["kind"], message["role"]) = ("message".into(), "user".into());
        }
        message
    }

    pub async fn stream(&self, message: Value) -> Result<Events, Failed> {
        let params = json!({"message": message});
        match self.binding {
            Binding::JsonRpc => self.http.stream_once(&[], &[], &self.call("SendStreamingMessage", params)).await,
            Binding::Legacy => self.http.stream_once(&[], &[], &self.call("message/stream", params)).await,
            Binding::HttpJson => self.http.stream_once(&self.path(&["message:stream"]), &[], &params).await,
        }
    }

    /// The task, the message or the update in an event of the stream.
    pub fn update(&self, event: &Event) -> Result<Value, Failed> {
        let mut update = match self.binding {
            Binding::HttpJson => event.json().map_err(Failed::Unknown)?,
            _ => event.json::<Reply<Value>>().map_err(Failed::Unknown)?.result()?,
        };
        let key = ["task", "message", "statusUpdate", "artifactUpdate"].into_iter().find(|key| update[key].is_object());
        Ok(key.map(|key| update[key].take()).unwrap_or(update))
    }

    /// Returns as soon as the agent has the message, with the task or the message that it replied.
    pub async fn send(&self, message: Value) -> Result<Value, Failed> {
        if self.binding == Binding::Legacy {
            return self
                .change("message/send", json!({"message": message, "configuration": {"blocking": false}}))
                .await;
        }
        let params = json!({"message": message, "configuration": {"returnImmediately": true}});
        let mut reply = match self.binding {
            Binding::HttpJson => self.http.post_once(&self.path(&["message:send"]), &[], &params).await?,
            _ => self.change("SendMessage", params).await?,
        };
        let key = if reply.get("task").is_some() { "task" } else { "message" };
        Ok(reply.get_mut(key).map(Value::take).unwrap_or_default())
    }

    pub async fn cancel(&self, id: &str) -> Result<Value, Failed> {
        let params = json!({"id": id});
        match self.binding {
            Binding::JsonRpc => self.change("CancelTask", params).await,
            Binding::Legacy => self.change("tasks/cancel", params).await,
            Binding::HttpJson => {
                match self.http.post_once(&self.path(&["tasks", &format!("{id}:cancel")]), &[], &params).await {
                    Err(Failed::NoEffect(error)) if error.status == Some(400) => Err(refused(NOT_CANCELABLE)),
                    Err(Failed::NoEffect(error)) if error.status == Some(404) => Err(refused(TASK_NOT_FOUND)),
                    reply => reply,
                }
            }
        }
    }

    fn call(&self, method: &str, mut params: Value) -> Value {
        if let Some(tenant) = &self.tenant {
            params["tenant"] = tenant.as_str().into();
        }
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    }

    /// Over HTTP+JSON the tenant comes first in the path.
    fn path<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        self.tenant.as_deref().into_iter().chain(rest.iter().copied()).collect()
    }

    /// `None` for a 404.
    async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        params: Vec<(&str, Value)>,
    ) -> Result<Option<T>, SourceError> {
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let query: Vec<_> = params.into_iter().map(|(key, value)| (key, text(value))).collect();
        unless(&[404], self.http.get(&self.path(path), &query).await.map(|answer| answer.body))
    }

    /// `None` for an error whose code is among `absent`.
    async fn read<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        absent: &[i64],
    ) -> Result<Option<T>, SourceError> {
        match self.http.post::<Reply<T>>(&[], &self.call(method, params)).await?.body {
            Reply { error: Some(Refusal { code }), .. } if absent.contains(&code) => Ok(None),
            Reply { error: Some(Refusal { code }), .. } => {
                Err(SourceError { code: Some(code.to_string()), ..refused(code).cause() })
            }
            Reply { result, .. } => result.map(Some).ok_or_else(no_result),
        }
    }

    async fn change(&self, method: &str, params: Value) -> Result<Value, Failed> {
        self.http.post_once::<Reply<Value>>(&[], &[], &self.call(method, params)).await?.result()
    }
}

impl Reply<Value> {
    fn result(self) -> Result<Value, Failed> {
        match self {
            Self { error: Some(Refusal { code }), .. } => Err(refused(code)),
            Self { result, .. } => result.ok_or_else(|| Failed::Unknown(no_result())),
        }
    }
}

/// The address may be the card's own, the agent's, or that of an interface below the origin that has the card.
async fn card(http: &Http) -> Result<Card, SourceError> {
    let address = http.address();
    if address.path().ends_with(".json") {
        return Ok(http.get(&[], &[]).await?.body);
    }
    let root = address.join("/").ok().filter(|root| root != address).map(|root| http.below(&root));
    for place in std::iter::once(http).chain(&root) {
        for name in ["agent-card.json", "agent.json"] {
            if let Some(answer) = unless(&[404, 405], place.get(&[".well-known", name], &[]).await)? {
                return Ok(answer.body);
            }
        }
    }
    let message = "There is no agent card at /.well-known/agent-card.json. Check the address, or enter the card's own.";
    Err(SourceError::protocol(message))
}

fn is_invalid(error: &SourceError) -> bool {
    matches!(error.status, Some(400 | 422)) || error.code == Some(INVALID_PARAMS.to_string())
}

/// Only the errors that a server raises before the agent runs prove that nothing happened.
fn refused(code: i64) -> Failed {
    let why = match code {
        TASK_NOT_FOUND => "does not know this task",
        NOT_CANCELABLE => "cannot cancel this task, which may have ended already",
        UNSUPPORTED | INVALID_PARAMS => "refused the call, as it does for a task that has ended",
        -32005 => "does not take this type of content",
        -32008 => "requires an extension that Watchdesk does not have",
        -32009 | NO_SUCH_METHOD => "does not speak the version of A2A that its card names",
        -32600 | -32700 => "could not read the call",
        _ => {
            let message = format!("The agent failed with error {code}. Its own log may say why.");
            return Failed::Unknown(SourceError::new(SourceErrorKind::Server, message));
        }
    };
    Failed::NoEffect(SourceError::protocol(format!("The agent {why} (error {code}).")))
}

fn no_result() -> SourceError {
    SourceError::protocol("The agent's reply has neither a result nor an error. Check the URL in its card.")
}
