//! Starts a run and follows its stream, which names the run only when it ends.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::calls::Fruxon;
use super::wire::{self, Done, object};
use crate::http::Events;
use crate::starting::{Agent, Live, NewRun, Started, Watcher};
use crate::{SourceError, Start};

/// The parameter that carries a message.
const MESSAGE: &str = "user_query";
const INVALID: &str = "Fruxon refused the start as invalid. Check the parameters against the agent's inputs, and any \
    attachments, chat user and environment.";
const MEANINGS: [(u16, &str); 5] = [
    (400, INVALID),
    (403, "Fruxon refused (403). Starting a run needs the scope agents:execute and access to the agent."),
    (404, "Fruxon has no such agent, or none of its revisions is deployed (404)."),
    (409, "Fruxon refused the run because it conflicts with another (409)."),
    (422, INVALID),
];

#[async_trait]
impl Start for Fruxon {
    async fn agents(&self) -> Result<Vec<Agent>, SourceError> {
        let enabled = self.api.agents().await?.into_iter().filter(|agent| agent.enabled != Some(false));
        let offered = |agent: wire::Agent| Agent {
            name: agent.id.clone(),
            id: agent.id,
            description: agent.description.or(agent.name),
        };
        Ok(enabled.map(offered).collect())
    }

    async fn start(&self, start: &NewRun, watcher: Watcher<'_>) -> Started {
        let mut parameters = start.parameters.clone().unwrap_or_default();
        if let Some(message) = &start.message
            && parameters.insert(MESSAGE.to_owned(), json!(message)).is_some()
        {
            return Started::No(format!("The message is sent as the parameter {MESSAGE}. Give only one of the two."));
        }
        let body = object([
            ("parameters", parameters.into()),
            ("attachments", json!(start.attachments)),
            ("chatUser", json!(start.chat_user)),
            ("sessionId", json!(start.conversation)),
            ("environmentSlug", json!(start.environment)),
        ])
        .into();
        let route = format!("{}:stream", start.agent);
        let events = self.api.http.stream_once(&self.api.path(&["agents", &route]), &[], &body).await;
        match events {
            Ok(events) => (self.follow(&start.agent, events, watcher).await)
                .unwrap_or_else(|error| Started::Unknown(error.message)),
            Err(failed) => failed.explained(&MEANINGS).into(),
        }
    }
}

impl Fruxon {
    async fn follow(&self, agent: &str, mut events: Events, watcher: Watcher<'_>) -> Result<Started, SourceError> {
        while let Some(event) = events.next().await? {
            // One frame that cannot be read is no reason to lose the run's id.
            let data = event.json::<Value>().unwrap_or_default();
            let text = |pointer| data.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
            match event.name.as_str() {
                "text" => text("/chunk").map(Live::Text).into_iter().for_each(watcher),
                "tool_call" => {
                    let name = text("/toolTrace/displayName").or_else(|| text("/toolTrace/tool/name"));
                    name.map(Live::Tool).into_iter().for_each(watcher);
                }
                "error" => {
                    let why = text("/message").unwrap_or_else(|| "Fruxon did not say why.".to_owned());
                    return Ok(Started::Failed(None, why));
                }
                "done" => return Ok(self.ended(agent, data.into(), watcher)),
                _ => {}
            }
        }
        Ok(Started::Unknown("Fruxon's stream ended before it named the run.".to_owned()))
    }

    fn ended(&self, agent: &str, done: Done, watcher: Watcher<'_>) -> Started {
        if let Some(id) = &done.run_id {
            self.known.note(id, agent, |run| (run.is_test, run.session_id) = (Some(false), done.session_id));
            watcher(Live::Began(id.clone()));
        }
        match (done.status.as_deref(), done.run_id) {
            (Some("WaitingForHuman"), id) => Started::Waiting(id),
            // Only a run that has ended comes with its trace.
            (Some(_), Some(id)) if !done.rest.contains_key("trace") => Started::Running(id),
            (_, id) => Started::Completed(id),
        }
    }
}
