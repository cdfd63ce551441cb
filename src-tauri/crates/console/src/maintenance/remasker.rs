//! Works off the queue of stored data that today's detectors and rules are yet to be applied to.
//!
//! The engine does that behind the writer. Whoever reads an execution before its turn has it masked first.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use watchdesk_model::{ExecutionId, Timestamp};
use watchdesk_privacy::{Batch, Rules};
use watchdesk_store::{Error as StoreError, Need, Outdated, Reader, Store, TURN, Writer};

use crate::engine::ENGINE_LOCK;
use crate::{DataDir, Error, Keys, MaskingRules, Result, inbox};

/// Between two transactions of the engine's.
pub(super) const REST: Duration = Duration::from_millis(25);

/// Masks again what is stored.
#[derive(Clone)]
pub struct Remasker {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) store: Arc<Store>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) masking: Arc<MaskingRules>,
}

type Next<'a> = dyn FnMut(&Reader) -> Result<Option<Outdated>> + 'a;

impl Remasker {
    /// Whether something waits, and can be masked. A copy of the database alone lacks the key for that.
    pub(crate) fn has_work(&self) -> Result<bool> {
        Ok(self.store.read(|reader| reader.is_remasking())? && self.keys.masker().is_ok())
    }

    /// One short transaction. Gives the number of entries that it finished, and whether more may be left.
    fn take_turn_at(&self, next: &mut Next) -> Result<(u64, bool)> {
        let masker = self.keys.masker()?;
        // Masking adds to the file, and must leave enough of the reserve for pruning.
        self.store.require_room(Need::Request)?;
        let turn = self.store.write(|writer| {
            let (rules, mut batch, began, mut finished) =
                (self.masking.rules(writer)?, masker.batch(), Instant::now(), 0);
            while let Some(mut entry) = next(writer)? {
                let is_done = match advance(writer, &mut batch, &rules.1, &mut entry) {
                    Err(Error::Store(error @ (StoreError::Damaged(_) | StoreError::DamagedRecord))) => {
                        tracing::error!(%error, "a damaged record cannot be masked again, and is passed over");
                        true
                    }
                    outcome => outcome?,
                };
                if is_done {
                    writer.finish_outdated(&entry)?;
                    finished += 1;
                }
                if began.elapsed() > TURN {
                    return Ok((finished, true));
                }
            }
            Ok::<_, Error>((finished, false))
        })?;
        if turn.0 > 0 {
            // The row of a long run that is done may still quote the old text.
            self.store.derive_long_runs(Timestamp::now())?;
        }
        Ok(turn)
    }

    /// Whether more may be left.
    pub(super) fn take_turn(&self) -> Result<bool> {
        Ok(self.take_turn_at(&mut |reader| Ok(reader.next_outdated()?))?.1)
    }

    fn work_off(&self, next: &mut Next, mut progress: impl FnMut(u64)) -> Result<()> {
        let mut seen = 0;
        loop {
            let (finished, has_more) = self.take_turn_at(next)?;
            seen += finished;
            progress(seen);
            if !has_more {
                return Ok(());
            }
            self.store.give_way();
        }
    }

    /// `progress` gets the number of executions and requests looked at.
    pub(super) fn work_off_all(&self, progress: impl FnMut(u64)) -> Result<()> {
        self.work_off(&mut |reader| Ok(reader.next_outdated()?), progress)
    }

    /// For a reader of all executions.
    pub(crate) fn catch_up_all(&self) -> Result<()> {
        self.catch_up_with(&mut |reader| Ok(reader.next_outdated()?))
    }

    /// For a reader of these executions or requests.
    pub(crate) fn catch_up(&self, ids: &[ExecutionId]) -> Result<()> {
        let mut left = ids;
        self.catch_up_with(&mut |reader| {
            while let [id, rest @ ..] = left {
                match reader.outdated(id)? {
                    None => left = rest,
                    entry => return Ok(entry),
                }
            }
            Ok(None)
        })
    }

    /// Reads until all that the answer names is masked as it would be today.
    pub(crate) fn read<T>(&self, read: impl Fn() -> Result<T>, named: impl Fn(&T) -> Vec<ExecutionId>) -> Result<T> {
        if !self.has_work()? {
            return read();
        }
        // Masking can change which executions match. The engine may also have masked one since it was read.
        let mut current = HashSet::new();
        loop {
            let answer = read()?;
            let others: Vec<_> = named(&answer).into_iter().filter(|id| current.insert(id.clone())).collect();
            if others.is_empty() || self.store.read(|reader| reader.came_after_outdating(&others))? {
                return Ok(answer);
            }
            self.catch_up(&others)?;
        }
    }

    fn catch_up_with(&self, next: &mut Next) -> Result<()> {
        if !self.has_work()? || self.store.read(|reader| next(reader))?.is_none() {
            return Ok(());
        }
        match self.work_off(next, |_| {}) {
            // Getting the data out of such a database is the one thing that must still work.
            Err(Error::Store(
                error @ (StoreError::Damaged(_) | StoreError::DiskFull | StoreError::NoRoom | StoreError::Unwritable),
            )) => {
                tracing::warn!(%error, "stored data is read without today's detectors");
            }
            outcome => {
                outcome?;
                self.clear_unless_engine()
                    .unwrap_or_else(|error| tracing::warn!(%error, "clearing the files is put off"));
            }
        }
        Ok(())
    }

    /// A command that happens to finish the queue leaves no old text behind either.
    fn clear_unless_engine(&self) -> Result<()> {
        let is_due = |reader: &Reader| Ok::<_, Error>(reader.remnants()? > 0 && reader.next_outdated()?.is_none());
        if self.store.read(is_due)? && !self.dir.is_locked(ENGINE_LOCK)? {
            self.store.clear_remnants()?;
        }
        Ok(())
    }
}

/// Masks a request, or the next slice of an execution. Whether the entry is done.
fn advance(writer: &Writer, batch: &mut Batch, rules: &Rules, entry: &mut Outdated) -> Result<bool> {
    if let Some(request) = entry.request.as_ref().map(|id| writer.request(id)).transpose()?.flatten()
        && inbox::mask_stored_request(writer, batch, rules, &request)?
    {
        writer.note_remnants()?;
    }
    let Some(stored) = entry.execution.as_ref().map(|id| writer.stored(id)).transpose()?.flatten() else {
        return Ok(true);
    };
    let (id, source) = (&stored.summary.id, &stored.summary.source);
    let services = if rules.depend_on_source() { writer.services_of(entry)? } else { Vec::new() };
    let (execution, slice) = writer.next_slice(entry)?;
    let mut masked = batch.mask_stored(execution, &rules.of(services.iter().chain([source])));
    writer.mask_held_copies(id, &mut masked)?;
    if masked.has_masks() {
        writer.put_slice(entry, &slice, &mut masked, writer.is_fetched_source(source)?)?;
        writer.keep_sealed(id, &batch.seal(id, &masked, writer.public_keys()?)?)?;
    }
    let is_done = writer.pass_slice(entry, &slice)?;
    if is_done && inbox::mask_requests_of(writer, batch, rules, id)? {
        writer.note_remnants()?;
    }
    Ok(is_done)
}
