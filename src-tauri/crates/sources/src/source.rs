//! What the sync loop needs from a platform.

use std::time::Duration;

use async_trait::async_trait;
use watchdesk_model::view::{SourceProblem, Trouble};
use watchdesk_model::{Execution, Timestamp};

/// A platform that executions are fetched from.
///
/// `page` is `None` for the first page, and after that the previous page's `next`.
#[async_trait]
pub trait Source: Send + Sync {
    /// Proves that the address and the token work, and says in a sentence what was found.
    async fn check(&self) -> Result<String, SourceError>;

    /// Every run, the most recently changed first.
    async fn list(&self, page: Option<&str>) -> Result<Page, SourceError>;

    /// The runs that may be waiting for a person, whatever their age. Listing too many does no harm.
    async fn list_parked(&self, page: Option<&str>) -> Result<Page, SourceError>;

    /// One run with all its steps, or `None` if the platform no longer has it.
    async fn fetch(&self, id: &str) -> Result<Option<Execution>, SourceError>;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Page {
    pub runs: Vec<Listed>,
    /// Opaque. Missing or empty on the last page.
    pub next: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    pub id: String,
    /// The same clock as the fetched execution's `updated_at`. A finished run is fetched again only when this moves.
    pub updated_at: Timestamp,
}

/// A failed call. The message says what to do, and quotes neither an answer nor a token.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SourceError {
    pub trouble: Trouble,
    pub message: String,
    /// The HTTP status, if an answer came.
    pub status: Option<u16>,
    /// How long the platform asked to be left alone.
    pub retry_after: Option<Duration>,
    /// The answer was past the size limit, so a smaller page may work.
    pub too_large: bool,
}

impl SourceError {
    pub fn new(trouble: Trouble, message: impl Into<String>) -> Self {
        Self { trouble, message: message.into(), status: None, retry_after: None, too_large: false }
    }

    pub(crate) fn settings(message: impl Into<String>) -> Self {
        Self::new(Trouble::Settings, message)
    }

    pub fn problem(&self) -> SourceProblem {
        SourceProblem { trouble: self.trouble, message: self.message.clone() }
    }
}
