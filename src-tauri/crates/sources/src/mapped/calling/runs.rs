//! Finds a mapped source's runs, and reads one.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use serde_json::Value;
use watchdesk_formats::json;
use watchdesk_model::{Status, Timestamp, Word};

use super::source::Reading;
use super::{Result, misfit};
use crate::mapped::reading::Item;
use crate::mapped::syntax::{Get, Level, Values};
use crate::starting::Agent;
use crate::{Listed, Page, SourceError};

const AT_ONCE: usize = 4;
const WHILE_SORTED: Duration = Duration::from_secs(2);
const WHILE_WALKING: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Row {
    pub id: String,
    updated_at: Option<Timestamp>,
    pub is_parked: bool,
    /// Kept only where the list is the one way to read a run.
    record: Option<Arc<Value>>,
}

/// What is remembered between calls. Losing it costs only requests.
#[derive(Default)]
pub struct Seen {
    walk: Option<(Instant, Arc<Vec<Row>>)>,
    /// The runs below an item of an upper level, and when that item had last changed.
    branches: HashMap<String, (Timestamp, Vec<Row>)>,
    /// The time under which each run was last listed.
    stamps: HashMap<String, Timestamp>,
}

impl Reading {
    pub fn pause(&self) -> Duration {
        let is_cheap = self.mapping.is_sorted() || self.mapping.levels.is_empty();
        self.mapping.every.unwrap_or(if is_cheap { WHILE_SORTED } else { WHILE_WALKING })
    }

    /// Those that the source's settings name, or else those that the mapping lists.
    pub async fn agents(&self) -> Result<Vec<Agent>> {
        let Some(listing) = self.mapping.agents.as_ref().filter(|_| self.named_agents.is_empty()) else {
            let named = |id: &String| Agent { id: id.clone(), name: id.clone(), description: None };
            return Ok(self.named_agents.iter().map(named).collect());
        };
        let agent = |item: Item| Agent {
            name: item.text("name").unwrap_or_else(|| item.id.clone()),
            description: item.text("description"),
            id: item.id,
        };
        Ok(self.caller.all(&self.mapping.words, listing, &Values::default()).await?.into_iter().map(agent).collect())
    }

    /// What the first level is listed for: each agent, or just once.
    pub async fn roots(&self) -> Result<Vec<Values>> {
        match self.mapping.lists_by_agent() {
            true => Ok(self.agents().await?.into_iter().map(|agent| Values::of_agent(&agent.id)).collect()),
            false => Ok(vec![Values::default()]),
        }
    }

    pub async fn list(&self, page: Option<&str>) -> Result<Page> {
        let Some(level) = self.mapping.levels.first().filter(|_| self.mapping.is_sorted()) else {
            let mut runs: Vec<_> = self.recent_walk().await?.iter().map(|row| self.listed(row)).collect();
            runs.sort_by_key(|run| std::cmp::Reverse(run.updated_at));
            return Ok(Page { runs, next: None });
        };
        let page = page.and_then(json::embedded);
        let (items, next) =
            self.caller.page(&self.mapping.words, &level.listing, &Values::default(), page.as_ref()).await?;
        let runs = items.into_iter().map(|item| self.listed(&self.row(item))).collect();
        Ok(Page { runs, next: next.map(|next| next.to_string()) })
    }

    /// A run that is listed without a time counts as changed when it is first seen.
    fn listed(&self, row: &Row) -> Listed {
        let mut seen = self.seen.lock();
        let stamp = seen.stamps.entry(row.id.clone()).or_insert_with(Timestamp::now);
        *stamp = row.updated_at.unwrap_or(*stamp);
        Listed { id: row.id.clone(), updated_at: *stamp }
    }

    pub fn stamp(&self, id: &str) -> Option<Timestamp> {
        self.seen.lock().stamps.get(id).copied()
    }

    fn row(&self, item: Item) -> Row {
        Row {
            updated_at: item.time("updated_at"),
            is_parked: item.text("status").and_then(|word| Status::parse(&word)).is_some_and(Status::is_parked),
            record: self.mapping.get.is_none().then(|| Arc::new(item.record)),
            id: item.id,
        }
    }

    /// One pass asks for the list several times, and a walk is many calls.
    async fn recent_walk(&self) -> Result<Arc<Vec<Row>>> {
        let recent = self.seen.lock().walk.clone().filter(|(at, _)| at.elapsed() < self.pause());
        if let Some((_, rows)) = recent { Ok(rows) } else { self.walk().await }
    }

    pub fn forget_walk(&self) {
        self.seen.lock().walk = None;
    }

    pub async fn walk(&self) -> Result<Arc<Vec<Row>>> {
        let mut rows = Vec::new();
        for values in self.roots().await? {
            rows.extend(self.descend(&self.mapping.levels, values).await?);
        }
        let rows = Arc::new(rows);
        self.seen.lock().walk = Some((Instant::now(), rows.clone()));
        Ok(rows)
    }

    fn descend<'a>(&'a self, levels: &'a [Level], values: Values) -> BoxFuture<'a, Result<Vec<Row>>> {
        async move {
            let Some((level, below)) = levels.split_first() else { return Ok(Vec::new()) };
            let items = self.caller.all(&self.mapping.words, &level.listing, &values).await?;
            if below.is_empty() {
                return Ok(items.into_iter().map(|item| self.row(item)).collect());
            }
            let branches: Vec<_> = items
                .iter()
                .map(|item| self.branch(below, inside(level, item, &values), item.time("updated_at")))
                .collect();
            stream::iter(branches).buffered(AT_ONCE).try_concat().await
        }
        .boxed()
    }

    async fn branch(&self, levels: &[Level], values: Values, changed: Option<Timestamp>) -> Result<Vec<Row>> {
        let key = Value::from(values.named.clone()).to_string();
        let known = self.seen.lock().branches.get(&key).filter(|(at, _)| Some(*at) == changed).cloned();
        // Without [get], a run's own changes show only in its list.
        if let Some((_, rows)) = known.filter(|(_, rows)| self.mapping.get.is_some() && !rows.is_empty()) {
            return Ok(rows);
        }
        let rows = self.descend(levels, values).await?;
        self.seen.lock().branches.extend(changed.map(|at| (key, (at, rows.clone()))));
        Ok(rows)
    }

    /// A run as the source gives it, or `None` if it has no such run.
    pub async fn record(&self, id: &str) -> Result<Option<Value>> {
        if let Some(get) = &self.mapping.get {
            let Some(mut record) = self.main_record(get, id).await? else { return Ok(None) };
            return self.add_further(get, id, &mut record).await.map(|()| Some(record));
        }
        if self.mapping.levels.is_empty() {
            return Err(SourceError::settings("The mapping has neither [get] nor [list], so it cannot read a run."));
        }
        let find = |rows: Arc<Vec<Row>>| rows.iter().find(|row| row.id == id)?.record.as_deref().cloned();
        match find(self.recent_walk().await?) {
            Some(record) => Ok(Some(record)),
            None => Ok(find(self.walk().await?)),
        }
    }

    async fn main_record(&self, get: &Get, id: &str) -> Result<Option<Value>> {
        let answer = self.caller.find(&get.call, &Values::default().with("id", id), get.gone.as_deref()).await?;
        let absent = || misfit(Some(&get.call), format!("there is no run at {} (`at` in [get])", get.at));
        answer.map(|answer| get.at.first(&answer).filter(|run| run.is_object()).cloned().ok_or_else(absent)).transpose()
    }

    async fn add_further(&self, get: &Get, id: &str, record: &mut Value) -> Result<()> {
        for (key, call) in &get.also {
            let values = Values::default().with("id", id).within(record);
            // A run may lack what the call needs, such as a conversation.
            if call.fill(&values).is_ok()
                && let Some(answer) = self.caller.find(call, &values, get.gone.as_deref()).await?
                && let Some(record) = record.as_object_mut()
            {
                record.insert(key.clone(), answer);
            }
        }
        Ok(())
    }
}

/// The values for the level below `item`.
pub fn inside(level: &Level, item: &Item, values: &Values) -> Values {
    values.clone().with(level.name.as_deref().unwrap_or_default(), item.fields["id"].clone())
}
