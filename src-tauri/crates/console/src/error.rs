use std::path::Path;

use watchdesk_model::query::QueryError;
use watchdesk_model::{ExecutionId, counted};
use watchdesk_sources::SourceError;

use crate::view::{ErrorCode, Failure};
use watchdesk_store::Error as StoreError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    NotFound(String),
    /// The passphrase is wrong, or the role does not allow it.
    #[error("{0}")]
    Refused(String),
    /// Another process holds what this needs.
    #[error("{0}")]
    InUse(String),
    /// The work was done for all other executions.
    #[error("{0}")]
    DamagedRuns(String),
    /// The keychain or the key files cannot give what this needs.
    #[error("{0}")]
    Secrets(String),
    #[error(transparent)]
    Key(#[from] watchdesk_privacy::KeyError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{path}: {cause}")]
    File { path: String, cause: std::io::Error },
    #[error("the work stopped before it was done{}", if *.panicked { " because of a fault in Watchdesk" } else { "" })]
    Interrupted { panicked: bool },
    /// Writing a result failed, for example because the reader closed the pipe.
    #[error("the output could not be written: {0}")]
    Output(std::io::Error),
}

impl Error {
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Query(_) => ErrorCode::BadQuery,
            Self::Invalid(_) => ErrorCode::Invalid,
            Self::TooLarge(_) | Self::Store(StoreError::TooManySteps) => ErrorCode::TooLarge,
            Self::Refused(_) => ErrorCode::Refused,
            Self::NotFound(_) => ErrorCode::NotFound,
            Self::InUse(_)
            | Self::Store(StoreError::Locked | StoreError::DiskFull | StoreError::NoRoom | StoreError::Unwritable) => {
                ErrorCode::Busy
            }
            Self::Secrets(_)
            | Self::DamagedRuns(_)
            | Self::Key(_)
            | Self::Store(_)
            | Self::File { .. }
            | Self::Interrupted { .. }
            | Self::Output(_) => ErrorCode::Internal,
        }
    }

    /// Whether work is put off until the disk has room. The alarm logs that once, so nobody else should.
    pub fn is_lack_of_room(&self) -> bool {
        matches!(self, Self::Store(StoreError::NoRoom))
    }

    /// `fate` says what came of them.
    pub fn damaged_runs(fate: &str, ids: impl IntoIterator<Item = ExecutionId>) -> Self {
        const MOST_NAMED: usize = 20;
        let ids: Vec<_> = ids.into_iter().collect();
        let named: Vec<_> = ids.iter().take(MOST_NAMED).map(ExecutionId::as_str).collect();
        let (runs, named) = (counted(ids.len() as u64, "damaged execution"), named.join(", "));
        let more = if ids.len() > MOST_NAMED { ", and more: see `has:damage`" } else { "" };
        Self::DamagedRuns(format!(
            "{runs} ({named}{more}) {fate}. Sending, importing or syncing a run again mends it, and erasing removes it"
        ))
    }

    /// What is wrong with the database, if it is damaged.
    pub fn damage(&self) -> Option<&str> {
        if let Self::Store(StoreError::Damaged(cause)) = self { Some(cause) } else { None }
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File { path: path.display().to_string(), cause }
    }
}

impl watchdesk_store::Failure for Error {
    fn of_store(&self) -> Option<&StoreError> {
        if let Self::Store(error) = self { Some(error) } else { None }
    }
}

impl From<SourceError> for Error {
    fn from(error: SourceError) -> Self {
        Self::Invalid(error.message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (code, message) = (error.code(), error.to_string());
        Self { code, message, query: if let Error::Query(query) = error { Some(query) } else { None } }
    }
}
