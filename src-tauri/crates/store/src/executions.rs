//! The narrow row of each execution.

use std::time::Instant;

use rusqlite::{Row, named_params};
use watchdesk_model::spend::Spend;
use watchdesk_model::{Execution, ExecutionId, Summary, Timestamp, Visibility, Word, marked, spend};

use crate::columns::{Columns, micros, signed};
use crate::figures::{Figures, plain};
use crate::{Reader, Result, TURN, Writer};

/// What [`summary`] reads, from `executions e`.
pub const SUMMARY: &str = "e.id, e.external_id, e.source, coalesce(e.marked_agent, e.agent),
    coalesce(e.marked_agent_type, e.agent_type), e.subject, e.status, e.started_at, e.ended_at, e.first_seen_at,
    e.duration_ms, coalesce(e.marked_conversation, e.conversation), e.visibility, e.model, e.step_count, e.model_calls,
    e.tool_calls, e.input_tokens, e.output_tokens, e.cached_tokens, e.cost, e.error, e.warning_count, e.error_count,
    e.cost_estimated, e.cost_partial, e.tokens_partial, e.leak_count, e.cache_write_tokens, e.reasoning_tokens,
    e.user_id, nullif(e.revision, ''), nullif(e.environment, ''), coalesce(e.tags, '[]'), e.failed_tool_calls,
    coalesce(e.started_at <> e.sort_at, 0), e.key IN damaged, e.loops, e.degraded,
    (SELECT input FROM previews WHERE execution = e.key), (SELECT output FROM previews WHERE execution = e.key),
    coalesce((SELECT count FROM notes WHERE execution = e.key), 0),
    coalesce((SELECT labels FROM notes WHERE execution = e.key), '[]')";
pub const SUMMARY_COLUMNS: usize = 43;

pub fn summary(row: &Row) -> rusqlite::Result<Summary> {
    // These columns are plain, and a summary is marked text.
    let escaped = |index| row.parsed(index, |plain| Some(marked::escape(plain).into_owned()));
    Ok(Summary {
        id: row.execution_id(0)?,
        external_id: row.get(1)?,
        source: row.get(2)?,
        agent: row.get(3)?,
        agent_type: row.get(4)?,
        subject: row.get(5)?,
        status: row.word(6)?,
        started_at: row.time(7)?,
        ended_at: row.time(8)?,
        first_seen_at: row.moment(9)?,
        from_future: row.get(35)?,
        damaged: row.get(36)?,
        duration_ms: row.count(10)?,
        conversation_id: row.get(11)?,
        visibility: row.parsed(12, Visibility::parse)?,
        model: row.get(13)?,
        step_count: row.get(14)?,
        model_calls: row.get(15)?,
        tool_calls: row.get(16)?,
        input_tokens: row.count(17)?,
        output_tokens: row.count(18)?,
        cached_tokens: row.count(19)?,
        cache_write_tokens: row.count(28)?,
        reasoning_tokens: row.count(29)?,
        cost: row.get(20)?,
        cost_estimated: row.get(24)?,
        cost_partial: row.get(25)?,
        tokens_partial: row.get(26)?,
        error: row.get(21)?,
        warning_count: row.get(22)?,
        error_count: row.get(23)?,
        leak_count: row.get(27)?,
        user_id: row.get(30)?,
        revision: escaped(31)?,
        environment: escaped(32)?,
        tags: row.json(33)?,
        failed_tool_calls: row.get(34)?,
        loops: row.get(37)?,
        degraded: row.get(38)?,
        input_preview: row.get(39)?,
        output_preview: row.get(40)?,
        note_count: row.get(41)?,
        labels: row.json(42)?,
    })
}

/// An execution that is in the cache.
#[derive(Debug, Clone, PartialEq)]
pub struct Stored {
    pub summary: Summary,
    /// Moves whenever the execution changes.
    pub version: i64,
    pub updated_at: Option<Timestamp>,
    /// Its conversation as `conversation:` names it.
    pub conversation: Option<String>,
    pub(crate) key: i64,
    pub(crate) given_source: Option<String>,
    /// Some of its times were in the future when they arrived.
    pub(crate) clock_ahead: bool,
}

impl Reader<'_> {
    pub fn stored(&self, id: &ExecutionId) -> Result<Option<Stored>> {
        let sql = format!(
            "SELECT {SUMMARY}, e.version, e.updated_at, e.conversation, e.key, e.given_source, e.clock_ahead
             FROM executions e WHERE e.id = ?1"
        );
        self.first(&sql, [id.as_str()], |row| {
            Ok(Stored {
                summary: summary(row)?,
                version: row.get(SUMMARY_COLUMNS)?,
                updated_at: row.time(SUMMARY_COLUMNS + 1)?,
                conversation: row.get(SUMMARY_COLUMNS + 2)?,
                key: row.get(SUMMARY_COLUMNS + 3)?,
                given_source: row.get(SUMMARY_COLUMNS + 4)?,
                clock_ahead: row.get(SUMMARY_COLUMNS + 5)?,
            })
        })
    }

    /// The executions that their sources call `external_id`.
    pub fn by_external_id(&self, external_id: &str) -> Result<Vec<Summary>> {
        self.all(
            &format!("SELECT {SUMMARY} FROM executions e WHERE e.external_id = ?1 ORDER BY e.source"),
            [external_id],
            summary,
        )
    }

    pub fn has_executions(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM executions", [])
    }

    pub fn has_quiet_traces(&self, now: Timestamp) -> Result<bool> {
        self.exists("SELECT 1 FROM executions WHERE incomplete_at <= ?1", [now.micros()])
    }
}

impl Writer<'_> {
    pub(crate) fn add_execution(&self, id: &ExecutionId, now: Timestamp) -> Result<i64> {
        self.run(
            "INSERT INTO executions (id, first_seen_at, sort_at, heard_at) VALUES (?1, ?2, ?2, ?2)",
            (id.as_str(), now.micros()),
        )?;
        Ok(self.sql.last_insert_rowid())
    }

    /// Stores the row. `figures` may have been worked out before this transaction.
    pub(crate) fn summarise(&self, key: i64, head: &Execution, figures: &Figures) -> Result<()> {
        let Figures { row, facet_group, seen, spend: Spend { total: spending, shares }, tools, .. } = figures;
        let if_marked = |text: &Option<String>| text.clone().filter(|text| text.contains(marked::OPEN));
        let before = self.place_of(key)?;
        self.run(
            "UPDATE executions SET version = version + 1, cohort = :cohort, used = :used, has_step_error = :has_step_error,
                sort_at = :sort_at, heard_at = coalesce(heard_at, :heard_at), clock_ahead = :clock_ahead,
                external_id = :external_id, status = :status, started_at = :started_at, ended_at = :ended_at,
                updated_at = :updated_at, incomplete_at = :incomplete_at, source = :source, agent = :agent,
                agent_type = :agent_type, trigger = :trigger, environment = :environment, revision = :revision,
                target = :target, automation = :automation, run_type = :run_type, conversation = :conversation,
                marked_agent = :marked_agent, marked_agent_type = :marked_agent_type,
                marked_conversation = :marked_conversation, visibility = :visibility, model = :model,
                duration_ms = :duration_ms, step_count = :step_count, model_calls = :model_calls,
                tool_calls = :tool_calls, input_tokens = :input_tokens, output_tokens = :output_tokens,
                cached_tokens = :cached_tokens, tokens = :tokens, cost = :cost, warning_count = :warning_count,
                error_count = :error_count, error = :error, subject = :subject, parent = :parent, root = :root,
                headless = :headless, wait_ms = :wait_ms, cost_estimated = :cost_estimated, shares = :shares,
                cost_partial = :cost_partial, tokens_partial = :tokens_partial, leak_count = :leak_count,
                cache_write_tokens = :cache_write_tokens, reasoning_tokens = :reasoning_tokens,
                user_id = :user_id, tags = :tags, failed_tool_calls = :failed_tool_calls, loops = :loops,
                degraded = :degraded, tools = :tools
             WHERE key = :key",
            named_params! {
                ":key": key,
                ":sort_at": row.began().micros(),
                ":heard_at": figures.heard_at.micros(),
                ":clock_ahead": figures.clock_ahead,
                ":cohort": self.facet_group_id(facet_group)?,
                ":used": figures.used,
                ":tools": (!tools.is_empty()).then(|| serde_json::to_string(tools)).transpose()?,
                ":leak_count": seen.leaks,
                ":has_step_error": figures.has_step_error,
                ":external_id": row.external_id,
                ":status": row.status.as_str(),
                ":started_at": micros(row.started_at),
                ":ended_at": micros(row.ended_at),
                ":updated_at": micros(head.updated_at),
                ":incomplete_at": micros(figures.incomplete_at),
                ":source": row.source,
                ":agent": facet_group.agent,
                ":agent_type": facet_group.agent_type,
                ":trigger": plain(&head.trigger),
                ":environment": plain(&head.environment),
                ":revision": plain(&head.revision),
                ":target": plain(&head.target),
                ":automation": plain(&head.automation),
                ":run_type": plain(&head.run_type),
                ":conversation": row.conversation_id.as_deref().and_then(marked::identity),
                ":marked_agent": if_marked(&row.agent),
                ":marked_agent_type": if_marked(&row.agent_type),
                ":marked_conversation": if_marked(&row.conversation_id),
                ":visibility": row.visibility.map(Word::as_str),
                ":model": row.model,
                ":duration_ms": signed(row.duration_ms),
                ":step_count": row.step_count,
                ":model_calls": row.model_calls,
                ":tool_calls": row.tool_calls,
                ":input_tokens": signed(row.input_tokens),
                ":output_tokens": signed(row.output_tokens),
                ":cached_tokens": signed(row.cached_tokens),
                ":cache_write_tokens": signed(row.cache_write_tokens),
                ":reasoning_tokens": signed(row.reasoning_tokens),
                ":tokens": signed(spend::sum([row.input_tokens, row.output_tokens])),
                ":cost": spending.cost,
                ":cost_estimated": spending.estimated,
                ":cost_partial": spending.partial,
                ":tokens_partial": row.tokens_partial,
                ":shares": (shares.len() > 1).then(|| serde_json::to_string(shares)).transpose()?,
                ":wait_ms": signed(Some(figures.wait_ms)),
                ":warning_count": row.warning_count,
                ":error_count": row.error_count,
                ":error": row.error,
                ":subject": row.subject,
                ":parent": head.parent_id.as_ref().filter(|id| !id.is_empty()),
                ":root": head.root_id.as_ref().filter(|id| !id.is_empty() && **id != head.id),
                ":user_id": row.user_id,
                ":tags": (!row.tags.is_empty()).then(|| serde_json::to_string(&row.tags)).transpose()?,
                ":failed_tool_calls": row.failed_tool_calls,
                ":loops": row.loops,
                ":degraded": row.degraded,
                ":headless": head.headless,
            },
        )?;
        self.drop_block_of(key)?;
        self.put_dimensions(key, head)?;
        self.put_problems(key, row, &figures.problems, *spending)?;
        self.recount(key, before, self.place_of(key)?)?;
        self.touch()
    }

    /// Settles some of the traces whose end has not come within the quiet period, and says whether more may be left.
    /// Most become `incomplete`.
    pub fn close_quiet_traces(&self, now: Timestamp) -> Result<bool> {
        let (began, mut after) = (Instant::now(), (i64::MIN, 0));
        let sql =
            "SELECT incomplete_at, key FROM executions WHERE incomplete_at <= ?1 AND (incomplete_at, key) > (?2, ?3)
                   ORDER BY incomplete_at, key LIMIT 1";
        while let Some((at, key)) =
            self.first(sql, (now.micros(), after.0, after.1), |row| Ok((row.get(0)?, row.get(1)?)))?
        {
            self.run("UPDATE executions SET incomplete_at = NULL WHERE key = ?1", [key])?;
            self.derive_soon(key, now)?;
            after = (at, key);
            if began.elapsed() > TURN {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Removes an execution from every table and from the index.
    pub(crate) fn delete_execution(&self, key: i64) -> Result<()> {
        self.delete_parts_of(key)?;
        self.drop_block_of(key)?;
        self.put_dimensions(key, &Execution::default())?;
        self.delete_problems_of(key)?;
        let id = self.first("SELECT id FROM executions WHERE key = ?1", [key], |row| row.execution_id(0))?;
        for request in id.map(|id| self.requests_of(&id)).transpose()?.unwrap_or_default() {
            self.delete_request(&request)?;
        }
        self.recount(key, self.place_of(key)?, None)?;
        self.run("DELETE FROM executions WHERE key = ?1", [key])?;
        self.touch()
    }
}
