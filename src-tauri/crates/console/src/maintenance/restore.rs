//! Puts a backup, or nothing, in the database's place. What was there is moved aside and never overwritten.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use secrecy::SecretString;
use tempfile::TempDir;
use watchdesk_model::audit::Action;
use watchdesk_model::{Role, Timestamp};
use watchdesk_privacy::{BACKUP_HOLDER, KeyError};
use watchdesk_store::{Error as StoreError, Inspection, Loan, NewAuditEntry, Schema, Store, with_ending};

use super::require_space;
use crate::access::actor;
use crate::access::keys::{as_open_keys, has_waiting_keys};
use crate::console::OPEN_LOCK;
use crate::data_dir::{DATABASE, owner_only};
use crate::inbox::deny_all;
use crate::{Caller, Console, DataDir, Error, Options, PermissionCheck, Result, durable};

/// The database comes first: its log without it is refused, whereas it would open without its log and lack commits.
const ENDINGS: [&str; 4] = ["", "-wal", "-shm", "-journal"];
const STAGING: &str = "restoring-";
/// Besides the copy, a restored database needs its log and its reserve.
const ROOM_TO_OPEN: u64 = 3_000_000;

pub struct Restored {
    pub console: Console,
    /// Where the files that were there before are now.
    pub set_aside: Option<PathBuf>,
    /// Who let the earlier database go, if it had accounts.
    pub admin: Option<String>,
    /// The keys were replaced since the backup, so they, the accounts and the recovery code stay as they were.
    pub kept_accounts: bool,
}

/// An account's name and its passphrase.
pub type Credentials<'a> = (&'a str, &'a SecretString);

/// What is in the database's place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Present {
    /// Nothing, or a database that nobody has put anything in.
    Empty,
    Sound {
        is_set_up: bool,
    },
    Damaged,
    /// Another program's file, or a newer Watchdesk's.
    Unreadable,
}

impl Console {
    /// Without a `backup` it starts anew. A sound database with anything in it gives way only to `replace`, and once it
    /// has accounts only to one of its own admins.
    pub fn restore(
        options: Options,
        backup: Option<&Path>,
        replace: bool,
        by: Option<Credentials>,
    ) -> Result<Restored> {
        let cannot_ask =
            || Err("this backup needs its passphrase; restore it with `watchdesk restore FILE`".to_owned());
        Self::restore_asking(options, backup, replace, by, cannot_ask)
    }

    /// `ask` gives the passphrase of a backup from before the first admin, or says why it cannot.
    pub fn restore_asking(
        options: Options,
        backup: Option<&Path>,
        replace: bool,
        by: Option<Credentials>,
        ask: impl FnOnce() -> std::result::Result<SecretString, String>,
    ) -> Result<Restored> {
        let dir = DataDir::create(options.data_dir.as_deref(), options.demo)?;
        let in_use = || {
            let path = dir.path().display();
            Error::InUse(format!("Watchdesk is using {path}; close the window, and stop `serve` and other commands"))
        };
        let alone = Arc::new(dir.lock_within(OPEN_LOCK, Duration::from_secs(2))?.ok_or_else(in_use)?);
        let database = dir.path().join(DATABASE);
        remove_leftovers(&dir);
        if let Some(backup) = backup {
            let files = [backup.to_owned(), with_ending(backup, "-wal")];
            let size: u64 = files.iter().flat_map(fs::metadata).map(|file| file.len()).sum();
            require_space(dir.path(), size + ROOM_TO_OPEN, "restoring")?;
        }
        let loan = Loan::if_short(&database);
        let present = look_at(&database)?;
        if !replace && matches!(present, Present::Sound { .. } | Present::Unreadable) {
            return Err(Error::Invalid(format!(
                "{} holds data, and its file is intact; to move it aside all the same, add --replace",
                database.display()
            )));
        }
        let staged = backup.map(|backup| stage(&dir, backup)).transpose()?;
        if let Some(staged) = &staged {
            unlock(&dir, &staged.path().join(DATABASE), options.uses_keychain(), ask)?;
        }
        let admin = match present {
            Present::Sound { is_set_up: true } => Some(Self::open_under(alone.clone(), &options)?.give_way(by)?),
            _ => None,
        };
        let staged = staged.map_or_else(|| stage_empty(&dir), Ok)?;
        let staged_file = staged.path().join(DATABASE);
        let kept_accounts = take_over(&staged_file, (&database, present), admin.as_deref(), backup.is_some())?;
        if matches!(present, Present::Sound { .. }) {
            // Without a log it can be replaced in one step. If this fails, the log is moved aside with it.
            Store::open(&database).and_then(|store| store.truncate_log()).ok();
        }
        let set_aside = set_aside(&dir, &database)?;
        durable::rename(&staged_file, &database).map_err(Error::at(&database))?;
        drop((staged, loan, alone));
        let console = Self::open(options)?;
        console.keys.forget_foreign_listener_token()?;
        Ok(Restored { console, set_aside, admin, kept_accounts })
    }

    /// Ends this database's log with its replacement, and names the admin who may do that.
    fn give_way(&self, by: Option<Credentials>) -> Result<String> {
        let who =
            by.map(|(name, passphrase)| self.access.authenticate(name, passphrase)).transpose()?.unwrap_or_default();
        let check = PermissionCheck::new(&who, Role::Admin, "replacing the database", Action::Restore);
        self.rights.with_right(check, |writer, who, entry| {
            writer.audit(entry.about("this database is set aside"))?;
            Ok(who.name.clone())
        })
    }
}

/// Opens the keys of a backup from before the first admin, unless the data directory still has them.
fn unlock(
    dir: &DataDir,
    staged: &Path,
    use_keychain: bool,
    ask: impl FnOnce() -> std::result::Result<SecretString, String>,
) -> Result<()> {
    let store = Store::open(staged)?;
    let locked = store.read(|reader| Ok::<_, Error>(reader.locked_keys()?.zip(reader.key_record()?)))?;
    let Some((holder, record)) = locked else { return Ok(()) };
    if has_waiting_keys(dir, &record.store_id, use_keychain)? {
        return Ok(());
    }
    let key = holder.unlock(BACKUP_HOLDER, &ask().map_err(Error::Invalid)?).map_err(|error| match error {
        KeyError::WrongPassphrase => Error::Invalid("the backup's passphrase is wrong; nothing was changed".to_owned()),
        other => other.into(),
    })?;
    Ok(store.write(|writer| writer.put_open_keys(&as_open_keys(&holder.keys(&key))))?)
}

fn look_at(database: &Path) -> Result<Present> {
    let look = || -> watchdesk_store::Result<Present> {
        Schema::of(database)?;
        let inspection = Inspection::of(database)?;
        inspection.check()?;
        Ok(if inspection.holds_data()? {
            Present::Sound { is_set_up: inspection.is_set_up()? }
        } else {
            Present::Empty
        })
    };
    match database.exists().then(look) {
        None => Ok(Present::Empty),
        Some(Err(StoreError::Damaged(_))) => Ok(Present::Damaged),
        Some(Err(StoreError::Foreign | StoreError::Newer { .. })) => Ok(Present::Unreadable),
        Some(outcome) => Ok(outcome?),
    }
}

/// Gives the staged database what must not be undone: the decisions that have left, the Deny all switch, and keys
/// that were replaced. Whether there were such keys.
fn take_over(
    staged: &Path,
    (database, present): (&Path, Present),
    admin: Option<&str>,
    is_backup: bool,
) -> Result<bool> {
    // Reading a file that has only its log left would delete the log.
    let has_pages = present != Present::Unreadable && database.metadata().is_ok_and(|file| file.len() > 0);
    let replaced = has_pages.then(|| Inspection::of(database).ok()).flatten();
    let store = Store::open(staged)?;
    let kept_accounts = store.write(|writer| {
        let actor = admin.map_or_else(|| actor(writer, &Caller::default()), |name| Ok(name.to_owned()))?;
        let carried = writer.carry_over(replaced.as_ref(), present != Present::Damaged)?;
        let mut detail = match is_backup {
            true => format!("decided since: {} requests; outcome unknown: {}", carried.requests, carried.unknown),
            false => "started anew".to_owned(),
        };
        if carried.keys {
            detail += "; the keys that were replaced since are kept, with their accounts";
        }
        writer.audit(NewAuditEntry::new(&actor, Action::Restore).about(detail))?;
        deny_all::switch(writer, &actor, carried.denies_all).map(|()| carried.keys)
    })?;
    store.truncate_log()?;
    Ok(kept_accounts)
}

/// A restore that was cut short leaves a whole copy, which erasing would not reach. The caller holds [`OPEN_LOCK`].
pub(crate) fn remove_leftovers(dir: &DataDir) {
    for entry in fs::read_dir(dir.path()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(STAGING) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

fn staging_folder(dir: &DataDir) -> Result<TempDir> {
    tempfile::Builder::new().prefix(STAGING).tempdir_in(dir.path()).map_err(Error::at(dir.path()))
}

fn stage_empty(dir: &DataDir) -> Result<TempDir> {
    let folder = staging_folder(dir)?;
    let staged = folder.path().join(DATABASE);
    owner_only().create_new(true).open(&staged).map_err(Error::at(&staged))?;
    Schema::migrate(&staged)?;
    Ok(folder)
}

/// A checked and upgraded copy of the backup, on the database's own disk.
fn stage(dir: &DataDir, backup: &Path) -> Result<TempDir> {
    let folder = staging_folder(dir)?;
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
    Ok(Store::open(staged)?.read(|reader| reader.key_record())?.is_some())
}

fn set_aside(dir: &DataDir, database: &Path) -> Result<Option<PathBuf>> {
    let there: Vec<_> = ENDINGS.into_iter().filter(|ending| with_ending(database, ending).exists()).collect();
    if there.is_empty() {
        return Ok(None);
    }
    let parent = dir.folder("set-aside")?;
    let time = Timestamp::now().utc().format("%Y-%m-%dT%H%M%SZ-").to_string();
    let folder = tempfile::Builder::new().prefix(&time).tempdir_in(&parent).map_err(Error::at(&parent))?.keep();
    durable::sync_folder(&parent).map_err(Error::at(&parent))?;
    let kept = folder.join(DATABASE);
    // A file that is whole by itself stays until the new one takes its name, so a power cut leaves one of the two.
    let is_empty = |ending| fs::metadata(with_ending(database, ending)).map_or(0, |file| file.len()) == 0;
    let is_linked = is_empty("-wal") && is_empty("-journal") && fs::hard_link(database, &kept).is_ok();
    durable::sync_folder(&folder).map_err(Error::at(&folder))?;
    for ending in there.into_iter().filter(|ending| !(is_linked && ending.is_empty())) {
        let file = with_ending(database, ending);
        durable::rename(&file, &with_ending(&kept, ending)).map_err(Error::at(&file))?;
    }
    Ok(Some(folder))
}
