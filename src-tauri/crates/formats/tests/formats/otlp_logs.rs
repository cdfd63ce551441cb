use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, ResourceLogs, ScopeLogs};
use prost::Message;
use serde_json::{Value, json};
use watchdesk_formats::documents;
use watchdesk_formats::otlp::{Encoding, logs};
use watchdesk_model::{Step, StepKind};

fn text(text: &str) -> Option<AnyValue> {
    Some(AnyValue { value: Some(any_value::Value::StringValue(text.to_owned())) })
}

fn request(name: &str, body: Option<AnyValue>, attributes: &[(&str, &str)], has_span: bool) -> Vec<u8> {
    let attribute =
        |(key, value): &(&str, &str)| KeyValue { key: (*key).to_owned(), value: text(value), ..KeyValue::default() };
    let record = LogRecord {
        trace_id: if has_span { vec![1; 16] } else { Vec::new() },
        span_id: if has_span { vec![2; 8] } else { Vec::new() },
        event_name: name.to_owned(),
        observed_time_unix_nano: 1_773_100_800_000_000_000,
        severity_number: 13,
        body,
        attributes: attributes.iter().map(attribute).collect(),
        ..LogRecord::default()
    };
    let scope_logs = vec![ScopeLogs { log_records: vec![record], ..ScopeLogs::default() }];
    LogsData { resource_logs: vec![ResourceLogs { scope_logs, ..ResourceLogs::default() }] }.encode_to_vec()
}

fn note(request: &[u8]) -> Step {
    logs::decode(request, Encoding::Protobuf).unwrap().0.executions.remove(0).steps.remove(0)
}

#[test]
fn a_message_is_read_wherever_its_sender_puts_it() {
    const USER: &str = "gen_ai.user.message";
    let google = r#"{"content": {"role": "user", "parts": [{"text": "Hello"}]}}"#;
    let requests = [
        request(USER, text(r#"{"content": "Hello"}"#), &[], true),
        request(USER, text("Hello"), &[], true),
        request(USER, text(google), &[], true),
        request(USER, text("A user's message"), &[("content", "Hello")], true),
        request("", None, &[("event.name", USER), ("gen_ai.event.content", r#"{"content": "Hello"}"#)], true),
    ];
    for request in requests {
        let input = note(&request).input.unwrap();
        assert_eq!(watchdesk_model::messages::request(&input).as_deref(), Some("Hello"), "{input}");
    }
}

#[test]
fn a_file_of_protobuf_is_told_to_hold_logs() {
    let file = request("", text("Disk full"), &[], true);
    let [Ok(document)] = &documents::read(&file[..], &[], None).collect::<Vec<_>>()[..] else { panic!() };
    let event = json!({"name": "log", "time": "2026-03-10T00:00:00Z", "severity": "WARN", "body": "Disk full"});
    assert_eq!(document.executions[0].steps[0].attributes["otel.events"], Value::from(vec![event]));
}

#[test]
fn the_details_of_a_call_need_no_span() {
    let attributes = [("gen_ai.request.model", "m-1"), ("gen_ai.usage.input_tokens", "30")];
    let call = note(&request("gen_ai.client.inference.operation.details", None, &attributes, false));
    assert_eq!(logs::awaited("", &call), None);
    assert_eq!((call.kind, call.parent_id, call.input_tokens), (StepKind::Model, None, Some(30)));
}
