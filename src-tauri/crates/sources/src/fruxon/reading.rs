//! Finds a run by its id alone, and reads all its parts.

use futures_util::{StreamExt, stream};
use watchdesk_model::SourceErrorKind;

use super::api::{AT_ONCE, PAGE, empty_if_missing, unless_refused};
use super::calls::Fruxon;
use super::listing::{Shelf, began};
use super::transcript;
use super::wire::{Approval, IN_PROGRESS, Message, Record, Snapshot, Topic};
use crate::SourceError;
use crate::http::is_segment;

/// How many of a person's topics are searched for a run's messages.
const MOST_TOPICS: usize = 3;

impl Fruxon {
    /// Fruxon finds a run only under its agent. If no list has named that, the approvals may; else each agent is asked.
    pub(super) async fn record(&self, id: &str) -> Result<Option<Record>, SourceError> {
        if let Some(run) = self.known.get(id) {
            return self.record_under(run.agent, id).await;
        }
        let pending = self.pending_anywhere().await?;
        if let Some(approval) = pending.into_iter().find(|approval| approval.run_id.as_deref() == Some(id)) {
            return self.record_under(approval.agent, id).await;
        }
        let agents = self.api.agents().await?;
        let mut answers = stream::iter(agents).map(|agent| self.record_under(agent.id, id)).buffered(AT_ONCE);
        // An agent that could not be asked may have it, so that it must not pass for deleted.
        let mut nowhere = Ok(None);
        while let Some(answer) = answers.next().await {
            match answer {
                Ok(None) => {}
                Err(error) if matches!(error.trouble, SourceErrorKind::Forbidden | SourceErrorKind::Server) => {
                    nowhere = Err(error)
                }
                found => return found,
            }
        }
        nowhere
    }

    pub(super) async fn record_under(&self, agent: String, id: &str) -> Result<Option<Record>, SourceError> {
        if !is_segment(&agent) || !is_segment(id) {
            return Ok(None);
        }
        let Some(mut record) = self.api.one::<Record>(&["agents", &agent, "executionRecords", id]).await? else {
            return Ok(None);
        };
        if record.id.is_empty() {
            let message = "Fruxon's answer is not an execution record. Check the source's address and kind.";
            return Err(SourceError::protocol(message));
        }
        if record.agent.is_empty() {
            record.agent = agent;
        }
        self.known.note(&record.id, &record.agent, |_| ());
        Ok(Some(record))
    }

    pub(super) async fn snapshot(&self, id: &str) -> Result<Option<Snapshot>, SourceError> {
        let Some(record) = self.record(id).await? else {
            self.known.forget(id);
            return Ok(None);
        };
        let known = self.known.get(&record.id).unwrap_or_default();
        let is_test = if let Some(is_test) = known.is_test { is_test } else { self.is_test(&record).await? };
        let mut run = Snapshot { record: record.clone(), is_test, session_id: known.session_id, ..Snapshot::default() };
        run.agent_type = self.api.agent_type(&record.agent).await;
        let part = |name| ["agents", &record.agent, "executionRecords", &record.id, name];
        if record.is_waiting() || (record.status != "REJECTED" && record.has_trace != Some(false)) {
            let trace = self.api.one(&part("trace")).await;
            run.traced = unless_refused(trace, || run.refused.push("trace (scope traces:read)"))?.unwrap_or_default();
        }
        if record.is_finished() && record.has_result != Some(false) {
            let result = self.api.one(&part("result")).await;
            run.outcome = unless_refused(result, || run.refused.push("result"))?.unwrap_or_default();
        }
        run.tree = unless_refused(self.api.one(&part("tree")).await, || run.refused.push("tree"))?.unwrap_or_default();
        run.approvals = self.approvals(&run).await?;
        run.topic = unless_refused(self.own_topic(&record).await, || run.refused.push("conversation"))?;
        if let Some(topic) = run.consult().and_then(|wait| wait.topic_id.clone()) {
            run.consult = unless_refused(self.messages(&record.agent, &topic).await, || run.refused.push("consult"))?;
        }
        self.known.note(&record.id, &record.agent, |known| {
            known.is_test = Some(is_test);
            known.delivery_status = Some(record.delivery_status.clone());
            known.is_running = record.status == IN_PROGRESS;
            known.is_odd = !record.is_finished()
                && !record.is_waiting()
                && record.status != IN_PROGRESS
                && record.ended_at.is_none();
        });
        Ok(Some(run))
    }

    async fn is_test(&self, record: &Record) -> Result<bool, SourceError> {
        let tests = Shelf { agent: record.agent.clone(), is_test: true };
        let since = [("startTime", began(record).to_string())];
        let has_it = |rows: &[Record]| rows.iter().any(|row| row.id == record.id);
        Ok(has_it(&self.records(&tests, &since, PAGE, has_it).await?.rows))
    }

    async fn approvals(&self, run: &Snapshot) -> Result<Vec<Approval>, SourceError> {
        let Record { id, agent, status, .. } = &run.record;
        let named = run.wait().and_then(|wait| wait.approval_id.as_ref());
        let mut own = if run.record.is_waiting() {
            self.api.pending(Some(agent)).await?
        } else if status == "FAILED" {
            let query = [("status", "CANCELLED".to_owned()), ("agentId", agent.clone())];
            let newest = self.api.pages::<Approval>(&["pendingApprovals"], &query, PAGE, |_| true).await;
            // It only explains the failure, which is worth showing without it.
            newest.into_iter().flat_map(|read| read.rows).filter(|one| one.status == "CANCELLED").collect()
        } else {
            Vec::new()
        };
        own.retain(|approval| approval.run_id.as_ref() == Some(id) || Some(&approval.id) == named);
        // A list that repeats its token hides what is past its first page.
        if let Some(named) = named.filter(|named| own.iter().all(|approval| approval.id != **named)) {
            own.extend(self.approval(agent, named).await?.filter(|approval| approval.status == "PENDING"));
        }
        Ok(own)
    }

    pub(super) async fn approval(&self, agent: &str, id: &str) -> Result<Option<Approval>, SourceError> {
        self.api.one(&["agents", agent, "pendingApprovals", id]).await
    }

    /// A record names no topic, but a topic's messages name their runs.
    async fn own_topic(&self, record: &Record) -> Result<Vec<Message>, SourceError> {
        let Some(venue) = record.venue().filter(|_| record.status != IN_PROGRESS) else { return Ok(Vec::new()) };
        let query = [("participantId", venue.to_owned())];
        let mut topics = empty_if_missing(self.api.all::<Topic>(&["agents", &record.agent, "topics"], &query).await)?;
        let began_later = |topic: &Topic| topic.created_at.zip(record.ended_at).is_some_and(|(began, end)| began > end);
        let ended_earlier = |topic: &Topic| topic.active_at.is_some() && topic.active_at < record.started_at;
        topics.sort_by_key(|topic| (began_later(topic), ended_earlier(topic), std::cmp::Reverse(topic.created_at)));
        for topic in topics.iter().take(MOST_TOPICS) {
            let messages = self.messages(&record.agent, &topic.id).await?;
            if !transcript::part_of(&messages, &record.id).is_empty() {
                return Ok(messages);
            }
        }
        Ok(Vec::new())
    }

    async fn messages(&self, agent: &str, topic: &str) -> Result<Vec<Message>, SourceError> {
        let mut messages = empty_if_missing(self.api.all(&["agents", agent, "topics", topic, "messages"], &[]).await)?;
        transcript::sort(&mut messages);
        Ok(messages)
    }
}
