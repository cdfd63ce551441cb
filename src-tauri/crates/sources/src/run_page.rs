//! The address of a run's page in its platform's own console.

use url::Url;
use url::form_urlencoded::byte_serialize;
use watchdesk_model::source::{Setting, SourceConfig};

use crate::SourceError;

const KEY: &str = "run_url";

pub const SETTING: Setting = Setting {
    key: KEY,
    label: "Address of a run",
    help: "Its page on the platform, with {id} and {agent} where they belong.",
    placeholder: "https://console.example.com/runs/{id}",
    required: false,
};

pub fn check(config: &SourceConfig) -> Result<(), SourceError> {
    if config.settings.contains_key(KEY) && address(config, None, "id", Some("agent")).is_none() {
        let message = format!("{KEY} must be an http or https address, whose only braces are {{id}} and {{agent}}.");
        return Err(SourceError::settings(message));
    }
    Ok(())
}

/// From the source's own template, or else its platform's. A template may also name a setting.
pub fn address(config: &SourceConfig, usual: Option<&str>, id: &str, agent: Option<&str>) -> Option<String> {
    let mut stretches = config.settings.get(KEY).map(String::as_str).or(usual)?.split('{');
    let mut filled = stretches.next()?.to_owned();
    for stretch in stretches {
        let (name, after) = stretch.split_once('}')?;
        let value = match name {
            "id" => id,
            "agent" => agent?,
            setting => config.settings.get(setting)?,
        };
        // A plus sign is a space only in a query.
        filled += &(byte_serialize(value.as_bytes()).collect::<String>().replace('+', "%20") + after);
    }
    Url::parse(&filled).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}
