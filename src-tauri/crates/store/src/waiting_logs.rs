//! Log records whose span has not come. Many name a span that never comes, so they wait only so long.

use watchdesk_model::{ExecutionId, Timestamp};

use crate::columns::Columns;
use crate::{Reader, Result, Writer};

/// Each waits for a day, and until this many bytes have come to wait after it.
const MICROS: i64 = 24 * 3600 * 1_000_000;
const BYTES: i64 = 32 << 20;
/// Of the oldest few, the ids of those that have waited long enough at `?1`.
const EXPIRED: &str = "SELECT id FROM (SELECT id, arrived_at FROM waiting_logs ORDER BY id LIMIT ?4)
    WHERE abs(?1 - arrived_at) > ?2 OR id < (SELECT max(id) FROM waiting_logs) - ?3";
const AT_ONCE: i64 = 500;

/// What records wait for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Wait {
    pub run: ExecutionId,
    /// A span's id, or a word for another way to name one.
    pub awaited: String,
}

/// The records of one request that wait for the same.
pub struct WaitingLogs {
    pub id: i64,
    pub run: ExecutionId,
    pub record: Vec<u8>,
}

fn waiting_logs(row: &rusqlite::Row) -> rusqlite::Result<WaitingLogs> {
    Ok(WaitingLogs { id: row.get(0)?, run: row.execution_id(1)?, record: row.get(2)? })
}

impl Reader<'_> {
    pub fn has_waiting_logs(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM waiting_logs", [])
    }

    pub fn logs_waiting_for(&self, Wait { run, awaited }: &Wait) -> Result<Vec<WaitingLogs>> {
        let sql = "SELECT id, run, record FROM waiting_logs WHERE run = ?1 AND awaited = ?2 ORDER BY id";
        self.all(sql, (run.as_str(), awaited), waiting_logs)
    }

    pub fn all_waiting_logs(&self) -> Result<Vec<WaitingLogs>> {
        self.all("SELECT id, run, record FROM waiting_logs", [], waiting_logs)
    }

    pub fn has_expired_logs(&self, now: Timestamp) -> Result<bool> {
        self.exists(EXPIRED, [now.micros(), MICROS, BYTES, 1])
    }
}

impl Writer<'_> {
    /// `record` is masked and encrypted.
    pub fn add_waiting_logs(&self, Wait { run, awaited }: &Wait, record: &[u8], now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO waiting_logs SELECT coalesce(max(id), 0) + length(?4), ?1, ?2, ?3, ?4 FROM waiting_logs";
        self.run(sql, (run.as_str(), awaited, now.micros(), record)).map(drop)
    }

    /// Unless it has gone since it was read, and another has got its id.
    pub fn remove_waiting_logs(&self, logs: &WaitingLogs) -> Result<()> {
        self.run("DELETE FROM waiting_logs WHERE id = ?1 AND record = ?2", (logs.id, &logs.record)).map(drop)
    }

    pub fn erase_waiting_logs(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM waiting_logs WHERE id = ?1", [id]).map(drop)
    }

    /// Whether more may be left.
    pub fn drop_expired_logs(&self, now: Timestamp) -> Result<bool> {
        let sql = format!("DELETE FROM waiting_logs WHERE id IN ({EXPIRED})");
        Ok(self.run(&sql, [now.micros(), MICROS, BYTES, AT_ONCE])? as i64 == AT_ONCE)
    }
}
