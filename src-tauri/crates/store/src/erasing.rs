//! Removing executions for good, and clearing the files of what was removed.

use watchdesk_model::{Execution, ExecutionId, marked};
use watchdesk_privacy::Fingerprint;

use crate::columns::Columns;
use crate::{Reader, Request, Result, Store, Stored, Writer, filter};

/// With this many letters and digits, as a UUID has, an id is not one that another source would make up too.
const UNIQUE_ID: usize = 24;

/// The same for one run under any source. `None` if too little is known to tell it from another with its id.
fn identity(head: &Execution) -> Option<ExecutionId> {
    let is_unique =
        !head.id.contains(marked::OPEN) && head.id.bytes().filter(u8::is_ascii_alphanumeric).count() >= UNIQUE_ID;
    let content = match &head.input {
        _ if head.is_trace() => return None,
        _ if is_unique => serde_json::Value::Null,
        Some(input) => serde_json::json!([head.agent, head.subject, input]),
        None if head.subject.is_none() && head.output.is_none() && head.conclusion.is_none() => return None,
        None => serde_json::json!([head.agent, head.subject, head.output, head.conclusion]),
    };
    let facts = watchdesk_model::folded::to_string(&serde_json::json!([head.id, head.started_at, content]));
    // No source has an empty name. As labels, an export's masks equal the stored ones.
    Some(ExecutionId::of("", &marked::render(&facts)))
}

impl Reader<'_> {
    /// The executions of other sources with the same id and start, and whether each surely is the same run.
    pub fn twins_of(&self, id: &ExecutionId) -> Result<Vec<(ExecutionId, bool)>> {
        let Some(own) = self.stored(id)? else { return Ok(Vec::new()) };
        let mut twins = Vec::new();
        for other in self.by_external_id(&own.summary.external_id)? {
            let is_alike = other.id != *id && other.started_at == own.summary.started_at;
            if let Some(stored) = is_alike.then(|| self.stored(&other.id)).transpose()?.flatten() {
                let (ours, theirs) = (identity(&self.own_fields(&own)?), identity(&self.own_fields(&stored)?));
                twins.push((other.id, ours.is_some() && ours == theirs));
            }
        }
        Ok(twins)
    }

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
    /// Whether this run was erased under any source. If so it is noted under this one, where sync looks.
    pub fn keeps_out(&self, id: &ExecutionId, head: &Execution) -> Result<bool> {
        if !self.exists("SELECT 1 FROM erased", [])? {
            return Ok(false);
        }
        if identity(head).map_or(Ok(false), |identity| self.is_erased(&identity))? {
            self.run("INSERT OR IGNORE INTO erased VALUES (?1)", [id.as_str()])?;
        }
        self.is_erased(id)
    }

    pub fn erase(&self, stored: &Stored) -> Result<()> {
        let identity = identity(&self.own_fields(stored)?);
        self.delete_execution(stored.key)?;
        self.erase_starts_of(&stored.summary.id)?;
        for id in identity.iter().chain([&stored.summary.id]) {
            self.run("INSERT OR IGNORE INTO erased VALUES (?1)", [id.as_str()])?;
        }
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
        self.clear_lost_terms()?;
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
