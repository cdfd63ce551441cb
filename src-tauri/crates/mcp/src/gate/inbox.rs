//! Parks requests, collects their decisions at the console's listener, and reports what became of those.
//!
//! One call to the listener waits for all of them. When it ends, the database tells which have changed.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{OnceCell, Semaphore, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use watchdesk_console::relay::http::{Http, Method, Outgoing};
use watchdesk_console::relay::{Report, json};
use watchdesk_console::{Service, Watch, parked};
use watchdesk_model::Classification;

use super::link::{self, Lost};
use super::{Gate, Remote};
use crate::rpc::{self, Params, Reply};

/// The listener ends a wait after this long.
const LONGEST_POLL: Duration = Duration::from_secs(60);
/// With the default hold, this stays under a client's 60 s.
const TIME_TO_ANSWER: Duration = Duration::from_secs(8);
/// Of parkings, and of looks. Each takes a thread or a connection.
const AT_ONCE: usize = 4;
const BETWEEN_TRIES: Duration = Duration::from_millis(250);

pub struct Inbox {
    address: SocketAddr,
    /// Made on first use, so that the keychain is not asked for a token that nobody needs.
    http: OnceCell<Http>,
    tickets: watch::Sender<usize>,
    parking: Semaphore,
    looking: Semaphore,
}

impl Inbox {
    pub fn new(address: &str) -> Result<Self, String> {
        let address =
            watchdesk_model::address::parse_address(address).map_err(|cause| format!("--console: {cause}"))?;
        let (parking, looking) = (Semaphore::new(AT_ONCE), Semaphore::new(AT_ONCE));
        Ok(Self { address, http: OnceCell::new(), tickets: Default::default(), parking, looking })
    }

    /// Waits until there is one.
    pub async fn has_tickets(&self) {
        self.tickets.subscribe().wait_for(|count| *count > 0).await.ok();
    }

    fn unreachable(&self) -> String {
        format!("Watchdesk is not running at {}. Check the gate's --console", self.address)
    }
}

/// Wakes each ticket whose request changes. It never ends.
pub async fn follow(gate: &Gate) {
    loop {
        gate.inbox.has_tickets().await;
        let seen = gate.console.inbox.last_change();
        gate.console.events.publish_requests();
        let wait = async {
            let (path, query) = (&["v1", "gates", gate.recorder.run.as_str()], &[("after", seen.ok()?.to_string())]);
            let call = Outgoing { method: Method::GET, path, query, ..Outgoing::default() };
            Some(gate.listener().await.ok()?.exchange(call).await.ok()?.status)
        };
        if !matches!(timeout(LONGEST_POLL + TIME_TO_ANSWER, wait).await, Ok(Some(204))) {
            sleep(BETWEEN_TRIES).await;
        }
    }
}

pub enum Look {
    Open,
    /// It is given once.
    Decision(Value),
    /// What became of it, if there will be no decision for this caller.
    Gone(String),
    /// Why the console could not be asked, or would not take the request. A sentence without its full stop.
    Failed(String),
}

/// A parked request. Dropping it reports what became of it, which by default is that it was given up.
pub struct Ticket<'a> {
    gate: &'a Gate,
    id: String,
    body: String,
    is_question: bool,
    /// What the first look brought, if that was more than "open".
    early: Option<Look>,
    /// Taken before the last look, if that found it open.
    watch: Option<Watch>,
    /// Its decision may be on its way to the server.
    has_left: bool,
    report: Option<Report>,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let report =
            self.report.take().unwrap_or_else(|| self.failure(self.has_left, "The call or the connection ended."));
        self.gate.recorder.report(self.gate.agent_name(), std::mem::take(&mut self.id), report);
        self.gate.inbox.tickets.send_modify(|count| *count -= 1);
    }
}

/// Reports on the decisions that one message carried. `sent` has the server's reply, if such a message gets one.
pub async fn report<'a>(
    gate: &Gate,
    tickets: impl IntoIterator<Item = Ticket<'a>>,
    sent: Result<Option<&Reply>, &Lost>,
) {
    let mut has_reported = false;
    for mut ticket in tickets {
        ticket.report = Some(match sent {
            Ok(Some(reply)) if reply.is_failure() => {
                Report::Arrived(Some("The server got it, and replied with an error.".to_owned()))
            }
            Ok(_) => Report::Arrived(None),
            Err(lost) => ticket.failure(lost.may_have_run, &lost.sentence()),
        });
        has_reported = true;
    }
    // Written before the agent hears of it, since an agent that has its result may kill the gate.
    if has_reported {
        gate.closing.run_until_cancelled(gate.recorder.catch_up()).await;
    }
}

impl<'a> Ticket<'a> {
    /// Await this to its end: a request that is still on its way could arrive after its withdrawal.
    pub async fn park(gate: &'a Gate, mut request: Params, secrets: Vec<Classification>) -> Result<Self, String> {
        // The request is masked by its run's rules, and shown with its steps.
        gate.recorder.catch_up().await;
        let turn = gate.closing.run_until_cancelled(gate.inbox.parking.acquire()).await;
        let _turn = turn.ok_or("The connection ended")?;
        gate.listener().await?;
        let (id, is_question) = (rpc::new_id(), request.get("kind").is_some_and(|kind| kind == "question"));
        request.extend(rpc::object([("id", id.clone().into()), ("agent", gate.agent_name().into())]));
        request.insert("execution_id".to_owned(), gate.recorder.run_id.clone().into());
        let (body, server) = (Value::Object(request).to_string(), gate.options.name.clone());
        let mut ticket =
            Self { gate, id, body: body.clone(), is_question, early: None, watch: None, has_left: false, report: None };
        gate.inbox.tickets.send_modify(|count| *count += 1);
        let parking = gate.console.blocking(move |console| {
            let mut parked = parked::read(body.as_bytes())?;
            // They hold also where the schema that names them cannot go with the request.
            parked.ask.classifications = secrets;
            console.inbox.park_for_gate(&server, &parked)
        });
        parking.await.map_err(|error| format!("Watchdesk did not take the request: {error}"))?;
        match ticket.look().await {
            Look::Failed(cause) => return Err(cause),
            Look::Open => {}
            settled => ticket.early = Some(settled),
        }
        Ok(ticket)
    }

    /// Call it before the first byte of the decision can reach the server.
    pub fn leave(&mut self) {
        self.has_left = true;
    }

    /// `why` is a sentence.
    pub fn give_up(mut self, why: &str) {
        self.report = Some(self.failure(self.has_left, why));
    }

    fn failure(&self, may_have_arrived: bool, why: &str) -> Report {
        match (may_have_arrived, self.is_question) {
            (false, false) => Report::NotSent(format!("The call has not run. {why}")),
            (false, true) => Report::NotSent(format!("No answer was sent. {why}")),
            (true, false) => Report::Unknown(format!("The call may or may not have run. {why}")),
            (true, true) => Report::Unknown(format!("The answer may or may not have reached the server. {why}")),
        }
    }

    /// Waits until `deadline` for a decision, through restarts of the console. Past it, tells whether that can be asked.
    ///
    /// The deadline cuts no look short, so no decision is on its way when this returns.
    pub async fn wait(&mut self, deadline: Instant) -> Look {
        if let Some(look) = self.early.take() {
            return look;
        }
        loop {
            if let Some(watch) = &mut self.watch
                && timeout_at(deadline, watch.changed()).await.is_err()
            {
                return self.gate.listener().await.map_or_else(Look::Failed, |_| Look::Open);
            }
            let left = || deadline.saturating_duration_since(Instant::now());
            match self.look().await {
                Look::Open => {}
                Look::Failed(_) if !left().is_zero() => sleep(BETWEEN_TRIES.min(left())).await,
                last => return last,
            }
        }
    }

    async fn look(&mut self) -> Look {
        self.watch = None;
        let watch = match self.gate.console.inbox.watch_request(&self.gate.agent_name(), &self.id) {
            Ok(watch) => watch,
            Err(error) => return Look::Failed(error.to_string()),
        };
        // Waiting for a turn can be given up at no risk, so it has a time limit of its own.
        let slow = || format!("Watchdesk does not answer at {}", self.gate.inbox.address);
        let Ok(_turn) = timeout(TIME_TO_ANSWER, self.gate.inbox.looking.acquire()).await else {
            return Look::Failed(slow());
        };
        let (status, mut body) = match timeout(TIME_TO_ANSWER, self.post()).await.unwrap_or_else(|_| Err(slow())) {
            Ok(answer) => answer,
            Err(cause) => return Look::Failed(cause),
        };
        match (status, body["state"].as_str()) {
            (202, Some(_)) => {
                self.watch = Some(watch);
                Look::Open
            }
            (200, _) if body["decision"].is_string() => {
                // Only the database can vouch that a person decided.
                if !self.gate.console.inbox.has_handed_over(&self.gate.agent_name(), &self.id).unwrap_or(false) {
                    return Look::Failed("A decision came that Watchdesk has no record of".to_owned());
                }
                Look::Decision(body.take())
            }
            (410, Some("sending")) => Look::Gone("decided, but the decision was lost on its way".to_owned()),
            (410, Some(state)) => Look::Gone(state.to_owned()),
            _ => {
                let why = body["message"].as_str().or(body["error"].as_str()).unwrap_or("check --console");
                Look::Failed(format!("Watchdesk did not take the request (status {status}): {why}"))
            }
        }
    }

    async fn post(&self) -> Result<(u16, Value), String> {
        let (path, json) = (&["v1", "requests"], Some(self.body.clone()));
        let call = Outgoing { method: Method::POST, path, json, once: true, ..Outgoing::default() };
        let mut answer = self.gate.listener().await?.exchange(call).await.map_err(|_| self.gate.inbox.unreachable())?;
        let body = answer.events.next().await.map_err(|_| self.gate.inbox.unreachable())?;
        Ok((answer.status, body.and_then(|body| json::parse(body.data.as_bytes()).ok()).unwrap_or_default()))
    }
}

impl Gate {
    async fn listener(&self) -> Result<&Http, String> {
        let Self { console, inbox, .. } = self;
        // Otherwise another program may have the port, and must see neither the token nor the call.
        if !console.relay.listens_at(inbox.address).map_err(|error| error.to_string())? {
            let closed = "Watchdesk is not running, so nobody can be asked. Open it, and then try again";
            return Err(if console.relay.engine_runs().unwrap_or(false) {
                inbox.unreachable()
            } else {
                closed.to_owned()
            });
        }
        let client = inbox.http.get_or_try_init(|| async {
            let token = console.blocking(|console| console.keys.listener_token()).await;
            let token = Some(token.map_err(|error| format!("The listener's token cannot be read: {error}"))?);
            link::client(&Remote { url: format!("http://{}", inbox.address), token, token_header: None, ca_file: None })
        });
        client.await
    }
}
