//! `watchdesk gate`: an MCP server on stdio that stands in front of the real one.
//!
//! It relays JSON-RPC as text, and not as rmcp's types, which would drop the fields that they do not know.

mod call;
mod catalogue;
mod consent;
mod console;
mod from_agent;
mod from_server;
mod inbox;
mod input_rounds;
mod link;
mod methods;
mod notices;
mod notifications;
mod opening;
mod pending_call;
mod protocol_version;
mod questions;
mod recorder;
mod scribe;
mod steps;
mod subscriptions;
mod upstream;

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use secrecy::SecretString;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use watchdesk_model::policy::GatePolicy;

pub use self::console::{ConsoleLink, RemoteConsole};
use self::link::Link;
use crate::{agent, rpc};

/// For the calls that the server is working on when the agent leaves.
const GRACE: Duration = Duration::from_secs(5);

pub struct Options {
    pub target: Target,
    /// How long one call waits for a person.
    pub hold: Duration,
    pub question_timeout: Duration,
    /// Must not write to stdout.
    pub warn: fn(&str),
}

pub enum Target {
    Command {
        words: Vec<OsString>,
        /// The variables of the gate's environment that it does not get.
        withheld: Vec<String>,
    },
    Remote(Remote),
}

pub struct Remote {
    pub url: String,
    pub token: Option<SecretString>,
    pub token_header: Option<String>,
    pub ca_file: Option<String>,
}

/// One connection.
struct Gate {
    options: Options,
    console: ConsoleLink,
    agent: agent::Agent,
    upstream: upstream::Upstream,
    opening: opening::Opening,
    catalogue: catalogue::Catalogue,
    pending_calls: pending_call::PendingCalls,
    subscriptions: subscriptions::Subscriptions,
    inbox: inbox::Inbox,
    recorder: recorder::Recorder,
    /// As last read.
    policy: watch::Sender<Arc<GatePolicy>>,
    /// The requests of the server that are being answered.
    serving: rpc::Cancellable,
    /// The logging level that the agent last asked for, where the eras differ.
    log_level: Mutex<Option<serde_json::Value>>,
    /// One side has gone. Nothing that needs a person starts or goes on.
    closing: CancellationToken,
    stopped: CancellationToken,
    /// Each task holds a receiver.
    tasks: watch::Sender<()>,
}

impl Gate {
    fn spawn<F: Future<Output = ()> + Send + 'static>(self: &Arc<Self>, work: impl FnOnce(Arc<Self>) -> F) {
        let (work, stopped, busy) = (work(self.clone()), self.stopped.clone(), self.tasks.subscribe());
        tokio::spawn(async move {
            stopped.run_until_cancelled(work).await;
            drop(busy);
        });
    }
}

/// Serves stdin and stdout until the agent leaves or `stop` ends. An error says why it could not go on.
pub async fn serve(console: ConsoleLink, options: Options, stop: impl Future<Output = ()>) -> Result<(), String> {
    let recorder = recorder::Recorder::start(&console, options.warn).await?;
    let (arrivals, arrived) = mpsc::unbounded_channel();
    let link = match Link::open(&options.target, arrivals) {
        Ok(link) => link,
        Err(cause) => {
            recorder.finish(Some(cause.clone())).await.unwrap_or_else(|lost| (options.warn)(&lost));
            return Err(cause);
        }
    };
    let closing = CancellationToken::new();
    let (agent, lines) = agent::Agent::on_stdio(closing.clone());
    let gate = Arc::new(Gate {
        upstream: upstream::Upstream::new(link),
        opening: Default::default(),
        catalogue: Default::default(),
        pending_calls: Default::default(),
        subscriptions: Default::default(),
        inbox: Default::default(),
        policy: Default::default(),
        serving: Default::default(),
        log_level: Default::default(),
        stopped: CancellationToken::new(),
        tasks: Default::default(),
        options,
        console,
        agent,
        recorder,
        closing,
    });

    let agent_side = async {
        let fault = from_agent::follow(&gate, lines).await;
        gate.tasks.closed().await;
        fault
    };
    let grace_is_over = async {
        gate.closing.cancelled().await;
        sleep(GRACE).await;
    };
    let fault = tokio::select! {
        fault = agent_side => fault,
        cause = from_server::follow(&gate, arrived) => Some(cause),
        () = grace_is_over => None,
        () = inbox::follow(&gate) => None,
        () = consent::follow_policy(&gate) => None,
        () = stop => None,
    };
    gate.closing.cancel();
    gate.upstream.give_up(fault.as_deref().unwrap_or("the gate was stopped"));
    // Each call that is still open tells the agent what became of it.
    timeout(Duration::from_millis(500), gate.tasks.closed()).await.ok();
    gate.stopped.cancel();
    gate.tasks.closed().await;
    let (recorded, (), ()) =
        tokio::join!(gate.recorder.finish(fault.clone()), gate.upstream.link.close(), gate.agent.flush());
    let faults: Vec<_> = fault.into_iter().chain(recorded.err()).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
}
