//! Adding, changing and removing accounts.

use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::audit::Action;
use watchdesk_model::{Account, Role, Timestamp};
use watchdesk_privacy::{Holder, Keyring, detect};
use watchdesk_store::{AccountRecord, NewAuditEntry, Writer};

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

/// An account with a new key pair.
pub(super) fn new_record(name: &str, role: Role, passphrase: &SecretString, keys: &Keyring) -> Result<AccountRecord> {
    check_name(name)?;
    check_passphrase(passphrase)?;
    let account = Account { name: name.to_owned(), role, created_at: Timestamp::now() };
    Ok(AccountRecord { account, holder: Holder::new(name, passphrase, role, keys)?, failures: 0, failed_at: None })
}

/// The same account under a new passphrase, with the keys of `role`.
pub(super) fn renewed(old: &Account, role: Role, passphrase: &SecretString, keys: &Keyring) -> Result<AccountRecord> {
    let record = new_record(&old.name, role, passphrase, keys)?;
    Ok(AccountRecord { account: Account { role, ..old.clone() }, ..record })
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
            writer.put_account(&new_record(name, role, passphrase, &by.keys)?)?;
            Ok(writer.audit(entry.about(format!("{name} as {role}")))?)
        })
    }

    pub fn set_role(&self, by: &Caller, name: &str, role: Role) -> Result<()> {
        self.rewrite_account(managing(by, Action::UserRole), |writer, by, entry| {
            let AccountRecord { account, holder, failures, failed_at } = existing(writer, name)?;
            if role != Role::Admin {
                keep_an_admin(writer, &account)?;
            }
            writer.audit(entry.about(format!("{} from {} to {role}", account.name, account.role)))?;
            let (account, holder) = (Account { role, ..account }, holder.with_role(role, &by.keys)?);
            Ok(writer.put_account(&AccountRecord { account, holder, failures, failed_at })?)
        })
    }

    pub fn remove_user(&self, by: &Caller, name: &str) -> Result<()> {
        self.rewrite_account(managing(by, Action::UserRemove), |writer, _, entry| {
            let account = existing(writer, name)?.account;
            keep_an_admin(writer, &account)?;
            writer.delete_account(name)?;
            Ok(writer.audit(entry.about(account.name))?)
        })
    }

    /// Anyone may set their own passphrase, and an admin anyone's. The account's open session ends.
    pub fn set_passphrase(&self, by: &Caller, name: &str, passphrase: &SecretString) -> Result<()> {
        let is_own = by.name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let needs = if is_own { Role::Operator } else { Role::Admin };
        let check = PermissionCheck::new(by, needs, "setting another person's passphrase", Action::UserPassphrase);
        self.rewrite_account(check, |writer, by, entry| {
            let AccountRecord { account, holder, .. } = existing(writer, name)?;
            // The role in the database alone must not earn keys that the account never had.
            let role = account.role.min(holder.granted_role());
            if role > by.proven {
                return Err(Error::Refused("this account's role has changed; sign in again first".to_owned()));
            }
            writer.put_account(&renewed(&account, role, passphrase, &by.keys)?)?;
            Ok(writer.audit(entry.about(account.name))?)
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
    fn rewrite_account(
        &self,
        check: PermissionCheck,
        work: impl FnOnce(&Writer, &SignedIn, NewAuditEntry) -> Result<()>,
    ) -> Result<()> {
        self.rights.with_right(check, |writer, by, entry| {
            work(writer, by, entry)?;
            Ok(writer.set_log_stale(true)?)
        })?;
        self.indexer.after_rewrite();
        Ok(())
    }
}
