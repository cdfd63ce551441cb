//! `get_session_history`: a conversation's messages, read from its end backwards.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use watchdesk_console::view::{MessagePart, MessageView, Turn};
use watchdesk_console::{Console, Result};
use watchdesk_model::{Cursor, Paged, Paging};

use super::conversations::{find, heading};
use super::lists::{Place, row_limit};
use super::plain::{fields, json_of};
use super::size::{ANSWER, Room, fit};
use super::tools::Reading;

const MESSAGE: usize = 6000;
const TURN_HEADING: usize = 2000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetSessionHistory {
    /// A `conversation_id` from another answer, or the id of any execution in the conversation.
    conversation_id: String,
    /// Needed only where several sources have this conversation id.
    source: Option<String>,
    /// At most this many turns: 20 by default, 100 at most.
    limit: Option<u32>,
    /// The last answer's `next_cursor`, for the earlier messages.
    cursor: Option<String>,
}

impl Reading for GetSessionHistory {
    const NAME: &str = "get_session_history";
    const TITLE: &str = "Read a conversation";
    const DESCRIPTION: &str = "The messages of one conversation (a session), as one turn for each execution, without \
        the history that it only repeats (repeated_messages counts that). It gives the latest turns in reading order, \
        and next_cursor leads to earlier ones. A message with from_platform is the platform's own prompt, not a \
        person's words. A message with cut was shortened: get_execution has all of it, at the path /messages, /input \
        or /output.";

    fn read(self, console: &Console) -> Result<Value> {
        let key = find(console, &self.conversation_id, self.source)?;
        let list = json!([Self::NAME, key]);
        let from = Place::parse(self.cursor, &list)?;
        let paging = Paging { after: from.after.clone(), limit: row_limit(self.limit) };
        let (turns, next) = latest(console.browse.transcript(&key, &paging)?, from);
        let next = next.map(|place| place.cursor(&list));
        Ok(json!({"conversation": heading(console, &key)?, "turns": turns, "next_cursor": next}))
    }
}

/// As much of the end of `page` as fits, oldest first. An answer may begin in the middle of a long turn.
fn latest(page: Paged<Turn>, from: Place) -> (Vec<Value>, Option<Place>) {
    let (mut room, mut shown, mut next) = (Room::new(ANSWER - TURN_HEADING), Vec::new(), page.next.map(Place::after));
    let is_begun = |turn: &Turn| Some(&turn.execution.id) == from.run.as_ref();
    let mut after = from.after.clone();
    // Turns may have arrived since the one that was begun.
    let newer = page.rows.iter().position(is_begun).unwrap_or(0);
    for (index, turn) in page.rows.iter().enumerate() {
        let before = after.replace(Cursor::by_time(&turn.execution));
        if index < newer {
            continue;
        }
        let left = from.number.filter(|_| is_begun(turn)).and_then(|left| usize::try_from(left).ok());
        let unread = &turn.messages[..left.unwrap_or(usize::MAX).min(turn.messages.len())];
        let mut entry = turn_heading(turn);
        let has_room = room.takes(&entry);
        let taken = unread.iter().rev().map(message).take_while(|message| room.takes(message));
        let mut messages: Vec<_> = taken.collect();
        let left = unread.len() - messages.len();
        if has_room && (left == 0 || !messages.is_empty()) {
            messages.reverse();
            if left > 0 {
                entry["earlier_messages"] = left.into();
            }
            entry["messages"] = messages.into();
            shown.insert(0, entry);
        }
        if !has_room || left > 0 {
            next = Some(Place { after: before, number: Some(left as i64), run: Some(turn.execution.id.clone()) });
            break;
        }
    }
    (shown, next)
}

fn turn_heading(Turn { execution: run, inbound, delivery_status, repeated, .. }: &Turn) -> Value {
    let heading = json!({
        "execution_id": run.id, "agent": run.agent, "status": run.status, "started_at": run.started_at,
        "damaged": run.damaged, "error": run.error, "inbound": inbound, "delivery_status": delivery_status,
        "repeated_messages": (*repeated > 0).then_some(repeated),
    });
    fit(fields(&heading), TURN_HEADING)
}

fn message(MessageView { role, name, from_platform, author, at, parts }: &MessageView) -> Value {
    let part = |part: &MessagePart| match part {
        MessagePart::Text { text } => json!({"type": "text", "text": text}),
        MessagePart::Reasoning { text } => json!({"type": "reasoning", "text": text}),
        MessagePart::ToolCall { id, name, arguments } => {
            json!({"type": "tool_call", "id": id, "name": name, "arguments": arguments.as_ref().map(json_of)})
        }
        MessagePart::ToolResult { id, name, result } => {
            json!({"type": "tool_result", "id": id, "name": name, "result": json_of(result)})
        }
        MessagePart::Other { value } => json!({"type": "other", "value": json_of(value)}),
    };
    let message = json!({
        "role": role, "name": name, "author": author, "from_platform": from_platform.then_some(true), "at": at,
        "parts": parts.iter().map(part).collect::<Value>(),
    });
    fit(fields(&message), MESSAGE)
}
