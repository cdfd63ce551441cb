//! The routes on which an agent parks a question or a call, waits for the decision, or withdraws. None of them decides.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::header::{CONNECTION, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use watchdesk_console::view::ErrorCode;
use watchdesk_console::{Console, parked};
use watchdesk_model::request::{Collected, Parked, RequestState};

use crate::body::{Framing, MEMORY_BYTES, Received};
use crate::capacity::Capacity;
use crate::guard::Guard;
use crate::reply::{Outcome, Refusal, finish};
use crate::routes::App;
use crate::workers::Workers;

const LONGEST_WAIT_S: f64 = 60.0;
/// Each looks again whenever a request changes.
const MOST_WAITING: usize = 384;
/// Apart from those that store traces, so that a request does not queue behind them.
const WORKERS: usize = 2;

struct Desk {
    console: Console,
    guard: Guard,
    memory: Arc<Semaphore>,
    workers: Workers,
    /// For the bodies of the callers that wait, in bytes.
    waiting_room: Semaphore,
    most_waiting: usize,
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
    let (workers, waiting_room) = (Workers::new(console.clone(), WORKERS), Semaphore::new(MEMORY_BYTES));
    // The other connections stay free for traces and for new requests.
    let most_waiting = (capacity.served * 3 / 4).clamp(1, MOST_WAITING);
    let desk = Desk { console, guard, memory, workers, waiting_room, most_waiting, stop };
    Router::new().route(path, post(park)).route(&format!("{path}/{{*id}}"), delete(withdraw)).with_state(Arc::new(desk))
}

async fn park(
    State(desk): State<Arc<Desk>>,
    query: Result<Query<Patience>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let answer = async {
        desk.admit(&headers).await?;
        let seconds = query.ok().and_then(|Query(query)| query.wait.map_or(Some(0.0), |wait| wait.parse().ok()));
        let seconds = seconds.filter(|seconds| (0.0..=LONGEST_WAIT_S).contains(seconds));
        let seconds = seconds.ok_or_else(|| bad(format!("`wait` must be from 0 to {LONGEST_WAIT_S} seconds")))?;
        let received = Received::read(&headers, body, Framing::Http, &desk.memory).await?;
        desk.park(received, Duration::from_secs_f64(seconds)).await
    };
    answer.await.unwrap_or_else(|refusal| refusal.reply(&headers))
}

async fn withdraw(
    State(desk): State<Arc<Desk>>,
    id: Result<Path<String>, PathRejection>,
    query: Result<Query<Owner>, QueryRejection>,
    headers: HeaderMap,
) -> Response {
    let answer = async {
        desk.admit(&headers).await?;
        let Path(id) = id.map_err(|_| bad("the id in the path must be percent-encoded UTF-8"))?;
        let Query(Owner { agent }) = query.map_err(|_| bad("the query must name one `agent`"))?;
        match desk.workers.run(move |console| Ok(console.inbox.withdraw(&agent, &id)?)).await? {
            Some(state @ RequestState::Withdrawn) => Ok(in_state(StatusCode::OK, state)),
            Some(state) => Ok(in_state(StatusCode::GONE, state)),
            None => Err(Refusal::new(StatusCode::NOT_FOUND, "this agent has parked no request with this id")),
        }
    };
    answer.await.unwrap_or_else(|refusal| refusal.reply(&headers))
}

impl Desk {
    async fn admit(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        self.guard.demand_token(headers, "this route").await
    }

    /// A caller that hangs up drops this future, and so collects nothing.
    async fn park(&self, received: Received, wait: Duration) -> Result<Response, Refusal> {
        let (deadline, mut changes) = (Instant::now() + wait, self.console.events.changes());
        let read = self.workers.run(|_| {
            let bytes = received.inflated()?;
            Ok((Arc::new(parked::read(&bytes)?), bytes.len()))
        });
        let (request, size) = read.await?;
        let permit = self.waiting_room.try_acquire_many(size.max(MEMORY_BYTES / self.most_waiting) as u32);
        loop {
            // Read before the look, so that a decision made in between is not slept through.
            let seen = changes.borrow_and_update().requests;
            if let Some(answer) = self.look(request.clone()).await? {
                return Ok(answer);
            }
            let open = || in_state(StatusCode::ACCEPTED, RequestState::Open);
            if permit.is_err() {
                return Ok(([(RETRY_AFTER, "1"), (CONNECTION, "close")], open()).into_response());
            }
            tokio::select! {
                biased;
                () = self.stop.cancelled() => return Ok(open()),
                () = sleep_until(deadline) => return Ok(open()),
                () = async { drop(changes.wait_for(|changes| changes.requests != seen).await) } => {}
            }
        }
    }

    /// `None` while it is open.
    async fn look(&self, request: Arc<Parked>) -> Result<Option<Response>, Refusal> {
        let look = self.workers.run(move |console| match console.inbox.park(&request) {
            Ok(Collected::Open) => Ok(None),
            Ok(Collected::Decision(decision)) => {
                let outcome = Outcome { accepted: true, message: "a decision was collected".to_owned() };
                Ok(Some(finish(Json(parked::reply(&request, decision)).into_response(), StatusCode::OK, outcome)))
            }
            Ok(Collected::Gone(state)) => Ok(Some(in_state(StatusCode::GONE, state))),
            Ok(Collected::Conflict) => {
                Err(Refusal::new(StatusCode::CONFLICT, "this `id` was parked with a different body; use a new one"))
            }
            Err(error) if error.code() == ErrorCode::TooLarge => {
                Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, error.to_string()))
            }
            Err(error) => Err(error.into()),
        });
        look.await
    }
}

fn in_state(status: StatusCode, state: RequestState) -> Response {
    let outcome = Outcome { accepted: true, message: format!("the request is {state}") };
    finish(Json(json!({"state": state})).into_response(), status, outcome)
}

fn bad(message: impl Into<String>) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, message)
}
