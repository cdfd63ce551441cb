//! Bounds what is being worked on at once by its size after inflating, of which the work takes a multiple.

use std::sync::Arc;

use tokio::sync::Semaphore;
use watchdesk_console::Console;

use crate::body::Received;
use crate::reply::Refusal;
use crate::workers::{QUEUE_TIMEOUT, Workers};

/// For all large bodies together. One that is larger still is worked on alone.
const LARGE_BYTES: usize = 10 << 20;
/// Up to this, a body is not counted, and so never waits for a large one.
const SMALL_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Budget(Arc<Semaphore>);

impl Default for Budget {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(LARGE_BYTES)))
    }
}

impl Budget {
    /// Has a worker inflate the body and do `work` on it. Until there is room, it waits as it was sent, and without a worker.
    pub async fn run<T: Send + 'static>(
        &self,
        workers: &Workers,
        received: Received,
        work: impl FnOnce(&Console, &[u8]) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let room = self.0.clone();
        let at_once = move |console: &Console| {
            let body = received.inflated_within(LARGE_BYTES)?;
            let share = body.as_ref().map_or(LARGE_BYTES, |body| body.len()) as u32;
            let held = room.try_acquire_many_owned(if share as usize > SMALL_BYTES { share } else { 0 });
            if let Some(body) = body.filter(|_| held.is_ok()) {
                return work(console, &body).map(Ok);
            }
            Ok(Err((received, work, share)))
        };
        let (received, work, share) = match workers.run(at_once).await? {
            Ok(done) => return Ok(done),
            Err(waiting) => waiting,
        };
        let held = tokio::time::timeout(QUEUE_TIMEOUT, self.0.clone().acquire_many_owned(share)).await;
        let held = held.ok().and_then(Result::ok).ok_or_else(Refusal::busy)?;
        let in_its_turn = move |console: &Console| {
            let _held = held;
            work(console, &received.inflated()?)
        };
        workers.run(in_its_turn).await
    }
}
