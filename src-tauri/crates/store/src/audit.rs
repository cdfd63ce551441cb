//! The audit log: append-only, and chained by hashes.

use rusqlite::Row;
use watchdesk_model::audit::{Action, AuditEntry, Outcome, Verification};
use watchdesk_model::{ExecutionId, Timestamp, Word, names};
use watchdesk_privacy::Note;

use crate::columns::{Columns, micros, signed};
use crate::{Error, Reader, Result, Writer};

const ENTRY: &str = "SELECT seq, at, actor, action, outcome, reason, execution_id, value_id, detail, hash FROM audit";

/// Something to record.
#[derive(Debug, Clone)]
pub struct NewAuditEntry {
    pub actor: String,
    pub action: Action,
    pub outcome: Outcome,
    pub reason: Option<Note>,
    pub execution: Option<ExecutionId>,
    pub value_id: Option<String>,
    /// Watchdesk's own words. Nothing that a person or a source typed, but for account names and gate rules.
    pub detail: Option<String>,
}

impl NewAuditEntry {
    pub fn new(actor: &str, action: Action) -> Self {
        let actor = actor.to_owned();
        Self { actor, action, outcome: Outcome::Ok, reason: None, execution: None, value_id: None, detail: None }
    }

    pub fn about(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    pub fn refused(self) -> Self {
        Self { outcome: Outcome::Refused, ..self }
    }
}

#[derive(Debug, Clone, Default)]
pub struct AuditQuery {
    pub actor: Option<String>,
    pub action: Option<Action>,
    pub execution: Option<ExecutionId>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

fn entry(row: &Row) -> rusqlite::Result<AuditEntry> {
    Ok(AuditEntry {
        seq: row.get::<_, i64>(0)? as u64,
        at: row.moment(1)?,
        actor: row.get(2)?,
        action: row.get(3)?,
        outcome: row.get(4)?,
        reason: row.get(5)?,
        execution_id: row.get(6)?,
        value_id: row.get(7)?,
        detail: row.get(8)?,
        hash: row.get(9)?,
    })
}

impl Reader<'_> {
    /// The number and hash of the last entry written.
    fn audit_head(&self) -> Result<(u64, String)> {
        Ok(self.setting("audit_head")?.unwrap_or_default())
    }

    /// Newest first.
    pub fn audit_entries(&self, query: &AuditQuery, before: Option<u64>, limit: u32) -> Result<Vec<AuditEntry>> {
        let AuditQuery { actor, action, execution, since, until } = query;
        // Spelled out, so that the index is used.
        let of_execution = if execution.is_some() { "execution_id = ?3" } else { "?3 IS NULL" };
        let sql = format!(
            "{ENTRY} WHERE (?1 IS NULL OR folds_to(actor, ?1)) AND (?2 IS NULL OR action = ?2) AND {of_execution}
             AND (?4 IS NULL OR at >= ?4) AND (?5 IS NULL OR at <= ?5) AND seq < ?6 ORDER BY seq DESC LIMIT ?7"
        );
        let (action, execution) = (action.map(Word::as_str), execution.as_ref().map(ExecutionId::as_str));
        let (actor, before) = (actor.as_deref().map(names::fold), signed(before).unwrap_or(i64::MAX));
        self.all(&sql, (actor, action, execution, micros(*since), micros(*until), before, limit), entry)
    }

    /// Those by which a passphrase or a recovery code was set, the oldest first.
    pub fn passphrase_entries(&self) -> Result<Vec<AuditEntry>> {
        let actions = [Action::SetUp, Action::UserAdd, Action::UserPassphrase, Action::Recover, Action::RecoveryCode];
        let sql = format!("{ENTRY} WHERE action IN (?, ?, ?, ?, ?) AND outcome = 'ok' ORDER BY seq");
        self.all(&sql, actions.map(Word::as_str), entry)
    }

    pub fn audit_actors(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT actor COLLATE NOCASE FROM audit ORDER BY 1", [], |row| row.get(0))
    }

    /// Walks the whole chain. `anchor` is a hash noted earlier, which must still be in it.
    pub fn verify_audit(&self, anchor: Option<&str>) -> Result<Verification> {
        let (mut count, mut previous, mut fault, mut anchored) = (0, String::new(), None, anchor.is_none());
        let mut statement = self.sql.prepare(&format!("{ENTRY} ORDER BY seq"))?;
        for entry in statement.query_map([], entry)? {
            let (entry, expected) = (entry?, count + 1);
            if entry.seq != expected {
                fault = Some(format!("entry {expected} is missing"));
            } else if entry.hash != entry.hash_after(&previous) {
                fault = Some(format!("entry {expected} was changed, or the one before it was"));
            }
            if fault.is_some() {
                break;
            }
            anchored |= anchor.is_some_and(|anchor| entry.hash.eq_ignore_ascii_case(anchor));
            (count, previous) = (expected, entry.hash);
        }
        let (written, head) = self.audit_head()?;
        // A log that was emptied starts a new chain, which is whole in itself.
        let lacks_set_up =
            self.is_set_up()? && !self.exists("SELECT 1 FROM audit WHERE action = ?1", [Action::SetUp.as_str()])?;
        let fault = fault
            .or_else(|| (count < written).then(|| format!("the log ends at entry {count}, but {written} were written")))
            .or_else(|| (head != previous).then(|| "the end of the log was changed".to_owned()))
            .or_else(|| lacks_set_up.then(|| "accounts exist, but the log does not hold their set-up".to_owned()))
            .or_else(|| (!anchored).then(|| "the given hash is not in the log, so it was rewritten or cut".to_owned()));
        Ok(Verification { entries: count, head: (count > 0).then_some(previous), fault })
    }
}

impl Writer<'_> {
    pub fn audit(
        &self,
        NewAuditEntry { actor, action, outcome, reason, execution, value_id, detail }: NewAuditEntry,
    ) -> Result<()> {
        self.append(AuditEntry {
            seq: 0,
            at: Timestamp::now(),
            actor,
            action: action.to_string(),
            outcome: outcome.to_string(),
            reason: reason.map(|note| note.as_str().to_owned()),
            execution_id: execution.map(|id| id.to_string()),
            value_id,
            detail,
            hash: String::new(),
        })
    }

    /// Repeats the entry of a decision about many executions for one of them.
    pub(crate) fn audit_again(&self, decision: i64, execution: &ExecutionId) -> Result<()> {
        let missing = || Error::Damaged("the audit log lacks an entry".to_owned());
        let decided = self.first(&format!("{ENTRY} WHERE seq = ?1"), [decision], entry)?.ok_or_else(missing)?;
        let detail = Some(format!("as decided in entry {decision}"));
        self.append(AuditEntry { at: Timestamp::now(), execution_id: Some(execution.to_string()), detail, ..decided })
    }

    /// It chains to the last entry written and not the last one found, so later entries never hide a cut.
    fn append(&self, mut entry: AuditEntry) -> Result<()> {
        let (written, previous) = self.audit_head()?;
        entry.seq = written.max(self.number("SELECT max(seq) FROM audit", [])?) + 1;
        entry.hash = entry.hash_after(&previous);
        let AuditEntry { seq, at, actor, action, outcome, reason, execution_id, value_id, detail, hash } = &entry;
        let values =
            (signed(Some(*seq)), at.micros(), actor, action, outcome, reason, execution_id, value_id, detail, hash);
        self.run("INSERT INTO audit VALUES (?,?,?,?,?,?,?,?,?,?)", values)?;
        // A trigger could swallow the row without an error.
        if !self.exists("SELECT 1 FROM audit WHERE seq = ?1 AND hash = ?2", (signed(Some(*seq)), hash))? {
            return Err(Error::Damaged("the audit log did not keep an entry".to_owned()));
        }
        self.set("audit_head", &(seq, hash))
    }
}
