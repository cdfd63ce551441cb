//! Signing in: the one call that a stranger can make.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use axum_extra::extract::CookieJar;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use secrecy::SecretString;
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use watchdesk_api::Client;
use watchdesk_console::{Console, Error, Service, SignIn};

use super::commands::{parse, read_body};
use super::failure::{Answer, Failed};
use super::lanes::take;
use super::sessions::{SESSION_COOKIE, new_id};
use super::site::Visit;
use super::throttle::{Guesser, Limit, Name, Throttle};
use super::{App, Shared, ZONE};

const BROWSER_COOKIE: &str = "watchdesk-browser";
const MOST_KNOWN_BROWSERS: usize = 10_000;
const BODY_BYTES: usize = 16 << 10;
const LONGEST_QUEUE: Duration = Duration::from_secs(60);
const QUEUES: u64 = 256;
/// The wrong attempts that got no audit entry of their own get one for each account this often.
const SUM_UP_EVERY: Duration = Duration::from_secs(15 * 60);

pub struct SignIns {
    throttle: Throttle,
    known_browsers: Cache<String, Name>,
    /// Each network waits in one of these first, so that its many attempts take a single place in `strangers`.
    queues: Vec<Arc<Semaphore>>,
    hasher: RandomState,
    /// Known browsers do not wait behind them. One hash at a time leaves the other cores to the team and its senders.
    strangers: Arc<Semaphore>,
    known: Arc<Semaphore>,
    /// One for all names, so that the time that an entry takes says nothing about a name.
    audit_entries: Limit<()>,
    unrecorded: Mutex<BTreeMap<Option<String>, u64>>,
}

impl SignIns {
    pub fn new() -> Self {
        let one_at_a_time = || Arc::new(Semaphore::new(1));
        Self {
            throttle: Throttle::new(),
            known_browsers: Cache::new(MOST_KNOWN_BROWSERS),
            queues: (0..QUEUES).map(|_| one_at_a_time()).collect(),
            hasher: RandomState::new(),
            strangers: one_at_a_time(),
            known: one_at_a_time(),
            audit_entries: Limit::new(10, 600),
            unrecorded: Mutex::default(),
        }
    }

    /// The limit is asked again after the queue, so that attempts made at once get no more guesses than others.
    async fn turn(&self, guesser: &Guesser, name: Name) -> Answer<[OwnedSemaphorePermit; 2]> {
        let within_limit = || match self.throttle.wait(guesser, name) {
            Some(wait) => Err(Failed::too_many("wrong passphrases", wait)),
            None => Ok(()),
        };
        within_limit()?;
        let (place, lane) = match guesser.network() {
            Some(network) => (self.hasher.hash_one(network), &self.strangers),
            None => (self.hasher.hash_one(guesser), &self.known),
        };
        let first = take(&self.queues[(place % QUEUES) as usize]).await?;
        within_limit()?;
        Ok([first, take(lane).await?])
    }

    fn note_wrong(&self, console: &Console, account: Option<String>) {
        if !self.audit_entries.count(()) || console.access.record_wrong_sign_ins(account.as_deref(), 1).is_err() {
            *self.unrecorded.lock().entry(account).or_default() += 1;
        }
    }

    fn sum_up(&self, console: &Console) {
        let unrecorded = std::mem::take(&mut *self.unrecorded.lock());
        for (account, count) in unrecorded {
            if let Err(error) = console.access.record_wrong_sign_ins(account.as_deref(), count) {
                tracing::warn!(%error, count, "wrong sign-ins could not be recorded");
            }
        }
    }
}

#[derive(Deserialize)]
struct Credentials {
    name: String,
    passphrase: SecretString,
}

pub(super) async fn sign_in(
    State(app): Shared,
    Extension(visit): Extension<Visit>,
    headers: HeaderMap,
    body: Body,
) -> Answer {
    let Credentials { name: typed, passphrase } = parse("sign_in", &read_body(body, BODY_BYTES).await?)?;
    let name = app.sign_ins.throttle.name(&typed);
    let known = visit.cookie_value(BROWSER_COOKIE, &headers);
    let known = known.filter(|id| app.sign_ins.known_browsers.get(id) == Some(name));
    let guesser = known.clone().map_or_else(|| Guesser::at(visit.client), Guesser::KnownBrowser);
    let turn = timeout(LONGEST_QUEUE, app.sign_ins.turn(&guesser, name)).await;
    let turn = turn.map_err(|_| Failed::too_many("people are signing in", LONGEST_QUEUE / 4))??;
    let (earlier, shared) = (app.sessions.find(&visit, &headers), app.clone());
    // It goes on if the caller hangs up, so that the attempt is counted and the turn lasts as long as the hash.
    let attempt = app.console.blocking(move |console| {
        let _turn = turn;
        match console.access.sign_in_remotely(&typed, &passphrase)? {
            SignIn::Right(session) => {
                if let Some(earlier) = earlier {
                    earlier.end("someone signed in");
                }
                Ok(shared.sessions.add(Client { console: console.clone(), session }))
            }
            SignIn::Wrong { account } => {
                shared.sign_ins.throttle.count_wrong(&guesser, name);
                shared.sign_ins.note_wrong(console, account);
                Ok(None)
            }
        }
    });
    let id = attempt.await.map_err(without_details)?;
    let id = id.ok_or_else(|| Failed::unauthorized("the name or the passphrase is wrong"))?;
    let mut cookies = CookieJar::new().add(visit.cookie(SESSION_COOKIE, id));
    // Only the UI names its zone. A script keeps one cookie, and gets one.
    if headers.contains_key(ZONE) {
        let id = known.unwrap_or_else(new_id);
        app.sign_ins.known_browsers.insert(id.clone(), name);
        let mut cookie = visit.cookie(BROWSER_COOKIE, id);
        cookie.make_permanent();
        cookies = cookies.add(cookie);
    }
    Ok((cookies, Json(())).into_response())
}

/// A stranger is told no path of this machine.
fn without_details(error: Error) -> Error {
    tracing::warn!(%error, "a sign-in failed");
    Error::InUse("the server cannot sign anyone in just now; its log says why".to_owned())
}

/// Until the listener stops.
pub(super) async fn keep_books(app: Arc<App>) {
    // Also when it stops, or a restart would hide them.
    let app = scopeguard::guard(app, |app| app.sign_ins.sum_up(&app.console));
    loop {
        tokio::time::sleep(SUM_UP_EVERY).await;
        app.sign_ins.throttle.forget_old();
        let app = Arc::clone(&app);
        tokio::task::spawn_blocking(move || app.sign_ins.sum_up(&app.console)).await.ok();
    }
}
