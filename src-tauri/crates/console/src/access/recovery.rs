//! The first admin, and the recovery code.

use secrecy::SecretString;
use watchdesk_model::Role;
use watchdesk_model::audit::Action;
use watchdesk_privacy::{HolderKey, KeyError, Keyring, RecoveryCode};
use watchdesk_store::{AccountRecord, NewAuditEntry, Recovery, Writer};

use super::accounts::{new_record, renewed};
use super::leaving::replace_keys;
use super::{Accounts, Caller, NOBODY, PermissionCheck, SignedIn};
use crate::{Error, Result};

/// Replaces the recovery code, and gives the new one for the account `shown_to`.
pub(super) fn issue_code(writer: &Writer, shown_to: &str, keys: &Keyring) -> Result<SecretString> {
    let code = RecoveryCode::generate();
    let mut holder = code.holder(keys)?;
    holder.set_by = Some(shown_to.to_owned());
    writer.set_recovery(&Recovery { holder, confirmed: false })?;
    writer.set_log_stale(true)?;
    Ok(code.into_text())
}

fn admin(record: AccountRecord, key: HolderKey) -> Caller {
    Caller::of(SignedIn { name: record.account.name, key, proven: Role::Admin, public: record.holder.public })
}

impl Accounts {
    /// Seals the waiting keys to the first admin and to a recovery code, in one transaction.
    ///
    /// The key files stay until [`Self::confirm_recovery_code`] or this admin's next sign-in, so a kill at any
    /// moment leaves the keys in the files, in the database, or in both.
    pub fn set_up(&self, name: &str, passphrase: &SecretString) -> Result<(Caller, SecretString)> {
        let too_late =
            || Error::Refused("the first admin is set up already; an admin can add further accounts".to_owned());
        if self.is_set_up()? {
            return Err(too_late());
        }
        let keys = self.keys.waiting_keys()?;
        let (record, key) = new_record(name, Role::Admin, passphrase, name, &keys)?;
        let code = self.store.write(|writer| {
            if writer.is_set_up()? {
                return Err(too_late());
            }
            writer.put_account(&record)?;
            writer.audit(NewAuditEntry::new(name, Action::SetUp).about(format!("{name} as the first admin")))?;
            issue_code(writer, name, &keys)
        })?;
        Ok((admin(record, key), code))
    }

    /// The code has been shown, and is written down.
    pub fn confirm_recovery_code(&self, by: &Caller) -> Result<()> {
        let check = PermissionCheck::new(by, Role::Admin, "confirming the recovery code", Action::RecoveryCode);
        let keys = self.rights.with_right(check, |writer, by, _| {
            if let Some(recovery) = writer.recovery()? {
                writer.set_recovery(&Recovery { confirmed: true, ..recovery })?;
            }
            by.keys(writer)
        })?;
        self.indexer.after_rewrite();
        self.keys.settle_key_files(&keys)
    }

    /// The old code stops working, and the keys that it opened are replaced.
    pub fn new_recovery_code(&self, by: &Caller) -> Result<SecretString> {
        self.rights.with_right(
            PermissionCheck::new(by, Role::Admin, "making a recovery code", Action::RecoveryCode),
            |writer, by, entry| {
                writer.audit(entry.about("replaced"))?;
                let keys = by.keys(writer)?;
                let code = issue_code(writer, &by.name, &keys)?;
                replace_keys(writer, &by.name, &keys, Role::Admin).map(|()| code)
            },
        )
    }

    /// Makes `name` an admin with this passphrase, whether the account exists or not. A code works once.
    pub fn recover(&self, code: SecretString, name: &str, passphrase: &SecretString) -> Result<(Caller, SecretString)> {
        self.store.write(|writer| {
            let recovery =
                writer.recovery()?.ok_or_else(|| Error::Invalid("no admin has been set up yet".to_owned()))?;
            let keys = match RecoveryCode::typed(code).unlock(&recovery.holder) {
                Ok(keys) if keys.role(&writer.public_keys()?) == Role::Admin => keys,
                Ok(_) | Err(KeyError::WrongPassphrase) => {
                    writer.audit(NewAuditEntry::new(NOBODY, Action::Recover).about("wrong code").refused())?;
                    return Ok(Err(Error::Refused("the recovery code is wrong".to_owned())));
                }
                Err(error) => return Err(Error::from(error)),
            };
            let (record, key) = match writer.account(name)? {
                Some(old) => renewed(&old.account, Role::Admin, passphrase, &old.account.name, &keys)?,
                None => new_record(name, Role::Admin, passphrase, name, &keys)?,
            };
            let name = &record.account.name;
            writer.put_account(&record)?;
            writer.audit(
                NewAuditEntry::new(name, Action::Recover).about(format!("{name} as admin, with a new recovery code")),
            )?;
            let code = issue_code(writer, name, &keys)?;
            replace_keys(writer, name, &keys, Role::Admin)?;
            Ok(Ok((admin(record, key), code)))
        })?
    }
}
