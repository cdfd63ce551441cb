//! Takes turns at writing, among the threads of all processes that have the database open.
//!
//! SQLite's own waiting is not fair: a process that writes in a loop has the lock again before another one wakes.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use crate::locks::{open_beside, try_lock};
use crate::suspending::Awake;
use crate::{Error, Result};

/// How long one transaction of a chore goes on taking more work.
pub const TURN: Duration = Duration::from_millis(50);
const POLL: Duration = Duration::from_millis(1);
/// Whoever is next in line has taken a free turn by then, unless its process is suspended.
const COURTESY: Duration = Duration::from_millis(25);

pub(crate) struct Turns(Mutex<Locks>);

struct Locks {
    /// Held by the process that is next, so that the one whose turn ends cannot go again.
    next: File,
    turn: File,
}

/// Until it is dropped, no other thread or process of Watchdesk writes.
pub(crate) struct Turn<'a> {
    /// First, so that it ends before another thread's turn begins.
    _awake: Awake,
    locks: MutexGuard<'a, Locks>,
}

impl Turns {
    pub fn of(database: &Path) -> Result<Self> {
        let (next, turn) = (open_beside(database, "next-writer")?, open_beside(database, "writer")?);
        Ok(Self(Mutex::new(Locks { next, turn })))
    }

    /// Fails with [`Error::Locked`] once `patience` is up.
    pub fn take(&self, patience: Duration) -> Result<Turn<'_>> {
        let began = Instant::now();
        let locks = self.0.try_lock_for(patience).ok_or(Error::Locked)?;
        let awake = Awake::new();
        let outcome = locks.wait(patience.saturating_sub(began.elapsed()));
        locks.next.unlock().ok();
        outcome.map(|()| Turn { _awake: awake, locks })
    }

    /// Waits while others write, for at most twice as long as a chore's turn.
    pub fn give_way(&self) {
        let began = Instant::now();
        let is_free =
            |locks: MutexGuard<Locks>| try_lock(&locks.turn).is_ok_and(|got| got && locks.turn.unlock().is_ok());
        loop {
            std::thread::sleep(POLL * 3);
            if began.elapsed() > TURN * 2 || self.0.try_lock().is_some_and(is_free) {
                return;
            }
        }
    }
}

impl Locks {
    fn wait(&self, patience: Duration) -> Result<()> {
        let (began, mut is_next) = (Instant::now(), false);
        loop {
            is_next = is_next || try_lock(&self.next)?;
            if (is_next || began.elapsed() > COURTESY) && try_lock(&self.turn)? {
                return Ok(());
            }
            if began.elapsed() > patience {
                return Err(Error::Locked);
            }
            std::thread::sleep(POLL);
        }
    }
}

impl Turn<'_> {
    /// The lock's own file, in which one writer can leave a note for the next.
    pub fn file(&self) -> &File {
        &self.locks.turn
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.locks.turn.unlock().ok();
    }
}
