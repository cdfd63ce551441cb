//! The two ways to the real server.

mod command;
mod headers;
mod remote;

use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

pub use self::remote::client;
use super::Target;
use crate::rpc::{Params, Reply};

pub enum Arrival {
    /// JSON on one line.
    Message(String),
    /// No answer to this request will come after this.
    Over(Value, Lost),
    /// The server is gone, for this reason.
    End(String),
}

type Arrivals = UnboundedSender<Arrival>;

/// Why a request has no answer.
#[derive(Debug, Clone)]
pub struct Lost {
    pub cause: String,
    pub may_have_run: bool,
    /// The error with which the server turned the message away unread.
    pub refusal: Option<Reply>,
}

impl Lost {
    pub fn not_sent(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), may_have_run: false, refusal: None }
    }

    pub fn unknown(cause: impl Into<String>) -> Self {
        Self { may_have_run: true, ..Self::not_sent(cause) }
    }

    pub fn sentence(&self) -> String {
        let mut letters = self.cause.trim_end_matches('.').chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
    }
}

pub struct Request<'a> {
    pub id: &'a Value,
    pub method: &'a str,
    pub params: &'a Params,
    /// The input schema of the tool that is called.
    pub schema: &'a Value,
    /// A person approved it, so no layer below may repeat it.
    pub once: bool,
}

pub enum Link {
    Command(command::Command),
    Remote(Box<remote::Connection>),
}

impl Link {
    pub fn open(target: &Target, arrivals: Arrivals) -> Result<Self, String> {
        match target {
            Target::Command { words, withheld } => {
                command::Command::start(words, withheld, arrivals).map(Self::Command)
            }
            Target::Remote(remote) => remote::Connection::new(remote, arrivals).map(Box::new).map(Self::Remote),
        }
    }

    /// The answer comes as an [`Arrival`], for as long as the future is kept.
    pub async fn request(&self, request: Request<'_>) {
        match self {
            Self::Command(command) => command.send(crate::rpc::line(Some(request.id), request.method, request.params)),
            Self::Remote(remote) => remote.request(request).await,
        }
    }

    /// For a message that has no answer.
    pub fn tell(&self, line: String) {
        match self {
            Self::Command(command) => command.send(line),
            Self::Remote(remote) => remote.tell(line),
        }
    }

    /// Ends the legacy handshake with `line`, at this revision.
    pub async fn begin_session(&self, version: &str, line: String) {
        match self {
            Self::Command(command) => command.send(line),
            Self::Remote(remote) => remote.begin_session(version, line).await,
        }
    }

    pub fn has_lost_session(&self) -> bool {
        matches!(self, Self::Remote(remote) if remote.has_lost_session())
    }

    pub async fn close(&self) {
        match self {
            Self::Command(command) => command.close().await,
            Self::Remote(remote) => remote.close().await,
        }
    }
}
