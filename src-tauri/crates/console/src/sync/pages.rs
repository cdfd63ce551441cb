//! Reads a list page by page, trusting neither its tokens nor its order.

use std::collections::HashSet;

use watchdesk_model::Timestamp;
use watchdesk_sources::{Listed, Page, SourceError};

/// A filtered list may have empty pages, but not without end.
const MOST_BARREN_PAGES: u32 = 200;
/// One old row may be out of its place. This many in a row show that a list has reached the old runs.
const OLD_STRETCH: usize = 10;

#[derive(Default)]
pub struct Pages {
    next: Option<String>,
    tokens: HashSet<String>,
    runs: HashSet<String>,
    barren: u32,
}

impl Pages {
    /// The token of the page to ask for.
    pub fn token(&self) -> Option<&str> {
        self.next.as_deref()
    }

    /// The runs that no earlier page had.
    pub fn take(&mut self, page: Page) -> Vec<Listed> {
        self.next = page.next.filter(|token| !token.is_empty());
        let new: Vec<_> = page.runs.into_iter().filter(|run| self.runs.insert(run.id.clone())).collect();
        self.barren = if new.is_empty() { self.barren + 1 } else { 0 };
        new
    }

    /// How many pages have been asked for.
    pub fn count(&self) -> u32 {
        u32::try_from(self.tokens.len() + 1).unwrap_or(u32::MAX)
    }

    /// Whether there is another page.
    pub fn advance(&mut self) -> Result<bool, SourceError> {
        match &self.next {
            None => Ok(false),
            Some(token) if self.tokens.insert(token.clone()) && self.barren < MOST_BARREN_PAGES => Ok(true),
            Some(_) => Err(SourceError::protocol(
                "The source's list never ends: it offers the same page again. Check any proxy or cache in front of it.",
            )),
        }
    }
}

/// Parts a list at a time: what has changed since then, and what has not.
pub struct Cutoff {
    floor: Timestamp,
    old_in_a_row: usize,
    /// The newest change before the floor.
    pub next_older: Option<Timestamp>,
}

impl Cutoff {
    pub fn at(floor: Timestamp) -> Self {
        Self { floor, old_in_a_row: 0, next_older: None }
    }

    /// The runs that are not known to be older. Those that are `loaded_anyway` do not count as left out.
    pub fn recent(&mut self, mut runs: Vec<Listed>, loaded_anyway: Option<&HashSet<String>>) -> Vec<Listed> {
        runs.retain(|run| {
            let is_old = run.time().is_some_and(|at| at < self.floor);
            self.old_in_a_row = if is_old { self.old_in_a_row + 1 } else { 0 };
            if is_old && loaded_anyway.is_none_or(|loaded| !loaded.contains(&run.id)) {
                self.next_older = self.next_older.max(run.time());
            }
            !is_old
        });
        runs
    }

    /// Whether a list that is roughly newest first has no more to give.
    pub fn is_passed(&self) -> bool {
        self.next_older.is_some() && self.old_in_a_row >= OLD_STRETCH
    }
}
