//! Which of the agent's messages the gate knows. Any other could do anything at the server, and so needs consent.

use rmcp::model::ErrorCode;
use serde_json::Value;

use crate::rpc::{CALL_TOOL, Params, Reply};

pub const READ_RESOURCE: &str = "resources/read";
pub const GET_PROMPT: &str = "prompts/get";
const UPDATE_TASK: &str = "tasks/update";

/// They open the connection, list, subscribe, or follow a task that a call has started.
const PASSING: [&str; 17] = [
    "initialize",
    "server/discover",
    "ping",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/subscribe",
    "resources/unsubscribe",
    "subscriptions/listen",
    "logging/setLevel",
    "completion/complete",
    "tasks/get",
    "tasks/result",
    "tasks/list",
    UPDATE_TASK,
    "tasks/cancel",
];
pub const PASSING_NOTIFICATIONS: [&str; 3] =
    ["notifications/progress", "notifications/roots/list_changed", "notifications/tasks/status"];

/// Whether a request is relayed without a step or a look at the policy.
pub fn passes(method: &str) -> bool {
    PASSING.contains(&method)
}

/// Whether a request that otherwise passes would let a waiting task go on and act.
pub fn resumes_task(method: &str, params: &Params) -> bool {
    let refuses = |response: &Value| matches!(response["action"].as_str(), Some("decline" | "cancel"));
    let responses = params.get("inputResponses").and_then(Value::as_object);
    method == UPDATE_TASK && !responses.is_some_and(|all| all.values().all(refuses))
}

pub fn is_unknown(method: &str) -> bool {
    !passes(method) && ![CALL_TOOL, READ_RESOURCE, GET_PROMPT].contains(&method)
}

/// What a person is shown of a call, and may edit. For an unknown method, that is its parameters.
pub fn arguments(method: &str, params: &Params) -> Params {
    if is_unknown(method) {
        params.iter().filter(|(key, _)| *key != "_meta").map(|(key, value)| (key.clone(), value.clone())).collect()
    } else {
        params.get("arguments").and_then(|given| given.as_object()).cloned().unwrap_or_default()
    }
}

pub fn set_arguments(method: &str, params: &mut Params, mut arguments: Params) {
    if is_unknown(method) {
        arguments.extend(params.shift_remove_entry("_meta"));
        *params = arguments;
    } else {
        params.insert("arguments".to_owned(), arguments.into());
    }
}

/// Some servers read names without regard to case or separators, and would see another call than the gate does.
pub fn refuse_lookalikes(method: &str, params: &Params) -> Result<(), Reply> {
    let letters = |name: &str| name.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "");
    let imitates = |given: &str, real: &str| given != real && letters(given) == letters(real);
    if imitates(method, CALL_TOOL) {
        return Err(Reply::error(ErrorCode::METHOD_NOT_FOUND, "Method not found"));
    }
    let naming: &[&str] = if is_unknown(method) { &[] } else { &["name", "arguments"] };
    let imitated = |real: &&&str| params.keys().any(|key| imitates(key, real));
    match naming.iter().chain(&["inputResponses", "requestState"]).find(imitated) {
        Some(real) => Err(Reply::error(ErrorCode::INVALID_PARAMS, &format!("`{real}` is spelt in another way"))),
        None => Ok(()),
    }
}
