//! Senders' metrics are not kept. They are only counted, since the sender is told how many were left out.

use axum::http::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;
use watchdesk_console::Encoding;

use crate::reply::Refusal;

pub const NOT_KEPT: &str = "Watchdesk does not keep metrics; set OTEL_METRICS_EXPORTER=none to stop sending them";

/// Any level of an OTLP/JSON request, down to a metric's points.
#[derive(Deserialize)]
struct Level {
    #[serde(alias = "resourceMetrics", alias = "resource_metrics", alias = "scopeMetrics", alias = "scope_metrics")]
    metrics: Option<Vec<Points>>,
    #[serde(alias = "gauge", alias = "sum", alias = "histogram", alias = "summary")]
    #[serde(alias = "exponentialHistogram", alias = "exponential_histogram")]
    data: Option<Points>,
    #[serde(alias = "dataPoints")]
    data_points: Option<Vec<IgnoredAny>>,
}

/// All that is kept of a level: how many points it holds.
#[derive(Deserialize)]
#[serde(from = "Level")]
struct Points(u32);

impl From<Level> for Points {
    fn from(level: Level) -> Self {
        let below: u32 = level.metrics.iter().flatten().chain(&level.data).map(|points| points.0).sum();
        Self(level.data_points.map_or(0, |points| points.len() as u32) + below)
    }
}

pub fn count_points(body: &[u8], encoding: Encoding) -> Result<u64, Refusal> {
    let count = match encoding {
        // The parser's own message could quote the body.
        Encoding::Json => serde_json::from_slice::<Points>(body).ok().map(|points| points.0.into()),
        Encoding::Protobuf => watchdesk_console::count_points(body),
    };
    count.ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "the body is not an OTLP request with metrics"))
}
