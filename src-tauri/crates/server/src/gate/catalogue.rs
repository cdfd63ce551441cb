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
use super::rpc::{Params, object};

/// For a server that changes a tool and does not say so.
const FRESH_FOR: Duration = Duration::from_secs(60);
const TIME_TO_LIST: Duration = Duration::from_secs(10);
const LONGEST_DESCRIPTION: usize = 300;
const MOST_PAGES: usize = 1000;

/// The default suits a tool that the server does not list.
#[derive(Default)]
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
    tools: HashMap<String, (Instant, Arc<Tool>)>,
}

impl Catalogue {
    pub fn edition(&self) -> u64 {
        self.0.lock().edition
    }

    pub fn forget(&self) {
        let mut known = self.0.lock();
        *known = Known { edition: known.edition + 1, tools: HashMap::new() };
    }

    /// Takes a page that was asked for at `edition`. False if the tools have changed since.
    fn learn(&self, edition: u64, page: &Value) -> bool {
        let mut known = self.0.lock();
        let entry = |tool: &Value| Some((tool["name"].as_str()?.to_owned(), (Instant::now(), Tool::read(tool))));
        let is_current = known.edition == edition;
        known.tools.extend(page["tools"].as_array().filter(|_| is_current).into_iter().flatten().filter_map(entry));
        is_current
    }

    fn fresh(&self, name: &str) -> Option<Arc<Tool>> {
        self.0.lock().tools.get(name).filter(|(at, _)| at.elapsed() < FRESH_FOR).map(|(_, tool)| tool.clone())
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
            None => timeout(TIME_TO_LIST, self.look_up(name)).await.ok().flatten().unwrap_or_default(),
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
