//! Removes the parts of executions whose row has gone, in turns: one run can have a million steps, or words.

use std::time::Instant;

use crate::room::LARGEST_STEP;
use crate::{Reader, Result, Store, TURN, Writer, parts, search};

/// The tables with a row for a part.
const BY_PART: [&str; 5] = ["steps", "exposures", "span_abouts", "passages", "unindexed"];
/// A pruned run with at most this many packs and compressed bytes goes at once.
const SMALL: (usize, u32) = (32, 256 << 10);
/// Each term may cost the rewriting of a leaf of the index, and takes about this many bytes.
const TERM_BYTES: usize = 6;
const ROWS_AT_ONCE: usize = 500;

impl Reader<'_> {
    pub(crate) fn is_removing(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM erasures UNION ALL SELECT 1 FROM removed UNION ALL SELECT 1 FROM stale_terms", [])
    }

    fn goes_at_once(&self, key: i64) -> Result<bool> {
        let (first, last) = parts::range_of(key);
        let sql = "SELECT length(body) FROM parts WHERE id BETWEEN ?1 AND ?2 LIMIT ?3";
        let sizes = self.all(sql, (first, last, SMALL.0 as i64 + 1), |row| row.get::<_, u32>(0))?;
        Ok(sizes.len() <= SMALL.0
            && sizes.iter().sum::<u32>() <= SMALL.1
            && !self.exists("SELECT 1 FROM removed WHERE execution = ?1", [key])?)
    }
}

impl Writer<'_> {
    /// Removes an execution so that nothing of it stays once [`Store::clear_remnants`] has run.
    pub(crate) fn erase_execution(&self, key: i64) -> Result<()> {
        self.run("INSERT INTO removed VALUES (?1, 1)", [key])?;
        self.delete_execution(key)?;
        self.note_remnants()
    }

    /// Removes an execution's parts, steps, terms and sealed values, or leaves that to [`Store::remove_some`].
    pub(crate) fn delete_parts_of(&self, key: i64) -> Result<()> {
        self.run("DELETE FROM unsummarised WHERE execution = ?1", [key])?;
        self.run("DELETE FROM deriving WHERE execution = ?1", [key])?;
        if !self.goes_at_once(key)? {
            return self.run("INSERT OR IGNORE INTO removed VALUES (?1, 0)", [key]).map(drop);
        }
        self.delete_parts_in(parts::range_of(key), |part, terms| self.delete_terms(&[(part, terms)]))?;
        self.run("DELETE FROM sealed_values WHERE execution = ?1", [key]).map(drop)
    }

    /// `range` holds whole packs of one execution. `unindex` gets the terms of each part that the index has.
    fn delete_parts_in(&self, range: (i64, i64), unindex: impl Fn(i64, String) -> Result<()>) -> Result<()> {
        let sql = "SELECT part FROM (SELECT ?1 AS part WHERE ?3
                       UNION ALL SELECT part FROM steps WHERE part BETWEEN ?1 AND ?2
                       UNION ALL SELECT part FROM passages WHERE part BETWEEN ?1 AND ?2) p
                   WHERE part >= ?4 AND NOT EXISTS (SELECT 1 FROM unindexed u WHERE u.part = p.part AND NOT u.done)";
        let values = (range.0, range.1, parts::is_head(range.0), self.first_indexed_part()?);
        for part in self.all(sql, values, |row| row.get(0))? {
            match self.line(part)?.and_then(|line| search::terms(part, &line).ok()) {
                Some(terms) => unindex(part, terms)?,
                None => self.forget_terms(part)?,
            }
        }
        self.close_packs()?;
        self.run("DELETE FROM parts WHERE id BETWEEN ?1 AND ?2", range)?;
        let delete = |table| self.run(&format!("DELETE FROM {table} WHERE part BETWEEN ?1 AND ?2"), range).map(drop);
        BY_PART.into_iter().try_for_each(delete)
    }

    /// How many bytes of terms are deleted in one go.
    pub(crate) fn term_bytes(&self) -> Result<usize> {
        Ok(self.step_pages()? as usize * TERM_BYTES)
    }

    /// Leaves them to [`Store::remove_some`].
    pub(crate) fn delete_terms_later(&self, part: i64, terms: &str, term_bytes: usize, overwrites: bool) -> Result<()> {
        let sql = "INSERT INTO stale_terms VALUES (NULL, ?1, ?2, ?3)";
        search::slices(terms, term_bytes).try_for_each(|slice| self.run(sql, (part, slice, overwrites)).map(drop))
    }

    /// The last pack of a removed execution, or else some of its values. Whether there was such an execution.
    fn remove_a_pack(&self, term_bytes: usize) -> Result<bool> {
        let sql = "SELECT execution, overwrites FROM removed ORDER BY execution LIMIT 1";
        let Some((key, overwrites)) = self.first(sql, [], |row| Ok((row.get(0)?, row.get::<_, bool>(1)?)))? else {
            return Ok(false);
        };
        let (head, last) = parts::range_of(key);
        let sql = "SELECT id FROM parts WHERE id BETWEEN ?1 AND ?2 ORDER BY id DESC LIMIT 2";
        let packs = self.all(sql, (head, last), |row| row.get(0))?;
        let first = if let [first, _] = packs[..] { first } else { head };
        let has_steps = || self.exists("SELECT 1 FROM steps WHERE part BETWEEN ?1 AND ?2", (head, last));
        if !packs.is_empty() || has_steps()? {
            self.delete_parts_in((first, last), |part, terms| {
                self.delete_terms_later(part, &terms, term_bytes, overwrites)
            })?;
        }
        if first == head && !self.delete_some_values(key)? {
            self.run("DELETE FROM removed WHERE execution = ?1", [key])?;
        }
        Ok(true)
    }

    /// Whether more may be left. The held ones go first, or the last sealed one would take them all along.
    fn delete_some_values(&self, key: i64) -> Result<bool> {
        for (table, column) in [("held_values", "anchor"), ("sealed_values", "variant")] {
            let sql = format!(
                "DELETE FROM {table} WHERE execution = ?1
                 AND {column} IN (SELECT {column} FROM {table} WHERE execution = ?1 LIMIT {ROWS_AT_ONCE})"
            );
            if self.run(&sql, [key])? >= ROWS_AT_ONCE {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether there were any.
    fn delete_some_stale_terms(&self, term_bytes: usize) -> Result<bool> {
        let (mut batch, mut bytes, mut last) = (Vec::new(), 0, None::<(i64, bool)>);
        let sql = "SELECT id, overwrites, part, terms FROM stale_terms WHERE id > ?1 ORDER BY id LIMIT 1";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get::<_, String>(3)?));
        while bytes < term_bytes
            && let Some((id, overwrites, part, terms)) = self.first(sql, [last.map_or(0, |(id, _)| id)], read)?
            && last.is_none_or(|(_, others)| others == overwrites)
        {
            (bytes, last) = (bytes + terms.len(), Some((id, overwrites)));
            batch.push((part, terms));
        }
        let Some((id, overwrites)) = last else { return Ok(false) };
        self.run("DELETE FROM stale_terms WHERE id <= ?1", [id])?;
        if overwrites {
            self.delete_terms(&batch)?;
        } else {
            self.leave_markers(true)?;
            self.delete_terms(&batch)?;
            self.leave_markers(false)?;
        }
        Ok(true)
    }

    fn remove_some(&self) -> Result<()> {
        if self.erase_some()? {
            return Ok(());
        }
        let (began, term_bytes) = (Instant::now(), self.term_bytes()?);
        let has_room = term_bytes == LARGEST_STEP as usize * TERM_BYTES;
        while (self.delete_some_stale_terms(term_bytes)? || self.remove_a_pack(term_bytes)?)
            && has_room
            && began.elapsed() < TURN
        {}
        Ok(())
    }
}

impl Store {
    /// One turn at what erasing and pruning have left to be removed. Whether there was anything.
    pub fn remove_some(&self) -> Result<bool> {
        let has_work = self.read(|reader| reader.is_removing())?;
        if has_work {
            self.write(|writer| writer.remove_some())?;
        }
        Ok(has_work)
    }

    /// Returns once the index has no old terms of a part that waits for it.
    pub fn clear_replaced_terms(&self) -> Result<()> {
        let sql = "SELECT 1 FROM stale_terms CROSS JOIN unindexed USING (part)";
        self.clear_lost_terms()?;
        self.in_turns(|| Ok(self.read(|reader| reader.exists(sql, []))? && self.remove_some()?))
    }

    /// One turn at emptying the index that an upgrade has replaced. Whether there was anything left of it.
    pub fn remove_some_of_old_index(&self) -> Result<bool> {
        for (table, key) in [("old_search_data", "id"), ("old_search_idx", "segid, term")] {
            if self.read(|reader| reader.exists(&format!("SELECT 1 FROM {table}"), []))? {
                let sql = format!("DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} LIMIT ?1)");
                self.write(|writer| writer.run(&sql, [writer.step_pages()?.cast_signed()]))?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
