//! Writes a backup: one file that is itself a Watchdesk database.

use std::io::ErrorKind;
use std::path::Path;

use secrecy::SecretString;
use watchdesk_model::Role;
use watchdesk_model::audit::Action;
use watchdesk_privacy::{BACKUP_HOLDER, Holder};
use watchdesk_store::{Error as StoreError, NewAuditEntry};

use super::{Maintenance, require_space};
use crate::access::check_passphrase;
use crate::durable::Draft;
use crate::view::Backup;
use crate::{Caller, Error, Result};

const NEEDS_PASSPHRASE: &str = "no admin exists yet, so the backup must hold the keys; give it a passphrase";

impl Maintenance {
    /// `file` appears whole or not at all, only its owner can read it, and it replaces nothing. Until an admin
    /// holds the keys, the backup must, and `passphrase` locks them.
    pub fn back_up(&self, by: &Caller, file: &Path, passphrase: Option<&SecretString>) -> Result<Backup> {
        let refuse = |cause: &str| Error::Invalid(format!("{}: {cause}", file.display()));
        let taken = || refuse("it exists, and a backup replaces nothing; choose a new file name");
        let target = std::path::absolute(file).map_err(Error::at(file))?;
        let folder = target.parent().filter(|_| target.symlink_metadata().is_err()).ok_or_else(taken)?;
        if !folder.is_dir() {
            return Err(refuse("its folder does not exist"));
        }
        require_space(folder, self.store.read(|reader| reader.used_bytes())?, "the backup")?;
        let draft = Draft::of(&target).map_err(Error::at(file))?;
        let path = draft.path().to_str().ok_or_else(|| refuse("its folder's name is not Unicode"))?;
        let is_set_up = self.store.read(|reader| reader.is_set_up())?;
        let keys = (!is_set_up).then(|| self.locked_keys(passphrase)).transpose()?;
        let detail = keys.is_some().then(|| "with the keys, under a passphrase".to_owned());
        // A backup matters most when the database can no longer be written.
        self.relay
            .take_in_journals()
            .unwrap_or_else(|error| tracing::warn!(%error, "the backup lacks a gate's last calls"));
        self.rights.record_copy(by, NewAuditEntry { detail, ..NewAuditEntry::new("", Action::Backup) })?;
        let _reading = self.put_off_clearing()?;
        self.store.back_up(path, keys.as_ref()).map_err(|error| match error {
            StoreError::DiskFull | StoreError::Unwritable => refuse("it could not be written; its disk may be full"),
            other => other.into(),
        })?;
        let size = draft.file().metadata().map_err(Error::at(file))?;
        draft.create().map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => taken(),
            _ => Error::at(file)(error),
        })?;
        Ok(Backup { bytes: size.len() })
    }

    fn locked_keys(&self, passphrase: Option<&SecretString>) -> Result<Holder> {
        let passphrase =
            passphrase.ok_or_else(|| Error::Invalid(format!("{NEEDS_PASSPHRASE}, or set up an admin first")))?;
        check_passphrase(passphrase)?;
        Ok(Holder::new(BACKUP_HOLDER, passphrase, Role::Admin, &self.keys.open_keys()?)?.0)
    }
}
