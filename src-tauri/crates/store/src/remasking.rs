//! The queue of stored data that today's detectors and rules are yet to be applied to, and the rewriting of it.

use rusqlite::Row;
use watchdesk_model::request::RequestId;
use watchdesk_model::{Execution, ExecutionId, Outline, Timestamp};
use watchdesk_privacy::MaskedExecution;

use crate::columns::Columns;
use crate::steps::StepRow;
use crate::{Reader, Result, Writer, parts, search};

/// The most steps, and about the most JSON, that are masked in one go.
const SLICE: (u32, usize) = (200, 256 << 10);
const OUTDATED: &str =
    "SELECT o.execution, o.last_slot, o.is_second_pass, o.has_changed, e.id, r.id FROM outdated_masks o
    LEFT JOIN executions e ON e.key = o.execution LEFT JOIN requests r ON r.key = -o.execution";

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
        match self.first(&format!("{OUTDATED} WHERE o.execution < 0 ORDER BY o.execution LIMIT 1"), [], outdated)? {
            None => {
                self.first(&format!("{OUTDATED} WHERE o.execution > 0 ORDER BY o.execution DESC LIMIT 1"), [], outdated)
            }
            request => Ok(request),
        }
    }

    /// The entry of an execution, or of a request or its execution.
    pub fn outdated(&self, id: &ExecutionId) -> Result<Option<Outdated>> {
        let entry =
            |(_, key): (_, i64)| self.first(&format!("{OUTDATED} WHERE o.execution = ?1"), [key], outdated).transpose();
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
    /// Queues all that is stored, and says how many executions and requests that is.
    pub fn outdate_masks(&self, masking_version: u32) -> Result<u64> {
        self.set("masking_version", &masking_version.max(self.masking_version()?))?;
        let sql = "INSERT OR REPLACE INTO outdated_masks (execution) SELECT key FROM executions
                   UNION ALL SELECT -key FROM requests WHERE execution_id IS NULL AND ask NOT NULL";
        let queued = self.run(sql, [])? as u64;
        self.set("last_outdated", &self.number("SELECT max(key) FROM executions", [])?)?;
        if queued > 0 {
            self.run("INSERT OR IGNORE INTO outdated_masks (execution) VALUES (0)", [])?;
        }
        Ok(queued)
    }

    /// Queues one execution, from its beginning.
    pub(crate) fn outdate_masks_of(&self, key: i64) -> Result<()> {
        let last: i64 = self.setting("last_outdated")?.unwrap_or(0);
        self.set("last_outdated", &last.max(key))?;
        self.run("INSERT OR REPLACE INTO outdated_masks (execution) VALUES (?1)", [key]).map(drop)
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
        let sql =
            "UPDATE outdated_masks SET last_slot = ?2, is_second_pass = ?3, has_changed = ?4 WHERE execution = ?1";
        self.run(sql, (entry.key, slot, is_second_pass, entry.has_changed)).map(|_| false)
    }

    /// Takes an entry out of the queue, and derives its execution's row again.
    pub fn finish_outdated(&self, entry: &Outdated) -> Result<()> {
        if self.exists("SELECT 1 FROM unsummarised WHERE execution = ?1", [entry.key])? {
            search::unless_damaged(parts::head_of(entry.key), self.derive_again(entry.key, Timestamp::now()))?;
        }
        if entry.has_changed {
            self.set("remasked_executions", &(self.remasked_executions()? + 1))?;
        }
        self.run("DELETE FROM outdated_masks WHERE execution = ?1", [entry.key]).map(drop)
    }

    /// Once the other text is masked too. It stays while more has been queued meanwhile.
    pub fn finish_remasking(&self) -> Result<()> {
        if self.next_outdated()?.is_none() {
            self.run("DELETE FROM outdated_masks", [])?;
        }
        Ok(())
    }
}
