//! Removing executions for good, and clearing the files of what was removed.

use std::time::Instant;

use watchdesk_model::{Execution, ExecutionId, marked};
use watchdesk_privacy::Fingerprint;

use crate::columns::Columns;
use crate::{NewAuditEntry, Reader, Request, Result, Store, TURN, Writer, filter};

/// With this many letters and digits, as a UUID has, an id is not one that another source would make up too.
const UNIQUE_ID: usize = 24;
/// How many executions the transaction of a decision erases itself, and one row of `erasures` names.
const AT_ONCE: usize = 100;

/// The same for one run under any source. `None` if too little is known to tell it from another with its id.
fn identity(head: &Execution) -> Option<ExecutionId> {
    let is_unique =
        !head.id.contains(marked::OPEN) && head.id.bytes().filter(u8::is_ascii_alphanumeric).count() >= UNIQUE_ID;
    let content = match &head.input {
        _ if head.is_trace() => return Some(ExecutionId::of_trace(&head.id)),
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

    /// Commits to erasing all of these, each with its audit entry. Many get one entry for the decision first, and go
    /// in the turns of [`Store::erase_some`].
    pub fn erase_all(&self, ids: &[ExecutionId], entry: &NewAuditEntry) -> Result<()> {
        if ids.len() <= AT_ONCE {
            return ids.iter().try_for_each(|id| {
                self.erase(id)?;
                self.audit(NewAuditEntry { execution: Some(id.clone()), ..entry.clone() })
            });
        }
        self.audit(entry.clone().about(format!("{} executions", ids.len())))?;
        for some in ids.chunks(AT_ONCE) {
            self.run("INSERT INTO erasures SELECT NULL, max(seq), ?1 FROM audit", [serde_json::to_string(some)?])?;
        }
        self.note_remnants()
    }

    fn erase(&self, id: &ExecutionId) -> Result<()> {
        let mut ids = vec![id.clone()];
        if let Some(stored) = self.stored(id)? {
            ids.extend(identity(&self.own_fields(&stored)?));
            self.forget_tools_only_of(stored.key)?;
            self.erase_execution(stored.key)?;
        }
        self.erase_starts_of(id)?;
        self.run("DELETE FROM waiting_logs WHERE run = ?1", [id.as_str()])?;
        ids.iter().try_for_each(|id| self.run("INSERT OR IGNORE INTO erased VALUES (?1)", [id.as_str()]).map(drop))?;
        self.erase_turns_of(id)
    }

    /// Whether there was anything to erase.
    pub(crate) fn erase_some(&self) -> Result<bool> {
        let sql = "SELECT id, decision, executions FROM erasures ORDER BY id LIMIT 1";
        let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, row.get(1)?, row.json::<Vec<ExecutionId>>(2)?));
        let Some((row, decision, mut ids)) = self.first(sql, [], read)? else { return Ok(false) };
        let began = Instant::now();
        while let Some(id) = ids.pop() {
            self.erase(&id)?;
            self.audit_again(decision, &id)?;
            if began.elapsed() > TURN && !ids.is_empty() {
                self.run("UPDATE erasures SET executions = ?2 WHERE id = ?1", (row, serde_json::to_string(&ids)?))?;
                return Ok(true);
            }
        }
        self.run("DELETE FROM erasures WHERE id = ?1", [row]).map(|_| true)
    }

    /// Stored with the removal, so that a crash only puts the clearing off.
    pub fn note_remnants(&self) -> Result<()> {
        self.set("remnants", &(self.remnants()? + 1))
    }
}

impl Store {
    /// One turn at the executions that are to be erased, and still have their rows. Whether there were any.
    pub fn erase_some(&self) -> Result<bool> {
        Ok(self.read(|reader| reader.exists("SELECT 1 FROM erasures", []))?
            && self.write(|writer| writer.erase_some())?)
    }

    /// One turn at whatever outside the log may still hold removed text. Whether there was anything.
    pub fn clear_some(&self) -> Result<bool> {
        Ok(self.remove_some()? || self.remove_some_of_old_index()? || self.scrub_some()?)
    }

    /// Returns once the files hold nothing of what was erased or masked before. Others write meanwhile.
    pub fn clear_remnants(&self) -> Result<()> {
        self.in_turns(|| self.remove_some())?;
        self.compact_if_required()?;
        self.write(|writer| writer.drop_unknown_columns())?;
        self.in_turns(|| self.clear_some())?;
        self.clear_lost_terms()?;
        self.in_turns(|| self.remove_some())?;
        // If a reader keeps the log from being emptied, only that is left to do.
        self.write(|writer| {
            if !writer.is_removing()? {
                writer.set("remnants", &0)?;
            }
            writer.set_log_stale(true)
        })?;
        self.truncate_log()?;
        // That log may have been too long to scrub in one turn.
        self.in_turns(|| self.scrub_some())
    }
}
