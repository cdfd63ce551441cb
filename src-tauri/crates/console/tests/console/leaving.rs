//! Whoever leaves opens nothing that is sealed afterwards, and whoever stays loses nothing.

use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tempfile::TempDir;
use watchdesk_console::view::EraseTarget;
use watchdesk_console::{Caller, Console};
use watchdesk_model::{Execution, Role, Status, Step};
use watchdesk_privacy::{DataKey, HolderKey, Keyring, Place};
use watchdesk_store::{Error, Sealed, Store};

use crate::people::{EMAIL, KEY, assert_refused, failure, passphrase, run};
use crate::support::{Desk, fixture, options, span, utc};

const LATER_EMAIL: &str = "later.one@example.org";
const LATER_KEY: &str = "sk-test-FAKE2222cccc3333dddd";

/// A backup, read with someone's own code.
struct Snapshot {
    store: Store,
    file: PathBuf,
    _folder: TempDir,
}

impl Snapshot {
    fn of(desk: &Desk) -> Self {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("copy.db");
        desk.back_up(&utc(), &file).unwrap();
        Self { store: Store::open(&file).unwrap(), file, _folder: folder }
    }

    fn account_key(&self, name: &str) -> HolderKey {
        let record = self.store.read(|reader| reader.account(name)).unwrap().unwrap();
        record.holder.unlock(name, &passphrase(name)).unwrap()
    }

    fn recovery_key(&self, code: &SecretString) -> HolderKey {
        let recovery = self.store.read(|reader| reader.recovery()).unwrap().unwrap();
        recovery.holder.unlock(":recovery", &code.expose_secret().replace('-', "").into()).unwrap()
    }

    /// Every value here that `own` opens, by any grant and any retired key in this copy or in `old`.
    fn opened(&self, own: &HolderKey, old: &Self) -> Vec<String> {
        let (mut holders, mut retired) = (Vec::new(), Vec::new());
        for copy in [old, self] {
            let read = copy.store.read(|reader| {
                holders.extend(reader.account_records()?.into_iter().map(|record| record.holder));
                holders.extend(reader.recovery()?.map(|recovery| recovery.holder));
                retired.extend(reader.retired_keys()?);
                Ok::<_, Error>(())
            });
            read.unwrap();
        }
        let rings: Vec<Keyring> = holders.iter().map(|holder| holder.keys(own).with_retired(&retired)).collect();
        let open = |Sealed { owner, mask, key, ciphertext }: &Sealed| {
            // Without its tag, so that every key is really tried.
            let key = DataKey { id: key.id, sealed: key.sealed[..80].to_vec() };
            let value =
                rings.iter().find_map(|ring| ring.open(Place { execution: owner, mask }, &key, ciphertext).ok());
            value.map(|value| value.expose_secret().to_owned())
        };
        let mut values = self.store.read(|reader| reader.look_at_sealed(open)).unwrap();
        values.sort();
        values
    }
}

fn push_later(desk: &Desk) {
    desk.push(run("later", json!({"to": LATER_EMAIL, "with": LATER_KEY})));
}

fn assert_opens_all(desk: &Desk, admin: &Caller, old_run: &str) {
    let read = |run| ["/input/to", "/input/with"].map(|path| desk.read(admin, run, path).unwrap());
    assert_eq!([read(old_run), read("later")], [[EMAIL, KEY], [LATER_EMAIL, LATER_KEY]]);
}

fn exposed(desk: &Desk) -> Vec<String> {
    desk.access.access(&utc()).unwrap().exposed_accounts
}

fn replacements(desk: &Desk) -> Vec<String> {
    let entries = desk.log().into_iter().filter(|entry| entry.action == "replace_keys");
    entries.map(|entry| format!("{}: {}", entry.actor, entry.detail.unwrap())).collect()
}

fn gate_call(id: &str, input: Value) -> Execution {
    let step = Step { id: id.to_owned(), status: Status::Completed, input: Some(input), ..Step::default() };
    Execution { id: "connection".to_owned(), status: Status::Running, steps: vec![step], ..Execution::default() }
}

#[test]
fn a_removed_admin_opens_nothing_that_a_running_engine_or_gate_seals_afterwards() {
    let (desk, ada) = Desk::with_admin();
    let code = desk.access.new_recovery_code(&ada).unwrap();
    let ivy = desk.hire(&ada, "ivy", Role::Investigator);
    desk.access.add_user(&ada, "bo", Role::Admin, &passphrase("bo")).unwrap();
    let connection = desk.relay.open_connection("crm", "connection").unwrap();
    let mut journal = connection.start_journal();
    journal.append(gate_call("1", json!("early.call@example.org"))).unwrap();
    desk.push_spans("mailer", &[span(1, None, json!({"to": "early.span@example.org"}))]);
    let old = Snapshot::of(&desk);

    let command = Console::open(options(desk.dir.path())).unwrap();
    assert!(command.access.remove_user(&ada, "bo").unwrap().is_none());
    journal.append(gate_call("2", json!("later.call@example.org"))).unwrap();
    desk.push_spans("mailer", &[span(2, Some(1), json!({"to": "later.span@example.org"}))]);
    push_later(&desk);

    let later = Snapshot::of(&desk);
    let early = ["early.call@example.org", "early.span@example.org", EMAIL, KEY];
    assert_eq!(later.opened(&old.account_key("bo"), &old), early);
    assert_eq!(later.opened(&later.account_key("ada"), &later).len(), 8);
    assert_opens_all(&desk, &ada, "r1");
    assert_eq!(["r1", "later"].map(|run| desk.read(&ivy, run, "/input/to").unwrap()), [EMAIL, LATER_EMAIL]);
    assert_eq!(later.opened(&later.account_key("ivy"), &later).len(), 6);
    assert_opens_all(&desk, &desk.access.recover(code, "cy", &passphrase("cy")).unwrap().0, "r1");
    assert_eq!(replacements(&desk), ["ada", "ada", "cy"].map(|name| format!("{name}: sensitive and secret")));
}

#[test]
fn a_demoted_account_keeps_only_the_class_of_its_role_and_a_promotion_gives_all_back() {
    let (desk, ada) = Desk::with_admin();
    let bo = desk.hire(&ada, "bo", Role::Admin);
    let old = Snapshot::of(&desk);
    let own = old.account_key("bo");

    desk.access.set_role(&ada, "bo", Role::Investigator).unwrap();
    push_later(&desk);
    assert_eq!(desk.read(&bo, "later", "/input/to").unwrap(), LATER_EMAIL);
    desk.access.set_role(&ada, "bo", Role::Operator).unwrap();
    desk.push(run("last", json!("last.one@example.org")));
    assert_eq!(Snapshot::of(&desk).opened(&own, &old), [EMAIL, KEY]);

    desk.access.set_role(&ada, "bo", Role::Admin).unwrap();
    assert_opens_all(&desk, &bo, "r1");
    assert_eq!(replacements(&desk).len(), 2);
}

#[test]
fn the_code_that_a_leaver_saw_is_replaced_and_so_are_the_keys_once_a_passphrase_that_they_set_changes() {
    let (desk, ada) = Desk::with_admin();
    let seen = desk.access.new_recovery_code(&ada).unwrap();
    let ivy = desk.hire(&ada, "ivy", Role::Investigator);
    desk.access.set_passphrase(&desk.hire(&ada, "bo", Role::Admin), "bo", &passphrase("only bo")).unwrap();
    let (bo, old) = (desk.access.authenticate("bo", &passphrase("only bo")).unwrap(), Snapshot::of(&desk));
    assert_eq!(exposed(&desk), [""; 0]);

    let code = desk.access.remove_user(&bo, "ada").unwrap().unwrap();
    let between = Snapshot::of(&desk);
    // The name alone does not bring her back.
    desk.access.add_user(&bo, "ada", Role::Admin, &passphrase("her successor")).unwrap();
    assert_eq!(exposed(&desk), ["ivy"]);
    desk.access.set_passphrase(&ivy, "ivy", &passphrase("only ivy")).unwrap();
    push_later(&desk);

    let later = Snapshot::of(&desk);
    assert_eq!(later.opened(&old.recovery_key(&seen), &old), [EMAIL, KEY]);
    assert_eq!(between.opened(&old.recovery_key(&seen), &between), [""; 0]);
    assert_eq!(later.opened(&old.account_key("ivy"), &between), [EMAIL]);
    assert_eq!((exposed(&desk).len(), replacements(&desk).pop().unwrap()), (0, "ivy: sensitive".to_owned()));
    assert_opens_all(&desk, &bo, "r1");
    assert_refused(desk.access.recover(seen, "ada", &passphrase("ada")), "wrong");
    assert_opens_all(&desk, &desk.access.recover(code, "cy", &passphrase("cy")).unwrap().0, "r1");
}

#[test]
fn an_admin_who_steps_down_is_not_shown_the_new_code() {
    let (desk, ada) = Desk::with_admin();
    let seen = desk.access.new_recovery_code(&ada).unwrap();
    desk.access.confirm_recovery_code(&ada).unwrap();
    let bo = desk.hire(&ada, "bo", Role::Admin);

    assert!(desk.access.set_role(&ada, "ADA", Role::Investigator).unwrap().is_none());

    push_later(&desk);
    assert_opens_all(&desk, &bo, "r1");
    assert!(desk.access.access(&bo).unwrap().recovery_unconfirmed);
    assert_refused(desk.access.recover(seen, "ada", &passphrase("ada")), "wrong");
}

#[test]
fn the_accounts_of_the_release_get_the_new_keys_and_its_audit_log_tells_who_saw_the_code() {
    let (dir, release) = (TempDir::new().unwrap(), fixture("releases/0.1.0/data/."));
    assert!(std::process::Command::new("cp").arg("-R").arg(release).arg(dir.path()).status().unwrap().success());
    let desk = Desk { console: Console::open(options(dir.path())).unwrap(), dir };
    let (ada, old) = (desk.person("ada"), Snapshot::of(&desk));
    let bo = desk.hire(&ada, "bo", Role::Admin);
    desk.access.add_user(&bo, "cy", Role::Admin, &passphrase("cy")).unwrap();

    assert!(desk.access.remove_user(&bo, "cy").unwrap().is_none());
    push_later(&desk);
    assert_opens_all(&desk, &desk.person("ada"), "kept");
    assert!(desk.access.remove_user(&bo, "ada").unwrap().is_some());
    desk.push(run("last", json!({"to": "last.one@example.org"})));

    let ivy = desk.person("ivy");
    let read = ["kept", "later", "last"].map(|run| desk.read(&ivy, run, "/input/to").unwrap());
    assert_eq!(read, [EMAIL, LATER_EMAIL, "last.one@example.org"]);
    let opened = Snapshot::of(&desk).opened(&old.account_key("ada"), &old);
    assert!(opened.contains(&KEY.to_owned()) && !opened.contains(&read[2]), "{opened:?}");
    assert_eq!(exposed(&desk), ["bo", "ivy"]);
}

#[test]
fn a_removal_that_cannot_finish_changes_nothing_and_a_role_alone_earns_no_key() {
    let (desk, ada) = Desk::with_admin();
    for name in ["oli", "pat", "damaged"] {
        desk.access.add_user(&ada, name, Role::Operator, &passphrase(name)).unwrap();
    }
    let state = || {
        let sql = "SELECT (SELECT group_concat(holder) FROM accounts) || group_concat(value) FROM meta
                   WHERE key IN ('keys', 'retired_keys', 'recovery')";
        desk.sql().query_row(sql, [], |row| row.get::<_, String>(0)).unwrap()
    };
    let before = state();
    let fault = "CREATE TRIGGER fault BEFORE INSERT ON audit WHEN new.action = 'replace_keys'";
    desk.edit(&format!("{fault} BEGIN SELECT raise(ABORT, 'no room'); END"));
    assert!(desk.access.remove_user(&ada, "pat").is_err());
    assert_eq!(state(), before);

    let set_public = |name: &str, public: &str| {
        desk.edit(&format!(
            "UPDATE accounts SET holder = json_set(holder, '$.public', '{public}') WHERE name = '{name}'"
        ));
    };
    desk.edit("DROP TRIGGER fault; UPDATE accounts SET role = 'admin' WHERE name = 'oli'");
    set_public("damaged", "no key");
    desk.access.remove_user(&ada, "pat").unwrap();
    let copy = Snapshot::of(&desk);
    assert_eq!(copy.opened(&copy.account_key("oli"), &copy), [""; 0]);

    set_public("ada", &"09".repeat(32));
    let ada = desk.person("ada");
    assert!(failure(desk.access.remove_user(&ada, "oli")).contains("damaged"));
    assert_eq!(desk.read(&ada, "r1", "/input/with").unwrap(), KEY);
}

#[test]
fn find_and_erase_reach_values_under_every_key() {
    let (desk, ada) = Desk::with_admin();
    desk.access.add_user(&ada, "bo", Role::Operator, &passphrase("bo")).unwrap();
    desk.push(run("plain", json!("the quillfeather order")));
    let in_clear = desk.reveals.find_by_value(&ada, &"quillfeather order".into(), "why").unwrap();
    desk.push(run("before", json!({"phone": "+41 44 555 01 23"})));
    desk.access.remove_user(&ada, "bo").unwrap();
    desk.push(run("after", json!({"phone": "+41 44 555 01 23"})));

    assert_eq!(desk.reveals.find_by_value(&ada, &"044 555 01 23".into(), "why").unwrap().executions, 2);
    let target = EraseTarget::Found { fingerprint: in_clear.fingerprint, executions: 1 };
    desk.maintenance.erase(&ada, &target, "why").unwrap();
    assert_eq!(desk.found(""), ["after", "before", "r1"]);
}

#[test]
fn a_restore_brings_neither_the_leaver_nor_the_old_keys_back() {
    let (desk, ada) = Desk::with_admin();
    desk.access.add_user(&ada, "bo", Role::Admin, &passphrase("bo")).unwrap();
    let old = Snapshot::of(&desk);
    desk.access.remove_user(&ada, "bo").unwrap();
    let restore = |dir: TempDir, file: &Path, kept_accounts: bool| {
        let restored =
            Console::restore(options(dir.path()), Some(file), true, Some(("ada", &passphrase("ada")))).unwrap();
        assert_eq!(restored.kept_accounts, kept_accounts);
        Desk { console: restored.console, dir }
    };

    let Desk { console, dir } = desk;
    drop(console);
    let desk = restore(dir, &old.file, true);

    push_later(&desk);
    assert_refused(desk.access.authenticate("bo", &passphrase("bo")), "no account");
    let later = Snapshot::of(&desk);
    assert_eq!(later.opened(&old.account_key("bo"), &old), [EMAIL, KEY]);
    assert_opens_all(&desk, &desk.person("ada"), "r1");
    let elsewhere = restore(TempDir::new().unwrap(), &later.file, false);
    assert_opens_all(&elsewhere, &elsewhere.person("ada"), "r1");
}
