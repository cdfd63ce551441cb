//! The calls that read from the server.

use std::collections::{HashMap, HashSet};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::json;
use watchdesk_model::{Timestamp, counted, limits};

use super::wire::{Checkpoint, Run, Snapshot, Thread};
use crate::http::{Http, found};
use crate::source::fetch_one;
use crate::{Asks, Fetch, Fetched, Listed, Page, SourceError};

/// Small, because an idle poll reads only this page.
const FIRST_PAGE: usize = 20;
const PAGE: usize = 100;
/// A search filters by one status at a time. A thread that waits is busy while a run is scheduled on it.
const PARKED: [&str; 2] = ["interrupted", "busy"];

pub struct LangGraph {
    pub(super) http: Http,
    /// A busy thread is read every few seconds, and its history only when the rest has moved.
    busy: Mutex<HashMap<String, Snapshot>>,
}

#[async_trait]
impl Fetch for LangGraph {
    async fn check(&self) -> Result<String, SourceError> {
        // `/ok` and `/info` answer without a token, so they would prove nothing.
        fetch_one(self, &self.list(None).await?.runs).await?;
        Ok(match self.http.post::<u64>(&["threads", "count"], &json!({})).await.map(|answer| answer.body) {
            Ok(0) => "Connected. The server has no threads yet.".to_owned(),
            Ok(count) => format!("Connected. The server has {}.", counted(count, "thread")),
            Err(_) => "Connected.".to_owned(),
        })
    }

    async fn list(&self, page: Option<&str>) -> Result<Page, SourceError> {
        self.search(None, page).await
    }

    /// A page token is the status and the offset, with a space between them.
    async fn list_parked(&self, page: Option<&str>) -> Result<Page, SourceError> {
        let (status, offset) = page.and_then(|page| page.split_once(' ')).unwrap_or((PARKED[0], "0"));
        let Page { runs, next } = self.search(Some(status), Some(offset)).await?;
        let next_status = || (status == PARKED[0]).then(|| format!("{} 0", PARKED[1]));
        Ok(Page { runs, next: next.map(|offset| format!("{status} {offset}")).or_else(next_status) })
    }

    async fn fetch(&self, id: &str) -> Result<Option<Fetched>, SourceError> {
        let before = self.busy.lock().remove(id);
        let Some(mut snapshot) = self.glance(id).await? else { return Ok(None) };
        let asks = self.steady_asks(id, &snapshot).await?;
        let Snapshot { thread, runs, state, .. } = &snapshot;
        snapshot.history = match before {
            Some(before) if (&before.thread, &before.runs, &before.state) == (thread, runs, state) => before.history,
            _ if state.is_none() => HashMap::new(),
            _ => self.histories(id).await?,
        };
        let execution = super::execution(&snapshot);
        if snapshot.thread.status == "busy" {
            self.busy.lock().insert(id.to_owned(), snapshot);
        }
        Ok(Some(Fetched { execution, asks }))
    }

    async fn asks(&self, id: &str) -> Result<Asks, SourceError> {
        let snapshot = self.glance(id).await?.ok_or_else(SourceError::run_not_found)?;
        self.steady_asks(id, &snapshot).await
    }
}

impl LangGraph {
    pub fn new(http: Http) -> Self {
        Self { http, busy: Mutex::default() }
    }

    /// All of a thread but its history.
    pub(super) async fn glance(&self, id: &str) -> Result<Option<Snapshot>, SourceError> {
        let Some(thread) = found(self.http.get::<Thread>(&["threads", id], &[]).await)? else { return Ok(None) };
        let Some(runs) = found(self.runs(id).await)? else { return Ok(None) };
        let state = found(self.http.get(&["threads", id, "state"], &[("subgraphs", "true".to_owned())]).await)?;
        Ok(Some(Snapshot::new(thread.body, runs, state.map(|state| state.body), Timestamp::now())))
    }

    /// A page token is an offset.
    async fn search(&self, status: Option<&str>, page: Option<&str>) -> Result<Page, SourceError> {
        let number = |text: &str| text.parse::<usize>().map_err(|_| odd("a next page that is not a number"));
        let offset = page.map(number).transpose()?.unwrap_or(0);
        let limit = if page.is_some() { PAGE } else { FIRST_PAGE };
        let mut query = json!({
            "limit": limit,
            "offset": offset,
            "sort_by": "updated_at",
            "sort_order": "desc",
            "select": ["thread_id", "updated_at"],
        });
        if let Some(status) = status {
            query["status"] = status.into();
        }
        let answer = self.http.post::<Vec<Thread>>(&["threads", "search"], &query).await?;
        let next = answer.headers.get("x-pagination-next").map(|next| String::from_utf8_lossy(next.as_bytes()));
        let next = next.filter(|next| !next.is_empty()).map(|next| number(&next)).transpose()?;
        // The JavaScript server leaves the header out where it is due.
        let next = next.or((answer.body.len() >= limit).then_some(offset + answer.body.len()));
        // Pages overlap, because deleting a thread moves the rows after it up.
        let next = next.map(|next| next.saturating_sub(answer.body.len() / 10).to_string());
        let listed = |thread: Thread| Listed { id: thread.thread_id, updated_at: thread.updated_at };
        Ok(Page { runs: answer.body.into_iter().map(listed).collect(), next })
    }

    /// In the server's own order: newest first from Python, and oldest first from JavaScript.
    pub(super) async fn runs(&self, id: &str) -> Result<Vec<Run>, SourceError> {
        let (mut runs, mut seen, mut offset) = (Vec::new(), HashSet::new(), 0);
        while offset < limits::STEPS {
            // The JavaScript server takes the limit for the place at which to stop.
            let query = [("limit", (offset + PAGE).to_string()), ("offset", offset.to_string())];
            let page = self.http.get::<Vec<Run>>(&["threads", id, "runs"], &query).await?.body;
            let (is_last, had) = (page.len() < PAGE, runs.len());
            offset += page.len();
            runs.extend(page.into_iter().filter(|run| seen.insert(run.run_id.clone())));
            if is_last {
                return Ok(runs);
            }
            if runs.len() == had {
                return Err(odd("the same page of runs again"));
            }
        }
        Err(too_many())
    }

    /// The top graph's history and every subgraph's.
    async fn histories(&self, id: &str) -> Result<HashMap<String, Vec<Checkpoint>>, SourceError> {
        let mut all = HashMap::new();
        let (mut wanted, mut room) = (vec![String::new()], limits::STEPS);
        while let Some(namespace) = wanted.pop() {
            if all.contains_key(&namespace) {
                continue;
            }
            let history = match self.history(id, &namespace, room).await {
                // The server cannot find a subgraph that has since left the graph. Its node is still shown.
                Err(error) if !namespace.is_empty() && matches!(error.status, Some(400 | 404 | 422)) => Vec::new(),
                history => history?,
            };
            room = room.saturating_sub(history.len());
            let tasks = history.iter().flat_map(|checkpoint| &checkpoint.tasks);
            wanted.extend(tasks.filter_map(|task| task.namespace().map(str::to_owned)));
            all.insert(namespace, history);
        }
        Ok(all)
    }

    pub(super) async fn history(&self, id: &str, namespace: &str, room: usize) -> Result<Vec<Checkpoint>, SourceError> {
        let (mut history, mut seen, mut limit) = (Vec::<Checkpoint>::new(), HashSet::new(), PAGE);
        while history.len() <= room {
            let mut query = json!({"limit": limit});
            if let Some(oldest) = history.last() {
                query["before"] = match &oldest.checkpoint_id {
                    Some(id) => json!({"configurable": {"checkpoint_id": id}}),
                    // The JavaScript server takes the id alone.
                    None => json!(oldest.id()),
                };
            }
            if !namespace.is_empty() {
                query["checkpoint"] = json!({"checkpoint_ns": namespace});
            }
            let page = match self.http.post::<Vec<Checkpoint>>(&["threads", id, "history"], &query).await {
                // Every checkpoint repeats the whole state.
                Err(error) if error.too_large && limit > 1 => {
                    limit = limit.div_ceil(5);
                    continue;
                }
                page => page?.body,
            };
            if !page.iter().all(|checkpoint| seen.insert(checkpoint.id().map(str::to_owned))) {
                return Err(odd("the same page of history again"));
            }
            let is_last = page.len() < limit;
            history.extend(page);
            if is_last {
                return Ok(history);
            }
        }
        Err(too_many())
    }
}

fn odd(what: &str) -> SourceError {
    SourceError::protocol(format!("The server sent {what}. Check any proxy or cache in front of it."))
}

fn too_many() -> SourceError {
    SourceError::protocol(format!("A thread is past the limit of {} steps.", limits::STEPS))
}
