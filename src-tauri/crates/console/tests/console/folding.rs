//! Which steps of a trace get a row.

use serde_json::{Value, json};
use watchdesk_console::Encoding;
use watchdesk_console::view::{Folding, NoteDraft, TraceRow, TraceSearch, TraceTarget};
use watchdesk_model::ExecutionId;

use crate::support::{Desk, TRACE, fixture, span, utc};

fn rows(desk: &Desk, id: &ExecutionId, folding: &Folding) -> Vec<TraceRow> {
    desk.browse.trace_rows(id, folding, 0, 100).unwrap().rows
}

/// A dot for each level.
fn outline(rows: &[TraceRow]) -> String {
    rows.iter().map(|row| ".".repeat(row.depth as usize) + &row.name).collect::<Vec<_>>().join(" ")
}

fn node(id: u64, parent: u64, name: &str, kind: &str, mut more: Value) -> Value {
    (more["openinference.span.kind"], more["metadata"]) = (json!(kind), json!({"langgraph_node": name}));
    let mut span = span(id, (parent > 0).then_some(parent), more);
    // No step takes any time of its own.
    (span["name"], span["endTimeUnixNano"]) = (json!(name), span["startTimeUnixNano"].clone());
    span
}

fn chain(id: u64, parent: u64, name: &str) -> Value {
    node(id, parent, name, "CHAIN", json!({"input.value": "state"}))
}

fn failed(mut span: Value, error: &str) -> Value {
    span["status"] = json!({"code": 2, "message": error});
    span
}

fn find(desk: &Desk, target: TraceTarget) -> TraceRow {
    let id = desk.browse.resolve(TRACE).unwrap();
    let search = TraceSearch { target, from: None, backwards: false, folding: Folding::default() };
    let hit = desk.browse.trace_find(&id, search).unwrap().unwrap();
    let row = rows(desk, &id, &hit.folding).remove(hit.row as usize);
    assert_eq!(row.id, hit.step_id);
    row
}

#[test]
fn real_traces_lose_their_wrappers_and_keep_their_agents_and_calls() {
    let cases = [
        (
            "langgraph-openllmetry",
            "expense_agent .ChatOpenAI.chat .find_customer .ChatOpenAI.chat .read_policy .ChatOpenAI.chat",
        ),
        (
            "openai-agents-openinference",
            "Customer care .triage_agent ..generation ..handoff to billing_agent .billing_agent ..generation ..get_account \
             ..generation ..translate_to_german ...translator_agent ....generation ..generation",
        ),
    ];
    for (name, expected) in cases {
        let desk = Desk::new();
        desk.ingest.push_otlp(&std::fs::read(fixture(&format!("otlp/{name}.json"))).unwrap(), Encoding::Json).unwrap();
        let run = desk.rows("").remove(0);
        let shown = rows(&desk, &run.id, &Folding::default());
        assert_eq!(outline(&shown), expected);
        assert_eq!(
            shown.iter().filter_map(|row| row.usage.as_ref()?.input_tokens).sum::<u64>(),
            run.input_tokens.unwrap()
        );
        assert!(shown.iter().filter_map(|row| row.detail.as_ref()).any(|detail| detail.starts_with("email: ")));
        let all = rows(&desk, &run.id, &Folding { wrappers: true, ..Folding::default() });
        assert_eq!(all.len(), run.step_count as usize);
    }
}

#[test]
fn a_wrapper_stays_if_it_failed_by_itself_or_is_noted_and_a_link_to_another_lands() {
    let desk = Desk::new();
    let spans = [
        chain(1, 0, "LangGraph"),
        failed(chain(2, 1, "tools"), "No stock"),
        failed(node(3, 2, "reserve", "TOOL", json!({})), "No stock"),
        chain(4, 1, "triage"),
        chain(5, 4, "RunnableSequence"),
        chain(6, 5, "ChatPromptTemplate"),
        failed(chain(7, 5, "JsonOutputParser"), "Not JSON"),
    ];
    desk.push_spans("shop", &spans);
    let id = desk.browse.resolve(TRACE).unwrap();
    assert_eq!(outline(&rows(&desk, &id, &Folding::default())), "LangGraph .reserve .triage ..JsonOutputParser");
    assert_eq!(find(&desk, TraceTarget::Step { id: format!("{:016x}", 5) }).name, "RunnableSequence");
    assert_eq!(find(&desk, TraceTarget::Text { text: "prompttemplate".to_owned() }).name, "ChatPromptTemplate");

    let draft = NoteDraft { text: "Wrong wording".to_owned(), labels: Vec::new() };
    desk.notes.add_note(&utc(), &id, Some(&format!("{:016x}", 6)), &draft).unwrap();
    assert!(outline(&rows(&desk, &id, &Folding::default())).contains("..ChatPromptTemplate"));
    assert_eq!(find(&desk, TraceTarget::Text { text: "wording".to_owned() }).notes, 1);
}

#[test]
fn a_loop_is_one_row_with_its_count_and_what_its_repeats_used() {
    let desk = Desk::new();
    let model = |id, parent| {
        let usage = json!({"llm.model_name": "m", "llm.token_count.prompt": 100 + id, "llm.token_count.completion": 5});
        node(id, parent, "chat", "LLM", usage)
    };
    let mut spans = vec![chain(1, 0, "desk"), model(90, 1)];
    for turn in [10, 20, 30, 40, 50] {
        let call = json!({"input.value": {"order": 7}, "output.value": "No such order"});
        spans.extend([chain(turn, 1, "think"), model(turn + 1, turn), chain(turn + 2, 1, "tools")]);
        spans.push(node(turn + 3, turn + 2, "lookup", "TOOL", call));
    }
    desk.push_spans("shop", &spans);
    let id = desk.browse.resolve(TRACE).unwrap();
    let shown = rows(&desk, &id, &Folding::default());
    assert_eq!(outline(&shown), "desk .think ..chat .lookup .chat");
    let TraceRow { repeats: Some(repeats), usage: Some(usage), detail, .. } = &shown[3] else { panic!("{shown:?}") };
    assert_eq!((repeats.calls, usage.output_tokens, detail.as_deref()), (5, Some(20), Some("order: 7")));
    assert_eq!(find(&desk, TraceTarget::Error).id, shown[3].id);
    assert_eq!(find(&desk, TraceTarget::Step { id: format!("{:016x}", 43) }).name, "lookup");
    let open = rows(&desk, &id, &Folding { open_loops: vec![shown[3].id.clone()], ..Folding::default() });
    assert_eq!((open.len(), &open[3].usage), (17, &None));

    let [why] = &desk.browse.execution(&id).unwrap().degraded_by[..] else { panic!("one tool") };
    assert_eq!((why.tool.as_str(), why.loop_calls, &why.step_id), ("lookup", 5, &shown[3].id));
}
