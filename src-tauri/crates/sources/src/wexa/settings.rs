//! What a person can set on a Wexa source.

use url::Url;
use watchdesk_model::view::{Setting, SourceConfig};

use crate::{SourceError, http};

pub const CONSOLE: &str = "console_url";
const WORKSPACE: &str = "workspace";
const CALLS: &str = "calls_per_minute";
const LISTING: &str = "listing";
/// Wexa's limit for a project, which all its clients share.
const MOST_CALLS: usize = 120;

pub fn declared() -> Vec<Setting> {
    let optional = |key, label, placeholder, help| Setting { key, label, help, placeholder, required: false };
    vec![
        optional(
            CONSOLE,
            "Wexa's console",
            "https://fabric.wexa.ai",
            "Where a parked run's card leads. Needed only if the address above is the API's.",
        ),
        optional(WORKSPACE, "Workspace", "ws_…", "Sent as X-Wexa-Workspace, if your deployment asks for it."),
        optional(CALLS, "Calls a minute", "60", "Watchdesk's share of the 120 that Wexa allows a project."),
        optional(LISTING, "Listing", "auto", "auto tries the unverified list-executions. off reads only tracked runs."),
    ]
}

pub struct Settings {
    pub console: Option<String>,
    pub workspace: Option<String>,
    pub calls_per_minute: usize,
    pub tries_listing: bool,
}

impl Settings {
    pub fn read(config: &SourceConfig, address: &Url) -> Result<Self, SourceError> {
        let given = |key| config.settings.get(key).cloned();
        let console = given(CONSOLE).or_else(|| (!super::discovery::is_api(address)).then(|| address.to_string()));
        if console.as_deref().is_some_and(|console| http::origin(console).is_none()) {
            return Err(SourceError::settings(format!(
                "{CONSOLE} must start with http:// or https://, and hold no credentials, query or fragment."
            )));
        }
        let calls = given(CALLS).map_or(Some(MOST_CALLS / 2), |text| text.parse().ok());
        let calls_per_minute = calls.filter(|calls| (1..=MOST_CALLS).contains(calls)).ok_or_else(|| {
            SourceError::settings(format!("{CALLS} must be a whole number from 1 to Wexa's limit of {MOST_CALLS}."))
        })?;
        let tries_listing = match given(LISTING).map(|word| word.to_ascii_lowercase()).as_deref() {
            None | Some("auto") => true,
            Some("off") => false,
            Some(_) => return Err(SourceError::settings(format!("{LISTING} must be auto or off."))),
        };
        Ok(Self { console, workspace: given(WORKSPACE), calls_per_minute, tries_listing })
    }
}
