use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use watchdesk_console::view::{EraseTarget, Group};

use crate::overview::{groups, overview};
use crate::support::{Desk, utc};

const START_MS: u64 = 1_773_100_800_000;

fn call(id: u64, name: &str, status: &str, ms: u64) -> Value {
    let start = START_MS + id * 10_000;
    json!({"id": id.to_string(), "kind": "tool", "name": name, "status": status, "started_at": start, "ended_at": start + ms})
}

#[test]
fn each_value_has_its_figures_and_the_runs_without_one_are_a_row() {
    let desk = Desk::new();
    let run = |id: u64, status: &str, plan: Value, scores: Value| {
        json!({"id": id, "status": status, "started_at": START_MS, "ended_at": START_MS + id * 1000, "input_tokens": id,
               "metadata": {"Plan": plan}, "scores": scores})
    };
    let helpful = |value: f64| json!({"name": "helpful", "value": value});
    let mut degraded = run(3, "completed", json!(["PRO", "<18"]), json!([]));
    degraded["steps"] = json!([call(1, "pay", "failed", 5)]);
    desk.push(json!([
        run(1, "failed", json!("pro"), json!([helpful(0.1), {"name": "stars", "value": 5}])),
        run(2, "completed", json!("pro"), json!([helpful(0.2)])),
        degraded,
        run(4, "completed", Value::Null, json!([])),
    ]));
    let all = groups(&desk, "meta.plan");
    let figures = |Group { value, totals, p50_ms, p95_ms, mean_score, query, .. }: &Group| {
        json!([value, totals.failed, totals.degraded, totals.tokens, p50_ms, p95_ms, mean_score, desk.found(query)])
    };
    assert_eq!(
        Value::from_iter(all.iter().map(figures)),
        json!([
            ["pro", 1, 1, 6, 2000, 3000, 0.15, ["1", "2", "3"]],
            ["<18", 0, 1, 3, 3000, 3000, null, ["3"]],
            [null, 0, 0, 4, 4000, 4000, null, ["4"]],
        ])
    );
    assert_eq!(all[0].scores, BTreeMap::from([("helpful".to_owned(), 0.15), ("stars".to_owned(), 5.0)]));
    let one = desk.browse.breakdown(&utc(), "", "meta.plan", Some(1)).unwrap();
    assert_eq!((one.groups.len(), one.all_groups, one.metadata_keys), (2, 3, vec!["Plan".to_owned()]));
    for field in ["plan", "meta", "meta.", "tool.x", "status"] {
        let error = desk.browse.breakdown(&utc(), "", field, None).unwrap_err().to_string();
        assert!(error.contains("meta.KEY"), "{field}: {error}");
    }
}

#[test]
fn a_tool_has_its_calls_their_error_rate_and_their_times() {
    let desk = Desk::new();
    let run = |id: &str, steps: Vec<Value>| json!({"id": id, "status": "completed", "input_tokens": 7, "steps": steps});
    let pay = |n: u64| call(n, "pay", if n <= 5 { "failed" } else { "completed" }, n * 10);
    let poll = (1..=1000).map(|n| call(n, "poll", "completed", n));
    desk.push(json!([
        run("a", (1..=15).map(pay).collect()),
        run("b", (16..=20).map(pay).collect()),
        run("c", poll.collect()),
        run("d", vec![])
    ]));
    let [pay, poll, none] = &groups(&desk, "tool")[..] else { panic!() };
    assert_eq!(
        (pay.totals.runs, pay.totals.tokens, pay.tool.calls, pay.tool.error_rate),
        (2, Some(14), Some(20), Some(0.25))
    );
    assert_eq!((pay.tool.call_p95_ms, pay.tool.call_times_approximate), (Some(190), None));
    assert_eq!(
        (poll.tool.calls, poll.tool.call_p95_ms, poll.tool.call_times_approximate),
        (Some(1000), Some(951), Some(true))
    );
    assert_eq!((none.tool.calls, desk.found(&none.query)), (None, vec!["d".to_owned()]));
}

#[test]
fn a_masked_value_is_a_row_by_its_label() {
    let desk = Desk::new();
    let run = |id: u64, user: &str| json!({"id": id, "status": "completed", "user_id": user, "metadata": {"to": user}});
    desk.push(json!([run(1, "ada@example.org"), run(2, "ada@example.org"), run(3, "bo@example.org")]));
    for field in ["user", "meta.to"] {
        let ada = groups(&desk, field).remove(0).rendered();
        assert_eq!(json!(ada.value), desk.show("1")["user_id"]);
        assert!(!json!(ada).to_string().contains("example.org"));
        assert_eq!(desk.found(&ada.query), ["1", "2"]);
    }
}

fn random_run(rng: &mut Rng, id: u64) -> Value {
    let mut pick = |values: &[&str]| json!(rng.choice(values).filter(|value| !value.is_empty()));
    json!({
        "id": id, "status": pick(&["completed", "failed", "running"]), "agent": pick(&["Desk", "desk", "Sales", ""]),
        "environment": pick(&["live", "test", ""]), "revision": pick(&["1", "2"]), "user_id": pick(&["ada", "Ada", ""]),
        "metadata": {"plan": pick(&["pro", "free", ""])}, "model": pick(&["atlas", "other", ""]), "input_tokens": id,
        "steps": [call(1, "pay", pick(&["completed", "failed"]).as_str().unwrap(), id)],
        "scores": [{"name": "helpful", "value": id % 5}], "started_at": START_MS + id * 60_000,
    })
}

fn packed_blocks(desk: &Desk) -> u32 {
    desk.sql().query_row("SELECT count(DISTINCT id >> 4) FROM blocks", [], |row| row.get(0)).unwrap()
}

/// The list, which reads no block, is the judge.
fn check(desk: &Desk) {
    let queries = [
        "",
        "agent:DESK environment:live",
        "-agent:\"\" -environment:test status:failed,degraded",
        "user:ada -meta.plan:pro since:2026-03-10T00:30",
        "tokens:>40 revision:2,3 until:2026-03-10T01:10",
    ];
    for query in queries {
        let rows = desk.rows(query);
        let totals = overview(desk, query).totals;
        let (tokens, priced) = (rows.iter().filter_map(|row| row.input_tokens), rows.iter().filter_map(|row| row.cost));
        let wanted = (rows.len() as u64, tokens.reduce(|a, b| a + b), priced.count() as u64);
        assert_eq!((totals.runs, totals.tokens, totals.runs - totals.unpriced), wanted, "{query}");
        for field in ["agent", "environment", "model", "tool", "user", "meta.plan"] {
            let groups = desk.browse.breakdown(&utc(), query, field, None).unwrap().groups;
            assert_eq!(groups.iter().map(|group| group.totals.runs).sum::<u64>(), totals.runs, "{query} by {field}");
            for Group { query, totals, .. } in groups {
                assert_eq!(desk.browse.count(&utc(), &query).unwrap(), totals.runs, "{query}");
            }
        }
    }
}

#[test]
fn packed_figures_follow_updates_prices_damage_and_erasing() {
    let ((desk, ada), mut rng) = (Desk::with_admin(), Rng::with_seed(1));
    for block in 0..3 {
        desk.push((0..30).map(|n| random_run(&mut rng, block * 30 + n + 1)).collect());
        // The next runs get keys in another block.
        desk.sql().execute("UPDATE sqlite_sequence SET seq = seq + 2040 WHERE name = 'executions'", []).unwrap();
    }
    check(&desk);
    assert!(packed_blocks(&desk) >= 2);

    let mut changed = random_run(&mut rng, 5);
    (changed["status"], changed["user_id"], changed["revision"]) = (json!("failed"), json!("zqerased"), json!("3"));
    desk.push(changed);
    check(&desk);
    desk.configure(&ada, "[[prices]]\nmodel = \"atlas\"\ninput = 1\noutput = 1").unwrap();
    check(&desk);
    assert!(overview(&desk, "until:2026-03-10T00:30").totals.cost.is_some());
    desk.sql().execute("UPDATE blocks SET body = unhex(replace(hex(body), '6C697665', '74657374'))", []).unwrap();
    check(&desk);

    assert_eq!(groups(&desk, "user").iter().filter(|group| group.value.as_deref() == Some("zqerased")).count(), 1);
    let target = EraseTarget::Executions { ids: vec![desk.browse.resolve("5").unwrap()] };
    desk.maintenance.erase(&ada, &target, "asked to").unwrap();
    assert!(!desk.holds("qerased"));
    check(&desk);
}
