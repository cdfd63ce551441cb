//! Reading: lists, one execution, its trace and its steps.

mod about;
mod artefact;
mod child_warnings;
mod choices;
mod comparison;
mod conversations;
mod degraded;
mod execution;
pub(crate) mod export;
mod figures;
mod folding;
mod histogram;
mod inbound;
mod last_good;
mod lineage;
mod links;
mod list;
mod opened;
pub(crate) mod payload;
pub(crate) mod rendering;
pub(crate) mod rows;
pub(crate) mod saved_views;
mod seen;
mod stored;
pub(crate) mod trace;

use std::sync::Arc;

pub use list::searches_protected;
pub(crate) use opened::{OpenRuns, Opened};
pub use stored::StoredRun;
use watchdesk_model::query::{Clock, Field, Has, Query, Test};
use watchdesk_model::{ExecutionId, Step, Summary, marked};
use watchdesk_store::{Reader, Run, Store, Stored};

use crate::{Error, Indexer, Remasker, Result};

/// Reads executions.
#[derive(Clone)]
pub struct Browse {
    pub(crate) demo: bool,
    pub(crate) store: Arc<Store>,
    pub(crate) open_runs: Arc<OpenRuns>,
    pub(crate) indexer: Arc<Indexer>,
    pub(crate) remasker: Arc<Remasker>,
}

impl Browse {
    /// Parses a query, and brings up to date what it depends on.
    pub(crate) fn query(&self, text: &str, clock: Clock) -> Result<Query> {
        let query = Query::parse(text, clock)?;
        self.indexer.settle_unless_engine();
        let tests = || query.terms.iter().flat_map(|term| &term.any);
        if tests().any(|test| matches!(test, Test::Text(_) | Test::Has(Has::Leak) | Test::Named(Field::Saw, _))) {
            self.indexer.remask_unless_engine()?;
        }
        if tests().any(|test| matches!(test, Test::Text(_))) {
            self.indexer.catch_up_unless_engine();
        }
        Ok(query)
    }

    /// The execution with Watchdesk's id `text`, or else the only one that its source calls so.
    pub fn resolve(&self, text: &str) -> Result<ExecutionId> {
        self.indexer.settle_for_some_unless_engine();
        self.store.read(|reader| {
            for id in ExecutionId::parse(text).into_iter().chain([ExecutionId::of_trace(text)]) {
                let is_own = id.as_str().eq_ignore_ascii_case(text);
                if reader.stored(&id)?.is_some() && (is_own || reader.by_external_id(text)?.len() < 2) {
                    return Ok(id);
                }
            }
            match &reader.by_external_id(&marked::escape(text))?[..] {
                [] => Err(Error::NotFound(format!("no execution has the id `{text}`"))),
                [only] => Ok(only.id.clone()),
                several => {
                    let choices: Vec<_> = several.iter().map(|one| format!("{} ({})", one.id, one.source)).collect();
                    Err(Error::Invalid(format!(
                        "several sources have the id `{text}`; use one of {}",
                        choices.join(", ")
                    )))
                }
            }
        })
    }

    /// Runs `work` on one consistent view of an execution.
    pub(crate) fn with_run<T>(&self, id: &ExecutionId, work: impl FnOnce(&Reader, &Opened) -> Result<T>) -> Result<T> {
        self.with_shared_run(id, |reader, run| work(reader, &run))
    }

    /// The same for work that keeps the tree.
    fn with_shared_run<T>(&self, id: &ExecutionId, work: impl FnOnce(&Reader, Arc<Opened>) -> Result<T>) -> Result<T> {
        // First, since mapping a span anew may have it masked again.
        self.indexer.rows_unless_engine(std::slice::from_ref(id));
        self.remasker.catch_up(std::slice::from_ref(id))?;
        let outcome = self.store.read(|reader| work(reader, self.open_runs.get(reader, find_stored(reader, id)?)?));
        self.indexer.mark_damage();
        outcome
    }
}

fn ids_of<'a>(runs: impl IntoIterator<Item = &'a Summary>) -> Vec<ExecutionId> {
    runs.into_iter().map(|run| run.id.clone()).collect()
}

pub(crate) fn find_stored(reader: &Reader, id: &ExecutionId) -> Result<Stored> {
    reader.stored(id)?.ok_or_else(|| Error::NotFound(format!("the execution {id} is not in Watchdesk")))
}

pub(crate) fn load_step(reader: &Reader, run: &Run, step_id: &str) -> Result<Step> {
    reader.step(run, step_id)?.ok_or_else(|| Error::NotFound("the execution no longer has this step".to_owned()))
}
