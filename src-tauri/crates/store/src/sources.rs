//! The sources that Watchdesk fetches from, and how far each has been read.

use rusqlite::Row;
use serde::{Deserialize, Serialize};
use watchdesk_model::tree::Tree;
use watchdesk_model::{
    Diagnostic, Execution, ExecutionId, Outline, ReceivedSource, SourceConfig, SourceProblem, Status, Step,
    SyncProgress, Timestamp, marked,
};

use crate::columns::Columns;
use crate::{Reader, Result, Writer, parts};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceRecord {
    pub config: SourceConfig,
    pub has_token: bool,
    pub paused: bool,
    /// Drawn anew at every edit. A pass that began under another one must stop.
    pub revision: i64,
    /// How often a pass was asked for.
    pub wakes: i64,
    /// How far back finished runs are wanted.
    pub horizon: Timestamp,
    pub state: SyncState,
}

/// What sync remembers between passes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncState {
    /// When the source was added. What it dates before that is history. Unknown for one from an earlier version.
    pub added_at: Option<Timestamp>,
    /// Every change up to this moment, by the source's clock, is stored.
    pub watermark: Option<Timestamp>,
    /// The horizon that a whole pass has reached.
    pub reached: Option<Timestamp>,
    /// When the newest run beyond that last changed, if there is one.
    pub next_older: Option<Timestamp>,
    pub last_sync_at: Option<Timestamp>,
    pub problem: Option<SourceProblem>,
    pub failing_since: Option<Timestamp>,
    /// Passes in a row that failed as a whole.
    pub failures: u32,
    pub next_attempt_at: Option<Timestamp>,
    /// From `Retry-After`. It binds every process, and also a person who asks for a pass.
    pub not_before: Option<Timestamp>,
    pub progress: Option<SyncProgress>,
    /// The server gives runs only by their ids.
    pub cannot_list: bool,
}

/// A stored run that has not ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unfinished {
    pub id: ExecutionId,
    /// `None` if the source's id is protected.
    pub external_id: Option<String>,
    pub status: Status,
}

const RECORD: &str = "SELECT config, state, has_token, paused, revision, wakes, horizon FROM sources";

/// The condition that an execution is of the source `?1`, and in a facet group that passes `test`.
fn of_source(test: &str) -> String {
    format!("cohort IN (SELECT id FROM cohorts WHERE source = ?1 AND {test})")
}

fn record(row: &Row) -> rusqlite::Result<Result<SourceRecord>> {
    let (config, state): (String, String) = (row.get(0)?, row.get(1)?);
    let (has_token, paused, revision, wakes, horizon) =
        (row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?, row.moment(6)?);
    let parse = || {
        let (config, state) = (serde_json::from_str(&config)?, serde_json::from_str(&state)?);
        Ok(SourceRecord { config, has_token, paused, revision, wakes, horizon, state })
    };
    Ok(parse())
}

impl Reader<'_> {
    pub fn is_fetched_source(&self, name: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM sources WHERE name = ?1", [name])
    }

    pub fn source(&self, name: &str) -> Result<Option<SourceRecord>> {
        self.first(&format!("{RECORD} WHERE name = ?1"), [name], record)?.transpose()
    }

    pub fn fetched_sources(&self) -> Result<Vec<SourceRecord>> {
        self.all(&format!("{RECORD} ORDER BY name"), [], record)?.into_iter().collect()
    }

    /// Every name that executions are stored under, fetched or not.
    pub fn stored_sources(&self) -> Result<Vec<ReceivedSource>> {
        let sql = "SELECT source, sum(executions), max(last_seen_at) FROM cohorts GROUP BY source ORDER BY source";
        self.all(sql, [], |row| {
            Ok(ReceivedSource {
                name: row.get(0)?,
                executions: row.count(1)?.unwrap_or(0),
                last_seen_at: row.moment(2)?,
            })
        })
    }

    pub fn has_data_of(&self, name: &str) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM cohorts WHERE source = ?1 UNION ALL SELECT 1 FROM requests WHERE source = ?1
             UNION ALL SELECT 1 FROM starts WHERE source = ?1
             UNION ALL SELECT 1 FROM requests WHERE sender = ?1 AND ask NOT NULL",
            [name],
        )
    }

    /// Whether the name holds executions other than those that a removed source of exactly this name left.
    pub fn has_received(&self, name: &str) -> Result<bool> {
        let removed_at = "coalesce((SELECT last_key FROM removed_sources WHERE name = ?1), 0)";
        self.exists(&format!("SELECT 1 FROM executions WHERE {} AND +key > {removed_at}", of_source("TRUE")), [name])
    }

    /// When a stored run last changed at its source.
    pub fn updated_at(&self, id: &ExecutionId) -> Result<Option<Timestamp>> {
        Ok(self.first("SELECT updated_at FROM executions WHERE id = ?1", [id.as_str()], |row| row.time(0))?.flatten())
    }

    /// The source's ids of the runs whose status is a word that Watchdesk does not know.
    pub fn unrecognised(&self, source: &str) -> Result<Vec<String>> {
        let sql = &format!("SELECT external_id FROM executions WHERE {}", of_source("status = 'unknown'"));
        let ids = self.all(sql, [source], |row| row.get::<_, String>(0))?;
        Ok(ids.into_iter().filter(|id| !id.contains(marked::OPEN)).collect())
    }

    /// The source's ids of the runs whose requests may have been closed on a bad answer: those that are parked with
    /// nothing left to decide, and those that went missing after `since` or while a request was on its way.
    pub fn in_doubt(&self, source: &str, since: Timestamp) -> Result<Vec<String>> {
        let runs = of_source("status IN ('interop_pending', 'awaiting_approval', 'incomplete')");
        let has =
            "SELECT 1 FROM requests r WHERE r.execution_id = executions.id AND r.origin = 'fetched' AND r.answerable";
        let closed = "r.state IN ('withdrawn', 'settled_elsewhere') AND NOT r.sent";
        let sql = format!(
            "SELECT external_id FROM executions WHERE {runs} AND iif(status = 'incomplete',
                EXISTS ({has} AND (r.state = 'open' OR {closed} AND r.settled_at > ?2)),
                EXISTS ({has} AND {closed}) AND NOT EXISTS ({has} AND r.settled_at IS NULL))"
        );
        let ids = self.all(&sql, (source, since.micros()), |row| row.get::<_, String>(0))?;
        Ok(ids.into_iter().filter(|id| !id.contains(marked::OPEN)).collect())
    }

    pub fn unfinished(&self, source: &str) -> Result<Vec<Unfinished>> {
        let live = of_source("status IN ('queued', 'running', 'waiting', 'interop_pending', 'awaiting_approval')");
        self.all(&format!("SELECT id, external_id, status FROM executions WHERE {live}"), [source], |row| {
            let external_id = Some(row.get::<_, String>(1)?).filter(|id| !id.contains(marked::OPEN));
            Ok(Unfinished { id: row.execution_id(0)?, external_id, status: row.word(2)? })
        })
    }
}

impl Writer<'_> {
    pub fn put_source(&self, record: &SourceRecord) -> Result<()> {
        let SourceRecord { config, has_token, paused, revision, wakes, horizon, state } = record;
        let (json, state) = (serde_json::to_string(config)?, serde_json::to_string(state)?);
        let sql = "INSERT OR REPLACE INTO sources VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
        self.run(sql, (&config.name, json, has_token, paused, revision, wakes, horizon.micros(), state)).map(drop)
    }

    /// False if the source has been edited or removed since `revision`.
    pub fn set_sync_state(&self, name: &str, revision: i64, state: &SyncState) -> Result<bool> {
        let sql = "UPDATE sources SET state = ?3 WHERE name = ?1 AND revision = ?2";
        Ok(self.run(sql, (name, revision, serde_json::to_string(state)?))? > 0)
    }

    /// Leaves its executions, and notes that they were fetched.
    pub fn delete_source(&self, name: &str) -> Result<()> {
        self.run("INSERT OR REPLACE INTO removed_sources SELECT ?1, coalesce(max(key), 0) FROM executions", [name])?;
        // Should the source come back, what its runs wait for is read again.
        let parked = of_source("status IN ('interop_pending', 'awaiting_approval')");
        self.run(&format!("UPDATE executions SET updated_at = NULL WHERE {parked}"), [name])?;
        self.run("DELETE FROM pruned WHERE source = ?1", [name])?;
        self.run("DELETE FROM sources WHERE name = ?1", [name]).map(drop)
    }

    /// Deletes some of a source's executions, and says how many. Repeat it until that is none.
    pub fn delete_some_of_source(&self, name: &str) -> Result<usize> {
        let keys =
            self.all(&format!("SELECT key FROM executions WHERE {} LIMIT 200", of_source("TRUE")), [name], |row| {
                row.get(0)
            })?;
        keys.iter().try_for_each(|key| self.erase_execution(*key))?;
        Ok(keys.len())
    }

    /// Marks a run whose end will never be read as `incomplete`. Should it be listed again, it is fetched again.
    pub fn give_up_on(&self, id: &ExecutionId, why: Diagnostic) -> Result<()> {
        let is_over = |status: Status| status.is_finished() || status == Status::Incomplete;
        let Some(stored) = self.stored(id)?.filter(|stored| !is_over(stored.summary.status)) else { return Ok(()) };
        let mut rows = self.step_rows(stored.key)?;
        for row in rows.iter_mut().filter(|row| !is_over(row.outline.status)) {
            let step = Step { status: Status::Incomplete, ..self.step_or_remains(row)? };
            row.outline = Outline::of(&step, row.outline.position);
            self.put_part(row.part, &step)?;
            self.put_step_row(row)?;
        }
        let part = parts::head_of(stored.key);
        let mut head = Execution {
            status: Status::Incomplete,
            waiting_on: None,
            updated_at: None,
            ..self.head_or_remains(stored.key)?
        };
        head.diagnostics.push(why);
        self.put_part(part, &head)?;
        let tree = Tree::build(rows.into_iter().map(|row| row.outline).collect());
        self.restart_deriving(stored.key)?;
        self.summarise(stored.key, &head, &self.figures(stored.key, id, &head, &tree, Timestamp::now())?)
    }
}
