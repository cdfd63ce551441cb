//! What the server says about its tools, kept so that a call needs no second round trip.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::timeout;
use watchdesk_console::relay::secret_arguments;
use watchdesk_model::Classification;
use watchdesk_model::policy::{SeenTool, ToolHints};

use super::Gate;
use crate::rpc::{Params, object};

/// For a server that changes a tool and does not say so.
const FRESH_FOR: Duration = Duration::from_secs(60);
const TIME_TO_LIST: Duration = Duration::from_secs(10);
const LONGEST_DESCRIPTION: usize = 300;
const MOST_PAGES: usize = 1000;

/// The default suits a tool that the server does not list.
#[derive(Clone, Default)]
pub struct Tool {
    /// `None` unless the server lists it.
    pub hints: Option<ToolHints>,
    pub description: Option<String>,
    pub schema: Value,
    pub secrets: Vec<Classification>,
}

impl Tool {
    fn read(tool: &Value) -> Arc<Self> {
        let hint = |key| tool["annotations"][key].as_bool();
        Arc::new(Self {
            hints: Some(ToolHints { read_only: hint("readOnlyHint"), destructive: hint("destructiveHint") }),
            description: tool["description"].as_str().and_then(first_sentence),
            schema: tool["inputSchema"].clone(),
            secrets: secret_arguments(&tool["inputSchema"]),
        })
    }
}

/// Descriptions are written for models, and can be long enough to push the arguments off a card.
fn first_sentence(description: &str) -> Option<String> {
    let sentence = description.trim().split("\n\n").next()?.split_inclusive(". ").next()?.trim();
    (1..=LONGEST_DESCRIPTION).contains(&sentence.chars().count()).then(|| sentence.to_owned())
}

#[derive(Default)]
pub struct Catalogue(Mutex<Known>);

#[derive(Default)]
struct Known {
    edition: u64,
    /// With when each was listed, unless the server has announced a change since.
    tools: HashMap<String, (Option<Instant>, Arc<Tool>)>,
}

impl Catalogue {
    pub fn edition(&self) -> u64 {
        self.0.lock().edition
    }

    pub fn forget(&self) {
        let mut known = self.0.lock();
        known.edition += 1;
        known.tools.values_mut().for_each(|(listed_at, _)| *listed_at = None);
    }

    /// Takes a page that was asked for at `edition`. False if the tools have changed since.
    fn learn(&self, edition: u64, page: &Value) -> bool {
        let mut known = self.0.lock();
        let entry = |tool: &Value| Some((tool["name"].as_str()?.to_owned(), (Some(Instant::now()), Tool::read(tool))));
        let is_current = known.edition == edition;
        known.tools.extend(page["tools"].as_array().filter(|_| is_current).into_iter().flatten().filter_map(entry));
        is_current
    }

    fn fresh(&self, name: &str) -> Option<Arc<Tool>> {
        self.0
            .lock()
            .tools
            .get(name)
            .filter(|(at, _)| at.is_some_and(|at| at.elapsed() < FRESH_FOR))
            .map(|(_, tool)| tool.clone())
    }

    /// For a tool that the server does not list just now. Its hints are not believed any more, but its passwords must
    /// still be masked and its edits checked.
    fn last_known(&self, name: &str) -> Arc<Tool> {
        let known = self.0.lock().tools.get(name).map(|(_, tool)| Tool { hints: None, ..Tool::clone(tool) });
        Arc::new(known.unwrap_or_default())
    }
}

impl Gate {
    /// [`Catalogue::learn`], and the names are kept for whoever writes rules.
    pub fn learn_tools(&self, edition: u64, page: &Value) -> bool {
        let seen = |tool: &Value| {
            let read_only = Some(tool["annotations"]["readOnlyHint"] == true);
            Some(SeenTool { name: tool["name"].as_str()?.to_owned(), read_only })
        };
        self.recorder.saw(page["tools"].as_array().into_iter().flatten().filter_map(seen).collect());
        self.catalogue.learn(edition, page)
    }

    pub async fn tool(&self, name: &str) -> Arc<Tool> {
        match self.catalogue.fresh(name) {
            Some(tool) => tool,
            None => timeout(TIME_TO_LIST, self.look_up(name))
                .await
                .ok()
                .flatten()
                .unwrap_or_else(|| self.catalogue.last_known(name)),
        }
    }

    async fn look_up(&self, name: &str) -> Option<Arc<Tool>> {
        let mut params = Params::new();
        for _ in 0..MOST_PAGES {
            let edition = self.catalogue.edition();
            let listed = self.upstream.ask("tools/list", &self.for_server(std::mem::take(&mut params))).await;
            if listed.is_err() && self.upstream.link.has_lost_session() {
                self.renew_lost_session().await;
                continue;
            }
            let page = listed.ok()?.value();
            if self.learn_tools(edition, &page) {
                if let Some(tool) = self.catalogue.fresh(name) {
                    return Some(tool);
                }
                params = object([("cursor", page["nextCursor"].as_str()?.into())]);
            }
        }
        None
    }
}
