//! Version 0.1.0, which knew no names, imported `imported.jsonl` and was sent `parked.jsonl` into the data directory
//! beside them.

use serde_json::{Value, json};
use watchdesk_console::{Console, ExportFormat, parked};
use watchdesk_model::Paging;
use watchdesk_model::request::{Collected, Decision, Verdict};

use crate::fake_platform::until;
use crate::inbox::Window;
use crate::scripted_source::{Scripted, approve, seen};
use crate::support::{Desk, fixture, options, utc};
use crate::upgrading::copy_of;

const DETAILS: [&str; 5] = ["xantho", "555 01 23", "lindenstrasse", "okafor", "lindqvist"];

fn upgraded() -> Desk {
    let dir = copy_of("0.1.0-personal");
    Desk { console: Console::open(options(dir.path())).unwrap(), dir }
}

fn queued(desk: &Desk) -> u32 {
    desk.sql().query_row("SELECT count(*) FROM outdated_masks", [], |row| row.get(0)).unwrap()
}

fn exported(desk: &Desk, format: ExportFormat) -> Value {
    let mut out = Vec::new();
    assert_eq!(desk.exports.export(&utc(), "", format, &mut out).unwrap(), 3);
    String::from_utf8(out).unwrap().into()
}

#[test]
fn no_first_reading_shows_what_the_new_detectors_hide() {
    let readings: [fn(&Desk) -> Value; 8] = [
        |desk| desk.show("refund"),
        |desk| json!(desk.rows("")),
        |desk| exported(desk, ExportFormat::JsonLines),
        |desk| exported(desk, ExportFormat::Csv),
        |desk| json!(desk.inbox.inbox(true).unwrap()),
        |desk| json!(desk.browse.execution(&desk.browse.resolve("refund").unwrap()).unwrap()),
        |desk| json!(desk.browse.lineage(&desk.browse.resolve("refund").unwrap()).unwrap()),
        |desk| json!(desk.browse.conversations(None, &Paging { after: None, limit: 9 }).unwrap()),
    ];
    for read in readings {
        let shown = read(&upgraded()).to_string().to_lowercase();
        assert!(shown.contains("support") && !DETAILS.iter().any(|detail| shown.contains(detail)), "{shown}");
    }
}

#[test]
fn commands_that_happen_to_mask_everything_leave_no_trace() {
    let desk = upgraded();
    assert!(desk.found("xantho").is_empty() && desk.found("goes") == ["refund"]);
    DETAILS.iter().for_each(|detail| assert!(!desk.holds(detail), "{detail}"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_engine_finishes_what_was_begun_and_an_open_request_is_still_sent_as_it_was_asked() {
    let desk = upgraded();
    desk.show("child");
    assert!(queued(&desk) > 1 && desk.holds("xantho"));
    let Desk { console, dir } = desk;
    drop(console);

    let window = Window::on(dir, Scripted::default()).await;
    until("the old text to be gone", || queued(&window) == 0 && !DETAILS.iter().any(|detail| window.holds(detail)))
        .await;
    assert_eq!(window.audited(), ["mask_stored ok"]);

    let asked = std::fs::read_to_string(fixture("upgrades/0.1.0-personal/parked.jsonl")).unwrap();
    let request = parked::read(asked.lines().next().unwrap().as_bytes()).unwrap();
    let row = window.inbox.requests_of(&window.browse.resolve("refund").unwrap()).unwrap().remove(0);
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Open);
    window.inbox.decide(utc(), seen(&row), approve(), false).await.unwrap();
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Decision(Decision::Verdicts(vec![Verdict::Approve])));
}

#[test]
fn a_value_that_the_release_sealed_is_still_masked_in_later_steps() {
    let desk = upgraded();
    desk.push(json!({"id": "refund", "status": "running", "steps": [{"id": "b", "output": "open blue heron 77 now"}]}));
    assert!(!desk.holds("heron") && desk.found("now") == ["refund"]);
}

#[test]
fn a_value_at_the_end_of_a_large_run_masks_its_copy_at_the_start() {
    let desk = Desk::new();
    let mut steps: Vec<_> = (0..600).map(|id| json!({"id": id.to_string(), "output": "harbourside"})).collect();
    (steps[1]["output"], steps[599]["input"]) = (json!("blue heron waits"), json!({"locker": "blue heron"}));
    desk.push(json!({"id": "large", "status": "completed", "steps": steps}));
    desk.configure(&utc(), "[[masking.rules]]\nkey = 'locker'").unwrap();
    assert_eq!(desk.maintenance.mask_stored(&utc(), |_| {}).unwrap().executions, 1);
    assert!(!desk.holds("heron") && desk.found("waits") == ["large"]);
}

#[test]
fn an_upgrade_that_cannot_be_queued_does_not_keep_the_data_in() {
    let desk = upgraded();
    assert_eq!(desk.sql().execute("UPDATE meta SET value = 'damaged' WHERE key = 'masking_version'", []), Ok(1));
    let Desk { console, dir } = desk;
    drop(console);
    exported(&Desk { console: Console::open(options(dir.path())).unwrap(), dir }, ExportFormat::JsonLines);
}

#[test]
fn a_source_that_is_named_like_a_person_keeps_its_name() {
    let desk = Desk::new();
    let run = json!({"id": "run", "status": "completed", "input": {"customer_name": "Marie Curie"}});
    desk.ingest.push_executions(run.to_string().as_bytes(), Some("Marie Curie")).unwrap();
    assert_eq!(desk.maintenance.mask_stored(&utc(), |_| {}).unwrap().executions, 0);
    assert_eq!(desk.found("source:\"Marie Curie\""), ["run"]);
}
