//! Joins an arrival with the stored parts of its execution: their values mask it, and its values mask them.

use std::collections::HashSet;

use watchdesk_model::fields::Part;
use watchdesk_model::{Class, Step};

use super::copies::{Anchor, Field, Finder, Held, HeldCopies, StoredAnchors, Survey};
use super::places::Places;
use super::text::{Scan, Target};
use super::whole::Whole;
use super::{Masked, MaskedExecution};
use crate::{Fingerprint, Scope, detect};

impl MaskedExecution<'_> {
    /// Replaces its steps by what `join` makes of them and of stored ones, all in marked text. The result is masked
    /// anew, since the paths that one half declares now lead into the other. Says whether those masked any more.
    pub fn join_steps<E>(
        &mut self,
        scope: &Scope,
        join: impl FnOnce(Vec<Step>) -> Result<Vec<Step>, E>,
    ) -> Result<bool, E> {
        let mut masked_more = false;
        for mut step in join(std::mem::take(&mut self.steps).into_iter().map(|step| step.0).collect())? {
            let declares = !step.classifications.is_empty() || !step.input_agent_visibility.is_empty();
            let before = declares.then(|| step.clone());
            let places = Places::of(&step);
            step.visit(&mut Whole::new(places, None, scope, &mut self.values));
            masked_more |= before.is_some_and(|before| before != step);
            self.steps.push(Masked(step));
        }
        self.scan(scope);
        Ok(masked_more)
    }
}

impl<Head: Part> MaskedExecution<'_, Head> {
    /// The size of its text, roughly.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The anchors of all the stored values that may stand in it, or that it brings again.
    pub fn anchors(&mut self, stored: &StoredAnchors) -> HashSet<Anchor> {
        let survey = Survey::new(self.values.key, stored);
        let mut scan = Scan::new(&mut self.values, Target::Copies(&survey), self.is_new);
        Self::visit(&mut self.head, &mut self.steps, &mut scan);
        self.values.texts().for_each(|text| drop(survey.find(text, Field::PROSE)));
        let mut anchors = survey.anchors.into_inner();
        anchors.extend(self.copies.sought.iter().map(|one| one.held.anchor()).chain([Anchor::NONE]));
        anchors
    }

    /// Masks the copies of values that earlier parts of the execution brought.
    pub fn mask_copies_of(&mut self, held: &[Held]) {
        if held.is_empty() {
            return;
        }
        let own: HashSet<_> = self.copies.sought.iter().map(|one| one.held.identity()).collect();
        let is_other = |held: &&Held| !own.contains(&held.identity()) && !self.values.spreads_as(held);
        let others: Vec<_> = held.iter().filter(is_other).cloned().collect();
        if others.is_empty() {
            return;
        }
        let copies = HeldCopies::new(self.values.key, others.clone());
        self.values.note_secrets(others.iter(), &copies);
        let mut scan = Scan::new(&mut self.values, Target::Copies(&copies), self.is_new);
        Self::visit(&mut self.head, &mut self.steps, &mut scan);
    }

    /// The secrets that it brings, whose masks must be strict in the stored parts too.
    pub fn secrets(&self) -> impl Iterator<Item = Fingerprint> {
        self.values.fingerprints_of(Class::Secret)
    }

    /// For each value that the stored parts have not been searched for, the terms of the search index that a part
    /// with a copy has. No terms mean that any part may have one.
    pub fn new_searches(&mut self, held: &[Held]) -> Vec<Vec<String>> {
        let mut known: HashSet<_> = held.iter().map(Held::identity).collect();
        let new = self.copies.sought.iter().filter(|one| self.values.is_held(&one.variant));
        let new: Vec<_> = new.filter(|one| known.insert(one.held.identity())).collect();
        if new.is_empty() {
            return Vec::new();
        }
        let (copies, mut searches) = (HeldCopies::new(self.values.key, held.to_vec()), Vec::new());
        for one in new {
            searches.push(one.terms(&[]));
            if one.is_number() || one.held.shape.is_none_or(|shape| shape.count == 1) {
                continue;
            }
            // In a stored copy, these are masked already.
            let inner = |text: &str| [copies.find(text, Field::PROSE), detect::hits(text, Default::default())].concat();
            let inner = detect::scan(&one.text, inner);
            inner.iter().for_each(|hit| self.values.recognise(&hit.value));
            searches.extend(Some(one.terms(&inner)).filter(|terms| !inner.is_empty() && !terms.is_empty()));
        }
        searches
    }

    /// Masks the copies of this arrival's values in a stored part. `None` if there are none.
    pub fn mask_copies_in<T: Part>(&mut self, mut stored: T) -> Option<Masked<T>> {
        self.mask_in_place(&mut stored).then_some(Masked(stored))
    }

    /// Whether it had any copies.
    pub fn mask_in_place(&mut self, stored: &mut dyn Part) -> bool {
        let mut scan = Scan::new(&mut self.values, Target::Copies(&self.copies), false);
        stored.visit(&mut scan);
        scan.changed
    }
}
