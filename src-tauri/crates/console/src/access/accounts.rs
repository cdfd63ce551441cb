//! Adding, changing and removing accounts.

use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::audit::Action;
use watchdesk_model::{Account, Role, Timestamp};
use watchdesk_privacy::{Holder, HolderKey, Keyring, detect};
use watchdesk_store::{AccountRecord, NewAuditEntry, Writer};

use super::leaving::{replace_keys, shut_out};
use super::{Accounts, Caller, PermissionCheck, Session, SignedIn};
use crate::{Error, Result};

const SHORTEST_PASSPHRASE: usize = 8;
const LONGEST_NAME: usize = 64;

/// A name goes into the audit log as typed, so it must be harmless.
fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || " ._-'".contains(c)) && detect::is_harmless_name(name);
    let fits = name.starts_with(char::is_alphanumeric) && !name.ends_with(' ') && name.chars().count() <= LONGEST_NAME;
    (is_plain && fits).then_some(()).ok_or_else(|| {
        Error::Invalid(format!(
            "a name has up to {LONGEST_NAME} letters, digits, spaces, dots and dashes. It cannot be an e-mail address, \
             because the audit log shows it in clear"
        ))
    })
}

pub(crate) fn check_passphrase(passphrase: &SecretString) -> Result<()> {
    if passphrase.expose_secret().chars().count() < SHORTEST_PASSPHRASE {
        return Err(Error::Invalid(format!("a passphrase needs at least {SHORTEST_PASSPHRASE} characters")));
    }
    Ok(())
}

/// An account with a new key pair, under a passphrase that `set_by` has typed.
pub(super) fn new_record(
    name: &str,
    role: Role,
    passphrase: &SecretString,
    set_by: &str,
    keys: &Keyring,
) -> Result<(AccountRecord, HolderKey)> {
    check_name(name)?;
    check_passphrase(passphrase)?;
    let account = Account { name: name.to_owned(), role, created_at: Timestamp::now() };
    let (mut holder, key) = Holder::new(name, passphrase, role, keys)?;
    holder.set_by = Some(set_by.to_owned());
    Ok((AccountRecord { account, holder, failures: 0, failed_at: None }, key))
}

/// The same account under a new passphrase, with the keys of `role`.
pub(super) fn renewed(
    old: &Account,
    role: Role,
    passphrase: &SecretString,
    set_by: &str,
    keys: &Keyring,
) -> Result<(AccountRecord, HolderKey)> {
    let (record, key) = new_record(&old.name, role, passphrase, set_by, keys)?;
    Ok((AccountRecord { account: Account { role, ..old.clone() }, ..record }, key))
}

fn existing(writer: &Writer, name: &str) -> Result<AccountRecord> {
    writer.account(name)?.ok_or_else(|| Error::NotFound("no account has this name".to_owned()))
}

/// An account that is an admin by its role alone could not manage anything, so it does not count.
fn keep_an_admin(writer: &Writer, leaving: &Account) -> Result<()> {
    for other in writer.accounts()?.iter().filter(|other| other.role == Role::Admin && other.name != leaving.name) {
        if existing(writer, &other.name)?.holder.granted_role() == Role::Admin {
            return Ok(());
        }
    }
    Err(Error::Invalid(format!("{} is the last admin; make someone else an admin first", leaving.name)))
}

/// New keys that were sealed to a damaged public key would be lost, and every value with them.
fn keep_own_keys(writer: &Writer, by: &SignedIn) -> Result<()> {
    let Some(own) = writer.account(&by.name)?.filter(|own| own.holder.public == by.public) else { return Ok(()) };
    if own.holder.keys(&by.key).role(&writer.public_keys()?) < own.account.role.min(by.proven) {
        let name = &by.name;
        return Err(Error::Invalid(format!("the account {name} is damaged; change its passphrase, which mends it")));
    }
    Ok(())
}

fn managing(who: &Caller, action: Action) -> PermissionCheck<'_> {
    PermissionCheck::new(who, Role::Admin, "managing accounts", action)
}

impl Accounts {
    pub fn accounts(&self) -> Result<Vec<Account>> {
        Ok(self.store.read(|reader| reader.accounts())?)
    }

    pub fn is_set_up(&self) -> Result<bool> {
        Ok(self.store.read(|reader| reader.is_set_up())?)
    }

    pub fn add_user(&self, by: &Caller, name: &str, role: Role, passphrase: &SecretString) -> Result<()> {
        self.rights.with_right(managing(by, Action::UserAdd), |writer, by, entry| {
            if let Some(taken) = writer.account(name)? {
                return Err(Error::Invalid(format!("an account called {} exists already", taken.account.name)));
            }
            writer.put_account(&new_record(name, role, passphrase, &by.name, &by.keys(writer)?)?.0)?;
            Ok(writer.audit(entry.about(format!("{name} as {role}")))?)
        })
    }

    /// A demotion replaces the class keys, and gives a new recovery code if that had to be replaced too.
    pub fn set_role(&self, by: &Caller, name: &str, role: Role) -> Result<Option<SecretString>> {
        self.rewrite_account(managing(by, Action::UserRole), |writer, by, keys, entry| {
            let AccountRecord { account, holder, failures, failed_at } = existing(writer, name)?;
            if role != Role::Admin {
                keep_an_admin(writer, &account)?;
            }
            writer.audit(entry.about(format!("{} from {} to {role}", account.name, account.role)))?;
            let is_demotion = role < account.role.max(holder.granted_role());
            let (account, holder) = (Account { role, ..account }, holder.with_role(role, keys)?);
            writer.put_account(&AccountRecord { account, holder, failures, failed_at })?;
            if is_demotion { shut_out(writer, by, keys) } else { Ok(None) }
        })
    }

    /// Replaces the class keys, and gives a new recovery code if that had to be replaced too.
    pub fn remove_user(&self, by: &Caller, name: &str) -> Result<Option<SecretString>> {
        self.rewrite_account(managing(by, Action::UserRemove), |writer, by, keys, entry| {
            let account = existing(writer, name)?.account;
            keep_an_admin(writer, &account)?;
            writer.delete_account(name)?;
            writer.audit(entry.about(account.name))?;
            shut_out(writer, by, keys)
        })
    }

    /// Anyone may set their own passphrase, and an admin anyone's. The account's open session ends, and the keys that
    /// the old passphrase opened are replaced.
    pub fn set_passphrase(&self, by: &Caller, name: &str, passphrase: &SecretString) -> Result<()> {
        let is_own = by.name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let needs = if is_own { Role::Operator } else { Role::Admin };
        let check = PermissionCheck::new(by, needs, "setting another person's passphrase", Action::UserPassphrase);
        self.rewrite_account(check, |writer, by, keys, entry| {
            let AccountRecord { account, holder, .. } = existing(writer, name)?;
            // The role in the database alone must not earn keys that the account never had.
            let role = account.role.min(holder.granted_role());
            if role > by.proven {
                return Err(Error::Refused("this account's role has changed; sign in again first".to_owned()));
            }
            writer.put_account(&renewed(&account, role, passphrase, &by.name, keys)?.0)?;
            writer.audit(entry.about(account.name))?;
            replace_keys(writer, &by.name, keys, role)
        })
    }

    /// For an admin at the window. An open session alone must not be enough to take over its own account.
    pub fn reset_passphrase(&self, by: &Caller, name: &str, passphrase: &SecretString) -> Result<()> {
        if by.name().is_some_and(|own| own.eq_ignore_ascii_case(name)) {
            return Err(Error::Invalid("to change your own passphrase, give the present one".to_owned()));
        }
        self.set_passphrase(by, name, passphrase)
    }

    /// For the person at the window, who gives the present passphrase once more and stays signed in.
    pub fn change_own_passphrase(&self, session: &Session, present: &SecretString, new: &SecretString) -> Result<()> {
        let who = self.caller(session)?.account.ok_or_else(|| Error::Refused("sign in first".to_owned()))?;
        let proven = self.authenticate(&who.name, present)?;
        let _renewing = session.renewing.lock();
        self.set_passphrase(&proven, &who.name, new)?;
        self.sign_in(session, &who.name, new)
    }

    /// The account's earlier keys must not stay in the database's log.
    fn rewrite_account<T>(
        &self,
        check: PermissionCheck,
        work: impl FnOnce(&Writer, &SignedIn, &Keyring, NewAuditEntry) -> Result<T>,
    ) -> Result<T> {
        let outcome = self.rights.with_right(check, |writer, by, entry| {
            let outcome = work(writer, by, &by.keys(writer)?, entry)?;
            keep_own_keys(writer, by)?;
            writer.set_log_stale(true)?;
            Ok(outcome)
        })?;
        self.indexer.after_rewrite();
        Ok(outcome)
    }
}
