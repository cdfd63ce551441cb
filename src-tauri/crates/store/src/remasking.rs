//! The queue of stored data that today's detectors and rules are yet to be applied to, and the rewriting of it.

use rusqlite::Row;
use watchdesk_model::request::RequestId;
use watchdesk_model::{Execution, ExecutionId, Outline, Timestamp};
use watchdesk_privacy::MaskedExecution;

use crate::columns::Columns;
use crate::steps::StepRow;
use crate::{Reader, Result, Writer, parts};

/// The most steps, and about the most JSON, that are masked in one go.
const SLICE: (u32, usize) = (200, 256 << 10);
/// The entry of the key `?1`, if the row at or above it stands for that.
const OUTDATED: &str = "SELECT ?1, o.last_slot, o.is_second_pass, o.has_changed, e.id, r.id
    FROM (SELECT * FROM outdated_masks WHERE execution >= ?1 ORDER BY execution LIMIT 1) o
    LEFT JOIN executions e ON e.key = ?1 LEFT JOIN requests r ON r.key = -?1 WHERE coalesce(o.first, o.execution) <= ?1";

/// An entry of the queue. It has neither id if what it stood for has been removed.
#[derive(Debug, Clone)]
pub struct Outdated {
    pub execution: Option<ExecutionId>,
    pub request: Option<RequestId>,
    key: i64,
    last_slot: i64,
    is_second_pass: bool,
    has_changed: bool,
}

fn outdated(row: &Row) -> rusqlite::Result<Outdated> {
    Ok(Outdated {
        key: row.get(0)?,
        last_slot: row.get(1)?,
        is_second_pass: row.get(2)?,
        has_changed: row.get(3)?,
        execution: row.parsed(4, ExecutionId::parse)?,
        request: row.parsed(5, ExecutionId::parse)?,
    })
}

/// Where the steps of a part of an execution are stored.
pub struct Slice {
    rows: Vec<StepRow>,
    /// `None` if no step follows.
    next_after: Option<i64>,
}

impl Reader<'_> {
    /// The version of the detectors that all stored data has been masked with, or is queued for.
    pub fn masking_version(&self) -> Result<u32> {
        Ok(self.setting("masking_version")?.unwrap_or(0))
    }

    /// How many executions masking again has ever changed.
    pub fn remasked_executions(&self) -> Result<u64> {
        Ok(self.setting("remasked_executions")?.unwrap_or(0))
    }

    pub fn is_remasking(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM outdated_masks", [])
    }

    /// Requests first, and then the newest execution.
    pub fn next_outdated(&self) -> Result<Option<Outdated>> {
        let sql = "SELECT coalesce((SELECT min(execution) FROM outdated_masks WHERE execution < 0),
                       (SELECT max(execution) FROM outdated_masks WHERE execution > 0))";
        let key = self.first(sql, [], |row| row.get::<_, Option<i64>>(0))?.flatten();
        key.map_or(Ok(None), |key| self.first(OUTDATED, [key], outdated))
    }

    /// The entry of an execution, or of a request or its execution.
    pub fn outdated(&self, id: &ExecutionId) -> Result<Option<Outdated>> {
        let entry = |(_, key): (_, i64)| self.first(OUTDATED, [key], outdated).transpose();
        self.owners(id)?.into_iter().find_map(entry).transpose()
    }

    /// Whether all of these are executions that have arrived since the queue was last filled.
    pub fn came_after_outdating(&self, ids: &[ExecutionId]) -> Result<bool> {
        let last: i64 = self.setting("last_outdated")?.unwrap_or(0);
        ids.iter().try_fold(true, |all, id| Ok(all && self.key_of(id)? > Some(last)))
    }

    /// The first part from which on no execution is in the queue.
    pub(crate) fn first_current_part(&self) -> Result<i64> {
        let last = self.number("SELECT max(execution) FROM outdated_masks WHERE execution > 0", [])?;
        Ok(parts::head_of(last as i64 + 1))
    }

    /// The names of the services that an execution's spans came from.
    pub fn services_of(&self, entry: &Outdated) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT service FROM steps WHERE part BETWEEN ?1 AND ?2 AND service NOT NULL";
        self.all(sql, parts::range_of(entry.key), |row| row.get(0))
    }

    /// The execution's next steps, in marked text. The first come with its own fields.
    pub fn next_slice(&self, entry: &Outdated) -> Result<(Execution, Slice)> {
        let (head, last) = parts::range_of(entry.key);
        let mut execution: Execution =
            if entry.last_slot == 0 { self.head_or_remains(entry.key)? } else { Execution::default() };
        // A trace derives these from its masked steps, and its subject may be cut in the middle of a value.
        if execution.is_trace() {
            let (subject, user_id, tags, metadata, scores) = Default::default();
            execution = Execution { subject, user_id, tags, metadata, scores, ..execution };
        }
        let sql = "SELECT part FROM steps WHERE part > ?1 AND part <= ?2 ORDER BY part LIMIT ?3";
        let mut following = self.all(sql, (head + entry.last_slot, last, SLICE.0 + 1), |row| row.get(0))?.into_iter();
        let (mut rows, mut bytes, mut slot) = (Vec::new(), 0, entry.last_slot);
        for part in following.by_ref().take(SLICE.0 as usize) {
            if let Some(row) = self.step_row_at(part)? {
                let (step, size) = self.sized_step_or_remains(&row)?;
                execution.steps.push(step);
                rows.push(row);
                bytes += size;
            }
            slot = part - head;
            if bytes > SLICE.1 {
                break;
            }
        }
        Ok((execution, Slice { rows, next_after: following.next().map(|_| slot) }))
    }
}

impl Writer<'_> {
    /// Queues all that is stored, and says whether there is anything.
    pub fn outdate_masks(&self, masking_version: u32) -> Result<bool> {
        self.set("masking_version", &masking_version.max(self.masking_version()?))?;
        self.run("DELETE FROM outdated_masks WHERE execution > 0", [])?;
        let sql = "INSERT OR REPLACE INTO outdated_masks (execution, first)
                   SELECT * FROM (SELECT key, 1 FROM executions ORDER BY key DESC LIMIT 1)
                   UNION ALL SELECT -key, NULL FROM requests WHERE execution_id IS NULL AND ask NOT NULL";
        let has_queued = self.run(sql, [])? > 0;
        self.set("last_outdated", &self.number("SELECT max(key) FROM executions", [])?)?;
        if has_queued {
            self.run("INSERT OR IGNORE INTO outdated_masks (execution) VALUES (0)", [])?;
        }
        Ok(has_queued)
    }

    /// Takes one key out of the queue, and leaves the executions on both sides of it that shared its row.
    fn unqueue(&self, key: i64) -> Result<()> {
        let sql = "SELECT coalesce(first, execution), execution FROM outdated_masks WHERE execution >= ?1
                   ORDER BY execution LIMIT 1";
        let row = self.first(sql, [key], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?)))?;
        let Some((first, last)) = row.filter(|(first, _)| *first <= key) else { return Ok(()) };
        self.run("DELETE FROM outdated_masks WHERE execution = ?1", [last])?;
        let sql = "INSERT INTO outdated_masks (execution, first)
                   SELECT key, ?1 FROM executions WHERE key BETWEEN ?1 AND ?2 ORDER BY key DESC LIMIT 1";
        [[first, key - 1], [key + 1, last]].into_iter().try_for_each(|side| self.run(sql, side).map(drop))
    }

    /// Queues one execution, from its beginning.
    pub(crate) fn outdate_masks_of(&self, key: i64) -> Result<()> {
        let last: i64 = self.setting("last_outdated")?.unwrap_or(0);
        self.set("last_outdated", &last.max(key))?;
        self.unqueue(key)?;
        self.run("INSERT INTO outdated_masks (execution) VALUES (?1)", [key]).map(drop)
    }

    /// Stores a slice with more of it masked. The caller then stores its sealed values in the same transaction.
    pub fn put_slice(
        &self,
        entry: &mut Outdated,
        slice: &Slice,
        masked: &mut MaskedExecution,
        keeps_source: bool,
    ) -> Result<()> {
        if entry.last_slot == 0 {
            let mut head = (*masked.head).clone();
            if keeps_source {
                head.source = self.head_or_remains(entry.key)?.source;
            }
            entry.has_changed |= self.put_part(parts::head_of(entry.key), &head)? && !head.is_trace();
        }
        for (row, step) in slice.rows.iter().zip(&masked.steps) {
            if self.put_step(row.part, step)? {
                self.put_step_row(&StepRow { outline: Outline::of(step, row.outline.position), ..*row })?;
                entry.has_changed = true;
            }
        }
        if let Some(id) = &entry.execution {
            self.mask_copies_by(id, masked, Vec::new(), Timestamp::now())?;
        }
        self.run("UPDATE executions SET has_protected = 1 WHERE key = ?1", [entry.key])?;
        self.run("INSERT OR IGNORE INTO unsummarised VALUES (?1)", [entry.key])?;
        self.restart_deriving(entry.key)?;
        self.set_log_stale(true)?;
        self.note_remnants()
    }

    /// Moves on to the next slice, and says whether the execution is done.
    pub fn pass_slice(&self, entry: &Outdated, slice: &Slice) -> Result<bool> {
        let goes_again = entry.last_slot > 0 && entry.has_changed && !entry.is_second_pass;
        let (slot, is_second_pass) = match slice.next_after {
            Some(slot) => (slot, entry.is_second_pass),
            None if goes_again => (0, true),
            None => return Ok(true),
        };
        self.unqueue(entry.key)?;
        let sql = "INSERT INTO outdated_masks VALUES (?1, NULL, ?2, ?3, ?4)";
        self.run(sql, (entry.key, slot, is_second_pass, entry.has_changed)).map(|_| false)
    }

    /// Takes an entry out of the queue, and derives its execution's row again.
    pub fn finish_outdated(&self, entry: &Outdated) -> Result<()> {
        if self.run("DELETE FROM unsummarised WHERE execution = ?1", [entry.key])? > 0 {
            self.derive_soon(entry.key, Timestamp::now())?;
        }
        if entry.has_changed {
            self.set("remasked_executions", &(self.remasked_executions()? + 1))?;
        }
        self.unqueue(entry.key)
    }

    /// Once the other text is masked too. It stays while more has been queued meanwhile.
    pub fn finish_remasking(&self) -> Result<()> {
        if self.next_outdated()?.is_none() {
            self.run("DELETE FROM outdated_masks", [])?;
        }
        Ok(())
    }
}
