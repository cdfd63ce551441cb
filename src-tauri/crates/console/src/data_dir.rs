//! The data directory: its files, which only their owner may read, and its locks.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use watchdesk_store::locks;

use crate::{Error, Result, durable};

pub(crate) const DATABASE: &str = "watchdesk.db";

#[derive(Debug, Clone)]
pub struct DataDir(PathBuf);

/// Held until it is dropped or the process ends.
#[derive(Debug)]
pub struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // A child process that is being started may share the descriptor for a moment.
        let _ = self.0.unlock();
    }
}

impl DataDir {
    /// `chosen`, else `WATCHDESK_DATA_DIR`, else the platform's data folder. The demo has a folder of its own inside.
    pub fn create(chosen: Option<&Path>, demo: bool) -> Result<Self> {
        let from_env = || std::env::var_os("WATCHDESK_DATA_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let base = chosen.map(Path::to_owned).or_else(from_env).or_else(platform_folder);
        let base = base.ok_or_else(|| Error::Invalid("this system has no data folder; pass --data-dir".to_owned()))?;
        let path = if demo { base.join("demo") } else { base };
        let path = std::path::absolute(&path).map_err(Error::at(&path))?;
        create_folder(&path)?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The options that lead a command here, whatever its environment.
    pub fn options(&self, demo: bool) -> Vec<String> {
        let base = self.0.parent().filter(|_| demo).unwrap_or(&self.0);
        let is_default = platform_folder().as_deref() == Some(base) && std::env::var_os("XDG_DATA_HOME").is_none();
        let folder = (!is_default).then(|| ["--data-dir".to_owned(), base.display().to_string()]);
        folder.into_iter().flatten().chain(demo.then(|| "--demo".to_owned())).collect()
    }

    pub(crate) fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        create_folder(&path).map(|()| path)
    }

    /// Made here and not by SQLite, so that it is never readable by others. Its log inherits the mode.
    pub(crate) fn database(&self) -> Result<PathBuf> {
        let path = self.0.join(DATABASE);
        // Never opened if it exists: closing any descriptor of it would drop this process's SQLite locks.
        match owner_only().create_new(true).open(&path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(Error::at(&path)(error)),
            _ => Ok(path),
        }
    }

    /// Puts the directory's own name on disk, whoever has made it.
    pub(crate) fn sync_parent(&self) -> Result<()> {
        durable::sync_folder(durable::folder_of(&self.0)).map_err(Error::at(&self.0))
    }

    pub(crate) fn bytes_with_log(&self) -> u64 {
        let files = ["", "-wal"].map(|ending| self.0.join(format!("{DATABASE}{ending}")));
        files.iter().flat_map(fs::metadata).map(|file| file.len()).sum()
    }

    /// Waits while someone holds it alone.
    pub(crate) fn share_lock(&self, name: &str) -> Result<Lock> {
        let path = locks::path(&self.0, name);
        locks::open(&path).and_then(|file| file.lock_shared().map(|()| Lock(file))).map_err(Error::at(&path))
    }

    /// `None` if someone else holds it. `name` must be usable as a file's name.
    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        self.try_for(name, File::try_lock)
    }

    /// `None` if someone holds it alone.
    pub(crate) fn try_share_lock(&self, name: &str) -> Result<Option<Lock>> {
        self.try_for(name, File::try_lock_shared)
    }

    fn try_for(&self, name: &str, attempt: fn(&File) -> std::result::Result<(), TryLockError>) -> Result<Option<Lock>> {
        let path = locks::path(&self.0, name);
        let lock = locks::open(&path).and_then(|file| Ok(locks::was_taken(attempt(&file))?.then(|| Lock(file))));
        lock.map_err(Error::at(&path))
    }

    /// Those who only look do not get in each other's way, as they would with [`Self::try_lock`].
    pub(crate) fn is_locked(&self, name: &str) -> Result<bool> {
        let path = locks::path(&self.0, name);
        match File::open(&path).and_then(|file| locks::was_taken(Lock(file).0.try_lock_shared())) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            outcome => outcome.map(|is_free| !is_free).map_err(Error::at(&path)),
        }
    }

    pub fn lock_within(&self, name: &str, patience: Duration) -> Result<Option<Lock>> {
        let start = Instant::now();
        loop {
            match self.try_lock(name)? {
                None if start.elapsed() < patience => std::thread::sleep(Duration::from_millis(20)),
                lock => return Ok(lock),
            }
        }
    }
}

fn platform_folder() -> Option<PathBuf> {
    Some(dirs::data_dir()?.join("watchdesk"))
}

fn create_folder(path: &Path) -> Result<()> {
    durable::create_folder(path).map_err(Error::at(path))
}

pub(crate) fn owner_only() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Replaces an owner-only file, so that a crash leaves the old one or the new one.
pub(crate) fn write_private(path: &Path, text: &str) -> Result<()> {
    durable::replace(path, text.as_bytes()).map_err(Error::at(path))
}

pub(crate) fn read_if_there(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).map_err(Error::at(path)),
    }
}

pub(crate) fn remove_if_there(path: &Path) -> Result<()> {
    match durable::remove(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome.map_err(Error::at(path)),
    }
}
