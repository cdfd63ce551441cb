//! What a person has typed into searches in a browser. The page's URLs hold only keys, so that the browser's history
//! has none of it. It is in memory alone, and goes with the session.

use std::collections::VecDeque;

use super::Session;
use crate::{Error, Result};

/// More than a browser keeps entries of history.
const MOST: usize = 200;
const LONGEST_BYTES: usize = 4096;

/// Keys and texts, the oldest first.
pub(super) type Searches = VecDeque<(String, String)>;

impl Session {
    /// An empty text forgets the key.
    pub fn keep_search(&self, key: String, text: String) -> Result<()> {
        if key.len() + text.len() > LONGEST_BYTES {
            return Err(Error::TooLarge(format!("a search of over {LONGEST_BYTES} bytes is not kept")));
        }
        let Some(active) = &mut *self.active.lock() else { return Ok(()) };
        active.searches.retain(|(known, _)| *known != key);
        if !text.is_empty() {
            active.searches.push_back((key, text));
        }
        if active.searches.len() > MOST {
            active.searches.pop_front();
        }
        Ok(())
    }

    pub fn kept_searches(&self) -> Vec<(String, String)> {
        self.active.lock().iter().flat_map(|active| active.searches.iter().cloned()).collect()
    }
}
