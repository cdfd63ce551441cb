//! Payloads with very many values, and documents that take several turns.

use serde_json::{Value, json};
use watchdesk_console::view::{ImportReport, JsonValue};
use watchdesk_console::{ExportFormat, Input};
use watchdesk_model::folded;
use watchdesk_model::limits::{PLACES_PER_VALUE, TURN_WEIGHT, masked_values_for};

use crate::support::{Desk, span, utc};

/// Enough to be folded.
const FILLERS: usize = 1300;

/// Much weight in few bytes.
fn filler() -> String {
    "[".repeat(21) + &"]".repeat(21)
}

fn export(desk: &Desk) -> String {
    let mut out = Vec::new();
    desk.exports.export(&utc(), "", ExportFormat::JsonLines, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// A list whose last items need each way of masking.
fn payload(fillers: usize) -> String {
    let last = r#"{"z": 1.50, "a": 12345678901234567890123, "ledger": "plum-ledger-77", "password": "hunter2-hunter2"},
        "write to ana@example.com", "a copy of plum-ledger-77", {"bo@example.com": "\u00e9"}"#;
    let payload = format!("[{}\n {last}]", (filler() + ", ").repeat(fillers));
    assert_eq!(folded::is_heavy(&payload), fillers == FILLERS);
    payload
}

#[test]
fn a_folded_payload_is_masked_found_shown_and_exported_as_a_light_one_is() {
    let rules = json!([{"path": "/output/*/ledger", "class": "sensitive"}]);
    let outputs = [0, FILLERS].map(|fillers| {
        let desk = Desk::new();
        desk.push_spans(
            "s",
            &[span(1, None, json!({"output.value": payload(fillers), "watchdesk.classifications": rules}))],
        );
        for clear in ["plum-ledger", "hunter2", "ana@", "bo@"] {
            assert!(!desk.holds(clear), "{clear}");
        }
        let id = desk.rows("12345678901234567890123").remove(0).id;
        let shown = desk.browse.step(&id, "0000000000000001").unwrap().output.unwrap().tree.value;
        assert!(matches!(shown, JsonValue::List { items, more } if items.len() + more as usize == fillers + 4));

        let (exported, again) = (export(&desk), Desk::new());
        assert!(exported.contains(r#"{"z":1.50,"a":12345678901234567890123,"#));
        assert_eq!(again.ingest.push_executions(exported.as_bytes(), None).unwrap().rejections, []);
        let [first, second] = [exported, export(&again)].map(|text| serde_json::from_str::<Value>(&text).unwrap());
        assert!(first["steps"] == second["steps"]);
        let last = &first["steps"][0]["output"].as_array().unwrap()[fillers..];
        // Fingerprints differ between data directories.
        json!(last).to_string().replace(|c: char| c.is_ascii_hexdigit(), "")
    });
    assert_eq!(outputs[0], outputs[1]);
}

#[test]
fn a_path_leads_into_heavy_json_in_a_string() {
    let desk = Desk::new();
    let rules = json!([{"path": "/output/*/ledger", "class": "secret"}]);
    desk.push(json!({"id": "a", "status": "completed", "output": payload(FILLERS), "classifications": rules}));
    assert!(!desk.holds("plum-ledger") && desk.holds("12345678901234567890123"));
}

#[test]
fn a_name_gives_away_its_value_at_the_far_end_of_a_folded_object() {
    let desk = Desk::new();
    let between: String = (0..FILLERS).map(|n| format!(r#""k{n}": [{}, "{}"], "#, filler(), "-".repeat(60))).collect();
    let output = format!(r#"{{"name": "DB_PASSWORD", {between} "value": "plum-ledger-77"}}"#);
    desk.push_spans("s", &[span(1, None, json!({"output.value": output}))]);
    assert!(!desk.holds("plum-ledger") && desk.holds("k1299"));
}

/// Steps for two turns, of which the heavy ones each say half of two addresses. `last` follows them.
fn long_run(last: Value) -> (usize, String) {
    let ballast: Value = serde_json::from_str(&format!("[{}]", vec![filler(); 160].join(","))).unwrap();
    let heavy = json!({"output": "elvik@example.com and to annab", "attributes": {"ballast": ballast}});
    let first = json!({"id": "z", "kind": "tool", "output": "see plum-ledger-77"});
    let mut steps = [vec![first], vec![json!({}); 300], vec![heavy; 34]].concat();
    steps[301]["output"] = "Write to annab".into();
    steps.push(json!({"output": "elvik@example.com today"}));
    let rules = json!([{"path": format!("/steps/{}/input", steps.len()), "class": "secret"}]);
    steps.push(last);
    (steps.len(), json!({"id": "long", "status": "completed", "classifications": rules, "steps": steps}).to_string())
}

/// Imports one run of `count` steps. Says what `look` saw between its turns, which is what a kill would leave.
fn import_in_turns<T>(desk: &Desk, document: &str, count: usize, look: impl Fn() -> T) -> Option<T> {
    let (folder, mut between) = (tempfile::TempDir::new().unwrap(), None);
    let file = folder.path().join("run.json");
    std::fs::write(&file, document).unwrap();
    let progress = |report: &ImportReport| {
        if report.steps > 0 && report.steps < count as u64 {
            between = Some(look());
        }
    };
    let report = desk.ingest.import(&[Input::Path(file)], None, progress).unwrap();
    let row = desk.rows("").remove(0);
    assert_eq!((report.executions, report.steps as usize), (1, count));
    assert_eq!((row.step_count as usize, row.warning_count), (count, 0));
    between
}

#[test]
fn a_run_in_turns_keeps_its_order_and_no_turn_stores_what_another_gives_away() {
    let desk = Desk::new();
    let (count, document) = long_run(json!({"id": "a", "input": "plum-ledger-77"}));
    let look = || (desk.holds("plum-ledger"), desk.rows("")[0].warning_count);
    assert_eq!(import_in_turns(&desk, &document, count, look), Some((false, 1)));
    for clear in ["plum-ledger", "annab", "elvik"] {
        assert!(!desk.holds(clear), "{clear}");
    }
    let head = desk.exports.rendered_head(&desk.rows("")[0].id).unwrap();
    assert_eq!([&head.nodes()[0].step.id, &head.nodes()[count - 1].step.id], ["z", "a"]);
}

#[test]
fn a_run_whose_last_turn_is_wrong_or_past_a_limit_is_not_stored_at_all() {
    let desk = Desk::new();
    let too_many = json!({"kind": "tool", "output": "a@b.io ".repeat(masked_values_for(0) * PLACES_PER_VALUE + 1)});
    for (last, cause) in [(json!({"cost": "much"}), "`cost`"), (too_many, "places to mask")] {
        let report = desk.ingest.push_executions(long_run(last).1.as_bytes(), None).unwrap();
        assert!(report.rejections[0].cause.contains(cause), "{:?}", report.rejections);
        assert!(desk.rows("").is_empty());
    }
}

#[test]
fn a_trace_in_turns_has_a_warning_until_it_is_whole() {
    let desk = Desk::new();
    // Each step gets a copy of its resource.
    let resource = json!({"attributes": [{"key": "blob", "value": {"stringValue": "x".repeat(TURN_WEIGHT / 300)}}]});
    let spans: Vec<_> = (1..=310).map(|id| span(id, (id > 1).then_some(1), json!({}))).collect();
    let request = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}).to_string();
    assert_eq!(import_in_turns(&desk, &request, 310, || desk.rows("")[0].warning_count), Some(1));
}
