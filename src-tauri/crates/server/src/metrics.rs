//! The listener's own figures, which `/metrics` gives in Prometheus's text format. Every label is a word from this file.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use prometheus::core::Collector;
use prometheus::{IntCounterVec, IntGauge, Opts, Registry, TEXT_FORMAT, TextEncoder};
use watchdesk_console::view::ImportReport;
use watchdesk_console::{Console, Service};
use watchdesk_model::Timestamp;

use crate::reply::Refusal;
use crate::tls::Tls;

const WELL_FORMED: &str = "the names and labels are fixed, and the tests scrape them";

/// What a request was sent to.
#[derive(Clone, Copy, PartialEq)]
pub struct Route(&'static str);

impl Route {
    pub const TRACES: Self = Self("traces");
    pub const LOGS: Self = Self("logs");
    pub const METRICS: Self = Self("metrics");
    pub const EXECUTIONS: Self = Self("executions");
    pub const REQUESTS: Self = Self("requests");
    pub const GATES: Self = Self("gates");
    pub const OTHER: Self = Self("other");
    const INGESTING: [Self; 3] = [Self::TRACES, Self::LOGS, Self::EXECUTIONS];
    const ALL: [Self; 7] =
        [Self::TRACES, Self::LOGS, Self::METRICS, Self::EXECUTIONS, Self::REQUESTS, Self::GATES, Self::OTHER];
}

/// Why nothing of a request or a connection was taken.
#[derive(Clone, Copy)]
pub struct Reason(&'static str);

impl Reason {
    pub const NO_TOKEN: Self = Self("no_token");
    pub const WRONG_TOKEN: Self = Self("wrong_token");
    pub const REVOKED_TOKEN: Self = Self("revoked_token");
    pub const STORAGE: Self = Self("storage");
    pub const TLS: Self = Self("tls");
    const INVALID: Self = Self("invalid");
    /// Those that no status stands for alone.
    const OTHERS: [Self; 5] = [Self::WRONG_TOKEN, Self::REVOKED_TOKEN, Self::STORAGE, Self::TLS, Self::INVALID];
    const OF_STATUS: [(StatusCode, Self); 6] = [
        (StatusCode::UNAUTHORIZED, Self::NO_TOKEN),
        (StatusCode::FORBIDDEN, Self("forbidden")),
        (StatusCode::NOT_FOUND, Self("not_found")),
        (StatusCode::PAYLOAD_TOO_LARGE, Self("too_large")),
        (StatusCode::TOO_MANY_REQUESTS, Self("too_many_waiting")),
        (StatusCode::SERVICE_UNAVAILABLE, Self("busy")),
    ];

    pub fn of(status: StatusCode) -> Self {
        Self::OF_STATUS.into_iter().find(|(known, _)| *known == status).map_or(Self::INVALID, |(_, reason)| reason)
    }
}

pub struct Metrics {
    registry: Registry,
    requests: IntCounterVec,
    refusals: IntCounterVec,
    kept: IntCounterVec,
    rejected: IntCounterVec,
    pub connections: IntGauge,
    index_lag: IntGauge,
    waiting: IntGauge,
    longest_wait: IntGauge,
    database_bytes: IntGauge,
    certificate: Option<(Tls, IntGauge)>,
}

fn registered<C: Collector + Clone + 'static>(registry: &Registry, made: prometheus::Result<C>) -> C {
    made.and_then(|collector| registry.register(Box::new(collector.clone())).map(|()| collector)).expect(WELL_FORMED)
}

impl Metrics {
    pub fn new(tls: Option<Tls>) -> Self {
        let registry = Registry::new();
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("watchdesk");
        let gauge = |name: &str, help: &str| registered(&registry, IntGauge::with_opts(opts(name, help)));
        let counters = |name: &str, help: &str, label: &str, values: Vec<&str>| {
            let counters = registered(&registry, IntCounterVec::new(opts(name, help), &[label]));
            // A series that first appears with its first event hides that event from `rate`.
            values.into_iter().for_each(|value| counters.with_label_values(&[value]).reset());
            counters
        };
        let routes = |routes: &[Route]| routes.iter().map(|route| route.0).collect::<Vec<_>>();
        let ingesting = || routes(&Route::INGESTING);
        let reasons =
            Reason::OF_STATUS.iter().map(|(_, reason)| reason).chain(&Reason::OTHERS).map(|reason| reason.0).collect();
        let expiry = || gauge("tls_certificate_expiry_timestamp_seconds", "When the certificate expires.");
        Self {
            requests: counters(
                "sender_requests_total",
                "Senders' requests, refused or not.",
                "route",
                routes(&Route::ALL),
            ),
            refusals: counters("refusals_total", "Requests and connections that were refused.", "reason", reasons),
            kept: counters("ingest_kept_total", "Spans, log records and executions kept.", "route", ingesting()),
            rejected: counters(
                "ingest_rejected_total",
                "Spans, log records and executions left out of requests that were read.",
                "route",
                ingesting(),
            ),
            connections: gauge("open_connections", "Open connections, of senders and of browsers."),
            index_lag: gauge("index_lag_records", "Stored records that search does not cover yet."),
            waiting: gauge("waiting_requests", "Questions and approvals that wait for a person."),
            longest_wait: gauge("longest_wait_seconds", "How long the oldest of those has waited."),
            database_bytes: gauge("database_bytes", "The size of the database, without its log."),
            certificate: tls.map(|tls| (tls, expiry())),
            registry,
        }
    }

    pub fn note_request(&self, route: Route) {
        self.requests.with_label_values(&[route.0]).inc();
    }

    pub fn note_refusal(&self, reason: Reason) {
        self.refusals.with_label_values(&[reason.0]).inc();
    }

    pub fn note_ingest(&self, route: Route, report: &ImportReport) {
        let (kept, rejected) = match route {
            Route::EXECUTIONS => (report.executions, report.rejected),
            _ => (report.steps, report.rejected_spans),
        };
        self.kept.with_label_values(&[route.0]).inc_by(kept);
        self.rejected.with_label_values(&[route.0]).inc_by(rejected);
    }

    /// It does not queue behind ingest, whose overload it is there to show.
    pub async fn scrape(&self, console: &Console) -> Result<Response, Refusal> {
        let backlog = console.app.blocking(|app| app.backlog()).await?;
        self.index_lag.set(backlog.unindexed as i64);
        self.waiting.set(backlog.waiting as i64);
        self.longest_wait
            .set(backlog.waiting_since.map_or(0, |since| Timestamp::now().micros_since(since) / 1_000_000));
        self.database_bytes.set(backlog.database_bytes as i64);
        if let Some((tls, gauge)) = &self.certificate {
            gauge.set(tls.expires_at().map_or(0, |at| at.utc().timestamp()));
        }
        let text = TextEncoder::new().encode_to_string(&self.registry.gather()).expect(WELL_FORMED);
        Ok(([(CONTENT_TYPE, TEXT_FORMAT)], text).into_response())
    }
}
