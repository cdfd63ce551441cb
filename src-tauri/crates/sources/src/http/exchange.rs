//! A call on behalf of a protocol that has its own headers, and its own meaning for each status.

use std::time::Duration;

pub use reqwest::Method;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use reqwest::{ClientBuilder, RequestBuilder, retry};

use super::{Events, Failed, Http};
use crate::SourceError;

/// The caller decides how long to wait.
const LONGEST_SILENCE: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) fn lasting(builder: ClientBuilder) -> ClientBuilder {
    builder.retry(retry::never()).read_timeout(LONGEST_SILENCE)
}

#[derive(Default)]
pub struct Outgoing<'a> {
    pub method: Method,
    pub path: &'a [&'a str],
    pub query: &'a [(&'a str, String)],
    pub headers: &'a [(String, String)],
    pub json: Option<String>,
    /// On a connection of its own, as `post_once` does.
    pub once: bool,
}

pub struct Exchanged {
    pub status: u16,
    pub headers: HeaderMap,
    /// An answer that is no stream reads as one unnamed event.
    pub events: Events,
}

impl Http {
    /// For a caller that sends and reads bodies of its own. With `once` it gets a connection of its own.
    pub fn request(&self, method: Method, path: &[&str], once: bool) -> Result<RequestBuilder, SourceError> {
        let client = if once { &self.streaming } else { &self.lasting };
        Ok(client.request(method, self.url(path)?))
    }

    /// Any status is an answer.
    pub async fn exchange(&self, call: Outgoing<'_>) -> Result<Exchanged, Failed> {
        let request = self.request(call.method, call.path, call.once).map_err(Failed::NoEffect)?.query(call.query);
        let mut request = request.header(ACCEPT, "application/json, text/event-stream");
        for (name, value) in call.headers {
            request = request.header(name, value);
        }
        if let Some(json) = call.json {
            request = request.header(CONTENT_TYPE, "application/json").body(json);
        }
        self.spend().await;
        let response = request.headers(self.extra.clone()).send().await.map_err(|error| self.unanswered(&error))?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Exchanged { status, headers, events: self.events_of(response) })
    }
}
