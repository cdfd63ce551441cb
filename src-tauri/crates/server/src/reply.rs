//! Answers, in the encoding of the request.

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use prost::Message;
use serde_json::{Value, json};
use tonic::Code;
use watchdesk_console::view::{ErrorCode, ImportReport};
use watchdesk_console::{Encoding, Error};
use watchdesk_model::counted;

use crate::metrics::Reason;

const PROTOBUF: &str = "application/x-protobuf";
/// How many causes a one-line message names.
const CAUSES_SHOWN: usize = 3;

/// `google.rpc.Status`.
#[derive(Message)]
struct RpcStatus {
    #[prost(int32, tag = "1")]
    code: i32,
    #[prost(string, tag = "2")]
    message: String,
}

/// What became of a push, for the window to show. It travels in the response's extensions.
#[derive(Clone)]
pub struct Outcome {
    pub accepted: bool,
    pub message: String,
}

/// A request of which nothing is acknowledged.
#[derive(Clone)]
pub struct Refusal {
    status: StatusCode,
    message: String,
    /// It travels in the response's extensions, to be counted.
    reason: Reason,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), reason: Reason::of(status) }
    }

    /// Where the status says less than is known.
    pub fn counted_as(self, reason: Reason) -> Self {
        Self { reason, ..self }
    }

    pub fn busy() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "too many requests are in progress; try again")
    }

    pub fn reply(self, headers: &HeaderMap) -> Response {
        let Self { status, message, reason } = self;
        let code = rpc_code(status) as i32;
        let mut response = match encoding(headers) {
            Some(Encoding::Protobuf) => protobuf(RpcStatus { code, message: message.clone() }.encode_to_vec()),
            _ => Json(json!({"code": code, "message": message})).into_response(),
        };
        response.headers_mut().extend(match status {
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, HeaderValue::from_static("1"))),
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            _ => None,
        });
        response.extensions_mut().insert(reason);
        finish(response, status, Outcome { accepted: false, message })
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.code() {
            ErrorCode::Invalid | ErrorCode::BadQuery => StatusCode::BAD_REQUEST,
            ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            // An exporter drops its data on a 500 and keeps it on a 503.
            _ if error.is_lack_of_room() => StatusCode::SERVICE_UNAVAILABLE,
            _ => {
                tracing::warn!(%error, "what was sent could not be stored");
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        let refusal = Self::new(status, error.to_string());
        if status.is_server_error() { refusal.counted_as(Reason::STORAGE) } else { refusal }
    }
}

pub fn media_type(headers: &HeaderMap) -> Option<String> {
    Some(headers.get(CONTENT_TYPE)?.to_str().ok()?.split(';').next()?.trim().to_ascii_lowercase())
}

pub fn encoding(headers: &HeaderMap) -> Option<Encoding> {
    match media_type(headers)?.as_str() {
        PROTOBUF => Some(Encoding::Protobuf),
        "application/json" => Some(Encoding::Json),
        _ => None,
    }
}

pub fn executions(report: &ImportReport) -> Response {
    let taken = format!("{} with {}", counted(report.executions, "execution"), counted(report.steps, "step"));
    let outcome = outcome(report, &taken, &counted(report.rejected, "record"));
    let rejections: Value = report.rejections.iter().map(|one| json!({"line": one.line, "cause": one.cause})).collect();
    let body = json!({
        "executions": report.executions,
        "steps": report.steps,
        "rejected": report.rejected,
        "rejections": rejections,
        "message": outcome.message,
    });
    let status = if report.rejected == 0 { StatusCode::OK } else { StatusCode::BAD_REQUEST };
    finish(Json(body).into_response(), status, outcome)
}

pub fn outcome(report: &ImportReport, taken: &str, refused: &str) -> Outcome {
    let accepted = report.rejected == 0;
    let rest = if accepted { String::new() } else { format!("; {refused} refused: {}", causes(report)) };
    Outcome { accepted, message: format!("{taken} kept{rest}") }
}

pub fn causes(report: &ImportReport) -> String {
    let shown = report.rejections.iter().take(CAUSES_SHOWN).map(ToString::to_string);
    let more = (report.rejected > CAUSES_SHOWN as u64).then(|| "and more".to_owned());
    shown.chain(more).collect::<Vec<_>>().join("; ")
}

pub fn protobuf(message: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, PROTOBUF)], message).into_response()
}

pub fn finish(mut response: Response, status: StatusCode, outcome: Outcome) -> Response {
    *response.status_mut() = status;
    response.extensions_mut().insert(outcome);
    response
}

/// The nearest `google.rpc.Code`. Of these, an exporter repeats only `Unavailable`.
pub fn rpc_code(status: StatusCode) -> Code {
    match status {
        StatusCode::NOT_FOUND => Code::NotFound,
        StatusCode::FORBIDDEN => Code::PermissionDenied,
        StatusCode::CONFLICT => Code::AlreadyExists,
        StatusCode::PAYLOAD_TOO_LARGE | StatusCode::TOO_MANY_REQUESTS => Code::ResourceExhausted,
        StatusCode::METHOD_NOT_ALLOWED => Code::Unimplemented,
        StatusCode::SERVICE_UNAVAILABLE => Code::Unavailable,
        StatusCode::UNAUTHORIZED => Code::Unauthenticated,
        _ => Code::InvalidArgument,
    }
}
