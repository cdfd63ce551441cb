//! Routes what the server sends.

use std::sync::Arc;

use rmcp::model::ErrorCode;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::from_agent::DOWNGRADED;
use super::link::{Arrival, Lost};
use super::protocol_version::Era;
use super::{Gate, questions, subscriptions};
use crate::batch::{self, Answers};
use crate::rpc::{CANCELLED, ELICIT, Malformed, MeantAs, Message, Params, RawParams, Reply};

/// Ends when the server does, with the cause.
pub async fn follow(gate: &Arc<Gate>, mut arrivals: UnboundedReceiver<Arrival>) -> String {
    let mut has_warned = false;
    while let Some(arrival) = arrivals.recv().await {
        let line = match arrival {
            Arrival::Message(line) => line,
            Arrival::Over(id, lost) => {
                gate.upstream.awaited.answer(&id, Err(lost));
                continue;
            }
            Arrival::End(cause) => return cause,
        };
        if !take(gate, &line).await && !line.is_empty() && !std::mem::replace(&mut has_warned, true) {
            (gate.options.warn)("the server wrote something other than JSON-RPC, which is left out");
        }
    }
    "the MCP server is gone".to_owned()
}

/// False if some of it is not JSON-RPC.
async fn take(gate: &Arc<Gate>, line: &str) -> bool {
    let Ok(texts) = batch::split(line) else { return false };
    let (answering, mut is_valid) = (gate.clone(), true);
    let answers = Answers::new(batch::is_batch(line), move |line| answering.upstream.link.tell(line));
    for text in texts {
        match Message::read(text) {
            Ok(Message::Response { id, reply }) => {
                gate.upstream.awaited.answer(&id, Ok(reply));
                // The answer reaches the agent before what the server said after it.
                tokio::task::yield_now().await;
            }
            Ok(Message::Request { id, method, params }) => match params.read() {
                Ok(params) => request(gate, id, method, params, answers.clone()),
                Err(refusal) => answers.send(&id, &refusal),
            },
            Ok(Message::Notification { method, params }) => notification(gate, &method, params, text),
            Err(malformed) => {
                is_valid = false;
                end_waiting(gate, malformed, &answers);
            }
        }
    }
    is_valid
}

/// Whoever waits on a malformed message is told. Servers also write their logs here, which get no answer.
fn end_waiting(gate: &Gate, Malformed { id, meant_as, refusal }: Malformed, answers: &Answers) {
    match meant_as {
        MeantAs::Request if !id.is_null() => answers.send(&id, &refusal),
        MeantAs::Response | MeantAs::Either => {
            gate.upstream.awaited.answer(&id, Err(Lost::unknown("the MCP server's answer is not valid JSON-RPC")));
        }
        MeantAs::Request | MeantAs::Neither => {}
    }
}

fn notification(gate: &Gate, method: &str, params: RawParams, line: &str) {
    let params = params.read().unwrap_or_default();
    if method == subscriptions::TOOLS_CHANGED {
        gate.catalogue.forget();
    }
    let is_modern = gate.session().is_some_and(|session| session.era == Era::Modern);
    match method {
        CANCELLED if !is_modern => gate.serving.cancel(&params),
        "notifications/message" if gate.eras() == Some(DOWNGRADED) && gate.log_level.lock().is_none() => {}
        _ if subscriptions::translate(gate, method, params) => {}
        _ => gate.agent.send(line.to_owned()),
    }
}

/// Only a legacy server sends requests.
fn request(gate: &Arc<Gate>, id: Value, method: String, params: Params, answers: Answers) {
    let Some(cancelled) = gate.serving.begin(&id) else { return };
    gate.spawn(|gate| async move {
        if method == ELICIT {
            // A person's answer goes on its own, since the gate must learn whether it arrived.
            drop(answers);
            return questions::answer(&gate, &id, &params, &cancelled).await;
        }
        let reply = cancelled.run_until_cancelled(answer(&gate, &method, &params)).await;
        if let Some(reply) = reply.filter(|_| !cancelled.is_cancelled()) {
            gate.serving.end(&id);
            answers.send(&id, &reply);
        }
    });
}

async fn answer(gate: &Gate, method: &str, params: &Params) -> Reply {
    match (method, gate.eras()) {
        (_, Some((Era::Legacy, _))) => {
            let reply = gate.closing.run_until_cancelled(gate.agent.ask(method, params)).await.flatten();
            reply.unwrap_or_else(|| Reply::error(ErrorCode::INTERNAL_ERROR, "the client has gone"))
        }
        ("ping", _) => Reply::empty(),
        _ => Reply::error(ErrorCode::METHOD_NOT_FOUND, "Method not found"),
    }
}
