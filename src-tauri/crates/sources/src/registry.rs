//! The platforms that can be fetched from.

use secrecy::SecretString;
use serde_json::Value;
use watchdesk_model::{Ability, SourceConfig, SourceKind};

use crate::budget::Budget;
use crate::connected::Connector;
use crate::http::{self, Http, Network};
use crate::limits::Limits;
use crate::{Source, SourceError, a2a, fruxon, langgraph, mapped, run_page, wexa};

const PLATFORMS: &[Platform] =
    &[langgraph::PLATFORM, a2a::PLATFORM, fruxon::PLATFORM, wexa::PLATFORM, mapped::PLATFORM];

type Connected = Result<Source, SourceError>;

pub(crate) struct Platform {
    /// Its own settings only: those of the HTTP client are added here.
    pub kind: fn(Vec<Ability>) -> SourceKind,
    /// The header that carries the token unless `auth_header` names another.
    pub auth_header: &'static str,
    /// The template of a run's address, where the platform publishes one.
    pub run_page: Option<&'static str>,
    pub limits: Limits,
    pub connector: fn() -> Connector,
}

impl Platform {
    fn own_kind(&self) -> SourceKind {
        (self.kind)((self.connector)().abilities)
    }

    fn described(&self) -> SourceKind {
        let mut kind = self.own_kind();
        kind.settings.extend(self.limits.settings());
        kind.settings.extend(http::settings(self.auth_header));
        kind.settings.push(run_page::SETTING);
        kind
    }
}

pub fn kinds() -> Vec<SourceKind> {
    PLATFORMS.iter().map(Platform::described).collect()
}

/// What this one source can do, which may be less than its kind can.
pub fn abilities(config: &SourceConfig) -> Vec<Ability> {
    declared(config).0
}

/// What this one source was checked against.
pub fn verified(config: &SourceConfig) -> String {
    declared(config).1
}

fn declared(config: &SourceConfig) -> (Vec<Ability>, String) {
    let kind = || kinds().into_iter().find(|kind| kind.kind == config.kind);
    mapped::declared(config)
        .or_else(|| kind().map(|kind| (kind.abilities, kind.verified.to_owned())))
        .unwrap_or_default()
}

/// A run's page in its platform's own console.
pub fn run_page(config: &SourceConfig, id: &str, agent: Option<&str>) -> Option<String> {
    run_page::address(config, platform_of(config)?.run_page, id, agent)
}

/// The budget that all calls to this source share. `None` if its settings cannot be used.
pub fn budget(config: &SourceConfig) -> Option<Budget> {
    platform_of(config)?.limits.budget(config).ok()
}

fn platform_of(config: &SourceConfig) -> Option<&'static Platform> {
    PLATFORMS.iter().find(|platform| platform.own_kind().kind == config.kind)
}

/// Whether a setting's value is a file's path.
pub fn names_file(key: &str, value: &str) -> bool {
    key == http::CA_FILE || mapped::names_file(key, value)
}

/// Checks the configuration and prepares the calls. Nothing is sent yet, but certificates are read from disk.
pub fn connect(config: &SourceConfig, token: Option<&SecretString>, network: &Network) -> Connected {
    let platform = platform_of(config).ok_or_else(|| {
        let known: Vec<_> = kinds().iter().map(|kind| kind.kind).collect();
        SourceError::settings(format!(
            "There is no source kind {:?}. The kinds are: {}.",
            config.kind,
            known.join(", ")
        ))
    })?;
    check_settings(config, &platform.described())?;
    run_page::check(config)?;
    let (timeout, budget) = (platform.limits.timeout(config)?, Some(platform.limits.budget(config)?));
    let network = Network { timeout, budget, ..network.clone() };
    let Connector { connect, .. } = (platform.connector)();
    connect(Http::new(config, token, platform.auth_header, &network)?, config)
}

fn check_settings(config: &SourceConfig, kind: &SourceKind) -> Result<(), SourceError> {
    let keys: Vec<_> = kind.settings.iter().map(|setting| setting.key).collect();
    if let Some(key) = config.settings.keys().find(|key| !keys.contains(&key.as_str())) {
        let message = format!("A {} source has no setting {key:?}. Its settings are: {}.", kind.label, keys.join(", "));
        return Err(SourceError::settings(message));
    }
    match kind.settings.iter().find(|setting| setting.required && !config.settings.contains_key(setting.key)) {
        Some(setting) => {
            Err(SourceError::settings(format!("A {} source needs the setting {}.", kind.label, setting.key)))
        }
        None => Ok(()),
    }
}

/// A part of an output that some platform takes back as a file.
pub struct Artefact<'a> {
    pub label: &'static str,
    pub file_name: &'static str,
    pub content: &'a Value,
}

/// It goes by shape alone, so that an imported run has it too.
pub fn artefact(output: &Value) -> Option<Artefact<'_>> {
    let content = wexa::manifest(output)?;
    Some(Artefact { label: "process-flow manifest", file_name: "manifest.json", content })
}
