//! Reads a conversation's runs from their start, and notes who said what.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::matching::Haystack;
use super::timeline::{self, AskedCall, Event, Likeness, is_tool, likeness_of_message, likeness_of_part};
use super::{Appearance, Asking, Provenance, Quote, RecordGap, Sought, Speaker, ToolResult, Turn, ValueFinding};
use crate::marked::Piece;
use crate::messages::{self, Author, Content, DATA_ROLE, Message};
use crate::request::Call;
use crate::tool_result::{self, Returned};
use crate::{ExecutionId, Status, StepKind, marked};

const QUOTED_CHARS: usize = 2000;
const MOST_ASKED: usize = 3;
const MOST_RESULTS: usize = 3;

#[derive(Default)]
pub struct Reading {
    sought: Vec<Sought>,
    found: Provenance,
    /// Where the reading is.
    execution_id: Option<ExecutionId>,
    step_id: Option<String>,
    has_beginning: bool,
    /// These are about the present turn.
    has_acted: bool,
    has_asked: bool,
    has_own_results: bool,
    /// The instructions of its first model call. A call with others is a helper's, which gets its task from a model.
    instructions: Option<Option<Message>>,
    prompted: Option<Quote>,
}

/// The messages up to the request's call, of which the one that makes it keeps only its words. And whether it is there.
fn up_to_call(mut all: Vec<Message>, calls: &[AskedCall], is_over: bool) -> (Vec<Message>, bool) {
    let last = |likeness| all.iter().rposition(|message| likeness_of_message(calls, message) == likeness);
    let Some(at) = last(Likeness::Whole).or_else(|| last(Likeness::Name)) else { return (all, false) };
    let own = all[at].parts.iter().max_by_key(|part| likeness_of_part(calls, part));
    let own_id = own.and_then(|part| if let Content::ToolCall { id, .. } = part { id.as_ref() } else { None });
    let answers = |part: &Content| matches!(part, Content::ToolResult { id, .. } if id.as_ref().zip(own_id).is_none_or(|(id, own)| id == own));
    let went_on = |message: &Message| message.role == "assistant" || message.parts.iter().any(answers);
    if !is_over && (all[at].parts.iter().any(answers) || all[at + 1..].iter().any(went_on)) {
        return (all, false);
    }
    all.truncate(at + 1);
    all[at].parts.retain(|part| matches!(part, Content::Text(_) | Content::Reasoning(_)));
    (all, true)
}

fn speaker(message: &Message) -> Speaker {
    match message.role.as_str() {
        _ if message.author == Some(Author::Operator) => Speaker::Person,
        "user" if !message.from_platform => Speaker::Person,
        "user" | "system" => Speaker::System,
        "assistant" => Speaker::Model,
        DATA_ROLE => Speaker::Input,
        _ => Speaker::Step,
    }
}

fn is_masked_whole(payload: &Value) -> bool {
    let mut pieces = marked::pieces(payload.as_str().unwrap_or_default().trim());
    let hides_anything =
        |piece| matches!(piece, Piece::Mask(mask) if !mask.is_sealed() || mask.kind == marked::PLAIN_KIND);
    pieces.next().is_some_and(hides_anything) && pieces.next().is_none()
}

fn keep_last<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}

impl Reading {
    pub fn new(sought: Vec<Sought>, gap: Option<RecordGap>) -> Self {
        Self { sought, found: Provenance { gap, ..Provenance::default() }, ..Self::default() }
    }

    fn lacks(&mut self, gap: RecordGap) {
        self.found.gap = Some(self.found.gap.map_or(gap, |known| known.min(gap)));
    }

    fn place(&self, speaker: Speaker, name: Option<&str>) -> Appearance {
        let (execution_id, step_id) = (self.execution_id.clone(), self.step_id.clone());
        Appearance { speaker, name: name.map(marked::preview), execution_id, step_id }
    }

    fn quote(&self, speaker: Speaker, text: &str) -> Quote {
        Quote { text: marked::start(text, QUOTED_CHARS), place: self.place(speaker, None) }
    }

    /// A value that was first found in a run's own fields gets the first step in which the same speaker says it.
    fn hear(&mut self, speaker: Speaker, name: Option<&str>, payload: &Value) {
        self.has_beginning |= matches!(speaker, Speaker::Person | Speaker::System | Speaker::Input);
        self.found.has_system_prompt |= speaker == Speaker::System;
        if is_masked_whole(payload) {
            self.lacks(RecordGap::Masked);
        }
        let (place, mut haystack) = (self.place(speaker, name), None);
        for Sought { traced, needle } in &mut self.sought {
            let lacks_step = |first: &Appearance| *first == Appearance { step_id: None, ..place.clone() };
            if let Some(needle) = needle.as_ref().filter(|_| traced.first.as_ref().is_none_or(lacks_step))
                && haystack.get_or_insert_with(|| Haystack::of(payload)).holds(needle)
            {
                (traced.finding, traced.first) = (ValueFinding::Found, Some(place.clone()));
            }
        }
    }

    fn ask(&mut self, quote: Quote) {
        self.has_asked = true;
        let known = self.found.asked.iter().position(|old| old.text == quote.text);
        known.map(|at| self.found.asked.remove(at));
        keep_last(&mut self.found.asked, quote, MOST_ASKED);
    }

    /// A run's own steps know better than a history which results are the latest.
    fn result(&mut self, name: Option<&str>, result: &Value, has_failed: bool, is_own: bool) {
        let Returned { content, is_error } = Returned::of(result);
        self.hear(Speaker::Tool, name, &content);
        // An MCP result may hold more than its text.
        if let Some(structured) = result.get("structuredContent") {
            self.hear(Speaker::Tool, name, structured);
        }
        if is_own || !self.has_own_results {
            let place = self.place(Speaker::Tool, name);
            self.found.results.retain(|old| old.result != *content || (old.place.name != place.name && name.is_some()));
            let result = ToolResult { result: content.into_owned(), is_error: is_error || has_failed, place };
            keep_last(&mut self.found.results, result, MOST_RESULTS);
        }
        self.has_own_results |= is_own;
    }

    /// `is_new` for a model's answer. A history only repeats what was said.
    fn conversation(&mut self, all: &[Message], is_new: bool) {
        let mut tools = HashMap::new();
        for message in all.iter().filter(|message| !is_new || message.role != DATA_ROLE) {
            let speaker = speaker(message);
            for part in &message.parts {
                match part {
                    Content::Text(text) | Content::Reasoning(text) => self.hear(speaker, None, &text.as_str().into()),
                    Content::ToolCall { id, name, arguments } => {
                        tools.insert(id, name);
                        self.hear(Speaker::Model, None, arguments.as_ref().unwrap_or(&Value::Null));
                    }
                    Content::ToolResult { id, name, result, is_error } => {
                        let name = name.as_ref().or(tools.get(id).copied());
                        self.result(name.map(String::as_str), result, *is_error, false);
                    }
                    Content::Other(value) => {
                        self.hear(speaker, None, value);
                        if speaker == Speaker::Person {
                            self.lacks(RecordGap::Attachment);
                        }
                    }
                }
            }
            let thought = |part: &Content| if let Content::Reasoning(text) = part { Some(text.clone()) } else { None };
            let words = message.prose().or_else(|| message.parts.iter().find_map(thought));
            if let Some(words) = words.filter(|_| speaker == Speaker::Model) {
                self.say(&words, is_new);
            }
        }
    }

    fn say(&mut self, words: &str, is_new: bool) {
        let is_first_hand =
            |quote: &Quote| quote.place.step_id.is_some() && quote.place.execution_id == self.execution_id;
        if is_new || !(self.has_acted && self.found.last_words.as_ref().is_some_and(is_first_hand)) {
            self.found.last_words = Some(self.quote(Speaker::Model, words));
        }
    }

    /// What a run, or a turn within it, was started with.
    fn beginning(&mut self, input: &Value, calls: &[AskedCall]) {
        let asked = messages::request(input);
        match messages::read(input) {
            Some(all) => self.conversation(&up_to_call(all, calls, false).0, false),
            None => {
                asked.iter().for_each(|words| self.hear(Speaker::Person, None, &words.as_str().into()));
                self.hear(Speaker::Input, None, input);
            }
        }
        // One word may as well be an id that a function was called with.
        match asked {
            Some(words) if words.trim().contains(char::is_whitespace) => self.ask(self.quote(Speaker::Person, &words)),
            Some(word) => self.prompted = Some(self.quote(Speaker::Person, &word)),
            None => {}
        }
    }

    fn model_input(&mut self, input: &Value, calls: &[AskedCall]) {
        let all = messages::read(input);
        let instructions = all.iter().flatten().find(|message| message.role == "system").cloned();
        if *self.instructions.get_or_insert_with(|| instructions.clone()) == instructions
            && let Some(words) = messages::request(input)
            && self.prompted.as_ref().is_none_or(|known| known.text != marked::start(&words, QUOTED_CHARS))
        {
            self.prompted = Some(self.quote(Speaker::Person, &words));
        }
        match all {
            Some(all) => self.conversation(&up_to_call(all, calls, false).0, false),
            None => self.hear(Speaker::Input, None, input),
        }
    }

    /// `makes_call` for the model's answer that makes the request's call.
    fn event(&mut self, event: &Event, calls: &[AskedCall], makes_call: bool) {
        let step = event.step();
        self.step_id = Some(step.id.clone());
        let name = Some(step.name.as_str());
        let error = step.error.as_deref().filter(|_| event.is_end && is_tool(step)).map(Value::from);
        let Some(payload) = event.payload().filter(|payload| !payload.is_null()).or(error.as_ref()) else {
            let is_unrecorded = match step.kind {
                StepKind::Model => step.input.is_none() && step.output.is_none(),
                _ => is_tool(step) && step.output.is_none(),
            };
            if is_unrecorded && event.is_end && step.status == Status::Completed {
                self.lacks(RecordGap::NoContent);
            }
            return;
        };
        match (step.kind, event.is_end) {
            (_, false) if is_tool(step) => self.hear(Speaker::Call, name, &tool_result::arguments(payload)),
            (_, true) if is_tool(step) => self.result(name, payload, step.status == Status::Failed, true),
            (StepKind::Human, false) if step.status.is_parked() => {}
            (StepKind::Human, false) => self.hear(Speaker::Model, None, payload),
            (StepKind::Human, true) => self.hear(Speaker::Person, None, payload),
            (StepKind::Model, false) => self.model_input(payload, calls),
            (StepKind::Model, true) => match messages::read(payload) {
                Some(all) if makes_call => self.conversation(&up_to_call(all, calls, true).0, true),
                Some(all) => self.conversation(&all, true),
                None => {
                    self.hear(Speaker::Model, None, payload);
                    messages::answer(payload).iter().for_each(|words| self.say(words, true));
                }
            },
            (StepKind::Agent, false) if event.read.is_root || !self.has_acted => self.beginning(payload, calls),
            (_, false) if event.read.is_root && !self.has_acted => self.beginning(payload, calls),
            _ => match messages::read(payload) {
                Some(all) => self.conversation(&up_to_call(all, calls, false).0, false),
                None if step.kind == StepKind::Agent && event.is_end => self.hear(Speaker::Model, None, payload),
                None => self.hear(Speaker::Step, name, payload),
            },
        }
        self.has_acted |= event.is_end && (step.kind == StepKind::Model || is_tool(step));
    }

    /// The run's own messages up to the person's last come before its steps, and the rest after them.
    fn turn(&mut self, turn: &Turn, listed: &[Message], events: &[Event], calls: &[AskedCall], ends_with_call: bool) {
        let head = &turn.head;
        (self.execution_id, self.step_id) = (Some(turn.id.clone()), None);
        (self.has_acted, self.has_asked, self.has_own_results, self.instructions) = (false, false, false, None);
        let is_persons = |message: &Message| speaker(message) == Speaker::Person;
        let (history, rest) = listed.split_at(listed.iter().rposition(is_persons).map_or(0, |at| at + 1));
        self.conversation(history, false);
        let inbound = head.inbound.iter().filter_map(|inbound| inbound["texts"].as_array()).flatten();
        inbound.chain(&head.input).for_each(|input| self.beginning(input, calls));
        let given = [head.inbound.as_ref(), head.memory.as_ref().and_then(|memory| memory.get("used"))];
        given.into_iter().flatten().for_each(|data| self.hear(Speaker::Input, None, data));
        if head.inbound.as_ref().is_some_and(|inbound| inbound["attachments"].get(0).is_some()) {
            self.lacks(RecordGap::Attachment);
        }
        for words in history.iter().filter(|message| is_persons(message)).filter_map(Message::prose) {
            self.ask(self.quote(Speaker::Person, &words));
        }

        for (event, count) in events.iter().zip(1..) {
            self.event(event, calls, ends_with_call && count == events.len());
        }

        self.step_id = None;
        self.conversation(rest, false);
        if let Some(prompted) = self.prompted.take().filter(|_| !self.has_asked) {
            self.ask(prompted);
        }
        // Its sender may have declared the input in an attribute.
        if let Some(subject) = head.subject.as_deref().filter(|_| head.is_trace() && !self.has_asked) {
            self.hear(Speaker::Person, None, &subject.into());
            self.ask(self.quote(Speaker::Person, subject));
        }
    }

    pub fn earlier_turn(&mut self, turn: &Turn) {
        if turn.awaits_steps {
            self.lacks(RecordGap::Partial);
        }
        let listed = turn.head.messages.as_ref().and_then(messages::read).unwrap_or_default();
        self.turn(turn, &listed, &timeline::events(turn), &[], false);
        let conclusion = turn.head.conclusion.as_deref().map(Value::from);
        for answer in turn.head.output.iter().chain(&conclusion) {
            match messages::read(answer) {
                Some(all) => self.conversation(&all, false),
                None => self.hear(Speaker::Model, None, answer),
            }
            messages::answer(answer).iter().for_each(|words| self.say(words, false));
        }
    }

    pub fn own_turn(&mut self, turn: &Turn, asking: &Asking) {
        let calls: Vec<_> = asking.calls.iter().map(AskedCall::of).collect();
        let before = timeline::before(turn, &calls, asking.asked_at);
        if turn.awaits_steps && !before.has_prompt {
            self.lacks(RecordGap::Partial);
        }
        let is_over = !asking.is_open || turn.head.status.is_finished();
        let listed = turn.head.messages.as_ref().and_then(messages::read).unwrap_or_default();
        let (mut listed, has_call) = up_to_call(listed, &calls, is_over);
        if is_over && before.went_on && !has_call {
            // Nothing tells which of the replies to the person's last message came after the request.
            listed.truncate(listed.iter().rposition(|one| speaker(one) == Speaker::Person).map_or(0, |at| at + 1));
        }
        self.turn(turn, &listed, &before.events, &calls, before.ends_with_call);
    }

    pub fn finish(mut self, calls: &[Call]) -> Provenance {
        if !self.has_beginning {
            self.lacks(RecordGap::NoContent);
        }
        let described: Vec<_> = calls.iter().map(|call| Haystack::of(&offered(call))).collect();
        let values = self.sought.into_iter().map(|Sought { mut traced, needle }| {
            let is_offered = || needle.is_some_and(|needle| described[traced.call as usize].holds(&needle));
            if traced.finding == ValueFinding::Nowhere && is_offered() {
                let first = Appearance { speaker: Speaker::Schema, name: None, execution_id: None, step_id: None };
                (traced.finding, traced.first) = (ValueFinding::Found, Some(first));
            } else if traced.finding == ValueFinding::Nowhere && self.found.gap.is_some() {
                traced.finding = ValueFinding::Unknown;
            }
            traced
        });
        Provenance { values: values.collect(), ..self.found }
    }
}

/// The values that a call's schema offers. Its description is left out, since that may quote the call itself.
fn offered(call: &Call) -> Value {
    let (mut open, mut values) = (Vec::from_iter(&call.schema), Vec::new());
    while let Some(schema) = open.pop() {
        values.extend(["enum", "const", "default"].iter().filter_map(|key| schema.get(key)));
        open.extend(schema.as_object().into_iter().flat_map(|fields| fields.values()));
        open.extend(schema.as_array().into_iter().flatten());
    }
    json!(values)
}
