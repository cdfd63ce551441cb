//! Who is signed in, by the id in their cookie. It is all in memory, so a restart signs everyone out.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use axum::response::Response;
use axum::response::sse::Event;
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::{Semaphore, broadcast, watch};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;
use watchdesk_api::Client;
use watchdesk_console::Service;
use watchdesk_model::Role;

use super::App;
use super::failure::{Answer, Failed};
use super::site::Visit;

pub const SESSION_COOKIE: &str = "watchdesk";
/// Each call checks its own account. This bounds how long keys and streams outlast their right.
const SWEEP_EVERY: Duration = Duration::from_millis(500);
/// Past this, the account's oldest ends.
const SESSIONS_PER_ACCOUNT: usize = 100;
const STREAMS_PER_SESSION: usize = 32;
const EVENTS_HELD: usize = 16;

/// 244 random bits.
pub fn new_id() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

impl Visit {
    /// Cookies ignore ports, so the name tells two servers on one machine apart. With the prefix, a browser takes the
    /// cookie from no sibling domain and from no plain HTTP.
    fn cookie_name(&self, stem: &str) -> String {
        format!("{}{stem}-{}", if self.is_secure { "__Host-" } else { "" }, self.port)
    }

    pub fn cookie(&self, stem: &str, value: String) -> Cookie<'static> {
        let cookie = Cookie::build((self.cookie_name(stem), value)).path("/");
        cookie.http_only(true).same_site(SameSite::Strict).secure(self.is_secure).build()
    }

    pub fn cookie_value(&self, stem: &str, headers: &HeaderMap) -> Option<String> {
        CookieJar::from_headers(headers).get(&self.cookie_name(stem)).map(|cookie| cookie.value().to_owned())
    }
}

/// One session. All tabs of a browser share it.
pub struct Person {
    pub client: Client,
    pub account: String,
    /// As last read. It decides no right: each call reads its own.
    pub role: watch::Sender<Role>,
    pub ended: CancellationToken,
    /// Events that are this session's alone.
    pub events: broadcast::Sender<Event>,
    pub streams: Arc<Semaphore>,
    /// Files that wait to be fetched, by their tickets.
    pub downloads: Mutex<HashMap<String, Response>>,
    began: Instant,
}

impl Person {
    pub fn emit(&self, name: &str, payload: impl Serialize) {
        // Nobody may be listening.
        Event::default().event(name).json_data(payload).ok().and_then(|event| self.events.send(event).ok());
    }

    /// Does `work` off the async threads. If that finds the session over, the failure says so.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Client) -> watchdesk_console::Result<T> + Send + 'static,
    ) -> Answer<T> {
        let outcome = self.client.blocking(work).await;
        let is_over = self.notice_end();
        outcome.map_err(|error| if is_over { Failed::no_session() } else { error.into() })
    }

    /// Gives up on `work` when the session ends.
    pub async fn while_signed_in<T>(&self, work: impl Future<Output = Answer<T>>) -> Answer<T> {
        self.ended.run_until_cancelled(work).await.unwrap_or_else(|| Err(Failed::no_session()))
    }

    /// Reads the account again. It blocks.
    pub fn check(&self) {
        match self.client.console.access.role_at(&self.client.session) {
            Ok(Some(now)) => drop(self.role.send_if_modified(|role| std::mem::replace(role, now) != now)),
            Ok(None) => {}
            Err(error) => tracing::warn!(%error, "the end of a session could not be recorded"),
        }
        self.notice_end();
    }

    /// Signs out. It blocks.
    pub fn end(&self, why: &str) {
        self.ended.cancel();
        if let Err(error) = self.client.console.access.lock_because(&self.client.session, why) {
            tracing::warn!(%error, "the end of a session could not be recorded");
        }
    }

    fn notice_end(&self) -> bool {
        if self.client.session.name().is_none() {
            self.ended.cancel();
        }
        self.ended.is_cancelled()
    }
}

pub struct Sessions {
    open: Mutex<HashMap<String, Arc<Person>>>,
    stop: CancellationToken,
}

impl Sessions {
    pub fn new(stop: CancellationToken) -> Self {
        Self { open: Mutex::default(), stop }
    }

    pub fn find(&self, visit: &Visit, headers: &HeaderMap) -> Option<Arc<Person>> {
        let id = visit.cookie_value(SESSION_COOKIE, headers)?;
        self.open.lock().get(&id).filter(|person| !person.ended.is_cancelled()).cloned()
    }

    /// Gives the id of a client that has just signed in. It blocks.
    pub fn add(&self, client: Client) -> Option<String> {
        let person = Arc::new(Person {
            account: client.session.name()?,
            client,
            role: watch::Sender::new(Role::Operator),
            ended: self.stop.child_token(),
            events: broadcast::Sender::new(EVENTS_HELD),
            streams: Arc::new(Semaphore::new(STREAMS_PER_SESSION)),
            downloads: Mutex::default(),
            began: Instant::now(),
        });
        person.check();
        let mut others = self.all();
        others.retain(|other| other.account == person.account);
        others.sort_by_key(|other| std::cmp::Reverse(other.began));
        others.iter().skip(SESSIONS_PER_ACCOUNT - 1).for_each(|oldest| oldest.end("the account has too many sessions"));
        let id = new_id();
        self.open.lock().insert(id.clone(), person);
        Some(id)
    }

    fn all(&self) -> Vec<Arc<Person>> {
        let mut open = self.open.lock();
        open.retain(|_, person| !person.ended.is_cancelled());
        open.values().cloned().collect()
    }
}

/// Ends the sessions that are idle, or whose account any process has removed or reset.
pub(super) async fn sweep(app: Arc<App>) {
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        let people = app.sessions.all();
        if !people.is_empty() {
            tokio::task::spawn_blocking(move || people.iter().for_each(|person| person.check())).await.ok();
        }
    }
}
