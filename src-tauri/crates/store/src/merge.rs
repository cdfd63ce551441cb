//! Joins what arrives of an execution with what is stored, so that order and repetition do not matter.

use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use watchdesk_formats::saved::COPIED_FROM;
use watchdesk_model::fields::Part;
use watchdesk_model::{
    Diagnostic, Execution, ExecutionId, Outline, SpanRole, Step, Timestamp, dating, limits, marked, notes,
};
use watchdesk_privacy::{Masked, MaskedExecution};

use crate::copies::Spread;
use crate::deriving::LONG_RUN;
use crate::remains::if_readable;
use crate::steps::{SHORT_RUN, Snapshot, StepRow};
use crate::{Error, Result, Stored, Writer, parts};

/// Reading all of a run for an arrival of at least this fraction of it keeps the total work linear.
const LARGE_SHARE: i64 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Merge {
    /// Steps merge by id, and of two snapshots the more recent wins.
    Join,
    /// It was just read whole from its source, which is the authority.
    Replace,
}

pub struct Arrival<'a, 'key> {
    pub id: &'a ExecutionId,
    /// A name that the operator chose, which overrides the execution's own.
    pub source: Option<&'a str>,
    pub merge: Merge,
    /// It is an export, whose masks must not replace sealed values.
    pub exported: bool,
    pub masked: &'a mut MaskedExecution<'key>,
    pub now: Timestamp,
}

impl Snapshot {
    /// The greater `updated_at` wins. Without one, finished beats unfinished, and then the later arrival wins.
    /// A time in the future counts only against another, or it would keep out all that a corrected clock sends.
    fn replaces(self, old: Self, steps_finished: (bool, bool), now: Timestamp) -> bool {
        match self.updated_at.zip(old.updated_at) {
            Some((new, old)) if new != old && dating::is_ahead(new, now) == dating::is_ahead(old, now) => new > old,
            _ => (steps_finished.0, self.finished) >= (steps_finished.1, old.finished),
        }
    }
}

/// One execution during a merge.
struct Draft<'a> {
    writer: &'a Writer<'a>,
    key: i64,
    now: Timestamp,
    exported: bool,
    /// The execution has values whose copies were looked for.
    has_held: bool,
    /// `None` for a trace, whose head is derived.
    head: Option<Execution>,
    /// All its steps, or for a small addition only those that arrive again.
    steps: Vec<StepRow>,
    /// New steps take the free slots above this one.
    taken_slots: i64,
    changed: bool,
}

impl Writer<'_> {
    /// Whether anything changed. The caller then stores the arrival's sealed values in the same transaction.
    pub fn merge(&self, arrival: Arrival) -> Result<bool> {
        let Arrival { id, source, merge, exported, masked, now } = arrival;
        let stored = self.stored(id)?;
        let held = self.mask_held_copies(id, masked)?;
        let adds_after = stored.as_ref().filter(|_| merge == Merge::Join);
        let adds_after = adds_after.map(|stored| self.small_addition(stored, masked)).transpose()?.flatten();
        let step_rows = |masked: &MaskedExecution| match &stored {
            Some(stored) if adds_after.is_some() => {
                let ids: HashSet<_> = masked.steps.iter().map(|step| &step.id).collect();
                ids.into_iter().filter_map(|id| self.step_row(stored.key, id).transpose()).collect()
            }
            Some(stored) => self.step_rows(stored.key),
            None => Ok(Vec::new()),
        };
        let steps = step_rows(masked)?;
        check_step_limit(if merge == Merge::Join { &steps } else { &[] }, &masked.steps)?;
        // A root comes last, and may give away a value that its children already stored.
        let spread = self.mask_stored_copies(id, masked, &held, now)?;
        let steps = if spread == Spread::Rewritten { step_rows(masked)? } else { steps };

        let key = stored.as_ref().map_or_else(|| self.add_execution(id, now), |stored| Ok(stored.key))?;
        let head =
            stored.as_ref().filter(|_| !masked.head.is_trace()).map(|_| self.head_or_remains(key)).transpose()?;
        let is_damaged = stored.as_ref().is_some_and(|stored| stored.summary.damaged);
        let lacks_head = stored.is_some() && adds_after.is_none() && self.note_if_lost(parts::head_of(key))?;
        let (has_held, taken_slots) = (stored.is_some() && self.has_held_values(key)?, adds_after.unwrap_or(0));
        // Even without a copy, new values are worth holding for the steps that come later.
        let changed = stored.is_none() || is_damaged || lacks_head || spread != Spread::NothingNew;
        let mut draft = Draft { writer: self, key, now, exported, has_held, head, steps, taken_slots, changed };
        let snapshot = Snapshot { updated_at: masked.head.updated_at, finished: masked.head.status.is_finished() };
        draft.take_steps(&masked.steps, masked.first_step, snapshot, merge)?;
        let source = source.map(|name| marked::escape(name).into_owned());
        let known_notes = stored.as_ref().map(|stored| self.notes(stored)).transpose()?.unwrap_or_default();
        let notes = notes::merged(&known_notes, &masked.head.notes);
        draft.changed |= notes != known_notes;
        let head = if masked.head.is_trace() {
            let known = stored.as_ref().and_then(|stored| stored.given_source.clone());
            let given = source.or_else(|| masked.head.source.clone()).or_else(|| known.clone());
            if given != known {
                draft.changed = true;
                self.run("UPDATE executions SET given_source = ?2 WHERE key = ?1", (key, &given))?;
            }
            // Otherwise its head is derived now.
            if stored.is_some() && (adds_after.is_some() || !draft.changed) {
                draft.changed |= self.put_partly_stored(key, &masked.head)?;
            }
            Execution { source: given, ..(*masked.head).clone() }
        } else {
            draft.take_head(&masked.head, source, stored.as_ref(), merge)?
        };
        // It may mend the run, or be the export of a damaged one.
        if masked.head.is_remains() || (is_damaged && adds_after.is_none()) {
            self.doubt_mark(key);
        }
        let head = Execution { notes, ..head };
        if draft.changed {
            if stored.is_some() {
                self.note_arrival(key, now)?;
            }
            match adds_after {
                Some(_) => {
                    self.derive_later(key, &head)?;
                    // Requests follow it, so it never waits.
                    if !head.is_trace() && stored.is_some_and(|stored| stored.summary.status != head.status) {
                        self.put_status(key, head.status)?;
                    }
                }
                None => self.derive(key, id, head, draft.steps, now)?,
            }
            if masked.has_masks() {
                self.run("UPDATE executions SET has_protected = 1 WHERE key = ?1", [key])?;
            }
        }
        Ok(draft.changed)
    }

    /// Has a trace's head say what the arrival does about steps that are to come. Whether that is a change.
    fn put_partly_stored(&self, key: i64, arriving: &Execution) -> Result<bool> {
        let mut head = self.head_or_remains(key)?;
        let was = head.diagnostics.extract_if(.., |one| one.is_partly_stored()).count() > 0;
        if was == arriving.diagnostics.iter().any(Diagnostic::is_partly_stored) || head.is_remains() {
            return Ok(false);
        }
        head.diagnostics.extend((!was).then(Diagnostic::partly_stored));
        self.put_part(parts::head_of(key), &head).map(|_| true)
    }

    /// The last slot of a long run, if this arrival can be merged into it without reading all its steps.
    fn small_addition(&self, stored: &Stored, masked: &MaskedExecution) -> Result<Option<i64>> {
        let (last, arriving) = (self.last_slot(stored.key)?, masked.steps.len() as i64);
        let keeps_status = if masked.head.is_trace() {
            stored.summary.status.is_finished() || !masked.steps.iter().any(|step| may_be_root(step))
        } else {
            masked.head.status == stored.summary.status
        };
        let is_little = arriving * LARGE_SHARE < last || masked.first_step > 0;
        // Reading all of a very long run would keep other senders out.
        let is_small = last > LONG_RUN || (last > SHORT_RUN && is_little && keeps_status);
        let mut added = arriving;
        if is_small && last + arriving > limits::STEPS as i64 {
            // The longest run may come again.
            for step in &masked.steps {
                added -= i64::from(self.step_row(stored.key, &step.id)?.is_some());
            }
        }
        let is_small = is_small && last + added <= limits::STEPS as i64;
        let is_own_key = |step: &Masked<Step>| !step.id.contains(marked::OPEN) && !step.id.contains("[masked:");
        Ok((is_small && masked.head.notes.is_empty() && masked.steps.iter().all(is_own_key)).then_some(last))
    }
}

fn may_be_root(step: &Step) -> bool {
    step.parent_id.is_none() || step.span.as_ref().is_some_and(|span| span.roles.contains(&SpanRole::Root))
}

fn is_copy(step: &Step) -> bool {
    step.span.is_some() && step.attributes.contains_key(COPIED_FROM)
}

/// Other tools drop a span's resource, its links or even its payloads, so their copy must not replace the original.
fn says_more(stored: &Step, copy: &Step) -> bool {
    (!is_copy(stored) && !stored.logs.as_ref().is_some_and(|logs| logs.alone))
        || (stored.input.is_some() && copy.input.is_none())
        || (stored.output.is_some() && copy.output.is_none())
}

/// A masked id reads the same in an export as in the store only once it is rendered.
fn merge_key(step_id: &str) -> String {
    marked::render(step_id).into_owned()
}

/// Whether `stored` is `arriving` with more of it masked.
///
/// Sealed values find fewer copies than they did while in clear, so a span that is sent again must not undo that.
fn only_adds_masks(stored: &Step, arriving: &Step) -> Result<bool> {
    let (stored, arriving) = (serde_json::to_string(stored)?, serde_json::to_string(arriving)?);
    let in_order = marked::pieces(&stored).try_fold(arriving.as_str(), |rest, piece| match piece {
        // A number gains quotes when it is masked.
        marked::Piece::Text(text) => rest.split_once(text.trim_matches('"')).map(|(_, after)| after),
        marked::Piece::Mask(_) => Some(rest),
    });
    Ok(in_order.is_some() && marked::masks(&stored).count() > marked::masks(&arriving).count())
}

fn check_step_limit(stored: &[StepRow], arriving: &[Masked<Step>]) -> Result<()> {
    let ids = || stored.iter().map(|row| &row.outline.id).chain(arriving.iter().map(|step| &step.id));
    let too_many = stored.len() + arriving.len() > limits::STEPS && ids().collect::<HashSet<_>>().len() > limits::STEPS;
    if too_many { Err(Error::TooManySteps) } else { Ok(()) }
}

impl Draft<'_> {
    fn take_steps(&mut self, arriving: &[Masked<Step>], first: usize, snapshot: Snapshot, merge: Merge) -> Result<()> {
        if merge == Merge::Replace {
            let kept: HashSet<_> = arriving.iter().map(|step| merge_key(&step.id)).collect();
            for gone in self.steps.extract_if(.., |row| !kept.contains(&merge_key(&row.outline.id))) {
                self.writer.delete_part(gone.part)?;
                self.changed = true;
            }
        }
        let mut by_id: HashMap<_, _> =
            self.steps.iter().enumerate().map(|(i, row)| (merge_key(&row.outline.id), i)).collect();
        let used: HashSet<_> = self.steps.iter().map(|row| row.part).collect();
        let head = parts::head_of(self.key);
        let mut free = (head + self.taken_slots + 1..head + parts::FIRST_CHUNK).filter(|part| !used.contains(part));
        for (position, step) in (first..).zip(arriving) {
            let index = *by_id.entry(merge_key(&step.id)).or_insert(self.steps.len());
            let old = self.steps.get(index);
            let finished = |old: &StepRow| (step.status.is_finished(), old.outline.status.is_finished());
            if merge == Merge::Join && old.is_some_and(|old| !snapshot.replaces(old.snapshot, finished(old), self.now))
            {
                continue;
            }
            if let Some(old) = old {
                // The export of a damaged run must not replace what is whole here.
                if step.is_remains() && step.logs.is_none() {
                    continue;
                }
                self.writer.note_if_lost(old.part)?;
            }
            if let Some(old) = old.filter(|old| is_copy(step) && old.outline.status.is_finished())
                && self.readable(old)?.is_some_and(|old| says_more(&old, step))
            {
                continue;
            }
            if let Some(old) = old.filter(|_| self.has_held && step.span.is_some())
                && self.readable(old)?.map_or(Ok(false), |old| only_adds_masks(&old, step))?
            {
                continue;
            }
            let part = old.map(|old| old.part).or_else(|| free.next()).ok_or(Error::TooManySteps)?;
            let kept = self.keeping_sealed(step, old.map(|old| old.part))?;
            let step = kept.as_ref().unwrap_or(step);
            // Spans have no order but their times; their place in a request is chance.
            let row = StepRow {
                part,
                outline: Outline::of(step, if step.span.is_some() { 0 } else { position as u32 }),
                snapshot,
            };
            self.changed |= self.writer.put_step(part, step)?;
            if old != Some(&row) {
                self.changed |= old.is_none_or(|old| old.outline != row.outline);
                self.writer.put_step_row(&row)?;
            }
            match self.steps.get_mut(index) {
                Some(old) => *old = row,
                None => self.steps.push(row),
            }
        }
        Ok(())
    }

    /// `None` for a damaged step, which whatever arrives may replace.
    fn readable(&self, row: &StepRow) -> Result<Option<Step>> {
        Ok(Some(self.writer.step_or_remains(row)?).filter(|step| !step.is_remains()))
    }

    fn keeping_sealed<T>(&self, arriving: &Masked<T>, stored: Option<i64>) -> Result<Option<Masked<T>>>
    where
        T: Part + Clone + DeserializeOwned,
    {
        let stored = stored.filter(|_| self.exported).map(|part| if_readable(self.writer.part(part))).transpose()?;
        Ok(stored.flatten().map(|stored| arriving.keeping_sealed_values(stored)))
    }

    fn take_head(
        &mut self,
        arriving: &Masked<Execution>,
        source: Option<String>,
        stored: Option<&Stored>,
        merge: Merge,
    ) -> Result<Execution> {
        let snapshot = |head: &Execution| Snapshot { updated_at: head.updated_at, finished: head.status.is_finished() };
        let now = self.now;
        let is_newer =
            |old: &Execution| !arriving.is_remains() && snapshot(arriving).replaces(snapshot(old), (true, true), now);
        // Notes merge by themselves, whichever snapshot wins.
        Ok(match self.head.take().map(|old| Execution { notes: Vec::new(), ..old }) {
            Some(old) if merge == Merge::Join && !is_newer(&old) => old,
            old => {
                let kept = self.keeping_sealed(arriving, stored.map(|stored| parts::head_of(stored.key)))?;
                let mut head = (**kept.as_ref().unwrap_or(arriving)).clone();
                head.source = source.or(head.source);
                head.notes.clear();
                // Some platforms name a run's conversation only to whoever starts it.
                let known = old.as_ref().and_then(|old| old.conversation_id.clone());
                let known = known.filter(|id| merge == Merge::Replace && !id.contains(marked::OPEN));
                head.conversation_id = head.conversation_id.or(known);
                self.changed |= old.is_none_or(|old| serde_json::to_vec(&old).ok() != serde_json::to_vec(&head).ok());
                head
            }
        })
    }
}
