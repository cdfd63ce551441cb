//! The three shapes in which an interrupt asks consent for tool calls, and the answer that each takes.

use serde_json::{Map, Value, json};
use watchdesk_model::request::{Call, Verb, Verdict};

use super::messages::text;
use super::wire::Interrupt;

/// Each verb with its name in the middleware and its flag in the Agent Inbox shape.
const VERBS: [(Verb, &str, &str); 4] = [
    (Verb::Approve, "approve", "allow_accept"),
    (Verb::Edit, "edit", "allow_edit"),
    (Verb::Reject, "reject", "allow_ignore"),
    (Verb::Respond, "respond", "allow_respond"),
];

#[derive(Clone, Copy)]
enum Shape {
    Batched,
    PerCall,
    AgentInbox,
}

pub struct Gate<'a> {
    shape: Shape,
    schema: &'a Value,
    /// At least one.
    pub calls: Vec<Call>,
}

impl<'a> Gate<'a> {
    /// `None` for a question. One unreadable call makes it a question too, so that no call is ever left out.
    pub fn of(Interrupt { value, response_schema, .. }: &'a Interrupt) -> Option<Self> {
        let schema = response_schema.as_ref().unwrap_or(&Value::Null);
        let (shape, calls): (_, Option<Vec<_>>) = if let Some(requests) = value["action_requests"].as_array() {
            (Shape::Batched, requests.iter().map(|request| batched(request, &value["review_configs"])).collect())
        } else if value["type"] == "tool_approval" {
            (Shape::PerCall, per_call(value, schema).map(|call| vec![call]))
        } else {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            (Shape::AgentInbox, items.iter().map(agent_inbox).collect())
        };
        Some(Self { shape, schema, calls: calls.filter(|calls| !calls.is_empty())? })
    }

    /// What the interrupt's value holds beside the calls.
    pub fn rest(&self, value: &Value) -> Option<Value> {
        let known: &[&str] = match self.shape {
            Shape::Batched => &["action_requests", "review_configs"],
            Shape::PerCall => &["type", "tool_call_id", "name", "args", "description"],
            Shape::AgentInbox => &["action_request", "config", "description"],
        };
        let of_one = |item: &Value| {
            let others = item.as_object()?.iter().filter(|(key, _)| !known.contains(&key.as_str()));
            let others: Map<_, _> = others.map(|(key, value)| (key.clone(), value.clone())).collect();
            (!others.is_empty()).then_some(Value::Object(others))
        };
        let Some(items) = value.as_array() else { return of_one(value) };
        let rests: Vec<_> = items.iter().map(of_one).collect();
        rests.iter().any(Option::is_some).then(|| rests.into())
    }

    /// The server stores a batched answer before it checks it, and one bad answer ruins the thread.
    pub fn answer(&self, verdicts: &[Verdict]) -> Result<Value, String> {
        if verdicts.len() != self.calls.len() {
            return Err(format!("Each of the {} calls needs exactly one verdict.", self.calls.len()));
        }
        let mut answers = Vec::new();
        for (number, (call, verdict)) in (1..).zip(self.calls.iter().zip(verdicts)) {
            if !call.verbs.contains(&verdict.verb()) {
                return Err(format!("The agent does not allow that verdict on call {number}."));
            }
            if let Verdict::Edit(arguments) = verdict {
                if !arguments.is_object() {
                    return Err(format!("The arguments of call {number} must be a JSON object."));
                }
                check_edit(self.schema, &for_middleware(call, verdict))?;
            }
            answers.push(match self.shape {
                Shape::Batched | Shape::PerCall => for_middleware(call, verdict),
                Shape::AgentInbox => for_agent_inbox(call, verdict),
            });
        }
        Ok(match self.shape {
            Shape::Batched => json!({"decisions": answers}),
            Shape::PerCall => answers.pop().unwrap_or_default(),
            Shape::AgentInbox => answers.into(),
        })
    }
}

/// A per-call interrupt's schema holds the tool's own. An edit that does not fit it would fail the run.
fn check_edit(schema: &Value, edit: &Value) -> Result<(), String> {
    let of_edit = match schema["discriminator"]["mapping"].get("edit") {
        Some(target) => &json!({"$defs": schema["$defs"], "$ref": target}),
        None if schema["properties"]["type"]["const"] == "edit" => schema,
        None => return Ok(()),
    };
    let Some(error) = jsonschema::validator_for(of_edit).ok().and_then(|tool| tool.validate(edit).err()) else {
        return Ok(());
    };
    // The place in the schema, because a path in the arguments may hold the person's text.
    let place = error.schema_path().to_string();
    let field = place.rsplit_once("/properties/").and_then(|(_, rest)| rest.split('/').next());
    let subject = match field.filter(|field| !["args", "edited_action"].contains(field)) {
        Some(field) => format!("The argument {field} does"),
        None => "The arguments do".to_owned(),
    };
    Err(format!("{subject} not fit the tool's schema: {}.", error.masked_with("it")))
}

fn call(tool: &Value, arguments: &Value, description: &Value, allows: impl Fn(&str, &str) -> bool) -> Option<Call> {
    Some(Call {
        tool: tool.as_str()?.to_owned(),
        arguments: arguments.clone(),
        description: text(description),
        risk: None,
        verbs: VERBS.into_iter().filter(|(_, name, flag)| allows(name, flag)).map(|(verb, ..)| verb).collect(),
        schema: None,
    })
}

fn batched(request: &Value, configs: &Value) -> Option<Call> {
    let config = configs.as_array().into_iter().flatten().find(|config| config["action_name"] == request["name"]);
    let allowed = config.and_then(|config| config["allowed_decisions"].as_array());
    call(&request["name"], &request["args"], &request["description"], |name, _| {
        allowed.is_some_and(|allowed| allowed.iter().any(|one| one == name))
    })
}

fn per_call(value: &Value, schema: &Value) -> Option<Call> {
    call(&value["name"], &value["args"], &value["description"], |name, _| {
        schema["discriminator"]["mapping"].get(name).is_some() || schema["properties"]["type"]["const"] == name
    })
}

fn agent_inbox(item: &Value) -> Option<Call> {
    let request = &item["action_request"];
    call(&request["action"], &request["args"], &item["description"], |_, flag| item["config"][flag] == true)
}

fn for_middleware(call: &Call, verdict: &Verdict) -> Value {
    match verdict {
        Verdict::Approve => json!({"type": "approve"}),
        Verdict::Edit(args) => json!({"type": "edit", "edited_action": {"name": call.tool, "args": args}}),
        Verdict::Reject(reason) if reason.is_empty() => json!({"type": "reject"}),
        Verdict::Reject(reason) => json!({"type": "reject", "message": reason}),
        Verdict::Respond(message) => json!({"type": "respond", "message": message}),
    }
}

fn for_agent_inbox(call: &Call, verdict: &Verdict) -> Value {
    match verdict {
        Verdict::Approve => json!({"type": "accept", "args": null}),
        Verdict::Edit(args) => json!({"type": "edit", "args": {"action": call.tool, "args": args}}),
        // This shape has no place for a reason.
        Verdict::Reject(_) => json!({"type": "ignore", "args": null}),
        Verdict::Respond(message) => json!({"type": "response", "args": message}),
    }
}
