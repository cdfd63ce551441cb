//! One list of runs out of Fruxon's many: each agent has one for production and one for tests.

use std::sync::atomic::Ordering;

use chrono::TimeDelta;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use watchdesk_model::Timestamp;

use super::api::{AT_ONCE, PAGE, Query, Rows, empty_if_missing, refused, unless_refused};
use super::calls::Fruxon;
use super::wire::{Approval, IN_PROGRESS, Record, WAITING};
use crate::{Listed, Page, SourceError};

/// Small, because an idle poll reads only this page.
const FIRST_PAGE: usize = 20;

/// One of Fruxon's lists.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shelf {
    pub agent: String,
    pub is_test: bool,
}

/// Our page token. It moves a bound in time, which also gets past a deployment that repeats its own tokens.
#[derive(Serialize, Deserialize)]
struct Cursor {
    /// The latest start still to be read, in milliseconds.
    until: Option<i64>,
    shelves: Vec<Shelf>,
}

pub fn began(record: &Record) -> i64 {
    record.started_at.or(record.ended_at).map_or(0, |at| at.micros() / 1000)
}

impl Fruxon {
    pub(super) async fn shelves(&self) -> Result<Vec<Shelf>, SourceError> {
        let agents = self.api.agents().await?;
        self.agent_count.store(agents.len(), Ordering::Relaxed);
        Ok(agents
            .iter()
            .flat_map(|agent| [false, true].map(|is_test| Shelf { agent: agent.id.clone(), is_test }))
            .collect())
    }

    pub(super) async fn records(
        &self,
        Shelf { agent, is_test }: &Shelf,
        filter: Query<'_>,
        size: usize,
        enough: impl Fn(&[Record]) -> bool,
    ) -> Result<Rows<Record>, SourceError> {
        let query = [filter, &[("origin", if *is_test { "TEST" } else { "PRODUCTION" }.to_owned())]].concat();
        let mut read = match self.api.pages(&["agents", agent, "executionRecords"], &query, size, enough).await {
            // The agent has just been deleted.
            Err(error) if error.status == Some(404) => Rows { rows: Vec::new(), has_more: false },
            read => read.map_err(|error| {
                let advice = "Give it the scope executions:read, or name only other agents in the setting `agents`";
                refused(error, &format!("the runs of {agent:?}. {advice}"))
            })?,
        };
        read.rows.retain(|record| !record.id.is_empty());
        read.rows.iter().for_each(|record| self.known.note(&record.id, agent, |run| run.is_test = Some(*is_test)));
        Ok(read)
    }

    /// They only help to find and date the runs. A refusal shows when a run that waits is read.
    pub(super) async fn pending_anywhere(&self) -> Result<Vec<Approval>, SourceError> {
        unless_refused(empty_if_missing(self.api.pending(None).await), || ())
    }

    /// Newest start first. What started earlier and has changed since is live or parked, and so is read anyway.
    pub(super) async fn newest(&self, page: Option<&str>) -> Result<Page, SourceError> {
        let Cursor { until, shelves } = match page {
            Some(page) => serde_json::from_str(page)
                .map_err(|_| SourceError::protocol("The page to read is not one of this source's."))?,
            None => Cursor { until: None, shelves: self.shelves().await? },
        };
        let read = stream::iter(shelves).map(|shelf| async move { Ok((self.stretch(&shelf, until).await?, shelf)) });
        let read: Result<Vec<_>, SourceError> = read.buffered(AT_ONCE).try_collect().await;
        let read = read?;

        // Before this start, some list has runs that were not read, so the merged order is unknown.
        let known_to = read.iter().filter_map(|((_, unread), _)| *unread).max();
        let (mut records, mut shelves) = (Vec::new(), Vec::new());
        for ((rows, unread), shelf) in read {
            let (now, later): (Vec<_>, Vec<_>) = rows.into_iter().partition(|record| Some(began(record)) >= known_to);
            records.extend(now);
            shelves.extend((unread.is_some() || !later.is_empty()).then_some(shelf));
        }
        records.sort_by_key(|record| std::cmp::Reverse(began(record)));
        let pending = if records.iter().any(Record::is_waiting) { self.pending_anywhere().await? } else { Vec::new() };
        Ok(Page {
            runs: records.iter().map(|record| self.listed(record, &pending)).collect(),
            next: known_to.and_then(|_| serde_json::to_string(&Cursor { until: known_to, shelves }).ok()),
        })
    }

    /// A list's newest runs up to `until`, and the latest start that its other runs may have.
    async fn stretch(&self, shelf: &Shelf, until: Option<i64>) -> Result<(Vec<Record>, Option<i64>), SourceError> {
        let filter: Vec<_> = until.map(|until| ("endTime", until.to_string())).into_iter().collect();
        // The bound is inclusive, and more than a page of runs can start in one millisecond.
        let has_moved = |rows: &[Record]| until.is_none_or(|until| rows.iter().any(|record| began(record) < until));
        let size = if until.is_some() { PAGE } else { FIRST_PAGE };
        let Rows { rows, has_more } = self.records(shelf, &filter, size, has_moved).await?;
        let oldest = rows.iter().map(began).filter(|began| *began > 0).min();
        let is_stuck = !has_more && rows.len() >= size && oldest == until;
        let unread = if is_stuck { oldest.map(|oldest| oldest - 1) } else { oldest.filter(|_| has_more) };
        Ok((rows, unread))
    }

    fn listed(&self, record: &Record, pending: &[Approval]) -> Listed {
        let changed_at = record.changed_at(pending).unwrap_or_else(Timestamp::now);
        let fetched = self.known.get(&record.id).and_then(|run| run.delivery_status);
        let has_news = fetched.is_some_and(|fetched| fetched != record.delivery_status);
        Listed { id: record.id.clone(), updated_at: changed_at.plus(TimeDelta::microseconds(has_news.into())) }
    }

    /// Every run that has not ended. One whose wait cannot be dated counts as just changed.
    pub(super) async fn unfinished(&self) -> Result<Page, SourceError> {
        let read = stream::iter(self.shelves().await?).map(|shelf| async move {
            let filter = [WAITING, IN_PROGRESS].map(|status| ("status", status.to_owned()));
            self.records(&shelf, &filter, PAGE, |_| false).await.map(|read| read.rows)
        });
        let records: Vec<Record> = read.buffered(AT_ONCE).try_concat().await?;
        let pending = self.pending_anywhere().await?;
        let undated = |id: String| Listed { id, updated_at: Timestamp::now() };
        // Sync reads the running ones in turn anyway.
        let still_runs = |record: &Record| {
            record.status == IN_PROGRESS && self.known.get(&record.id).is_some_and(|run| run.is_running)
        };
        let dated = |record: &Record| match record.parked_at(&pending) {
            None if !still_runs(record) => undated(record.id.clone()),
            _ => self.listed(record, &pending),
        };
        let mut runs: Vec<_> = records.iter().filter(|record| !record.is_finished()).map(dated).collect();
        // An approval can belong to a run that no agent's list has, such as a workflow's.
        for approval in pending.iter().filter(|approval| self.api.reads(&approval.agent)) {
            let Some(id) = approval.run_id.as_ref().filter(|id| runs.iter().all(|run| run.id != **id)) else {
                continue;
            };
            self.known.note(id, &approval.agent, |_| ());
            runs.push(undated(id.clone()));
        }
        runs.extend(self.known.odd().into_iter().map(undated));
        Ok(Page { runs, next: None })
    }
}
