//! Keeps a round going on a disk that is nearly full, where removing itself needs room.

use watchdesk_store::{Error as StoreError, Store};

use super::compaction::Compaction;
use crate::{Error, Result};

const MOST_FAILURES: u32 = 10;

#[derive(Default)]
pub(super) struct ShortDisk {
    /// How many steps in a row have found the disk full.
    failures: u32,
    /// An execution was too large for the room on the disk, and needs another pass.
    pub has_passed_over: bool,
    removed_before_pass: u64,
}

fn is_full(error: &StoreError) -> bool {
    matches!(error, StoreError::DiskFull | StoreError::Unwritable)
}

impl ShortDisk {
    /// One step at giving back what removing has freed, if the disk needs it. Whether there was one.
    pub fn make_room(store: &Store, index: &mut Compaction) -> Result<bool> {
        if store.should_release_pages()? {
            store.write(|writer| writer.release_pages())?;
            return Ok(true);
        }
        index.step_for_room(store)
    }

    /// The write just before a step may have filled the log, which has been emptied since.
    pub fn tries_again<T>(&mut self, step: &Result<T>) -> bool {
        let tries_again = matches!(step, Err(Error::Store(error)) if is_full(error)) && self.failures < MOST_FAILURES;
        self.failures = if tries_again { self.failures + 1 } else { 0 };
        tries_again
    }

    /// Leaves a removal that found no room to the next pass.
    pub fn or_pass_over<T: Default>(&mut self, removal: watchdesk_store::Result<T>) -> Result<T> {
        match removal {
            Err(error) if is_full(&error) => {
                self.has_passed_over = true;
                Ok(T::default())
            }
            outcome => Ok(outcome?),
        }
    }

    /// At the end of a pass. What has gone in it may have made room for what was passed over.
    pub fn starts_over(&mut self, removed: u64) -> bool {
        let starts_over = self.has_passed_over && self.removed_before_pass < removed;
        if starts_over {
            (self.has_passed_over, self.removed_before_pass) = (false, removed);
        }
        starts_over
    }
}
