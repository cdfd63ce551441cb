//! The routes.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::header::{CONNECTION, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use watchdesk_console::view::LastRequest;
use watchdesk_console::{Console, Sender};
use watchdesk_model::Timestamp;

use crate::body::{self, Framing, Received};
use crate::budget::Budget;
use crate::capacity::Capacity;
use crate::guard::{self, Guard};
use crate::listener::Serving;
use crate::metrics::{Metrics, Reason, Route};
use crate::otlp::{self, Signal};
use crate::reply::{self, Outcome, Refusal};
use crate::workers::Workers;
use crate::{gates, grpc, requests};

pub const HEALTH: &str = "/healthz";
pub const METRICS: &str = "/metrics";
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
    pub metrics: Arc<Metrics>,
}

/// How a request came. Its connection puts this in its extensions.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// On which the socket listens.
    pub address: SocketAddr,
    pub peer: SocketAddr,
    pub is_tls: bool,
    /// The peer is this machine, which a proxy on it is too.
    pub is_local: bool,
    /// There was no room for the connection.
    pub is_turned_away: bool,
}

#[derive(Deserialize)]
struct Target {
    source: Option<String>,
}

/// The senders' routes under their guard, and the app's under its own.
#[derive(Clone)]
pub struct Routes {
    pub shared: App,
    senders: Router,
    pages: Option<Router>,
}

impl Routes {
    pub fn new(console: Console, serving: &Serving, capacity: Capacity, stop: &CancellationToken) -> Self {
        let shared = App {
            guard: Guard::new(console.clone(), serving),
            memory: Arc::new(Semaphore::new(serving.body_memory.unwrap_or(body::MEMORY_BYTES))),
            workers: Workers::new(console.clone(), WORKERS),
            budget: Budget::default(),
            metrics: Arc::new(Metrics::new(serving.tls.clone())),
            console,
        };
        let pages = serving.app.as_ref().map(|router| router(stop.clone()));
        Self { senders: senders(shared.clone(), capacity, stop.clone()), shared, pages }
    }

    /// What no route may take goes to the senders' too, whose guard says why.
    pub fn choose(&self, method: &Method, path: &str, arrival: Arrival) -> &Router {
        // The app posts only below /api/. So anything else is gRPC, or from an exporter that needs to hear of its path.
        let is_senders = [HEALTH, METRICS].contains(&path)
            || ["/v1/", "/api/public/"].iter().any(|start| path.starts_with(start))
            || (![Method::GET, Method::HEAD].contains(method) && !path.starts_with("/api/"));
        let is_refused = arrival.is_turned_away || self.shared.guard.lacks_tls(arrival);
        self.pages.as_ref().filter(|_| !is_senders && !is_refused).unwrap_or(&self.senders)
    }
}

fn senders(app: App, capacity: Capacity, stop: CancellationToken) -> Router {
    let refuse = |status, message: &'static str| {
        move |headers: HeaderMap| std::future::ready(Refusal::new(status, message).reply(&headers))
    };
    let signals = otlp::ROUTES.into_iter().fold(Router::<App>::new(), |router, (path, signal, framing)| {
        let export = move |State(app): State<App>, Extension(sender): Extension<Sender>, request: Request| async move {
            let (head, body) = request.into_parts();
            let answer = otlp::export(&app, sender, signal, framing, &head, body).await;
            answer.unwrap_or_else(|refusal| refusal.reply(&head.headers))
        };
        router.route(path, post(export))
    });
    signals
        .route(HEALTH, get(|| async { "ok\n" }))
        .route(METRICS, get(scrape))
        .route(EXECUTIONS, post(executions))
        .merge(gates::router(&app, stop.clone()))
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
    let (mut head, body) = request.into_parts();
    let (route, is_grpc) = (shown_route(head.uri.path()).filter(|_| head.method == Method::POST), grpc::is_call(&head));
    let body = body::draining(&head.headers, body);
    if ![HEALTH, METRICS].contains(&head.uri.path()) {
        app.metrics.note_request(route_of(head.uri.path()));
    }
    let mut response = match app.guard.check(&head, arrival).await {
        _ if arrival.is_turned_away => {
            let refusal = Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many connections are in use; try again");
            let mut response = refusal.reply(&head.headers);
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            response
        }
        Ok(sender) => {
            let media_type: HeaderMap =
                head.headers.get(CONTENT_TYPE).map(|it| (CONTENT_TYPE, it.clone())).into_iter().collect();
            head.extensions.insert(sender.clone());
            tokio::select! {
                biased;
                response = next.run(Request::from_parts(head, body)) => response,
                () = sender.revoked() => guard::revoked().reply(&media_type),
            }
        }
        Err(refusal) => refusal.reply(&head.headers),
    };
    if let Some(reason) = response.extensions_mut().remove::<Reason>() {
        app.metrics.note_refusal(reason);
    }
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

pub fn route_of(path: &str) -> Route {
    let is_below = |start| path.strip_prefix(start).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('/'));
    match otlp::ROUTES.iter().find(|(known, ..)| *known == path) {
        Some((_, signal, _)) => signal.route(),
        None if path == EXECUTIONS => Route::EXECUTIONS,
        None if is_below(REQUESTS) => Route::REQUESTS,
        None if is_below("/v1/gates") => Route::GATES,
        None => Route::OTHER,
    }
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

async fn scrape(State(app): State<App>, headers: HeaderMap) -> Response {
    app.metrics.scrape(&app.console).await.unwrap_or_else(|refusal| refusal.reply(&headers))
}

async fn executions(
    State(app): State<App>,
    Extension(sender): Extension<Sender>,
    target: Result<Query<Target>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let answer = async {
        let Query(Target { source }) =
            target.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the query may name one `source`"))?;
        let received = Received::read(&headers, body, Framing::Http, &app.memory).await?;
        let keep = move |console: &Console, body: &[u8]| {
            Ok(console.for_sender(&sender).ingest.push_executions(body, source.as_deref())?)
        };
        app.budget.run(&app.workers, received, keep).await
    };
    match answer.await {
        Ok(report) => {
            app.metrics.note_ingest(Route::EXECUTIONS, &report);
            reply::executions(&report)
        }
        Err(refusal) => refusal.reply(&headers),
    }
}
