//! The query language that the search box, the filter controls and the commands share.

mod complete;
mod edit;
mod parse;
mod spelling;
mod tokens;
mod values;

use chrono_tz::Tz;
use serde::Serialize;
use ts_rs::TS;

pub use self::complete::{Completion, complete};
pub use self::edit::{and, quoted, term, with_keyed_values, with_term, with_values};
pub use self::values::age;
use crate::problem::ProblemId;
use crate::words;
use crate::{Risk, Status, Timestamp, Visibility};

words! {
    Field {
        Status = "status",
        Source = "source",
        Agent = "agent",
        Type = "type",
        Trigger = "trigger",
        Model = "model",
        Tool = "tool",
        ToolError = "tool_error",
        Risk = "risk",
        Visibility = "visibility",
        Conversation = "conversation",
        User = "user",
        Tag = "tag",
        Label = "label",
        Meta = "meta",
        Score = "score",
        Environment = "environment",
        Revision = "revision",
        Target = "target",
        Automation = "automation",
        RunType = "run_type",
        Error = "error",
        FailedWith = "failed_with",
        Problem = "problem",
        Is = "is",
        Has = "has",
        Saw = "saw",
        Fingerprint = "fingerprint",
        Duration = "duration",
        WorkTime = "work_time",
        WaitTime = "wait_time",
        Tokens = "tokens",
        Cost = "cost",
        Since = "since",
        Until = "until",
    }
}

impl Field {
    /// The field whose filter control shows it: `is:degraded` is one of the status control's choices.
    fn control(self) -> Self {
        if self == Self::Is { Self::Status } else { self }
    }

    /// Whether it is written with a key, as in `meta.plan:pro`.
    pub fn has_key(self) -> bool {
        matches!(self, Self::Meta | Self::Score)
    }
}

words! {
    Has {
        Damage = "damage",
        Warning = "warning",
        Error = "error",
        Note = "note",
        Protected = "protected",
        Leak = "leak",
        ToolError = "tool_error",
        Loop = "loop",
    }
}

words! {
    Is {
        Degraded = "degraded",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

/// One test on an execution.
#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    Status(Status),
    Risk(Risk),
    /// `None` is written `visibility:none`.
    Visibility(Option<Visibility>),
    Has(Has),
    Degraded,
    Problem(ProblemId),
    /// A field that holds a name: source, agent, type, trigger, model, tool, conversation, user, tag,
    /// environment, revision, target, automation, run type, the cause of a failure or a kind that a model saw. An empty
    /// name stands for none.
    Named(Field, String),
    /// A key of the metadata with its value, or a score's name with its label. An empty value stands for none.
    Keyed(Field, String, String),
    /// The same with a number.
    KeyedMeasure(Field, String, Comparison, f64),
    /// Text inside the error of the run or of a step.
    Error(String),
    /// From 6 to 32 lower-case hex digits: the start of a masked value's fingerprint.
    Fingerprint(String),
    /// A time in milliseconds, tokens, or cost.
    Measure(Field, Comparison, f64),
    /// At or after.
    Since(Timestamp),
    /// At or before.
    Until(Timestamp),
    /// A bare word or a quoted phrase.
    Text(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    pub negated: bool,
    /// `None` for text.
    pub field: Option<Field>,
    /// The values as they were typed, without quotes.
    pub values: Vec<String>,
    /// One test per value. The term holds if any does.
    pub any: Vec<Test>,
}

impl Term {
    /// Whether it is what the filter control of `field` sets.
    pub fn chooses(&self, field: Field) -> bool {
        self.field == Some(field) && !self.negated
    }

    /// Its one test, if that is a time which every match lies after or before.
    pub fn bound(&self) -> Option<&Test> {
        match &self.any[..] {
            [test @ (Test::Since(_) | Test::Until(_))] if !self.negated => Some(test),
            _ => None,
        }
    }
}

/// Terms that must all hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    pub terms: Vec<Term>,
}

impl Query {
    /// The same query for another period.
    pub fn during(&self, since: Option<Timestamp>, until: Option<Timestamp>) -> Self {
        let bounds = [since.map(|at| (Field::Since, Test::Since(at))), until.map(|at| (Field::Until, Test::Until(at)))];
        let term = |(field, test)| Term { negated: false, field: Some(field), values: Vec::new(), any: vec![test] };
        let timeless = self.terms.iter().filter(|term| term.bound().is_none()).cloned();
        Self { terms: timeless.chain(bounds.into_iter().flatten().map(term)).collect() }
    }

    /// The earliest and the latest time that a match can have.
    pub fn period(&self) -> (Option<Timestamp>, Option<Timestamp>) {
        let bounds = || self.terms.iter().filter_map(Term::bound);
        let since = bounds().filter_map(|test| if let Test::Since(at) = test { Some(*at) } else { None }).max();
        (since, bounds().filter_map(|test| if let Test::Until(at) = test { Some(*at) } else { None }).min())
    }
}

/// What relative times and dates are read against.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    pub now: Timestamp,
    pub zone: Tz,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct QueryError {
    /// A whole sentence, with the position (counted from 1) and any suggestion.
    pub message: String,
    /// The fault's range, in characters counted from 0.
    pub start: u32,
    pub end: u32,
    /// What to put in that range instead.
    pub suggestion: Option<String>,
}
