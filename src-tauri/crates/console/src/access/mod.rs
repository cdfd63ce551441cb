//! Who may do what. A right comes from holding a key; the role in the database can only take rights away.

mod accounts;
pub(crate) mod audit;
mod caller;
pub(crate) mod finding;
pub(crate) mod keys;
mod leaving;
mod recovery;
mod remote;
pub(crate) mod reveal;
pub(crate) mod rights;
mod searches;
pub(crate) mod secrets;
mod session;
mod sign_in;

use std::sync::Arc;

pub(crate) use accounts::check_passphrase;
pub use caller::Caller;
pub(crate) use caller::SignedIn;
pub use remote::SignIn;
pub(crate) use rights::PermissionCheck;
pub use session::{DEMO_PASSPHRASE, Session};
use watchdesk_store::{NewAuditEntry, Reader, Store};

use crate::{DataDir, Error, Events, Indexer, Keys, Result, Rights};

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

/// Who the audit log names. While no account exists, that is the OS user.
pub(crate) fn actor(reader: &Reader, who: &Caller) -> Result<String> {
    Ok(match who.name() {
        Some(name) => name.to_owned(),
        None if reader.is_set_up()? => NOBODY.to_owned(),
        None => watchdesk_privacy::detect::redact_name(&whoami::username()),
    })
}

pub(crate) fn require_reason(entry: &NewAuditEntry) -> Result<()> {
    entry
        .reason
        .as_ref()
        .map(drop)
        .ok_or_else(|| Error::Invalid("give a reason; it goes into the audit log".to_owned()))
}
