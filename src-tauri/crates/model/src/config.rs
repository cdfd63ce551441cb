//! Settings that live in the database, so that changing them can need an admin and be audited.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::policy::GatePolicy;
use crate::prices::Price;
use crate::{Class, Treatment};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub accounts: AccountPolicy,
    pub gate: GatePolicy,
    pub masking: Masking,
    pub retention: Retention,
    pub prices: Vec<Price>,
}

/// What the engine removes by itself. Zero is no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    pub max_age_days: u32,
    pub max_size_mb: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct AccountPolicy {
    /// The window locks after this long without a key or a click.
    pub lock_after_seconds: u32,
}

impl Default for AccountPolicy {
    fn default() -> Self {
        Self { lock_after_seconds: 15 * 60 }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Masking {
    pub disabled_detectors: Vec<String>,
    /// False hits. A value given in clear is stored as `fingerprint:HEX`, followed by a harmless hint.
    pub allow: Vec<String>,
    pub rules: Vec<Rule>,
    pub visibility: Vec<VisibilityRule>,
}

/// Masks by exactly one of `key`, `path`, `pattern` and `value`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// The kind that its masks show: lower-case letters, digits and `_`.
    pub name: Option<String>,
    /// An object's key at any depth, ignoring letter case and separators. `*` stands for any letters.
    pub key: Option<String>,
    /// Relative to an execution or a step, such as `/input/customer/name`.
    pub path: Option<String>,
    /// A regular expression. If it has a group, only the first group that took part is masked.
    pub pattern: Option<String>,
    /// One text, as whole words. Given in clear, it is stored as `fingerprint:HEX LENGTH`.
    pub value: Option<String>,
    /// Null is `sensitive`.
    pub class: Option<Class>,
    /// Null applies to all sources.
    pub source: Option<String>,
}

/// Declares what a model may be sent of the values that exactly one of `kind`, `key` and `path` selects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct VisibilityRule {
    /// Null applies to all sources.
    pub source: Option<String>,
    /// What the values' masks show, such as `email`.
    pub kind: Option<String>,
    /// As in a masking rule.
    pub key: Option<String>,
    /// As in a masking rule.
    pub path: Option<String>,
    pub treatment: Treatment,
}

impl VisibilityRule {
    /// The masking rule for the same values, if it selects them by key or by path.
    pub fn masking_rule(&self) -> Rule {
        Rule { key: self.key.clone(), path: self.path.clone(), source: self.source.clone(), ..Rule::default() }
    }

    /// What it selects, such as `key card`.
    pub fn selector(&self) -> String {
        let given = [("kind", &self.kind), ("key", &self.key), ("path", &self.path)];
        given.into_iter().find_map(|(by, text)| Some(format!("{by} {}", text.as_ref()?))).unwrap_or_default()
    }
}
