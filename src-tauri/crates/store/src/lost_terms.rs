//! Takes parts out of the search index whose text is lost.
//!
//! The index deletes a row by its terms, so these are read back from the index itself. Until then the part is not
//! indexed again: deleting a term that a row has twice would leave the older one.

use std::collections::HashMap;

use crate::search::row_of;
use crate::{Reader, Result, Store, Writer};

/// Parts for each transaction.
const AT_ONCE: usize = 10;

impl Reader<'_> {
    /// It reads the whole index.
    fn lost_terms(&self) -> Result<Vec<(i64, String)>> {
        let parts = self.all("SELECT part FROM lost_terms", [], |row| row.get::<_, i64>(0))?;
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        let mut by_row: HashMap<_, _> = parts.into_iter().map(|part| (row_of(part), (part, String::new()))).collect();
        self.sql.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.indexed_terms USING fts5vocab(main, search, instance)",
            [],
        )?;
        let sql = "SELECT doc, term FROM temp.indexed_terms WHERE +doc IN (SELECT value FROM json_each(?1))";
        self.each(sql, [serde_json::to_string(&by_row.keys().collect::<Vec<_>>())?], |row| {
            if let Some((_, terms)) = by_row.get_mut(&row.get::<_, i64>(0)?) {
                terms.extend([&*String::from_utf8_lossy(row.get_ref(1)?.as_bytes()?), " "]);
            }
            Ok(())
        })?;
        let mut found: Vec<_> = by_row.into_values().collect();
        found.sort_by_key(|(part, _)| row_of(*part));
        Ok(found)
    }
}

impl Writer<'_> {
    /// In place of `unindex`, for a part that cannot be read.
    pub(crate) fn forget_terms(&self, part: i64) -> Result<()> {
        if !self.cancel_indexing(part)? {
            self.run("INSERT OR IGNORE INTO lost_terms VALUES (?1)", [part])?;
        }
        Ok(())
    }

    fn clear_terms(&self, part: i64, terms: &str) -> Result<()> {
        // Another process may have been quicker.
        if self.run("DELETE FROM lost_terms WHERE part = ?1", [part])? == 0 {
            return Ok(());
        }
        self.delete_terms_soon(part, terms.to_owned())?;
        if self.line(part)?.is_some() {
            self.queue_for_index(part)?;
        }
        Ok(())
    }
}

impl Store {
    /// It reads without the write lock, and costs nothing unless a damaged part has been replaced or removed.
    pub fn clear_lost_terms(&self) -> Result<()> {
        for some in self.read(|reader| reader.lost_terms())?.chunks(AT_ONCE) {
            self.write(|writer| {
                some.iter().try_for_each(|(part, terms)| writer.clear_terms(*part, terms))?;
                writer.touch()
            })?;
        }
        Ok(())
    }
}
