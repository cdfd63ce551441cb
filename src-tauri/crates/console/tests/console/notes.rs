//! Notes and labels: masked, found, kept and carried along like the rest of a run.

use serde_json::{Value, json};
use watchdesk_console::Input;
use watchdesk_console::view::{EraseTarget, NoteDraft, NoteView};
use watchdesk_console::{Caller, ExportFormat};
use watchdesk_model::{Execution, ExecutionId, Role, Status, Timestamp, marked};
use watchdesk_sources::Fetched;

use crate::leaks::configure;
use crate::people::{EMAIL, assert_refused, failure, run};
use crate::scripted_source::Scripted;
use crate::support::{Desk, TRACE, span, utc};

fn draft(text: &str, labels: &[&str]) -> NoteDraft {
    NoteDraft { text: text.to_owned(), labels: labels.iter().map(|label| (*label).to_owned()).collect() }
}

fn id(desk: &Desk, run: &str) -> ExecutionId {
    desk.browse.resolve(run).unwrap()
}

fn add(desk: &Desk, by: &Caller, run: &str, text: &str, labels: &[&str]) -> String {
    desk.notes.add_note(by, &id(desk, run), None, &draft(text, labels)).unwrap()
}

fn notes(desk: &Desk, run: &str) -> Vec<NoteView> {
    desk.browse.execution(&id(desk, run)).unwrap().notes
}

fn texts(desk: &Desk, run: &str) -> Vec<String> {
    let kinds = |note: NoteView| marked::render_with(&note.text, |mask| format!("<{}>", mask.kind)).into_owned();
    notes(desk, run).into_iter().map(kinds).collect()
}

fn export(desk: &Desk) -> Vec<u8> {
    let mut out = Vec::new();
    desk.exports.export(&utc(), "", ExportFormat::JsonLines, &mut out).unwrap();
    out
}

fn secretive(id: &str, secret: &str) -> Value {
    json!({"id": id, "status": "completed", "input": {"case": secret}, "classifications": {"/input/case": "sensitive"}})
}

#[test]
fn a_note_is_masked_with_the_values_of_its_run_whichever_comes_first() {
    let desk = Desk::new();
    desk.push(json!([secretive("early", "opal-finch-77"), {"id": "late", "status": "running"}]));
    for run in ["early", "late"] {
        add(&desk, &utc(), run, &format!("Told {EMAIL} about opal-finch-77"), &["opal-finch-77"]);
    }
    desk.push(secretive("late", "opal-finch-77"));
    for run in ["early", "late"] {
        assert_eq!(texts(&desk, run), ["Told <email> about <value>"]);
    }
    assert!(!desk.holds("opal-finch") && !desk.holds("mira.holt"));
}

#[test]
fn notes_are_found_by_their_words_and_labels_until_they_are_changed() {
    let desk = Desk::new();
    desk.push(json!([run("a", json!(1)), run("b", json!(2)), run("c", json!(3))]));
    let note = add(&desk, &utc(), "a", "The refund went out twice", &["Needs review", " "]);
    add(&desk, &utc(), "b", "", &["golden"]);
    let found = |query| desk.found(query).join(" ");
    let queries = ["has:note", "-has:note", "label:\"needs REVIEW\"", "\"out twice\"", "label:golden,bug", "once"];
    assert_eq!(queries.map(found), ["a b", "c", "a", "a", "b", ""]);
    assert_eq!(desk.browse.complete("label:go").unwrap()[0].label, "golden");

    desk.notes.edit_note(&utc(), &id(&desk, "a"), &note, &draft("Only once", &["bug"])).unwrap();
    assert_eq!(queries.map(found), ["a b", "c", "", "", "a b", "a"]);
    desk.notes.remove_note(&utc(), &id(&desk, "a"), &note).unwrap();
    assert_eq!(queries.map(found), ["b", "a c", "", "", "b", ""]);
    assert!(failure(desk.notes.add_note(&utc(), &id(&desk, "a"), None, &draft(" ", &[]))).contains("text or a label"));
    assert!(failure(desk.notes.add_note(&utc(), &id(&desk, "a"), Some("s"), &draft("x", &[]))).contains("no step"));
}

#[test]
fn only_its_author_or_an_admin_changes_a_note_and_an_edit_keeps_its_masks() {
    let (desk, ada) = Desk::with_admin();
    let (bo, cy, run) =
        (desk.hire(&ada, "bo", Role::Operator), desk.hire(&ada, "cy", Role::Investigator), id(&desk, "r1"));
    assert_refused(desk.notes.add_note(&utc(), &run, None, &draft("x", &[])), "sign in");
    let note = add(&desk, &bo, "r1", "Call kim@example.org", &[]);
    assert_refused(desk.notes.remove_note(&cy, &run, &note), "only bo or an admin");

    let edited = format!("{} today", marked::render(&notes(&desk, "r1")[0].text));
    desk.notes.edit_note(&ada, &run, &note, &draft(&edited, &[])).unwrap();
    let [shown] = &notes(&desk, "r1")[..] else { panic!("one note") };
    assert_eq!((shown.author.as_str(), shown.edited_by.as_deref()), ("bo", Some("ada")));
    assert_eq!(desk.read(&cy, "r1", "/notes/0/text").unwrap(), "kim@example.org");
    desk.notes.remove_note(&bo, &run, &note).unwrap();
    assert_eq!(desk.audited_as("note_remove").len(), 2);
}

#[test]
fn a_run_that_is_sent_again_keeps_its_notes_also_if_it_was_damaged() {
    let desk = Desk::new();
    desk.push(run("own", json!(1)));
    desk.push_spans("shop", &[span(2, Some(1), json!({}))]);
    for run in ["own", TRACE] {
        add(&desk, &utc(), run, "Seen", &["bug"]);
    }
    desk.push(json!({"id": "own", "status": "failed", "notes": "the sender's own"}));
    desk.push_spans("shop", &[span(1, None, json!({})), span(2, Some(1), json!({"more": 1}))]);
    assert_eq!([texts(&desk, "own"), texts(&desk, TRACE)], [["Seen"], ["Seen"]]);
    assert_eq!((desk.found("label:bug").len(), &desk.show("own")["details"]["notes"]), (2, &json!("the sender's own")));

    desk.edit("UPDATE parts SET body = x'00'");
    desk.push(run("own", json!(2)));
    desk.push_spans("shop", &[span(1, None, json!({}))]);
    assert_eq!([texts(&desk, "own"), texts(&desk, TRACE)], [["Seen"], ["Seen"]]);
}

#[test]
fn a_run_that_is_read_again_from_its_source_keeps_its_notes() {
    let dir = tempfile::TempDir::new().unwrap();
    let desk = Desk { console: Scripted::default().console(dir.path()), dir };
    let read = |status| {
        let execution = Execution { id: "r9".to_owned(), status, ..Execution::default() };
        desk.ingest.keep_fetched("platform", vec![Fetched { execution, asks: None }]).unwrap();
    };
    read(Status::Running);
    add(&desk, &utc(), "r9", "Seen", &[]);
    read(Status::Completed);
    assert_eq!(texts(&desk, "r9"), ["Seen"]);
}

#[test]
fn notes_travel_with_an_export_and_importing_twice_or_an_older_one_changes_nothing() {
    let (here, there) = (Desk::new(), Desk::new());
    here.push(run("own", json!(1)));
    here.push_spans("shop", &[span(1, None, json!({}))]);
    let note = add(&here, &utc(), "own", "First", &[]);
    let on_step = draft(&format!("Ask {EMAIL}"), &["bug"]);
    here.notes.add_note(&utc(), &id(&here, TRACE), Some("0000000000000001"), &on_step).unwrap();
    let older = export(&here);
    here.notes.edit_note(&utc(), &id(&here, "own"), &note, &draft("Second", &[])).unwrap();
    let newer = export(&here);
    for desk in [&here, &there] {
        for file in [&older, &newer, &newer, &older] {
            let saved = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&saved, file).unwrap();
            let report = desk.ingest.import(&[Input::Path(saved.path().to_owned())], None, |_| {}).unwrap();
            assert_eq!(report.rejections, []);
        }
        assert_eq!([texts(desk, "own"), texts(desk, TRACE)], [["Second"], ["Ask <email>"]]);
        assert_eq!(desk.found("label:bug"), [TRACE]);
    }
    assert_eq!(here.show(TRACE)["notes"], there.show(TRACE)["notes"]);
    assert_eq!([&here, &there].map(|desk| notes(desk, TRACE)[0].imported), [false, true]);
    assert_eq!(notes(&there, TRACE)[0].step_name.as_deref(), Some("span 1"));
    assert_eq!(export(&here), newer);
}

#[test]
fn a_later_rule_masks_notes_and_labels() {
    let desk = Desk::new();
    desk.push(run("own", json!(1)));
    desk.push_spans("shop", &[span(1, None, json!({}))]);
    for run in ["own", TRACE] {
        add(&desk, &utc(), run, "About zq-plover", &["zq-plover"]);
    }
    configure(&desk, "[[masking.rules]]\npattern = 'zq-[a-z]+'");
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    assert_eq!([texts(&desk, "own"), texts(&desk, TRACE)], [["About <value>"], ["About <value>"]]);
    assert!(!desk.holds("plover"));
}

#[test]
fn a_value_in_a_note_is_found_and_erased_and_pruning_keeps_the_rest() {
    let (desk, ada) = Desk::with_admin();
    desk.push(json!([run("a", json!(1)), run("b", json!(2))]));
    add(&desk, &ada, "a", "About zq-plover", &["zq-heron"]);
    add(&desk, &ada, "b", "", &["keep"]);
    let found = desk.reveals.find_by_value(&ada, &"zq-plover".into(), "").unwrap();
    let target = EraseTarget::Found { fingerprint: found.fingerprint, executions: 1 };
    desk.maintenance.erase(&ada, &target, "asked for").unwrap();
    assert!(!desk.holds("plover") && !desk.holds("heron"));

    let pruned = desk.maintenance.prune(&ada, Timestamp::now(), |_| {}).unwrap();
    assert_eq!((pruned.executions, pruned.annotated, desk.found("")), (1, 1, vec!["b".to_owned()]));
}

#[test]
fn a_sender_writes_no_notes_and_cannot_edit_a_persons() {
    let desk = Desk::new();
    desk.push(json!([run("a", json!(1)), run("b", json!(2))]));
    let id = add(&desk, &utc(), "a", "Mine", &[]);
    let sent = json!([{"id": id, "text": "About zq-plover", "labels": ["keep"], "author": "ada",
                       "created_at": "2026-03-10T09:00:00Z", "edited_at": "2099-01-01T00:00:00Z"}]);
    for name in ["a", "b"] {
        let mut document = run(name, json!(3));
        (document["notes"], document["classifications"]) = (sent.clone(), json!({"/notes/*/text": "sensitive"}));
        desk.push(document);
    }
    assert_eq!((texts(&desk, "a"), desk.found("has:note")), (vec!["Mine".to_owned()], vec!["a".to_owned()]));
    assert!(desk.show("b")["details"]["notes"][0]["labels"] == json!(["keep"]) && !desk.holds("plover"));
    assert_eq!(desk.maintenance.prune(&utc(), Timestamp::now(), |_| {}).unwrap().executions, 1);
}
