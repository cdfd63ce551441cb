//! Work that follows the writers: noticing changes, indexing, adding up long runs, and closing traces that went quiet.

use std::time::{Duration, Instant};

use watchdesk_model::Timestamp;
use watchdesk_store::{Error as StoreError, IndexBatch};

use crate::{Console, Error, Result};

/// Also the most often that the window is told to refresh.
const WATCH_EVERY: Duration = Duration::from_millis(250);
const TIDY_EVERY: Duration = Duration::from_millis(500);
/// The index takes the write lock once nothing has arrived for this long, or else after [`PATIENCE`].
const LULL: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(2);
/// Adding up long runs rests this many times as long as it took, so that senders keep most of the write lock.
const REST: u32 = 4;
const AFTER_FAILURE: Duration = Duration::from_secs(5);
/// Clearing copies the whole database under the write lock, so one that fails, say for lack of room, is seldom repeated.
const AFTER_FAILED_CLEARING: Duration = Duration::from_secs(600);
/// A backup reads for minutes, and senders wait while the log does.
const WAIT_FOR_READERS: Duration = Duration::from_millis(250);

/// When the slow chores may next be done.
struct Due {
    rows: Instant,
    clearing: Instant,
    /// Large batches leave the index in several segments, and merging those leaves free pages.
    compacting: bool,
}

/// Turns commits, by this process or another, into [`crate::Changes`].
pub(crate) async fn watch(console: Console) {
    let mut seen = None;
    loop {
        let look = console.blocking(move |console| {
            // Looking ends a session that has been idle.
            console.signed_in()?;
            let commits = console.0.store.commits()?;
            if seen != Some(commits) {
                console.publish_requests();
                let revision = console.0.store.read(|reader| reader.revision())?;
                console
                    .0
                    .changes
                    .send_modify(|changes| (changes.executions, changes.status) = (revision, changes.status + 1));
            }
            Ok(commits)
        });
        seen = look.await.ok().or(seen);
        tokio::time::sleep(WATCH_EVERY).await;
    }
}

pub(crate) async fn tidy(console: Console) {
    let mut due = Due { rows: Instant::now(), clearing: Instant::now(), compacting: false };
    loop {
        let pause = match tidy_once(&console, &mut due).await {
            Ok(true) => continue,
            Ok(false) => TIDY_EVERY,
            Err(error) => {
                tracing::warn!(%error, "maintenance failed");
                AFTER_FAILURE
            }
        };
        tokio::time::sleep(pause).await;
    }
}

/// Whether to go on at once. Other processes get the write lock while a batch is being read.
async fn tidy_once(console: &Console, due: &mut Due) -> Result<bool> {
    let began = Instant::now();
    if began >= due.rows {
        // One damaged run must not stop the rest of the maintenance.
        let outcome = console.blocking(Console::catch_up_rows).await;
        let failed = outcome.inspect_err(|error| tracing::warn!(%error, "long runs could not be added up")).is_err();
        due.rows = Instant::now() + if failed { AFTER_FAILURE } else { began.elapsed() * REST };
    }
    if began >= due.clearing
        && let Err(error) = console.blocking(Console::clear_remnants_unless_busy).await
    {
        tracing::warn!(%error, "clearing the files of what was removed is put off");
        let is_locked = matches!(error, Error::Store(StoreError::Locked));
        due.clearing = Instant::now() + if is_locked { AFTER_FAILURE } else { AFTER_FAILED_CLEARING };
    }
    let batch = console.blocking(|console| {
        console.close_quiet_traces()?;
        console.close_abandoned_connections()?;
        console.clear_stale_log();
        console.next_index_batch()
    });
    let Some(batch) = batch.await? else {
        due.compacting = due.compacting && console.blocking(Console::compact_a_little).await?;
        return Ok(false);
    };
    let is_large = batch.is_large();
    if is_large {
        due.compacting = true;
        tokio::time::timeout(PATIENCE, lull(console)).await.ok();
    }
    console.blocking(move |console| console.index(&batch)).await?;
    // A trickle of arrivals is gathered for the next round.
    Ok(is_large)
}

async fn lull(console: &Console) {
    let left = || LULL.checked_sub(console.0.last_arrival.lock().as_ref()?.elapsed());
    while let Some(left) = left() {
        tokio::time::sleep(left).await;
    }
}

impl Console {
    /// Returns once search covers everything that is stored.
    pub fn catch_up_index(&self) -> Result<()> {
        while let Some(batch) = self.next_index_batch()? {
            self.index(&batch)?;
        }
        Ok(())
    }

    fn next_index_batch(&self) -> Result<Option<IndexBatch>> {
        Ok(self.0.store.read(|reader| reader.next_index_batch())?)
    }

    fn index(&self, batch: &IndexBatch) -> Result<()> {
        Ok(self.0.store.write(|writer| writer.index(batch))?)
    }

    /// Whether more may be left to do.
    fn compact_a_little(&self) -> Result<bool> {
        self.0.store.write(|writer| {
            if writer.compact_index(false)? {
                return Ok(true);
            }
            writer.release_pages()?;
            Ok(writer.has_free_pages()?)
        })
    }

    pub(crate) fn catch_up_rows(&self) -> Result<()> {
        let is_behind = self.0.store.read(|reader| reader.rows_are_behind())?;
        // Goes on only after a whole batch, since a growing run is always behind again.
        while is_behind && self.0.store.write(|writer| writer.catch_up_rows(Timestamp::now()))? {}
        Ok(())
    }

    pub(crate) fn close_quiet_traces(&self) -> Result<()> {
        let now = Timestamp::now();
        if self.0.store.read(|reader| reader.has_quiet_traces(now))? {
            self.0.store.write(|writer| writer.close_quiet_traces(now))?;
        }
        Ok(())
    }

    /// The flag is stored, so that a crash or a busy reader only puts this off.
    pub(crate) fn clear_stale_log(&self) {
        if self.0.log_was_held.lock().is_none_or(|at| at.elapsed() >= AFTER_FAILURE)
            && let Err(error) = self.truncate_stale_log()
        {
            tracing::warn!(%error, "emptying the write-ahead log is put off");
            *self.0.log_was_held.lock() = Some(Instant::now());
        }
    }

    fn truncate_stale_log(&self) -> Result<()> {
        let store = &self.0.store;
        if store.read(|reader| reader.log_is_stale())? {
            let revision = store.read(|reader| reader.revision())?;
            store.truncate_log_within(WAIT_FOR_READERS)?;
            store.write(|writer| writer.set_log_stale(writer.revision()? != revision))?;
        }
        Ok(())
    }
}
