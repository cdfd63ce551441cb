//! The sources that Watchdesk fetches from.

use crate::{Reader, Result, Writer};

impl Reader<'_> {
    pub fn is_fetched_source(&self, name: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM sources WHERE name = ?1", [name])
    }
}

impl Writer<'_> {
    /// Deletes some of a source's executions, and says how many. Repeat it until that is none.
    pub fn delete_some_of_source(&self, name: &str) -> Result<usize> {
        let keys = self.all("SELECT key FROM executions WHERE source = ?1 LIMIT 200", [name], |row| row.get(0))?;
        keys.iter().try_for_each(|key| self.delete_execution(*key))?;
        Ok(keys.len())
    }
}
