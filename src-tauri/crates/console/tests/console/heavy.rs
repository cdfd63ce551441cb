//! Payloads with very many values, and documents that take several turns.

use serde_json::{Value, json};
use watchdesk_console::view::JsonValue;
use watchdesk_console::{Encoding, ExportFormat};
use watchdesk_model::limits::{MASKS, TURN_WEIGHT};
use watchdesk_model::{Step, folded};

use crate::support::{Desk, span, utc};

/// Enough to be folded.
const FILLERS: usize = 26_000;

fn export(desk: &Desk) -> String {
    let mut out = Vec::new();
    desk.exports.export(&utc(), "", ExportFormat::JsonLines, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// A list whose last items need each way of masking.
fn payload(fillers: usize) -> String {
    let last = r#"{"z": 1.50, "a": 12345678901234567890123, "ledger": "plum-ledger-77", "password": "hunter2-hunter2"},
        "write to ana@example.com", "a copy of plum-ledger-77", {"bo@example.com": "\u00e9"}"#;
    let payload = format!("[{}\n {last}]", "[0], ".repeat(fillers));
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

/// Steps for more than one turn. `last` follows them.
fn long_run(first: Value, last: Value) -> (usize, String) {
    let count = TURN_WEIGHT / size_of::<Step>() + 100;
    let steps: Vec<_> = [first].into_iter().chain((1..count).map(|n| json!({"id": n}))).chain([last]).collect();
    let rules = json!([{"path": format!("/steps/{count}/input"), "class": "secret"}]);
    (count + 1, json!({"id": "long", "status": "completed", "classifications": rules, "steps": steps}).to_string())
}

#[test]
fn a_run_in_turns_keeps_its_order_and_no_turn_stores_what_a_later_one_protects() {
    let desk = Desk::new();
    let (count, document) =
        long_run(json!({"id": "z", "output": "see plum-ledger-77"}), json!({"id": "a", "input": "plum-ledger-77"}));
    let file = desk.dir.path().with_extension("json");
    std::fs::write(&file, document).unwrap();
    let mut between = None;
    let look = |report: &watchdesk_console::view::ImportReport| {
        if report.steps > 0 && report.steps < count as u64 {
            between = Some((desk.holds("plum-ledger"), desk.rows("")[0].warning_count));
        }
    };
    let report = desk.ingest.import(&[watchdesk_console::Input::Path(file.clone())], None, look).unwrap();
    std::fs::remove_file(file).unwrap();
    assert_eq!((report.executions, report.steps, between), (1, count as u64, Some((false, 1))));
    let row = desk.rows("").remove(0);
    assert_eq!((row.step_count as usize, row.warning_count, desk.holds("plum-ledger")), (count, 0, false));
    let head = desk.exports.rendered_head(&row.id).unwrap();
    assert_eq!([&head.nodes()[0].step.id, &head.nodes()[count - 1].step.id], ["z", "a"]);
}

#[test]
fn a_run_whose_last_turn_is_wrong_or_past_a_limit_is_not_stored_at_all() {
    let desk = Desk::new();
    let too_many = json!({"output": "a@example.com ".repeat(MASKS + 1)});
    for (last, cause) in [(json!({"cost": "much"}), "`cost`"), (too_many, "100,000 values to mask")] {
        let report = desk.ingest.push_executions(long_run(json!({}), last).1.as_bytes(), None).unwrap();
        assert!(report.rejections[0].cause.contains(cause), "{:?}", report.rejections);
        assert!(desk.rows("").is_empty());
    }
}

#[test]
fn a_request_in_turns_is_stored_whole() {
    let desk = Desk::new();
    // Each step gets a copy of its resource.
    let resource = json!({"attributes": [{"key": "blob", "value": {"stringValue": "x".repeat(TURN_WEIGHT / 8)}}]});
    let spans: Vec<_> = (1..=10).map(|id| span(id, (id > 1).then_some(1), json!({}))).collect();
    let request = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}).to_string();
    let report = desk.ingest.push_otlp(request.as_bytes(), Encoding::Json).unwrap();
    assert_eq!((report.executions, report.steps, desk.rows("")[0].step_count), (1, 10, 10));
}
