//! One execution and one step, as their panes show them.

use std::collections::HashMap;

use serde_json::{Map, Value};
use watchdesk_model::blame::{Blame, Reason};
use watchdesk_model::link::Link;
use watchdesk_model::summary::Treatments;
use watchdesk_model::tool_result::RETURNED_ERROR;
use watchdesk_model::tree::Tree;
use watchdesk_model::{
    Annotation, ConversationKey, Execution, ExecutionId, Outline, PathPattern, Status, StepKind, Summary, exception,
    marked, query,
};
use watchdesk_sources::registry;
use watchdesk_store::{Reader, Run};

use super::about::{dimensions, notes_of};
use super::child_warnings::child_warnings;
use super::degraded::degraded_by;
use super::lineage::{has_lineage, link, waits_for};
use super::payload::{is_recorded, payload, text, tree};
use super::seen::observed;
use super::{Browse, load_step};
use crate::sync::sources::can_cancel;
use crate::view::{AnnotationRow, ExecutionView, FailedStep, JsonNode, StepView, ToolUse};
use crate::{Error, Result};

/// The table of annotations reads this many annotated steps at most. Each step's own pane has the rest.
const MOST_ANNOTATED_STEPS: usize = 200;

impl Browse {
    pub fn execution(&self, id: &ExecutionId) -> Result<ExecutionView> {
        let below =
            |view: &ExecutionView| view.child_warnings.entries.iter().filter_map(|one| one.run.id.clone()).collect();
        self.remasker.read(|| self.read_execution(id), below)
    }

    fn read_execution(&self, id: &ExecutionId) -> Result<ExecutionView> {
        self.with_run(id, |reader, run| {
            let head = reader.head(run)?;
            let blame = Blame::of(&head, &run.tree);
            let failed = blame.step.map(|at| &run.tree.nodes[at].step);
            let error = whole_reason(reader, run, &head, blame)?;
            let (memory_used, memory_published, details) = memory_and_details(&head);
            let first_model = run.tree.steps().find(|step| step.kind == StepKind::Model);
            let first_model = first_model.map(|step| load_step(reader, run, &step.id)).transpose()?.unwrap_or_default();
            Ok(ExecutionView {
                summary: run.stored.summary.clone(),
                parent: link(reader, run, &head.parent_id)?,
                root: link(reader, run, &head.root_id)?,
                has_lineage: has_lineage(reader, run)?,
                child_warnings: child_warnings(reader, run, &head)?,
                waits_for: waits_for(reader, run, &head)?,
                conversation: (run.stored.conversation.clone())
                    .map(|id| ConversationKey { source: run.stored.summary.source.clone(), id }),
                conversation_query: run
                    .stored
                    .conversation
                    .as_deref()
                    .map(|id| format!("conversation:{}", query::quoted(id))),
                dimensions: dimensions(&head),
                notes: notes_of(&head, &run.tree),
                degraded_by: if run.stored.summary.degraded { degraded_by(&run.tree) } else { Vec::new() },
                error: error.as_deref().map(text),
                exception: error.as_deref().and_then(exception::in_stack).map(|found| marked::preview(&found)),
                failed_step: failed.map(|step| FailedStep { id: step.id.clone(), name: step.name.clone() }),
                conclusion: head.conclusion.as_deref().map(text),
                input: payload(head.input.as_ref(), &head.input_agent_visibility),
                output: payload(head.output.as_ref(), &[]),
                savable_as: head.output.as_ref().and_then(registry::artefact).map(|found| found.label),
                messages: payload(head.messages.as_ref(), &[]),
                waiting_on: head.waiting_on.as_ref().map(tree),
                memory_used,
                memory_published,
                tools: tools(&head.required_tools, &run.tree),
                annotations: annotations(reader, run, &head)?,
                treatments: Treatments::of_run(&head, &run.tree),
                observed: observed(reader, run, &head)?,
                process: head.process.as_ref().map(tree),
                files: head.files.as_ref().map(tree),
                inbound: head.inbound.as_ref().map(tree),
                details,
                can_cancel: can_cancel(reader, &run.stored.summary)?,
                link: Link::Execution(id.clone()).to_string(),
                platform_url: platform_url(reader, &run.stored.summary)?,
                source_status: head.source_status,
                delivery_status: head.delivery_status,
                revision: head.revision,
                activity: head.activity,
                target: head.target,
                environment: head.environment,
                trigger: head.trigger,
                automation: head.automation,
                run_type: head.run_type,
                headless: head.headless,
                updated_at: head.updated_at,
                provider: head.provider.or(first_model.provider),
                requested_model: head.requested_model.or(first_model.requested_model),
                diagnostics: head.diagnostics,
            })
        })
    }

    pub fn step(&self, id: &ExecutionId, step_id: &str) -> Result<StepView> {
        self.with_run(id, |reader, run| {
            let step = load_step(reader, run, step_id)?;
            let outline = Outline::of(&step, 0);
            let estimate = reader.prices()?.estimate(&outline, run.stored.summary.began());
            // Its row has what the result says.
            let error = step.error.filter(|error| error != RETURNED_ERROR).or_else(|| outline.error.clone());
            Ok(StepView {
                duration_ms: super::trace::millis(step.started_at, step.ended_at),
                child: link(reader, run, &step.child_execution_id)?,
                error: error.as_deref().map(text),
                input: payload(step.input.as_ref(), &step.input_agent_visibility),
                output: payload(step.output.as_ref(), &[]),
                attributes: object(step.attributes),
                id: step.id,
                kind: step.kind,
                name: step.name,
                status: step.status,
                started_at: step.started_at,
                ended_at: step.ended_at,
                provider: step.provider,
                requested_model: step.requested_model,
                model: step.model,
                input_tokens: step.input_tokens,
                output_tokens: step.output_tokens,
                cached_tokens: step.cached_tokens,
                cache_write_tokens: step.cache_write_tokens,
                reasoning_tokens: step.reasoning_tokens,
                cost: step.cost.or(estimate),
                cost_estimated: estimate.is_some(),
                risk: step.risk,
                warning: step.warning,
            })
        })
    }

    /// The execution's own fields, or one step, as indented JSON in marked text.
    pub fn raw_json(&self, id: &ExecutionId, step_id: Option<&str>) -> Result<String> {
        self.with_run(id, |reader, run| {
            let json = match step_id {
                Some(step_id) => serde_json::to_string_pretty(&load_step(reader, run, step_id)?),
                None => serde_json::to_string_pretty(&reader.head(run)?),
            };
            Ok(text(&json.map_err(|error| Error::Output(error.into()))?))
        })
    }
}

fn whole_reason(reader: &Reader, run: &Run, head: &Execution, blame: Blame) -> Result<Option<String>> {
    let step = match blame.reason {
        // A trace's head holds only one line of its root's error.
        Some(Reason::Run(_)) if head.is_trace() => {
            run.tree.steps().find(|step| step.parent_id.is_none() && step.status == Status::Failed)
        }
        Some(Reason::Run(text)) => return Ok(Some(text.to_owned())),
        Some(Reason::Step(step)) => Some(step),
        None => None,
    };
    step.map_or(Ok(None), |step| Ok(load_step(reader, run, &step.id)?.error))
}

fn platform_url(reader: &Reader, run: &Summary) -> Result<Option<String>> {
    let is_plain = |text: &&str| !text.contains(marked::OPEN);
    let (source, id) = (reader.source(&run.source)?, Some(run.external_id.as_str()).filter(is_plain));
    let agent = run.agent.as_deref().filter(is_plain);
    Ok(source.zip(id).and_then(|(source, id)| registry::run_page(&source.config, id, agent)))
}

fn object(map: Map<String, Value>) -> Option<JsonNode> {
    (!map.is_empty()).then(|| tree(&Value::Object(map)))
}

/// Whatever `memory` holds besides `used` and `published` is shown with the details.
fn memory_and_details(head: &Execution) -> (Option<JsonNode>, Option<JsonNode>, Option<JsonNode>) {
    let (mut memory, mut details) = (head.memory.clone().unwrap_or_default(), head.details.clone());
    let mut take =
        |key| memory.as_object_mut()?.shift_remove(key).filter(|value| !value.is_null()).map(|value| tree(&value));
    let (used, published) = (take("used"), take("published"));
    if !memory.is_null() && memory.as_object().is_none_or(|rest| !rest.is_empty()) {
        details.entry("memory").or_insert(memory);
    }
    (used, published, object(details))
}

pub(super) fn tools(required: &[String], tree: &Tree) -> Vec<ToolUse> {
    let (mut tools, mut by_name) = (Vec::new(), HashMap::new());
    let called = tree.steps().filter(|step| step.kind == StepKind::Tool).map(|step| (&step.name, Some(step.status)));
    for (name, call) in required.iter().map(|name| (name, None)).chain(called) {
        let index = *by_name.entry(name).or_insert_with(|| {
            tools.push(ToolUse { name: name.clone(), required: call.is_none(), calls: 0, failed: 0 });
            tools.len() - 1
        });
        tools[index].calls += u32::from(call.is_some());
        tools[index].failed += u32::from(call == Some(Status::Failed));
    }
    tools
}

fn annotations(reader: &Reader, run: &Run, head: &Execution) -> Result<Vec<AnnotationRow>> {
    let rows = |annotations: &[Annotation], input: Option<&Value>, step_id: Option<&String>| -> Vec<_> {
        let row = |Annotation { path, treatment }: &Annotation| AnnotationRow {
            path: path.clone(),
            treatment: *treatment,
            recorded: input.zip(PathPattern::parse(path).ok()).is_some_and(|(input, path)| is_recorded(input, &path.0)),
            step_id: step_id.cloned(),
        };
        annotations.iter().map(row).collect()
    };
    let mut all = rows(&head.input_agent_visibility, head.input.as_ref(), None);
    let borrowed = reader.input_step(run)?.filter(|_| head.is_trace()).map(|step| &step.id);
    let annotated =
        run.tree.steps().filter(|step| step.treatments != Treatments::default() && Some(&step.id) != borrowed);
    for outline in annotated.take(MOST_ANNOTATED_STEPS) {
        let step = load_step(reader, run, &outline.id)?;
        all.extend(rows(&step.input_agent_visibility, step.input.as_ref(), Some(&step.id)));
    }
    Ok(all)
}
