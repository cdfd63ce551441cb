//! OpenTelemetry's three signals, each over HTTP and over gRPC.

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use opentelemetry_proto::tonic::collector::logs::v1::{ExportLogsPartialSuccess, ExportLogsServiceResponse};
use opentelemetry_proto::tonic::collector::metrics::v1::{ExportMetricsPartialSuccess, ExportMetricsServiceResponse};
use opentelemetry_proto::tonic::collector::trace::v1::{ExportTracePartialSuccess, ExportTraceServiceResponse};
use prost::Message;
use serde_json::json;
use watchdesk_console::view::ImportReport;
use watchdesk_console::{Console, Encoding, Sender};
use watchdesk_model::counted;

use crate::body::{Framing, Received};
use crate::metrics::{Metrics, Route};
use crate::reply::{self, Outcome, Refusal};
use crate::routes::App;
use crate::{grpc, otlp_metrics};

#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    Traces,
    Logs,
    Metrics,
}

pub const ROUTES: [(&str, Signal, Framing); 7] = [
    ("/v1/traces", Signal::Traces, Framing::Http),
    // Where the Langfuse SDK posts.
    ("/api/public/otel/v1/traces", Signal::Traces, Framing::Http),
    ("/v1/logs", Signal::Logs, Framing::Http),
    ("/v1/metrics", Signal::Metrics, Framing::Http),
    ("/opentelemetry.proto.collector.trace.v1.TraceService/Export", Signal::Traces, Framing::Grpc),
    ("/opentelemetry.proto.collector.logs.v1.LogsService/Export", Signal::Logs, Framing::Grpc),
    ("/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", Signal::Metrics, Framing::Grpc),
];

/// How many spans, records or points were left out, and why.
type PartialSuccess = Option<(u64, String)>;

/// Answers once what is kept is committed.
pub async fn export(
    app: &App,
    sender: Sender,
    signal: Signal,
    framing: Framing,
    head: &Parts,
    body: Body,
) -> Result<Response, Refusal> {
    let encoding = match framing {
        Framing::Http => {
            reply::encoding(&head.headers).ok_or("`Content-Type` must be application/x-protobuf or application/json")
        }
        Framing::Grpc if grpc::is_call(head) => Ok(Encoding::Protobuf),
        Framing::Grpc => Err("gRPC needs HTTP/2 and `Content-Type: application/grpc`"),
    };
    let encoding = encoding.map_err(|message| Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message))?;
    let received = Received::read(&head.headers, body, framing, &app.memory).await?;
    let metrics = app.metrics.clone();
    let receive =
        move |console: &Console, body: &[u8]| signal.receive(&console.for_sender(&sender), &metrics, body, encoding);
    let (partial, outcome) = app.budget.run(&app.workers, received, receive).await?;
    let response = match (framing, encoding) {
        (Framing::Grpc, _) => grpc::answer(&signal.protobuf(partial)),
        (Framing::Http, Encoding::Protobuf) => reply::protobuf(signal.protobuf(partial)),
        (Framing::Http, Encoding::Json) => Json(signal.json(partial)).into_response(),
    };
    Ok(reply::finish(response, StatusCode::OK, outcome))
}

impl Signal {
    pub fn route(self) -> Route {
        match self {
            Self::Traces => Route::TRACES,
            Self::Logs => Route::LOGS,
            Self::Metrics => Route::METRICS,
        }
    }

    /// Blocks.
    fn receive(
        self,
        console: &Console,
        metrics: &Metrics,
        body: &[u8],
        encoding: Encoding,
    ) -> Result<(PartialSuccess, Outcome), Refusal> {
        let kept = |report: ImportReport, noun| {
            metrics.note_ingest(self.route(), &report);
            let taken = format!("{} in {}", counted(report.steps, noun), counted(report.executions, "trace"));
            let partial = (report.rejected > 0).then(|| (report.rejected_spans, reply::causes(&report)));
            (partial, reply::outcome(&report, &taken, &counted(report.rejected_spans, noun)))
        };
        match self {
            Self::Traces => Ok(kept(console.ingest.push_otlp(body, encoding)?, "span")),
            Self::Logs => Ok(kept(console.ingest.push_logs(body, encoding)?, "log record")),
            Self::Metrics => {
                let (points, message) =
                    (otlp_metrics::count_points(body, encoding)?, otlp_metrics::NOT_KEPT.to_owned());
                Ok((Some((points, message.clone())), Outcome { accepted: false, message }))
            }
        }
    }

    fn protobuf(self, partial: PartialSuccess) -> Vec<u8> {
        let partial = partial.map(|(rejected, message)| (rejected as i64, message));
        match self {
            Self::Traces => {
                let of = |(rejected_spans, error_message)| ExportTracePartialSuccess { rejected_spans, error_message };
                ExportTraceServiceResponse { partial_success: partial.map(of) }.encode_to_vec()
            }
            Self::Logs => {
                let of =
                    |(count, error_message)| ExportLogsPartialSuccess { rejected_log_records: count, error_message };
                ExportLogsServiceResponse { partial_success: partial.map(of) }.encode_to_vec()
            }
            Self::Metrics => {
                let of =
                    |(count, error_message)| ExportMetricsPartialSuccess { rejected_data_points: count, error_message };
                ExportMetricsServiceResponse { partial_success: partial.map(of) }.encode_to_vec()
            }
        }
    }

    fn json(self, partial: PartialSuccess) -> serde_json::Value {
        let key = match self {
            Self::Traces => "rejectedSpans",
            Self::Logs => "rejectedLogRecords",
            Self::Metrics => "rejectedDataPoints",
        };
        match partial {
            Some((count, message)) => json!({"partialSuccess": {key: count.to_string(), "errorMessage": message}}),
            None => json!({}),
        }
    }
}
