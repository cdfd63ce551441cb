//! A desk with accounts and one execution that holds a value of each class.

use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use watchdesk_console::{Caller, Error, Result, config_from_toml};
use watchdesk_model::Role;
use watchdesk_model::audit::{AuditEntry, AuditFilter};

use crate::support::{Desk, utc};

pub const EMAIL: &str = "mira.holt@example.com";
pub const KEY: &str = "sk-test-FAKE0000aaaa1111bbbb";

pub fn passphrase(name: &str) -> SecretString {
    format!("{name} opens the desk").into()
}

pub fn run(id: &str, input: Value) -> Value {
    json!({"id": id, "status": "completed", "input": input})
}

pub fn failure<T>(outcome: Result<T>) -> String {
    outcome.err().expect("it should have failed").to_string()
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, cause: &str) {
    match outcome.err() {
        Some(Error::Refused(message)) => assert!(message.contains(cause), "{message}"),
        other => panic!("not refused: {other:?}"),
    }
}

impl Desk {
    /// The execution `r1` is stored before the admin `ada` is set up.
    pub fn with_admin() -> (Self, Caller) {
        let desk = Self::new();
        desk.push(run("r1", json!({"to": EMAIL, "with": KEY})));
        let (ada, _) = desk.access.set_up("ada", &passphrase("ada")).unwrap();
        desk.access.confirm_recovery_code(&ada).unwrap();
        (desk, ada)
    }

    /// With the passphrase of `the backup`, which counts only until an admin exists.
    pub fn back_up(&self, by: &Caller, file: &std::path::Path) -> Result<watchdesk_console::view::Backup> {
        self.maintenance.back_up(by, file, Some(&passphrase("the backup")))
    }

    pub fn hire(&self, by: &Caller, name: &str, role: Role) -> Caller {
        self.access.add_user(by, name, role, &passphrase(name)).unwrap();
        self.person(name)
    }

    pub fn person(&self, name: &str) -> Caller {
        self.access.authenticate(name, &passphrase(name)).unwrap()
    }

    pub fn value_id(&self, execution: &str, path: &str) -> String {
        let shown = self.show(execution);
        let place = shown["protected"].as_array().unwrap().iter().find(|place| place["path"] == path);
        place.unwrap_or_else(|| panic!("{path} is not masked in {shown}"))["id"].as_str().unwrap().to_owned()
    }

    pub fn read(&self, who: &Caller, execution: &str, path: &str) -> Result<String> {
        Ok(self.reveals.reveal(who, &self.value_id(execution, path), "ticket 7")?.expose_secret().to_owned())
    }

    pub fn configure(&self, by: &Caller, toml: &str) -> Result<()> {
        self.settings.apply_config(by, config_from_toml(toml)?)
    }

    pub fn log(&self) -> Vec<AuditEntry> {
        self.audit.audit_entries(&utc(), &AuditFilter::default()).unwrap()
    }

    /// The entries of one action, as `actor outcome`.
    pub fn audited_as(&self, action: &str) -> Vec<String> {
        let entries = self.log().into_iter().filter(|entry| entry.action == action);
        entries.map(|entry| format!("{} {}", entry.actor, entry.outcome)).collect()
    }

    /// Changes the database behind the console's back.
    pub fn edit(&self, sql: &str) {
        self.sql().execute_batch(sql).unwrap();
    }
}
