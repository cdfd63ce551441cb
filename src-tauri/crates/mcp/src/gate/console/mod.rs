//! The two ways to the console: through its data directory, or from another machine through its listener alone.
//! The rest of the gate does not know which it has.

mod local;
mod remote;
mod uploads;

use std::sync::Arc;

use serde_json::Value;
use watchdesk_console::relay::http::{Http, Outgoing};
use watchdesk_console::relay::{Changed, Reports, json};
use watchdesk_model::policy::GatePolicy;
use watchdesk_model::request::RequestId;
use watchdesk_model::{Classification, Execution};

pub use self::remote::RemoteConsole;
use crate::rpc::{self, Params};

/// For one connection. Each error is a sentence without its full stop.
pub struct ConsoleLink {
    /// The server's name in the policy.
    pub(super) name: String,
    /// The connection's, and so its run's at its source.
    pub(super) id: String,
    way: Way,
}

enum Way {
    Local(Box<local::Local>),
    Remote(Arc<remote::Remote>),
}

/// Where each change goes at once, so that no death of this process takes it.
pub trait Journal: Send {
    /// Takes the run's head with the steps that have changed. Gives the bytes that this took.
    fn append(&mut self, execution: Execution) -> Result<usize, String>;
    /// Gives the number of the last file that will not grow any more.
    fn close_segment(&mut self) -> u64;
}

/// Where the changes go from there. Its methods block.
pub trait Storage: Send {
    /// As it reads after "since".
    fn when_failing(&self) -> &'static str;
    fn report(&self, reports: &Reports) -> Result<(), String>;
    fn record(&self, execution: Execution) -> Result<(), Unstored>;
    fn trim_journal(&self, last: u64) -> Result<(), String>;
    /// Makes the journal outlast a power cut.
    fn sync_journal(&self) -> Result<(), String>;
    /// Once all is stored.
    fn close(&self);
    /// Leaves what is not stored to another process, and says when that will be listed.
    fn leave(&self, reports: &Reports) -> Result<&'static str, String>;
}

/// Of the way that a record takes.
pub type Ends = (Box<dyn Journal>, Box<dyn Storage>);

pub enum Unstored {
    /// It would be refused again.
    Refused(String),
    PutOff(String),
}

/// A request, ready to be looked at.
pub struct Parked {
    pub id: RequestId,
    pub body: String,
}

/// Of the listener, with its JSON.
pub struct Answer {
    pub status: u16,
    pub body: Value,
}

impl Answer {
    pub fn message(&self) -> Option<&str> {
        self.body["message"].as_str().or(self.body["error"].as_str())
    }
}

async fn exchange(http: &Http, call: Outgoing<'_>) -> Result<Answer, String> {
    let mut answer = http.exchange(call).await.map_err(|failed| super::link::Lost::from(failed).cause)?;
    let body = answer.events.next().await.map_err(|error| error.message)?;
    let body = body.and_then(|body| json::parse(body.data.as_bytes()).ok()).unwrap_or_default();
    Ok(Answer { status: answer.status, body })
}

impl ConsoleLink {
    /// `listener` is the address of the console's own.
    pub fn local(console: watchdesk_console::Console, listener: &str, name: String) -> Result<Self, String> {
        Ok(Self { way: Way::Local(Box::new(local::Local::new(console, listener)?)), name, id: rpc::new_id() })
    }

    /// `warn` must not write to stdout.
    pub fn remote(console: RemoteConsole, name: String, warn: fn(&str)) -> Result<Self, String> {
        let id = rpc::new_id();
        Ok(Self { way: Way::Remote(Arc::new(remote::Remote::new(console, &name, &id, warn)?)), name, id })
    }

    /// The console cannot read such a gate's journal, and knows that the gate lives only while it keeps calling.
    pub(super) fn is_remote(&self) -> bool {
        matches!(self.way, Way::Remote(_))
    }

    pub(super) async fn open(&self) -> Result<Ends, String> {
        match &self.way {
            Way::Local(local) => local.open(&self.name, &self.id),
            Way::Remote(remote) => Ok(uploads::open(remote).await),
        }
    }

    /// As of this moment.
    pub(super) async fn policy(&self) -> Result<Arc<GatePolicy>, String> {
        match &self.way {
            Way::Local(local) => local.policy().map_err(|error| format!("Watchdesk's policy cannot be read: {error}")),
            Way::Remote(remote) => remote.policy().await.map_err(|why| format!("Its rules cannot be read. {why}")),
        }
    }

    /// Whether a person could be asked, as far as is known without asking.
    pub(super) async fn check(&self) -> Result<(), String> {
        match &self.way {
            Way::Local(local) => local.listener().await.map(drop),
            Way::Remote(remote) => remote.last_contact(),
        }
    }

    /// What is said of the console while [`Self::check`] fails.
    pub(super) fn absence(&self) -> &'static str {
        if self.is_remote() { "cannot be reached" } else { "is not running" }
    }

    pub(super) async fn park(&self, mut request: Params, secrets: Vec<Classification>) -> Result<Parked, String> {
        request.insert("execution_id".to_owned(), self.id.clone().into());
        match &self.way {
            Way::Local(local) => local.park(&self.name, request, secrets).await,
            Way::Remote(remote) => remote.park(request, secrets).await,
        }
    }

    /// The answer has the decision if one waits, and no later one will.
    pub(super) async fn look(&self, request: &Parked) -> Result<Answer, String> {
        match &self.way {
            Way::Local(local) => local.look(request).await,
            Way::Remote(remote) => remote.look(&request.body).await,
        }
    }

    /// Waits a while for a request of this connection to change after the change with that number.
    pub(super) async fn changed(&self, after: Option<u64>) -> Result<Changed, String> {
        let mut query = vec![("name", self.name.clone()), ("lease", self.is_remote().to_string())];
        query.extend(after.map(|number| ("after", number.to_string())));
        let call = Outgoing { path: &["v1", "gates", &self.id], query: &query, ..Outgoing::default() };
        let body = match &self.way {
            Way::Local(local) => local.exchange(call).await?.body,
            Way::Remote(remote) => remote.follow(call).await?,
        };
        serde_json::from_value(body).map_err(|_| "Watchdesk's answer cannot be read".to_owned())
    }

    /// For when contact has been made, or made again.
    pub(super) async fn resume(&self) {
        if let Way::Remote(remote) = &self.way {
            uploads::resume(remote).await;
        }
    }
}
