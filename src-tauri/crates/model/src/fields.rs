//! One walk over everything that a source wrote, shared by masking, indexing and export.
//!
//! Each struct is taken apart without `..`, so a new field does not compile until it is listed here.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::notes::Note;
use crate::request::{Ask, Call, Decision, Verdict};
use crate::{Annotation, Classification, Diagnostic, Execution, Score, SpanFacts, Step, folded};

/// What a string is for, where that changes how it is masked or indexed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Text,
    /// Other records refer to it.
    Id,
    /// An object's key. Its path is the path of its value.
    Key,
    /// A path that an annotation or a classification names.
    Path,
}

pub trait Visitor {
    fn text(&mut self, path: &[String], role: Role, text: &mut String);

    /// Called for each JSON value before what is inside it. Returning false skips the inside.
    fn value(&mut self, _path: &[String], _value: &mut Value) -> bool {
        true
    }

    /// Called for a [fold](folded) in place of that. Unless it returns false, [`Self::value`] is then shown a list's first
    /// slice or each of an object's, and all that is inside is visited as usual.
    fn fold(&mut self, _path: &[String], _fold: &Value) -> bool {
        true
    }
}

impl<F: FnMut(&[String], Role, &mut String)> Visitor for F {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        self(path, role, text);
    }
}

/// An execution without its steps, one step, a request or a decision: the unit that is stored and that paths are relative to.
pub trait Part {
    fn visit(&mut self, visitor: &mut dyn Visitor);

    fn annotations(&self) -> &[Annotation] {
        &[]
    }

    fn classifications(&self) -> &[Classification] {
        &[]
    }
}

struct Walk<'a> {
    visitor: &'a mut dyn Visitor,
    path: Vec<String>,
}

impl Walk<'_> {
    fn at(&mut self, key: impl ToString, inside: impl FnOnce(&mut Self)) {
        self.path.push(key.to_string());
        inside(self);
        self.path.pop();
    }

    fn text<'t>(&mut self, key: impl ToString, role: Role, text: impl Into<Option<&'t mut String>>) {
        if let Some(text) = text.into() {
            self.at(key, |walk| walk.visitor.text(&walk.path, role, text));
        }
    }

    fn texts<const N: usize>(&mut self, role: Role, fields: [(&str, &mut Option<String>); N]) {
        fields.into_iter().for_each(|(key, text)| self.text(key, role, text));
    }

    fn payloads<const N: usize>(&mut self, fields: [(&str, &mut Option<Value>); N]) {
        for (key, value) in fields {
            value.iter_mut().for_each(|value| self.at(key, |walk| walk.value(value)));
        }
    }

    fn list<T>(&mut self, key: &str, items: &mut [T], each: impl Fn(&mut Self, &mut T)) {
        self.at(key, |walk| items.iter_mut().enumerate().for_each(|(i, item)| walk.at(i, |walk| each(walk, item))));
    }

    fn rules(&mut self, annotations: &mut [Annotation], classifications: &mut [Classification]) {
        self.list("input_agent_visibility", annotations, |walk, one| walk.text("path", Role::Path, &mut one.path));
        self.list("classifications", classifications, |walk, one| walk.text("path", Role::Path, &mut one.path));
    }

    // Recursion is safe here: every reader enforces the nesting limit.
    fn value(&mut self, value: &mut Value) {
        if let Some(json) = folded::text(value) {
            if self.visitor.fold(&self.path, value) {
                let mut visited = String::with_capacity(value.as_str().map_or(0, str::len));
                self.fold(json, &mut visited);
                *value = folded::of_compact(visited);
            }
            return;
        }
        if !self.visitor.value(&self.path, value) {
            return;
        }
        match value {
            Value::String(text) => self.visitor.text(&self.path, Role::Text, text),
            Value::Array(items) => items.iter_mut().enumerate().for_each(|(i, item)| self.at(i, |w| w.value(item))),
            Value::Object(map) => self.map(map),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// Writes `json` to `out` as the visitor leaves it.
    fn fold(&mut self, json: &str, out: &mut String) {
        let (is_list, mut index, mut renamed) = (json.starts_with('['), 0, HashSet::new());
        let captions = if is_list { Vec::new() } else { folded::captions(json) };
        out.push_str(&json[..1]);
        for slice in folded::slices(json) {
            if index == 0 || !is_list {
                self.visitor.value(&self.path, &mut folded::outline(json, &[&captions[..], &slice[..]].concat()));
            }
            for child in slice {
                out.extend((index > 0).then_some(','));
                self.path.push(child.name(index));
                if !is_list {
                    let mut key = child.name(index);
                    self.visitor.text(&self.path, Role::Key, &mut key);
                    crate::reserved::escape(&mut key);
                    while self.path.last() != Some(&key) && !renamed.insert(key.clone()) {
                        key.push('\'');
                    }
                    out.push_str(&folded::to_string(&key.into()));
                    out.push(':');
                }
                if folded::is_long(child.json) {
                    self.fold(child.json, out);
                } else {
                    let mut value = folded::folding(child.json);
                    self.value(&mut value);
                    out.push_str(&folded::to_string(&value));
                }
                self.path.pop();
                index += 1;
            }
        }
        out.push_str(&json[json.len() - 1..]);
    }

    fn map(&mut self, map: &mut Map<String, Value>) {
        let mut renamed = Vec::new();
        for (index, (key, value)) in map.iter_mut().enumerate() {
            let mut visited = key.clone();
            self.at(key, |walk| {
                walk.visitor.text(&walk.path, Role::Key, &mut visited);
                walk.value(value);
            });
            crate::reserved::escape(&mut visited);
            if visited != *key {
                renamed.push((index, visited));
            }
        }
        if renamed.is_empty() {
            return;
        }
        let mut renamed = renamed.into_iter().peekable();
        for (index, (key, value)) in std::mem::take(map).into_iter().enumerate() {
            let mut key = renamed.next_if(|(at, _)| *at == index).map_or(key, |(_, key)| key);
            // Two masked keys can read the same once rendered, and neither value may be lost.
            while map.contains_key(&key) {
                key.push('\'');
            }
            map.insert(key, value);
        }
    }
}

impl Part for Execution {
    #[rustfmt::skip]
    fn visit(&mut self, visitor: &mut dyn Visitor) {
        let Self {
            id, parent_id, root_id, conversation_id, source, source_status, agent, agent_type, revision, activity,
            target, environment, trigger, automation, subject, run_type, provider, requested_model, model, error,
            conclusion, input, output, memory, process, files, messages, inbound, waiting_on, diagnostics,
            input_agent_visibility, classifications, required_tools, details, run_tree, delivery_status,
            user_id, tags, metadata, scores, notes,
            format: _, id_kind: _, watchdesk_id: _, status: _, headless: _, started_at: _, ended_at: _, updated_at: _,
            input_tokens: _, output_tokens: _, cached_tokens: _, cost: _, steps: _, protected: _,
        } = self;
        let mut walk = Walk { visitor, path: Vec::new() };
        walk.text("id", Role::Id, id);
        walk.texts(Role::Id, [("parent_id", parent_id), ("root_id", root_id), ("conversation_id", conversation_id)]);
        walk.texts(Role::Text, [
            ("source", source), ("source_status", source_status), ("agent", agent), ("agent_type", agent_type),
            ("revision", revision), ("activity", activity), ("target", target), ("environment", environment),
            ("trigger", trigger), ("automation", automation), ("subject", subject), ("run_type", run_type),
            ("provider", provider), ("requested_model", requested_model), ("model", model), ("error", error),
            ("conclusion", conclusion), ("delivery_status", delivery_status), ("user_id", user_id),
        ]);
        walk.payloads([
            ("input", input), ("output", output), ("memory", memory), ("process", process), ("files", files),
            ("messages", messages), ("inbound", inbound), ("waiting_on", waiting_on), ("run_tree", run_tree),
            ("metadata", metadata),
        ]);
        walk.list("tags", tags, |walk, tag| walk.visitor.text(&walk.path, Role::Text, tag));
        walk.list("scores", scores, |walk, Score { name, value, label, comment, step_id }| {
            walk.text("name", Role::Text, name);
            walk.payloads([("value", value)]);
            walk.texts(Role::Text, [("label", label), ("comment", comment)]);
            walk.text("step_id", Role::Id, step_id);
        });
        walk.list("notes", notes, |walk, note| {
            let Note { step_id, text, labels, id: _, author: _, created_at: _, edited_at: _, edited_by: _, imported: _ } = note;
            walk.text("step_id", Role::Id, step_id);
            walk.text("text", Role::Text, text);
            walk.list("labels", labels, |walk, label| walk.visitor.text(&walk.path, Role::Text, label));
        });
        walk.list("diagnostics", diagnostics, |walk, Diagnostic { code, message, step_id, level: _ }| {
            walk.text("code", Role::Text, code);
            walk.text("message", Role::Text, message);
            walk.text("step_id", Role::Id, step_id);
        });
        walk.list("required_tools", required_tools, |walk, tool| walk.visitor.text(&walk.path, Role::Text, tool));
        walk.rules(input_agent_visibility, classifications);
        walk.at("details", |walk| walk.map(details));
    }

    fn annotations(&self) -> &[Annotation] {
        &self.input_agent_visibility
    }

    fn classifications(&self) -> &[Classification] {
        &self.classifications
    }
}

impl Part for Step {
    #[rustfmt::skip]
    fn visit(&mut self, visitor: &mut dyn Visitor) {
        let Self {
            id, parent_id, child_execution_id, name, provider, requested_model, model, error, warning, input, output,
            input_agent_visibility, classifications, attributes, span,
            kind: _, status: _, started_at: _, ended_at: _, input_tokens: _, output_tokens: _, cached_tokens: _,
            cache_write_tokens: _, reasoning_tokens: _, cost: _, risk: _, logs: _,
        } = self;
        let mut walk = Walk { visitor, path: Vec::new() };
        walk.text("id", Role::Id, id);
        walk.texts(Role::Id, [("parent_id", parent_id), ("child_execution_id", child_execution_id)]);
        walk.text("name", Role::Text, name);
        walk.texts(Role::Text, [
            ("provider", provider), ("requested_model", requested_model), ("model", model), ("error", error),
            ("warning", warning),
        ]);
        walk.payloads([("input", input), ("output", output)]);
        walk.rules(input_agent_visibility, classifications);
        walk.at("attributes", |walk| walk.map(attributes));
        if let Some(SpanFacts { service, environment, revision, agent, agent_type, conversation_id, recorder: _, call_id: _, paused: _, roles: _ }) = span {
            walk.at("span", |walk| {
                walk.text("conversation_id", Role::Id, conversation_id);
                walk.texts(Role::Text, [
                    ("service", service), ("environment", environment), ("revision", revision), ("agent", agent),
                    ("agent_type", agent_type),
                ]);
            });
        }
    }

    fn annotations(&self) -> &[Annotation] {
        &self.input_agent_visibility
    }

    fn classifications(&self) -> &[Classification] {
        &self.classifications
    }
}

/// A call's arguments are walked as `input` and an answer as `output`, so that the rules for steps hold for them.
impl Part for Ask {
    #[rustfmt::skip]
    fn visit(&mut self, visitor: &mut dyn Visitor) {
        let Self {
            key, message, value, calls, schema, url, warning, elsewhere, elsewhere_url, facts, agent, execution_ref,
            kind: _, verbs: _, asked_at: _, expires_at: _, at_most_s: _, classifications: _,
        } = self;
        let mut walk = Walk { visitor, path: Vec::new() };
        walk.text("id", Role::Id, key);
        walk.text("execution_id", Role::Id, execution_ref);
        walk.text("agent", Role::Text, agent);
        walk.texts(Role::Text, [("message", message), ("url", url), ("warning", warning), ("elsewhere", elsewhere)]);
        walk.text("elsewhere_url", Role::Text, elsewhere_url);
        walk.list("facts", facts, |walk, (label, text)| {
            walk.text("label", Role::Text, label);
            walk.text("text", Role::Text, text);
        });
        walk.payloads([("input", value), ("schema", schema)]);
        for Call { tool, arguments, description, schema, risk: _, verbs: _ } in calls {
            walk.text("name", Role::Text, tool);
            walk.text("description", Role::Text, description);
            walk.at("input", |walk| walk.value(arguments));
            walk.payloads([("schema", schema)]);
        }
    }

    fn classifications(&self) -> &[Classification] {
        &self.classifications
    }
}

impl Part for Decision {
    fn visit(&mut self, visitor: &mut dyn Visitor) {
        let mut walk = Walk { visitor, path: Vec::new() };
        match self {
            Self::Verdicts(verdicts) => verdicts.iter_mut().for_each(|verdict| match verdict {
                Verdict::Edit(arguments) => walk.at("input", |walk| walk.value(arguments)),
                Verdict::Reject(text) | Verdict::Respond(text) => walk.text("message", Role::Text, text),
                Verdict::Approve => {}
            }),
            Self::Answer(content) => walk.at("output", |walk| walk.value(content)),
            Self::Accept | Self::Decline | Self::Cancel | Self::Skip => {}
        }
    }
}
