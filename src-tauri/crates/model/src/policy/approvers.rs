//! Who must approve a request. The same rules hold for every kind of request, and not only for a gate's.

use super::{GatePolicy, GateRule, fits};
use crate::{Account, Role, marked, names};

/// What the rules that fit a request ask for, together.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approvers {
    pub people: u8,
    /// The least role of each.
    pub role: Role,
    pub rules: Vec<GateRule>,
}

impl GatePolicy {
    /// The most that any fitting rule asks for, so that a narrower rule never lowers it. `None` if none asks anything.
    ///
    /// `servers` is `None` where the sender could choose the name, and then every server's rules hold. `tools` are in
    /// marked text. A question has none, and fits only `*`.
    pub fn approvers(&self, servers: Option<&[String]>, tools: &[&str]) -> Option<Approvers> {
        let holds = |rule: &&GateRule| {
            let any_fits = |pattern: &str, names: &[&str]| names.iter().any(|name| may_fit(pattern, name));
            rule.names_approvers()
                && servers.is_none_or(|servers| servers.iter().any(|server| may_fit(&rule.server, server)))
                && any_fits(&rule.tool, if tools.is_empty() { &[""] } else { tools })
        };
        Approvers::of(self.rules.iter().filter(holds).cloned().collect())
    }
}

impl GateRule {
    pub fn names_approvers(&self) -> bool {
        self.people.is_some_and(|people| people > 1) || self.role.is_some()
    }

    /// Says so if the accounts are too few for anything to be approved under it.
    pub fn shortage(&self, accounts: &[Account]) -> Option<String> {
        Approvers::of(Vec::from_iter(self.names_approvers().then(|| self.clone())))?.shortage(accounts)
    }
}

impl Approvers {
    fn of(rules: Vec<GateRule>) -> Option<Self> {
        let people = rules.iter().map(|rule| rule.people.unwrap_or(1)).max()?;
        Some(Self { people, role: rules.iter().filter_map(|rule| rule.role).max().unwrap_or(Role::Operator), rules })
    }

    /// As in "this needs two admins".
    pub fn in_words(&self) -> &'static str {
        match (self.people > 1, self.role) {
            (false, Role::Operator) => "a person with an account",
            (false, Role::Investigator) => "an investigator or admin",
            (false, Role::Admin) => "an admin",
            (true, Role::Operator) => "two people",
            (true, Role::Investigator) => "two investigators or admins",
            (true, Role::Admin) => "two admins",
        }
    }

    /// A sentence, if too few of `accounts` may approve.
    pub fn shortage(&self, accounts: &[Account]) -> Option<String> {
        let able = accounts.iter().filter(|account| account.role >= self.role).count();
        let there_are = if able == 0 { "no account qualifies" } else { "only one account qualifies" };
        (able < self.people.into()).then(|| {
            format!("It takes {}, and {there_are}. Nothing can be approved until there are enough.", self.in_words())
        })
    }
}

/// In any letter case, and with each mask standing for any text.
pub fn may_fit(pattern: &str, name: &str) -> bool {
    let pattern = names::fold(pattern);
    let Some((start, end)) = name.split_once(marked::OPEN).zip(name.rsplit_once(marked::CLOSE)) else {
        return fits(&pattern, &names::fold(name.trim()));
    };
    let (start, end) = (names::fold(start.0.trim_start()), names::fold(end.1.trim_end()));
    let (head, tail) = (pattern.split('*').next().unwrap_or_default(), pattern.rsplit('*').next().unwrap_or_default());
    (start.starts_with(head) || head.starts_with(&start)) && (end.ends_with(tail) || tail.ends_with(&end))
}
