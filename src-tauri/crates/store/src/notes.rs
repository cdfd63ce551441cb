//! People's notes. They stand among a run's own fields, and so are searched, masked again and erased with those.

use watchdesk_model::notes::{self, Note};
use watchdesk_model::{Execution, Timestamp};
use watchdesk_privacy::Masked;

use crate::columns::Columns;
use crate::{Reader, Result, Stored, Writer, parts};

impl Reader<'_> {
    /// Oldest first.
    pub fn notes(&self, stored: &Stored) -> Result<Vec<Note>> {
        if stored.summary.note_count == 0 {
            return Ok(Vec::new());
        }
        Ok(self.head_or_remains(stored.key)?.notes)
    }

    /// For a run whose own fields cannot be read.
    pub(crate) fn copy_of_notes(&self, key: i64) -> Result<Vec<Note>> {
        Ok(self.first("SELECT copy FROM notes WHERE execution = ?1", [key], |row| row.json(0))?.unwrap_or_default())
    }

    /// How many of the executions that began before then are annotated.
    pub fn annotated_before(&self, before: Timestamp) -> Result<u64> {
        let sql = "SELECT count(*) FROM notes n CROSS JOIN executions e ON e.key = n.execution WHERE e.sort_at < ?1";
        self.number(sql, [before.micros()])
    }
}

impl Writer<'_> {
    /// Adds the notes of `masked`, or replaces those with their ids. The caller then stores the sealed values.
    pub fn put_notes(&self, stored: &Stored, masked: &Masked<Execution>, has_masks: bool) -> Result<()> {
        self.change_notes(stored, |all| *all = notes::merged(all, &masked.notes))?;
        self.run("UPDATE executions SET has_protected = 1 WHERE key = ?1 AND ?2", (stored.key, has_masks)).map(drop)
    }

    pub fn remove_note(&self, stored: &Stored, id: &str) -> Result<()> {
        self.change_notes(stored, |all| all.retain(|note| note.id != id))
    }

    /// It reads no step, so a note on a long run keeps no sender waiting.
    fn change_notes(&self, stored: &Stored, change: impl FnOnce(&mut Vec<Note>)) -> Result<()> {
        let (key, mut head) = (stored.key, self.head_or_remains(stored.key)?);
        change(&mut head.notes);
        self.put_part(parts::head_of(key), &head)?;
        self.run("DELETE FROM notes WHERE execution = ?1", [key])?;
        self.put_notes_row(key, &head.notes)?;
        self.put_dimensions(key, &head)?;
        self.run("UPDATE executions SET version = version + 1 WHERE key = ?1", [key])?;
        // The log still holds what was edited away.
        self.set_log_stale(true)?;
        self.touch()
    }

    /// A run without notes costs no statement.
    pub(crate) fn put_notes_row(&self, key: i64, all: &[Note]) -> Result<()> {
        if all.is_empty() {
            return Ok(());
        }
        let values = (key, all.len() as i64, serde_json::to_string(&notes::labels(all))?, serde_json::to_string(all)?);
        self.run("INSERT OR REPLACE INTO notes VALUES (?1, ?2, ?3, ?4)", values).map(drop)
    }
}
