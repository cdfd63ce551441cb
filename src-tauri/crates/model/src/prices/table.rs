//! A published table of many models' prices.

use std::collections::HashMap;
use std::sync::LazyLock;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Quote, Rate, litellm, spellings};
use crate::Timestamp;

/// `make prices` writes it. Its first line has its source and its date.
const SHIPPED: &str = include_str!("shipped.json");
const LONGEST_SOURCE: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct PriceTableInfo {
    pub source: String,
    /// The day on which its prices were current, as `2026-03-13`.
    pub date: String,
    pub models: u32,
    /// It came with Watchdesk, and not from a file.
    pub shipped: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Model {
    /// As `groq/qwen3-32b` where the price holds only at that provider.
    pub names: Vec<String>,
    pub rates: Vec<Rate>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    source: String,
    date: String,
    models: Vec<Model>,
}

#[derive(Debug)]
pub struct Table {
    contents: Contents,
    by_key: HashMap<String, usize>,
    shipped: bool,
}

impl Table {
    pub fn shipped() -> &'static Self {
        static TABLE: LazyLock<Table> =
            LazyLock::new(|| Table::new(serde_json::from_str(SHIPPED).expect("a test reads it"), true));
        &TABLE
    }

    /// Differs between releases whose tables differ, and costs no parsing.
    pub fn shipped_version() -> String {
        format!("{} {}", SHIPPED.lines().next().unwrap_or_default(), SHIPPED.len())
    }

    /// Reads a table in our own form or in LiteLLM's. That one has no date, so it is taken to be `now`'s.
    pub fn read(text: &str, now: Timestamp) -> Result<Self, String> {
        const FORMS: &str = "give Watchdesk's own, or LiteLLM's model_prices_and_context_window.json";
        let text = text.trim_start_matches('\u{feff}');
        let json: Value = serde_json::from_str(text).map_err(|error| format!("not JSON ({error}); {FORMS}"))?;
        let contents = if json["models"].is_array() {
            serde_json::from_str(text).map_err(|error| format!("not a price table: {error}"))?
        } else {
            let date = now.utc().date_naive().to_string().max(Self::shipped().contents.date.clone());
            Contents { source: "LiteLLM".to_owned(), date, models: litellm::models(&json) }
        };
        match contents.fault() {
            _ if contents.models.is_empty() => Err(format!("it holds no prices; {FORMS}")),
            Some(fault) => Err(fault),
            None => Ok(Self::new(contents, false)),
        }
    }

    fn new(mut contents: Contents, shipped: bool) -> Self {
        let mut by_key = HashMap::new();
        for (at, model) in contents.models.iter_mut().enumerate() {
            model.rates.sort_by(|a, b| (&a.from, a.above).cmp(&(&b.from, b.above)));
            for name in &model.names {
                by_key.entry(spellings::key(name)).or_insert(at);
            }
        }
        Self { contents, by_key, shipped }
    }

    /// In our own form.
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.contents)
    }

    pub fn info(&self) -> PriceTableInfo {
        let Contents { source, date, models } = &self.contents;
        PriceTableInfo {
            source: source.clone(),
            date: date.clone(),
            models: models.len() as u32,
            shipped: self.shipped,
        }
    }

    pub fn is_older_than_shipped(&self) -> bool {
        self.contents.date < Self::shipped().contents.date
    }

    /// The index of the model that has this key.
    pub(super) fn find(&self, key: &str) -> Option<usize> {
        self.by_key.get(key).copied()
    }

    pub(super) fn quote(&self, model: usize, at: Timestamp) -> Option<Quote> {
        let (rates, day) = (&self.contents.models[model].rates, Some(at.utc().date_naive().to_string()));
        let from = &rates.iter().rfind(|rate| rate.from <= day)?.from;
        let rates = rates.iter().filter(|rate| rate.from == *from).cloned().collect();
        Some(Quote { rates, table: Some(self.info()) })
    }
}

impl Contents {
    fn fault(&self) -> Option<String> {
        // Days are compared as text.
        let is_day = |text: &String| text.parse::<NaiveDate>().is_ok_and(|day| day.to_string() == *text);
        if !is_day(&self.date) {
            return Some("`date` must be a day such as 2026-03-13".to_owned());
        }
        if !(1..=LONGEST_SOURCE).contains(&self.source.chars().count()) {
            return Some(format!("`source` must have 1 to {LONGEST_SOURCE} characters"));
        }
        self.models.iter().enumerate().find_map(|(at, Model { names, rates })| {
            let fault = if names.is_empty() || rates.is_empty() {
                "it needs a name and a rate"
            } else if !rates.iter().flat_map(|rate| &rate.from).all(is_day) {
                "`from` must be a day such as 2026-03-13"
            } else {
                rates.iter().find_map(Rate::fault)?
            };
            Some(format!("model {}: {fault}", at + 1))
        })
    }
}
