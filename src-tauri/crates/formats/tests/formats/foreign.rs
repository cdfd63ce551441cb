use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, ResourceLogs, ScopeLogs};
use opentelemetry_proto::tonic::metrics::v1::{Metric, MetricsData, ResourceMetrics, ScopeMetrics, metric};
use prost::Message;
use serde_json::json;
use watchdesk_formats::otlp::{Encoding, decode};
use watchdesk_model::Status;

use crate::reading::{TRACE, clean, fixture, only_refusal};

#[test]
fn a_file_that_cannot_be_read_is_named_once() {
    let cases: &[(&[u8], &str)] = &[
        (b"PK\x03\x04\x14\0 traces.json", "a zip archive; unpack"),
        (b"PK\x03\x04\x14\0 xl/workbook.xml", "a spreadsheet"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"SQLite format 3\0", "SQLite"),
        (b"\n<!DOCTYPE html>\n<script>\n{\"id\": 1, \"status\": \"ok\"}\n", "an HTML page"),
        (b"info\tResourceSpans #0\nScopeSpans #0\nSpan #0\n    Trace ID       : 5e1f\n", "debug exporter"),
        (b"ann;total\nann;3\n", "a table"),
        (b"started\nann logged in\n", "plain text"),
        (b"\x01\x02\0\xFF\xFE\x07", "binary data"),
        (br#"{"log": {"version": "1.2", "entries": []}}"#, "a HAR file"),
        (br#"{"traceEvents": []}"#, "a Chrome trace"),
        (br#"[{"ph": "X", "pid": 1}, {"ph": "X", "pid": 2}]"#, "a Chrome trace"),
        (br#"[{"role": "user", "content": "ann"}, {"role": "assistant", "content": "hi"}]"#, "a chat log"),
        (br#"{"data": null, "errors": [{"code": 404, "msg": "ann"}]}"#, "an API's error"),
        (br#"{"data": [], "total": 0, "limit": 0}"#, "no traces"),
        (br#"{"traceID": "a1", "spans": [], "processes": {}}"#, "no spans"),
        (br#"{"id": "1", "status": "success", "dotted_order": "2026", "inputs": {}}"#, "LangSmith"),
        (
            br#"{"id": "1", "status": "completed", "object": "response", "model": "m", "output": [], "usage": {}}"#,
            "answer",
        ),
        (br#"{"id": "1", "spans": [{"what": "ann"}]}"#, "a trace in a format"),
    ];
    for (input, kind) in cases {
        let cause = only_refusal(input).cause;
        assert!(cause.contains(kind) && !cause.contains("ann "), "{kind}: {cause}");
    }
}

#[test]
fn a_record_of_which_only_id_and_status_are_understood_has_a_warning() {
    let warnings = |record: serde_json::Value| clean(record.to_string())[0].diagnostics.len();
    assert_eq!(warnings(json!({"id": 1, "status": "shipped", "items": [], "total": 3, "currency": "EUR"})), 1);
    assert_eq!(warnings(json!({"id": 1, "status": "failed", "items": [], "total": 3, "error": "no"})), 0);
    assert_eq!(warnings(json!({"id": 1, "status": "failed", "agent": "desk", "spans": [1], "a": 1, "b": 2})), 0);
}

#[test]
fn an_own_record_may_have_keys_that_other_tools_have_too() {
    let like_langfuse = json!({"timestamp": "2026-03-10", "name": "a", "session_id": "s", "release": "1"});
    for mut record in [json!({"output": "done", "spans": [{"what": "ann"}]}), like_langfuse] {
        (record["id"], record["status"]) = ("run-1".into(), "failed".into());
        let run = clean(record.to_string()).remove(0);
        assert_eq!((&*run.id, run.status), ("run-1", Status::Failed));
    }
}

#[test]
fn a_request_with_content_and_no_spans_is_refused_with_the_cause() {
    let span = json!({"traceId": TRACE, "spanId": "b7ad6b7169203331"});
    let cases = [
        (json!({"resourceLogs": [{}]}), "/v1/logs"),
        (json!({"resourceMetrics": [{}]}), "metrics"),
        (json!({"hello": "ann"}), "expected `resourceSpans`, and found other keys"),
        (json!({"ResourceSpans": [{}]}), "found `ResourceSpans`"),
        (json!({"resourceSpans": [{"scopeSpan": [{"spans": [span]}]}]}), "found `scopeSpan`"),
        (json!({"resourceSpans": [{"spans": [span]}]}), "expected `scopeSpans`"),
        (json!({"resourceSpans": [{"scopeSpans": [{"span": span}]}]}), "found `span`"),
        (json!({"resourceSpans": [{"resource": {"scopeSpans": [{"spans": [span]}]}}]}), "beside `resource`"),
        (json!({"resourceSpans": [{"scopeSpans": [{"scope": {"spans": [span]}}]}]}), "beside `scope`"),
    ];
    let saved = ["jaeger-download", "tempo-batches", "zipkin-spans"]
        .map(|name| (fixture(&format!("senders/{name}.json")), "import it"));
    for (body, cause) in cases.map(|(body, cause)| (body.to_string().into_bytes(), cause)).into_iter().chain(saved) {
        let refused = decode(&body, Encoding::Json).unwrap_err();
        assert!(refused.cause.contains(cause), "{cause}: {refused:?}");
    }
    let partly = json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}, {"spams": [span]}]}]});
    let (document, refused) = decode(partly.to_string().as_bytes(), Encoding::Json).unwrap();
    assert_eq!((document.executions.len(), refused.len()), (1, 1));
}

#[test]
fn protobuf_of_another_type_is_refused_with_the_cause() {
    let log_records = vec![LogRecord { observed_time_unix_nano: 1, ..LogRecord::default() }];
    let scope_logs = vec![ScopeLogs { log_records, ..ScopeLogs::default() }];
    let logs = LogsData { resource_logs: vec![ResourceLogs { scope_logs, ..ResourceLogs::default() }] };
    let data = Some(metric::Data::Gauge(Default::default()));
    let metrics = vec![Metric { name: "tokens".to_owned(), data, ..Metric::default() }];
    let scope_metrics = vec![ScopeMetrics { metrics, ..ScopeMetrics::default() }];
    let metrics = MetricsData { resource_metrics: vec![ResourceMetrics { scope_metrics, ..Default::default() }] };
    let cases =
        [(logs.encode_to_vec(), "logs"), (metrics.encode_to_vec(), "metrics"), (b"\x12\x01a".to_vec(), "another type")];
    for (body, cause) in cases {
        assert!(decode(&body, Encoding::Protobuf).unwrap_err().cause.contains(cause), "{cause}");
    }
}

#[test]
fn an_empty_request_is_taken() {
    let bare = json!({"resourceSpans": [{"resource": {"attributes": []}, "schemaUrl": "a", "scopeSpans": [{"scope": {"name": "a"}}]}]});
    let texts =
        [json!({}), json!({"resourceSpans": [], "later": 1}), bare].map(|body| (body.to_string(), Encoding::Json));
    let binary = ["", "\n\0", "\n\x04\n\0\x12\0"].map(|body| (body.to_owned(), Encoding::Protobuf));
    for (body, encoding) in texts.into_iter().chain(binary) {
        let (document, refused) = decode(body.as_bytes(), encoding).unwrap();
        assert!(document.executions.is_empty() && refused.is_empty(), "{body:?}");
    }
}
