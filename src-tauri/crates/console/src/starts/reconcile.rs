//! Moves starts on after their call: those that are held, those whose run goes on, and those that a crash left.

use std::collections::HashMap;
use std::time::Duration;

use tokio::task::{AbortHandle, JoinSet};
use tokio::time::sleep;
use watchdesk_model::{StartState, marked};
use watchdesk_store::StartRecord;

use super::{Starts, find, lock_name};
use crate::{Result, Service};

const EVERY: Duration = Duration::from_millis(500);
const AFTER_FAULT: Duration = Duration::from_secs(10);

/// The engine's part. Each held start has a task, so that a slow source holds up no other.
pub(crate) async fn reconcile_starts(service: Starts) {
    let (mut tasks, mut holds) = (JoinSet::new(), HashMap::<i64, AbortHandle>::new());
    loop {
        let round = service.blocking(|service| {
            let starts = service.store.read(|reader| reader.starts())?;
            starts.iter().try_for_each(|start| service.settle_start(start)).map(|()| starts)
        });
        let Ok(starts) = round.await.inspect_err(|error| tracing::warn!(%error, "starts could not be followed")) else {
            sleep(AFTER_FAULT).await;
            continue;
        };
        while tasks.try_join_next().is_some() {}
        holds.retain(|_, task| !task.is_finished());
        for start in starts.iter().filter(|start| start.row.state == StartState::Held) {
            holds.entry(start.row.id).or_insert_with(|| tasks.spawn(follow_hold(service.clone(), start.row.id)));
        }
        sleep(EVERY).await;
    }
}

async fn follow_hold(service: Starts, id: i64) {
    while let Some(start) = service.start_record(id).await.ok().filter(|start| start.row.state == StartState::Held) {
        let looked = service.look_at_hold(&start, false).await;
        let pause = looked.inspect_err(|error| tracing::warn!(%error, "a held start could not be followed"));
        sleep(pause.unwrap_or(AFTER_FAULT).max(EVERY)).await;
    }
}

impl Starts {
    /// Brings a start in line with the cache, without calling its source.
    fn settle_start(&self, StartRecord { row, turn, .. }: &StartRecord) -> Result<()> {
        if row.state == StartState::Starting
            && let Some(_lock) = self.dir.try_lock(&lock_name(turn))?
        {
            self.store.write(|writer| match find(writer, row.id)?.row {
                left if left.state == StartState::Starting => self.recover_start(writer, &left),
                _ => Ok(()),
            })?;
            self.events.starts_changed();
        } else if let Some(id) = row.execution_id.as_ref().filter(|_| row.state.follows_its_run()) {
            let run = self.store.read(|reader| reader.stored(id))?;
            let state = run.map_or(StartState::Unknown, |run| StartState::of(run.summary.status));
            if state != row.state {
                self.store.write(|writer| writer.move_start(row.id, row.state, state, None))?;
                self.events.starts_changed();
            }
        }
        Ok(())
    }

    /// For the command that made the start: one step towards its end, and then the pause that the source needs.
    /// It resumes a held start and reads a run that goes on only if it `stays`.
    pub async fn follow_start(&self, id: i64, stays: bool) -> Result<()> {
        let start = self.start_record(id).await?;
        let pause = match start.row.state {
            StartState::Held if stays => self.look_at_hold(&start, true).await?,
            StartState::StillRunning if stays => self.reread_started(&start).await?,
            _ => EVERY,
        };
        self.blocking(move |service| service.settle_start(&start)).await?;
        sleep(pause.max(EVERY)).await;
        Ok(())
    }

    async fn reread_started(&self, start: &StartRecord) -> Result<Duration> {
        let (record, source) = self.sources.reach(&start.row.source).await?;
        let Some(id) = start.row.execution_id.clone() else { return Ok(EVERY) };
        let stored = self.blocking(move |service| Ok(service.store.read(|reader| reader.stored(&id))?)).await?;
        let Some(stored) = stored else { return Ok(EVERY) };
        match source.fetch(&marked::render(&stored.summary.external_id)).await {
            Ok(Some(run)) => {
                self.blocking(move |service| service.ingest.keep_fetched(&record.config.name, vec![run])).await?
            }
            Ok(None) => return Err(crate::Error::NotFound("the source no longer has the run".to_owned())),
            Err(error) => return Ok(error.retry_after.unwrap_or_default().max(AFTER_FAULT)),
        }
        Ok(source.pause())
    }
}
