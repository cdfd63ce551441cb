//! The servers and tools that gates have seen, against which rules are checked.

use std::collections::HashSet;

use watchdesk_model::policy::{GateRule, SeenServer};
use watchdesk_model::{Execution, Step};
use watchdesk_store::Reader;

use super::Settings;
use crate::Result;
use crate::settings::policy;
use crate::view::ServerTools;

impl Settings {
    pub fn gate_servers(&self) -> Result<Vec<ServerTools>> {
        self.store.read(|reader| {
            let policy = reader.gate_policy()?;
            let view = |seen: SeenServer| ServerTools {
                read_only: policy.unruled_read_only(&seen),
                tools: seen.tools.len() as u32,
                name: seen.name,
            };
            Ok(reader.seen_servers()?.into_iter().map(view).collect())
        })
    }

    /// For each rule, saved or not: a sentence if too few accounts could meet it, or if it fits nothing that a gate has seen.
    pub fn rule_warnings(&self, rules: &[GateRule]) -> Result<Vec<Option<String>>> {
        self.store.read(|reader| {
            let (seen, accounts) = (reader.seen_servers()?, reader.accounts()?);
            Ok(rules.iter().map(|rule| rule.shortage(&accounts).or_else(|| rule.warning(&seen))).collect())
        })
    }

    pub fn add_seen(&self, mut seen: SeenServer) -> Result<()> {
        self.store.write(|writer| {
            let unfit = self.unfit_names(writer, &seen)?;
            seen.tools.retain(|tool| !unfit.contains(&tool.name));
            Ok(writer.add_seen(&seen)?)
        })
    }

    /// For when the masking rules have changed.
    pub(crate) fn forget_protected_tools(&self) -> Result<()> {
        self.store.write(|writer| {
            for seen in writer.seen_servers()? {
                for name in self.unfit_names(writer, &seen)? {
                    writer.forget_seen_tool(&seen.name, &name)?;
                    writer.note_remnants()?;
                }
            }
            Ok(())
        })
    }

    /// The names that would be masked in a step, or that no rule could hold.
    fn unfit_names(&self, reader: &Reader, seen: &SeenServer) -> Result<HashSet<String>> {
        let names = || seen.tools.iter().map(|tool| &tool.name);
        let steps = names().map(|name| Step { name: name.clone(), ..Step::default() }).collect();
        let run = Execution { steps, ..Execution::default() };
        let masked = self.keys.masker()?.rehearse(run, &self.masking.rules(reader)?.1.of([&seen.name]));
        let unfit =
            names().zip(masked.steps).filter(|(name, step)| **name != step.name || policy::fault_in(name).is_some());
        Ok(unfit.map(|(name, _)| name.clone()).collect())
    }
}
