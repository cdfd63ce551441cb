//! Looks for damage, and gives checksums to what an earlier release stored.

use std::time::{Duration, Instant};

use watchdesk_model::{Summary, counted};
use watchdesk_store::{Error as StoreError, Findings, Inspection};

use super::{AFTER_FAILURE, Maintenance, TIDY_EVERY};
use crate::engine::ENGINE_LOCK;
use crate::view::Checked;
use crate::{Error, Result, Service};

/// Between two turns. Senders in another process only poll for the write lock.
const REST: Duration = Duration::from_millis(25);

impl Maintenance {
    /// Reads the whole database, and marks the damaged executions. `progress` gets the number of those read.
    pub fn check_database(&self, progress: impl FnMut(u64)) -> Result<Checked> {
        let fault = match Inspection::of(&self.dir.database()?)?.check() {
            Err(StoreError::Damaged(cause)) => Some(cause),
            outcome => outcome.map(|()| None)?,
        };
        let Findings { executions, damaged, damaged_requests, without_checksum } =
            match self.store.check_records(progress) {
                Err(_) if fault.is_some() => Findings::default(),
                outcome => outcome?,
            };
        // Nothing is written to a file that is broken.
        if fault.is_none() {
            self.indexer.mark_damage();
            if without_checksum > 0 {
                self.add_checksums().unwrap_or_else(|error| tracing::warn!(%error, "checksums are put off"));
            }
        }
        Ok(Checked { fault, executions, damaged, damaged_requests, without_checksum })
    }

    /// Those that have been found so far, newest first.
    pub fn damaged_executions(&self) -> Result<Vec<Summary>> {
        self.indexer.mark_damage();
        Ok(self.store.read(|reader| reader.damaged_executions())?)
    }

    /// After masking again: what cannot be read has not been masked.
    pub(super) fn fail_on_damage(&self) -> Result<()> {
        let fate = "may still hold the old text; the rules were applied to everything else";
        let (runs, requests) = (self.damaged_executions()?, self.store.damaged_requests()?);
        if !runs.is_empty() {
            return Err(Error::damaged_runs(fate, runs.into_iter().map(|run| run.id)));
        }
        if !requests.is_empty() {
            let requests = counted(requests.len() as u64, "damaged request");
            return Err(Error::DamagedRuns(format!("{requests} {fate}. `watchdesk check` has the ids")));
        }
        Ok(())
    }

    /// An engine does it, if there is one.
    fn add_checksums(&self) -> Result<()> {
        if !self.store.read(|reader| reader.lacks_checksums())? {
            self.store.write(|writer| writer.restart_checksums())?;
        }
        while !self.dir.is_locked(ENGINE_LOCK)? && self.store.add_checksums()? {
            std::thread::sleep(REST);
        }
        Ok(())
    }
}

/// The engine's task.
pub(crate) async fn guard(service: Maintenance) {
    loop {
        let began = Instant::now();
        let turn = service.blocking(|service| {
            service.indexer.mark_damage();
            service.store.clear_lost_terms()?;
            Ok(service.store.add_checksums()?)
        });
        let pause = match turn.await {
            Ok(true) => began.elapsed().clamp(REST, TIDY_EVERY),
            Ok(false) => TIDY_EVERY,
            Err(error) if error.is_lack_of_room() => AFTER_FAILURE,
            Err(error) => {
                tracing::warn!(%error, "checksums and the mending of the index are put off");
                AFTER_FAILURE
            }
        };
        tokio::time::sleep(pause).await;
    }
}
