//! Protected values and their copies when an execution arrives in pieces.

use serde_json::{Value, json};

use crate::support::{Desk, TRACE, span};

fn root() -> Value {
    span(
        1,
        None,
        json!({
            "input.value": {"motto": "quenby xantho", "card": "4111 1111 1111 1111"},
            "input_agent_visibility": {"/motto": "pseudonymized"},
            "watchdesk.classifications": [{"path": "/input/card", "class": "secret"}],
        }),
    )
}

fn child() -> Value {
    span(2, Some(1), json!({"output.value": "Charged quenby xantho on 4111 1111 1111 1111 at harbourside."}))
}

fn classes(desk: &Desk) -> Vec<String> {
    let sql = desk.sql();
    let mut rows = sql.prepare("SELECT kind || ' ' || class FROM sealed_values ORDER BY 1").unwrap();
    rows.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_root_that_comes_last_masks_what_its_children_stored_and_indexed() {
    let desk = Desk::new();
    desk.push_spans("s", &[child()]);
    assert_eq!(desk.found("xantho"), [TRACE]);
    desk.push_spans("s", &[root()]);
    assert!(!desk.holds("xantho") && desk.holds("harbourside"));
    assert_eq!((desk.found("xantho").len(), desk.found("harbourside").len()), (0, 1));
    assert_eq!(classes(&desk), ["card secret", "value sensitive"]);
    desk.sql().execute("INSERT INTO search (search) VALUES ('integrity-check')", []).unwrap();
}

#[test]
fn a_step_that_comes_after_its_root_is_masked_by_fingerprint() {
    let desk = Desk::new();
    desk.push_spans("s", &[root()]);
    desk.push_spans("s", &[child()]);
    assert!(!desk.holds("xantho"));
    assert_eq!(classes(&desk), ["card secret", "value sensitive"]);
    let protected = desk.show(TRACE)["protected"].as_array().unwrap().clone();
    let in_child: Vec<_> =
        protected.iter().filter(|one| one["step_id"] == "0000000000000002").map(|one| &one["class"]).collect();
    assert_eq!(in_child, ["sensitive", "secret"]);
}

#[test]
fn a_protected_conversation_id_groups_by_fingerprint() {
    let desk = Desk::new();
    for (id, who) in [("a", "Bob@Example.com"), ("b", "bob@example.com"), ("c", "eve@example.com")] {
        desk.push(json!({"id": id, "status": "completed", "conversation_id": who}));
    }
    let query = desk.browse.execution(&desk.browse.resolve("a").unwrap()).unwrap().conversation_query.unwrap();
    assert_eq!(desk.found(&query), ["a", "b"]);
    let shown = desk.show("a");
    assert_eq!(desk.found(&format!("conversation:{}", shown["conversation_id"])), ["a", "b"]);
    assert_eq!(desk.found(&format!("fingerprint:{}", shown["protected"][0]["fingerprint"])), ["a", "b"]);
}

#[test]
fn the_sample_leaves_no_protected_value_in_any_file() {
    let desk = Desk::with_sample();
    desk.indexer.catch_up_index().unwrap();
    for value in ["Okafor", "DE89370400440532013000", "4111 1111", "Linden", "t.berg"] {
        assert!(!desk.holds(value), "{value}");
    }
    assert!(desk.holds("Parcel arrived damaged"));
}

#[test]
fn a_span_that_is_sent_again_does_not_unmask_its_copies() {
    let desk = Desk::new();
    let child = |place| span(2, Some(1), json!({"output.value": format!("QUENBY XANTHO at {place}")}));
    for one in [child("harbourside"), root(), child("harbourside"), root()] {
        desk.push_spans("s", &[one]);
    }
    assert!(!desk.holds("xantho"));
    desk.push_spans("s", &[child("hilltop")]);
    assert_eq!(desk.found("hilltop"), [TRACE]);
}

#[test]
fn copies_in_other_letter_case_are_masked_beyond_ascii() {
    let desk = Desk::new();
    desk.push(json!({
        "id": "run", "status": "completed", "input": {"name": "Мирослава Ångström"},
        "input_agent_visibility": {"/name": "forbidden"}, "output": "МИРОСЛАВА ÅNGSTRÖM or мирослава ångström",
    }));
    assert!(!desk.holds("мирослава"));
}

#[test]
fn long_repetitive_secrets_are_masked_whole() {
    let desk = Desk::new();
    for unit in ["password=", "password=f("] {
        desk.push(json!({"id": "run", "status": "completed", "input": unit.repeat(30_000)}));
        assert!(desk.show("run")["input"].as_str().unwrap().len() < 100, "{unit}");
    }
}
