//! Writes questions and approvals. Every change of state names the state that it starts from.

use rusqlite::params;
use watchdesk_model::request::{Ask, Decision, Origin, RequestId, RequestState, Verb};
use watchdesk_model::{ExecutionId, Timestamp, Word, marked};
use watchdesk_privacy::Masked;

use crate::columns::{Columns, micros};
use crate::{Asker, Error, Request, Result, Writer, parts};

pub struct NewRequest<'a> {
    pub id: &'a RequestId,
    pub origin: Origin,
    pub digest: &'a str,
    pub asker: Option<&'a Asker>,
    pub ask: &'a Masked<Ask>,
    pub now: Timestamp,
}

fn title(ask: &Ask) -> String {
    let tools: Vec<_> = ask.calls.iter().map(|call| call.tool.as_str()).collect();
    let value = ask.value.as_ref().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let texts = [Some(tools.join(", ")), ask.message.clone(), value, ask.url.clone()];
    marked::preview(&texts.into_iter().flatten().find(|text| !text.trim().is_empty()).unwrap_or_default())
}

impl Writer<'_> {
    pub fn add_request(&self, NewRequest { id, origin, digest, asker, ask, now }: NewRequest) -> Result<Request> {
        let (execution, source) = (asker.and_then(Asker::run).map(ExecutionId::as_str), asker.and_then(Asker::source));
        let asked_at = ask.asked_at.unwrap_or(now).micros();
        self.run(
            "INSERT INTO requests (id, origin, digest, execution_id, source, asked_at, expires_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            (id.as_str(), origin.as_str(), digest, execution, source, asked_at, micros(ask.expires_at)),
        )?;
        self.put_ask(self.sql.last_insert_rowid(), ask)?;
        self.request(id)?.ok_or_else(|| Error::Damaged("a request was not kept".to_owned()))
    }

    /// The same content with more of it masked.
    pub fn rewrite_ask(&self, request: &Request, ask: &Masked<Ask>) -> Result<()> {
        self.put_ask(request.key, ask)
    }

    pub fn rewrite_decision(&self, request: &Request, decision: &Masked<Decision>) -> Result<()> {
        self.run("UPDATE requests SET decision = ?2 WHERE key = ?1", (request.key, parts::encode(&**decision)?))?;
        self.touch_requests()
    }

    fn put_ask(&self, key: i64, ask: &Ask) -> Result<()> {
        let rejectable = !ask.calls.is_empty() && ask.calls.iter().all(|call| call.verbs.contains(&Verb::Reject));
        self.run(
            "UPDATE requests SET kind = ?2, title = ?3, risk = ?4, answerable = ?5, refusable = ?6, ask = ?7, agent = ?8,
                execution_ref = ?9, at_most_s = ?10, expires_at = coalesce(expires_at, asked_at + ?10 * 1000000)
             WHERE key = ?1",
            params![
                key,
                ask.kind.as_str(),
                title(ask),
                ask.risk().map(Word::as_str),
                ask.is_answerable(),
                rejectable || ask.verbs.contains(&Verb::Decline),
                parts::encode(ask)?,
                ask.agent.as_deref().map(marked::preview),
                ask.execution_ref,
                ask.at_most_s,
            ],
        )?;
        self.touch_requests()
    }

    /// `sender` is the source that the request's token fixes.
    pub fn set_sender_of(&self, request: &RequestId, sender: &str) -> Result<()> {
        self.run("UPDATE requests SET sender = ?2 WHERE id = ?1", (request.as_str(), sender)).map(drop)
    }

    /// Gives an execution the requests of its sender that named it before it arrived, and says whether there were any.
    pub fn link_requests(&self, execution: &ExecutionId, external_id: &str, sender: Option<&str>) -> Result<bool> {
        let sql = "UPDATE requests SET execution_id = ?1
                   WHERE execution_id IS NULL AND execution_ref = ?2 AND sender IS ?3";
        if self.run(sql, (execution.as_str(), external_id, sender))? > 0 {
            self.touch_requests().map(|()| true)
        } else {
            Ok(false)
        }
    }

    /// Moves `open` to `decided`. False if it is not open.
    pub fn claim(&self, request: &Request, decision_id: &str, by: &str, decision: &Masked<Decision>) -> Result<bool> {
        let (verbs, body) = (serde_json::to_string(&decision.verbs())?, parts::encode(&**decision)?);
        let claimed = self.run(
            "UPDATE requests SET state = 'decided', note = NULL, decision_id = ?2, decided_by = ?3, decided_at = ?4,
                verbs = ?5, decision = ?6
             WHERE key = ?1 AND state = 'open'",
            (request.key, decision_id, by, Timestamp::now().micros(), verbs, body),
        )?;
        self.touch_requests().map(|()| claimed > 0)
    }

    /// False, and nothing changes, unless the request still has the state and the decision that it was read with.
    /// One that opens again needs all its approvals anew.
    pub fn move_request(&self, request: &Request, to: RequestState, note: Option<&str>) -> Result<bool> {
        let sent = match to {
            RequestState::Sending | RequestState::Delivered => true,
            RequestState::Open => false,
            _ => request.sent,
        };
        let settled_at = to.is_settled().then(Timestamp::now);
        let moved = self.run(
            "UPDATE requests SET state = ?4, note = ?5, sent = ?6, settled_at = ?7, replaced_by = NULL,
                first_approval = iif(?4 = 'open', NULL, first_approval)
             WHERE key = ?1 AND state = ?2 AND decision_id IS ?3",
            (
                request.key,
                request.row.state.as_str(),
                &request.decision_id,
                to.as_str(),
                note,
                sent,
                micros(settled_at),
            ),
        )?;
        self.touch_requests().map(|()| moved > 0)
    }

    /// Counts a time limit that runs from first sight anew, for a request that is asked again.
    pub fn see_again(&self, request: &Request, now: Timestamp) -> Result<()> {
        let sql = "UPDATE requests SET asked_at = ?2, expires_at = ?2 + at_most_s * 1000000
                   WHERE key = ?1 AND at_most_s NOT NULL";
        self.run(sql, (request.key, now.micros())).map(drop)
    }

    pub fn set_replacement(&self, request: &Request, by: &RequestId) -> Result<()> {
        self.run("UPDATE requests SET replaced_by = ?2 WHERE key = ?1", (request.key, by.as_str())).map(drop)
    }

    /// Removes a request's content. A pushed one keeps its id, so that its agent is never given a second decision, and so
    /// does a source's own, so that sync does not bring it back.
    pub fn delete_request(&self, request: &Request) -> Result<()> {
        self.run("DELETE FROM requests WHERE key = ?1 AND origin != 'pushed' AND source IS NULL", [request.key])?;
        self.keep_only_id(request)
    }

    pub(crate) fn keep_only_id(&self, request: &Request) -> Result<()> {
        self.run("DELETE FROM sealed_values WHERE execution = ?1", [-request.key])?;
        self.run(
            "UPDATE requests SET ask = NULL, decision = NULL, agent = NULL, title = '', execution_id = NULL,
                execution_ref = NULL, note = NULL, first_approval = NULL, sent = sent OR source NOT NULL,
                state = iif(settled_at IS NULL, 'withdrawn', state),
                settled_at = coalesce(settled_at, ?2)
             WHERE key = ?1",
            (request.key, Timestamp::now().micros()),
        )?;
        self.touch_requests()
    }

    pub fn delete_requests_of_source(&self, source: &str) -> Result<()> {
        let parked = "SELECT id FROM requests WHERE sender = ?1 AND ask NOT NULL";
        for id in self.all(parked, [source], |row| row.execution_id(0))? {
            self.request(&id)?.map_or(Ok(()), |request| self.keep_only_id(&request))?;
        }
        self.run(
            "DELETE FROM sealed_values WHERE execution IN (SELECT -key FROM requests WHERE source = ?1)",
            [source],
        )?;
        self.run("DELETE FROM requests WHERE source = ?1", [source])?;
        self.touch_requests()
    }

    pub(crate) fn touch_requests(&self) -> Result<()> {
        self.run("UPDATE meta SET value = value + 1 WHERE key = 'requests_revision'", []).map(drop)
    }
}
