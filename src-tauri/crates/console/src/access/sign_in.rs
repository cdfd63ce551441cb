//! Checks a passphrase, more slowly after each wrong one.

use std::time::Duration;

use secrecy::SecretString;
use watchdesk_model::audit::Action;
use watchdesk_model::{Role, Timestamp};
use watchdesk_privacy::KeyError;
use watchdesk_store::{AccountRecord, NewAuditEntry};

use super::{Accounts, Caller, SignedIn};
use crate::{Error, Lock, Result};

/// What was typed as a name may be a passphrase, so it is never recorded.
pub(super) const UNKNOWN_NAME: &str = "(unknown name)";
pub(super) const WRONG_PASSPHRASE: &str = "wrong passphrase";
const FREE_ATTEMPTS: u32 = 2;
const LONGEST_DELAY: Duration = Duration::from_secs(300);
/// A shorter delay is sat out. With a longer one the attempt is refused, and does not count.
const LONGEST_WAIT: Duration = Duration::from_secs(8);

/// How long the account must still rest: 1 s after the third wrong passphrase, and twice as long after each further one.
fn delay(record: &AccountRecord, now: Timestamp) -> Duration {
    let Some((doublings, at)) = record.failures.checked_sub(FREE_ATTEMPTS + 1).zip(record.failed_at) else {
        return Duration::ZERO;
    };
    let whole = Duration::from_secs(1 << doublings.min(16)).min(LONGEST_DELAY);
    whole.saturating_sub(Duration::from_micros(now.micros_since(at) as u64))
}

impl Accounts {
    /// Every attempt is audited.
    pub fn authenticate(&self, name: &str, passphrase: &SecretString) -> Result<Caller> {
        let _turn = self.wait_for_turn(name.trim())?;
        let (record, wait) = self.count_attempt(name.trim())?;
        std::thread::sleep(wait);
        let name = record.account.name.clone();
        let Some(who) = self.open_account(record, passphrase)? else {
            let entry = NewAuditEntry::new(&name, Action::SignIn).about(WRONG_PASSPHRASE).refused();
            self.store.write(|writer| writer.audit(entry))?;
            return Err(Error::Refused(format!("the passphrase of {name} is wrong")));
        };
        Ok(who)
    }

    /// `None` for a wrong passphrase. A right one is audited.
    pub(super) fn open_account(&self, record: AccountRecord, passphrase: &SecretString) -> Result<Option<Caller>> {
        let name = record.account.name;
        let entry = NewAuditEntry::new(&name, Action::SignIn);
        let key = match record.holder.unlock(&name, passphrase) {
            Err(KeyError::WrongPassphrase) => return Ok(None),
            outcome => outcome?,
        };
        // The keys may have been replaced while the passphrase was checked.
        let (keys, proven) = self.store.write(|writer| {
            let current = writer.account(&name)?;
            let keys = current.as_ref().map(|current| current.holder.keys(&key)).unwrap_or_default();
            if let Some(current) = current {
                writer.put_account(&AccountRecord { failures: 0, failed_at: None, ..current })?;
            }
            writer.audit(entry)?;
            let proven = keys.role(&writer.public_keys()?);
            Ok::<_, Error>((keys, proven))
        })?;
        if proven == Role::Admin {
            self.keys.settle_key_files(&keys)?;
        }
        Ok(Some(Caller::of(SignedIn { name, key, proven, public: record.holder.public })))
    }

    /// An attempt counts as wrong until it is checked, so right ones made at once would lock each other out.
    fn wait_for_turn(&self, name: &str) -> Result<Option<Lock>> {
        let Some(record) = self.store.read(|reader| reader.account(name))? else { return Ok(None) };
        self.dir.lock_within(&format!("sign-in-{}", record.account.created_at.micros()), LONGEST_DELAY)
    }

    /// Counted before it is checked, so that neither killing the program nor trying in parallel gives free guesses.
    fn count_attempt(&self, name: &str) -> Result<(AccountRecord, Duration)> {
        self.store.write(|writer| {
            let refuse = |actor: &str, detail: &str, message: String| -> Result<_> {
                writer.audit(NewAuditEntry::new(actor, Action::SignIn).about(detail).refused())?;
                Ok(Err(Error::Refused(message)))
            };
            let Some(record) = writer.account(name)? else {
                let hint = if writer.is_set_up()? {
                    "no account has this name"
                } else {
                    "no account exists yet; set up the first admin"
                };
                return refuse(UNKNOWN_NAME, "no such account", hint.to_owned());
            };
            let now = Timestamp::now();
            let wait = delay(&record, now);
            if wait > LONGEST_WAIT {
                let message = format!("too many wrong passphrases; try again in {} s", wait.as_secs() + 1);
                return refuse(&record.account.name, "too soon after a wrong passphrase", message);
            }
            let failed_at = Some(Timestamp::from_micros(now.micros() + wait.as_micros() as i64));
            writer.put_account(&AccountRecord {
                failures: record.failures.saturating_add(1),
                failed_at,
                ..record.clone()
            })?;
            Ok(Ok((record, wait)))
        })?
    }
}
