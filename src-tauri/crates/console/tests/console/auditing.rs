use watchdesk_model::Role;
use watchdesk_model::audit::{Action, AuditFilter};

use crate::people::failure;
use crate::support::{Desk, utc};

/// Five entries, in a log that can be edited.
fn desk() -> Desk {
    let (desk, ada) = Desk::with_admin();
    for _ in 0..4 {
        desk.read(&ada, "r1", "/input/to").unwrap();
    }
    assert!(desk.sql().execute("UPDATE audit SET actor = 'eve'", []).is_err());
    assert!(desk.sql().execute("DELETE FROM audit", []).is_err());
    desk.edit("DROP TRIGGER audit_is_not_changed; DROP TRIGGER audit_is_not_cut");
    desk
}

#[test]
fn any_edited_or_removed_entry_breaks_the_chain() {
    let desk = desk();
    desk.edit("CREATE TABLE sound AS SELECT * FROM audit");
    let texts = ["actor", "action", "outcome", "reason", "execution_id", "value_id", "detail", "hash"];
    let edits = texts.map(|column| format!("UPDATE audit SET {column} = 'x'"));
    let others = ["UPDATE audit SET at = at + 1", "UPDATE audit SET seq = seq + 9", "DELETE FROM audit"];
    for change in edits.iter().map(String::as_str).chain(others) {
        for (rows, sound) in [("seq = 1", 0), ("seq = 3", 2), ("seq = 5", 4), ("true", 0)] {
            desk.edit(&format!("{change} WHERE {rows}"));
            let checked = desk.audit.verify_audit(None).unwrap();
            assert!(checked.fault.is_some() && checked.entries == sound, "{change} WHERE {rows}: {checked:?}");
            desk.edit("DELETE FROM audit; INSERT INTO audit SELECT * FROM sound");
        }
    }
    let checked = desk.audit.verify_audit(None).unwrap();
    assert_eq!((checked.entries, checked.fault), (5, None));
}

#[test]
fn later_entries_do_not_heal_a_cut() {
    for cut in ["DELETE FROM audit WHERE seq = 5", "DELETE FROM audit; DELETE FROM meta WHERE key = 'audit_head'"] {
        let desk = desk();
        desk.edit(cut);
        desk.person("ada");
        assert!(desk.audit.verify_audit(None).unwrap().fault.is_some(), "{cut}");
    }
}

#[test]
fn only_a_head_noted_elsewhere_shows_a_careful_cut() {
    let desk = desk();
    let head = desk.audit.verify_audit(None).unwrap().head;
    desk.person("ada");
    assert_eq!(desk.audit.verify_audit(head.as_deref()).unwrap().fault, None);

    desk.edit(
        "DELETE FROM audit WHERE seq > 3;
         UPDATE meta SET value = (SELECT json_array(seq, hash) FROM audit WHERE seq = 3) WHERE key = 'audit_head'",
    );

    assert_eq!(desk.audit.verify_audit(None).unwrap().fault, None);
    assert!(desk.audit.verify_audit(head.as_deref()).unwrap().fault.unwrap().contains("rewritten or cut"));
}

#[test]
fn the_log_is_filtered_and_paged() {
    let (desk, ada) = Desk::with_admin();
    desk.read(&desk.hire(&ada, "ivy", Role::Investigator), "r1", "/input/to").unwrap();
    let text = |text: &str| Some(text.to_owned());
    let all = AuditFilter::default;
    for (filter, wanted) in [
        (AuditFilter { actor: text("IVY"), ..all() }, &[3, 4][..]),
        (AuditFilter { action: Some(Action::UserAdd), ..all() }, &[2]),
        (AuditFilter { execution: text("r1"), ..all() }, &[4]),
        (AuditFilter { since: text("1d"), ..all() }, &[1, 2, 3, 4]),
        (AuditFilter { until: text("2020-01-01"), ..all() }, &[]),
    ] {
        let entries = desk.audit.audit_entries(&utc(), &filter).unwrap();
        assert_eq!(entries.iter().map(|entry| entry.seq).collect::<Vec<_>>(), wanted, "{filter:?}");
    }
    assert!(
        failure(desk.audit.audit_entries(&utc(), &AuditFilter { since: text("soon"), ..all() }))
            .contains("`since` takes")
    );

    let first = desk.audit.audit_page(&utc(), &all(), None, 3).unwrap();
    let second = desk.audit.audit_page(&utc(), &all(), first.next, 3).unwrap();
    assert_eq!((first.entries[0].seq, second.entries[0].seq, second.next), (4, 1, None));
    assert_eq!(first.actors, ["ada", "ivy"]);
}
