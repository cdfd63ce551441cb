use serde_json::{Value, json};
use watchdesk_console::view::{Aspect, Comparison, Differences};

use crate::people::EMAIL;
use crate::support::{Desk, utc};

fn tool(name: &str, status: &str, output: Value) -> Value {
    json!({"id": name, "parent_id": "root", "kind": "tool", "name": name, "status": status, "output": output})
}

fn run(id: &str, status: &str, input: Value, tools: &[Value]) -> Value {
    let root = json!({"id": "root", "kind": "agent", "name": "turn", "status": status});
    json!({"id": id, "status": status, "input": input, "steps": ([&[root], tools].concat())})
}

fn compare(desk: &Desk) -> Comparison {
    desk.browse.compare(&["a", "b"].map(|id| desk.browse.resolve(id).unwrap())).unwrap()
}

fn places(differences: &Differences) -> Vec<String> {
    differences
        .listed
        .iter()
        .map(|one| format!("{}{}{}", one.aspect, one.path, if one.uncertain { "?" } else { "" }))
        .collect()
}

#[test]
fn steps_align_and_the_divergence_is_where_the_courses_part() {
    let desk = Desk::new();
    let done = |name, output| tool(name, "completed", output);
    desk.push(json!([
        run(
            "a",
            "failed",
            json!({"n": 1}),
            &[
                done("find", json!({"x": 1})),
                tool("pay", "failed", json!(null)),
                done("retry", json!(1)),
                done("log", json!(1))
            ]
        ),
        run(
            "b",
            "completed",
            json!({"n": 2}),
            &[done("find", json!({"x": 2})), done("pay", json!(null)), done("mail", json!(1)), done("log", json!(1))]
        ),
    ]));
    let both = compare(&desk);
    let rows: Vec<_> = both
        .rows
        .iter()
        .map(|row| (row.name.as_str(), row.steps.each_ref().map(Option::is_some), &row.differs[..]))
        .collect();
    assert_eq!(
        rows,
        [
            ("turn", [true, true], &[Aspect::Status][..]),
            ("find", [true, true], &[Aspect::Output]),
            ("pay", [true, true], &[Aspect::Status]),
            ("retry", [true, false], &[]),
            ("mail", [false, true], &[]),
            ("log", [true, true], &[]),
        ]
    );
    assert_eq!(both.divergence, Some(2));
    assert_eq!(places(&both.differences), ["status", "input/n"]);
    let pay = both.tools.iter().find(|tool| tool.name == "pay").unwrap();
    assert_eq!((pay.calls, pay.failed, both.tools.len()), ([1, 1], [1, 0], 5));
    let ids = both.runs.map(|run| run.id);
    assert_eq!(
        places(&desk.browse.compare_steps(&ids, &[Some("find".into()), Some("find".into())]).unwrap()),
        ["output/x"]
    );
    assert_eq!(places(&desk.browse.compare_steps(&ids, &[None, Some("mail".into())]).unwrap()), ["status", "output"]);
}

#[test]
fn masked_values_compare_by_fingerprint_and_numbers_by_their_digits() {
    let desk = Desk::new();
    let input = |same: &str, other: &str, big: u64| json!({"same": format!("to {same}"), "other": other, "big": big, "hidden": {"masked": true}});
    let mut runs = json!([
        run("a", "completed", input(EMAIL, "x@example.org", 9007199254740993), &[]),
        run("b", "completed", input(&EMAIL.to_uppercase(), "y@example.org", 9007199254740992), &[]),
    ]);
    (0..2).for_each(|at| runs[at]["classifications"] = json!([{"path": "/input/hidden", "class": "sensitive"}]));
    desk.push(runs);
    let both = compare(&desk);
    assert_eq!(
        (places(&both.differences), both.divergence),
        (["input/other", "input/big", "input/hidden?"].map(String::from).to_vec(), None)
    );
    assert!(!serde_json::to_string(&both).unwrap().contains("x@example.org"));
}

#[test]
fn the_last_good_run_is_the_same_agents_nearest_earlier_one_or_else_a_later_one() {
    let desk = Desk::new();
    let runs = [
        ("first", "failed", "A, \"the\" desk"),
        ("old", "completed", "A, \"the\" desk"),
        ("good", "completed", "A, \"the\" desk"),
        ("foreign", "completed", "B"),
        ("bad", "failed", "A, \"the\" desk"),
        ("new", "completed", "A, \"the\" desk"),
        ("lonely", "failed", "C"),
    ];
    desk.push(runs.iter().zip(1..).map(|((id, status, agent), day)| json!({"id": id, "status": status, "agent": agent, "started_at": format!("2026-03-0{day}T09:00:00Z")})).collect());
    let good = |id| desk.browse.last_good_run(&utc(), &desk.browse.resolve(id).unwrap()).ok();
    assert_eq!(
        [good("bad"), good("first"), good("lonely")],
        [desk.browse.resolve("good").ok(), desk.browse.resolve("old").ok(), None]
    );
}

#[test]
fn names_that_differ_only_in_numbers_pair_where_no_exact_one_does() {
    let desk = Desk::new();
    let steps = |names: &[&str]| Vec::from_iter(names.iter().map(|name| tool(name, "completed", json!(1))));
    desk.push(json!([
        run("a", "completed", json!(1), &steps(&["score order 1041", "log", "page 1", "page 2"])),
        run("b", "completed", json!(1), &steps(&["score order 77", "log", "page 2"])),
    ]));
    let both = compare(&desk);
    let paired = Vec::from_iter(both.rows.iter().map(|row| row.steps.iter().all(Option::is_some)));
    assert_eq!((paired, both.divergence), (vec![true, true, true, false, true], Some(3)));
}
