//! The runs that one run of a source is related to. Every id here is the source's own.

use watchdesk_model::lineage::Member;

use crate::columns::Columns;
use crate::parts::SLOT_BITS;
use crate::{Reader, Result};

impl Reader<'_> {
    /// The run, and the root that it names.
    pub fn member(&self, source: &str, external_id: &str) -> Result<Option<(Member, Option<String>)>> {
        let sql = "SELECT id, parent, coalesce(marked_agent, agent), run_type, subject, status, headless, started_at,
                ended_at, duration_ms, tokens, cost, root, cost_estimated, cost_partial, tokens_partial
            FROM executions WHERE external_id = ?2 AND +source = ?1";
        self.first(sql, (source, external_id), |row| {
            let member = Member {
                id: Some(row.execution_id(0)?),
                external_id: external_id.to_owned(),
                parent_id: row.get(1)?,
                agent: row.get(2)?,
                run_type: row.get(3)?,
                subject: row.get(4)?,
                status: Some(row.word(5)?),
                headless: row.get(6)?,
                started_at: row.time(7)?,
                ended_at: row.time(8)?,
                duration_ms: row.count(9)?,
                tokens: row.count(10)?,
                cost: row.get(11)?,
                cost_estimated: row.get(13)?,
                cost_partial: row.get(14)?,
                tokens_partial: row.get(15)?,
            };
            Ok((member, row.get(12)?))
        })
    }

    /// The runs that name this one as their parent or their root.
    pub fn runs_below(&self, source: &str, external_id: &str, most: usize) -> Result<Vec<String>> {
        let sql = "SELECT external_id FROM executions WHERE parent = ?2 AND source = ?1
            UNION ALL SELECT external_id FROM executions WHERE root = ?2 AND source = ?1 AND parent IS NOT ?2 LIMIT ?3";
        self.all(sql, (source, external_id, most as i64), |row| row.get(0))
    }

    /// The runs that this one's steps started.
    pub fn runs_started_by(&self, source: &str, external_id: &str, most: usize) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT DISTINCT s.child FROM executions e CROSS JOIN steps s
             WHERE e.external_id = ?2 AND +e.source = ?1 AND s.child NOT NULL
                AND s.part > e.key << {SLOT_BITS} AND s.part < (e.key + 1) << {SLOT_BITS} LIMIT ?3"
        );
        self.all(&sql, (source, external_id, most as i64), |row| row.get(0))
    }

    /// The run that has a step which started this one.
    pub fn starter_of(&self, source: &str, external_id: &str) -> Result<Option<String>> {
        let sql = format!(
            "SELECT e.external_id FROM steps s CROSS JOIN executions e
             WHERE s.child = ?2 AND e.key = s.part >> {SLOT_BITS} AND e.source = ?1 LIMIT 1"
        );
        self.first(&sql, (source, external_id), |row| row.get(0))
    }
}
