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

/// The keys of a batch. A call that is reviewed alone has Python's in both languages.
struct Spelling {
    requests: &'static str,
    configs: &'static str,
    name: &'static str,
    allowed: &'static str,
    schema: &'static str,
    edit: &'static str,
}

const PYTHON: Spelling = Spelling {
    requests: "action_requests",
    configs: "review_configs",
    name: "action_name",
    allowed: "allowed_decisions",
    schema: "args_schema",
    edit: "edited_action",
};
const JAVASCRIPT: Spelling = Spelling {
    requests: "actionRequests",
    configs: "reviewConfigs",
    name: "actionName",
    allowed: "allowedDecisions",
    schema: "argsSchema",
    edit: "editedAction",
};

#[derive(Clone, Copy)]
enum Shape {
    Batched(&'static Spelling),
    PerCall,
    AgentInbox,
}

pub struct Gate {
    shape: Shape,
    /// At least one.
    pub calls: Vec<Call>,
}

impl Gate {
    /// `None` for a question. One unreadable call makes it a question too, so that no call is ever left out.
    pub fn of(Interrupt { value, response_schema, .. }: &Interrupt) -> Option<Self> {
        let schema = response_schema.as_ref().unwrap_or(&Value::Null);
        let batch = [&PYTHON, &JAVASCRIPT].into_iter().find_map(|keys| Some((keys, value[keys.requests].as_array()?)));
        let (shape, calls): (_, Option<Vec<_>>) = if let Some((keys, requests)) = batch {
            (Shape::Batched(keys), requests.iter().map(|one| batched(one, &value[keys.configs], keys)).collect())
        } else if value["type"] == "tool_approval" {
            (Shape::PerCall, per_call(value, schema).map(|call| vec![call]))
        } else {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            (Shape::AgentInbox, items.iter().map(agent_inbox).collect())
        };
        Some(Self { shape, calls: calls.filter(|calls| !calls.is_empty())? })
    }

    /// What the interrupt's value holds beside the calls.
    pub fn rest(&self, value: &Value) -> Option<Value> {
        let known: &[&str] = match self.shape {
            Shape::Batched(keys) => &[keys.requests, keys.configs],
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
            if matches!(verdict, Verdict::Edit(arguments) if !arguments.is_object()) {
                return Err(format!("The arguments of call {number} must be a JSON object."));
            }
            answers.push(match self.shape {
                Shape::Batched(keys) => for_middleware(call, verdict, keys),
                Shape::PerCall => for_middleware(call, verdict, &PYTHON),
                Shape::AgentInbox => for_agent_inbox(call, verdict),
            });
        }
        Ok(match self.shape {
            Shape::Batched(_) => json!({"decisions": answers}),
            Shape::PerCall => answers.pop().unwrap_or_default(),
            Shape::AgentInbox => answers.into(),
        })
    }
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

fn batched(request: &Value, configs: &Value, keys: &Spelling) -> Option<Call> {
    let config = configs.as_array().into_iter().flatten().find(|config| config[keys.name] == request["name"]);
    let config = config.unwrap_or(&Value::Null);
    let call = call(&request["name"], &request["args"], &request["description"], |name, _| {
        config[keys.allowed].as_array().is_some_and(|allowed| allowed.iter().any(|one| one == name))
    })?;
    Some(Call { schema: config.get(keys.schema).filter(|schema| schema.is_object()).cloned(), ..call })
}

/// The interrupt's schema has a branch for each decision that is allowed, and the tool's schema in that for an edit.
fn per_call(value: &Value, schema: &Value) -> Option<Call> {
    let branches = ["oneOf", "anyOf"].iter().find_map(|key| schema[key].as_array());
    let branches = branches.map_or(std::slice::from_ref(schema), Vec::as_slice);
    let decision = |name: &str| {
        branches.iter().map(|branch| resolved(branch, schema)).find(|one| one["properties"]["type"]["const"] == name)
    };
    let call = call(&value["name"], &value["args"], &value["description"], |name, _| decision(name).is_some())?;
    let action = decision("edit").map(|edit| resolved(&edit["properties"][PYTHON.edit], schema));
    let arguments = action.map(|action| resolved(&action["properties"]["args"], schema));
    Some(Call { schema: arguments.and_then(|arguments| self_contained(arguments, schema)), ..call })
}

fn resolved<'a>(part: &'a Value, whole: &'a Value) -> &'a Value {
    part["$ref"].as_str().and_then(|target| whole.pointer(target.strip_prefix('#')?)).unwrap_or(part)
}

/// A part of a schema, with the definitions that it may refer to.
fn self_contained(part: &Value, whole: &Value) -> Option<Value> {
    let mut schema = part.as_object()?.clone();
    if let Some(definitions) = whole.get("$defs").filter(|_| part.to_string().contains("\"$ref\"")) {
        schema.insert("$defs".to_owned(), definitions.clone());
    }
    Some(schema.into())
}

fn agent_inbox(item: &Value) -> Option<Call> {
    let request = &item["action_request"];
    call(&request["action"], &request["args"], &item["description"], |_, flag| item["config"][flag] == true)
}

fn for_middleware(call: &Call, verdict: &Verdict, keys: &Spelling) -> Value {
    match verdict {
        Verdict::Approve => json!({"type": "approve"}),
        Verdict::Edit(args) => json!({"type": "edit", keys.edit: {"name": call.tool, "args": args}}),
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
