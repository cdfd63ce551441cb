//! The masking rules and other settings that need an admin once there is one.

pub(crate) mod alarm;
mod allowing;
pub(crate) mod app;
mod checking;
pub(crate) mod policy;
mod prices;
pub(crate) mod rules;
mod seen_tools;

use std::sync::Arc;

use watchdesk_model::Role;
use watchdesk_model::audit::Action;
use watchdesk_model::config::{Config, Masking};
use watchdesk_privacy::{Rules, detect};
use watchdesk_store::Store;

use crate::inbox::deny_all;
use crate::view::DetectorInfo;
use crate::{Caller, Error, Events, Inbox, Keys, MaskingRules, PermissionCheck, Result, Rights, Service};

/// The settings, and the gate's rules.
#[derive(Clone)]
pub struct Settings {
    pub(crate) store: Arc<Store>,
    pub(crate) events: Arc<Events>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) inbox: Arc<Inbox>,
}

impl Service for Settings {}

pub fn detectors() -> Vec<DetectorInfo> {
    let info = |one: &detect::Detector| DetectorInfo { name: one.name, description: one.description, class: one.class };
    detect::DETECTORS.iter().map(info).collect()
}

pub fn config_from_toml(text: &str) -> Result<Config> {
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
    Ok(text
        .replace("\nrules = []\n", "\n")
        .replace("\nvisibility = []\n", "\n")
        .trim_start_matches("prices = []\n\n")
        .to_owned())
}

pub(crate) fn compile(masking: &Masking) -> Result<Rules> {
    Rules::compile(masking).map_err(|error| Error::Invalid(error.to_string()))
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
        ("visibility rules added", only_in(&now.visibility, &was.visibility).len()),
        ("visibility rules removed", only_in(&was.visibility, &now.visibility).len()),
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

pub(crate) fn configuring(by: &Caller, action: Action) -> PermissionCheck<'_> {
    PermissionCheck::new(by, Role::Admin, "changing the settings", action)
}

impl Settings {
    pub fn config(&self) -> Result<Config> {
        Ok(self.store.read(|reader| reader.config())?)
    }

    /// Replaces the settings. They hold for what arrives from now on.
    pub fn apply_config(&self, by: &Caller, config: Config) -> Result<()> {
        let config = self.checked(config)?;
        self.rights.with_right_once_set_up(configuring(by, Action::ConfigApply), |writer, entry| {
            let actor = entry.actor.clone();
            writer.audit(entry.about(changes(&writer.config()?, &config)))?;
            config.gate.deny_all.map(|on| deny_all::switch(writer, &actor, on)).transpose()?;
            Ok(writer.set_config(&config)?)
        })
    }

    /// What `masking` would make of `text`, as marked text. Nothing is stored.
    pub fn try_rules(&self, masking: Masking, text: &str, source: Option<String>) -> Result<String> {
        let rules = compile(&self.for_trial(masking)?)?;
        let scope = if source.is_some() { rules.of(&source) } else { rules.everywhere() };
        Ok(self.keys.masker()?.trial(text, &scope))
    }
}
