use std::sync::Arc;

use serde_json::{Value, json};
use watchdesk_model::prices::{Price, Prices, Table, Usage};
use watchdesk_model::spend::{Spend, Spending};
use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, ExecutionId, Outline, Summary, Timestamp};

/// 1 December 2025. A newer table leaves that day's prices as they were.
fn day() -> Timestamp {
    Timestamp::from_micros(1_764_547_200_000_000)
}

fn input_price(prices: &Prices, provider: Option<&str>, model: &str) -> Option<f64> {
    prices.quote(provider, model, day()).map(|quote| quote.rates[0].input)
}

fn own(rows: &[(&str, f64)]) -> Prices {
    let row = |&(model, input): &(&str, f64)| Price {
        model: model.to_owned(),
        input,
        output: 0.0,
        cached: None,
        cache_write: None,
    };
    Prices { rows: rows.iter().map(row).collect(), imported: None }
}

fn importing(table: Value) -> Result<Prices, String> {
    Table::read(&table.to_string(), day()).map(|table| Prices { rows: Vec::new(), imported: Some(Arc::new(table)) })
}

fn of_steps(steps: Value) -> Spending {
    spending(Execution { steps: serde_json::from_value(steps).unwrap(), ..Execution::default() })
}

fn spending(run: Execution) -> Spending {
    let tree = Tree::build(run.steps.iter().map(|step| Outline::of(step, 0)).collect());
    let row = Summary::of(ExecutionId::of_trace("r"), &run, &tree, day());
    Spend::of(&row, run.cost, &tree, &Prices::default(), day()).total
}

fn call(id: &str, model: Option<&str>, input: u64) -> Value {
    json!({"id": id, "kind": "model", "status": "completed", "model": model, "input_tokens": input, "output_tokens": 0})
}

#[test]
fn a_model_has_its_own_price_however_its_name_is_spelled() {
    for (price, names) in [
        (2.5, "gpt-4o GPT-4o openai/gpt-4o openai:gpt-4o azure/gpt-4o-2024-08-06 openrouter/openai/gpt-4o"),
        (0.15, "gpt-4o-mini gpt-4o-mini-2024-07-18 gpt-4o-mini-2031-01-01"),
        (5.0, "gpt-4o-2024-05-13 openai/gpt-4o-20240513"),
        (3.0, "claude-sonnet-4-20250514 claude-sonnet-4-5@20250929 anthropic/claude-sonnet-4.5 claude-sonnet-4-5[1m]"),
        (
            3.0,
            "claude-3-5-sonnet-v2@20241022 claude-3-5-sonnet-latest global.anthropic.claude-sonnet-4-5-20250929-v1:0",
        ),
        (3.0, "bedrock:us.anthropic.claude-3-7-sonnet-20250219-v1:0 eu.anthropic.claude-sonnet-4-20250514-v1:0"),
        (3.3, "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
        (15.0, "claude-opus-4-1-20250805 claude-opus-4-20250514"),
        (5.0, "claude-opus-4-5-20251101"),
        (0.8, "us.amazon.nova-pro-v1:0 arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-pro-v1:0"),
        (0.3, "models/gemini-2.5-flash google-gla:gemini-2.5-flash publishers/google/models/gemini-2.5-flash"),
        (0.1, "gemini-2.0-flash-001 gemini-2.5-flash-lite gemini-2.5-flash-lite-preview-06-17"),
        (0.29, "groq/qwen/qwen3-32b groq:qwen/qwen3-32b"),
    ] {
        for name in names.split(' ') {
            assert_eq!(input_price(&Prices::default(), None, name), Some(price), "{name}");
        }
    }
}

#[test]
fn an_unknown_or_a_local_model_has_no_price() {
    let prices = Prices::default();
    let names = "m-1 gpt-4o-mega gpt-4o-audio-preview gpt-4o:free ft:gpt-4o-2024-08-06 ft:gpt-4o-mini:shop::a1 my-gpt-4o \
        claude-opus-4-99 llama3.1:8b deepseek-r1 deepseek-r1:8b mistral:latest mistral-nemo openai/gpt-oss-20b qwen3-32b \
        ollama/gpt-4o deepseek-ai/DeepSeek-V3-Base é@2025 /";
    for name in names.split(' ').chain([""]) {
        assert_eq!(input_price(&prices, Some("openai"), name), None, "{name}");
    }
    assert_eq!(input_price(&prices, Some("mistral_ai"), "mistral-nemo"), Some(0.15));
    assert_eq!(input_price(&prices, Some("ollama"), "mistral-small-latest"), None);
}

#[test]
fn the_users_closest_row_wins_under_every_spelling() {
    let prices = own(&[("gpt-4o", 1.0), ("gpt-4o-2024-11-20", 2.0), ("claude-*", 7.0), ("llama3", 0.0), ("m", 9.0)]);
    for (name, price) in [
        ("openai/gpt-4o-2024-08-06", Some(1.0)),
        ("azure/gpt-4o-2024-11-20", Some(2.0)),
        ("gpt-4o-mini", Some(0.15)),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", Some(7.0)),
        ("ollama/llama3", Some(0.0)),
        ("m-v2", None),
    ] {
        assert_eq!(input_price(&prices, None, name), price, "{name}");
    }
}

#[test]
fn a_price_is_that_of_the_runs_day() {
    let on = |at| Prices::default().quote(None, "o3", at).unwrap().rates[0].input;
    assert_eq!([on(Timestamp::from_micros(1_746_057_600_000_000)), on(day())], [10.0, 2.0]);
}

#[test]
fn a_long_calls_rate_goes_by_the_single_call() {
    let model = Some("claude-sonnet-4-5");
    let cost = |steps: Value| of_steps(steps).cost;
    assert_eq!(cost(json!([call("a", model, 200_000), call("b", model, 200_000)])), Some(1.2));
    assert_eq!(cost(json!([call("a", model, 300_000), call("b", model, 100_000)])), Some(2.1));
    let totals = Execution { model: model.map(str::to_owned), input_tokens: Some(400_000), ..Execution::default() };
    assert_eq!(spending(totals).cost, Some(1.2));
}

#[test]
fn a_call_without_a_price_leaves_the_others_priced_and_the_sum_partial() {
    let known = call("a", Some("gpt-4o"), 1_000_000);
    let with = |other: Value| of_steps(json!([known, other]));
    let partial = Spending { cost: Some(2.5), estimated: true, partial: true };
    assert_eq!(with(call("b", Some("llama3"), 5)), partial);
    assert_eq!(with(call("b", Some("llama3"), 0)), Spending { partial: false, ..partial });
    assert_eq!(with(call("b", None, 1_000_000)).cost, Some(5.0));
    let several = json!([known, call("b", Some("llama3"), 0), call("c", None, 1_000_000)]);
    assert_eq!(of_steps(several), partial);
    assert_eq!(of_steps(json!([call("b", Some("llama3"), 5)])), Spending::default());
}

#[test]
fn each_part_of_the_input_has_its_price() {
    let tokens = [1_000_000, 100_000, 600_000, 200_000].map(Some);
    let cost = |model| Prices::default().quote(None, model, day())?.cost(&Usage { tokens, is_one_call: true });
    assert_eq!(cost("claude-haiku-4-5"), Some(1.01));
    assert_eq!(cost("gpt-4o"), Some(2.75));
}

#[test]
fn an_imported_table_stands_before_the_shipped_one() {
    let entry = json!({"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 1.1e-6,
        "output_cost_per_token": 4e-6, "input_cost_per_token_above_128k_tokens": 2e-6});
    let local = json!({"litellm_provider": "ollama", "mode": "chat", "input_cost_per_token": 0});
    let prices =
        importing(json!({"sample_spec": {"mode": "one of"}, "gpt-4o": entry, "ollama/llama3": local})).unwrap();
    let rates = prices.quote(None, "gpt-4o", day()).unwrap().rates;
    let rates: Vec<_> = rates.iter().map(|rate| (rate.above, rate.input, rate.output)).collect();
    assert_eq!(rates, [(None, 1.1, 4.0), (Some(128_000), 2.0, 4.0)]);
    assert_eq!(input_price(&prices, None, "gpt-4o-2024-05-13"), Some(5.0));
    assert_eq!(input_price(&prices, None, "gpt-4o-2024-08-06"), Some(1.1));
    assert_eq!((prices.table().info().models, prices.table().is_older_than_shipped()), (1, false));
}

#[test]
fn a_bad_table_is_refused_with_its_fault_and_the_shipped_one_has_none() {
    let table =
        |date: &str, rate: Value| json!({"source": "s", "date": date, "models": [{"names": ["m"], "rates": [rate]}]});
    for (bad, fault) in [
        (json!([1]), "holds no prices"),
        (table("2031-1-1", json!({"input": 1})), "`date` must be a day"),
        (table("2031-01-01", json!({"input": -1})), "model 1: an amount"),
        (table("2031-01-01", json!({"input": 1, "from": "soon"})), "model 1: `from`"),
        (table("2031-01-01", json!({"input": 1, "outptu": 2})), "unknown field `outptu`"),
    ] {
        let error = importing(bad).unwrap_err();
        assert!(error.contains(fault), "{error}");
    }
    let again = Table::read(&Table::shipped().to_json().unwrap(), day()).unwrap();
    assert_eq!(again.info().models, Table::shipped().info().models);
}
