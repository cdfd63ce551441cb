//! Finds the user's words in an input: never a system prompt, a dump of data or an earlier turn.
//!
//! Recursion is safe here: every reader enforces the nesting limit, and text is opened once for each level of escaping.

use serde_json::{Map, Value};

use super::{Content, DATA_ROLE, Message, is_empty, parts, prose, read};
use crate::names::letters;

/// Keys under which a function gets its main text, best first, as `letters` gives them.
#[rustfmt::skip]
const ASKING: [&str; 22] = [
    "newmessage", "usermessage", "userinput", "userprompt", "userquery", "userquestion", "question", "query", "message",
    "input", "inputs", "inputtext", "prompt", "task", "text", "request", "querystr", "usermsg", "content",
    "contents", "kwargs", "args",
];
/// A lone argument is the request, unless its key holds one of these.
const NOT_ASKING: [&str; 7] = ["system", "instruction", "history", "config", "resume", "session", "template"];
/// Elements that agents put into a user's message for the model's sake.
const INJECTED: [&str; 3] = ["system-reminder", "environment_context", "user_instructions"];
/// How Google's ADK starts a message in which it tells one agent what another did.
const RELAYED: &str = "For context:";
/// What smolagents and CrewAI write before a task, and after it.
const TASK_FRAMES: [(&str, &str); 2] =
    [("New task:", "\n\nYou have been provided with"), ("Current Task:", "\n\nThis is the expect")];

/// What the person asked for in an input.
pub fn request(input: &Value) -> Option<String> {
    let Some(messages) = read(input) else { return argument(input) };
    let last = messages.iter().rfind(|message| message.role != DATA_ROLE);
    let calls_a_tool = |message: &Message| message.parts.iter().any(|part| matches!(part, Content::ToolCall { .. }));
    // A conversation that has its answer is history, and the new words stand beside it.
    let is_history =
        last.is_some_and(|last| last.role == "system" || (last.role == "assistant" && !calls_a_tool(last)));
    is_history.then(|| beside(input)).flatten().or_else(|| last_turn(&messages))
}

fn last_turn(messages: &[Message]) -> Option<String> {
    let from_last = messages.iter().rev().skip_while(|message| !is_users(message));
    let turn = from_last.take_while(|message| message.role != "assistant").filter(|message| is_users(message));
    turn.filter_map(|message| said(&own_text(message))).next()
}

fn is_users(message: &Message) -> bool {
    let has_attachment = || message.parts.iter().any(|part| matches!(part, Content::Other(_)));
    let is_own = |text: String| !text.starts_with(RELAYED) && (!text.is_empty() || has_attachment());
    message.role == "user" && !message.from_platform && is_own(own_text(message))
}

fn own_text(message: &Message) -> String {
    let mut text = message.prose().unwrap_or_default();
    for name in INJECTED {
        let (open, close) = (format!("<{name}>"), format!("</{name}>"));
        let mut pieces = text.split(&open);
        let before = pieces.next().unwrap_or_default();
        text =
            [before].into_iter().chain(pieces.map(|piece| piece.split_once(&close).map_or(piece, |p| p.1))).collect();
    }
    text.trim().to_owned()
}

/// The user's words in a text that may be JSON, a whole conversation or a framework's wording of a task.
fn said(text: &str) -> Option<String> {
    let value = parts::unpacked(&text.into());
    if !value.is_string() {
        return request(&value);
    }
    let text = prose(&value)?;
    let text = if speaker(text.trim_start()).is_some() { last_users_lines(&text)? } else { text };
    let framed = TASK_FRAMES.iter().find_map(|(start, end)| text.trim_start().strip_prefix(start)?.split(end).next());
    Some(framed.map_or(text.as_str(), str::trim).to_owned()).filter(|words| !words.is_empty())
}

/// Whether a line such as `Human: hello` is the user's, and its text.
fn speaker(line: &str) -> Option<(bool, &str)> {
    let (role, text) = line.split_once(':')?;
    let is = |roles: &[&str]| roles.iter().any(|one| one.eq_ignore_ascii_case(role));
    let is_users = is(&["human", "user"]);
    (is_users || is(&["system", "developer", "ai", "assistant", "tool"])).then(|| (is_users, text.trim_start()))
}

fn last_users_lines(transcript: &str) -> Option<String> {
    let lines: Vec<_> = transcript.trim_start().lines().collect();
    let (at, first) =
        lines.iter().enumerate().rev().find_map(|(at, line)| Some((at, speaker(line).filter(|s| s.0)?.1)))?;
    let more = lines[at + 1..].iter().copied().take_while(|line| speaker(line).is_none());
    Some([first].into_iter().chain(more).collect::<Vec<_>>().join("\n").trim().to_owned())
}

/// A call's only argument, or the one that is named like a request.
fn argument(input: &Value) -> Option<String> {
    fn only<T>(mut given: impl Iterator<Item = T>) -> Option<T> {
        given.next().filter(|_| given.next().is_none())
    }
    match input {
        Value::Array(items) => request(only(items.iter().filter(|item| !is_empty(item)))?),
        // LangWatch tags a value with its type.
        Value::Object(fields) if fields.len() == 2 && input["type"].is_string() && fields.contains_key("value") => {
            request(&input["value"])
        }
        Value::Object(fields) if asking(fields).next().is_some() => asking(fields).find_map(request),
        Value::Object(fields) => {
            let (key, value) = only(fields.iter().filter(|(_, value)| !is_empty(value)))?;
            let is_id = key == "id" || key.ends_with("_id") || key.ends_with("Id");
            let key = letters(key);
            (!is_id && !NOT_ASKING.iter().any(|word| key.contains(word))).then(|| request(value))?
        }
        other => said(other.as_str()?),
    }
}

/// The request among the arguments that hold a conversation too.
fn beside(input: &Value) -> Option<String> {
    match input {
        Value::Array(items) if super::message::pair(input).is_none() => {
            items.iter().find_map(|item| said(item.as_str()?))
        }
        Value::Object(fields) if !fields.contains_key("role") && !fields.contains_key("type") => {
            let is_one_turn = |value: &Value| read(value).is_none_or(|all| all.iter().all(|one| one.role == "user"));
            asking(fields).find_map(|value| if is_one_turn(value) { request(value) } else { beside(value) })
        }
        _ => None,
    }
}

/// The values whose keys are named like a request, best first.
fn asking(fields: &Map<String, Value>) -> impl Iterator<Item = &Value> {
    let rank = |key: &str| Some(letters(key)).and_then(|key| ASKING.iter().position(|asking| *asking == key));
    let mut ranked: Vec<_> = fields
        .iter()
        .filter(|(_, value)| !is_empty(value))
        .filter_map(|(key, value)| Some((rank(key)?, value)))
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, value)| value)
}
