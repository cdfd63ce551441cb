//! Notes and labels on a run or a step.

use std::sync::Arc;

use secrecy::ExposeSecret;
use watchdesk_model::audit::Action;
use watchdesk_model::notes::{ID_DIGITS, LONGEST_LABEL, LONGEST_TEXT, MOST_LABELS, MOST_NOTES, Note};
use watchdesk_model::{Execution, ExecutionId, Role, Timestamp, marked, names};
use watchdesk_store::{NewAuditEntry, Stored, Writer};

use crate::browse::find_stored;
use crate::view::NoteDraft;
use crate::{Browse, Caller, Error, Indexer, Keys, MaskingRules, PermissionCheck, Result, Rights};

/// Adds, edits and removes notes. Each change is audited, since a note that gets masked confirms a guess at a value.
#[derive(Clone)]
pub struct Notes {
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) indexer: Arc<Indexer>,
    pub(crate) browse: Arc<Browse>,
}

fn checking<'a>(by: &'a Caller, id: &ExecutionId, note_id: &str, action: Action) -> Result<PermissionCheck<'a>> {
    // It goes into the audit log, which takes no free text.
    let note_id =
        ExecutionId::parse(note_id).ok_or_else(|| Error::Invalid("a note's id has 16 hex digits".to_owned()))?;
    let entry = NewAuditEntry { execution: Some(id.clone()), ..NewAuditEntry::new("", action) };
    let entry = entry.about(format!("note {note_id}"));
    Ok(PermissionCheck { who: by, needs: Role::Operator, what: "writing notes", entry })
}

/// The draft's text and labels as marked text. The masks of `old` come back where their labels were left standing.
fn content(NoteDraft { text, labels }: &NoteDraft, old: Option<&Note>) -> Result<(String, Vec<String>)> {
    let labels = names::distinct(
        labels
            .iter()
            .flat_map(|list| list.split(','))
            .map(|label| label.trim().to_owned())
            .filter(|label| !label.is_empty()),
    );
    let is_unfit = |label: &String| label.chars().count() > LONGEST_LABEL || label.contains(char::is_control);
    let fault = if text.trim().is_empty() && labels.is_empty() {
        "a note needs a text or a label".to_owned()
    } else if text.chars().count() > LONGEST_TEXT {
        format!("a note may have at most {LONGEST_TEXT} characters")
    } else if labels.len() > MOST_LABELS || labels.iter().any(is_unfit) {
        format!("a note may have at most {MOST_LABELS} labels, each one line of up to {LONGEST_LABEL} characters")
    } else {
        let old_texts = old.iter().flat_map(|note| note.labels.iter().chain([&note.text]));
        let masks: Vec<_> = old_texts.flat_map(|text| marked::masks(text)).collect();
        let restore = |text: &str| {
            masks.iter().fold(marked::escape(text).into_owned(), |text, mask| text.replace(&mask.label(), &mask.mark()))
        };
        return Ok((restore(text.trim()), labels.iter().map(|label| restore(label)).collect()));
    };
    Err(Error::Invalid(fault))
}

impl Notes {
    /// Gives the new note's id. `step_id` may have a mask written as its label.
    pub fn add_note(&self, by: &Caller, id: &ExecutionId, step_id: Option<&str>, draft: &NoteDraft) -> Result<String> {
        let (text, labels) = content(draft, None)?;
        let step_id = step_id.map(|wanted| self.step_named(id, wanted)).transpose()?;
        let note_id = watchdesk_privacy::random_hex().expose_secret()[..ID_DIGITS].to_owned();
        let services = self.services(id)?;
        // Without its key the masker must fail before the write lock is taken.
        self.keys.masker()?;
        self.rights.with_right_once_set_up(checking(by, id, &note_id, Action::NoteAdd)?, |writer, entry| {
            let stored = find_stored(writer, id)?;
            if stored.summary.note_count as usize >= MOST_NOTES {
                return Err(Error::Invalid(format!("an execution may have at most {MOST_NOTES} notes")));
            }
            let (id, author, created_at) = (note_id.clone(), entry.actor.clone(), Timestamp::now());
            let (edited_at, edited_by, imported) = (None, None, false);
            let note = Note { id, step_id, text, labels, author, created_at, edited_at, edited_by, imported };
            self.keep(writer, &stored, &services, note)?;
            Ok(writer.audit(entry)?)
        })?;
        self.indexer.after_rewrite();
        Ok(note_id)
    }

    pub fn edit_note(&self, by: &Caller, id: &ExecutionId, note_id: &str, draft: &NoteDraft) -> Result<()> {
        let services = self.services(id)?;
        self.keys.masker()?;
        self.change(checking(by, id, note_id, Action::NoteEdit)?, id, note_id, |writer, stored, old, actor| {
            let (text, labels) = content(draft, Some(&old))?;
            // An imported note's clock may be ahead of this one.
            let edited_at = Some(Timestamp::now()).max(old.edited_at.map(|at| Timestamp::from_micros(at.micros() + 1)));
            let edited_by = (actor != old.author).then(|| actor.to_owned());
            self.keep(writer, stored, &services, Note { text, labels, edited_at, edited_by, ..old })
        })
    }

    pub fn remove_note(&self, by: &Caller, id: &ExecutionId, note_id: &str) -> Result<()> {
        let check = checking(by, id, note_id, Action::NoteRemove)?;
        self.change(check, id, note_id, |writer, stored, old, _| Ok(writer.remove_note(stored, &old.id)?))
    }

    /// Does `work` for the note's author or an admin, and records the attempt.
    fn change(
        &self,
        check: PermissionCheck,
        id: &ExecutionId,
        note_id: &str,
        work: impl FnOnce(&Writer, &Stored, Note, &str) -> Result<()>,
    ) -> Result<()> {
        let by = check.who;
        self.rights.with_right_once_set_up(check, |writer, entry| {
            let stored = find_stored(writer, id)?;
            let note = writer.notes(&stored)?.into_iter().find(|note| note.id.eq_ignore_ascii_case(note_id));
            let note = note.ok_or_else(|| Error::NotFound("the execution has no such note".to_owned()))?;
            if writer.is_set_up()? && note.author != entry.actor && by.role(writer)? < Some(Role::Admin) {
                writer.audit(entry.refused())?;
                return Ok(Err(Error::Refused(format!("only {} or an admin may change this note", note.author))));
            }
            work(writer, &stored, note, &entry.actor)?;
            writer.audit(entry)?;
            Ok(Ok(()))
        })??;
        self.indexer.after_rewrite();
        Ok(())
    }

    /// A note and its run are one whole to masking: what either gives away is masked in both.
    fn keep(&self, writer: &Writer, stored: &Stored, services: &[String], note: Note) -> Result<()> {
        let (id, masker, rules) = (&stored.summary.id, self.keys.masker()?, self.masking.rules(writer)?);
        let (mut batch, scope) = (masker.batch(), rules.1.of(services.iter().chain([&stored.summary.source])));
        let mut masked = batch.mask_marked_part(Execution { notes: vec![note], ..Execution::default() }, &[], &scope);
        let held = writer.mask_held_copies(id, &mut masked)?;
        writer.mask_stored_copies(id, &mut masked, &held, Timestamp::now())?;
        writer.put_notes(stored, &masked.head, masked.has_masks())?;
        Ok(writer.keep_sealed(id, &batch.seal(id, &masked, writer.public_keys()?)?)?)
    }

    /// Those that its spans came from, whose rules hold for its notes too.
    fn services(&self, id: &ExecutionId) -> Result<Vec<String>> {
        self.browse.with_run(id, |_, run| {
            Ok(names::distinct(run.tree.steps().filter_map(|step| step.span.as_ref()?.service.clone())))
        })
    }

    fn step_named(&self, id: &ExecutionId, wanted: &str) -> Result<String> {
        self.browse.with_run(id, |_, run| {
            let found = run.tree.steps().find(|step| step.id == wanted || marked::render(&step.id) == wanted);
            let missing = || Error::NotFound("the execution has no step with this id".to_owned());
            found.map(|step| step.id.clone()).ok_or_else(missing)
        })
    }
}
