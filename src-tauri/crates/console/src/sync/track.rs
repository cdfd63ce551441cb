//! Brings in runs by their ids. Once a run is stored, sync follows it until it ends.

use std::collections::HashSet;

use watchdesk_model::ExecutionId;
use watchdesk_privacy::detect;
use watchdesk_sources::Fetch;
use watchdesk_sources::budget::in_background;
use watchdesk_store::{SourceRecord, SyncState};

use super::SourceSync;
use crate::{Error, Result, Service};

impl SourceSync {
    /// Fetches these runs now. An id that cannot be tracked is an error, but keeps no other from being tracked.
    pub async fn track(&self, source: &str, ids: &[String]) -> Result<Vec<ExecutionId>> {
        let mut seen = HashSet::new();
        let ids: Vec<_> = ids.iter().map(|id| id.trim()).filter(|id| !id.is_empty() && seen.insert(*id)).collect();
        if ids.is_empty() {
            return Err(Error::Invalid("give the id that the run has at its source".to_owned()));
        }
        let (record, source) = self.sources.reach(source).await?;
        self.note_listing(&record, source.lists().await?).await?;

        let (mut tracked, mut faults) = (Vec::new(), Vec::new());
        for (index, id) in ids.into_iter().enumerate() {
            let read = self.track_one(&record.config.name, &*source, id);
            // A long list of ids keeps to the budget, as sync does.
            let read = if index == 0 { read.await } else { in_background(read).await };
            match read? {
                Ok(own_id) => tracked.push(own_id),
                Err(fault) => faults.push(format!("`{}` {fault}", detect::redact(id))),
            }
        }
        if faults.is_empty() {
            return Ok(tracked);
        }
        faults.extend((!tracked.is_empty()).then(|| "the rest is tracked".to_owned()));
        Err(Error::NotFound(faults.join("; ")))
    }

    /// The inner error says what is wrong with this id.
    async fn track_one(
        &self,
        name: &str,
        source: &dyn Fetch,
        id: &str,
    ) -> Result<std::result::Result<ExecutionId, &'static str>> {
        let Some(run) = source.fetch(id).await? else {
            return Ok(Err("is not a run that the source knows, or shows to this token"));
        };
        // The source may spell the id in its own way.
        let (name, own_id) = (name.to_owned(), ExecutionId::of(name, &run.execution.id));
        let kept = self.blocking(move |service| {
            service.ingest.keep_fetched(&name, vec![run])?;
            let is_erased = service.store.read(|reader| reader.is_erased(&own_id))?;
            Ok(if is_erased { Err("was erased here, and stays out") } else { Ok(own_id) })
        });
        kept.await
    }

    async fn note_listing(&self, record: &SourceRecord, lists: bool) -> Result<()> {
        let (name, revision) = (record.config.name.clone(), record.revision);
        let noted = self.blocking(move |service| {
            service.store.write(|writer| match writer.source(&name)? {
                Some(SourceRecord { state, .. }) if !lists && !state.cannot_list => {
                    writer.set_sync_state(&name, revision, &SyncState { cannot_list: true, ..state }).map(drop)
                }
                _ => Ok(()),
            })?;
            service.events.status_changed();
            Ok(())
        });
        noted.await
    }
}
