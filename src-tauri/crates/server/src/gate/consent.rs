//! Whether a tool call may run, and with which arguments.

use std::time::Duration;

use serde_json::Value;
use tokio::time::sleep;
use watchdesk_model::policy::{GateAction, Ruling};
use watchdesk_model::{Risk, Status, Word};

use super::Gate;
use super::catalogue::Tool;
use super::inbox::{Look, Ticket};
use super::notices::{self, Refusal};
use super::rpc::object;
use super::seat::Seat;
use super::steps::OpenStep;

const POLICY_CHECKED_EVERY: Duration = Duration::from_millis(500);

/// A tool that the agent calls.
pub struct Called<'a> {
    pub gate: &'a Gate,
    pub name: &'a str,
    pub tool: &'a Tool,
}

impl Called<'_> {
    /// By the policy of this moment.
    pub fn ruling(&self) -> Result<Ruling, Refusal> {
        let unreadable = |error| Refusal::Trouble(format!("Watchdesk's policy cannot be read: {error}"));
        let policy = self.gate.console.gate_policy().map_err(unreadable)?;
        Ok(policy.verdict(&self.gate.options.name, self.name, self.tool.hints))
    }

    /// Whether a call that waited may still go on.
    pub fn check(&self) -> Result<(), Refusal> {
        match self.ruling()? {
            _ if self.gate.closing.is_cancelled() => Err(Refusal::Closing),
            Ruling { action: GateAction::Deny, ground, .. } => Err(Refusal::Denied(ground)),
            _ => Ok(()),
        }
    }

    async fn stopped(&self) -> Refusal {
        loop {
            self.gate.closing.run_until_cancelled(sleep(POLICY_CHECKED_EVERY)).await;
            if let Err(refusal @ (Refusal::Closing | Refusal::Denied(_))) = self.check() {
                return refusal;
            }
        }
    }

    /// The arguments that a person approved. The seat then holds a live call.
    pub async fn approval(
        &self,
        seat: &mut Seat<'_>,
        step: &mut OpenStep<'_>,
        arguments: &Value,
        risk: Risk,
    ) -> Result<Value, Refusal> {
        self.check()?;
        let about = self.tool.description.as_ref().map(|text| format!(" It describes the tool: {text}"));
        let message = format!("A call to the MCP server {}.{}", self.gate.options.name, about.unwrap_or_default());
        let request = object([
            ("kind", "approval".into()),
            ("tool", self.name.into()),
            ("arguments", arguments.clone()),
            ("risk", risk.as_str().into()),
            ("message", message.into()),
        ]);
        let ticket = Ticket::park(self.gate, request).await;
        let mut ticket = ticket.map_err(|cause| Refusal::Trouble(format!("It needs a person's approval. {cause}")))?;
        step.set_status(Status::AwaitingApproval);
        let mut decision = tokio::select! {
            biased;
            refusal = self.stopped() => Err(refusal),
            decision = collect(seat, &mut ticket) => decision,
        }?;
        if decision["decision"] != "approve" || !decision["arguments"].is_object() {
            return Err(Refusal::Rejected(decision["reason"].as_str().unwrap_or_default().to_owned()));
        }
        // The switch may have moved since it was last looked at.
        self.check()?;
        Ok(decision["arguments"].take())
    }
}

/// Asks for the decision only while a call is held. In between, the console keeps it.
async fn collect(seat: &mut Seat<'_>, ticket: &mut Ticket<'_>) -> Result<Value, Refusal> {
    loop {
        let caller = seat.taken().await;
        let look = caller.cancelled.run_until_cancelled(ticket.wait(caller.deadline)).await;
        match look.filter(|_| !caller.cancelled.is_cancelled()).ok_or(Refusal::Cancelled)? {
            Look::Decision(decision) => return Ok(decision),
            Look::Open => seat.release(notices::waiting(true)),
            Look::Trouble(_) => seat.release(notices::waiting(false)),
            Look::Gone(state) => {
                let fate = if state == "delivered" { "decided, but the decision was lost on its way" } else { &state };
                return Err(Refusal::Trouble(format!("Its request was {fate}. Calling again makes a new request")));
            }
        }
    }
}
