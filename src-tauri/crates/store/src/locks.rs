//! The files in a data directory's folder `locks`.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

pub fn path(data_dir: &Path, name: &str) -> PathBuf {
    data_dir.join("locks").join(name)
}

/// Makes it and its folder if they are missing, for their owner only.
pub fn open(path: &Path) -> io::Result<File> {
    let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    path.parent().into_iter().try_for_each(|parent| folder.recursive(true).create(parent))?;
    file.read(true).write(true).create(true).open(path)
}

/// False if someone else holds the lock.
pub fn was_taken(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

pub(crate) fn open_beside(database: &Path, name: &str) -> crate::Result<File> {
    open(&path(database.parent().unwrap_or(database), name)).map_err(crate::Error::of_file)
}

pub(crate) fn try_lock(file: &File) -> crate::Result<bool> {
    was_taken(file.try_lock()).map_err(crate::Error::of_file)
}
