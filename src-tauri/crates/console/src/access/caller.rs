//! In whose name a use case runs.

use std::sync::Arc;

use watchdesk_model::Role;
use watchdesk_model::query::Clock;
use watchdesk_privacy::{HolderKey, Keyring};
use watchdesk_store::{Cancel, Reader};

use crate::{Result, system_clock};

/// Who asks, and from which time zone. The default is nobody signed in, in the system's zone.
#[derive(Clone)]
pub struct Caller {
    pub(crate) account: Option<Arc<SignedIn>>,
    pub(crate) is_remote: bool,
    pub clock: Clock,
    /// Stops a slow query once its answer is no longer wanted.
    pub cancel: Cancel,
}

impl Default for Caller {
    fn default() -> Self {
        Self::at(system_clock())
    }
}

impl Caller {
    /// Nobody signed in.
    pub fn at(clock: Clock) -> Self {
        Self { account: None, is_remote: false, clock, cancel: Cancel::default() }
    }

    pub(super) fn of(account: SignedIn) -> Self {
        Self { account: Some(Arc::new(account)), ..Self::default() }
    }

    /// The name of the account that is signed in.
    pub fn name(&self) -> Option<&str> {
        self.account.as_ref().map(|account| account.name.as_str())
    }

    /// Whether the call came to a team's server, and not from someone at this machine.
    pub fn is_remote(&self) -> bool {
        self.is_remote
    }

    /// Read anew each time, so that a demotion or a removal holds at once.
    pub(crate) fn role(&self, reader: &Reader) -> Result<Option<Role>> {
        let Some(account) = &self.account else { return Ok(None) };
        let record = reader.account(&account.name)?.filter(|record| record.holder.public == account.public);
        Ok(record.map(|record| record.account.role.min(account.proven)))
    }
}

/// A person who has given the right passphrase.
pub(crate) struct SignedIn {
    pub name: String,
    pub(super) key: HolderKey,
    /// What the keys bore out at the sign-in.
    pub(super) proven: Role,
    /// Another key pair under the same name is another person, or a passphrase that was reset.
    pub(super) public: String,
}

impl SignedIn {
    /// Opened anew each time, since they may have been replaced.
    pub fn keys(&self, reader: &Reader) -> Result<Keyring> {
        let keys = reader.account(&self.name)?.map(|record| record.holder.keys(&self.key)).unwrap_or_default();
        Ok(keys.with_retired(&reader.retired_keys()?))
    }
}
