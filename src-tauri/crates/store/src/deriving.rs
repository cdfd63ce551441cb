//! Derives an execution's row from all its steps. For a long run that grows in small pieces, that is done behind the
//! writer, since doing it at each arrival would take quadratic time.

use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, ExecutionId, Outline, Timestamp, exchange, trace};

use crate::columns::Columns;
use crate::steps::{self, StepRow};
use crate::{Reader, Result, Writer, parts, search};

const AT_ONCE: u32 = 2000;

impl Reader<'_> {
    /// Whether some row lacks steps that have arrived.
    pub fn rows_are_behind(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM unsummarised UNION ALL SELECT 1 FROM outdated_steps", [])
    }

    fn trace_head(&self, key: i64, id: &str, source: Option<String>, tree: &Tree, now: Timestamp) -> Result<Execution> {
        let mut head = trace::head(id, source, tree, now);
        if let Some(step) = exchange::input_step(tree).map(|step| self.step_by_id(key, &step.id)).transpose()?.flatten()
        {
            exchange::add_input(&mut head, step);
        }
        // Only the subject is kept: the input is stored once, with its step.
        Ok(Execution { input: None, input_agent_visibility: Vec::new(), ..head })
    }
}

impl Writer<'_> {
    /// Stores the head and the row. Of a trace's `head`, only the id and the source that it was given are used.
    pub(crate) fn derive(
        &self,
        key: i64,
        id: &ExecutionId,
        head: Execution,
        steps: Vec<StepRow>,
        now: Timestamp,
    ) -> Result<()> {
        let tree = steps::tree(steps);
        let head = if head.is_trace() { self.trace_head(key, &head.id, head.source, &tree, now)? } else { head };
        self.put_part(parts::head_of(key), &head)?;
        self.summarise(key, id, &head, &tree, now)?;
        self.run("DELETE FROM unsummarised WHERE execution = ?1", [key]).map(drop)
    }

    /// Stores the head, and leaves the row to [`Self::catch_up_rows`].
    pub(crate) fn derive_later(&self, key: i64, head: &Execution) -> Result<()> {
        if !head.is_trace() {
            self.put_part(parts::head_of(key), head)?;
        }
        self.run("INSERT OR IGNORE INTO unsummarised VALUES (?1)", [key])?;
        self.run("UPDATE executions SET version = version + 1 WHERE key = ?1", [key])?;
        self.touch()
    }

    /// Derives a batch of the rows that are behind, and says whether it was a whole one. An upgrade can leave many.
    pub fn catch_up_rows(&self, now: Timestamp) -> Result<bool> {
        if self.catch_up_steps()? {
            return Ok(true);
        }
        let sql = "SELECT key FROM executions
                   WHERE key IN (SELECT execution FROM unsummarised ORDER BY execution DESC LIMIT ?1)";
        let keys = self.all(sql, [AT_ONCE], |row| row.get(0))?;
        keys.iter().try_for_each(|key| self.derive_again(*key, now))?;
        Ok(keys.len() == AT_ONCE as usize)
    }

    /// Derives the row of an execution from what is stored of it.
    pub(crate) fn derive_again(&self, key: i64, now: Timestamp) -> Result<()> {
        let sql = "SELECT id, given_source FROM executions WHERE key = ?1";
        let Some((id, given)) = self.first(sql, [key], |row| Ok((row.execution_id(0)?, row.get(1)?)))? else {
            return Ok(());
        };
        let head: Execution = self.part(parts::head_of(key))?;
        let head = if head.is_trace() { Execution { source: given, ..head } } else { head };
        self.derive(key, &id, head, self.step_rows(key)?, now)
    }

    /// Reads a batch of the step rows that an upgrade or a new rule has outdated again, and says whether it was a whole one.
    fn catch_up_steps(&self) -> Result<bool> {
        let outdated = self.all("SELECT part FROM outdated_steps LIMIT ?1", [AT_ONCE], |row| row.get::<_, i64>(0))?;
        for &part in &outdated {
            self.run("DELETE FROM outdated_steps WHERE part = ?1", [part])?;
            let Some(row) = self.step_row_at(part)? else { continue };
            let Some(step) = search::unless_damaged(part, self.part(part))? else { continue };
            let outline = Outline::of(&step, row.outline.position);
            if self.put_exposure(part, &step)? || outline != row.outline {
                self.put_step_row(&StepRow { outline, ..row })?;
                self.run("INSERT OR IGNORE INTO unsummarised VALUES (?1)", [part >> parts::SLOT_BITS])?;
            }
        }
        Ok(outdated.len() == AT_ONCE as usize)
    }
}
