//! One pass over what is old, a step at a time.

use std::time::{Duration, Instant};

use watchdesk_model::Timestamp;
use watchdesk_store::{Aged, Error as StoreError, Store};

use super::Pruned;
use super::compaction::{Compaction, LEFT_FOR_EACH_PRUNED};
use super::short_disk::ShortDisk;
use crate::Result;

/// Another process that waits for the write lock tries this often.
const LONGEST_REST: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
enum Stage {
    Executions,
    Requests,
    Index,
    Space,
}

/// One pass from the oldest execution onwards. It may be dropped or killed after any step.
pub(super) struct Round {
    before: Timestamp,
    /// Stops once the database uses no more bytes than this.
    down_to: Option<u64>,
    is_thorough: bool,
    stage: Stage,
    last: Option<Aged>,
    index: Compaction,
    disk: ShortDisk,
    pub pruned: Pruned,
}

impl Round {
    pub fn older_than(before: Timestamp) -> Self {
        let (index, disk, pruned) = Default::default();
        Self { before, down_to: None, is_thorough: false, stage: Stage::Executions, last: None, index, disk, pruned }
    }

    pub fn down_to(bytes: u64) -> Self {
        Self { down_to: Some(bytes), ..Self::older_than(Timestamp::from_micros(i64::MAX)) }
    }

    /// It compacts however little was removed.
    pub fn thorough(self) -> Self {
        Self { is_thorough: true, ..self }
    }

    /// How long to leave the write lock to others before the next step, or `None` at the end.
    pub fn step(&mut self, store: &Store) -> Result<Option<Duration>> {
        let outcome = self.try_step(store);
        if self.disk.tries_again(&outcome) { Ok(Some(LONGEST_REST)) } else { outcome }
    }

    fn try_step(&mut self, store: &Store) -> Result<Option<Duration>> {
        store.wait_for_log()?;
        let began = Instant::now();
        let reached = self.down_to.and(self.last.as_ref()).map(|last| last.started);
        let too_old = (!self.is_small_enough(store)?).then_some(self.before);
        let stage = self.stage;
        self.stage = match stage {
            _ if ShortDisk::make_room(store, &mut self.index)? || self.index.merge(store)? => stage,
            _ if store.remove_some_of_old_index()? => stage,
            _ if !self.disk.has_passed_over && self.remove_parts(store)? => stage,
            Stage::Executions if self.compact(store, false)? => Stage::Executions,
            // By size, requests take their turn among the executions.
            Stage::Executions if self.remove_requests(store, reached)? => Stage::Executions,
            Stage::Executions if too_old.is_some() && self.remove_executions(store)? => Stage::Executions,
            Stage::Executions | Stage::Requests if self.remove_requests(store, too_old)? => Stage::Requests,
            Stage::Executions | Stage::Requests | Stage::Index if self.compact(store, true)? => Stage::Index,
            _ if store.read(|reader| reader.has_free_pages())? => {
                store.write(|writer| writer.release_pages())?;
                Stage::Space
            }
            _ if self.disk.starts_over(self.pruned.executions) => {
                self.last = None;
                Stage::Executions
            }
            _ if self.disk.has_passed_over && too_old.is_some() => return Err(StoreError::DiskFull.into()),
            _ => {
                // The file shrinks when the log is copied into it. If a reader is in the way, that happens later.
                if self.is_thorough || self.pruned.executions > 0 {
                    store.truncate_log().ok();
                }
                return Ok(None);
            }
        };
        Ok(Some(began.elapsed().min(LONGEST_REST)))
    }

    /// Whether there was anything to do, as for the next ones.
    fn remove_executions(&mut self, store: &Store) -> Result<bool> {
        let mut aged = store.read(|reader| reader.aged(self.before, self.last.as_ref()))?;
        if aged.is_empty() {
            return Ok(false);
        }
        if self.down_to.is_some() {
            // The index grows until it is compacted, which can hide that enough has gone.
            let (pruned, left) = store.read(|reader| reader.uncompacted())?;
            aged.truncate((left / LEFT_FOR_EACH_PRUNED).saturating_sub(pruned).max(1) as usize);
        }
        let outcome = store.write(|writer| writer.prune(&aged, self.before, self.down_to));
        // An execution that is larger than a batch comes alone.
        let removed = if aged.len() == 1 { self.disk.or_pass_over(outcome)? } else { outcome? };
        self.pruned.executions += removed;
        self.index.has_new_markers = true;
        // By size, a batch may stop short and leave older runs than the next one's.
        if self.down_to.is_some() {
            aged.truncate(removed.max(1) as usize);
        }
        self.last = aged.pop();
        Ok(true)
    }

    /// What a long run left when its row went.
    fn remove_parts(&mut self, store: &Store) -> Result<bool> {
        self.index.has_new_markers = self.disk.or_pass_over(store.remove_some())?;
        Ok(self.index.has_new_markers)
    }

    fn remove_requests(&mut self, store: &Store, before: Option<Timestamp>) -> Result<bool> {
        let Some(before) = before else { return Ok(false) };
        let ids = store.read(|reader| reader.aged_lone_requests(before))?;
        if ids.is_empty() {
            return Ok(false);
        }
        self.pruned.requests += store
            .write(|writer| ids.iter().map(|id| Ok(u64::from(writer.prune_lone_request(id)?))).sum::<Result<u64>>())?;
        Ok(true)
    }

    fn compact(&mut self, store: &Store, at_the_end: bool) -> Result<bool> {
        let goal = store.read(|reader| reader.pruned_so_far())?;
        let (pruned, left) = store.read(|reader| reader.uncompacted())?;
        // A step of compacting ends by what it keeps, so it is only short while much of the index stays.
        let is_half_dead = left > 0 && pruned >= left;
        // A size is only true without the dead entries.
        let is_wanted = (at_the_end && self.is_thorough)
            || ((at_the_end || self.down_to.is_some()) && pruned * LEFT_FOR_EACH_PRUNED >= left);
        self.index.step(store, (pruned > 0 && (is_half_dead || is_wanted)).then_some(goal))
    }

    fn is_small_enough(&self, store: &Store) -> Result<bool> {
        Ok(self.down_to.is_some() && Some(store.read(|reader| reader.used_bytes())?) <= self.down_to)
    }
}
