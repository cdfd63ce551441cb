use secrecy::ExposeSecret;
use serde_json::json;
use watchdesk_console::{Console, Session};
use watchdesk_model::{Role, Timestamp};

use crate::people::{EMAIL, KEY, assert_refused, failure, passphrase, run};
use crate::support::{Desk, options, utc};

fn class_keys(desk: &Desk) -> Vec<String> {
    let files = std::fs::read_dir(desk.dir.path().join("secrets")).unwrap().map(|file| file.unwrap().path());
    let keys = files.filter(|file| file.extension().is_some_and(|ending| ending == "key"));
    keys.map(|file| std::fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn set_up_moves_the_keys_out_of_the_files_and_happens_once() {
    let session = &Session::default();
    let desk = Desk::new();
    let keys = class_keys(&desk);
    let (ada, code) = desk.access.set_up("ada", &passphrase("ada")).unwrap();
    assert_eq!(
        (
            class_keys(&desk).len(),
            desk.access.access(&desk.access.caller(session).unwrap()).unwrap().recovery_unconfirmed
        ),
        (2, true)
    );

    desk.access.confirm_recovery_code(&ada).unwrap();

    assert!(!desk.access.access(&desk.access.caller(session).unwrap()).unwrap().recovery_unconfirmed);
    for secret in [&keys[0], &keys[1], code.expose_secret(), passphrase("ada").expose_secret()] {
        assert!(!desk.holds(secret));
    }
    assert_refused(desk.access.set_up("eve", &passphrase("eve")), "already");
    desk.edit("DELETE FROM accounts");
    assert_refused(desk.access.set_up("eve", &passphrase("eve")), "already");
}

#[test]
fn a_set_up_that_stopped_before_the_code_was_shown_is_finished_by_signing_in() {
    let session = &Session::default();
    let desk = Desk::new();
    desk.push(run("r1", json!({"with": KEY})));
    desk.access.set_up("ada", &passphrase("ada")).unwrap();

    assert_eq!(desk.read(&desk.person("ada"), "r1", "/input/with").unwrap(), KEY);
    assert_eq!(
        (
            class_keys(&desk).len(),
            desk.access.access(&desk.access.caller(session).unwrap()).unwrap().recovery_unconfirmed
        ),
        (0, true)
    );
}

#[test]
fn bad_names_and_passphrases_are_refused() {
    let (desk, ada) = Desk::with_admin();
    let add = |name, passphrase: &str| failure(desk.access.add_user(&ada, name, Role::Operator, &passphrase.into()));
    for name in ["", " bo", EMAIL, "(not signed in)", "bo\u{202e}", "4111 1111 1111 1111"] {
        assert!(add(name, "long enough").contains("a name has"), "{name}");
    }
    assert!(add("ADA", "long enough").contains("exists already"));
    assert!(add("bo", "short").contains("at least 8"));
    assert_eq!(desk.access.accounts().unwrap().len(), 1);
}

#[test]
fn only_an_admin_manages_accounts() {
    let (desk, ada) = Desk::with_admin();
    let ivy = desk.hire(&ada, "ivy", Role::Investigator);
    for who in [&utc(), &ivy] {
        assert_refused(desk.access.add_user(who, "eve", Role::Admin, &passphrase("eve")), "admin");
        assert_refused(desk.access.set_role(who, "ivy", Role::Admin), "admin");
        assert_refused(desk.access.remove_user(who, "ada"), "admin");
        assert_refused(desk.access.set_passphrase(who, "ada", &passphrase("eve")), "admin");
        assert_refused(desk.access.new_recovery_code(who), "admin");
    }
    assert_eq!(desk.audited_as("user_role"), ["(not signed in) refused", "ivy refused"]);
}

#[test]
fn the_last_admin_stays() {
    let (desk, ada) = Desk::with_admin();
    desk.hire(&ada, "bo", Role::Operator);
    desk.edit("UPDATE accounts SET role = 'admin'");
    assert!(failure(desk.access.remove_user(&ada, "ADA")).contains("last admin"));
    assert!(failure(desk.access.set_role(&ada, "ada", Role::Investigator)).contains("last admin"));

    desk.access.set_role(&ada, "bo", Role::Admin).unwrap();
    desk.access.remove_user(&ada, "ada").unwrap();

    assert_eq!(desk.read(&desk.person("bo"), "r1", "/input/with").unwrap(), KEY);
}

#[test]
fn wrong_passphrases_are_audited_and_slow_the_account_down() {
    let (desk, _) = Desk::with_admin();
    let failures = || desk.sql().query_row("SELECT failures FROM accounts", [], |row| row.get::<_, u32>(0)).unwrap();
    for _ in 0..3 {
        assert_refused(desk.access.authenticate("ada", &"a wrong guess".into()), "wrong");
    }
    assert_refused(desk.access.authenticate("typed my passphrase here", &"".into()), "no account");
    assert_eq!(desk.audited_as("sign_in"), ["ada refused", "ada refused", "ada refused", "(unknown name) refused"]);
    assert!(failures() == 3 && !desk.holds("a wrong guess") && !desk.holds("typed my passphrase"));

    desk.edit(&format!("UPDATE accounts SET failures = 20, failed_at = {}", Timestamp::now().micros()));
    let restarted = Console::open(options(desk.dir.path())).unwrap();
    assert_refused(restarted.access.authenticate("ada", &passphrase("ada")), "try again in");
    assert_eq!(failures(), 20);

    desk.edit("UPDATE accounts SET failed_at = failed_at - 300 * 1000000");
    desk.person("ada");
    assert_eq!(failures(), 0);
}

#[test]
fn right_passphrases_given_at_once_do_not_lock_each_other_out() {
    let (desk, _) = Desk::with_admin();
    std::thread::scope(|threads| {
        for _ in 0..10 {
            threads.spawn(|| desk.person("ada"));
        }
    });
    assert_eq!(desk.audited_as("sign_in"), ["ada ok"; 10]);
}

#[test]
fn a_new_passphrase_keeps_the_keys_and_ends_the_old_one() {
    let session = &Session::default();
    let (desk, ada) = Desk::with_admin();
    desk.access.start_session(session, desk.hire(&ada, "ivy", Role::Investigator)).unwrap();
    assert_refused(desk.access.change_own_passphrase(session, &"a wrong guess".into(), &passphrase("second")), "wrong");
    desk.access.change_own_passphrase(session, &passphrase("ivy"), &passphrase("second")).unwrap();
    assert_eq!(desk.read(&desk.access.caller(session).unwrap(), "r1", "/input/to").unwrap(), EMAIL);
    assert!(
        failure(desk.access.reset_passphrase(&desk.access.caller(session).unwrap(), "ivy", &passphrase("third")))
            .contains("present one")
    );

    desk.access.set_passphrase(&ada, "ivy", &passphrase("third")).unwrap();

    assert!(desk.access.caller(session).unwrap().name().is_none());
    assert_refused(desk.access.authenticate("ivy", &passphrase("second")), "wrong");
    let ivy = desk.access.authenticate("ivy", &passphrase("third")).unwrap();
    assert_eq!(desk.read(&ivy, "r1", "/input/to").unwrap(), EMAIL);
    assert_refused(desk.read(&ivy, "r1", "/input/with"), "admin");
}

#[test]
fn demotion_and_removal_end_the_rights_of_an_open_session() {
    let session = &Session::default();
    let (desk, ada) = Desk::with_admin();
    let (email, key) = (desk.value_id("r1", "/input/to"), desk.value_id("r1", "/input/with"));
    desk.access.start_session(session, desk.hire(&ada, "bo", Role::Admin)).unwrap();
    let bo = desk.access.caller(session).unwrap();
    desk.reveals.reveal_on_screen(session, &key, "rotation").unwrap();
    let beside = Console::open(options(desk.dir.path())).unwrap();

    beside.access.set_role(&ada, "bo", Role::Investigator).unwrap();
    assert_refused(desk.reveals.copy_revealed(session), "admin");
    assert_refused(desk.reveals.reveal_on_screen(session, &key, "rotation"), "admin");
    assert_eq!(desk.reveals.reveal_on_screen(session, &email, "ticket").unwrap().expose_secret(), EMAIL);
    assert_eq!(
        desk.access.access(&desk.access.caller(session).unwrap()).unwrap().signed_in.unwrap().role,
        Role::Investigator
    );

    beside.access.remove_user(&ada, "bo").unwrap();
    beside.access.add_user(&ada, "bo", Role::Admin, &passphrase("another bo")).unwrap();
    assert_refused(desk.reveals.reveal_on_screen(session, &email, "ticket"), "sign in");
    assert_refused(desk.reveals.reveal(&bo, &email, "ticket"), "sign in");
    assert_eq!(desk.access.access(&desk.access.caller(session).unwrap()).unwrap().signed_in, None);
}

#[test]
fn a_removed_account_leaves_no_wrapped_key_in_the_files() {
    let (desk, ada) = Desk::with_admin();
    desk.hire(&ada, "bo", Role::Admin);
    let wrapped = "SELECT holder ->> 'wrapped' FROM accounts WHERE name = 'bo'";
    let wrapped: String = desk.sql().query_row(wrapped, [], |row| row.get(0)).unwrap();
    assert!(desk.holds(&wrapped));
    desk.access.remove_user(&ada, "bo").unwrap();
    assert!(!desk.holds(&wrapped));
}

#[tokio::test]
async fn a_session_locks_by_hand_and_when_idle() {
    let session = &Session::default();
    let (desk, ada) = Desk::with_admin();
    let id = desk.value_id("r1", "/input/to");
    desk.access.sign_in(session, "ada", &passphrase("ada")).unwrap();
    desk.reveals.reveal_on_screen(session, &id, "ticket").unwrap();
    desk.access.lock(session).unwrap();
    assert_refused(desk.reveals.copy_revealed(session), "no value");

    desk.configure(&ada, "accounts.lock_after_seconds = 1").unwrap();
    desk.access.sign_in(session, "ada", &passphrase("ada")).unwrap();
    crate::fake_platform::until("the idle lock", || desk.access.caller(session).unwrap().name().is_none()).await;

    desk.access.touch(session).unwrap();
    assert_refused(desk.reveals.reveal_on_screen(session, &id, "ticket"), "sign in");
    let locks = desk.log().into_iter().filter(|entry| entry.action == "lock");
    assert_eq!(locks.filter_map(|entry| entry.detail).collect::<Vec<_>>(), ["by hand", "idle"]);
}

#[test]
fn a_recovery_code_works_once_however_it_is_typed() {
    let (desk, ada) = Desk::with_admin();
    let replaced = desk.access.new_recovery_code(&ada).unwrap();
    let code = desk.access.new_recovery_code(&ada).unwrap();
    assert_refused(desk.access.recover(replaced, "ada", &passphrase("second")), "wrong");
    assert!(failure(desk.access.recover(code.clone(), "ada", &"short".into())).contains("at least 8"));

    let typed = code.expose_secret().to_lowercase().replace('-', " ");
    let (ada, next) = desk.access.recover(typed.into(), "ada", &passphrase("second")).unwrap();

    assert_eq!(desk.read(&ada, "r1", "/input/with").unwrap(), KEY);
    assert_refused(desk.access.authenticate("ada", &passphrase("ada")), "wrong");
    assert_refused(desk.access.recover(code, "eve", &passphrase("eve")), "wrong");
    desk.edit("DELETE FROM accounts");
    desk.access.recover(next, "bo", &passphrase("bo")).unwrap();
    assert_eq!(desk.read(&desk.person("bo"), "r1", "/input/with").unwrap(), KEY);
    assert_eq!(desk.audited_as("recover"), ["(not signed in) refused", "ada ok", "(not signed in) refused", "bo ok"]);
}
