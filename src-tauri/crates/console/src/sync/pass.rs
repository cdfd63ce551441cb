//! One pass over a source: list what changed, fetch it, and store it as it comes.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use futures_util::{StreamExt, stream};
use watchdesk_model::{
    Diagnostic, ExecutionId, SourceErrorKind, SourceProblem, Status, SyncProgress, Timestamp, marked,
};
use watchdesk_sources::{Fetch, Fetched, Listed, SourceError};
use watchdesk_store::{Error as StoreError, Reader, SourceRecord, SyncState};

use super::memory::{Memory, Unreadable};
use super::pace::Pace;
use super::pages::{Cutoff, Pages};
use super::syncer::record_state;
use super::{SourceSync, back_off};
use crate::{Error, Service};

type Result<T> = std::result::Result<T, SourceError>;

/// A change can show in the list later than its time says.
const OVERLAP: TimeDelta = TimeDelta::seconds(60);
const PARKED_EVERY: Duration = Duration::from_secs(15);
/// A status that is not known may well be final.
const UNRECOGNISED_EVERY: Duration = Duration::from_secs(120);
const DOUBTED_EVERY: TimeDelta = TimeDelta::seconds(15);
/// How long a run that had a request is looked for after its source has lost it: steadily, and at a start or when asked.
const MISSING_FOR: TimeDelta = TimeDelta::hours(1);
const MISSING_AT_MOST: TimeDelta = TimeDelta::days(30);
/// The pause between two readings of a whole list, for each of its pages. So a long list costs no more than a short one.
const WHOLE_LIST_PAUSE: Duration = Duration::from_secs(3);
const GONE: &str = "The source no longer has this run. This is the last that was read of it.";
const AT_ONCE: usize = 4;
const BATCH: usize = 20;
/// With this many unanswered in a row, the source is gone and not the runs.
const MOST_UNANSWERED: usize = 2 * AT_ONCE;

#[derive(Clone)]
struct Wanted {
    id: String,
    updated_at: Option<Timestamp>,
}

pub struct Pass<'a> {
    service: &'a SourceSync,
    record: &'a SourceRecord,
    source: &'a dyn Fetch,
    memory: &'a mut Memory,
    report: &'a (dyn Fn(SyncProgress) + Sync),
    progress: SyncProgress,
    tried: HashSet<String>,
    /// Listed, but not found by their ids.
    missing: Vec<Wanted>,
    unanswered: usize,
    /// The newest change when the pass began. Later pages are read later, after changes that it may not see.
    newest: Option<Timestamp>,
    /// How many runs had been fetched when the unfinished ones were last read.
    caught_up_at: u64,
    pub stored: u64,
}

impl<'a> Pass<'a> {
    pub fn new(
        service: &'a SourceSync,
        record: &'a SourceRecord,
        source: &'a dyn Fetch,
        memory: &'a mut Memory,
        report: &'a (dyn Fn(SyncProgress) + Sync),
    ) -> Self {
        let (progress, tried, missing, unanswered, newest, caught_up_at, stored) = Default::default();
        Self {
            service,
            record,
            source,
            memory,
            report,
            progress,
            tried,
            missing,
            unanswered,
            newest,
            caught_up_at,
            stored,
        }
    }

    /// How far the source has now been read.
    pub async fn run(&mut self, asked: bool) -> Result<SyncState> {
        let mut state = SyncState { cannot_list: !self.source.lists().await?, ..self.record.state.clone() };
        let source_requests = self.read_source_requests().await?;
        if asked {
            self.memory.unreadable.values_mut().for_each(|run| run.due = Instant::now());
        }
        if state.cannot_list || !self.source.dates_runs() {
            self.read_by_id(!state.cannot_list, asked).await?;
            (state.reached, state.next_older, state.watermark) = (Some(self.record.horizon), None, None);
        } else {
            self.read_lists(&mut state, asked).await?;
        }
        self.reread_doubted(asked).await?;
        self.reread_damaged(asked).await?;
        Ok(SyncState { problem: source_requests.or(self.memory.problem()), ..state })
    }

    /// A fault that may be about these requests alone is returned, and does not hold up the runs.
    async fn read_source_requests(&mut self) -> Result<Option<SourceProblem>> {
        let name = self.record.config.name.clone();
        let problem = |what: &str, error: &SourceError| SourceProblem {
            trouble: error.trouble,
            message: format!("{what} could not be read; the runs are up to date. {error}"),
        };
        match self.source.source_requests().await {
            Ok(source_requests) => {
                self.memory.has_standing = !source_requests.asks.is_empty();
                // Not every deployment has every list. What was in a missing one stays open all the same.
                let fault = source_requests.unread.iter().find(|unread| unread.error.status != Some(404));
                let problem = fault.map(|unread| problem("Some of its requests", &unread.error));
                self.service
                    .blocking(move |service| service.inbox.keep_source_requests(&name, source_requests))
                    .await
                    .map_err(storage)?;
                Ok(problem)
            }
            Err(error) if error.is_about_one_call() => Ok(Some(problem("Its list of requests", &error))),
            Err(error) => Err(error),
        }
    }

    async fn read_lists(&mut self, state: &mut SyncState, asked: bool) -> Result<()> {
        let goes_further_back = state.reached.is_none_or(|reached| self.record.horizon < reached);
        let is_due = self.memory.parked_listed_at.is_none_or(|at| at.elapsed() >= PARKED_EVERY);
        let parked = if asked || is_due || goes_further_back { Some(self.list_parked().await?) } else { None };
        let parked_ids: Option<HashSet<_>> =
            parked.as_ref().map(|runs| runs.iter().map(|run| run.id.clone()).collect());

        let watermark = self.memory.watermark.max(state.watermark);
        let is_whole_due = self.memory.whole_list_due.is_none_or(|due| due <= Instant::now());
        let whole = !self.source.lists_in_order() && (asked || is_whole_due || goes_further_back);
        let since = watermark.filter(|_| !goes_further_back && !whole).map(|mark| mark.plus(-OVERLAP));
        let floor = since.unwrap_or(self.record.horizon).max(self.record.horizon);
        let next_older = self.walk(floor, whole, parked_ids.as_ref().filter(|_| goes_further_back)).await?;
        if let Some(parked) = parked {
            self.fetch_changed(parked).await?;
            self.memory.parked_listed_at = Some(Instant::now());
        }
        self.reread(parked_ids.as_ref(), asked).await?;
        self.check_missing().await?;

        // One run dated in the future must not hide everything until then.
        self.memory.watermark = watermark.max(self.newest).map(|mark| mark.min(Timestamp::now()));
        let held_back = self.memory.unreadable.values().filter_map(|run| run.updated_at);
        state.watermark = held_back.chain(self.memory.watermark).min();
        if goes_further_back {
            (state.reached, state.next_older) = (Some(self.record.horizon), next_older);
        }
        Ok(())
    }

    /// Nothing says which runs have changed, so every one that may not have ended is read again.
    async fn read_by_id(&mut self, lists: bool, asked: bool) -> Result<()> {
        let is_due = |last: Option<Instant>, every| asked || last.is_none_or(|at| at.elapsed() >= every);
        self.reread(Some(&HashSet::new()), asked).await?;
        if is_due(self.memory.unrecognised_read_at, UNRECOGNISED_EVERY) {
            let ids = self.read(|reader, name| reader.unrecognised(name)).await?;
            self.fetch(ids.into_iter().map(|id| Wanted { id, updated_at: None }).collect(), false).await?;
            self.memory.unrecognised_read_at = Some(Instant::now());
        }
        if lists && is_due(self.memory.parked_listed_at, PARKED_EVERY) {
            let listed = self.list_parked().await?;
            self.fetch_changed(listed).await?;
            self.memory.parked_listed_at = Some(Instant::now());
        }
        Ok(())
    }

    async fn list_parked(&self) -> Result<Vec<Listed>> {
        let (mut pages, mut runs) = (Pages::default(), Vec::new());
        loop {
            let page = self.source.list_parked(pages.token()).await?;
            runs.extend(pages.take(page));
            if !pages.advance()? {
                return Ok(runs);
            }
        }
    }

    /// Fetches what changed since `floor`, looking through the `whole` list or only its recent part. Returns the first
    /// change before `floor` that is not among the runs that are `loaded_anyway`.
    async fn walk(
        &mut self,
        floor: Timestamp,
        whole: bool,
        loaded_anyway: Option<&HashSet<String>>,
    ) -> Result<Option<Timestamp>> {
        let (mut pages, mut cutoff) = (Pages::default(), Cutoff::at(floor));
        loop {
            let asked_at = Timestamp::now();
            let page = self.source.list(pages.token()).await?;
            let recent = cutoff.recent(pages.take(page), loaded_anyway);
            if pages.count() == 1 {
                // A run dated in the future says nothing of how far the others have been read.
                let (times, now) = (|| recent.iter().filter_map(Listed::time), Timestamp::now());
                self.newest = times().filter(|at| *at <= now).max().or(times().next().map(|_| asked_at));
            }
            self.fetch_changed(recent).await?;
            if !whole && cutoff.is_passed() || !pages.advance()? {
                break;
            }
        }
        if whole {
            self.memory.whole_list_due = Some(Instant::now() + WHOLE_LIST_PAUSE * pages.count());
        }
        Ok(cutoff.next_older)
    }

    /// A run that was listed and then not found has just been deleted, unless it is listed still. A source that
    /// gives requests without their runs, as Fruxon does for a workflow's, is expected to lack those runs.
    async fn check_missing(&mut self) -> Result<()> {
        if self.missing.is_empty() {
            return Ok(());
        }
        let listed = self.source.list(None).await?.runs;
        for run in std::mem::take(&mut self.missing) {
            if !self.memory.has_standing && listed.iter().any(|still| still.id == run.id) {
                self.put_off(run, SourceError::listed_but_missing())?;
            } else {
                self.memory.unreadable.remove(&run.id);
            }
        }
        Ok(())
    }

    async fn fetch_changed(&mut self, listed: Vec<Listed>) -> Result<()> {
        let changed = self.changed(listed).await?;
        self.fetch(changed, true).await
    }

    async fn changed(&self, listed: Vec<Listed>) -> Result<Vec<Wanted>> {
        let is_dated = self.source.dates_runs();
        let changed = self.read(move |reader, name| {
            let mut changed = Vec::new();
            for run in listed {
                let (dated, Listed { id, updated_at }) = (run.time().filter(|_| is_dated), run);
                let own_id = ExecutionId::of(name, &id);
                let is_stale = match dated {
                    Some(_) => reader.updated_at(&own_id)? != dated,
                    None => reader.stored(&own_id)?.is_none_or(|run| run.summary.status == Status::Incomplete),
                };
                if is_stale && !reader.is_erased(&own_id)? && !reader.stays_pruned(&own_id, dated)? {
                    changed.push(Wanted { id, updated_at: Some(updated_at) });
                }
            }
            Ok(changed)
        });
        changed.await
    }

    /// The runs that the list of changes says nothing about: the live ones, those that could not be read, and parked
    /// ones that the source no longer lists as such. Unless a person `asked`, live runs take turns within the budget.
    async fn reread(&mut self, still_parked: Option<&HashSet<String>>, asked: bool) -> Result<()> {
        let has_left = |id: &String| still_parked.is_some_and(|parked| !parked.contains(id));
        let unfinished = self.read(|reader, name| reader.unfinished(name)).await?.into_iter();
        let ids = unfinished.filter_map(|run| run.external_id.filter(|id| !run.status.is_parked() || has_left(id)));
        let ids = self.memory.turns.order(ids.chain(self.memory.unreadable.keys().cloned()).collect());
        let pace = Pace::from_now(&self.record.config);
        for group in ids.chunks(if asked { BATCH } else { AT_ONCE }) {
            if !asked && !pace.allows_more_live_runs() {
                break;
            }
            self.memory.turns.take(group);
            self.fetch(group.iter().map(|id| Wanted { id: id.clone(), updated_at: None }).collect(), false).await?;
        }
        Ok(())
    }

    /// A request that was closed on a passing 404 comes back this way, though its run has not changed.
    async fn reread_doubted(&mut self, asked: bool) -> Result<()> {
        if !asked && self.memory.doubted_read_at.is_some_and(|at| Timestamp::now() < at.plus(DOUBTED_EVERY)) {
            return Ok(());
        }
        let now = Timestamp::now();
        let last_look = self.memory.doubted_read_at.filter(|_| !asked);
        let since = last_look.map_or(now.plus(-MISSING_AT_MOST), |at| at.plus(-MISSING_FOR));
        let ids = self.read(move |reader, name| reader.in_doubt(name, since)).await?;
        self.fetch(ids.into_iter().map(|id| Wanted { id, updated_at: None }).collect(), false).await?;
        self.memory.doubted_read_at = Some(now);
        Ok(())
    }

    /// Once for each, unless a person `asked`: the source may no longer have it.
    async fn reread_damaged(&mut self, asked: bool) -> Result<()> {
        let mut ids = self.read(|reader, name| reader.damaged_of(name)).await?;
        let tried = std::mem::replace(&mut self.memory.mending, ids.iter().cloned().collect());
        ids.retain(|id| !id.contains(marked::OPEN) && (asked || !tried.contains(id)));
        self.fetch(ids.into_iter().map(|id| Wanted { id, updated_at: None }).collect(), false).await
    }

    /// Reads the cache. `work` is given the source's name.
    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Reader, &str) -> std::result::Result<T, StoreError> + Send + 'static,
    ) -> Result<T> {
        let name = self.record.config.name.clone();
        let read = self.service.blocking(move |service| Ok(service.store.read(|reader| work(reader, &name))?));
        read.await.map_err(storage)
    }

    async fn fetch(&mut self, mut wanted: Vec<Wanted>, shows_progress: bool) -> Result<()> {
        wanted.retain(|run| self.memory.is_due(&run.id) && self.tried.insert(run.id.clone()));
        if shows_progress && !wanted.is_empty() {
            self.progress.found += wanted.len() as u64;
            (self.report)(self.progress);
        }
        for batch in wanted.chunks(BATCH) {
            if shows_progress && self.progress.fetched >= BATCH as u64 {
                self.catch_up().await?;
            }
            self.fetch_batch(batch.to_vec()).await?;
            if shows_progress {
                self.advance(batch.len() as u64).await?;
            }
        }
        Ok(())
    }

    /// Fetches what has changed since the pass began, so that a new request does not wait for a long pass to end.
    async fn catch_up(&mut self) -> Result<()> {
        self.read_source_requests().await?;
        if !self.source.dates_runs() {
            return self.catch_up_by_id().await;
        }
        let mut listed = self.source.list(None).await?.runs;
        let since = self.newest.map_or(self.record.horizon, |newest| newest.min(Timestamp::now()));
        listed.retain(|run| run.updated_at > since && self.memory.is_due(&run.id));
        let changed = self.changed(listed).await?;
        self.fetch_batch(changed).await
    }

    /// Reads the unfinished runs again, and those that are newly listed. The rest of the pass keeps half of the calls.
    async fn catch_up_by_id(&mut self) -> Result<()> {
        let unfinished = self.read(|reader, name| reader.unfinished(name)).await?;
        let unfinished: Vec<_> = unfinished.into_iter().filter_map(|run| run.external_id).collect();
        if self.progress.fetched < self.caught_up_at + unfinished.len() as u64 {
            return Ok(());
        }
        self.caught_up_at = self.progress.fetched;
        let mut listed = self.source.list(None).await?.runs;
        listed.retain(|run| !self.tried.contains(&run.id));
        let mut wanted = self.changed(listed).await?;
        wanted.extend(unfinished.into_iter().map(|id| Wanted { id, updated_at: None }));
        wanted.retain(|run| self.memory.is_due(&run.id));
        for batch in wanted.chunks(BATCH) {
            self.fetch_batch(batch.to_vec()).await?;
        }
        Ok(())
    }

    async fn fetch_batch(&mut self, batch: Vec<Wanted>) -> Result<()> {
        let source = self.source;
        let calls = stream::iter(batch).map(|run| async move { (source.fetch(&run.id).await, run) });
        let mut answers = calls.buffered(AT_ONCE).boxed();
        let (mut found, mut gone, mut ended) = (Vec::new(), Vec::new(), Ok(()));
        while ended.is_ok()
            && let Some((answer, run)) = answers.next().await
        {
            match answer {
                Ok(Some(execution)) => {
                    self.unanswered = 0;
                    self.memory.unreadable.remove(&run.id);
                    found.push(execution);
                }
                Ok(None) => {
                    self.unanswered = 0;
                    gone.push(run.id.clone());
                    let before = self.memory.unreadable.get(&run.id).and_then(|before| before.updated_at);
                    if source.dates_runs() && run.updated_at.or(before).is_some() {
                        self.missing.push(run);
                    } else {
                        self.memory.unreadable.remove(&run.id);
                    }
                }
                Err(error) => ended = self.put_off(run, error),
            }
        }
        drop(answers);
        self.store(found, gone).await?;
        ended
    }

    /// Notes a run that could not be read. A cause that is not about this run ends the pass.
    fn put_off(&mut self, run: Wanted, error: SourceError) -> Result<()> {
        let is_unanswered = matches!(error.trouble, SourceErrorKind::Timeout | SourceErrorKind::Connection);
        if !is_unanswered && !error.is_about_one_call() {
            return Err(error);
        }
        self.unanswered += usize::from(is_unanswered);
        let before = self.memory.unreadable.remove(&run.id);
        let failures = before.as_ref().map_or(1, |before| before.failures.saturating_add(1));
        let updated_at = run.updated_at.or(before.and_then(|before| before.updated_at));
        let due = Instant::now() + back_off(failures);
        self.memory.unreadable.insert(run.id, Unreadable { error: error.clone(), updated_at, failures, due });
        if self.unanswered < MOST_UNANSWERED { Ok(()) } else { Err(error) }
    }

    async fn store(&mut self, found: Vec<Fetched>, gone: Vec<String>) -> Result<()> {
        let (name, count) = (self.record.config.name.clone(), found.len() as u64);
        let write = self.service.blocking(move |service| {
            if !found.is_empty() {
                service.ingest.keep_fetched(&name, found)?;
            }
            let vanished = Diagnostic::warning("gone_at_source", GONE);
            gone.iter().try_for_each(|id| service.inbox.give_up_on(&ExecutionId::of(&name, id), vanished.clone()))
        });
        write.await.map_err(storage)?;
        self.stored += count;
        Ok(())
    }

    async fn advance(&mut self, by: u64) -> Result<()> {
        self.progress.fetched += by;
        (self.report)(self.progress);
        // A pass of less than a batch is over before anyone could read its progress.
        if self.progress.found >= BATCH as u64 {
            self.memory.wrote_progress = true;
            let state = SyncState { progress: Some(self.progress), ..self.record.state.clone() };
            record_state(self.service, self.record, state).await.map_err(storage)?;
        }
        Ok(())
    }
}

pub fn storage(error: Error) -> SourceError {
    SourceError::new(SourceErrorKind::Storage, format!("What the source sent could not be stored: {error}."))
}
