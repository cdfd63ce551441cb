//! Consistent copies of the database, and the keys that one may hold.

use rusqlite::Connection;

use crate::database::connect;
use crate::{Reader, Result, Store, Writer};

/// A key's name and its text.
pub type OpenKey = (String, String);

impl Store {
    /// Copies one moment of the database into the empty file `to`, and keeps no writer waiting.
    pub fn back_up(&self, to: &str, keys: &[OpenKey]) -> Result<()> {
        connect(&self.path)?.execute("VACUUM INTO ?1", [to])?;
        if keys.is_empty() {
            return Ok(());
        }
        let copy = Connection::open(to)?;
        // A table of their own, so that dropping it overwrites the only page that they were ever on.
        copy.execute("CREATE TABLE open_keys (name TEXT NOT NULL, key TEXT NOT NULL) STRICT", [])?;
        for (name, key) in keys {
            copy.execute("INSERT INTO open_keys VALUES (?1, ?2)", (name, key))?;
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// Empty, unless this file is a backup from before the first admin that has not been opened since.
    pub fn open_keys(&self) -> Result<Vec<OpenKey>> {
        if !self.exists("SELECT 1 FROM sqlite_schema WHERE name = 'open_keys'", [])? {
            return Ok(Vec::new());
        }
        self.all("SELECT name, key FROM open_keys", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl Writer<'_> {
    pub fn drop_open_keys(&self) -> Result<()> {
        self.run("DROP TABLE IF EXISTS open_keys", [])?;
        self.set_log_stale(true)
    }
}
