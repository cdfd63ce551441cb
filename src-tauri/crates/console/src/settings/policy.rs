//! The gate's policy.

use watchdesk_model::policy::{GateAction, GatePolicy, GateRule};
use watchdesk_privacy::detect;

use super::Settings;
use crate::{Error, Result};

/// The gate reads them all before each call.
const MOST_RULES: usize = 500;
const LONGEST_NAME: usize = 200;

impl Settings {
    /// The policy as last committed by any process. It is one small read, which waits for no writer.
    pub fn gate_policy(&self) -> Result<GatePolicy> {
        Ok(self.store.read(|reader| reader.gate_policy())?)
    }
}

/// Refuses rules that could not mean what their author meant.
pub(crate) fn check(rules: &[GateRule]) -> Result<()> {
    if rules.len() > MOST_RULES {
        return Err(Error::Invalid(format!("the gate takes at most {MOST_RULES} rules; `*` covers many tools in one")));
    }
    for (index, rule) in rules.iter().enumerate() {
        let invalid = |cause: String| Err(Error::Invalid(format!("gate rule {}: {cause}", index + 1)));
        for (field, name) in [("server", &rule.server), ("tool", &rule.tool)] {
            if let Some(cause) = fault_in(name) {
                return invalid(format!("the {field} {cause}"));
            }
        }
        if rule.people.is_some_and(|people| !(1..=2).contains(&people)) {
            return invalid("`people` must be 1 or 2".to_owned());
        }
        if rule.action != GateAction::Ask && (rule.people.is_some() || rule.role.is_some()) {
            return invalid("`people` and `role` say who approves, so they need `action = \"ask\"`".to_owned());
        }
        if let Some(twin) = rules[..index].iter().position(|other| other.has_same_names(rule)) {
            return invalid(format!("rule {} is already for this server and tool", twin + 1));
        }
    }
    Ok(())
}

pub(crate) fn fault_in(name: &str) -> Option<String> {
    if name.is_empty() {
        Some("is empty; `*` stands for any".to_owned())
    } else if name.trim() != name || name.contains(char::is_control) {
        Some("has a space at one end, or a control character".to_owned())
    } else if name.chars().count() > LONGEST_NAME {
        Some(format!("has more than {LONGEST_NAME} characters"))
    } else if !detect::is_harmless_name(name) {
        Some("looks like a protected value, and rules are stored in clear; write `*` for that part".to_owned())
    } else {
        None
    }
}
