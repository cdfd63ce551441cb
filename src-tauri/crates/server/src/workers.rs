//! Runs blocking work for the routes, a few pieces at a time.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use watchdesk_console::{Console, Service};

use crate::reply::Refusal;

/// Short of an exporter's ten seconds, so that it hears the 503 and keeps its data.
pub const QUEUE_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub struct Workers {
    console: Console,
    turns: Arc<Semaphore>,
}

impl Workers {
    pub fn new(console: Console, count: usize) -> Self {
        Self { console, turns: Arc::new(Semaphore::new(count)) }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Console) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        self.run_within(QUEUE_TIMEOUT, work).await
    }

    /// For a caller who has said how long it will wait.
    pub async fn run_within<T: Send + 'static>(
        &self,
        patience: Duration,
        work: impl FnOnce(&Console) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let turn = tokio::time::timeout(patience.max(QUEUE_TIMEOUT), self.turns.clone().acquire_owned()).await;
        let turn = turn.ok().and_then(Result::ok).ok_or_else(Refusal::busy)?;
        let work = self.console.blocking(move |console| {
            // Held here, since the work goes on even if the sender hangs up.
            let _turn = turn;
            Ok(work(console))
        });
        work.await?
    }
}
