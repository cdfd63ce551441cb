//! Removing executions for good, and clearing the files of what was removed.

use watchdesk_model::ExecutionId;
use watchdesk_privacy::Fingerprint;

use crate::columns::Columns;
use crate::{Reader, Request, Result, Store, Stored, Writer, filter};

impl Reader<'_> {
    pub fn is_erased(&self, id: &ExecutionId) -> Result<bool> {
        self.exists("SELECT 1 FROM erased WHERE id = ?1", [id.as_str()])
    }

    pub fn holding(&self, fingerprint: Fingerprint) -> Result<Vec<ExecutionId>> {
        let sql = format!("SELECT id FROM executions WHERE key IN ({})", filter::holders("= ?1"));
        self.all(&sql, [fingerprint.0], |row| row.execution_id(0))
    }

    /// The requests that hold a value and belong to no execution.
    pub fn lone_requests_holding(&self, fingerprint: Fingerprint) -> Result<Vec<Request>> {
        let sql = "SELECT id FROM requests WHERE execution_id IS NULL
                   AND key IN (SELECT -execution FROM sealed_values WHERE fingerprint = ?1)";
        let ids = self.all(sql, [fingerprint.0], |row| row.execution_id(0))?;
        ids.iter().filter_map(|id| self.request(id).transpose()).collect()
    }

    /// How many removals the files have not been cleared of.
    pub fn remnants(&self) -> Result<u64> {
        Ok(self.setting("remnants")?.unwrap_or(0))
    }
}

impl Writer<'_> {
    pub fn erase(&self, stored: &Stored) -> Result<()> {
        self.delete_execution(stored.key)?;
        self.erase_starts_of(&stored.summary.id)?;
        self.run("INSERT OR IGNORE INTO erased VALUES (?1)", [stored.summary.id.as_str()])?;
        self.note_remnants()
    }

    pub(crate) fn delete_unused_data_keys(&self) -> Result<()> {
        self.run("DELETE FROM data_keys WHERE id NOT IN (SELECT data_key FROM sealed_values)", []).map(drop)
    }

    /// Stored with the removal, so that a crash only puts the clearing off.
    pub fn note_remnants(&self) -> Result<()> {
        self.set("remnants", &(self.remnants()? + 1))
    }
}

impl Store {
    /// Writes the index and the file anew, because deleted text lingers in page gaps, in the index's own keys and in
    /// the log. It holds the write lock for as long as copying the database takes.
    pub fn clear_remnants(&self) -> Result<()> {
        let noted = self.read(|reader| reader.remnants())?;
        if noted == 0 {
            return Ok(());
        }
        self.write(|writer| {
            writer.delete_unused_data_keys()?;
            // An index of one segment counts as optimal, so a passing row makes a second one.
            writer.run("INSERT INTO search (rowid, terms) VALUES (0, 'x')", [])?;
            writer.run("INSERT INTO search (search) VALUES ('optimize')", [])?;
            writer.run("INSERT INTO search (search, rowid, terms) VALUES ('delete', 0, 'x')", [])
        })?;
        self.vacuum()?;
        // If a reader keeps the log from being emptied, only that is left to do.
        self.write(|writer| {
            writer.set("remnants", &writer.remnants()?.saturating_sub(noted))?;
            writer.set_log_stale(true)
        })?;
        self.truncate_log()
    }
}
