//! The switch that stops every call: at the gate, in the inbox and on the Run screen. Refusing stays possible.
//!
//! A decision and a start ask [`refusal`] in the transaction that claims them. A held start reads the switch in its own
//! transaction and stays held, and the gate reads it with its policy.

use watchdesk_model::Role;
use watchdesk_model::audit::{Action, Outcome};
use watchdesk_store::{NewAuditEntry, Writer};

use super::Inbox;
use crate::access::PermissionCheck;
use crate::{Caller, Error, Result, inbox};

impl Inbox {
    /// Whoever may reject one call may stop them all. Only an admin lets them through again.
    pub fn deny_all_calls(&self, by: &Caller, on: bool) -> Result<()> {
        let (needs, what) = if on { (Role::Operator, "denying all calls") } else { (Role::Admin, "resuming calls") };
        self.rights.with_right_once_set_up(PermissionCheck::new(by, needs, what, switching(on)), |writer, entry| {
            switch(writer, &entry.actor, on)
        })?;
        self.events.status_changed();
        self.events.publish_requests();
        Ok(())
    }
}

fn switching(on: bool) -> Action {
    if on { Action::DenyAll } else { Action::ResumeCalls }
}

/// The only way that the switch moves, so that each move has an entry of its own in the audit log.
pub(crate) fn switch(writer: &Writer, actor: &str, on: bool) -> Result<()> {
    if writer.gate_policy()?.denies_all() != on {
        writer.audit(NewAuditEntry::new(actor, switching(on)))?;
        writer.set_deny_all(on)?;
    }
    if on {
        inbox::take_back_consent(writer, "Nothing was sent: all calls were denied before it could be. Decide again.")?;
    }
    Ok(())
}

/// While the switch is on, records `attempt` as refused and says why. `what` reads as in "nothing can be started".
pub(crate) fn refusal(writer: &Writer, attempt: &NewAuditEntry, what: &str) -> Result<Option<Error>> {
    if !writer.gate_policy()?.denies_all() {
        return Ok(None);
    }
    let detail = format!("{}: all calls are denied", attempt.detail.as_deref().unwrap_or_default());
    writer.audit(NewAuditEntry { outcome: Outcome::Refused, ..attempt.clone().about(detail) })?;
    Ok(Some(Error::Invalid(format!("all calls are denied, so nothing can be {what} until an admin resumes them"))))
}
