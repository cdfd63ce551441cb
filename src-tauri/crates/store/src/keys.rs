//! The public keys, and the class keys that were replaced.

use serde::{Deserialize, Serialize};
use watchdesk_privacy::{PublicKeys, RetiredKey};

use crate::{Error, Reader, Result, Writer};

/// The public facts about this database's keys.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyRecord {
    /// Names this database's entries in the keychain.
    pub store_id: String,
    pub sensitive: [u8; 32],
    pub secret: [u8; 32],
    /// Tells the right fingerprint key from a wrong one.
    pub fingerprint_check: [u8; 16],
}

impl KeyRecord {
    /// The class keys may have been replaced in between.
    pub(crate) fn is_of_same_database(&self, other: &Self) -> bool {
        self.store_id == other.store_id && self.fingerprint_check == other.fingerprint_check
    }
}

impl Reader<'_> {
    pub fn key_record(&self) -> Result<Option<KeyRecord>> {
        self.setting("keys")
    }

    fn required_key_record(&self) -> Result<KeyRecord> {
        self.key_record()?.ok_or_else(|| Error::Damaged("its public keys are missing".to_owned()))
    }

    /// What values are sealed to. Any process may replace them, so they hold for this transaction only.
    pub fn public_keys(&self) -> Result<PublicKeys> {
        if let Some(keys) = self.public_keys.get() {
            return Ok(keys);
        }
        let KeyRecord { sensitive, secret, .. } = self.required_key_record()?;
        let keys = PublicKeys { sensitive, secret };
        self.public_keys.set(Some(keys));
        Ok(keys)
    }

    /// The oldest first.
    pub fn retired_keys(&self) -> Result<Vec<RetiredKey>> {
        Ok(self.setting("retired_keys")?.unwrap_or_default())
    }
}

impl Writer<'_> {
    pub fn set_key_record(&self, record: &KeyRecord) -> Result<()> {
        self.public_keys.set(None);
        self.set("keys", record)
    }

    /// `retired` are the keys that `public` takes the place of. None is ever removed.
    pub fn replace_keys(&self, PublicKeys { sensitive, secret }: PublicKeys, retired: &[RetiredKey]) -> Result<()> {
        self.set("retired_keys", &[self.retired_keys()?.as_slice(), retired].concat())?;
        self.set_key_record(&KeyRecord { sensitive, secret, ..self.required_key_record()? })
    }
}
