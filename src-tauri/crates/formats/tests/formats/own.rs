use serde_json::{Value, json};
use watchdesk_model::{Execution, Level, Risk, Status, StepKind, Treatment};

use crate::reading::{clean, fixture, only_refusal, paths};

fn document(fields: Value) -> String {
    let mut document = json!({"id": "a", "status": "completed"});
    document.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    document.to_string()
}

fn run(fields: Value) -> Execution {
    clean(document(fields)).remove(0)
}

#[test]
fn whatever_an_execution_writes_reads_back_equal() {
    let mut all = [clean(fixture("executions.jsonl")), clean(fixture("otlp/langgraph-openinference.pb"))].concat();
    let every_other_field = json!({
        "id": "a", "status": "unknown", "source_status": "odd", "watchdesk_id": "0123456789abcdef", "source": "s",
        "updated_at": "2026-03-10T09:00:00.000001Z", "provider": "p", "requested_model": "r", "model": "m",
        "input_tokens": 1, "output_tokens": 2, "cached_tokens": 0, "error": "e", "files": [], "details": {"depth": 1},
        "diagnostics": [{"level": "info", "code": null, "message": "", "step_id": null}],
        "protected": [{"id": null, "step_id": "s", "path": "/input", "class": "secret", "kind": "value", "fingerprint": "abcdef"}],
        "steps": [{"id": "s", "cost": 0.1, "warning": "w", "classifications": [{"path": "/*/a~1b", "class": "secret"}]}],
    });
    all.push(serde_json::from_value(every_other_field).unwrap());
    for execution in all {
        let mut written = serde_json::to_value(&execution).unwrap();
        written.get_mut("steps").into_iter().for_each(|steps| steps[0]["depth"] = 0.into());
        assert_eq!(clean(written.to_string()), [execution]);
    }
}

#[test]
fn payloads_are_exact() {
    let input = r#"{"z":9007199254740993,"a":1.10,"s":"\ud83d \ud83d\ude00 \ude00 \\ud83d"}"#;
    let read = clean(format!(r#"{{"id": 12345678901234567890, "status": "failed", "input": {input}}}"#)).remove(0);
    assert_eq!(read.id, "12345678901234567890");
    assert_eq!(
        read.input.unwrap().to_string(),
        "{\"z\":9007199254740993,\"a\":1.10,\"s\":\"\u{FFFD} 😀 \u{FFFD} \\\\ud83d\"}"
    );
}

#[test]
fn words_numbers_and_booleans_are_read_in_any_spelling() {
    let read = run(json!({
        "status": "Awaiting Approval.", "target": "LIVE", "revision": 7, "headless": "TRUE", "input_tokens": "910",
        "output_tokens": 64.0, "cost": "0.5", "ended_at": "", "agent": null, "steps": [{"kind": "ＴＯＯＬ", "risk": "High"}],
    }));
    assert_eq!((read.status, read.source_status, read.target), (Status::AwaitingApproval, None, Some("live".into())));
    assert_eq!((read.revision, read.headless, read.cost), (Some("7".into()), Some(true), Some(0.5)));
    assert_eq!((read.input_tokens, read.output_tokens, read.ended_at), (Some(910), Some(64), None));
    assert_eq!((read.steps[0].kind, read.steps[0].risk, read.details.len()), (StepKind::Tool, Some(Risk::High), 0));
}

#[test]
fn what_no_field_can_hold_is_kept() {
    let read = run(json!({
        "status": "Snoozed", "details": {"team": 1}, "team": 2, "error": {"message": "no", "code": 7},
        "diagnostics": ["slow", {"level": "ERROR", "message": "m", "hint": "h"}], "steps": [{"kind": "llm", "span": {"x": 1}}],
    }));
    assert_eq!(
        (read.status, read.source_status, read.error),
        (Status::Unknown, Some("Snoozed".into()), Some("no".into()))
    );
    assert_eq!(read.details.keys().collect::<Vec<_>>(), ["team", "team (2)", "error", "diagnostics"]);
    assert_eq!(read.diagnostics.iter().map(|one| one.level).collect::<Vec<_>>(), [Level::Warning, Level::Error]);
    assert_eq!(json!(read.steps[0].attributes), json!({"kind": "llm", "span": {"x": 1}}));
}

#[test]
fn steps_get_stable_ids_and_the_last_of_an_id_wins() {
    let read =
        run(json!({"steps": [{"id": 5, "name": "old"}, {"parent_id": 5}, {"id": "5", "name": "new"}, {"id": "#2"}]}));
    let steps: Vec<_> = read.steps.iter().map(|step| (&*step.id, &*step.name, step.parent_id.as_deref())).collect();
    assert_eq!(steps, [("5", "new", None), ("#2'", "", Some("5")), ("#2", "", None)]);
}

#[test]
fn a_classification_follows_a_key_that_moves() {
    let follow = |path: &str| {
        let steps = json!([{"id": "s"}, {"id": "s"}, {"id": "t", "who": {"ssn": 1}}]);
        let read = run(json!({"who": {"ssn": 1}, "steps": steps, "classifications": {path: "secret"}}));
        paths(&read.classifications).join(" ")
    };
    assert_eq!(follow("$.input.items[0]"), "/input/items/0");
    assert_eq!(follow("who.ssn"), "/details/who/ssn");
    assert_eq!(follow("/*/ssn"), "/*/ssn /details/*/ssn");
    assert_eq!(follow("/steps/2/who/ssn"), "/steps/1/attributes/who/ssn");
    assert_eq!(follow("/steps/2/input"), "/steps/1/input");
    assert_eq!(follow("/steps/t/who"), "/steps/t/attributes/who");
    assert_eq!(follow("steps[*].who"), "/steps/*/who /steps/*/attributes/who");
    let read = run(json!({"steps": [{"who": 1, "classifications": [{"path": "/who", "class": "Sensitive"}]}]}));
    assert_eq!(paths(&read.steps[0].classifications), ["/attributes/who"]);
}

#[test]
fn annotations_come_in_both_shapes_and_any_spelling() {
    let listed = run(json!({"input_agent_visibility": [{"path": "$.a.b", "treatment": "FORBIDDEN"}]}));
    assert_eq!(run(json!({"inputAgentVisibility": {"/a/b": "forbidden"}})), listed);
    let annotation = &listed.input_agent_visibility[0];
    assert_eq!((&*annotation.path, annotation.treatment), ("/a/b", Treatment::Forbidden));
}

#[test]
fn a_bad_field_is_named_and_its_value_is_not() {
    let cases = [
        (json!({"id": null}), "`id` is missing"),
        (json!({"status": {"ann": 1}}), "`status`"),
        (json!({"format": "watchdesk/2"}), "watchdesk/2 is newer"),
        (json!({"started_at": "01/02/2026"}), "`started_at` could have its day or its month first"),
        (json!({"input_tokens": -1}), "`input_tokens`"),
        (json!({"cost": "ann"}), "`cost`"),
        (json!({"steps": [{}, {"ended_at": "ann"}]}), "step 2: `ended_at`"),
        (json!({"steps": "ann"}), "`steps` must be a list"),
        (json!({"input_agent_visibility": {"/ann": "hidden"}}), "`treatment` must be one of raw"),
        (json!({"input_agent_visibility": "ann"}), "`input_agent_visibility` must be"),
        (json!({"classifications": [{"class": "secret"}]}), "`path` must be a string"),
        (json!({"steps": [{"classifications": {"$..ann": "hidden"}}]}), "step 1: entry 1 of `classifications`"),
    ];
    for (fields, expected) in cases {
        let cause = only_refusal(document(fields)).cause;
        assert!(cause.contains(expected) && !cause.contains("ann"), "{cause}");
    }
}
