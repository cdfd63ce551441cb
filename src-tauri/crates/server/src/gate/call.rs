//! One call, from the agent's request to the reply: a tool, a resource or a prompt. Each is a step.

use std::sync::Arc;

use rmcp::model::ErrorCode;
use serde_json::{Value, json};
use watchdesk_model::policy::GateAction;
use watchdesk_model::{Status, StepKind, Word};

use super::consent::Called;
use super::notices::Refusal;
use super::rounds::Rounds;
use super::rpc::{CALL_TOOL, Params, Reply};
use super::seat::{Caller, Seat};
use super::steps::OpenStep;
use super::{Gate, questions};

pub async fn serve(gate: &Arc<Gate>, caller: Caller) {
    if let Err(refusal) = check(&caller) {
        return caller.answer(gate, refusal);
    }
    let (method, mut params) = (caller.method.clone(), caller.params.clone());
    let (kind, named_by) = match method.as_str() {
        CALL_TOOL => (StepKind::Tool, "name"),
        "resources/read" => (StepKind::Retrieval, "uri"),
        _ => (StepKind::Other, "name"),
    };
    let name = params.get(named_by).and_then(Value::as_str).unwrap_or_default().to_owned();
    let mut step = OpenStep::begin(&gate.recorder, kind, &name, params.get("arguments").cloned(), None);
    step.note("mcp.method", method.as_str().into());
    let mut seat = Seat::new(gate, caller);

    let tool = if kind == StepKind::Tool { Some(gate.tool(&name).await) } else { None };
    let called = tool.as_deref().map(|tool| Called { gate, name: &name, tool });
    let admitted = match &called {
        Some(called) => admit(called, &mut seat, &mut step, &mut params).await,
        None => Ok(false),
    };
    let approved = match admitted {
        Ok(approved) => approved,
        Err(refusal) => {
            step.refuse(&refusal);
            return seat.dismiss(refusal.reply());
        }
    };
    step.set_status(Status::Running);
    let running = gate.seats.start(step.id().to_owned());
    if approved {
        running.needs_person.cancel();
    }
    let rounds = Rounds { gate, method: &method, called: called.as_ref(), running: &running, approved };
    let outcome = rounds.run(&mut seat, params).await;
    drop(running);
    if seat.calls > 1 {
        step.note("gate.calls", seat.calls.into());
    }
    let reply = match outcome {
        Ok(reply) => {
            step.end(reply.clone());
            questions::show_required_pages(gate, &reply);
            reply
        }
        Err(refusal) => {
            step.refuse(&refusal);
            refusal.interruption()
        }
    };
    seat.deliver(reply).await;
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

/// Whether a person approved it. `params` then holds the approved arguments.
async fn admit(
    called: &Called<'_>,
    seat: &mut Seat<'_>,
    step: &mut OpenStep<'_>,
    params: &mut Params,
) -> Result<bool, Refusal> {
    let ruling = called.ruling()?;
    step.set_risk(ruling.risk);
    step.note("gate.policy", ruling.action.as_str().into());
    match ruling.action {
        GateAction::Allow => return Ok(false),
        GateAction::Deny => return Err(Refusal::Denied(ruling.ground)),
        GateAction::Ask => {}
    }
    let asked = params.get("arguments").filter(|asked| !asked.is_null()).cloned().unwrap_or(json!({}));
    let approved = called.approval(seat, step, &asked, ruling.risk).await?;
    step.note("gate.decision", if approved == asked { "approve" } else { "edit" }.into());
    if approved != asked {
        // The agent's arguments stay with the request. As an attribute they would escape the rules for `/input`.
        step.set_input(approved.clone());
    }
    // Progress goes to the call that is live now.
    if let Some(caller) = seat.caller() {
        params.clone_from(&caller.params);
    }
    params.insert("arguments".to_owned(), approved);
    Ok(true)
}
