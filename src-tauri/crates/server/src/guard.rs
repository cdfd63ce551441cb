//! Who may call the listener.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use tokio::sync::OnceCell;
use watchdesk_console::{Console, Service};

use crate::address::is_loopback;
use crate::reply::Refusal;

const HOW: &str = "`Authorization: Bearer TOKEN`; `watchdesk token` prints the token";

#[derive(Clone)]
pub struct Guard {
    console: Console,
    /// Read on first use, so that the keychain is not asked for a token that nobody needs.
    token: Arc<OnceCell<SecretString>>,
}

impl Guard {
    pub fn new(console: Console) -> Self {
        Self { console, token: Arc::default() }
    }

    pub async fn token(&self) -> watchdesk_console::Result<&SecretString> {
        self.token.get_or_try_init(|| self.console.blocking(|console| console.keys.listener_token())).await
    }

    /// For every request. `address` is the one on which its socket listens.
    pub async fn check(&self, request: &Parts, address: SocketAddr) -> Result<(), Refusal> {
        let headers = &request.headers;
        // HTTP/2 has the name in `:authority`, with or without a `Host`.
        let authority = request.uri.authority().map(|authority| authority.as_str().as_bytes());
        let hosts: Vec<_> = headers.get_all(HOST).iter().map(HeaderValue::as_bytes).chain(authority).collect();
        // A browser names the page that makes a request. The listener serves no pages, so only its own name passes.
        let own = hosts.first().map(|host| [b"http://".as_slice(), host].concat());
        if !headers.get_all(ORIGIN).iter().all(|origin| own.as_deref() == Some(origin.as_bytes())) {
            let message = "requests from a web page (a foreign `Origin`) are refused";
            return Err(Refusal::new(StatusCode::FORBIDDEN, message));
        }
        if !is_loopback(address.ip()) {
            return self.demand_token(headers, "this address").await;
        }
        // Containers and tunnels reach loopback by names that cannot be listed. A page that borrows one lacks the token.
        if hosts.iter().all(|host| names_loopback(host)) || self.has_token(headers).await? {
            return Ok(());
        }
        let message = format!("a `Host` other than 127.0.0.1 or localhost, as from a container, needs {HOW}");
        Err(Refusal::new(StatusCode::FORBIDDEN, message))
    }

    /// `what` is named as the reason why the token is needed.
    pub async fn demand_token(&self, headers: &HeaderMap, what: &str) -> Result<(), Refusal> {
        if self.has_token(headers).await? {
            return Ok(());
        }
        let fault = if presented(headers).is_some() { "the token is wrong: " } else { "" };
        Err(Refusal::new(StatusCode::UNAUTHORIZED, format!("{fault}{what} needs {HOW}")))
    }

    async fn has_token(&self, headers: &HeaderMap) -> Result<bool, Refusal> {
        let Some(given) = presented(headers) else { return Ok(false) };
        Ok(given.as_slice().ct_eq(self.token().await?.expose_secret().as_bytes()).into())
    }
}

fn names_loopback(host: &[u8]) -> bool {
    Authority::try_from(host).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        !host.contains(&b'@') && (name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(is_loopback))
    })
}

/// A bearer token, or a password: the Langfuse SDK sends its secret key as one.
fn presented(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (scheme, given) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(given.trim().into()),
        "basic" => Some(BASE64_STANDARD.decode(given.trim()).ok()?.splitn(2, |byte| *byte == b':').nth(1)?.to_vec()),
        _ => None,
    }
}
