//! The routes.

use std::sync::Arc;
use std::time::Duration;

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
use watchdesk_console::Console;
use watchdesk_model::Timestamp;
use watchdesk_model::view::{ImportReport, LastRequest};

use crate::body::{self, Received};
use crate::guard;
use crate::reply::{self, Outcome, Refusal};

const TRACES: &str = "/v1/traces";
/// Where the Langfuse SDK posts.
const LANGFUSE_TRACES: &str = "/api/public/otel/v1/traces";
const EXECUTIONS: &str = "/v1/executions";
/// SQLite has one writer, so more workers would only hold more inflated bodies.
const WORKERS: usize = 3;
/// Short of an exporter's ten seconds, so that it hears the 503 and keeps its data.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Clone)]
struct App {
    console: Console,
    token: Option<Arc<SecretString>>,
    memory: Arc<Semaphore>,
    workers: Arc<Semaphore>,
}

#[derive(Deserialize)]
struct Target {
    source: Option<String>,
}

pub fn router(console: Console, token: Option<SecretString>) -> Router {
    let app = App {
        console,
        token: token.map(Arc::new),
        memory: Arc::new(Semaphore::new(body::MEMORY_BYTES)),
        workers: Arc::new(Semaphore::new(WORKERS)),
    };
    let refuse = |status, message: &'static str| {
        move |headers: HeaderMap| std::future::ready(Refusal::new(status, message).reply(&headers))
    };
    Router::new()
        .route("/healthz", get(|| async { "ok\n" }))
        .route(TRACES, post(traces))
        .route(LANGFUSE_TRACES, post(traces))
        .route(EXECUTIONS, post(executions))
        .fallback(refuse(StatusCode::NOT_FOUND, "no such route; traces go to /v1/traces"))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method"))
        .layer(middleware::from_fn_with_state(app.clone(), admit))
        .with_state(app)
}

pub fn record(console: &Console, route: String, accepted: bool, message: String) {
    let request = LastRequest { at: Timestamp::now(), route, accepted, message };
    console.update_listener(|state| state.last_request = Some(request));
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
    Some([TRACES, LANGFUSE_TRACES, EXECUTIONS].into_iter().find(|known| *known == path).unwrap_or("to another path"))
}

async fn traces(State(app): State<App>, headers: HeaderMap, body: Body) -> Response {
    let Some(encoding) = reply::encoding(&headers) else {
        let message = "`Content-Type` must be application/x-protobuf or application/json";
        return Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message).reply(&headers);
    };
    match app.push(&headers, body, move |console, bytes| console.push_otlp(bytes, encoding)).await {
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
    match app.push(&headers, body, move |console, bytes| console.push_executions(bytes, source.as_deref())).await {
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
        let turn = tokio::time::timeout(QUEUE_TIMEOUT, self.workers.clone().acquire_owned()).await;
        let turn = turn.ok().and_then(Result::ok).ok_or_else(Refusal::busy)?;
        let work = self.console.blocking(move |console| {
            // Held here, since the work goes on even if the sender hangs up.
            let _turn = turn;
            Ok(received.inflated().and_then(|bytes| Ok(keep(console, &bytes)?)))
        });
        work.await?
    }
}
