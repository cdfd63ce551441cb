//! Unary gRPC calls. Not by tonic's server, which would inflate and decode outside the workers and the memory limit.

use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use http_body_util::StreamBody;
use hyper::body::Frame;
use tonic::{Code, Status};

use crate::reply::{self, Refusal};

/// Before each message: whether it is compressed, and its length.
pub const PREFIX_BYTES: usize = 5;
pub const ENCODING: &str = "grpc-encoding";
const ACCEPT_ENCODING: &str = "grpc-accept-encoding";
const ENCODINGS: &str = "identity,gzip,deflate";
const MEDIA_TYPE: &str = "application/grpc";

pub struct Prefix {
    pub is_compressed: bool,
    pub length: usize,
}

impl Prefix {
    /// `None` while too little has arrived.
    pub fn read(body: &[u8]) -> Result<Option<Self>, Refusal> {
        let Some(&[flag, a, b, c, d]) = body.first_chunk::<PREFIX_BYTES>() else { return Ok(None) };
        if flag > 1 {
            return Err(Refusal::new(StatusCode::BAD_REQUEST, "the body is not a gRPC message"));
        }
        Ok(Some(Self { is_compressed: flag == 1, length: u32::from_be_bytes([a, b, c, d]) as usize }))
    }
}

pub fn is_call(request: &Parts) -> bool {
    let media_type = reply::media_type(&request.headers);
    request.version == Version::HTTP_2 && matches!(media_type.as_deref(), Some(MEDIA_TYPE | "application/grpc+proto"))
}

pub fn answer(message: &[u8]) -> Response {
    let framed = [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat();
    let trailers = HeaderMap::from_iter([(Status::GRPC_STATUS, HeaderValue::from(Code::Ok as i32))]);
    let frames = [Frame::data(Bytes::from(framed)), Frame::trailers(trailers)].map(Ok::<_, Infallible>);
    let headers = [(CONTENT_TYPE.as_str(), MEDIA_TYPE), (ACCEPT_ENCODING, ENCODINGS)];
    (headers, Body::new(StreamBody::new(stream::iter(frames)))).into_response()
}

/// What would be `status` over HTTP.
pub fn refusal(status: StatusCode, message: &str) -> Response {
    let code = match status {
        // An unknown service, method or compression.
        StatusCode::NOT_FOUND | StatusCode::UNSUPPORTED_MEDIA_TYPE => Code::Unimplemented,
        status => reply::rpc_code(status),
    };
    ([(ACCEPT_ENCODING, ENCODINGS)], Status::new(code, message).into_http::<Body>()).into_response()
}
