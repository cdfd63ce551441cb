//! Single values: the revision and the settings.

use serde::Serialize;
use serde::de::DeserializeOwned;
use watchdesk_model::config::{AccountPolicy, Config, Masking};
use watchdesk_model::policy::GatePolicy;
use watchdesk_model::{Preferences, SavedView};

use crate::{Reader, Result, Writer};

/// Accounts' names are matched without regard to ASCII case.
fn preferences_key(account: &str) -> String {
    format!("preferences/{}", account.to_ascii_lowercase())
}

impl Reader<'_> {
    /// Moves whenever a list could look different.
    pub fn revision(&self) -> Result<u64> {
        self.number("SELECT value FROM meta WHERE key = 'revision'", [])
    }

    pub fn preferences(&self) -> Result<Preferences> {
        Ok(self.setting("preferences")?.unwrap_or_default())
    }

    /// An account's own, which it has on a server.
    pub fn preferences_of(&self, account: &str) -> Result<Preferences> {
        Ok(self.setting(&preferences_key(account))?.unwrap_or_default())
    }

    pub fn config(&self) -> Result<Config> {
        Ok(Config { gate: self.gate_policy()?, prices: self.price_rows()?, ..self.config_with_masking()? })
    }

    /// Read before anything is masked, so without the settings that are kept apart from it.
    pub fn masking(&self) -> Result<Masking> {
        Ok(self.config_with_masking()?.masking)
    }

    /// Read at every call of a session, so without the settings that are kept apart from it.
    pub fn account_policy(&self) -> Result<AccountPolicy> {
        Ok(self.setting::<Config>("config")?.unwrap_or_default().accounts)
    }

    fn config_with_masking(&self) -> Result<Config> {
        let mut config: Config = self.setting("config")?.unwrap_or_default();
        config.masking.visibility = self.visibility_rules()?;
        Ok(config)
    }

    pub fn saved_views(&self) -> Result<Vec<SavedView>> {
        Ok(self.setting("views")?.unwrap_or_default())
    }

    /// Kept apart from the other settings, which the gate need not parse before every call.
    pub fn gate_policy(&self) -> Result<GatePolicy> {
        let (deny_all, rules) = (self.setting("deny_all")?, self.setting("gate_rules")?);
        Ok(GatePolicy { deny_all: deny_all.or(Some(false)), rules: rules.unwrap_or_default() })
    }

    /// Whether the log may still hold text that has been masked since.
    pub fn log_is_stale(&self) -> Result<bool> {
        Ok(self.setting("stale_log")?.unwrap_or_default())
    }

    pub(crate) fn setting<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let text = self.first("SELECT value FROM meta WHERE key = ?1", [key], |row| row.get::<_, String>(0))?;
        Ok(text.map(|text| serde_json::from_str(&text)).transpose()?)
    }
}

impl Writer<'_> {
    pub fn set_preferences(&self, preferences: &Preferences) -> Result<()> {
        self.set("preferences", preferences)
    }

    pub fn set_preferences_of(&self, account: &str, preferences: &Preferences) -> Result<()> {
        self.set(&preferences_key(account), preferences)
    }

    pub(crate) fn delete_preferences_of(&self, account: &str) -> Result<()> {
        self.run("DELETE FROM meta WHERE key = ?1", [preferences_key(account)]).map(drop)
    }

    /// Leaves the gate's switch as it is.
    pub fn set_config(&self, config: &Config) -> Result<()> {
        self.set("gate_rules", &config.gate.rules)?;
        // The rules say who must approve.
        self.touch_requests()?;
        self.set_price_rows(&config.prices)?;
        let mut rest = Config { gate: GatePolicy::default(), prices: Vec::new(), ..config.clone() };
        self.set_visibility_rules(&std::mem::take(&mut rest.masking.visibility))?;
        self.set("config", &rest)
    }

    pub fn set_saved_views(&self, views: &[SavedView]) -> Result<()> {
        self.follow_views(views)?;
        self.set("views", &views)
    }

    pub fn set_deny_all(&self, on: bool) -> Result<()> {
        self.set("deny_all", &on)
    }

    pub fn set_log_stale(&self, stale: bool) -> Result<()> {
        self.set("stale_log", &stale)
    }

    pub(crate) fn touch(&self) -> Result<()> {
        self.run("UPDATE meta SET value = value + 1 WHERE key = 'revision'", []).map(drop)
    }

    pub(crate) fn set(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO meta VALUES (?1, ?2)", (key, serde_json::to_string(value)?)).map(drop)
    }
}
