//! gRPC, by a client that sends exactly the frames it is given. The official SDKs are in the end-to-end tests.

use axum::body::Bytes;
use axum::http::Request;
use futures_util::future::{join_all, select_all};
use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};
use opentelemetry_proto::tonic::collector::metrics::v1::{ExportMetricsServiceRequest, ExportMetricsServiceResponse};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use opentelemetry_proto::tonic::metrics::v1::{Gauge, Metric, ResourceMetrics, ScopeMetrics, metric};
use prost::Message;
use secrecy::ExposeSecret;
use tonic::{Code, Status};
use watchdesk_model::limits::DOCUMENT_BYTES;

use crate::harness::{Desk, fixture, gzip};

const TRACES: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const METRICS: &str = "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export";
const GZIP: (&str, &str) = ("grpc-encoding", "gzip");

/// One HTTP/2 connection.
struct Channel<'a> {
    desk: &'a Desk,
    sender: SendRequest<Bytes>,
    authority: &'a str,
}

impl<'a> Channel<'a> {
    fn to(desk: &'a Desk) -> Self {
        let connecting =
            async { h2::client::handshake(tokio::net::TcpStream::connect(desk.address).await.unwrap()).await };
        let (sender, connection) = desk.runtime.block_on(connecting).unwrap();
        desk.runtime.spawn(connection);
        Self { desk, sender, authority: "localhost:4317" }
    }

    fn begin(&self, path: &str, headers: &[(&str, &str)]) -> (ResponseFuture, SendStream<Bytes>) {
        let request =
            Request::post(format!("http://{}{path}", self.authority)).header("content-type", "application/grpc");
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut sender = self.desk.runtime.block_on(self.sender.clone().ready()).unwrap();
        sender.send_request(request.body(()).unwrap(), false).unwrap()
    }

    fn call(&self, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Result<Vec<u8>, Status> {
        let (response, mut stream) = self.begin(path, headers);
        stream.send_data(Bytes::copy_from_slice(body), true).unwrap();
        self.desk.runtime.block_on(answer(response))
    }

    fn code(&self, headers: &[(&str, &str)], body: &[u8]) -> Code {
        self.call(TRACES, headers, body).map_or_else(|status| status.code(), |_| Code::Ok)
    }
}

async fn answer(response: ResponseFuture) -> Result<Vec<u8>, Status> {
    let (head, mut body) = response.await.unwrap().into_parts();
    assert_eq!((head.status.as_u16(), head.headers["content-type"].to_str().unwrap()), (200, "application/grpc"));
    if let Some(refusal) = Status::from_header_map(&head.headers) {
        assert!(body.is_end_stream());
        return Err(refusal);
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = body.data().await {
        bytes.extend(chunk.unwrap());
    }
    assert_eq!(body.trailers().await.unwrap().unwrap()["grpc-status"], "0");
    assert_eq!(bytes, framed(0, &bytes[5..]));
    Ok(bytes.split_off(5))
}

fn prefix(flag: u8, length: usize) -> Vec<u8> {
    [&[flag][..], &(length as u32).to_be_bytes()].concat()
}

fn framed(flag: u8, message: &[u8]) -> Vec<u8> {
    [prefix(flag, message.len()).as_slice(), message].concat()
}

fn capture() -> Vec<u8> {
    fixture("otlp/mlflow-tracing.pb")
}

#[test]
fn a_call_stores_what_a_post_stores() {
    let (over_http, desk) = (Desk::start(), Desk::start());
    over_http.post("/v1/traces", &[crate::harness::PROTOBUF], &capture());
    let channel = Channel::to(&desk);
    assert_eq!(channel.call(TRACES, &[GZIP], &framed(1, &gzip(&capture()))).unwrap(), b"");
    let shown = |desk: &Desk| desk.rows().iter().map(|row| (row.id.clone(), row.step_count)).collect::<Vec<_>>();
    assert_eq!(shown(&desk), shown(&over_http));
    let last = desk.state().last_request.unwrap();
    assert_eq!((&*last.route, last.accepted), ("gRPC TraceService/Export", true));
    for (headers, message) in [(&[][..], capture()), (&[GZIP], capture()), (&[], Vec::new())] {
        assert_eq!(channel.code(headers, &framed(0, &message)), Code::Ok);
    }
}

#[test]
fn bad_spans_and_metrics_are_a_partial_success() {
    let desk = Desk::start();
    let channel = Channel::to(&desk);
    let with_an_empty_span = [capture(), vec![0x0A, 4, 0x12, 2, 0x12, 0]].concat();
    let answer = channel.call(TRACES, &[], &framed(0, &with_an_empty_span)).unwrap();
    let partial = ExportTraceServiceResponse::decode(&*answer).unwrap().partial_success.unwrap();
    assert_eq!((partial.rejected_spans, desk.rows().len()), (1, 1));

    let data = Some(metric::Data::Gauge(Gauge { data_points: vec![Default::default(); 2] }));
    let scope = ScopeMetrics { metrics: vec![Metric { data, ..Default::default() }], ..Default::default() };
    let resource_metrics = vec![ResourceMetrics { scope_metrics: vec![scope], ..Default::default() }];
    let request = ExportMetricsServiceRequest { resource_metrics }.encode_to_vec();
    let answer = channel.call(METRICS, &[], &framed(0, &request)).unwrap();
    let partial = ExportMetricsServiceResponse::decode(&*answer).unwrap().partial_success.unwrap();
    assert!(partial.rejected_data_points == 2 && partial.error_message.contains("does not keep metrics"));
}

#[test]
fn a_malformed_call_is_refused_by_its_cause_and_stores_nothing() {
    let desk = Desk::start();
    let (channel, whole) = (Channel::to(&desk), framed(0, &capture()));
    for (headers, body, cause) in [
        (&[][..], Vec::new(), "cut short"),
        (&[], whole[..whole.len() - 1].to_vec(), "cut short"),
        (&[], whole.repeat(2), "more than one message"),
        (&[], capture(), "not a gRPC message"),
        (&[], framed(1, &gzip(&capture())), "`grpc-encoding`"),
        (&[GZIP], framed(1, &capture()), "not valid gzip"),
        (&[], framed(0, &capture()[..900]), ""),
    ] {
        let status = channel.call(TRACES, headers, &body).unwrap_err();
        assert!(status.code() == Code::InvalidArgument && status.message().contains(cause), "{status}");
    }
    assert_eq!(channel.code(&[("grpc-encoding", "snappy")], &whole), Code::Unimplemented);
    assert_eq!(channel.call("/other.Service/Export", &[], &whole).unwrap_err().code(), Code::Unimplemented);
    // HTTP/1.1 has no place for the status.
    assert_eq!(desk.post(TRACES, &[("Content-Type", "application/grpc")], &whole).status, 415);
    assert!(desk.rows().is_empty());
}

#[test]
fn the_guards_hold() {
    let (desk, open, body) = (Desk::start(), Desk::on("0.0.0.0:0"), framed(0, &capture()));
    let bearer = |desk: &Desk| format!("Bearer {}", desk.console.keys.listener_token().unwrap().expose_secret());
    for header in [("origin", "https://example.com"), ("host", "example.com")] {
        assert_eq!(Channel::to(&desk).code(&[header], &body), Code::PermissionDenied);
    }
    for (desk, refusal) in [(&desk, Code::PermissionDenied), (&open, Code::Unauthenticated)] {
        let channel = Channel { authority: "host.docker.internal:4317", ..Channel::to(desk) };
        for headers in [&[][..], &[("host", "localhost")], &[("authorization", "Bearer 0123")]] {
            assert_eq!(channel.code(headers, &body), refusal);
        }
        assert!(desk.rows().is_empty());
        assert_eq!(channel.code(&[("authorization", &bearer(desk))], &body), Code::Ok);
    }
}

#[test]
fn the_size_limit_holds_as_declared_and_after_inflating() {
    let desk = Desk::start();
    let channel = Channel::to(&desk);
    let (response, mut stream) = channel.begin(TRACES, &[]);
    stream.send_data(prefix(0, DOCUMENT_BYTES + 1).into(), false).unwrap();
    assert_eq!(desk.runtime.block_on(answer(response)).unwrap_err().code(), Code::ResourceExhausted);

    let status = channel.call(TRACES, &[GZIP], &framed(1, &gzip(&vec![0; 1 << 20]).repeat(65))).unwrap_err();
    assert!(status.code() == Code::ResourceExhausted && status.message().contains("64 MiB after inflating"));
}

#[test]
fn the_streams_of_one_connection_share_the_memory_limit() {
    let desk = Desk::start();
    let (channel, all_but_the_end) = (Channel::to(&desk), Bytes::from(vec![0; DOCUMENT_BYTES - 1]));
    let (responses, _unfinished): (Vec<_>, Vec<_>) = (0..5)
        .map(|_| {
            let (response, mut stream) = channel.begin(TRACES, &[]);
            stream.send_data(prefix(0, DOCUMENT_BYTES).into(), false).unwrap();
            stream.send_data(all_but_the_end.clone(), false).unwrap();
            (Box::pin(answer(response)), stream)
        })
        .unzip();
    let status = desk.runtime.block_on(select_all(responses)).0.unwrap_err();
    assert!(status.code() == Code::Unavailable && status.message().contains("too many requests"), "{status}");
}

#[test]
fn a_locked_database_is_unavailable_and_the_retry_succeeds() {
    let desk = Desk::start();
    let channel = Channel::to(&desk);
    assert_eq!(channel.code(&[], &framed(0, &fixture("otlp/langfuse-sdk.pb"))), Code::Ok);
    let other = rusqlite::Connection::open(desk.dir.path().join("watchdesk.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!((channel.code(&[], &framed(0, &capture())), desk.rows().len()), (Code::Unavailable, 1));
    other.execute_batch("ROLLBACK").unwrap();
    assert_eq!((channel.code(&[], &framed(0, &capture())), desk.rows().len()), (Code::Ok, 2));
}

#[test]
fn stopping_finishes_the_calls_in_flight() {
    let mut desk = Desk::start();
    let listener = desk.listener.take().unwrap();
    let channel = Channel::to(&desk);
    let calls = [(); 3].map(|()| channel.begin(TRACES, &[]));
    // Streams are taken in order, so those have begun once this one is answered.
    assert_eq!(channel.code(&[], &framed(0, b"")), Code::Ok);
    let mut changes = desk.console.events.changes();
    let stopped = desk.runtime.spawn(listener.stop());
    desk.runtime.block_on(changes.changed()).unwrap();

    let answers = calls.map(|(response, mut stream)| {
        stream.send_data(framed(0, &capture()).into(), true).unwrap();
        answer(response)
    });
    assert!(desk.runtime.block_on(join_all(answers)).iter().all(Result::is_ok));
    desk.runtime.block_on(stopped).unwrap();
    assert_eq!(desk.rows().len(), 1);
}
