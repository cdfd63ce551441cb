//! A call can outlast the agent's patience. Its pending call is then vacant until the agent repeats the call, which joins it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::notices::{self, Refusal};
use super::protocol_version::{self, Era};
use super::{Gate, methods};
use crate::batch::Answers;
use crate::rpc::{CALL_TOOL, Params, Reply};

/// An identical call after this long means another run, and not the old result.
const RESULT_KEPT: Duration = Duration::from_secs(3600);

/// A request that the agent is waiting on.
pub struct Caller {
    pub id: Value,
    pub method: String,
    pub params: Params,
    pub era: Era,
    /// When it is answered at the latest, if it waits for a person.
    pub deadline: Instant,
    pub cancelled: CancellationToken,
    answers: Answers,
}

impl Caller {
    /// The error is the answer to give.
    pub fn new(gate: &Gate, id: Value, method: String, params: Params, answers: Answers) -> Result<Self, Reply> {
        let (cancelled, deadline) = (gate.agent.begin(&id)?, Instant::now() + gate.options.hold);
        Ok(Self { era: Era::of(&params), id, method, params, deadline, cancelled, answers })
    }

    pub fn answer(self, gate: &Gate, reply: Reply) {
        if !self.cancelled.is_cancelled() {
            gate.agent.requests.end(&self.id);
            let reply = if self.era == Era::Modern { protocol_version::completed(&self.method, reply) } else { reply };
            self.answers.send(&self.id, &reply);
        }
    }

    /// It claims to follow an `input_required` result.
    pub fn is_retry(&self) -> bool {
        ["requestState", "inputResponses"].iter().any(|key| self.params.get(*key).is_some_and(|value| !value.is_null()))
    }

    /// The same for identical calls, whatever the order of their keys.
    fn key(&self) -> Value {
        let field = |key| self.params.get(key).filter(|value| !value.is_null());
        json!([self.method, field("name"), methods::arguments(&self.method, &self.params), field("task").is_some()])
    }
}

/// A call that the server is working on, as a legacy server's question sees it.
pub struct Running {
    pub step: String,
    /// Cancelled once a person is involved.
    pub needs_person: CancellationToken,
    /// Cancelled if the agent gives the call up.
    pub abandoned: CancellationToken,
}

#[derive(Default)]
pub struct PendingCalls {
    /// For each key, the oldest first. Maps are equal, and hash alike, in any order.
    vacant: Mutex<HashMap<Value, VecDeque<oneshot::Sender<Caller>>>>,
    running: Mutex<Vec<Weak<Running>>>,
}

impl PendingCalls {
    /// Gives the caller back if it is a new call.
    pub fn join(&self, caller: Caller) -> Option<Caller> {
        let mut vacant = self.vacant.lock();
        if vacant.is_empty() {
            return Some(caller);
        }
        let key = match caller.params.get("requestState").filter(|state| state.is_string()).cloned() {
            Some(state) => state,
            // It would carry the agent's own answers into an approved call.
            None if caller.is_retry() => return Some(caller),
            None => caller.key(),
        };
        let Entry::Occupied(mut same) = vacant.entry(key) else { return Some(caller) };
        let oldest = same.get_mut().pop_front();
        if same.get().is_empty() {
            same.remove();
        }
        match oldest {
            Some(oldest) => oldest.send(caller).err(),
            None => Some(caller),
        }
    }

    /// Forgets those that have ended while they were vacant.
    fn tidy(&self, key: Value) {
        if let Entry::Occupied(mut same) = self.vacant.lock().entry(key) {
            same.get_mut().retain(|pending_call| !pending_call.is_closed());
            if same.get().is_empty() {
                same.remove();
            }
        }
    }

    /// It counts as running until the last clone is dropped.
    pub fn start(&self, step: String) -> Arc<Running> {
        let call = Arc::new(Running { step, needs_person: Default::default(), abandoned: Default::default() });
        let mut running = self.running.lock();
        running.retain(|other| other.strong_count() > 0);
        running.push(Arc::downgrade(&call));
        call
    }

    pub fn running(&self) -> Vec<Arc<Running>> {
        self.running.lock().iter().filter_map(Weak::upgrade).collect()
    }
}

pub struct PendingCall<'a> {
    gate: &'a Gate,
    /// The first caller's, once that has gone. Most calls never need it.
    key: Option<Value>,
    pub method: String,
    caller: Option<Caller>,
    /// While it is vacant, with the key that it waits under.
    next: Option<(Value, oneshot::Receiver<Caller>)>,
    /// How many of the agent's calls it has taken.
    pub calls: u32,
}

impl Drop for PendingCall<'_> {
    fn drop(&mut self) {
        if let Some((key, next)) = self.next.take() {
            drop(next);
            self.gate.pending_calls.tidy(key);
        }
    }
}

impl<'a> PendingCall<'a> {
    pub fn new(gate: &'a Gate, caller: Caller) -> Self {
        Self { gate, key: None, method: caller.method.clone(), caller: Some(caller), next: None, calls: 1 }
    }

    pub fn caller(&self) -> Option<&Caller> {
        self.caller.as_ref()
    }

    /// Answers the caller, and keeps the pending call for an identical call.
    pub fn release(&mut self, reply: Reply) {
        if let Some(key) = self.key.clone().or_else(|| self.caller.as_ref().map(Caller::key)) {
            self.release_for(key, reply);
        }
    }

    /// Keeps the pending call for the call that has `key` as its `requestState`.
    pub fn release_for(&mut self, key: Value, reply: Reply) {
        let Some(caller) = self.caller.take() else { return };
        self.key.get_or_insert_with(|| caller.key());
        let (sender, next) = oneshot::channel();
        self.gate.pending_calls.vacant.lock().entry(key.clone()).or_default().push_back(sender);
        self.next = Some((key, next));
        caller.answer(self.gate, reply);
    }

    /// Waits until the pending call is taken. Dropping the future loses no caller.
    pub async fn taken(&mut self) -> &Caller {
        if let Some((_, next)) = &mut self.next {
            (self.caller, self.next, self.calls) = (next.await.ok(), None, self.calls + 1);
        }
        match &self.caller {
            Some(caller) => caller,
            None => std::future::pending().await,
        }
    }

    /// Does `work` for a call that the server has started, through any number of callers, unless one cancels it.
    pub async fn attend<T>(&mut self, call: &Running, work: impl Future<Output = T>) -> Result<T, Refusal> {
        let mut work = std::pin::pin!(work);
        loop {
            let Some(caller) = &self.caller else {
                tokio::select! {
                    biased;
                    _ = self.taken() => continue,
                    done = &mut work => return Ok(done),
                }
            };
            let overdue = async {
                call.needs_person.cancelled().await;
                sleep_until(caller.deadline).await;
            };
            tokio::select! {
                biased;
                () = caller.cancelled.cancelled() => {
                    call.abandoned.cancel();
                    return Err(Refusal::Cancelled);
                }
                done = &mut work => return Ok(done),
                // Only a tool's result can tell a model to try again.
                () = overdue, if caller.method == CALL_TOOL => {}
            }
            self.release(notices::started());
        }
    }

    /// For a call that has not run, and so need not wait for the agent to come back.
    pub fn dismiss(mut self, reply: Reply) {
        if let Some(caller) = self.caller.take().or_else(|| self.next.as_mut()?.1.try_recv().ok()) {
            caller.answer(self.gate, reply);
        }
    }

    /// Keeps the reply until there is a caller for it.
    pub async fn deliver(mut self, reply: Reply) {
        if self.caller.is_none() {
            self.gate.closing.run_until_cancelled(timeout(RESULT_KEPT, self.taken())).await;
        }
        self.dismiss(reply);
    }
}
