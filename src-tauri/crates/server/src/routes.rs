//! The routes.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::header::CONNECTION;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use watchdesk_console::Console;
use watchdesk_console::view::LastRequest;
use watchdesk_model::Timestamp;

use crate::body::{self, Framing, Received};
use crate::budget::Budget;
use crate::capacity::Capacity;
use crate::guard::Guard;
use crate::otlp::{self, Signal};
use crate::reply::{self, Outcome, Refusal};
use crate::workers::Workers;
use crate::{grpc, requests};

const EXECUTIONS: &str = "/v1/executions";
const REQUESTS: &str = "/v1/requests";
const NO_SUCH_ROUTE: &str = "no such route; traces go to /v1/traces, which `OTEL_EXPORTER_OTLP_ENDPOINT` must leave \
                             out and `OTEL_EXPORTER_OTLP_TRACES_ENDPOINT` must end in";
/// SQLite has one writer, so more workers would only hold more inflated bodies.
const WORKERS: usize = 3;

/// One for all addresses and connections, so that its limits hold for them together.
#[derive(Clone)]
pub struct App {
    pub console: Console,
    pub guard: Guard,
    pub memory: Arc<Semaphore>,
    pub workers: Workers,
    pub budget: Budget,
}

/// How a request came. Its connection puts this in its extensions.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// On which the socket listens.
    pub address: SocketAddr,
    /// There was no room for the connection.
    pub is_turned_away: bool,
}

#[derive(Deserialize)]
struct Target {
    source: Option<String>,
}

pub fn router(console: Console, guard: Guard, capacity: Capacity, stop: CancellationToken) -> Router {
    let workers = Workers::new(console.clone(), WORKERS);
    let app = App {
        console,
        guard,
        memory: Arc::new(Semaphore::new(body::MEMORY_BYTES)),
        workers,
        budget: Budget::default(),
    };
    let refuse = |status, message: &'static str| {
        move |headers: HeaderMap| std::future::ready(Refusal::new(status, message).reply(&headers))
    };
    let signals = otlp::ROUTES.into_iter().fold(Router::<App>::new(), |router, (path, signal, framing)| {
        let export = move |State(app): State<App>, request: Request| async move {
            let (head, body) = request.into_parts();
            let answer = otlp::export(&app, signal, framing, &head, body).await;
            answer.unwrap_or_else(|refusal| refusal.reply(&head.headers))
        };
        router.route(path, post(export))
    });
    signals
        .route("/healthz", get(|| async { "ok\n" }))
        .route(EXECUTIONS, post(executions))
        .merge(requests::router(REQUESTS, &app, capacity, stop))
        .fallback(refuse(StatusCode::NOT_FOUND, NO_SUCH_ROUTE))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method"))
        .layer(middleware::from_fn_with_state(app.clone(), admit))
        .with_state(app)
}

pub fn record(console: &Console, route: String, accepted: bool, message: String) {
    console.connect.note_request(LastRequest { at: Timestamp::now(), route, accepted, message });
}

/// Guards every route, records what became of a push, and gives a gRPC call its refusal in gRPC's terms.
async fn admit(
    State(app): State<App>,
    Extension(arrival): Extension<Arrival>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    let (route, is_grpc) = (shown_route(head.uri.path()).filter(|_| head.method == Method::POST), grpc::is_call(&head));
    let body = body::draining(&head.headers, body);
    let mut response = match app.guard.check(&head, arrival.address).await {
        Ok(()) if arrival.is_turned_away => {
            let refusal = Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many connections are in use; try again");
            let mut response = refusal.reply(&head.headers);
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            response
        }
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(refusal) => refusal.reply(&head.headers),
    };
    let Some(Outcome { accepted, message }) = response.extensions_mut().remove() else { return response };
    let status = response.status();
    if is_grpc && !status.is_success() {
        response = grpc::refusal(status, &message);
    }
    if let Some(route) = route {
        if status == StatusCode::SERVICE_UNAVAILABLE {
            app.console.app.note_turned_away(&message);
        }
        record(&app.console, route, accepted, message);
    }
    response
}

fn shown_route(path: &str) -> Option<String> {
    match otlp::ROUTES.iter().find(|(known, ..)| *known == path) {
        // Exporters send these beside their traces, whose outcome matters more.
        Some((_, Signal::Metrics, _)) => None,
        Some((_, _, Framing::Grpc)) => path.rsplit('.').next().map(|method| format!("gRPC {method}")),
        Some((_, _, Framing::Http)) => Some(format!("POST {path}")),
        None if [EXECUTIONS, REQUESTS].contains(&path) => Some(format!("POST {path}")),
        None if path.ends_with("/v1/metrics") => None,
        // A sender's own path could hold anything, so it is not shown.
        None => Some("POST to another path".to_owned()),
    }
}

async fn executions(
    State(app): State<App>,
    target: Result<Query<Target>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let answer = async {
        let Query(Target { source }) =
            target.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the query may name one `source`"))?;
        let received = Received::read(&headers, body, Framing::Http, &app.memory).await?;
        let keep = move |console: &Console, body: &[u8]| Ok(console.ingest.push_executions(body, source.as_deref())?);
        app.budget.run(&app.workers, received, keep).await
    };
    match answer.await {
        Ok(report) => reply::executions(&report),
        Err(refusal) => refusal.reply(&headers),
    }
}
