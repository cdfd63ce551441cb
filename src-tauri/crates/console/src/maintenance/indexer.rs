//! What follows a write: the search index, the rows of long runs, quiet traces and the write-ahead log.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use watchdesk_model::{ExecutionId, Timestamp};
use watchdesk_store::{IndexBatch, Room, Store};

use super::AFTER_FAILURE;
use super::remasker::Remasker;
use crate::{Events, Result};

/// A backup reads for minutes, and it may be a sender who waits.
const WAIT_FOR_READERS: Duration = Duration::from_millis(250);

/// Works behind the engine, or for a command that has none.
#[derive(Clone)]
pub struct Indexer {
    pub(crate) store: Arc<Store>,
    /// An engine in this process keeps the index up to date.
    pub(crate) has_engine: Arc<AtomicBool>,
    /// When a reader last kept the write-ahead log from being emptied.
    pub(crate) log_was_held: Arc<Mutex<Option<Instant>>>,
    pub(crate) events: Arc<Events>,
    pub(crate) remasker: Arc<Remasker>,
}

impl Indexer {
    /// Returns once search covers everything that is stored.
    pub fn catch_up_index(&self) -> Result<()> {
        self.store.clear_replaced_terms()?;
        while let Some(batch) = self.next_index_batch()? {
            self.store.in_turns(|| self.index(&batch))?;
            self.store.give_way();
        }
        Ok(())
    }

    pub(super) fn next_index_batch(&self) -> Result<Option<IndexBatch>> {
        // Reading a batch is most of its cost, and in vain if it cannot be written.
        if self.store.room()? == Room::Out {
            return Ok(None);
        }
        let only_current = self.remasker.has_work()?;
        Ok(self.store.read(|reader| reader.next_index_batch(only_current))?)
    }

    /// One turn. Whether more of the batch may be left.
    pub(super) fn index(&self, batch: &IndexBatch) -> Result<bool> {
        Ok(self.store.write_bulk(|writer| writer.index(batch))?)
    }

    /// Whether more may be left to do.
    pub(super) fn compact_a_little(&self) -> Result<bool> {
        // It only makes searches faster, and its log would take the room that pruning needs.
        if self.store.room()? != Room::Enough {
            return Ok(false);
        }
        self.store.write_bulk(|writer| {
            if writer.compact_index(false)? {
                return Ok(true);
            }
            writer.release_pages()?;
            Ok(writer.has_free_pages()?)
        })
    }

    pub(crate) fn catch_up_rows(&self) -> Result<()> {
        self.store.in_turns(|| self.store.erase_some())?;
        self.store.in_turns(|| self.catch_up_some_rows())
    }

    /// One short transaction. More is left only after a whole batch, since a growing run is always behind again.
    pub(super) fn catch_up_some_rows(&self) -> Result<bool> {
        if !self.store.read(|reader| reader.rows_are_behind())? {
            return Ok(false);
        }
        let has_more = self.store.write_bulk(|writer| writer.catch_up_rows(Timestamp::now()))?;
        self.store.derive_long_runs(Timestamp::now())?;
        Ok(has_more)
    }

    /// What these runs need, where all would take long, as after an upgrade. Whether they may have changed.
    fn catch_up_rows_of(&self, ids: &[ExecutionId]) -> Result<bool> {
        let (store, mut has_changed) = (&self.store, false);
        if !store.read(|reader| reader.has_long_sweep())? {
            return self.catch_up_rows().map(|()| false);
        }
        store.in_turns(|| store.erase_some())?;
        for id in ids {
            has_changed |= store.sweep_ahead(id, Timestamp::now())?;
        }
        if store.read(|reader| reader.has_queued_rows())? {
            store.in_turns(|| store.write_bulk(|writer| writer.catch_up_queued_rows(Timestamp::now())))?;
            store.derive_long_runs(Timestamp::now())?;
        }
        Ok(has_changed)
    }

    pub(crate) fn close_quiet_traces(&self) -> Result<()> {
        let now = Timestamp::now();
        if self.store.read(|reader| reader.has_quiet_traces(now))? {
            self.store.in_turns(|| self.store.write(|writer| writer.close_quiet_traces(now)))?;
            self.store.derive_long_runs(now)?;
        }
        Ok(())
    }

    pub(super) fn drop_expired_logs(&self) -> Result<()> {
        let (store, now) = (&self.store, Timestamp::now());
        if store.read(|reader| reader.has_expired_logs(now))? {
            store.in_turns(|| store.write(|writer| writer.drop_expired_logs(now)))?;
        }
        Ok(())
    }

    /// The flag is stored, so that a crash or a busy reader only puts this off.
    pub(crate) fn clear_stale_log(&self) {
        if self.log_was_held.lock().is_none_or(|at| at.elapsed() >= AFTER_FAILURE)
            && let Err(error) = self.truncate_stale_log()
        {
            tracing::warn!(%error, "emptying the write-ahead log is put off");
            *self.log_was_held.lock() = Some(Instant::now());
        }
    }

    fn truncate_stale_log(&self) -> Result<()> {
        let store = &self.store;
        if store.read(|reader| reader.log_is_stale())? {
            let revision = store.read(|reader| reader.revision())?;
            store.truncate_log_within(WAIT_FOR_READERS)?;
            store.write(|writer| writer.set_log_stale(writer.revision()? != revision))?;
        }
        Ok(())
    }

    /// A command has no engine behind it, so it does the maintenance that its answer needs. It reads on if it cannot write.
    pub(crate) fn catch_up_unless_engine(&self) {
        self.unless_engine(Self::catch_up_index);
    }

    /// For an answer that draws on all executions. The window shows it as it stands, and follows the engine's work.
    pub(crate) fn remask_unless_engine(&self) -> Result<()> {
        if self.has_engine.load(Ordering::Relaxed) { Ok(()) } else { self.remasker.catch_up_all() }
    }

    pub(crate) fn settle_unless_engine(&self) {
        self.unless_engine(Self::catch_up_rows);
        self.unless_engine(Self::close_quiet_traces);
    }

    /// For an answer about single runs, each of which then goes through [`Self::rows_unless_engine`].
    pub(crate) fn settle_for_some_unless_engine(&self) {
        self.rows_unless_engine(&[]);
        self.unless_engine(Self::close_quiet_traces);
    }

    /// Whether these runs were brought up to date ahead of the others.
    pub(crate) fn rows_unless_engine(&self, ids: &[ExecutionId]) -> bool {
        self.unless_engine(|indexer| indexer.catch_up_rows_of(ids))
    }

    pub(super) fn unless_engine<T: Default>(&self, maintenance: impl FnOnce(&Self) -> Result<T>) -> T {
        if self.has_engine.load(Ordering::Relaxed) {
            return T::default();
        }
        maintenance(self).inspect_err(|error| tracing::warn!(%error, "maintenance is put off")).unwrap_or_default()
    }

    /// Marks the executions that reads have found damaged. A read's answer stands whatever happens here.
    pub(crate) fn mark_damage(&self) {
        self.store.mark_damage().unwrap_or_else(|error| tracing::warn!(%error, "a damaged execution is not marked"));
    }

    /// The commit stands whatever happens here. Lists hear of it from [`super::watch`].
    pub(crate) fn after_rewrite(&self) {
        self.events.publish_requests();
        self.clear_stale_log();
    }
}
