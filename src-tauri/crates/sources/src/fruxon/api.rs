//! The routes below one workspace, and their paging.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use watchdesk_model::SourceConfig;

use super::wire::{Agent, Approval};
use super::{AGENTS, WORKSPACE};
use crate::SourceError;
use crate::http::{Http, found, is_segment};

/// The most that Fruxon gives.
pub const PAGE: usize = 100;
/// Calls in flight at once, as in Fruxon's own command line.
pub const AT_ONCE: usize = 6;
const MOST_PAGES: usize = 1000;
/// Fruxon's word for what is not a workflow.
const UNTYPED: &str = "agent";

pub type Query<'a> = &'a [(&'a str, String)];

pub struct Api {
    pub http: Http,
    pub workspace: String,
    /// Empty for all.
    chosen: Vec<String>,
    /// By agent, as they were last listed.
    types: Mutex<Option<HashMap<String, String>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    items: Option<Vec<Value>>,
    next_page_token: Option<String>,
}

pub struct Rows<T> {
    pub rows: Vec<T>,
    /// The list was left before its end.
    pub has_more: bool,
}

impl Api {
    pub fn new(http: Http, config: &SourceConfig) -> Result<Self, SourceError> {
        let setting = |key| config.settings.get(key).map_or("", |value| value.trim());
        let workspace = setting(WORKSPACE);
        if !is_segment(workspace) || workspace.contains(['/', ' ']) {
            return Err(SourceError::settings("workspace must be the workspace's slug alone, such as acme."));
        }
        let chosen = setting(AGENTS).split([',', ' ']).filter(|id| !id.is_empty()).map(str::to_owned).collect();
        Ok(Self {
            http: http.with_header("x-fruxon-actor", "watchdesk"),
            workspace: workspace.to_owned(),
            chosen,
            types: Mutex::default(),
        })
    }

    pub fn path<'a>(&'a self, below: &[&'a str]) -> Vec<&'a str> {
        [&["v1", "tenants", self.workspace.as_str()], below].concat()
    }

    pub fn reads(&self, agent: &str) -> bool {
        self.chosen.is_empty() || self.chosen.iter().any(|chosen| chosen == agent)
    }

    /// `None` if Fruxon has no such thing. A long trace is slow to come, and the lists show whether Fruxon is there.
    pub async fn one<T: From<Value>>(&self, below: &[&str]) -> Result<Option<T>, SourceError> {
        Ok(found(self.http.slow().get::<Value>(&self.path(below), &[]).await)?.map(|answer| answer.body.into()))
    }

    /// Reads pages until it has `enough`. Some deployments repeat a token, so that ends the list, as an empty page does.
    pub async fn pages<T: From<Value>>(
        &self,
        below: &[&str],
        query: Query<'_>,
        size: usize,
        enough: impl Fn(&[T]) -> bool,
    ) -> Result<Rows<T>, SourceError> {
        let (mut rows, mut seen, mut tokens, mut token) = (Vec::new(), HashSet::new(), HashSet::new(), None);
        for _ in 0..MOST_PAGES {
            let mut query = [query, &[("pageSize", size.to_string())]].concat();
            query.extend(token.map(|token| ("pageToken", token)));
            let page = self.http.get::<Envelope>(&self.path(below), &query).await?.body;
            let items = page.items.unwrap_or_default();
            token = page
                .next_page_token
                .filter(|next| !next.is_empty() && !items.is_empty() && tokens.insert(next.clone()));
            let is_new = |item: &Value| seen.insert(item.get("id").unwrap_or(item).to_string());
            rows.extend(items.into_iter().filter(is_new).map(T::from));
            if token.is_none() || enough(&rows) {
                return Ok(Rows { rows, has_more: token.is_some() });
            }
        }
        Err(SourceError::protocol(format!("One of Fruxon's lists goes on past {MOST_PAGES} pages.")))
    }

    pub async fn all<T: From<Value>>(&self, below: &[&str], query: Query<'_>) -> Result<Vec<T>, SourceError> {
        Ok(self.pages(below, query, PAGE, |_| false).await?.rows)
    }

    pub async fn agents(&self) -> Result<Vec<Agent>, SourceError> {
        let read = self.pages::<Agent>(&["agents"], &[], PAGE, |_| false).await.map_err(|error| match error.status {
            Some(404) => SourceError {
                message: format!("There is no workspace {:?} at this address (404). Check both.", self.workspace),
                ..error
            },
            _ => refused(error, "this workspace's agents. Check the workspace, and the scope agents:read"),
        });
        let mut agents = read?.rows;
        let typed =
            |agent: &Agent| Some((agent.id.clone(), agent.agent_type.as_ref().or(agent.kind.as_ref())?.to_lowercase()));
        *self.types.lock() = Some(agents.iter().filter_map(typed).collect());
        agents.retain(|agent| is_segment(&agent.id) && agent.deleted_at.is_none() && self.reads(&agent.id));
        Ok(agents)
    }

    /// Only the list of agents says. `None` if that cannot be read, since a run is worth showing without it.
    pub async fn agent_type(&self, agent: &str) -> Option<String> {
        if self.types.lock().is_none() {
            self.agents().await.ok()?;
        }
        Some(self.types.lock().as_ref()?.get(agent).map_or(UNTYPED, String::as_str).to_owned())
    }

    /// The chosen ids that are not among `agents`.
    pub fn missing(&self, agents: &[Agent]) -> Vec<&str> {
        self.chosen.iter().map(String::as_str).filter(|id| agents.iter().all(|agent| agent.id != *id)).collect()
    }

    /// The status is always sent, since Fruxon's docs and its SDK disagree on the default.
    pub async fn pending(&self, agent: Option<&str>) -> Result<Vec<Approval>, SourceError> {
        let mut query = vec![("status", "PENDING".to_owned())];
        query.extend(agent.map(|agent| ("agentId", agent.to_owned())));
        let all = self.all::<Approval>(&["pendingApprovals"], &query).await;
        let mut all = all.map_err(|error| refused(error, "the approvals"))?;
        all.retain(|approval| approval.status == "PENDING");
        Ok(all)
    }
}

/// Says what it was that a 403 refused.
pub fn refused(error: SourceError, what: &str) -> SourceError {
    match error.status {
        Some(403) => {
            SourceError { message: format!("Fruxon refused access (403): the token may not read {what}."), ..error }
        }
        _ => error,
    }
}

/// For what a run can be shown without.
pub fn unless_refused<T: Default>(read: Result<T, SourceError>, refused: impl FnOnce()) -> Result<T, SourceError> {
    match read {
        Err(error) if error.status == Some(403) => {
            refused();
            Ok(T::default())
        }
        read => read,
    }
}

/// Never for what waits for a person: a 404 does not show that it was settled.
pub fn empty_if_missing<T>(read: Result<Vec<T>, SourceError>) -> Result<Vec<T>, SourceError> {
    found(read).map(Option::unwrap_or_default)
}
