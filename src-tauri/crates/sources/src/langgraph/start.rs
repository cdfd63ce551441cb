//! Starts a run on a new thread or an idle one, and reads its stream.

use std::collections::HashSet;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::asks::asks;
use super::calls::LangGraph;
use super::control::explained;
use super::messages::{prose, text, tool_calls};
use crate::http::{Events, Failed};
use crate::starting::{Agent, Live, NewRun, STILL_ASKING, Started, Watcher};
use crate::{SourceError, Start};

const NO_THREAD: &str = "The server has no thread with this conversation's id.";
const NO_SCHEMA: &str = "The graph's input schema could not be read, so the message might not reach it.";

#[derive(Deserialize)]
struct Assistant {
    assistant_id: String,
    graph_id: String,
    name: Option<String>,
    description: Option<String>,
}

#[async_trait]
impl Start for LangGraph {
    /// A graph's own assistant comes before those that were made from it, so that the graph's name means that one.
    async fn agents(&self) -> Result<Vec<Agent>, SourceError> {
        let found = self.http.post::<Vec<Assistant>>(&["assistants", "search"], &json!({"limit": 1000})).await?;
        let agent = |Assistant { assistant_id, graph_id, name, description }| {
            let own_name = name.filter(|name| *name != graph_id);
            let is_custom = own_name.is_some();
            let description = own_name.into_iter().chain(description).reduce(|name, more| format!("{name}: {more}"));
            (is_custom, Agent { id: assistant_id, name: graph_id, description })
        };
        let mut agents: Vec<_> = found.body.into_iter().map(agent).collect();
        agents.sort_by_key(|(is_custom, agent)| (agent.name.clone(), *is_custom));
        Ok(agents.into_iter().map(|(_, agent)| agent).collect())
    }

    async fn start(&self, start: &NewRun, watcher: Watcher<'_>) -> Started {
        self.begin(start, watcher).await.unwrap_or_else(|ended| ended)
    }
}

impl LangGraph {
    /// An error is an early end.
    async fn begin(&self, start: &NewRun, watcher: Watcher<'_>) -> Result<Started, Started> {
        let mut run = json!({
            "assistant_id": start.agent,
            "input": self.input(start).await?,
            "stream_mode": ["messages-tuple"],
            "stream_subgraphs": true,
            "multitask_strategy": "reject",
            "on_disconnect": "continue",
        });
        let thread = match &start.conversation {
            Some(thread) => self.idle(thread, start).await?,
            None => {
                // One call makes both, so a refusal leaves no empty thread, and a lost answer no unknown id.
                run["if_not_exists"] = "create".into();
                uuid::Uuid::new_v4().to_string()
            }
        };
        match self.http.stream_once(&["threads", &thread, "runs", "stream"], &[], &run).await {
            Ok(events) => relay(events, &thread, watcher).await,
            Err(failed) if self.was_busy(&thread, &failed).await => return Err(Started::AlreadyRunning),
            Err(Failed::NoEffect(error)) if matches!(error.status, Some(404 | 422)) => {
                return Err(Started::No("The server has no such agent, or refused its input.".to_owned()));
            }
            Err(Failed::Unknown(_)) if start.conversation.is_none() && self.has_run(&thread).await => {}
            Err(failed) => return Err(explained(failed).into()),
        }
        Ok(match self.glance(&thread).await {
            Ok(Some(snapshot)) => Started::of(super::execution(&snapshot)),
            _ => Started::Running(thread),
        })
    }

    async fn has_run(&self, thread: &str) -> bool {
        self.runs(thread).await.is_ok_and(|runs| !runs.is_empty())
    }

    /// New input on a parked thread drops its question, so this is the last call before the start.
    async fn idle(&self, thread: &str, start: &NewRun) -> Result<String, Started> {
        let snapshot = match self.glance(thread).await {
            Err(error) if error.status != Some(422) => return Err(Started::No(error.message)),
            found => found.ok().flatten().ok_or_else(|| Started::No(NO_THREAD.to_owned()))?,
        };
        let had = |key| snapshot.thread.metadata.get(key).and_then(text);
        let is_its_own =
            |graph: &String| *graph == start.agent_name || had("assistant_id").as_ref() == Some(&start.agent);
        // A thread is one execution, and another graph would read its checkpoints as its own.
        if let Some(graph) = had("graph_id").filter(|graph| !is_its_own(graph)) {
            let why = format!("This conversation belongs to {graph}. Continue it with that agent, or start a new one.");
            return Err(Started::No(why));
        }
        match asks(&snapshot) {
            None => Err(Started::AlreadyRunning),
            Some(asks) if asks.is_empty() => Ok(snapshot.thread.thread_id),
            Some(_) => Err(Started::No(STILL_ASKING.to_owned())),
        }
    }

    /// A graph drops the keys that it does not know, so the message must go where its schema has room for it.
    async fn input(&self, start: &NewRun) -> Result<Map<String, Value>, Started> {
        let mut input = start.parameters.clone().unwrap_or_default();
        let Some(message) = &start.message else { return Ok(input) };
        let schemas = match self.http.get::<Value>(&["assistants", &start.agent, "schemas"], &[]).await {
            Ok(answer) => answer.body,
            // The server has no schema to give, and asking again would not change that.
            Err(SourceError { status: Some(400..=407 | 409..=428), .. }) => Value::Null,
            Err(SourceError { status: Some(500), .. }) if self.is_javascript().await => {
                self.fields_in_use(&start.agent).await?
            }
            Err(error) => return Err(Started::No(format!("{NO_SCHEMA} {error}"))),
        };
        // The server cannot describe every graph's input, but it still knows its state.
        let schema = &schemas[if schemas["input_schema"].is_null() { "state_schema" } else { "input_schema" }];
        match schema["properties"].as_object().filter(|fields| !fields.is_empty() && !fields.contains_key("messages")) {
            None => match input.entry("messages").or_insert_with(|| json!([])).as_array_mut() {
                Some(messages) => messages.push(json!({"role": "user", "content": message})),
                None => return Err(Started::No("The parameter `messages` must be a list.".to_owned())),
            },
            Some(fields) => {
                let is_required =
                    |key: &str| schema["required"].as_array().is_some_and(|all| all.contains(&key.into()));
                let free = fields.iter().filter(|(key, field)| takes_text(field) && !input.contains_key(*key));
                let key = free.map(|(key, _)| key).min_by_key(|key| !is_required(key)).ok_or_else(|| {
                    let keys = fields.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
                    Started::No(format!("This graph has no field for a message. Give parameters instead: {keys}."))
                })?;
                input.insert(key.clone(), message.as_str().into());
            }
        }
        Ok(input)
    }

    /// That server fails for good on the schema of a graph that has neither TypeScript's types nor Zod's.
    async fn is_javascript(&self) -> bool {
        self.http.get::<Value>(&["info"], &[]).await.is_ok_and(|info| info.body["context"] == "js")
    }

    /// In place of the schemas, the names in the state of the assistant's last thread.
    async fn fields_in_use(&self, assistant: &str) -> Result<Value, Started> {
        let query = json!({"metadata": {"assistant_id": assistant}, "limit": 1});
        let found = self.http.post::<Value>(&["threads", "search"], &query).await;
        let found = found.map_err(|error| Started::No(format!("{NO_SCHEMA} {error}")))?.body;
        let names = found[0]["values"].as_object().into_iter().flat_map(Map::keys);
        let fields: Map<_, _> = names.map(|name| (name.clone(), json!({}))).collect();
        Ok(json!({"state_schema": {"properties": fields}}))
    }
}

fn takes_text(field: &Value) -> bool {
    field["type"] == "string" || field["anyOf"].as_array().is_some_and(|kinds| kinds.iter().any(takes_text))
}

/// However the stream ends, the thread says what became of the run.
async fn relay(mut events: Events, thread: &str, watcher: Watcher<'_>) {
    watcher(Live::Began(thread.to_owned()));
    let (mut speaking, mut calls) = (None, HashSet::new());
    while let Ok(Some(event)) = events.next().await {
        // A subgraph's events are named `messages|NAMESPACE`.
        let Some(pair) = event.json::<Value>().ok().filter(|_| event.name.starts_with("messages")) else { continue };
        let message = &pair[0];
        if !matches!(message["type"].as_str(), Some("ai" | "AIMessageChunk")) {
            continue;
        }
        if let Some(said) = prose(message) {
            let is_next = speaking.replace(message["id"].clone()).is_some_and(|before| before != message["id"]);
            watcher(Live::Text(if is_next { format!("\n\n{said}") } else { said }));
        }
        for call in tool_calls(message) {
            if let Some(name) = text(&call["name"]).filter(|_| calls.insert(call["id"].to_string())) {
                watcher(Live::Tool(name));
            }
        }
    }
}
