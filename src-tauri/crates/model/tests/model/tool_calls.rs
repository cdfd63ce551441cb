use serde_json::{Value, json};
use watchdesk_model::tool_calls::ToolCalls;
use watchdesk_model::tree::Tree;
use watchdesk_model::{Outline, SpanFacts, SpanRole, Status, Step, StepKind, Timestamp};

pub fn tool(name: &str, input: Value, output: Value) -> Step {
    let (input, output) = (Some(input), Some(output).filter(|output| !output.is_null()));
    Step { kind: StepKind::Tool, name: name.to_owned(), status: Status::Completed, input, output, ..Step::default() }
}

pub fn model(input: Value) -> Step {
    Step { kind: StepKind::Model, input_tokens: Some(100), ..tool("chat", input, Value::Null) }
}

/// Steps without times follow one another, a second apart.
pub fn tree(steps: &[Step]) -> Tree {
    let outline = |(step, at): (&Step, u32)| {
        let time = |millis| Some(Timestamp::from_micros((i64::from(at) * 1000 + millis) * 1000));
        let (started_at, ended_at) = (step.started_at.or(time(0)), step.ended_at.or(time(900)));
        Outline::of(&Step { id: at.to_string(), started_at, ended_at, ..step.clone() }, at)
    };
    Tree::build(steps.iter().zip(0..).map(outline).collect())
}

/// Failed calls, loops, and whether they degrade the run.
fn verdict(steps: &[Step]) -> (usize, usize, bool) {
    let tree = tree(steps);
    let calls = ToolCalls::of(&tree);
    (calls.failures().count(), calls.loops.len(), calls.degrade())
}

fn message(call: usize, status: &str, content: &str) -> Value {
    let id = format!("call_{call}");
    json!({"type": "tool", "content": content, "id": format!("lc_{call}"), "tool_call_id": id, "status": status})
}

#[test]
fn a_result_says_that_its_call_failed_in_each_frameworks_spelling() {
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    for failure in [
        json!({"type": "tool", "data": message(1, "error", "No stock")}),
        json!({"output": {"lc": 1, "type": "constructor", "kwargs": message(1, "error", "No stock")}}),
        json!({"update": {"messages": [message(1, "error", "No stock")]}, "goto": []}),
        json!("content='No stock' name='find' tool_call_id='call_1' status='error'"),
        message(1, "success", r#"{"error": "No stock"}"#),
        json!({"content": text("No stock"), "isError": true}),
        json!({"content": text(r#"{"error": {"message": "No stock"}}"#), "isError": false}),
        json!("meta=None content=[TextContent(type='text', text='No stock', annotations=None)] isError=True"),
        json!({"type": "tool_result", "tool_use_id": "toolu_1", "content": "No stock", "is_error": true}),
        json!({"toolUseId": "t1", "status": "error", "content": [{"text": "No stock"}]}),
        json!({"type": "error-text", "value": "No stock"}),
        json!({"id": "adk-1", "name": "find", "response": {"status": "error", "error_message": "No stock"}}),
        json!({"error": "No stock", "retryable": false, "request_id": "r1"}),
        json!({"ok": false, "error": "No stock", "sku": "A1"}),
        json!({"data": null, "errors": [{"message": "No stock"}]}),
        json!("{'error': 'No stock'}"),
    ] {
        let outline = Outline::of(&tool("find", json!({}), failure.clone()), 0);
        assert_eq!((outline.status, outline.error.as_deref()), (Status::Failed, Some("No stock")), "{failure}");
    }
    for success in [
        json!("Error: the log says that the disk was full"),
        message(1, "success", "Error 500 means that the server failed."),
        json!([{"error": "Out of paper"}]),
        json!({"errors": [{"line": 3, "message": "Unused import"}]}),
        json!({"job": 7, "status": "error", "error": "Out of paper"}),
        json!({"name": "nightly", "status": "error", "message": "Out of paper"}),
        json!({"line": "Disk full", "is_error": true}),
        json!({"status": "ok", "error": null}),
        message(1, "error", "User rejected the tool call for `find` with id call_1"),
        json!({"content": text("This call has not run. A person rejected it."), "isError": true}),
    ] {
        assert_eq!(verdict(&[tool("find", json!({}), success.clone())]), (0, 0, false), "{success}");
    }
}

#[test]
fn only_a_later_call_of_the_same_tool_makes_a_failure_good() {
    let (bad, good) =
        (tool("find", json!("1"), json!({"error": "No such id"})), tool("find", json!("A-1"), json!("ok")));
    assert_eq!(verdict(&[bad.clone(), good.clone()]), (1, 0, false));
    assert_eq!(verdict(&[good.clone(), bad.clone()]), (1, 0, true));
    assert_eq!(verdict(&[bad.clone(), Step { name: "other".to_owned(), ..good.clone() }]), (1, 0, true));
    assert_eq!(verdict(&[bad.clone(), Step { status: Status::Cancelled, ..good.clone() }]), (1, 0, true));
    assert_eq!(verdict(&[bad, Step { started_at: Some(Timestamp::from_micros(5000)), ..good }]), (1, 0, true));
}

#[test]
fn a_loop_is_seen_through_the_ids_and_times_around_its_calls() {
    let call = |n: usize| {
        let args = if n.is_multiple_of(2) { json!({"a": 1, "b": 2}) } else { json!({"b": 2, "a": 1}) };
        let result = json!({"rows": [], "request_id": n, "timestamp": n}).to_string();
        tool(
            "find",
            json!({"name": "find", "args": args, "id": n, "type": "tool_call"}),
            message(n, "success", &result),
        )
    };
    let calls: Vec<_> = (0..4).map(call).collect();
    assert_eq!((verdict(&calls[..3]), verdict(&calls)), ((0, 0, false), (0, 1, true)));
    let shell = |n| tool("sh", json!("ls"), json!(format!("Chunk ID: {n}\nWall time: 0.{n} seconds\nOutput:\na")));
    assert_eq!(verdict(&[1, 2, 3, 4].map(shell)), (0, 1, true));
    let down = |n| tool("find", json!("A"), json!({"error": format!("Down (request r{n})")}));
    let at_last = tool("find", json!("A"), json!("ok"));
    assert_eq!(verdict(&[&[1, 2, 3, 4].map(down)[..], &[at_last]].concat()), (4, 1, true));
}

#[test]
fn polling_paging_and_calls_without_content_are_no_loops() {
    let poll = |state| [tool("status", json!({"job": 7}), json!(state)), tool("sleep", json!(5), json!("ok"))];
    let polls = ["pending", "pending", "pending", "pending", "pending", "done"].map(poll).concat();
    assert_eq!(verdict(&polls[..11]), (0, 0, false));
    assert_eq!(verdict(&polls[..9]), (0, 2, true));
    let healthy: [fn(u32) -> Step; 7] = [
        |n| tool("list", json!({"page": n}), json!([])),
        |n| tool("next", json!({}), json!([n])),
        |n| tool("stop", json!({"run_id": n}), json!("ok")),
        |n| tool("now", json!({}), json!({"timestamp": n})),
        |_| tool("find", json!("__REDACTED__"), json!("__REDACTED__")),
        |_| tool("find", json!("A"), Value::Null),
        |_| tool("transfer_to_billing", json!({}), json!("Transferred")),
    ];
    healthy
        .into_iter()
        .for_each(|call| assert_eq!(verdict(&[1, 2, 3, 4, 5].map(call)), (0, 0, false), "{:?}", call(1)));
}

#[test]
fn a_call_that_both_ends_recorded_counts_once() {
    let ends = |n: usize| {
        let span = |role| Some(SpanFacts { roles: vec![role], ..SpanFacts::default() });
        let call = tool("find", json!("A"), json!({"error": "Down"}));
        let server = Step { parent_id: Some((2 * n).to_string()), span: span(SpanRole::McpServer), ..call.clone() };
        [Step { span: span(SpanRole::McpClient), output: None, ..call }, server]
    };
    assert_eq!(verdict(&[0, 1].map(ends).concat()), (2, 0, true));
    assert_eq!(verdict(&[0, 1, 2, 3].map(ends).concat()), (4, 1, true));
}

#[test]
fn results_are_read_from_the_next_model_calls_messages() {
    let turn = |n: usize, is_error: bool| {
        let id = format!("toolu_{n}");
        [
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "find", "input": {"id": 1}}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "Down", "is_error": is_error}]}),
        ]
    };
    let after = |errors: &[bool]| {
        let turns = errors.iter().enumerate().flat_map(|(n, is_error)| turn(n, *is_error));
        model(json!({"messages": Vec::from_iter(turns)}))
    };
    assert_eq!(verdict(&[after(&[]), after(&[true])]), (1, 0, true));
    assert_eq!(verdict(&[after(&[]), after(&[true]), after(&[true]), after(&[true, false])]), (1, 0, false));
    assert_eq!(verdict(&[0, 1, 2, 3, 4].map(|turns| after(&vec![false; turns]))), (0, 1, true));
    // The tool's own step knows nothing of it, and is the same call.
    let steps = [after(&[]), tool("find", json!({"id": 1}), json!("Down")), after(&[true])];
    assert_eq!(verdict(&steps), (1, 0, true));
    assert_eq!(ToolCalls::of(&tree(&steps)).calls.iter().map(|call| call.step).collect::<Vec<_>>(), [1]);
    // It belongs to an earlier run of the conversation.
    let history = [&turn(0, true)[..], &[json!({"role": "user", "content": "Thanks"})]].concat();
    assert_eq!(verdict(&[model(history.into())]), (0, 0, false));
}
