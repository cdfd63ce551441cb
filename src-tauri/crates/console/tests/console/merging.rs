use serde_json::{Value, json};
use watchdesk_model::Timestamp;

use crate::support::{Desk, TRACE, span};

#[test]
fn a_trace_without_a_root_runs_for_ten_minutes() {
    let desk = Desk::new();
    let mut child = span(2, Some(1), json!({}));
    let ended = Timestamp::now().plus(chrono::TimeDelta::minutes(-9));
    child["endTimeUnixNano"] = format!("{}000", ended.micros()).into();
    desk.push_spans("worker", &[child]);
    assert_eq!(desk.found("status:running"), [TRACE]);
    desk.sql().execute("UPDATE steps SET ended_at = ended_at - 61000000", []).unwrap();
    desk.sql().execute("UPDATE executions SET incomplete_at = incomplete_at - 61000000", []).unwrap();
    assert_eq!(desk.found("status:incomplete"), [TRACE]);
    assert_eq!(desk.show(TRACE)["ended_at"], Value::Null);
}

#[test]
fn an_execution_cannot_grow_past_the_step_limit() {
    let desk = Desk::new();
    desk.push(json!({"id": "run", "status": "running", "steps": [{"id": "0"}]}));
    // Copying rows stands in for pushing a million steps.
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999999)
        INSERT INTO steps (part, id, position, kind, name, status, has_input, has_output, raw, pseudonymized, forbidden, snapshot_finished)
        SELECT part + i, i, i, kind, name, status, 0, 0, 0, 0, 0, 0 FROM n, (SELECT * FROM steps LIMIT 1)";
    desk.sql().execute(fill, []).unwrap();
    let body =
        br#"{"id": "run", "status": "running", "steps": [{"id": "one more"}]} {"id": "other", "status": "running"}"#;
    let report = desk.ingest.push_executions(body, None).unwrap();
    assert_eq!(
        (report.executions, report.rejections[0].cause.as_str()),
        (1, "an execution may have at most 1000000 steps")
    );
}

#[test]
fn payloads_keep_their_digits_and_their_key_order() {
    let desk = Desk::new();
    let payload = r#"{"z":9007199254740993,"10":1.10,"2":123456789012345678901234567890.000}"#;
    desk.ingest
        .push_executions(format!(r#"{{"id":"run","status":"completed","output":{payload}}}"#).as_bytes(), None)
        .unwrap();
    assert_eq!(desk.show("run")["output"].to_string(), payload);
    let tree =
        serde_json::to_value(desk.browse.execution(&desk.browse.resolve("run").unwrap()).unwrap().output.unwrap().tree)
            .unwrap();
    let items: Vec<_> =
        tree["value"]["items"].as_array().unwrap().iter().map(|n| json!([n["key"], n["value"]["text"]])).collect();
    assert_eq!(items[..2], [json!(["z", "9007199254740993"]), json!(["10", "1.10"])]);
}

#[test]
fn a_document_at_the_nesting_limit_is_stored_and_read() {
    let desk = Desk::new();
    let body = format!(r#"{{"id":"run","status":"completed","extra":{}"deep"{}}}"#, "[".repeat(127), "]".repeat(127));
    assert_eq!(desk.ingest.push_executions(body.as_bytes(), None).unwrap().executions, 1);
    assert_eq!(desk.found("deep"), ["run"]);
    assert!(desk.browse.execution(&desk.browse.resolve("run").unwrap()).unwrap().details.is_some());
}

#[test]
fn a_file_with_one_span_a_line_merges_each_trace_once() {
    let desk = Desk::new();
    let line = |id| {
        let span = span(id, (id > 1).then_some(1), json!({}));
        format!("{}\n", json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}))
    };
    let file: String = (1..=300).rev().chain([7]).map(line).collect();
    assert_eq!(desk.ingest.push_executions(file.as_bytes(), None).unwrap().executions, 1);
    let merges: i64 = desk.sql().query_row("SELECT version FROM executions", [], |row| row.get(0)).unwrap();
    assert_eq!((desk.rows("")[0].step_count, merges), (300, 1));
}

#[test]
fn an_announced_span_runs_until_it_comes_and_an_agent_without_its_parent_ends_when_all_is_quiet() {
    let (desk, now) = (Desk::new(), json!(format!("{}000", Timestamp::now().micros())));
    let pending = json!({"logfire.span_type": "pending_span", "logfire.pending_parent_id": format!("{:016x}", 99)});
    let mut spans = [span(7, Some(1), pending), span(1, Some(99), json!({"gen_ai.operation.name": "invoke_agent"}))];
    for span in &mut spans {
        (span["startTimeUnixNano"], span["endTimeUnixNano"]) = (now.clone(), now.clone());
    }
    let statuses = || {
        let shown = desk.show(TRACE);
        json!([shown["status"], shown["step_count"], shown["steps"][0]["status"]])
    };
    desk.push_spans("worker", &spans[..1]);
    assert_eq!(statuses(), json!(["running", 1, "running"]));
    desk.push_spans("worker", &spans[1..]);
    desk.push_spans("worker", &spans[..1]);
    assert_eq!(statuses(), json!(["running", 1, "completed"]));
    let earlier = "UPDATE executions SET incomplete_at = 1; UPDATE steps SET started_at = 1, ended_at = 2";
    desk.sql().execute_batch(earlier).unwrap();
    assert_eq!(desk.found("status:completed"), [TRACE]);
}
