//! Runs a call at the server. A modern server asks by returning `input_required`, and is then called again.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::consent::Called;
use super::inbox::{self, Ticket};
use super::link::{Lost, Request};
use super::notices::{self, Refusal};
use super::pending_call::{PendingCall, Running};
use super::protocol_version::Era;
use super::{Gate, questions};
use crate::rpc::{self, ELICIT, Params, Reply};

const INPUT_REQUIRED: &str = "input_required";
/// As in the official clients, so that a server which asks for ever is given up.
const MOST_RETRIES: usize = 10;
/// When the server asks for nothing but another call.
const BETWEEN_IDLE_ROUNDS: Duration = Duration::from_millis(250);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Kind {
    result_type: String,
}

pub struct InputRounds<'a> {
    pub gate: &'a Gate,
    pub method: &'a str,
    pub called: Option<&'a Called<'a>>,
    pub running: &'a Running,
    pub approved: bool,
}

impl<'a> InputRounds<'a> {
    /// Each round is sent once, and all have the same arguments.
    pub async fn run(
        &self,
        pending_call: &mut PendingCall<'_>,
        params: Params,
        approval: Option<Ticket<'a>>,
    ) -> Result<Reply, Refusal> {
        let mut carried = Vec::from_iter(approval);
        let outcome = self.input_rounds(pending_call, params, &mut carried).await;
        if let Err(refusal) = &outcome {
            carried.into_iter().for_each(|ticket| ticket.give_up(&refusal.reason()));
        }
        outcome
    }

    /// `carried` has the decisions that the next round takes to the server.
    async fn input_rounds(
        &self,
        pending_call: &mut PendingCall<'_>,
        params: Params,
        carried: &mut Vec<Ticket<'a>>,
    ) -> Result<Reply, Refusal> {
        let mut params = self.gate.for_server(params);
        let schema = self.called.map(|called| &called.tool.schema).unwrap_or_default();
        for round in 0..=MOST_RETRIES {
            let id = &rpc::new_id().into();
            let request = Request { id, method: self.method, params: &params, schema, once: self.approved };
            let sending = async {
                carried.iter_mut().for_each(Ticket::leave);
                self.gate.upstream.send(request).await
            };
            let answer = pending_call.attend(self.running, sending).await?;
            inbox::report(self.gate, carried.drain(..), answer.as_ref().map(Some)).await;
            let reply = match answer {
                Ok(reply) => reply,
                // The tool has run as far as its question.
                Err(lost) => return Ok(notices::lost(&Lost { may_have_run: lost.may_have_run || round > 0, ..lost })),
            };
            if !asks_for_input(&reply) {
                return Ok(reply);
            }
            let asked = reply.value();
            let wanted = asked["inputRequests"].as_object().cloned().unwrap_or_default();
            let answers = self.answers(pending_call, wanted, carried).await?;
            // The next round may be the one that acts, so it too needs a live call.
            let caller = self.gate.closing.run_until_cancelled(pending_call.taken()).await.ok_or(Refusal::Closing)?;
            if caller.cancelled.is_cancelled() {
                return Err(Refusal::Cancelled);
            }
            if let Some(called) = self.called {
                called.check().await?;
            }
            params.retain(|key, _| key != "inputResponses" && key != "requestState");
            params.extend((!answers.is_empty()).then(|| ("inputResponses".to_owned(), answers.into())));
            params.extend(asked.get("requestState").map(|state| ("requestState".to_owned(), state.clone())));
        }
        Err(Refusal::Failed(format!("The server still asked for input after {MOST_RETRIES} rounds")))
    }

    async fn answers(
        &self,
        pending_call: &mut PendingCall<'_>,
        asked: Params,
        carried: &mut Vec<Ticket<'a>>,
    ) -> Result<Params, Refusal> {
        if asked.is_empty() {
            pending_call.attend(self.running, tokio::time::sleep(BETWEEN_IDLE_ROUNDS)).await?;
        }
        let (for_person, for_agent): (Params, Params) = asked.into_iter().partition(|(_, one)| one["method"] == ELICIT);
        if !for_person.is_empty() {
            self.running.needs_person.cancel();
        }
        let Running { step, abandoned, .. } = self.running;
        let each = for_person.iter().map(|(key, one)| async {
            (key.clone(), questions::ask(self.gate, &params_of(one), Some(step), abandoned).await)
        });
        let mut all = std::pin::pin!(join_all(each));
        let Ok(given) = pending_call.attend(self.running, &mut all).await else {
            all.await;
            return Err(Refusal::Cancelled);
        };
        let mut answers = Params::new();
        for (key, (result, ticket)) in given {
            answers.insert(key, result);
            carried.extend(ticket);
        }
        if !for_agent.is_empty() {
            let given = self.gate.closing.run_until_cancelled(self.ask_agent(pending_call, &for_agent)).await;
            answers.extend(given.ok_or(Refusal::Closing)??.into_iter().filter(|(key, _)| for_agent.contains_key(key)));
        }
        Ok(answers)
    }

    /// Sampling and roots are the agent's to answer.
    async fn ask_agent(&self, pending_call: &mut PendingCall<'_>, asked: &Params) -> Result<Params, Refusal> {
        if pending_call.taken().await.era == Era::Modern {
            // A state of the gate's own, which is good for one call.
            let state = Value::from(rpc::new_id());
            let result = json!({"resultType": INPUT_REQUIRED, "inputRequests": asked, "requestState": state});
            pending_call.release_for(state, Reply::result(&result));
            let given = pending_call.taken().await.params.get("inputResponses");
            return Ok(given.and_then(Value::as_object).cloned().unwrap_or_default());
        }
        let each = asked.iter().map(|(key, one)| async {
            let reply = self.gate.agent.ask(one["method"].as_str()?, &params_of(one)).await?;
            (!reply.is_error).then(|| (key.clone(), reply.value()))
        });
        let answers: Option<Params> = pending_call.attend(self.running, join_all(each)).await?.into_iter().collect();
        answers.ok_or_else(|| Refusal::Failed("The agent did not give what the server asked it for".to_owned()))
    }
}

fn asks_for_input(reply: &Reply) -> bool {
    // Searching is quicker than parsing.
    let may_ask = !reply.is_error && (reply.text.contains(INPUT_REQUIRED) || reply.text.contains("\\u00"));
    may_ask && reply.peek().is_some_and(|kind: Kind| kind.result_type == INPUT_REQUIRED)
}

fn params_of(request: &Value) -> Params {
    request["params"].as_object().cloned().unwrap_or_default()
}
