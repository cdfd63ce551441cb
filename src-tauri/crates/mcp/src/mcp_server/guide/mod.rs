//! `get_runtime_semantics_guide`: what the words in the other answers mean.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use watchdesk_console::{Console, Error, Result};

use super::tools::Reading;

struct Topic {
    key: &'static str,
    about: &'static str,
    text: &'static str,
}

macro_rules! topics {
    ($($key:literal: $about:literal,)+) => {
        &[$(Topic { key: $key, about: $about, text: include_str!(concat!($key, ".md")) }),+]
    };
}

const TOPICS: &[Topic] = topics! {
    "statuses": "What each status means, and how waiting, slow and failed differ.",
    "step_kinds": "The kinds of step in a trace, the tree, and how usage adds up.",
    "transfer_and_delegation": "The two ways that work moves between agents, and the routing timeline.",
    "routing_events_reference": "Every type of event in the routing timeline, and its fields.",
    "consent": "Questions, approvals, their states, and the MCP gate's policy.",
    "visibility": "What the agent could receive, what a reader may see, and masks.",
    "memory": "What carries over between runs: conversations and recorded memory.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetGuide {
    /// Keys from the index. Without any, the index.
    #[serde(default)]
    topics: Vec<String>,
}

impl Reading for GetGuide {
    const NAME: &str = "get_runtime_semantics_guide";
    const TITLE: &str = "Read the guide";
    const DESCRIPTION: &str = "Explains the words in Watchdesk's answers. Without arguments it gives an index, and \
        otherwise the topics in full: statuses, step_kinds, transfer_and_delegation, routing_events_reference, \
        consent, visibility, memory.";
    const IS_RECORDED: bool = false;

    fn read(self, _: &Console) -> Result<Value> {
        if self.topics.is_empty() {
            let index: Value = TOPICS.iter().map(|topic| json!({"topic": topic.key, "about": topic.about})).collect();
            return Ok(json!({"index": index}));
        }
        let wanted: Vec<_> = self.topics.iter().map(|key| key.trim().to_lowercase().replace([' ', '-'], "_")).collect();
        if let Some(unknown) = wanted.iter().find(|key| TOPICS.iter().all(|topic| topic.key != *key)) {
            let keys: Vec<_> = TOPICS.iter().map(|topic| topic.key).collect();
            return Err(Error::NotFound(format!("the topics are {}, and not `{unknown}`", keys.join(", "))));
        }
        let chosen = TOPICS.iter().filter(|topic| wanted.iter().any(|key| key == topic.key));
        Ok(json!({"topics": chosen.map(|topic| json!({"topic": topic.key, "text": topic.text})).collect::<Value>()}))
    }
}
