//! For calls whose form a user declares, and for a library that makes its own.

use reqwest::header::RETRY_AFTER;
use reqwest::{Client, Method};
use serde_json::Value;
use watchdesk_formats::dense::Restored;

use super::{Failed, Http, once};

impl Http {
    /// The same client with this query on every call.
    pub fn querying(&self, query: &[(&str, String)]) -> Self {
        let mut querying = self.clone();
        if !query.is_empty() {
            querying.base.query_pairs_mut().extend_pairs(query);
        }
        querying
    }

    /// As `post_once`, with any method. A `patient` call ends only after a long silence.
    pub async fn call_once(
        &self,
        method: Method,
        path: &[&str],
        body: Option<&Value>,
        patient: bool,
    ) -> Result<Value, Failed> {
        let url = self.url(path).map_err(Failed::NoEffect)?;
        let request = if patient { &self.streaming } else { &self.once }.request(method, url);
        self.read_once(if let Some(body) = body { request.json(&Restored(body)) } else { request }).await
    }

    /// A client with the source's token, certificates and proxy. With `once`, it is patient and repeats nothing.
    pub(crate) fn lend(&self, once: bool) -> Client {
        if once { &self.streaming } else { &self.client }.clone()
    }

    /// What a status means that a borrower met.
    pub(crate) fn refusal(&self, status: u16, retry_after: Option<&str>) -> Failed {
        let mut answer = ::http::Response::new("");
        *answer.status_mut() = status.try_into().unwrap_or_default();
        answer.headers_mut().extend(retry_after.and_then(|wait| wait.parse().ok()).map(|wait| (RETRY_AFTER, wait)));
        once::failure(status)(self.route.refused(&answer.into()))
    }
}
