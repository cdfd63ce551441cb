//! The narrow row of each step.

use std::sync::{Arc, OnceLock};

use rusqlite::{Row, params};
use watchdesk_model::summary::Treatments;
use watchdesk_model::tree::{Node, Tree};
use watchdesk_model::{Outline, OutlineDetails, Risk, SpanFacts, SpanRole, Step, Timestamp, Word};

use crate::columns::{Columns, micros, signed};
use crate::parts::{self, SLOT_BITS};
use crate::{Reader, Result, Writer};

/// Up to this many steps, reading all of a run's rows is cheap. The index `steps_by_id` holds the rest.
pub const SHORT_RUN: i64 = 64;
const COLUMNS: &str = "part, id, parent_id, position, kind, name, status, started_at, ended_at, model, input_tokens,
        output_tokens, cached_tokens, cost, risk, error, has_input, has_output, raw, pseudonymized, forbidden,
        paused, service, environment, revision, agent, conversation, snapshot_at, snapshot_finished, child,
        agent_type, provider, cache_write_tokens, reasoning_tokens, roles, recorder, call_id, tool_uses";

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

// So the tree's nodes take over the rows' memory.
const _: () = assert!(size_of::<Node>() <= size_of::<StepRow>());

pub fn tree(rows: Vec<StepRow>) -> Tree {
    Tree::of(rows.into_iter().map(|row| row.outline))
}

/// Neighbours mostly say the same about their run, and then share one copy of it.
fn span_facts(row: &Row, previous: &mut Option<Arc<SpanFacts>>) -> rusqlite::Result<Option<Arc<SpanFacts>>> {
    let Some(paused) = row.get(21)? else { return Ok(None) };
    let text = |index: usize| -> rusqlite::Result<_> { Ok(row.get_ref(index)?.as_str_or_null()?) };
    let texts = [text(22)?, text(23)?, text(24)?, text(25)?, text(26)?, text(30)?];
    let roles: Vec<_> = text(34)?.unwrap_or_default().split(' ').filter_map(SpanRole::parse).collect();
    let (recorder, call_id) = (row.get(35)?, row.get(36)?);
    let is_same = |span: &Arc<SpanFacts>| {
        (span.paused, &span.roles, span.recorder, span.call_id) == (paused, &roles, recorder, call_id)
            && texts_of(span) == texts
    };
    if !previous.as_ref().is_some_and(is_same) {
        let [service, environment, revision, agent, conversation_id, agent_type] =
            texts.map(|text| text.map(str::to_owned));
        *previous = Some(Arc::new(SpanFacts {
            service,
            environment,
            revision,
            agent,
            conversation_id,
            agent_type,
            paused,
            roles,
            recorder,
            call_id,
        }));
    }
    Ok(previous.clone())
}

fn texts_of(span: &SpanFacts) -> [Option<&str>; 6] {
    let SpanFacts { service, environment, revision, agent, conversation_id, agent_type, .. } = span;
    [service, environment, revision, agent, conversation_id, agent_type].map(|text| text.as_deref())
}

fn step_row(row: &Row, previous: &mut Option<Arc<SpanFacts>>) -> rusqlite::Result<StepRow> {
    let details = OutlineDetails {
        provider: row.get(31)?,
        model: row.get(9)?,
        input_tokens: row.count(10)?,
        output_tokens: row.count(11)?,
        cached_tokens: row.count(12)?,
        cache_write_tokens: row.count(32)?,
        reasoning_tokens: row.count(33)?,
        cost: row.get(13)?,
        risk: row.parsed(14, Risk::parse)?,
        child_execution_id: row.get(29)?,
        error: row.get(15)?,
        treatments: Treatments { raw: row.get(18)?, pseudonymized: row.get(19)?, forbidden: row.get(20)? },
        tool_uses: row.parsed(37, |json| serde_json::from_str(json).ok())?.unwrap_or_default(),
    };
    let outline = Outline {
        id: row.get(1)?,
        parent_id: row.get(2)?,
        position: row.get(3)?,
        kind: row.word(4)?,
        name: row.get(5)?,
        status: row.word(6)?,
        started_at: row.time(7)?,
        ended_at: row.time(8)?,
        has_input: row.get(16)?,
        has_output: row.get(17)?,
        span: span_facts(row, previous)?,
        details: details.if_any(),
    };
    Ok(StepRow { part: row.get(0)?, outline, snapshot: Snapshot { updated_at: row.time(27)?, finished: row.get(28)? } })
}

impl Reader<'_> {
    pub(crate) fn step_rows(&self, key: i64) -> Result<Vec<StepRow>> {
        // A list that grows would need half as much again.
        let (mut rows, mut previous) = (Vec::with_capacity(self.last_slot(key)? as usize), None);
        self.each(&format!("SELECT {COLUMNS} FROM steps WHERE part BETWEEN ?1 AND ?2"), parts::range_of(key), |row| {
            step_row(row, &mut previous).map(|row| rows.push(row))
        })?;
        Ok(rows)
    }

    pub(crate) fn step_row(&self, key: i64, step_id: &str) -> Result<Option<StepRow>> {
        let slots = (1 << SLOT_BITS) - 1;
        let sql = format!(
            "SELECT {COLUMNS} FROM steps WHERE part >> {SLOT_BITS} = ?1 AND part & {slots} > {SHORT_RUN} AND id = ?3
             UNION ALL SELECT {COLUMNS} FROM steps WHERE part BETWEEN ?2 AND ?2 + {SHORT_RUN} AND id = ?3"
        );
        self.first(&sql, (key, parts::head_of(key), step_id), |row| step_row(row, &mut None))
    }

    pub(crate) fn step_row_at(&self, part: i64) -> Result<Option<StepRow>> {
        self.first(&format!("SELECT {COLUMNS} FROM steps WHERE part = ?1"), [part], |row| step_row(row, &mut None))
    }

    pub(crate) fn step_by_id(&self, key: i64, step_id: &str) -> Result<Option<Step>> {
        self.step_row(key, step_id)?.map(|row| self.step_or_remains(&row)).transpose()
    }

    /// The highest slot that a step of the execution has, which is at least their number.
    pub(crate) fn last_slot(&self, key: i64) -> Result<i64> {
        let sql = "SELECT part - ?1 FROM steps WHERE part BETWEEN ?1 AND ?2 ORDER BY part DESC LIMIT 1";
        Ok(self.first(sql, parts::range_of(key), |row| row.get(0))?.unwrap_or(0))
    }
}

impl Writer<'_> {
    pub(crate) fn put_step_row(&self, StepRow { part, outline: step, snapshot }: &StepRow) -> Result<()> {
        let [service, environment, revision, agent, conversation, agent_type] =
            step.span.as_deref().map(texts_of).unwrap_or_default();
        let span = step.span.as_deref();
        let roles = span.iter().flat_map(|span| &span.roles).map(|role| role.as_str()).collect::<Vec<_>>().join(" ");
        let tool_uses = (!step.tool_uses.is_empty()).then(|| serde_json::to_string(&step.tool_uses)).transpose()?;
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
            step.span.as_ref().map(|span| span.paused),
            service,
            environment,
            revision,
            agent,
            conversation,
            micros(snapshot.updated_at),
            snapshot.finished,
            step.child_execution_id,
            agent_type,
            step.provider,
            signed(step.cache_write_tokens),
            signed(step.reasoning_tokens),
            Some(roles).filter(|roles| !roles.is_empty()),
            span.and_then(|span| span.recorder),
            span.and_then(|span| span.call_id),
            tool_uses,
        ];
        static INSERT: OnceLock<String> = OnceLock::new();
        let insert =
            || format!("INSERT OR REPLACE INTO steps ({COLUMNS}) VALUES ({})", vec!["?"; values.len()].join(","));
        self.run(INSERT.get_or_init(insert), values).map(drop)
    }
}
