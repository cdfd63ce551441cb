//! Metrics are not kept. They are only counted, since the sender is told how many were left out.

use axum::http::StatusCode;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use prost::Message;
use serde::Deserialize;
use serde::de::IgnoredAny;
use watchdesk_console::Encoding;

use crate::reply::Refusal;

pub const NOT_KEPT: &str = "Watchdesk does not keep metrics; set OTEL_METRICS_EXPORTER=none to stop sending them";

/// Any level of an OTLP/JSON request, down to a metric's points.
#[derive(Deserialize)]
struct Level {
    #[serde(alias = "resourceMetrics", alias = "resource_metrics", alias = "scopeMetrics", alias = "scope_metrics")]
    metrics: Option<Vec<Level>>,
    #[serde(alias = "gauge", alias = "sum", alias = "histogram", alias = "summary")]
    #[serde(alias = "exponentialHistogram", alias = "exponential_histogram")]
    data: Option<Box<Level>>,
    #[serde(alias = "dataPoints")]
    data_points: Option<Vec<IgnoredAny>>,
}

impl Level {
    fn points(&self) -> usize {
        let below = self.metrics.iter().flatten().chain(self.data.as_deref());
        self.data_points.as_ref().map_or(0, Vec::len) + below.map(Self::points).sum::<usize>()
    }
}

pub fn count_points(body: &[u8], encoding: Encoding) -> Result<u64, Refusal> {
    let count: Option<usize> = match encoding {
        // The parser's own message could quote the body.
        Encoding::Json => serde_json::from_slice::<Level>(body).ok().as_ref().map(Level::points),
        Encoding::Protobuf => ExportMetricsServiceRequest::decode(body).ok().map(|request| {
            let scopes = request.resource_metrics.iter().flat_map(|resource| &resource.scope_metrics);
            scopes.flat_map(|scope| &scope.metrics).filter_map(|metric| metric.data.as_ref()).map(points).sum::<usize>()
        }),
    };
    let unreadable = || Refusal::new(StatusCode::BAD_REQUEST, "the body is not an OTLP request with metrics");
    count.map(|count| count as u64).ok_or_else(unreadable)
}

fn points(data: &Data) -> usize {
    match data {
        Data::Gauge(data) => data.data_points.len(),
        Data::Sum(data) => data.data_points.len(),
        Data::Histogram(data) => data.data_points.len(),
        Data::ExponentialHistogram(data) => data.data_points.len(),
        Data::Summary(data) => data.data_points.len(),
    }
}
