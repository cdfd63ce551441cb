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
/// A pack with more JSON holds one part, which is split into terms before the write lock is taken.
const LARGE_BYTES: u64 = 1 << 20;

/// A large part with its distinct terms. Nothing changes a part once its execution has gone.
type ReadAhead = Option<(i64, String)>;

impl Reader<'_> {
    pub(crate) fn is_removing(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM erasures UNION ALL SELECT 1 FROM removed UNION ALL SELECT 1 FROM stale_terms", [])
    }

    fn goes_at_once(&self, key: i64) -> Result<bool> {
        let (first, last) = parts::range_of(key);
        let sql = "SELECT id, length(body) FROM parts WHERE id BETWEEN ?1 AND ?2 LIMIT ?3";
        let packs = self.all(sql, (first, last, SMALL.0 as i64 + 1), |row| Ok((row.get(0)?, row.get::<_, u32>(1)?)))?;
        Ok(packs.len() <= SMALL.0
            && packs.iter().map(|(_, bytes)| u64::from(*bytes)).sum::<u64>() <= u64::from(SMALL.1)
            && !packs.iter().try_fold(false, |any, (id, _)| self.is_large_pack(*id).map(|is| any || is))?
            && !self.exists("SELECT 1 FROM removed WHERE execution = ?1", [key])?)
    }

    fn is_large_pack(&self, id: i64) -> Result<bool> {
        let read = |row: &rusqlite::Row| Ok(parts::size_inside(row.get_ref(0)?.as_bytes()?));
        Ok(self.first("SELECT substr(body, 1, 32) FROM parts WHERE id = ?1", [id], read)?.flatten() > Some(LARGE_BYTES))
    }

    /// The first of the executions that have gone, whether its terms are overwritten, and its last two packs.
    fn next_removed(&self) -> Result<Option<(i64, bool, Vec<i64>)>> {
        let sql = "SELECT execution, overwrites FROM removed ORDER BY execution LIMIT 1";
        let Some((key, overwrites)) = self.first(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))? else {
            return Ok(None);
        };
        let sql = "SELECT id FROM parts WHERE id BETWEEN ?1 AND ?2 ORDER BY id DESC LIMIT 2";
        Ok(Some((key, overwrites, self.all(sql, parts::range_of(key), |row| row.get(0))?)))
    }

    /// The pack that is to go next, if it is large.
    fn next_large_pack(&self) -> Result<Option<i64>> {
        let Some(id) = self.next_removed()?.and_then(|(_, _, packs)| packs.first().copied()) else { return Ok(None) };
        Ok(self.is_large_pack(id)?.then_some(id))
    }

    fn terms_of(&self, part: i64) -> Result<Option<String>> {
        Ok(self.line(part)?.and_then(|line| search::terms(part, &line).ok()).map(search::fit_for_slicing))
    }

    fn read_ahead(&self) -> Result<ReadAhead> {
        // Those go first, over many turns.
        if self.exists("SELECT 1 FROM erasures UNION ALL SELECT 1 FROM stale_terms", [])? {
            return Ok(None);
        }
        let Some(part) = self.next_large_pack()? else { return Ok(None) };
        Ok(self.terms_of(part)?.map(|terms| (part, terms)))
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
        self.delete_parts_in(parts::range_of(key), None, |part, terms| self.delete_terms(&[(part, terms)]))?;
        self.run("DELETE FROM sealed_values WHERE execution = ?1", [key]).map(drop)
    }

    /// `range` holds whole packs of one execution. `unindex` gets the terms of each part that the index has.
    fn delete_parts_in(
        &self,
        range: (i64, i64),
        mut known: ReadAhead,
        unindex: impl Fn(i64, String) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT part FROM (SELECT ?1 AS part WHERE ?3
                       UNION ALL SELECT part FROM steps WHERE part BETWEEN ?1 AND ?2
                       UNION ALL SELECT part FROM passages WHERE part BETWEEN ?1 AND ?2) p
                   WHERE part >= ?4 AND NOT EXISTS (SELECT 1 FROM unindexed u WHERE u.part = p.part AND NOT u.done)";
        let values = (range.0, range.1, parts::is_head(range.0), self.first_indexed_part()?);
        for part in self.all(sql, values, |row| row.get(0))? {
            let known = known.take_if(|(known, _)| *known == part);
            match known.map_or_else(|| self.terms_of(part), |(_, terms)| Ok(Some(terms)))? {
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
    fn remove_a_pack(&self, term_bytes: usize, known: ReadAhead) -> Result<bool> {
        let Some((key, overwrites, packs)) = self.next_removed()? else { return Ok(false) };
        let (head, last) = parts::range_of(key);
        let first = if let [first, _] = packs[..] { first } else { head };
        let has_steps = || self.exists("SELECT 1 FROM steps WHERE part BETWEEN ?1 AND ?2", (head, last));
        if !packs.is_empty() || has_steps()? {
            self.delete_parts_in((first, last), known, |part, terms| {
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

    fn remove_some(&self, known: ReadAhead) -> Result<()> {
        if self.erase_some()? {
            return Ok(());
        }
        let (began, term_bytes) = (Instant::now(), self.term_bytes()?);
        let has_room = term_bytes == LARGEST_STEP as usize * TERM_BYTES;
        let mut goes_on = self.delete_some_stale_terms(term_bytes)? || self.remove_a_pack(term_bytes, known)?;
        while goes_on && has_room && began.elapsed() < TURN {
            goes_on = self.delete_some_stale_terms(term_bytes)?
                || (self.next_large_pack()?.is_none() && self.remove_a_pack(term_bytes, None)?);
        }
        Ok(())
    }
}

impl Store {
    /// One turn at what erasing and pruning have left to be removed. Whether there was anything.
    pub fn remove_some(&self) -> Result<bool> {
        let has_work = self.read(|reader| reader.is_removing())?;
        if has_work {
            let known = self.read(|reader| reader.read_ahead())?;
            self.write(|writer| writer.remove_some(known))?;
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
