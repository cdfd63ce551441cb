//! Each call counts once.

use serde_json::json;
use watchdesk_model::usage::Metering;

use crate::traces::{Span, agent, chat, decoded, row, rows_of_sender, span, tool, tree_of};

const OUTER: (u64, u64) = (100, 800);
const INNER: (u64, u64) = (104, 797);

/// Under a root 1, which has the nodes 2 and 3.
fn in_graph(spans: Vec<Span>) -> Vec<Span> {
    let node = |id| span(id, 1, "node", (10, 990), json!({}));
    [vec![agent(1, 0, (0, 1000)), node(2), node(3)], spans].concat()
}

#[track_caller]
fn calls_and_input(spans: Vec<Span>) -> (u32, u64) {
    let row = row(&in_graph(spans));
    assert!(!row.tokens_partial);
    (row.model_calls, row.input_tokens.unwrap())
}

#[test]
fn the_senders_inputs_add_up_as_they_should() {
    let of = |name| rows_of_sender(name).remove(0);
    let twice = of("model-traced-twice");
    assert_eq!((twice.model_calls, twice.input_tokens, twice.output_tokens), (1, Some(300), Some(40)));
    assert_eq!(of("mcp-client-and-server").tool_calls, 1);
    let own = of("agent-usage-with-embedding-in-tool");
    assert_eq!((own.input_tokens, own.output_tokens, own.model.as_deref()), (Some(50_008), Some(2000), Some("m-1")));
    assert_eq!(of("retry-then-fallback").model.as_deref(), Some("m-1"));
    let dropped = of("attributes-dropped-partial-total");
    assert_eq!((dropped.warning_count, dropped.tokens_partial), (1, true));
}

#[test]
fn two_records_of_a_model_call_are_one_call() {
    let (outer, inner) = (|| chat(4, 2, OUTER), || chat(5, 1, INNER).by("openai"));
    let id = || json!({"gen_ai.response.id": "resp-1"});
    let late = chat(5, 3, (400, 900)).by("openai");
    for (case, twins) in [
        [outer().using(300, 40), inner().using(300, 40)],
        [outer().using(300, 40), inner()],
        [outer().using(0, 0), inner().using(300, 40)],
        [outer().using(300, 40), inner().using(300, 40).by("app").set("name", "ChatCompletion")],
        [outer().using(20, 40).with(id()), late.using(300, 40).with(id())],
        [outer().using(300, 40).with(json!({"gen_ai.response.id": "run-7"})), inner().using(300, 40).with(id())],
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(calls_and_input(twins.into()), (1, 300), "case {case}");
    }
    let total = agent(6, 1, (50, 900)).using(300, 40);
    assert_eq!(calls_and_input(vec![total, chat(4, 6, OUTER), inner().using(300, 40)]), (1, 300));
    let priced = [outer(), inner()].map(|call| call.using(300, 40).with(json!({"gen_ai.usage.cost": "0.5"})));
    assert_eq!(row(&in_graph(priced.into())).cost, Some(0.5));
}

#[test]
fn of_nested_records_the_one_that_knows_the_cache_and_the_thinking_counts() {
    let parts = json!({"gen_ai.usage.cache_read.input_tokens": 200, "gen_ai.usage.reasoning.output_tokens": 30});
    let outer = || chat(4, 2, OUTER).using(300, 40).with(parts.clone());
    let inner = || chat(5, 4, INNER).by("openai");
    let cost = json!({"gen_ai.usage.cost": "0.5"});
    for inner in [inner().using(300, 40), inner().using(100, 10), inner().using(0, 0)] {
        let spans = in_graph(vec![outer().with(cost.clone()), inner.with(cost.clone())]);
        let row = row(&spans);
        let counts = [row.input_tokens, row.cached_tokens, row.output_tokens, row.reasoning_tokens];
        assert_eq!((row.model_calls, counts, row.tokens_partial), (1, [300, 200, 40, 30].map(Some), false));
        assert_eq!(row.cost, Some(0.5));
        assert!(Metering::of(&tree_of(&decoded(&spans))).without_cost().is_empty());
    }
    let nameless = span(5, 4, "chat", INNER, json!({"gen_ai.operation.name": "chat"})).using(300, 40);
    assert_eq!(row(&in_graph(vec![chat(4, 2, OUTER).using(300, 40), nameless])).model.as_deref(), Some("m-1"));
    // The outer one tells only of the last of two calls.
    let both = [chat(5, 4, (100, 400)), chat(6, 4, (500, 800))].map(|call| call.using(300, 40));
    assert_eq!(calls_and_input([&[outer()], &both[..]].concat()), (2, 600));
}

#[test]
fn zeros_for_a_call_that_answered_are_unknown() {
    let streamed = chat(5, 2, (500, 800)).using(0, 0).with(json!({"gen_ai.usage.cost": "0"}));
    let with = |call: Span| row(&in_graph(vec![chat(4, 2, (100, 400)).using(300, 40), call]));
    let row = with(streamed.clone());
    assert_eq!((row.input_tokens, row.tokens_partial, row.cost), (Some(300), true, None));
    assert!(!with(streamed.failing("429")).tokens_partial);
}

#[test]
fn two_providers_models_are_two_calls_and_a_deployment_is_its_model() {
    let calls = |provider: &str| {
        let of = |id, scope, provider, model| {
            let names = json!({"gen_ai.provider.name": provider, "gen_ai.response.model": model});
            chat(id, 2, OUTER).by(scope).using(300, 40).with(names)
        };
        calls_and_input(vec![of(4, "one", "openai", "m-1"), of(5, "other", provider, "prod")]).0
    };
    assert_eq!(["anthropic", "azure", "openai.chat"].map(calls), [2, 1, 1]);
}

#[test]
fn calls_that_look_alike_stay_apart() {
    let id = |id| json!({"gen_ai.response.id": id});
    for (case, calls) in [
        [chat(4, 2, OUTER), chat(5, 2, OUTER)],
        [chat(4, 2, OUTER), chat(5, 1, INNER)],
        [chat(4, 2, OUTER), chat(5, 3, INNER).set("name", "translate")],
        [chat(4, 2, OUTER), chat(5, 2, INNER).set("name", "translate")],
        [chat(4, 2, OUTER).with(id("a")), chat(5, 1, INNER).by("openai").with(id("b"))],
        [chat(4, 2, (100, 400)).with(id("a")), chat(5, 1, (400, 800)).by("openai").with(id("a"))],
        [chat(4, 2, (100, 500)), chat(5, 1, (300, 800)).by("openai")],
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(calls_and_input(calls.map(|call| call.using(300, 40)).into()), (2, 600), "case {case}");
    }
    let both = |n: u64| [chat(100 + n, 2, (100 + n, 800 - n)), chat(200 + n, 1, (200 + n, 700 + n)).by("openai")];
    assert_eq!(calls_and_input((0..20).flat_map(both).map(|call| call.using(300, 40)).collect()), (20, 6000));
}

#[test]
fn logfires_call_counts_once_with_the_usage_in_its_answer_streamed_or_not() {
    let of = |id, template: &str, times| {
        let plain = json!({"logfire.msg_template": template, "async": false, "request_data": {"model": "m-1"}});
        span(id, 2, template, times, plain)
    };
    let opening = || of(4, "Chat Completion with {request_data[model]!r}", (100, 200));
    let streamed = of(5, "streaming response from {request_data[model]!r} took {duration:.2f}s", (800, 800));
    let answer = json!({"response_data": {"usage": {"prompt_tokens": 300, "completion_tokens": 40}}});
    let named = opening().with(json!({"gen_ai.operation.name": "chat"}));
    let streamed = streamed.with(answer.clone());
    for spans in [vec![opening().with(answer)], vec![opening(), streamed.clone()], vec![named, streamed]] {
        assert_eq!(row(&in_graph(spans.clone())).model.as_deref(), Some("m-1"));
        assert_eq!(calls_and_input(spans), (1, 300));
    }
    assert_eq!(row(&in_graph(vec![opening().failing("429")])).model_calls, 1);
}

#[test]
fn a_tool_call_counts_once_however_many_spans_record_it() {
    let mcp = |id, parent, kind: u8| {
        span(id, parent, "tools/call look", (200, 300), json!({"mcp.method.name": "tools/call"})).set("kind", kind)
    };
    let id = |id| json!({"gen_ai.tool.call.id": id});
    let http = span(6, 5, "POST", (200, 300), json!({}));
    let cases = [
        (vec![tool(4, 2, "mcp__crm__look", OUTER), mcp(5, 4, 3), http, mcp(7, 6, 2)], 1),
        (vec![mcp(4, 2, 3), mcp(5, 2, 2)], 1),
        (vec![tool(4, 2, "look", OUTER), tool(5, 4, "look", INNER)], 1),
        (vec![tool(4, 2, "look", OUTER).with(id("a")), tool(5, 3, "look", INNER).by("other").with(id("a"))], 1),
        (vec![tool(4, 2, "look", OUTER), tool(5, 2, "execute_tool (merged)", (800, 801))], 1),
        (vec![mcp(4, 2, 3), mcp(5, 4, 2), mcp(6, 2, 3), mcp(7, 6, 2)], 2),
        (vec![tool(4, 2, "look", OUTER), tool(5, 2, "look", OUTER)], 2),
        (vec![tool(4, 2, "look", OUTER), tool(5, 4, "look", (200, 300))], 2),
        (vec![tool(4, 2, "outlook", OUTER), mcp(5, 4, 3)], 2),
        (vec![tool(4, 2, "look", OUTER), agent(5, 4, INNER), tool(6, 5, "look", INNER)], 2),
    ];
    for (case, (spans, calls)) in cases.into_iter().enumerate() {
        assert_eq!(row(&in_graph(spans)).tool_calls, calls, "case {case}");
    }
}

#[test]
fn a_summary_beside_the_calls_adds_nothing_but_its_cost() {
    let calls = || vec![chat(4, 2, (100, 400)).using(100, 10), chat(5, 2, (500, 800)).using(200, 20)];
    let with = |summary: Span| [calls(), vec![summary]].concat();
    let note = |parent| span(6, parent, "result", (900, 910), json!({}));
    assert_eq!(calls_and_input(with(note(2).using(300, 30))), (2, 300));
    assert_eq!(calls_and_input(with(note(3).using(200, 20))), (2, 300));
    assert_eq!(calls_and_input(with(chat(6, 2, (50, 900)).set("name", "turn").using(300, 30))), (2, 300));
    assert_eq!(calls_and_input(with(chat(6, 2, (820, 900)).using(300, 30))), (3, 600));
    assert_eq!(calls_and_input(with(note(2).using(7, 1))), (2, 307));

    let spans = in_graph(with(note(2).using(300, 30).with(json!({"gen_ai.usage.cost": "0.5"}))));
    assert_eq!(row(&spans).cost, Some(0.5));
    assert!(Metering::of(&tree_of(&decoded(&spans))).without_cost().is_empty());
}

#[test]
fn an_agents_usage_is_its_own_unless_it_sums_up_what_is_under_it() {
    let input = |under: Vec<Span>| row(&[vec![agent(1, 0, (0, 1000)).using(500, 50)], under].concat()).input_tokens;
    let embedding = span(3, 1, "vectors", INNER, json!({"gen_ai.operation.name": "embeddings"})).using(8, 0);
    assert_eq!(input(vec![embedding]), Some(508));
    assert_eq!(input(vec![tool(2, 1, "ask", OUTER), chat(3, 2, INNER).using(30, 3)]), Some(530));
    assert_eq!(input(vec![tool(2, 1, "ask", OUTER), chat(3, 2, INNER).using(500, 50)]), Some(500));
    assert_eq!(input(vec![chat(3, 1, INNER).using(30, 3)]), Some(30));
}

#[test]
fn what_a_search_a_guardrail_or_a_judge_used_is_added_to_its_callers_usage() {
    let of_kind = |id, parent, kind| span(id, parent, "side", INNER, json!({"openinference.span.kind": kind}));
    let small = || chat(3, 2, INNER).with(json!({"gen_ai.response.model": "small"})).using(8, 1);
    for caller in [agent(1, 0, OUTER).with(json!({"gen_ai.request.model": "m-1"})), chat(1, 0, OUTER)] {
        for under in [
            vec![of_kind(2, 1, "GUARDRAIL"), small()],
            vec![of_kind(2, 1, "EVALUATOR"), small()],
            vec![of_kind(2, 1, "RERANKER").using(8, 0)],
            vec![of_kind(2, 1, "RETRIEVER").using(8, 0), of_kind(3, 2, "EMBEDDING").using(8, 0)],
            vec![of_kind(2, 1, "EMBEDDING").using(8, 0)],
        ] {
            let row = row(&[vec![caller.clone().using(500, 50)], under].concat());
            assert_eq!((row.input_tokens, row.model.as_deref()), (Some(508), Some("m-1")));
        }
    }
    let wrapped = row(&[chat(1, 0, OUTER).using(8, 0), of_kind(2, 1, "EMBEDDING").using(8, 0)]);
    assert_eq!((wrapped.model_calls, wrapped.input_tokens), (1, Some(8)));
}

#[test]
fn langsmiths_own_kind_overrules_its_operation() {
    let run = |id, kind, operation| {
        let plain = json!({"langsmith.span.kind": kind, "gen_ai.operation.name": operation});
        span(id, 2, kind, (id * 100, id * 100 + 50), plain)
    };
    let chain = vec![run(4, "retriever", "embeddings"), run(5, "prompt", "chat"), run(6, "llm", "chat").using(9, 1)];
    assert_eq!(calls_and_input(chain), (1, 9));
}

#[test]
fn preparing_a_request_is_no_call_and_logfires_function_is_one() {
    let prepare = chat(4, 2, (50, 60)).set("name", "OpenAI._prepare_chat_with_tools");
    assert_eq!(calls_and_input(vec![prepare, chat(5, 2, OUTER).using(9, 1)]), (1, 9));
    let plain = json!({"logfire.msg_template": "Function: {name}", "name": "look"});
    let function = [span(1, 0, "Function: {name}", OUTER, plain)];
    assert_eq!((row(&function).tool_calls, &*decoded(&function).steps[0].name), (1, "look"));
}

#[test]
fn messages_are_read_from_logfires_events_and_beside_printed_objects() {
    let step = |attributes| decoded([&span(1, 0, "call", (0, 9), attributes)]).steps.remove(0);
    let events = json!([
        {"event.name": "gen_ai.user.message", "role": "user", "content": "Where is it?"},
        {"event.name": "gen_ai.assistant.message", "role": "assistant", "content": "In Leeds."},
    ]);
    let logfire = step(json!({"gen_ai.operation.name": "chat", "events": events.to_string()}));
    let question = json!([{"role": "user", "content": "Where is it?"}]);
    assert_eq!(logfire.input.as_ref(), Some(&question));
    assert_eq!(logfire.output, Some(json!([{"role": "assistant", "content": "In Leeds."}])));
    let foreign = step(json!({"gen_ai.operation.name": "chat", "events": r#"[{"event.name": "click"}]"#}));
    assert!(foreign.input.is_none() && foreign.attributes.contains_key("events"));

    let llama_index = step(json!({
        "openinference.span.kind": "LLM", "input.value": r#"{"messages": ["ChatMessage(role='user')"]}"#,
        "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Where is it?",
    }));
    assert_eq!(llama_index.input, Some(question));
}

#[test]
fn an_agent_is_named_without_the_method_that_was_traced() {
    for (name, agent) in [("order_desk._execute_core", "order_desk"), ("order_desk.run", "order_desk"), ("a.b", "a.b")]
    {
        let root = span(1, 0, name, (0, 9), json!({"openinference.span.kind": "AGENT"}));
        assert_eq!(row(&[root]).agent.as_deref(), Some(agent));
    }
}
