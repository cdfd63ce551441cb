//! The list of executions and its filter controls.

use watchdesk_model::query::{Clock, Field, Query, Term, Test};
use watchdesk_model::view::{Choice, Counts, Facet, Page, PageRequest};
use watchdesk_model::{ExecutionId, Summary, Word};
use watchdesk_privacy::detect;
use watchdesk_store::Reader;

use super::histogram::histogram;
use crate::{Console, Result};

const FACETS: [Field; 5] = [Field::Status, Field::Source, Field::Agent, Field::Type, Field::Visibility];
const MOST_CHOICES: u32 = 200;

impl Console {
    /// The rows hold marked text; [`Summary::rendered`] makes it plain.
    pub fn list(&self, request: &PageRequest, clock: Clock) -> Result<Page> {
        let query = self.query(&request.query, clock)?;
        Ok(self.0.store.read(|reader| reader.page(&query, request))?)
    }

    pub fn count(&self, query: &str, clock: Clock) -> Result<u64> {
        let query = self.query(query, clock)?;
        Ok(self.0.store.read(|reader| reader.count(&query, i64::MAX))?.0)
    }

    /// The present rows of those of `ids` that are in the cache.
    pub fn summaries(&self, ids: &[ExecutionId]) -> Result<Vec<Summary>> {
        let stored =
            self.0.store.read(|reader| ids.iter().map(|id| Ok(reader.stored(id)?)).collect::<Result<Vec<_>>>())?;
        Ok(stored.into_iter().flatten().map(|stored| stored.summary).collect())
    }

    pub fn counts(&self, query: &str, as_of: Option<i64>, clock: Clock) -> Result<Counts> {
        let (searches_protected, query) = (searches_protected(query), self.query(query, clock)?);
        let typed = |field| chosen(&query, field).next_back().and_then(|term| term.values.first().cloned());
        let as_of = as_of.unwrap_or(i64::MAX);
        self.0.store.read(|reader| {
            let (total, newer) = reader.count(&query, as_of)?;
            Ok(Counts {
                total,
                newer,
                facets: FACETS.into_iter().map(|field| facet(reader, &query, as_of, field)).collect::<Result<_>>()?,
                since: typed(Field::Since),
                until: typed(Field::Until),
                histogram: histogram(reader, &query, as_of, clock)?,
                searches_protected,
            })
        })
    }
}

/// Whether the query holds a value that is always masked, and so is never found by search.
pub fn searches_protected(query: &str) -> bool {
    !detect::find(query).is_empty()
}

fn is_chosen(term: &Term, field: Field) -> bool {
    term.field == Some(field) && !term.negated
}

fn chosen(query: &Query, field: Field) -> impl DoubleEndedIterator<Item = &Term> {
    query.terms.iter().filter(move |term| is_chosen(term, field))
}

/// Counted without the field's own choice, so that each count says what ticking it would add.
fn facet(reader: &Reader, query: &Query, as_of: i64, field: Field) -> Result<Facet> {
    let others = Query { terms: query.terms.iter().filter(|term| !is_chosen(term, field)).cloned().collect() };
    let tally = reader.tally(&others, as_of, field, MOST_CHOICES)?;
    let mut choices: Vec<_> =
        tally.into_iter().map(|(value, count)| Choice { value, count, selected: false }).collect();
    for (test, typed) in chosen(query, field).flat_map(|term| term.any.iter().zip(&term.values)) {
        let value = match test {
            Test::Status(status) => status.as_str(),
            Test::Visibility(Some(visibility)) => visibility.as_str(),
            _ => typed,
        };
        match choices.iter_mut().find(|choice| choice.value.eq_ignore_ascii_case(value)) {
            Some(choice) => choice.selected = true,
            None => {
                let alone = Term { negated: false, field: Some(field), values: Vec::new(), any: vec![test.clone()] };
                let narrowed = Query { terms: others.terms.iter().cloned().chain([alone]).collect() };
                choices.push(Choice {
                    value: value.to_owned(),
                    count: reader.count(&narrowed, as_of)?.0,
                    selected: true,
                });
            }
        }
    }
    Ok(Facet { field, choices })
}
