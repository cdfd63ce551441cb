//! A trace as steps. Recursion is safe here: the client enforces the nesting limit.

use std::collections::{BTreeSet, HashSet};

use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_formats::json::insert_beside;
use watchdesk_model::{Status, Step, StepKind};

use super::wire::{Fields, Frame, Trace, object};

const CUT: &str = "The model saw less of this result than the tool returned.";

struct Steps {
    all: Vec<Step>,
    ids: HashSet<String>,
    run: Status,
}

pub fn steps(trace: Trace, run: Status) -> Vec<Step> {
    let mut frames = if trace.steps.is_empty() { trace.old_steps } else { trace.steps };
    // After a resume, the outer frame's own times cover only the last stretch.
    if let [whole] = frames.as_mut_slice()
        && whole.kind == "FLOW_STEP"
    {
        whole.started_at = trace.started_at.or(whole.started_at);
        if trace.ended_at.is_some() || !run.is_finished() {
            (whole.ended_at, whole.duration) = (trace.ended_at, None);
        }
    }
    let mut steps = Steps { all: Vec::new(), ids: HashSet::new(), run };
    frames.into_iter().for_each(|frame| steps.add(frame, None));
    steps.all
}

impl Steps {
    fn add(&mut self, mut frame: Frame, parent_id: Option<String>) {
        let mut id = frame.id.clone();
        while id.is_empty() || !self.ids.insert(id.clone()) {
            id = format!("{id}#{}", self.all.len());
        }
        let inner = std::mem::take(&mut frame.steps);
        self.all.push(Step { id: id.clone(), parent_id, ..step(frame, self.run) });
        inner.into_iter().for_each(|frame| self.add(frame, Some(id.clone())));
    }
}

fn step(frame: Frame, run: Status) -> Step {
    let lasted = frame.duration.and_then(|millis| TimeDelta::try_milliseconds(millis as i64));
    let is_open = frame.duration.is_some_and(|millis| millis < 0.0);
    let ended_at = frame.ended_at.or_else(|| Some(frame.started_at?.plus(lasted?))).filter(|_| !is_open);
    let has_ended = !is_open && (ended_at.is_some() || lasted.is_some());
    let status = match frame.status.as_deref() {
        Some("ERROR" | "FAILED") => Status::Failed,
        Some("CANCELLED") => Status::Cancelled,
        Some("SUCCESS") if !is_open => Status::Completed,
        Some(word) if word != "SUCCESS" => Status::Unknown,
        _ if has_ended || (run == Status::Completed && !is_open) => Status::Completed,
        _ if run.is_finished() && run != Status::Cancelled => Status::Incomplete,
        _ => run,
    };
    let kind = match frame.kind.as_str() {
        "FLOW_STEP" | "AGENT_STEP" => StepKind::Agent,
        "LLM_STEP" | "SUMMARIZATION" => StepKind::Model,
        "TOOL" => StepKind::Tool,
        "JUDGE" => StepKind::Guardrail,
        "HITL" => StepKind::Human,
        _ => StepKind::Other,
    };
    let mut attributes = object([("type", json!(frame.kind)), ("status", json!(frame.status))]);
    attributes.extend(frame.rest);
    let mut step = Step {
        kind,
        name: frame.name.unwrap_or(frame.kind),
        status,
        started_at: frame.started_at,
        ended_at,
        error: frame.error,
        output: frame.result,
        attributes,
        ..Step::default()
    };
    type Reader = fn(&mut Step, &mut Fields);
    let parts: [(Option<Fields>, Reader); 3] = [(frame.model, model), (frame.tool, tool), (frame.gate, gate)];
    for (fields, read) in parts {
        let Some(mut fields) = fields else { continue };
        read(&mut step, &mut fields);
        for (key, value) in fields.rest() {
            insert_beside(&mut step.attributes, &key, value);
        }
    }
    step
}

fn model(step: &mut Step, call: &mut Fields) {
    (step.provider, step.model, step.cost) = (call.text("providerId"), call.text("model"), call.number("totalCost"));
    [step.input_tokens, step.output_tokens, step.cached_tokens] =
        ["inputTokens", "outputTokens", "cachedTokens"].map(|key| call.count(key));
    let instruction = |record: Value| json!({"role": "system", "content": record.get("content").unwrap_or(&record)});
    let mut messages: Vec<_> = call.list("systemInstructions").into_iter().map(instruction).collect();
    messages.extend(call.list::<Value>("llmMessages"));
    step.input = (!messages.is_empty()).then(|| json!({"messages": messages}));

    let blocks: Vec<Value> = call.list("reasoningBlocks");
    let thoughts: Vec<_> = blocks.iter().filter_map(|block| block["content"].as_str()).collect();
    if !thoughts.is_empty() {
        let content = step.output.take();
        step.output = Some(json!({"role": "assistant", "reasoning": thoughts.join("\n\n"), "content": content}));
    }
}

fn tool(step: &mut Step, call: &mut Fields) {
    let mut tool = call.object("tool").unwrap_or_default();
    if let Some(id) = tool.text("id") {
        // The spelling of an approval's tool.
        let key = tool.text("integrationId").map_or(id.clone(), |integration| format!("{integration}.{id}"));
        step.attributes.insert("displayName".to_owned(), std::mem::replace(&mut step.name, key).into());
    }
    step.input = call.value("parameters");
    if let Some(delivery) = call.value("resultDelivery") {
        step.warning = (delivery["offloaded"] == true || delivery["projected"] == true).then(|| CUT.to_owned());
        step.attributes.insert("resultDelivery".to_owned(), delivery);
    }
    // A spawn's result names its children, alone or under `results`.
    let Some(result) = &step.output else { return };
    let results = result["results"].as_array().map_or(std::slice::from_ref(result), Vec::as_slice);
    let mut children: BTreeSet<_> = results.iter().filter_map(|one| one["execution_record_id"].as_str()).collect();
    if let Some(first) = children.pop_first() {
        step.kind = StepKind::Delegation;
        step.child_execution_id = children.is_empty().then(|| first.to_owned());
    }
}

fn gate(step: &mut Step, gate: &mut Fields) {
    step.input = gate.value("proposedParameters").or(step.input.take());
    let answer = object(["decision", "responseText", "respondedBy"].map(|key| (key, json!(gate.word(key)))));
    match &step.output {
        None if !answer.is_empty() => step.output = Some(answer.into()),
        _ => step.attributes.extend(answer),
    }
}
