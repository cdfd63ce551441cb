//! Looks into a file that may be damaged, through a connection that cannot write to it.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::database::BUSY_TIMEOUT;
use crate::{Error, Reader, Result};

pub struct Inspection(Connection);

impl Inspection {
    pub fn of(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(Self(connection))
    }

    /// Reads every page, index and constraint, and fails with the first fault.
    pub fn check(&self) -> Result<()> {
        match self.0.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))?.as_str() {
            "ok" => Ok(()),
            fault => Err(Error::Damaged(fault.lines().last().unwrap_or_default().to_owned())),
        }
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader::on(&self.0)
    }

    pub fn is_set_up(&self) -> Result<bool> {
        Ok(self.reader().exists("SELECT 1 FROM sqlite_schema WHERE name = 'accounts'", [])?
            && self.reader().is_set_up()?)
    }

    /// Whether anybody has put anything here.
    pub fn holds_data(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM executions UNION ALL SELECT 1 FROM requests
                   UNION ALL SELECT 1 FROM sources UNION ALL SELECT 1 FROM audit WHERE action != 'restore'";
        Ok(self.0.prepare("SELECT 1 FROM sqlite_schema")?.exists([])? && self.0.prepare(sql)?.exists([])?)
    }
}
