use rusqlite::{ErrorCode, ffi};
use watchdesk_model::limits;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database is locked by another program")]
    Locked,
    #[error("the disk that holds the database is full")]
    DiskFull,
    #[error("the disk that holds the database is nearly full; make room on it or prune old executions, and try again")]
    NoRoom,
    #[error("the database cannot be written; its disk may be full, over a quota, or failing")]
    Unwritable,
    #[error(
        "the database is damaged, or is not a database ({0}); it was left as it is. `watchdesk restore FILE` brings \
         back a backup, and `watchdesk restore --empty` starts anew; both keep the damaged files"
    )]
    Damaged(String),
    /// The database around it is intact.
    #[error("a stored record is damaged, and cannot be read; `watchdesk check` names all that is affected")]
    DamagedRecord,
    #[error("the file is another program's database; it was left as it is")]
    Foreign,
    #[error(
        "the database was written by a newer Watchdesk (format {found}; this version reads up to {known}); \
         it was left as it is. Update Watchdesk to open it"
    )]
    Newer { found: usize, known: usize },
    #[error("an execution may have at most {} steps", limits::STEPS)]
    TooManySteps,
    #[error("the query was cancelled")]
    Cancelled,
    #[error("the database could not be upgraded: {0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("the database failed: {0}")]
    Sqlite(rusqlite::Error),
}

impl Error {
    /// For a failure with the database's own files.
    pub(crate) fn of_file(error: std::io::Error) -> Self {
        tracing::debug!(%error, "a file of the database failed");
        if error.kind() == std::io::ErrorKind::StorageFull { Self::DiskFull } else { Self::Unwritable }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let failed_writes = [ffi::SQLITE_IOERR_WRITE, ffi::SQLITE_IOERR_FSYNC, ffi::SQLITE_IOERR_SHMSIZE];
        match error.sqlite_error_code() {
            _ if error.sqlite_error().is_some_and(|error| failed_writes.contains(&error.extended_code)) => {
                Self::Unwritable
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::OperationInterrupted) => Self::Cancelled,
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            _ => Self::Sqlite(error),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        // Its own message could quote the text.
        Self::Damaged(format!("a stored record is unreadable at byte {}", error.column()))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Damaged(format!("a record could not be compressed: {error}"))
    }
}
