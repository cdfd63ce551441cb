//! Parks requests, collects their decisions at the console's listener, and reports what became of those.
//!
//! One call to the listener waits for all of them, and tells which have changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use watchdesk_console::relay::{Changed, Report};
use watchdesk_model::Classification;
use watchdesk_model::request::RequestId;

use super::Gate;
use super::console::Parked;
use super::link::Lost;
use crate::rpc::{self, Params, Reply};

/// The listener ends a wait well before this.
pub const LONGEST_POLL: Duration = Duration::from_secs(28);
/// With the default hold, this stays under a client's 60 s.
const TIME_TO_ANSWER: Duration = Duration::from_secs(8);
/// Of parkings, and of looks. Each takes a thread or a connection.
const AT_ONCE: usize = 4;
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
/// Far less than the time after which the console gives a silent gate up.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub struct Inbox {
    tickets: watch::Sender<usize>,
    /// For each request that is parked.
    wakers: Mutex<HashMap<RequestId, Arc<Notify>>>,
    parking: Semaphore,
    looking: Semaphore,
}

impl Default for Inbox {
    fn default() -> Self {
        let (parking, looking) = (Semaphore::new(AT_ONCE), Semaphore::new(AT_ONCE));
        Self { tickets: Default::default(), wakers: Mutex::default(), parking, looking }
    }
}

impl Inbox {
    /// Waits until there is one.
    pub async fn has_tickets(&self) {
        self.tickets.subscribe().wait_for(|count| *count > 0).await.ok();
    }

    /// `None` stands for all.
    fn wake(&self, requests: Option<Vec<RequestId>>) {
        let wakers = self.wakers.lock();
        match requests {
            Some(requests) => requests.iter().filter_map(|id| wakers.get(id)).for_each(|waker| waker.notify_one()),
            None => wakers.values().for_each(|waker| waker.notify_one()),
        }
    }
}

/// Wakes each ticket whose request changes. It never ends.
pub async fn follow(gate: &Gate) {
    let (mut after, mut failures) = (None, 0u32);
    loop {
        if !gate.console.is_remote() {
            gate.inbox.has_tickets().await;
        }
        let Ok(Ok(Changed { last, requests })) = timeout(LONGEST_POLL * 2, gate.console.changed(after)).await else {
            // A look tells each whether it is worth waiting on.
            if failures == 0 && gate.console.is_remote() {
                gate.inbox.wake(None);
            }
            (after, failures) = (None, failures.saturating_add(1));
            let pause = if gate.console.is_remote() { BETWEEN_TRIES.saturating_mul(failures) } else { BETWEEN_TRIES };
            sleep(pause.min(LONGEST_PAUSE)).await;
            continue;
        };
        if std::mem::take(&mut failures) > 0 {
            gate.recorder.resume();
        }
        gate.inbox.wake(requests);
        if after.replace(last).is_none() {
            gate.console.resume().await;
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
    /// `None` until the console has taken it.
    parked: Option<Parked>,
    is_question: bool,
    /// What the first look brought, if that was more than "open".
    early: Option<Look>,
    /// The last look found it open.
    is_open: bool,
    changed: Arc<Notify>,
    /// Its decision may be on its way to the server.
    has_left: bool,
    report: Option<Report>,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let report =
            self.report.take().unwrap_or_else(|| self.failure(self.has_left, "The call or the connection ended."));
        self.gate.recorder.report(self.gate.agent_name(), std::mem::take(&mut self.id), report);
        if let Some(parked) = &self.parked {
            self.gate.inbox.wakers.lock().remove(&parked.id);
        }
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
        // From another machine, only the try tells.
        if !gate.console.is_remote() {
            gate.console.check().await?;
        }
        let (id, is_question) = (rpc::new_id(), request.get("kind").is_some_and(|kind| kind == "question"));
        request.extend(rpc::object([("id", id.clone().into()), ("agent", gate.agent_name().into())]));
        let (parked, early, changed, report) = (None, None, Arc::default(), None);
        let mut ticket =
            Self { gate, id, parked, is_question, early, is_open: false, changed, has_left: false, report };
        gate.inbox.tickets.send_modify(|count| *count += 1);
        let parked = ticket.parked.insert(gate.console.park(request, secrets).await?);
        gate.inbox.wakers.lock().insert(parked.id.clone(), ticket.changed.clone());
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
            if self.is_open && timeout_at(deadline, self.changed.notified()).await.is_err() {
                return self.gate.console.check().await.map_or_else(Look::Failed, |()| Look::Open);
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
        self.is_open = false;
        let Some(parked) = &self.parked else { return Look::Gone("not taken".to_owned()) };
        // Waiting for a turn can be given up at no risk, so it has a time limit of its own.
        let slow = || "Watchdesk does not answer".to_owned();
        let Ok(_turn) = timeout(TIME_TO_ANSWER, self.gate.inbox.looking.acquire()).await else {
            return Look::Failed(slow());
        };
        let answer = timeout(TIME_TO_ANSWER, self.gate.console.look(parked)).await.unwrap_or_else(|_| Err(slow()));
        let answer = match answer {
            Ok(answer) => answer,
            Err(cause) => return Look::Failed(cause),
        };
        match (answer.status, answer.body["state"].as_str()) {
            (202, Some(_)) => {
                self.is_open = true;
                Look::Open
            }
            (200, _) if answer.body["decision"].is_string() => Look::Decision(answer.body),
            (410, Some("sending")) => Look::Gone("decided, but the decision was lost on its way".to_owned()),
            (410, Some(state)) => Look::Gone(state.to_owned()),
            (401, _) => Look::Gone("given up, since Watchdesk refuses the gate's token".to_owned()),
            (status, _) => {
                let why = answer.message().unwrap_or("check --console");
                Look::Failed(format!("Watchdesk did not take the request (status {status}): {why}"))
            }
        }
    }
}
