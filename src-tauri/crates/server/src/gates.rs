//! The routes of `watchdesk gate`. One on this machine only waits here. One on another machine also reads its rules,
//! parks its requests and reports on them, and pushes its calls as any sender does. None of them decides.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use watchdesk_console::relay::GateConnection;
use watchdesk_console::{Console, Sender};
use watchdesk_model::request::RequestState;

use crate::body::{Framing, Received};
use crate::reply::Refusal;
use crate::requests;
use crate::routes::App;
use crate::workers::Workers;

const CONNECTION: &str = "/v1/gates/{id}";
/// Well under a proxy's patience. A gate that is cut off without a sign is missed from then on.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const WORKERS: usize = 2;

struct Gates {
    app: App,
    /// Every call waits for its rules, so those are not read behind any write.
    readers: Workers,
    writers: Workers,
    stop: CancellationToken,
}

type Shared = State<Arc<Gates>>;

#[derive(Deserialize)]
struct Options {
    name: String,
    after: Option<u64>,
    #[serde(default)]
    lease: bool,
}

/// A call that is about one of its sender's own connections.
struct Call {
    connection: Arc<GateConnection>,
    sender: Sender,
    after: Option<u64>,
    /// The gate can hold no lock on this machine.
    needs_lease: bool,
    headers: HeaderMap,
}

impl FromRequestParts<Arc<Gates>> for Call {
    type Rejection = Response;

    async fn from_request_parts(head: &mut Parts, gates: &Arc<Gates>) -> Result<Self, Response> {
        let (id, options) = (Path::<String>::from_request_parts(head, gates).await, Query::try_from_uri(&head.uri));
        let (Ok(Path(id)), Ok(Query(Options { name, after, lease })), Some(sender)) =
            (id, options, head.extensions.get::<Sender>())
        else {
            let message = "the query must have the gate's `name`, and at most one number as `after`";
            return Err(Refusal::new(StatusCode::BAD_REQUEST, message).reply(&head.headers));
        };
        let connection = GateConnection::new(&gates.app.console, sender, name, id);
        let connection = Arc::new(connection.map_err(|error| Refusal::from(error).reply(&head.headers))?);
        Ok(Self { connection, sender: sender.clone(), after, needs_lease: lease, headers: head.headers.clone() })
    }
}

impl Call {
    async fn run<T: Send + 'static>(
        &self,
        workers: &Workers,
        work: impl FnOnce(&GateConnection) -> watchdesk_console::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let connection = self.connection.clone();
        workers.run(move |_| Ok(work(&connection)?)).await
    }

    async fn with_body<T: Send + 'static>(
        &self,
        (app, workers): (&App, &Workers),
        body: Body,
        work: impl FnOnce(&GateConnection, &[u8]) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let received = Received::read(&self.headers, body, Framing::Http, &app.memory).await?;
        let (connection, guard, sender) = (self.connection.clone(), app.guard.clone(), self.sender.clone());
        let work = move |_: &Console, body: &[u8]| guard.confirm(&sender).and_then(|()| work(&connection, body));
        app.budget.run(workers, received, work).await
    }

    fn answer(&self, outcome: Result<impl IntoResponse, Refusal>) -> Response {
        outcome.map_or_else(|refusal| refusal.reply(&self.headers), IntoResponse::into_response)
    }
}

pub fn router(app: &App, stop: CancellationToken) -> Router<App> {
    let [readers, writers] = [(); 2].map(|()| Workers::new(app.console.clone(), WORKERS));
    Router::new()
        .route(CONNECTION, get(follow).delete(close))
        .route(&format!("{CONNECTION}/terms"), get(terms))
        .route(&format!("{CONNECTION}/requests"), post(look))
        .route(&format!("{CONNECTION}/reports"), post(reports))
        .route(&format!("{CONNECTION}/outbox"), post(outbox))
        .with_state(Arc::new(Gates { app: app.clone(), readers, writers, stop }))
}

/// Answers once a request of this connection has changed after the change with that number, or the time is up.
/// So a gate waits for all the calls that it holds on one connection.
async fn follow(State(gates): Shared, call: Call) -> Response {
    let (after, needs_lease) = (call.after, call.needs_lease);
    let answer = async {
        let mut watch = call.connection.watch();
        let first = move |connection: &GateConnection| {
            Ok((needs_lease.then(|| connection.renew_lease()).transpose()?, connection.changed(after)?))
        };
        let (_lease, changed) = call.run(&gates.readers, first).await?;
        if changed.requests.as_ref().is_none_or(|requests| !requests.is_empty()) {
            return Ok(Json(changed));
        }
        let woken = gates.stop.run_until_cancelled(tokio::time::timeout(LONGEST_WAIT, watch.changed())).await;
        if !matches!(woken, Some(Ok(()))) {
            return Ok(Json(changed));
        }
        call.run(&gates.readers, move |connection| connection.changed(Some(changed.last))).await.map(Json)
    };
    call.answer(answer.await)
}

async fn terms(State(gates): Shared, call: Call) -> Response {
    let (guard, sender, connection) = (gates.app.guard.clone(), call.sender.clone(), call.connection.clone());
    // A token that another process has just revoked gets no further call through.
    let read = move |_: &Console| guard.confirm(&sender).and_then(|()| Ok(Json(connection.terms()?)));
    call.answer(gates.readers.run(read).await)
}

async fn look(State(gates): Shared, call: Call, body: Body) -> Response {
    let look = |connection: &GateConnection, body: &[u8]| {
        let (parked, id, collected) = connection.look(body).map_err(requests::refusal)?;
        let open = || (StatusCode::ACCEPTED, Json(json!({"state": RequestState::Open, "id": id}))).into_response();
        Ok(requests::settled(&parked, collected)?.unwrap_or_else(open))
    };
    call.answer(call.with_body((&gates.app, &gates.writers), body, look).await)
}

async fn reports(State(gates): Shared, call: Call, body: Body) -> Response {
    let take = |connection: &GateConnection, body: &[u8]| Ok(connection.take_reports(body)?);
    call.answer(call.with_body((&gates.app, &gates.writers), body, take).await)
}

async fn outbox(State(gates): Shared, call: Call, body: Body) -> Response {
    let take = |connection: &GateConnection, body: &[u8]| Ok(Json(json!({"lost": connection.take_in(body)?})));
    call.answer(call.with_body((&gates.app, &gates.app.workers), body, take).await)
}

async fn close(State(gates): Shared, call: Call) -> Response {
    call.answer(call.run(&gates.writers, GateConnection::close).await)
}
