//! What keeps writes from working, as the latest ones found it.

use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::Connection;

use crate::database::BUSY_TIMEOUT;
use crate::{Error, Result, Store};

/// Writers queue behind each other, so each waiting in full would keep senders past their own time limits.
const WAIT_WHILE_LOCKED: Duration = Duration::from_millis(250);
/// A full disk often still takes a small write.
const PROBE_BYTES: i64 = 1 << 20;

/// In rising order of how long they last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoreFault {
    /// Until the next write that works.
    Locked,
    /// Until [`Store::probe`] finds room.
    Full,
    /// For as long as the store is open.
    Damaged,
}

/// The error of a transaction's work, which may be the store's own.
pub trait Failure: From<Error> {
    fn of_store(&self) -> Option<&Error>;
}

impl Failure for Error {
    fn of_store(&self) -> Option<&Error> {
        Some(self)
    }
}

#[derive(Default)]
pub(crate) struct Health(Mutex<Option<StoreFault>>);

impl Health {
    /// How long a write waits for others.
    pub fn patience(&self) -> Duration {
        if *self.0.lock() == Some(StoreFault::Locked) { WAIT_WHILE_LOCKED } else { BUSY_TIMEOUT }
    }

    pub fn watch_write<T, E: Failure>(
        &self,
        connection: &mut Connection,
        write: impl FnOnce(&mut Connection) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let outcome = write(connection);
        match outcome.as_ref().map_err(E::of_store) {
            Ok(_) => self.clear(StoreFault::Locked),
            Err(Some(Error::Locked)) => self.raise(StoreFault::Locked),
            Err(Some(Error::DiskFull | Error::Unwritable)) => self.raise(StoreFault::Full),
            Err(_) => self.note_damage(&outcome),
        }
        outcome
    }

    pub fn note_damage<T, E: Failure>(&self, outcome: &std::result::Result<T, E>) {
        if let Err(Some(Error::Damaged(_))) = outcome.as_ref().map_err(E::of_store) {
            self.raise(StoreFault::Damaged);
        }
    }

    fn raise(&self, store_fault: StoreFault) {
        let mut known = self.0.lock();
        *known = (*known).max(Some(store_fault));
    }

    fn clear(&self, store_fault: StoreFault) {
        self.0.lock().take_if(|known| *known == store_fault);
    }
}

impl Store {
    pub fn store_fault(&self) -> Option<StoreFault> {
        *self.health.0.lock()
    }

    /// Tries whether an ailment has passed, for when nothing else is being written.
    pub fn probe(&self) -> Result<()> {
        match self.store_fault() {
            None | Some(StoreFault::Damaged) => Ok(()),
            Some(StoreFault::Locked) => self.write(|_| Ok(())),
            Some(StoreFault::Full) => {
                let fill = "INSERT OR REPLACE INTO meta VALUES ('probe', zeroblob(?1))";
                self.write_bulk(|writer| writer.run(fill, [PROBE_BYTES]))?;
                self.write(|writer| writer.run("DELETE FROM meta WHERE key = 'probe'", []))?;
                self.health.clear(StoreFault::Full);
                Ok(())
            }
        }
    }
}
