//! Removes executions for good, for a privacy request.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::audit::Action;
use watchdesk_model::problem::ProblemId;
use watchdesk_model::request::RequestId;
use watchdesk_model::{Role, marked};
use watchdesk_privacy::{Fingerprint, Keyring, Likeness, Sought};
use watchdesk_store::{NewAuditEntry, Reader, Writer};

use super::remasker::REST;
use super::{AFTER_FAILURE, Maintenance, TIDY_EVERY};
use crate::access::{finding, require_reason};
use crate::view::{EraseTarget, FoundRecord, Holders, Holding, RecordKind, Removal};
use crate::{Caller, Error, Keys, Lock, PermissionCheck, Result, Service};

const CLEARING_LOCK: &str = "clearing";
const WAIT_FOR_BACKUP: Duration = Duration::from_secs(600);

/// What a target comes to, and the value that it is about.
fn look(reader: &Reader, keys: &Keyring, own: &Keys, target: &EraseTarget) -> Result<(Holders, Option<SecretString>)> {
    match target {
        EraseTarget::Executions { ids } => {
            for id in ids {
                let missing = || Error::NotFound(format!("the execution {id} is not in Watchdesk; nothing was erased"));
                reader.stored(id)?.ok_or_else(missing)?;
            }
            let runs = finding::with_twins(reader, ids.iter().map(|id| (id.clone(), Holding::Chosen)).collect())?;
            Ok((Holders { runs, ..Holders::default() }, None))
        }
        EraseTarget::Found { fingerprint, .. } => {
            let malformed = || Error::Invalid("a fingerprint has 32 hex digits".to_owned());
            let fingerprint = Fingerprint::from_hex(fingerprint).ok_or_else(malformed)?;
            let value = finding::value_of(reader, keys, fingerprint)?;
            let masker = own.masker()?;
            let found =
                finding::find(reader, keys, &masker, fingerprint, value.as_ref().map(ExposeSecret::expose_secret))?;
            Ok((found.holders, value))
        }
    }
}

/// What the audit log calls it, which for a view is not its name.
fn erase_record(writer: &Writer, FoundRecord { kind, id, .. }: &FoundRecord) -> Result<String> {
    writer.note_remnants()?;
    Ok(match kind {
        RecordKind::Request => {
            let request = RequestId::parse(id).map(|id| writer.request(&id)).transpose()?.flatten();
            request.iter().try_for_each(|request| writer.delete_request(request))?;
            format!("request {id}")
        }
        RecordKind::SavedView => {
            let mut views = writer.saved_views()?;
            views.retain(|view| view.name != marked::render(id));
            writer.set_saved_views(&views)?;
            "a saved view".to_owned()
        }
        RecordKind::Start => {
            id.parse().into_iter().try_for_each(|id| writer.erase_start(id))?;
            format!("start {id}")
        }
        RecordKind::ProblemNote => {
            ProblemId::parse(id).iter().try_for_each(|id| writer.set_problem_note(id, ""))?;
            format!("the note on problem {id}")
        }
        RecordKind::LogRecord => {
            id.parse().into_iter().try_for_each(|id| writer.erase_waiting_logs(id))?;
            "a waiting log record".to_owned()
        }
        RecordKind::Rule | RecordKind::AuditEntry => return Err(Error::Invalid("this cannot be erased".to_owned())),
    })
}

impl Maintenance {
    /// All that erasing would remove, and what it would leave. It takes no notice of the target's count.
    pub fn preview_erase(&self, by: &Caller, target: &EraseTarget) -> Result<Holders> {
        let check = || PermissionCheck::new(by, Role::Admin, "erasing", Action::Erase);
        let keys = self.rights.keys_of(check())?;
        self.take_in_journals_for(target)?;
        let (holders, _) = self.store.read(|reader| look(reader, &keys, &self.keys, target))?;
        // Where a value stands in clear or nearly so, the list tells what its masks hide.
        let mut holdings =
            holders.runs.iter().map(|run| run.holding).chain(holders.records.iter().map(|one| one.holding));
        if let EraseTarget::Found { fingerprint, .. } = target
            && holdings.any(|holding| matches!(holding, Holding::InClear | Holding::Similar))
        {
            let entry = NewAuditEntry::new("", Action::Find).about(finding::audit_detail(fingerprint, &holders));
            self.rights
                .with_right(PermissionCheck { entry, ..check() }, |writer, _, entry| Ok(writer.audit(entry)?))?;
        }
        Ok(holders)
    }

    /// All of it or nothing, each with its audit entry. The decision is one commit, and the removal follows in turns.
    pub fn erase(&self, by: &Caller, target: &EraseTarget, reason: &str) -> Result<Removal> {
        let check = |entry| PermissionCheck { who: by, needs: Role::Admin, what: "erasing", entry };
        let entry = |about: &[_], value: Option<&str>| {
            let execution = about.first().filter(|_| about.len() == 1).cloned();
            let reason = self.masking.reason(reason, about, value)?;
            Ok::<_, Error>(NewAuditEntry { reason, execution, ..NewAuditEntry::new("", Action::Erase) })
        };
        let named = match target {
            EraseTarget::Executions { ids } => ids.clone(),
            EraseTarget::Found { fingerprint, .. } => {
                let holding = |one| self.store.read(|reader| reader.holding(one));
                Fingerprint::from_hex(fingerprint).map(holding).transpose()?.unwrap_or_default()
            }
        };
        let keys = self.rights.keys_of(check(entry(&named, None)?))?;
        self.take_in_journals_for(target)?;
        // Reading everything takes too long to keep senders waiting.
        let (holders, value) = self.store.read(|reader| look(reader, &keys, &self.keys, target))?;
        let value = value.as_ref().map(ExposeSecret::expose_secret);
        let ids: Vec<_> = holders.runs_to_erase().map(|run| run.id.clone()).collect();
        if let EraseTarget::Found { executions, .. } = target
            && ids.len() as u64 != *executions
        {
            let now = ids.len();
            return Err(Error::Invalid(format!(
                "the number of executions with this value is now {now}, not {executions}; nothing was erased"
            )));
        }
        // Pruning leaves a run's terms in the index until that is compacted.
        let names = holders.runs_to_erase().map(|run| run.external_id.as_str());
        let may_be_pruned =
            matches!(target, EraseTarget::Found { .. }) || self.store.read(|reader| reader.has_pruned_copy(names))?;
        self.rights.with_right(check(entry(&ids, value)?), |writer, _, entry| {
            require_reason(&entry)?;
            if may_be_pruned {
                writer.require_compacting()?;
            }
            writer.erase_all(&ids, &entry)?;
            for record in holders.records_to_erase() {
                writer
                    .audit(NewAuditEntry { execution: None, ..entry.clone().about(erase_record(writer, record)?) })?;
            }
            let sought = value.and_then(Sought::new);
            let is_it = |kept: SecretString| {
                sought.as_ref()?.in_value(kept.expose_secret(), "").filter(|found| found.0 > Likeness::Similar)
            };
            Ok(writer.forget_finds(|sealed| keys.open_find(sealed).and_then(is_it).is_some())?)
        })?;
        self.relay.remove_journals_of(&ids).unwrap_or_else(|error| tracing::warn!(%error, "a journal stays for now"));
        Ok(self.finish_removal(ids.len() as u64))
    }

    /// A value may stand in a gate's last call. A named run must be erasable even if its journal cannot be stored.
    fn take_in_journals_for(&self, target: &EraseTarget) -> Result<()> {
        if matches!(target, EraseTarget::Found { .. }) { self.relay.take_in_journals() } else { Ok(()) }
    }

    /// The removal is committed whatever happens here.
    pub(crate) fn finish_removal(&self, executions: u64) -> Removal {
        let store = &self.store;
        let clear = || {
            store.in_turns(|| store.remove_some())?;
            let _lock = self.dir.lock_within(CLEARING_LOCK, WAIT_FOR_BACKUP)?;
            Ok::<_, Error>(store.clear_remnants()?)
        };
        let unfinished = clear().err().map(|error| error.to_string());
        self.open_runs.clear();
        self.outputs.lock().clear();
        self.events.starts_changed();
        // The list may have lost a column.
        self.events.status_changed();
        Removal { executions, unfinished }
    }

    /// For the engine: one turn at what an upgrade, a crash or a busy database left. Whether more may be left.
    fn clear_some(&self) -> Result<bool> {
        if self.store.remove_some()? {
            return Ok(true);
        }
        let Some(_lock) = self.dir.try_lock(CLEARING_LOCK)? else { return Ok(false) };
        if self.store.clear_some()? {
            return Ok(true);
        }
        if self.store.read(|reader| reader.remnants())? > 0 && !self.remasker.has_work()? {
            self.store.clear_remnants()?;
        }
        Ok(false)
    }

    /// For a backup, whose reading keeps old pages in the files. An erasure waits for its end.
    pub(super) fn put_off_clearing(&self) -> Result<Lock> {
        self.dir.share_lock(CLEARING_LOCK)
    }
}

/// The engine's task.
pub(crate) async fn clear(service: Maintenance) {
    loop {
        let outcome = service.blocking(Maintenance::clear_some).await;
        let outcome = outcome.inspect_err(|error| tracing::warn!(%error, "clearing the files is put off"));
        tokio::time::sleep(outcome.map_or(AFTER_FAILURE, |has_more| if has_more { REST } else { TIDY_EVERY * 2 }))
            .await;
    }
}
