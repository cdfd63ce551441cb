//! Paths in their other spellings, wherever one can be given.

use serde_json::{Value, json};

use crate::scripted_source::{approval, parked};
use crate::support::{Desk, TRACE, span, utc};

/// No detector knows these words.
fn order() -> Value {
    json!({
        "name": "zqfirst", "note": "[INFO] kept as it is",
        "lines": [{"name": "zqsecond", "sku": "plain"}, {"to": {"name": "zqthird"}}],
        "raw": r#"{"name": "zqfourth", "size": "large"}"#, "repr": "{'name': 'zqfifth'}",
    })
}

#[track_caller]
fn assert_names_are_masked(desk: &Desk, shown: &Value, path: &str) {
    for word in ["zqfirst", "zqsecond", "zqthird", "zqfourth", "zqfifth"] {
        assert!(!desk.holds(word), "{path}: {word}");
    }
    for kept in ["[INFO] kept as it is", "plain", "large", "lookup"] {
        assert!(shown.to_string().contains(kept), "{path}: {kept} in {shown}");
    }
}

fn step(attributes: Value) -> Value {
    let mut all = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup", "gen_ai.tool.call.arguments": order()});
    all.as_object_mut().unwrap().extend(attributes.as_object().unwrap().clone());
    span(1, None, all)
}

#[test]
fn a_path_of_any_depth_holds_on_spans_and_in_the_own_format() {
    for path in ["/**/name", "$..name"] {
        let desk = Desk::new();
        desk.push_spans("shop", &[step(json!({"input_agent_visibility": {path: "pseudonymized"}}))]);
        assert_names_are_masked(&desk, &desk.show(TRACE), path);
        assert_eq!(desk.found("visibility:restricted"), [TRACE]);

        let desk = Desk::new();
        desk.push_spans(
            "shop",
            &[step(json!({"watchdesk.classifications": {path: "secret"}, "buyer.name": "zqsixth"}))],
        );
        assert_names_are_masked(&desk, &desk.show(TRACE), path);
        assert!(!desk.holds("zqsixth"));

        let desk = Desk::new();
        let steps = json!([{"name": "lookup", "output": order()}]);
        desk.push(json!({
            "id": "r", "status": "completed", "classifications": {path: "sensitive"}, "steps": steps, "own": {"name": "zqsixth"},
        }));
        assert_names_are_masked(&desk, &desk.show("r"), path);
        assert!(!desk.holds("zqsixth"));
    }
}

#[test]
fn a_rule_of_any_depth_holds_for_runs_and_requests_and_spares_a_schema() {
    for path in ["$..name", "/input/**/name"] {
        let desk = Desk::new();
        desk.configure(&utc(), &format!("masking.rules = [{{path = '{path}'}}]")).unwrap();
        let tools = json!({"properties": {"name": {"type": "string"}}});
        desk.push(
            json!({"id": "r", "status": "completed", "input": tools, "steps": [{"name": "lookup", "input": order()}]}),
        );
        desk.inbox.park(&parked(approval("call", &[("lookup", order())]))).unwrap();
        assert_names_are_masked(&desk, &desk.show("r"), path);
        assert_eq!(desk.show("r")["input"], tools);
    }
}

#[test]
fn a_path_that_cannot_be_followed_keeps_the_span_masks_more_and_claims_nothing() {
    for path in ["$.lines[?(@.sku == 'zqfilter')].name", "$.lines[-2].name", "$.lines[0.name"] {
        let desk = Desk::new();
        desk.push_spans("shop", &[step(json!({"input_agent_visibility": {path: "forbidden"}}))]);
        let shown = desk.show(TRACE);
        assert!(!desk.holds("zqsecond") && !desk.holds("zqfilter"), "{path}");
        assert_eq!(shown["steps"][0]["input"]["note"], "[INFO] kept as it is");
        assert!(shown["steps"][0]["warning"].as_str().unwrap().contains("Entry 1 of `input_agent_visibility`"));
        assert!(desk.found("visibility:restricted").is_empty());
    }
}

#[test]
fn a_raw_object_does_not_uncover_a_name_inside_it() {
    let desk = Desk::new();
    let visibility = json!({"/**/name": "forbidden", "/lines/1/to": "raw", "/lines/0/name": "raw"});
    desk.push(json!({"id": "r", "status": "completed", "input": order(), "input_agent_visibility": visibility}));
    assert!(desk.holds("zqsecond") && !desk.holds("zqthird"));
}
