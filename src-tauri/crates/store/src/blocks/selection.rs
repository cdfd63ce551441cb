//! A query, as a test on the runs of a block. What a block does not hold is asked of the indexes and rows, once.

use rusqlite::params_from_iter;
use watchdesk_model::query::{Field, Query, Term, Test};
use watchdesk_model::{Status, marked, names};

use super::{Block, Entry, Figures, SLOTS, keys_of};
use crate::dimensions::Wanted;
use crate::filter::{Filter, Period, Terms};
use crate::{Reader, Result};

pub struct Selection {
    period: Period,
    clauses: Vec<Clause>,
}

/// As a [`Term`].
struct Clause {
    negated: bool,
    any: Vec<Check>,
}

enum Check {
    Status(Status),
    Degraded,
    /// Folded.
    Named(Field, String),
    /// Ascending.
    Keys(Vec<i64>),
}

fn within(keys: &[i64], block: i64) -> &[i64] {
    let (first, last) = keys_of(block);
    &keys[keys.partition_point(|key| *key < first)..keys.partition_point(|key| *key <= last)]
}

impl Check {
    /// Marks the slots of the runs that pass.
    fn mark(&self, block: &Block, passes: &mut [bool]) {
        let mut each = |test: &dyn Fn(&Entry<Figures>) -> bool| {
            block.runs.entries.iter().for_each(|run| passes[usize::from(run.slot)] |= test(run));
        };
        match self {
            Self::Status(status) => each(&|run| run.data.status == *status),
            Self::Degraded => each(&|run| run.data.degraded),
            Self::Named(field, folded) => {
                let names = block.runs.names();
                let fits: Vec<_> = names
                    .map(|name| name.field == *field && names::folds_to(&marked::render(name.value), folded))
                    .collect();
                each(&|Entry { name, data, .. }| {
                    [*name, data.source, data.environment, data.revision].into_iter().any(|name| fits[name as usize])
                });
            }
            Self::Keys(keys) => within(keys, block.number).iter().for_each(|key| passes[*key as usize % SLOTS] = true),
        }
    }
}

impl Selection {
    /// The executions with these keys, which ascend.
    pub fn of_keys(keys: Vec<i64>) -> Self {
        Self { period: Period::default(), clauses: vec![Clause { negated: false, any: vec![Check::Keys(keys)] }] }
    }

    /// By slot.
    pub fn matches<'a>(&self, block: &'a Block) -> Vec<Option<&'a Entry<Figures>>> {
        let mut matches = vec![None; SLOTS];
        let timely = block.runs.entries.iter().filter(|run| self.overlaps((run.data.at, run.data.at)));
        timely.for_each(|run| matches[usize::from(run.slot)] = Some(run));
        for Clause { negated, any } in &self.clauses {
            let mut passes = [false; SLOTS];
            any.iter().for_each(|check| check.mark(block, &mut passes));
            matches.iter_mut().zip(passes).filter(|(_, passes)| passes == negated).for_each(|(run, _)| *run = None);
        }
        matches
    }

    pub(super) fn overlaps(&self, (first, last): (i64, i64)) -> bool {
        self.period.since.is_none_or(|since| since <= last) && self.period.until.is_none_or(|until| first <= until)
    }

    pub(super) fn may_have_keys_in(&self, block: i64) -> bool {
        let may_pass = |check: &Check| !matches!(check, Check::Keys(keys) if within(keys, block).is_empty());
        self.clauses.iter().all(|clause| clause.negated || clause.any.iter().any(may_pass))
    }
}

impl Reader<'_> {
    pub fn selection(&self, query: &Query) -> Result<Selection> {
        let (period, mut clauses, mut rest) = (Terms::of(query).period, Vec::new(), Vec::<&Term>::new());
        for term in query.terms.iter().filter(|term| term.bound().is_none()) {
            match term.any.iter().map(|test| self.block_check(test)).collect::<Result<Option<Vec<_>>>>()? {
                Some(any) => clauses.push(Clause { negated: term.negated, any }),
                None => rest.push(term),
            }
        }
        if !rest.is_empty() {
            let mut filter = Filter::new(self);
            filter.require(&rest)?;
            filter.during(period);
            let sql = format!("SELECT e.key FROM executions e WHERE {}", filter.sql);
            let mut keys: Vec<i64> = self.all(&sql, params_from_iter(filter.params), |row| row.get(0))?;
            keys.sort_unstable();
            clauses.extend(Selection::of_keys(keys).clauses);
        }
        Ok(Selection { period, clauses })
    }

    /// `None` for a test that needs the rows.
    fn block_check(&self, test: &Test) -> Result<Option<Check>> {
        Ok(Some(match test {
            Test::Status(status) => Check::Status(*status),
            Test::Degraded => Check::Degraded,
            Test::Named(field @ (Field::Agent | Field::Source | Field::Environment | Field::Revision), name) => {
                Check::Named(*field, names::fold(name))
            }
            Test::Named(field @ (Field::User | Field::Tag), name) if !name.is_empty() => {
                Check::Keys(self.executions_with(*field, "", Wanted::Value(name))?)
            }
            Test::Keyed(field, key, value) if !value.is_empty() => {
                Check::Keys(self.executions_with(*field, key, Wanted::Value(value))?)
            }
            Test::Problem(id) => Check::Keys(self.executions_of_problem(id)?),
            _ => return Ok(None),
        }))
    }
}
