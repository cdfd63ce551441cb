//! Short ways for an admin to let tools through the gate. Each adds rules that name one tool on one server.

use watchdesk_model::audit::Action;
use watchdesk_model::policy::GateRule;
use watchdesk_model::request::{RequestRow, RequestState};
use watchdesk_model::{Role, marked};
use watchdesk_store::{NewAuditEntry, Reader, Writer};

use super::Settings;
use crate::access::PermissionCheck;
use crate::settings::policy;
use crate::view::{Draft, Seen, VerdictDraft};
use crate::{Caller, Error, Result, Service};

fn allowing(by: &Caller) -> PermissionCheck<'_> {
    PermissionCheck::new(by, Role::Admin, "allowing a tool", Action::ConfigApply)
}

/// A rule takes the place of one with the same names, and keeps its risk.
fn add_rules(writer: &Writer, entry: NewAuditEntry, added: Vec<GateRule>) -> Result<()> {
    let before = writer.config()?;
    let mut config = before.clone();
    for rule in added {
        match config.gate.rules.iter_mut().find(|old| old.has_same_names(&rule)) {
            Some(old) => old.action = rule.action,
            None => config.gate.rules.push(rule),
        }
    }
    policy::check(&config.gate.rules)?;
    writer.audit(entry.about(crate::settings::changes(&before, &config)))?;
    Ok(writer.set_config(&config)?)
}

/// The names come from what the gate stored, and not from the screen.
fn rule_for(reader: &Reader, seen: &Seen) -> Result<GateRule> {
    let invalid = |why: &str| Error::Invalid(why.to_owned());
    let request = reader.request(&seen.id)?;
    let request = request.filter(|one| one.row.state == RequestState::Open && one.row.digest == seen.digest);
    let request = request.ok_or_else(|| invalid("this request is no longer open, so no rule was added"))?;
    let call = reader.request_content(&request)?.and_then(|(mut ask, _)| ask.calls.pop());
    let (gate, call) = reader
        .gate_of(&seen.id)?
        .zip(call)
        .ok_or_else(|| invalid("only a call that an MCP gate holds can be allowed by a rule"))?;
    if marked::render(&call.tool) != call.tool {
        return Err(invalid("this tool's name is a protected value, and rules are stored in clear"));
    }
    GateRule::allowing(&gate.server, &call.tool).ok_or_else(|| {
        invalid("a rule cannot name this tool alone: the `*` in its name would stand for any characters")
    })
}

impl Settings {
    /// Allows the tool of a gate's request from now on, and approves the call itself.
    pub async fn always_allow(&self, by: Caller, seen: Seen) -> Result<RequestRow> {
        let admin = by.clone();
        let shown = seen.clone();
        self.blocking(move |service| {
            service.rights.with_right_once_set_up(allowing(&admin), |writer, entry| {
                let rule = rule_for(writer, &shown)?;
                add_rules(writer, entry, vec![rule])
            })
        })
        .await?;
        self.events.status_changed();
        self.inbox.decide(by, seen, Draft::Verdicts { verdicts: vec![VerdictDraft::Approve] }, true).await
    }

    /// `tools` are those that the admin was shown. A tool that claims the hint later gets no rule, and so still asks.
    pub fn allow_read_only(&self, by: &Caller, server: &str, tools: &[String]) -> Result<()> {
        self.rights.with_right_once_set_up(allowing(by), |writer, entry| {
            let seen = writer.seen_servers()?.into_iter().find(|seen| seen.name == server).unwrap_or_default();
            let offered = writer.gate_policy()?.unruled_read_only(&seen);
            if tools.is_empty() {
                return Err(Error::Invalid("choose at least one tool".to_owned()));
            }
            if !tools.iter().all(|tool| offered.contains(tool)) {
                let why = "one of these tools is no longer called read-only, or has a rule by now; nothing was allowed";
                return Err(Error::Invalid(why.to_owned()));
            }
            add_rules(writer, entry, tools.iter().filter_map(|tool| GateRule::allowing(server, tool)).collect())
        })?;
        self.events.status_changed();
        Ok(())
    }
}
