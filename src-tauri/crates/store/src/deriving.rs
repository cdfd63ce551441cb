//! Derives an execution's row from all its steps. For a long run that grows in small pieces, that is done behind the
//! writer, since doing it at each arrival would take quadratic time.

use std::time::{Duration, Instant};

use watchdesk_formats::otlp;
use watchdesk_model::exchange::Previews;
use watchdesk_model::{Execution, ExecutionId, Outline, Step, Timestamp, trace};

use crate::columns::Columns;
use crate::parts::SLOT_BITS;
use crate::steps::{self, StepRow};
use crate::{Reader, Result, Writer, parts, search};

/// How many rows one transaction derives, and for how long one goes on reading steps again.
const AT_ONCE: u32 = 200;
const TURN: Duration = Duration::from_millis(50);

impl Reader<'_> {
    /// Whether some row lacks steps that have arrived.
    pub fn rows_are_behind(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM unsummarised UNION ALL SELECT 1 FROM outdated_steps", [])
    }
}

impl Writer<'_> {
    /// Stores the head and the row. Of a trace's `head`, only the id, the notes and its given source are used.
    pub(crate) fn derive(
        &self,
        key: i64,
        id: &ExecutionId,
        head: Execution,
        steps: Vec<StepRow>,
        now: Timestamp,
    ) -> Result<()> {
        let tree = steps::tree(steps);
        let (previews, head) = if head.is_trace() {
            let lead = self.arrivals(key, &Execution::default(), &tree, now)?.lead(&tree);
            let derived = trace::head(&head.id, head.source, &tree, now.plus(lead));
            self.with_about(key, &tree, Execution { notes: head.notes, ..derived })?
        } else {
            (Previews::of(&head), head)
        };
        self.put_previews(key, &previews)?;
        self.put_notes_row(key, &head.notes)?;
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

    /// Derives a batch of the rows that are behind, and says whether more are left. An upgrade can leave many.
    pub fn catch_up_rows(&self, now: Timestamp) -> Result<bool> {
        let has_more_steps = self.catch_up_steps()?;
        let sql = format!(
            "SELECT execution FROM unsummarised
             WHERE execution > coalesce((SELECT max(part) FROM outdated_steps) >> {SLOT_BITS}, 0)
             ORDER BY execution DESC LIMIT ?1"
        );
        let keys = self.all(&sql, [AT_ONCE], |row| row.get(0))?;
        for &key in &keys {
            self.run("DELETE FROM unsummarised WHERE execution = ?1", [key])?;
            search::unless_damaged(parts::head_of(key), self.derive_again(key, now))?;
        }
        Ok(has_more_steps || keys.len() == AT_ONCE as usize)
    }

    /// Derives the row of an execution from what is stored of it.
    pub(crate) fn derive_again(&self, key: i64, now: Timestamp) -> Result<()> {
        let sql = "SELECT id, given_source FROM executions WHERE key = ?1";
        let Some((id, given)) = self.first(sql, [key], |row| Ok((row.execution_id(0)?, row.get(1)?)))? else {
            return Ok(());
        };
        if self.exists("SELECT 1 FROM damaged WHERE execution = ?1", [key])? {
            self.doubt_mark(key);
        }
        let head = self.head_or_remains(key)?;
        let head = if head.is_trace() { Execution { source: given, ..head } } else { head };
        self.derive(key, &id, head, self.step_rows(key)?, now)
    }

    /// Reads steps that an upgrade or a new rule has outdated again, the newest first, and says whether more are left.
    fn catch_up_steps(&self) -> Result<bool> {
        let began = Instant::now();
        let sql = format!(
            "SELECT part, iif(maps_again, (SELECT external_id FROM executions WHERE key = part >> {SLOT_BITS}), NULL)
             FROM outdated_steps ORDER BY part DESC LIMIT 1"
        );
        while let Some((part, trace_id)) = self.first(&sql, [], |row| Ok((row.get(0)?, row.get(1)?)))? {
            if began.elapsed() > TURN {
                return Ok(true);
            }
            self.run("DELETE FROM outdated_steps WHERE part = ?1", [part])?;
            self.catch_up_step(part, trace_id)?;
        }
        Ok(false)
    }

    /// With its trace's id, a span's step is also mapped again.
    fn catch_up_step(&self, part: i64, trace_id: Option<String>) -> Result<()> {
        let Some(row) = self.step_row_at(part)? else { return Ok(()) };
        let Some(mut step) = search::unless_damaged(part, self.part::<Step>(part))? else { return Ok(()) };
        let mapped = trace_id.and_then(|id| otlp::map_again(&id, &step));
        let was_mapped = mapped.is_some();
        if let Some(mapped) = mapped.filter(|mapped| *mapped != step) {
            self.put_part(part, &mapped)?;
            // A rule for inputs or outputs did not cover the attribute that has now become one.
            if (&mapped.input, &mapped.output) != (&step.input, &step.output) {
                self.outdate_masks_of(part >> SLOT_BITS)?;
            }
            step = mapped;
        }
        let outline = Outline::of(&step, row.outline.position);
        let says_more = self.put_about(part, &step)?;
        if self.put_exposure(part, &step)? || says_more || was_mapped || outline != row.outline {
            self.put_step_row(&StepRow { outline, ..row })?;
            self.run("INSERT OR IGNORE INTO unsummarised VALUES (?1)", [part >> SLOT_BITS])?;
        }
        Ok(())
    }
}
