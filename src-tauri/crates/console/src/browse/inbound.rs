//! Reads the facts in an execution's `inbound`. One that has another shape is unknown here, and stays in the raw JSON.

use serde_json::Value;
use watchdesk_formats::times;
use watchdesk_model::lineage::scalar;
use watchdesk_model::marked;

use crate::view::{Attachment, Inbound};

pub fn inbound(value: &Value) -> Option<Inbound> {
    value.as_object()?;
    let time = |key: &str| times::read(&value[key]).ok();
    let list = |key: &str| value[key].as_array().into_iter().flatten();
    let received_at = time("received_at");
    Some(Inbound {
        sender: name(&value["sender"]),
        venue: name(&value["venue"]),
        sender_verified: value["sender_verified"].as_bool(),
        provider_vouched: value["provider_vouched"].as_bool(),
        reactions: list("reactions").filter_map(name).collect(),
        attachments: list("attachments").map(attachment).collect(),
        sent_at: time("sent_at"),
        latency_ms: received_at.zip(time("replied_at")).map(|(start, end)| end.micros_since(start) as u64 / 1000),
        received_at,
    })
}

/// Text, or what an object is called.
fn name(value: &Value) -> Option<String> {
    let named = || ["name", "emoji", "id"].iter().find_map(|key| scalar(&value[key]));
    scalar(value).or_else(named).as_deref().map(marked::preview)
}

fn attachment(value: &Value) -> Attachment {
    Attachment {
        name: name(value).unwrap_or_else(|| "Unnamed".to_owned()),
        media_type: name(&value["type"]),
        bytes: value["bytes"].as_u64(),
        deferred: value["deferred"] == true,
    }
}
