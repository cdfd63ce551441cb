//! What the matches of a query add up to. Each figure comes with the query that lists the runs behind it.

mod breakdown;
mod numbering;
mod overview;
mod releases;
mod stands_out;
mod sums;

use watchdesk_model::query::Query;
use watchdesk_store::Reader;

use super::Browse;
use crate::{Caller, Result};

impl Browse {
    fn read_figures<T>(&self, by: &Caller, text: &str, work: impl FnOnce(&Reader, &Query) -> Result<T>) -> Result<T> {
        self.indexer.remask_unless_engine()?;
        let query = self.query(text, by.clock)?;
        self.indexer.pack_blocks_unless_engine();
        self.store.read_until(&by.cancel, |reader| work(reader, &query))
    }
}
