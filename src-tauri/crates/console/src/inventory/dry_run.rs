//! What some settings would mask in the stored executions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use watchdesk_model::config::{Config, Masking, Rule};
use watchdesk_model::marked::PLAIN_KIND;
use watchdesk_model::{PathPattern, Treatment};

use super::counting::Runs;
use super::remasked::{Content, Remasked};
use super::{Inventory, Scan};
use crate::settings::{changes, compile};
use crate::view::{DryRun, MaskCount, MaskedRun};
use crate::{Caller, Result};

/// A rule under a kind of its own, so that each mask says which rule made it.
struct Tagged {
    title: String,
    rule: Rule,
    path: Option<PathPattern>,
}

fn tagged(masking: &Masking) -> Vec<Tagged> {
    let titled = |(at, rule): (usize, &Rule)| {
        let given = [("key", &rule.key), ("path", &rule.path), ("pattern", &rule.pattern)];
        let selector = given.into_iter().find_map(|(by, text)| Some(format!("{by} {}", text.as_ref()?)));
        (format!("rule {}: {}", at + 1, selector.as_deref().unwrap_or("one value")), rule.clone())
    };
    let masking_too = masking.visibility.iter().enumerate();
    let masking_too = masking_too
        .filter(|(_, rule)| rule.kind.is_none() && rule.treatment != Treatment::Raw)
        .map(|(at, rule)| (format!("visibility rule {}: {}", at + 1, rule.selector()), rule.masking_rule()));
    let tag = |(at, (title, rule)): (usize, (String, Rule))| Tagged {
        title,
        path: rule.path.as_deref().and_then(|path| PathPattern::parse(path).ok()),
        rule: Rule { name: Some(format!("rule_{at}")), ..rule },
    };
    masking.rules.iter().enumerate().map(titled).chain(masking_too).enumerate().map(tag).collect()
}

/// The kind and the field of each mask that the rules add.
fn added(run: Remasked, rules: &[Tagged]) -> Vec<(String, String)> {
    let (mut all, mut found_by) = (Vec::new(), HashMap::<String, String>::new());
    run.each(|_, place, content| {
        let Content::Added(mask) = content else { return };
        // A path into JSON text gives its masks no kind.
        let covers = |one: &&Tagged| one.path.as_ref().is_some_and(|path| path.covers(place.path()));
        if let Some(Tagged { rule, .. }) = rules.iter().find(covers).filter(|_| mask.kind == PLAIN_KIND) {
            found_by.extend(rule.name.clone().map(|name| (mask.fingerprint.clone(), name)));
        }
        all.push((mask.clone(), place.field().to_string()));
    });
    all.into_iter()
        .map(|(mask, field)| (found_by.get(&mask.fingerprint).cloned().unwrap_or(mask.kind), field))
        .collect()
}

type Counts = BTreeMap<String, (u64, Runs)>;

fn largest_first(counts: Counts, name: impl Fn(String) -> String) -> Vec<MaskCount> {
    let count = |(key, (values, runs)): (String, (u64, Runs))| MaskCount { name: name(key), values, runs: runs.count };
    let mut all: Vec<_> = counts.into_iter().map(count).collect();
    all.sort_by_key(|one| Reverse(one.values));
    all
}

impl Inventory {
    /// Needs no role: it counts only what anyone can read.
    pub fn dry_run(&self, by: &Caller, config: Config, scan: &Scan) -> Result<DryRun> {
        let given = Config { masking: self.settings.harmless(config.masking)?, ..config };
        let config = self.settings.checked(given.clone())?;
        let rules = tagged(&config.masking);
        let masking = Masking {
            rules: rules.iter().map(|one| one.rule.clone()).collect(),
            visibility: Vec::new(),
            ..config.masking.clone()
        };
        let (mut by_kind, mut by_field, mut by_run) = (Counts::new(), Counts::new(), Vec::<MaskedRun>::new());
        let coverage = self.scan(by, scan, &compile(&masking)?, |run| {
            let (id, agent) = (run.id.clone(), run.agent.clone());
            let added = added(run, &rules);
            let values = added.len() as u64 + by_run.pop_if(|last| last.id == id).map_or(0, |last| last.values);
            by_run.extend((values > 0).then_some(MaskedRun { id, agent, values }));
            for (kind, field) in added {
                for (values, runs) in [by_kind.entry(kind).or_default(), by_field.entry(field).or_default()] {
                    *values += 1;
                    runs.add(by_run.len() as u64);
                }
            }
        })?;
        let of_rule = |Tagged { title, rule, .. }| {
            let (values, runs) = rule.name.and_then(|kind| by_kind.remove(&kind)).unwrap_or_default();
            MaskCount { name: title, values, runs: runs.count }
        };
        let mut by_rule: Vec<_> = rules.into_iter().map(of_rule).collect();
        let detector =
            |kind: String| if kind == PLAIN_KIND { "other values".to_owned() } else { format!("detector {kind}") };
        by_rule.extend(largest_first(by_kind, detector));
        Ok(DryRun {
            // As given: comparing fingerprints would say whether a value in clear is the one that is saved.
            changes: changes(&self.settings.config()?, &given),
            coverage,
            values: by_run.iter().map(|run| run.values).sum(),
            by_rule,
            by_field: largest_first(by_field, |field| field),
            by_run,
        })
    }
}
