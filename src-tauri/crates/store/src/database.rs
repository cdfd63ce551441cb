//! Connections and transactions.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, TransactionBehavior};
use watchdesk_privacy::PublicKeys;

use crate::checkpoints::{Checkpoints, Extra};
use crate::damage::Noticed;
use crate::exposures::Visibility;
use crate::health::{Failure, Health};
use crate::packs::OpenPacks;
use crate::reserve::Reserve;
use crate::{Error, Result, filter};

/// Well inside the ten seconds that OpenTelemetry exporters allow for a request and its retries.
pub(crate) const BUSY_TIMEOUT: Duration = Duration::from_secs(4);

/// One connection that writes, and as many that read as there are readers at once.
pub struct Store {
    pub(crate) path: PathBuf,
    pub(crate) health: Health,
    /// The keys of the executions that readers have found damage in, until they are marked.
    pub(crate) suspects: Mutex<BTreeSet<i64>>,
    /// The runs that this process has taken through a sweep before their turn, each with that sweep's reason.
    pub(crate) swept_ahead: Mutex<BTreeSet<(String, i64)>>,
    readers: Mutex<Vec<Connection>>,
    watcher: Mutex<Connection>,
    writer: Mutex<Connection>,
    /// After the connections, which it must outlive.
    checkpoints: Arc<Checkpoints>,
    /// Last, so that the connections are closed when it is dropped.
    pub(crate) reserve: Reserve,
}

/// Stops a read from another thread.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// For work between reads.
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// One consistent view of the database.
pub struct Reader<'a> {
    pub(crate) sql: &'a Connection,
    pub(crate) packs: OpenPacks,
    pub(crate) noticed: Noticed,
    pub(crate) visibility: OnceCell<Visibility>,
    pub(crate) public_keys: Cell<Option<PublicKeys>>,
}

/// A transaction that may write.
pub struct Writer<'a>(Reader<'a>);

impl<'a> std::ops::Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.0
    }
}

impl Store {
    /// Opens a database whose [`crate::Schema`] is current.
    pub fn open(path: &Path) -> Result<Self> {
        let (watcher, writer) = (Mutex::new(connect(path)?), Mutex::new(connect(path)?));
        // 16 MiB of cache holds the upper levels of every index at a million executions.
        writer.lock().execute_batch("PRAGMA cache_size = -16384")?;
        // Otherwise a statement that could use a partial index is compiled again for each new value.
        writer.lock().set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        let checkpoints = Checkpoints::of(path)?;
        let (health, reserve) = (Health::default(), Reserve::of(path));
        Ok(Self {
            path: path.to_owned(),
            health,
            suspects: Mutex::default(),
            swept_ahead: Mutex::default(),
            readers: Mutex::default(),
            watcher,
            writer,
            checkpoints,
            reserve,
        })
    }

    pub fn read<T, E: Failure>(&self, work: impl FnOnce(&Reader) -> Outcome<T, E>) -> Outcome<T, E> {
        self.read_until(&Cancel::default(), work)
    }

    /// A read that fails with [`Error::Cancelled`] soon after `cancel` is used.
    pub fn read_until<T, E: Failure>(
        &self,
        Cancel(cancelled): &Cancel,
        work: impl FnOnce(&Reader) -> Outcome<T, E>,
    ) -> Outcome<T, E> {
        const INSTRUCTIONS_BETWEEN_LOOKS: i32 = 1000;
        let (idle, cancelled) = (self.readers.lock().pop(), cancelled.clone());
        let mut connection = idle.map_or_else(|| connect(&self.path), Ok)?;
        let look = move || cancelled.load(Ordering::Relaxed);
        connection.progress_handler(INSTRUCTIONS_BETWEEN_LOOKS, Some(look)).map_err(Error::from)?;
        let outcome = {
            let transaction = connection.transaction().map_err(Error::from)?;
            let reader = Reader::on(&transaction);
            let outcome = work(&reader);
            self.suspects.lock().extend(reader.take_suspects());
            outcome
        };
        self.health.note_damage(&outcome);
        // A cancelling can hit the transaction's end too.
        if connection.is_autocommit() {
            self.readers.lock().push(connection);
        }
        outcome
    }

    /// Everything that `work` wrote is on disk when this returns `Ok`, and nothing is otherwise.
    pub fn write<T, E: Failure>(&self, work: impl FnOnce(&Writer) -> Outcome<T, E>) -> Outcome<T, E> {
        self.with_reserve(|| self.commit(work))
    }

    pub(crate) fn commit<T, E: Failure>(&self, work: impl FnOnce(&Writer) -> Outcome<T, E>) -> Outcome<T, E> {
        let (value, frames) = self.health.watch_write(&mut self.writer.lock(), |connection| {
            let (began, patience) = (Instant::now(), self.health.patience());
            let turn = self.checkpoints.turns.take(patience)?;
            connection.busy_timeout(patience.saturating_sub(began.elapsed())).map_err(Error::from)?;
            let value = Self::transact(connection, work)?;
            Ok::<_, E>((value, self.checkpoints.note_commit(connection, &turn)))
        })?;
        self.checkpoints.run_if_due(frames);
        Ok(value)
    }

    fn transact<T, E: Failure>(
        connection: &mut Connection,
        work: impl FnOnce(&Writer) -> Outcome<T, E>,
    ) -> Outcome<T, E> {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(Error::from)?;
        let writer = Writer(Reader::on(&transaction));
        let value = work(&writer)?;
        writer.settle_damage()?;
        writer.close_packs()?;
        transaction.commit().map_err(Error::from)?;
        Ok(value)
    }

    /// Changes with every commit, by this process or another.
    pub fn commits(&self) -> Result<i64> {
        Ok(self.watcher.lock().prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))?)
    }

    /// The rest between two transactions of a chore. It is short unless others are writing.
    pub fn give_way(&self) {
        self.checkpoints.turns.give_way();
    }

    /// Repeats a turn of a chore for as long as it says that more may be left.
    pub fn in_turns<E>(&self, mut turn: impl FnMut() -> Outcome<bool, E>) -> Outcome<(), E> {
        while turn()? {
            self.give_way();
        }
        Ok(())
    }

    /// Empties the write-ahead log, which still holds the old form of rewritten rows, and scrubs the pages that it named.
    pub fn truncate_log(&self) -> Result<()> {
        self.with_reserve(|| self.truncate_log_within(BUSY_TIMEOUT))
    }

    /// It waits for readers to end, and meanwhile others write.
    pub fn truncate_log_within(&self, patience: Duration) -> Result<()> {
        self.checkpoints.run_within(patience, Extra::TruncateLog)
    }

    /// One turn of a pass over the file, if one is due. Whether it was.
    pub(crate) fn scrub_some(&self) -> Result<bool> {
        let is_due = self.checkpoints.has_due_pages(&self.writer.lock())?;
        if is_due {
            self.with_reserve(|| self.checkpoints.run_within(BUSY_TIMEOUT, Extra::ScrubPages))?;
        }
        Ok(is_due)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.checkpoints.close(self.writer.get_mut());
    }
}

type Outcome<T, E> = std::result::Result<T, E>;

pub(crate) fn connect(path: &Path) -> Result<Connection> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    // FULL: an acknowledged write survives a power cut. secure_delete: what is deleted is overwritten.
    // Checkpoints are left to `checkpoints.rs`.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;
         PRAGMA journal_size_limit = 67108864; PRAGMA wal_autocheckpoint = 0;",
    )?;
    sync_fully(&connection)?;
    filter::add_functions(&connection)?;
    Ok(connection)
}

/// On macOS a plain sync stops in the drive's cache. Other systems ignore this.
pub(crate) fn sync_fully(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")?)
}

impl<'a> Reader<'a> {
    pub(crate) fn on(sql: &'a Connection) -> Self {
        Self {
            sql,
            packs: OpenPacks::default(),
            noticed: Noticed::default(),
            visibility: OnceCell::new(),
            public_keys: Cell::new(None),
        }
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.sql.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    pub(crate) fn each(
        &self,
        sql: &str,
        params: impl Params,
        take: impl FnMut(&Row) -> rusqlite::Result<()>,
    ) -> Result<()> {
        self.all(sql, params, take).map(drop)
    }

    pub(crate) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.sql.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    pub(crate) fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.sql.prepare_cached(sql)?.exists(params)?)
    }

    pub(crate) fn number(&self, sql: &str, params: impl Params) -> Result<u64> {
        Ok(self.first(sql, params, |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or(0).unsigned_abs())
    }
}

impl Writer<'_> {
    /// How many rows the statement changed.
    pub(crate) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.sql.prepare_cached(sql)?.execute(params)?)
    }
}
