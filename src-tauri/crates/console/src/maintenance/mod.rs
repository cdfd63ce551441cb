//! Keeps the database in order, by hand and in the engine's background: pruning, erasing, backups and the index.

mod backup;
pub(crate) mod blocks;
pub(crate) mod check;
pub(crate) mod erase;
pub(crate) mod indexer;
pub(crate) mod mask_stored;
pub(crate) mod remasker;
pub(crate) mod restore;
pub(crate) mod retention;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use watchdesk_model::bytes;
use watchdesk_store::{Disk, IndexBatch, Store};

use crate::browse::OpenRuns;
use crate::ingest::traffic::{LULL, Traffic};
use crate::view::StartOutput;
use crate::{
    DataDir, Error, Events, Indexer, Keys, MaskingRules, Problems, Relay, Remasker, Result, Rights, SavedViews,
    Service, Settings, Starts,
};

/// Also the most often that the window is told to refresh.
const WATCH_EVERY: Duration = Duration::from_millis(250);
const TIDY_EVERY: Duration = Duration::from_millis(500);
/// How long the index leaves a burst of arrivals to itself. After that, each large batch waits for a lull or [`PATIENCE`].
const BURST: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(2);
/// Adding up long runs rests this many times as long as it took, so that senders keep most of the write lock.
const REST: u32 = 4;
const AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Removes, rewrites and copies what is stored.
#[derive(Clone)]
pub struct Maintenance {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) store: Arc<Store>,
    pub(crate) outputs: Arc<Mutex<BTreeMap<i64, StartOutput>>>,
    pub(crate) open_runs: Arc<OpenRuns>,
    pub(crate) traffic: Arc<Traffic>,
    pub(crate) events: Arc<Events>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) indexer: Arc<Indexer>,
    pub(crate) problems: Arc<Problems>,
    pub(crate) remasker: Arc<Remasker>,
    pub(crate) saved_views: Arc<SavedViews>,
    pub(crate) relay: Arc<Relay>,
    pub(crate) starts: Arc<Starts>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) tokens: Arc<crate::Tokens>,
}

impl Service for Maintenance {}

/// Refuses a copy that would fill its disk before it fails.
fn require_space(folder: &Path, needed: u64, what: &str) -> Result<()> {
    let Some(disk) = Disk::of(folder).filter(|disk| disk.available < needed) else { return Ok(()) };
    let (folder, needed, free) = (folder.display(), bytes(needed), bytes(disk.available));
    Err(Error::Invalid(format!(
        "the disk that holds {folder} is too full: {what} needs about {needed} of space, and {free} are free; nothing was changed"
    )))
}

/// When the slow chores may next be done.
struct Due {
    rows: Instant,
    /// Large batches leave the index in several segments, and merging those leaves free pages.
    compacting: bool,
    /// When the index fell behind a burst.
    behind_since: Option<Instant>,
}

/// Turns commits, by this process or another, into [`crate::Changes`].
pub(crate) async fn watch(service: Maintenance) {
    let mut seen = None;
    loop {
        let look = service.blocking(move |service| {
            let commits = service.store.commits()?;
            if seen != Some(commits) {
                // Ends the calls of a token that a command has revoked. A list that cannot be read refuses the next.
                service.tokens.refresh().ok();
                service.events.try_to_publish_requests()?;
                let revision = service.store.read(|reader| reader.revision())?;
                service.events.executions_changed(revision);
            }
            Ok(commits)
        });
        seen = look.await.ok().or(seen);
        tokio::time::sleep(WATCH_EVERY).await;
    }
}

pub(crate) async fn tidy(service: Maintenance) {
    let mut due = Due { rows: Instant::now(), compacting: false, behind_since: None };
    loop {
        let pause = match tidy_once(&service, &mut due).await {
            Ok(true) => continue,
            Ok(false) => TIDY_EVERY,
            Err(error) if error.is_lack_of_room() => AFTER_FAILURE,
            Err(error) => {
                tracing::warn!(%error, "maintenance failed");
                AFTER_FAILURE
            }
        };
        tokio::time::sleep(pause).await;
    }
}

/// Whether to go on at once. Other processes get the write lock while a batch is being read.
async fn tidy_once(service: &Maintenance, due: &mut Due) -> Result<bool> {
    let (began, mut has_more_rows) = (Instant::now(), false);
    if began >= due.rows {
        // One damaged run must not stop the rest of the maintenance.
        let outcome = catch_up_rows_awhile(service).await;
        if let Some(error) = outcome.as_ref().err().filter(|error| !error.is_lack_of_room()) {
            tracing::warn!(%error, "long runs could not be added up");
        }
        has_more_rows = outcome.as_ref().is_ok_and(|has_more| *has_more);
        if !has_more_rows {
            due.rows = Instant::now() + outcome.map_or(AFTER_FAILURE, |_| began.elapsed() * REST);
        }
    }
    let is_in_burst = service.blocking(|service| {
        service.indexer.close_quiet_traces()?;
        service.indexer.drop_expired_logs()?;
        service.indexer.clear_stale_log();
        Ok(service.traffic.is_busy() && service.store.read(|reader| reader.has_large_index_batch())?)
    });
    if is_in_burst.await? && due.behind_since.get_or_insert(began).elapsed() < BURST {
        return Ok(has_more_rows);
    }
    let batch = service.blocking(|service| service.indexer.next_index_batch()).await?;
    due.behind_since = due.behind_since.filter(|_| batch.as_ref().is_some_and(IndexBatch::is_large));
    let Some(batch) = batch else {
        due.compacting = due.compacting && service.blocking(|service| service.indexer.compact_a_little()).await?;
        return Ok(has_more_rows);
    };
    let is_large = batch.is_large();
    if is_large {
        due.compacting = true;
        tokio::time::timeout(PATIENCE, lull(service)).await.ok();
    }
    let batch = Arc::new(batch);
    let turn = |batch: Arc<IndexBatch>| move |service: &Maintenance| service.indexer.index(&batch);
    while service.blocking(turn(batch.clone())).await? {
        tokio::time::sleep(remasker::REST).await;
    }
    // A trickle of arrivals is gathered for the next round.
    Ok(is_large || has_more_rows)
}

/// Whether more is left, as after an upgrade. Senders and the other chores get their turns meanwhile.
async fn catch_up_rows_awhile(service: &Maintenance) -> Result<bool> {
    let began = Instant::now();
    while service.blocking(|service| service.indexer.catch_up_some_rows()).await? {
        tokio::time::sleep(remasker::REST).await;
        if began.elapsed() > TIDY_EVERY {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn lull(service: &Maintenance) {
    while service.traffic.is_busy() {
        tokio::time::sleep(LULL / 4).await;
    }
}
