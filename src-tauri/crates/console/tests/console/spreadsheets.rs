use serde_json::json;
use watchdesk_console::ExportFormat;
use watchdesk_model::audit::AuditFilter;

use crate::support::{Desk, utc};

const TEXTS: [&str; 6] = ["hello;=1+1;x", "a; +1", "a,b;-1", "a;\"=1+1\"", "a\t=1+1", "a;;@SUM(A1)\n=1"];

fn assert_no_formula(csv: Vec<u8>) {
    let text = String::from_utf8(csv).unwrap();
    // Whatever a spreadsheet makes of the quotes, a cell starts after a separator.
    let mut cells = text.split([';', '\t', '\n']).map(|cell| cell.trim_start_matches([' ', '"']));
    assert_eq!(cells.find(|cell| cell.starts_with(['=', '+', '-', '@'])), None);
    assert!(text.contains("hello;'=1+1;x"), "{text}");
    assert!(csv::Reader::from_reader(text.as_bytes()).records().all(|record| record.is_ok()));
}

#[test]
fn no_separator_makes_a_formula_of_a_run() {
    let (desk, mut out) = (Desk::new(), Vec::new());
    for text in TEXTS {
        desk.push(json!({"id": text, "status": "failed", "subject": text, "agent": text, "error": text}));
    }
    desk.exports.export(&utc(), "", ExportFormat::Csv, &mut out).unwrap();
    assert_no_formula(out);
}

#[test]
fn nor_of_an_audit_entry() {
    let (desk, mut out) = (Desk::new(), Vec::new());
    for (seq, text) in (1..).zip(TEXTS) {
        let sql = "INSERT INTO audit VALUES (?1, 1, 'ivy', 'reveal', 'ok', ?2, NULL, NULL, ?2, 'ab')";
        desk.sql().execute(sql, (100 + seq, text)).unwrap();
    }
    desk.audit.export_audit(&utc(), &AuditFilter::default(), ExportFormat::Csv, &mut out).unwrap();
    assert_no_formula(out);
}
