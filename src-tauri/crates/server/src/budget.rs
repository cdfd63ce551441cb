//! Has large bodies worked on one at a time, since the work takes a multiple of their size after inflating.

use std::sync::Arc;

use tokio::sync::Mutex;
use watchdesk_console::Console;

use crate::body::Received;
use crate::reply::Refusal;
use crate::workers::{QUEUE_TIMEOUT, Workers};

/// An exporter's batch is smaller, and so never waits for a large body, which may take longer than an exporter waits.
const ORDINARY_BYTES: usize = 8 << 20;

#[derive(Clone, Default)]
pub struct Budget(Arc<Mutex<()>>);

impl Budget {
    /// Has a worker inflate the body and do `work` on it. A large one waits as it was sent, and without a worker.
    pub async fn run<T: Send + 'static>(
        &self,
        workers: &Workers,
        received: Received,
        work: impl FnOnce(&Console, &[u8]) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let at_once = move |console: &Console| {
            if let Some(body) = received.inflated_within(ORDINARY_BYTES)? {
                return work(console, &body).map(Ok);
            }
            Ok(Err((received, work)))
        };
        let (received, work) = match workers.run(at_once).await? {
            Ok(done) => return Ok(done),
            Err(large) => large,
        };
        let held =
            tokio::time::timeout(QUEUE_TIMEOUT, self.0.clone().lock_owned()).await.map_err(|_| Refusal::busy())?;
        let in_its_turn = move |console: &Console| {
            let _held = held;
            work(console, &received.inflated()?)
        };
        workers.run(in_its_turn).await
    }
}
