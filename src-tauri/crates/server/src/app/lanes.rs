//! Shares the cores among people. Each kind of work waits only for its own kind, so slow queries hold up neither
//! pages, decisions nor senders, and one account takes at most half of a lane.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use watchdesk_api::Cost;
use watchdesk_console::Error;

use super::failure::Answer;

/// They may wait for a source or for the disk, so they are bounded by threads and not by cores.
const SMALL_AT_ONCE: usize = 192;
const SMALL_FOR_AN_ACCOUNT: usize = 12;

/// The whole lane, or one account's share of it.
type Lane = (Cost, Option<String>);

pub struct Lanes {
    cores: usize,
    lanes: Mutex<HashMap<Lane, Arc<Semaphore>>>,
}

impl Lanes {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(16);
        Self { cores, lanes: Mutex::default() }
    }

    /// Taken first, and before the request's body is read, so that a slow client holds up only its own account.
    pub async fn share(&self, cost: Cost, account: &str) -> Answer<OwnedSemaphorePermit> {
        let width = if cost == Cost::Small { SMALL_FOR_AN_ACCOUNT } else { self.width(cost).div_ceil(2) };
        take(&self.lane((cost, Some(account.to_owned())), width)).await
    }

    pub async fn turn(&self, cost: Cost) -> Answer<OwnedSemaphorePermit> {
        take(&self.lane((cost, None), self.width(cost))).await
    }

    fn width(&self, cost: Cost) -> usize {
        match cost {
            Cost::Small => SMALL_AT_ONCE,
            Cost::Page => 2 * self.cores + 2,
            Cost::Figures => self.cores / 2 + 2,
            Cost::Scan => self.cores / 8 + 2,
            Cost::Transfer => 4,
        }
    }

    fn lane(&self, lane: Lane, width: usize) -> Arc<Semaphore> {
        self.lanes.lock().entry(lane).or_insert_with(|| Arc::new(Semaphore::new(width))).clone()
    }
}

pub async fn take(lane: &Arc<Semaphore>) -> Answer<OwnedSemaphorePermit> {
    Ok(lane.clone().acquire_owned().await.map_err(|_| Error::Interrupted { panicked: false })?)
}
