//! The routes.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use secrecy::SecretString;
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use watchdesk_console::Console;
use watchdesk_console::view::{ImportReport, LastRequest};
use watchdesk_model::Timestamp;

use crate::body::{self, Received};
use crate::reply::{self, Outcome, Refusal};
use crate::workers::Workers;
use crate::{guard, requests};

const TRACES: &str = "/v1/traces";
/// Where the Langfuse SDK posts.
const LANGFUSE_TRACES: &str = "/api/public/otel/v1/traces";
const EXECUTIONS: &str = "/v1/executions";
const REQUESTS: &str = "/v1/requests";
/// SQLite has one writer, so more workers would only hold more inflated bodies.
const WORKERS: usize = 3;

#[derive(Clone)]
struct App {
    console: Console,
    token: Option<Arc<SecretString>>,
    memory: Arc<Semaphore>,
    workers: Workers,
}

#[derive(Deserialize)]
struct Target {
    source: Option<String>,
}

pub fn router(console: Console, token: Option<SecretString>, stop: CancellationToken) -> Router {
    let app = App {
        workers: Workers::new(console.clone(), WORKERS),
        console,
        token: token.map(Arc::new),
        memory: Arc::new(Semaphore::new(body::MEMORY_BYTES)),
    };
    let refuse = |status, message: &'static str| {
        move |headers: HeaderMap| std::future::ready(Refusal::new(status, message).reply(&headers))
    };
    Router::new()
        .route("/healthz", get(|| async { "ok\n" }))
        .route(TRACES, post(traces))
        .route(LANGFUSE_TRACES, post(traces))
        .route(EXECUTIONS, post(executions))
        .merge(requests::router(REQUESTS, app.console.clone(), app.memory.clone(), stop))
        .fallback(refuse(StatusCode::NOT_FOUND, "no such route; traces go to /v1/traces"))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method"))
        .layer(middleware::from_fn_with_state(app.clone(), admit))
        .with_state(app)
}

pub fn record(console: &Console, route: String, accepted: bool, message: String) {
    let request = LastRequest { at: Timestamp::now(), route, accepted, message };
    console.app.update_listener(|state| state.last_request = Some(request));
}

/// Guards every route, and records what became of a push.
async fn admit(State(app): State<App>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let route = shown_route(head.uri.path()).filter(|_| head.method == Method::POST);
    let body = body::draining(&head.headers, body);
    let mut response = match guard::check(&head.headers, app.token.as_deref()) {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(refusal) => refusal.reply(&head.headers),
    };
    if let Some((route, Outcome { accepted, message })) = route.zip(response.extensions_mut().remove()) {
        if response.status() == StatusCode::SERVICE_UNAVAILABLE {
            app.console.app.note_turned_away(&message);
        }
        record(&app.console, format!("POST {route}"), accepted, message);
    }
    response
}

fn shown_route(path: &str) -> Option<&'static str> {
    // Exporters try these beside their traces, whose outcome matters more.
    if path.ends_with("/v1/logs") || path.ends_with("/v1/metrics") {
        return None;
    }
    // A sender's own path could hold anything, so it is not shown.
    Some(
        [TRACES, LANGFUSE_TRACES, EXECUTIONS, REQUESTS]
            .into_iter()
            .find(|known| *known == path)
            .unwrap_or("to another path"),
    )
}

async fn traces(State(app): State<App>, headers: HeaderMap, body: Body) -> Response {
    let Some(encoding) = reply::encoding(&headers) else {
        let message = "`Content-Type` must be application/x-protobuf or application/json";
        return Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message).reply(&headers);
    };
    match app.push(&headers, body, move |console, bytes| console.ingest.push_otlp(bytes, encoding)).await {
        Ok(report) => reply::traces(&report, encoding),
        Err(refusal) => refusal.reply(&headers),
    }
}

async fn executions(
    State(app): State<App>,
    target: Result<Query<Target>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let Ok(Query(Target { source })) = target else {
        return Refusal::new(StatusCode::BAD_REQUEST, "the query may name one `source`").reply(&headers);
    };
    match app.push(&headers, body, move |console, bytes| console.ingest.push_executions(bytes, source.as_deref())).await
    {
        Ok(report) => reply::executions(&report),
        Err(refusal) => refusal.reply(&headers),
    }
}

impl App {
    /// Returns once `keep` has committed.
    async fn push(
        &self,
        headers: &HeaderMap,
        body: Body,
        keep: impl FnOnce(&Console, &[u8]) -> watchdesk_console::Result<ImportReport> + Send + 'static,
    ) -> Result<ImportReport, Refusal> {
        let received = Received::read(headers, body, &self.memory).await?;
        self.workers.run(move |console| Ok(keep(console, &received.inflated()?)?)).await
    }
}
