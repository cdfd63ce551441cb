//! Who may do what. A right comes from holding a key; the role in the database can only take rights away.

mod accounts;
pub(crate) mod audit;
pub(crate) mod keys;
mod recovery;
pub(crate) mod reveal;
pub(crate) mod rights;
pub(crate) mod secrets;
mod session;
mod sign_in;

use std::sync::Arc;

pub(crate) use rights::PermissionCheck;
pub use session::{DEMO_PASSPHRASE, Session};
use watchdesk_model::Role;
use watchdesk_privacy::Keyring;
use watchdesk_store::{NewAuditEntry, Reader, Store};

use crate::access::keys::Keys;
use crate::access::rights::Rights;
use crate::events::Events;
use crate::maintenance::indexer::Indexer;
use crate::{DataDir, Error, Result};

/// In the audit log, when nobody is signed in. No account can have this name.
const NOBODY: &str = "(not signed in)";

/// Accounts, signing in and recovery.
#[derive(Clone)]
pub struct Accounts {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) demo: bool,
    pub(crate) store: Arc<Store>,
    pub(crate) events: Arc<Events>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) indexer: Arc<Indexer>,
}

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

pub(crate) fn require_reason(entry: &NewAuditEntry) -> Result<()> {
    entry
        .reason
        .as_ref()
        .map(drop)
        .ok_or_else(|| Error::Invalid("give a reason; it goes into the audit log".to_owned()))
}
