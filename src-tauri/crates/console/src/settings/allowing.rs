//! Short ways for an admin to let tools through the gate. Each adds rules that name one tool on one server.

use watchdesk_model::audit::Action;
use watchdesk_model::policy::GateRule;
use watchdesk_model::request::RequestRow;
use watchdesk_model::{Role, marked};
use watchdesk_store::{NewAuditEntry, Reader, Writer};

use super::Settings;
use crate::inbox::{takes_two, too_late};
use crate::settings::policy;
use crate::view::{Draft, Seen, VerdictDraft};
use crate::{Caller, Error, PermissionCheck, Result, Service};

const TAKES_TWO: &str = "a rule asks for two people, so one alone cannot allow this tool from its card";

fn allowing(by: &Caller) -> PermissionCheck<'_> {
    PermissionCheck::new(by, Role::Admin, "allowing a tool", Action::ConfigApply)
}

/// A rule takes the place of one with the same names, and keeps its risk.
fn add_rules(writer: &Writer, entry: NewAuditEntry, added: Vec<GateRule>) -> Result<()> {
    let before = writer.config()?;
    let mut config = before.clone();
    for rule in added {
        match config.gate.rules.iter_mut().find(|old| old.has_same_names(&rule)) {
            Some(old) => *old = GateRule { risk: old.risk, ..rule },
            None => config.gate.rules.push(rule),
        }
    }
    policy::check(&config.gate.rules)?;
    writer.audit(entry.about(crate::settings::changes(&before, &config)))?;
    Ok(writer.set_config(&config)?)
}

/// The names come from what the gate stored, and not from the screen. `None` if the call needs two people.
fn rule_for(reader: &Reader, seen: &Seen) -> Result<Option<GateRule>> {
    let invalid = |why: &str| Error::Invalid(why.to_owned());
    let request = reader.request(&seen.id)?;
    let request = request.ok_or_else(|| invalid("this request is no longer open, so no rule was added"))?;
    if let Some(why) = too_late(&request, seen) {
        return Err(invalid(&format!("no rule was added: {why}")));
    }
    let mut ask = reader.request_content(&request)?.map(|(ask, _)| ask).unwrap_or_default();
    if takes_two(reader, &request, &ask)? {
        return Ok(None);
    }
    let call = ask.calls.pop();
    let (gate, call) = reader
        .gate_of(&seen.id)?
        .zip(call)
        .ok_or_else(|| invalid("only a call that an MCP gate holds can be allowed by a rule"))?;
    if marked::render(&call.tool) != call.tool {
        return Err(invalid("this tool's name is a protected value, and rules are stored in clear"));
    }
    GateRule::allowing(&gate.server, &call.tool).map(Some).ok_or_else(|| {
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
                let Some(rule) = rule_for(writer, &shown)? else {
                    writer.audit(entry.about(format!("request {}: {TAKES_TWO}", shown.id)).refused())?;
                    return Ok(Err(Error::Refused(TAKES_TWO.to_owned())));
                };
                add_rules(writer, entry, vec![rule]).map(Ok)
            })?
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
