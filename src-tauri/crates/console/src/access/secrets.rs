//! Tokens and the fingerprint key: in the OS keychain, or in owner-only files where there is none.

use std::path::PathBuf;
use std::sync::OnceLock;

use keyring::Entry;
use secrecy::{ExposeSecret, SecretString};

use crate::data_dir::{read_if_there, remove_if_there, write_private};
use crate::view::SecretPlace;
use crate::{DataDir, Error, Result};

const SERVICE: &str = "watchdesk";

/// Each secret has a file, which holds either the secret or a note that the keychain does. So a locked keychain
/// is an error and never mistaken for a secret that does not exist.
pub struct Secrets {
    folder: PathBuf,
    store_id: String,
    use_keychain: bool,
    place: OnceLock<SecretPlace>,
}

impl Secrets {
    pub fn new(dir: &DataDir, store_id: &str, use_keychain: bool) -> Result<Self> {
        Ok(Self { folder: dir.folder("secrets")?, store_id: store_id.to_owned(), use_keychain, place: OnceLock::new() })
    }

    /// Where a new secret would go.
    pub fn place(&self) -> SecretPlace {
        *self.place.get_or_init(|| {
            let answers =
                || matches!(self.entry("probe").and_then(|e| e.get_password()), Ok(_) | Err(keyring::Error::NoEntry));
            if self.use_keychain && answers() { SecretPlace::Keychain } else { SecretPlace::File }
        })
    }

    pub fn get(&self, name: &str) -> Result<Option<SecretString>> {
        let (file, note) = self.files(name);
        if let Some(secret) = read_if_there(&file)? {
            return Ok(Some(secret.into()));
        }
        if !note.exists() {
            return Ok(None);
        }
        let secret = self.entry(name).and_then(|entry| entry.get_password()).map_err(|error| {
            Error::Secrets(format!(
                "`{name}` is in the system keychain, which did not give it ({error}); unlock the keychain and try again"
            ))
        })?;
        Ok(Some(secret.into()))
    }

    pub fn set(&self, name: &str, secret: &SecretString) -> Result<()> {
        let (file, note) = self.files(name);
        let in_keychain = || self.entry(name).and_then(|entry| entry.set_password(secret.expose_secret())).is_ok();
        if self.place() == SecretPlace::Keychain && in_keychain() {
            write_private(&note, "Kept in the system keychain.\n")?;
            remove_if_there(&file)
        } else {
            write_private(&file, secret.expose_secret())
        }
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let (file, note) = self.files(name);
        if note.exists()
            && let Err(error) = self.entry(name).and_then(|entry| entry.delete_credential())
        {
            tracing::warn!(name, %error, "a keychain entry could not be removed");
        }
        remove_if_there(&note).and(remove_if_there(&file))
    }

    fn entry(&self, name: &str) -> keyring::Result<Entry> {
        Entry::new(SERVICE, &format!("{}/{name}", self.store_id))
    }

    /// Any name is safe as a file's name, also where letter case is ignored.
    fn files(&self, name: &str) -> (PathBuf, PathBuf) {
        let plain = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-';
        let stem: String =
            name.bytes().map(|b| if plain(b) { char::from(b).to_string() } else { format!("%{b:02x}") }).collect();
        (self.folder.join(format!("{stem}.secret")), self.folder.join(format!("{stem}.keychain")))
    }
}
