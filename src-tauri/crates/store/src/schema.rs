//! The embedded migrations. A released one never changes.

use std::path::{Path, PathBuf};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, OpenFlags, ffi};
use rusqlite_migration::{M, Migrations};

use crate::database::{BUSY_TIMEOUT, sync_fully};
use crate::{Error, Result};

const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001-executions.sql"),
    include_str!("../migrations/0002-accounts.sql"),
    include_str!("../migrations/0003-requests.sql"),
    include_str!("../migrations/0004-conversations.sql"),
    include_str!("../migrations/0005-starts.sql"),
    include_str!("../migrations/0006-overview.sql"),
    include_str!("../migrations/0007-agent-types.sql"),
    include_str!("../migrations/0008-partial-figures.sql"),
    include_str!("../migrations/0009-gates.sql"),
    include_str!("../migrations/0010-exposures.sql"),
    include_str!("../migrations/0011-held-values.sql"),
    include_str!("../migrations/0012-outdated-masks.sql"),
    include_str!("../migrations/0013-likenesses.sql"),
    include_str!("../migrations/0014-token-counts.sql"),
    include_str!("../migrations/0015-span-roles.sql"),
    include_str!("../migrations/0016-dimensions.sql"),
    include_str!("../migrations/0017-logs.sql"),
    include_str!("../migrations/0018-damage.sql"),
    include_str!("../migrations/0019-problems.sql"),
    include_str!("../migrations/0020-notes.sql"),
    include_str!("../migrations/0021-request-changes.sql"),
    include_str!("../migrations/0022-blocks.sql"),
    include_str!("../migrations/0023-housekeeping.sql"),
    include_str!("../migrations/0024-large-parts.sql"),
    include_str!("../migrations/0025-senders.sql"),
    include_str!("../migrations/0026-first-approvals.sql"),
    include_str!("../migrations/0027-alerts.sql"),
    include_str!("../migrations/0028-leftovers.sql"),
];
/// "WDSK", in the file's header.
pub(crate) const APPLICATION_ID: i32 = 0x5744_534B;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Schema {
    Current,
    /// Empty, from an earlier version, or a backup, which has no log yet.
    Older,
}

/// The name of one of the files that SQLite keeps beside a database.
pub fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

impl Schema {
    /// Looks without writing, and refuses a file that this version must not touch.
    pub fn of(path: &Path) -> Result<Self> {
        let length = |ending| std::fs::metadata(with_ending(path, ending)).map_or(0, |file| file.len());
        // SQLite would take it for a new file, and delete the log.
        if length("-wal") > 0 && length("") == 0 {
            return Err(Error::Damaged("the file is empty, and only its log is left".to_owned()));
        }
        let must_roll_back = |error: &ffi::Error| error.extended_code == ffi::SQLITE_READONLY_ROLLBACK;
        match Self::look(path, OpenFlags::SQLITE_OPEN_READ_ONLY) {
            // A first start was killed before the file had a log, and only a writer may undo that.
            Err(Error::Sqlite(error)) if error.sqlite_error().is_some_and(must_roll_back) => {
                Self::look(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
            }
            outcome => outcome,
        }
    }

    fn look(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        let (owner, found, tables): (i32, usize, u32) = connection.query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize, row.get(2)?)),
        )?;
        let journal: String = connection.pragma_query_value(None, "journal_mode", |row| row.get(0))?;
        let known = MIGRATIONS.len();
        match found.cmp(&known) {
            std::cmp::Ordering::Greater if owner == APPLICATION_ID || tables == 0 => Err(Error::Newer { found, known }),
            _ if owner != APPLICATION_ID && tables > 0 => Err(Error::Foreign),
            std::cmp::Ordering::Equal if journal == "wal" => Ok(Self::Current),
            _ => Ok(Self::Older),
        }
    }

    /// Brings the file up to date in one transaction. The caller must be its only user.
    pub fn migrate(path: &Path) -> Result<()> {
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        sync_fully(&connection)?;
        // It takes effect only in a new file, and lets retention give space back.
        connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        // What a migration drops must not linger, since it may be masked or erased later.
        connection.pragma_update(None, "secure_delete", "ON")?;
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        connection.authorizer(Some(skip_row_checks))?;
        Ok(Migrations::from_iter(MIGRATIONS.iter().map(|sql| M::up(sql))).to_latest(&mut connection)?)
    }
}

/// When a strict table gets a column, SQLite reads all its rows to see that the default has the right type.
fn skip_row_checks(context: AuthContext<'_>) -> Authorization {
    match context.action {
        AuthAction::Pragma { pragma_name: "quick_check", .. } => Authorization::Ignore,
        _ => Authorization::Allow,
    }
}
