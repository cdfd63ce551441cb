//! A file that holds nothing but space, and gives it up when another program has filled the disk.

use std::fs::{self, File, OpenOptions};
use std::path::{Path, PathBuf};

use crate::with_ending;

const SMALLEST: u64 = 2 << 20;
const LARGEST: u64 = 32 << 20;
/// So that it is not resized for every commit.
const GRAIN: u64 = 256 << 10;

/// The reserve of one database. Every process that has the database open shares it.
pub(crate) struct Reserve {
    database: PathBuf,
}

/// While it lasts, no process takes the reserve's space back.
pub struct Loan {
    file: File,
    path: PathBuf,
    bytes: u64,
}

/// A disk as the system reports it.
#[derive(Debug, Clone, Copy)]
pub struct Disk {
    pub available: u64,
    total: u64,
}

impl Disk {
    /// `None` if its file system does not say.
    pub fn of(path: &Path) -> Option<Self> {
        let stats = fs4::statvfs(path).ok().filter(|stats| stats.total_space() > 0)?;
        Some(Self { available: stats.available_space(), total: stats.total_space() })
    }

    /// What ingest leaves free, besides the reserve.
    pub(crate) fn floor(self) -> u64 {
        (self.total / 16).min(256_000_000)
    }
}

pub(crate) fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}

pub(crate) fn beside(database: &Path) -> PathBuf {
    database.with_file_name("reserve")
}

/// Room for a few transactions, and for the pages that the log has yet to add to the file: it cannot be emptied
/// without them.
pub(crate) fn wanted(file_bytes: u64, owed: u64) -> u64 {
    ((file_bytes / 16).clamp(SMALLEST, LARGEST) + owed).next_multiple_of(GRAIN)
}

fn open(path: &Path, create: bool) -> Option<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(create).open(path).ok()
}

/// Growing a file past `ulimit -f` would end the process.
fn largest_file() -> u64 {
    #[cfg(unix)]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::Fsize).current {
        return limit;
    }
    u64::MAX
}

/// As near to `bytes` as the disk allows. Where that fails, or a loan is out, the next write tries again.
fn resize(path: &Path, bytes: u64) {
    let Some(file) = (length(path) != bytes).then(|| open(path, true)).flatten() else { return };
    if file.try_lock().is_err() {
        return;
    }
    let held = length(path);
    let bytes = bytes.min(held + Disk::of(path).map_or(0, |disk| disk.available));
    if bytes < held {
        file.set_len(bytes).ok();
    } else {
        fs4::FileExt::allocate(&file, bytes.min(largest_file())).ok();
    }
    // A child process that is being started may share the descriptor for a moment.
    file.unlock().ok();
}

impl Loan {
    /// Frees the reserve's space if the disk is short of it. Even opening a database needs some, for its `-shm` file.
    pub fn if_short(database: &Path) -> Option<Self> {
        Self::take(database, false)
    }

    /// `has_failed` stands for a quota, which the disk's figures do not show.
    pub(crate) fn take(database: &Path, has_failed: bool) -> Option<Self> {
        let path = beside(database);
        let file = open(&path, false)?;
        // Taken before looking, or another process could take back the space that was seen.
        file.lock_shared().ok()?;
        let held = length(&path);
        let is_short = has_failed || Disk::of(&path).is_some_and(|disk| disk.available < disk.floor() + held);
        let bytes = if is_short && file.set_len(0).is_ok() { held } else { 0 };
        Some(Self { file, path, bytes })
    }

    pub(crate) fn is_drawn(&self) -> bool {
        self.bytes > 0
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.file.unlock().ok();
        if self.is_drawn() {
            resize(&self.path, self.bytes);
        }
    }
}

impl Reserve {
    pub(crate) fn of(database: &Path) -> Self {
        Self { database: database.to_owned() }
    }

    pub(crate) fn resize(&self, bytes: u64) {
        resize(&beside(&self.database), bytes);
    }
}

impl Drop for Reserve {
    /// The last connection has emptied the log and removed it.
    fn drop(&mut self) {
        if !with_ending(&self.database, "-wal").exists() {
            self.resize(wanted(length(&self.database), 0));
        }
    }
}
