//! An agent as a source.

use std::collections::HashMap;
use std::sync::OnceLock;

use async_trait::async_trait;
use parking_lot::Mutex;
use watchdesk_model::request::{Ask, Decision};
use watchdesk_model::{Timestamp, counted};

use super::card::Binding;
use super::endpoint::Endpoint;
use super::task::status;
use super::wire::{Task, TaskList};
use super::{answer, asking, start};
use crate::http::Http;
use crate::source::fetch_one;
use crate::starting::{Agent, NewRun, Started, Watcher};
use crate::{Cancel, Decide, Delivery, Failed, Fetch, Fetched, Listed, Page, SourceError, Start};

/// Small, because an idle poll reads only this page.
const FIRST_PAGE: usize = 20;
/// The most that the protocol allows.
const PAGE: usize = 100;
/// A list filters by one state at a time.
const PARKED: [&str; 2] = ["TASK_STATE_INPUT_REQUIRED", "TASK_STATE_AUTH_REQUIRED"];

pub struct A2a {
    http: Http,
    endpoint: OnceLock<Endpoint>,
    lists: OnceLock<bool>,
    /// For unfinished tasks whose status has no time: that status, and when it was first seen.
    undated: Mutex<HashMap<String, (String, Timestamp)>>,
}

#[async_trait]
impl Fetch for A2a {
    async fn check(&self) -> Result<String, SourceError> {
        let endpoint = self.endpoint().await?;
        let found = match endpoint.list(None, FIRST_PAGE, None).await? {
            Some(list) => {
                let listed: Vec<_> = list.tasks.iter().map(|task| self.listed(task)).collect();
                fetch_one(self, &listed).await?;
                match list.total_size {
                    _ if listed.is_empty() => {
                        " The agent lists no tasks. It may show each caller only their own.".to_owned()
                    }
                    Some(count @ 1..) => format!(" The agent lists {}.", counted(count, "task")),
                    _ => String::new(),
                }
            }
            None => {
                endpoint.probe().await?;
                " The agent cannot list its tasks, so track each by its id.".to_owned()
            }
        };
        Ok(format!("Connected with {}.{found}", endpoint.binding.label()))
    }

    async fn lists(&self) -> Result<bool, SourceError> {
        if let Some(lists) = self.lists.get() {
            return Ok(*lists);
        }
        let endpoint = self.endpoint().await?;
        let lists = endpoint.list(None, 1, None).await?.is_some();
        // An agent that refuses every call is not one that merely has no list.
        if !lists && endpoint.binding != Binding::Legacy {
            endpoint.probe().await?;
        }
        Ok(*self.lists.get_or_init(|| lists))
    }

    /// Tasks without a time come last, by id, and nothing before them shows that there are any.
    fn lists_in_order(&self) -> bool {
        false
    }

    async fn list(&self, page: Option<&str>) -> Result<Page, SourceError> {
        let list = self.page(None, if page.is_some() { PAGE } else { FIRST_PAGE }, page).await?;
        Ok(Page { runs: list.tasks.iter().map(|task| self.listed(task)).collect(), next: list.next_page_token })
    }

    /// A page token is the state and the agent's own token, with a space between them.
    async fn list_parked(&self, page: Option<&str>) -> Result<Page, SourceError> {
        let (state, token) = page.and_then(|page| page.split_once(' ')).unwrap_or((PARKED[0], ""));
        let list = self.page(Some(state), PAGE, Some(token).filter(|token| !token.is_empty())).await?;
        let next = match list.next_page_token.filter(|token| !token.is_empty()) {
            Some(token) => Some(format!("{state} {token}")),
            None => (state == PARKED[0]).then(|| format!("{} ", PARKED[1])),
        };
        // A server that does not know the filter's value sends every task.
        Ok(Page {
            runs: list.tasks.iter().filter(|task| task.is_parked()).map(|task| self.listed(task)).collect(),
            next,
        })
    }

    async fn fetch(&self, id: &str) -> Result<Option<Fetched>, SourceError> {
        let endpoint = self.endpoint().await?;
        Ok(endpoint.task(id).await?.map(|task| {
            let mut fetched = super::fetched(&task, endpoint.agent.as_deref());
            fetched.execution.updated_at = Some(self.changed_at(&task));
            fetched
        }))
    }
}

#[async_trait]
impl Decide for A2a {
    async fn send(&self, id: &str, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<(), Failed> {
        let (Decision::Answer(answer), true) = (decision, ask.is_answerable()) else {
            return Err(Failed::no_effect("An A2A agent takes only answers to its questions."));
        };
        let (endpoint, task) = self.still_asking(id, ask).await.map_err(Failed::NoEffect)?;
        let part = answer::part(answer, endpoint.binding).map_err(Failed::no_effect)?;
        let message = endpoint.message(decision_id, vec![part], Some(&task.id), task.context_id.as_deref());
        let reply = endpoint.send(message).await?;
        let is_about_it = reply["id"] == task.id || reply["parts"].is_array();
        is_about_it.then_some(()).ok_or_else(|| Failed::unknown("The agent's reply is not about this task."))
    }

    async fn delivery(&self, id: &str, key: &str, decision_id: &str) -> Result<Delivery, SourceError> {
        let task = self.endpoint().await?.task(id).await?;
        Ok(task.map_or(Delivery::NotFound, |task| answer::delivery(&task, key, decision_id)))
    }
}

#[async_trait]
impl Cancel for A2a {
    async fn cancel(&self, id: &str) -> Result<(), SourceError> {
        Ok(self.endpoint().await?.cancel(id).await.map(drop)?)
    }
}

#[async_trait]
impl Start for A2a {
    async fn agents(&self) -> Result<Vec<Agent>, SourceError> {
        let Endpoint { agent, description, .. } = self.endpoint().await?;
        let name = agent.clone().unwrap_or_else(|| "agent".to_owned());
        Ok(vec![Agent { id: name.clone(), name, description: description.clone() }])
    }

    fn is_one_agent(&self) -> bool {
        true
    }

    async fn start(&self, start: &NewRun, watcher: Watcher<'_>) -> Started {
        match self.endpoint().await {
            Ok(endpoint) => start::begin(endpoint, start, watcher).await.unwrap_or_else(|ended| ended),
            Err(error) => Started::No(error.message),
        }
    }
}

impl A2a {
    pub fn new(http: Http) -> Self {
        Self { http, endpoint: OnceLock::new(), lists: OnceLock::new(), undated: Mutex::default() }
    }

    async fn endpoint(&self) -> Result<&Endpoint, SourceError> {
        if let Some(endpoint) = self.endpoint.get() {
            return Ok(endpoint);
        }
        let found = Endpoint::discover(&self.http).await?;
        Ok(self.endpoint.get_or_init(|| found))
    }

    async fn page(&self, state: Option<&str>, size: usize, token: Option<&str>) -> Result<TaskList, SourceError> {
        let list = self.endpoint().await?.list(state, size, token).await?;
        list.ok_or_else(|| SourceError::protocol("The agent no longer lists its tasks."))
    }

    /// An answer goes to whatever the task asks when it arrives, so this is the last call before it.
    async fn still_asking(&self, id: &str, ask: &Ask) -> Result<(&Endpoint, Task), SourceError> {
        let endpoint = self.endpoint().await?;
        match endpoint.task(id).await? {
            Some(task) if asking::ask(&task).as_ref() == Some(ask) => Ok((endpoint, task)),
            _ => Err(SourceError::protocol("The task no longer asks this question.")),
        }
    }

    fn listed(&self, task: &Task) -> Listed {
        match task.changed_at().is_none() && status(task).is_finished() {
            true => Listed::undated(task.id.clone()),
            false => Listed { id: task.id.clone(), updated_at: self.changed_at(task) },
        }
    }

    fn changed_at(&self, task: &Task) -> Timestamp {
        let mut undated = self.undated.lock();
        let before = undated.remove(&task.id);
        if task.changed_at().is_some() || status(task).is_finished() {
            return task.changed_at().unwrap_or_else(Timestamp::now);
        }
        let status = task.state() + task.status.message.as_ref().map_or("", |message| &message.message_id);
        let changed_at = before.filter(|(before, _)| *before == status).map_or_else(Timestamp::now, |(_, at)| at);
        undated.insert(task.id.clone(), (status, changed_at));
        changed_at
    }
}
