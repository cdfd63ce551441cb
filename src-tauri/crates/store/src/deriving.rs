//! Derives an execution's row from all its steps. For a long run that grows in small pieces, that is done behind the
//! writer, since doing it at each arrival would take quadratic time.

use std::time::Instant;

use watchdesk_formats::otlp;
use watchdesk_model::exchange::Previews;
use watchdesk_model::tree::Tree;
use watchdesk_model::{Diagnostic, Execution, ExecutionId, Outline, Step, Timestamp, trace};

use crate::columns::Columns;
use crate::figures::Figures;
use crate::parts::SLOT_BITS;
use crate::steps::{self, StepRow};
use crate::{Reader, Result, Store, TURN, Writer, parts, search};

/// How many rows one transaction derives at most.
const AT_ONCE: u32 = 200;
/// The row of a run with more steps is worked out without the write lock.
pub(crate) const LONG_RUN: i64 = 10_000;
/// In microseconds. A document whose next turn has not come by then has been given up.
const BETWEEN_TURNS: i64 = 10_000_000;

/// What is stored of an execution besides its steps.
struct Derived {
    head: Execution,
    previews: Previews,
    figures: Figures,
}

impl Reader<'_> {
    /// Whether some row lacks steps that have arrived.
    pub fn rows_are_behind(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM unsummarised UNION ALL SELECT 1 FROM deriving UNION ALL SELECT 1 FROM sweeps", [])
    }

    /// The same apart from the sweeps.
    pub fn has_queued_rows(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM unsummarised UNION ALL SELECT 1 FROM deriving", [])
    }

    /// An execution's id, and its head as [`Writer::derive`] takes it.
    fn given_head(&self, key: i64) -> Result<Option<(ExecutionId, Execution)>> {
        let sql = "SELECT id, given_source FROM executions WHERE key = ?1";
        let Some((id, given)) = self.first(sql, [key], |row| Ok((row.execution_id(0)?, row.get(1)?)))? else {
            return Ok(None);
        };
        if self.exists("SELECT 1 FROM damaged WHERE execution = ?1", [key])? {
            self.doubt_mark(key);
        }
        let head = self.head_or_remains(key)?;
        Ok(Some((id, if head.is_trace() { Execution { source: given, ..head } } else { head })))
    }

    fn derived(&self, key: i64, id: &ExecutionId, head: Execution, tree: &Tree, now: Timestamp) -> Result<Derived> {
        let (previews, head) = if head.is_trace() {
            let lead = self.arrivals(key, &Execution::default(), tree, now)?.lead(tree);
            let mut derived = trace::head(&head.id, head.source, tree, now.plus(lead));
            derived.diagnostics.extend(head.diagnostics.into_iter().filter(Diagnostic::is_partly_stored));
            self.with_about(key, tree, Execution { notes: head.notes, ..derived })?
        } else {
            (Previews::of(&head), head)
        };
        Ok(Derived { figures: self.figures(key, id, &head, tree, now)?, head, previews })
    }

    /// Whether more turns of its document are on their way, which would outdate its row at once.
    fn is_arriving(&self, key: i64, now: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM executions WHERE key = ?1 AND abs(?2 - heard_at) < ?3";
        Ok(self.exists(sql, [key, now.micros(), BETWEEN_TURNS])?
            && self.head_or_remains(key)?.diagnostics.iter().any(Diagnostic::is_partly_stored))
    }

    /// With the head as it is stored. `None` if the execution has gone.
    fn derived_again(&self, key: i64, now: Timestamp) -> Result<Option<(Execution, Derived)>> {
        let Some((id, head)) = self.given_head(key)? else { return Ok(None) };
        let derived = self.derived(key, &id, head, &steps::tree(self.step_rows(key)?), now)?;
        Ok(Some((self.head_or_remains(key)?, derived)))
    }
}

impl Writer<'_> {
    /// Stores the head and the row. Of a trace's `head`, only the id, the notes, its given source and
    /// whether it is partly stored are used.
    pub(crate) fn derive(
        &self,
        key: i64,
        id: &ExecutionId,
        head: Execution,
        steps: Vec<StepRow>,
        now: Timestamp,
    ) -> Result<()> {
        let derived = self.derived(key, id, head, &steps::tree(steps), now)?;
        self.put_derived(key, &derived)?;
        self.run("DELETE FROM deriving WHERE execution = ?1", [key])?;
        self.run("DELETE FROM unsummarised WHERE execution = ?1", [key]).map(drop)
    }

    fn put_derived(&self, key: i64, Derived { head, previews, figures }: &Derived) -> Result<()> {
        self.put_previews(key, previews)?;
        self.put_notes_row(key, &head.notes)?;
        self.put_part(parts::head_of(key), head)?;
        self.summarise(key, head, figures)
    }

    /// For what was derived before this transaction, when the stored head was `earlier`.
    fn put_derived_earlier(&self, key: i64, (earlier, derived): (Execution, Derived)) -> Result<()> {
        match self.head_or_remains(key)? {
            head if head == earlier => self.put_derived(key, &derived),
            // As by a note, which the derived head would take away again.
            head if head.is_trace() => self.derive_later(key, &head),
            // A snapshot may come with every arrival, and has queued the run again.
            head => self.put_derived(key, &Derived { head, ..derived }),
        }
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

    /// One turn at the rows that are behind, and then at a sweep. Whether more may be left.
    /// [`Store::derive_long_runs`] must follow.
    pub fn catch_up_rows(&self, now: Timestamp) -> Result<bool> {
        let until = Instant::now() + TURN;
        let has_more = self.catch_up_queued_rows(now)?;
        if has_more && Instant::now() > until {
            return Ok(true);
        }
        Ok(self.sweep(until, now)? || has_more)
    }

    /// The same without a sweep.
    pub fn catch_up_queued_rows(&self, now: Timestamp) -> Result<bool> {
        let until = Instant::now() + TURN;
        // A run that is being derived, or that masking or a sweep is in the middle of, waits for the end of that.
        let sql = format!(
            "SELECT execution FROM unsummarised u WHERE execution NOT IN (SELECT execution FROM deriving)
             AND NOT EXISTS (SELECT 1 FROM outdated_masks o WHERE o.execution = u.execution AND last_slot > {LONG_RUN})
             AND execution NOT IN (SELECT below >> {SLOT_BITS} FROM sweeps WHERE below & ((1 << {SLOT_BITS}) - 1))
             ORDER BY execution DESC LIMIT ?1"
        );
        let keys = self.all(&sql, [AT_ONCE], |row| row.get(0))?;
        for &key in &keys {
            self.run("DELETE FROM unsummarised WHERE execution = ?1", [key])?;
            self.derive_soon(key, now)?;
            if Instant::now() > until {
                return Ok(true);
            }
        }
        Ok(keys.len() == AT_ONCE as usize)
    }

    /// Derives the row of an execution from what is stored of it.
    pub(crate) fn derive_again(&self, key: i64, now: Timestamp) -> Result<()> {
        let Some((id, head)) = self.given_head(key)? else { return Ok(()) };
        self.derive(key, &id, head, self.step_rows(key)?, now)
    }

    /// The same for a chore, which leaves a long run to [`Store::derive_long_runs`] and passes over a damaged one.
    pub(crate) fn derive_soon(&self, key: i64, now: Timestamp) -> Result<()> {
        if self.last_slot(key)? > LONG_RUN {
            return self.run("INSERT OR REPLACE INTO deriving VALUES (?1, random())", [key]).map(drop);
        }
        search::unless_damaged(parts::head_of(key), self.derive_again(key, now)).map(drop)
    }

    /// A tree that was read before its steps were masked further must not get into the row.
    pub(crate) fn restart_deriving(&self, key: i64) -> Result<()> {
        self.run("UPDATE deriving SET token = random() WHERE execution = ?1", [key]).map(drop)
    }

    /// With its trace's id, a span's step is also mapped again.
    pub(crate) fn catch_up_step(&self, part: i64, trace_id: Option<String>) -> Result<()> {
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

impl Store {
    /// Steps that arrive meanwhile queue their run again.
    pub fn derive_long_runs(&self, now: Timestamp) -> Result<()> {
        let sql = "SELECT execution, token FROM deriving";
        let waiting = self.read(|reader| reader.all(sql, [], |row| Ok((row.get(0)?, row.get::<_, i64>(1)?))))?;
        for (key, token) in waiting {
            let head = parts::head_of(key);
            if self.read(|reader| search::unless_damaged(head, reader.is_arriving(key, now)))? == Some(true) {
                continue;
            }
            // What is read next has all that queued it again while it waited.
            if self.read(|reader| reader.exists("SELECT 1 FROM unsummarised WHERE execution = ?1", [key]))? {
                let sql =
                    "DELETE FROM unsummarised WHERE execution = ?1 AND execution IN (SELECT execution FROM deriving)";
                self.write(|writer| writer.run(sql, [key]))?;
            }
            let derived = self.read(|reader| search::unless_damaged(head, reader.derived_again(key, now)))?.flatten();
            self.write(|writer| {
                let is_current =
                    writer.run("DELETE FROM deriving WHERE execution = ?1 AND token = ?2", [key, token])? > 0;
                let Some(derived) = derived.filter(|_| is_current) else { return Ok(None) };
                search::unless_damaged(head, writer.put_derived_earlier(key, derived))
            })?;
        }
        Ok(())
    }
}
