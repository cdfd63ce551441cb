//! The settings that a resume repeats, since a run inherits none from the run before it.
//!
//! The graph decides anew whether to ask. Under other settings it may not, and then a rejected call runs.

use serde_json::{Map, Value, json};
use watchdesk_model::request::{Decision, Verdict};

use super::resume::{AFTER_RUN, DECISION_ID};
use super::wire::{Run, Snapshot};

type Fields = Map<String, Value>;

const UNREADABLE: &str = "The server does not give the settings of the run that stopped here, and without them the \
    agent could act otherwise than shown. Answer it with the agent's own client.";
const TORN: &str = "Another client resumed this run without its first settings. With them the agent might skip this \
    review, and without them a call might act otherwise than it was meant to. Approve or reject all of it as it is.";

/// Where a run began. Sent again, these fork the thread there.
const POSITION: [&str; 4] = ["checkpoint_id", "checkpoint_ns", "checkpoint_map", "thread_ts"];
/// What the server notes about each run, in its `configurable` and its metadata.
const SERVERS_KEYS: [&str; 7] =
    ["run_id", "graph_id", "assistant_id", "cron_id", "created_by", "run_attempt", "user-agent"];
const SERVERS_PREFIXES: [&str; 3] = ["__", "langgraph_", "langsmith-"];
/// Only the Python server adds these. It also copies `context` and `configurable` to each other, and takes only one.
const PYTHON_MARKS: [&str; 2] = ["langgraph_request_id", "__after_seconds__"];

/// The fields to add to a resume. Another client may have resumed the turn and left settings out. A plain yes gets them
/// back. Whatever may be a no is heard only if the graph asks again, which is sure only under the settings it asked with.
pub fn for_decision(snapshot: &Snapshot, decision: &Decision) -> Result<Fields, String> {
    let (whole_turn, as_asked) = (of(snapshot, false)?, of(snapshot, true)?);
    let steering = |run: &Fields| json!([run.get("config").map(|config| &config["configurable"]), run.get("context")]);
    match decision {
        Decision::Accept => Ok(whole_turn),
        Decision::Verdicts(all) if all.iter().all(|one| *one == Verdict::Approve) => Ok(whole_turn),
        Decision::Verdicts(all)
            if all.iter().any(Verdict::lets_run) && steering(&whole_turn) != steering(&as_asked) =>
        {
            Err(TORN.to_owned())
        }
        _ => Ok(as_asked),
    }
}

/// With `exactly`, they are those of the run that asked, and of no run before it.
fn of(snapshot: &Snapshot, exactly: bool) -> Result<Fields, String> {
    let mut runs = turn(snapshot).ok_or(UNREADABLE)?;
    if let Some(asked) = runs.iter().find(|run| exactly && run.status == "success") {
        runs = vec![*asked];
    }
    let mut body = Fields::new();
    let [mut config, mut configurable, mut metadata] = [(); 3].map(|()| Fields::new());
    let mut context = Value::Null;
    for run in runs.iter().rev() {
        let arguments = &run.kwargs;
        config.extend(arguments.config.clone().ok_or(UNREADABLE)?);
        configurable.extend(fields(config.shift_remove("configurable")));
        metadata.extend(fields(config.shift_remove("metadata")).chain(fields(Some(run.metadata.clone()))));
        match (&mut context, &arguments.context) {
            (Value::Object(earlier), Some(Value::Object(later))) => earlier.extend(later.clone()),
            (_, Some(later)) => context = later.clone(),
            (_, None) => {}
        }
        let others = [
            ("assistant_id", run.assistant_id.clone().map(Value::from)),
            ("interrupt_before", arguments.interrupt_before.clone()),
            ("interrupt_after", arguments.interrupt_after.clone()),
            ("durability", arguments.durability.clone()),
        ];
        body.extend(others.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
    }

    let (configurable, context) = match PYTHON_MARKS.iter().any(|mark| configurable.contains_key(*mark)) {
        true => for_python(configurable, fields(Some(context)).collect()),
        false => (for_javascript(configurable, &snapshot.unstarted), context),
    };
    metadata.retain(|key, _| is_callers(key) && ![DECISION_ID, AFTER_RUN].contains(&key.as_str()));
    config.extend(given("configurable", configurable.into()));
    body.extend([given("config", config.into()), given("context", context)].into_iter().flatten());
    body.extend(given("metadata", metadata.into()));
    Ok(body)
}

/// The runs that brought the thread here from its last input or fork, newest first. `None` if some are missing.
fn turn(snapshot: &Snapshot) -> Option<Vec<&Run>> {
    let state = snapshot.state.as_ref()?;
    let writer = match &state.metadata.run_id {
        Some(id) => snapshot.runs.iter().position(|run| run.run_id == *id)?,
        // A state that was only ever written by hand has no settings to lose.
        None if snapshot.runs.is_empty() => return state.is_from("update").then(Vec::new),
        None => 0,
    };
    // A later run that was cancelled, or whose input left no checkpoint, has not got as far as the thread's work.
    let later = snapshot.runs[..writer].iter().filter(|run| run.status != "interrupted" && run.kwargs.input.is_none());
    let runs: Vec<_> = later.chain(&snapshot.runs[writer..]).collect();
    Some(runs.split_inclusive(|run| stands_alone(run)).next()?.to_vec())
}

/// Whether the runs before this one add nothing to its settings.
fn stands_alone(run: &Run) -> bool {
    let forks = run.kwargs.command["resume"].is_null() && !run.configurable()["checkpoint_id"].is_null();
    run.kwargs.input.is_some() || forks || run.metadata[DECISION_ID].is_string()
}

/// Gives the settings in the form that the caller chose: from a `context`, the server drops all that is outside the
/// graph's context schema, and from a `configurable` nothing.
fn for_python(mut configurable: Fields, mut context: Fields) -> (Fields, Value) {
    context.retain(|key, _| !is_position(key));
    let was_filtered = context.keys().any(|key| !configurable.contains_key(key));
    let came_as_context = was_filtered || configurable.contains_key("__context_provided__");
    configurable.retain(|key, value| is_setting(key, value));
    configurable.extend(context);
    if came_as_context { (Fields::new(), configurable.into()) } else { (configurable, Value::Null) }
}

/// This server keeps every run's `configurable` on the thread, and adds it to the next. Only a null takes a key back.
fn for_javascript(mut configurable: Fields, unstarted: &[Run]) -> Fields {
    for (key, value) in unstarted.iter().flat_map(|run| fields(Some(run.configurable().clone()))) {
        if is_setting(&key, &value) || POSITION.contains(&key.as_str()) {
            configurable.entry(key).or_insert(Value::Null);
        }
    }
    let forks = POSITION.iter().filter(|key| configurable.contains_key(**key));
    let taken_back: Vec<_> = forks.map(|key| ((*key).to_owned(), Value::Null)).collect();
    configurable.retain(|key, value| is_setting(key, value));
    configurable.extend(taken_back);
    configurable
}

fn is_position(key: &str) -> bool {
    key == "thread_id" || POSITION.contains(&key)
}

fn is_callers(key: &str) -> bool {
    !(is_position(key) || SERVERS_KEYS.contains(&key) || SERVERS_PREFIXES.iter().any(|start| key.starts_with(start)))
}

/// A server without accounts gives every run a blank `user_id`.
fn is_setting(key: &str, value: &Value) -> bool {
    is_callers(key) && !(key == "user_id" && (value.is_null() || value == ""))
}

fn fields(value: Option<Value>) -> impl Iterator<Item = (String, Value)> {
    match value {
        Some(Value::Object(fields)) => fields.into_iter(),
        _ => Fields::new().into_iter(),
    }
}

fn given(key: &str, value: Value) -> Option<(String, Value)> {
    (!value.is_null() && value.as_object().is_none_or(|fields| !fields.is_empty())).then(|| (key.to_owned(), value))
}
