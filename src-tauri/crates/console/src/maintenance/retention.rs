//! Removes old executions, by hand or by the retention settings, a small transaction at a time.

use std::time::{Duration, Instant};

use chrono::TimeDelta;
use watchdesk_model::audit::Action;
use watchdesk_model::config::Retention;
use watchdesk_model::{Role, Timestamp};
use watchdesk_store::{Aged, Error as StoreError, NewAuditEntry, Store};

use super::Maintenance;
use crate::{Caller, PermissionCheck, Result, Service};

const LOOK_EVERY: Duration = Duration::from_secs(2);
const ROUND_EVERY: Duration = Duration::from_secs(60);
/// Another process that waits for the write lock tries this often.
const LONGEST_REST: Duration = Duration::from_millis(100);
/// Compacting rewrites the whole index, so the engine waits until one run is pruned for this many that are left.
const LEFT_FOR_EACH_PRUNED: u64 = 8;
const MOST_FAILURES: u32 = 10;
const MEGABYTE: u64 = 1_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pruned {
    pub executions: u64,
    /// Settled ones that belonged to no execution.
    pub requests: u64,
    pub freed_bytes: u64,
    /// The executions that were old enough, and stay for their notes.
    pub annotated: u64,
}

#[derive(Clone, Copy)]
enum Stage {
    Executions,
    Requests,
    Index,
    Space,
}

/// One pass from the oldest execution onwards. It may be dropped or killed after any step.
struct Round {
    before: Timestamp,
    /// Stops once the database uses no more bytes than this.
    down_to: Option<u64>,
    /// Compacts however little was removed.
    thorough: bool,
    stage: Stage,
    last: Option<Aged>,
    /// While the index is being compacted: how many pruned executions that takes out.
    compacting: Option<u64>,
    /// The index has new markers, which it does not merge by itself.
    must_merge: bool,
    /// The least size of the index since it was last compacted.
    least_index_bytes: u64,
    /// An execution was too large for the room on the disk, and needs another pass.
    passed_over: bool,
    removed_before_pass: u64,
    /// How many steps in a row have found the disk full.
    failures: u32,
    pruned: Pruned,
}

impl Round {
    fn older_than(before: Timestamp) -> Self {
        let (stage, pruned) = (Stage::Executions, Pruned::default());
        Self {
            before,
            down_to: None,
            thorough: false,
            stage,
            last: None,
            compacting: None,
            must_merge: false,
            least_index_bytes: u64::MAX,
            passed_over: false,
            removed_before_pass: 0,
            failures: 0,
            pruned,
        }
    }

    fn down_to(bytes: u64) -> Self {
        Self { down_to: Some(bytes), ..Self::older_than(Timestamp::from_micros(i64::MAX)) }
    }

    /// How long to leave the write lock to others before the next step, or `None` at the end.
    fn step(&mut self, store: &Store) -> Result<Option<Duration>> {
        match self.try_step(store) {
            // The write just before it may have filled the log, which has been emptied since.
            Err(crate::Error::Store(StoreError::DiskFull | StoreError::Unwritable))
                if self.failures < MOST_FAILURES =>
            {
                self.failures += 1;
                Ok(Some(LONGEST_REST))
            }
            outcome => {
                self.failures = 0;
                outcome
            }
        }
    }

    fn try_step(&mut self, store: &Store) -> Result<Option<Duration>> {
        store.wait_for_log()?;
        let began = Instant::now();
        let reached = self.down_to.and(self.last.as_ref()).map(|last| last.started);
        let too_old = (!self.is_small_enough(store)?).then_some(self.before);
        let stage = self.stage;
        self.stage = match stage {
            _ if store.should_release_pages()? => {
                store.write(|writer| writer.release_pages())?;
                stage
            }
            _ if self.compact_for_room(store)? => stage,
            _ if self.must_merge => {
                self.must_merge = store.write(|writer| writer.compact_index(false))?;
                stage
            }
            _ if store.remove_some_of_old_index()? => stage,
            _ if !self.passed_over && self.remove_parts(store)? => stage,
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
            // What has gone in this pass may have made room for it.
            _ if self.passed_over && self.removed_before_pass < self.pruned.executions => {
                (self.last, self.passed_over, self.removed_before_pass) = (None, false, self.pruned.executions);
                Stage::Executions
            }
            _ if self.passed_over && too_old.is_some() => return Err(StoreError::DiskFull.into()),
            _ => {
                // The file shrinks when the log is copied into it. If a reader is in the way, that happens later.
                if self.thorough || self.pruned.executions > 0 {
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
        let removed = match store.write(|writer| writer.prune(&aged, self.before, self.down_to)) {
            // An execution that is larger than a batch comes alone.
            Err(StoreError::DiskFull | StoreError::Unwritable) if aged.len() == 1 => {
                self.passed_over = true;
                0
            }
            outcome => outcome?,
        };
        self.pruned.executions += removed;
        self.must_merge = true;
        // By size, a batch may stop short and leave older runs than the next one's.
        if self.down_to.is_some() {
            aged.truncate(removed.max(1) as usize);
        }
        self.last = aged.pop();
        Ok(true)
    }

    /// What a long run left when its row went.
    fn remove_parts(&mut self, store: &Store) -> Result<bool> {
        match store.remove_some() {
            Err(StoreError::DiskFull | StoreError::Unwritable) => self.passed_over = true,
            outcome => self.must_merge = outcome?,
        }
        Ok(self.must_merge)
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

    /// Removing leaves markers in the index, which can take more space than the executions did.
    fn compact_for_room(&mut self, store: &Store) -> Result<bool> {
        let (bytes, room) =
            store.read(|reader| Ok::<_, StoreError>((reader.index_bytes()?, reader.working_room()?)))?;
        self.least_index_bytes = self.least_index_bytes.min(bytes);
        // One step may overwrite them all, and their entries. A long run may be half gone, so none counts as done.
        self.compact_a_step(store, (bytes - self.least_index_bytes > room / 4).then_some(0))
    }

    fn compact(&mut self, store: &Store, at_the_end: bool) -> Result<bool> {
        let (pruned, left) = store.read(|reader| reader.uncompacted())?;
        // A step of compacting ends by what it keeps, so it is only short while much of the index stays.
        let is_half_dead = left > 0 && pruned >= left;
        // A size is only true without the dead entries.
        let is_wanted = (at_the_end && self.thorough)
            || ((at_the_end || self.down_to.is_some()) && pruned * LEFT_FOR_EACH_PRUNED >= left);
        self.compact_a_step(store, (pruned > 0 && (is_half_dead || is_wanted)).then_some(pruned))
    }

    /// Goes on with a compaction, or begins one if there is a `goal`.
    fn compact_a_step(&mut self, store: &Store, goal: Option<u64>) -> Result<bool> {
        let Some(goal) = self.compacting.or(goal) else { return Ok(false) };
        let goes_on = store.write(|writer| writer.compact_index(self.compacting.is_none()))?;
        if !goes_on {
            store.write(|writer| writer.finish_compacting(goal))?;
            self.least_index_bytes = u64::MAX;
        }
        self.compacting = goes_on.then_some(goal);
        Ok(true)
    }

    fn is_small_enough(&self, store: &Store) -> Result<bool> {
        Ok(self.down_to.is_some() && Some(store.read(|reader| reader.used_bytes())?) <= self.down_to)
    }
}

impl Maintenance {
    /// Removes what has been quiet since `before`. `progress` gets the number of executions removed.
    pub fn prune(&self, by: &Caller, before: Timestamp, mut progress: impl FnMut(u64)) -> Result<Pruned> {
        let (store, bytes) = (&self.store, self.dir.bytes_with_log());
        // Recorded first, so that a run that is cut short is on the record too.
        let entry = NewAuditEntry::new("", Action::Prune).about(format!("older than {before}"));
        let check = PermissionCheck { who: by, needs: Role::Admin, what: "pruning", entry };
        self.rights.with_right_once_set_up(check, |writer, entry| Ok(writer.audit(entry)?))?;
        let mut round = Round { thorough: true, ..Round::older_than(before) };
        while let Some(rest) = round.step(store)? {
            progress(round.pruned.executions);
            std::thread::sleep(rest);
        }
        round.pruned.annotated = store.read(|reader| reader.annotated_before(before))?;
        Ok(Pruned { freed_bytes: bytes.saturating_sub(self.dir.bytes_with_log()), ..round.pruned })
    }
}

/// The engine's task.
pub(crate) async fn retain(service: Maintenance) {
    let mut last_by_age = None;
    loop {
        let pause = match apply_settings(&service, &mut last_by_age).await {
            Ok(()) => LOOK_EVERY,
            Err(error) => {
                tracing::warn!(%error, "pruning is put off");
                LOOK_EVERY * 5
            }
        };
        tokio::time::sleep(pause).await;
    }
}

async fn apply_settings(service: &Maintenance, last_by_age: &mut Option<(Retention, Instant)>) -> Result<()> {
    let settings = service.blocking(|service| Ok(service.settings.config()?.retention)).await?;
    if settings.max_age_days > 0 && last_by_age.is_none_or(|(was, at)| was != settings || at.elapsed() >= ROUND_EVERY) {
        let before = Timestamp::now().plus(-TimeDelta::days(settings.max_age_days.into()));
        run(service, settings, Round::older_than(before)).await?;
        *last_by_age = Some((settings, Instant::now()));
    }
    let limit = u64::from(settings.max_size_mb) * MEGABYTE;
    // Free pages count too: they are what a round leaves if it is cut short.
    if limit > 0 && service.blocking(|service| Ok(service.store.read(|reader| reader.file_bytes())?)).await? > limit {
        // With room to spare, so that not every arrival starts a round.
        run(service, settings, Round::down_to(limit / 10 * 9)).await?;
    }
    Ok(())
}

/// Stops as soon as the settings are no longer those that it began with.
async fn run(service: &Maintenance, settings: Retention, mut round: Round) -> Result<()> {
    loop {
        let step = service.blocking(move |service| {
            let rest =
                if service.settings.config()?.retention == settings { round.step(&service.store)? } else { None };
            Ok((round, rest))
        });
        let rest;
        (round, rest) = step.await?;
        match rest {
            Some(rest) => tokio::time::sleep(rest).await,
            None => break,
        }
    }
    if round.pruned.executions > 0 {
        tracing::info!(executions = round.pruned.executions, "retention removed old executions");
    }
    Ok(())
}
