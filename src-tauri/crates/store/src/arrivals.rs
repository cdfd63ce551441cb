//! When each execution came, by our own clock.

use watchdesk_model::dating::Arrivals;
use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, Timestamp};

use crate::columns::Columns;
use crate::{Reader, Result, Writer};

impl Reader<'_> {
    pub(crate) fn arrivals(&self, key: i64, head: &Execution, tree: &Tree, now: Timestamp) -> Result<Arrivals> {
        let sql = "SELECT first_seen_at, heard_at, nullif(started_at, sort_at) FROM executions WHERE key = ?1";
        let found = self.first(sql, [key], |row| Ok((row.moment(0)?, row.time(1)?, row.time(2)?)))?;
        let (first, last, future_start) = found.unwrap_or((now, None, None));
        let last = last.unwrap_or_else(|| Arrivals::guess_last(first, head, tree, now));
        Ok(Arrivals { first, last, future_start })
    }
}

impl Writer<'_> {
    pub(crate) fn note_arrival(&self, key: i64, now: Timestamp) -> Result<()> {
        self.run("UPDATE executions SET heard_at = ?2 WHERE key = ?1", (key, now.micros())).map(drop)
    }
}
