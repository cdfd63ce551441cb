//! The mapped source.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use watchdesk_model::request::{Ask, Decision};
use watchdesk_model::{Execution, Match, SourceConfig, Timestamp};

use super::caller::{Caller, tool_failed};
use super::runs::Seen;
use super::{Result, misfit};
use crate::http::{Failed, Http};
use crate::mapped::reading::{self, Waiting, waits_elsewhere};
use crate::mapped::syntax::{Mapping, Values};
use crate::mapped::{AGENTS, file};
use crate::starting::{Agent, NewRun, Started, Watcher};
use crate::{
    Asks, Cancel, Decide, Delivery, Fetch, Fetched, Listed, Page, Preview, PreviewMapping, SourceError, SourceRequests,
    Start,
};

pub struct Mapped {
    http: Http,
    config: SourceConfig,
    reading: Mutex<Arc<Reading>>,
}

/// The source as one version of its mapping sees it.
pub struct Reading {
    text: String,
    pub mapping: Mapping,
    pub caller: Caller,
    pub named_agents: Vec<String>,
    pub seen: Mutex<Seen>,
    /// The runs that had a request when the source's whole list was last read.
    pub asking: Mutex<Option<HashSet<String>>>,
    /// Those of them that the source is known to have.
    pub found: Mutex<HashSet<String>>,
    /// The last re-read: its run, and what that waits for.
    pub reread: Mutex<(String, Vec<Waiting>)>,
}

impl Mapped {
    pub fn new(http: Http, config: &SourceConfig) -> Result<Self> {
        let reading = Reading::new(&http, config, file::text_of(config)?)?;
        Ok(Self { http, config: config.clone(), reading: Mutex::new(Arc::new(reading)) })
    }

    fn now(&self) -> Arc<Reading> {
        self.reading.lock().clone()
    }
}

impl Reading {
    fn new(http: &Http, config: &SourceConfig, text: String) -> Result<Self> {
        let mapping = file::parse(&text)?;
        let named = config.settings.get(AGENTS).into_iter().flat_map(|all| all.split(',')).map(str::trim);
        let named_agents: Vec<_> = named.filter(|id| !id.is_empty()).map(str::to_owned).collect();
        if mapping.calls().is_empty() {
            return Err(SourceError::settings("This mapping declares no calls, so it serves only `import --mapping`."));
        }
        if mapping.lists_by_agent() && mapping.agents.is_none() && named_agents.is_empty() {
            return Err(SourceError::settings(
                "This mapping lists runs agent by agent. Name the agents in the setting `agents` (under More settings).",
            ));
        }
        let (seen, asking, found, reread) = Default::default();
        Ok(Self { text, mapping, caller: Caller::new(http.clone()), named_agents, seen, asking, found, reread })
    }

    async fn run(&self, id: &str) -> Result<Option<(Execution, Vec<Waiting>)>> {
        let Some(record) = self.record(id).await? else { return Ok(None) };
        let mut run = reading::execution(&self.mapping, &record).map_err(|refused| misfit(None, refused.cause))?;
        if run.id != id {
            return Err(misfit(None, "its `id` in [execution] is not the one that it was read by"));
        }
        run.updated_at = run.updated_at.or(self.stamp(id));
        let waiting = self.waiting_in(id, &record, run.status.is_finished()).await?;
        Ok(Some((run, waiting)))
    }

    async fn parked(&self) -> Result<BTreeSet<String>> {
        self.forget_walk();
        let mut ids: BTreeSet<_> = self.all_waiting().await?.iter().filter_map(Waiting::run).collect();
        if let Some(listing) = &self.mapping.parked {
            let items = self.caller.all(&self.mapping.words, listing, &Values::default()).await?;
            ids.extend(items.into_iter().map(|item| item.id));
        } else if self.mapping.levels.last().is_some_and(|level| level.listing.has("status")) {
            ids.extend(self.walk().await?.iter().filter(|row| row.is_parked).map(|row| row.id.clone()));
        }
        Ok(ids)
    }
}

#[async_trait]
impl Fetch for Mapped {
    async fn check(&self) -> Result<String> {
        let Preview { parts, problem, .. } = self.now().preview(None).await;
        problem.map_or(Ok(()), Err)?;
        let rows: Vec<_> = parts.iter().flat_map(|part| &part.rows).collect();
        let unmatched = rows.iter().filter(|row| row.state != Match::Matched).map(|row| row.line.to_string());
        Ok(match unmatched.collect::<Vec<_>>() {
            _ if rows.is_empty() => "The mapping is valid. It lists nothing, so no call was made.".to_owned(),
            lines if lines.is_empty() => "Every line of the mapping that could be tried matched.".to_owned(),
            lines => format!("These lines of the mapping did not match its first answers: {}.", lines.join(", ")),
        })
    }

    /// Each pass begins here, so this is where an edited mapping takes effect.
    async fn lists(&self) -> Result<bool> {
        let text = file::text_of(&self.config)?;
        if text != self.now().text {
            *self.reading.lock() = Arc::new(Reading::new(&self.http, &self.config, text)?);
        }
        let mapping = &self.now().mapping;
        let finds_runs = mapping.requests.iter().any(|one| !one.is_per_run() && one.listing.has("execution"));
        Ok(!mapping.levels.is_empty() || mapping.parked.is_some() || finds_runs)
    }

    async fn list(&self, page: Option<&str>) -> Result<Page> {
        self.now().list(page).await
    }

    /// Each counts as changed, because a request may change while its run's time does not.
    async fn list_parked(&self, _page: Option<&str>) -> Result<Page> {
        let runs = self.now().parked().await?.into_iter().map(|id| Listed { id, updated_at: Timestamp::now() });
        Ok(Page { runs: runs.collect(), next: None })
    }

    async fn fetch(&self, id: &str) -> Result<Option<Fetched>> {
        let reading = self.now();
        Ok(reading.run(id).await?.map(|(execution, waiting)| {
            let asks = waiting.into_iter().map(|one| one.ask).chain(waits_elsewhere(&reading.mapping, &execution));
            Fetched { asks: Some(asks.collect()), execution }
        }))
    }

    async fn asks(&self, id: &str) -> Result<Asks> {
        let reading = self.now();
        reading.forget_walk();
        reading.asking.lock().take();
        let (run, waiting) = reading.run(id).await?.ok_or_else(SourceError::run_not_found)?;
        Ok(Some(reading.remember(id, waiting).into_iter().chain(waits_elsewhere(&reading.mapping, &run)).collect()))
    }

    async fn source_requests(&self) -> Result<SourceRequests> {
        self.now().source_requests().await
    }

    fn pause(&self) -> Duration {
        self.now().pause()
    }
}

#[async_trait]
impl Decide for Mapped {
    async fn send(&self, id: &str, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<(), Failed> {
        self.now().send(id, ask, decision, decision_id).await
    }

    async fn delivery(&self, id: &str, key: &str, decision_id: &str) -> Result<Delivery> {
        self.now().delivery(id, key, decision_id).await
    }
}

#[async_trait]
impl Cancel for Mapped {
    async fn cancel(&self, id: &str) -> Result<()> {
        let reading = self.now();
        let call =
            reading.mapping.cancel.as_ref().ok_or_else(|| SourceError::settings("The mapping has no [cancel]."))?;
        let answer = reading.caller.act(call, &Values::default().with("id", id), false).await?;
        if answer.is_error { Err(Failed::Unknown(tool_failed(call)).into()) } else { Ok(()) }
    }
}

#[async_trait]
impl Start for Mapped {
    async fn agents(&self) -> Result<Vec<Agent>> {
        self.now().agents().await
    }

    async fn start(&self, start: &NewRun, watcher: Watcher<'_>) -> Started {
        self.now().start(start, watcher).await
    }
}

#[async_trait]
impl PreviewMapping for Mapped {
    async fn preview(&self, run: Option<&str>) -> Result<Preview> {
        Ok(self.now().preview(run).await)
    }
}
