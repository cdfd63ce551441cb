//! Whether a tool call may run, and with which arguments.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use watchdesk_console::relay::can_check;
use watchdesk_model::policy::{GateAction, GatePolicy, Ground, Ruling, SeenTool};
use watchdesk_model::{Risk, Status, Word};

use super::catalogue::Tool;
use super::inbox::{self, Look, Ticket};
use super::notices::{self, Refusal};
use super::pending_call::PendingCall;
use super::steps::OpenStep;
use super::{Gate, methods};
use crate::rpc::{CALL_TOOL, Params, object};

const POLICY_CHECKED_EVERY: Duration = Duration::from_millis(500);
/// The agent's own time is nearly up by then.
const LAST_CHECK: Duration = Duration::from_secs(1);
const ONE_WAIT: Duration = Duration::from_secs(3600);

/// Reads the policy once for all the calls that wait. It never ends.
pub async fn follow_policy(gate: &Gate) {
    loop {
        gate.inbox.has_tickets().await;
        sleep(POLICY_CHECKED_EVERY).await;
        // Whatever keeps it from being read also keeps a call from running.
        gate.read_policy().await.ok();
    }
}

impl Gate {
    /// The calls that wait hear of it if it has changed.
    pub async fn read_policy(&self) -> Result<Arc<GatePolicy>, Refusal> {
        let policy = self.console.policy().await.map_err(Refusal::Failed)?;
        self.policy.send_if_modified(|known| std::mem::replace(known, policy.clone()) != policy);
        Ok(policy)
    }
}

/// A tool that the agent calls, or a method that the gate does not know, which rules name like a tool.
pub struct Called<'a> {
    pub gate: &'a Gate,
    pub method: &'a str,
    pub name: &'a str,
    pub tool: &'a Tool,
}

impl<'a> Called<'a> {
    fn ruling(&self, policy: &GatePolicy) -> Ruling {
        policy.verdict(&self.gate.console.name, self.name, self.tool.hints)
    }

    /// Records what the policy says. The risk, if a person must decide.
    pub async fn rule(&self, step: &mut OpenStep<'_>) -> Result<Option<Risk>, Refusal> {
        if self.tool.hints.is_none() {
            self.gate.recorder.saw(vec![SeenTool { name: self.name.to_owned(), read_only: None }]);
        }
        let Ruling { action, risk, ground } = self.ruling(&*self.gate.read_policy().await?);
        step.set_risk(risk);
        step.note("gate.policy", action.as_str().into());
        if let Ground::Rule(rule) = &ground {
            step.note("gate.rule", rule.to_string().into());
        }
        match action {
            GateAction::Allow => Ok(None),
            GateAction::Ask => Ok(Some(risk)),
            GateAction::Deny => Err(Refusal::Denied(ground)),
        }
    }

    /// Whether a call that waited may still go on, by the policy of this moment.
    pub async fn check(&self) -> Result<(), Refusal> {
        self.check_by(&*self.gate.read_policy().await?)
    }

    fn check_by(&self, policy: &GatePolicy) -> Result<(), Refusal> {
        match self.ruling(policy) {
            _ if self.gate.closing.is_cancelled() => Err(Refusal::Closing),
            Ruling { action: GateAction::Deny, ground, .. } => Err(Refusal::Denied(ground)),
            _ => Ok(()),
        }
    }

    async fn stopped(&self) -> Refusal {
        let mut policy = self.gate.policy.subscribe();
        loop {
            let known = policy.borrow_and_update().clone();
            if let Err(refusal) = self.check_by(&known) {
                return refusal;
            }
            if self.gate.closing.run_until_cancelled(policy.changed()).await.is_none() {
                return Refusal::Closing;
            }
        }
    }

    fn request(&self, arguments: &Params, risk: Risk) -> Params {
        let about = match &self.tool.description {
            _ if self.method != CALL_TOOL => {
                " This is not a tool, but a method that the gate does not know.".to_owned()
            }
            Some(text) => format!(" It describes the tool: {text}"),
            None => String::new(),
        };
        // The console refuses a request whose schema it cannot use, and such a tool must still be approvable.
        let schema = Some(&self.tool.schema).filter(|schema| can_check(schema));
        let unchecked = schema.is_none() && self.method == CALL_TOOL;
        let warning =
            if unchecked { " The tool's schema is missing or cannot be used, so an edit is not checked." } else { "" };
        object([
            ("kind", "approval".into()),
            ("tool", self.name.into()),
            ("arguments", arguments.clone().into()),
            ("schema", schema.cloned().unwrap_or_default()),
            ("risk", risk.as_str().into()),
            ("message", format!("A call to the MCP server {}.{warning}{about}", self.gate.console.name).into()),
        ])
    }

    /// The arguments that a person approved, and the ticket on which to report what became of them.
    /// The pending call, which a notification lacks, then holds a live call.
    pub async fn approval(
        &self,
        pending_call: Option<&mut PendingCall<'_>>,
        step: &mut OpenStep<'_>,
        params: &Params,
        risk: Risk,
    ) -> Result<(Params, Ticket<'a>), Refusal> {
        self.check().await?;
        let asked = methods::arguments(self.method, params);
        let ticket = Ticket::park(self.gate, self.request(&asked, risk), self.tool.secrets.clone()).await;
        let mut ticket = ticket.map_err(|cause| Refusal::Failed(format!("It needs a person's approval. {cause}")))?;
        step.wait(Status::AwaitingApproval);
        let decision = tokio::select! {
            biased;
            refusal = self.stopped() => Err(refusal),
            decision = collect(self, pending_call, &mut ticket) => decision,
        };
        let approval = match decision.and_then(approved) {
            // The switch may have moved since it was last looked at.
            Ok(approved) => self.check().await.map(|()| approved),
            refusal => refusal,
        };
        match approval {
            Ok(approved) => {
                step.note("gate.decision", if approved == asked { "approve" } else { "edit" }.into());
                if approved != asked {
                    // The agent's arguments stay with the request. As an attribute they would escape the rules for `/input`.
                    step.set_input(approved.clone().into());
                }
                Ok((approved, ticket))
            }
            // A rejection has arrived once the gate has it, since it is the gate that does not run the call.
            Err(rejection @ Refusal::Rejected(_)) => {
                inbox::report(self.gate, [ticket], Ok(None)).await;
                Err(rejection)
            }
            Err(refusal) => {
                ticket.give_up(&refusal.reason());
                Err(refusal)
            }
        }
    }
}

fn approved(mut decision: Value) -> Result<Params, Refusal> {
    match decision["arguments"].take() {
        Value::Object(arguments) if decision["decision"] == "approve" => Ok(arguments),
        _ => Err(Refusal::Rejected(decision["reason"].as_str().unwrap_or_default().to_owned())),
    }
}

/// Asks for the decision only while a call is held. In between, the console keeps it.
async fn collect(
    called: &Called<'_>,
    mut pending_call: Option<&mut PendingCall<'_>>,
    ticket: &mut Ticket<'_>,
) -> Result<Value, Refusal> {
    loop {
        let look = match &mut pending_call {
            Some(pending_call) => {
                let caller = pending_call.taken().await;
                let look = caller.cancelled.run_until_cancelled(ticket.wait(caller.deadline)).await;
                look.filter(|_| !caller.cancelled.is_cancelled()).ok_or(Refusal::Cancelled)?
            }
            None => ticket.wait(Instant::now() + ONE_WAIT).await,
        };
        let absence = match look {
            Look::Decision(decision) => return Ok(decision),
            Look::Gone(fate) => {
                return Err(Refusal::Failed(format!("Its request was {fate}. Calling again makes a new request")));
            }
            Look::Open => None,
            Look::Failed(_) => Some(called.gate.console.absence()),
        };
        // The agent must not be told to wait for what has been denied since the last look at the policy.
        if let Ok(Err(denial @ Refusal::Denied(_))) = timeout(LAST_CHECK, called.check()).await {
            return Err(denial);
        }
        if let Some(pending_call) = &mut pending_call {
            pending_call.release(notices::waiting(&pending_call.method, absence));
        }
    }
}
