//! Counts a query's matches by facet group and by time in one pass: over the roll-up if that can tell, or else over rows.

use rusqlite::params_from_iter;
use watchdesk_model::Timestamp;
use watchdesk_model::query::{Field, Query};

use crate::facet_groups::{Candidate, FacetGroup, Place};
use crate::filter::{Filter, Period, Terms};
use crate::rollups::QUARTER;
use crate::{Reader, Result, Tick, Timeline};

/// Matches that lie this close together are timed exactly, for a histogram with bars shorter than a quarter.
const TIMED_EXACTLY_WITHIN: i64 = 24 * QUARTER;

#[derive(Default)]
pub struct FacetCounts {
    /// Matches up to `as_of`.
    pub total: u64,
    /// Matches that arrived after it.
    pub newer: u64,
    /// A time may be rounded down to its quarter of an hour.
    pub timeline: Timeline,
    candidates: Vec<(Candidate, u64)>,
}

impl FacetCounts {
    /// How many would match in each facet group if the query made no choice in `field`.
    pub fn without_choice_of(&self, field: Field) -> impl Iterator<Item = (&FacetGroup, u64)> {
        let counted = self.candidates.iter().filter(|(_, count)| *count > 0);
        counted
            .filter(move |(one, _)| one.fails.is_none_or(|failed| failed == field))
            .map(|(one, count)| (&one.facet_group, *count))
    }
}

struct Counter {
    facet_counts: FacetCounts,
    /// The index into `candidates`, by facet group id.
    index: Vec<Option<u32>>,
}

impl Counter {
    fn new(candidates: Vec<Candidate>) -> Self {
        let mut index = vec![None; candidates.iter().map(|one| one.id as usize + 1).max().unwrap_or(0)];
        candidates.iter().zip(0..).for_each(|(one, at)| index[one.id as usize] = Some(at));
        let candidates = candidates.into_iter().map(|one| (one, 0)).collect();
        Self { facet_counts: FacetCounts { candidates, ..FacetCounts::default() }, index }
    }

    fn candidate(&mut self, facet_group: i64) -> Option<&mut (Candidate, u64)> {
        self.facet_counts.candidates.get_mut((*self.index.get(facet_group as usize)?)? as usize)
    }

    fn add(&mut self, at: i64, facet_group: i64, count: u64) {
        let Some((candidate, sum)) = self.candidate(facet_group) else { return };
        *sum += count;
        if candidate.fails.is_some() {
            return;
        }
        let FacetGroup { status, degraded, .. } = candidate.facet_group;
        self.facet_counts.total += count;
        self.facet_counts.timeline.add(Tick { at: Timestamp::from_micros(at), status, degraded, count });
    }

    fn add_newer(&mut self, facet_group: i64) {
        self.facet_counts.newer += u64::from(self.candidate(facet_group).is_some_and(|(one, _)| one.fails.is_none()));
    }
}

impl Reader<'_> {
    pub fn facet_counts(&self, query: &Query, as_of: i64) -> Result<FacetCounts> {
        let terms = Terms::of(query);
        let counter = || self.candidate_facet_groups(&terms.facets).map(Counter::new);
        let mut all = counter()?;
        if !terms.others.is_empty() {
            self.count_rows(&terms, terms.period, as_of, &mut all)?;
            return Ok(all.facet_counts);
        }
        self.count_rollups(&terms, as_of, &mut all)?;
        let period = all.facet_counts.timeline.period().map(|(first, last)| (first.micros(), last.micros()));
        let close = period.filter(|(first, last)| last - first <= TIMED_EXACTLY_WITHIN);
        if let Some((first, last)) = close {
            let mut exact = counter()?;
            self.count_rows(&terms, terms.period.within(first, last + QUARTER), as_of, &mut exact)?;
            all.facet_counts.timeline = exact.facet_counts.timeline;
        }
        Ok(all.facet_counts)
    }

    fn count_rows(&self, terms: &Terms, period: Period, as_of: i64, counter: &mut Counter) -> Result<()> {
        let mut filter = Filter::new(self);
        filter.require(&terms.others)?;
        filter.during(period);
        let sql = format!("SELECT e.key, e.cohort, e.sort_at FROM executions e WHERE {}", filter.sql);
        self.each(&sql, params_from_iter(filter.params), |row| {
            match row.get::<_, i64>(0)? > as_of {
                true => counter.add_newer(row.get(1)?),
                false => counter.add(row.get(2)?, row.get(1)?, 1),
            }
            Ok(())
        })
    }

    /// Whole quarters come from the roll-up, and what the period has before and after them from rows.
    fn count_rollups(&self, terms: &Terms, as_of: i64, counter: &mut Counter) -> Result<()> {
        let period = terms.period;
        let first = period.since.map_or(i64::MIN / QUARTER, |since| (since - 1).div_euclid(QUARTER) + 1);
        let end = period.until.map_or(i64::MAX / QUARTER, |until| (until + 1).div_euclid(QUARTER));
        if first >= end {
            return self.count_rows(terms, period, as_of, counter);
        }
        let (from, to) = (first * QUARTER, end * QUARTER);
        self.count_rows(terms, period.within(i64::MIN, from - 1), as_of, counter)?;
        self.count_rows(terms, period.within(to, i64::MAX), as_of, counter)?;
        let sql = "SELECT cohort, sort_at FROM executions WHERE key > ?1 AND +sort_at >= ?2 AND +sort_at < ?3";
        let newer =
            self.all(sql, (as_of, from, to), |row| Ok(Place { facet_group: row.get(0)?, sort_at: row.get(1)? }))?;
        newer.iter().for_each(|place| counter.add_newer(place.facet_group));
        self.each_rollup(first..end, &newer, |at, facet_group, count| counter.add(at, facet_group, count.into()))
    }
}
