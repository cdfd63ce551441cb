//! Follows page tokens without trusting them.

use std::collections::HashSet;

use watchdesk_model::view::Trouble;
use watchdesk_sources::{Listed, Page, SourceError};

/// A filtered list may have empty pages, but not without end.
const MOST_BARREN_PAGES: u32 = 200;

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

    /// Whether there is another page.
    pub fn advance(&mut self) -> Result<bool, SourceError> {
        match &self.next {
            None => Ok(false),
            Some(token) if self.tokens.insert(token.clone()) && self.barren < MOST_BARREN_PAGES => Ok(true),
            Some(_) => Err(SourceError::new(
                Trouble::Protocol,
                "The source's list never ends: it offers the same page again. Check any proxy or cache in front of it.",
            )),
        }
    }
}
