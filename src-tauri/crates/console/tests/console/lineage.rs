use serde_json::{Value, json};
use watchdesk_console::view::{Folding, Lineage, LineageRow};
use watchdesk_model::Status;
use watchdesk_model::tree::Detached;

use crate::support::Desk;

fn run(id: &str, parent: Option<&str>) -> Value {
    json!({"id": id, "status": "completed", "parent_id": parent})
}

fn lineage(desk: &Desk, id: &str) -> Lineage {
    desk.browse.lineage(&desk.browse.resolve(id).unwrap()).unwrap()
}

/// Each id after a dash for each level, and with a question mark if it is missing.
fn drawn(desk: &Desk, id: &str) -> Vec<String> {
    let row = |LineageRow { run, depth, .. }: &LineageRow| {
        format!("{}{}{}", "-".repeat(*depth as usize), run.external_id, if run.id.is_some() { "" } else { "?" })
    };
    lineage(desk, id).rows.iter().map(row).collect()
}

#[test]
fn every_member_shows_the_same_tree_with_its_totals() {
    let desk = Desk::new();
    let timed = |id: &str, parent: Option<&str>, agent: &str, start: u64, end: u64| {
        json!({"id": id, "status": if id == "c" { "failed" } else { "completed" }, "parent_id": parent, "root_id": "a",
            "agent": agent, "started_at": start, "ended_at": end, "input_tokens": 10, "cost": 0.1})
    };
    desk.push(json!([
        timed("d", Some("a"), "Reader", 104, 112),
        timed("c", Some("b"), "Reader", 102, 103),
        timed("b", Some("a"), "Billing", 101, 105),
        timed("a", None, "Desk", 100, 110),
    ]));
    desk.push(json!({"id": "stranger", "source": "other", "status": "completed", "parent_id": "a"}));

    for id in ["a", "b", "c", "d"] {
        assert_eq!(drawn(&desk, id), ["a", "-b", "--c", "-d"], "{id}");
    }
    let totals = lineage(&desk, "c").totals;
    assert_eq!((totals.runs, totals.agents, totals.failed, totals.missing), (4, 3, 1, 0));
    assert_eq!((totals.tokens, totals.cost, totals.elapsed_ms), (Some(40), Some(0.4), Some(12_000)));
}

#[test]
fn a_missing_parent_has_a_row_and_headless_is_never_inferred() {
    let desk = Desk::with_sample();
    desk.push(
        json!({"id": "quiet", "status": "running", "parent_id": "gone", "root_id": "run-5519", "run_type": "sub_task"}),
    );

    assert_eq!(drawn(&desk, "quiet"), ["run-5519?", "-gone?", "--quiet", "-run-5520"]);
    let tree = lineage(&desk, "quiet");
    assert_eq!(Vec::from_iter(tree.rows.iter().map(|row| row.run.headless)), [None, None, None, Some(false)]);
    assert_eq!((tree.totals.missing, tree.totals.cost, tree.totals.elapsed_ms), (2, None, None));
    assert_eq!(lineage(&desk, "run-5512").rows[1].run.headless, Some(true));
}

#[test]
fn the_sources_own_tree_gives_the_order_and_names_what_is_missing() {
    let desk = Desk::new();
    let runs = json!([
        {"id": "a"},
        {"id": "z", "parent_id": "a", "agent": "Reader", "status": "failed", "subject": "Mail kim@example.com"},
        {"id": "b", "parent_id": "a", "status": "running"},
    ]);
    desk.push(
        json!([{"id": "a", "status": "completed", "run_tree": {"runs": runs, "truncated": true}}, run("b", Some("a"))]),
    );

    assert_eq!(drawn(&desk, "b"), ["a", "-z?", "-b"]);
    let tree = lineage(&desk, "b");
    let (missing, cached) = (&tree.rows[1].run, &tree.rows[2].run);
    assert_eq!((missing.agent.as_deref(), missing.status), (Some("Reader"), Some(Status::Failed)));
    assert_eq!(cached.status, Some(Status::Completed));
    assert!(tree.pruned && !tree.cut && !desk.holds("kim@example.com"));
}

#[test]
fn a_step_and_a_wait_lead_to_their_runs() {
    let desk = Desk::new();
    let steps = json!([{"id": "s", "kind": "delegation", "child_execution_id": "child"}]);
    let waiting_on = json!({"execution_ids": ["child", 7, "child"]});
    desk.push(json!({"id": "parent", "status": "waiting", "waiting_on": waiting_on, "steps": steps}));
    desk.push(json!({"id": "child", "status": "running", "agent": "Reader"}));
    desk.push(json!({"id": "alone", "status": "running", "root_id": "alone", "run_tree": {"runs": [{"id": "alone"}]}}));
    let [parent, child, alone] = ["parent", "child", "alone"].map(|id| desk.browse.resolve(id).unwrap());

    assert_eq!(drawn(&desk, "child"), ["parent", "-child", "-7?"]);
    let waits = desk.browse.execution(&parent).unwrap().waits_for;
    let waits: Vec<_> = waits.iter().map(|link| (link.id.as_ref(), link.agent.as_deref())).collect();
    assert_eq!(waits, [(Some(&child), Some("Reader")), (None, None)]);
    let step = desk.browse.trace_rows(&parent, &Folding::default(), 0, 10).unwrap().rows.remove(0);
    assert_eq!(step.child.unwrap().id.as_ref(), Some(&child));
    assert_eq!([&parent, &child, &alone].map(|id| desk.browse.execution(id).unwrap().has_lineage), [true, true, false]);

    desk.push(json!({"id": "parent", "status": "completed", "waiting_on": waiting_on}));
    assert_eq!(desk.browse.execution(&parent).unwrap().waits_for, []);
}

#[test]
fn a_cycle_is_cut_and_marked() {
    let desk = Desk::new();
    desk.push(json!([run("a", Some("c")), run("b", Some("a")), run("c", Some("b")), run("self", Some("self"))]));

    let marks = |id| Vec::from_iter(lineage(&desk, id).rows.iter().map(|row| (row.depth, row.detached)));
    assert_eq!(marks("b"), [(0, Some(Detached::Cycle)), (1, None), (2, None)]);
    assert_eq!(marks("self"), [(0, Some(Detached::Cycle))]);
}

#[test]
fn a_huge_tree_is_cut_to_the_nearest_runs_and_says_so() {
    let desk = Desk::new();
    let deep = (1..20_000).map(|n| json!({"id": format!("n{n}"), "parent_id": format!("n{}", n - 1)}));
    desk.push(json!({"id": "n0", "status": "completed", "run_tree": {"runs": Vec::from_iter(deep)}}));
    desk.push(run("leaf", Some("n0")));

    let tree = lineage(&desk, "leaf");
    assert!(tree.cut && tree.rows.iter().any(|row| row.run.external_id == "leaf"));
    assert_eq!((tree.rows.len(), tree.rows.iter().map(|row| row.depth).max()), (5000, Some(4998)));
}

#[test]
fn a_run_shows_the_warnings_of_the_runs_below_it_and_of_no_others() {
    let desk = Desk::new();
    let warned = |id: &str, parent: Option<&str>| {
        let said = [
            json!({"level": "warning", "message": format!("{id} is late")}),
            json!({"level": "info", "message": "Hi"}),
        ];
        json!({"id": id, "status": "completed", "parent_id": parent, "diagnostics": said})
    };
    let mut top = warned("top", None);
    top["steps"] = json!([{"id": "s", "kind": "delegation", "child_execution_id": "lent"}]);
    let failed = json!({"id": "broken", "status": "failed", "parent_id": "child", "error": "No mira@example.com"});
    desk.push(json!([
        top,
        run("child", Some("top")),
        warned("grandchild", Some("child")),
        warned("lent", None),
        failed
    ]));
    desk.push(json!([warned("ring-a", Some("ring-b")), warned("ring-b", Some("ring-a"))]));
    let below = |id: &str| {
        let all = desk.browse.execution(&desk.browse.resolve(id).unwrap()).unwrap().child_warnings.fields();
        let message = |one: &Value| one["message"].as_str().unwrap().split(':').next().unwrap().to_owned();
        let mut messages: Vec<_> = all["child_warnings"].as_array().unwrap().iter().map(message).collect();
        messages.sort();
        messages
    };

    assert_eq!(below("top"), ["No [masked", "grandchild is late", "lent is late"]);
    assert_eq!(below("child"), ["No [masked", "grandchild is late"]);
    assert_eq!(below("ring-a"), ["ring-b is late"]);
    assert_eq!(below("grandchild"), [""; 0]);
}
