use serde_json::{Value, json};
use watchdesk_model::{Status, Timestamp};
use watchdesk_store::Error;

use crate::support::{Cache, TRACE, span};

fn after(documents: &[&Value]) -> Value {
    let cache = Cache::new();
    documents.iter().for_each(|document| cache.push((*document).clone()));
    cache.show("run")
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
    let cache = Cache::new();
    let (root, child, orphan) = (span(1, None, json!({})), span(2, Some(1), json!({})), span(3, Some(99), json!({})));
    cache.push_spans("worker", &[child.clone(), orphan]);
    let first = cache.rows("");
    assert_eq!((first.len(), first[0].status, first[0].source.as_str()), (1, Status::Incomplete, "worker"));
    cache.push_spans("gateway", &[root]);
    cache.push_spans("worker", &[child]);
    let last = cache.rows("");
    assert_eq!(
        (last.len(), &last[0].id, last[0].status, last[0].source.as_str()),
        (1, &first[0].id, Status::Completed, "gateway")
    );
    let shown = cache.show(TRACE);
    let steps: Vec<_> =
        shown["steps"].as_array().unwrap().iter().map(|step| json!([step["depth"], step["detached"]])).collect();
    assert_eq!(steps, [json!([0, null]), json!([1, null]), json!([0, "orphan"])]);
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
        let cache = Cache::new();
        let [first, second] = children;
        cache.push_spans("s", &[span(1, None, root), span(2, Some(1), first), span(3, Some(1), second)]);
        assert_eq!((cache.rows("")[0].input_tokens, cache.rows("")[0].model_calls), (wanted, 2));
    }
}

#[test]
fn a_model_call_counts_beside_those_that_its_tool_makes() {
    let call = |tokens| json!({"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": tokens, "gen_ai.usage.cost": tokens});
    let tool = json!({"gen_ai.operation.name": "execute_tool"});
    for (between, wanted) in [(tool, (Some(110), Some(110.0), 2)), (json!({}), (Some(100), Some(100.0), 1))] {
        let cache = Cache::new();
        cache.push_spans("s", &[span(1, None, call(10)), span(2, Some(1), between), span(3, Some(2), call(100))]);
        let row = &cache.rows("")[0];
        assert_eq!((row.input_tokens, row.cost, row.model_calls), wanted);
    }
}

#[test]
fn a_write_that_fails_leaves_nothing_behind() {
    let cache = Cache::with_sample();
    let failed = cache.store.write(|writer| {
        writer.prune(&writer.aged(Timestamp::now(), None)?, Timestamp::now(), None)?;
        assert!(writer.uncompacted()?.0 > 0);
        Err::<(), _>(Error::Cancelled)
    });
    assert!(failed.is_err() && cache.rows("").len() == 4 && cache.found("damaged") == ["run-5512"]);
}

#[test]
fn a_very_long_run_changes_its_status_at_once_and_its_figures_behind_the_writer() {
    let cache = Cache::new();
    cache.push(json!({"id": "run", "status": "running", "steps": [{"id": "a"}]}));
    // A run's length is told by its last slot.
    cache.sql().execute("UPDATE steps SET part = part + 20000", []).unwrap();
    cache.push(json!({"id": "run", "status": "failed", "steps": [{"id": "b"}]}));
    let row = "SELECT step_count FROM executions e JOIN cohorts c ON c.id = e.cohort
               WHERE e.status = 'failed' AND c.status = 'failed' AND c.executions = 1";
    assert_eq!((cache.number(row), cache.number("SELECT count(*) FROM cohorts")), (1, 1));
    assert_eq!(cache.rows("status:failed")[0].step_count, 2);
}
