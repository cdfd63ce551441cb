//! Copies the write-ahead log into the file, and then scrubs the [pages](crate::pages) that it named.
//!
//! So only the log's pages can hold stale copies, and erasing need look at no others. A ledger follows the log. If a
//! log has gone that was not scrubbed, as in a database from an older release or after another program's checkpoint,
//! the ledger says that all pages are due once.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::database::{BUSY_TIMEOUT, connect};
use crate::pages::{Pages, read_at, write_at};
use crate::schema::APPLICATION_ID;
use crate::turns::{Turn, Turns};
use crate::{Error, Result, locks, with_ending};

/// With 32 MiB of log between checkpoints, a page that each commit touches is copied to the file once for many commits.
const FRAMES_BETWEEN: u64 = 8192;
const FRAMES_BEFORE_RETRY: u64 = 1024;
/// The pages of a longer log take more than one turn, and are left to a pass over the file.
const MOST_FRAMES: u64 = 1 << 16;
const PAGES_AT_ONCE: u64 = 4096;
/// Writers wait meanwhile.
const WAIT_FOR_READERS: Duration = Duration::from_millis(100);
/// A commit waits for the checkpoint that it starts, since a read that follows at once would keep the log from starting over.
const WAIT_FOR_CHECKPOINT: Duration = Duration::from_millis(500);
const RETRY_AFTER: Duration = Duration::from_millis(20);
const LEDGER_BYTES: usize = 160;

/// What a checkpoint does besides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extra {
    Nothing,
    TruncateLog,
    /// Some of those that are due.
    ScrubPages,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Log {
    /// With the stamp of the file.
    Empty([u8; 20]),
    /// With its salt, which changes whenever it starts over.
    Started([u8; 8]),
}

/// It is not synced: one that is lost or out of date does not match the log.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Ledger {
    log: Log,
    /// How many pages, from the first on, are yet to be scrubbed.
    due: u64,
}

impl Ledger {
    fn read(turn: &Turn) -> Option<Self> {
        serde_json::from_slice(&read_at::<LEDGER_BYTES>(turn.file(), 0).ok()?).ok()
    }

    fn write(self, turn: &Turn) -> Result<()> {
        let text = format!("{:LEDGER_BYTES$}", serde_json::to_string(&self)?);
        write_at(turn.file(), 0, text.as_bytes()).map_err(Error::of_file)
    }
}

struct Frames {
    is_blocked: bool,
    written: u64,
    copied: u64,
}

impl Frames {
    fn of(sql: &Connection) -> Result<Self> {
        Self::after(sql, "NOOP")
    }

    fn after(sql: &Connection, mode: &str) -> Result<Self> {
        let mut statement = sql.prepare_cached(&format!("PRAGMA wal_checkpoint({mode})"))?;
        let (is_blocked, written, copied) =
            statement.query_row([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        // Below zero while another program checkpoints.
        let count = |frames: i64| u64::try_from(frames).map_err(|_| Error::Locked);
        Ok(Self { is_blocked, written: count(written)?, copied: count(copied)? })
    }
}

pub(crate) struct Checkpoints {
    pub turns: Turns,
    database: PathBuf,
    log_path: PathBuf,
    pages: Arc<Pages>,
    /// Every open store shares a lock on it, so that the last one knows.
    open: File,
    /// The thread of the latest checkpoint that a commit started, and how long the log was then.
    latest: Mutex<Option<(JoinHandle<()>, u64)>>,
}

impl Checkpoints {
    pub fn of(database: &Path) -> Result<Arc<Self>> {
        let open = locks::open_beside(database, "store")?;
        open.lock_shared().map_err(Error::of_file)?;
        let (turns, pages) = (Turns::of(database)?, Pages::of(database).map_err(Error::of_file)?);
        // SQLite puts the log beside the file that a link leads to.
        let log_path = with_ending(&database.canonicalize().map_err(Error::of_file)?, "-wal");
        Ok(Arc::new(Self { turns, database: database.to_owned(), log_path, pages, open, latest: Mutex::default() }))
    }

    fn log(&self, frames: u64) -> Result<Log> {
        let salt = || read_at(&File::open(&self.log_path)?, 16);
        if frames == 0 { self.pages.stamp().map(Log::Empty) } else { salt().map(Log::Started) }.map_err(Error::of_file)
    }

    /// Brings the ledger up to date with a log of this length.
    fn follow(&self, turn: &Turn, frames: u64) -> Result<Ledger> {
        let log = self.log(frames)?;
        let due = match Ledger::read(turn) {
            Some(known) if known.log == log => return Ok(known),
            Some(known) if known.log == self.log(0)? => known.due,
            _ => self.pages.count().map_err(Error::of_file)?,
        };
        let ledger = Ledger { log, due };
        ledger.write(turn).map(|()| ledger)
    }

    /// Must follow each commit, in its turn. Gives the length of the log, in frames.
    pub fn note_commit(&self, sql: &Connection, turn: &Turn) -> u64 {
        let frames = Frames::of(sql).map_or(0, |frames| frames.written);
        if let Err(error) = self.follow(turn, frames) {
            tracing::debug!(%error, "the ledger of the write-ahead log falls behind");
        }
        frames
    }

    pub fn has_due_pages(&self, sql: &Connection) -> Result<bool> {
        let turn = self.turns.take(BUSY_TIMEOUT)?;
        Ok(self.follow(&turn, Frames::of(sql)?.written)?.due > 0)
    }

    /// On a thread of its own, since a log that grew behind a backup takes seconds to copy.
    pub fn run_if_due(self: &Arc<Self>, frames: u64) {
        let mut latest = self.latest.lock();
        latest.take_if(|(thread, length)| {
            thread.is_finished() && !(*length..*length + FRAMES_BEFORE_RETRY).contains(&frames)
        });
        if frames < FRAMES_BETWEEN || latest.is_some() {
            return;
        }
        let (this, (running, ended)) = (self.clone(), mpsc::channel::<()>());
        let thread = std::thread::Builder::new().spawn(move || {
            match this.run(Extra::Nothing) {
                Ok(()) | Err(Error::Locked) => {}
                Err(error) => tracing::warn!(%error, "a checkpoint is put off"),
            }
            drop(running);
        });
        *latest = thread.ok().map(|thread| (thread, frames));
        drop(latest);
        ended.recv_timeout(WAIT_FOR_CHECKPOINT).ok();
    }

    /// Tries until readers and other checkpoints are out of the way. Writers go on between the tries.
    pub fn run_within(&self, patience: Duration, extra: Extra) -> Result<()> {
        let began = Instant::now();
        // A sender may be the one who asks.
        if patience < BUSY_TIMEOUT {
            let frames = Frames::of(&connect(&self.database)?)?;
            if frames.written.saturating_sub(frames.copied) > MOST_FRAMES {
                return Err(Error::Locked);
            }
        }
        loop {
            match self.run(extra) {
                Err(Error::Locked) if began.elapsed() < patience => std::thread::sleep(RETRY_AFTER),
                outcome => return outcome,
            }
        }
    }

    fn run(&self, extra: Extra) -> Result<()> {
        let alone = locks::open_beside(&self.database, "checkpoint")?;
        if !locks::try_lock(&alone)? {
            return Err(Error::Locked);
        }
        let outcome = self.run_alone(extra);
        alone.unlock().ok();
        outcome
    }

    fn run_alone(&self, extra: Extra) -> Result<()> {
        let (copier, holder) = (connect(&self.database)?, connect(&self.database)?);
        // Most is copied while others write. A read keeps them from starting the log over before it is scrubbed.
        let goal = Frames::of(&copier)?.written;
        let reading = holder.unchecked_transaction()?;
        reading.pragma_query_value(None, "schema_version", |_| Ok(()))?;
        if Frames::after(&copier, "PASSIVE")?.copied < goal {
            return Err(Error::Locked);
        }
        let turn = self.turns.take(BUSY_TIMEOUT)?;
        drop(reading);
        [&copier, &holder].into_iter().try_for_each(|sql| sql.busy_timeout(WAIT_FOR_READERS))?;
        Frames::after(&copier, "RESTART")?;

        // With SQLite's write lock held and all of the log copied, no program has anything to write to the file.
        holder.execute_batch("BEGIN IMMEDIATE")?;
        let frames = Frames::of(&copier)?;
        if frames.copied < frames.written {
            return Err(Error::Locked);
        }
        let due = self.follow(&turn, frames.written)?.due;
        let due = self.scrub(frames.written, due, extra).map_err(Error::of_file)?;
        holder.execute_batch("ROLLBACK")?;

        // Either way the log changes, so every connection drops the unscrubbed pages that it has cached.
        let is_truncated = extra == Extra::TruncateLog && !Frames::after(&copier, "TRUNCATE")?.is_blocked;
        if !is_truncated {
            // The commit that starts the log over, so that the ledger can name the new one.
            holder.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        Ledger { log: self.log(Frames::of(&copier)?.written)?, due }.write(&turn)?;
        if extra == Extra::TruncateLog && !is_truncated { Err(Error::Locked) } else { Ok(()) }
    }

    /// Gives the number of pages that are due afterwards.
    fn scrub(&self, frames: u64, due: u64, extra: Extra) -> std::io::Result<u64> {
        if frames > MOST_FRAMES {
            return self.pages.count();
        }
        let left =
            if extra == Extra::ScrubPages || due <= PAGES_AT_ONCE { due.saturating_sub(PAGES_AT_ONCE) } else { due };
        let named = self.pages.named_by(&self.log_path, frames)?;
        self.pages.scrub(named.into_iter().chain(left + 1..=due)).map(|()| left)
    }

    /// The last connection to close copies the log and removes it, so the last store scrubs its pages first.
    pub fn close(&self, sql: &Connection) {
        if let Some((thread, _)) = self.latest.lock().take() {
            thread.join().ok();
        }
        self.open.unlock().ok();
        if locks::try_lock(&self.open).unwrap_or(false) {
            self.open.unlock().ok();
            if Frames::of(sql).is_ok_and(|frames| frames.written > 0) {
                self.run(Extra::TruncateLog).ok();
            }
        }
    }
}
