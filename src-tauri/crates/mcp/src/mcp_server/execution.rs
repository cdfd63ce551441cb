//! `get_execution`: one run in outline, a page of its trace, one step, or one value whole.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use watchdesk_console::view::{CallView, RequestView};
use watchdesk_console::{Console, Error, Result, StoredRun};
use watchdesk_model::folded;
use watchdesk_model::tree::{Node, Tree};
use watchdesk_model::{ExecutionId, Status, StepKind, marked};

use super::plain::{fields, json_of, withhold_suggestions};
use super::size::{ANSWER, Room, fit, size, start};
use super::tools::Reading;

/// The rest of a first answer is for the trace.
const OUTLINE: usize = ANSWER / 2;
const STEP_IN_TRACE: usize = 1800;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetExecution {
    /// Watchdesk's id or, if only one execution has it, the source's.
    id: String,
    /// Gives only the trace, from this step on: the last answer's `trace.next_offset`, or a `trace_offset`.
    trace_offset: Option<usize>,
    /// Gives only this step, with its attributes and much more of its input and output.
    step_id: Option<String>,
    /// Gives only the value at this JSON Pointer, whole and as text: into the step with `step_id`, and otherwise into
    /// the execution. Such as `/output` or `/input/messages/3`.
    path: Option<String>,
    /// With `path`, for a long value: the last answer's `next_text_offset`.
    text_offset: Option<usize>,
}

impl Reading for GetExecution {
    const NAME: &str = "get_execution";
    const TITLE: &str = "Read an execution";
    const DESCRIPTION: &str = "One run: its status, timing, error, conclusion, input and output, people's notes, what it waits on \
        (waiting_on, open_requests, waits_for), its routing_timeline of agents, transfers and delegations, its \
        failed_step (the one that ended it), all failed_steps (also those that it recovered from), the child_warnings \
        of the runs below it, the masked values observed in its model calls' input with any leaks among them, and the \
        start of its trace in tree order. Answers are bounded in size. Read on in the \
        trace with trace_offset. Where an object has `cut`, the fields that it lists were shortened: pass one as path, \
        with step_id for a step, to read it whole.";

    fn read(self, console: &Console) -> Result<Value> {
        let Self { id, trace_offset, step_id, path, text_offset } = self;
        let id = console.browse.resolve(id.trim())?;
        // Models often fill in every argument, with an empty text or a zero for those that they do not need.
        let [step_id, path] = [step_id, path].map(|text| text.filter(|text| !text.is_empty()));
        let [trace_offset, text_offset] = [trace_offset, text_offset].map(Option::unwrap_or_default);
        let subject = || match &step_id {
            Some(step_id) => console.browse.read_run(&id, |run| step(run, named(run.tree(), step_id)?)),
            None => outline(console, &id),
        };
        match (&path, &step_id, trace_offset, text_offset) {
            (None, _, _, 1..) => Err(Error::Invalid("text_offset needs a path".to_owned())),
            (Some(path), _, 0, _) => excerpt(&subject()?.into(), path, text_offset),
            (None, Some(_), 0, _) => Ok(json!({"id": id, "step": fit(subject()?, ANSWER)})),
            (None, None, 0, _) => {
                let mut answer = fit(subject()?, OUTLINE);
                answer["trace"] =
                    console.browse.read_run(&id, |run| trace(run, 0, ANSWER.saturating_sub(size(&answer))))?;
                Ok(answer)
            }
            (None, None, from, _) => {
                Ok(json!({"id": id, "trace": console.browse.read_run(&id, |run| trace(run, from, ANSWER))?}))
            }
            _ => Err(Error::Invalid("trace_offset goes with neither step_id nor path".to_owned())),
        }
    }
}

/// All but the steps, not yet shortened.
fn outline(console: &Console, id: &ExecutionId) -> Result<Map<String, Value>> {
    let view = console.browse.execution(id)?;
    let unsettled = console.inbox.requests_of(id)?.into_iter().filter(|row| !row.state.is_settled());
    let requests = unsettled.map(|row| Ok(request(&console.inbox.request(&row.id)?))).collect::<Result<Value>>()?;
    let mut all = fields(&view.summary);
    console.browse.read_run(id, |run| {
        let mut head = run.head()?;
        folded::into_text(head.input.iter_mut().chain(&mut head.output).chain(head.details.values_mut()));
        for (key, value) in fields(&head) {
            // The summary has only the start of these.
            if !all.contains_key(&key) || ["agent", "agent_type", "subject"].contains(&key.as_str()) {
                all.insert(key, value);
            }
        }
        all.extend(fields(&json!({
            "error": view.error,
            "exception": view.exception,
            "waits_for": view.waits_for,
            "routing_timeline": routing(run.tree()),
            "failed_step": view.failed_step,
            "failed_steps": failures(run.tree(), view.failed_step.as_ref().map(|step| step.id.as_str())),
        })));
        Ok(())
    })?;
    all.extend(fields(&view.child_warnings.fields()));
    all.extend(fields(&view.observed.fields()));
    all.insert("open_requests".to_owned(), requests);
    for key in ["waiting_on", "open_requests", "details"] {
        all.get_mut(key).into_iter().for_each(withhold_suggestions);
    }
    Ok(all)
}

/// What is asked, without the id and the digest that a decision carries.
fn request(RequestView { row, message, value, calls, schema, url, .. }: &RequestView) -> Value {
    let call = |call: &CallView| json!({"tool": call.tool, "risk": call.risk, "arguments": json_of(&call.arguments)});
    let request = json!({
        "kind": row.kind, "state": row.state, "asked_at": row.asked_at, "expires_at": row.expires_at,
        "message": message, "value": value.as_ref().map(json_of), "schema": schema.as_ref().map(json_of), "url": url,
        "calls": (!calls.is_empty()).then(|| calls.iter().map(call).collect::<Value>()),
    });
    fields(&request).into()
}

/// Which agent had the work when. In order of time if every event has one, and otherwise of the tree.
fn routing(tree: &Tree) -> Value {
    // For each node, the nearest agent above it. A parent comes before its children.
    let mut holders: Vec<Option<&str>> = Vec::with_capacity(tree.nodes.len());
    let mut events = Vec::new();
    for (index, Node { step, parent, .. }) in tree.nodes.iter().enumerate() {
        let within = parent.and_then(|parent| holders[parent]);
        holders.push(if step.kind == StepKind::Agent { Some(&step.name) } else { within });
        if matches!(step.kind, StepKind::Agent | StepKind::Transfer | StepKind::Delegation) {
            events.push((index, step, within));
        }
    }
    if events.iter().all(|(_, step, _)| step.started_at.is_some()) {
        events.sort_by_key(|(_, step, _)| step.started_at);
    }
    let events = events.into_iter().map(|(index, step, within)| {
        json!({
            "at": step.started_at, "kind": step.kind, "name": step.name, "within": within, "status": step.status,
            "child_execution_id": step.child_execution_id, "step_id": step.id, "trace_offset": index,
        })
    });
    events.collect()
}

/// The one that ended the run comes first, so that shortening never drops it.
fn failures(tree: &Tree, blamed: Option<&str>) -> Value {
    let blamed = blamed.and_then(|id| tree.position(id));
    let failed = tree.innermost(|step| step.status == Status::Failed).into_iter().map(|(index, _)| index);
    let entry = |index: usize| {
        let step = &tree.nodes[index].step;
        json!({"step_id": step.id, "name": step.name, "error": step.error, "trace_offset": index})
    };
    blamed.into_iter().chain(failed.filter(|index| Some(*index) != blamed)).map(entry).collect()
}

/// By its id as answers show it, which is a label if the id is masked.
fn named<'a>(tree: &'a Tree, step_id: &str) -> Result<&'a Node> {
    let found = tree.nodes.iter().find(|node| marked::render(&node.step.id) == step_id);
    found.ok_or_else(|| Error::NotFound(format!("this execution has no step with the id `{step_id}`")))
}

fn step(run: &StoredRun, node: &Node) -> Result<Map<String, Value>> {
    let mut step = run.step(&node.step.id)?;
    folded::into_text(step.input.iter_mut().chain(&mut step.output).chain(step.attributes.values_mut()));
    let mut all = fields(&step);
    all.shift_insert(1, "depth".to_owned(), node.depth.into());
    all.extend(node.detached.map(|why| ("detached".to_owned(), why.to_string().into())));
    if node.step.kind == StepKind::Human {
        all.values_mut().for_each(withhold_suggestions);
    }
    Ok(all)
}

fn trace(run: &StoredRun, offset: usize, room: usize) -> Result<Value> {
    let nodes = &run.tree().nodes;
    if offset > 0 && offset >= nodes.len() {
        return Err(Error::Invalid(format!("trace_offset is past the end: the trace has {} steps", nodes.len())));
    }
    let (mut room, mut steps) = (Room::new(room), Vec::new());
    for node in &nodes[offset..] {
        let mut all = step(run, node)?;
        all.retain(|key, _| !["attributes", "classifications", "span"].contains(&key.as_str()));
        let step = fit(all, STEP_IN_TRACE);
        if !room.takes(&step) {
            break;
        }
        steps.push(step);
    }
    let next = Some(offset + steps.len()).filter(|next| *next < nodes.len());
    Ok(json!({"total": nodes.len(), "offset": offset, "next_offset": next, "steps": steps}))
}

/// A string is given as it is, and any other value as its JSON. Offsets count characters.
fn excerpt(subject: &Value, path: &str, offset: usize) -> Result<Value> {
    let value = subject.pointer(&format!("/{}", path.strip_prefix('/').unwrap_or(path))).ok_or_else(|| {
        let keys = subject.as_object().into_iter().flat_map(Map::keys).map(|key| format!("/{key}"));
        Error::NotFound(format!("nothing is at this path; paths start with {}", keys.collect::<Vec<_>>().join(", ")))
    })?;
    let whole = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let length = whole.chars().count();
    if offset > length {
        return Err(Error::Invalid(format!("text_offset is past the end: the text has {length} characters")));
    }
    let text = start(&whole[whole.char_indices().nth(offset).map_or(whole.len(), |(at, _)| at)..], ANSWER);
    let next = Some(offset + text.chars().count()).filter(|next| *next < length);
    let format = if value.is_string() { "text" } else { "json" };
    Ok(json!({"format": format, "length": length, "text_offset": offset, "next_text_offset": next, "text": text}))
}
