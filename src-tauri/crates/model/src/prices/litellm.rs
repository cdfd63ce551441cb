//! Reads LiteLLM's `model_prices_and_context_window.json`: an object of models, with dollars for one token.

use serde_json::Value;

use super::table::Model;
use super::{Rate, spellings};

const MODES: [&str; 4] = ["chat", "responses", "completion", "embedding"];
/// Their sound and pictures cost many times what their text does, and a call's counts do not say which is which.
const NOT_TEXT: [&str; 6] = ["audio", "realtime", "tts", "image", "live", "omni"];

pub(super) fn models(table: &Value) -> Vec<Model> {
    table.as_object().into_iter().flatten().filter_map(|(name, entry)| model(name, entry)).collect()
}

fn model(name: &str, entry: &Value) -> Option<Model> {
    if !MODES.contains(&entry["mode"].as_str()?) || NOT_TEXT.iter().any(|word| name.contains(word)) {
        return None;
    }
    let (provider, last) = (entry["litellm_provider"].as_str()?, name.rsplit('/').next()?);
    let name = match (provider, name.split('/').count()) {
        ("openai" | "anthropic" | "bedrock" | "bedrock_converse", 1) | ("xai" | "voyage", 2) => last.to_owned(),
        ("gemini", 1 | 2) if last.starts_with("gemini") => last.to_owned(),
        // The parts between are regions, with prices of their own.
        ("azure" | "azure_ai", 3..) => return None,
        _ => format!("{}/{last}", spellings::host(provider)?),
    };
    let base = rate(entry, "", &Rate::default()).filter(|rate| rate.input > 0.0)?;
    let longer = |key: &String| {
        let ending = key.strip_prefix("input_cost_per_token")?;
        let thousands: u64 = ending.strip_prefix("_above_")?.strip_suffix("k_tokens")?.parse().ok()?;
        Some(Rate { above: Some(thousands.saturating_mul(1000)), ..rate(entry, ending, &base)? })
    };
    let mut rates: Vec<_> = entry.as_object()?.keys().filter_map(longer).collect();
    rates.push(base);
    Some(Model { names: vec![name], rates })
}

fn rate(entry: &Value, ending: &str, base: &Rate) -> Option<Rate> {
    let amount = |key: &str| Some((entry[format!("{key}{ending}")].as_f64()? * 1e15).round() / 1e9);
    Some(Rate {
        input: amount("input_cost_per_token")?,
        output: amount("output_cost_per_token").unwrap_or(base.output),
        cached: amount("cache_read_input_token_cost").or(base.cached),
        cache_write: amount("cache_creation_input_token_cost").or(base.cache_write),
        ..Rate::default()
    })
}
