use std::borrow::Cow;

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use ts_rs::TS;

/// A moment, in microseconds since 1970. Written as RFC 3339 in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr, TS)]
#[ts(type = "string")]
pub struct Timestamp(i64);

#[derive(Debug, thiserror::Error)]
#[error("not an RFC 3339 time")]
pub struct TimeError;

impl Timestamp {
    /// The years 1 to 9999, which RFC 3339 can write.
    const RANGE: (i64, i64) = (-62_135_596_800_000_000, 253_402_300_799_999_999);

    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(Self::RANGE.0, Self::RANGE.1))
    }

    pub fn now() -> Self {
        Utc::now().into()
    }

    pub fn micros(self) -> i64 {
        self.0
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.0).unwrap_or_default()
    }

    pub fn plus(self, delta: TimeDelta) -> Self {
        let most = if delta < TimeDelta::zero() { i64::MIN } else { i64::MAX };
        Self::from_micros(self.0.saturating_add(delta.num_microseconds().unwrap_or(most)))
    }

    /// Clocks disagree, so an end before its start counts as no time.
    pub fn micros_since(self, start: Self) -> i64 {
        (self.0 - start.0).max(0)
    }
}

impl<Zone: chrono::TimeZone> From<DateTime<Zone>> for Timestamp {
    fn from(time: DateTime<Zone>) -> Self {
        Self::from_micros(time.timestamp_micros())
    }
}

impl std::str::FromStr for Timestamp {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        DateTime::parse_from_rfc3339(text).map(Self::from).map_err(|_| TimeError)
    }
}

impl std::fmt::Display for Timestamp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl JsonSchema for Timestamp {
    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": "RFC 3339, or Unix seconds or milliseconds.", "type": ["string", "number"]})
    }
}
