//! The masking rules and other settings that need an admin once there is one.

use std::sync::Arc;

use watchdesk_model::audit::Action;
use watchdesk_model::config::{Config, Masking};
use watchdesk_model::spend::{self, Price};
use watchdesk_model::view::{DetectorInfo, Removal};
use watchdesk_model::{Execution, ExecutionId, Role, Timestamp};
use watchdesk_privacy::{Batch, Rules, detect};
use watchdesk_store::{Arrival, Merge, Reader, Writer};

use crate::access::PermissionCheck;
use crate::ingest::merge_and_seal;
use crate::{Console, Error, Result, SignedIn, deny_all, policy};

const LOCK_AFTER_SECONDS: std::ops::RangeInclusive<u32> = 1..=24 * 60 * 60;
/// Few enough that senders get their turn between two transactions.
const EXECUTIONS_AT_ONCE: u32 = 50;

pub fn detectors() -> Vec<DetectorInfo> {
    let info = |one: &detect::Detector| DetectorInfo { name: one.name, description: one.description, class: one.class };
    detect::DETECTORS.iter().map(info).collect()
}

pub fn config_from_toml(text: &str) -> Result<Config> {
    let text = text.trim_start_matches('\u{feff}');
    toml::from_str(text).map_err(|error| {
        // Its own message would quote the line, which may hold a value for the allow-list.
        let line =
            error.span().and_then(|span| text.get(..span.start)).map_or(1, |before| before.matches('\n').count() + 1);
        Error::Invalid(format!("line {line}: {}", detect::redact(error.message())))
    })
}

pub fn config_to_toml(config: &Config) -> Result<String> {
    let text = toml::to_string_pretty(config).map_err(|error| Error::Invalid(error.to_string()))?;
    // After `rules = []`, adding a `[[masking.rules]]` or `[[gate.rules]]` table would be an error.
    Ok(text.replace("\nrules = []\n", "\n").trim_start_matches("prices = []\n\n").to_owned())
}

fn compile(masking: &Masking) -> Result<Rules> {
    Rules::compile(masking).map_err(|error| Error::Invalid(error.to_string()))
}

fn check_prices(prices: &[Price]) -> Result<()> {
    if prices.iter().any(|price| !detect::find(&price.model).is_empty()) {
        return Err(Error::Invalid("a price's model is a protected value, and prices are stored in clear".to_owned()));
    }
    spend::fault_in(prices).map_or(Ok(()), |fault| Err(Error::Invalid(fault)))
}

/// What changed. A masking rule's own text stays out of the log.
pub(crate) fn changes(old: &Config, new: &Config) -> String {
    fn only_in<'a, T: PartialEq>(one: &'a [T], other: &'a [T]) -> Vec<&'a T> {
        one.iter().filter(|item| !other.contains(item)).collect()
    }
    let (was, now) = (&old.masking, &new.masking);
    let mut said = Vec::new();
    for (what, count) in [
        ("rules added", only_in(&now.rules, &was.rules).len()),
        ("rules removed", only_in(&was.rules, &now.rules).len()),
        ("values allowed", only_in(&now.allow, &was.allow).len()),
        ("values no longer allowed", only_in(&was.allow, &now.allow).len()),
    ] {
        said.extend((count > 0).then(|| format!("{what}: {count}")));
    }
    said.extend(
        only_in(&now.disabled_detectors, &was.disabled_detectors).iter().map(|name| format!("{name} detector off")),
    );
    said.extend(
        only_in(&was.disabled_detectors, &now.disabled_detectors).iter().map(|name| format!("{name} detector on")),
    );
    said.extend((old.accounts != new.accounts).then(|| format!("lock after {} s", new.accounts.lock_after_seconds)));
    let limit = |amount: u32, unit: &str| if amount == 0 { "off".to_owned() } else { format!("{amount} {unit}") };
    let (was, now) = (old.retention, new.retention);
    said.extend((was.max_age_days != now.max_age_days).then(|| format!("age limit {}", limit(now.max_age_days, "d"))));
    said.extend((was.max_size_mb != now.max_size_mb).then(|| format!("size limit {}", limit(now.max_size_mb, "MB"))));
    said.extend((old.prices != new.prices).then(|| "price table changed".to_owned()));
    let (was, now) = (&old.gate, &new.gate);
    for (what, rules) in [("removed", only_in(&was.rules, &now.rules)), ("added", only_in(&now.rules, &was.rules))] {
        said.extend(rules.into_iter().map(|rule| format!("gate rule {what}: {rule}")));
    }
    let switched = now.deny_all.filter(|on| *on != was.denies_all());
    said.extend(switched.map(|on| format!("deny_all = {on}")));
    if said.is_empty() { "no change".to_owned() } else { said.join("; ") }
}

fn configuring(by: Option<&SignedIn>, action: Action) -> PermissionCheck<'_> {
    PermissionCheck::new(by, Role::Admin, "changing the settings", action)
}

impl Console {
    pub fn config(&self) -> Result<Config> {
        Ok(self.0.store.read(|reader| reader.config())?)
    }

    /// The rules as `reader` sees them. Another process may have changed them.
    pub(crate) fn rules(&self, reader: &Reader) -> Result<Arc<(Masking, Rules)>> {
        let (masking, mut known) = (reader.config()?.masking, self.0.rules.lock());
        if known.0 != masking {
            *known = Arc::new((masking.clone(), compile(&masking)?));
        }
        Ok(known.clone())
    }

    /// With the allow-list as fingerprints.
    fn storable(&self, mut masking: Masking) -> Result<Masking> {
        for entry in masking.allow.iter_mut().filter(|entry| !entry.starts_with(Rules::FINGERPRINT)) {
            *entry = self.masker()?.allow_entry(entry);
        }
        Ok(masking)
    }

    /// Replaces the settings. They hold for what arrives from now on.
    pub fn apply_config(&self, by: Option<&SignedIn>, config: Config) -> Result<()> {
        if !LOCK_AFTER_SECONDS.contains(&config.accounts.lock_after_seconds) {
            let (least, most) = LOCK_AFTER_SECONDS.into_inner();
            return Err(Error::Invalid(format!("lock_after_seconds must be from {least} to {most}")));
        }
        let config = Config { masking: self.storable(config.masking)?, ..config };
        compile(&config.masking)?;
        policy::check(&config.gate.rules)?;
        check_prices(&config.prices)?;
        self.with_right_once_set_up(configuring(by, Action::ConfigApply), |writer, entry| {
            let actor = entry.actor.clone();
            writer.audit(entry.about(changes(&writer.config()?, &config)))?;
            config.gate.deny_all.map(|on| deny_all::switch(writer, &actor, on)).transpose()?;
            Ok(writer.set_config(&config)?)
        })
    }

    /// What `masking` would make of `text`, as marked text. Nothing is stored.
    pub fn try_rules(&self, masking: Masking, text: &str, source: Option<String>) -> Result<String> {
        // With an entry of the allow-list, anyone could test guesses against any fingerprint, unrecorded.
        let saved = self.config()?.masking.allow;
        let is_harmless = |entry: &String| !entry.starts_with(Rules::FINGERPRINT) || saved.contains(entry);
        let allow = masking.allow.iter().filter(|entry| is_harmless(entry)).cloned().collect();
        let rules = compile(&self.storable(Masking { allow, ..masking })?)?;
        let scope = if source.is_some() { rules.of(&source) } else { rules.everywhere() };
        Ok(self.masker()?.trial(text, &scope))
    }

    /// Applies the present rules to everything stored, and clears the files of the old text.
    /// `progress` gets the number of executions looked at.
    pub fn mask_stored(&self, by: Option<&SignedIn>, mut progress: impl FnMut(u64)) -> Result<Removal> {
        self.with_right_once_set_up(configuring(by, Action::MaskStored), |writer, entry| Ok(writer.audit(entry)?))?;
        let (masker, clearing) = (self.masker()?, self.put_off_clearing()?);
        let (mut last, mut seen, mut changed) = (None, 0, 0);
        loop {
            let mut ids = self.0.store.write(|writer| {
                let (rules, mut batch) = (self.rules(writer)?, masker.batch());
                let ids = writer.ids_after(last.as_ref(), EXECUTIONS_AT_ONCE)?;
                for id in &ids {
                    changed += u64::from(mask_one(writer, &mut batch, &rules.1, id)?);
                }
                Ok::<_, Error>(ids)
            })?;
            seen += ids.len() as u64;
            progress(seen);
            last = ids.pop();
            if last.is_none() {
                self.mask_stored_requests()?;
                self.mask_stored_starts()?;
                self.mask_stored_views()?;
                self.forget_protected_tools()?;
                drop(clearing);
                let removal = self.finish_removal(changed);
                self.catch_up_unless_engine();
                return Ok(removal);
            }
        }
    }
}

/// Whether the rules found anything.
fn mask_one(writer: &Writer, batch: &mut Batch, rules: &Rules, id: &ExecutionId) -> Result<bool> {
    let Some(stored) = writer.stored(id)? else { return Ok(false) };
    let name = stored.summary.source.clone();
    let whole = writer.whole(&writer.open_run(stored)?)?;
    // A trace's source is derived again; passing it would fix it for good.
    let whole = Execution { source: whole.source.clone().filter(|_| !whole.is_trace()), ..whole };
    let services = whole.steps.iter().filter_map(|step| step.span.as_ref()?.service.clone());
    let names: std::collections::HashSet<_> = services.chain([name.clone()]).collect();
    let masked = &mut batch.mask_stored(whole, &rules.of(&names));
    if !masked.has_masks() {
        return Ok(false);
    }
    let source = writer.is_fetched_source(&name)?.then_some(name.as_str());
    merge_and_seal(
        writer,
        batch,
        Arrival { id, source, merge: Merge::Replace, exported: false, masked, now: Timestamp::now() },
    )?;
    writer.note_remnants()?;
    Ok(true)
}
