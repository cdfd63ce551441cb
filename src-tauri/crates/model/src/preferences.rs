//! What a person has chosen about the window.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Sort, words};

words! {
    #[derive(Default)]
    Theme {
        #[default]
        System = "system",
        Light = "light",
        Dark = "dark",
    }
}

words! {
    Column {
        User = "user",
        Tags = "tags",
        Source = "source",
        Type = "type",
        Model = "model",
        Visibility = "visibility",
        Time = "time",
        Steps = "steps",
        Duration = "duration",
        Tokens = "tokens",
        Cost = "cost",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Preferences {
    /// An IANA name. Null follows the system.
    pub zone: Option<String>,
    pub theme: Theme,
    /// Closing the window leaves the engine running, where there is a tray to come back from.
    pub close_to_tray: bool,
    /// The list's columns. Null shows the usual ones.
    pub columns: Option<Vec<Column>>,
    /// More columns, each named as in a query: `meta.plan`, `score.helpful`.
    pub keyed_columns: Vec<String>,
    /// Where each divider was left, in percent.
    pub panes: BTreeMap<String, u8>,
    /// The kinds of gap in what senders send that the list no longer points out.
    pub dismissed_gaps: Vec<String>,
}

impl SavedView {
    /// Stays when the view is renamed.
    pub fn query_id(&self) -> crate::ExecutionId {
        crate::ExecutionId::of("query", &self.query)
    }
}

/// A list to come back to. Both texts are plain.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct SavedView {
    pub name: String,
    pub query: String,
    pub sort: Sort,
    pub ascending: bool,
    /// A desktop notification and the webhooks tell of new matches.
    pub notify: bool,
    /// Who saved it on a server. There, only they or an admin may change it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub owner: Option<String>,
}
