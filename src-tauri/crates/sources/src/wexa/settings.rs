//! What a person can set on a Wexa source.

use url::Url;
use watchdesk_model::source::{Setting, SourceConfig};

use crate::{SourceError, http};

pub const CONSOLE: &str = "console_url";
const WORKSPACE: &str = "workspace";
const LISTING: &str = "listing";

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
        optional(LISTING, "Listing", "auto", "auto tries the unverified list-executions. off reads only tracked runs."),
    ]
}

pub struct Settings {
    pub console: Option<String>,
    pub workspace: Option<String>,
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
        let tries_listing = match given(LISTING).map(|word| word.to_ascii_lowercase()).as_deref() {
            None | Some("auto") => true,
            Some("off") => false,
            Some(_) => return Err(SourceError::settings(format!("{LISTING} must be auto or off."))),
        };
        Ok(Self { console, workspace: given(WORKSPACE), tries_listing })
    }
}
