//! What the narrow rows still say of a part or a request that cannot be read.
//!
//! A writer may store such remains in the part's place, say to mask them. They keep their warning, and the run its mark.

use watchdesk_model::request::{Ask, Decision};
use watchdesk_model::{Execution, IdKind, Step, damage, marked};

use crate::columns::Columns;
use crate::executions::{SUMMARY, SUMMARY_COLUMNS, summary};
use crate::steps::StepRow;
use crate::{Error, Reader, Request, Result, chunks, parts};

/// `None` for a damaged record. A fault of the database itself stays an error.
pub fn if_readable<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::DamagedRecord) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Reader<'_> {
    pub(crate) fn step_or_remains(&self, row: &StepRow) -> Result<Step> {
        Ok(self.sized_step_or_remains(row)?.0)
    }

    /// With the length of its JSON.
    pub(crate) fn sized_step_or_remains(&self, row: &StepRow) -> Result<(Step, usize)> {
        let is_own = |step: &Step| step.id == row.outline.id;
        if let Some(read) = if_readable(self.part_with_size(row.part))?.filter(|(step, _)| is_own(step)) {
            return Ok(read);
        }
        self.suspect(row.part);
        // It may lack only a chunk.
        let line = self.line(row.part)?.unwrap_or_default();
        let Some(mut step) = parts::parse_line(&line).ok().filter(is_own) else {
            return Ok((Step::remains(&row.outline), 0));
        };
        step.input.take_if(|input| chunks::has_reference(input));
        step.attributes.retain(|key, value| !chunks::has_reference(&(key, &*value)));
        Ok((Step { warning: Some(damage::OF_STEP.to_owned()), ..step }, line.len()))
    }

    /// An execution's own part.
    pub(crate) fn head_or_remains(&self, key: i64) -> Result<Execution> {
        if let Some(head) = if_readable(self.part(parts::head_of(key)))? {
            return Ok(head);
        }
        let sql =
            format!("SELECT {SUMMARY}, e.updated_at, e.parent, e.root, e.headless FROM executions e WHERE key = ?1");
        let remains = self.first(&sql, [key], |row| {
            let own = summary(row)?;
            Ok(Execution {
                id_kind: own.id.is_of_trace(&own.source, &own.external_id).then_some(IdKind::Trace),
                id: own.external_id,
                source: Some(marked::escape(&own.source).into_owned()),
                status: own.status,
                agent: own.agent,
                agent_type: own.agent_type,
                revision: own.revision,
                environment: own.environment,
                subject: own.subject,
                conversation_id: own.conversation_id,
                user_id: own.user_id,
                tags: own.tags,
                started_at: own.started_at,
                ended_at: own.ended_at,
                model: own.model,
                input_tokens: own.input_tokens.filter(|_| !own.tokens_partial),
                output_tokens: own.output_tokens.filter(|_| !own.tokens_partial),
                cost: own.cost.filter(|_| !own.cost_estimated && !own.cost_partial),
                error: own.error,
                updated_at: row.time(SUMMARY_COLUMNS)?,
                parent_id: row.get(SUMMARY_COLUMNS + 1)?,
                root_id: row.get(SUMMARY_COLUMNS + 2)?,
                headless: row.get(SUMMARY_COLUMNS + 3)?,
                diagnostics: vec![damage::warning()],
                ..Execution::default()
            })
        })?;
        Ok(Execution { notes: self.copy_of_notes(key)?, ..remains.ok_or(Error::DamagedRecord)? })
    }

    /// For all but deciding and sending. What is left of a damaged request offers nothing to decide.
    pub fn request_content_or_remains(&self, request: &Request) -> Result<Option<(Ask, Option<Decision>)>> {
        let remains = || Ask {
            kind: request.row.kind,
            message: Some(request.row.title.clone()),
            elsewhere: Some(damage::OF_REQUEST.to_owned()),
            ..Ask::default()
        };
        Ok(if_readable(self.request_content(request))?.unwrap_or_else(|| Some((remains(), None))))
    }
}
