//! Masks the copies of newly protected values in what an execution has stored already.
//!
//! A small execution is read whole. In a large one the search index names the parts that are worth reading, so that a
//! run which brings a new value with each step takes linear time.

use std::collections::{BTreeSet, HashSet};

use watchdesk_formats::otlp;
use watchdesk_model::fields::Part;
use watchdesk_model::{ExecutionId, Outline, Timestamp, exchange};
use watchdesk_privacy::{Held, MaskedExecution};

use crate::remains::if_readable;
use crate::steps::{SHORT_RUN, StepRow};
use crate::{Reader, Result, Writer, chunks, parts, search};

/// A short run is read whole while it has at most this many packs, and this many compressed bytes.
const SMALL: (u32, u32) = (3, 24 << 10);
/// Parts that wait for the index are read at each search, until they are this many or this large. Then they are indexed.
const WAITING: (usize, usize) = (8, 32 << 10);

/// What came of an arrival's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    NothingNew,
    NoCopies,
    /// The arrival now holds the values of the new masks, and must be sealed for the execution.
    Rewritten,
}

impl Reader<'_> {
    fn is_small(&self, key: i64) -> Result<bool> {
        let (first, last) = parts::range_of(key);
        let sql = "SELECT length(body) FROM parts WHERE id BETWEEN ?1 AND ?2 LIMIT ?3";
        let sizes = self.all(sql, (first, last, SMALL.0 + 1), |row| row.get::<_, u32>(0))?;
        Ok(sizes.len() <= SMALL.0 as usize && sizes.iter().sum::<u32>() <= SMALL.1 && self.last_slot(key)? <= SHORT_RUN)
    }

    fn steps_and_chunks(&self, key: i64) -> Result<BTreeSet<i64>> {
        let sql = "SELECT part FROM steps WHERE part BETWEEN ?1 AND ?2
                   UNION ALL SELECT part FROM passages WHERE part BETWEEN ?1 AND ?2";
        Ok(self.all(sql, parts::range_of(key), |row| row.get(0))?.into_iter().collect())
    }

    /// The steps that refer to any of these chunks. Those of a recent chunk are recent, so it looks from the end.
    fn users_of(&self, key: i64, wanted: &HashSet<i64>) -> Result<Vec<i64>> {
        let count = |chunk: &i64| self.number("SELECT users FROM passages WHERE part = ?1", [chunk]);
        let (mut missing, mut users) = (wanted.iter().map(count).sum::<Result<u64>>()?, Vec::new());
        let head = parts::head_of(key);
        for part in (head + 1..=head + self.last_slot(key)?).rev() {
            if missing == 0 {
                break;
            }
            let line = self.line(part)?.unwrap_or_default();
            let uses = chunks::references(part, &line).filter(|(chunk, _)| wanted.contains(chunk)).count() as u64;
            users.extend((uses > 0).then_some(part));
            missing = missing.saturating_sub(uses);
        }
        Ok(users)
    }
}

impl Writer<'_> {
    /// Masks an arrival's values in an execution and its requests, which were searched for `held` before.
    pub fn mask_stored_copies<T: Part>(
        &self,
        id: &ExecutionId,
        masked: &mut MaskedExecution<T>,
        held: &[Held],
        now: Timestamp,
    ) -> Result<Spread> {
        if !masked.has_masks() {
            return Ok(Spread::NothingNew);
        }
        if self.key_of(id)?.is_none()
            && !self.exists("SELECT 1 FROM requests WHERE execution_id = ?1", [id.as_str()])?
        {
            return Ok(Spread::NoCopies);
        }
        let searches = masked.new_searches(held);
        self.mask_copies_by(id, masked, searches, now)
    }

    /// Even without `searches`, it raises the masks of what has turned out to be a secret.
    pub(crate) fn mask_copies_by<T: Part>(
        &self,
        id: &ExecutionId,
        masked: &mut MaskedExecution<T>,
        mut searches: Vec<Vec<String>>,
        now: Timestamp,
    ) -> Result<Spread> {
        let key = self.key_of(id)?;
        for secret in masked.secrets() {
            // The index does not lead to masks, and these must become stricter.
            if key.map_or(Ok(false), |key| self.is_sealed_as_sensitive(key, secret))? {
                searches.push(Vec::new());
            }
        }
        if searches.is_empty() {
            return Ok(Spread::NothingNew);
        }
        let in_parts = key.map_or(Ok(false), |key| self.mask_copies_in_parts(key, masked, &searches, now))?;
        if !(self.mask_copies_in_requests(id, masked)? || in_parts) {
            return Ok(Spread::NoCopies);
        }
        self.set_log_stale(true)?;
        Ok(Spread::Rewritten)
    }

    fn mask_copies_in_requests<T: Part>(&self, id: &ExecutionId, masked: &mut MaskedExecution<T>) -> Result<bool> {
        let mut rewritten = false;
        for request in self.requests_of(id)? {
            let Some((ask, decision)) = self.request_content_or_remains(&request)? else { continue };
            if let Some(ask) = masked.mask_copies_in(ask) {
                self.rewrite_ask(&request, &ask)?;
                rewritten = true;
            }
            if let Some(decision) = decision.and_then(|decision| masked.mask_copies_in(decision)) {
                self.rewrite_decision(&request, &decision)?;
                rewritten = true;
            }
        }
        Ok(rewritten)
    }

    fn mask_copies_in_parts<T: Part>(
        &self,
        key: i64,
        masked: &mut MaskedExecution<T>,
        searches: &[Vec<String>],
        now: Timestamp,
    ) -> Result<bool> {
        self.close_packs()?;
        let old = self.head_or_remains(key)?;
        let (mut head, mut in_row) = (old.clone(), false);
        if masked.mask_in_place(&mut head) {
            // The source's name is the execution's key, and may be the operator's own word.
            head.source.clone_from(&old.source);
            in_row = self.put_part(parts::head_of(key), &head)?;
        }
        let reads_all = searches.iter().any(Vec::is_empty)
            || searches.len() as i64 > SHORT_RUN.max(self.last_slot(key)?)
            || self.is_small(key)?
            || parts::head_of(key) < self.first_indexed_part()?;
        let waiting = if reads_all { Vec::new() } else { self.waiting_parts(key)? };
        let candidates =
            if reads_all { self.steps_and_chunks(key)? } else { self.candidates(key, searches, &waiting)? };
        let steps = self.steps_with_copies(key, masked, candidates)?;
        for &part in &steps {
            in_row |= self.mask_copies_in_step(part, masked, old.subject.as_deref().filter(|_| old.is_trace()))?;
        }
        self.index_if_many(key, &waiting)?;
        if in_row {
            self.derive_again(key, now)?;
        } else if !steps.is_empty() {
            // They may show a copy until then.
            if old.is_trace() {
                self.put_previews(key, &exchange::Previews::default())?;
            }
            self.derive_later(key, &old)?;
        }
        let rewritten = in_row || !steps.is_empty();
        if rewritten {
            self.restart_deriving(key)?;
            self.run("UPDATE executions SET has_protected = 1 WHERE key = ?1", [key])?;
        }
        Ok(rewritten)
    }

    fn waiting_parts(&self, key: i64) -> Result<Vec<i64>> {
        let sql = "SELECT part FROM unindexed WHERE part > ?1 AND part <= ?2
                   UNION ALL SELECT part FROM lost_terms WHERE part > ?1 AND part <= ?2";
        self.all(sql, parts::range_of(key), |row| row.get(0))
    }

    fn candidates(&self, key: i64, searches: &[Vec<String>], waiting: &[i64]) -> Result<BTreeSet<i64>> {
        let mut found: BTreeSet<_> = waiting.iter().copied().collect();
        for terms in searches.iter().collect::<BTreeSet<_>>() {
            found.extend(self.matching_parts(&search::anywhere(terms), Some(key))?);
        }
        found.remove(&parts::head_of(key));
        Ok(found)
    }

    /// Each chunk is read once, however many steps repeat it.
    fn steps_with_copies<T: Part>(
        &self,
        key: i64,
        masked: &mut MaskedExecution<T>,
        candidates: BTreeSet<i64>,
    ) -> Result<BTreeSet<i64>> {
        let (mut steps, mut chunks) = (BTreeSet::new(), HashSet::new());
        for part in candidates {
            let has_copy = match if_readable(self.required_line(part).and_then(|line| parts::parse_any(part, &line)))? {
                Some(mut read) => masked.mask_in_place(&mut *read),
                // The row of a lost step may hold one.
                None => !parts::is_chunk(part),
            };
            if has_copy {
                if parts::is_chunk(part) {
                    chunks.insert(part)
                } else {
                    steps.insert(part)
                };
            }
        }
        steps.extend(self.users_of(key, &chunks)?);
        Ok(steps)
    }

    /// Whether the execution's row may show a copy: it is made of the steps' rows, of what spans say about their run,
    /// and a trace's subject of an input.
    fn mask_copies_in_step<T: Part>(
        &self,
        part: i64,
        masked: &mut MaskedExecution<T>,
        subject: Option<&str>,
    ) -> Result<bool> {
        let Some(row) = self.step_row_at(part)? else { return Ok(false) };
        let old = self.step_or_remains(&row)?;
        let (old_subject, old_about) = (exchange::subject_in(&old), otlp::about(&old));
        let Some(step) = masked.mask_copies_in(old) else { return Ok(false) };
        let outline = Outline::of(&step, row.outline.position);
        let in_subject =
            subject.is_some() && old_subject.as_deref() == subject && exchange::subject_in(&step) != old_subject;
        let in_row = outline != row.outline || old_about.declares_input || otlp::about(&step) != old_about;
        self.put_step(part, &step)?;
        self.put_step_row(&StepRow { outline, ..row })?;
        Ok(in_row || in_subject)
    }

    fn index_if_many(&self, key: i64, waiting: &[i64]) -> Result<()> {
        let mut lines = Vec::new();
        for &part in waiting {
            // A chunk that held a copy is gone.
            if self.exists("SELECT 1 FROM unindexed WHERE part = ?1 AND NOT done", [part])? {
                lines
                    .extend(self.line(part)?.filter(|line| line.len() <= search::SLICE_BYTES).map(|line| (part, line)));
            }
        }
        let are_many = lines.len() > WAITING.0 || lines.iter().map(|(_, line)| line.len()).sum::<usize>() > WAITING.1;
        // The deletion of a part's old terms would take its new ones along.
        if are_many && !self.exists("SELECT 1 FROM stale_terms WHERE part BETWEEN ?1 AND ?2", parts::range_of(key))? {
            lines.iter().try_for_each(|(part, line)| if_readable(self.index_now(*part, line)).map(drop))?;
        }
        Ok(())
    }
}
