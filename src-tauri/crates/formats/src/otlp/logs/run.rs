//! Joins what arrives of a trace with the steps that it has stored.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use watchdesk_model::{Outline, Step};

use super::{covering, joining, pairing};
use crate::otlp::coding_agents;

/// The steps that a run has stored.
pub trait StoredRun {
    type Error;

    fn step(&self, id: &str) -> Result<Option<Step>, Self::Error>;
    fn outlines(&self) -> Result<Vec<Outline>, Self::Error>;
}

#[derive(Default)]
pub struct Joined {
    /// The steps to store.
    pub steps: Vec<Step>,
    /// The ids of stored steps that have become a part of another.
    pub absorbed: Vec<String>,
    /// How many records are past their step's limit.
    pub left_out: u64,
}

/// `arriving` is in marked text, as the stored steps are.
pub fn join_run<S: StoredRun>(arriving: Vec<Step>, stored: &S) -> Result<Joined, S::Error> {
    let is_coding_agent = arriving.iter().any(coding_agents::is_from_one);
    let mut by_id: IndexMap<String, Vec<Step>> = IndexMap::new();
    arriving.into_iter().for_each(|step| by_id.entry(step.id.clone()).or_default().push(step));
    let mut run = Run { stored, changed: IndexMap::new(), read: HashMap::new(), absorbed: HashSet::new(), left_out: 0 };
    for (id, steps) in by_id {
        let old = stored.step(&id)?.filter(|old| old.logs.is_some() || steps.iter().any(|step| step.logs.is_some()));
        run.put(old.into_iter().chain(steps).collect());
    }
    if is_coding_agent {
        pairing::pair(&mut run)?;
    }
    let Run { mut changed, absorbed, left_out, .. } = run;
    changed.retain(|id, _| !absorbed.contains(id));
    changed.values_mut().for_each(covering::cover_records);
    Ok(Joined { steps: changed.into_values().collect(), absorbed: absorbed.into_iter().collect(), left_out })
}

/// The stored steps, with what has changed laid over them.
pub struct Run<'a, S> {
    stored: &'a S,
    changed: IndexMap<String, Step>,
    read: HashMap<String, Option<Step>>,
    absorbed: HashSet<String>,
    left_out: u64,
}

impl<S: StoredRun> Run<'_, S> {
    pub fn outlines(&self) -> Result<Vec<Outline>, S::Error> {
        let mut all = self.stored.outlines()?;
        all.retain(|step| !self.has_changed(&step.id));
        all.extend(self.changed.values().map(|step| Outline::of(step, 0)));
        all.retain(|step| !self.absorbed.contains(&step.id));
        Ok(all)
    }

    pub fn has_changed(&self, id: &str) -> bool {
        self.changed.contains_key(id)
    }

    /// Reads a step, so that [`Self::get`] has it.
    pub fn load(&mut self, id: &str) -> Result<Option<&Step>, S::Error> {
        if !self.has_changed(id) && !self.read.contains_key(id) {
            self.read.insert(id.to_owned(), self.stored.step(id)?);
        }
        Ok(self.get(id))
    }

    pub fn get(&self, id: &str) -> Option<&Step> {
        self.changed.get(id).or_else(|| self.read.get(id)?.as_ref()).filter(|_| !self.absorbed.contains(id))
    }

    pub fn change(&mut self, id: &str) -> Result<Option<&mut Step>, S::Error> {
        self.load(id)?;
        self.changed.extend(self.read.remove(id).flatten().map(|step| (id.to_owned(), step)));
        Ok(self.changed.get_mut(id))
    }

    /// Makes the step `part` a part of `whole`.
    pub fn absorb(&mut self, part: &str, whole: &str) -> Result<(), S::Error> {
        let whole = self.change(whole)?.map(std::mem::take);
        self.change(part)?;
        let taken = self.changed.swap_remove(part);
        self.absorbed.insert(part.to_owned());
        if let Some(whole) = whole {
            let id = whole.id.clone();
            let (step, left_out) = joining::join([whole].into_iter().chain(taken).collect());
            self.left_out += left_out;
            self.changed.insert(id.clone(), Step { id, ..step });
        }
        Ok(())
    }

    fn put(&mut self, steps: Vec<Step>) {
        let (step, left_out) = joining::join(steps);
        self.left_out += left_out;
        self.changed.insert(step.id.clone(), step);
    }
}
