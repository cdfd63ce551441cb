//! Blocks: what the overview and the breakdowns read, for 1,024 neighbouring executions at a time.
//!
//! A block is a few tables, each of which is read from the executions' rows or from a packed copy, with the same
//! result. Any change to one of its executions deletes the copy in the same transaction, so a copy is never out of date
//! and holds no text that the rows do not. It is made again behind the writer.

mod loading;
mod packing;
mod selection;
mod table;

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use watchdesk_model::Status;
use watchdesk_model::spend::Spending;

pub use self::packing::PackedBlock;
pub use self::selection::Selection;
pub use self::table::{Entry, Name, Table};
pub use crate::tools::Calls;
use crate::{Reader, Result};

const BLOCK_BITS: u32 = 10;
/// An execution's slot is the place of its key in its block.
pub const SLOTS: usize = 1 << BLOCK_BITS;
/// A copy that another version packed may be laid out otherwise, and is packed again.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The low bits of a row's id in `blocks`.
#[derive(Clone, Copy)]
enum Section {
    Period,
    FirstRuns,
    Runs,
    Models,
    Tools,
    Dimensions,
    Scores,
}

impl Section {
    const BITS: u32 = 4;

    fn of(self, block: i64) -> i64 {
        (block << Self::BITS) | self as i64
    }
}

/// Of a run, or of one model's part of it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub tokens: Option<u64>,
    pub tokens_partial: bool,
    pub spending: Spending,
}

/// One execution. Its entry is named after its agent, and the three numbers are names of the same table.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Figures {
    /// In microseconds.
    #[serde(with = "postcard::fixint::le")]
    pub at: i64,
    pub status: Status,
    pub degraded: bool,
    pub has_leak: bool,
    pub duration_ms: Option<u64>,
    pub wait_ms: u64,
    pub usage: Usage,
    pub source: u32,
    pub environment: u32,
    pub revision: u32,
}

/// By slot, the runs that a [`Selection`] takes.
pub type Matches<'a> = [Option<&'a Entry<Figures>>];

pub struct Block<'a> {
    reader: &'a Reader<'a>,
    number: i64,
    pub runs: Table<Figures>,
}

impl Block<'_> {
    pub fn key(&self, slot: u16) -> i64 {
        (self.number << BLOCK_BITS) | i64::from(slot)
    }

    /// Every run has one entry at least.
    pub fn models(&self) -> Result<Table<Usage>> {
        self.reader.table(self.number, Section::Models, loading::models)
    }

    pub fn tools(&self) -> Result<Table<Calls>> {
        self.reader.table(self.number, Section::Tools, loading::tools)
    }

    /// Users, tags, metadata and conversations.
    pub fn dimensions(&self) -> Result<Table<()>> {
        self.reader.table(self.number, Section::Dimensions, loading::dimensions)
    }

    /// Those that are numbers.
    pub fn scores(&self) -> Result<Table<f64>> {
        self.reader.table(self.number, Section::Scores, loading::scores)
    }
}

/// The first and the last key.
fn keys_of(block: i64) -> (i64, i64) {
    (block << BLOCK_BITS, ((block + 1) << BLOCK_BITS) - 1)
}

impl Reader<'_> {
    /// Each block that has matches.
    pub fn each_block(&self, selection: &Selection, take: impl FnMut(&Block, &Matches) -> Result<()>) -> Result<()> {
        self.each_block_from(Section::Runs, selection, take)
    }

    /// The same, but a block may hold only its first run of each source, agent, environment and revision.
    pub fn each_block_of_first_runs(
        &self,
        selection: &Selection,
        take: impl FnMut(&Block, &Matches) -> Result<()>,
    ) -> Result<()> {
        self.each_block_from(Section::FirstRuns, selection, take)
    }

    fn each_block_from(
        &self,
        section: Section,
        selection: &Selection,
        mut take: impl FnMut(&Block, &Matches) -> Result<()>,
    ) -> Result<()> {
        for number in self.block_numbers()?.filter(|number| selection.may_have_keys_in(*number)) {
            if self.unpack(number, Section::Period)?.is_some_and(|period| !selection.overlaps(period)) {
                continue;
            }
            let block = Block { reader: self, number, runs: self.table(number, section, loading::runs)? };
            let matches = selection.matches(&block);
            if matches.iter().any(Option::is_some) {
                take(&block, &matches)?;
            }
        }
        Ok(())
    }

    fn block_numbers(&self) -> Result<RangeInclusive<i64>> {
        let end = |which| self.number(&format!("SELECT {which}(key) >> {BLOCK_BITS} FROM executions"), []);
        Ok(end("min")? as i64..=end("max")? as i64)
    }

    fn table<T: DeserializeOwned>(
        &self,
        block: i64,
        section: Section,
        load: fn(&Reader, i64) -> Result<Table<T>>,
    ) -> Result<Table<T>> {
        self.unpack(block, section)?.map_or_else(|| load(self, block), Ok)
    }
}
