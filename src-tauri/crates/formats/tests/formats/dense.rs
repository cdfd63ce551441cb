//! Input with more values than may be parsed at once, which is taken all the same.

use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::common::v1::{AnyValue, ArrayValue, KeyValue};
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::trace::v1::{Span, span};
use prost::Message;
use serde_json::Value;
use watchdesk_formats::otlp::logs::{StoredRun, join_run};
use watchdesk_formats::otlp::{self, Encoding};
use watchdesk_formats::{dense, json};
use watchdesk_model::{Execution, Outline, Step, folded};

use crate::reading::{TRACE, clean};

/// Much weight in few bytes, and few values to write.
fn heavy() -> String {
    format!("[{}]", vec!["[".repeat(40) + "7" + &"]".repeat(40); 3200].join(","))
}

fn field(tag: u32, content: Vec<u8>) -> Vec<u8> {
    let mut out = Vec::new();
    prost::encoding::bytes::encode(tag, &content, &mut out);
    out
}

/// Of a request with one span or log record.
fn step_in(item: Vec<u8>, is_log: bool) -> Step {
    let decode = if is_log { otlp::logs::decode } else { otlp::decode };
    let (mut document, refused) = decode(&field(1, field(2, field(2, item))), Encoding::Protobuf).unwrap();
    assert!(refused.is_empty(), "{refused:?}");
    document.executions.remove(0).steps.remove(0)
}

#[test]
fn a_sources_dense_data_goes_through_its_reader_and_back_unchanged() {
    let answer = format!(r#"{{"id":"a","messages":[{{"role":"tool","pixels":{}}}],"n":1.50}}"#, heavy());
    assert!(json::parse::<Value>(answer.as_bytes()).is_err());
    let read: Value = json::parse_answer(answer.as_bytes()).unwrap();
    assert_eq!(read["messages"][0]["role"], "tool");
    assert!(serde_json::to_string(&dense::Restored(&read)).unwrap() == answer);
    let mut run = Execution { output: json::embedded(&answer), ..Execution::default() };
    dense::restore(&mut run);
    assert!(folded::to_string(&run.output.unwrap()) == answer);
}

#[test]
fn dense_data_in_any_field_of_a_file_is_kept() {
    let heavy = heavy();
    let own =
        clean(format!(r#"{{"id":"a","status":"completed","agent":"a","pixels":{heavy},"memory":{{"m":{heavy}}}}}"#));
    assert!(folded::to_string(&own[0].details["pixels"]) == heavy);
    assert!(own[0].memory.as_ref().unwrap()["m"].as_str().unwrap().trim() == heavy);
    let observation = r#""id":"o","traceId":"t","type":"SPAN","startTime":"2026-03-10T00:00:00Z""#;
    let saved = clean(format!(r#"{{{observation},"metadata":{{"pixels":{heavy}}}}}"#));
    assert!(serde_json::to_string(&saved[0].steps).unwrap().contains(&format!(":{heavy}")));
}

#[test]
fn a_span_keeps_all_of_very_many_events_and_reads_its_last() {
    const COUNT: usize = 100_001;
    let event = |name: &str| span::Event { name: name.to_owned(), ..span::Event::default() };
    let events = [vec![event("tick"); COUNT], vec![event("exception")]].concat();
    let span = Span { trace_id: vec![1; 16], span_id: vec![1; 8], end_time_unix_nano: 9, events, ..Span::default() };
    let step = step_in(span.encode_to_vec(), false);
    let all = folded::text(&step.attributes["otel.events"]).unwrap();
    assert!(all == format!(r#"[{}{{"name":"exception"}}]"#, r#"{"name":"tick"},"#.repeat(COUNT)));
    assert!(step.warning.unwrap().contains("exception"));
}

struct StoredStep(Option<Step>);

impl StoredRun for StoredStep {
    type Error = std::convert::Infallible;

    fn step(&self, _: &str) -> Result<Option<Step>, Self::Error> {
        Ok(self.0.clone())
    }

    fn outlines(&self) -> Result<Vec<Outline>, Self::Error> {
        Ok(Vec::new())
    }
}

#[test]
fn a_long_log_record_stays_with_a_span_of_many_events() {
    let events = vec![span::Event { name: "tick".to_owned(), ..span::Event::default() }; 25_000];
    let span = Span { trace_id: vec![1; 16], span_id: vec![1; 8], events, ..Span::default() };
    let text = "lorem ".repeat(7000) + "ipsum";
    let body = Some(AnyValue { value: Some(Any::StringValue(text.clone())) });
    let record = LogRecord { trace_id: vec![1; 16], span_id: vec![1; 8], body, ..LogRecord::default() };
    let (span, note) = (step_in(span.encode_to_vec(), false), step_in(record.encode_to_vec(), true));
    let joined = |arriving, stored| serde_json::to_string(&join_run(arriving, &StoredStep(stored)).unwrap().steps[0]);
    let first = joined(vec![span.clone(), note], None).unwrap();
    let again = joined(vec![span], Some(serde_json::from_str(&first).unwrap())).unwrap();
    assert!(first.contains(&text) && again.contains(&text));
}

#[test]
fn a_long_array_is_read_in_both_encodings_and_in_a_log_record() {
    let any = |value| AnyValue { value: Some(value) };
    let zero = any(Any::IntValue(0)).encode_to_vec();
    let (count, empty) = (490_000, any(Any::ArrayValue(ArrayValue::default())));
    let array = field(5, field(1, zero).repeat(count));
    let record = LogRecord { trace_id: vec![1; 16], span_id: vec![1; 8], ..LogRecord::default() };
    let note = step_in([record.encode_to_vec(), field(5, array)].concat(), true);
    assert!(
        folded::text(&note.attributes["otel.events"][0]["body"]) == Some(&*format!("[{}0]", "0,".repeat(count - 1)))
    );

    let count = 25_000;
    let values = any(Any::ArrayValue(ArrayValue {
        values: vec![any(Any::ArrayValue(ArrayValue { values: vec![empty] })); count],
    }));
    let attributes = vec![KeyValue { key: "output.value".to_owned(), value: Some(values), ..KeyValue::default() }];
    let span = Span { trace_id: vec![1; 16], span_id: vec![1; 8], attributes, ..Span::default() };
    let items = vec![r#"{"arrayValue":{"values":[{"arrayValue":{}}]}}"#; count].join(",");
    let attribute = format!(r#"{{"key":"output.value","value":{{"arrayValue":{{"values":[{items}]}}}}}}"#);
    let in_json = format!(r#"{{"traceId":"{TRACE}","spanId":"0101010101010101","attributes":[{attribute}]}}"#);
    let in_json =
        clean(format!(r#"{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{in_json}]}}]}}]}}"#)).remove(0).steps.remove(0);
    for step in [step_in(span.encode_to_vec(), false), in_json] {
        assert!(folded::text(&step.output.unwrap()) == Some(&*format!("[{}[[]]]", "[[]],".repeat(count - 1))));
    }
}
