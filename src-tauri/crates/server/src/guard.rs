//! Who may call the listener.

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};
use watchdesk_console::{Console, Sender, Service};

use crate::address::is_loopback;
use crate::listener::Serving;
use crate::metrics::{Reason, Route};
use crate::reply::Refusal;
use crate::routes::{self, Arrival, HEALTH, METRICS};

const HOW: &str = "`Authorization: Bearer TOKEN`; `watchdesk token` prints the token";
const DEFAULT_TOKEN_BYTES: usize = 64;

#[derive(Clone)]
pub struct Guard {
    console: Console,
    has_tls: bool,
    /// A proxy on this machine makes every sender come from loopback.
    is_public: bool,
}

impl Guard {
    pub fn new(console: Console, serving: &Serving) -> Self {
        Self { console, has_tls: serving.tls.is_some(), is_public: serving.public_url.is_some() }
    }

    /// Whether it came without the TLS that its address speaks.
    pub fn lacks_tls(&self, arrival: Arrival) -> bool {
        self.has_tls && !arrival.is_tls
    }

    /// For every request to a sender's route. It says who the sender is.
    pub async fn check(&self, request: &Parts, arrival: Arrival) -> Result<Sender, Refusal> {
        let (headers, path) = (&request.headers, request.uri.path());
        let is_for_inbox = matches!(routes::route_of(path), Route::REQUESTS | Route::GATES);
        // A gate on this machine knows the listener by a lock, and need not know the certificate's name or authority.
        if self.lacks_tls(arrival) && !(is_for_inbox && arrival.is_local) {
            let message = "this address speaks only TLS; begin the URL or the endpoint with https://";
            return Err(Refusal::new(StatusCode::BAD_REQUEST, message).counted_as(Reason::TLS));
        }
        // HTTP/2 has the name in `:authority`, with or without a `Host`.
        let authority = request.uri.authority().map(|authority| authority.as_str().as_bytes());
        let hosts: Vec<_> = headers.get_all(HOST).iter().map(HeaderValue::as_bytes).chain(authority).collect();
        // A browser names the page that makes a request. Only the listener's own name passes.
        let scheme = if arrival.is_tls { "https://" } else { "http://" };
        let own = hosts.first().map(|host| [scheme.as_bytes(), host].concat());
        if !headers.get_all(ORIGIN).iter().all(|origin| own.as_deref() == Some(origin.as_bytes())) {
            let message = "requests from a web page (a foreign `Origin`) are refused";
            return Err(Refusal::new(StatusCode::FORBIDDEN, message));
        }
        let demand = if !is_loopback(arrival.address.ip()) || (self.is_public && path != HEALTH) {
            Some((StatusCode::UNAUTHORIZED, "this address"))
        } else if !hosts.iter().all(|host| names_loopback(host)) {
            // Containers and tunnels reach loopback by names that cannot be listed. A page that borrows one lacks a token.
            Some((StatusCode::FORBIDDEN, "a `Host` other than 127.0.0.1 or localhost, as from a container,"))
        } else {
            (is_for_inbox || path == METRICS).then_some((StatusCode::UNAUTHORIZED, "this route"))
        };
        let Some(given) = presented(headers) else {
            let refusal =
                |(status, what)| Refusal::new(status, format!("{what} needs {HOW}")).counted_as(Reason::NO_TOKEN);
            return demand.map(refusal).map_or_else(|| Ok(Sender::default()), Err);
        };
        // What was meant for one source must not be filed under another, so a named token counts on loopback too.
        let demand =
            demand.or(self.console.tokens.is_named(&given).then_some((StatusCode::UNAUTHORIZED, "this sender")));
        match (self.identify(&given, demand.is_some()).await, demand) {
            (Ok(Some(sender)), _) => self.admit(sender).await,
            (_, None) => Ok(Sender::default()),
            (Ok(None), Some((status, what))) => {
                let message = format!("the token is wrong: {what} needs {HOW}");
                Err(Refusal::new(status, message).counted_as(Reason::WRONG_TOKEN))
            }
            (Err(error), Some(_)) => Err(error.into()),
        }
    }

    /// For a call that has waited, right before something is handed over to it.
    pub fn confirm(&self, sender: &Sender) -> Result<(), Refusal> {
        self.console.tokens.refresh()?;
        if sender.is_revoked() { Err(revoked()) } else { Ok(()) }
    }

    async fn identify(&self, given: &[u8], is_needed: bool) -> watchdesk_console::Result<Option<Sender>> {
        let tokens = &self.console.tokens;
        let found = tokens.find(given)?;
        // The keychain is not asked about the dummy password that some exporters must send.
        let may_be_default = !tokens.is_named(given) && (is_needed || given.len() == DEFAULT_TOKEN_BYTES);
        if found.is_some() || !may_be_default {
            return Ok(found);
        }
        if !tokens.has_read_default() {
            tokens.blocking(|tokens| tokens.read_default()).await?;
        }
        tokens.find(given)
    }

    async fn admit(&self, sender: Sender) -> Result<Sender, Refusal> {
        if sender.is_revoked() {
            return Err(revoked());
        }
        if sender.note_use() {
            save_uses(&self.console).await;
        }
        Ok(sender)
    }
}

pub fn revoked() -> Refusal {
    let refusal = Refusal::new(StatusCode::UNAUTHORIZED, "the token has been revoked; ask an admin for a new one");
    refusal.counted_as(Reason::REVOKED_TOKEN)
}

pub async fn save_uses(console: &Console) {
    if let Err(error) = console.tokens.blocking(|tokens| tokens.save_uses()).await {
        tracing::warn!(%error, "the tokens' last uses could not be saved");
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
