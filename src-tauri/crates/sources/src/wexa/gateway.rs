//! Calls to the gateway.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use watchdesk_model::source::{SourceConfig, SourceErrorKind};

use super::wire::{Approvals, Envelope, Held, Identity, Record, text};
use super::{approvals, discovery, refusal};
use crate::SourceError;
use crate::http::{Failed, Http};
use crate::starting::{Hold, HoldState};

/// By a source's name and address. Sync, tracking and each decision connect on their own.
static SHARED: LazyLock<Mutex<HashMap<[String; 2], Arc<Shared>>>> = LazyLock::new(Mutex::default);

/// However many calls are held, they share one look at the approvals, which is usually sync's.
const FRESH: Duration = Duration::from_secs(3);
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Shared {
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
    pub fn new(workspace: Http, config: &SourceConfig) -> Self {
        let shared = SHARED.lock().entry([config.name.clone(), config.url.clone()]).or_default().clone();
        Self { workspace, api: OnceLock::new(), shared }
    }

    /// A held start is looked at with one call after each pause, which a small budget must cover too.
    pub fn pause(&self) -> Duration {
        self.workspace.budget().map(|budget| budget.time_for(1)).unwrap_or_default().max(SHORTEST_PAUSE)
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

    pub async fn identity(&self) -> Result<Identity, SourceError> {
        Ok(self.api().await?.get(&["whoami"], &[]).await?.body)
    }

    /// Unfiltered, because `pending` may leave out the overdue ones, which can still be decided.
    pub async fn approvals(&self) -> Result<Vec<Record>, SourceError> {
        let answer = self.api().await?.get::<Approvals>(&["approvals"], &[]).await?;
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
        self.api().await.map_err(Failed::NoEffect)?.post_once(path, &[], body).await
    }

    /// The result of a tool that only reads. One that is held is an error with the status 202, until it is approved.
    pub async fn read(&self, tool: &str, arguments: Value) -> Result<Value, SourceError> {
        let key = format!("{tool} {arguments}");
        let hold = self.shared.held.lock().get(&key).cloned();
        let answer = match hold {
            None => self.api().await?.slow().post::<Envelope>(&[tool], &arguments).await.map(|answer| answer.body),
            Some(hold) => {
                match self.hold_state(&hold.ticket).await? {
                    HoldState::Approved => {}
                    HoldState::Waiting => return Err(held(&hold, WAITING)),
                    HoldState::Over(why) => return Err(held(&hold, &format!("{why} {ASK_AGAIN}"))),
                }
                let answer =
                    self.api().await?.post_once(&[tool], &[], &resuming(&hold)).await.map_err(SourceError::from);
                if answer.as_ref().err().is_none_or(|error| error.trouble != SourceErrorKind::RateLimited) {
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
    SourceError { status: Some(202), ..SourceError::new(SourceErrorKind::Forbidden, message) }
}
