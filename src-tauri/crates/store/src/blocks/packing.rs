//! Makes, reads and drops the packed copies of blocks.

use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{BLOCK_BITS, Entry, Figures, Section, Table, VERSION, keys_of, loading};
use crate::{Reader, Result, Writer};

/// A copy that is yet to be stored.
pub struct PackedBlock {
    number: i64,
    state: (i64, i64),
    sections: Vec<(Section, Vec<u8>)>,
}

impl PackedBlock {
    /// What cannot be packed is left to be read from the rows.
    fn add(&mut self, section: Section, value: &impl Serialize) {
        self.sections.extend(postcard::to_extend(value, Vec::new()).ok().map(|body| (section, body)));
    }
}

fn first_runs(mut runs: Table<Figures>) -> Table<Figures> {
    let mut seen = HashSet::new();
    runs.entries.sort_by_key(|run| run.data.at);
    runs.entries.retain(|Entry { name, data, .. }| seen.insert([*name, data.source, data.environment, data.revision]));
    runs.entries.sort_by_key(|run| run.slot);
    runs
}

impl Reader<'_> {
    /// The full blocks that have executions and no copy, the oldest first.
    pub fn unpacked_blocks(&self) -> Result<Vec<i64>> {
        let (first, filling) = self.block_numbers()?.into_inner();
        let mut numbers = Vec::new();
        for number in first..filling {
            if self.unpack::<(i64, i64)>(number, Section::Period)?.is_none()
                && self.exists("SELECT 1 FROM executions WHERE key BETWEEN ?1 AND ?2", keys_of(number))?
            {
                numbers.push(number);
            }
        }
        Ok(numbers)
    }

    pub fn pack_block(&self, number: i64) -> Result<PackedBlock> {
        let mut packed = PackedBlock { number, state: self.state_of_block(number)?, sections: Vec::new() };
        let runs = loading::runs(self, number)?;
        let times = || runs.entries.iter().map(|run| run.data.at);
        packed.add(Section::Period, &times().min().zip(times().max()).unwrap_or_default());
        packed.add(Section::Runs, &runs);
        packed.add(Section::FirstRuns, &first_runs(runs));
        packed.add(Section::Models, &loading::models(self, number)?);
        packed.add(Section::Tools, &loading::tools(self, number)?);
        packed.add(Section::Dimensions, &loading::dimensions(self, number)?);
        packed.add(Section::Scores, &loading::scores(self, number)?);
        Ok(packed)
    }

    /// `None` too for a copy that is damaged.
    pub(super) fn unpack<T: DeserializeOwned>(&self, block: i64, section: Section) -> Result<Option<T>> {
        let sql = "SELECT checksum, body FROM blocks WHERE id = ?1 AND version = ?2";
        let unpacked = self.first(sql, (section.of(block), VERSION), |row| {
            let (checksum, body) = (row.get::<_, u32>(0)?, row.get_ref(1)?.as_blob()?);
            Ok((crc32fast::hash(body) == checksum).then(|| postcard::from_bytes(body).ok()).flatten())
        })?;
        Ok(unpacked.flatten())
    }

    /// Differs after any change, since a full block gains no executions and their versions only rise.
    fn state_of_block(&self, number: i64) -> Result<(i64, i64)> {
        let sql = "SELECT count(*), coalesce(sum(version), 0) FROM executions WHERE key BETWEEN ?1 AND ?2";
        Ok(self.first(sql, keys_of(number), |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default())
    }
}

impl Writer<'_> {
    /// Stores nothing if one of its executions has changed since it was packed.
    pub fn put_block(&self, PackedBlock { number, state, sections }: &PackedBlock) -> Result<()> {
        if self.state_of_block(*number)? != *state {
            return Ok(());
        }
        sections.iter().try_for_each(|(section, body)| {
            let row = (section.of(*number), VERSION, crc32fast::hash(body), body);
            self.run("INSERT OR REPLACE INTO blocks VALUES (?1, ?2, ?3, ?4)", row).map(drop)
        })
    }

    /// Every change to what a block holds of an execution, and its removal, comes through here.
    pub(crate) fn drop_block_of(&self, key: i64) -> Result<()> {
        let ids = [key >> BLOCK_BITS, (key >> BLOCK_BITS) + 1].map(|block| Section::Period.of(block));
        self.run("DELETE FROM blocks WHERE id >= ?1 AND id < ?2", ids).map(drop)
    }
}
