//! Checks a right, and records the attempt, in the transaction that acts on it.

use std::sync::Arc;

use watchdesk_model::audit::Action;
use watchdesk_model::{ExecutionId, Role};
use watchdesk_privacy::Keyring;
use watchdesk_store::{Error as StoreError, NewAuditEntry, Reader, Store, Writer};

use super::reveal::execution_of;
use super::{Caller, SignedIn, actor};
use crate::{Error, Result};

/// The one place where a role is checked.
#[derive(Clone)]
pub struct Rights {
    pub(crate) store: Arc<Store>,
}

/// Why `who` may not do `what`, if that is so.
fn objection(reader: &Reader, who: &Caller, needs: Role, what: &str) -> Result<Option<String>> {
    let needed = if needs == Role::Investigator { "investigator or admin".to_owned() } else { needs.to_string() };
    Ok(match who.name().zip(who.role(reader)?) {
        Some((_, role)) if role >= needs => None,
        Some((name, role)) => Some(format!("{what} needs the role {needed}, and {name} is an {role}")),
        None if reader.is_set_up()? => Some(format!("{what} needs the role {needed}; sign in first")),
        None => Some(format!("{what} needs the role {needed}, and no account exists yet; set up the first admin")),
    })
}

/// A right that is asked for, with what the audit log should say of it.
pub(crate) struct PermissionCheck<'a> {
    pub who: &'a Caller,
    pub needs: Role,
    /// As the subject of a sentence: "Erasing".
    pub what: &'a str,
    pub entry: NewAuditEntry,
}

impl<'a> PermissionCheck<'a> {
    pub fn new(who: &'a Caller, needs: Role, what: &'a str, action: Action) -> Self {
        Self { who, needs, what, entry: NewAuditEntry::new("", action) }
    }
}

impl Rights {
    /// Until the first admin is set up there are no roles, and the OS user passes.
    pub fn admits(&self, who: &Caller, needs: Role) -> Result<bool> {
        self.store.read(|reader| Ok(!reader.is_set_up()? || who.role(reader)? >= Some(needs)))
    }

    /// Records that a command was not admitted, and says why. `about` is the execution or request that it named.
    pub fn refuse(
        &self,
        who: &Caller,
        (needs, action): (Role, Action),
        command: &str,
        about: Option<ExecutionId>,
    ) -> Result<Error> {
        self.store.write(|writer| {
            let entry = NewAuditEntry::new(&actor(writer, who)?, action).about(format!("the command {command}"));
            let execution = about.map(|id| execution_of(writer, id)).transpose()?.flatten();
            writer.audit(NewAuditEntry { execution, ..entry.refused() })?;
            Ok(Error::Refused(objection(writer, who, needs, "this")?.unwrap_or_else(|| "try again".to_owned())))
        })
    }

    /// Checks the right and does `work` in one transaction. A refusal is recorded here; `work` records the rest.
    pub(crate) fn with_right<T>(
        &self,
        check: PermissionCheck,
        work: impl FnOnce(&Writer, &SignedIn, NewAuditEntry) -> Result<T>,
    ) -> Result<T> {
        let who = check.who.account.as_deref();
        self.checked(check, false, |writer, entry| {
            work(writer, who.ok_or_else(|| Error::Refused("sign in first".to_owned()))?, entry)
        })
    }

    /// The keys of someone who has the right, for reading that takes too long for a transaction. It allows no write.
    pub(crate) fn keys_of(&self, check: PermissionCheck) -> Result<Keyring> {
        self.with_right(check, |writer, who, _| who.keys(writer))
    }

    /// [`Self::with_right`] for what the OS user may do until the first admin is set up.
    pub(crate) fn with_right_once_set_up<T>(
        &self,
        check: PermissionCheck,
        work: impl FnOnce(&Writer, NewAuditEntry) -> Result<T>,
    ) -> Result<T> {
        self.checked(check, true, work)
    }

    fn checked<T>(
        &self,
        check: PermissionCheck,
        open_at_first: bool,
        work: impl FnOnce(&Writer, NewAuditEntry) -> Result<T>,
    ) -> Result<T> {
        let PermissionCheck { who, needs, what, entry } = check;
        self.store.write(|writer| {
            let entry = NewAuditEntry { actor: actor(writer, who)?, ..entry };
            match objection(writer, who, needs, what)? {
                Some(objection) if !open_at_first || writer.is_set_up()? => {
                    writer.audit(entry.refused())?;
                    Ok(Err(Error::Refused(objection)))
                }
                _ => work(writer, entry).map(Ok),
            }
        })?
    }

    /// Records an export or a backup before it is written. A damaged or full database takes no entry, and getting
    /// its data out is then the one thing that must still work.
    pub(crate) fn record_copy(&self, by: &Caller, entry: NewAuditEntry) -> Result<()> {
        let record = |writer: &Writer| Ok(writer.audit(NewAuditEntry { actor: actor(writer, by)?, ..entry })?);
        match self.store.write(record) {
            Err(Error::Store(error @ (StoreError::Damaged(_) | StoreError::DiskFull | StoreError::Unwritable))) => {
                tracing::warn!(%error, "an export or a backup could not be audited");
                Ok(())
            }
            recorded => recorded,
        }
    }
}
