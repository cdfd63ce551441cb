//! Watchdesk's own format, read leniently.

mod record;
mod steps;

use serde::Deserialize;
use serde_json::{Map, Value};
use watchdesk_model::limits::STEPS;
use watchdesk_model::notes::{MOST_NOTES, Note};
use watchdesk_model::{
    Class, Diagnostic, Execution, FORMAT, Level, PathPattern, Protected, Score, Status, Word, folded,
};

pub use self::record::scalar;
use self::record::{Record, typed};
use self::steps::Steps;
use crate::documents::Refused;
use crate::packed::Packed;
use crate::rules::{self, Declared};

/// Reads one document.
pub fn read(fields: Map<String, Value>) -> Result<Execution, Refused> {
    Ok(read_as(fields, false)?.0)
}

/// Steps that are too heavy for one turn are packed, and the execution then has none.
pub(crate) fn read_packing(fields: Map<String, Value>) -> Result<(Execution, Packed), Refused> {
    read_as(fields, true)
}

fn read_as(fields: Map<String, Value>, may_pack: bool) -> Result<(Execution, Packed), Refused> {
    if fields.get("steps").is_some_and(|steps| folded::count(steps) > STEPS) {
        return Err(Refused::too_many_steps());
    }
    execution(Record::new(fields, "details", &["steps", "protected"])?, may_pack).map_err(Refused::because)
}

fn execution(mut record: Record, may_pack: bool) -> Result<(Execution, Packed), String> {
    let format = format(&mut record)?;
    let id = record.id("id")?.ok_or("`id` is missing: this is neither an execution nor a trace in a known format")?;
    let word = record.peek("status").and_then(scalar).filter(|word| !word.trim().is_empty());
    let word = word.ok_or_else(|| format!("`status` is missing or not a word; use one of {}", Status::choices()))?;
    let (status, mut source_status) = (status(&word), record.text("source_status"));
    if status.is_some() || source_status.is_none() {
        record.value("status");
        source_status = source_status.or(status.is_none().then_some(word));
    }
    let Declared { annotations, classes, warnings } = record.declared()?;
    let steps = Steps::read(record.list("steps")?, !classes.is_empty(), may_pack)?;
    let mut execution = Execution {
        format,
        id,
        id_kind: record.word("id_kind"),
        watchdesk_id: record.text("watchdesk_id"),
        source: record.text("source"),
        status: status.unwrap_or_default(),
        source_status,
        agent: record.text("agent"),
        agent_type: record.text("agent_type"),
        revision: record.text("revision"),
        activity: record.text("activity"),
        target: record.text("target").map(target),
        environment: record.text("environment"),
        trigger: record.text("trigger"),
        automation: record.text("automation"),
        subject: record.text("subject"),
        conversation_id: record.text("conversation_id").filter(|id| !id.is_empty()),
        user_id: record.text("user_id").filter(|id| !id.is_empty()),
        tags: record.fitting("tags", names).unwrap_or_default(),
        metadata: record.fitting("metadata", |value| value.is_object().then(|| value.clone())),
        scores: record.fitting("scores", scores).unwrap_or_default(),
        notes: record.fitting("notes", notes).unwrap_or_default(),
        parent_id: record.id("parent_id")?,
        root_id: record.id("root_id")?,
        run_type: record.text("run_type"),
        headless: record.flag("headless")?,
        run_tree: record.value("run_tree"),
        started_at: record.time("started_at")?,
        ended_at: record.time("ended_at")?,
        updated_at: record.time("updated_at")?,
        provider: record.text("provider"),
        requested_model: record.text("requested_model"),
        model: record.text("model"),
        input_tokens: record.count("input_tokens")?,
        output_tokens: record.count("output_tokens")?,
        cached_tokens: record.count("cached_tokens")?,
        cost: record.number("cost")?,
        error: record.error(),
        input: record.value("input"),
        output: record.value("output"),
        conclusion: record.text("conclusion"),
        diagnostics: diagnostics(&mut record),
        input_agent_visibility: annotations,
        memory: record.value("memory"),
        required_tools: record.fitting("required_tools", names).unwrap_or_default(),
        process: record.value("process"),
        files: record.value("files"),
        messages: record.value("messages"),
        inbound: record.value("inbound"),
        delivery_status: record.text("delivery_status"),
        waiting_on: record.value("waiting_on"),
        protected: record.fitting("protected", protected).unwrap_or_default(),
        classifications: Vec::new(),
        details: Map::new(),
        steps: Vec::new(),
    };
    let (details, moved) = record.rest("details");
    let followed = classes.into_iter().flat_map(|(path, class)| {
        let places = moved.places(path.0).into_iter().flat_map(|path| steps.places(path));
        places.map(move |path| (PathPattern(path), class))
    });
    execution.classifications = rules::classifications(followed.collect());
    let warning = |message| Diagnostic { level: Level::Warning, code: None, message, step_id: None };
    execution.diagnostics.extend(warnings.into_iter().map(warning));
    execution.details = details;
    let (steps, packed) = steps.finish();
    Ok((Execution { steps, ..execution }, packed))
}

fn format(record: &mut Record) -> Result<Option<String>, String> {
    let version = |value: &Value| Some(value.as_str()?.trim().to_lowercase().strip_prefix("watchdesk/")?.to_owned());
    match record.fitting("format", version).map(|version| version.parse::<u16>()) {
        None => Ok(None),
        Some(Ok(1)) => Ok(Some(FORMAT.to_owned())),
        Some(Ok(newer @ 2..)) => Err(format!("`format` watchdesk/{newer} is newer than {FORMAT}; update Watchdesk")),
        Some(_) => Err(format!("`format` must be {FORMAT}")),
    }
}

fn status(word: &str) -> Option<Status> {
    let word = typed(word);
    Status::parse(&word).or_else(|| word.eq_ignore_ascii_case("canceled").then_some(Status::Cancelled))
}

fn target(word: String) -> String {
    ["draft", "live"].into_iter().find(|known| word.trim().eq_ignore_ascii_case(known)).map_or(word, str::to_owned)
}

fn names(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Array(items) => items.iter().map(scalar).collect(),
        one => Some(vec![scalar(one)?]),
    }
}

/// Any other shape stays in `details`, where the paths that protect it still lead.
fn scores(value: &Value) -> Option<Vec<Score>> {
    let score = |item: &Value| Score::deserialize(item).ok().filter(|score| item.is_object() && score.is_whole());
    value.as_array()?.iter().map(score).collect()
}

/// Only as an export writes them. A sender's own `notes` stay in `details`.
fn notes(value: &Value) -> Option<Vec<Note>> {
    let note = |item: &Value| Note::deserialize(item).ok().filter(|note| item.is_object() && note.is_well_formed());
    value.as_array().filter(|items| (1..=MOST_NOTES).contains(&items.len()))?.iter().map(note).collect()
}

/// A list that says more than its diagnostics can hold is kept in `details` as well.
fn diagnostics(record: &mut Record) -> Vec<Diagnostic> {
    let items = match record.peek("diagnostics") {
        Some(Value::Array(items)) => items.as_slice(),
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    };
    let level = |value: &Value| value.as_str().and_then(Level::parse);
    let diagnostic = |item: &Value| {
        let code = scalar(&item["code"]);
        let message = scalar(item).or_else(|| scalar(&item["message"])).or_else(|| code.clone())?;
        let level = level(&item["level"]).unwrap_or(Level::Warning);
        Some(Diagnostic { level, code, message, step_id: scalar(&item["step_id"]) })
    };
    let is_held = |(key, value): (&String, &Value)| match key.as_str() {
        "level" => level(value).is_some(),
        "code" | "message" | "step_id" => !value.is_object() && !value.is_array(),
        _ => false,
    };
    let read: Vec<_> = items.iter().filter_map(diagnostic).collect();
    if read.len() == items.len() && items.iter().filter_map(Value::as_object).flatten().all(is_held) {
        record.value("diagnostics");
    }
    read
}

fn protected(value: &Value) -> Option<Vec<Protected>> {
    let place = |item: &Value| {
        Some(Protected {
            id: scalar(&item["id"]),
            step_id: scalar(&item["step_id"]),
            path: scalar(&item["path"])?,
            class: Class::parse(item["class"].as_str()?)?,
            kind: scalar(&item["kind"])?,
            fingerprint: scalar(&item["fingerprint"]),
        })
    };
    folded::entries(Some(value).filter(|list| folded::is_list(list))?).map(|(_, item)| place(&item)).collect()
}
