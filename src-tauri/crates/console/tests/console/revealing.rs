use secrecy::ExposeSecret;
use serde_json::json;
use watchdesk_console::{Session, searches_protected};
use watchdesk_model::Role;

use crate::people::{EMAIL, KEY, assert_refused, failure, passphrase, run};
use crate::support::{Desk, utc};

#[test]
fn each_role_reveals_its_classes_and_every_attempt_is_recorded() {
    let (desk, ada) = Desk::with_admin();
    let (ivy, oli) = (desk.hire(&ada, "ivy", Role::Investigator), desk.hire(&ada, "oli", Role::Operator));

    assert_refused(desk.reveals.reveal(&utc(), &desk.value_id("r1", "/input/to"), "curious"), "sign in");
    assert_refused(desk.read(&oli, "r1", "/input/to"), "investigator or admin");
    assert_eq!(desk.read(&ivy, "r1", "/input/to").unwrap(), EMAIL);
    assert_refused(desk.read(&ivy, "r1", "/input/with"), "the role admin");
    assert_eq!(desk.read(&ada, "r1", "/input/with").unwrap(), KEY);

    assert_eq!(
        desk.audited_as("reveal"),
        ["(not signed in) refused", "oli refused", "ivy ok", "ivy refused", "ada ok"]
    );
    let last = desk.log().pop().unwrap();
    assert_eq!(last.execution_id, Some(desk.browse.resolve("r1").unwrap().to_string()));
    assert_eq!((last.value_id, last.reason), (Some(desk.value_id("r1", "/input/with")), Some("ticket 7".into())));
    assert!(!desk.holds(EMAIL) && !desk.holds(KEY));
}

#[test]
fn a_reveal_needs_an_account_a_reason_and_a_value_that_is_held() {
    let fresh = Desk::new();
    fresh.push(run("r1", json!({"to": EMAIL})));
    assert_refused(fresh.reveals.reveal(&utc(), &fresh.value_id("r1", "/input/to"), "why"), "set up the first admin");

    let (desk, ada) = Desk::with_admin();
    let id = desk.value_id("r1", "/input/to");
    assert!(failure(desk.reveals.reveal(&ada, &id, " \n")).contains("give a reason"));
    assert!(failure(desk.reveals.reveal(&ada, &id, &"x".repeat(1001))).contains("at most 1000"));
    for id in ["", "-", &id[..17], &format!("{id}0")] {
        assert!(failure(desk.reveals.reveal(&ada, id, "why")).contains("no value is held"));
    }
    assert_eq!(desk.audited_as("reveal"), [""; 0]);
}

#[test]
fn a_role_edited_by_hand_reveals_nothing_more() {
    let (desk, ada) = Desk::with_admin();
    desk.hire(&ada, "ivy", Role::Investigator);
    desk.hire(&ada, "oli", Role::Operator);
    desk.edit("UPDATE accounts SET role = 'admin'");

    assert_refused(desk.read(&desk.person("ivy"), "r1", "/input/with"), "ivy is an investigator");
    let oli = desk.person("oli");
    assert_refused(desk.read(&oli, "r1", "/input/to"), "oli is an operator");
    assert_refused(desk.access.set_role(&oli, "oli", Role::Admin), "admin");

    desk.access.set_passphrase(&ada, "oli", &passphrase("oli")).unwrap();
    assert_refused(desk.read(&desk.person("oli"), "r1", "/input/to"), "oli is an operator");
}

#[test]
fn keys_copied_from_an_admin_s_row_open_nothing_and_a_renamed_account_does_not_sign_in() {
    let (desk, ada) = Desk::with_admin();
    desk.hire(&ada, "oli", Role::Operator);
    desk.edit(
        "UPDATE accounts SET role = 'admin', holder = json_set(accounts.holder,
           '$.sensitive', ada.holder ->> 'sensitive', '$.secret', ada.holder ->> 'secret')
         FROM (SELECT holder FROM accounts WHERE name = 'ada') ada WHERE name = 'oli'",
    );
    assert_refused(desk.read(&desk.person("oli"), "r1", "/input/to"), "oli is an operator");

    desk.edit("UPDATE accounts SET name = 'bo' WHERE name = 'oli'");
    assert_refused(desk.access.authenticate("bo", &passphrase("oli")), "wrong");
}

#[test]
fn a_ciphertext_opens_only_in_its_own_place() {
    let (desk, ada) = Desk::with_admin();
    desk.push(run("r2", json!({"a": EMAIL, "b": "b@example.com", "c": "c@example.com", "d": KEY})));
    let row = |execution, path| {
        let id = desk.value_id(execution, path);
        let (execution, variant) = id.split_once('-').unwrap();
        format!("variant = '{variant}' AND execution = (SELECT key FROM executions WHERE id = '{execution}')")
    };
    let take = |to: String, from: String| {
        let from = format!("SELECT data_key, ciphertext FROM sealed_values WHERE {from}");
        desk.edit(&format!("UPDATE sealed_values SET (data_key, ciphertext) = ({from}) WHERE {to}"));
    };
    take(row("r2", "/input/a"), row("r1", "/input/to"));
    take(row("r2", "/input/b"), row("r2", "/input/c"));
    desk.edit(&format!("UPDATE sealed_values SET class = 'sensitive' WHERE {}", row("r2", "/input/d")));

    for path in ["/input/a", "/input/b", "/input/d"] {
        assert!(failure(desk.read(&ada, "r2", path)).contains("does not open"), "{path}");
        assert_eq!(desk.log().pop().unwrap().outcome, "failed");
    }
    assert_eq!(desk.read(&ada, "r2", "/input/c").unwrap(), "c@example.com");
}

#[test]
fn nothing_is_revealed_copied_or_found_if_the_audit_write_fails() {
    let session = &Session::default();
    let (desk, ada) = Desk::with_admin();
    desk.access.start_session(session, desk.person("ada")).unwrap();
    desk.reveals.reveal_on_screen(session, &desk.value_id("r1", "/input/to"), "ticket").unwrap();
    let before = desk.log();
    for fault in ["raise(ABORT, 'no room')", "raise(IGNORE)"] {
        desk.edit(&format!("CREATE TRIGGER fault BEFORE INSERT ON audit BEGIN SELECT {fault}; END"));
        assert!(desk.read(&ada, "r1", "/input/to").is_err());
        assert!(desk.reveals.copy_revealed(session,).is_err());
        assert!(desk.reveals.find_by_value(&ada, &EMAIL.into(), "").is_err());
        desk.edit("DROP TRIGGER fault");
    }
    assert_eq!(desk.log(), before);
    assert_eq!(desk.reveals.copy_revealed(session,).unwrap().expose_secret(), EMAIL);
    assert_eq!(desk.audited_as("copy"), ["ada ok"]);

    desk.reveals.hide_revealed(session);
    assert_refused(desk.reveals.copy_revealed(session), "no value");
}

#[test]
fn a_reason_is_masked() {
    let (desk, ada) = Desk::with_admin();
    let mut named = run("r2", json!({"name": "Mira Holt"}));
    named["classifications"] = json!([{"path": "/input/name", "class": "sensitive"}]);
    desk.push(named);
    desk.configure(&ada, "masking.rules = [{pattern = 'EMP-\\d+', source = 'hr'}]").unwrap();

    let reason = format!("Mira Holt (EMP-4471) wrote from {EMAIL}");
    desk.reveals.reveal(&ada, &desk.value_id("r2", "/input/name"), &reason).unwrap();

    let kept = desk.log().pop().unwrap().reason.unwrap();
    assert!(kept.matches("[masked:").count() == 3 && kept.contains(" wrote from "), "{kept}");
    assert!(!desk.holds("Mira Holt") && !desk.holds("EMP-4471") && !desk.holds(EMAIL));
}

#[test]
fn find_by_value_sees_other_spellings_and_inside_masked_sentences() {
    let (desk, ada) = Desk::with_admin();
    let ivy = desk.hire(&ada, "ivy", Role::Investigator);
    let mut hidden = run("sentence", json!({"note": format!("Write to {EMAIL} today"), "name": "Mira Holt"}));
    hidden["classifications"] = json!([{"path": "/input", "class": "sensitive"}]);
    desk.push(hidden);
    desk.push(run("prose", json!("MIRA.HOLT@Example.com paid with 4111-1111-1111-1111")));
    desk.push(run("other", json!("mira.holt@example.org")));
    let find = |value: &str| {
        let found = desk.reveals.find_by_value(&ivy, &value.into(), &format!("request about {value}")).unwrap();
        let ids = desk.found(&format!("fingerprint:{}", found.fingerprint));
        assert_eq!(found.executions, ids.len() as u64);
        ids
    };

    assert_eq!(find(" Mira.Holt@example.COM\n"), ["prose", "r1", "sentence"]);
    assert_eq!(find("4111 1111 1111 1111"), ["prose"]);
    assert_eq!(find("Mira Holt"), ["sentence"]);
    assert_eq!(find("Nobody Known"), [""; 0]);

    assert_eq!((desk.audited_as("find"), desk.audited_as("reveal").len()), (vec!["ivy ok".to_owned(); 4], 0));
    for value in [EMAIL, "4111 1111", "Mira Holt", "Nobody Known"] {
        assert!(!desk.holds(value), "{value}");
    }
    assert!(desk.found(EMAIL).is_empty() && searches_protected(EMAIL));
}

#[test]
fn an_operator_cannot_find_by_value_but_can_follow_a_mask() {
    let (desk, ada) = Desk::with_admin();
    desk.push(run("r2", json!(EMAIL)));
    assert_refused(
        desk.reveals.find_by_value(&desk.hire(&ada, "oli", Role::Operator), &EMAIL.into(), ""),
        "investigator",
    );
    assert_eq!((desk.audited_as("find"), desk.log().pop().unwrap().detail), (vec!["oli refused".to_owned()], None));

    let shown = desk.show("r2");
    assert_eq!(
        desk.found(&format!("fingerprint:{}", shown["protected"][0]["fingerprint"].as_str().unwrap())),
        ["r1", "r2"]
    );
}
