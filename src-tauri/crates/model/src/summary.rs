//! An execution in one row.

use serde::Serialize;
use ts_rs::TS;

use crate::blame::Blame;
use crate::tool_calls::ToolCalls;
use crate::tree::Tree;
use crate::usage::{Amount, Metering};
use crate::{
    Annotation, Execution, ExecutionId, Level, Outline, Status, Timestamp, Treatment, Visibility, about, marked,
};

/// How many annotations there are of each treatment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
pub struct Treatments {
    pub raw: u32,
    pub pseudonymized: u32,
    pub forbidden: u32,
}

impl Treatments {
    pub fn count(annotations: &[Annotation]) -> Self {
        let of = |treatment| annotations.iter().filter(|one| one.treatment == treatment).count() as u32;
        Self {
            raw: of(Treatment::Raw),
            pseudonymized: of(Treatment::Pseudonymized),
            forbidden: of(Treatment::Forbidden),
        }
    }

    pub fn of_run(head: &Execution, tree: &Tree) -> Self {
        // A trace's own annotations are a copy of one of its steps'.
        let own = if head.is_trace() { Self::default() } else { Self::count(&head.input_agent_visibility) };
        tree.steps().fold(own, |sum, step| Self {
            raw: sum.raw + step.treatments.raw,
            pseudonymized: sum.pseudonymized + step.treatments.pseudonymized,
            forbidden: sum.forbidden + step.treatments.forbidden,
        })
    }

    pub fn visibility(self) -> Option<Visibility> {
        match (self.raw > 0, self.pseudonymized > 0, self.forbidden > 0) {
            (false, false, false) => None,
            (true, false, false) => Some(Visibility::RawAccess),
            (false, true, false) | (false, false, true) => Some(Visibility::Restricted),
            _ => Some(Visibility::Mixed),
        }
    }
}

/// What the list shows of an execution. Unknown values are null, never zero.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Summary {
    pub id: ExecutionId,
    pub external_id: String,
    pub source: String,
    pub agent: Option<String>,
    pub agent_type: Option<String>,
    pub subject: Option<String>,
    pub status: Status,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// A run without a start time sorts by this, and so does one from the future.
    pub first_seen_at: Timestamp,
    /// Its start was still to come when it arrived: its sender's clock is ahead.
    pub from_future: bool,
    /// Some of what was stored of it cannot be read.
    pub damaged: bool,
    pub duration_ms: Option<u64>,
    pub conversation_id: Option<String>,
    pub visibility: Option<Visibility>,
    pub model: Option<String>,
    pub step_count: u32,
    pub model_calls: u32,
    pub tool_calls: u32,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    /// Some of its tokens are unknown, so these are a lower bound.
    pub tokens_partial: bool,
    pub cost: Option<f64>,
    /// Some or all of the cost comes from the price table.
    pub cost_estimated: bool,
    /// Some calls have no cost, so this one is a lower bound.
    pub cost_partial: bool,
    /// The reason why it failed, on one line.
    pub error: Option<String>,
    pub warning_count: u32,
    /// Error diagnostics, and failed steps that have no failed step inside them.
    pub error_count: u32,
    /// The values that were declared pseudonymized or forbidden, and stand in a model call's input all the same.
    pub leak_count: u32,
    /// The end user that it ran for.
    pub user_id: Option<String>,
    pub revision: Option<String>,
    pub environment: Option<String>,
    pub tags: Vec<String>,
    /// The start of what it was asked, if it has no subject to say so.
    pub input_preview: Option<String>,
    /// The start of its answer.
    pub output_preview: Option<String>,
    pub note_count: u32,
    /// Those of its notes.
    pub labels: Vec<String>,
    /// With those that have no step, and stand only in a model call's messages.
    pub failed_tool_calls: u32,
    pub loops: u32,
    /// It completed with a loop, or with a failed tool call that no later call of that tool made good.
    pub degraded: bool,
}

impl Summary {
    /// Its cost is only what the source gave. [`crate::spend::Spend`] completes that. Its leaks and previews
    /// are left to the store, which has the payloads.
    pub fn of(id: ExecutionId, head: &Execution, tree: &Tree, first_seen_at: Timestamp) -> Self {
        let preview = |text: &Option<String>| text.as_deref().map(marked::preview).filter(|text| !text.is_empty());
        let diagnostics = |level| head.diagnostics.iter().filter(move |one| one.level == level);
        let metering = Metering::of(tree);
        let tokens =
            |of: fn(&Outline) -> Option<u64>| metering.steps(&metering.with_tokens).filter_map(of).reduce(u64::plus);
        let input_tokens = head.input_tokens.or_else(|| tokens(|step| step.input_tokens));
        let output_tokens = head.output_tokens.or_else(|| tokens(|step| step.output_tokens));
        let is_stated = head.input_tokens.is_some() && head.output_tokens.is_some();
        let lacks_a_side = input_tokens.is_some() != output_tokens.is_some() && !metering.only_embeds();
        let lacks_a_call = || input_tokens.or(output_tokens).is_some() && !metering.uncounted_calls().is_empty();
        let cost = metering.steps(&metering.with_cost).filter_map(|step| step.cost).reduce(f64::plus);
        let tools = ToolCalls::with(tree, &metering);
        let failed = tree.innermost(|step| step.status == Status::Failed);
        Self {
            id,
            external_id: head.id.clone(),
            source: head.source.as_deref().map(marked::render).unwrap_or_default().into_owned(),
            agent: preview(&head.agent),
            agent_type: preview(&head.agent_type),
            subject: preview(&head.subject),
            status: head.status,
            started_at: head.started_at,
            ended_at: head.ended_at,
            first_seen_at,
            from_future: false,
            damaged: false,
            duration_ms: head.started_at.zip(head.ended_at).map(|(start, end)| end.micros_since(start) as u64 / 1000),
            conversation_id: head.conversation_id.clone(),
            visibility: Treatments::of_run(head, tree).visibility(),
            model: preview(&head.model)
                .or_else(|| metering.main_model().cloned())
                .or_else(|| preview(&head.requested_model)),
            step_count: tree.nodes.len() as u32,
            model_calls: metering.calls.len() as u32,
            tool_calls: metering.tool_calls.len() as u32,
            input_tokens,
            output_tokens,
            cached_tokens: head.cached_tokens.or_else(|| tokens(|step| step.cached_tokens)),
            cache_write_tokens: tokens(|step| step.cache_write_tokens),
            reasoning_tokens: tokens(|step| step.reasoning_tokens),
            tokens_partial: lacks_a_side || (!is_stated && lacks_a_call()),
            cost: head.cost.or(cost).filter(|cost| cost.is_finite()),
            cost_estimated: false,
            cost_partial: false,
            error: Blame::of(head, tree).headline().filter(|text| !text.is_empty()),
            warning_count: diagnostics(Level::Warning).count() as u32,
            error_count: (diagnostics(Level::Error).count() + failed.len()) as u32,
            leak_count: 0,
            user_id: preview(&head.user_id),
            revision: preview(&head.revision),
            environment: preview(&head.environment),
            tags: about::tags(head).map(|tag| marked::preview(tag)).collect(),
            failed_tool_calls: tools.failures().count() as u32,
            loops: tools.loops.len() as u32,
            degraded: head.status == Status::Completed && tools.degrade(),
            input_preview: None,
            output_preview: None,
            note_count: head.notes.len() as u32,
            labels: crate::notes::labels(&head.notes),
        }
    }

    /// The moment that it sorts by, and is priced at.
    pub fn began(&self) -> Timestamp {
        self.started_at.filter(|_| !self.from_future).unwrap_or(self.first_seen_at)
    }

    /// With each mask as its label, for JSON, CSV and the terminal.
    pub fn rendered(mut self) -> Self {
        let Self { external_id, agent, agent_type, subject, conversation_id, model, error, .. } = &mut self;
        let optional = [agent, agent_type, subject, conversation_id, model, error].into_iter().flatten();
        let render = |text: &mut String| *text = marked::render(text).into_owned();
        optional.chain([external_id]).for_each(render);
        let Self { user_id, revision, environment, tags, .. } = &mut self;
        [user_id, revision, environment].into_iter().flatten().chain(tags).for_each(render);
        let Self { input_preview, output_preview, labels, .. } = &mut self;
        [input_preview, output_preview].into_iter().flatten().chain(labels).for_each(render);
        self
    }
}
