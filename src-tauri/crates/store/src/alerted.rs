//! What the last look for alerts found, so that the next one tells only what is new, also after a restart.

use std::collections::HashSet;

use watchdesk_model::alert::AlertKind;
use watchdesk_model::{ExecutionId, SavedView, Timestamp, Word};

use crate::columns::Columns;
use crate::remains::if_readable;
use crate::{Reader, Result, Writer, parts};

/// What a view matched before.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum KnownMatches {
    /// In ascending order.
    Keys(Vec<i64>),
    /// It has not been looked at since it was saved, when this was the newest run's key.
    Through(i64),
}

impl KnownMatches {
    /// The first look at a view only takes stock.
    pub const ALL: Self = Self::Through(i64::MAX);

    pub fn contains(&self, key: i64) -> bool {
        match self {
            Self::Keys(keys) => keys.binary_search(&key).is_ok(),
            Self::Through(newest) => key <= *newest,
        }
    }
}

/// Where a run is from, and when it ended, last changed, began or arrived: the first of these that is known.
pub struct RunDate {
    pub key: i64,
    pub source: String,
    pub at: Timestamp,
}

impl Reader<'_> {
    pub fn alerted(&self, kind: AlertKind) -> Result<HashSet<ExecutionId>> {
        let subjects =
            self.all("SELECT subject FROM alerted WHERE kind = ?1", [kind.as_str()], |row| row.execution_id(0));
        Ok(subjects?.into_iter().collect())
    }

    pub fn known_matches(&self, view: &SavedView) -> Result<KnownMatches> {
        let sql = "SELECT saved_after, gaps FROM view_matches WHERE view = ?1";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, Option<Vec<u8>>>(1)?));
        let Some((saved_after, gaps)) = self.first(sql, [view.query_id().as_str()], read)? else {
            return Ok(KnownMatches::ALL);
        };
        let Some(gaps) = gaps else { return Ok(KnownMatches::Through(saved_after)) };
        // Damage here must not stop all later looks.
        let Some(gaps) = if_readable(parts::decode::<Vec<i64>>(&gaps))? else { return Ok(KnownMatches::ALL) };
        let keys = gaps.into_iter().scan(0, |key, gap| {
            *key += gap;
            Some(*key)
        });
        Ok(KnownMatches::Keys(keys.collect()))
    }

    pub fn run_dates(&self, keys: &[i64]) -> Result<Vec<RunDate>> {
        let sql = "SELECT e.key, e.source, coalesce(e.ended_at, e.updated_at, e.sort_at)
                   FROM json_each(?1) j CROSS JOIN executions e ON e.key = j.value";
        self.all(sql, [serde_json::to_string(keys)?], |row| {
            Ok(RunDate { key: row.get(0)?, source: row.get(1)?, at: row.moment(2)? })
        })
    }
}

impl Writer<'_> {
    /// False if another process was first.
    pub fn note_alerted(&self, kind: AlertKind, subject: &ExecutionId) -> Result<bool> {
        Ok(self.run("INSERT OR IGNORE INTO alerted VALUES (?1, ?2)", (kind.as_str(), subject.as_str()))? > 0)
    }

    /// For what is over. Its alerts leave the queue, and it is news again should it come back.
    pub fn forget_alerted(&self, kind: AlertKind, subjects: &[ExecutionId]) -> Result<()> {
        if subjects.is_empty() {
            return Ok(());
        }
        for subject in subjects {
            self.run("DELETE FROM alerted WHERE kind = ?1 AND subject = ?2", (kind.as_str(), subject.as_str()))?;
        }
        let sql = "DELETE FROM alerts WHERE kind = ?1 AND subject NOT IN (SELECT subject FROM alerted WHERE kind = ?1)";
        self.run(sql, [kind.as_str()]).map(drop)
    }

    /// `keys` are in ascending order.
    pub fn set_known_matches(&self, view: &SavedView, keys: &[i64]) -> Result<()> {
        let gaps: Vec<_> = keys.iter().zip([0].iter().chain(keys)).map(|(key, before)| key - before).collect();
        let sql = "INSERT OR REPLACE INTO view_matches VALUES (?1, 0, ?2)";
        self.run(sql, (view.query_id().as_str(), parts::encode(&gaps)?)).map(drop)
    }

    /// A view's matches are news from the moment that it is saved, and nothing of it is kept once it has gone.
    pub(crate) fn follow_views(&self, views: &[SavedView]) -> Result<()> {
        let ids: Vec<_> = views.iter().filter(|view| view.notify).map(SavedView::query_id).collect();
        let (ids, kind) = (serde_json::to_string(&ids)?, AlertKind::ViewMatch.as_str());
        self.run("DELETE FROM view_matches WHERE view NOT IN (SELECT value FROM json_each(?1))", [&ids])?;
        let sql =
            "DELETE FROM alerts WHERE kind = ?2 AND subject > '' AND subject NOT IN (SELECT value FROM json_each(?1))";
        self.run(sql, (&ids, kind))?;
        let sql = "INSERT OR IGNORE INTO view_matches
                   SELECT value, (SELECT coalesce(max(e.key), 0) FROM executions e), NULL FROM json_each(?1)";
        // A new revision brings the first look.
        if self.run(sql, [&ids])? > 0 { self.touch() } else { Ok(()) }
    }
}
