//! The calls that change something: deciding, skipping a consult and cancelling.

use async_trait::async_trait;
use serde_json::{Value, json};
use watchdesk_model::request::{Ask, Decision, Verdict};

use super::asks::{APPROVAL, CONSULT, QUESTION, response};
use super::calls::Fruxon;
use super::wire::{Approval, Question};
use crate::http::Failed;
use crate::{Cancel, Decide, Delivery, NO_RUN, SourceError};

const NOT_TAKEN: &str = "Fruxon does not take this decision here.";
const SETTLED: (u16, &str) = (409, "It was settled in Fruxon first (409).");

/// A response whose reply was lost. Fruxon keeps no id of ours, so only its text can identify it.
pub struct Unconfirmed {
    decision_id: String,
    agent: String,
    text: String,
    decision: &'static str,
}

impl Fruxon {
    async fn agent_of(&self, run: &str) -> Result<String, SourceError> {
        match self.known.get(run) {
            Some(known) => Ok(known.agent),
            None => (self.record(run).await?.map(|record| record.agent))
                .ok_or_else(|| SourceError::protocol("Fruxon no longer has this run.")),
        }
    }

    async fn post(&self, below: &[&str], body: Value, meanings: &[(u16, &str)]) -> Result<Value, Failed> {
        self.api.http.post_once(&self.api.path(below), &[], &body).await.map_err(|failed| failed.explained(meanings))
    }

    /// A rejection is a response too. Cancelling the approval would fail the run.
    async fn respond(&self, agent: String, id: &str, verdict: &Verdict, decision_id: &str) -> Result<(), Failed> {
        let (text, decision) = response(verdict).ok_or_else(|| Failed::no_effect(NOT_TAKEN))?;
        let meanings = [
            (403, "Fruxon refused (403). Deciding needs the Admin role on this agent, and a token that may decide."),
            (404, "Fruxon no longer has this approval (404)."),
            SETTLED,
        ];
        let path = ["agents", &agent, "pendingApprovals", &format!("{id}:respond")];
        let answer = self.post(&path, json!({"text": text}), &meanings).await.map(Approval::from);
        if answer.as_ref().is_ok_and(|approval| approval.decision.as_deref() == Some(decision)) {
            return Ok(());
        }
        *self.unconfirmed.lock() = Some(Unconfirmed { decision_id: decision_id.to_owned(), agent, text, decision });
        Err(Failed::unknown(match answer?.decision.as_deref() {
            Some("APPROVE") => "Fruxon recorded it as an approval, so the tool may have run. Look at the run.",
            Some("REJECT") => "Fruxon recorded it as a rejection. Look at the run.",
            _ => "Fruxon took the call, but did not say what it decided.",
        }))
    }

    async fn answer(&self, id: &str, ask: &Ask, answer: &Value) -> Result<(), Failed> {
        let text = answer.as_str().map_or_else(|| answer.to_string(), str::to_owned);
        let meanings = [
            (400, "Fruxon could match the answer to none of the items (400). Say which item each part is for."),
            (403, "Fruxon refused (403). Check that the token may answer this automation's questions."),
            (404, "Fruxon no longer has this question (404)."),
            SETTLED,
        ];
        let after = self.post(&["batchQuestions", &format!("{id}:answer")], json!({"answer": text}), &meanings).await?;
        // Counted as delivered, a question that reads as before would never be shown again.
        let is_unmoved = super::question(&Question::from(after)).is_some_and(|after| after == *ask);
        if is_unmoved {
            Err(Failed::unknown("Fruxon took the answer, but as many items wait as before."))
        } else {
            Ok(())
        }
    }

    async fn skip(&self, run: &str) -> Result<(), Failed> {
        let over = "The run no longer waits for a consult.";
        self.act_on(run, "cancelWait", "Skipped in Watchdesk", &[(400, over), (404, over), SETTLED]).await
    }

    async fn act_on(&self, run: &str, verb: &str, reason: &str, meanings: &[(u16, &str)]) -> Result<(), Failed> {
        let agent = self.agent_of(run).await.map_err(Failed::NoEffect)?;
        let meanings = [meanings, &[(403, "Fruxon refused (403). Check that the token may cancel this agent's work.")]];
        let path = ["agents", &agent, "executionRecords", &format!("{run}:{verb}")];
        self.post(&path, json!({"reason": reason}), &meanings.concat()).await.map(drop)
    }
}

#[async_trait]
impl Decide for Fruxon {
    async fn send(&self, run: &str, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<(), Failed> {
        match (decision, ask.key.strip_prefix(APPROVAL), ask.key.strip_prefix(QUESTION)) {
            (Decision::Verdicts(verdicts), Some(id), _) if verdicts.len() == 1 => {
                let agent = match ask.agent.clone().filter(|_| run == NO_RUN) {
                    Some(agent) => agent,
                    None => self.agent_of(run).await.map_err(Failed::NoEffect)?,
                };
                self.respond(agent, id, &verdicts[0], decision_id).await
            }
            (Decision::Answer(answer), _, Some(id)) => self.answer(id, ask, answer).await,
            (Decision::Skip, ..) if ask.key.starts_with(CONSULT) => self.skip(run).await,
            _ => Err(Failed::no_effect(NOT_TAKEN)),
        }
    }

    async fn delivery(&self, _run: &str, key: &str, decision_id: &str) -> Result<Delivery, SourceError> {
        let sent = self.unconfirmed.lock().take_if(|sent| sent.decision_id == decision_id);
        let Some((sent, id)) = sent.zip(key.strip_prefix(APPROVAL)) else { return Ok(Delivery::NotFound) };
        let approval = self.approval(&sent.agent, id).await?.unwrap_or_default();
        let is_our_text = approval.response.map(|text| text.trim() == sent.text);
        Ok(match is_our_text.filter(|_| approval.status == "RESPONDED") {
            Some(false) => Delivery::Overtaken,
            Some(true) if approval.decision.as_deref() == Some(sent.decision) => Delivery::Arrived,
            _ => Delivery::NotFound,
        })
    }
}

#[async_trait]
impl Cancel for Fruxon {
    async fn cancel(&self, run: &str) -> Result<(), SourceError> {
        let meanings = [(404, "Fruxon no longer has this run (404)."), (409, "The run has ended already (409).")];
        Ok(self.act_on(run, "cancelRun", "Cancelled in Watchdesk", &meanings).await?)
    }
}
