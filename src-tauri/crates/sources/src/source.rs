//! The traits that a platform implements, and what their calls give.

use std::time::Duration;

use async_trait::async_trait;
use watchdesk_model::request::{Ask, Decision};
use watchdesk_model::{Execution, PreviewPart, SourceErrorKind, SourceProblem, Timestamp};

use crate::http::Failed;
use crate::starting::{Agent, Hold, HoldState, NewRun, Resumed, Started, Watcher};

/// The run id that `send` and `delivery` get for a request from [`Fetch::source_requests`].
pub const NO_RUN: &str = "";

/// A platform that executions are fetched from.
///
/// `page` is `None` for the first page, and after that the previous page's `next`.
#[async_trait]
pub trait Fetch: Send + Sync {
    /// Proves that the address and the token work, and says in a sentence what was found.
    async fn check(&self) -> Result<String, SourceError>;

    /// False if the server gives runs only by their ids. Then `list` and `list_parked` are not called.
    async fn lists(&self) -> Result<bool, SourceError> {
        Ok(true)
    }

    /// False if its list has no times. Then `list_parked` gives every run, in any order, and only new ones are fetched.
    fn dates_runs(&self) -> bool {
        true
    }

    /// False if a changed run can stand anywhere in `list`. Then all of the list is read from time to time.
    fn lists_in_order(&self) -> bool {
        true
    }

    /// Every run, the most recently changed first.
    async fn list(&self, page: Option<&str>) -> Result<Page, SourceError>;

    /// The runs that may be waiting for a person, whatever their age. Listing too many does no harm.
    async fn list_parked(&self, page: Option<&str>) -> Result<Page, SourceError>;

    /// One run with all its steps, or `None` if the platform no longer has it.
    async fn fetch(&self, id: &str) -> Result<Option<Fetched>, SourceError>;

    /// What the run waits for at this moment: the re-read just before a decision is sent. It gives the same as `fetch`.
    /// A run that is not found is an error, since that does not show that its requests were settled.
    async fn asks(&self, id: &str) -> Result<Asks, SourceError> {
        Ok(self.fetch(id).await?.ok_or_else(SourceError::run_not_found)?.asks)
    }

    /// All that waits for a person and belongs to no run. It is also the re-read before a decision on one of them.
    async fn source_requests(&self) -> Result<SourceRequests, SourceError> {
        Ok(SourceRequests::default())
    }

    /// The pause between passes. The default leaves a second for the pass, so a new request is stored within three.
    fn pause(&self) -> Duration {
        Duration::from_secs(2)
    }
}

/// A platform that takes decisions.
#[async_trait]
pub trait Decide: Send + Sync {
    /// Sends a decision on `ask`, which has just been read again, in one call that is never repeated.
    /// The decision fits the ask's verbs and schema. `decision_id` is a UUID that `delivery` looks for later.
    async fn send(&self, id: &str, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<(), Failed>;

    /// Looks at the source for what became of a decision on the ask with this key.
    async fn delivery(&self, id: &str, key: &str, decision_id: &str) -> Result<Delivery, SourceError>;
}

#[async_trait]
pub trait Cancel: Send + Sync {
    /// Ends a run that is live or parked.
    async fn cancel(&self, id: &str) -> Result<(), SourceError>;
}

/// A platform where runs can be started.
#[async_trait]
pub trait Start: Send + Sync {
    /// The agents that can be started. Empty where the platform has no list of them, so that a person types the id.
    async fn agents(&self) -> Result<Vec<Agent>, SourceError> {
        Ok(Vec::new())
    }

    /// The source is a single agent, so any name means the one in `agents`.
    fn is_one_agent(&self) -> bool {
        false
    }

    /// Starts a real run in one call that is never repeated, and follows it for as long as the platform streams.
    /// Dropping the future must not end the run.
    async fn start(&self, start: &NewRun, watcher: Watcher<'_>) -> Started;
}

/// A platform that may hold a start until someone approves it.
#[async_trait]
pub trait Resume: Start {
    async fn hold_state(&self, ticket: &str) -> Result<HoldState, SourceError>;

    /// Lets an approved start go ahead.
    async fn resume(&self, hold: &Hold) -> Resumed;
}

#[async_trait]
pub trait PreviewMapping: Send + Sync {
    /// Tries the source's mapping on real answers: on this run, or else on the first that it lists.
    async fn preview(&self, run: Option<&str>) -> Result<Preview, SourceError>;
}

/// For `check`: succeeds if one of the first listed runs can be fetched, or if there are none.
pub(crate) async fn fetch_one(source: &dyn Fetch, listed: &[Listed]) -> Result<(), SourceError> {
    let mut fault = None;
    // One broken run is no fault of the connection.
    for run in listed.iter().take(3) {
        match source.fetch(&run.id).await {
            Ok(Some(_)) => return Ok(()),
            Ok(None) => fault = fault.or_else(|| Some(SourceError::listed_but_missing())),
            Err(error) if error.is_about_one_call() => fault = Some(error),
            Err(error) => return Err(error),
        }
    }
    let unread =
        |error: SourceError| SourceError { message: format!("Its newest runs could not be read. {error}"), ..error };
    fault.map(unread).map_or(Ok(()), Err)
}

/// `None` while the run is busy, so that the source cannot say which of its questions will still be open.
pub type Asks = Option<Vec<Ask>>;

/// What waits, as far as it could be read.
#[derive(Debug, Default)]
pub struct SourceRequests {
    pub asks: Vec<Ask>,
    pub unread: Vec<Unread>,
}

/// Requests that could not be read, and so may still wait.
#[derive(Debug)]
pub struct Unread {
    /// What their keys begin with.
    pub keys: String,
    pub error: SourceError,
}

impl SourceRequests {
    /// Why nothing is known of the request with this key.
    pub fn doubt_about(&self, key: &str) -> Option<&SourceError> {
        let is_read = self.asks.iter().any(|ask| ask.key == key);
        self.unread.iter().find(|unread| !is_read && key.starts_with(&unread.keys)).map(|unread| &unread.error)
    }
}

impl From<Vec<Ask>> for SourceRequests {
    fn from(asks: Vec<Ask>) -> Self {
        Self { asks, unread: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fetched {
    pub execution: Execution,
    pub asks: Asks,
}

/// In clear. Each row's value is still a pointer into `execution`.
#[derive(Debug, Default)]
pub struct Preview {
    pub parts: Vec<PreviewPart>,
    pub execution: Option<Execution>,
    /// The first of the parts' problems.
    pub problem: Option<SourceError>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Arrived,
    /// Someone else's answer to the same ask was there first.
    Overtaken,
    /// There is no sign of it. It may still be on its way.
    NotFound,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Page {
    pub runs: Vec<Listed>,
    /// Opaque. Missing or empty on the last page.
    pub next: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    pub id: String,
    /// The same clock as the fetched execution's `updated_at`. A finished run is fetched again only when this moves.
    pub updated_at: Timestamp,
}

impl Listed {
    /// A run that has ended and has no time. It is fetched once, whatever its age.
    pub fn undated(id: String) -> Self {
        Self { id, updated_at: Timestamp::from_micros(0) }
    }

    pub fn time(&self) -> Option<Timestamp> {
        Some(self.updated_at).filter(|at| at.micros() != 0)
    }
}

/// A failed call. The message says what to do, and quotes neither an answer nor a token.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SourceError {
    pub trouble: SourceErrorKind,
    pub message: String,
    /// The HTTP status, if an answer came.
    pub status: Option<u16>,
    /// The refusal's `error`. It is for comparing, and is shown only if it is a known one.
    pub code: Option<String>,
    /// How long the platform asked to be left alone.
    pub retry_after: Option<Duration>,
    /// The answer was past the size limit, so a smaller page may work.
    pub too_large: bool,
}

impl SourceError {
    pub fn new(trouble: SourceErrorKind, message: impl Into<String>) -> Self {
        Self { trouble, message: message.into(), status: None, code: None, retry_after: None, too_large: false }
    }

    pub fn protocol(message: impl Into<String>) -> Self {
        Self::new(SourceErrorKind::Protocol, message)
    }

    pub(crate) fn settings(message: impl Into<String>) -> Self {
        Self::new(SourceErrorKind::Settings, message)
    }

    pub fn run_not_found() -> Self {
        Self { status: Some(404), ..Self::protocol("It does not find this run at the moment.") }
    }

    pub fn listed_but_missing() -> Self {
        Self::protocol("The source lists runs that it then does not find. Check what the token may read.")
    }

    /// Whether the source's other calls may well work.
    pub fn is_about_one_call(&self) -> bool {
        matches!(self.trouble, SourceErrorKind::Protocol | SourceErrorKind::Server | SourceErrorKind::Forbidden)
            && self.retry_after.is_none()
    }

    pub fn problem(&self) -> SourceProblem {
        SourceProblem { trouble: self.trouble, message: self.message.clone() }
    }
}
