//! An execution as it is stored, for a host that reads only as much of it as it can pass on.

use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, ExecutionId, Step};
use watchdesk_store::{Reader, Run};

use super::{Browse, load_step};
use crate::Result;

/// One consistent view of an execution, in marked text.
pub struct StoredRun<'a> {
    reader: &'a Reader<'a>,
    run: &'a Run,
}

impl StoredRun<'_> {
    pub fn tree(&self) -> &Tree {
        &self.run.tree
    }

    pub fn is_damaged(&self) -> bool {
        self.reader.is_damaged(&self.run.stored)
    }

    /// Without its steps.
    pub fn head(&self) -> Result<Execution> {
        Ok(self.reader.head(self.run)?)
    }

    pub fn step(&self, id: &str) -> Result<Step> {
        load_step(self.reader, self.run, id)
    }
}

impl Browse {
    pub fn read_run<T>(&self, id: &ExecutionId, work: impl FnOnce(&StoredRun) -> Result<T>) -> Result<T> {
        self.with_run(id, |reader, run| work(&StoredRun { reader, run }))
    }
}
