//! What waits at a workspace and belongs to no run that Fruxon gives.

use futures_util::{StreamExt, stream};
use watchdesk_model::request::Ask;

use super::api::{AT_ONCE, refused};
use super::asks::{self, APPROVAL, ESCALATION, QUESTION};
use super::calls::Fruxon;
use super::wire::{Approval, Escalation, Question};
use crate::{SourceError, SourceRequests, Unread};

impl Fruxon {
    /// A token may be allowed to read one of the lists and not another.
    pub(super) async fn waiting_alone(&self) -> Result<SourceRequests, SourceError> {
        let mut source_requests = SourceRequests::default();
        let questions = self.api.all::<Question>(&["batchQuestions"], &[]).await;
        let questions = questions.map_err(|error| refused(error, "the automations' questions"));
        let questions = unless_unread(questions, QUESTION, &mut source_requests)?;
        source_requests.asks.extend(questions.iter().filter_map(asks::question));

        let escalations = self.api.all::<Escalation>(&["escalations"], &[]).await;
        let escalations = escalations.map_err(|error| refused(error, "the escalations"));
        let escalations = unless_unread(escalations, ESCALATION, &mut source_requests)?;
        source_requests.asks.extend(escalations.iter().filter_map(asks::escalation));

        let mut approvals = unless_unread(self.api.pending(None).await, APPROVAL, &mut source_requests)?;
        approvals.retain(|approval| self.api.reads(&approval.agent));
        self.with_runs.lock().retain(|id| approvals.iter().any(|approval| approval.id == *id));
        let looks = stream::iter(approvals).map(|one| async move { (self.lacks_run(&one).await, one) });
        let looks: Vec<_> = looks.buffered(AT_ONCE).collect().await;
        for (lacks_run, approval) in looks {
            let ask = Ask { agent: Some(approval.agent.clone()), ..asks::approval(&approval) };
            if unless_unread(lacks_run, &ask.key, &mut source_requests)? {
                source_requests.asks.push(ask);
            }
        }
        source_requests.asks.retain(|ask| ask.agent.as_deref().is_none_or(|agent| self.api.reads(agent)));
        Ok(source_requests)
    }

    /// A workflow's run, for one, is not found under the approval's agent.
    async fn lacks_run(&self, approval: &Approval) -> Result<bool, SourceError> {
        if self.with_runs.lock().contains(&approval.id) {
            return Ok(false);
        }
        let Some(run) = approval.run_id.as_deref() else { return Ok(true) };
        let is_found = self.record_under(approval.agent.clone(), run).await?.is_some();
        if is_found {
            self.with_runs.lock().insert(approval.id.clone());
        }
        Ok(!is_found)
    }
}

fn unless_unread<T: Default>(
    read: Result<T, SourceError>,
    keys: &str,
    all: &mut SourceRequests,
) -> Result<T, SourceError> {
    match read {
        Err(error) if error.is_about_one_call() => {
            all.unread.push(Unread { keys: keys.to_owned(), error });
            Ok(T::default())
        }
        read => read,
    }
}
