//! What every service can do.

use crate::{Error, Result};

/// One concern's use cases, with only the parts that they need. Clones share their state.
pub trait Service: Clone + Send + 'static {
    /// Runs a blocking use case from async code.
    fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> + Send {
        let service = self.clone();
        async move {
            let outcome = tokio::task::spawn_blocking(move || work(&service)).await;
            outcome.unwrap_or_else(|error| Err(Error::Interrupted { panicked: error.is_panic() }))
        }
    }
}
