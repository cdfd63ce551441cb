//! A call that changes something at the source, and so is never repeated.

use reqwest::{ClientBuilder, RequestBuilder, Response, retry};
use serde::de::DeserializeOwned;
use serde_json::Value;
use watchdesk_formats::dense::Restored;

use super::{Http, body};
use crate::SourceError;

/// Why a call that is made only once did not succeed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failed {
    /// It certainly had no effect: no connection was made, or it was refused.
    NoEffect(SourceError),
    /// The source may have acted on it: a time-out, a dropped connection, a 5xx or an answer that cannot be read.
    Unknown(SourceError),
}

impl Failed {
    pub fn no_effect(why: impl Into<String>) -> Self {
        Self::NoEffect(SourceError::protocol(why))
    }

    pub fn unknown(why: impl Into<String>) -> Self {
        Self::Unknown(SourceError::protocol(why))
    }

    /// For a call that only reads, where the difference does not matter.
    pub fn cause(self) -> SourceError {
        let (Self::NoEffect(error) | Self::Unknown(error)) = self;
        error
    }

    /// Says what a refusal's status means for this call. The general advice is about reading, and about the address.
    pub(crate) fn explained(self, meanings: &[(u16, &str)]) -> Self {
        let Self::NoEffect(error) = self else { return self };
        let meaning = meanings.iter().find(|(status, _)| error.status == Some(*status));
        Self::NoEffect(SourceError { message: meaning.map_or(error.message, |(_, text)| (*text).to_owned()), ..error })
    }
}

impl From<Failed> for SourceError {
    fn from(failed: Failed) -> Self {
        match failed {
            Failed::NoEffect(error) => error,
            Failed::Unknown(error) => {
                Self { message: format!("{} The call may have taken effect all the same.", error.message), ..error }
            }
        }
    }
}

/// hyper repeats a call that a pooled connection dropped, whatever the retry policy. So there is no pool.
pub(super) fn never_repeating(builder: ClientBuilder) -> ClientBuilder {
    builder.retry(retry::never()).pool_max_idle_per_host(0)
}

impl Http {
    /// Posts exactly once, on a connection of its own. An answer without a body reads as `null`.
    pub async fn post_once<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, String)],
        body: &Value,
    ) -> Result<T, Failed> {
        let url = self.url(path).map_err(Failed::NoEffect)?;
        self.read_once(self.once.post(url).query(query).json(&Restored(body))).await
    }

    pub(super) async fn read_once<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failed> {
        let mut response = self.send_once(request).await?;
        let bytes = body::read(&mut response, &self.route).await.map_err(Failed::Unknown)?;
        body::parse(if bytes.is_empty() { b"null" } else { &bytes }, &self.route).map_err(Failed::Unknown)
    }

    pub(super) async fn send_once(&self, request: RequestBuilder) -> Result<Response, Failed> {
        self.spend().await;
        let response = request.headers(self.extra.clone()).send().await.map_err(|error| self.unanswered(&error))?;
        match response.status().as_u16() {
            200..=299 => Ok(response),
            status => Err(failure(status)(body::refusal(response, &self.route).await)),
        }
    }

    pub fn unanswered(&self, error: &reqwest::Error) -> Failed {
        // Connecting covers DNS, a proxy's tunnel and the TLS handshake.
        let failed = if error.is_connect() || error.is_builder() { Failed::NoEffect } else { Failed::Unknown };
        failed(self.route.unreachable(error))
    }
}

/// What a status that is no success says about the call's effect.
pub fn failure(status: u16) -> fn(SourceError) -> Failed {
    match status {
        // 302 and 303 are left out, because a server may send them after it has acted.
        301 | 307 | 308 | 400..=407 | 409..=499 => Failed::NoEffect,
        _ => Failed::Unknown,
    }
}
