//! Whose a run is and how its sender labels it: the user, tags, metadata and scores.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::Execution;
use crate::lineage::scalar;
use crate::names::letters;
use crate::tree::Tree;

/// In bytes. A longer text is content and no label, and stays where it was sent.
pub const LONGEST: usize = 1024;
/// Of a run's tags, and of its metadata's keys.
pub const MOST: usize = 200;

// Metadata keys that stand for a field, best first, as `letters` gives them.
const USER: &[&str] = &["userid", "langfuseuserid", "mlflowtraceuser", "enduserid", "user", "langgraphauthuserid"];
const CONVERSATION: &[&str] =
    &["conversationid", "threadid", "sessionid", "langfusesessionid", "mlflowtracesession", "chatid"];
const REVISION: &[&str] = &["revision", "release", "appversion", "revisionid"];
const ENVIRONMENT: &[&str] = &["environment", "env"];
const TAGS: &[&str] = &["tags", "langfusetags"];
/// Metadata keys that name the customer for whom a run works, also with `id` or `name` after them.
const CUSTOMER: &[&str] = &["tenant", "customer", "account", "company", "org", "organization", "organisation"];
/// How the keys and tags start that frameworks add for their own use, mostly anew for each step.
#[rustfmt::skip]
const INTERNAL_KEYS: &[&str] = &[
    "_", "ls_", "lc_", "langgraph_", "checkpoint_", "langfuse", "mlflow.", "watchdesk_", "LANGSMITH_", "LANGCHAIN_",
    "OTEL_", "invocation_params", "usage_metadata",
];
const INTERNAL_TAGS: &[&str] = &["seq:step:", "graph:step:", "map:key:", "branch:to:", "langsmith:"];

/// An evaluation, or a person's feedback.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Score {
    pub name: String,
    /// A number, a boolean or a word.
    pub value: Option<Value>,
    /// What the value means, such as `pass`.
    pub label: Option<String>,
    pub comment: Option<String>,
    /// The step that it was recorded on.
    pub step_id: Option<String>,
}

impl Score {
    /// Whether it has a name, and a plain value or a label.
    pub fn is_whole(&self) -> bool {
        let is_plain = |value: &Value| !value.is_array() && !value.is_object();
        !self.name.is_empty() && self.value.as_ref().map_or(self.label.is_some(), is_plain)
    }

    /// True counts as 1 and false as 0. A rating such as `4` may have come as a label.
    pub fn number(&self) -> Option<f64> {
        let value = self.value.as_ref().and_then(text).or_else(|| self.label.clone())?.to_ascii_lowercase();
        value.parse::<bool>().map_or_else(|_| number(&value), |flag| Some(f64::from(u8::from(flag))))
    }

    /// Its label, or a value that is no number.
    pub fn word(&self) -> Option<String> {
        self.label.clone().or_else(|| text(self.value.as_ref()?).filter(|text| number(text).is_none()))
    }
}

/// What one span, its resource or a source's record says about its run.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    pub user_id: Option<String>,
    pub conversation_id: Option<String>,
    pub revision: Option<String>,
    pub environment: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Flat: each value is plain, or a list of plain ones.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Score>,
}

impl About {
    /// Takes in a sender's metadata, in which some keys stand for a field. What is known already stays.
    pub fn add_metadata<'a>(&mut self, given: impl IntoIterator<Item = (&'a str, &'a Value)>) {
        let mut flat = Vec::new();
        given.into_iter().for_each(|(key, value)| flatten(key.to_owned(), value, &mut flat));
        let names: Vec<_> = flat.iter().map(|(key, _)| letters(key)).collect();
        let under = |wanted: &str| names.iter().position(|name| name == wanted).map(|at| &flat[at].1);
        let fields = [
            (&mut self.user_id, USER),
            (&mut self.conversation_id, CONVERSATION),
            (&mut self.revision, REVISION),
            (&mut self.environment, ENVIRONMENT),
        ];
        for (field, keys) in fields {
            *field = field.take().or_else(|| keys.iter().find_map(|key| id(under(key)?)));
        }
        for ((key, value), name) in flat.into_iter().zip(names) {
            if TAGS.contains(&name.as_str()) {
                self.add_tags(&value);
            } else if !is_internal_key(&key) {
                self.add_entry(key, value);
            }
        }
    }

    /// From a list, or from text with commas.
    pub fn add_tags(&mut self, given: &Value) {
        let tags: Vec<_> = match given {
            Value::Array(items) => items.iter().filter_map(text).collect(),
            // Also a list as Python prints it.
            Value::String(all) => {
                all.split(',').map(|tag| tag.trim_matches([' ', '[', ']', '\'', '"']).to_owned()).collect()
            }
            _ => Vec::new(),
        };
        let is_meant = |tag: &String| is_label(tag) && !is_internal_tag(tag);
        tags.into_iter().filter(is_meant).for_each(|tag| self.add_tag(tag));
    }

    fn add_tag(&mut self, tag: String) {
        if self.tags.len() < MOST && !self.tags.contains(&tag) {
            self.tags.push(tag);
        }
    }

    fn add_entry(&mut self, key: String, value: Value) {
        if self.metadata.len() < MOST {
            self.metadata.entry(key).or_insert(value);
        }
    }

    /// What is known already stays.
    pub fn add(&mut self, other: Self) {
        self.user_id = self.user_id.take().or(other.user_id);
        self.conversation_id = self.conversation_id.take().or(other.conversation_id);
        self.revision = self.revision.take().or(other.revision);
        self.environment = self.environment.take().or(other.environment);
        other.tags.into_iter().for_each(|tag| self.add_tag(tag));
        other.metadata.into_iter().for_each(|(key, value)| self.add_entry(key, value));
        self.scores.extend(other.scores);
    }

    /// `run`, with this wherever it says nothing itself.
    pub fn fill(self, run: Execution) -> Execution {
        Execution {
            user_id: run.user_id.or(self.user_id),
            conversation_id: run.conversation_id.or(self.conversation_id),
            revision: run.revision.or(self.revision),
            environment: run.environment.or(self.environment),
            tags: [run.tags, self.tags].concat(),
            metadata: run.metadata.or_else(|| (!self.metadata.is_empty()).then(|| self.metadata.into())),
            scores: [run.scores, self.scores].concat(),
            ..run
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What a span says about its run, in marked text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SpanAbout {
    #[serde(skip_serializing_if = "About::is_empty")]
    pub own: About,
    #[serde(skip_serializing_if = "About::is_empty")]
    pub resource: About,
    /// It holds what its sender calls the input of the whole run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub declares_input: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub declares_output: bool,
}

/// By the span's id.
pub type SpanAbouts = HashMap<String, SpanAbout>;

/// Where spans disagree, the earlier in the tree wins, and any span wins over a resource.
pub fn of_trace(tree: &Tree, mut spans: SpanAbouts) -> About {
    let (mut run, mut resources) = (About::default(), About::default());
    for SpanAbout { own, resource, .. } in tree.steps().filter_map(|step| spans.remove(&step.id)) {
        run.add(own);
        resources.add(resource);
    }
    run.add(resources);
    run
}

/// A run's metadata as keys with one text each. Nested keys are joined by dots, and a list gives a pair for each item.
pub fn entries(run: &Execution) -> Vec<(String, String)> {
    let mut flat = Vec::new();
    for (key, value) in run.metadata.iter().filter_map(Value::as_object).flatten() {
        flatten(key.clone(), value, &mut flat);
    }
    let pairs = flat.iter().take(MOST).flat_map(|(key, value)| {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().filter_map(move |item| Some((key.clone(), text(item)?)))
    });
    pairs.collect()
}

/// A run's tags, each once.
pub fn tags(run: &Execution) -> impl Iterator<Item = &String> {
    let mut seen = HashSet::new();
    run.tags.iter().filter(move |tag| is_label(tag) && seen.insert(*tag)).take(MOST)
}

/// An id or a name, unless it is what a program prints for none.
pub fn id(value: &Value) -> Option<String> {
    scalar(value).filter(|id| is_label(id) && !["None", "null", "undefined"].contains(&id.as_str()))
}

pub fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Of a string, a number or a boolean.
pub fn text(value: &Value) -> Option<String> {
    value.as_bool().map(|flag| flag.to_string()).or_else(|| scalar(value))
}

pub fn is_internal_key(key: &str) -> bool {
    INTERNAL_KEYS.iter().any(|start| key.starts_with(start))
}

pub fn is_internal_tag(tag: &str) -> bool {
    INTERNAL_TAGS.iter().any(|start| tag.starts_with(start))
}

fn is_label(text: &str) -> bool {
    !text.trim().is_empty() && text.len() <= LONGEST
}

/// Recursion is safe here: every reader enforces the nesting limit.
fn flatten(key: String, value: &Value, flat: &mut Vec<(String, Value)>) {
    let is_plain = |value: &&Value| text(value).is_some_and(|text| is_label(&text));
    match value {
        _ if !is_label(&key) => {}
        Value::Object(inside) => inside.iter().for_each(|(name, value)| flatten(format!("{key}.{name}"), value, flat)),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().filter(is_plain).take(MOST).cloned().collect();
            flat.extend((!items.is_empty()).then(|| (key, items.into())));
        }
        _ => flat.extend(is_plain(&value).then(|| (key, value.clone()))),
    }
}

/// The names of the user and the customer for whom it ran.
pub fn owners(run: &Execution) -> Vec<String> {
    let is_customer = |key: &str| {
        let key = letters(key);
        CUSTOMER.iter().any(|start| matches!(key.strip_prefix(start), Some("" | "id" | "name")))
    };
    let customers = entries(run).into_iter().filter(|(key, _)| is_customer(key)).map(|(_, value)| value);
    run.user_id.iter().cloned().chain(customers).collect()
}
