//! What one step tells of tool calls, small enough for its row: enough to compare calls without their payloads.

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::tool_result::{self, CALL_IDS, RETURNED_ERROR, Returned};
use crate::{Step, cause, exception, marked, messages, names};

/// What Python frameworks pass to a tool beside the model's arguments.
const INJECTED: [&str; 6] = ["runtime", "run_manager", "callbacks", "tool_context", "run_context", "_meta"];
/// The letters of a result's keys that differ each time, whatever the answer is.
#[rustfmt::skip]
const VOLATILE: [&str; 22] = [
    "requestid", "runid", "traceid", "spanid", "correlationid", "invocationid", "timestamp", "ts", "servertime",
    "checkedat", "fetchedat", "retrievedat", "generatedat", "queriedat", "asof", "elapsed", "elapsedms", "durationms",
    "latencyms", "took", "tookms", "responsetime",
];
/// What instrumentations write for content that they do not capture.
const WITHHELD: [&str; 5] = ["__REDACTED__", "[REDACTED]", "<redacted>", "<elided>", "<not specified>"];

/// A tool step's own call, or one whose result a model call was given. The short names keep rows small.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolUse {
    /// Only in a model call, like the next two.
    #[serde(rename = "n")]
    pub name: Option<String>,
    /// The number of messages before the result, which tells a repeated call from a retried model call.
    #[serde(rename = "t")]
    pub turn: Option<u32>,
    #[serde(rename = "e")]
    pub error: Option<String>,
    /// A checksum of the call's id. So are the arguments and the result, as far as they are known.
    #[serde(rename = "i")]
    pub id: Option<u32>,
    #[serde(rename = "a")]
    pub arguments: Option<u32>,
    #[serde(rename = "r")]
    pub result: Option<u32>,
    /// Set if it failed: the error's [`cause::pattern`].
    #[serde(rename = "c")]
    pub cause: Option<String>,
    /// A person turned it down, or it waits for one.
    #[serde(rename = "x", skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
}

impl ToolUse {
    /// Of a masked tool step, with its error on one line.
    pub(crate) fn of_tool(step: &Step, has_failed: bool) -> (Self, Option<String>) {
        let returned = step.output.as_ref().map(Returned::of);
        let stated = step.error.clone().filter(|error| error != RETURNED_ERROR && !error.trim().is_empty());
        let is_error = returned.as_ref().is_some_and(|returned| returned.is_error);
        let said = returned.as_ref().filter(|_| has_failed || is_error).and_then(Returned::message);
        // A span may have only a code, such as `TOOL_ERROR`, where the result tells one cause from another.
        let cause = said.as_deref().filter(|_| is_error).or(stated.as_deref()).or(said.as_deref());
        let cause = (has_failed || is_error).then(|| cause.unwrap_or_default());
        let own = Self::new(step.input.as_ref(), returned.as_ref(), cause);
        (own, stated.or(said).filter(|_| has_failed).as_deref().map(exception::headline))
    }

    /// The results that are new to a model call.
    pub(crate) fn in_model_call(step: &Step) -> Vec<Self> {
        let answers = step.input.as_ref().map(messages::latest_results).unwrap_or_default();
        let read = |answer: messages::Answered| {
            let returned = Returned::of(&answer.result);
            let error = (answer.is_error || returned.is_error).then(|| returned.message().unwrap_or_default());
            Self {
                name: Some(marked::preview(&answer.name)),
                turn: Some(answer.turn as u32),
                id: answer.id.map(|id| crc32fast::hash(id.as_bytes())),
                error: error.as_deref().filter(|error| !error.is_empty()).map(exception::headline),
                ..Self::new(answer.arguments.as_ref(), Some(&returned), error.as_deref())
            }
        };
        answers.into_iter().map(read).collect()
    }

    fn new(input: Option<&Value>, returned: Option<&Returned>, error: Option<&str>) -> Self {
        if error.is_some_and(tool_result::is_refusal) {
            return Self { refused: true, ..Self::default() };
        }
        let arguments = input.map(tool_result::arguments);
        let cause = error.map(|error| cause::pattern(error, arguments.as_deref()));
        let is_blank = |value: &Value| value.as_object().is_some_and(serde_json::Map::is_empty);
        let result = match (&cause, returned) {
            (Some(cause), _) => Some(crc32fast::hash(cause.as_bytes())),
            // Google's ADK writes `{}` for both when it captures no content.
            (None, Some(returned)) if is_blank(&returned.content) && arguments.as_deref().is_some_and(is_blank) => None,
            (None, returned) => returned.and_then(|returned| checksum(&returned.content, Side::Result)),
        };
        let arguments = arguments.and_then(|arguments| checksum(&arguments, Side::Arguments));
        Self { arguments, result, cause, ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Arguments,
    Result,
}

/// `None` if the value is not known well enough to compare it.
fn checksum(value: &Value, side: Side) -> Option<u32> {
    if value.as_str().is_some_and(|text| WITHHELD.contains(&text)) {
        return None;
    }
    let mut sum = Hasher::new();
    add(&mut sum, value, side)?;
    Some(sum.finalize())
}

/// Recursion is safe here: every reader enforces the nesting limit.
fn add(sum: &mut Hasher, value: &Value, side: Side) -> Option<()> {
    match value {
        Value::String(text) => sum.update(marked::identity(without_header(text))?.as_bytes()),
        Value::Array(items) => items.iter().try_for_each(|item| add(sum, item, side))?,
        Value::Object(fields) => {
            let differs_each_time = |key: &str| match side {
                _ if CALL_IDS[..4].contains(&key) => true,
                Side::Arguments => INJECTED.contains(&key),
                Side::Result if key == "id" => value["type"] == "text",
                Side::Result => VOLATILE.contains(&names::letters(key).as_str()),
            };
            let mut kept: Vec<_> = fields.iter().filter(|(key, _)| !differs_each_time(key)).collect();
            // Then the time or the id is the answer.
            if kept.is_empty() && side == Side::Result {
                kept.extend(fields);
            }
            kept.sort_unstable_by_key(|(key, _)| *key);
            for (key, held) in kept {
                sum.update(key.as_bytes());
                sum.update(b":");
                add(sum, held, side)?;
            }
        }
        Value::Number(number) => sum.update(number.as_str().as_bytes()),
        Value::Bool(flag) => sum.update(&[u8::from(*flag)]),
        Value::Null => {}
    }
    sum.update(&[0xff]);
    Some(())
}

/// Codex begins a command's output with an id and the time that it took.
fn without_header(text: &str) -> &str {
    let after = |text, start| str::strip_prefix(text, start).and_then(|line| line.split_once('\n'));
    ["Chunk ID: ", "Wall time: "].into_iter().fold(text, |text, start| after(text, start).map_or(text, |line| line.1))
}
