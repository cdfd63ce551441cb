//! Changes to files and folders that outlast a power cut once they have returned.

use std::fs::{self, File};
use std::io::{ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// An owner-only file that takes its name only when it is whole and on disk. If it is dropped, nothing is left.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn of(target: &Path) -> Result<Self> {
        let file = tempfile::Builder::new().prefix(".watchdesk-").tempfile_in(folder_of(target))?;
        Ok(Self { file, target: target.to_owned() })
    }

    /// Where it is meanwhile.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// A crash leaves the old file or the new one.
    pub fn replace(self) -> Result<()> {
        self.file().sync_all()?;
        self.file.persist(&self.target)?;
        sync_folder(folder_of(&self.target))
    }

    /// Fails with [`ErrorKind::AlreadyExists`] if the name is taken.
    pub fn create(self) -> Result<()> {
        self.file().sync_all()?;
        self.file.persist_noclobber(&self.target)?;
        sync_folder(folder_of(&self.target))
    }
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = Draft::of(path)?;
    draft.file().write_all(bytes)?;
    draft.replace()
}

/// The new name is on disk before the loss of the old one is.
pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to)?;
    sync_folder(folder_of(to))?;
    sync_folder(folder_of(from))
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path)?;
    sync_folder(folder_of(path))
}

/// With the folders above it that are missing, all owner-only.
pub(crate) fn create_folder(path: &Path) -> Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.is_dir()).collect();
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    missing.into_iter().try_for_each(|folder| sync_folder(folder_of(folder)))
}

/// Puts the names in a folder on disk.
pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    // A folder that may be written but not listed, or a network share that cannot sync one.
    let cannot = [ErrorKind::PermissionDenied, ErrorKind::InvalidInput, ErrorKind::Unsupported];
    match cfg!(unix).then(|| File::open(folder)?.sync_all()) {
        Some(Err(error)) if !cannot.contains(&error.kind()) => Err(error),
        _ => Ok(()),
    }
}

/// If the shell has pointed stdout at a file, as in `watchdesk export > runs.jsonl`.
pub fn sync_stdout() -> Result<()> {
    #[cfg(unix)]
    if let Ok(file) = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned().map(File::from)
        && file.metadata()?.is_file()
    {
        file.sync_all()?;
        // Only Linux tells the file's name.
        if let Ok(path) = fs::canonicalize("/proc/self/fd/1") {
            sync_folder(folder_of(&path))?;
        }
    }
    Ok(())
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
