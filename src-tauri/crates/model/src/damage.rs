//! How a run says that some of what was stored of it cannot be read.

use crate::{Diagnostic, Execution, Outline, Step};

pub const OF_RUN: &str = "Part of what was stored of this run is damaged and cannot be read, so this is not all of it. \
    Sending, importing or syncing the run again mends it. It can also be erased.";
pub const OF_STEP: &str = "What was stored of this step is damaged, so its input, output or attributes may be missing.";
pub const OF_REQUEST: &str = "What was stored of this request is damaged, so it cannot be shown or answered here.";

pub fn warning() -> Diagnostic {
    Diagnostic::warning("damaged", OF_RUN)
}

impl Execution {
    /// Whether it is only what was left of a damaged run.
    pub fn is_remains(&self) -> bool {
        self.diagnostics.iter().any(|one| one.message == OF_RUN)
    }
}

impl Step {
    /// Whether it is only what was left of a damaged step.
    pub fn is_remains(&self) -> bool {
        self.warning.as_ref().is_some_and(|warning| warning.contains(OF_STEP))
    }

    /// What its outline still says of a step that cannot be read.
    pub fn remains(outline: &Outline) -> Self {
        Self {
            id: outline.id.clone(),
            parent_id: outline.parent_id.clone(),
            kind: outline.kind,
            name: outline.name.clone(),
            status: outline.status,
            started_at: outline.started_at,
            ended_at: outline.ended_at,
            provider: outline.provider.clone(),
            model: outline.model.clone(),
            input_tokens: outline.input_tokens,
            output_tokens: outline.output_tokens,
            cached_tokens: outline.cached_tokens,
            cache_write_tokens: outline.cache_write_tokens,
            reasoning_tokens: outline.reasoning_tokens,
            cost: outline.cost,
            risk: outline.risk,
            child_execution_id: outline.child_execution_id.clone(),
            error: outline.error.clone(),
            warning: Some(OF_STEP.to_owned()),
            span: outline.span.as_deref().cloned(),
            ..Self::default()
        }
    }
}
