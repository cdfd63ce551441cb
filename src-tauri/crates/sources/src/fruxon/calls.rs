//! Fruxon as a source.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::api::Api;
use super::control::Unconfirmed;
use super::known::Known;
use super::listing::Shelf;
use crate::{Fetch, Fetched, Page, SourceError, SourceRequests};

/// An idle pass costs two requests for each agent, and Fruxon does not publish its rate limit.
const PAUSE_PER_AGENT: Duration = Duration::from_millis(500);
const PAUSES: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(30));

pub struct Fruxon {
    pub(super) api: Api,
    pub(super) known: Known,
    pub(super) agent_count: AtomicUsize,
    pub(super) unconfirmed: Mutex<Option<Unconfirmed>>,
    /// The pending approvals whose runs have been found.
    pub(super) with_runs: Mutex<HashSet<String>>,
}

impl Fruxon {
    pub fn new(api: Api) -> Self {
        let (known, agent_count, unconfirmed, with_runs) = Default::default();
        Self { api, known, agent_count, unconfirmed, with_runs }
    }
}

#[async_trait]
impl Fetch for Fruxon {
    async fn check(&self) -> Result<String, SourceError> {
        let agents = self.api.agents().await?;
        if let missing @ [_, ..] = self.api.missing(&agents).as_slice() {
            return Err(SourceError::settings(format!(
                "The token sees no agent with the id {}.",
                missing.join(" or ")
            )));
        }
        if let Some(first) = agents.first() {
            self.records(&Shelf { agent: first.id.clone(), is_test: false }, &[], 1, |_| true).await?;
        }
        Ok(match agents.len() {
            0 => "Connected. The token sees no agents in this workspace.".to_owned(),
            1 => "Connected. 1 agent will be read.".to_owned(),
            count => format!("Connected. {count} agents will be read."),
        })
    }

    async fn list(&self, page: Option<&str>) -> Result<Page, SourceError> {
        self.newest(page).await
    }

    async fn list_parked(&self, _page: Option<&str>) -> Result<Page, SourceError> {
        self.unfinished().await
    }

    async fn fetch(&self, id: &str) -> Result<Option<Fetched>, SourceError> {
        Ok(self.snapshot(id).await?.as_ref().map(super::fetched))
    }

    async fn source_requests(&self) -> Result<SourceRequests, SourceError> {
        self.waiting_alone().await
    }

    fn pause(&self) -> Duration {
        (PAUSE_PER_AGENT * self.agent_count.load(Ordering::Relaxed) as u32).clamp(PAUSES.0, PAUSES.1)
    }
}
