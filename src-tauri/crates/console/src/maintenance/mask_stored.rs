//! Applies today's rules to what is stored already.

use watchdesk_model::audit::Action;
use watchdesk_model::{Execution, ExecutionId, Timestamp};
use watchdesk_privacy::{Batch, Rules};
use watchdesk_store::{Arrival, Merge, Writer};

use super::Maintenance;
use crate::ingest::merge_and_seal;
use crate::settings::configuring;
use crate::view::Removal;
use crate::{Caller, Error, Result};

/// Few enough that senders get their turn between two transactions.
const EXECUTIONS_AT_ONCE: u32 = 50;

impl Maintenance {
    /// Applies the present rules to everything stored, and clears the files of the old text.
    /// `progress` gets the number of executions looked at.
    pub fn mask_stored(&self, by: &Caller, mut progress: impl FnMut(u64)) -> Result<Removal> {
        self.rights
            .with_right_once_set_up(configuring(by, Action::MaskStored), |writer, entry| Ok(writer.audit(entry)?))?;
        let (masker, clearing) = (self.keys.masker()?, self.put_off_clearing()?);
        let (mut last, mut seen, mut changed) = (None, 0, 0);
        loop {
            let mut ids = self.store.write(|writer| {
                let (rules, mut batch) = (self.masking.rules(writer)?, masker.batch());
                let ids = writer.ids_after(last.as_ref(), EXECUTIONS_AT_ONCE)?;
                for id in &ids {
                    changed += u64::from(mask_one(writer, &mut batch, &rules.1, id)?);
                }
                Ok::<_, Error>(ids)
            })?;
            seen += ids.len() as u64;
            progress(seen);
            last = ids.pop();
            if last.is_none() {
                self.inbox.mask_stored_requests()?;
                self.starts.mask_stored_starts()?;
                self.views.mask_stored_views()?;
                self.settings.forget_protected_tools()?;
                drop(clearing);
                let removal = self.finish_removal(changed);
                self.indexer.catch_up_unless_engine();
                return Ok(removal);
            }
        }
    }
}

/// Whether the rules found anything.
fn mask_one(writer: &Writer, batch: &mut Batch, rules: &Rules, id: &ExecutionId) -> Result<bool> {
    let Some(stored) = writer.stored(id)? else { return Ok(false) };
    let name = stored.summary.source.clone();
    let whole = writer.whole(&writer.open_run(stored)?)?;
    // A trace's source is derived again; passing it would fix it for good.
    let whole = Execution { source: whole.source.clone().filter(|_| !whole.is_trace()), ..whole };
    let services = whole.steps.iter().filter_map(|step| step.span.as_ref()?.service.clone());
    let names: std::collections::HashSet<_> = services.chain([name.clone()]).collect();
    let masked = &mut batch.mask_stored(whole, &rules.of(&names));
    if !masked.has_masks() {
        return Ok(false);
    }
    let source = writer.is_fetched_source(&name)?.then_some(name.as_str());
    merge_and_seal(
        writer,
        batch,
        Arrival { id, source, merge: Merge::Replace, exported: false, masked, now: Timestamp::now() },
    )?;
    writer.note_remnants()?;
    Ok(true)
}
