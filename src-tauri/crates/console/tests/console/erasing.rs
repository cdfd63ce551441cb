use chrono::TimeDelta;
use serde_json::json;
use watchdesk_console::view::{EraseTarget, Removal};
use watchdesk_console::{Console, ExportFormat, Session};
use watchdesk_model::audit::AuditFilter;
use watchdesk_model::{Preferences, Role};
use watchdesk_store::Store;

use crate::fake_platform;
use crate::people::{EMAIL, assert_refused, failure, passphrase, run};
use crate::support::{Desk, TRACE, span, utc};

fn target(console: &Console, ids: &[&str]) -> EraseTarget {
    EraseTarget::Executions { ids: ids.iter().map(|id| console.browse.resolve(id).unwrap()).collect() }
}

#[test]
fn an_erased_execution_leaves_every_file_and_the_rest_stays() {
    let (desk, ada) = Desk::with_admin();
    let words = ["zqgoneid", "zqagent", "zqsubject", "zqinput", "zqtool", "zqoutput", "zqerror", "zqmodel", "zqthread"];
    desk.push(json!({
        "id": "zqgoneid", "status": "failed", "agent": "zqagent", "subject": "zqsubject", "conversation_id": "zqthread",
        "input": {"text": "zqinput shared", "to": "gone@example.com"}, "error": "zqerror",
        "steps": [{"id": "a", "kind": "tool", "name": "zqtool", "output": "zqoutput ".repeat(5000)},
                  {"id": "b", "kind": "model", "name": "chat", "model": "zqmodel"}],
    }));
    (0..40).for_each(|n| desk.push(run(&format!("kept{n}"), json!(format!("shared word{n}")))));
    assert_eq!(desk.found("zqoutput"), ["zqgoneid"]);
    assert!(words.iter().all(|word| desk.holds(word)));
    let (id, value) = (desk.browse.resolve("zqgoneid").unwrap(), desk.value_id("zqgoneid", "/input/to"));

    let removal = desk.maintenance.erase(&ada, &target(&desk, &["zqgoneid"]), "request of gone@example.com").unwrap();

    assert_eq!(removal, Removal { executions: 1, unfinished: None });
    // The index stores a term without the start that it shares with the one before.
    for word in words.iter().map(|word| &word[1..]).chain(["gone@example.com"]) {
        assert!(!desk.holds(word), "{word}");
    }
    assert_eq!((desk.found("zqoutput").len(), desk.found("shared").len()), (0, 40));
    assert!(desk.exports.rendered(&id).is_err() && desk.reveals.reveal(&ada, &value, "why").is_err());
    assert_eq!(desk.read(&ada, "r1", "/input/to").unwrap(), EMAIL);
    let about = AuditFilter { execution: Some(id.to_string()), ..AuditFilter::default() };
    assert_eq!(desk.audit.audit_entries(&utc(), &about).unwrap()[0].action, "erase");
    assert_eq!(desk.audit.verify_audit(None).unwrap().fault, None);
    desk.edit("INSERT INTO search (search) VALUES ('integrity-check')");
}

#[test]
fn erasing_needs_an_admin_a_reason_and_an_audit_entry_and_is_all_or_nothing() {
    let (desk, ada) = Desk::with_admin();
    desk.push(run("r2", json!("text")));
    let (both, ivy) = (target(&desk, &["r1", "r2"]), desk.hire(&ada, "ivy", Role::Investigator));
    assert_refused(desk.maintenance.erase(&ivy, &both, "why"), "admin");
    assert!(failure(desk.maintenance.erase(&ada, &both, "")).contains("give a reason"));
    desk.edit("CREATE TRIGGER fault BEFORE INSERT ON audit BEGIN SELECT raise(ABORT, 'no room'); END");
    assert!(desk.maintenance.erase(&ada, &both, "why").is_err());
    desk.edit("DROP TRIGGER fault");

    desk.maintenance.erase(&ada, &target(&desk, &["r2", "r2"]), "why").unwrap();
    assert!(failure(desk.maintenance.erase(&ada, &both, "why")).contains("nothing was erased"));

    assert_eq!(desk.found(""), ["r1"]);
    assert_eq!(desk.audited_as("erase"), ["ivy refused", "ada ok"]);
}

#[test]
fn the_hits_of_a_find_are_erased_only_as_they_were_counted() {
    let (desk, ada) = Desk::with_admin();
    desk.push(run("other", json!("other@example.com")));
    let hits = || {
        let found = desk.reveals.find_by_value(&ada, &EMAIL.into(), "").unwrap();
        EraseTarget::Found { fingerprint: found.fingerprint, executions: found.executions }
    };
    let shown = hits();
    desk.push(run("r2", json!(EMAIL.to_uppercase())));
    assert!(failure(desk.maintenance.erase(&ada, &shown, "request")).contains("nothing was erased"));

    assert_eq!(desk.maintenance.erase(&ada, &hits(), "request").unwrap().executions, 2);
    assert_eq!((desk.found(""), desk.audited_as("erase").len()), (vec!["other".to_owned()], 2));
}

#[test]
fn neither_a_push_nor_an_export_brings_it_back() {
    let (desk, ada) = Desk::with_admin();
    desk.push(run(EMAIL, json!("an id that is itself masked")));
    desk.push_spans("billing", &[span(1, None, json!({}))]);
    let mut export = Vec::new();
    desk.exports.export(&utc(), "", ExportFormat::JsonLines, &mut export).unwrap();
    let ids = desk.rows("").into_iter().map(|row| row.id).collect();
    desk.maintenance.erase(&ada, &EraseTarget::Executions { ids }, "request").unwrap();

    let report = desk.ingest.push_executions(&export, None).unwrap();
    desk.push(run("r1", json!("a later snapshot")));
    desk.push(run(EMAIL, json!("a later snapshot")));
    desk.push_spans("another service", &[span(2, Some(1), json!({}))]);

    assert_eq!((report.executions, report.erased, report.rejected), (0, 3, 0));
    assert!(desk.rows("").is_empty() && !desk.holds("later snapshot") && !desk.holds(TRACE));
}

#[tokio::test]
async fn a_sync_does_not_bring_it_back() {
    let desk = fake_platform::Desk::new().await;
    desk.platform.fill(2);
    desk.platform.put("parked", "interrupted", TimeDelta::hours(1));
    desk.sync().await;
    let (ada, _) = desk.console.access.set_up("ada", &passphrase("ada")).unwrap();
    desk.console.maintenance.erase(&ada, &target(&desk.console, &["t0", "parked"]), "request").unwrap();

    desk.platform.put("t0", "error", TimeDelta::zero());
    assert_eq!((desk.sync().await, desk.count("")), (None, 1));

    desk.console.sources.remove_source(&ada, "dev", true).unwrap();
    desk.console.sources.save_source(&ada, desk.platform.draft("dev")).unwrap();
    assert_eq!((desk.sync().await, desk.count("")), (None, 1));
}

#[test]
fn deleting_a_source_s_data_needs_an_admin_and_is_audited() {
    let (desk, admin) = Desk::with_admin();
    desk.push(run("a", json!({})));
    assert_refused(desk.sources.remove_source(&utc(), "import", true), "needs the role admin");
    assert!(desk.found("").contains(&"a".to_owned()));
    desk.sources.remove_source(&admin, "import", true).unwrap();
    assert_eq!((desk.found("").len(), desk.audited_as("delete_source_data").len()), (0, 2));
}

#[test]
fn erasing_a_run_takes_the_words_of_its_pruned_copy_along() {
    let (desk, ada) = Desk::with_admin();
    let old = |output: &str| json!({"id": "old", "status": "completed", "started_at": 1_700_000_000, "output": output});
    desk.push(old("zqpelican"));
    assert_eq!(desk.found("zqpelican"), ["old"]);
    // As retention does, which compacts the index only now and then.
    let (store, before) =
        (Store::open(&desk.dir.path().join("watchdesk.db")).unwrap(), utc().clock.now.plus(-TimeDelta::days(9)));
    assert_eq!(store.write(|writer| writer.prune(&writer.aged(before, None)?, before, None)).unwrap(), 1);
    desk.push(old("again"));
    assert!(desk.holds("qpelican"));
    desk.maintenance.erase(&ada, &target(&desk, &["old"]), "why").unwrap();
    assert!(!desk.holds("qpelican"));
}

#[test]
fn a_column_goes_with_the_last_run_that_has_its_key() {
    let (desk, ada) = Desk::with_admin();
    desk.push(json!([{"id": "a", "status": "completed", "metadata": {"Zqplover": 1, "plan": "pro"}},
                     {"id": "b", "status": "completed", "metadata": {"plan": "free"}}]));
    let (session, keyed_columns) = (Session::default(), vec!["meta.Zqplover".to_owned(), "meta.plan".to_owned()]);
    let chosen = Preferences { keyed_columns, ..Preferences::default() };
    let columns = || desk.app.app_state(&session).unwrap().preferences.keyed_columns;
    desk.app.set_preferences(&session, chosen.clone()).unwrap();
    assert_eq!(columns(), chosen.keyed_columns);
    desk.maintenance.erase(&ada, &target(&desk, &["a"]), "why").unwrap();
    assert!(!desk.holds("qplover") && columns() == ["meta.plan"]);
    // From a window that has yet to hear of it.
    desk.app.set_preferences(&session, chosen).unwrap();
    assert!(!desk.holds("qplover") && columns() == ["meta.plan"]);
}
