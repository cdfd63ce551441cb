//! Finds the executions that have a part which cannot be read, and keeps their marks true.
//!
//! Whoever meets such a part goes on with its remains, and names its run a suspect. A writer examines its suspects
//! before it commits, and those of readers wait for [`Store::mark_damage`].

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use watchdesk_model::{Execution, ExecutionId, Step, Summary, damage};

use crate::columns::Columns;
use crate::deriving::LONG_RUN;
use crate::executions::{SUMMARY, summary};
use crate::parts::{self, SLOT_BITS};
use crate::remains::if_readable;
use crate::{Reader, Result, Store, Stored, Writer, packs};

const HEAD_AND_STEPS: &str = "SELECT ?1 UNION ALL SELECT part FROM steps WHERE part BETWEEN ?1 AND ?2";
const CHUNKS: &str = "SELECT part FROM passages WHERE part BETWEEN ?1 AND ?2";

/// What one transaction has come across.
#[derive(Default)]
pub struct Noticed {
    /// The keys of the executions that it could not read some of.
    suspects: RefCell<BTreeSet<i64>>,
    /// Of others whose marks may be wrong.
    doubted: RefCell<BTreeSet<i64>>,
    /// Those that ought to have a line, and have none.
    lost_parts: RefCell<HashSet<i64>>,
}

impl Reader<'_> {
    /// Has an execution examined.
    pub(crate) fn doubt_mark(&self, key: i64) {
        self.noticed.doubted.borrow_mut().insert(key);
    }

    /// For a part that could not be read.
    pub(crate) fn suspect(&self, part: i64) {
        self.noticed.suspects.borrow_mut().insert(part >> SLOT_BITS);
    }

    pub(crate) fn note_lost(&self, part: i64) {
        self.suspect(part);
        self.noticed.lost_parts.borrow_mut().insert(part);
    }

    /// For a part that was stored, and is about to be replaced. Says whether it is lost.
    pub(crate) fn note_if_lost(&self, part: i64) -> Result<bool> {
        Ok(if_readable(self.required_line(part))?.is_none())
    }

    pub(crate) fn take_lost(&self, part: i64) -> bool {
        self.noticed.lost_parts.borrow_mut().remove(&part)
    }

    pub(crate) fn take_suspects(&self) -> BTreeSet<i64> {
        &self.noticed.suspects.take() | &self.noticed.doubted.take()
    }

    /// Whether it is marked, or this transaction could not read some of it.
    pub fn is_damaged(&self, stored: &Stored) -> bool {
        stored.summary.damaged || self.noticed.suspects.borrow().contains(&stored.key)
    }

    /// Those that are marked, and those that this transaction could not read some of. Newest first.
    pub fn damaged_executions(&self) -> Result<Vec<Summary>> {
        let sql = format!(
            "SELECT {SUMMARY} FROM executions e
             WHERE e.key IN (SELECT execution FROM damaged UNION SELECT value FROM json_each(?1)) ORDER BY +e.sort_at DESC"
        );
        let met = serde_json::to_string(&*self.noticed.suspects.borrow())?;
        self.all(&sql, [met], |row| Ok(Summary { damaged: true, ..summary(row)? }))
    }

    /// The source's ids of its runs that are marked.
    pub fn damaged_of(&self, source: &str) -> Result<Vec<String>> {
        let sql = "SELECT e.external_id FROM damaged CROSS JOIN executions e ON e.key = execution WHERE e.source = ?1";
        self.all(sql, [source], |row| row.get(0))
    }

    /// Reads all of an execution's packs, and says what they show instead of what its mark says.
    pub fn examined(&self, mut stored: Stored) -> Result<Stored> {
        // Decompressing all of a long run would double the time that it takes to open.
        if !stored.summary.damaged && self.last_slot(stored.key)? > LONG_RUN && !self.fails_a_checksum(stored.key)? {
            return Ok(stored);
        }
        let is_damaged = self.lacks_parts(stored.key, stored.summary.damaged)?;
        if is_damaged != stored.summary.damaged {
            self.doubt_mark(stored.key);
        }
        stored.summary.damaged = is_damaged;
        Ok(stored)
    }

    fn fails_a_checksum(&self, key: i64) -> Result<bool> {
        let (sql, mut fails) =
            ("SELECT id, body, checksum FROM parts WHERE id BETWEEN ?1 AND ?2 AND checksum NOT NULL", false);
        self.each(sql, parts::range_of(key), |row| {
            fails |= i64::from(packs::checksum(row.get(0)?, row.get_ref(1)?.as_bytes()?)) != row.get::<_, i64>(2)?;
            Ok(())
        })?;
        Ok(fails)
    }

    /// With `thorough`, the lines of packs without a checksum are compared with their rows, and sealed values count.
    pub(crate) fn lacks_parts(&self, key: i64, thorough: bool) -> Result<bool> {
        Ok(self.lacks_any(HEAD_AND_STEPS, key, thorough)?
            || self.lacks_any(CHUNKS, key, thorough)?
            || (thorough && self.has_damaged_values(key)?))
    }

    fn lacks_any(&self, sql: &str, key: i64, thorough: bool) -> Result<bool> {
        let mut statement = self.sql.prepare_cached(sql)?;
        for part in statement.query_map(parts::range_of(key), |row| row.get(0))? {
            let part = part?;
            let Some(line) = self.line(part)? else { return Ok(true) };
            if is_remains(part, &line) || (thorough && !self.has_checksum(part)? && !self.fits_its_row(part, &line)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Its version and whether it is damaged, if its mark says otherwise.
    fn verdict(&self, key: i64) -> Result<Option<(i64, bool)>> {
        let sql = "SELECT version, key IN damaged FROM executions WHERE key = ?1";
        let found = self.first(sql, [key], |row| Ok((row.get(0)?, row.get::<_, bool>(1)?)))?;
        let Some((version, is_marked)) = found else { return Ok(None) };
        Ok((self.lacks_parts(key, true)? != is_marked).then_some((version, !is_marked)))
    }
}

/// An agent's payload may quote the warning, so a line that has its words is parsed.
fn is_remains(part: i64, line: &str) -> bool {
    if parts::is_head(part) {
        line.contains(damage::OF_RUN) && parts::parse_line(line).is_ok_and(|head: Execution| head.is_remains())
    } else {
        !parts::is_chunk(part)
            && line.contains(damage::OF_STEP)
            && parts::parse_line(line).is_ok_and(|step: Step| step.is_remains())
    }
}

impl Writer<'_> {
    /// Marks the suspects that are damaged, and clears those that are mended.
    pub(crate) fn settle_damage(&self) -> Result<()> {
        for key in self.take_suspects() {
            if !self.exists("SELECT 1 FROM executions WHERE key = ?1", [key])? {
                continue;
            }
            let lacks_steps = self.lacks_any(HEAD_AND_STEPS, key, true)?;
            if !lacks_steps {
                self.recount_chunks(key)?;
            }
            let is_damaged = lacks_steps || self.lacks_any(CHUNKS, key, true)? || self.has_damaged_values(key)?;
            self.set_mark(key, is_damaged)?;
        }
        Ok(())
    }

    fn set_mark(&self, key: i64, is_damaged: bool) -> Result<()> {
        let sql = match is_damaged {
            true => "INSERT OR IGNORE INTO damaged SELECT key FROM executions WHERE key = ?1",
            false => "DELETE FROM damaged WHERE execution = ?1",
        };
        if self.run(sql, [key])? > 0 {
            let id = self.first("SELECT id FROM executions WHERE key = ?1", [key], |row| row.execution_id(0))?;
            let id = id.as_ref().map(ExecutionId::as_str);
            tracing::warn!(execution = id, "an execution is {}", if is_damaged { "damaged" } else { "mended" });
            self.run("UPDATE executions SET version = version + 1 WHERE key = ?1", [key])?;
            self.touch()?;
        }
        Ok(())
    }
}

impl Store {
    /// Stores what readers have come across. It takes the write lock only for a mark that changes.
    pub fn mark_damage(&self) -> Result<()> {
        let suspects = std::mem::take(&mut *self.suspects.lock());
        for key in suspects {
            let verdict = self.read(|reader| reader.verdict(key).inspect(|_| drop(reader.take_suspects())))?;
            let Some((version, is_damaged)) = verdict else { continue };
            self.write(|writer| {
                // Senders wait while a writer reads the run, so it does only if that has changed meanwhile.
                if writer.exists("SELECT 1 FROM executions WHERE key = ?1 AND version = ?2", (key, version))? {
                    return writer.set_mark(key, is_damaged);
                }
                writer.doubt_mark(key);
                Ok(())
            })?;
        }
        Ok(())
    }
}
