//! Puts a backup, or nothing, in the database's place. What was there is moved aside and never overwritten.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use watchdesk_model::Timestamp;
use watchdesk_model::audit::Action;
use watchdesk_store::{Deed, Error as StoreError, Inspection, Schema, Store, with_ending};

use crate::access::actor;
use crate::console::OPEN_LOCK;
use crate::data_dir::{DATABASE, owner_only, sync_folder};
use crate::{Console, DataDir, Error, Options, Result};

/// The database comes first: its log without it is refused, whereas it would open without its log and lack commits.
const ENDINGS: [&str; 4] = ["", "-wal", "-shm", "-journal"];
const MAY_BE_STALE: &str = "This is from a backup, and may have been decided since. Check that before you act.";

pub struct Restored {
    pub console: Console,
    /// Where the files that were there before are now.
    pub set_aside: Option<PathBuf>,
}

impl Console {
    /// Without a `backup` it starts anew. A sound database with anything in it gives way only to `replace`.
    pub fn restore(options: Options, backup: Option<&Path>, replace: bool) -> Result<Restored> {
        let dir = DataDir::create(options.data_dir.as_deref(), options.demo)?;
        let in_use = || {
            let path = dir.path().display();
            Error::InUse(format!("Watchdesk is using {path}; close the window, and stop `serve` and other commands"))
        };
        let alone = dir.lock_within(OPEN_LOCK, Duration::from_secs(2))?.ok_or_else(in_use)?;
        let database = dir.path().join(DATABASE);
        if !replace && is_worth_keeping(&database)? {
            return Err(Error::Invalid(format!(
                "{} holds data, and no damage was found in it; to move it aside all the same, add --replace",
                database.display()
            )));
        }
        let staged = backup.map(|backup| stage(&dir, backup)).transpose()?;
        let set_aside = set_aside(&dir, &database)?;
        if let Some(staged) = staged {
            fs::rename(staged.path().join(DATABASE), &database).map_err(Error::at(&database))?;
        }
        sync_folder(dir.path()).map_err(Error::at(dir.path()))?;
        drop(alone);
        let console = Self::open(options)?;
        console.forget_foreign_listener_token()?;
        Ok(Restored { console, set_aside })
    }
}

fn is_worth_keeping(database: &Path) -> Result<bool> {
    let look = || -> watchdesk_store::Result<bool> {
        Schema::of(database)?;
        let inspection = Inspection::of(database)?;
        inspection.check()?;
        inspection.holds_data()
    };
    match database.exists().then(look) {
        None | Some(Err(StoreError::Damaged(_))) => Ok(false),
        Some(Err(StoreError::Foreign | StoreError::Newer { .. })) => Ok(true),
        Some(outcome) => Ok(outcome?),
    }
}

/// A checked and upgraded copy of the backup, on the database's own disk.
fn stage(dir: &DataDir, backup: &Path) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("restoring-").tempdir_in(dir.path()).map_err(Error::at(dir.path()))?;
    let staged = folder.path().join(DATABASE);
    copy(backup, &staged)?;
    // A database that was copied or set aside has its latest commits here.
    let log = with_ending(backup, "-wal");
    if log.exists() {
        copy(&log, &with_ending(&staged, "-wal"))?;
    }
    let unfit = |cause: &str| Error::Invalid(format!("{} {cause}; nothing was changed", backup.display()));
    match prepare(&staged) {
        Ok(true) => Ok(folder),
        Ok(false) | Err(Error::Store(StoreError::Foreign)) => Err(unfit("is not a Watchdesk backup")),
        Err(Error::Store(StoreError::Damaged(cause))) => Err(unfit(&format!("is damaged, or no backup ({cause})"))),
        Err(Error::Store(StoreError::Newer { .. })) => Err(unfit("needs a newer Watchdesk")),
        Err(error) => Err(error),
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut source = File::open(from).map_err(Error::at(from))?;
    if source.metadata().is_ok_and(|file| file.is_dir()) {
        return Err(Error::Invalid(format!("{} is a folder; name the backup's file", from.display())));
    }
    let mut target = owner_only().create_new(true).open(to).map_err(Error::at(to))?;
    std::io::copy(&mut source, &mut target).and_then(|_| target.sync_all()).map_err(Error::at(to))
}

/// False if no Watchdesk has ever used the file.
fn prepare(staged: &Path) -> Result<bool> {
    let schema = Schema::of(staged)?;
    Inspection::of(staged)?.check()?;
    if schema == Schema::Older {
        Schema::migrate(staged)?;
    }
    let store = Store::open(staged)?;
    if store.read(|reader| reader.key_record())?.is_none() {
        return Ok(false);
    }
    store.write(|writer| {
        writer.reopen_unsent(MAY_BE_STALE)?;
        Ok::<_, Error>(writer.audit(Deed::new(&actor(writer, None)?, Action::Restore))?)
    })?;
    store.truncate_log()?;
    Ok(true)
}

fn set_aside(dir: &DataDir, database: &Path) -> Result<Option<PathBuf>> {
    let there: Vec<_> = ENDINGS.into_iter().filter(|ending| with_ending(database, ending).exists()).collect();
    if there.is_empty() {
        return Ok(None);
    }
    let parent = dir.folder("set-aside")?;
    let time = Timestamp::now().utc().format("%Y-%m-%dT%H%M%SZ-").to_string();
    let folder = tempfile::Builder::new().prefix(&time).tempdir_in(&parent).map_err(Error::at(&parent))?.keep();
    for ending in there {
        let file = with_ending(database, ending);
        fs::rename(&file, with_ending(&folder.join(DATABASE), ending)).map_err(Error::at(&file))?;
    }
    sync_folder(&folder).and_then(|()| sync_folder(&parent)).map_err(Error::at(&folder))?;
    Ok(Some(folder))
}
