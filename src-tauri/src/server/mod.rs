//! A team's server, to which the window carries the page's commands. The page stays the bundled one, so all that a
//! server can send is data.

pub mod address;
mod files;
mod session;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, COOKIE, ORIGIN};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::sync::watch;
use watchdesk_api::Command;
use watchdesk_console::relay::SourceError;
use watchdesk_console::relay::http::{CA_FILE, Events, Http, Network};
use watchdesk_console::system_zone;
use watchdesk_model::SourceConfig;

use self::address::Address;
pub use self::session::{Session, Standing};
use crate::failure::{Answer, Failure, SIGNED_OUT, UNREACHABLE};

/// For what a server answers at once.
const PATIENCE: Duration = Duration::from_secs(15);
/// Erasing, for one, takes as long as it takes.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
const SIGN_OUT_WITHIN: Duration = Duration::from_secs(2);
const LARGEST_ANSWER: usize = 256 << 20;

/// Clones share the session.
#[derive(Clone)]
pub struct Server {
    pub address: Address,
    /// A CA file that has gone missing fails each call, so that the window opens and says so.
    http: Answer<Http>,
    pub session: watch::Sender<Session>,
    /// The account's preference, as it last passed by.
    closes_to_tray: Arc<AtomicBool>,
}

/// The client's advice is worded for a source's settings.
fn unreachable(error: SourceError) -> Failure {
    Failure::new(UNREACHABLE, error.message.replace(CA_FILE, "--ca-file"))
}

impl Server {
    /// It calls nobody yet.
    pub fn at(address: Address) -> Self {
        let ca_file = address.ca_file.iter().map(|file| (CA_FILE.to_owned(), file.display().to_string()));
        let url = address.url.as_str().to_owned();
        let config = SourceConfig { url, settings: ca_file.collect(), ..SourceConfig::default() };
        let network = Network { timeout: LONGEST_WAIT, ..Network::default() };
        let http = Http::new(&config, None, "Authorization", &network).map_err(unreachable);
        Self { address, http, session: watch::Sender::default(), closes_to_tray: Arc::default() }
    }

    pub fn url(&self) -> &str {
        self.address.url.as_str()
    }

    pub fn is_signed_in(&self) -> bool {
        self.session.borrow().standing == Standing::Open
    }

    pub fn closes_to_tray(&self) -> bool {
        self.closes_to_tray.load(Ordering::Relaxed)
    }

    /// Whether a Watchdesk answers there.
    pub async fn check(&self) -> Answer<()> {
        match self.call("app_state", &json!({})).await {
            Err(failure) if failure.code != SIGNED_OUT => Err(failure),
            _ => Ok(()),
        }
    }

    /// A command of the table, with its answer as JSON.
    pub async fn call(&self, name: &str, args: &Value) -> Answer<String> {
        let once = Command::named(name)?.needs.is_some();
        if name == "lock" {
            self.sign_out().await;
            return Ok(Value::Null.to_string());
        }
        let mut request = self.request(Method::POST, name, once)?.json(args);
        if name == "app_state" {
            request = request.timeout(PATIENCE);
        }
        let answer = self.read(self.send(name, request, once).await?).await?;
        // It goes into the page as it is.
        self.parse::<IgnoredAny>(&answer)?;
        let state = (name == "app_state").then(|| self.parse::<Value>(&answer)).transpose()?;
        if let Some(on) = state.as_ref().unwrap_or(args)["preferences"]["close_to_tray"].as_bool() {
            self.closes_to_tray.store(on, Ordering::Relaxed);
        }
        String::from_utf8(answer).map_err(|_| self.not_watchdesk())
    }

    /// For the window's own questions.
    pub async fn ask<T: DeserializeOwned>(&self, name: &str, args: &Value) -> Answer<T> {
        let request = self.request(Method::POST, name, false)?.json(args).timeout(PATIENCE);
        self.parse(&self.read(self.send(name, request, false).await?).await?)
    }

    /// The session is gone from here even if the server cannot be told. There it ends when idle.
    pub async fn sign_out(&self) {
        let request = self.request(Method::POST, "lock", true).ok().filter(|_| self.is_signed_in());
        self.session.send_modify(Session::leave);
        if let Some(request) = request
            && request.json(&json!({})).timeout(SIGN_OUT_WITHIN).send().await.is_err()
        {
            tracing::warn!("the server could not be told of the sign-out");
        }
    }

    pub async fn events(&self) -> Answer<Events> {
        let response = self.send("events", self.request(Method::GET, "events", true)?, false).await?;
        Ok(self.http()?.events_of(response))
    }

    fn http(&self) -> Answer<&Http> {
        self.http.as_ref().map_err(Clone::clone)
    }

    /// With `once` it is never repeated.
    fn request(&self, method: Method, route: &str, once: bool) -> Answer<RequestBuilder> {
        // So nothing that was meant for this computer's own data leaves it, when the window has just switched.
        if !self.is_signed_in() && !matches!(route, "app_state" | "sign_in") {
            return Err(Failure::new(SIGNED_OUT, "sign in first"));
        }
        let request = self.http()?.request(method, &["api", route], once).map_err(unreachable)?;
        let request = request.header(ORIGIN, self.url()).header("Watchdesk-Zone", system_zone().name());
        Ok(request.headers(self.session.borrow().cookie_header().map(|value| (COOKIE, value)).into_iter().collect()))
    }

    /// Gives only a success. `changes` says that the call may have an effect.
    async fn send(&self, route: &str, request: RequestBuilder, changes: bool) -> Answer<Response> {
        let (http, was_signed_in) = (self.http()?, self.is_signed_in());
        let number = self.session.borrow().number;
        let response = request.send().await.map_err(|error| {
            let failed = http.unanswered(&error);
            unreachable(if changes { failed.into() } else { failed.cause() })
        })?;
        let (status, url) = (response.status(), self.url());
        if status.is_success() {
            if route == "sign_in" {
                self.session.send_modify(|session| session.begin(response.headers()));
            } else if !was_signed_in {
                // Watchdesk answers nothing without a session.
                return Err(self.not_watchdesk());
            }
            return Ok(response);
        }
        if status.is_redirection() {
            let message = format!("{url} redirects, and redirects are not followed. Connect to the final address.");
            return Err(Failure::new(UNREACHABLE, message));
        }
        let is_json =
            response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        let failure = if is_json { self.parse::<Failure>(&self.read(response).await?).ok() } else { None };
        Err(match failure {
            Some(failure) if status == StatusCode::UNAUTHORIZED && route != "sign_in" => {
                self.session.send_if_modified(|session| session.end(number));
                Failure::new(SIGNED_OUT, failure.message)
            }
            Some(failure) => failure,
            None if status.is_server_error() => {
                let doubt = if changes { " The call may have taken effect all the same." } else { "" };
                Failure::new(UNREACHABLE, format!("{url} is not answering ({status}).{doubt}"))
            }
            None if was_signed_in => Failure::new(UNREACHABLE, format!("{url} answered with {status}.")),
            None => self.not_watchdesk(),
        })
    }

    async fn chunk(&self, response: &mut Response) -> Answer<Option<impl AsRef<[u8]> + use<>>> {
        let http = self.http()?;
        response.chunk().await.map_err(|error| unreachable(http.unanswered(&error).cause()))
    }

    async fn read(&self, mut response: Response) -> Answer<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk(&mut response).await? {
            body.extend(chunk.as_ref());
            if body.len() > LARGEST_ANSWER {
                return Err(Failure::new("too_large", format!("the answer is over {} MiB", LARGEST_ANSWER >> 20)));
            }
        }
        Ok(body)
    }

    fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Answer<T> {
        serde_json::from_slice(json).map_err(|_| self.not_watchdesk())
    }

    fn not_watchdesk(&self) -> Failure {
        let advice = "Check the address, and that `watchdesk serve --app` of this version runs there.";
        Failure::new(UNREACHABLE, format!("{} does not answer as Watchdesk does. {advice}", self.url()))
    }
}
