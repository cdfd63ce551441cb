//! The inputs and outputs of a run's steps in the order of time, up to the call that a request is about.

use std::borrow::Cow;

use serde_json::Value;

use super::matching::{Number, each_leaf};
use super::{MOST_VALUES, ReadStep, Turn};
use crate::messages::{self, Content, Message};
use crate::request::Call;
use crate::{Step, StepKind, Timestamp, marked, tool_result};

/// A step begins with its input, and ends with its output.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub read: &'a ReadStep,
    pub is_end: bool,
}

impl<'a> Event<'a> {
    pub fn step(&self) -> &'a Step {
        &self.read.step
    }

    pub fn payload(&self) -> Option<&'a Value> {
        if self.is_end { self.step().output.as_ref() } else { self.step().input.as_ref() }
    }

    fn time(&self) -> Option<Timestamp> {
        let Step { started_at, ended_at, .. } = *self.step();
        if self.is_end { ended_at.max(started_at) } else { started_at }
    }

    fn is(&self, kind: StepKind, is_end: bool) -> bool {
        self.step().kind == kind && self.is_end == is_end
    }
}

pub fn is_tool(step: &Step) -> bool {
    matches!(step.kind, StepKind::Tool | StepKind::Transfer | StepKind::Delegation | StepKind::Retrieval)
}

/// By the tree alone where a step has no time.
pub fn events(turn: &Turn) -> Vec<Event<'_>> {
    let is_timed = turn.steps.iter().all(|read| read.step.started_at.is_some());
    let both = turn.steps.iter().flat_map(|read| [false, true].map(|is_end| Event { read, is_end }));
    let has_happened =
        |Event { read, is_end }: &Event| !is_end || read.step.ended_at.is_some() || !is_timed || read.inside.len() == 1;
    let mut events: Vec<_> = both.filter(has_happened).collect();
    events.sort_by_key(|event| {
        let inside = &event.read.inside;
        let place = if event.is_end { (inside.end - 1, inside.len()) } else { (inside.start, 0) };
        (event.time().filter(|_| is_timed), place)
    });
    events
}

/// How much of a request's call something has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    None,
    /// The arguments may have been edited, completed or not recorded.
    Name,
    Whole,
}

/// Every value with its place, so that neither the order of keys nor a number's spelling counts.
fn flat(arguments: &Value) -> Vec<(Vec<String>, String)> {
    let mut leaves = Vec::new();
    each_leaf(arguments, &mut Vec::new(), &mut |path, value| {
        let text = match value {
            Value::Number(number) => format!("{:?}", Number::of_json(number)),
            Value::String(text) => marked::render(text).into_owned(),
            other => other.to_string(),
        };
        leaves.push((path.to_vec(), text));
    });
    leaves.sort();
    leaves
}

/// A request's call, as it is compared with those of its run.
pub struct AskedCall {
    tool: String,
    arguments: Vec<(Vec<String>, String)>,
}

impl AskedCall {
    pub fn of(call: &Call) -> Self {
        Self { tool: marked::render(&call.tool).into_owned(), arguments: flat(&call.arguments) }
    }
}

fn likeness(calls: &[AskedCall], name: &str, arguments: Option<&Value>) -> Likeness {
    let named = calls.iter().filter(|call| call.tool == marked::render(name));
    let is_whole = |call: &AskedCall| arguments.is_some_and(|arguments| flat(arguments) == call.arguments);
    named.map(|call| if is_whole(call) { Likeness::Whole } else { Likeness::Name }).max().unwrap_or(Likeness::None)
}

pub fn likeness_of_part(calls: &[AskedCall], part: &Content) -> Likeness {
    match part {
        Content::ToolCall { name, arguments, .. } => likeness(calls, name, arguments.as_ref()),
        _ => Likeness::None,
    }
}

pub fn likeness_of_message(calls: &[AskedCall], message: &Message) -> Likeness {
    message.parts.iter().map(|part| likeness_of_part(calls, part)).max().unwrap_or(Likeness::None)
}

/// Whether a step that asks for consent quotes the call, in whichever form.
fn quotes(input: &Value, step: &Step, AskedCall { tool, arguments }: &AskedCall) -> bool {
    let given = flat(input);
    let is_given =
        |(path, text): &(Vec<String>, String)| given.iter().any(|one| one.1 == *text && one.0.ends_with(path));
    let names_it = step.kind == StepKind::Human || step.name.contains(tool) || given.iter().any(|one| one.1 == *tool);
    names_it && !arguments.is_empty() && arguments.iter().take(MOST_VALUES).all(is_given)
}

fn likeness_of_event(calls: &[AskedCall], event: &Event) -> Likeness {
    let (step, payload) = (event.step(), event.payload());
    match (step.kind, event.is_end) {
        (StepKind::Model, true) => {
            let said = payload.and_then(messages::read).unwrap_or_default();
            said.iter().map(|message| likeness_of_message(calls, message)).max().unwrap_or(Likeness::None)
        }
        (StepKind::Model | StepKind::Agent, _) | (_, true) => Likeness::None,
        _ if is_tool(step) => {
            let arguments: Option<Cow<Value>> = payload.map(tool_result::arguments);
            likeness(calls, &step.name, arguments.as_deref())
        }
        _ => {
            let data = payload.filter(|input| messages::read(input).is_none());
            let is_quoted = data.is_some_and(|input| calls.iter().any(|call| quotes(input, step, call)));
            if is_quoted { Likeness::Whole } else { Likeness::None }
        }
    }
}

/// The events that came before the request's call. A model's answer that makes the call is the last of them.
pub struct Before<'a> {
    pub events: Vec<Event<'a>>,
    pub ends_with_call: bool,
    /// The very call is recorded with its prompt, which is all that the model knew.
    pub has_prompt: bool,
    /// The run has steps that began later.
    pub went_on: bool,
}

/// The call is looked for in the run itself, since a sender's clock is not ours. Only without it does the time count.
pub fn before<'a>(turn: &'a Turn, calls: &[AskedCall], asked_at: Timestamp) -> Before<'a> {
    let mut events = events(turn);
    let asked_at = turn.own_time(asked_at);
    let is_later = |event: &Event| asked_at.zip(event.time()).is_some_and(|(asked, at)| at > asked);
    let alike: Vec<_> = events.iter().map(|event| likeness_of_event(calls, event)).collect();
    let had_ended = |step: &Step| {
        let has_ended = step.status.is_finished() || (step.output.is_some() && !step.status.is_parked());
        let is_paused = step.span.as_ref().is_some_and(|span| span.paused);
        has_ended && !is_paused && asked_at.zip(step.ended_at).is_none_or(|(asked, end)| end <= asked)
    };
    let last_turn = events.iter().rposition(|event| event.is(StepKind::Model, false) && !is_later(event));
    // Otherwise it is an earlier call of the same tool.
    let is_pending = |at: &usize| match events[*at].is_end {
        false => !had_ended(events[*at].step()),
        true => {
            let made = (at + 1..events.len()).find(|next| alike[*next] >= alike[*at] && is_tool(events[*next].step()));
            made.map_or(last_turn < Some(*at), |made| !had_ended(events[made].step()))
        }
    };
    let those = |likeness: Likeness| (0..events.len()).filter(|at| alike[*at] == likeness).collect::<Vec<_>>();
    let (whole, named) = (those(Likeness::Whole), those(Likeness::Name));
    let is_last_act = |at: &usize| {
        turn.head.status.is_finished() || !events[at + 1..].iter().any(|event| !event.is_end && !is_later(event))
    };
    let call = (whole.iter().copied().find(is_pending))
        .or_else(|| named.iter().copied().rfind(|at| is_pending(at) && !is_later(&events[*at])))
        .or_else(|| whole.last().copied().filter(is_last_act));

    let count = events.iter().filter(|event| !event.is_end).count();
    let proposal = call.and_then(|call| events[..=call].iter().rposition(|event| event.is(StepKind::Model, true)));
    let proposal = proposal
        .filter(|at| alike[*at] != Likeness::None && (Some(*at) == call || is_proposal(&events, &alike, *at, call)));
    match (proposal, call) {
        (Some(at), _) => events.truncate(at + 1),
        (None, Some(at)) => events.truncate(at),
        (None, None) => events.retain(|event| !is_later(event)),
    }
    let went_on = events.iter().filter(|event| !event.is_end).count() < count;
    let exact = proposal.filter(|at| alike[*at] == Likeness::Whole);
    let prompt = exact.and_then(|at| messages::read(events[at].step().input.as_ref()?));
    let has_prompt = prompt.is_some_and(|all| all.iter().any(|message| message.role == "user"));
    Before { events, ends_with_call: proposal.is_some(), has_prompt, went_on }
}

/// Whether the model's call at `at` is the one that `call` carries out, and not one that another step has.
fn is_proposal(events: &[Event], alike: &[Likeness], at: usize, call: Option<usize>) -> bool {
    let mut between = at + 1..call.unwrap_or(at);
    alike[at] == Likeness::Whole || !between.any(|step| alike[step] != Likeness::None && is_tool(events[step].step()))
}
