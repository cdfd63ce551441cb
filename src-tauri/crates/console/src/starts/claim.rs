//! All that comes before the call: the draft is checked, the agent's turn is taken and the audit entry is committed.

use std::time::Duration;

use watchdesk_model::audit::{Action, Outcome};
use watchdesk_model::{Role, StartRow, StartState, Target, marked};
use watchdesk_sources::starting::Agent;
use watchdesk_sources::{Source, http};
use watchdesk_store::{NewAuditEntry, NewStart, Reader, SourceRecord};

use super::draft::read;
use super::following::Call;
use super::{Starts, lock_name};
use crate::inbox::deny_all;
use crate::view::StartDraft;
use crate::{Caller, Error, Lock, PermissionCheck, Result, Service};

/// The engine holds an agent's lock for an instant when it looks for what a crash left.
const LOCK_PATIENCE: Duration = Duration::from_millis(100);
const MOST_NAMED: usize = 30;

impl Starts {
    /// Returns once the start is on the record. The call goes on in a task of its own, whatever the caller does.
    pub async fn start_run(&self, who: Caller, draft: StartDraft) -> Result<StartRow> {
        let service = self.clone();
        let task = tokio::spawn(async move {
            let (record, source) = service.sources.reach(draft.source.trim()).await?;
            let (mut start, target) = read(&draft, &record)?;
            let (agent, hint) = service.agent_called(&source, &start.agent).await?;
            (start.agent, start.agent_name) = (agent.id.clone(), agent.name.clone());
            if let Some(conversation) = &start.conversation {
                service.reread_waiting(&record, &source, conversation).await?;
            }
            let (conversation, name) = (start.conversation.clone(), agent.name.clone());
            let claim = service
                .blocking(move |service| service.claim_start(&who, &record, &agent, target, conversation.as_deref()));
            let (row, lock) = claim.await?;
            if let Some(lock) = lock {
                let call = Call { service: service.clone(), row: row.clone(), source, agent: name, hint, _lock: lock };
                tokio::spawn(call.start(start));
            }
            service.events.starts_changed();
            Ok(row)
        });
        task.await.map_err(|error| Error::Interrupted { panicked: error.is_panic() })?
    }

    /// A list may be partial, so a name that is not on it goes to the source as typed, with a hint in case it is refused.
    async fn agent_called(&self, source: &Source, typed: &str) -> Result<(Agent, Option<String>)> {
        let source = source.as_start()?;
        let agents = source.agents().await.unwrap_or_default();
        let shown = self.choices(agents.clone()).await?;
        let at = (agents.iter().position(|agent| agent.id == typed))
            .or_else(|| agents.iter().position(|agent| agent.name == typed))
            .or_else(|| agents.iter().position(|agent| agent.name.eq_ignore_ascii_case(typed)))
            .or_else(|| shown.iter().position(|agent| agent.id == typed))
            .or_else(|| source.is_one_agent().then_some(0));
        if let Some(agent) = at.and_then(|at| agents.get(at)) {
            return Ok((agent.clone(), None));
        }
        let names: Vec<_> = shown.iter().take(MOST_NAMED).map(|agent| agent.name.as_str()).collect();
        let more = if shown.len() > MOST_NAMED { " and more" } else { "" };
        let hint = (!names.is_empty()).then(|| format!("Its agents are: {}{more}.", names.join(", ")));
        Ok((Agent { id: typed.to_owned(), name: typed.to_owned(), description: None }, hint))
    }

    /// The source's ids of the runs in this conversation that have a request which is not settled.
    fn waiting_in(&self, reader: &Reader, source: &str, conversation: &str) -> Result<Vec<String>> {
        let (masker, rules) = (self.keys.masker()?, self.masking.rules(reader)?);
        let labelled = masker.note(conversation, &rules.1.of([&source.to_owned()]), &[], None);
        let fingerprint = masker.fingerprint(conversation).to_hex();
        let is_same = |id: &String| {
            marked::render(id) == labelled.as_str() || marked::masks(id).any(|mask| mask.fingerprint == fingerprint)
        };
        let mut waiting = Vec::new();
        for request in reader.unsettled_requests()?.iter().filter(|request| request.row.source == source) {
            let run = request.row.execution_id.as_ref().map(|id| reader.stored(id)).transpose()?.flatten();
            let run = run.map(|run| run.summary).filter(|run| run.conversation_id.as_ref().is_some_and(is_same));
            waiting.extend(run.map(|run| marked::render(&run.external_id).into_owned()));
        }
        Ok(waiting)
    }

    /// Without an engine, the cache may still show a request that was answered long ago.
    async fn reread_waiting(&self, record: &SourceRecord, source: &Source, conversation: &str) -> Result<()> {
        let (name, conversation) = (record.config.name.clone(), conversation.to_owned());
        let read = move |service: &Self| service.store.read(|reader| service.waiting_in(reader, &name, &conversation));
        for id in self.blocking(read).await? {
            if let Ok(Some(run)) = source.fetch(&id).await {
                let name = record.config.name.clone();
                self.blocking(move |service| service.ingest.keep_fetched(&name, vec![run])).await?;
            }
        }
        Ok(())
    }

    /// One transaction checks the right and writes the start with its audit entry. Without a lock, no call may follow.
    fn claim_start(
        &self,
        who: &Caller,
        record: &SourceRecord,
        agent: &Agent,
        target: Option<Target>,
        conversation: Option<&str>,
    ) -> Result<(StartRow, Option<Lock>)> {
        let (masker, source) = (self.keys.masker()?, &record.config.name);
        let rules = self.store.read(|reader| self.masking.rules(reader))?;
        let name = masker.note(&agent.name, &rules.1.of([source]).sparing([agent.name.as_str()]), &[], None);
        let turn = masker.batch().digest(&format!("{source}\n{}", agent.id.to_lowercase()));
        let origin = http::origin(&record.config.url).unwrap_or_default();
        let version = target.map(|target| format!(" ({target})")).unwrap_or_default();
        let what = format!("{}{version} at {source}", name.as_str());
        let entry = NewAuditEntry::new("", Action::StartRun).about(&what);
        let check = PermissionCheck { who, needs: Role::Operator, what: "starting a run", entry };
        let lock = self.dir.lock_within(&lock_name(&turn), LOCK_PATIENCE)?;
        self.rights.with_right_once_set_up(check, |writer, entry| {
            if let Some(refusal) = deny_all::refusal(writer, &entry, "started")? {
                return Ok(Err(refusal));
            }
            let waiting = conversation.map(|id| self.waiting_in(writer, source, id)).transpose()?;
            if waiting.is_some_and(|runs| !runs.is_empty()) {
                writer.audit(entry.about(format!("{what}: a request is open")).refused())?;
                let why = "this conversation has an open request; answer or cancel that first";
                return Ok(Err(Error::Invalid(why.to_owned())));
            }
            let earlier: Vec<_> = writer.starts()?.into_iter().filter(|start| start.turn == turn).collect();
            for left in earlier.iter().filter(|start| lock.is_some() && start.row.state == StartState::Starting) {
                self.recover_start(writer, &left.row)?;
            }
            let lock = lock.filter(|_| earlier.iter().all(|start| start.row.state != StartState::Held));
            let (state, outcome, why) = match lock {
                Some(_) => (StartState::Starting, Outcome::Ok, ""),
                None => (StartState::AlreadyRunning, Outcome::Refused, ", already running"),
            };
            let new = NewStart { state, source, agent: &name, target, by: &entry.actor, turn: &turn, origin: &origin };
            let row = writer.add_start(&new)?.row;
            writer.audit(NewAuditEntry { outcome, ..entry.about(format!("start {}: {what}{why}", row.id)) })?;
            Ok(Ok((row, lock)))
        })?
    }
}
