use std::io::Write;

use prost::encoding::encode_varint;
use watchdesk_model::limits::DOCUMENT_BYTES;

use crate::harness::{Answer, Desk, GZIP, JSON, PROTOBUF, fixture, gzip};

/// A capture, filled up with a field that OTLP does not know.
fn request_of(length: usize) -> Vec<u8> {
    let mut body = fixture("otlp/mlflow-tracing.pb");
    body.push(15 << 3 | 2);
    encode_varint((length - body.len() - 4) as u64, &mut body);
    body.resize(length, 0);
    body
}

#[test]
fn a_body_at_the_limit_passes_and_one_byte_more_does_not() {
    let desk = Desk::start();
    let answer = desk.post("/v1/traces", &[PROTOBUF], &request_of(DOCUMENT_BYTES + 1));
    assert!(answer.status == 413 && answer.says("64 MiB") && desk.rows().is_empty());
    assert_eq!((desk.post("/v1/traces", &[PROTOBUF], &request_of(DOCUMENT_BYTES)).status, desk.rows().len()), (200, 1));
}

#[test]
fn a_declared_length_is_refused_before_the_body_is_sent() {
    let desk = Desk::start();
    let stream = desk.begin("POST", "/v1/executions", &[("Content-Length", "9000000000"), ("Expect", "100-continue")]);
    assert_eq!(Answer::read(&stream).status, 413);
}

#[test]
fn a_chunked_body_is_held_to_the_limit() {
    let desk = Desk::start();
    let mut stream = desk.begin("POST", "/v1/traces", &[PROTOBUF, ("Transfer-Encoding", "chunked")]);
    write!(stream, "{:x}\r\n", DOCUMENT_BYTES + 1).unwrap();
    stream.write_all(&request_of(DOCUMENT_BYTES + 1)).unwrap();
    assert_eq!(Answer::read(&stream).status, 413);
}

#[test]
fn the_limit_holds_after_inflating() {
    let desk = Desk::start();
    let bomb = gzip(&vec![b' '; 1 << 20]).repeat(1024);
    for (path, headers) in [("/v1/traces", &[JSON, GZIP][..]), ("/v1/executions", &[JSON])] {
        let answer = desk.post(path, headers, &bomb);
        assert!(answer.status == 413 && answer.says("64 MiB after inflating"), "{path}");
    }
}

#[test]
fn deep_json_is_refused_by_name() {
    let desk = Desk::start();
    let body = format!(r#"{{"id": "a", "status": "failed", "input": {}{}}}"#, "[".repeat(128), "]".repeat(128));
    for path in ["/v1/traces", "/v1/executions"] {
        let answer = desk.post(path, &[JSON], body.as_bytes());
        assert!(answer.status == 400 && answer.says("limit of 128"), "{path}");
    }
    assert_eq!(desk.post("/v1/executions", &[JSON], body.replace("[]", "").as_bytes()).status, 200);
}
