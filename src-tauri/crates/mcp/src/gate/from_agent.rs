//! Routes what the agent sends. Requests and notifications are written anew from what the gate has read.

use std::sync::Arc;

use serde_json::Value;
use watchdesk_model::StepKind;
use watchdesk_model::limits::DOCUMENT_BYTES;
use watchdesk_model::policy::Ground;

use super::notices::Refusal;
use super::pending_call::Caller;
use super::protocol_version::{self, Era};
use super::steps::OpenStep;
use super::{Gate, call, methods, notices, notifications, subscriptions};
use crate::agent::Lines;
use crate::batch::Answers;
use crate::rpc::{self, INITIALIZE, Message, Params, RawParams, Reply, object};

const SET_LEVEL: &str = "logging/setLevel";

/// Ends when the agent does, with a cause if that was a fault.
pub async fn follow(gate: &Arc<Gate>, mut lines: Lines) -> Option<String> {
    while let Some(line) = lines.recv().await {
        let (messages, answers) = gate.agent.read(&line);
        if line.len() > DOCUMENT_BYTES {
            return Some(format!("the agent sent a message past the limit of {} MiB", DOCUMENT_BYTES >> 20));
        }
        for message in messages {
            match message {
                Message::Request { id, method, params } => {
                    if let Err(refusal) = request(gate, &id, method, params, &answers).await {
                        answers.send(&id, &refusal);
                    }
                }
                Message::Notification { method, params } => notifications::take(gate, method, params),
                Message::Response { id, reply } => gate.agent.asked.answer(&id, reply),
            }
            // What this message started reaches the server before the next one does.
            tokio::task::yield_now().await;
        }
    }
    None
}

async fn request(
    gate: &Arc<Gate>,
    id: &Value,
    method: String,
    params: RawParams<'_>,
    answers: &Answers,
) -> Result<(), Reply> {
    let params = params.read_for(&method)?;
    protocol_version::check(&method, &params)?;
    methods::refuse_lookalikes(&method, &params)?;
    let caller = Caller::new(gate, id.clone(), method, params, answers.clone())?;
    if caller.method == "ping" && gate.session().is_none_or(|session| (caller.era, session.era) == UPGRADED) {
        caller.answer(gate, Reply::empty());
        return Ok(());
    }
    // Awaited here, since nothing else can go to the server before it is open.
    match gate.open(&caller.method, &caller.params).await {
        Ok(Some(reply)) | Err(reply) => {
            if caller.method == INITIALIZE {
                gate.agent.note_handshake(&reply);
            }
            caller.answer(gate, reply);
        }
        Ok(None) => {
            gate.pending_calls.join(caller).into_iter().for_each(|caller| gate.spawn(|gate| serve(gate, caller)))
        }
    }
    Ok(())
}

/// The agent's era and the server's.
pub const UPGRADED: (Era, Era) = (Era::Legacy, Era::Modern);
pub const DOWNGRADED: (Era, Era) = (Era::Modern, Era::Legacy);

async fn serve(gate: Arc<Gate>, caller: Caller) {
    gate.renew_lost_session().await;
    let eras = (caller.era, gate.session().map_or(caller.era, |session| session.era));
    if eras == DOWNGRADED {
        pass_on_log_level(&gate, &caller.params).await;
    }
    match (caller.method.as_str(), eras) {
        (method, _) if !methods::passes(method) => call::serve(&gate, caller).await,
        (method, _) if methods::resumes_task(method, &caller.params) => resume_task(&gate, caller).await,
        (SET_LEVEL, UPGRADED) => {
            *gate.log_level.lock() = caller.params.get("level").cloned();
            caller.answer(&gate, Reply::empty());
        }
        (subscriptions::SUBSCRIBE, UPGRADED) => subscriptions::subscribe(&gate, caller).await,
        (subscriptions::UNSUBSCRIBE, UPGRADED) => subscriptions::unsubscribe(&gate, caller),
        (subscriptions::LISTEN, DOWNGRADED) => subscriptions::listen(&gate, caller).await,
        (subscriptions::LISTEN, _) => drop(gate.closing.run_until_cancelled(relay(&gate, caller)).await),
        _ => relay(&gate, caller).await,
    }
}

/// The step of a refusal has no input: these are answers, and only the task knows which of them are passwords.
async fn resume_task(gate: &Gate, caller: Caller) {
    let refusal = match gate.read_policy().await {
        Ok(policy) if policy.denies_all() => Refusal::Denied(Ground::Switch),
        Ok(_) => return relay(gate, caller).await,
        Err(refusal) => refusal,
    };
    OpenStep::begin(&gate.recorder, StepKind::Other, &caller.method, None, None).refuse(&refusal);
    let reply = refusal.reply(&caller.method);
    caller.answer(gate, reply);
}

/// A modern agent names its level in each request; a legacy server is told once.
async fn pass_on_log_level(gate: &Gate, params: &Params) {
    let Some(level) = protocol_version::meta(params, protocol_version::LOG_LEVEL) else { return };
    if gate.log_level.lock().replace(level.clone()).as_ref() != Some(level) {
        gate.upstream.ask(SET_LEVEL, &object([("level", level.clone())])).await.ok();
    }
}

async fn relay(gate: &Gate, caller: Caller) {
    let (params, edition) = (gate.for_server(caller.params.clone()), gate.catalogue.edition());
    // A subscription's notifications name it by the agent's id. Otherwise a server might round a number, or answer
    // late to an id that the agent has since used again.
    let id = if caller.method == subscriptions::LISTEN { caller.id.clone() } else { rpc::new_id().into() };
    let sent = gate.upstream.request(&id, &caller.method, &params);
    let Some(answer) = caller.cancelled.run_until_cancelled(sent).await else { return };
    let reply = answer.unwrap_or_else(|lost| notices::lost(&lost));
    if caller.method == "tools/list" {
        gate.learn_tools(edition, &reply.value());
    }
    caller.answer(gate, reply);
}
