//! Applies today's detectors and rules to what is stored already: when an admin asks, and after an upgrade.

use watchdesk_model::audit::Action;
use watchdesk_privacy::MASKING_VERSION;
use watchdesk_store::{Error as StoreError, Need, NewAuditEntry};

use super::remasker::REST;
use super::{AFTER_FAILURE, Maintenance, TIDY_EVERY};
use crate::settings::configuring;
use crate::view::Removal;
use crate::{Caller, Error, Result, Service};

const ACTOR: &str = "(upgrade)";

impl Maintenance {
    /// Applies the present rules to everything stored, and clears the files of the old text.
    /// `progress` gets the number of executions looked at.
    pub fn mask_stored(&self, by: &Caller, progress: impl FnMut(u64)) -> Result<Removal> {
        let before = self.rights.with_right_once_set_up(configuring(by, Action::MaskStored), |writer, entry| {
            writer.audit(entry)?;
            writer.outdate_masks(MASKING_VERSION)?;
            Ok(writer.remasked_executions()?)
        })?;
        self.remasker.work_off_all(progress)?;
        self.events.publish_requests();
        self.finish_remasking()?;
        self.store.write(|writer| writer.require_compacting())?;
        let removal = self.finish_removal(self.store.read(|reader| reader.remasked_executions())? - before);
        self.indexer.catch_up_unless_engine();
        self.fail_on_damage().map(|()| removal)
    }

    /// Getting the data out of a database that cannot be written must still work. The engine tries again.
    pub(crate) fn follow_detectors_if_writable(&self) -> Result<()> {
        match self.follow_detectors() {
            Err(Error::Store(error @ (StoreError::Damaged(_) | StoreError::DiskFull | StoreError::Unwritable))) => {
                tracing::warn!(%error, "stored data is read without today's detectors");
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Queues all that is stored, if the detectors have changed since it was masked.
    fn follow_detectors(&self) -> Result<()> {
        if self.store.read(|reader| reader.masking_version())? >= MASKING_VERSION {
            return Ok(());
        }
        let is_upgrade = self.store.write(|writer| {
            let is_upgrade = writer.masking_version()? < MASKING_VERSION && writer.outdate_masks(MASKING_VERSION)?;
            if is_upgrade {
                let entry = NewAuditEntry::new(ACTOR, Action::MaskStored);
                writer.audit(entry.about(format!("the detectors of version {MASKING_VERSION}")))?;
            }
            Ok::<_, Error>(is_upgrade)
        })?;
        // There is little of it, so its readers need not each ask whether it has had its turn.
        if is_upgrade && let Err(error) = self.mask_other_text() {
            tracing::warn!(%error, "masking starts and saved views again is put off");
        }
        Ok(())
    }

    fn mask_other_text(&self) -> Result<()> {
        self.starts.mask_stored_starts()?;
        self.saved_views.mask_stored_views()?;
        self.problems.mask_stored_notes()?;
        self.settings.forget_protected_tools()
    }

    /// A start's note may hold a copy of what has now been found in its run.
    fn finish_remasking(&self) -> Result<()> {
        self.mask_other_text()?;
        Ok(self.store.write(|writer| writer.finish_remasking())?)
    }
}

/// The engine's task. The files are cleared once it has emptied the queue.
pub(crate) async fn remask(service: Maintenance) {
    loop {
        let outcome = remask_queued(&service).await;
        if let Some(error) = outcome.as_ref().err().filter(|error| !error.is_lack_of_room()) {
            tracing::warn!(%error, "masking stored data is put off");
        }
        tokio::time::sleep(if outcome.is_err() { AFTER_FAILURE } else { TIDY_EVERY * 4 }).await;
    }
}

async fn remask_queued(service: &Maintenance) -> Result<()> {
    service.blocking(Maintenance::follow_detectors).await?;
    if !service.blocking(|service| service.remasker.has_work()).await? {
        return Ok(());
    }
    let take_turn = |service: &Maintenance| {
        service.store.require_room(Need::Bulk)?;
        service.remasker.take_turn()
    };
    while service.blocking(take_turn).await? {
        tokio::time::sleep(REST).await;
    }
    service.blocking(Maintenance::finish_remasking).await
}
