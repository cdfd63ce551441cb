//! Checks settings, and takes out the values that they were given in clear.

use watchdesk_model::config::{Config, Masking};
use watchdesk_model::prices::{self, Price};
use watchdesk_privacy::{Rules, detect};

use super::{Settings, compile, policy};
use crate::{Error, Result};

const LOCK_AFTER_SECONDS: std::ops::RangeInclusive<u32> = 1..=24 * 60 * 60;

fn check_prices(prices: &[Price]) -> Result<()> {
    if prices.iter().any(|price| !detect::is_harmless_name(&price.model)) {
        return Err(Error::Invalid("a price's model is a protected value, and prices are stored in clear".to_owned()));
    }
    prices::fault_in(prices).map_or(Ok(()), |fault| Err(Error::Invalid(fault)))
}

fn is_fingerprint(entry: &str) -> bool {
    entry.starts_with(Rules::FINGERPRINT)
}

impl Settings {
    /// The settings as they may be stored.
    pub(crate) fn checked(&self, config: Config) -> Result<Config> {
        if !LOCK_AFTER_SECONDS.contains(&config.accounts.lock_after_seconds) {
            let (least, most) = LOCK_AFTER_SECONDS.into_inner();
            return Err(Error::Invalid(format!("lock_after_seconds must be from {least} to {most}")));
        }
        let config = Config { masking: self.storable(config.masking)?, ..config };
        compile(&config.masking)?;
        policy::check(&config.gate.rules)?;
        check_prices(&config.prices)?;
        Ok(config)
    }

    /// With the allow-list and the rules' values as fingerprints.
    pub(crate) fn storable(&self, mut masking: Masking) -> Result<Masking> {
        for entry in masking.allow.iter_mut().filter(|entry| !is_fingerprint(entry)) {
            *entry = self.keys.masker()?.allow_entry(entry);
        }
        let values = masking.rules.iter_mut().filter_map(|rule| rule.value.as_mut());
        for value in values.filter(|value| !is_fingerprint(value)) {
            *value = self.keys.masker()?.value_entry(value);
        }
        Ok(masking)
    }

    /// What anybody may try on text of their own. A rule's saved text would confirm the right one of many guesses.
    pub(crate) fn for_trial(&self, mut masking: Masking) -> Result<Masking> {
        let saved_texts = masking.rules.iter_mut().filter_map(|rule| rule.value.as_mut());
        // The rule stays, since a visibility rule may name its kind.
        let of_nothing = format!("{}{} 3", Rules::FINGERPRINT, "0".repeat(32));
        saved_texts.filter(|value| is_fingerprint(value)).for_each(|value| value.clone_from(&of_nothing));
        self.storable(self.with_saved_allowances(masking)?)
    }

    fn with_saved_allowances(&self, mut masking: Masking) -> Result<Masking> {
        let saved = self.config()?.masking.allow;
        masking.allow.retain(|entry| !is_fingerprint(entry) || saved.contains(entry));
        Ok(masking)
    }

    /// What anybody may try on stored data. With a fingerprint of their own choice they could test guesses against it, unrecorded.
    pub(crate) fn harmless(&self, masking: Masking) -> Result<Masking> {
        let (saved, masking) = (self.config()?.masking, self.with_saved_allowances(masking)?);
        let is_unsaved = |value: &String| saved.rules.iter().all(|rule| rule.value.as_ref() != Some(value));
        let mut values = masking.rules.iter().map(|rule| rule.value.as_ref());
        match values.position(|value| value.is_some_and(|value| is_fingerprint(value) && is_unsaved(value))) {
            Some(at) => Err(Error::Invalid(format!(
                "rule {}: a fingerprint can be tried only once it is saved; give the value itself",
                at + 1
            ))),
            None => Ok(masking),
        }
    }
}
