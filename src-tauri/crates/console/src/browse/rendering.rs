//! One execution with each mask as its label, written a step at a time.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::{Map, Value};
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::folded::Unfolding;
use watchdesk_model::tree::Node;
use watchdesk_model::{Execution, ExecutionId, FORMAT, Protected, Step, Summary, marked, pointer};
use watchdesk_store::{Error as StoreError, Reader};

use super::rows::object;
use super::{Opened, load_step};
use crate::{Error, Result};

/// The list of masks follows the steps. Past this many, their steps are read a second time.
const MOST_HELD: usize = 50_000;

/// An execution in plain text.
pub struct Rendered {
    pub summary: Summary,
    /// Its `steps`, and their share of `protected`, are there only if it was asked for whole.
    pub execution: Execution,
    run: Arc<Opened>,
}

/// What is written of an execution.
pub enum Layout {
    /// The own format.
    Document,
    /// The same, which fails for a damaged execution.
    WholeDocument,
    /// The summary, the format's other fields and then these: what `show --json` prints.
    Shown(Map<String, Value>),
}

/// Writes the part's masks as labels, and lists where they were.
fn render(part: &mut impl Part, execution: &ExecutionId, step_id: Option<&str>) -> Vec<Protected> {
    let mut protected = Vec::new();
    part.visit(&mut |path: &[String], _: Role, text: &mut String| {
        if !text.contains(marked::OPEN) {
            return;
        }
        let mut seen = HashSet::new();
        protected.extend(marked::masks(text).filter(|mask| seen.insert(mask.clone())).map(|mask| Protected {
            id: mask.value_id(execution),
            step_id: step_id.map(|id| marked::render(id).into_owned()),
            path: marked::render(&pointer(path)).into_owned(),
            class: mask.class,
            fingerprint: Some(mask.short_fingerprint().to_owned()).filter(|digits| !digits.is_empty()),
            kind: mask.kind,
        }));
        *text = marked::render(text).into_owned();
    });
    protected
}

impl Rendered {
    /// Without its steps.
    pub(super) fn head(reader: &Reader, run: Arc<Opened>) -> Result<Self> {
        let mut execution = reader.head(&run)?;
        let summary = Summary { damaged: reader.is_damaged(&run.stored), ..run.stored.summary.clone().rendered() };
        let key_is_masked = execution.source.iter().chain([&execution.id]).any(|text| text.contains(marked::OPEN));
        // Whoever reads the export cannot vouch for any author.
        execution.notes.iter_mut().for_each(|note| note.imported = false);
        let protected = render(&mut execution, &summary.id, None);
        let is_senders_own = execution.is_trace() && summary.id != ExecutionId::of_trace(&execution.id);
        let watchdesk_id = (key_is_masked || is_senders_own).then(|| summary.id.to_string());
        let format = Some(FORMAT.to_owned());
        Ok(Self { summary, execution: Execution { format, watchdesk_id, protected, ..execution }, run })
    }

    /// With all its steps in memory.
    pub(super) fn whole(mut self, reader: &Reader) -> Result<Self> {
        for at in 0..self.nodes().len() {
            let (step, protected) = self.step(reader, &self.nodes()[at])?;
            self.execution.steps.push(step);
            self.execution.protected.extend(protected);
        }
        self.summary.damaged = reader.is_damaged(&self.run.stored);
        Ok(self)
    }

    /// Each step's place in the tree, in marked text.
    pub fn nodes(&self) -> &[Node] {
        &self.run.tree.nodes
    }

    fn step(&self, reader: &Reader, node: &Node) -> Result<(Step, Vec<Protected>)> {
        let mut step = load_step(reader, &self.run, &node.step.id)?;
        let protected = render(&mut step, &self.summary.id, Some(&node.step.id));
        Ok((step, protected))
    }

    /// [`Layout::Shown`] of one that is whole.
    pub fn json(&self) -> Result<Value> {
        let mut execution = self.execution.clone();
        let steps = std::mem::take(&mut execution.steps).into_iter().zip(self.nodes());
        let steps = steps.map(|(step, node)| shown_step(step, node)).collect::<Result<Value>>()?;
        let protected = serde_json::to_value(std::mem::take(&mut execution.protected)).map_err(output)?;
        let mut all = shown_head(&self.summary, execution)?;
        all.extend([("steps".to_owned(), steps), ("protected".to_owned(), protected)]);
        serde_json::to_value(Unfolding(&all.into())).map_err(output)
    }

    /// Writes a head, with its steps as they are read. After a failure, what was written is no whole JSON.
    pub(super) fn write<S>(mut self, reader: &Reader, layout: Layout, out: S) -> Result<()>
    where
        S: Serializer<Ok = (), Error = serde_json::Error>,
    {
        let mut head = std::mem::take(&mut self.execution);
        let (mut held, mut later) = (std::mem::take(&mut head.protected), Vec::new());
        let (is_shown, must_be_whole) = (matches!(layout, Layout::Shown(_)), matches!(layout, Layout::WholeDocument));
        // Any step that is read may be the first to show it.
        let check_damage = || match reader.is_damaged(&self.run.stored) {
            true if must_be_whole => Err(Error::Store(StoreError::DamagedRecord)),
            is_damaged => Ok(is_damaged),
        };
        check_damage()?;
        let mut fields = match layout {
            Layout::Document | Layout::WholeDocument => head_fields(head)?,
            Layout::Shown(more) => shown_head(&self.summary, head)?.into_iter().chain(more).collect(),
        };
        fields.shift_remove("damaged");
        let mut out = out.serialize_map(None).map_err(output)?;
        fields.iter().try_for_each(|(key, value)| out.serialize_entry(key, &Unfolding(value))).map_err(output)?;
        let steps = self.nodes().iter().map(|node| {
            let (step, protected) = self.step(reader, node)?;
            if held.len() < MOST_HELD {
                held.extend(protected);
            } else if !protected.is_empty() {
                later.push(node);
            }
            Ok((step, node))
        });
        if is_shown {
            list(
                &mut out,
                "steps",
                steps.map(|read: Result<_>| read.and_then(|(step, node)| shown_step(step, node)).map(Shown)),
            )?;
        } else if !self.nodes().is_empty() {
            list(&mut out, "steps", steps.map(|read| read.map(|(step, _)| step)))?;
        }
        if is_shown || !held.is_empty() {
            let again = later.into_iter().flat_map(|node| match self.step(reader, node) {
                Ok((_, protected)) => protected.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            });
            list(&mut out, "protected", held.into_iter().map(Ok).chain(again))?;
        }
        if let Some(is_damaged) = Some(check_damage()?).filter(|_| is_shown) {
            out.serialize_entry("damaged", &is_damaged).map_err(output)?;
        }
        out.end().map_err(output)
    }
}

fn output(error: serde_json::Error) -> Error {
    Error::Output(error.into())
}

struct Shown(Value);

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        Unfolding(&self.0).serialize(out)
    }
}

/// Writes an entry whose items are made one by one.
fn list<T: Serialize>(
    out: &mut impl SerializeMap<Error = serde_json::Error>,
    key: &str,
    items: impl Iterator<Item = Result<T>>,
) -> Result<()> {
    struct Once<I>(Cell<Option<I>>);
    impl<I: Iterator<Item: Serialize>> Serialize for Once<I> {
        fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
            out.collect_seq(self.0.take().into_iter().flatten())
        }
    }
    let mut failure = None;
    let items = items.map_while(|item| item.map_err(|error| failure = Some(error)).ok());
    out.serialize_entry(key, &Once(Cell::new(Some(items)))).map_err(output)?;
    failure.map_or(Ok(()), Err)
}

/// Payloads are moved over as they are, since converting them would parse their folds.
fn with_payloads(rest: &impl Serialize, payloads: [(&str, Option<Value>); 3]) -> Result<Map<String, Value>> {
    let mut fields = object(rest)?;
    fields.extend(payloads.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
    Ok(fields)
}

fn unless_empty(fields: &mut Map<String, Value>) -> Option<Value> {
    (!fields.is_empty()).then(|| std::mem::take(fields).into())
}

fn head_fields(mut head: Execution) -> Result<Map<String, Value>> {
    let payloads =
        [("input", head.input.take()), ("output", head.output.take()), ("details", unless_empty(&mut head.details))];
    with_payloads(&head, payloads)
}

fn shown_step(mut step: Step, node: &Node) -> Result<Value> {
    let [input, output] = [&mut step.input, &mut step.output].map(|payload| payload.take().or(Some(Value::Null)));
    let payloads = [("input", input), ("output", output), ("attributes", unless_empty(&mut step.attributes))];
    let mut fields = with_payloads(&step, payloads)?;
    fields.shift_insert(1, "depth".to_owned(), node.depth.into());
    fields.extend(node.detached.map(|why| ("detached".to_owned(), why.to_string().into())));
    fields.entry("parent_id").or_insert(Value::Null);
    Ok(fields.into())
}

fn shown_head(summary: &Summary, head: Execution) -> Result<Map<String, Value>> {
    let mut shown = object(summary)?;
    // The summary has only the start of these.
    let cut = ["agent", "agent_type", "subject", "error", "user_id", "revision", "environment", "tags"];
    for (key, value) in head_fields(head)? {
        if !shown.contains_key(&key) || cut.contains(&key.as_str()) {
            shown.insert(key, value);
        }
    }
    for key in ["input", "output", "conclusion"] {
        shown.entry(key).or_insert(Value::Null);
    }
    for key in ["diagnostics", "input_agent_visibility"] {
        shown.entry(key).or_insert(Value::Array(Vec::new()));
    }
    Ok(shown)
}
