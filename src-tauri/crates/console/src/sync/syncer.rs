//! What surrounds a pass: the lock, the source's wish to be left alone, and the record of how it went.

use std::time::Duration;

use chrono::TimeDelta;
use watchdesk_model::{SourceProblem, SyncProgress, Timestamp};
use watchdesk_sources::budget::in_background;
use watchdesk_sources::{Source, SourceError};
use watchdesk_store::{SourceRecord, SyncState};

use super::memory::Memory;
use super::pace::Pace;
use super::pass::{Pass, storage};
use super::{SourceSync, SyncOutcome, back_off, lock_name};
use crate::{Error, Lock, Result, Service};

const LOCK_POLL: Duration = Duration::from_millis(100);
/// A pass that found nothing is written down only this often, so that an idle engine leaves the disk alone.
const QUIET_RECORD: TimeDelta = TimeDelta::seconds(15);

/// Makes passes over one revision of one source.
pub struct Syncer {
    service: SourceSync,
    pub name: String,
    revision: i64,
    /// Kept while it works, for its open connections.
    source: Option<Source>,
    memory: Memory,
}

pub struct Report {
    pub outcome: SyncOutcome,
    /// Until the next pass.
    pub pause: Duration,
    /// What is left of a `Retry-After`.
    pub asked_to_wait: Option<Duration>,
}

impl Syncer {
    pub fn new(service: SourceSync, record: &SourceRecord) -> Self {
        let name = record.config.name.clone();
        Self { service, name, revision: record.revision, source: None, memory: Memory::default() }
    }

    /// If a person `asked` for it, the pass leaves nothing for later.
    pub async fn pass(&mut self, asked: bool, progress: &(dyn Fn(SyncProgress) + Sync)) -> Result<Report> {
        let _lock = self.lock().await?;
        let name = self.name.clone();
        let record = self.service.blocking(move |service| Ok(service.store.read(|reader| reader.source(&name))?));
        let record =
            record.await?.filter(|record| record.revision == self.revision).ok_or_else(|| changed(&self.name))?;
        let before = &record.state;
        if let Some(wait) = before.not_before.map(until).filter(|wait| !wait.is_zero()) {
            let outcome = SyncOutcome { fetched: 0, problem: before.problem.clone() };
            return Ok(Report { outcome, pause: wait, asked_to_wait: Some(wait) });
        }

        let pace = Pace::from_now(&record.config);
        let (fetched, ended) = in_background(self.attempt(&record, asked, progress)).await;
        let now = Timestamp::now();
        let (state, pause) = match ended {
            Ok(read) => {
                let own = self.source.as_ref().map(|source| source.pause()).unwrap_or_default();
                // A person who asked for this pass is looking at what follows it.
                (succeeded(read, now), if asked { own } else { own.max(pace.pause()) })
            }
            Err(error) => failed(before, &error, now),
        };
        if state.problem != before.problem {
            match &state.problem {
                Some(problem) => tracing::warn!(source = self.name, problem.message, "a source is failing"),
                None => tracing::info!(source = self.name, "a source works again"),
            }
        }
        let is_recent = before.last_sync_at.is_some_and(|last| last <= now && now < last.plus(QUIET_RECORD));
        let is_same = *before == SyncState { last_sync_at: before.last_sync_at, ..state.clone() };
        if asked || !is_recent || !is_same || std::mem::take(&mut self.memory.wrote_progress) {
            record_state(&self.service, &record, state.clone()).await?;
        }
        Ok(Report {
            outcome: SyncOutcome { fetched, problem: state.problem },
            pause,
            asked_to_wait: state.not_before.map(until),
        })
    }

    async fn attempt(
        &mut self,
        record: &SourceRecord,
        asked: bool,
        progress: &(dyn Fn(SyncProgress) + Sync),
    ) -> (u64, std::result::Result<SyncState, SourceError>) {
        let source = match self.source.take() {
            Some(source) => source,
            None => {
                let (config, saved) = (record.config.clone(), record.has_token);
                match self.service.blocking(move |service| Ok(service.sources.connect(&config, saved))).await {
                    Ok(Ok(source)) => source,
                    Ok(Err(error)) => return (0, Err(error)),
                    Err(error) => return (0, Err(storage(error))),
                }
            }
        };
        let mut pass = Pass::new(&self.service, record, &*source, &mut self.memory, progress);
        let ended = pass.run(asked).await;
        let fetched = pass.stored;
        // After a failure the certificates and the proxy settings are read again, in case they were the cause.
        self.source = ended.is_ok().then_some(source);
        (fetched, ended)
    }

    async fn lock(&self) -> Result<Lock> {
        loop {
            if let Some(lock) = self.service.dir.try_lock(&lock_name(&self.name))? {
                return Ok(lock);
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }
}

pub async fn record_state(service: &SourceSync, record: &SourceRecord, state: SyncState) -> Result<()> {
    let (name, revision) = (record.config.name.clone(), record.revision);
    let write = service.blocking(move |service| {
        let is_current = service.store.write(|writer| writer.set_sync_state(&name, revision, &state))?;
        service.events.status_changed();
        if is_current { Ok(()) } else { Err(changed(&name)) }
    });
    write.await
}

fn changed(name: &str) -> Error {
    Error::NotFound(format!("the source `{name}` was changed or removed while it was being synced"))
}

fn until(moment: Timestamp) -> Duration {
    Duration::from_micros(moment.micros_since(Timestamp::now()).unsigned_abs())
}

/// `read` may still hold a problem with single runs, which is no reason to back off.
fn succeeded(read: SyncState, now: Timestamp) -> SyncState {
    SyncState {
        last_sync_at: Some(now),
        failing_since: read.problem.as_ref().map(|_| read.failing_since.unwrap_or(now)),
        failures: 0,
        next_attempt_at: None,
        not_before: None,
        progress: None,
        ..read
    }
}

fn failed(before: &SyncState, error: &SourceError, now: Timestamp) -> (SyncState, Duration) {
    let failures = before.failures.saturating_add(1);
    let pause = back_off(failures).max(error.retry_after.unwrap_or_default());
    let after = |wait| now.plus(TimeDelta::from_std(wait).unwrap_or(TimeDelta::MAX));
    let asked = error.retry_after.map(|wait| format!(" It asked for a pause of {} s.", wait.as_secs()));
    let state = SyncState {
        problem: Some(SourceProblem {
            trouble: error.trouble,
            message: error.message.clone() + &asked.unwrap_or_default(),
        }),
        failing_since: before.failing_since.or(Some(now)),
        failures,
        next_attempt_at: Some(after(pause)),
        not_before: error.retry_after.map(after),
        progress: None,
        ..before.clone()
    };
    (state, pause)
}
