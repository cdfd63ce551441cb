//! Which problems each execution has.

use rusqlite::params;
use watchdesk_model::problem::{Occurrence, ProblemId};
use watchdesk_model::spend::Spending;
use watchdesk_model::{ExecutionId, Status, Summary, Word, marked};

use crate::{Reader, Result, Writer};

/// A problem's id as its tables hold it.
pub(crate) fn key_of(id: &ProblemId) -> i64 {
    id.number() as i64
}

impl Reader<'_> {
    /// The keys of its executions, in ascending order.
    pub(crate) fn executions_of_problem(&self, id: &ProblemId) -> Result<Vec<i64>> {
        let mut keys = self.all("SELECT key FROM problem_runs WHERE problem = ?1", [key_of(id)], |row| row.get(0))?;
        keys.sort_unstable();
        Ok(keys)
    }
}

impl Writer<'_> {
    /// After the execution's row has been written.
    pub(crate) fn put_problems(
        &self,
        key: i64,
        row: &Summary,
        problems: &[(Occurrence, Option<String>)],
        spent: Spending,
    ) -> Result<()> {
        let before = self.take_problem_runs(key)?;
        for (one, step) in problems {
            let (id, cause) = (key_of(&one.cause.id()), &one.cause);
            let sql = "INSERT OR IGNORE INTO problems VALUES (?1, ?2, ?3, ?4)";
            self.run(sql, (id, cause.kind.as_str(), &cause.tool, &cause.pattern))?;
            let user = row.user_id.as_deref().and_then(marked::identity);
            self.run(
                "INSERT INTO problem_runs SELECT ?2, sort_at, key, cohort, ?3, ?4, ?5, ?6, ?7, ?8, ?9
                 FROM executions WHERE key = ?1",
                params![
                    key,
                    id,
                    row.status == Status::Failed,
                    user.map(|user| ExecutionId::of("", &user).number() as i64),
                    one.caused_by.as_ref().map(key_of),
                    spent.cost.map(|cost| cost * one.wasted),
                    spent.estimated || one.wasted < 1.0,
                    spent.partial,
                    step,
                ],
            )?;
        }
        self.delete_unless_used(&before)
    }

    pub(crate) fn delete_problems_of(&self, key: i64) -> Result<()> {
        self.delete_unless_used(&self.take_problem_runs(key)?)
    }

    /// Says which problems they were. Most runs have none, and a look costs less than a deletion.
    fn take_problem_runs(&self, key: i64) -> Result<Vec<i64>> {
        let problems = self.all("SELECT problem FROM problem_runs WHERE key = ?1", [key], |row| row.get(0))?;
        if !problems.is_empty() {
            self.run("DELETE FROM problem_runs WHERE key = ?1", [key])?;
        }
        Ok(problems)
    }

    /// Its text may be what was masked or erased.
    fn delete_unless_used(&self, problems: &[i64]) -> Result<()> {
        for id in problems {
            let sql =
                "DELETE FROM problems WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM problem_runs WHERE problem = ?1)";
            if self.run(sql, [id])? > 0 {
                self.run("DELETE FROM notified_problems WHERE problem = ?1", [id])?;
            }
        }
        Ok(())
    }
}
