//! What rules for two people or a least role need to know: the first approval, and who started the run.

use serde::{Deserialize, Serialize};
use watchdesk_model::request::{Decision, FirstApproval};
use watchdesk_model::{ExecutionId, Timestamp};
use watchdesk_privacy::Masked;

use crate::{Reader, Request, Result, Writer};

/// The first of two approvals, as it is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub shown: FirstApproval,
    /// Tells its account from a later one of the same name.
    pub account_created_at: Timestamp,
    /// A keyed hash of the decision in clear.
    pub digest: String,
}

impl Reader<'_> {
    /// Who started or continued a run from here. Only the latest starts are kept, but the audit log has them all.
    pub fn starters_of(&self, run: &ExecutionId) -> Result<Vec<String>> {
        let sql = "SELECT started_by FROM starts WHERE execution_id = ?1
                   UNION SELECT actor FROM audit WHERE execution_id = ?1 AND action = 'run_outcome'";
        self.all(sql, [run.as_str()], |row| row.get(0))
    }
}

impl Writer<'_> {
    /// The request stays open.
    pub fn approve_first(&self, request: &Request, approval: &Approval, decision: &Masked<Decision>) -> Result<()> {
        let sql = "UPDATE requests SET first_approval = ?2, note = NULL WHERE key = ?1";
        self.run(sql, (request.key, serde_json::to_string(approval)?))?;
        self.rewrite_decision(request, decision)
    }

    pub fn forget_first_approval(&self, request: &Request) -> Result<()> {
        self.run("UPDATE requests SET first_approval = NULL WHERE key = ?1", [request.key])?;
        self.touch_requests()
    }

    /// Of the requests that are open. `why` becomes their note.
    pub fn forget_first_approvals(&self, why: &str) -> Result<()> {
        let sql = "UPDATE requests SET first_approval = NULL, note = ?1
                   WHERE settled_at IS NULL AND state = 'open' AND first_approval NOT NULL";
        if self.run(sql, [why])? > 0 { self.touch_requests() } else { Ok(()) }
    }
}
