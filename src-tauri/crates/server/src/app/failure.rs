//! A command's `Failure`, with the status that fits it.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use watchdesk_console::Error;
use watchdesk_console::view::{ErrorCode, Failure};

pub type Answer<T = Response> = Result<T, Failed>;

pub struct Failed {
    status: StatusCode,
    failure: Box<Failure>,
    retry_seconds: Option<u64>,
}

impl Failed {
    fn new(status: StatusCode, code: ErrorCode, message: String) -> Self {
        Self { status, failure: Box::new(Failure { code, message, query: None }), retry_seconds: None }
    }

    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, ErrorCode::Refused, message.into())
    }

    pub fn no_session() -> Self {
        Self::unauthorized("sign in first")
    }

    pub fn too_many(what: &str, wait: Duration) -> Self {
        let seconds = wait.as_secs() + 1;
        let message = format!("too many {what}; try again in {seconds} s");
        Self { retry_seconds: Some(seconds), ..Self::new(StatusCode::TOO_MANY_REQUESTS, ErrorCode::Busy, message) }
    }
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        let status = match error.code() {
            ErrorCode::BadQuery | ErrorCode::Invalid => StatusCode::BAD_REQUEST,
            ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::Refused => StatusCode::FORBIDDEN,
            ErrorCode::Busy => StatusCode::SERVICE_UNAVAILABLE,
            ErrorCode::Source => StatusCode::BAD_GATEWAY,
            ErrorCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, failure: Box::new(error.into()), retry_seconds: None }
    }
}

impl IntoResponse for Failed {
    fn into_response(self) -> Response {
        let retry = self.retry_seconds.map(|seconds| [(RETRY_AFTER, seconds.to_string())]);
        (self.status, retry, Json(self.failure)).into_response()
    }
}
