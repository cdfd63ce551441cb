//! A source's request budget. Sync waits for room in it. What a person asked for goes at once, and sync makes up for it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use watchdesk_model::source::SourceConfig;

const MINUTE: Duration = Duration::from_secs(60);
/// After a pass with much to fetch, a new request must not wait for all of that to be earned back.
const LONGEST_PAUSE: Duration = Duration::from_secs(6);
const SMALL_PASS: u64 = 6;

/// A source's name, its address and its calls a minute.
type Key = (String, String, u32);

/// Sync, tracking and each decision connect on their own, and must share one budget.
static BUDGETS: LazyLock<Mutex<HashMap<Key, Budget>>> = LazyLock::new(Mutex::default);

tokio::task_local! {
    static IN_BACKGROUND: ();
}

/// Runs `work` so that its calls wait for room in their source's budget.
pub async fn in_background<T>(work: impl Future<Output = T>) -> T {
    IN_BACKGROUND.scope((), work).await
}

#[derive(Clone)]
pub struct Budget {
    per_minute: u32,
    /// Each call holds a permit for a minute. Unlike a token bucket, that keeps every minute within the budget.
    room: Arc<Semaphore>,
    spent: Arc<AtomicU64>,
}

impl Budget {
    pub fn new(per_minute: u32) -> Self {
        Self { per_minute, room: Arc::new(Semaphore::new(per_minute as usize)), spent: Arc::default() }
    }

    pub(crate) fn shared(config: &SourceConfig, per_minute: u32) -> Self {
        let key = (config.name.clone(), config.url.clone(), per_minute);
        BUDGETS.lock().entry(key).or_insert_with(|| Self::new(per_minute)).clone()
    }

    /// Counts one call. In the background it first waits for room, in the order of asking.
    pub async fn spend(&self) {
        let room = self.room.clone();
        let permit = match IN_BACKGROUND.try_with(|()| ()) {
            Ok(()) => room.clone().acquire_owned().await.ok(),
            Err(_) => room.clone().try_acquire_owned().ok(),
        };
        self.spent.fetch_add(1, Ordering::Relaxed);
        tokio::spawn(async move {
            // A call that found no room takes the next that comes free.
            let _permit = if permit.is_some() { permit } else { room.acquire_owned().await.ok() };
            tokio::time::sleep(MINUTE).await;
        });
    }

    /// All calls so far.
    pub fn spent(&self) -> u64 {
        self.spent.load(Ordering::Relaxed)
    }

    /// How long polling takes to earn these calls. It gets two fifths of the budget, which leaves room for new runs
    /// and for people, or up to a call a second if that is more.
    pub fn time_for(&self, calls: u64) -> Duration {
        let polling = (self.per_minute * 2 / 5).max(self.per_minute.min(60));
        MINUTE.mul_f64(calls as f64 / f64::from(polling))
    }

    /// The pause after a pass of this many calls, so that passes come evenly and not in bursts.
    pub fn pause_after(&self, calls: u64) -> Duration {
        self.time_for(calls).min(LONGEST_PAUSE.max(self.time_for(SMALL_PASS))).min(MINUTE)
    }
}
