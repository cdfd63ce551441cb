//! Reads problems, and keeps what people have said about them.

use rusqlite::params_from_iter;
use watchdesk_model::problem::{Cause, ProblemId, ProblemState, ProblemVerdict};
use watchdesk_model::query::{Field, Query};
use watchdesk_model::spend::Spending;
use watchdesk_model::{ExecutionId, Timestamp, Word};

use crate::columns::Columns;
use crate::filter::{Filter, Terms};
use crate::problem_runs::key_of;
use crate::{Reader, Result, RunDate, Writer};

/// One run of a problem.
#[derive(Debug, Clone, Copy)]
pub struct ProblemRun {
    pub at: Timestamp,
    pub key: i64,
    pub facet_group: i64,
    pub failed: bool,
    /// Equal for the runs of one user.
    pub user: Option<i64>,
    /// The number of a problem's id.
    pub caused_by: Option<u64>,
    pub wasted: Spending,
}

/// A problem over all its runs.
#[derive(Debug, Clone)]
pub struct StoredProblem {
    pub cause: Cause,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub verdict: Option<ProblemVerdict>,
}

/// Who is told of problems. Each is told once, whatever the other has heard.
#[derive(Debug, Clone, Copy)]
pub enum Audience {
    Window = 1,
    Webhooks = 2,
}

fn id_of(key: i64) -> ProblemId {
    ProblemId::from_number(key as u64)
}

impl Reader<'_> {
    /// Hands over each problem's matching runs, the oldest first.
    pub fn each_problem(&self, query: &Query, mut take: impl FnMut(ProblemId, &[ProblemRun])) -> Result<()> {
        let filter = Filter::of(self, query)?;
        // These rows have the columns that a period and the filter controls need, and are far narrower.
        let (own, joined) = match Terms::of(query).others.iter().all(|term| term.field == Some(Field::Problem)) {
            true => ("e", ""),
            false => ("o", "CROSS JOIN executions e ON e.key = o.key"),
        };
        let sql = format!(
            "SELECT p.id, {own}.sort_at, {own}.key, {own}.cohort, {own}.failed, {own}.user, {own}.caused_by, {own}.wasted,
                {own}.wasted_estimated, {own}.wasted_partial
             FROM problems p CROSS JOIN problem_runs {own} INDEXED BY sqlite_autoindex_problem_runs_1 {joined}
             WHERE {own}.problem = p.id AND {} ORDER BY p.id, {own}.sort_at",
            filter.sql
        );
        let (mut current, mut runs) = (0, Vec::new());
        self.each(&sql, params_from_iter(filter.params), |row| {
            let id = row.get(0)?;
            if id != current && !runs.is_empty() {
                take(id_of(current), &runs);
                runs.clear();
            }
            current = id;
            runs.push(ProblemRun {
                at: row.moment(1)?,
                key: row.get(2)?,
                facet_group: row.get(3)?,
                failed: row.get(4)?,
                user: row.get(5)?,
                caused_by: row.get::<_, Option<i64>>(6)?.map(|key| key as u64),
                wasted: Spending { cost: row.get(7)?, estimated: row.get(8)?, partial: row.get(9)? },
            });
            Ok(())
        })?;
        if !runs.is_empty() {
            take(id_of(current), &runs);
        }
        Ok(())
    }

    pub fn problem(&self, id: &ProblemId) -> Result<Option<StoredProblem>> {
        let sql = "SELECT kind, tool, pattern, (SELECT min(sort_at) FROM problem_runs WHERE problem = ?1),
                       (SELECT max(sort_at) FROM problem_runs WHERE problem = ?1), state, at, through, author, note
                   FROM problems p LEFT JOIN problem_verdicts v ON v.problem = p.id WHERE p.id = ?1";
        self.first(sql, [key_of(id)], |row| {
            let cause = Cause { kind: row.word(0)?, tool: row.get(1)?, pattern: row.get(2)? };
            let verdict = |state| -> rusqlite::Result<_> {
                Ok(ProblemVerdict {
                    state,
                    at: row.moment(6)?,
                    through: row.moment(7)?,
                    author: row.get(8)?,
                    note: row.get(9)?,
                })
            };
            let verdict = row.parsed(5, ProblemState::parse)?.map(verdict).transpose()?;
            Ok(StoredProblem { cause, first_seen: row.moment(3)?, last_seen: row.moment(4)?, verdict })
        })
    }

    /// The execution of one of a problem's runs, and the id of the step at which the problem shows.
    pub fn problem_example(&self, id: &ProblemId, key: i64) -> Result<Option<(ExecutionId, Option<String>)>> {
        let sql = "SELECT e.id, o.step FROM executions e CROSS JOIN problem_runs o
                   WHERE e.key = ?2 AND o.problem = ?1 AND o.sort_at = e.sort_at AND o.key = e.key";
        self.first(sql, (key_of(id), key), |row| Ok((row.execution_id(0)?, row.get(1)?)))
    }

    pub fn latest_of_problem(&self, id: &ProblemId, limit: u32) -> Result<Vec<ExecutionId>> {
        let sql = "SELECT e.id FROM problem_runs o CROSS JOIN executions e ON e.key = o.key
                   WHERE o.problem = ?1 ORDER BY o.sort_at DESC LIMIT ?2";
        self.all(sql, (key_of(id), limit), |row| row.execution_id(0))
    }

    pub fn latest_run_date(&self, id: &ProblemId) -> Result<Option<RunDate>> {
        let sql = "SELECT key FROM problem_runs WHERE problem = ?1 ORDER BY sort_at DESC LIMIT 1";
        Ok(self.run_dates(&self.all(sql, [key_of(id)], |row| row.get(0))?)?.pop())
    }

    /// In plain text.
    pub fn agent_of_facet_group(&self, facet_group: i64) -> Result<Option<String>> {
        Ok(self.first("SELECT agent FROM cohorts WHERE id = ?1", [facet_group], |row| row.get(0))?.flatten())
    }

    /// Each verdict's problem, which may have no runs left, and its note.
    pub fn problem_notes(&self) -> Result<Vec<(ProblemId, String)>> {
        self.all("SELECT problem, note FROM problem_verdicts", [], |row| Ok((id_of(row.get(0)?), row.get(1)?)))
    }

    /// Those that `audience` was not told of, with a run since then that follows from no other problem. They had no run
    /// before that time, or were resolved before that run.
    pub fn problems_to_notify(&self, audience: Audience, since: Timestamp) -> Result<Vec<ProblemId>> {
        let sql = "SELECT p.id FROM problems p LEFT JOIN problem_verdicts v ON v.problem = p.id
            WHERE p.id NOT IN (SELECT problem FROM notified_problems WHERE audiences & ?2)
                AND iif(v.state IS NULL, NOT EXISTS (SELECT 1 FROM problem_runs WHERE problem = p.id AND sort_at < ?1),
                    v.state = 'resolved')
                AND EXISTS (SELECT 1 FROM problem_runs o WHERE o.problem = p.id AND o.caused_by IS NULL
                    AND o.sort_at >= max(?1, coalesce(v.through + 1, ?1))
                    AND o.key > (SELECT value FROM meta WHERE meta.key = 'last_before_problems'))";
        self.all(sql, [since.micros(), audience as i64], |row| row.get(0).map(id_of))
    }
}

impl Writer<'_> {
    /// Without a verdict, the problem is open again.
    pub fn set_problem_verdict(&self, id: &ProblemId, verdict: Option<&ProblemVerdict>) -> Result<()> {
        match verdict {
            Some(ProblemVerdict { state, at, through, author, note }) => {
                let sql = "INSERT OR REPLACE INTO problem_verdicts VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
                self.run(sql, (key_of(id), state.as_str(), at.micros(), through.micros(), author, note))?;
                self.run("DELETE FROM notified_problems WHERE problem = ?1", [key_of(id)])?;
            }
            None => {
                self.run("DELETE FROM problem_verdicts WHERE problem = ?1", [key_of(id)])?;
                self.note_notified(id, Audience::Window)?;
                self.note_notified(id, Audience::Webhooks)?;
            }
        }
        self.touch()
    }

    pub fn set_problem_note(&self, id: &ProblemId, note: &str) -> Result<()> {
        self.run("UPDATE problem_verdicts SET note = ?2 WHERE problem = ?1", (key_of(id), note))?;
        self.touch()
    }

    /// False if `audience` has been told already.
    pub fn note_notified(&self, id: &ProblemId, audience: Audience) -> Result<bool> {
        let sql = "INSERT INTO notified_problems VALUES (?1, ?2)
                   ON CONFLICT DO UPDATE SET audiences = audiences | ?2 WHERE audiences & ?2 = 0";
        Ok(self.run(sql, [key_of(id), audience as i64])? > 0)
    }
}
