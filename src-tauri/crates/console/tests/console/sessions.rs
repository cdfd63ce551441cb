//! Nothing about a person is kept in the console.

use secrecy::ExposeSecret;
use serde_json::json;
use watchdesk_console::Session;
use watchdesk_model::Role;
use watchdesk_model::query::Clock;

use crate::people::{EMAIL, assert_refused, passphrase};
use crate::support::{Desk, utc};

#[test]
fn two_people_with_different_roles_and_zones_work_at_once() {
    let (desk, ada) = Desk::with_admin();
    desk.push(json!({"id": "late", "status": "completed", "started_at": "2026-03-10T23:00:00Z"}));
    let [ivy, oli] = [("ivy", Role::Investigator), ("oli", Role::Operator)].map(|(name, role)| {
        let session = Session::default();
        desk.access.add_user(Some(&ada), name, role, &passphrase(name)).unwrap();
        desk.access.sign_in(&session, name, &passphrase(name)).unwrap();
        session
    });
    let email = desk.value_id("r1", "/input/to");
    let by_the_tenth = |zone| desk.browse.count("until:2026-03-10", Clock { zone, ..utc() }).unwrap();
    std::thread::scope(|both| {
        both.spawn(|| {
            assert_eq!(desk.reveals.reveal_on_screen(&ivy, &email, "ticket").unwrap().expose_secret(), EMAIL);
            assert_eq!(by_the_tenth(chrono_tz::UTC), 1);
        });
        both.spawn(|| {
            assert_refused(desk.reveals.reveal_on_screen(&oli, &email, "ticket"), "investigator");
            assert_eq!(by_the_tenth(chrono_tz::Pacific::Auckland), 0);
        });
    });
    assert_refused(desk.reveals.copy_revealed(&oli), "no value");
    desk.access.lock(&oli).unwrap();
    assert_eq!(desk.reveals.copy_revealed(&ivy).unwrap().expose_secret(), EMAIL);
    assert_eq!(desk.audited_as("lock"), ["oli ok"]);
}
