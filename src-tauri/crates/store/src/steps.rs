//! The narrow row of each step.

use rusqlite::params;
use watchdesk_model::summary::Treatments;
use watchdesk_model::{Outline, Risk, Timestamp, Word};

use crate::columns::{Columns, micros, signed};
use crate::{Reader, Result, Writer, parts};

/// How recent a snapshot of an execution is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Snapshot {
    pub updated_at: Option<Timestamp>,
    pub finished: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StepRow {
    pub part: i64,
    pub outline: Outline,
    pub snapshot: Snapshot,
}

impl Reader<'_> {
    pub(crate) fn step_rows(&self, key: i64) -> Result<Vec<StepRow>> {
        let sql = "SELECT part, id, parent_id, position, kind, name, status, started_at, ended_at, model, input_tokens,
                output_tokens, cached_tokens, cost, risk, error, has_input, has_output, raw, pseudonymized, forbidden,
                span, snapshot_at, snapshot_finished, child
            FROM steps WHERE part BETWEEN ?1 AND ?2";
        self.all(sql, parts::range_of(key), |row| {
            let outline = Outline {
                id: row.get(1)?,
                parent_id: row.get(2)?,
                position: row.get(3)?,
                kind: row.word(4)?,
                name: row.get(5)?,
                status: row.word(6)?,
                started_at: row.time(7)?,
                ended_at: row.time(8)?,
                model: row.get(9)?,
                input_tokens: row.count(10)?,
                output_tokens: row.count(11)?,
                cached_tokens: row.count(12)?,
                cost: row.get(13)?,
                risk: row.parsed(14, Risk::parse)?,
                child_execution_id: row.get(24)?,
                error: row.get(15)?,
                has_input: row.get(16)?,
                has_output: row.get(17)?,
                treatments: Treatments { raw: row.get(18)?, pseudonymized: row.get(19)?, forbidden: row.get(20)? },
                span: row.parsed(21, |json| serde_json::from_str(json).ok())?,
            };
            Ok(StepRow {
                part: row.get(0)?,
                outline,
                snapshot: Snapshot { updated_at: row.time(22)?, finished: row.get(23)? },
            })
        })
    }
}

impl Writer<'_> {
    pub(crate) fn put_step_row(&self, StepRow { part, outline: step, snapshot }: &StepRow) -> Result<()> {
        let values = params![
            part,
            step.id,
            step.parent_id,
            step.position,
            step.kind.as_str(),
            step.name,
            step.status.as_str(),
            micros(step.started_at),
            micros(step.ended_at),
            step.model,
            signed(step.input_tokens),
            signed(step.output_tokens),
            signed(step.cached_tokens),
            step.cost,
            step.risk.map(Word::as_str),
            step.error,
            step.has_input,
            step.has_output,
            step.treatments.raw,
            step.treatments.pseudonymized,
            step.treatments.forbidden,
            step.span.as_ref().map(serde_json::to_string).transpose()?,
            micros(snapshot.updated_at),
            snapshot.finished,
            step.child_execution_id,
        ];
        self.run("INSERT OR REPLACE INTO steps VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", values)
            .map(drop)
    }
}
