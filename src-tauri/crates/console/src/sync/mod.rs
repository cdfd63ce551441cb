//! Keeps the cache in step with the fetched sources.

mod follow;
mod memory;
mod pace;
mod pages;
mod pass;
mod preview;
mod source_drafts;
pub(crate) mod sources;
mod syncer;
mod track;

use std::sync::Arc;
use std::time::Duration;

use watchdesk_model::ExecutionId;
use watchdesk_model::source::{SourceProblem, SyncProgress};
use watchdesk_store::Store;

pub(crate) use self::follow::follow_sources;
use self::syncer::Syncer;
use crate::events::Events;
use crate::inbox::Inbox;
use crate::ingest::Ingest;
use crate::sync::sources::{SourceList, no_such_source};
use crate::{DataDir, Result, Service};

/// A single pass waits out a short `Retry-After`, this many times, and reports a longer one.
const SHORT_WAIT: Duration = Duration::from_secs(20);
const MOST_WAITS: u32 = 3;

/// Reads runs from the connected sources.
#[derive(Clone)]
pub struct SourceSync {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) store: Arc<Store>,
    pub(crate) events: Arc<Events>,
    pub(crate) ingest: Arc<Ingest>,
    pub(crate) sources: Arc<SourceList>,
    pub(crate) inbox: Arc<Inbox>,
}

impl Service for SourceSync {}

/// How a pass ended. What it fetched before a problem is kept.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SyncOutcome {
    /// Runs that were read and stored.
    pub fetched: u64,
    pub problem: Option<SourceProblem>,
}

impl SourceSync {
    /// One pass, also over a paused source. If another process is in the middle of one, this waits its turn.
    pub async fn sync_once(&self, name: &str, progress: impl Fn(SyncProgress) + Sync) -> Result<SyncOutcome> {
        let name = name.to_owned();
        let find = move |service: &Self| {
            service.store.read(|reader| reader.source(&name))?.ok_or_else(|| no_such_source(&name))
        };
        let mut syncer = Syncer::new(self.clone(), &self.blocking(find).await?);
        let (mut fetched, mut waits) = (0, 0);
        loop {
            let report = syncer.pass(true, &progress).await?;
            fetched += report.outcome.fetched;
            match report.asked_to_wait {
                Some(wait) if wait <= SHORT_WAIT && waits < MOST_WAITS => tokio::time::sleep(wait).await,
                _ => return Ok(SyncOutcome { fetched, ..report.outcome }),
            }
            waits += 1;
        }
    }
}

/// Held during a pass, by whichever process makes it.
pub(crate) fn lock_name(source: &str) -> String {
    format!("sync-{}", ExecutionId::of(source, ""))
}

/// About 2 s after one failure, doubling up to 5 minutes. The jitter keeps many clients from returning together.
pub fn back_off(failures: u32) -> Duration {
    let longest = Duration::from_secs(2_u64.saturating_pow(failures).min(300));
    longest.mul_f64(1.0 - fastrand::f64() / 4.0)
}
