//! Takes what pruning has marked as deleted out of the search index.

use watchdesk_store::{Error as StoreError, Store};

use crate::Result;

/// Compacting rewrites the whole index, so the engine waits until one run is pruned for this many that are left.
pub(super) const LEFT_FOR_EACH_PRUNED: u64 = 8;

/// Each method does one transaction's work at most, and says whether there was any.
#[derive(Default)]
pub(super) struct Compaction {
    /// While one is under way: how many executions had been pruned when it began.
    goal: Option<u64>,
    /// The index does not merge those by itself.
    pub has_new_markers: bool,
    /// The least size of the index since it was last compacted.
    least_bytes: Option<u64>,
}

impl Compaction {
    pub fn merge(&mut self, store: &Store) -> Result<bool> {
        if !self.has_new_markers {
            return Ok(false);
        }
        self.has_new_markers = store.write(|writer| writer.compact_index(false))?;
        Ok(true)
    }

    /// Markers can take more space than the executions did.
    pub fn step_for_room(&mut self, store: &Store) -> Result<bool> {
        let (bytes, room) =
            store.read(|reader| Ok::<_, StoreError>((reader.index_bytes()?, reader.working_room()?)))?;
        let least = *self.least_bytes.insert(self.least_bytes.map_or(bytes, |least| least.min(bytes)));
        // One step may overwrite them all, and their entries. A long run may be half gone, so none counts as done.
        self.step(store, (bytes - least > room / 4).then_some(0))
    }

    /// Goes on with a compaction, or begins one if there is a `goal`.
    pub fn step(&mut self, store: &Store, goal: Option<u64>) -> Result<bool> {
        let Some(goal) = self.goal.or(goal) else { return Ok(false) };
        let goes_on = store.write(|writer| writer.compact_index(self.goal.is_none()))?;
        if !goes_on {
            store.write(|writer| writer.finish_compacting(goal))?;
            self.least_bytes = None;
        }
        self.goal = goes_on.then_some(goal);
        Ok(true)
    }
}
