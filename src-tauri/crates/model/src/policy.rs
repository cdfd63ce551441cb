//! Which tool calls the gate lets through, holds for a person, or refuses.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Risk;
use crate::words::words;

words! {
    /// Each is stricter than the ones before it.
    GateAction {
        Allow = "allow",
        Ask = "ask",
        Deny = "deny",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct GatePolicy {
    /// Denies every call, whatever the rules say. Settings that leave it out leave the switch as it is.
    pub deny_all: Option<bool>,
    /// Their order does not matter.
    pub rules: Vec<GateRule>,
}

/// In `server` and `tool`, `*` stands for any characters. Letter case counts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct GateRule {
    /// The gate's `--name`.
    #[serde(default = "any")]
    pub server: String,
    #[serde(default = "any")]
    pub tool: String,
    pub action: GateAction,
    /// Null takes the risk from the server's hints.
    pub risk: Option<Risk>,
}

fn any() -> String {
    "*".to_owned()
}

/// What a server claims about one of its tools. The default suits a tool that it does not list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ToolHints {
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
}

/// What settled a [`Ruling`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    /// The switch that denies every call.
    Switch,
    Rule,
    Hints,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ruling {
    pub action: GateAction,
    pub risk: Risk,
    pub ground: Ground,
}

impl GatePolicy {
    pub fn denies_all(&self) -> bool {
        self.deny_all == Some(true)
    }

    /// The switch beats the rules, and a rule beats the hints. A rule gives way to a narrower one; where
    /// neither of two is the narrower, the stricter holds.
    pub fn verdict(&self, server: &str, tool: &str, hints: ToolHints) -> Ruling {
        let fitting: Vec<_> = self.rules.iter().filter(|rule| rule.fits(server, tool)).collect();
        let narrowest = fitting.iter().filter(|rule| !fitting.iter().any(|other| other.is_narrower_than(rule)));
        let hinted = hints.ruling();
        let ruled = narrowest.map(|rule| (rule.action, rule.risk.unwrap_or(hinted.risk))).max();
        let ruling = ruled.map_or(hinted, |(action, risk)| Ruling { action, risk, ground: Ground::Rule });
        if self.denies_all() { Ruling { action: GateAction::Deny, ground: Ground::Switch, ..ruling } } else { ruling }
    }
}

impl GateRule {
    fn fits(&self, server: &str, tool: &str) -> bool {
        fits(&self.server, server) && fits(&self.tool, tool)
    }

    /// Only a `*` fits a `*`, so a pattern that fits another's text fits every name that the other does.
    fn is_narrower_than(&self, other: &Self) -> bool {
        other.fits(&self.server, &self.tool) && !self.fits(&other.server, &other.tool)
    }
}

impl ToolHints {
    /// As in MCP, a tool is destructive unless it says otherwise.
    fn ruling(self) -> Ruling {
        let (action, risk) = match (self.read_only, self.destructive) {
            (Some(true), _) => (GateAction::Allow, Risk::Low),
            (_, Some(false)) => (GateAction::Ask, Risk::Medium),
            _ => (GateAction::Ask, Risk::High),
        };
        Ruling { action, risk, ground: Ground::Hints }
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between.is_some_and(|between| {
        middle.split('*').try_fold(between, |left, piece| Some(left.split_once(piece)?.1)).is_some()
    })
}
