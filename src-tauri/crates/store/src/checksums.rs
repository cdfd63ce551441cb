//! Gives checksums to the packs, requests and sealed values that an earlier release stored, in short turns from the newest.

use watchdesk_model::{Execution, Step};

use crate::remains::if_readable;
use crate::sealed::CHECKSUM;
use crate::{Reader, Result, Store, Writer, chunks, packs, parts};

/// In `meta`, until all have had their turn: the highest id, or key, that has not.
const PACKS: &str = "packs_lack_checksums_up_to";
const REQUESTS: &str = "requests_lack_checksums_up_to";
const VALUES: &str = "values_lack_checksums_up_to";
/// The most rows, and about the most compressed bytes, of one turn.
const TURN: (usize, usize) = (500, 1 << 20);

type PackChecksum = (i64, u32);

impl Reader<'_> {
    pub fn lacks_checksums(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM meta WHERE key IN (?1, ?2, ?3)", (PACKS, REQUESTS, VALUES))
    }

    /// All the evidence that there is for a line whose pack has no checksum.
    pub(crate) fn fits_its_row(&self, part: i64, line: &str) -> Result<bool> {
        if parts::is_chunk(part) {
            return self.exists("SELECT 1 FROM passages WHERE part = ?1 AND digest = ?2", (part, chunks::digest(line)));
        }
        let (id, sql, key) = if parts::is_head(part) {
            let sql = "SELECT 1 FROM executions WHERE key = ?1 AND external_id = ?2";
            (parts::parse_line(line).map(|head: Execution| head.id), sql, part >> parts::SLOT_BITS)
        } else {
            (parts::parse_line(line).map(|step: Step| step.id), "SELECT 1 FROM steps WHERE part = ?1 AND id = ?2", part)
        };
        id.map_or(Ok(false), |id| self.exists(sql, (key, id)))
    }

    /// A checksum must not vouch for a pack that is damaged already.
    fn is_plausible(&self, id: i64, body: &[u8]) -> Result<bool> {
        let Some(lines) = if_readable(packs::lines(id, body, None))? else { return Ok(false) };
        let mut present = (id..).zip(&lines).filter(|(_, line)| !line.is_empty());
        present.try_fold(true, |all, (part, line)| Ok(all && self.fits_its_row(part, line)?))
    }

    /// One turn's ids with their checksums, and the id to go on from.
    fn next_checksums(&self, up_to: i64) -> Result<(Vec<PackChecksum>, Option<i64>)> {
        let sql = "SELECT id, iif(checksum IS NULL, body, NULL) FROM parts WHERE id <= ?1 ORDER BY id DESC";
        let (mut statement, mut found, mut bytes) = (self.sql.prepare_cached(sql)?, Vec::new(), 0);
        let rows = statement.query_map([up_to], |row| Ok((row.get(0)?, row.get::<_, Option<Vec<u8>>>(1)?)))?;
        for (count, row) in rows.enumerate() {
            let (id, body) = row?;
            if count >= TURN.0 || bytes >= TURN.1 {
                return Ok((found, Some(id)));
            }
            let Some(body) = body else { continue };
            bytes += body.len();
            if self.is_plausible(id, &body)? {
                found.push((id, packs::checksum(id, &body)));
            } else {
                self.suspect(id);
            }
        }
        Ok((found, None))
    }

    fn request_bodies(&self, key: i64) -> Result<[Option<Vec<u8>>; 2]> {
        let sql = "SELECT ask, decision FROM requests WHERE key = ?1";
        Ok(self.first(sql, [key], |row| Ok([row.get(0)?, row.get(1)?]))?.unwrap_or_default())
    }

    /// `key` is an execution's, or minus a request's.
    pub(crate) fn values_without_checksum(&self, key: i64) -> Result<u64> {
        self.number("SELECT count(*) FROM sealed_values WHERE execution = ?1 AND checksum IS NULL", [key])
    }

    pub(crate) fn request_lacks_checksum(&self, key: i64) -> Result<bool> {
        Ok(self.request_bodies(key)?.iter().flatten().any(|body| !parts::has_checksum(body)))
    }
}

impl Writer<'_> {
    /// Has all records take a turn, for any that were passed over.
    pub fn restart_checksums(&self) -> Result<()> {
        [PACKS, REQUESTS, VALUES].into_iter().try_for_each(|cursor| self.set(cursor, &i64::MAX))
    }

    fn move_cursor(&self, cursor: &str, to: Option<i64>) -> Result<()> {
        match to {
            Some(to) => self.set(cursor, &to),
            None => self.run("DELETE FROM meta WHERE key = ?1", [cursor]).map(drop),
        }
    }

    fn add_value_checksums(&self, up_to: i64) -> Result<()> {
        let rows = TURN.0 * 4;
        let sql = "SELECT execution FROM sealed_values WHERE execution <= ?1 ORDER BY execution DESC LIMIT 1 OFFSET ?2";
        let lowest = self.first(sql, (up_to, rows as i64), |row| row.get::<_, i64>(0))?;
        let sql = format!(
            "UPDATE sealed_values SET checksum = {CHECKSUM} WHERE (execution, variant) IN (SELECT execution, variant
                FROM sealed_values WHERE execution BETWEEN ?1 AND ?2 AND checksum IS NULL LIMIT ?3)"
        );
        // One execution may have more than a turn's worth.
        if self.run(&sql, (lowest.unwrap_or(i64::MIN), up_to, 2 * rows as i64))? == 2 * rows {
            return Ok(());
        }
        self.move_cursor(VALUES, lowest.map(|key| key - 1))
    }

    /// A request's checksum is its frame's own, so it is compressed again.
    fn add_request_checksums(&self, up_to: i64) -> Result<()> {
        let sql = "SELECT key FROM requests WHERE key <= ?1 ORDER BY key DESC LIMIT ?2";
        let (keys, mut bytes) = (self.all(sql, (up_to, TURN.0 as i64 + 1), |row| row.get::<_, i64>(0))?, 0);
        for (count, key) in keys.into_iter().enumerate() {
            if count >= TURN.0 || bytes >= TURN.1 {
                return self.move_cursor(REQUESTS, Some(key));
            }
            for (column, body) in ["ask", "decision"].into_iter().zip(self.request_bodies(key)?) {
                if let Some(body) = body.filter(|body| !parts::has_checksum(body))
                    && let Some(json) = if_readable(parts::decompress(&body))?
                {
                    bytes += body.len();
                    self.run(
                        &format!("UPDATE requests SET {column} = ?2 WHERE key = ?1"),
                        (key, parts::compress(&json)?),
                    )?;
                }
            }
        }
        self.move_cursor(REQUESTS, None)
    }
}

impl Store {
    /// One turn, whose packs are read without the write lock. Whether more may be left.
    pub fn add_checksums(&self) -> Result<bool> {
        if let Some(up_to) = self.read(|reader| reader.setting(REQUESTS))? {
            return self.write_bulk(|writer| writer.add_request_checksums(up_to)).map(|()| true);
        }
        if let Some(up_to) = self.read(|reader| reader.setting(VALUES))? {
            return self.write_bulk(|writer| writer.add_value_checksums(up_to)).map(|()| true);
        }
        let next = |reader: &Reader| reader.setting(PACKS)?.map(|up_to| reader.next_checksums(up_to)).transpose();
        let Some((checksums, next)) = self.read(next)? else { return Ok(false) };
        self.write_bulk(|writer| {
            for one in checksums {
                // A pack that was written again meanwhile has its own.
                writer.run("UPDATE parts SET checksum = ?2 WHERE id = ?1 AND checksum IS NULL", one)?;
            }
            writer.move_cursor(PACKS, next)
        })?;
        Ok(next.is_some())
    }
}
