use serde_json::{Value, json};
use watchdesk_model::{Status, Timestamp};

use crate::support::{Desk, TRACE, span};

fn after(documents: &[&Value]) -> Value {
    let desk = Desk::new();
    documents.iter().for_each(|document| desk.push((*document).clone()));
    desk.show("run")
}

#[test]
fn the_greater_updated_at_wins_in_either_order_and_steps_merge_by_id() {
    let old = json!({"id": "run", "status": "completed", "updated_at": 1773133204, "steps": [
        {"id": "a", "status": "completed", "started_at": 1773133201}, {"id": "b", "name": "old", "started_at": 1773133202},
    ]});
    let new = json!({"id": "run", "status": "running", "updated_at": 1773133205, "steps": [
        {"id": "b", "name": "new", "started_at": 1773133202},
    ]});
    let shown = after(&[&old, &new]);
    assert_eq!(
        (&shown["status"], &shown["step_count"], &shown["steps"][1]["name"]),
        (&json!("running"), &json!(2), &json!("new"))
    );
    assert_eq!(after(&[&new, &old, &new, &old]), shown);
}

#[test]
fn without_updated_at_finished_beats_unfinished_and_then_the_later_arrival() {
    let running = json!({"id": "run", "status": "running", "steps": [{"id": "a", "status": "running"}]});
    let done = json!({"id": "run", "status": "completed", "steps": [{"id": "a", "status": "completed"}]});
    assert_eq!(after(&[&done, &running]), after(&[&running, &done]));
    assert_eq!(after(&[&done, &running])["steps"][0]["status"], "completed");
    assert_eq!(after(&[&done, &json!({"id": "run", "status": "failed"})])["status"], "failed");
}

#[test]
fn a_child_then_its_root_then_the_child_again_is_one_row_throughout() {
    let desk = Desk::new();
    let (root, child, orphan) = (span(1, None, json!({})), span(2, Some(1), json!({})), span(3, Some(99), json!({})));
    desk.push_spans("worker", &[child.clone(), orphan]);
    let first = desk.rows("");
    assert_eq!((first.len(), first[0].status, first[0].source.as_str()), (1, Status::Incomplete, "worker"));
    desk.push_spans("gateway", &[root]);
    desk.push_spans("worker", &[child]);
    let last = desk.rows("");
    assert_eq!(
        (last.len(), &last[0].id, last[0].status, last[0].source.as_str()),
        (1, &first[0].id, Status::Completed, "gateway")
    );
    let shown = desk.show(TRACE);
    let steps: Vec<_> =
        shown["steps"].as_array().unwrap().iter().map(|step| json!([step["depth"], step["detached"]])).collect();
    assert_eq!(steps, [json!([0, null]), json!([1, null]), json!([0, "orphan"])]);
}

#[test]
fn a_trace_without_a_root_runs_for_ten_minutes() {
    let desk = Desk::new();
    let mut child = span(2, Some(1), json!({}));
    let ended = Timestamp::now().plus(chrono::TimeDelta::minutes(-9));
    child["endTimeUnixNano"] = format!("{}000", ended.micros()).into();
    desk.push_spans("worker", &[child]);
    assert_eq!(desk.found("status:running"), [TRACE]);
    desk.sql().execute("UPDATE executions SET incomplete_at = incomplete_at - 61000000", []).unwrap();
    assert_eq!(desk.found("status:incomplete"), [TRACE]);
    assert_eq!(desk.show(TRACE)["ended_at"], Value::Null);
}

#[test]
fn tokens_are_counted_once_and_unknown_is_not_zero() {
    let usage = |operation, tokens| json!({"gen_ai.operation.name": operation, "gen_ai.usage.input_tokens": tokens});
    let bare = json!({"gen_ai.operation.name": "chat"});
    for (root, children, wanted) in [
        (usage("invoke_agent", 700), [usage("chat", 300), usage("chat", 400)], Some(700)),
        (usage("invoke_agent", 700), [bare.clone(), bare.clone()], Some(700)),
        (json!({}), [bare.clone(), bare], None),
    ] {
        let desk = Desk::new();
        let [first, second] = children;
        desk.push_spans("s", &[span(1, None, root), span(2, Some(1), first), span(3, Some(1), second)]);
        assert_eq!((desk.rows("")[0].input_tokens, desk.rows("")[0].model_calls), (wanted, 2));
    }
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
fn a_model_call_counts_beside_those_that_its_tool_makes() {
    let call = |tokens| json!({"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": tokens, "gen_ai.usage.cost": tokens});
    let tool = json!({"gen_ai.operation.name": "execute_tool"});
    for (between, wanted) in [(tool, (Some(110), Some(110.0), 2)), (json!({}), (Some(100), Some(100.0), 1))] {
        let desk = Desk::new();
        desk.push_spans("s", &[span(1, None, call(10)), span(2, Some(1), between), span(3, Some(2), call(100))]);
        let row = &desk.rows("")[0];
        assert_eq!((row.input_tokens, row.cost, row.model_calls), wanted);
    }
}
