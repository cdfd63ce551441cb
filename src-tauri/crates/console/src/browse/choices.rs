//! The filters on users, tags, labels, metadata and scores.

use watchdesk_model::marked::LABEL_START;
use watchdesk_model::names;
use watchdesk_model::query::{Field, Query, Term, Test};

use super::Browse;
use crate::view::{DimensionKey, FilterChoice};
use crate::{Caller, Result};

const MOST_CHOICES: u32 = 200;
/// A score's numbers are offered as this many upper bounds at most.
const BOUNDS: usize = 5;

fn has_key(term: &Term, wanted: &str) -> bool {
    let key = match term.any.first() {
        Some(Test::Keyed(_, key, _) | Test::KeyedMeasure(_, key, ..)) => key.as_str(),
        _ => "",
    };
    names::fold(key) == names::fold(wanted)
}

impl Browse {
    /// The keys of the metadata and the names of the scores that the latest runs have.
    pub fn dimension_keys(&self) -> Result<Vec<DimensionKey>> {
        let of = |field| {
            let keys = self.store.read(|reader| reader.names_in(field, None))?;
            Ok(keys.into_iter().take(MOST_CHOICES as usize).map(|key| DimensionKey { field, key }).collect())
        };
        Ok([Field::Score, Field::Meta].into_iter().map(of).collect::<Result<Vec<Vec<_>>>>()?.concat())
    }

    /// What `query` has chosen, and then the commonest values. `key` is empty for a field without keys.
    pub fn filter_choices(&self, by: &Caller, query: &str, field: Field, key: &str) -> Result<Vec<FilterChoice>> {
        let query = Query::parse(query, by.clock)?;
        let chosen = query.terms.iter().filter(|term| term.chooses(field) && has_key(term, key));
        let mut all: Vec<_> = chosen
            .flat_map(|term| &term.values)
            .map(|value| FilterChoice { value: value.clone(), selected: true })
            .collect();
        let mut values = self.store.read(|reader| reader.common_values(field, key, MOST_CHOICES))?;
        // Metadata such as `<18` would read as a comparison.
        let is_signed = |value: &&mut String| field.has_key() && value.starts_with(['<', '>', '=']);
        values.iter_mut().filter(is_signed).for_each(|value| value.insert(0, '='));
        if field == Field::Score {
            let numbers = self.store.read(|reader| reader.score_numbers(key))?;
            values.extend(
                numbers.iter().step_by(numbers.len().div_ceil(BOUNDS).max(1)).map(|bound| format!("<={bound}")),
            );
        }
        // Masked values have nothing to be recognised by.
        values.sort_by_key(|value| value.contains(LABEL_START));
        for value in values {
            if all.iter().all(|choice| choice.value != value) {
                all.push(FilterChoice { value, selected: false });
            }
        }
        Ok(all)
    }
}
