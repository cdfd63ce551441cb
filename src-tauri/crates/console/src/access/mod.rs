//! Who may do what. A right comes from holding a key; the role in the database can only take rights away.

mod accounts;
mod recovery;
mod session;
mod sign_in;

use watchdesk_model::Role;
use watchdesk_model::audit::{Action, Outcome};
use watchdesk_privacy::{Keyring, Note};
use watchdesk_store::{NewAuditEntry, Reader, Writer};

use crate::{Console, Error, Result};
pub use session::DEMO_PASSPHRASE;
pub(crate) use session::Session;

/// In the audit log, when nobody is signed in. No account can have this name.
const NOBODY: &str = "(not signed in)";
const LONGEST_REASON: usize = 1000;

/// A person who has given the right passphrase.
pub struct SignedIn {
    pub(crate) name: String,
    pub(crate) keys: Keyring,
    /// What the keys bear out.
    proven: Role,
    /// Another key pair under the same name is another person, or a passphrase that was reset.
    public: String,
}

impl SignedIn {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Read anew each time, so that a demotion or a removal holds at once.
    pub(crate) fn role(&self, reader: &Reader) -> Result<Option<Role>> {
        let record = reader.account(&self.name)?.filter(|record| record.holder.public == self.public);
        Ok(record.map(|record| record.account.role.min(self.proven)))
    }
}

/// Who the audit log names. While no account exists, that is the OS user.
pub(crate) fn actor(reader: &Reader, who: Option<&SignedIn>) -> Result<String> {
    Ok(match who {
        Some(who) => who.name.clone(),
        None if reader.is_set_up()? => NOBODY.to_owned(),
        None => watchdesk_privacy::detect::redact(&whoami::username()),
    })
}

/// Why `who` may not do `what`, if that is so.
fn objection(reader: &Reader, who: Option<&SignedIn>, needs: Role, what: &str) -> Result<Option<String>> {
    let role = who.map(|who| who.role(reader)).transpose()?.flatten();
    let needed = if needs == Role::Investigator { "investigator or admin".to_owned() } else { needs.to_string() };
    Ok(match who.zip(role) {
        Some((_, role)) if role >= needs => None,
        Some((who, role)) => Some(format!("{what} needs the role {needed}, and {} is an {role}", who.name)),
        None if reader.is_set_up()? => Some(format!("{what} needs the role {needed}; sign in first")),
        None => Some(format!("{what} needs the role {needed}, and no account exists yet; set up the first admin")),
    })
}

/// A right that is asked for, with what the audit log should say of it.
pub(crate) struct PermissionCheck<'a> {
    pub who: Option<&'a SignedIn>,
    pub needs: Role,
    /// As the subject of a sentence: "Erasing".
    pub what: &'a str,
    pub entry: NewAuditEntry,
}

impl<'a> PermissionCheck<'a> {
    pub fn new(who: Option<&'a SignedIn>, needs: Role, what: &'a str, action: Action) -> Self {
        Self { who, needs, what, entry: NewAuditEntry::new("", action) }
    }
}

impl Console {
    /// Checks the right and does `work` in one transaction. A refusal is recorded here; `work` records the rest.
    pub(crate) fn with_right<T>(
        &self,
        check: PermissionCheck,
        work: impl FnOnce(&Writer, &SignedIn, NewAuditEntry) -> Result<T>,
    ) -> Result<T> {
        let who = check.who;
        self.checked(check, false, |writer, entry| {
            work(writer, who.ok_or_else(|| Error::Refused("sign in first".to_owned()))?, entry)
        })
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
        self.0.store.write(|writer| {
            let entry = NewAuditEntry { actor: actor(writer, who)?, ..entry };
            match objection(writer, who, needs, what)? {
                Some(objection) if !open_at_first || writer.is_set_up()? => {
                    writer.audit(NewAuditEntry { outcome: Outcome::Refused, ..entry })?;
                    Ok(Err(Error::Refused(objection)))
                }
                _ => work(writer, entry).map(Ok),
            }
        })?
    }

    /// A person's reason as the audit log may hold it: without the values of the executions that it is about.
    pub(crate) fn reason(
        &self,
        text: &str,
        of: &[watchdesk_model::ExecutionId],
        value: Option<&str>,
    ) -> Result<Option<Note>> {
        if text.chars().count() > LONGEST_REASON {
            return Err(Error::Invalid(format!("a reason may have at most {LONGEST_REASON} characters")));
        }
        if text.trim().is_empty() {
            return Ok(None);
        }
        let masker = self.masker()?;
        self.0.store.read(|reader| {
            let held = of.iter().map(|id| reader.held_in(id)).collect::<std::result::Result<Vec<_>, _>>()?.concat();
            Ok(Some(masker.note(text.trim(), &self.rules(reader)?.1.everywhere(), &held, value)))
        })
    }
}

pub(crate) fn require_reason(entry: &NewAuditEntry) -> Result<()> {
    entry
        .reason
        .as_ref()
        .map(drop)
        .ok_or_else(|| Error::Invalid("give a reason; it goes into the audit log".to_owned()))
}
