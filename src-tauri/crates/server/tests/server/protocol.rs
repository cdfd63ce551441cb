use std::io::Write;

use serde_json::json;

use crate::harness::{Answer, Desk, GZIP, JSON, PROTOBUF, fixture, gzip, one_span, spans};

#[test]
fn success_is_answered_in_the_type_of_the_request() {
    let desk = Desk::start();
    for body in [fixture("otlp/mlflow-tracing.pb"), Vec::new()] {
        let answer = desk.post("/v1/traces", &[PROTOBUF], &body);
        assert_eq!((answer.status, answer.header("content-type"), answer.body.len()), (200, Some(PROTOBUF.1), 0));
    }
    for body in [b"{}".to_vec(), one_span()] {
        let answer = desk.post("/v1/traces", &[("Content-Type", "Application/JSON; charset=utf-8")], &body);
        assert_eq!((answer.status, answer.header("content-type"), answer.json()), (200, Some(JSON.1), json!({})));
    }
    let last = desk.state().last_request.unwrap();
    assert_eq!((&*last.route, last.accepted, &*last.message), ("POST /v1/traces", true, "1 span in 1 trace kept"));
}

#[test]
fn the_langfuse_route_takes_gzip_with_basic_authorization() {
    let desk = Desk::start();
    let headers = [PROTOBUF, GZIP, ("Authorization", "Basic cGs6c2s=")];
    let answer = desk.post("/api/public/otel/v1/traces", &headers, &gzip(&fixture("otlp/langfuse-sdk.pb")));
    assert_eq!((answer.status, desk.rows()[0].step_count), (200, 4));
}

#[test]
fn deflate_and_gzip_in_several_members_are_read_whole() {
    let (desk, body) = (Desk::start(), one_span());
    let mut deflated = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    deflated.write_all(&body).unwrap();
    for (encoding, packed) in
        [("deflate", deflated.finish().unwrap()), ("gzip", body.chunks(40).flat_map(gzip).collect())]
    {
        assert_eq!(desk.post("/v1/traces", &[JSON, ("Content-Encoding", encoding)], &packed).status, 200, "{encoding}");
    }
    assert_eq!(desk.rows().len(), 1);
}

#[test]
fn a_chunked_body_is_read_and_the_connection_stays_open() {
    let desk = Desk::start();
    let mut stream = desk.begin("POST", "/v1/traces", &[JSON, ("Transfer-Encoding", "chunked")]);
    for chunk in one_span().chunks(16).chain([&[][..]]) {
        stream.write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat()).unwrap();
    }
    assert_eq!((Answer::read(&stream).status, desk.rows().len()), (200, 1));
    stream.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    assert_eq!(Answer::read(&stream).status, 200);
}

#[test]
fn bad_spans_are_a_partial_success() {
    let desk = Desk::start();
    let answer = desk.post("/v1/traces", &[JSON], &spans(&["", "000000000000000000000000000000a1", "00"]));
    let message = "span 1 and 1 more: `traceId` must be 32 hex digits, not all zero";
    assert_eq!(answer.json(), json!({"partialSuccess": {"rejectedSpans": "2", "errorMessage": message}}));
    assert_eq!((answer.status, desk.rows().len()), (200, 1));

    let one_empty_span = [0x0A, 4, 0x12, 2, 0x12, 0];
    let answer = desk.post("/v1/traces", &[PROTOBUF], &one_empty_span);
    assert_eq!((answer.status, answer.body[0], &answer.body[2..5]), (200, 0x0A, &[0x08, 1, 0x12][..]));
}

#[test]
fn what_cannot_be_decoded_is_a_400_with_a_status() {
    let desk = Desk::start();
    let answer = desk.post("/v1/traces", &[PROTOBUF], &fixture("otlp/vercel-ai-6.pb")[..900]);
    assert_eq!((answer.status, &answer.body[..3]), (400, &[0x08, 3, 0x12][..]));
    for body in ["", "{\"resourceSpans\": [", "[]", "{\"resourceSpans\": 1}"] {
        let answer = desk.post("/v1/traces", &[JSON], body.as_bytes());
        assert_eq!((answer.status, answer.json()["code"].as_i64()), (400, Some(3)), "{body}");
    }
    let answer = desk.post("/v1/traces", &[JSON, GZIP], &one_span());
    assert!(answer.status == 400 && answer.says("not valid gzip"));
    let answer = desk.post("/v1/traces", &[JSON, GZIP], &gzip(&gzip(&one_span())));
    assert!(answer.status == 400 && answer.says("compressed more than once"));
    assert!(!desk.state().last_request.unwrap().accepted && desk.rows().is_empty());
}

#[test]
fn other_types_routes_and_methods_are_refused() {
    let desk = Desk::start();
    assert_eq!(desk.post("/v1/traces", &[("Content-Type", "text/plain")], &one_span()).status, 415);
    assert_eq!(desk.post("/v1/traces", &[], &one_span()).status, 415);
    assert_eq!(desk.post("/v1/traces", &[JSON, ("Content-Encoding", "br")], &one_span()).status, 415);
    assert_eq!(desk.send("GET", "/v1/traces", &[], b"").status, 405);
    assert_eq!(desk.post("/ann@example.com", &[JSON], &one_span()).status, 404);
    assert_eq!(desk.post("/v1/metrics", &[PROTOBUF], b"").status, 200);
    assert_eq!(desk.state().last_request.unwrap().route, "POST to another path");
}

#[test]
fn metrics_are_a_partial_success_that_counts_their_points() {
    let desk = Desk::start();
    let metrics = json!([
        {"name": "tokens", "sum": {"dataPoints": [{"asInt": "3"}, {"asInt": 4}], "isMonotonic": true}},
        {"name": "time", "exponentialHistogram": {"dataPoints": [{"count": "1", "sum": 0.5}]}},
        {"name": "empty", "gauge": {}},
    ]);
    let body = json!({"resourceMetrics": [{"resource": {}, "scopeMetrics": [{"metrics": metrics}]}]});
    let answer = desk.post("/v1/metrics", &[JSON, GZIP], &gzip(body.to_string().as_bytes()));
    assert_eq!((answer.status, &answer.json()["partialSuccess"]["rejectedDataPoints"]), (200, &json!("3")));
    assert!(answer.says("does not keep metrics") && desk.state().last_request.is_none());
    assert_eq!(desk.post("/v1/metrics", &[JSON], b"{\"resourceMetrics\": 1}").status, 400);
}

#[test]
fn a_sender_that_tries_tls_is_shown_with_the_remedy() {
    let desk = Desk::start();
    let mut changes = desk.console.events.changes();
    let mut stream = std::net::TcpStream::connect(desk.address).unwrap();
    stream.write_all(&[0x16, 3, 1]).unwrap();
    desk.runtime.block_on(changes.changed()).unwrap();
    assert!(desk.state().last_request.unwrap().message.contains("with http://"));
}

#[test]
fn a_locked_database_is_a_503_and_the_retry_succeeds() {
    let desk = Desk::start();
    assert_eq!(desk.post("/v1/traces", &[PROTOBUF], &fixture("otlp/mlflow-tracing.pb")).status, 200);
    let other = rusqlite::Connection::open(desk.dir.path().join("watchdesk.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let answer = desk.post("/v1/traces", &[JSON], &one_span());
    assert_eq!((answer.status, answer.header("retry-after"), desk.rows().len()), (503, Some("1"), 1));
    other.execute_batch("ROLLBACK").unwrap();
    assert_eq!((desk.post("/v1/traces", &[JSON], &one_span()).status, desk.rows().len()), (200, 2));
}

#[test]
fn senders_at_once_lose_nothing() {
    let desk = &Desk::start();
    std::thread::scope(|scope| {
        for id in 1..=12 {
            scope.spawn(move || {
                assert_eq!(desk.post("/v1/traces", &[JSON], &spans(&[&format!("{id:032x}")])).status, 200)
            });
        }
    });
    assert_eq!(desk.rows().len(), 12);
}
