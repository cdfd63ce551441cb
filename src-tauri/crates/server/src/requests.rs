//! The routes on which an agent parks a question or a call, waits for the decision, or withdraws. None of them decides.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::header::{CONNECTION, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use watchdesk_console::view::ErrorCode;
use watchdesk_console::{Asking, Console, Error, Sender, Watch, parked};
use watchdesk_model::request::{Collected, Parked, RequestState};

use crate::body::{Framing, Received};
use crate::capacity::Capacity;
use crate::guard::Guard;
use crate::reply::{Outcome, Refusal, finish};
use crate::routes::App;
use crate::workers::Workers;

const LONGEST_WAIT_S: f64 = 60.0;
/// Waits from this length on end together, on a beat. Waking the process for each would cost more than answering it.
const LONG_WAIT: Duration = Duration::from_secs(10);
const BEAT: Duration = Duration::from_millis(250);
/// Apart from those that store traces, so that a request does not queue behind them.
const WORKERS: usize = 2;

struct Desk {
    console: Console,
    guard: Guard,
    memory: Arc<Semaphore>,
    workers: Workers,
    /// For callers who were woken, so that a decision does not queue behind a flood of new requests.
    collectors: Workers,
    /// The keys have been read, which may take a keychain long.
    has_keys: AtomicBool,
    /// For the bodies of the callers that wait, in bytes.
    waiting_room: Semaphore,
    /// What even the smallest takes of that, which bounds their number.
    least_room: usize,
    first_beat: Instant,
    stop: CancellationToken,
}

#[derive(Deserialize)]
struct Patience {
    wait: Option<String>,
}

#[derive(Deserialize)]
struct Owner {
    agent: String,
}

pub fn router(path: &str, app: &App, capacity: Capacity, stop: CancellationToken) -> Router<App> {
    let App { console, guard, memory, .. } = app.clone();
    // As much again as the bodies in flight, of which there are none yet.
    let room = memory.available_permits();
    let (workers, waiting_room) = (Workers::new(console.clone(), WORKERS), Semaphore::new(room));
    // The other connections stay free for traces and for new requests.
    let least_room = room / (capacity.served * 3 / 4).max(1);
    let (collectors, has_keys) = (Workers::new(console.clone(), WORKERS), AtomicBool::new(false));
    let first_beat = Instant::now();
    let desk =
        Desk { console, guard, memory, workers, collectors, has_keys, waiting_room, least_room, first_beat, stop };
    Router::new().route(path, post(park)).route(&format!("{path}/{{*id}}"), delete(withdraw)).with_state(Arc::new(desk))
}

async fn park(
    State(desk): State<Arc<Desk>>,
    Extension(sender): Extension<Sender>,
    query: Result<Query<Patience>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let answer = async {
        let seconds = query.ok().and_then(|Query(query)| query.wait.map_or(Some(0.0), |wait| wait.parse().ok()));
        let seconds = seconds.filter(|seconds| (0.0..=LONGEST_WAIT_S).contains(seconds));
        let seconds = seconds.ok_or_else(|| bad(format!("`wait` must be from 0 to {LONGEST_WAIT_S} seconds")))?;
        let received = Received::read(&headers, body, Framing::Http, &desk.memory).await?;
        desk.park(&sender, received, Duration::from_secs_f64(seconds)).await
    };
    answer.await.unwrap_or_else(|refusal| refusal.reply(&headers))
}

async fn withdraw(
    State(desk): State<Arc<Desk>>,
    Extension(sender): Extension<Sender>,
    id: Result<Path<String>, PathRejection>,
    query: Result<Query<Owner>, QueryRejection>,
    headers: HeaderMap,
) -> Response {
    let answer = async {
        let Path(id) = id.map_err(|_| bad("the id in the path must be percent-encoded UTF-8"))?;
        let Query(Owner { agent }) = query.map_err(|_| bad("the query must name one `agent`"))?;
        match desk.workers.run(move |console| Ok(console.for_sender(&sender).inbox.withdraw(&agent, &id)?)).await? {
            Some(state @ RequestState::Withdrawn) => Ok(in_state(StatusCode::OK, state)),
            Some(state) => Ok(in_state(StatusCode::GONE, state)),
            None => Err(Refusal::new(StatusCode::NOT_FOUND, "this agent has parked no request with this id")),
        }
    };
    answer.await.unwrap_or_else(|refusal| refusal.reply(&headers))
}

impl Desk {
    /// A caller that hangs up drops this future, and so collects nothing.
    async fn park(&self, sender: &Sender, received: Received, wait: Duration) -> Result<Response, Refusal> {
        let deadline = self.deadline(wait);
        let (asking, size) = self.read(sender.clone(), received, wait).await?;
        let permit = self.waiting_room.try_acquire_many(size.max(self.least_room) as u32);
        let (mut workers, mut has_looked) = (&self.workers, false);
        loop {
            let mut watch = self.console.inbox.watch(&asking);
            // Whoever waits is woken if this is out of date.
            if wait.is_zero() || permit.is_err() || !asking.is_known_open(&watch) {
                let (asking, guard, sender) = (asking.clone(), self.guard.clone(), sender.clone());
                let looking = workers.run_within(wait, move |console| {
                    guard.confirm(&sender)?;
                    Ok((look(&console.for_sender(&sender), &asking, &watch)?, watch))
                });
                match looking.await? {
                    (Some(answer), _) => return Ok(answer),
                    (None, same) => (watch, has_looked) = (same, true),
                }
            }
            if permit.is_err() {
                let open = in_state(StatusCode::ACCEPTED, RequestState::Open);
                return Ok(([(RETRY_AFTER, "1"), (CONNECTION, "close")], open).into_response());
            }
            if !self.wakes(&mut watch, deadline).await {
                let mut open = in_state(StatusCode::ACCEPTED, RequestState::Open);
                // A caller who only goes on waiting is no news for the window.
                if !has_looked {
                    open.extensions_mut().remove::<Outcome>();
                }
                return Ok(open);
            }
            workers = &self.collectors;
        }
    }

    fn deadline(&self, wait: Duration) -> Instant {
        let end = Instant::now() + wait;
        if wait < LONG_WAIT {
            return end;
        }
        self.first_beat + BEAT.mul_f64((end - self.first_beat).div_duration_f64(BEAT).ceil())
    }

    /// The request, and the size of its body.
    async fn read(
        &self,
        sender: Sender,
        received: Received,
        patience: Duration,
    ) -> Result<(Arc<Asking>, usize), Refusal> {
        let is_quick = received.is_small() && self.has_keys.load(Ordering::Relaxed);
        let read = move |console: &Console| -> Result<_, Refusal> {
            let bytes = received.inflated()?;
            Ok((Arc::new(console.for_sender(&sender).inbox.asking(parked::read(&bytes)?)?), bytes.len()))
        };
        if is_quick {
            return read(&self.console);
        }
        self.workers.run_within(patience, read).await.inspect(|_| self.has_keys.store(true, Ordering::Relaxed))
    }

    /// False if the time is up, or the listener stops.
    async fn wakes(&self, watch: &mut Watch, deadline: Instant) -> bool {
        // The timer would take a millisecond over a deadline that has passed.
        deadline > Instant::now()
            && tokio::select! {
                biased;
                () = self.stop.cancelled() => false,
                () = sleep_until(deadline) => false,
                () = watch.changed() => true,
            }
    }
}

/// `None` while it is open.
fn look(console: &Console, asking: &Asking, watch: &Watch) -> Result<Option<Response>, Refusal> {
    settled(&asking.parked, console.inbox.look(asking, watch).map_err(refusal)?)
}

/// What a look that found this is answered with, unless the request is open.
pub fn settled(request: &Parked, collected: Collected) -> Result<Option<Response>, Refusal> {
    match collected {
        Collected::Open => Ok(None),
        Collected::Decision(decision) => {
            let outcome = Outcome { accepted: true, message: "a decision was collected".to_owned() };
            Ok(Some(finish(Json(parked::reply(request, decision)).into_response(), StatusCode::OK, outcome)))
        }
        Collected::Gone(state) => Ok(Some(in_state(StatusCode::GONE, state))),
        Collected::Conflict => {
            Err(Refusal::new(StatusCode::CONFLICT, "this `id` was parked with a different body; use a new one"))
        }
    }
}

/// Of a look that failed.
pub fn refusal(error: Error) -> Refusal {
    match error.code() {
        ErrorCode::TooLarge => Refusal::new(StatusCode::TOO_MANY_REQUESTS, error.to_string()),
        _ => error.into(),
    }
}

fn in_state(status: StatusCode, state: RequestState) -> Response {
    let outcome = Outcome { accepted: true, message: format!("the request is {state}") };
    finish(Json(json!({"state": state})).into_response(), status, outcome)
}

fn bad(message: impl Into<String>) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, message)
}
