//! How often a source may be called, and how long it may take to answer.

use std::time::Duration;

use watchdesk_model::source::{Setting, SourceConfig};

use crate::SourceError;
use crate::budget::Budget;

const CALLS: &str = "calls_per_minute";
const TIMEOUT: &str = "timeout_s";
const LONGEST_TIMEOUT_S: u32 = 3600;

/// A platform's defaults, as a person would type them.
pub(crate) struct Limits {
    pub calls_per_minute: &'static str,
    /// The most that can be set: the platform's own limit, where it publishes one.
    pub most_calls_per_minute: u32,
    pub timeout_s: &'static str,
}

impl Limits {
    /// For a server that its users run themselves.
    pub const SELF_HOSTED: Self = Self { calls_per_minute: "2400", most_calls_per_minute: 60_000, timeout_s: "120" };

    pub fn settings(&self) -> [Setting; 2] {
        [
            Setting {
                key: CALLS,
                label: "Calls a minute",
                help: "The most that sync sends in any minute. Decisions and starts count, but never wait.",
                placeholder: self.calls_per_minute,
                required: false,
            },
            Setting {
                key: TIMEOUT,
                label: "Time-out",
                help: "How many seconds to wait for the answer to a decision or a start.",
                placeholder: self.timeout_s,
                required: false,
            },
        ]
    }

    pub fn budget(&self, config: &SourceConfig) -> Result<Budget, SourceError> {
        let per_minute = number(config, CALLS, self.calls_per_minute, self.most_calls_per_minute)?;
        Ok(Budget::shared(config, per_minute))
    }

    pub fn timeout(&self, config: &SourceConfig) -> Result<Duration, SourceError> {
        Ok(Duration::from_secs(number(config, TIMEOUT, self.timeout_s, LONGEST_TIMEOUT_S)?.into()))
    }
}

fn number(config: &SourceConfig, key: &str, default: &str, most: u32) -> Result<u32, SourceError> {
    let given = config.settings.get(key).map_or(default, String::as_str).parse().ok();
    let unfit = || SourceError::settings(format!("{key} must be a whole number from 1 to {most}."));
    given.filter(|number| (1..=most).contains(number)).ok_or_else(unfit)
}
