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

#[test]
fn the_last_good_run_is_not_degraded_and_took_the_most_similar_course() {
    let desk = Desk::new();
    let mut runs = vec![("same course", "completed", "find pay mail")];
    runs.extend([("short", "completed", "find"); 40]);
    runs.extend([
        ("degraded", "completed", "find pay!"),
        ("bad", "failed", "find pay!"),
        ("later", "completed", "find pay mail"),
    ]);
    let document = |((name, status, calls), second): ((&str, &str, &str), u32)| {
        let call = |call: &str| {
            tool(call.trim_end_matches('!'), if call.ends_with('!') { "failed" } else { "completed" }, json!(1))
        };
        let id = if name == "short" { second.to_string() } else { name.to_owned() };
        let mut run = run(&id, status, json!(1), &Vec::from_iter(calls.split(' ').map(call)));
        run["started_at"] = json!(1_773_000_000 + second);
        run
    };
    desk.push(runs.into_iter().zip(0..).map(document).collect());
    for bad in ["bad", "degraded"] {
        let good = desk.browse.last_good_run(&utc(), &desk.browse.resolve(bad).unwrap()).unwrap();
        assert_eq!(good, desk.browse.resolve("same course").unwrap());
    }
}

#[test]
fn one_inserted_item_message_or_step_is_one_difference() {
    let desk = Desk::new();
    let document = |id: &str, items: Value, said: &[&str], pages: &[u32]| {
        let message = |text: &&str| json!({"id": format!("{id} {text}"), "role": "user", "content": text});
        let page = |page: &u32| json!({"id": page.to_string(), "parent_id": "root", "kind": "tool", "name": "read", "input": page});
        let input = json!({"items": items, "messages": Vec::from_iter(said.iter().map(message))});
        run(id, "completed", input, &Vec::from_iter(pages.iter().map(page)))
    };
    desk.push(json!([
        document("a", json!([{"id": "x", "n": 1}, {"id": "y", "n": 2}, 3]), &["one", "two"], &[2, 3]),
        document(
            "b",
            json!([{"id": "w", "n": 9}, {"id": "x", "n": 5}, {"id": "y", "n": 2}, 3]),
            &["zero", "one", "two"],
            &[1, 2, 3]
        ),
    ]));
    let both = compare(&desk);
    assert_eq!(places(&both.differences), ["input/items/0", "input/items/0/n", "input/messages/0"]);
    let paired =
        Vec::from_iter(both.rows.iter().map(|row| row.steps.iter().all(Option::is_some) && row.differs.is_empty()));
    assert_eq!(paired, [true, false, true, true]);
}
