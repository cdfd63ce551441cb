//! Log records and the spans that they join.

use serde_json::{Value, json};
use watchdesk_console::view::{EraseTarget, Found, ImportReport};
use watchdesk_console::{Console, Encoding, ExportFormat, Input};
use watchdesk_model::Status;

use crate::support::{Desk, TRACE, fixture, options, span, utc};

fn any(value: &Value) -> Value {
    match value {
        Value::String(text) => json!({"stringValue": text}),
        Value::Number(number) if number.is_u64() => json!({"intValue": number}),
        Value::Number(number) => json!({"doubleValue": number}),
        Value::Array(items) => json!({"arrayValue": {"values": items.iter().map(any).collect::<Vec<_>>()}}),
        Value::Object(_) => json!({"kvlistValue": {"values": entries(value)}}),
        _ => json!({}),
    }
}

fn entries(object: &Value) -> Vec<Value> {
    object.as_object().unwrap().iter().map(|(key, value)| json!({"key": key, "value": any(value)})).collect()
}

/// A record of the span `id`, written `nanos` after that began.
fn record(id: u64, nanos: u64, name: &str, body: Value, attributes: Value) -> Value {
    json!({
        "traceId": TRACE, "spanId": format!("{id:016x}"), "eventName": name, "body": any(&body),
        "timeUnixNano": ((1_773_100_800 + id) * 1_000_000_000 + nanos).to_string(), "attributes": entries(&attributes),
    })
}

fn said(nanos: u64, role: &str, text: &str) -> Value {
    record(2, nanos, &format!("gen_ai.{role}.message"), json!({"content": text}), json!({}))
}

fn line(id: u64, nanos: u64, text: &str) -> Value {
    record(id, nanos, "", json!(text), json!({}))
}

fn request(service: &str, records: &[Value]) -> Value {
    let resource = json!({"attributes": entries(&json!({"service.name": service}))});
    json!({"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]})
}

fn push(desk: &Desk, records: &[Value]) -> ImportReport {
    desk.ingest.push_logs(request("shop", records).to_string().as_bytes(), Encoding::Json).unwrap()
}

fn spans(more: Value) -> [Value; 2] {
    let mut call = json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "m-1", "gen_ai.response.id": "r-1"});
    call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    [span(2, Some(1), call), span(1, None, json!({}))]
}

fn chat() -> Vec<Value> {
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": "It left Leeds."}});
    vec![
        said(1, "system", "Be brief."),
        said(2, "user", "Where is the parcel for mira.okafor@example.org?"),
        record(2, 9, "gen_ai.choice", choice, json!({})),
    ]
}

fn call(desk: &Desk) -> Value {
    desk.show(TRACE)["steps"][1].clone()
}

fn restarted(desk: Desk) -> Desk {
    let Desk { console, dir } = desk;
    drop(console);
    Desk { console: Console::open(options(dir.path())).unwrap(), dir }
}

#[test]
fn messages_join_their_span_in_any_order_and_once() {
    let mut desk = Desk::new();
    for record in chat().into_iter().rev() {
        assert_eq!(push(&desk, &[record]).rejections, []);
        assert_ne!(desk.rows("")[0].status, Status::Completed);
    }
    desk = restarted(desk);
    desk.push_spans("shop", &spans(json!({})));
    let joined = desk.show(TRACE);
    let roles: Vec<_> = joined["steps"][1]["input"].as_array().unwrap().iter().map(|one| one["role"].clone()).collect();
    assert_eq!(
        (roles, &joined["steps"][1]["output"][0]["content"]),
        (vec![json!("system"), json!("user")], &json!("It left Leeds."))
    );
    let row = &desk.rows("")[0];
    assert_eq!((row.status, row.step_count, row.model_calls), (Status::Completed, 2, 1));
    assert!(row.subject.as_ref().unwrap().starts_with("Where is the parcel") && !desk.holds("mira.okafor"));

    push(&desk, &[chat(), chat()].concat());
    desk.push_spans("shop", &spans(json!({})));
    assert_eq!(desk.show(TRACE), joined);

    let other = Desk::new();
    other.push_spans("shop", &spans(json!({})));
    assert_eq!(push(&other, &chat()).steps, 3);
    let (call, first) = (call(&other), &joined["steps"][1]);
    assert_eq!(
        (&call["input"][0], &call["output"], &call["attributes"]),
        (&first["input"][0], &first["output"], &first["attributes"])
    );
}

#[test]
fn a_message_that_a_history_holds_twice_stays_two() {
    let desk = Desk::new();
    desk.push_spans("shop", &spans(json!({})));
    for _ in 0..2 {
        push(&desk, &[said(1, "user", "yes"), said(1, "assistant", "Sure?"), said(1, "user", "yes")]);
    }
    assert_eq!(call(&desk)["input"].as_array().unwrap().len(), 3);
}

#[test]
fn details_bring_messages_and_usage_and_displace_nothing() {
    let asked = json!([{"role": "user", "parts": [{"type": "text", "content": "Any news?"}]}]);
    let attributes = json!({"gen_ai.input.messages": asked, "gen_ai.output.messages": "logged answer",
        "gen_ai.usage.input_tokens": 30, "gen_ai.usage.output_tokens": 9, "gen_ai.response.model": "m-1-0301"});
    let desk = Desk::new();
    push(&desk, &[record(2, 5, "gen_ai.client.inference.operation.details", Value::Null, attributes)]);
    for _ in 0..2 {
        desk.push_spans("shop", &spans(json!({"gen_ai.output.messages": "own answer"})));
        let (call, row) = (call(&desk), desk.rows("").remove(0));
        assert_eq!((&call["input"], &call["output"]), (&asked, &json!("own answer")));
        assert_eq!(call["attributes"]["otel.events"][0]["output"], "logged answer");
        assert_eq!((row.input_tokens, row.output_tokens, row.model.as_deref()), (Some(30), Some(9), Some("m-1-0301")));
    }
}

#[test]
fn the_details_of_several_calls_under_one_span_add_up() {
    let calls = [(1, 10), (2, 20), (3, 20)].map(|(nanos, tokens)| {
        let usage = json!({"gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 1});
        record(1, nanos, "gen_ai.client.inference.operation.details", Value::Null, usage)
    });
    let desk = Desk::new();
    push(&desk, &calls[..2]);
    for _ in 0..2 {
        desk.push_spans("shop", &[span(1, None, json!({}))]);
        push(&desk, &calls[2..]);
        assert_eq!((desk.rows("")[0].input_tokens, desk.rows("")[0].output_tokens), (Some(50), Some(3)));
    }
}

#[test]
fn withheld_content_is_no_input() {
    let desk = Desk::new();
    desk.push_spans("shop", &spans(json!({})));
    push(&desk, &[said(1, "user", "<elided>"), record(2, 2, "gen_ai.user.message", Value::Null, json!({}))]);
    assert_eq!(call(&desk)["input"], Value::Null);
}

#[test]
fn values_are_masked_between_spans_and_records() {
    let declared = json!({"watchdesk.classifications": {"/input/0/content": "secret", "/attributes/code": "secret"}, "code": "quartz-heron"});
    let logged = [
        said(1, "system", "opal-finch"),
        said(2, "user", "Use quartz-heron."),
        said(3, "user", "password: umber-Wren-42"),
    ];
    for logs_first in [true, false] {
        let desk = Desk::new();
        logs_first.then(|| push(&desk, &logged));
        desk.push_spans("shop", &spans(declared.clone()));
        desk.push_spans("shop", &[span(3, Some(1), json!({"note": "try umber-Wren-42 or opal-finch"}))]);
        push(&desk, &logged);
        let shown = desk.show(TRACE).to_string();
        for value in ["opal-finch", "quartz-heron", "umber-Wren-42"] {
            assert!(!shown.contains(value), "{value}, {logs_first}");
        }
        assert_eq!(call(&desk)["input"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn rules_cover_what_records_bring_wherever_it_stays() {
    const VALUE: &str = "about opal-finch";
    let rule = |path: &str| json!({"watchdesk.classifications": {path: "sensitive"}});
    let with = |mut all: Value, key: &str, value: Value| {
        all[key] = value;
        all
    };
    let own_input = |rules| with(rules, "gen_ai.input.messages", json!([{"role": "user", "content": "Cut short"}]));
    let messages = json!({"gen_ai.input.messages": [{"role": "user", "content": VALUE}]});
    let details = record(2, 1, "gen_ai.client.inference.operation.details", Value::Null, messages);
    let message = |rules| record(2, 1, "gen_ai.user.message", json!({"content": VALUE}), rules);
    let ordinary = |rules| record(2, 1, "", json!("Looked up"), with(rules, "ticket.note", json!(VALUE)));
    let cases = [
        (rule("gen_ai.input.messages"), details.clone()),
        (own_input(rule("/input")), details),
        (own_input(rule("/input/*/content")), message(json!({}))),
        (own_input(json!({"input_agent_visibility": {"/0/content": "forbidden"}})), message(json!({}))),
        (rule("/attributes/ticket.note"), ordinary(json!({}))),
        (json!({}), message(rule("/body/content"))),
        (json!({}), ordinary(rule("ticket.note"))),
        (json!({}), record(2, 1, "", json!(VALUE), rule("/body"))),
    ];
    for (number, (declared, logged)) in cases.into_iter().enumerate() {
        for logs_first in [true, false] {
            let (desk, logged) = (Desk::new(), [logged.clone()]);
            logs_first.then(|| push(&desk, &logged));
            desk.push_spans("shop", &spans(declared.clone()));
            assert_eq!(push(&desk, &logged).steps, 1);
            assert!(!desk.show(TRACE).to_string().contains("opal-finch"), "{number}, {logs_first}");
            assert!(logs_first || !desk.holds("opal-finch"), "{number}");
        }
    }
}

#[test]
fn a_score_finds_its_span_by_any_id_and_does_not_lengthen_the_run() {
    let score = |name: &str, more: Value| {
        let mut attributes = json!({"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": 0.25});
        attributes.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        record(2, 600_000_000_000, "gen_ai.evaluation.result", Value::Null, attributes)
    };
    let (mut of_trace, mut of_response) =
        (score("whole", json!({})), score("answer", json!({"gen_ai.response.id": "r-1"})));
    (of_trace["spanId"], of_response["spanId"], of_response["traceId"]) = (json!(""), json!(""), json!(""));
    let scores = [score("span", json!({})), of_trace, of_response];
    for logs_first in [true, false] {
        let desk = Desk::new();
        logs_first.then(|| push(&desk, &scores));
        desk.push_spans("shop", &spans(json!({})));
        assert!(logs_first || push(&desk, &scores).rejections.is_empty());
        for name in ["span", "whole", "answer"] {
            assert_eq!(desk.found(&format!("score.{name}:<0.5")), [TRACE], "{name}, {logs_first}");
        }
        assert_eq!((desk.rows("")[0].duration_ms, desk.rows("")[0].step_count), (Some(2000), 2));
    }
}

#[test]
fn ordinary_records_are_events_of_their_span_or_are_reported() {
    let desk = Desk::new();
    let report = push(
        &desk,
        &[line(2, 1, "early for mira.okafor@example.org"), line(7, 1, "stray"), json!({"body": any(&json!("bare"))})],
    );
    assert_eq!((report.steps, report.rejected_spans, report.rejections.len()), (0, 3, 2));
    assert!(desk.rows("").is_empty() && !desk.holds("stray"));

    desk.push_spans("shop", &spans(json!({})));
    assert_eq!(push(&desk, &[line(2, 2, "late")]).rejections, []);
    let events = call(&desk)["attributes"]["otel.events"].clone();
    assert!(events[0]["body"].as_str().unwrap().starts_with("early for") && events[1]["body"] == "late");
    assert!(desk.rows("")[0].step_count == 2 && !desk.holds("mira.okafor"));

    let flood: Vec<_> = (10..1010).map(|nanos| line(2, nanos, "tick")).collect();
    let report = push(&desk, &flood);
    assert_eq!((report.steps, report.rejected_spans), (998, 2));
    assert!(report.rejections[0].cause.contains("at most 1000"));
}

#[test]
fn what_is_no_logs_request_is_refused() {
    let desk = Desk::new();
    let push = |body: Value| desk.ingest.push_logs(body.to_string().as_bytes(), Encoding::Json);
    assert!(push(json!({})).is_ok() && push(json!({"resourceLogs": []})).is_ok());
    assert!(push(json!({"resourceSpans": [{}]})).unwrap_err().to_string().contains("`resourceLogs`"));
    assert!(push(json!({"resourceLogs": [{"scopeLogs": [{"logs": [{}]}]}]})).is_err());
    let report = push(request("shop", &[json!({"traceId": "abcd"}), said(1, "user", "Hello")])).unwrap();
    assert_eq!((report.steps, report.rejected_spans), (1, 1));
}

#[test]
fn a_file_may_hold_logs_before_their_spans_and_an_export_keeps_them() {
    let (desk, files) = (Desk::new(), tempfile::tempdir().unwrap());
    let logs = request("shop", &[chat(), vec![line(2, 3, "kept"), line(7, 1, "stray")]].concat());
    let spans = json!({"resourceSpans": [{"scopeSpans": [{"spans": spans(json!({}))}]}]});
    std::fs::write(files.path().join("logs.json"), logs.to_string()).unwrap();
    std::fs::write(files.path().join("traces.json"), spans.to_string()).unwrap();
    let report = desk.ingest.import(&[Input::Path(files.path().to_owned())], None, |_| {}).unwrap();
    let counts = (report.executions, report.steps, report.log_records, report.log_records_left_out, report.rejected);
    assert_eq!(counts, (1, 2, 4, 1, 0));

    let (mut exported, before) = (Vec::new(), call(&desk));
    desk.exports.export(&utc(), "", ExportFormat::JsonLines, &mut exported).unwrap();
    desk.ingest.push_executions(&exported, None).unwrap();
    assert_eq!(call(&desk), before);
    let other = Desk::new();
    other.ingest.push_executions(&exported, None).unwrap();
    other.push_spans("shop", &self::spans(json!({})));
    assert_eq!((&call(&other)["input"], &call(&other)["logs"]), (&before["input"], &before["logs"]));
}

#[test]
fn a_coding_agents_recording_is_one_run_however_often_it_is_imported() {
    let desk = Desk::new();
    let files = ["claude-code", "codex", "gemini-cli"].map(|name| fixture(&format!("coding-agents/{name}.jsonl")));
    for request in files
        .iter()
        .flat_map(|file| std::fs::read_to_string(file).unwrap().lines().map(String::from).collect::<Vec<_>>())
    {
        if request.starts_with("{\"resourceLogs") {
            desk.ingest.push_logs(request.as_bytes(), Encoding::Json).unwrap();
        } else {
            desk.ingest.push_otlp(request.as_bytes(), Encoding::Json).unwrap();
        }
    }
    let rows = desk.rows("");
    let mut seen: Vec<_> = rows
        .iter()
        .map(|row| (row.agent.as_deref().unwrap(), row.model_calls, row.tool_calls, row.input_tokens))
        .collect();
    seen.sort();
    assert_eq!(
        seen,
        [("claude-code", 2, 2, Some(17_040)), ("codex", 3, 1, Some(2000)), ("gemini-cli", 3, 2, Some(2000))]
    );
    assert!(
        rows.iter().all(|row| row.subject.as_deref() == Some("List the folder") && row.status == Status::Completed)
    );

    let desk = restarted(desk);
    assert_eq!(desk.ingest.import(&files.map(Input::Path), None, |_| {}).unwrap().rejections, []);
    assert_eq!(desk.rows(""), rows);
}

#[test]
fn a_coding_agents_account_is_masked() {
    let event = |nanos: u64, name: &str| {
        let attributes = json!({"event.name": name, "conversation.id": "c-1", "input_token_count": "5", "prompt": "Hello",
            "user.email": "mira.okafor@example.org", "user.account_id": "acct-77120", "organization.id": "org-55310"});
        json!({"observedTimeUnixNano": (1_773_100_800_000_000_000 + nanos).to_string(), "attributes": entries(&attributes)})
    };
    let desk = Desk::new();
    let names = ["codex.conversation_starts", "codex.user_prompt", "codex.sse_event"];
    assert_eq!(push(&desk, &[0, 1, 2].map(|at| event(at as u64 * 1000, names[at]))).rejections, []);
    assert_eq!(desk.rows("")[0].input_tokens, Some(5));
    for value in ["mira.okafor", "acct-77120", "org-55310"] {
        assert!(!desk.holds(value), "{value}");
    }
}

#[test]
fn an_erased_turn_leaves_no_trace_id_and_stays_out() {
    let (desk, ada) = Desk::with_admin();
    let import = || {
        let files = ["claude-code", "codex-logs"].map(|name| fixture(&format!("coding-agents/{name}.jsonl")));
        desk.ingest.import(&files.map(Input::Path), None, |_| {}).unwrap();
    };
    import();
    let rows: Vec<_> = desk.rows("").into_iter().filter(|row| row.external_id != "r1").collect();
    let ids = rows.iter().map(|row| row.id.clone()).collect();
    assert_eq!(desk.maintenance.erase(&ada, &EraseTarget::Executions { ids }, "why").unwrap().executions, 2);
    assert!(rows.iter().all(|row| !desk.holds(&row.external_id)));
    import();
    assert_eq!(desk.found(""), ["r1"]);
    assert!(rows.iter().all(|row| !desk.holds(&row.external_id)));
}

#[test]
fn a_record_waits_masked_for_its_span_across_a_restart() {
    let (desk, _) = Desk::with_admin();
    push(&desk, &[record(2, 1, "", json!("early for mira.okafor@example.org"), json!({"password": "umber-Wren-42"}))]);
    assert!(!desk.holds("early for") && !desk.holds("umber-Wren") && !desk.holds(TRACE));
    let desk = restarted(desk);
    desk.push_spans("shop", &[span(3, Some(1), json!({"note": "try umber-Wren-42"}))]);
    desk.push_spans("shop", &spans(json!({})));
    let shown = desk.show(TRACE).to_string();
    assert!(shown.contains("early for [masked:email") && !shown.contains("umber-Wren"), "{shown}");
    assert!(!desk.holds("mira.okafor") && !desk.holds("umber-Wren") && waiting(&desk) == 0);
    assert_eq!(desk.found("has:protected early"), [TRACE]);
}

fn waiting(desk: &Desk) -> i64 {
    desk.sql().query_row("SELECT count(*) FROM waiting_logs", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_span_that_is_refused_leaves_its_records_waiting() {
    let desk = Desk::new();
    push(&desk, &[line(2, 1, "early")]);
    desk.sql().execute("INSERT INTO sources VALUES ('taken', '{}', 0, 1, 0, 0, 0, '{}')", []).unwrap();
    let resource = json!({"attributes": entries(&json!({"service.name": "taken"}))});
    let refused = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans(json!({}))}]}]});
    let report = desk.ingest.push_otlp(refused.to_string().as_bytes(), Encoding::Json).unwrap();
    assert_eq!((report.rejections.len(), waiting(&desk)), (1, 1));
}

#[test]
fn waiting_records_go_with_their_value_their_run_or_their_day() {
    let (desk, ada) = Desk::with_admin();
    let texts = ["for mira.okafor@example.org", "about zq-plover", "old", "harmless"];
    for (id, text) in (5..).zip(texts) {
        push(&desk, &[line(id, 1, text)]);
    }
    for (value, left) in [("Mira.Okafor@example.org", 3), ("zq-plover", 2)] {
        let Found { fingerprint, executions, .. } = desk.reveals.find_by_value(&ada, &value.into(), "").unwrap();
        desk.maintenance.erase(&ada, &EraseTarget::Found { fingerprint, executions }, "why").unwrap();
        assert_eq!(waiting(&desk), left, "{value}");
    }
    desk.sql().execute("UPDATE waiting_logs SET arrived_at = 0 WHERE awaited LIKE '%7'", []).unwrap();
    push(&desk, &[line(9, 1, "new")]);
    assert_eq!(waiting(&desk), 2);
    desk.push_spans("shop", &spans(json!({})));
    let ids = vec![desk.browse.resolve(TRACE).unwrap()];
    desk.maintenance.erase(&ada, &EraseTarget::Executions { ids }, "why").unwrap();
    push(&desk, &[line(9, 2, "late")]);
    assert_eq!(waiting(&desk), 0);
}
