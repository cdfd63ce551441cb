//! The masked values that each model call was sent, and those that each step declares. A run's row compares them.

use std::collections::{BTreeSet, HashSet};

use watchdesk_model::config::VisibilityRule;
use watchdesk_model::exposure::{self, Declared, Exposure, ValueKey, ValueSets};
use watchdesk_model::query::Field;
use watchdesk_model::{Execution, Step, StepKind};
use watchdesk_privacy::DeclaredPlaces;

use crate::columns::Columns;
use crate::steps::SHORT_RUN;
use crate::sweeps::Reason;
use crate::{Error, Reader, Result, Run, Writer, parts, used};

const SPELLINGS: &str =
    "SELECT hex(fingerprint), likeness FROM sealed_values WHERE execution = ?1 AND likeness NOT NULL";

/// The visibility rules as one transaction sees them.
pub struct Visibility {
    rules: Vec<VisibilityRule>,
    places: DeclaredPlaces,
}

/// What a run's row says of its model calls.
#[derive(Default)]
pub struct Seen {
    pub kinds: BTreeSet<String>,
    pub leaks: u32,
}

impl Reader<'_> {
    fn visibility(&self) -> Result<&Visibility> {
        if let Some(known) = self.visibility.get() {
            return Ok(known);
        }
        let rules = self.visibility_rules()?;
        let places = DeclaredPlaces::compile(&rules).map_err(|error| Error::Damaged(error.to_string()))?;
        Ok(self.visibility.get_or_init(|| Visibility { rules, places }))
    }

    /// Kept apart from the other settings, since every arrival needs them.
    pub fn visibility_rules(&self) -> Result<Vec<VisibilityRule>> {
        Ok(self.setting("visibility_rules")?.unwrap_or_default())
    }

    fn declared_in(&self, key: i64, head: &Execution, source: &str) -> Result<Declared> {
        let Visibility { rules, places } = self.visibility()?;
        let sql = "SELECT declared FROM exposures WHERE part BETWEEN ?1 AND ?2 AND declared NOT NULL";
        let mut all: Vec<ValueSets> = self.all(sql, parts::range_of(key), |row| row.json(0))?;
        // All that a trace's head holds is borrowed from its steps.
        all.extend((!head.is_trace()).then(|| places.values_in(head, false)));
        let mut declared = Declared::new(&exposure::rules_for(rules, source), all);
        if declared.withholds_any() {
            declared.extend_to_spellings(
                &self.all(SPELLINGS, [key], |row| Ok((ValueKey::of_hex(&row.get::<_, String>(0)?), row.get(1)?)))?,
            );
        }
        Ok(declared)
    }

    pub fn declared(&self, run: &Run, head: &Execution) -> Result<Declared> {
        self.declared_in(run.stored.key, head, &run.stored.summary.source)
    }

    /// The id of each model call that was sent a masked value, with those values.
    pub fn seen_by_calls(&self, run: &Run) -> Result<Vec<(String, ValueSets)>> {
        let sql = "SELECT s.id, x.seen FROM exposures x JOIN steps s USING (part)
                   WHERE part BETWEEN ?1 AND ?2 AND x.kinds NOT NULL";
        self.all(sql, parts::range_of(run.stored.key), |row| Ok((row.get(0)?, row.json(1)?)))
    }

    /// The values themselves are read only in a run that withholds some.
    pub(crate) fn seen(&self, key: i64, head: &Execution, source: &str) -> Result<Seen> {
        let (range, mut seen) = (parts::range_of(key), Seen::default());
        self.each("SELECT kinds FROM exposures WHERE part BETWEEN ?1 AND ?2 AND kinds NOT NULL", range, |row| {
            seen.kinds.extend(row.get_ref(0)?.as_str()?.split(' ').map(str::to_owned));
            Ok(())
        })?;
        if seen.kinds.is_empty() {
            return Ok(seen);
        }
        let (declared, mut leaks) = (self.declared_in(key, head, source)?, HashSet::new());
        if declared.withholds_any() {
            self.each("SELECT seen FROM exposures WHERE part BETWEEN ?1 AND ?2 AND kinds NOT NULL", range, |row| {
                leaks.extend(declared.leaks_in(&row.json(0)?));
                Ok(())
            })?;
        }
        Ok(Seen { leaks: leaks.len() as u32, ..seen })
    }
}

impl Writer<'_> {
    /// Stores a step's payloads, and says whether that changed anything.
    pub(crate) fn put_step(&self, part: i64, step: &Step) -> Result<bool> {
        let changed = self.put_part(part, step)?;
        if changed {
            self.put_exposure(part, step)?;
            self.put_about(part, step)?;
        }
        Ok(changed)
    }

    /// Whether the step has an exposure, or had one.
    pub(crate) fn put_exposure(&self, part: i64, step: &Step) -> Result<bool> {
        let declared = self.visibility()?.places.values_in(step, step.kind == StepKind::Model);
        let exposure = Exposure { seen: exposure::seen_by(step), declared };
        if exposure == Exposure::default() {
            return Ok(self.run("DELETE FROM exposures WHERE part = ?1", [part])? > 0);
        }
        let json = |sets: &ValueSets| (!sets.is_empty()).then(|| serde_json::to_string(sets)).transpose();
        let kinds: Vec<_> = exposure.seen.keys().map(String::as_str).collect();
        let kinds = (!kinds.is_empty()).then(|| kinds.join(" "));
        let values = (part, kinds, json(&exposure.declared)?, json(&exposure.seen)?);
        self.run("INSERT OR REPLACE INTO exposures VALUES (?1, ?2, ?3, ?4)", values).map(|_| true)
    }

    /// Values are sealed after their run's row is derived, so a run in which two spellings could matter is derived again.
    pub(crate) fn compare_spellings_later(&self, key: i64) -> Result<()> {
        let has_rules = !self.visibility()?.rules.is_empty();
        let sql = "SELECT 1 FROM executions WHERE key = ?1 AND instr(used, ?2) AND (?3 OR visibility NOT NULL)
                   AND key NOT IN (SELECT execution FROM unsummarised)";
        let alike = "SELECT 1 FROM sealed_values WHERE execution = ?1 AND likeness NOT NULL
                     GROUP BY likeness HAVING min(fingerprint) <> max(fingerprint)";
        // In a long run, looking at each arrival would take quadratic time.
        if self.exists(sql, (key, used::start(Field::Saw), has_rules))?
            && (self.last_slot(key)? > SHORT_RUN || self.exists(alike, [key])?)
        {
            self.run("INSERT OR IGNORE INTO unsummarised VALUES (?1)", [key])?;
        }
        Ok(())
    }

    /// Also has the stored runs compared with them, behind the writer.
    pub(crate) fn set_visibility_rules(&self, rules: &[VisibilityRule]) -> Result<()> {
        let old = self.visibility_rules()?;
        let (added, removed) =
            (rules.iter().filter(|rule| !old.contains(rule)), old.iter().filter(|rule| !rules.contains(rule)));
        for (rule, has_places) in added.map(|rule| (rule, rule.kind.is_none())).chain(removed.map(|rule| (rule, false)))
        {
            self.start_sweep(&Reason::Visibility { source: rule.source.clone(), has_places })?;
        }
        self.set("visibility_rules", &rules)
    }
}
