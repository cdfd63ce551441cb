//! An execution in one row.

use serde::Serialize;
use ts_rs::TS;

use crate::tree::Tree;
use crate::{
    Annotation, Execution, ExecutionId, Level, Outline, Status, StepKind, Timestamp, Treatment, Visibility, marked,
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

/// Rounded, so that 0.1 + 0.2 reads 0.3.
pub(crate) fn total_cost(costs: impl Iterator<Item = f64>) -> Option<f64> {
    costs.reduce(|a, b| ((a + b) * 1e12).round() / 1e12)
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
    /// A run without a start time sorts by this.
    pub first_seen_at: Timestamp,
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
    pub cost: Option<f64>,
    /// The source gave no cost, and this one comes from the price table.
    pub cost_estimated: bool,
    /// The start of the reason why it failed.
    pub error: Option<String>,
    pub warning_count: u32,
    /// Error diagnostics, and failed steps that have no failed step inside them.
    pub error_count: u32,
}

impl Summary {
    pub fn of(id: ExecutionId, head: &Execution, tree: &Tree, first_seen_at: Timestamp) -> Self {
        let preview = |text: &Option<String>| text.as_deref().map(marked::preview).filter(|text| !text.is_empty());
        let diagnostics = |level| head.diagnostics.iter().filter(move |one| one.level == level);
        let with_tokens = tree.spenders(|step| step.input_tokens.or(step.output_tokens).is_some());
        let tokens = |of: fn(&Outline) -> Option<u64>| {
            with_tokens.iter().filter_map(|step| of(step)).reduce(u64::saturating_add)
        };
        let costs = tree.spenders(|step| step.cost.is_some());
        let cost = total_cost(costs.iter().filter_map(|step| step.cost));
        let model_calls = tree.spenders(|step| step.kind == StepKind::Model);
        let failed = tree.innermost(|step| step.status == Status::Failed);
        let cause = || {
            let diagnostic = diagnostics(Level::Error).next().map(|one| marked::preview(&one.message));
            diagnostic.or_else(|| failed.iter().rev().find_map(|(_, step)| step.error.clone()))
        };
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
            duration_ms: head.started_at.zip(head.ended_at).map(|(start, end)| end.micros_since(start) as u64 / 1000),
            conversation_id: head.conversation_id.clone(),
            visibility: Treatments::of_run(head, tree).visibility(),
            model: preview(&head.model)
                .or_else(|| model_calls.iter().find_map(|step| step.model.clone()))
                .or_else(|| preview(&head.requested_model)),
            step_count: tree.nodes.len() as u32,
            model_calls: model_calls.len() as u32,
            tool_calls: tree.steps().filter(|step| step.kind == StepKind::Tool).count() as u32,
            input_tokens: head.input_tokens.or_else(|| tokens(|step| step.input_tokens)),
            output_tokens: head.output_tokens.or_else(|| tokens(|step| step.output_tokens)),
            cached_tokens: head.cached_tokens.or_else(|| tokens(|step| step.cached_tokens)),
            cost: head.cost.or(cost).filter(|cost| cost.is_finite()),
            cost_estimated: false,
            error: preview(&head.error).or_else(|| (head.status == Status::Failed).then(cause).flatten()),
            warning_count: diagnostics(Level::Warning).count() as u32,
            error_count: (diagnostics(Level::Error).count() + failed.len()) as u32,
        }
    }

    /// With each mask as its label, for JSON, CSV and the terminal.
    pub fn rendered(mut self) -> Self {
        let Self { external_id, agent, agent_type, subject, conversation_id, model, error, .. } = &mut self;
        let optional = [agent, agent_type, subject, conversation_id, model, error].into_iter().flatten();
        optional.chain([external_id]).for_each(|text| *text = marked::render(text).into_owned());
        self
    }
}
