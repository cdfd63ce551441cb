//! Which tool calls the gate lets through, holds for a person, or refuses, and who must approve a request.

mod approvers;

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use wildcard::WildcardBuilder;

pub use self::approvers::{Approvers, may_fit};
use crate::{Risk, Role, words};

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
    /// The gate's `--name`. For `people` and `role`, also a source's name.
    #[serde(default = "any")]
    pub server: String,
    #[serde(default = "any")]
    pub tool: String,
    pub action: GateAction,
    /// Null takes the risk from the server's hints.
    pub risk: Option<Risk>,
    /// With `ask`: how many different people must approve, 1 or 2. Null is 1.
    pub people: Option<u8>,
    /// With `ask`: the least role of each of them.
    pub role: Option<Role>,
}

fn any() -> String {
    "*".to_owned()
}

/// What a server claims about one of its tools. It suggests a risk, and never lets a call through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ToolHints {
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
}

/// What settled a [`Ruling`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ground {
    /// The switch that denies every call.
    Switch,
    Rule(GateRule),
    NoRule,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ruling {
    pub action: GateAction,
    pub risk: Risk,
    pub ground: Ground,
}

/// What gates have seen of one server.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SeenServer {
    pub name: String,
    pub tools: Vec<SeenTool>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SeenTool {
    pub name: String,
    /// What the server claimed when it last listed the tool. `None` for a name that was only called.
    pub read_only: Option<bool>,
}

impl GatePolicy {
    pub fn denies_all(&self) -> bool {
        self.deny_all == Some(true)
    }

    /// The switch beats the rules, and with no rule a person is asked. A rule gives way to a narrower one; where
    /// neither of two is the narrower, the stricter holds. `hints` is `None` for what the server does not list.
    pub fn verdict(&self, server: &str, tool: &str, hints: Option<ToolHints>) -> Ruling {
        let hinted = hints.unwrap_or_default().risk();
        let fitting: Vec<_> = self.rules.iter().filter(|rule| rule.fits(server, tool)).collect();
        let narrowest = fitting.iter().filter(|rule| !fitting.iter().any(|other| other.is_narrower_than(rule)));
        let rule = narrowest.max_by_key(|rule| (rule.action, rule.risk.unwrap_or(hinted)));
        let risk = rule.and_then(|rule| rule.risk).unwrap_or(hinted);
        // A lax server would take `WIPE` for the `wipe` that a rule holds back.
        let slips_past = |rule: &GateRule| {
            rule.action == GateAction::Allow && rule.tool != tool && hints.is_none() && self.is_respelt(server, tool)
        };
        let (action, ground) = match rule {
            _ if self.denies_all() => (GateAction::Deny, Ground::Switch),
            Some(&rule) if !slips_past(rule) => (rule.action, Ground::Rule(rule.clone())),
            _ => (GateAction::Ask, Ground::NoRule),
        };
        Ruling { action, risk, ground }
    }

    /// Whether only its letter case, or spaces around it, keep a name from fitting a rule that asks or denies.
    fn is_respelt(&self, server: &str, tool: &str) -> bool {
        let mut strict = self.rules.iter().filter(|rule| rule.action > GateAction::Allow && fits(&rule.server, server));
        strict.any(|rule| !fits(&rule.tool, tool) && fits_in_any_case(&rule.tool, tool.trim()))
    }

    /// The tools that a server calls read-only and that no rule speaks of. A rule cannot name one with a `*` in it.
    pub fn unruled_read_only(&self, server: &SeenServer) -> Vec<String> {
        let read_only = server.tools.iter().filter(|tool| tool.read_only == Some(true));
        let is_unruled = |tool: &&SeenTool| !self.rules.iter().any(|rule| rule.fits(&server.name, &tool.name));
        let rules = read_only.filter(is_unruled).filter_map(|tool| GateRule::allowing(&server.name, &tool.name));
        rules.map(|rule| rule.tool).collect()
    }
}

impl GateRule {
    /// For exactly this server and tool. `None` if a name has a `*`, which would stand for others too.
    pub fn allowing(server: &str, tool: &str) -> Option<Self> {
        let (server, tool) = (server.to_owned(), tool.to_owned());
        let rule = Self { server, tool, action: GateAction::Allow, risk: None, people: None, role: None };
        (!rule.server.contains('*') && !rule.tool.contains('*')).then_some(rule)
    }

    pub fn has_same_names(&self, other: &Self) -> bool {
        self.server == other.server && self.tool == other.tool
    }

    /// Says so if the rule fits nothing that was seen, with the name that may have been meant.
    pub fn warning(&self, seen: &[SeenServer]) -> Option<String> {
        let servers = || seen.iter().filter(|server| fits(&self.server, &server.name));
        let tools = || servers().flat_map(|server| &server.tools).map(|tool| tool.name.as_str());
        let (what, meant) = if self.server != "*" && servers().next().is_none() {
            let names = seen.iter().map(|server| server.name.as_str());
            (format!("a server \"{}\"", self.server), near_miss(&self.server, names))
        } else if self.tool != "*" && !tools().any(|tool| fits(&self.tool, tool)) {
            let place = if self.server == "*" { String::new() } else { format!(" on \"{}\"", self.server) };
            (format!("a tool \"{}\"{place}", self.tool), near_miss(&self.tool, tools()))
        } else {
            return None;
        };
        // Such a rule may be for requests that no gate sees.
        if self.names_approvers() {
            return meant.map(|name| format!("No gate has seen {what}. Did you mean \"{name}\"?"));
        }
        let hint = meant.map(|name| format!(" Did you mean \"{name}\"?")).unwrap_or_default();
        Some(format!("No gate has seen {what}, so this rule fits nothing yet.{hint}"))
    }

    fn fits(&self, server: &str, tool: &str) -> bool {
        fits(&self.server, server) && fits(&self.tool, tool)
    }

    /// Only a `*` fits a `*`, so a pattern that fits another's text fits every name that the other does.
    fn is_narrower_than(&self, other: &Self) -> bool {
        other.fits(&self.server, &self.tool) && !self.fits(&other.server, &other.tool)
    }
}

/// As the audit log and a call's step name it: `ask files / write_* (high risk, 2 people, role admin)`.
impl fmt::Display for GateRule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {} / {}", self.action, self.server, self.tool)?;
        let terms = [
            self.risk.map(|risk| format!("{risk} risk")),
            self.people.filter(|people| *people > 1).map(|people| format!("{people} people")),
            self.role.map(|role| format!("role {role}")),
        ];
        let terms: Vec<_> = terms.into_iter().flatten().collect();
        if terms.is_empty() { Ok(()) } else { write!(out, " ({})", terms.join(", ")) }
    }
}

impl ToolHints {
    /// As in MCP, a tool is destructive unless it says otherwise.
    fn risk(self) -> Risk {
        match (self.read_only, self.destructive) {
            (Some(true), _) => Risk::Low,
            (_, Some(false)) => Risk::Medium,
            _ => Risk::High,
        }
    }
}

/// The name that `pattern` would fit but for letter case or a slip or two.
fn near_miss<'a>(pattern: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let (typed, allowed) = (pattern.to_lowercase(), if pattern.len() < 7 { 1 } else { 2 });
    let slips = |name: &str| {
        if fits_in_any_case(pattern, name) { 0 } else { strsim::osa_distance(&typed, &name.to_lowercase()) }
    };
    let comparable = names.filter(|name| pattern.contains('*') || name.len().abs_diff(pattern.len()) <= allowed);
    comparable.map(|name| (slips(name), name)).min().filter(|(slips, _)| *slips <= allowed).map(|(_, name)| name)
}

fn fits_in_any_case(pattern: &str, name: &str) -> bool {
    fits(&pattern.to_uppercase(), &name.to_uppercase())
}

/// Only `*` is special, so every pattern is valid.
fn fits(pattern: &str, name: &str) -> bool {
    let pattern = WildcardBuilder::new(pattern.as_bytes()).without_one_metasymbol().without_escape().build();
    pattern.is_ok_and(|pattern| pattern.is_match(name.as_bytes()))
}
