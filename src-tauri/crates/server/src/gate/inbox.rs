//! Parks requests at the console's listener, as any agent may, and collects their decisions.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};
use watchdesk_console::Console;
use watchdesk_console::relay::http::{Http, Method, Outgoing};
use watchdesk_console::relay::json;

use super::rpc::{self, Params};
use super::{Gate, Remote, link};

const LONGEST_POLL: Duration = Duration::from_secs(30);
/// Beyond the wait that was asked for. With the default hold, this stays under a client's 60 s.
const TIME_TO_ANSWER: Duration = Duration::from_secs(8);
const BETWEEN_TRIES: Duration = Duration::from_millis(250);

pub struct Inbox {
    address: SocketAddr,
    /// Made on first use, so that the keychain is not asked for a token that nobody needs.
    http: OnceCell<Http>,
}

impl Inbox {
    pub fn new(address: &str) -> Result<Self, String> {
        let address = crate::parse_address(address).map_err(|cause| format!("--console: {cause}"))?;
        Ok(Self { address, http: OnceCell::new() })
    }

    fn client(&self, token: secrecy::SecretString) -> Result<Http, String> {
        let url = format!("http://{}", self.address);
        link::client(&Remote { url, token: Some(token), token_header: None, ca_file: None })
    }
}

pub enum Look {
    Open,
    /// It is given once.
    Decision(Value),
    /// Its state: it was settled without a decision for this caller.
    Gone(String),
    /// Why the console could not be asked, or would not take the request. A sentence without its full stop.
    Trouble(String),
}

/// A parked request. Dropping it withdraws the request, unless that is settled.
pub struct Ticket<'a> {
    gate: &'a Gate,
    id: String,
    body: String,
    is_open: bool,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        if self.is_open {
            self.gate.recorder.withdraw(self.gate.agent_name(), std::mem::take(&mut self.id));
        }
    }
}

impl<'a> Ticket<'a> {
    /// Await this to its end: a request that is still on its way could arrive after its withdrawal.
    pub async fn park(gate: &'a Gate, mut request: Params) -> Result<Self, String> {
        // The request is masked by its run's rules, and shown with its steps.
        gate.recorder.catch_up().await;
        let (id, run) = (rpc::new_id(), gate.recorder.run_id());
        request.extend(rpc::object([("id", id.clone().into()), ("agent", gate.agent_name().into())]));
        request.insert("execution_id".to_owned(), run.into());
        let mut ticket = Self { gate, id, body: Value::Object(request).to_string(), is_open: true };
        match ticket.look(Duration::ZERO).await {
            Look::Trouble(cause) => Err(cause),
            _ => Ok(ticket),
        }
    }

    /// Waits until `deadline` for a decision, through restarts of the console. Past it, tells how the last look went.
    ///
    /// The console ends each wait itself, so no decision is on its way when this returns.
    pub async fn wait(&mut self, deadline: Instant) -> Look {
        loop {
            let left = || deadline.saturating_duration_since(Instant::now());
            match self.look(left().min(LONGEST_POLL)).await {
                Look::Open | Look::Trouble(_) if !left().is_zero() => sleep(BETWEEN_TRIES.min(left())).await,
                last => return last,
            }
        }
    }

    async fn look(&mut self, wait: Duration) -> Look {
        let slow = || Err(format!("Watchdesk does not answer at {}", self.gate.inbox.address));
        let (status, mut body) = match timeout(wait + TIME_TO_ANSWER, self.post(wait)).await.unwrap_or_else(|_| slow())
        {
            Ok(answer) => answer,
            Err(cause) => return Look::Trouble(cause),
        };
        let look = match (status, body["state"].as_str()) {
            (202, Some(_)) => return Look::Open,
            (200, _) if body["decision"].is_string() => {
                // Only the database can vouch that a person decided.
                if !self.gate.console.has_delivered(&self.gate.agent_name(), &self.id).unwrap_or(false) {
                    return Look::Trouble("A decision came that Watchdesk has no record of".to_owned());
                }
                Look::Decision(body.take())
            }
            (410, Some(state)) => Look::Gone(state.to_owned()),
            _ => {
                let why = body["message"].as_str().or(body["error"].as_str()).unwrap_or("check --console");
                return Look::Trouble(format!("Watchdesk did not take the request (status {status}): {why}"));
            }
        };
        self.is_open = false;
        look
    }

    async fn post(&self, wait: Duration) -> Result<(u16, Value), String> {
        let Gate { console, inbox, .. } = self.gate;
        let unreachable = || format!("Watchdesk is not running at {}. Check the gate's --console", inbox.address);
        // Otherwise another program may have the port, and must see neither the token nor the call.
        if !console.listens_at(inbox.address).map_err(|error| error.to_string())? {
            let closed = "Watchdesk is not running, so nobody can be asked. Open it, and then try again";
            return Err(if console.engine_runs().unwrap_or(false) { unreachable() } else { closed.to_owned() });
        }
        let client = inbox.http.get_or_try_init(|| async {
            let token = console.blocking(Console::listener_token).await;
            inbox.client(token.map_err(|error| format!("The listener's token cannot be read: {error}"))?)
        });
        let (path, query) = (&["v1", "requests"], &[("wait", wait.as_secs_f64().to_string())]);
        let call =
            Outgoing { method: Method::POST, path, query, headers: &[], json: Some(self.body.clone()), once: true };
        let mut answer = client.await?.exchange(call).await.map_err(|_| unreachable())?;
        let body = answer.events.next().await.map_err(|_| unreachable())?;
        Ok((answer.status, body.and_then(|body| json::parse(body.data.as_bytes()).ok()).unwrap_or_default()))
    }
}
