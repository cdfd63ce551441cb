use serde_json::{Value, json};
use watchdesk_formats::otlp::{Encoding, decode};
use watchdesk_model::{Execution, IdKind, Status, StepKind};

use crate::reading::{TRACE, clean, decode_span, fixture, step};

const CAPTURES: [&str; 8] = [
    "langfuse-sdk",
    "langgraph-openinference",
    "langgraph-openllmetry",
    "mlflow-tracing",
    "openai-agents-openinference",
    "pydantic-ai-approval",
    "pydantic-ai-failed-split",
    "vercel-ai-6",
];

#[test]
fn both_encodings_of_a_capture_give_the_steps_of_its_scenario() {
    for name in CAPTURES {
        let expected: Value = serde_json::from_slice(&fixture(&format!("otlp/{name}.expected.json"))).unwrap();
        let mut steps = Vec::new();
        for request in expected["requests"].as_array().unwrap() {
            let file = |extension| fixture(&format!("otlp/{}.{extension}", request.as_str().unwrap()));
            let traces = decode(&file("pb"), Encoding::Protobuf).unwrap().0.executions;
            assert_eq!(traces, decode(&file("json"), Encoding::Json).unwrap().0.executions, "{name}");
            for Execution { id, steps: more, id_kind, .. } in traces {
                assert!(
                    id_kind == Some(IdKind::Trace) && expected["trace_ids"].as_array().unwrap().contains(&id.into())
                );
                steps.extend(more);
            }
        }
        let of = |kind| steps.iter().filter(move |step| step.kind == kind);
        let mut tools: Vec<_> = of(StepKind::Tool).map(|step| &step.name).collect();
        tools.sort();
        assert_eq!(json!(tools), expected["tools"], "{name}");
        assert_eq!(expected["handoffs"], of(StepKind::Transfer).count(), "{name}");
        let failed = of(StepKind::Tool).filter(|step| step.status == Status::Failed && step.error.is_some());
        assert_eq!(expected["failed_tool_calls"], failed.count(), "{name}");
        for agent in expected["agents"].as_array().unwrap() {
            assert!(of(StepKind::Agent).any(|step| *agent == step.name), "{agent}");
        }
        let mut payloads = of(StepKind::Model).flat_map(|step| [&step.input, &step.output]);
        assert!(payloads.all(|one| one.as_ref().and_then(watchdesk_model::messages::read).is_some()), "{name}");
    }
}

#[test]
fn each_capture_has_a_subject_and_a_conclusion() {
    use watchdesk_model::tree::Tree;
    use watchdesk_model::{Outline, exchange, messages};
    let cases = [
        ("langfuse-sdk", "Is maria", "Maria Keller runs"),
        ("langgraph-openinference", "Book Zürich", "Ticket T-5521"),
        ("langgraph-openllmetry", "Check the 640", "Maria Keller needs"),
        ("mlflow-tracing", "Is maria", "Maria Keller runs"),
        ("openai-agents-openinference", "I was charged twice", "Guten Tag"),
        ("pydantic-ai-approval", "My pan arrived", "I refunded"),
        ("vercel-ai-6", "Where is my parcel?", "Your parcel"),
    ];
    for (name, subject, conclusion) in cases {
        let (mut subjects, mut conclusions) = (Vec::new(), Vec::new());
        for Execution { steps, .. } in clean(fixture(&format!("otlp/{name}.json"))) {
            let tree = Tree::build(steps.iter().map(|step| Outline::of(step, 0)).collect());
            let whole = |outline: Option<&Outline>| steps.iter().find(|step| step.id == outline.unwrap().id).unwrap();
            let (spans, input) =
                (Default::default(), |step: &Outline| Ok::<_, ()>(Some(whole(Some(step)).clone().into())));
            subjects.extend(exchange::subject(&tree, &spans, input).unwrap());
            conclusions.extend(whole(exchange::output_step(&tree, &spans)).output.as_ref().and_then(messages::answer));
        }
        assert!(subjects[0].starts_with(subject), "{name}: {subjects:?}");
        assert!(conclusions[0].contains(conclusion), "{name}: {conclusions:?}");
    }
}

#[test]
fn what_generic_protobuf_printers_write_is_read() {
    let span = json!({
        "trace_id": "CvdlGRbNQ92ESOshHIAxnA==", "span_id": "B7AD6B7169203331", "parent_span_id": "0000000000000000",
        "kind": "SPAN_KIND_CLIENT", "status": {"code": "STATUS_CODE_ERROR"}, "start_time_unix_nano": 1798176449883000999u64,
        "attributes": [{"key": "n", "value": {"int_value": "9007199254740993"}}], "from_the_future": 1,
    });
    let trace = clean(json!({"resource_spans": [{"scope_spans": [{"spans": [span]}]}]}).to_string()).remove(0);
    let step = &trace.steps[0];
    assert_eq!(
        (&*trace.id, &*step.id, &step.parent_id, step.status),
        (TRACE, "b7ad6b7169203331", &None, Status::Failed)
    );
    assert_eq!((step.started_at.unwrap().micros(), step.ended_at), (1798176449883000, None));
    assert_eq!(json!(step.attributes), json!({"n": 9007199254740993u64, "otel.kind": "client"}));
}

#[test]
fn whole_numbers_may_have_a_point() {
    let step = step(json!({"status": {"code": 2.0}, "attributes": [{"key": "n", "value": {"intValue": 7.0}}]}));
    assert_eq!((step.status, json!(step.attributes)), (Status::Failed, json!({"n": 7})));
}

#[test]
fn values_events_links_and_dropped_counts_are_kept() {
    let list = json!({"values": [{"doubleValue": "NaN"}, {"doubleValue": 1}, {}, {"bytesValue": "AQI="}]});
    let step = step(json!({
        "attributes": [{"key": "a", "value": {"kvlistValue": {"values": [{"key": "b", "value": {"arrayValue": list}}]}}}],
        "events": [{"name": "retry"}], "links": [{"traceId": TRACE, "spanId": "00000000000000AB"}],
        "droppedAttributesCount": 12, "droppedEventsCount": 1,
    }));
    let links = json!([{"trace_id": TRACE, "span_id": "00000000000000ab"}]);
    let expected =
        json!({"a": {"b": ["NaN", 1.0, null, "AQI="]}, "otel.events": [{"name": "retry"}], "otel.links": links});
    assert_eq!(json!(step.attributes), expected);
    assert_eq!(step.warning.unwrap(), "The sender dropped 12 attributes, 1 event.");
}

#[test]
fn a_bad_span_is_refused_by_its_field() {
    let cases = [
        (json!({"traceId": "0".repeat(32)}), "traceId"),
        (json!({"spanId": "abcd"}), "spanId"),
        (json!({"parentSpanId": "abcd"}), "parentSpanId"),
        (json!({"startTimeUnixNano": "soon"}), "startTimeUnixNano"),
        (json!({"attributes": {}}), "attributes"),
    ];
    for (fields, name) in cases {
        let (kept, refused) = decode_span(fields);
        assert!(kept.is_empty() && refused[0].spans == 1 && refused[0].cause.contains(name), "{name}");
    }
}

#[test]
fn invalid_text_in_one_protobuf_span_costs_only_that_span() {
    let mut bytes = fixture("otlp/mlflow-tracing.pb");
    let at = bytes.windows(11).position(|window| window == b"Completions").unwrap();
    bytes[at] = 0xFF;
    let (document, refused) = decode(&bytes, Encoding::Protobuf).unwrap();
    assert_eq!((document.executions[0].steps.len(), refused[0].spans), (3, 1));
}

#[test]
fn a_long_request_keeps_its_order_and_numbers_its_bad_spans_in_both_encodings() {
    use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, TracesData};
    use prost::Message;
    let is_bad = |number: &u64| [513, 1024, 1300].contains(number);
    // The last span comes again in the first one's place.
    let id = |number: u64| if is_bad(&number) { 0 } else { (number - 1) % 1400 + 1 };
    let on_wire = |number: u64| Span {
        trace_id: hex::decode(TRACE).unwrap(),
        span_id: id(number).to_be_bytes().into(),
        name: number.to_string(),
        ..Span::default()
    };
    let scope_spans = vec![ScopeSpans { spans: (1..=1401).map(on_wire).collect(), ..ScopeSpans::default() }];
    let protobuf = TracesData { resource_spans: vec![ResourceSpans { scope_spans, ..ResourceSpans::default() }] };
    let in_json =
        |number| json!({"traceId": TRACE, "spanId": format!("{:016x}", id(number)), "name": format!("{number}")});
    let json = json!({"resourceSpans": [{"scopeSpans": [{"spans": (1..=1401).map(in_json).collect::<Vec<_>>()}]}]});

    let kept: Vec<u64> = [1401].into_iter().chain(2..=1400).filter(|number| !is_bad(number)).collect();
    for (bytes, encoding) in [(protobuf.encode_to_vec(), Encoding::Protobuf), (json.to_string().into(), Encoding::Json)]
    {
        let (document, refused) = decode(&bytes, encoding).unwrap();
        let names: Vec<u64> = document.executions[0].steps.iter().map(|step| step.name.parse().unwrap()).collect();
        assert_eq!(names, kept);
        assert!(refused.len() == 1 && refused[0].cause.starts_with("span 513 and 2 more: `spanId`"), "{refused:?}");
    }
}
