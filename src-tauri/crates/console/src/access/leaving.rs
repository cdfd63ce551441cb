//! Replaces the class keys, so that a passphrase or a code that has been given up opens nothing that is sealed later.

use secrecy::SecretString;
use watchdesk_model::audit::Action;
use watchdesk_model::{Class, Role, Word};
use watchdesk_privacy::{Holder, KeyError, Keyring};
use watchdesk_store::{AccountRecord, NewAuditEntry, Reader, Writer};

use super::SignedIn;
use super::recovery::issue_code;
use crate::Result;

/// In place of the name of a removed account, which someone else may be given. No account can have this one.
const REMOVED: &str = ":removed";

/// Replaces the keys of `role`, and grants the new ones to all who had the old. So it comes after every other change
/// to the accounts and the recovery code. No stored value is touched.
pub(super) fn replace_keys(writer: &Writer, actor: &str, keys: &Keyring, role: Role) -> Result<()> {
    let classes: Vec<_> = Class::ALL.iter().copied().filter(|class| role >= class.needs()).collect();
    if classes.is_empty() {
        return Ok(());
    }
    for &class in &classes {
        let public = writer.public_keys()?;
        let (new, retired) = keys.replace(class, &public)?;
        writer.replace_keys(public.with(class, &new), &[retired])?;
        change_holders(writer, |_, holder| match holder.replace_key(class, &new) {
            // A damaged account must not keep a leaver in. Resetting its passphrase mends it.
            Err(KeyError::Malformed) => Ok(()),
            outcome => Ok(outcome?),
        })?;
    }
    let names: Vec<_> = classes.iter().map(|class| class.as_str()).collect();
    writer.audit(NewAuditEntry::new(actor, Action::ReplaceKeys).about(names.join(" and ")))?;
    Ok(writer.set_log_stale(true)?)
}

/// Follows the removal or demotion of an account. `keys` are those that `by` had before it.
///
/// A recovery code that was shown to someone who is no admin any more is replaced, and the new one is returned, unless
/// `by` is no admin any more either.
pub(super) fn shut_out(writer: &Writer, by: &SignedIn, keys: &Keyring) -> Result<Option<SecretString>> {
    note_who_set_passphrases(writer)?;
    let accounts = writer.account_records()?;
    change_holders(writer, |_, holder| {
        if holder.set_by.as_ref().is_some_and(|name| role_of(name, &accounts).is_none()) {
            holder.set_by = Some(REMOVED.to_owned());
        }
        Ok(())
    })?;
    let mut code = None;
    if writer.recovery()?.is_some_and(|recovery| is_exposed(&recovery.holder, Role::Admin, &accounts)) {
        let why = "replaced, since whoever was shown it is no admin any more";
        writer.audit(NewAuditEntry::new(&by.name, Action::RecoveryCode).about(why))?;
        code = Some(issue_code(writer, &by.name, keys)?);
    }
    replace_keys(writer, &by.name, keys, Role::Admin)?;
    Ok(code.filter(|_| role_of(&by.name, &accounts) == Some(Role::Admin)))
}

/// The accounts whose passphrase was set by someone who has left, or whose role is now lower than theirs. Nothing
/// tells that person from the owner, until the passphrase is changed.
pub(super) fn exposed_accounts(reader: &Reader) -> Result<Vec<String>> {
    let accounts = reader.account_records()?;
    let exposed = accounts.iter().filter(|one| is_exposed(&one.holder, one.account.role, &accounts));
    Ok(exposed.map(|one| one.account.name.clone()).collect())
}

fn is_exposed(holder: &Holder, role: Role, accounts: &[AccountRecord]) -> bool {
    holder.set_by.as_ref().is_some_and(|name| role_of(name, accounts) < Some(role))
}

fn role_of(name: &str, accounts: &[AccountRecord]) -> Option<Role> {
    accounts.iter().find(|one| one.account.name == name).map(|one| one.account.role)
}

/// Version 0.1 left that to the audit log.
fn note_who_set_passphrases(writer: &Writer) -> Result<()> {
    let mut history = None;
    change_holders(writer, |account, holder| {
        if holder.set_by.is_some() {
            return Ok(());
        }
        let entries = match &history {
            Some(entries) => entries,
            None => &*history.insert(writer.passphrase_entries()?),
        };
        let last = entries.iter().rfind(|entry| {
            let detail = entry.detail.as_deref().unwrap_or_default();
            match Action::parse(&entry.action) {
                Some(Action::SetUp | Action::Recover) => account.is_none_or(|name| name == entry.actor),
                Some(Action::UserAdd) => detail.rsplit_once(" as ").is_some_and(|(name, _)| account == Some(name)),
                Some(Action::UserPassphrase) => account == Some(detail),
                _ => account.is_none(),
            }
        });
        holder.set_by = last.map(|entry| entry.actor.clone());
        Ok(())
    })
}

/// Those of the accounts, with their names, and the recovery code's.
fn change_holders(writer: &Writer, mut change: impl FnMut(Option<&str>, &mut Holder) -> Result<()>) -> Result<()> {
    for mut record in writer.account_records()? {
        change(Some(&record.account.name), &mut record.holder)?;
        writer.put_account(&record)?;
    }
    if let Some(mut recovery) = writer.recovery()? {
        change(None, &mut recovery.holder)?;
        writer.set_recovery(&recovery)?;
    }
    Ok(())
}
