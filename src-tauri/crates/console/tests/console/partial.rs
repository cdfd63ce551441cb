use serde_json::{Value, json};
use watchdesk_model::Paging;

use crate::overview::{groups, overview};
use crate::support::{Desk, utc};

fn call(id: &str, more: Value) -> Value {
    let mut call = json!({"id": id, "kind": "model", "status": "completed", "model": "m-1"});
    call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call
}

fn counted(id: &str, cost: Option<f64>) -> Value {
    call(id, json!({"input_tokens": 1_000_000, "output_tokens": 100_000, "cost": cost}))
}

/// The cost, whether it is estimated and partial, and whether the tokens are partial.
fn figures(desk: &Desk) -> (Option<f64>, bool, bool, bool) {
    let row = desk.rows("").remove(0);
    (row.cost, row.cost_estimated, row.cost_partial, row.tokens_partial)
}

#[test]
fn a_figure_is_partial_if_and_only_if_it_leaves_out_a_call() {
    let paid = || counted("a", Some(0.5));
    let total = json!({"id": "top", "kind": "agent", "input_tokens": 9, "output_tokens": 1, "cost": 0.5});
    let tool = json!({"id": "t", "parent_id": "a", "kind": "tool"});
    for (name, steps, cost_partial, tokens_partial) in [
        ("all there", json!([paid(), counted("b", Some(0.0))]), false, false),
        ("no cost", json!([paid(), counted("b", None)]), true, false),
        ("no usage", json!([paid(), call("b", json!({}))]), true, true),
        ("no tokens", json!([paid(), call("b", json!({"cost": 0}))]), false, true),
        ("no output", json!([paid(), call("b", json!({"input_tokens": 5, "cost": 0}))]), false, true),
        (
            "embedding",
            json!([paid(), call("b", json!({"model": "embed-2", "input_tokens": 5, "cost": 0}))]),
            false,
            false,
        ),
        ("refused", json!([call("b", json!({"status": "failed"})), paid()]), false, false),
        ("in an agent's total", json!([total, call("b", json!({"parent_id": "top"}))]), false, false),
        ("inside a tool", json!([paid(), tool, call("b", json!({"parent_id": "t"}))]), true, true),
    ] {
        let desk = Desk::new();
        desk.push(json!({"id": "r", "status": "completed", "steps": steps}));
        assert_eq!(figures(&desk), (Some(0.5), false, cost_partial, tokens_partial), "{name}");
        desk.push(json!({"id": "r", "status": "completed", "cost": 2, "input_tokens": 9, "output_tokens": 1}));
        assert_eq!(figures(&desk), (Some(2.0), false, false, false), "{name}, with the source's totals");
    }
}

#[test]
fn the_table_prices_the_calls_that_the_source_left_without_a_cost() {
    const TABLE: &str = "[[prices]]\nmodel = 'm-1'\ninput = 3\noutput = 15";
    let desk = Desk::new();
    desk.push(json!({"id": "r", "status": "completed", "steps": [counted("a", Some(0.001)), counted("b", None)]}));
    desk.configure(&utc(), TABLE).unwrap();
    assert_eq!(figures(&desk), (Some(4.501), true, false, false));
    assert_eq!(groups(&desk, "model")[0].totals.cost, Some(4.501));

    desk.push(json!({"id": "r", "status": "completed", "steps": [call("c", json!({}))]}));
    assert_eq!(figures(&desk), (Some(4.501), true, true, true));
    desk.configure(&utc(), "").unwrap();
    assert_eq!(figures(&desk), (Some(0.001), false, true, true));
}

#[test]
fn a_sum_of_runs_is_partial_if_one_of_them_is_partial_or_unknown() {
    let whole = json!({"cost": 0.25, "input_tokens": 1, "output_tokens": 1});
    for (mut child, cost_partial, tokens_partial) in [
        (whole.clone(), false, false),
        (json!({"input_tokens": 1, "output_tokens": 1}), true, false),
        (json!({"cost": 0.25, "input_tokens": 1}), false, true),
        (json!({"steps": [counted("a", Some(0.5)), counted("b", None)]}), true, false),
        (json!({}), true, true),
    ] {
        let (desk, mut parent) = (Desk::new(), whole.clone());
        child["parent_id"] = json!("parent");
        for (id, run) in [("parent", &mut parent), ("child", &mut child)] {
            (run["id"], run["status"], run["conversation_id"]) = (json!(id), json!("completed"), json!("c"));
        }
        desk.push(json!([parent, child]));
        let tree = desk.browse.lineage(&desk.browse.resolve("parent").unwrap()).unwrap().totals;
        let talk = desk
            .browse
            .conversation(&desk.browse.conversations(None, &Paging::default()).unwrap().rows[0].key)
            .unwrap();
        let (all, agents) = (overview(&desk, ""), groups(&desk, "agent"));
        let marks = [
            (tree.cost_partial, tree.tokens_partial),
            (talk.cost_partial, talk.tokens_partial),
            (all.totals.cost_partial, all.totals.tokens_partial),
            (agents[0].totals.cost_partial, agents[0].totals.tokens_partial),
        ];
        assert_eq!(marks, [(cost_partial, tokens_partial); 4], "{child}");
    }
}

#[test]
fn a_tree_that_lacks_runs_has_partial_totals() {
    for run_tree in [json!({"runs": [{"id": "gone", "parent_id": "r"}]}), json!({"runs": [], "truncated": true})] {
        let desk = Desk::new();
        desk.push(json!({"id": "r", "status": "completed", "cost": 1, "run_tree": run_tree}));
        let totals = desk.browse.lineage(&desk.browse.resolve("r").unwrap()).unwrap().totals;
        assert_eq!((totals.cost, totals.cost_partial, totals.tokens_partial), (Some(1.0), true, false));
    }
}
