//! A run's status and time.

use serde_json::json;
use watchdesk_model::Status::{self, Cancelled, Completed, Failed, Incomplete, Running};

use crate::reading::TRACE;
use crate::traces::{Span, agent, chat, decoded, row, row_after, rows_of_sender, span, tool, tree_of};

const ALL: (u64, u64) = (0, 1000);
const REMOTE: u32 = 0x301;

fn request() -> Span {
    span(1, 0, "POST /chat", ALL, json!({"http.request.method": "POST"})).set("kind", 2)
}

#[test]
fn the_senders_inputs_end_as_they_should() {
    let ends = |name| Vec::from_iter(rows_of_sender(name).into_iter().map(|row| (row.status, row.error)));
    let failed = |why: &str| (Failed, Some(why.to_owned()));
    assert_eq!(ends("own-trace-id"), [(Completed, None), failed("depot lookup timed out")]);
    assert_eq!(ends("remote-parent"), [failed("no stock")]);
    assert_eq!(ends("agent-failed-under-http-200"), [failed("provider overloaded")]);
    assert_eq!([ends("cancelled-abort-error"), ends("cancelled-strands")], [[(Cancelled, None)], [(Cancelled, None)]]);
    assert_eq!(ends("never-ended"), [(Incomplete, None)]);
    assert_eq!(rows_of_sender("stream-outlives-root")[0].duration_ms, Some(12_000));
}

#[test]
fn a_marked_span_is_the_root_unless_its_parent_comes() {
    let top = || span(2, 9, "work", (10, 900), json!({}));
    for marked in [
        top().set("flags", REMOTE),
        top().set("kind", "SPAN_KIND_SERVER"),
        top().with(json!({"langfuse.internal.is_app_root": true})),
        top().with(json!({"langsmith.is_root": true})),
        top().with(json!({"langsmith.span.kind": "chain"})).set("parentSpanId", &TRACE[..16]),
    ] {
        assert_eq!(row(&[marked.clone().failing("no"), chat(3, 77, (20, 30))]).status, Failed);
        assert_eq!(tree_of(&decoded([&marked])).nodes[0].detached, None);
    }
    assert_eq!(row(&[top().set("flags", 0x101)]).status, Running);
    let served = tool(2, 9, "look", (500, 600)).set("flags", REMOTE).failing("no");
    let whole = [served.clone(), agent(9, 0, ALL)];
    assert_eq!((row(&whole).status, tree_of(&decoded(&whole)).nodes[1].depth), (Completed, 1));
    // The caller was killed while it waited for that tool.
    assert_eq!(row_after(60, &[chat(3, 8, (10, 400)), served]).status, Incomplete);
}

#[test]
fn the_remote_flag_is_read_from_protobuf() {
    use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, TracesData};
    let (trace_id, span_id, parent_span_id) = (vec![1; 16], vec![2; 8], vec![3; 8]);
    let spans = vec![Span { trace_id, span_id, parent_span_id, flags: REMOTE, ..Span::default() }];
    let scope_spans = vec![ScopeSpans { spans, ..ScopeSpans::default() }];
    let request = TracesData { resource_spans: vec![ResourceSpans { scope_spans, ..ResourceSpans::default() }] };
    let trace = crate::reading::clean(prost::Message::encode_to_vec(&request)).remove(0);
    assert_eq!(tree_of(&trace).nodes[0].detached, None);
}

#[test]
fn a_lone_agent_whose_parent_never_comes_is_the_root_once_all_is_quiet() {
    let over_time = |spans: &[Span]| [row(spans).status, row_after(11, spans).status];
    assert_eq!(over_time(&[agent(2, 9, ALL).failing("no"), chat(3, 2, ALL)]), [Running, Failed]);
    let chain = span(2, 9, "LangGraph", ALL, json!({"openinference.span.kind": "CHAIN"}));
    let graph = chain.clone().by("openinference.instrumentation.langchain");
    assert_eq!(over_time(&[graph.clone(), chat(3, 2, ALL)]), [Running, Completed]);
    for part in [
        vec![graph.with(json!({"metadata": {"langgraph_node": "plan"}})), chat(3, 2, ALL)],
        vec![chain, chat(3, 2, ALL)],
        vec![chat(3, 9, ALL)],
        vec![agent(2, 9, (10, 20)), chat(3, 9, (30, 40))],
    ] {
        assert_eq!(over_time(&part), [Running, Incomplete]);
    }
}

#[test]
fn a_request_ends_as_the_work_under_it() {
    let (first, second) = ((10, 400), (500, 900));
    let handler = span(5, 1, "handler", ALL, json!({}));
    let chain = span(5, 1, "graph", ALL, json!({"openinference.span.kind": "CHAIN", "input.value": "Hi"}));
    let aborted = |span: Span| span.throwing("AbortError", "");
    let cases: [(Vec<Span>, Status); 14] = [
        (vec![request(), handler, agent(2, 5, first).failing("no")], Failed),
        (vec![request(), chat(2, 1, first).failing("no")], Failed),
        (vec![request(), agent(2, 1, first).failing("no"), chat(3, 1, second)], Failed),
        (vec![request(), agent(2, 1, first).failing("no"), agent(3, 1, second)], Completed),
        (vec![request(), agent(2, 1, ALL), tool(3, 2, "look", first).failing("no")], Completed),
        (vec![request(), chain, chat(2, 5, first).failing("no")], Completed),
        (vec![request(), span(2, 1, "SELECT", first, json!({})).failing("no")], Completed),
        (vec![request().failing("500"), agent(2, 1, first)], Failed),
        (vec![request().failing("499"), aborted(agent(2, 1, first))], Cancelled),
        (vec![request(), chat(2, 1, first), aborted(chat(3, 1, (10, 402)))], Completed),
        (vec![request(), chat(2, 1, first), aborted(chat(3, 1, (10, 900)))], Cancelled),
        (vec![aborted(request()), agent(2, 1, first)], Completed),
        (vec![request(), agent(2, 1, first).set("endTimeUnixNano", 0)], Running),
        (vec![request().set("parentSpanId", "00000000000000ff"), agent(2, 1, first).failing("no")], Failed),
    ];
    for (case, (spans, status)) in cases.into_iter().enumerate() {
        assert_eq!(row(&spans).status, status, "case {case}");
    }
}

#[test]
fn a_bare_workflow_fails_with_its_last_agent() {
    let spans = [agent(1, 0, ALL), agent(2, 1, (10, 400)).failing("Max turns exceeded"), chat(3, 1, (500, 900))];
    assert_eq!([row(&spans[..2]).status, row(&spans).status], [Failed, Completed]);
    let named = agent(1, 0, ALL).with(json!({"gen_ai.agent.name": "triage"}));
    assert_eq!(row(&[named, spans[1].clone()]).status, Completed);
    assert_eq!(row(&[request(), agent(2, 1, ALL), agent(3, 2, ALL), agent(4, 3, ALL).failing("no")]).status, Failed);
}

#[test]
fn a_bare_workflow_is_cancelled_with_its_last_agent_unless_that_lost_a_race() {
    let main = || span(1, 0, "main", ALL, json!({}));
    let stopped = |times| agent(2, 1, times).throwing("CancelledError", "");
    assert_eq!(row(&[main(), stopped((10, 900))]).status, Cancelled);
    assert_eq!(row(&[main(), agent(3, 1, (10, 400)), stopped((410, 450))]).status, Cancelled);
    assert_eq!(row(&[main(), agent(3, 1, (10, 890)), stopped((10, 900))]).status, Completed);
}

#[test]
fn a_stream_that_finishes_with_an_error_has_failed() {
    let stream = agent(2, 1, ALL).with(json!({"ai.response.finishReason": "error"}));
    assert_eq!(row(&[request(), stream]).status, Failed);
}

#[test]
fn a_request_fails_with_a_plain_span_around_its_model_calls() {
    let attempt = |id, times| span(id, 1, "answer", times, json!({}));
    let first = [request(), attempt(2, (10, 400)).failing("bad JSON"), chat(3, 2, (20, 300))];
    assert_eq!((row(&first).status, row(&first).error.as_deref()), (Failed, Some("bad JSON")));
    let second = [attempt(4, (500, 900)), chat(5, 4, (510, 890))];
    assert_eq!(row(&[&first[..], &second].concat()).status, Completed);
}

#[test]
fn an_exception_fails_a_span_that_langsmith_set_ok_at_its_start() {
    let ok = || agent(1, 0, ALL).throwing("Exception", "refused").set("status", json!({"code": 1}));
    assert_eq!(row(&[ok()]).status, Completed);
    let row = row(&[ok().with(json!({"langsmith.span.kind": "chain"}))]);
    assert!(row.status == Failed && row.error.unwrap().contains("refused"));
}

#[test]
fn control_flow_is_no_failure() {
    let run = || agent(1, 0, ALL);
    let langfuse = |text| json!({"langfuse.observation.level": "ERROR", "langfuse.observation.status_message": text});
    let cases = [
        (run().throwing("asyncio.exceptions.CancelledError", ""), Cancelled),
        (run().throwing("GeneratorExit", ""), Cancelled),
        (run().throwing("Error", "Aborted"), Cancelled),
        (run().throwing("Error", "Transaction aborted"), Failed),
        (run().throwing("Exception", "KeyboardInterrupt()\n\nTraceback"), Cancelled),
        (run().throwing("20", "This operation was aborted"), Cancelled),
        (run().throwing("*errors.errorString", "call model: context canceled"), Cancelled),
        (run().throwing("java.util.concurrent.CancellationException", ""), Cancelled),
        (run().with(json!({"error.type": "System.OperationCanceledException"})), Cancelled),
        (run().with(json!({"langsmith.metadata.ls_run_status": "interrupted"})).failing("stop"), Cancelled),
        (run().set("events", json!([{"name": "span.cancelled"}])), Cancelled),
        (run().throwing("GeneratorExit", "").set("status", json!({"code": 1})), Completed),
        (run().throwing("Exception", "ParentCommand(Command(goto='billing'))"), Completed),
        (run().throwing("workflows.errors.WorkflowDone", ""), Completed),
        (run().with(langfuse("Command(graph='a', goto='b')")), Completed),
        (run().throwing("TaskCanceledException", "canceled due to the configured HttpClient.Timeout"), Failed),
        (run().throwing("langgraph.errors.NodeCancelledError", ""), Failed),
        (run().throwing("PaymentError", "The operation was canceled."), Failed),
        (run().failing("Command: not found"), Failed),
        (run().with(json!({"ai.response.finishReason": "length"})), Completed),
        (run().failing("the order was cancelled"), Failed),
    ];
    for (case, (span, status)) in cases.into_iter().enumerate() {
        let row = row(&[span]);
        assert_eq!((row.status, row.error.is_some(), row.warning_count), (status, status == Failed, 0), "case {case}");
    }
    for paused in [
        run().with(langfuse("(Interrupt(value='Refund?'),)")),
        run().throwing("Exception", "GraphInterrupt((Interrupt(value='Refund?'),))"),
        run().with(json!({"mastra.workflow_run.status": "suspended"})),
    ] {
        let row = row(&[paused]);
        assert_eq!((row.status, row.warning_count), (Completed, 1));
    }
}

#[test]
fn a_run_lasts_until_its_last_work_ends_and_no_score_lengthens_or_fails_it() {
    let late = (60_000, 63_000);
    let evaluator =
        |parent| span(7, parent, "tone", late, json!({"openinference.span.kind": "EVALUATOR"})).failing("no");
    for after in [
        vec![evaluator(1), chat(8, 7, late)],
        vec![evaluator(0)],
        vec![span(7, 1, "judge", late, json!({"gen_ai.evaluation.name": "tone"}))],
        vec![chat(7, 2, late).set("events", json!([{"name": "gen_ai.evaluation.result"}]))],
        vec![span(7, 1, "thumbs up", (60_000, 60_000), json!({}))],
    ] {
        let answer = chat(2, 1, (20, 5000)).with(json!({"gen_ai.evaluation.name": "tone"}));
        let row = row(&[vec![request(), answer], after].concat());
        assert_eq!((row.status, row.duration_ms), (Completed, Some(5000)));
    }
    assert_eq!(row(&[evaluator(0)]).duration_ms, Some(3000));
}

#[test]
fn logfires_announcement_stands_for_its_span_until_that_comes() {
    let pending = json!({"logfire.span_type": "pending_span", "logfire.pending_parent_id": "0000000000000000"});
    let spans = [agent(5, 1, (0, 0)).with(pending), agent(1, 0, ALL)];
    assert_eq!([row(&spans[..1]).status, row_after(11, &spans[..1]).status], [Running, Incomplete]);
    assert_eq!((row(&spans).status, row(&spans).step_count), (Completed, 1));
}

#[test]
fn a_tool_fails_by_its_result_and_the_run_goes_on() {
    let outcome = |attributes| {
        let row = row(&[agent(1, 0, ALL), tool(2, 1, "find_order", (10, 20)).with(attributes)]);
        (row.status, row.failed_tool_calls)
    };
    let returning = |result: serde_json::Value| outcome(json!({"gen_ai.tool.call.result": result.to_string()}));
    let message = |status| json!({"content": "No answer", "tool_call_id": "call_1", "status": status});
    for failure in [
        message("error"),
        json!({"type": "tool", "data": message("error")}),
        json!({"output": {"lc": 1, "type": "constructor", "kwargs": message("error")}}),
        json!({"content": [{"type": "text", "text": "No answer"}], "isError": true}),
        json!({"type": "tool_result", "is_error": true}),
        json!({"error": "No answer"}),
        json!({"error": {"code": 504}}),
    ] {
        assert_eq!(returning(failure.clone()), (Completed, 1), "{failure}");
    }
    assert_eq!(outcome(json!({"tool.status": "error"})), (Completed, 1));
    for success in [
        json!({"output": message("success")}),
        json!({"job": 7, "status": "error"}),
        json!({"data": {"job": 7, "status": "error"}}),
        json!({"isError": false}),
        json!({"error": null}),
        json!({"error": ""}),
        json!({"error": 0.02}),
        json!({"job": 7, "error": "Out of paper"}),
        json!(["error"]),
    ] {
        assert_eq!(returning(success.clone()), (Completed, 0), "{success}");
    }
}
