//! What led to a request: who said what before its call, and where each of the call's values first appeared.
//!
//! It reads marked text, so a masked value is followed by its fingerprint and nothing is unsealed.

mod matching;
mod reading;
mod timeline;

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use self::matching::{Needle, each_leaf};
use self::reading::Reading;
use crate::request::Call;
use crate::{Execution, ExecutionId, Step, Timestamp, marked, pointer, words};

const MOST_VALUES: usize = 100;
const VALUE_CHARS: usize = 80;

words! {
    /// Whose words a value stands in.
    Speaker {
        Person = "person",
        /// The system prompt, or what a platform writes in a person's place.
        System = "system",
        /// A tool's result.
        Tool = "tool",
        Model = "model",
        /// The arguments of an earlier call.
        Call = "call",
        /// Data that the run was started with.
        Input = "input",
        /// What some other step was given or returned.
        Step = "step",
        /// A choice or a default in the called tool's own schema.
        Schema = "schema",
    }
}

words! {
    /// Why the record may lack the place that a value came from. The weightiest comes first.
    RecordGap {
        /// The request names no run.
        NoRun = "no_run",
        NotArrived = "not_arrived",
        /// A gate sees only tool calls.
        Gate = "gate",
        /// Steps are missing or damaged.
        Partial = "partial",
        TooLong = "too_long",
        /// Its sender left out messages or results.
        NoContent = "no_content",
        /// A person attached a picture or a file.
        Attachment = "attachment",
        /// A message or a result is masked as a whole.
        Masked = "masked",
    }
}

words! {
    ValueFinding {
        Found = "found",
        Nowhere = "nowhere",
        /// Not in what could be read.
        Unknown = "unknown",
        /// Its mask would not be recognised everywhere.
        Masked = "masked",
        /// `true`, `false`, `null` or an empty text.
        Plain = "plain",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Appearance {
    pub speaker: Speaker,
    /// Of the tool or the step.
    pub name: Option<String>,
    pub execution_id: Option<ExecutionId>,
    pub step_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TracedValue {
    /// Which call, from 0.
    pub call: u32,
    /// A JSON Pointer into its arguments.
    pub path: String,
    /// Its start.
    pub value: String,
    pub finding: ValueFinding,
    pub first: Option<Appearance>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Quote {
    pub text: String,
    pub place: Appearance,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolResult {
    pub result: Value,
    pub is_error: bool,
    pub place: Appearance,
}

pub struct ReadStep {
    pub step: Step,
    /// Its own index in the run's tree, and those of its descendants.
    pub inside: Range<usize>,
    pub is_root: bool,
}

/// One run of a conversation, with the steps that were read, in tree order.
pub struct Turn {
    pub id: ExecutionId,
    /// A trace's is without what it borrows from its steps.
    pub head: Execution,
    pub steps: Vec<ReadStep>,
    /// Steps are yet to arrive, as a trace's root is for as long as its agent waits.
    pub awaits_steps: bool,
}

impl Turn {
    /// `None` if the run began after it, which says that its clock is ahead.
    pub fn own_time(&self, moment: Timestamp) -> Option<Timestamp> {
        self.head.started_at.is_none_or(|start| start <= moment).then_some(moment)
    }
}

pub struct Asking<'a> {
    pub calls: &'a [Call],
    pub asked_at: Timestamp,
    pub is_open: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Provenance {
    /// What the person wrote last, oldest first.
    pub asked: Vec<Quote>,
    pub last_words: Option<Quote>,
    /// Oldest first.
    pub results: Vec<ToolResult>,
    pub values: Vec<TracedValue>,
    /// How many more values the calls have.
    pub untraced: u32,
    pub gap: Option<RecordGap>,
    pub has_system_prompt: bool,
}

/// A value that is being looked for.
struct Sought {
    traced: TracedValue,
    needle: Option<Needle>,
}

impl Sought {
    fn of(call: u32, path: &[String], value: &Value) -> Self {
        let masks: Vec<_> = value.as_str().into_iter().flat_map(marked::masks).collect();
        let needle = Needle::of(value).filter(|_| masks.iter().all(|mask| !mask.fingerprint.is_empty()));
        // No detector knows such a value, so in another place it may stand in clear.
        let is_elusive = masks.iter().any(|mask| !mask.is_sealed() || mask.kind == marked::PLAIN_KIND);
        let finding = match needle {
            _ if is_elusive => ValueFinding::Masked,
            Some(_) => ValueFinding::Nowhere,
            None => ValueFinding::Plain,
        };
        let value = value.as_str().map_or_else(|| value.to_string(), |text| marked::start(text, VALUE_CHARS));
        Self { traced: TracedValue { call, path: pointer(path), value, finding, first: None }, needle }
    }
}

/// `turns` are oldest first, and the last is the run that asks. `gap` is what their reader knows them to lack.
pub fn trace(asking: &Asking, turns: &[Turn], gap: Option<RecordGap>) -> Provenance {
    let (mut sought, mut untraced) = (Vec::new(), 0);
    for (call, index) in asking.calls.iter().zip(0..) {
        each_leaf(&call.arguments, &mut Vec::new(), &mut |path, value| match sought.len() < MOST_VALUES {
            true => sought.push(Sought::of(index, path, value)),
            false => untraced += 1,
        });
    }
    let mut reading = Reading::new(sought, gap);
    if let Some((own, earlier)) = turns.split_last() {
        earlier.iter().for_each(|turn| reading.earlier_turn(turn));
        reading.own_turn(own, asking);
    }
    Provenance { untraced, ..reading.finish(asking.calls) }
}
