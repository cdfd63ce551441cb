//! What joining log records to their spans needs: a run's stored steps, and the turns of coding agents.

use watchdesk_model::logs::Turn;
use watchdesk_model::{ExecutionId, Outline, Step, Timestamp};

use crate::columns::{Columns, micros};
use crate::parts::SLOT_BITS;
use crate::remains::if_readable;
use crate::{Reader, Result, Writer};

/// How many of a conversation's turns are compared with what arrives.
const TURNS: u32 = 1000;
/// A call is looked for by its response's id among this many of the latest steps.
const RECENT_STEPS: u32 = 200_000;

const TURN: &str = "run, trace, prompt, prompted_at, started_at, ended_at";

fn turn(row: &rusqlite::Row) -> rusqlite::Result<Turn> {
    Ok(Turn {
        run: row.get(0)?,
        trace: row.get(1)?,
        prompt: row.get(2)?,
        prompted_at: row.time(3)?,
        started_at: row.moment(4)?,
        ended_at: row.moment(5)?,
    })
}

impl Reader<'_> {
    /// Whether any of an execution's steps holds log records.
    pub fn has_logs(&self, id: &ExecutionId) -> Result<bool> {
        self.exists("SELECT 1 FROM executions WHERE id = ?1 AND has_logs", [id.as_str()])
    }

    pub fn has_step(&self, id: &ExecutionId, step_id: &str) -> Result<bool> {
        Ok(self.key_of(id)?.map(|key| self.step_row(key, step_id)).transpose()?.flatten().is_some())
    }

    /// In marked text.
    pub fn step_of(&self, id: &ExecutionId, step_id: &str) -> Result<Option<Step>> {
        self.key_of(id)?.map_or(Ok(None), |key| self.step_by_id(key, step_id))
    }

    pub fn outlines_of(&self, id: &ExecutionId) -> Result<Vec<Outline>> {
        let rows = self.key_of(id)?.map(|key| self.step_rows(key)).transpose()?;
        Ok(rows.into_iter().flatten().map(|row| row.outline).collect())
    }

    /// A sender's recent model calls whose response ids have one of these checksums, each with its trace's id.
    pub fn recent_calls(&self, sender: Option<&str>, checksums: &[u32]) -> Result<Vec<(String, Step)>> {
        let sql = format!(
            "SELECT e.external_id, s.part, e.id FROM (SELECT part, kind, call_id FROM steps ORDER BY part DESC LIMIT ?2) s
             CROSS JOIN executions e ON e.key = s.part >> {SLOT_BITS}
             WHERE s.kind = 'model' AND s.call_id IN (SELECT value FROM json_each(?1))"
        );
        let mut found = self.all(&sql, (serde_json::to_string(checksums)?, RECENT_STEPS), |row| {
            Ok((row.get::<_, String>(0)?, row.get(1)?, row.execution_id(2)?))
        })?;
        found.retain(|(trace, _, id)| *id == ExecutionId::of_trace_from(sender, trace));
        let read = |(trace, part, _)| Ok(if_readable(self.part(part))?.map(|call| (trace, call)));
        found.into_iter().map(read).filter_map(Result::transpose).collect()
    }

    /// The turns of a conversation that are nearest to a moment.
    pub fn turns_near(&self, conversation: &str, at: Timestamp) -> Result<Vec<Turn>> {
        let sql = format!("SELECT {TURN} FROM turns WHERE conversation = ?1 ORDER BY abs(started_at - ?2) LIMIT ?3");
        self.all(&sql, (conversation, at.micros(), TURNS), turn)
    }

    /// The id of the run that a trace's spans belong to, if it is a turn's.
    pub fn run_of_trace(&self, sender: Option<&str>, trace: &str) -> Result<Option<String>> {
        let sql = "SELECT run, execution FROM turns WHERE trace = ?1 OR trace = ?2";
        let read = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, row.execution_id(1)?));
        let mut turns = self.all(sql, (trace, Turn::stand_in(trace)), read)?.into_iter();
        let is_erased = |run: &str| run == Turn::stand_in(run);
        Ok(turns.find(|(run, id)| *id == ExecutionId::of_trace_from(sender, run) || is_erased(run)).map(|(run, _)| run))
    }
}

impl Writer<'_> {
    pub fn put_turn(&self, sender: Option<&str>, conversation: &str, turn: &Turn) -> Result<()> {
        let erased = self.is_erased(&ExecutionId::of_trace(&turn.run))?.then(|| turn.erased());
        let Turn { run, trace, prompt, prompted_at, started_at, ended_at } = erased.as_ref().unwrap_or(turn);
        let execution = ExecutionId::of_trace_from(sender.filter(|_| erased.is_none()), run);
        let times = (started_at.micros(), ended_at.micros());
        if erased.is_some() {
            self.run("INSERT OR IGNORE INTO erased VALUES (?1)", [execution.as_str()])?;
        }
        let values = (conversation, run, execution.as_str(), trace, prompt, micros(*prompted_at), times.0, times.1);
        self.run("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// Takes its trace's id out of the turns of a run that has been noted as erased.
    pub(crate) fn erase_turns_of(&self, id: &ExecutionId) -> Result<()> {
        let sql = format!("DELETE FROM turns WHERE execution = ?1 RETURNING {TURN}, conversation");
        let turns = self.all(&sql, [id.as_str()], |row| Ok((row.get::<_, String>(6)?, turn(row)?)))?;
        turns.iter().try_for_each(|(conversation, turn)| self.put_turn(None, conversation, turn))
    }

    /// Not for an erased run, whose later records would then join the turn before it.
    pub(crate) fn forget_turns_of(&self, key: i64) -> Result<()> {
        self.run("DELETE FROM turns WHERE execution = (SELECT id FROM executions WHERE key = ?1)", [key]).map(drop)
    }

    pub fn note_logs(&self, id: &ExecutionId) -> Result<()> {
        self.run("UPDATE executions SET has_logs = 1 WHERE id = ?1 AND NOT has_logs", [id.as_str()]).map(drop)
    }

    /// Removes steps that the next merge brings as parts of others.
    pub fn remove_steps(&self, id: &ExecutionId, step_ids: &[String]) -> Result<()> {
        let Some(key) = self.key_of(id)? else { return Ok(()) };
        for step_id in step_ids {
            if let Some(row) = self.step_row(key, step_id)? {
                self.delete_part(row.part)?;
                self.run("INSERT OR IGNORE INTO unsummarised VALUES (?1)", [key])?;
            }
        }
        Ok(())
    }
}
