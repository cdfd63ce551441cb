//! Consistent copies of the database, and the keys that one may hold.

use std::fs::File;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use watchdesk_privacy::Holder;

use crate::columns::Columns;
use crate::database::connect;
use crate::{Error, Reader, Result, Store, Writer};

/// A commit's sync can wait for all that is being flushed to the same disk, so a copy is flushed as it grows.
const FLUSH_EVERY: Duration = Duration::from_millis(100);
const INSTRUCTIONS_BETWEEN_LOOKS: i32 = 100;

/// A key's name and its text.
pub type OpenKey = (String, String);

impl Store {
    /// Copies one moment of the database into the empty file `to`, and keeps no writer waiting.
    pub fn back_up(&self, to: &str, keys: Option<&Holder>) -> Result<()> {
        let (mut sql, file) = (connect(&self.path)?, File::options().write(true).open(to).map_err(Error::of_file)?);
        let mut flushed = Instant::now();
        // The caller's last sync reports a failure.
        let flush = move || {
            if flushed.elapsed() > FLUSH_EVERY {
                file.sync_data().ok();
                flushed = Instant::now();
            }
            false
        };
        sql.progress_handler(INSTRUCTIONS_BETWEEN_LOOKS, Some(flush))?;
        sql.execute("VACUUM INTO ?1", [to])?;
        if let Some(keys) = keys {
            let copy = Connection::open(to)?;
            // A table of their own, so that dropping it overwrites the only page that they were ever on.
            copy.execute("CREATE TABLE locked_keys (holder TEXT NOT NULL) STRICT", [])?;
            copy.execute("INSERT INTO locked_keys VALUES (?1)", [serde_json::to_string(keys)?])?;
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// `None`, unless this file is a backup from before the first admin that has not been opened since.
    pub fn locked_keys(&self) -> Result<Option<Holder>> {
        if !self.has_table("locked_keys")? {
            return Ok(None);
        }
        self.first("SELECT holder FROM locked_keys", [], |row| row.json(0))
    }

    /// Those that a restore has unlocked, or that version 0.1 wrote into such a backup.
    pub fn open_keys(&self) -> Result<Vec<OpenKey>> {
        if !self.has_table("open_keys")? {
            return Ok(Vec::new());
        }
        self.all("SELECT name, key FROM open_keys", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    fn has_table(&self, name: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM sqlite_schema WHERE name = ?1", [name])
    }
}

impl Writer<'_> {
    pub fn put_open_keys(&self, keys: &[OpenKey]) -> Result<()> {
        self.run("CREATE TABLE IF NOT EXISTS open_keys (name TEXT NOT NULL, key TEXT NOT NULL) STRICT", [])?;
        keys.iter().try_for_each(|(name, key)| self.run("INSERT INTO open_keys VALUES (?1, ?2)", (name, key)).map(drop))
    }

    pub fn drop_backup_keys(&self) -> Result<()> {
        self.run("DROP TABLE IF EXISTS open_keys", [])?;
        self.run("DROP TABLE IF EXISTS locked_keys", [])?;
        self.set_log_stale(true)
    }
}
