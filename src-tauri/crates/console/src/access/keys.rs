//! Makes a new data directory's keys, and loads those that masking needs.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::{Class, Role, Word};
use watchdesk_privacy::{ClassKey, FingerprintKey, Keyring, Masker, random_hex};
use watchdesk_store::{KeyRecord, OpenKey, Store};

use crate::data_dir::{read_if_there, remove_if_there, write_private};
use crate::{DataDir, Error, Result, Secrets};

const FINGERPRINT_KEY: &str = "fingerprint-key";
const LISTENER_TOKEN: &str = "listener-token";

/// The keys that need no passphrase.
#[derive(Clone)]
pub struct Keys {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) store: Arc<Store>,
    pub(crate) secrets: Arc<Secrets>,
    /// As it was at the start. The class keys may have been replaced since.
    pub(crate) key_record: Arc<KeyRecord>,
    pub(crate) masker: Arc<Mutex<Option<Arc<Masker>>>>,
}

/// The database's key record, made on first use. The private keys are on disk before any value is sealed to them.
pub(crate) fn key_record(dir: &DataDir, store: &Store, use_keychain: bool) -> Result<KeyRecord> {
    if let Some(record) = store.read(|reader| reader.key_record())? {
        unpack_open_keys(dir, store, &record.store_id, use_keychain)?;
        return Ok(record);
    }
    dir.sync_parent()?;
    // The write lock keeps two first starts from making different keys.
    store.write(|writer| {
        if let Some(record) = writer.key_record()? {
            return Ok(record);
        }
        let store_id = random_hex().expose_secret()[..16].to_owned();
        let class_key = |class: Class| -> Result<[u8; 32]> {
            let key = ClassKey::generate();
            write_private(&waiting_key(dir, &store_id, class)?, key.to_hex().expose_secret()).map(|()| key.public())
        };
        let (sensitive, secret) = (class_key(Class::Sensitive)?, class_key(Class::Secret)?);
        let (secrets, key) = (Secrets::new(dir, &store_id, use_keychain)?, random_hex());
        secrets.set(&fingerprint_key_name(&store_id), &key)?;
        let record =
            KeyRecord { store_id, sensitive, secret, fingerprint_check: FingerprintKey::from_hex(&key)?.check() };
        writer.set_key_record(&record)?;
        Ok(record)
    })
}

/// Moves the keys that a backup brought out of the database, to where they wait for the first admin.
fn unpack_open_keys(dir: &DataDir, store: &Store, store_id: &str, use_keychain: bool) -> Result<()> {
    let (keys, locked) = store.read(|reader| Ok::<_, Error>((reader.open_keys()?, reader.locked_keys()?)))?;
    if keys.is_empty() && locked.is_none() {
        return Ok(());
    }
    if !has_waiting_keys(dir, store_id, use_keychain)? && keys.is_empty() {
        let advice = "move it elsewhere, and put it back with `watchdesk restore FILE`";
        return Err(Error::Secrets(format!("this database is a backup whose keys need its passphrase; {advice}")));
    }
    for (name, key) in keys {
        match Class::parse(&name) {
            Some(class) => write_private(&waiting_key(dir, store_id, class)?, &key)?,
            None => Secrets::new(dir, store_id, use_keychain)?.set(&fingerprint_key_name(store_id), &key.into())?,
        }
    }
    store.write(|writer| writer.drop_backup_keys())?;
    // If a reader is in the way, the engine or the first admin's set-up does it.
    store.truncate_log().ok();
    Ok(())
}

/// Whether all of a database's keys are here, as they are when a backup returns to where it was made.
pub(crate) fn has_waiting_keys(dir: &DataDir, store_id: &str, use_keychain: bool) -> Result<bool> {
    // It comes from the file, and goes into paths.
    if !store_id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(watchdesk_store::Error::Damaged("its id is unreadable".to_owned()).into());
    }
    Ok(waiting_key(dir, store_id, Class::Sensitive)?.exists()
        && waiting_key(dir, store_id, Class::Secret)?.exists()
        && Secrets::new(dir, store_id, use_keychain)?.get(&fingerprint_key_name(store_id))?.is_some())
}

/// As a restored database hands them to [`unpack_open_keys`].
pub(crate) fn as_open_keys(keys: &Keyring) -> Vec<OpenKey> {
    let classes = Class::ALL.iter().filter_map(|class| Some((class.as_str(), keys.key_for(*class)?.to_hex())));
    let all = classes.chain(keys.fingerprint.clone().map(|key| (FINGERPRINT_KEY, key)));
    all.map(|(name, key)| (name.to_owned(), key.expose_secret().to_owned())).collect()
}

/// Where a class key waits for the first admin.
fn waiting_key(dir: &DataDir, store_id: &str, class: Class) -> Result<PathBuf> {
    Ok(dir.folder("secrets")?.join(format!("{store_id}-{}.key", class.as_str())))
}

/// Named after its database, so that starting a new one in the same folder leaves the old one's key alone.
fn fingerprint_key_name(store_id: &str) -> String {
    format!("{store_id}-{FINGERPRINT_KEY}")
}

impl Keys {
    /// Loaded on first use, so that browsing works on a copy of the database alone.
    pub(crate) fn masker(&self) -> Result<Arc<Masker>> {
        let mut masker = self.masker.lock();
        if let Some(masker) = &*masker {
            return Ok(masker.clone());
        }
        let KeyRecord { store_id, fingerprint_check, .. } = &*self.key_record;
        let key =
            self.secrets.get(&fingerprint_key_name(store_id))?.map(|key| FingerprintKey::from_hex(&key)).transpose()?;
        let key = key.filter(|key| key.check() == *fingerprint_check).ok_or_else(|| {
            Error::Secrets(format!(
                "this database's fingerprint key is missing, so nothing new can be stored; sign in as an admin, which restores it, or restore the `secrets` folder in {}",
                self.dir.path().display()
            ))
        })?;
        Ok(masker.insert(Arc::new(Masker::new(key))).clone())
    }

    /// Those of the keys that are here to be had without a passphrase.
    pub(crate) fn open_keys(&self) -> Result<Keyring> {
        let store_id = &self.key_record.store_id;
        let class = |class| -> Result<_> {
            let text = read_if_there(&waiting_key(&self.dir, store_id, class)?)?;
            Ok(text.map(|text| ClassKey::from_hex(&text.into())).transpose()?)
        };
        let fingerprint = self.secrets.get(&fingerprint_key_name(store_id))?;
        Ok(Keyring {
            sensitive: class(Class::Sensitive)?,
            secret: class(Class::Secret)?,
            fingerprint,
            retired: Vec::new(),
        })
    }

    /// Every key, while they still wait for the first admin.
    pub(crate) fn waiting_keys(&self) -> Result<Keyring> {
        let keys = self.open_keys()?;
        if keys.role(&self.store.read(|reader| reader.public_keys())?) == Role::Admin && keys.fingerprint.is_some() {
            return Ok(keys);
        }
        let folder = self.dir.folder("secrets")?;
        Err(Error::Secrets(format!("this database's keys are not in {}, so no admin can be set up", folder.display())))
    }

    /// False for a backup on a new machine, until an admin has signed in.
    pub fn has_fingerprint_key(&self) -> bool {
        self.masker().is_ok()
    }

    /// The keychain files a token under its database's id, so it does not have one for another database.
    pub(crate) fn forget_foreign_listener_token(&self) -> Result<()> {
        self.secrets.get(LISTENER_TOKEN).map(drop).or_else(|_| self.secrets.remove(LISTENER_TOKEN))
    }

    /// Called with an admin's keys, which proves that the files are no longer the only copy.
    pub(crate) fn settle_key_files(&self, admin: &Keyring) -> Result<()> {
        let store_id = &self.key_record.store_id;
        for class in Class::ALL {
            remove_if_there(&waiting_key(&self.dir, store_id, *class)?)?;
        }
        // A database that was restored on its own gets its fingerprint key back.
        match &admin.fingerprint {
            Some(key) if self.masker().is_err() => self.secrets.set(&fingerprint_key_name(store_id), key),
            _ => Ok(()),
        }
    }

    /// Returns the one before. The caller holds the write lock.
    pub(crate) fn replace_listener_token(&self) -> Result<Option<SecretString>> {
        let old = self.secrets.get(LISTENER_TOKEN)?;
        self.secrets.set(LISTENER_TOKEN, &random_hex()).map(|()| old)
    }

    /// The listener's bearer token, made on first use.
    pub fn listener_token(&self) -> Result<SecretString> {
        if let Some(token) = self.secrets.get(LISTENER_TOKEN)? {
            return Ok(token);
        }
        self.store.write(|_| match self.secrets.get(LISTENER_TOKEN)? {
            Some(token) => Ok(token),
            None => {
                let token = random_hex();
                self.secrets.set(LISTENER_TOKEN, &token).map(|()| token)
            }
        })
    }
}
