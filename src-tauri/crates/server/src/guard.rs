//! Who may call the listener.

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;

use crate::address::is_loopback;
use crate::reply::Refusal;

/// `token` is set on every address but loopback.
pub fn check(headers: &HeaderMap, token: Option<&SecretString>) -> Result<(), Refusal> {
    // A browser names the page that makes a request. The listener serves no pages, so only its own name passes.
    let own = headers.get(HOST).map(|host| [b"http://", host.as_bytes()].concat());
    if !headers.get_all(ORIGIN).iter().all(|origin| own.as_deref() == Some(origin.as_bytes())) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "requests from a web page (a foreign `Origin`) are refused"));
    }
    match token {
        // Other machines know this one by names that it cannot list, and a page that borrows a name lacks the token.
        Some(token) => demand(headers, token, "this address"),
        None if headers.get_all(HOST).iter().all(|host| names_loopback(host.as_bytes())) => Ok(()),
        None => Err(Refusal::new(StatusCode::FORBIDDEN, "a foreign `Host` is refused; use 127.0.0.1 or localhost")),
    }
}

/// `what` is named as the reason why the token is needed.
pub fn demand(headers: &HeaderMap, token: &SecretString, what: &str) -> Result<(), Refusal> {
    if presents(headers, token) {
        return Ok(());
    }
    let message = format!("{what} needs `Authorization: Bearer TOKEN`; `watchdesk token` prints the token");
    Err(Refusal::new(StatusCode::UNAUTHORIZED, message))
}

fn names_loopback(host: &[u8]) -> bool {
    Authority::try_from(host).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        !host.contains(&b'@') && (name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(is_loopback))
    })
}

fn presents(headers: &HeaderMap, token: &SecretString) -> bool {
    let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    credentials.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(token.expose_secret().as_bytes()).into()
    })
}
