use serde_json::{Value, json};
use watchdesk_formats::otlp::logs::is_note;
use watchdesk_model::{SpanRole, Status, Step, StepKind};

use crate::reading::{clean, fixture, gzip, only_refusal, read};

const TRACE: &str = "5e1f0c2ab3d4467788990a1b2c3d4e5f";
const QUESTION: &str = "Where's parcel 881, \"Zürich\"?\nThanks";
const START: i64 = 1_773_133_200_000_000;
const FILES: [&str; 11] = [
    "jaeger.json",
    "javascript-console.txt",
    "langfuse.csv",
    "langfuse.json",
    "mlflow.csv",
    "mlflow.json",
    "phoenix-columns.json",
    "phoenix.csv",
    "phoenix.jsonl",
    "python-console.txt",
    "zipkin.json",
];

fn text(name: &str) -> String {
    String::from_utf8(fixture(&format!("saved/{name}"))).unwrap()
}

fn parsed(name: &str) -> Value {
    serde_json::from_slice(&fixture(name)).unwrap()
}

/// The spans of the one trace in `input`, by id.
#[track_caller]
fn steps(input: impl AsRef<[u8]>) -> Vec<Step> {
    let traces = clean(input);
    assert!(traces.iter().all(|trace| trace.is_trace() && trace.id == traces[0].id));
    let mut steps: Vec<_> = traces.into_iter().flat_map(|trace| trace.steps).filter(|step| !is_note(step)).collect();
    steps.sort_by(|a, b| a.id.cmp(&b.id));
    steps
}

fn only_step(record: Value) -> Step {
    steps(record.to_string()).remove(0)
}

fn times(step: &Step) -> [i64; 2] {
    [step.started_at, step.ended_at].map(|time| (time.unwrap().micros() - START) / 1000)
}

#[test]
fn each_tools_file_gives_the_same_run() {
    for name in FILES {
        assert_eq!(clean(text(name))[0].id, TRACE, "{name}");
        let [agent, model, tool]: [Step; 3] = steps(text(name)).try_into().expect(name);
        assert_eq!([agent.kind, model.kind, tool.kind], [StepKind::Agent, StepKind::Model, StepKind::Tool], "{name}");
        assert_eq!([&agent, &model, &tool].map(times), [[0, 900], [100, 500], [600, 700]], "{name}");
        assert_eq!(
            (&*agent.id, &agent.parent_id, agent.status),
            ("00000000000000a1", &None, Status::Completed),
            "{name}"
        );
        assert!([&model, &tool].iter().all(|step| step.parent_id.as_ref() == Some(&agent.id)), "{name}");
        assert_eq!((agent.input, agent.output), (Some(json!(QUESTION)), Some(json!("It is at the depot."))), "{name}");
        assert_eq!(model.input, Some(json!([{"role": "user", "content": QUESTION}])), "{name}");
        let usage = (model.model.as_deref(), model.input_tokens, model.output_tokens, model.cost);
        assert_eq!(usage, (Some("atlas-1"), Some(30), Some(9), None), "{name}");
        assert_eq!((tool.status, tool.error.as_deref()), (Status::Failed, Some("depot is silent")), "{name}");
        assert_eq!((tool.input, tool.input_tokens), (Some(json!({"parcel": 881})), None), "{name}");
        let facts = agent.span.unwrap();
        assert_eq!(facts.conversation_id.as_deref(), Some("s-1"), "{name}");
        assert_eq!(facts.service.as_deref(), (!name.starts_with("phoenix")).then_some("parcel-desk"), "{name}");
        if !name.starts_with("langfuse") {
            assert_eq!(tool.attributes["otel.events"][0]["attributes"]["exception.type"], "TimeoutError", "{name}");
        }
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for name in FILES {
        let marked = format!("\u{FEFF}{}", text(name));
        let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for form in [gzip(marked.as_bytes()), wide, format!("\n{}\n\n", text(name)).into_bytes()] {
            assert_eq!(steps(form), steps(text(name)), "{name}");
        }
    }
}

#[test]
fn each_envelope_of_a_trace_is_opened() {
    let (jaeger, zipkin) = (parsed("senders/jaeger-download.json"), parsed("senders/zipkin-spans.json"));
    let tempo = parsed("senders/tempo-batches.json");
    let otlp = json!({"resourceSpans": tempo["batches"]});
    let console = fixture("senders/console-exporter.json");
    let printed: Vec<Value> = serde_json::Deserializer::from_slice(&console).into_iter().map(Result::unwrap).collect();
    let forms = [
        jaeger["data"][0].clone(),
        jaeger["data"].clone(),
        jaeger.to_string().into(),
        jaeger,
        json!([zipkin]),
        zipkin,
        json!({"result": otlp}),
        json!({"trace": otlp, "metrics": {}}),
        json!({"data": tempo["batches"][0]["instrumentationLibrarySpans"][0]["spans"], "next_cursor": null}),
        tempo["batches"][0].clone(),
        serde_json::from_str(&tempo.to_string().replace("instrumentationLibrarySpans", "scopeSpans")).unwrap(),
        tempo,
        json!({"spans": printed}),
        printed.iter().map(|span| format!("{span:#}")).collect(),
        json!(printed),
    ];
    let texts = forms.iter().flat_map(|form| [form.to_string().into_bytes(), format!("{form:#}").into_bytes()]);
    for (index, form) in texts.chain([console]).enumerate() {
        assert_eq!(clean(&form)[0].id, TRACE, "form {index}");
        let [agent, model]: [Step; 2] = steps(form).try_into().unwrap();
        assert_eq!(
            (times(&agent), agent.status, agent.kind),
            ([0, 900], Status::Completed, StepKind::Agent),
            "{index}"
        );
        assert_eq!((model.input_tokens, model.output_tokens, model.parent_id), (Some(30), Some(9), Some(agent.id)));
    }
}

#[test]
fn ids_get_their_bytes_back_or_stable_ones() {
    let of = |trace: &str, span: &str| {
        let record = json!({"name": "a", "trace_id": trace, "span_id": span, "start_time": START});
        let trace = clean(record.to_string()).remove(0);
        (trace.id, trace.steps[0].id.clone())
    };
    let spellings =
        ["Xh8MKrPURneImQobLD1OXw==", "5E1F0C2A-B3D4-4677-8899-0A1B2C3D4E5F", &format!("trace:/main.traces/{TRACE}")];
    for trace in spellings {
        assert_eq!(of(trace, "0xA1"), (TRACE.to_owned(), "00000000000000a1".to_owned()));
    }
    assert_eq!(of("8990a1b2c3d4e5f", "a1").0, "000000000000000008990a1b2c3d4e5f");
    assert_eq!(of("hello", "hello"), ("2cf24dba5fb0a30e26e83b2ac5b9e29e".to_owned(), "2cf24dba5fb0a30e".to_owned()));
    let short = json!({"batches": [{"scopeSpans": [{"spans": [{"traceId": "abc", "spanId": "AAAAAAAAAKE="}]}]}]});
    assert_eq!(clean(short.to_string())[0].id, format!("{:0>32}", "abc"));
}

#[test]
fn spans_are_found_behind_a_containers_name_and_with_windows_line_ends() {
    for name in ["python-console.txt", "javascript-console.txt"] {
        let plain = text(name).replace("depot.{", "depot.\n{");
        let prefixed: String = plain.lines().map(|line| format!("desk-1  | {line} \r\n")).collect();
        assert_eq!(steps(prefixed), steps(plain), "{name}");
    }
}

#[test]
fn a_table_is_read_as_a_spreadsheet_saves_it() {
    let columns =
        ["Name", "Span_Kind", "Start_Time", "Context.Span_Id", "Context.Trace_Id", "Attributes.Llm.Token_Count.Prompt"];
    let cells = ["chat", "LLM", "2026-03-10 09:00:00", "a1", TRACE, "30,0"];
    let step = steps(format!("Spans of March\n{}\n\n{}\n", columns.join("; "), cells.join("; "))).remove(0);
    assert_eq!((step.kind, step.input_tokens), (StepKind::Model, Some(30)));
}

#[test]
fn a_span_whose_opening_brace_was_overwritten_is_kept() {
    assert_eq!(steps(text("python-console.txt").replace("depot.{", "depot.")).len(), 3);
}

#[test]
fn what_node_abbreviates_stays_visible() {
    let printed = format!(
        "{{\n  traceId: '{TRACE}',\n  parentId: undefined,\n  name: 'a',\n  id: 'a1',\n  kind: 1,\n  timestamp: {START},\n  \
         duration: 1500.25,\n  attributes: {{\n    long: 'ab\\n' +\n      'c\\x1B'... 50 more characters,\n    \
         many: [ 1, 2,\n      ... 20 more items\n    ],\n    deep: [Object]\n  }},\n  status: {{ code: 1 }}\n}}\n"
    );
    let attributes = steps(printed).remove(0).attributes;
    assert_eq!(attributes["long"], "ab\nc\u{1B}... 50 more characters");
    assert_eq!((&attributes["many"], &attributes["deep"]), (&json!([1, 2, "... 20 more items"]), &json!("[Object]")));
    assert_eq!(attributes["otel.kind"], "server");
}

#[test]
fn gos_console_exporter_is_read() {
    let step = only_step(json!({
        "Name": "chat", "SpanContext": {"TraceID": TRACE, "SpanID": "00000000000000a2", "TraceFlags": "01"},
        "Parent": {"TraceID": "0".repeat(32), "SpanID": "0".repeat(16)}, "SpanKind": 3,
        "StartTime": "2026-03-10T10:00:00.1+01:00", "EndTime": "2026-03-10T10:00:00.5+01:00",
        "Attributes": [{"Key": "n", "Value": {"Type": "INT64", "Value": 7}}], "Events": null,
        "Status": {"Code": "Error", "Description": "no"},
        "Resource": [{"Key": "service.name", "Value": {"Type": "STRING", "Value": "desk"}}],
    }));
    assert_eq!((times(&step), step.status, step.parent_id), ([100, 500], Status::Failed, None));
    assert_eq!((&step.attributes["n"], &step.attributes["otel.kind"]), (&json!(7), &json!("client")));
    assert_eq!(step.span.unwrap().service.as_deref(), Some("desk"));
}

#[test]
fn nested_spans_and_integer_ids_are_read() {
    let span = |id: u8, parent: Value, duration: Value, children: Value| {
        json!({
            "trace_id": 255, "span_id": id, "parent_span_id": parent, "span_name": "a", "timestamp": START,
            "duration": duration, "span_attributes": {}, "child_spans": children,
        })
    };
    let child = span(17, json!(16), json!(7_000_000), json!([]));
    let root = span(16, Value::Null, json!("PT1M2.5S"), json!([child]));
    let [root, child]: [Step; 2] = steps(json!({"spans": [root]}).to_string()).try_into().unwrap();
    assert_eq!(([&root, &child].map(times), &*root.id), ([[0, 62_500], [0, 7]], "0000000000000010"));
    assert_eq!(child.parent_id, Some(root.id));
}

#[test]
fn a_scripts_span_keeps_its_events_and_is_a_server_if_it_has_a_route() {
    let step = only_step(json!({
        "trace_id": TRACE, "span_id": "a1", "parent_span_id": "f1", "name": "POST /ask", "start_time": START,
        "attributes": {"http.route": "/ask"}, "span_events": [{"event_name": "retry", "timestamp": START}],
    }));
    assert_eq!(step.attributes["otel.events"][0]["name"], "retry");
    assert!(step.span.unwrap().roles.contains(&SpanRole::Root));
}

#[test]
fn grafanas_table_is_read() {
    let table = format!(
        r#""traceID","spanID","parentSpanID","operationName","serviceName","kind","statusCode","statusMessage","instrumentationLibraryName","serviceTags","startTime","duration","logs","references","tags"
{TRACE},00000000000000a1,00000000000000f1,POST /ask,desk,server,2,no stock,shop,"[{{""value"":""prod"",""key"":""deployment.environment""}}]",1773133200100,400.5,"[{{""timestamp"":1773133200200,""name"":""exception"",""fields"":[]}}]",,"[{{""value"":7,""key"":""n""}}]"
"#
    );
    let step = steps(table).remove(0);
    assert_eq!((times(&step), step.status, step.error.as_deref()), ([100, 500], Status::Failed, Some("no stock")));
    let kept = &step.attributes;
    assert_eq!(
        json!([kept["n"], kept["otel.kind"], kept["otel.scope"]["name"], kept["otel.events"][0]["name"]]),
        json!([7, "server", "shop", "exception"])
    );
    assert_eq!(kept["otel.resource"], json!({"deployment.environment": "prod", "service.name": "desk"}));
}

#[test]
fn a_bad_record_loses_only_itself() {
    let cut = |name: &str, from: &str, to: &str| {
        let whole = text(name);
        let start = whole.find(from).unwrap();
        format!("{}{}", &whole[..start], &whole[start + whole[start..].find(to).unwrap()..])
    };
    let cases = [
        (cut("python-console.txt", "    \"events\"", "{\n    \"name\""), "cut short"),
        (cut("javascript-console.txt", "  kind: 2", "{\n  resource"), "cut short"),
        (text("jaeger.json").replacen("400000", "\"long\"", 1), "`duration`"),
        (text("zipkin.json").replacen("400000", "\"long\"", 1), "`duration`"),
        (text("langfuse.json").replacen("2026-03-10T09:00:00.100Z", "soon", 1), "`startTime`"),
        (text("mlflow.json").replacen("1773133200100000000", "\"soon\"", 1), "`start_time`"),
        (text("phoenix.csv").replacen(",chat,LLM,", ",chat,", 1), "19 cells"),
    ];
    for (input, cause) in cases {
        let (kept, refused) = read(&input);
        assert_eq!(kept.iter().flat_map(|trace| &trace.steps).filter(|step| !is_note(step)).count(), 2, "{input}");
        assert!(refused.len() == 1 && refused[0].cause.contains(cause) && refused[0].line.is_some(), "{refused:?}");
    }
}

#[test]
fn a_zipkin_server_that_shares_its_clients_id_is_a_step_of_its_own() {
    let client = json!({"traceId": TRACE, "id": "1", "kind": "CLIENT", "timestamp": START, "duration": 9});
    let server = json!({"traceId": TRACE, "id": "1", "shared": true, "localEndpoint": {}, "tags": {"error": ""}});
    let [client, server]: [Step; 2] = steps(json!([[client, server]]).to_string()).try_into().unwrap();
    assert_eq!((server.parent_id, server.status), (Some(client.id), Status::Failed));
}

#[test]
fn scores_become_evaluation_records_of_their_spans() {
    let phoenix = |more: Value| {
        let mut span = json!({
            "name": "a", "context": {"trace_id": TRACE, "span_id": "a1"}, "span_kind": "CHAIN", "start_time": START,
        });
        span.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        span.to_string()
    };
    let listed = json!({"annotations": [{"name": "helpful", "result": {"score": 0.4, "explanation": "No date"}}]});
    let flat = json!({"attributes": {
        "trace.annotations.0.annotation.name": "note", "trace.annotations.0.annotation.explanation": "Look again",
        "trace.annotations.1.annotation.name": "helpful", "trace.annotations.1.annotation.score": 0.4,
        "trace.annotations.1.annotation.explanation": "No date",
    }});
    let score = json!({
        "gen_ai.evaluation.name": "helpful", "gen_ai.evaluation.score.value": 0.4,
        "gen_ai.evaluation.explanation": "No date",
    });
    for input in ["langfuse.json", "mlflow.json", "mlflow.csv"].map(text).into_iter().chain([listed, flat].map(phoenix))
    {
        let records: Vec<_> = clean(&input).into_iter().flat_map(|trace| trace.steps).filter(is_note).collect();
        assert_eq!((records.len(), &*records[0].id), (1, "00000000000000a1"), "{input}");
        assert_eq!(records[0].attributes["otel.events"][0]["attributes"], score, "{input}");
    }
}

#[test]
fn any_agents_calls_are_read() {
    let span = |attributes: Value| {
        only_step(
            json!({"name": "a", "context": {"trace_id": 1, "span_id": 2}, "start_time": START, "attributes": attributes}),
        )
    };
    let model = span(json!({"gen_ai.operation.name": "call_llm", "gen_ai.output": "Yes"}));
    let tool = span(json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.args": "{\"n\": 1}"}));
    assert_eq!((model.kind, model.output, tool.input), (StepKind::Model, Some(json!("Yes")), Some(json!({"n": 1}))));
}

#[test]
fn langfuses_other_forms_are_read() {
    let download = parsed("saved/langfuse.json");
    let (mut nested, observations) = (download["trace"].clone(), &download["observations"]);
    nested["observations"] = observations.clone();
    assert_eq!(steps(nested.to_string()), steps(download.to_string()));
    for form in [json!({"observations": observations, "scores": []}), json!({"data": observations, "meta": {}})] {
        assert_eq!(steps(form.to_string()), steps(observations.to_string()));
    }
    let row = only_step(download["trace"].clone());
    assert_eq!((times(&row), &*row.name), ([0, 900], "desk"));

    let older = only_step(json!({
        "id": "gen-1", "trace_id": "run-1", "type": "GENERATION", "start_time": START, "end_time": START,
        "usage": {"input": 5, "output": 2, "unit": "TOKENS"}, "calculated_total_cost": 0.5,
        "metadata": {"attributes.gen_ai.system": "openai", "resourceAttributes.service.name": "desk"},
    }));
    assert_eq!((older.input_tokens, older.output_tokens, older.cost), (Some(5), Some(2), Some(0.5)));
    assert_eq!((older.provider.as_deref(), &older.attributes["langfuse.trace.id"]), (Some("openai"), &json!("run-1")));
}

#[test]
fn a_langfuse_call_with_an_output_needs_no_end_and_a_trace_no_observations() {
    let call = |output: Value| json!({"id": "a1", "traceId": TRACE, "type": "GENERATION", "startTime": START, "output": output});
    assert_eq!(
        [json!("Yes"), Value::Null].map(|output| only_step(call(output)).status),
        [Status::Completed, Status::Incomplete]
    );
    let encoded = json!(json!("Yes").to_string()).to_string();
    let bare = only_step(json!({"id": TRACE, "timestamp": START, "output": encoded, "observations": []}));
    assert_eq!(bare.output, Some(json!("Yes")));
}

#[test]
fn langfuses_relayed_counts_are_read_and_its_zeros_are_no_cost() {
    let step = only_step(json!({
        "id": "a1", "traceId": TRACE, "type": "GENERATION", "startTime": START, "costDetails": {"input": 0, "total": 0},
        "usageDetails": {"input": 9, "output": 5, "total": 14, "prompt_details.cache_read": 7, "completion_details.reasoning": 2},
    }));
    let counts = [step.input_tokens, step.cached_tokens, step.output_tokens, step.reasoning_tokens];
    assert_eq!((counts, step.cost), ([9, 7, 5, 2].map(Some), None));
}

#[test]
fn mlflows_other_forms_are_read() {
    let attributes =
        json!({"mlflow.traceRequestId": "\"1e03\"", "mlflow.spanType": "\"TOOL\"", "n": "2", "s": "\"2\""});
    let second = json!({
        "name": "a", "context": {"span_id": "0xa1", "trace_id": format!("0x{TRACE}")}, "parent_id": null,
        "start_time": START * 1000, "end_time": START * 1000 + 5_000_000, "status_code": "ERROR", "status_message": "no",
        "attributes": attributes, "events": [],
    });
    let step = only_step(json!({"info": {"request_id": "1e03", "status": "ERROR"}, "data": {"spans": [second]}}));
    assert_eq!((times(&step), step.kind, step.error.as_deref()), ([0, 5], StepKind::Tool, Some("no")));
    assert_eq!((&step.attributes["n"], &step.attributes["s"]), (&json!(2), &json!("2")));

    let inputs = json!({"kvlist_value": {"values": [{"key": "n", "value": {"int_value": 1}}]}});
    let answered = json!({
        "trace_id": "Xh8MKrPURneImQobLD1OXw==", "span_id": "AAAAAAAAAKE=", "name": "a",
        "start_time_unix_nano": START * 1000, "attributes": [{"key": "mlflow.spanInputs", "value": inputs}],
    });
    let step = only_step(json!({"trace": {"trace_info": {"trace_id": "tr-1"}, "spans": [answered]}}));
    assert_eq!(step.input, Some(json!({"n": 1})));
    let search = json!({"traces": [{"trace_id": "tr-1", "trace_metadata": {}}]});
    assert!(only_refusal(search.to_string()).cause.contains("without its spans"));
}

#[test]
fn what_phoenix_has_opened_or_moved_is_put_back() {
    let step = only_step(json!({
        "id": "U3Bhbjo3OA==", "name": "a", "context": {"trace_id": TRACE, "span_id": "a1"}, "span_kind": "LLM",
        "start_time": "2026-03-10T09:00:00+00:00", "end_time": "2026-03-10T09:00:01+00:00", "status_code": "OK",
        "attributes": {"metadata.team": "north", "llm": {"token_count": {"prompt": 3}}}, "events": [],
    }));
    assert_eq!((step.kind, step.input_tokens), (StepKind::Model, Some(3)));
    assert_eq!(step.attributes["metadata"], r#"{"team":"north"}"#);
}

#[test]
fn the_collectors_compressed_requests_are_read() {
    for name in ["otlp/langfuse-sdk.pb", "otlp/langfuse-sdk.json"] {
        let packed = zstd::encode_all(&fixture(name)[..], 1).unwrap();
        assert_eq!(clean([&(packed.len() as u32).to_be_bytes()[..], &packed].concat()), clean(fixture(name)));
    }
}
