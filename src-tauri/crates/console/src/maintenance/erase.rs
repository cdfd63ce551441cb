//! Removes executions for good, for a privacy request.

use std::time::Duration;

use watchdesk_model::audit::Action;
use watchdesk_model::{ExecutionId, Role};
use watchdesk_privacy::Fingerprint;
use watchdesk_store::{NewAuditEntry, Reader};

use super::Maintenance;
use crate::access::require_reason;
use crate::view::{EraseTarget, Removal};
use crate::{Caller, Error, Lock, PermissionCheck, Result};

const CLEARING_LOCK: &str = "clearing";

fn ids(reader: &Reader, target: &EraseTarget) -> Result<Vec<ExecutionId>> {
    let mut ids = match target {
        EraseTarget::Executions { ids } => ids.clone(),
        EraseTarget::Found { fingerprint, executions } => {
            let fingerprint = Fingerprint::from_hex(fingerprint);
            let ids = reader
                .holding(fingerprint.ok_or_else(|| Error::Invalid("a fingerprint has 32 hex digits".to_owned()))?)?;
            if ids.len() as u64 != *executions {
                let now = ids.len();
                return Err(Error::Invalid(format!(
                    "the number of executions with this value is now {now}, not {executions}; nothing was erased"
                )));
            }
            ids
        }
    };
    ids.sort();
    ids.dedup();
    Ok(ids)
}

impl Maintenance {
    /// All of them or none, each with its audit entry.
    pub fn erase(&self, by: &Caller, target: &EraseTarget, reason: &str) -> Result<Removal> {
        let about = self.store.read(|reader| ids(reader, target))?;
        let execution = about.first().filter(|_| about.len() == 1).cloned();
        let entry = NewAuditEntry {
            reason: self.masking.reason(reason, &about, None)?,
            execution,
            ..NewAuditEntry::new("", Action::Erase)
        };
        let executions = self.rights.with_right(
            PermissionCheck { who: by, needs: Role::Admin, what: "erasing", entry },
            |writer, _, entry| {
                require_reason(&entry)?;
                let ids = ids(writer, target)?;
                for id in &ids {
                    let missing =
                        || Error::NotFound(format!("the execution {id} is not in Watchdesk; nothing was erased"));
                    writer.erase(&writer.stored(id)?.ok_or_else(missing)?)?;
                    writer.audit(NewAuditEntry { execution: Some(id.clone()), ..entry.clone() })?;
                }
                let found = if let EraseTarget::Found { fingerprint, .. } = target {
                    Fingerprint::from_hex(fingerprint)
                } else {
                    None
                };
                for request in found.map(|found| writer.lone_requests_holding(found)).transpose()?.unwrap_or_default() {
                    writer.delete_request(&request)?;
                    writer.note_remnants()?;
                    writer.audit(NewAuditEntry {
                        execution: None,
                        ..entry.clone().about(format!("request {}", request.row.id))
                    })?;
                }
                Ok(ids.len() as u64)
            },
        )?;
        Ok(self.finish_removal(executions))
    }

    /// The removal is committed whatever happens here.
    pub(crate) fn finish_removal(&self, executions: u64) -> Removal {
        self.open_runs.clear();
        self.outputs.lock().clear();
        self.events.starts_changed();
        let clear = || {
            let _lock = self.put_off_clearing()?;
            Ok::<_, Error>(self.store.clear_remnants()?)
        };
        Removal { executions, unfinished: clear().err().map(|error| error.to_string()) }
    }

    /// For the engine: finishes what a crash or a busy database left.
    pub(crate) fn clear_remnants_unless_busy(&self) -> Result<()> {
        if self.store.read(|reader| reader.remnants())? > 0
            && !self.remasker.has_work()?
            && let Some(_lock) = self.dir.try_lock(CLEARING_LOCK)?
        {
            self.store.clear_remnants()?;
        }
        Ok(())
    }

    /// Keeps the engine from clearing the files after each step of a long removal.
    pub(crate) fn put_off_clearing(&self) -> Result<Option<Lock>> {
        self.dir.lock_within(CLEARING_LOCK, Duration::from_secs(600))
    }
}
