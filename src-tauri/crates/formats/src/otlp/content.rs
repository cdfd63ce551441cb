//! Moves a span's input and output out of its attributes and events.

use std::borrow::Cow;

use serde_json::{Map, Value, json};
use watchdesk_model::messages::{self, Content};
use watchdesk_model::{Step, StepKind};

use super::conventions::Fact;
use super::span::{Attributes, Event, unpacked};
use super::{events, flattened};
use crate::json;

/// Where one side of a step can be found, best first.
struct Side {
    field: &'static str,
    of_tool: Fact,
    whole: Fact,
    lists: Fact,
    of_run: Fact,
    from: &'static str,
    in_events: fn(&mut Vec<Event>, bool) -> Option<Value>,
}

/// These name the attribute that became a step's input or output, if that was the whole run's.
pub const INPUT_FROM: &str = "watchdesk.input_from";
pub const OUTPUT_FROM: &str = "watchdesk.output_from";
const PACKED_EVENTS: &str = "events";
const ALL_MESSAGES: &str = "pydantic_ai.all_messages";
const INPUT: Side = Side {
    field: "input",
    of_tool: Fact::ToolArguments,
    whole: Fact::Input,
    lists: Fact::InputList,
    of_run: Fact::RunInput,
    from: INPUT_FROM,
    in_events: events::input,
};
const OUTPUT: Side = Side {
    field: "output",
    of_tool: Fact::ToolResult,
    whole: Fact::Output,
    lists: Fact::OutputList,
    of_run: Fact::RunOutput,
    from: OUTPUT_FROM,
    in_events: events::output,
};

/// An attribute that became the step's `field`, or a part of it.
pub struct Move {
    pub key: String,
    pub field: &'static str,
    /// The field is that attribute's value and nothing else.
    pub exact: bool,
}

pub struct Mover<'a> {
    pub attributes: &'a mut Attributes,
    pub events: &'a mut Vec<Event>,
    /// The span has rules whose paths lead into its payloads, so those keep the shape that they were sent in.
    pub verbatim: bool,
    pub moves: Vec<Move>,
}

impl Mover<'_> {
    pub fn fill(mut self, step: &mut Step) -> Vec<Move> {
        if step.kind == StepKind::Model && !self.verbatim {
            self.unpack_events();
        }
        if events::hoist(self.events, self.attributes) {
            self.moved_events(&INPUT);
            self.moved_events(&OUTPUT);
        }
        step.input = self.side(&INPUT, step.kind).or_else(|| self.history());
        step.output = self.side(&OUTPUT, step.kind).or_else(|| self.vercel_answer(step.kind));
        if !self.verbatim {
            self.add_instructions(step);
            self.open_envelopes(step);
        }
        self.moves
    }

    fn side(&mut self, side: &Side, kind: StepKind) -> Option<Value> {
        let is_tool = kind == StepKind::Tool;
        let keys = side.of_tool.names().iter().filter(|_| is_tool).chain(side.whole.names());
        let key = keys.copied().find(|key| self.attributes.0.get(*key).is_some_and(|value| !value.is_null()));
        let whole = key.and_then(|key| Some((key, self.take(key)?)));
        // A raw request in a form of its own reads worse than the same messages flattened beside it.
        let has_list = || side.lists.names().iter().any(|prefix| self.attributes.has_prefix(prefix));
        match whole {
            Some((key, raw)) if kind == StepKind::Model && !self.verbatim && has_list() && !is_chat(&raw) => {
                let Some(list) = self.list(side) else { return Some(raw) };
                self.attributes.0.insert(key.to_owned(), raw);
                Some(list)
            }
            Some((key, value)) => {
                if side.of_run.names().contains(&key) {
                    self.attributes.0.insert(side.from.to_owned(), key.into());
                }
                self.moves.push(Move { key: key.to_owned(), field: side.field, exact: true });
                Some(value)
            }
            None => self.list(side).or_else(|| {
                let value = (side.in_events)(self.events, is_tool)?;
                self.moved_events(side);
                Some(value).filter(|value| !value.is_null())
            }),
        }
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        let value = self.attributes.0.shift_remove(key)?;
        let is_json = Fact::AlwaysJson.names().iter().any(|prefix| key.starts_with(prefix));
        let scalar = value.as_str().filter(|text| is_json && !text.starts_with(['{', '[', '"']));
        Some(scalar.and_then(json::embedded).unwrap_or_else(|| unpacked(value))).filter(|value| !value.is_null())
    }

    fn list(&mut self, side: &Side) -> Option<Value> {
        let present = side.lists.names().iter().filter(|prefix| self.attributes.has_prefix(prefix)).collect::<Vec<_>>();
        let (list, keys) = present.into_iter().find_map(|prefix| flattened::take(self.attributes, prefix))?;
        self.moves.extend(keys.into_iter().map(|key| Move { key, field: side.field, exact: false }));
        Some(list)
    }

    /// Logfire writes a call's message events as one attribute, and the answer as one more message.
    fn unpack_events(&mut self) {
        let Some(mut all) = self.attributes.structure(PACKED_EVENTS).map(Cow::into_owned) else { return };
        let (Ok(()), Value::Array(all)) = (json::unfold([&mut all]), all) else { return };
        let event = |one: Value| {
            let Value::Object(mut fields) = one else { return None };
            let name =
                fields.shift_remove("event.name")?.as_str().filter(|name| name.starts_with("gen_ai."))?.to_owned();
            Some(Event { name, nanos: 0, attributes: Attributes(fields) })
        };
        let Some(mut unpacked) = all.into_iter().map(event).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        else {
            return;
        };
        let answers = unpacked.iter_mut().rev().take_while(|one| one.name == "gen_ai.assistant.message");
        answers.for_each(|answer| events::CHOICE.clone_into(&mut answer.name));
        self.events.extend(unpacked);
        self.attributes.0.shift_remove(PACKED_EVENTS);
        let moves =
            [INPUT.field, OUTPUT.field].map(|field| Move { key: PACKED_EVENTS.to_owned(), field, exact: false });
        self.moves.extend(moves);
    }

    fn moved_events(&mut self, side: &Side) {
        self.moves.push(Move { key: super::step::EVENTS.to_owned(), field: side.field, exact: false });
    }

    /// pydantic-ai's agent span has the whole conversation. Its input is what came up to the person's last words.
    fn history(&mut self) -> Option<Value> {
        if self.verbatim {
            self.moves.push(Move { key: ALL_MESSAGES.to_owned(), field: INPUT.field, exact: true });
            return self.take(ALL_MESSAGES);
        }
        let Value::Array(mut all) = self.attributes.structure(ALL_MESSAGES)?.into_owned() else { return None };
        let is_text = |part: &Value| part["type"] == "text";
        let is_asking =
            |one: &Value| one["role"] == "user" && one["parts"].as_array().is_some_and(|p| p.iter().any(is_text));
        all.truncate(all.iter().rposition(is_asking)? + 1);
        Some(all.into())
    }

    /// The Vercel AI SDK splits an answer over several attributes.
    fn vercel_answer(&mut self, kind: StepKind) -> Option<Value> {
        let mut part = |fact: Fact| {
            let (key, value) = fact.names().iter().find_map(|key| self.attributes.0.shift_remove_entry(*key))?;
            self.moves.push(Move { key, field: OUTPUT.field, exact: false });
            Some(value)
        };
        let text = part(Fact::AnswerText);
        let calls = part(Fact::AnswerCalls).map(unpacked);
        if calls.is_none() && (text.is_none() || kind != StepKind::Model) {
            return text.filter(|text| !text.is_null());
        }
        let fields = [("role", Some("assistant".into())), ("content", text), ("tool_calls", calls)];
        let message: Map<_, _> = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        Some(vec![message].into())
    }

    fn add_instructions(&mut self, step: &mut Step) {
        let Some(Value::Array(conversation)) = &mut step.input else { return };
        if conversation.first().is_some_and(|first| first["role"].as_str().is_some_and(|role| role != "system"))
            && let Some(instructions) = self.take("gen_ai.system_instructions")
        {
            let key = if instructions.is_array() { "parts" } else { "content" };
            let mut system = json!({"role": "system"});
            system[key] = instructions;
            conversation.insert(0, system);
        }
    }

    /// OpenLLMetry wraps a tool's arguments and result in its callback's own data, which goes back to the attributes.
    fn open_envelopes(&mut self, step: &mut Step) {
        if step.kind != StepKind::Tool || !self.attributes.has("traceloop.span.kind") {
            return;
        }
        let sides =
            [("input", &mut step.input, "inputs", "input_str"), ("output", &mut step.output, "output", "kwargs")];
        for (field, payload, inner, sign) in sides {
            if let Some(Value::Object(envelope)) = payload
                && envelope.contains_key(sign)
                && envelope.get(inner).is_some_and(|inside| !inside.is_null())
            {
                let inside = envelope.shift_remove(inner);
                let envelope = std::mem::replace(payload, inside).unwrap_or_default();
                json::insert_beside(&mut self.attributes.0, &format!("traceloop.{field}_envelope"), envelope);
            }
        }
    }
}

fn is_chat(payload: &Value) -> bool {
    let is_understood = |part: &Content| !matches!(part, Content::Other(_));
    messages::read(payload).is_some_and(|all| all.iter().any(|message| message.parts.iter().any(is_understood)))
}
