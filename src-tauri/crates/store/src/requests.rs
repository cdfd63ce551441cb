//! Reads questions and approvals.

use rusqlite::Row;
use watchdesk_model::request::{Ask, Decision, Origin, RequestId, RequestRow};
use watchdesk_model::{ExecutionId, Risk, Timestamp, Word, marked};

use crate::columns::Columns;
use crate::{Approval, Reader, Result, parts};

/// A fetched request can be answered only while its source is set up.
const ROW: &str = "SELECT r.id, r.kind, r.state, coalesce(e.source, r.source, r.sender, 'pushed'), e.id,
        r.answerable AND (r.origin = 'pushed' OR EXISTS (SELECT 1 FROM sources WHERE name = coalesce(e.source, r.source))),
        r.expires_at, coalesce(r.agent, e.marked_agent, e.agent), r.title, r.risk, r.asked_at, r.refusable, r.digest,
        r.decided_by, r.decided_at, r.verbs, r.settled_at, r.note, r.origin, r.decision_id, r.sent, r.replaced_by, r.key,
        r.at_most_s NOT NULL, r.sender, r.first_approval
    FROM requests r LEFT JOIN executions e ON e.id = r.execution_id";

/// A request without its content.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub row: RequestRow,
    pub origin: Origin,
    /// Of the last decision.
    pub decision_id: Option<String>,
    /// A decision may have left.
    pub sent: bool,
    pub replaced_by: Option<RequestId>,
    /// The source that its sender's token fixes.
    pub sender: Option<String>,
    /// The first of two, whether or not it still counts.
    pub approval: Option<Approval>,
    pub(crate) key: i64,
}

/// Whose request it is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Asker {
    Run(ExecutionId),
    /// A fetched source, for what belongs to none of its runs.
    Source(String),
}

impl Asker {
    pub fn run(&self) -> Option<&ExecutionId> {
        if let Self::Run(run) = self { Some(run) } else { None }
    }

    pub fn source(&self) -> Option<&str> {
        if let Self::Source(name) = self { Some(name) } else { None }
    }
}

impl Request {
    /// `None` for a pushed request without an execution.
    pub fn asker(&self) -> Option<Asker> {
        let source = || (self.origin == Origin::Fetched).then(|| Asker::Source(self.row.source.clone()));
        self.row.execution_id.clone().map(Asker::Run).or_else(source)
    }
}

fn request(row: &Row) -> rusqlite::Result<Request> {
    let answerable = row.get(5)?;
    let approval: Option<Approval> = row.parsed(25, |json| serde_json::from_str(json).ok())?;
    Ok(Request {
        row: RequestRow {
            id: row.execution_id(0)?,
            kind: row.word(1)?,
            state: row.word(2)?,
            source: row.get(3)?,
            execution_id: row.parsed(4, ExecutionId::parse)?,
            answerable,
            expires_at: row.time(6)?,
            at_most: row.get(23)?,
            agent: row.get(7)?,
            title: row.get(8)?,
            risk: row.parsed(9, Risk::parse)?,
            asked_at: row.moment(10)?,
            refusable: answerable && row.get(11)?,
            digest: row.get(12)?,
            decided_by: row.get(13)?,
            decided_at: row.time(14)?,
            verbs: row.json(15)?,
            first_approval: approval.as_ref().map(|approval| approval.shown.clone()),
            settled_at: row.time(16)?,
            note: row.get(17)?,
            values_of: row.execution_id(0)?,
        },
        origin: row.word(18)?,
        decision_id: row.get(19)?,
        sent: row.get(20)?,
        replaced_by: row.parsed(21, ExecutionId::parse)?,
        sender: row.get(24)?,
        approval,
        key: row.get(22)?,
    })
}

impl Reader<'_> {
    pub fn requests_revision(&self) -> Result<u64> {
        self.number("SELECT value FROM meta WHERE key = 'requests_revision'", [])
    }

    pub fn request(&self, id: &RequestId) -> Result<Option<Request>> {
        self.first(&format!("{ROW} WHERE r.id = ?1"), [id.as_str()], request)
    }

    /// What was asked and what was decided, in marked text. `None` once it is erased.
    pub fn request_content(&self, request: &Request) -> Result<Option<(Ask, Option<Decision>)>> {
        let sql = "SELECT ask, decision FROM requests WHERE key = ?1 AND ask NOT NULL";
        let bodies =
            self.first(sql, [request.key], |row| Ok((row.get::<_, Vec<u8>>(0)?, row.get::<_, Option<Vec<u8>>>(1)?)))?;
        let decode = |(ask, decision): (Vec<u8>, Option<Vec<u8>>)| {
            Ok((parts::decode(&ask)?, decision.map(|body| parts::decode(&body)).transpose()?))
        };
        bodies.map(decode).transpose()
    }

    /// Nearest deadline first, then oldest first.
    pub fn unsettled_requests(&self) -> Result<Vec<Request>> {
        self.all(
            &format!("{ROW} WHERE r.settled_at IS NULL ORDER BY r.expires_at NULLS LAST, r.asked_at, r.key"),
            [],
            request,
        )
    }

    /// Most recently settled first.
    pub fn settled_requests(&self, before: Option<&Request>, limit: u32) -> Result<Vec<Request>> {
        let before = before.and_then(|request| Some((request.row.settled_at?.micros(), request.key)));
        let (at, key) = before.unwrap_or((i64::MAX, 0));
        let sql = format!(
            "{ROW} WHERE r.settled_at NOT NULL AND (r.settled_at, r.key) < (?1, ?2) AND r.ask NOT NULL
             ORDER BY r.settled_at DESC, r.key DESC LIMIT ?3"
        );
        self.all(&sql, (at, key, limit), request)
    }

    /// Among the last `among` requests: those that are no longer open, and whose title may name a tool. Newest first.
    pub fn closed_requests_naming(&self, tool: &str, among: u32, limit: u32) -> Result<Vec<Request>> {
        let sql = format!(
            "{ROW} WHERE r.key > (SELECT max(key) FROM requests) - ?2 AND r.state != 'open'
                AND (instr(r.title, ?1) OR r.kind = 'approval' AND r.title LIKE '%…')
             ORDER BY r.key DESC LIMIT ?3"
        );
        self.all(&sql, (marked::preview(tool), among, limit), request)
    }

    pub fn requests_of(&self, execution: &ExecutionId) -> Result<Vec<Request>> {
        self.all(&format!("{ROW} WHERE r.execution_id = ?1 ORDER BY r.key"), [execution.as_str()], request)
    }

    /// When each of a run's requests was asked and left a person's hands, with those that are yet to be linked to it.
    pub(crate) fn waits_of(&self, run: &ExecutionId, external_id: &str) -> Result<Vec<(Timestamp, Option<Timestamp>)>> {
        let sql = "SELECT asked_at, coalesce(decided_at, settled_at) FROM requests WHERE execution_id = ?1
                   UNION ALL SELECT asked_at, coalesce(decided_at, settled_at) FROM requests
                   WHERE execution_id IS NULL AND execution_ref = ?2 AND sender IS NULL";
        self.all(sql, (run.as_str(), external_id), |row| Ok((row.moment(0)?, row.time(1)?)))
    }

    /// The unsettled ones that belong to none of the source's runs.
    pub fn requests_of_source(&self, source: &str) -> Result<Vec<Request>> {
        self.all(&format!("{ROW} WHERE r.source = ?1 AND r.settled_at IS NULL ORDER BY r.key"), [source], request)
    }

    /// The unsettled ones that were parked with a token of this source.
    pub fn requests_from(&self, sender: &str) -> Result<Vec<Request>> {
        self.all(&format!("{ROW} WHERE r.settled_at IS NULL AND r.sender = ?1"), [sender], request)
    }

    /// Some of the requests that follow `after`, in the order in which they came.
    pub fn requests_after(&self, after: Option<&Request>, limit: u32) -> Result<Vec<Request>> {
        let after = after.map_or(0, |request| request.key);
        self.all(&format!("{ROW} WHERE r.key > ?1 ORDER BY r.key LIMIT ?2"), (after, limit), request)
    }

    /// Those that are past their deadline and open, and those that are on their way.
    pub fn requests_to_watch(&self, now: Timestamp) -> Result<Vec<Request>> {
        let sql = format!(
            "{ROW} WHERE r.settled_at IS NULL AND r.state IN ('decided', 'sending', 'outcome_unknown')
             UNION ALL {ROW} WHERE r.settled_at IS NULL AND r.state = 'open' AND r.expires_at <= ?1"
        );
        self.all(&sql, [now.micros()], request)
    }

    /// The requests that nothing but a person moves on.
    pub fn waiting_count(&self) -> Result<u64> {
        self.number(
            "SELECT count(*) FROM requests WHERE settled_at IS NULL AND state IN ('open', 'outcome_unknown')",
            [],
        )
    }

    /// When the oldest of those was asked.
    pub fn waiting_since(&self) -> Result<Option<Timestamp>> {
        let sql =
            "SELECT min(asked_at) FROM requests WHERE settled_at IS NULL AND state IN ('open', 'outcome_unknown')";
        Ok(self.first(sql, [], |row| row.time(0))?.flatten())
    }

    pub fn unsettled_pushed_count(&self) -> Result<u64> {
        self.number("SELECT value FROM meta WHERE key = 'unsettled_pushed'", [])
    }

    /// Those whose token fixes this source, or none. It stops counting at `most`.
    pub fn unsettled_count_from(&self, sender: Option<&str>, most: u64) -> Result<u64> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM requests INDEXED BY requests_unsettled
                   WHERE settled_at IS NULL AND origin = 'pushed' AND sender IS ?1 LIMIT ?2)";
        self.number(sql, (sender, most as i64))
    }

    pub fn has_pushed_request(&self, execution: &ExecutionId) -> Result<bool> {
        self.exists("SELECT 1 FROM requests WHERE execution_id = ?1 AND origin = 'pushed'", [execution.as_str()])
    }

    /// The number of the latest change of any pushed request's state.
    pub fn last_request_change(&self) -> Result<u64> {
        self.number("SELECT max(number) FROM request_changes", [])
    }

    /// The pushed requests that have changed since, each with the run of its gate's connection, if it is a gate's.
    pub fn request_changes_after(&self, number: u64) -> Result<Vec<(RequestId, Option<ExecutionId>)>> {
        let sql = "SELECT r.id, r.gate_connection FROM request_changes c CROSS JOIN requests r ON r.key = c.request
                   WHERE c.number > ?1";
        let number = i64::try_from(number).unwrap_or(i64::MAX);
        self.all(sql, [number], |row| Ok((row.execution_id(0)?, row.parsed(1, ExecutionId::parse)?)))
    }
}
