//! The runs that were started from here.

use rusqlite::Row;
use watchdesk_model::{ExecutionId, StartRow, StartState, Target, Timestamp, Word, marked};
use watchdesk_privacy::Note;

use crate::columns::Columns;
use crate::{Reader, Result, Writer};

const ROW: &str = "SELECT id, state, source, agent, target, started_by, started_at, execution_id, note, turn, origin,
    ticket FROM starts";
/// Older ones are forgotten, unless they may still have a call to make.
const KEPT: i64 = 50;
const ERASED: &str = "(erased)";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StartRecord {
    pub row: StartRow,
    /// The same for all starts of one agent.
    pub turn: String,
    /// The source's, when the start was made.
    pub origin: String,
    pub ticket: Option<String>,
}

pub struct NewStart<'a> {
    pub state: StartState,
    pub source: &'a str,
    pub agent: &'a Note,
    pub target: Option<Target>,
    pub by: &'a str,
    pub turn: &'a str,
    pub origin: &'a str,
}

fn record(row: &Row) -> rusqlite::Result<StartRecord> {
    let as_marked = |plain: &str| Some(marked::escape(plain).into_owned());
    Ok(StartRecord {
        row: StartRow {
            id: row.get(0)?,
            state: row.word(1)?,
            source: row.get(2)?,
            agent: row.parsed(3, as_marked)?.unwrap_or_default(),
            target: row.parsed(4, Target::parse)?,
            started_by: row.get(5)?,
            started_at: row.moment(6)?,
            execution_id: row.parsed(7, ExecutionId::parse)?,
            note: row.parsed(8, as_marked)?,
        },
        turn: row.get(9)?,
        origin: row.get(10)?,
        ticket: row.get(11)?,
    })
}

impl Reader<'_> {
    pub fn start(&self, id: i64) -> Result<Option<StartRecord>> {
        self.first(&format!("{ROW} WHERE id = ?1"), [id], record)
    }

    /// Newest first.
    pub fn starts(&self) -> Result<Vec<StartRecord>> {
        self.all(&format!("{ROW} ORDER BY id DESC"), [], record)
    }
}

impl Writer<'_> {
    pub fn add_start(&self, start: &NewStart) -> Result<StartRecord> {
        let NewStart { state, source, agent, target, by, turn, origin } = start;
        let (target, now) = (target.map(Word::as_str), Timestamp::now().micros());
        self.run(
            "INSERT INTO starts (state, source, agent, target, started_by, started_at, turn, origin)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            (state.as_str(), source, agent.as_str(), target, by, now, turn, origin),
        )?;
        let id = self.sql.last_insert_rowid();
        self.run("DELETE FROM starts WHERE id <= ?1 AND state NOT IN ('starting', 'held')", [id - KEPT])?;
        Ok(self.sql.query_row(&format!("{ROW} WHERE id = ?1"), [id], record)?)
    }

    /// False if it is no longer in the state `from`.
    pub fn move_start(&self, id: i64, from: StartState, to: StartState, note: Option<&Note>) -> Result<bool> {
        let sql = "UPDATE starts SET state = ?3, note = ?4 WHERE id = ?1 AND state = ?2";
        Ok(self.run(sql, (id, from.as_str(), to.as_str(), note.map(Note::as_str)))? > 0)
    }

    pub fn rewrite_start(&self, id: i64, agent: &Note, note: Option<&Note>) -> Result<()> {
        let sql = "UPDATE starts SET agent = ?2, note = ?3 WHERE id = ?1";
        self.run(sql, (id, agent.as_str(), note.map(Note::as_str))).map(drop)
    }

    /// The rows stay, since someone may be following them.
    pub(crate) fn erase_starts_of(&self, execution: &ExecutionId) -> Result<()> {
        let sql = "UPDATE starts SET agent = ?2, note = NULL WHERE execution_id = ?1";
        self.run(sql, (execution.as_str(), ERASED)).map(drop)
    }

    pub fn erase_start(&self, id: i64) -> Result<()> {
        self.run("UPDATE starts SET agent = ?2, note = NULL WHERE id = ?1", (id, ERASED)).map(drop)
    }

    /// One that may still have a call to make or a token to forget loses only its texts.
    pub fn delete_starts_at(&self, source: &str) -> Result<()> {
        self.run("DELETE FROM starts WHERE source = ?1 AND state NOT IN ('starting', 'held')", [source])?;
        self.run("UPDATE starts SET agent = ?2, note = NULL WHERE source = ?1", (source, ERASED)).map(drop)
    }

    pub fn set_start_execution(&self, id: i64, execution: &ExecutionId) -> Result<()> {
        self.run("UPDATE starts SET execution_id = ?2 WHERE id = ?1", (id, execution.as_str())).map(drop)
    }

    pub fn set_start_ticket(&self, id: i64, ticket: &str) -> Result<()> {
        self.run("UPDATE starts SET ticket = ?2 WHERE id = ?1", (id, ticket)).map(drop)
    }
}
