//! One call, from the agent's request to the reply: a tool, a resource, a prompt or an unknown method. Each is a step.

use std::sync::Arc;

use rmcp::model::ErrorCode;
use serde_json::{Value, json};
use watchdesk_model::StepKind;

use super::consent::Called;
use super::inbox::Ticket;
use super::input_rounds::InputRounds;
use super::methods::{self, GET_PROMPT, READ_RESOURCE};
use super::notices::Refusal;
use super::pending_call::{Caller, PendingCall};
use super::steps::OpenStep;
use super::{Gate, questions};
use crate::rpc::{CALL_TOOL, Params, Reply};

pub async fn serve(gate: &Arc<Gate>, caller: Caller) {
    if let Err(refusal) = check(&caller) {
        return caller.answer(gate, refusal);
    }
    let (method, mut params) = (caller.method.clone(), caller.params.clone());
    let named_by = |key| params.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    let arguments = params.get("arguments").cloned();
    let (kind, name, input) = match method.as_str() {
        CALL_TOOL => (StepKind::Tool, named_by("name"), arguments),
        READ_RESOURCE => (StepKind::Retrieval, named_by("uri"), arguments),
        GET_PROMPT => (StepKind::Other, named_by("name"), arguments),
        _ => (StepKind::Tool, method.clone(), Some(methods::arguments(&method, &params).into())),
    };
    let mut step = OpenStep::begin(&gate.recorder, kind, &name, input, None);
    step.note("mcp.method", method.as_str().into());
    let mut pending_call = PendingCall::new(gate, caller);

    let tool = if method == CALL_TOOL { gate.tool(&name).await } else { Arc::default() };
    step.protect(&tool.secrets);
    let called = (kind == StepKind::Tool).then(|| Called { gate, method: &method, name: &name, tool: &tool });
    let admitted = match &called {
        Some(called) => admit(called, &mut pending_call, &mut step, &mut params).await,
        None => Ok(None),
    };
    let approval = match start(gate, &mut step, admitted).await {
        Ok(approval) => approval,
        Err(refusal) => {
            step.refuse(&refusal);
            gate.closing.run_until_cancelled(gate.recorder.secure()).await;
            return pending_call.dismiss(refusal.reply(&method));
        }
    };
    let approved = approval.is_some();
    let running = gate.pending_calls.start(step.id().to_owned());
    if approved {
        running.needs_person.cancel();
    }
    let input_rounds = InputRounds { gate, method: &method, called: called.as_ref(), running: &running, approved };
    let outcome = input_rounds.run(&mut pending_call, params, approval).await;
    drop(running);
    if pending_call.calls > 1 {
        step.note("gate.calls", pending_call.calls.into());
    }
    let reply = match outcome {
        Ok(reply) => {
            step.end(&reply);
            questions::show_required_pages(gate, &reply);
            reply
        }
        Err(refusal) => {
            step.refuse(&refusal);
            refusal.interruption(&method)
        }
    };
    // A gate that is ending has little time left to answer, and stores the rest as it ends.
    gate.closing.run_until_cancelled(gate.recorder.secure()).await;
    pending_call.deliver(reply).await;
}

/// Puts a call that was admitted on record, or else takes its approval back.
pub async fn start<'a>(
    gate: &Gate,
    step: &mut OpenStep<'_>,
    admitted: Result<Option<Ticket<'a>>, Refusal>,
) -> Result<Option<Ticket<'a>>, Refusal> {
    let approval = admitted?;
    let refusal = match step.start() {
        Ok(()) => {
            gate.recorder.secure().await;
            if approval.is_none() || !gate.closing.is_cancelled() {
                return Ok(approval);
            }
            Refusal::Closing
        }
        Err(refusal) => refusal,
    };
    if let Some(ticket) = approval {
        ticket.give_up(&refusal.reason());
    }
    Err(refusal)
}

fn check(caller: &Caller) -> Result<(), Reply> {
    let Caller { method, params, .. } = caller;
    let given = |key| params.get(key).filter(|value| !value.is_null());
    // The gate's own states have been matched by now. With the server's, an agent could answer in a person's place.
    if caller.is_retry() {
        let data = Some(json!({"reason": "invalid_request_state"}));
        return Err(Reply::error_with(ErrorCode::INVALID_PARAMS, "Invalid or expired requestState", data));
    }
    if method == CALL_TOOL
        && !(given("name").is_some_and(Value::is_string) && given("arguments").is_none_or(Value::is_object))
    {
        return Err(Reply::error(ErrorCode::INVALID_PARAMS, "`name` must be a text, and `arguments` an object"));
    }
    Ok(())
}

/// The ticket, if a person approved it. `params` then holds the approved arguments.
async fn admit<'a>(
    called: &Called<'a>,
    pending_call: &mut PendingCall<'_>,
    step: &mut OpenStep<'_>,
    params: &mut Params,
) -> Result<Option<Ticket<'a>>, Refusal> {
    let Some(risk) = called.rule(step).await? else { return Ok(None) };
    let (approved, ticket) = called.approval(Some(pending_call), step, params, risk).await?;
    // Progress goes to the call that is live now.
    if let Some(caller) = pending_call.caller() {
        params.clone_from(&caller.params);
    }
    methods::set_arguments(called.method, params, approved);
    Ok(Some(ticket))
}
