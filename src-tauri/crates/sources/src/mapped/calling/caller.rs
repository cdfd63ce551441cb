//! Sends a call over HTTP or to an MCP tool.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;
use watchdesk_model::source::SourceErrorKind;

use super::Result;
use crate::SourceError;
use crate::http::{Failed, Http};
use crate::mapped::syntax::{Call, Filled, Values};
use crate::mcp::{Connection, PATIENCE, ToolAnswer};

/// A start may answer only when its run has ended.
const LONGEST_RUN: Duration = Duration::from_secs(60 * 60);

pub struct Caller {
    http: Http,
    /// For reading only, and opened when first needed.
    mcp: Mutex<Option<Arc<Connection>>>,
}

fn fill<'a>(call: &'a Call, values: &Values) -> Result<Filled<'a>> {
    call.fill(values)
        .map_err(|why| SourceError::new(SourceErrorKind::Protocol, format!("{} cannot be sent: {why}.", named(call))))
}

fn named(call: &Call) -> String {
    format!("`{}` (line {} of the mapping)", call.label, call.line)
}

/// A status such as 404 or 422 is most likely the mapping's fault.
fn blamed(call: &Call, error: SourceError) -> SourceError {
    match (error.trouble, error.status) {
        (SourceErrorKind::Protocol, Some(status @ 400..)) => {
            SourceError { message: format!("The source answered {} with status {status}.", named(call)), ..error }
        }
        _ => error,
    }
}

/// Without the tool's own words, which may quote a value.
pub fn tool_failed(call: &Call) -> SourceError {
    SourceError::new(SourceErrorKind::Protocol, format!("The tool {} reported an error.", named(call)))
}

fn segments(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

impl Caller {
    pub fn new(http: Http) -> Self {
        Self { http, mcp: Mutex::default() }
    }

    pub async fn connection(&self) -> Result<Arc<Connection>> {
        let mut kept = self.mcp.lock().await;
        match &*kept {
            Some(open) => Ok(open.clone()),
            None => Ok(kept.insert(Arc::new(Connection::open(&self.http, false).await?)).clone()),
        }
    }

    pub async fn read(&self, call: &Call, values: &Values) -> Result<Value> {
        let answer = self.ask(call, values).await?;
        if answer.is_error { Err(tool_failed(call)) } else { Ok(answer.value) }
    }

    /// `None` for a 404 or 410, and for a tool's error that says `gone`.
    pub async fn find(&self, call: &Call, values: &Values, gone: Option<&str>) -> Result<Option<Value>> {
        let says_gone =
            |value: &Value| gone.is_some_and(|gone| value.to_string().to_lowercase().contains(&gone.to_lowercase()));
        match self.ask(call, values).await {
            Ok(ToolAnswer { value, is_error: false }) => Ok(Some(value)),
            Ok(ToolAnswer { value, .. }) if says_gone(&value) => Ok(None),
            Ok(_) => Err(tool_failed(call)),
            Err(SourceError { status: Some(404 | 410), .. }) if call.is_route() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Only the link's path and query count, so the token stays with the source's origin.
    pub async fn follow(&self, call: &Call, values: &Values, link: &str) -> Result<Value> {
        let mut first = self.http.address().clone();
        if let (Filled::Route { path, .. }, Ok(mut all)) = (fill(call, values)?, first.path_segments_mut()) {
            all.pop_if_empty().extend(path);
        }
        let url: Url = first.join(link).map_err(|_| super::misfit(Some(call), "its link is no address"))?;
        self.http.below(&url).get(&[], &[]).await.map(|answer| answer.body).map_err(|error| blamed(call, error))
    }

    async fn ask(&self, call: &Call, values: &Values) -> Result<ToolAnswer> {
        match fill(call, values)? {
            Filled::Route { method, path, query, body } => {
                let answer = match method {
                    Method::GET => self.http.get(&segments(&path), &query).await,
                    _ => self.http.querying(&query).post(&segments(&path), &body.unwrap_or(json!({}))).await,
                };
                Ok(ToolAnswer { value: answer.map_err(|error| blamed(call, error))?.body, is_error: false })
            }
            Filled::Tool { name, arguments } => {
                let attempt = async || {
                    let answer = self.connection().await?.call(name, arguments.clone(), PATIENCE).await;
                    answer.map_err(Failed::cause)
                };
                match attempt().await {
                    // The server may have restarted, or closed an idle session.
                    Err(SourceError { trouble: SourceErrorKind::Connection, .. }) => {
                        self.mcp.lock().await.take();
                        attempt().await
                    }
                    answer => answer,
                }
            }
        }
    }

    /// Makes a call that changes something, exactly once. `starts` allows it as long as a run may take.
    pub async fn act(&self, call: &Call, values: &Values, starts: bool) -> std::result::Result<ToolAnswer, Failed> {
        match fill(call, values).map_err(Failed::NoEffect)? {
            Filled::Route { method, path, query, body } => {
                match self.http.querying(&query).call_once(method, &segments(&path), body.as_ref(), starts).await {
                    Ok(value) => Ok(ToolAnswer { value, is_error: false }),
                    Err(Failed::NoEffect(error)) => Err(Failed::NoEffect(blamed(call, error))),
                    Err(unknown) => Err(unknown),
                }
            }
            Filled::Tool { name, arguments } => {
                let connection = Connection::open(&self.http, true).await.map_err(Failed::NoEffect)?;
                let (name, patience) = (name.to_owned(), if starts { LONGEST_RUN } else { self.http.timeout() });
                // On a task of its own, because dropping an MCP call cancels it at the server.
                let sent = tokio::spawn(async move { connection.call(&name, arguments, patience).await });
                sent.await.unwrap_or_else(|_| Err(Failed::Unknown(tool_failed(call))))
            }
        }
    }
}
