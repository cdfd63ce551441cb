use serde_json::{Value, json};
use watchdesk_console::ExportFormat;

use crate::support::{Desk, TRACE, span, utc};

fn export(desk: &Desk, format: ExportFormat) -> String {
    let mut out = Vec::new();
    desk.exports.export(&utc(), "", format, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn varied() -> Desk {
    let desk = Desk::with_sample();
    desk.push_spans(
        "shop",
        &[span(1, None, json!({"input.value": "Ask bob@example.com"})), span(2, Some(1), json!({}))],
    );
    desk.push(json!({"id": "for eve@example.com", "status": "failed", "started_at": 1773133204,
        "output": {"eve@example.com": "[masked:card:abcdef]"}, "steps": [{"id": "to eve@example.com"}]}));
    desk
}

#[test]
fn importing_an_export_where_it_came_from_changes_nothing() {
    let desk = varied();
    let before = export(&desk, ExportFormat::JsonLines);
    assert_eq!(desk.ingest.push_executions(before.as_bytes(), None).unwrap().executions, 6);
    assert_eq!(export(&desk, ExportFormat::JsonLines), before);
    assert!(desk.show(TRACE)["protected"][0]["id"].is_string());
}

#[test]
fn elsewhere_an_export_s_values_are_masked_at_their_source() {
    let (here, there) = (varied(), Desk::new());
    there.ingest.push_executions(export(&here, ExportFormat::JsonLines).as_bytes(), None).unwrap();
    assert_eq!(there.rows("").len(), 6);
    for row in here.rows("") {
        let mut wanted = here.show(row.id.as_str());
        wanted["protected"].as_array_mut().unwrap().iter_mut().for_each(|one| one["id"] = Value::Null);
        assert_eq!(there.show(row.id.as_str()), wanted);
    }
}

#[test]
fn a_subject_that_looks_like_a_formula_stays_text_in_a_spreadsheet() {
    let desk = Desk::new();
    for (id, subject) in ["=1+1", "+1", "-1", "@SUM(A1)", "a,\"b\""].into_iter().enumerate() {
        desk.push(json!({"id": id, "status": "completed", "subject": subject, "started_at": 1773133204 - id}));
    }
    let text = export(&desk, ExportFormat::Csv);
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let column = reader.headers().unwrap().iter().position(|name| name == "subject").unwrap();
    let subjects: Vec<_> = reader.records().map(|record| record.unwrap()[column].to_owned()).collect();
    assert_eq!(subjects, ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "a,\"b\""]);
}
