//! Tokens and cost, in the shapes that real senders give them.

use serde_json::{Value, json};
use watchdesk_formats::otlp::{self, Encoding};
use watchdesk_model::prices::{Price, Prices};
use watchdesk_model::spend::{Spend, Spending};
use watchdesk_model::tree::Tree;
use watchdesk_model::{ExecutionId, Outline, Step, Summary, Timestamp};

use crate::reading::{TRACE, attributes, clean, fixture, step, step_with};

/// In, cached, written, out and thinking.
fn counts(step: &Step) -> [u64; 5] {
    [step.input_tokens, step.cached_tokens, step.cache_write_tokens, step.output_tokens, step.reasoning_tokens]
        .map(|count| count.unwrap_or(0))
}

fn gen_ai(usage: Value) -> Value {
    let named = usage.as_object().unwrap().iter().map(|(key, count)| (format!("gen_ai.usage.{key}"), count.clone()));
    Value::Object(named.collect())
}

fn answering(answer: Value) -> Value {
    json!({"openinference.span.kind": "LLM", "output.value": answer})
}

fn langfuse(usage: Value) -> Value {
    json!({"langfuse.observation.usage_details": usage})
}

#[track_caller]
fn assert_all(expected: [u64; 5], cases: &[Value]) {
    for plain in cases {
        assert_eq!(counts(&step_with(plain.clone())), expected, "{plain}");
    }
}

#[test]
fn cached_and_thinking_tokens_are_parts_in_every_spelling() {
    let langchain = json!({"input_tokens": 10000, "output_tokens": 1000, "total_tokens": 11000,
        "input_token_details": {"cache_read": 9000}, "output_token_details": {"reasoning": 900}});
    let chat = json!({"prompt_tokens": 10000, "completion_tokens": 1000, "total_tokens": 11000,
        "prompt_tokens_details": {"cached_tokens": 9000}, "completion_tokens_details": {"reasoning_tokens": 900}});
    let gemini = json!({"promptTokenCount": 10000, "cachedContentTokenCount": 9000, "candidatesTokenCount": 100,
        "thoughtsTokenCount": 900, "totalTokenCount": 11000});
    let parts = |cached: &str, thinking: &str| {
        gen_ai(json!({"input_tokens": 10000, "output_tokens": 1000, cached: 9000, thinking: 900}))
    };
    let cases = [
        parts("cache_read.input_tokens", "reasoning.output_tokens"),
        parts("cache_read_input_tokens", "reasoning_tokens"),
        parts("input_tokens.cached", "output_tokens.reasoning"),
        parts("details.cache_read_tokens", "details.thoughts_tokens"),
        parts("prompt_tokens_details.cached_tokens", "completion_tokens_details.reasoning_tokens"),
        gen_ai(json!({"input_tokens": 10000, "output_tokens": 1000, "output_token_details": "{'reasoning': 900}",
            "input_token_details": "{'audio': None, 'cache_read': 9000}"})),
        json!({"llm.token_count.prompt": 10000, "llm.token_count.prompt_details.cache_read": 9000,
            "llm.token_count.completion": 1000, "llm.token_count.completion_details.reasoning": 900}),
        json!({"ai.usage.inputTokens": 10000, "ai.usage.inputTokenDetails.noCacheTokens": 1000,
            "ai.usage.cachedInputTokens": 9000, "ai.usage.outputTokens": 1000, "ai.usage.reasoningTokens": 900}),
        json!({"ai.usage.promptTokens": 10000, "ai.usage.completionTokens": 100,
            "ai.response.providerMetadata": {"google": {"usageMetadata": gemini}}}),
        json!({"langsmith.metadata.usage_metadata": langchain}),
        json!({"gen_ai.response.prompt_tokens": 10000, "gen_ai.response.completion_tokens": 1000,
            "lk.llm_metrics": {"prompt_cached_tokens": 9000, "reasoning_tokens": 900}}),
        json!({"metadata.usage_object": chat.to_string().replace('"', "'").replacen('{', "{'is_byok': False, ", 1)}),
        json!({"mlflow.chat.tokenUsage": {"input_tokens": 10000, "output_tokens": 1000},
            "gen_ai.usage.cache_read.input_tokens": 9000, "gen_ai.usage.reasoning_tokens": 900}),
        json!({"openinference.span.kind": "LLM", "output.value": {"usage": chat},
            "llm.output_messages.0.message.content": "Yes."}),
        json!({"braintrust.metrics": {"prompt_tokens": 10000, "prompt_cached_tokens": 9000, "completion_tokens": 1000,
            "completion_reasoning_tokens": 900, "tokens": 11000}}),
        langfuse(
            json!({"input": 1000, "output": 100, "total": 11000, "input_cache_read": 9000, "output_reasoning": 900}),
        ),
        langfuse(json!({"input": 1000, "output": 100, "input_cached_tokens": 9000, "output_reasoning_tokens": 900})),
        langfuse(
            json!({"input": 10000, "output": 1000, "total": 11000, "input_cache_read": 9000, "output_reasoning": 900}),
        ),
        langfuse(json!({"input": 10000, "output": 1000, "input_priority": 1000, "input_priority_cache_read": 9000,
            "output_priority": 100, "output_priority_reasoning": 900})),
        langfuse(chat.clone()),
        langfuse(json!({"input_tokens": 10000, "input_tokens_details": {"cached_tokens": 9000}, "output_tokens": 1000,
            "output_tokens_details": {"reasoning_tokens": 900}})),
        answering(json!({"usage": chat})),
        answering(json!({"usageMetadata": gemini})),
        answering(json!({"usage_metadata": {"prompt_token_count": 10000, "cached_content_token_count": 9000,
            "candidates_token_count": 100, "thoughts_token_count": 900}})),
        answering(json!({"usage": {"prompt_tokens": 10000, "prompt_cache_hit_tokens": 9000, "completion_tokens": 1000,
            "completion_tokens_details": {"reasoning_tokens": 900}}})),
        answering(json!({"generations": [[{"message": {"kwargs": {"usage_metadata": langchain}}}]]})),
    ];
    assert_all([10000, 9000, 0, 1000, 900], &cases);
}

#[test]
fn an_input_that_leaves_out_the_cache_gets_it_back() {
    // The rest of the input is larger than the cache, so its size gives nothing away.
    let anthropic = json!({"input_tokens": 5000, "cache_read_input_tokens": 3000, "cache_creation_input_tokens": 500,
        "output_tokens": 100});
    let with = |key: &str, count: u64| {
        let mut usage = anthropic.clone();
        usage[key] = count.into();
        usage
    };
    let cases = [
        gen_ai(with("total_tokens", 8600)),
        gen_ai(with("input_tokens", 8500)),
        json!({"mlflow.chat.tokenUsage": with("input_tokens", 8500)}),
        json!({"ai.usage.inputTokens": 5000, "ai.response.providerMetadata": {"anthropic": {"usage": anthropic}}}),
        langfuse(anthropic.clone()),
        langfuse(json!({"input": 5000, "output": 100, "cache_read_input_tokens": 3000,
            "cache_creation_input_tokens": 100, "input_cache_creation_5m": 400})),
        langfuse(json!({"input": 4500, "output": 100, "total": 8600, "input_cache_read": 3000,
            "input_cache_creation": 500, "input_ephemeral_5m_input_tokens": 500})),
        answering(json!({"usage": {"inputTokens": 5000, "outputTokens": 100, "totalTokens": 8600,
            "cacheReadInputTokens": 3000, "cacheWriteInputTokens": 500}})),
    ];
    assert_all([8500, 3000, 500, 100, 0], &cases);
    assert_all([3520, 3000, 500, 100, 0], &[gen_ai(with("input_tokens", 20))]);

    let span =
        json!({"traceId": TRACE, "spanId": "b7ad6b7169203331", "attributes": attributes(gen_ai(anthropic.clone()))});
    for (scope, input) in
        [("openlit.instrumentation.anthropic", 8500), ("opentelemetry.instrumentation.anthropic", 5000)]
    {
        let request = json!({"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": [span]}]}]});
        let (document, _) = otlp::decode(request.to_string().as_bytes(), Encoding::Json).unwrap();
        assert_eq!(document.executions[0].steps[0].input_tokens, Some(input), "{scope}");
    }
}

#[test]
fn a_total_gives_what_the_sides_leave_out() {
    let with_total = |total: u64, more: Value| {
        let mut plain = gen_ai(json!({"input_tokens": 200, "output_tokens": 50, "total_tokens": total}));
        plain.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        counts(&step_with(plain))
    };
    assert_eq!(with_total(950, json!({})), [200, 0, 0, 750, 700]);
    assert_eq!(with_total(280, gen_ai(json!({"reasoning_tokens": 30}))), [200, 0, 0, 80, 30]);
    assert_eq!(with_total(250, gen_ai(json!({"reasoning_tokens": 30}))), [200, 0, 0, 50, 30]);
    assert_eq!(with_total(950, gen_ai(json!({"cached_tokens": 150}))), [200, 150, 0, 750, 700]);
    assert_eq!(with_total(380, gen_ai(json!({"cached_tokens": 100, "reasoning_tokens": 30}))), [300, 100, 0, 80, 30]);
    // Gemini's own tools fed it the rest.
    assert_eq!(with_total(1000, gen_ai(json!({"reasoning_tokens": 700}))), [250, 0, 0, 750, 700]);
    assert_eq!(with_total(950, json!({"gen_ai.request.model": "claude-sonnet-4-5"})), [900, 0, 0, 50, 0]);
    assert_eq!(with_total(0, json!({})), [200, 0, 0, 50, 0]);

    let sides = |plain| {
        let step = step_with(plain);
        (step.input_tokens, step.output_tokens)
    };
    assert_eq!(sides(gen_ai(json!({"input_tokens": 200, "total_tokens": 250}))), (Some(200), Some(50)));
    assert_eq!(sides(gen_ai(json!({"total_tokens": 250}))), (None, None));
    assert_eq!(sides(json!({"gen_ai.request.model": "embed-2", "gen_ai.usage.total_tokens": 8})), (Some(8), None));
    let most = i64::MAX;
    let huge =
        gen_ai(json!({"input_tokens": 1, "cached_tokens": most, "cache_write_tokens": most, "output_tokens": most}));
    assert_eq!(sides(huge).1, Some(most as u64));
}

#[test]
fn a_cost_is_its_total_or_else_the_sum_of_its_parts() {
    let cases = [
        json!({"gen_ai.cost.total_cost": "0.3", "gen_ai.cost.input_cost": "0.1"}),
        json!({"gen_ai.cost.input_cost": "0.1", "gen_ai.cost.output_cost": "0.2"}),
        json!({"litellm.cost.total": "0.3"}),
        json!({"hidden_params": {"response_cost": 0.3}}),
        json!({"gen_ai.cost.total_tokens": "0.3"}),
        json!({"llm.cost.prompt": "0.1", "llm.cost.completion": "0.2"}),
        gen_ai(json!({"total_cost": "0.3"})),
        gen_ai(json!({"input_cost": "0.1", "output_cost": "0.2"})),
        json!({"langfuse.observation.cost_details": {"input": 0.1, "cache_read_input_tokens": 0.1, "output": 0.1}}),
        json!({"mlflow.llm.cost": {"input_cost": 0.1, "output_cost": 0.2}}),
        json!({"langsmith.usage_metadata": {"total_cost": 0.3}}),
        json!({"ai.response.providerMetadata": {"openrouter": {"usage": {"cost": 0.3}}}}),
        json!({"ai.response.providerMetadata": {"gateway": {"cost": "0.3"}}}),
    ];
    for plain in cases {
        assert_eq!(step_with(plain.clone()).cost, Some(0.3), "{plain}");
    }
    let zero = attributes(json!({"langfuse.observation.cost_details": {"total": 0}}));
    assert_eq!(step(json!({"attributes": zero})).cost, Some(0.0));
    assert_eq!(step(json!({"attributes": zero, "status": {"code": 2}})).cost, None);
}

#[test]
fn a_tools_result_is_not_its_usage() {
    let result = json!({"usage": {"input_tokens": 5, "cost": 12}});
    let tool = step_with(json!({"openinference.span.kind": "TOOL", "output.value": result}));
    assert_eq!((tool.input_tokens, tool.cost), (None, None));
}

#[test]
fn the_composed_senders_get_their_costs() {
    let row = Price { model: "m-1".into(), input: 3.0, output: 15.0, cached: Some(0.3), cache_write: Some(3.75) };
    let (prices, now) = (Prices { rows: vec![row], imported: None }, Timestamp::now());
    let sent = |name: &str| clean(fixture(&format!("senders/{name}.json"))).remove(0);
    for (name, cost, estimated, partial) in [
        ("gateway-cost-breakdown", 0.0042, false, false),
        ("cost-on-one-call-only", 4.501, true, false),
        ("cache-write-price", 0.375, true, false),
        ("retry-then-fallback", 0.0045, true, false),
        ("attributes-dropped-partial-total", 0.0045, true, true),
    ] {
        let run = sent(name);
        let tree = Tree::build(run.steps.iter().map(|step| Outline::of(step, 0)).collect());
        let row = Summary::of(ExecutionId::of_trace(&run.id), &run, &tree, now);
        let expected = Spending { cost: Some(cost), estimated, partial };
        assert_eq!(Spend::of(&row, None, &tree, &prices, now).total, expected, "{name}");
    }
    assert_eq!(counts(&sent("thinking-tokens").steps[0]), [200, 0, 0, 750, 700]);
    assert_eq!(sent("mlflow-provider").steps[0].provider.as_deref(), Some("openai"));
}
