//! The list of executions and its filter controls.

use std::collections::HashMap;

use watchdesk_model::query::{self, Completion, Field, Query, Term, Test};
use watchdesk_model::{ExecutionId, Page, PageRequest, Sort, Summary, Word, marked, names};
use watchdesk_privacy::detect;
use watchdesk_store::{FACETS, FacetCounts};

use super::histogram::histogram;
use super::{Browse, ids_of};
use crate::view::{Choice, Counts, Facet};
use crate::{Caller, Result};

const MOST_CHOICES: usize = 200;
const DEGRADED: &str = "degraded";

impl Browse {
    /// The rows hold marked text; [`Summary::rendered`] makes it plain.
    pub fn list(&self, by: &Caller, request: &PageRequest) -> Result<Page> {
        let is_newest_first = request.sort == Sort::Time && !request.ascending;
        let query = if is_newest_first {
            self.query_for_rows(&request.query, by)
        } else {
            self.query(&request.query, by.clock)
        }?;
        let read = || loop {
            let page = self.store.read_until(&by.cancel, |reader| reader.page(&query, request))?;
            if !self.indexer.rows_unless_engine(&ids_of(&page.rows)) {
                return Ok(page);
            }
        };
        self.remasker.read(read, |page| ids_of(&page.rows))
    }

    pub fn count(&self, by: &Caller, query: &str) -> Result<u64> {
        let query = self.query_for_rows(query, by)?;
        Ok(self.store.read(|reader| reader.facet_counts(&query, i64::MAX))?.total)
    }

    /// Without a filter, which runs match does not depend on their figures.
    fn query_for_rows(&self, text: &str, by: &Caller) -> Result<Query> {
        if !text.trim().is_empty() {
            return self.query(text, by.clock);
        }
        self.indexer.settle_for_some_unless_engine();
        Ok(Query::parse(text, by.clock)?)
    }

    /// What the term at the end of `text` may become.
    pub fn complete(&self, text: &str) -> Result<Vec<Completion>> {
        query::complete(text, |field, key| {
            let names = self.store.read(|reader| reader.names_in(field, key))?;
            Ok(names.into_iter().filter(|name| !name.contains(marked::OPEN)).collect())
        })
    }

    /// The present rows of those of `ids` that are in the cache.
    pub fn summaries(&self, ids: &[ExecutionId]) -> Result<Vec<Summary>> {
        self.remasker.catch_up(ids)?;
        let stored =
            self.store.read(|reader| ids.iter().map(|id| Ok(reader.stored(id)?)).collect::<Result<Vec<_>>>())?;
        Ok(stored.into_iter().flatten().map(|stored| stored.summary).collect())
    }

    pub fn counts(&self, by: &Caller, query: &str, as_of: Option<i64>) -> Result<Counts> {
        let (searches_protected, query) = (searches_protected(query), self.query(query, by.clock)?);
        let typed = |field| chosen(&query, field).next_back().and_then(|term| term.values.first().cloned());
        let facet_counts =
            self.store.read_until(&by.cancel, |reader| reader.facet_counts(&query, as_of.unwrap_or(i64::MAX)))?;
        Ok(Counts {
            total: facet_counts.total,
            newer: facet_counts.newer,
            facets: FACETS.into_iter().map(|field| facet(&facet_counts, &query, field)).collect(),
            since: typed(Field::Since),
            until: typed(Field::Until),
            histogram: histogram(&facet_counts.timeline, &query, by.clock),
            searches_protected,
        })
    }
}

/// Whether the query holds a value that is always masked, and so is never found by search.
pub fn searches_protected(query: &str) -> bool {
    !detect::find(query).is_empty()
}

fn chosen(query: &Query, field: Field) -> impl DoubleEndedIterator<Item = &Term> {
    query.terms.iter().filter(move |term| term.chooses(field))
}

/// Counted without the field's own choice, so that each count says what ticking it would add.
fn facet(facet_counts: &FacetCounts, query: &Query, field: Field) -> Facet {
    // Filters ignore letter case, so the choices do.
    let (mut by_value, mut without_value) = (HashMap::<_, Choice>::new(), 0);
    let choice = |value: &str, count| Choice { value: value.to_owned(), count, selected: false };
    for (facet_group, count) in facet_counts.without_choice_of(field) {
        // A degraded run counts as completed too.
        if field == Field::Status && facet_group.degraded {
            by_value.entry(DEGRADED.to_owned()).or_insert(choice(DEGRADED, 0)).count += count;
        }
        match facet_group.value(field) {
            Some(value) => by_value.entry(names::fold(value)).or_insert(choice(value, 0)).count += count,
            None => without_value += count,
        }
    }
    for (test, typed) in chosen(query, field).flat_map(|term| term.any.iter().zip(&term.values)) {
        let absent = match test {
            Test::Status(status) => choice(status.as_str(), 0),
            Test::Degraded => choice(DEGRADED, 0),
            Test::Visibility(Some(visibility)) => choice(visibility.as_str(), 0),
            Test::Visibility(None) => choice(typed, without_value),
            _ if typed.is_empty() => choice(typed, without_value),
            _ => choice(typed, 0),
        };
        by_value.entry(names::fold(&absent.value)).or_insert(absent).selected = true;
    }
    let mut choices: Vec<_> = by_value.into_iter().collect();
    choices.sort_by(|(a_key, a), (b_key, b)| (b.count, a_key).cmp(&(a.count, b_key)));
    let kept = choices.into_iter().enumerate().filter(|(rank, (_, choice))| *rank < MOST_CHOICES || choice.selected);
    Facet { field, choices: kept.map(|(_, (_, choice))| choice).collect() }
}
