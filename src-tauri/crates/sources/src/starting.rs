//! Starting a run at a platform.

use secrecy::SecretString;
use serde_json::{Map, Value};
use watchdesk_model::{Class, Execution, Status};

use crate::http::Failed;

/// For a source that finds, just before a start, that the conversation waits for a person.
pub(crate) const STILL_ASKING: &str =
    "This conversation has an open request, which a new message would drop. Answer or cancel that first.";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Agent {
    /// What [`NewRun::agent`] takes.
    pub id: String,
    /// What its executions carry as `agent`.
    pub name: String,
    pub description: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct NewRun {
    pub agent: String,
    /// The [`Agent::name`] of `agent`.
    pub agent_name: String,
    pub message: Option<String>,
    /// The run's input in the platform's own shape, beside or in place of a message.
    pub parameters: Option<Map<String, Value>>,
    /// The source's id of a conversation to continue.
    pub conversation: Option<String>,
    pub attachments: Option<Vec<Map<String, Value>>>,
    /// The end user for whom the run is started.
    pub chat_user: Option<Map<String, Value>>,
    pub environment: Option<String>,
    /// `draft` or `live`. Always set for a source that has targets, and never for another.
    pub target: Option<String>,
}

/// What a run shows while it goes, in clear.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Live {
    /// The id that `fetch` takes, as soon as it is known.
    Began(String),
    /// The next piece of the agent's answer.
    Text(String),
    /// The name of a tool that is being called.
    Tool(String),
    /// A value that the source protects. It comes before any text that holds it.
    Protected(String, Class),
}

pub type Watcher<'a> = &'a (dyn Fn(Live) + Send + Sync);

/// How the one call that starts a run ended. The ids are those that `fetch` takes.
#[derive(Debug)]
pub enum Started {
    /// There is no id where the platform answers without keeping a run.
    Completed(Option<String>),
    /// It is parked on a question or an approval.
    Waiting(Option<String>),
    /// It goes on at the platform.
    Running(String),
    /// It ran and failed. The text is the run's own, and may hold protected values.
    Failed(Option<String>, String),
    /// The platform runs this agent once at a time, and nothing was started.
    AlreadyRunning,
    /// The platform holds the start until someone approves it.
    Held(Hold),
    /// Certainly nothing was started.
    No(String),
    /// A run may have been started.
    Unknown(String),
}

impl Started {
    /// How a run stands that was just read.
    pub(crate) fn of(run: Execution) -> Self {
        match run.status {
            Status::Completed => Self::Completed(Some(run.id)),
            Status::Failed => Self::Failed(Some(run.id), run.error.unwrap_or_default()),
            status if status.is_parked() => Self::Waiting(Some(run.id)),
            _ => Self::Running(run.id),
        }
    }
}

impl From<Failed> for Started {
    fn from(failed: Failed) -> Self {
        match failed {
            Failed::NoEffect(error) => Self::No(error.message),
            Failed::Unknown(error) => Self::Unknown(error.message),
        }
    }
}

#[derive(Debug)]
pub struct Hold {
    /// Names the hold at its source. It is no secret.
    pub ticket: String,
    /// Works once.
    pub token: SecretString,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HoldState {
    Waiting,
    Approved,
    /// It will never start, for this reason.
    Over(String),
}

/// How the one call that resumes a held start ended.
#[derive(Debug)]
pub enum Resumed {
    /// The token is certainly unspent, so the call may be made again after this pause.
    Later(std::time::Duration),
    Spent(Started),
}
