//! Removing old executions, and giving their space back.

use std::time::{Duration, Instant};

use watchdesk_model::{ExecutionId, Timestamp};

use crate::columns::Columns;
use crate::room::PAGE_BYTES;
use crate::{Reader, Result, Store, Writer, parts};

/// Whether the execution `e` may go if nothing has happened to it since `?1`. Sync follows a source's live runs, a
/// pushed one that was heard of in the last day may get more steps, and a request may name its run without a link to it.
/// Whatever its sender's clock says, nothing has happened to it since its last arrival.
const MAY_GO: &str = "e.sort_at < ?1
    AND (e.heard_at < ?1 OR (coalesce(e.ended_at, e.sort_at) < ?1 AND coalesce(e.updated_at, e.sort_at) < ?1))
    AND e.status NOT IN ('interop_pending', 'awaiting_approval')
    AND NOT (e.status IN ('queued', 'running', 'waiting') AND (EXISTS (SELECT 1 FROM sources WHERE name = e.source)
        OR e.incomplete_at NOT NULL OR min(coalesce(e.updated_at, e.sort_at), coalesce(e.heard_at, 1e18))
            > unixepoch('now', '-1 day') * 1000000))
    AND e.key NOT IN unsummarised AND e.key NOT IN (SELECT execution FROM notes)
    AND NOT EXISTS (SELECT 1 FROM requests INDEXED BY requests_by_execution WHERE execution_id = e.id AND settled_at IS NULL)
    AND NOT EXISTS (SELECT 1 FROM requests INDEXED BY requests_unlinked
        WHERE execution_id IS NULL AND execution_ref = e.external_id AND settled_at IS NULL AND sender IS NULL)";
/// These bound one transaction, so that senders get their turn.
const ROWS_AT_ONCE: i64 = 100;
const STEPS_AT_ONCE: i64 = 1000;
const RELEASE_FOR: Duration = Duration::from_millis(50);
const PAGES_BETWEEN_LOOKS: u64 = 50;
/// About how many pages of the tables' indexes the removal of one execution rewrites.
const PAGES_FOR_A_ROW: u64 = 5;
/// In `meta`: how many executions were pruned since the index was last compacted.
const UNCOMPACTED: &str = "uncompacted";
/// In `meta`: how many were pruned before that.
const COMPACTED: &str = "compacted";
/// In `meta`: how often something was erased or masked that may stand among their terms.
const MUST_COMPACT: &str = "must_compact";

/// The same for a run's copies under all sources.
fn hash(external_id: &str) -> i64 {
    ExecutionId::of("", external_id).number().cast_signed()
}

/// An execution that could be pruned when it was read.
#[derive(Debug, Clone)]
pub struct Aged {
    pub started: Timestamp,
    id: String,
    key: i64,
}

impl Reader<'_> {
    /// Without the log and the free pages.
    pub fn used_bytes(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        self.number(sql, [])
    }

    /// Without the log.
    pub fn file_bytes(&self) -> Result<u64> {
        self.number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [])
    }

    /// Roughly: a leaf in which no term starts is not counted.
    pub fn index_bytes(&self) -> Result<u64> {
        Ok(self.number("SELECT count(*) FROM search_idx", [])? * PAGE_BYTES)
    }

    pub fn has_free_pages(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM pragma_freelist_count, pragma_auto_vacuum WHERE freelist_count AND auto_vacuum", [])
    }

    /// One transaction's worth of the oldest executions that follow `after` and may go.
    pub fn aged(&self, before: Timestamp, after: Option<&Aged>) -> Result<Vec<Aged>> {
        let sql = format!(
            "SELECT sort_at, id, key, step_count FROM executions e INDEXED BY executions_by_time
             WHERE (sort_at, id) > (?2, ?3) AND {MAY_GO} ORDER BY sort_at, id LIMIT ?4"
        );
        let (at, id) = after.map_or((i64::MIN, ""), |last| (last.started.micros(), last.id.as_str()));
        let found = self.all(&sql, (before.micros(), at, id, ROWS_AT_ONCE), |row| {
            Ok((Aged { started: row.moment(0)?, id: row.get(1)?, key: row.get(2)? }, row.get::<_, i64>(3)?))
        })?;
        let (most_pages, mut batch, mut steps, mut pages) = (self.step_pages()?, Vec::new(), 0, 0);
        for (aged, step_count) in found {
            let sql = "SELECT sum(length(body)) FROM parts WHERE id BETWEEN ?1 AND ?2";
            // Its pages are overwritten, and its markers in the index can take as many again.
            pages += PAGES_FOR_A_ROW + 2 * self.number(sql, parts::range_of(aged.key))? / PAGE_BYTES;
            steps += step_count;
            if !batch.is_empty() && (pages > most_pages || steps > STEPS_AT_ONCE) {
                break;
            }
            batch.push(aged);
        }
        Ok(batch)
    }

    /// Some of the requests that belong to no execution, and were settled before then.
    pub fn aged_lone_requests(&self, before: Timestamp) -> Result<Vec<ExecutionId>> {
        let sql = "SELECT id FROM requests WHERE settled_at < ?1 AND execution_id IS NULL AND ask NOT NULL
                   ORDER BY settled_at LIMIT ?2";
        let rows = (self.step_pages()? / PAGES_FOR_A_ROW).cast_signed();
        self.all(sql, (before.micros(), rows), |row| row.execution_id(0))
    }

    /// Whether a fetched run was pruned and has not changed since. `updated_at` is `None` if its source dates no runs.
    pub fn stays_pruned(&self, id: &ExecutionId, updated_at: Option<Timestamp>) -> Result<bool> {
        let sql = "SELECT 1 FROM pruned WHERE id = ?1 AND (?2 IS NULL OR updated_at = ?2)
                   AND NOT EXISTS (SELECT 1 FROM executions WHERE id = ?1)";
        self.exists(sql, (id.as_str(), updated_at.map(Timestamp::micros)))
    }

    fn times_asked_to_compact(&self) -> Result<u64> {
        Ok(self.setting(MUST_COMPACT)?.unwrap_or(0))
    }

    /// Whether the index may still have the terms of a pruned run that its source called like one of these.
    pub fn has_pruned_copy<'a>(&self, external_ids: impl Iterator<Item = &'a str>) -> Result<bool> {
        let hashes = serde_json::to_string(&external_ids.map(hash).collect::<Vec<_>>())?;
        self.exists("SELECT 1 FROM uncompacted_runs WHERE run IN (SELECT value FROM json_each(?1))", [hashes])
    }

    /// How many executions were ever pruned. A compaction that begins now takes them all out of the index.
    pub fn pruned_so_far(&self) -> Result<u64> {
        Ok(self.compacted()? + self.uncompacted()?.0)
    }

    fn compacted(&self) -> Result<u64> {
        Ok(self.setting(COMPACTED)?.unwrap_or(0))
    }

    /// How many pruned executions the index still has entries of, and how many executions are left.
    pub fn uncompacted(&self) -> Result<(u64, u64)> {
        Ok((self.setting(UNCOMPACTED)?.unwrap_or(0), self.number("SELECT sum(executions) FROM cohorts", [])?))
    }
}

impl Writer<'_> {
    /// Removes those that still may go, or with `down_to` just enough to use that many bytes. Says how many.
    pub fn prune(&self, aged: &[Aged], before: Timestamp, down_to: Option<u64>) -> Result<u64> {
        let mut keys: Vec<_> = aged.iter().map(|one| one.key).collect();
        if down_to.is_none() {
            // The index writes a segment whenever the ids go backwards.
            keys.sort_unstable();
        }
        self.leave_markers(true)?;
        let (may_go, mut removed) = (format!("SELECT 1 FROM executions e WHERE key = ?2 AND {MAY_GO}"), 0);
        for key in keys {
            if down_to.is_some() && Some(self.used_bytes()?) <= down_to {
                break;
            }
            if self.exists(&may_go, (before.micros(), key))? {
                self.remember_pruned(key)?;
                self.forget_turns_of(key)?;
                self.delete_execution(key)?;
                removed += 1;
            }
        }
        self.leave_markers(false)?;
        self.set(UNCOMPACTED, &(self.uncompacted()?.0 + removed))?;
        Ok(removed)
    }

    /// Overwriting each term in place is slow, so deletions can leave markers instead, which compacting resolves. The
    /// index must then not merge by itself, which can take any time and room. It is switched back before the commit.
    pub(crate) fn leave_markers(&self, on: bool) -> Result<()> {
        for (option, usual, meanwhile) in [("secure-delete", 1, 0), ("automerge", 4, 0), ("crisismerge", 16, 256)] {
            self.run(
                "INSERT INTO search (search, rank) VALUES (?1, ?2)",
                (option, if on { meanwhile } else { usual }),
            )?;
        }
        Ok(())
    }

    /// A run whose end was never read is fetched again if its source lists it, as it would be if it were kept.
    fn remember_pruned(&self, key: i64) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO pruned SELECT e.id, s.name, e.updated_at
                   FROM executions e JOIN sources s ON s.name = e.source WHERE e.key = ?1 AND e.status <> 'incomplete'";
        self.run(sql, [key])?;
        let id =
            self.first("SELECT external_id FROM executions WHERE key = ?1", [key], |row| row.get::<_, String>(0))?;
        self.run("INSERT INTO uncompacted_runs (run) VALUES (?1)", [hash(&id.unwrap_or_default())]).map(drop)
    }

    /// False if it has been opened again meanwhile.
    pub fn prune_lone_request(&self, id: &ExecutionId) -> Result<bool> {
        let Some(request) = self.request(id)?.filter(|one| one.row.settled_at.is_some()) else { return Ok(false) };
        self.delete_request(&request)?;
        // What was never decided may be asked again, and must then reach the inbox.
        let sql = "DELETE FROM requests WHERE key = ?1 AND source NOT NULL
                   AND (state IN ('withdrawn', 'settled_elsewhere') OR (state = 'dismissed' AND answerable))";
        if !request.sent {
            self.run(sql, [request.key])?;
        }
        Ok(true)
    }

    /// Merges some of the index's segments, which also drops what was pruned. Whether there may be more to do.
    pub fn compact_index(&self, from_the_start: bool) -> Result<bool> {
        let before = self.sql.total_changes();
        // Each page that it writes stands for up to three that it reads and overwrites.
        let pages = self.step_pages()?.cast_signed() / if from_the_start { -2 } else { 2 };
        self.run("INSERT INTO search (search, rank) VALUES ('merge', ?1)", [pages])?;
        Ok(self.sql.total_changes() - before >= 2)
    }

    /// Notes that the index has no entries left of the first `goal` pruned executions. Another may have done so already.
    pub fn finish_compacting(&self, goal: u64) -> Result<()> {
        let before = self.compacted()?;
        let pruned = goal.saturating_sub(before);
        self.set(COMPACTED, &(before + pruned))?;
        let sql = "DELETE FROM uncompacted_runs WHERE id < (SELECT min(id) FROM uncompacted_runs) + ?1";
        self.run(sql, [pruned.cast_signed()])?;
        self.set(UNCOMPACTED, &self.uncompacted()?.0.saturating_sub(pruned))
    }

    /// Has [`Store::clear_remnants`] take the terms of pruned runs out of the index too.
    pub fn require_compacting(&self) -> Result<()> {
        self.set(MUST_COMPACT, &(self.times_asked_to_compact()? + 1))?;
        self.note_remnants()
    }

    /// Cuts some free pages off the end of the file.
    pub fn release_pages(&self) -> Result<()> {
        let (began, mut left) = (Instant::now(), self.step_pages()?);
        // Each page costs a walk along the list of free ones.
        while left > 0 && began.elapsed() < RELEASE_FOR {
            let pages = left.min(PAGES_BETWEEN_LOOKS);
            self.each(&format!("PRAGMA incremental_vacuum({pages})"), [], |_| Ok(()))?;
            left -= pages;
        }
        Ok(())
    }
}

impl Store {
    pub(crate) fn compact_if_required(&self) -> Result<()> {
        let asked = self.read(|reader| reader.times_asked_to_compact())?;
        if asked == 0 {
            return Ok(());
        }
        let (goal, mut is_first) = (self.read(|reader| reader.pruned_so_far())?, true);
        if goal > self.read(|reader| reader.compacted())? {
            self.in_turns(|| self.write(|writer| writer.compact_index(std::mem::take(&mut is_first))))?;
        }
        self.write(|writer| {
            writer.finish_compacting(goal)?;
            writer.set(MUST_COMPACT, &writer.times_asked_to_compact()?.saturating_sub(asked))
        })
    }
}
