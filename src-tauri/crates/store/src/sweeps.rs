//! Takes the stored runs through today's code again, behind the writer and the newest first. A sweep is one cursor, so
//! asking for one costs nothing, however much is stored.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use watchdesk_model::prices::Price;
use watchdesk_model::query::Field;
use watchdesk_model::{ExecutionId, Timestamp};

use crate::columns::Columns;
use crate::parts::{self, SLOT_BITS};
use crate::{Reader, Result, Store, TURN, Writer, used};

const PARTS_AT_ONCE: usize = 64;
/// A sweep with no more runs before it takes a few seconds.
const FEW_RUNS: i64 = 1000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    /// Every step is mapped and read again, and every row derived. Migrations ask for this.
    Upgrade,
    /// With the user's earlier rows, if only those have changed.
    Prices(Option<Vec<Price>>),
    /// A rule was added or removed. A new one for places must be applied to the steps.
    Visibility { source: Option<String>, has_places: bool },
}

struct Sweep {
    id: i64,
    reason: Reason,
    /// The parts below this one are yet to come.
    below: i64,
    fills_index: bool,
}

const SWEEP: &str = "id, reason, below, fills_index";

fn sweep(row: &rusqlite::Row) -> rusqlite::Result<Sweep> {
    Ok(Sweep { id: row.get(0)?, reason: row.json(1)?, below: row.get(2)?, fills_index: row.get(3)? })
}

impl Store {
    /// Takes one run through the sweeps that have yet to reach it, as they will again. Whether there was anything to do.
    pub fn sweep_ahead(&self, id: &ExecutionId, now: Timestamp) -> Result<bool> {
        let sql = format!(
            "SELECT s.*, e.key, e.external_id FROM (SELECT {SWEEP} FROM sweeps) s, executions e
             WHERE e.id = ?1 AND e.key << {SLOT_BITS} < s.below ORDER BY s.id"
        );
        let read = |row: &rusqlite::Row| Ok((sweep(row)?, (row.get(1)?, row.get(4)?), row.get::<_, String>(5)?));
        let mut due = self.read(|reader| reader.all(&sql, [id.as_str()], read))?;
        due.retain(|(_, done, _)| !self.swept_ahead.lock().contains(done));
        let has_work = !due.is_empty();
        for (sweep, (reason, key), external_id) in due {
            let mut own = Sweep { fills_index: false, ..sweep };
            let mut turn = |writer: &Writer| writer.sweep_run(&mut own, key, &external_id, Instant::now() + TURN, now);
            self.in_turns(|| self.write_bulk(&mut turn).map(|is_done| !is_done))?;
            self.swept_ahead.lock().insert((reason, key));
        }
        Ok(has_work)
    }
}

impl Reader<'_> {
    pub fn is_sweeping(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM sweeps", [])
    }

    /// Whether someone who asks about a few runs would notice the wait for all the sweeps.
    pub fn has_long_sweep(&self) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM executions WHERE key < (SELECT max(below) >> {SLOT_BITS} FROM sweeps) LIMIT 1 OFFSET ?1"
        );
        self.exists(&sql, [FEW_RUNS])
    }

    /// The parts below this one are not in the index, whether or not they are in its queue.
    pub(crate) fn first_indexed_part(&self) -> Result<i64> {
        Ok(self.number("SELECT max(below) FROM sweeps WHERE fills_index", [])?.cast_signed())
    }

    /// Whether a run's steps are to be read again, and whether its row is to be derived whatever comes of that.
    fn is_concerned(&self, key: i64, reason: &Reason) -> Result<(bool, bool)> {
        Ok(match reason {
            Reason::Upgrade => (true, true),
            Reason::Prices(old) => (false, self.has_new_price(key, old.as_deref())?),
            Reason::Visibility { source, has_places } => {
                let sql = "SELECT has_protected AND ?3, coalesce(instr(used, ?4), 0) FROM executions
                           WHERE key = ?1 AND (?2 IS NULL OR source = ?2)";
                let values = (key, source, has_places, used::start(Field::Saw));
                self.first(sql, values, |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default()
            }
        })
    }
}

impl Writer<'_> {
    pub(crate) fn start_sweep(&self, reason: &Reason) -> Result<()> {
        // What is being worked out without the lock goes by the old prices and rules.
        self.run("UPDATE deriving SET token = random()", [])?;
        // One that has yet to reach the newest run does the same.
        let sql = format!(
            "INSERT INTO sweeps (reason, below) SELECT ?1, top
             FROM (SELECT (key + 1) << {SLOT_BITS} AS top FROM executions ORDER BY key DESC LIMIT 1)
             WHERE NOT EXISTS (SELECT 1 FROM sweeps WHERE below >= top AND reason IN (?1, ?2))"
        );
        self.run(&sql, (serde_json::to_string(reason)?, serde_json::to_string(&Reason::Upgrade)?)).map(drop)
    }

    /// Moves the oldest sweep on, and says whether there was one.
    pub(crate) fn sweep(&self, until: Instant, now: Timestamp) -> Result<bool> {
        let sql = format!("SELECT {SWEEP} FROM sweeps ORDER BY id LIMIT 1");
        let Some(mut sweep) = self.first(&sql, [], sweep)? else { return Ok(false) };
        let sql = "SELECT key, external_id FROM executions WHERE key <= ?1 ORDER BY key DESC LIMIT 1";
        while let Some((key, external_id)) =
            self.first(sql, [(sweep.below - 1) >> SLOT_BITS], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))?
        {
            self.sweep_run(&mut sweep, key, &external_id, until, now)?;
            if Instant::now() > until {
                self.run("UPDATE sweeps SET below = ?2 WHERE id = ?1", [sweep.id, sweep.below])?;
                return Ok(true);
            }
        }
        self.run("DELETE FROM sweeps WHERE id = ?1", [sweep.id])?;
        self.touch().map(|()| true)
    }

    /// Whether it got to the run's end.
    fn sweep_run(
        &self,
        sweep: &mut Sweep,
        key: i64,
        external_id: &str,
        until: Instant,
        now: Timestamp,
    ) -> Result<bool> {
        let (reads_steps, derives) = self.is_concerned(key, &sweep.reason)?;
        let is_done = !reads_steps || self.sweep_steps(sweep, key, external_id, until)?;
        if is_done {
            self.finish_run(sweep, key, derives, now)?;
        }
        Ok(is_done)
    }

    /// Whether none of the run's steps and chunks is left.
    fn sweep_steps(&self, sweep: &mut Sweep, key: i64, external_id: &str, until: Instant) -> Result<bool> {
        let (head, last) = parts::range_of(key);
        let sql = "SELECT part FROM passages WHERE part BETWEEN ?1 AND ?2
                   UNION ALL SELECT part FROM steps WHERE part BETWEEN ?1 AND ?2 ORDER BY 1 DESC LIMIT ?3";
        let next = self.all(sql, (head, last.min(sweep.below - 1), PARTS_AT_ONCE as i64), |row| row.get(0))?;
        for &part in &next {
            self.catch_up_step(part, matches!(sweep.reason, Reason::Upgrade).then(|| external_id.to_owned()))?;
            self.pass(sweep, part)?;
            if Instant::now() > until {
                return Ok(false);
            }
        }
        Ok(next.len() < PARTS_AT_ONCE)
    }

    fn finish_run(&self, sweep: &mut Sweep, key: i64, derives: bool, now: Timestamp) -> Result<()> {
        if matches!(sweep.reason, Reason::Upgrade) {
            self.add_seen_in(key)?;
        }
        if self.run("DELETE FROM unsummarised WHERE execution = ?1", [key])? > 0 || derives {
            self.derive_soon(key, now)?;
        }
        self.pass(sweep, parts::head_of(key))
    }

    fn pass(&self, sweep: &mut Sweep, part: i64) -> Result<()> {
        sweep.below = part;
        if sweep.fills_index {
            // A chunk may have gone with the step that used it.
            let sql = "INSERT OR IGNORE INTO unindexed SELECT ?1, random(), 0
                       WHERE ?1 NOT IN lost_terms AND (NOT ?2 OR EXISTS (SELECT 1 FROM passages WHERE part = ?1))";
            self.run(sql, (part, parts::is_chunk(part)))?;
        }
        Ok(())
    }
}
