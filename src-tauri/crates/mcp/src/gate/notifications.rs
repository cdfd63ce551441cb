//! The agent's messages without an id. One that the gate does not know is held like a call, though nobody waits for it.

use std::sync::Arc;

use tokio::sync::Semaphore;
use watchdesk_model::{Status, StepKind};

use super::catalogue::Tool;
use super::consent::Called;
use super::inbox::{self, Ticket};
use super::notices::Refusal;
use super::opening::INITIALIZED;
use super::steps::OpenStep;
use super::{Gate, call, methods};
use crate::rpc::{self, CALL_TOOL, CANCELLED, Params, RawParams};

/// Nothing tells an agent to stop sending them, and the inbox must stay usable.
static HELD: Semaphore = Semaphore::const_new(16);

pub fn take(gate: &Arc<Gate>, method: String, params: RawParams) {
    match (method.as_str(), params.read()) {
        (CANCELLED, Ok(params)) => gate.agent.requests.cancel(&params),
        // The gate has sent its own.
        (INITIALIZED, _) => {}
        (known, Ok(params)) if methods::PASSING_NOTIFICATIONS.contains(&known) => {
            gate.upstream.link.tell(rpc::line(None, known, &params));
        }
        _ if !gate.recorder.has_begun() => {
            (gate.options.warn)("a notification came before any request, and is left out")
        }
        (_, Ok(params)) if method.starts_with("notifications/") => {
            gate.spawn(|gate| async move { serve(&gate, &method, params).await });
        }
        // A lax server would run a call that has no id.
        (_, params) => {
            let params = params.unwrap_or_default();
            let tool = params.get("name").and_then(|name| name.as_str()).filter(|_| method == CALL_TOOL);
            let malformed = Refusal::Failed("It came without an id, and is no well-formed notification".to_owned());
            begin(gate, &method, tool.unwrap_or(&method), &params).refuse(&malformed);
        }
    }
}

fn begin<'a>(gate: &'a Gate, method: &str, name: &str, params: &Params) -> OpenStep<'a> {
    let input = Some(methods::arguments(method, params).into());
    let mut step = OpenStep::begin(&gate.recorder, StepKind::Tool, name, input, None);
    step.note("mcp.method", method.into());
    step
}

async fn serve(gate: &Gate, method: &str, mut params: Params) {
    let mut step = begin(gate, method, method, &params);
    let called = Called { gate, method, name: method, tool: &Tool::default() };
    let admitted = admit(&called, &mut step, &mut params).await;
    let mut ticket = match call::start(gate, &mut step, admitted).await {
        Ok(ticket) => ticket,
        Err(refusal) => return step.refuse(&refusal),
    };
    ticket.iter_mut().for_each(Ticket::leave);
    let sent = gate.deliver(rpc::line(None, method, &params)).await;
    inbox::report(gate, ticket, sent.as_ref().map(|()| None)).await;
    match sent {
        Ok(()) => step.complete(),
        Err(lost) => step.stop(Status::Failed, lost.sentence()),
    }
}

/// The ticket, if a person approved it. `params` then holds what was approved.
async fn admit<'a>(
    called: &Called<'a>,
    step: &mut OpenStep<'_>,
    params: &mut Params,
) -> Result<Option<Ticket<'a>>, Refusal> {
    let Some(risk) = called.rule(step).await? else { return Ok(None) };
    let _place = HELD.try_acquire().map_err(|_| Refusal::Failed("Too many notifications wait already".to_owned()))?;
    let (approved, ticket) = called.approval(None, step, params, risk).await?;
    methods::set_arguments(called.method, params, approved);
    Ok(Some(ticket))
}
