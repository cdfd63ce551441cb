//! Recordings of the real programs, and composed records for what they do not show.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use serde_json::{Value, json};
use watchdesk_formats::documents;
use watchdesk_formats::otlp::coding_agents::turns;
use watchdesk_formats::otlp::logs::{self, StoredRun};
use watchdesk_model::logs::Turn;
use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, ExecutionId, Outline, Status, Step, StepKind, Summary, Timestamp, trace};

#[derive(Default, PartialEq, Debug, Clone)]
struct Run(BTreeMap<String, Step>);

impl StoredRun for Run {
    type Error = Infallible;

    fn step(&self, id: &str) -> Result<Option<Step>, Infallible> {
        Ok(self.0.get(id).cloned())
    }

    fn outlines(&self) -> Result<Vec<Outline>, Infallible> {
        Ok(self.0.values().map(|step| Outline::of(step, 0)).collect())
    }
}

impl Run {
    fn summary(&self) -> Summary {
        let (tree, now) = (Tree::build(self.outlines().unwrap()), Timestamp::from_micros(i64::MAX));
        Summary::of(ExecutionId::of_trace(""), &trace::head("", None, &tree, now), &tree, now)
    }

    /// Status, model calls, tool calls, and the tokens in, cached and out.
    fn figures(&self) -> (Status, u32, u32, [Option<u64>; 3]) {
        let row = self.summary();
        (row.status, row.model_calls, row.tool_calls, [row.input_tokens, row.cached_tokens, row.output_tokens])
    }

    fn of_kind(&self, kind: StepKind) -> Vec<&Step> {
        let mut steps: Vec<_> = self.0.values().filter(|step| step.kind == kind).collect();
        steps.sort_by_key(|step| (step.name.clone(), step.ended_at));
        steps
    }
}

/// The runs that these requests make, by their start.
fn receive(requests: &[Value]) -> Vec<Run> {
    let (mut runs, mut conversations) = (BTreeMap::<String, Run>::new(), HashMap::<String, Vec<Turn>>::new());
    let hash = |text: &str| {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    };
    for request in requests {
        let text = request.to_string();
        let mut executions: Vec<_> =
            documents::read(text.as_bytes(), &[], None).flat_map(|document| document.unwrap().executions).collect();
        for Execution { id, steps, .. } in &mut executions {
            steps.retain(|step| logs::awaited(id, step).is_none());
            steps.iter_mut().for_each(|step| logs::sign(step, hash));
        }
        let placed = turns::pieces(executions).into_iter().filter_map(|piece| match &piece.conversation {
            Some(conversation) => Some((piece.place(conversations.entry(conversation.clone()).or_default())?, piece)),
            None => {
                let turn = conversations.values().flatten().find(|turn| turn.trace == piece.trace);
                Some((turn.map(|turn| turn.run.clone()).or_else(|| piece.trace.clone())?, piece))
            }
        });
        for Execution { id, steps, .. } in turns::gather(placed) {
            let run = runs.entry(id).or_default();
            let joined = logs::join_run(steps, run).unwrap();
            run.0.retain(|id, _| !joined.absorbed.contains(id));
            run.0.extend(joined.steps.into_iter().map(|step| (step.id.clone(), step)));
        }
    }
    let mut runs: Vec<_> = runs.into_values().collect();
    runs.sort_by_key(|run| run.summary().started_at);
    runs
}

fn only(requests: &[Value]) -> Run {
    let [run] = receive(requests).try_into().map_err(|runs: Vec<_>| runs.len()).unwrap();
    run
}

fn fixture(name: &str) -> Vec<Value> {
    let path = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../tests/fixtures").join(name);
    let text = std::fs::read_to_string(path).unwrap();
    serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
}

fn recording(name: &str) -> Vec<Value> {
    fixture(&format!("coding-agents/{name}.jsonl"))
}

fn having(key: &str, requests: &[Value]) -> Vec<Value> {
    requests.iter().filter(|request| request.get(key).is_some()).cloned().collect()
}

/// A request for each span and each record.
fn one_by_one(requests: &[Value]) -> Vec<Value> {
    let split = |request: &Value| {
        let is_logs = request.get("resourceLogs").is_some();
        let list =
            if is_logs { "/resourceLogs/0/scopeLogs/0/logRecords" } else { "/resourceSpans/0/scopeSpans/0/spans" };
        let with = |item: &Value| {
            let mut one = request.clone();
            *one.pointer_mut(list).unwrap() = json!([item]);
            one
        };
        request.pointer(list).unwrap().as_array().unwrap().iter().map(with).collect::<Vec<_>>()
    };
    requests.iter().flat_map(split).collect()
}

/// The ways in which the same telemetry may come.
fn orders(requests: &[Value]) -> Vec<(&'static str, Vec<Value>)> {
    let (spans, logs) = (having("resourceSpans", requests), having("resourceLogs", requests));
    vec![
        ("as recorded", requests.to_vec()),
        ("twice", [requests, requests].concat()),
        ("backwards", requests.iter().rev().cloned().collect()),
        ("spans first", one_by_one(&[&spans[..], &logs].concat())),
        ("logs first", one_by_one(&[&logs[..], &spans].concat())),
    ]
}

fn records(service: &str, records: &[(u64, Value)]) -> Value {
    let record = |(seconds, attributes): &(u64, Value)| {
        let attribute = |(key, value): (&String, &Value)| json!({"key": key, "value": {"stringValue": value.as_str().map_or_else(|| value.to_string(), str::to_owned)}});
        let attributes: Vec<_> = attributes.as_object().unwrap().iter().map(attribute).collect();
        json!({"timeUnixNano": format!("{}000000000", 1_798_600_000 + seconds), "attributes": attributes})
    };
    let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": service}}]});
    let records: Vec<_> = records.iter().map(record).collect();
    json!({"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]})
}

fn assert_turn(run: &Run, agent: &str, way: &str) {
    let [turn] = run.of_kind(StepKind::Agent)[..] else { panic!("{way}: {:?}", run.0.keys()) };
    assert_eq!(turn.input, Some(json!("List the folder")), "{way}");
    let row = run.summary();
    assert_eq!((row.agent.as_deref(), row.agent_type.as_deref()), (Some(agent), Some(agent)), "{way}");
    assert!(row.conversation_id.is_some() && !row.tokens_partial, "{way}");
    let answers = run.0.values().filter_map(|step| watchdesk_model::messages::answer(step.output.as_ref()?));
    assert_eq!(answers.filter(|text| text == "There is one file, notes.txt.").count(), 1, "{way}");
    let tree = Tree::build(run.outlines().unwrap());
    assert_eq!(tree.nodes.iter().filter(|node| node.parent.is_none()).count(), 1, "{way}");
    let unpaired = run.0.values().filter(|step| step.kind == StepKind::Other && step.logs.is_some());
    assert_eq!(unpaired.map(|step| &step.name).collect::<Vec<_>>(), [""; 0], "{way}");
}

#[test]
fn claude_code_counts_once_from_spans_logs_or_both() {
    let (both, figures) = (recording("claude-code"), (Status::Completed, 2, 2, [17_040, 16_000, 200].map(Some)));
    let all = [both.clone(), having("resourceLogs", &both), recording("claude-code-logs")];
    for (way, requests) in all.iter().flat_map(|requests| orders(requests)) {
        let run = only(&requests);
        assert_eq!((run.figures(), run.summary().cost), (figures, Some(0.01167)), "{way}");
        assert_turn(&run, "claude-code", way);
        let tools: Vec<_> = run.of_kind(StepKind::Tool).iter().map(|tool| (tool.status, tool.input.clone())).collect();
        let read = json!({"file_path": "/home/dev/shop/missing.txt"});
        assert_eq!(tools, [(Status::Completed, Some(json!({"command": "ls"}))), (Status::Failed, Some(read))], "{way}");
    }
    let spans = only(&having("resourceSpans", &both));
    let tools = spans.of_kind(StepKind::Tool);
    assert_eq!(
        (spans.figures(), &tools[0].output, tools[1].status),
        (figures, &Some(json!("notes.txt")), Status::Failed)
    );
}

#[test]
fn claude_codes_records_find_their_spans_without_a_trace_id() {
    let mut requests = recording("claude-code");
    let logs = requests.iter_mut().filter_map(|one| one.pointer_mut("/resourceLogs/0/scopeLogs/0/logRecords"));
    for record in logs.flat_map(|all| all.as_array_mut().unwrap()) {
        (record["traceId"], record["spanId"]) = (json!(""), json!(""));
    }
    for requests in [requests.clone(), requests.into_iter().rev().collect()] {
        assert_eq!(only(&requests).figures(), (Status::Completed, 2, 2, [17_040, 16_000, 200].map(Some)));
    }
}

#[test]
fn codex_counts_once_from_spans_logs_or_both() {
    let (both, tokens) = (recording("codex"), [2000, 1600, 200].map(Some));
    let all = [both.clone(), having("resourceLogs", &both), recording("codex-logs")];
    for (way, requests) in all.iter().flat_map(|requests| orders(requests)) {
        let run = only(&requests);
        // Only the logs have the attempt that failed.
        assert_eq!(run.figures(), (Status::Completed, 3, 1, tokens), "{way}");
        assert_turn(&run, "codex", way);
        let tool = run.of_kind(StepKind::Tool)[0];
        assert_eq!((&*tool.name, &tool.input), ("exec_command", &Some(json!({"cmd": "ls"}))), "{way}");
    }
    assert_eq!(only(&having("resourceSpans", &both)).figures(), (Status::Completed, 2, 1, tokens));
}

#[test]
fn the_traces_and_logs_of_a_prompt_to_gemini_cli_are_one_run() {
    let both = recording("gemini-cli");
    for (way, requests) in [both.clone(), having("resourceLogs", &both)].iter().flat_map(|requests| orders(requests)) {
        let run = only(&requests);
        assert_eq!(run.figures(), (Status::Completed, 3, 2, [2000, 1600, 200].map(Some)), "{way}");
        assert_turn(&run, "gemini-cli", way);
        let tools: Vec<_> = run.of_kind(StepKind::Tool).iter().map(|tool| (tool.status, tool.input.clone())).collect();
        let (list, read) = (json!({"dir_path": "."}), json!({"file_path": "missing.txt"}));
        assert_eq!(tools, [(Status::Completed, Some(list)), (Status::Failed, Some(read))], "{way}");
    }
    assert_eq!(
        only(&having("resourceSpans", &both)).figures(),
        (Status::Completed, 3, 2, [Some(2000), None, Some(120)])
    );
}

#[test]
fn a_turn_fails_with_its_last_model_call() {
    for name in ["claude-code-failed", "gemini-cli-failed"] {
        let both = recording(name);
        for requests in [having("resourceSpans", &both), having("resourceLogs", &both), both] {
            let row = only(&requests).summary();
            assert_eq!((row.status, row.model_calls), (Status::Failed, 1), "{name}");
            assert!(row.error.as_ref().is_some_and(|error| error.contains("The model is retired")), "{:?}", row.error);
        }
    }
}

#[test]
fn a_helpers_failed_call_and_a_refused_tool_do_not_fail_the_turn() {
    let event = |name: &str, mut more: Value| {
        (more["event.name"], more["session.id"], more["prompt.id"]) = (name.into(), "s".into(), "p".into());
        more
    };
    let run = only(&[records(
        "claude-code",
        &[
            (1, event("user_prompt", json!({"prompt": "<REDACTED>"}))),
            (2, event("api_request", json!({"model": "m-1", "input_tokens": 5, "output_tokens": 1}))),
            (3, event("tool_decision", json!({"tool_name": "Bash", "tool_use_id": "t", "decision": "reject"}))),
            (4, event("api_error", json!({"model": "m-0", "error": "busy", "query_source": "generate_session_title"}))),
        ],
    )]);
    assert_eq!(run.figures(), (Status::Completed, 2, 1, [Some(5), None, Some(1)]));
    assert_eq!((run.of_kind(StepKind::Tool)[0].status, &run.0["turn"].input), (Status::Cancelled, &None));
}

#[test]
fn codexs_records_are_cut_at_each_prompt() {
    let prompt = |text: &str| json!({"event.name": "codex.user_prompt", "conversation.id": "c", "prompt": text});
    let call = |tokens: u64| {
        json!({"event.name": "codex.sse_event", "event.kind": "response.completed", "conversation.id": "c",
               "model": "m-1", "input_token_count": tokens, "output_token_count": 1})
    };
    let all = [records("codex", &[(0, prompt("a")), (5, call(10)), (9, call(10)), (20, prompt("b")), (25, call(300))])];
    let backwards: Vec<_> = one_by_one(&all).into_iter().rev().collect();
    for requests in [all.to_vec(), [one_by_one(&all), one_by_one(&all)].concat(), backwards] {
        let turn = |run: &Run| (run.0["turn"].input.clone().unwrap(), run.summary().input_tokens.unwrap());
        assert_eq!(receive(&requests).iter().map(turn).collect::<Vec<_>>(), [(json!("a"), 20), (json!("b"), 300)]);
    }
}

#[test]
fn a_resumed_session_of_gemini_cli_may_use_a_prompts_id_again() {
    let event = |name: &str| {
        json!({"event.name": format!("gemini_cli.{name}"), "session.id": "s", "prompt_id": "s########0",
               "input_token_count": 7, "output_token_count": 1})
    };
    let turn = |at: u64| records("gemini-cli", &[(at, event("user_prompt")), (at + 1, event("api_response"))]);
    let runs = receive(&[turn(0), turn(600)]);
    assert_eq!(runs.iter().map(|run| run.summary().input_tokens).collect::<Vec<_>>(), [Some(7); 2]);
}

#[test]
fn spans_without_gen_ais_names_are_read_by_their_own() {
    let figures = |name: &str| only(&fixture(&format!("senders/{name}.json"))).figures();
    assert_eq!(figures("claude-code"), (Status::Completed, 1, 1, [8520, 8000, 100].map(Some)));
    assert_eq!(figures("codex"), (Status::Completed, 1, 0, [1000, 800, 100].map(Some)));
    assert_eq!(figures("gemini-cli"), (Status::Completed, 1, 1, [Some(1000), None, Some(100)]));
}
