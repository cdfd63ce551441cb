//! Finding a value in its other spellings and in clear, and erasing all that was found.

use serde_json::{Value, json};
use watchdesk_console::Caller;
use watchdesk_console::view::{EraseTarget, Found, Holding, RecordKind};
use watchdesk_model::Role;

use crate::people::run;
use crate::scripted_source::{approval, parked};
use crate::support::{Desk, utc};

/// Only what a run classifies is masked, whatever the detectors know.
fn desk() -> (Desk, Caller) {
    let (desk, ada) = Desk::with_admin();
    desk.configure(&ada, "masking.disabled_detectors = ['person', 'phone']").unwrap();
    (desk, ada)
}

fn masked(id: &str, input: Value) -> Value {
    json!({"id": id, "status": "completed", "input": input, "classifications": {"/input": "sensitive"}})
}

fn find(desk: &Desk, who: &Caller, value: &str) -> Found {
    desk.reveals.find_by_value(who, &value.into(), "").unwrap()
}

fn listed(found: &Found, holding: Holding) -> Vec<&str> {
    let runs = found.holders.runs.iter().filter(|run| run.holding == holding);
    let mut ids: Vec<_> = runs.map(|run| run.summary.external_id.as_str()).collect();
    ids.sort();
    ids
}

fn erase(desk: &Desk, ada: &Caller, found: &Found) {
    let target = EraseTarget::Found { fingerprint: found.fingerprint.clone(), executions: found.executions };
    assert_eq!(desk.maintenance.preview_erase(ada, &target).unwrap(), found.holders);
    assert_eq!(desk.maintenance.erase(ada, &target, "asked by ZOË QUARLE").unwrap().unfinished, None);
}

fn save_view(desk: &Desk, name: &str, query: &str) {
    let view = json!({"name": name, "query": query, "sort": "time", "ascending": false, "notify": false});
    desk.saved_views.save_view(&utc(), serde_json::from_value(view).unwrap(), None).unwrap();
}

#[test]
fn a_name_is_found_and_erased_wherever_and_however_it_stands() {
    let (desk, ada) = desk();
    desk.push(masked("plain", json!("Zoë Quarle")));
    desk.push(masked("upper", json!("ZOË QUARLE")));
    desk.push(masked("sentence", json!("A letter to Zoe\u{308} Quarle, unpaid")));
    desk.push(masked("fields", json!({"first_name": "Zoë", "last_name": "Quarle"})));
    desk.push(run("clear", json!({"history": ["filler ".repeat(2000), r#"{"to": "zo\u00eb quarle"}"#]})));
    desk.push(masked("longer", json!("Zoë Quarles")));
    desk.push(masked(
        "two",
        json!([{"first_name": "Zoë", "last_name": "Ott"}, {"first_name": "Al", "last_name": "Quarle"}]),
    ));
    desk.push(masked("similar", json!("Zoë Quarle-Ott")));
    desk.inbox.park(&parked(approval("call", &[("notify", json!({"text": "Ring Zoë Quarle."}))]))).unwrap();
    let fingerprint = find(&desk, &ada, "ZOË QUARLE").fingerprint;
    save_view(&desk, "Complaints", "\"zoë quarle\"");
    save_view(&desk, "Hers", &format!("fingerprint:{}", &fingerprint[..6]));
    save_view(&desk, "Failed", "status:failed");

    let found = find(&desk, &desk.hire(&ada, "ivy", Role::Investigator), "zoe\u{308}  quarle");

    assert_eq!(listed(&found, Holding::Masked), ["fields", "plain", "sentence", "upper"]);
    assert_eq!((listed(&found, Holding::InClear), listed(&found, Holding::Similar)), (vec!["clear"], vec!["similar"]));
    let kinds: Vec<_> = found.holders.records_to_erase().map(|record| record.kind).collect();
    assert_eq!(kinds, [RecordKind::Request, RecordKind::SavedView, RecordKind::SavedView]);
    erase(&desk, &ada, &found);
    assert_eq!(desk.found(""), ["longer", "r1", "similar", "two"]);
    assert_eq!(desk.saved_views.saved_views().unwrap().len(), 1);
    assert!(!desk.holds("uarle") && !desk.holds(&fingerprint));
}

#[test]
fn a_note_on_a_problem_is_found_and_erased_and_the_verdict_stays() {
    let (desk, ada) = desk();
    desk.push(json!({"id": "broken", "status": "failed", "error": "Out of paper"}));
    let problem = || desk.problems.list(&utc(), "status:failed", 1).unwrap().problems.remove(0);
    desk.problems.ignore(&ada, &problem().id, "Only Zoë Quarle prints").unwrap();
    let found = find(&desk, &desk.hire(&ada, "ivy", Role::Investigator), "ZOË QUARLE");
    assert_eq!(Vec::from_iter(found.holders.records_to_erase().map(|record| record.kind)), [RecordKind::ProblemNote]);
    erase(&desk, &ada, &found);
    assert_eq!(problem().verdict.unwrap().note, "");
}

#[test]
fn a_value_that_is_only_in_clear_is_erased_by_the_fingerprint_of_its_find() {
    let (desk, ada) = desk();
    desk.push(run("clear", json!("from Zoë Quarle")));
    let found = find(&desk, &desk.hire(&ada, "ivy", Role::Investigator), "ZOË QUARLE");
    erase(&desk, &ada, &found);
    assert!(desk.found("") == ["r1"] && !desk.holds("uarle") && !desk.holds(&found.fingerprint));
}

#[test]
fn a_national_number_is_found_from_abroad_unless_two_countries_have_it() {
    let (desk, ada) = desk();
    desk.push(masked("abroad", json!("+41 44 555 01 23")));
    assert_eq!(listed(&find(&desk, &ada, "044 555 01 23"), Holding::Masked), ["abroad"]);
    desk.push(masked("home", json!("044/555 01 23")));
    desk.push(masked("stranger", json!("+49 44 555 01 23")));
    assert_eq!(listed(&find(&desk, &ada, "044 555 01 23"), Holding::Similar), ["abroad", "stranger"]);
    erase(&desk, &ada, &find(&desk, &ada, "+41445550123"));
    assert_eq!(desk.found(""), ["r1", "stranger"]);
}

#[test]
fn a_password_in_another_case_is_another_password() {
    let (desk, ada) = desk();
    desk.push(run("one", json!({"password": "Hunter22x"})));
    desk.push(run("other", json!({"password": "hunter22x"})));
    assert_eq!(listed(&find(&desk, &ada, "Hunter22x"), Holding::Masked), ["one"]);
}

#[test]
fn the_same_run_under_another_source_goes_too_and_stays_out() {
    let (desk, ada) = desk();
    let push = |source: &str, input: &str| {
        let run = json!({"id": "7", "status": "completed", "started_at": "2026-03-10T09:00:00Z", "input": input});
        desk.ingest.push_executions(run.to_string().as_bytes(), Some(source)).unwrap().erased
    };
    assert_eq!(push("a", "zqhers") + push("b", "zqhers") + push("c", "a stranger's"), 0);
    let target = EraseTarget::Executions { ids: vec![desk.rows("source:a")[0].id.clone()] };
    let mut shown: Vec<_> = desk.maintenance.preview_erase(&ada, &target).unwrap().runs;
    shown.sort_by_key(|run| run.summary.source.clone());
    assert_eq!(
        shown.iter().map(|run| run.holding).collect::<Vec<_>>(),
        [Holding::Chosen, Holding::SameRun, Holding::Similar]
    );

    assert_eq!(desk.maintenance.erase(&ada, &target, "request").unwrap().executions, 2);

    assert_eq!((push("d", "zqhers"), push("e", "another stranger's")), (1, 0));
    assert!(desk.found("") == ["7", "7", "r1"] && !desk.holds("qhers"));
}
