//! Writes a backup: one file that is itself a Watchdesk database.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;

use watchdesk_model::audit::Action;
use watchdesk_store::{Error as StoreError, Inspection, NewAuditEntry};

use super::Maintenance;
use crate::data_dir::sync_folder;
use crate::view::Backup;
use crate::{Caller, Error, Result};

impl Maintenance {
    /// `file` appears whole or not at all, only its owner can read it, and it replaces nothing.
    pub fn back_up(&self, by: &Caller, file: &Path) -> Result<Backup> {
        let refuse = |cause: &str| Error::Invalid(format!("{}: {cause}", file.display()));
        let taken = || refuse("it exists, and a backup replaces nothing; choose a new file name");
        let target = std::path::absolute(file).map_err(Error::at(file))?;
        let folder = target.parent().filter(|_| target.symlink_metadata().is_err()).ok_or_else(taken)?;
        if !folder.is_dir() {
            return Err(refuse("its folder does not exist"));
        }
        let draft = tempfile::Builder::new().prefix(".watchdesk-backup-").tempfile_in(folder);
        let draft = draft.map_err(Error::at(file))?.into_temp_path();
        let path = draft.to_str().ok_or_else(|| refuse("its folder's name is not Unicode"))?;
        let keys = if self.store.read(|reader| reader.is_set_up())? { Vec::new() } else { self.keys.open_keys()? };
        let detail = (!keys.is_empty()).then(|| "with the open keys".to_owned());
        self.rights.record_copy(by, NewAuditEntry { detail, ..NewAuditEntry::new("", Action::Backup) })?;
        self.store.back_up(path, &keys).map_err(|error| match error {
            StoreError::DiskFull | StoreError::Unwritable => refuse("it could not be written; its disk may be full"),
            other => other.into(),
        })?;
        let written = OpenOptions::new().write(true).open(&draft);
        let size = written.and_then(|copy| copy.sync_all().and_then(|()| copy.metadata())).map_err(Error::at(file))?;
        draft.persist_noclobber(&target).map_err(|failed| match failed.error.kind() {
            ErrorKind::AlreadyExists => taken(),
            _ => Error::at(file)(failed.error),
        })?;
        sync_folder(folder).map_err(Error::at(folder))?;
        Ok(Backup { bytes: size.len(), holds_open_keys: !keys.is_empty() })
    }

    /// Reads the whole database, and fails if any of it is damaged.
    pub fn check_database(&self) -> Result<()> {
        Ok(Inspection::of(&self.dir.database()?)?.check()?)
    }
}
