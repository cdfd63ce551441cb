//! Calls to the gateway, within the rate budget.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use watchdesk_model::view::{SourceConfig, Trouble};

use super::budget::Budget;
use super::wire::{Approvals, Envelope, Held, Identity, Record, text};
use super::{approvals, discovery, refusal};
use crate::SourceError;
use crate::http::{Failed, Http};
use crate::starting::{Hold, HoldState};

/// By a source's name and address. Sync, tracking and each decision connect on their own.
static SHARED: LazyLock<Mutex<HashMap<[String; 2], Arc<Shared>>>> = LazyLock::new(Mutex::default);

/// However many calls are held, they share one look at the approvals, which is usually sync's.
const FRESH: Duration = Duration::from_secs(3);

#[derive(Default)]
struct Shared {
    budget: Mutex<Budget>,
    /// Reads that Wexa holds for approval. Repeating one would ask its admins again each time.
    held: Mutex<HashMap<String, Arc<Hold>>>,
    /// The approvals that were pending at the last look.
    pending: Mutex<Option<(Instant, HashSet<String>)>>,
    /// Whether each decision whose outcome is unknown was an approval.
    in_doubt: Mutex<HashMap<String, bool>>,
}

pub struct Gateway {
    workspace: Http,
    api: OnceLock<Http>,
    per_minute: usize,
    since_pause: AtomicU32,
    shared: Arc<Shared>,
}

impl From<Held> for Hold {
    fn from(held: Held) -> Self {
        Self { ticket: held.approval_id, token: held.resume_token.into() }
    }
}

pub fn resuming(hold: &Hold) -> Value {
    json!({"resume_token": hold.token.expose_secret()})
}

impl Gateway {
    pub fn new(workspace: Http, config: &SourceConfig, per_minute: usize) -> Self {
        let shared = SHARED.lock().entry([config.name.clone(), config.url.clone()]).or_default().clone();
        Self { workspace, api: OnceLock::new(), per_minute, since_pause: AtomicU32::new(0), shared }
    }

    pub fn pause(&self) -> Duration {
        Budget::pause(self.since_pause.swap(0, Ordering::Relaxed), self.per_minute)
    }

    pub fn in_doubt(&self) -> &Mutex<HashMap<String, bool>> {
        &self.shared.in_doubt
    }

    async fn api(&self) -> Result<&Http, SourceError> {
        if let Some(api) = self.api.get() {
            return Ok(api);
        }
        let found = discovery::discover(&self.workspace).await?;
        Ok(self.api.get_or_init(|| found))
    }

    /// For a call that a person may be waiting on. It counts, so reading runs makes room for it afterwards.
    async fn at_once(&self) -> Result<&Http, SourceError> {
        let api = self.api().await?;
        self.since_pause.fetch_add(1, Ordering::Relaxed);
        self.shared.budget.lock().spend(Instant::now());
        Ok(api)
    }

    async fn in_turn(&self) -> Result<&Http, SourceError> {
        let api = self.api().await?;
        self.since_pause.fetch_add(1, Ordering::Relaxed);
        loop {
            let asked = self.shared.budget.lock().ask(self.per_minute, Instant::now());
            match asked {
                Ok(()) => return Ok(api),
                Err(wait) => tokio::time::sleep(wait).await,
            }
        }
    }

    pub async fn identity(&self) -> Result<Identity, SourceError> {
        Ok(self.at_once().await?.get(&["whoami"], &[]).await?.body)
    }

    /// Unfiltered, because `pending` may leave out the overdue ones, which can still be decided.
    pub async fn approvals(&self) -> Result<Vec<Record>, SourceError> {
        let answer = self.at_once().await?.get::<Approvals>(&["approvals"], &[]).await?;
        let rows = answer.body.approvals.unwrap_or_default();
        let pending = rows.iter().filter(|row| approvals::hold_state(Some(row)) == HoldState::Waiting);
        let pending = pending.filter_map(|row| Some(text(row, "id")?.to_owned())).collect();
        *self.shared.pending.lock() = Some((Instant::now(), pending));
        Ok(rows)
    }

    pub async fn hold_state(&self, id: &str) -> Result<HoldState, SourceError> {
        if self.shared.pending.lock().as_ref().is_some_and(|(at, ids)| at.elapsed() < FRESH && ids.contains(id)) {
            return Ok(HoldState::Waiting);
        }
        Ok(approvals::hold_state(self.approval(id).await?.as_ref()))
    }

    pub async fn approval(&self, id: &str) -> Result<Option<Record>, SourceError> {
        Ok(self.approvals().await?.into_iter().find(|row| text(row, "id") == Some(id)))
    }

    /// Never repeated: Wexa has no idempotency key.
    pub async fn change<T: DeserializeOwned>(&self, path: &[&str], body: &Value) -> Result<T, Failed> {
        self.at_once().await.map_err(Failed::NoEffect)?.post_once(path, &[], body).await
    }

    /// The result of a tool that only reads. One that is held is an error with the status 202, until it is approved.
    pub async fn read(&self, tool: &str, arguments: Value) -> Result<Value, SourceError> {
        let key = format!("{tool} {arguments}");
        let hold = self.shared.held.lock().get(&key).cloned();
        let answer = match hold {
            None => self.in_turn().await?.post::<Envelope>(&[tool], &arguments).await.map(|answer| answer.body),
            Some(hold) => {
                match self.hold_state(&hold.ticket).await? {
                    HoldState::Approved => {}
                    HoldState::Waiting => return Err(held(&hold, WAITING)),
                    HoldState::Over(why) => return Err(held(&hold, &format!("{why} {ASK_AGAIN}"))),
                }
                let answer =
                    self.in_turn().await?.post_once(&[tool], &[], &resuming(&hold)).await.map_err(SourceError::from);
                if answer.as_ref().err().is_none_or(|error| error.trouble != Trouble::RateLimited) {
                    self.shared.held.lock().remove(&key);
                }
                answer
            }
        };
        let Envelope { result, approval } = answer.map_err(|error| refusal::of_tool(error, refusal::READ_GRANT))?;
        let Some(hold) = approval.map(Hold::from) else { return Ok(result) };
        let error = held(&hold, WAITING);
        self.shared.held.lock().insert(key, Arc::new(hold));
        Err(error)
    }
}

const WAITING: &str = "Once someone else has approved it, the window or `watchdesk serve` can read it.";
const ASK_AGAIN: &str = "Restart Watchdesk to ask again.";

fn held(hold: &Hold, then: &str) -> SourceError {
    let message = format!("Wexa holds this read for approval ({}). {then}", hold.ticket.escape_debug());
    SourceError { status: Some(202), ..SourceError::new(Trouble::Forbidden, message) }
}
