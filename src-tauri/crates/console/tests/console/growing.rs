//! What long runs and repeated histories cost, in counted work and bytes.

use serde_json::{Value, json};
use watchdesk_console::view::{Folding, TraceSearch, TraceTarget};
use watchdesk_model::Status;
use watchdesk_store::Store;

use crate::support::{Desk, TRACE, span};

fn number(desk: &Desk, sql: &str) -> i64 {
    desk.sql().query_row(sql, [], |row| row.get(0)).unwrap()
}

fn check_index(desk: &Desk) {
    desk.sql().execute("INSERT INTO search (search) VALUES ('integrity-check')", []).unwrap();
}

/// Words that occur in no other message.
fn prose(seed: u64, words: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..words).map(|_| (0..7).map(|_| random.lowercase()).chain([' ']).collect::<String>()).collect()
}

/// Some messages are large enough to be cut themselves.
fn history(turns: u64) -> Value {
    let message =
        |turn| json!({"role": "user", "content": prose(turn, if turn % 10 == 9 { 900 } else { 80 }), "n": turn});
    json!({"model": "m", "messages": (0..turns).map(message).collect::<Vec<_>>(), "stream": false})
}

fn model_call(id: u64, input: Value) -> Value {
    span(
        id + 1,
        Some(1),
        json!({"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 3, "input.value": input}),
    )
}

#[test]
fn a_long_trace_takes_single_spans_without_reading_the_others_and_adds_up_alike() {
    let spans: Vec<_> = (1..=150).map(|id| model_call(id, json!("hello"))).chain([span(1, None, json!({}))]).collect();
    let (desk, at_once) = (Desk::new(), Desk::new());
    at_once.push_spans("s", &spans);
    desk.push_spans("s", &spans[..100]);
    // Whoever reads this row fails.
    desk.sql().execute("UPDATE steps SET kind = 'unreadable' WHERE id = '0000000000000005'", []).unwrap();
    for one in spans[100..150].iter().chain([&spans[0], &spans[90], &spans[149]]) {
        desk.push_spans("s", std::slice::from_ref(one));
    }
    desk.sql().execute("UPDATE steps SET kind = 'model'", []).unwrap();
    let row = &desk.rows("")[0];
    assert_eq!((row.step_count, row.input_tokens, row.status), (150, Some(450), Status::Incomplete));
    desk.push_spans("s", &spans[150..]);
    assert_eq!(number(&desk, "SELECT count(*) FROM executions WHERE status = 'completed'"), 1);
    assert_eq!(desk.show(TRACE), at_once.show(TRACE));
}

#[test]
fn a_long_run_s_row_catches_up_for_another_process_and_its_status_never_waits() {
    let desk = Desk::new();
    let steps: Vec<_> = (0..100).map(|id| json!({"id": id, "status": "running"})).collect();
    desk.push(json!({"id": "run", "status": "running", "steps": steps}));
    let more = json!([{"id": "new"}, {"id": 3, "status": "failed"}, {"id": 99, "status": "failed"}]);
    desk.push(json!({"id": "run", "status": "running", "subject": "Later", "steps": more}));
    assert_eq!(number(&desk, "SELECT step_count FROM executions"), 100);
    let other = watchdesk_console::Console::open(crate::support::options(desk.dir.path())).unwrap();
    let row = other.browse.execution(&other.browse.resolve("run").unwrap()).unwrap().summary;
    assert_eq!((row.step_count, row.error_count, row.subject.as_deref()), (101, 2, Some("Later")));
    desk.push(json!({"id": "run", "status": "awaiting_approval"}));
    assert_eq!(desk.inbox.inbox(false).unwrap().len(), 1);
}

#[test]
fn twice_the_turns_take_twice_the_bytes_index_included() {
    let stored = |turns| {
        let desk = Desk::new();
        (1..=turns).for_each(|turn| desk.push_spans("s", &[model_call(turn, history(turn))]));
        desk.indexer.catch_up_index().unwrap();
        assert_eq!(desk.show(TRACE)["steps"][turns as usize - 1]["input"].to_string(), history(turns).to_string());
        number(&desk, "SELECT sum(payload) FROM dbstat WHERE name <> 'sqlite_schema'")
    };
    let (short, long) = (stored(40), stored(80));
    let once = history(80).to_string().len() as i64;
    assert!(long * 10 < short * 23 && long < once * 5, "{short} and {long} bytes for a history of {once}");
}

#[test]
fn a_shared_message_is_found_in_every_step_that_repeats_it() {
    let desk = Desk::new();
    desk.push_spans("s", &(1..=30).map(|turn| model_call(turn, history(turn))).collect::<Vec<_>>());
    let phrase = prose(20, 3);
    assert_eq!(desk.found(&format!("\"{phrase}\"")), [TRACE]);
    assert_eq!(desk.found(&format!("\"{} {}\"", &phrase[8..], &phrase[..7])), [""; 0]);
    let target = TraceTarget::Text { text: phrase };
    let search = TraceSearch { target, from: None, backwards: false, folding: Folding::default() };
    let hit = desk.browse.trace_find(&desk.browse.resolve(TRACE).unwrap(), search).unwrap().unwrap();
    assert_eq!((hit.row, hit.hits), (20, 10));
}

#[test]
fn a_root_that_comes_last_masks_a_shared_history() {
    let desk = Desk::new();
    let name = prose(12, 2);
    (1..=30).for_each(|turn| desk.push_spans("s", &[model_call(turn, history(turn))]));
    assert_eq!((desk.found(&name).len(), desk.holds(&name)), (1, true));
    let protected = json!({"input.value": {"name": name}, "input_agent_visibility": {"/name": "forbidden"}});
    desk.push_spans("s", &[span(1, None, protected)]);
    assert!(!desk.holds(&name[..7]) && !desk.holds(&name[8..15]) && desk.holds(&prose(13, 2)));
    assert_eq!((desk.found(&name).len(), desk.found(&prose(12, 3)[16..]).len()), (0, 1));
    check_index(&desk);
}

#[test]
fn steps_read_back_as_sent_however_they_are_replaced_and_chunks_go_with_their_last_user() {
    let (desk, mut random, mut sent) = (Desk::new(), fastrand::Rng::with_seed(7), vec![Value::Null; 24]);
    let step = |id: usize, input: &Value| json!({"id": id, "started_at": 1_773_100_800 + id, "input": input});
    let push = |steps: Vec<Value>| desk.push(json!({"id": "run", "status": "running", "steps": steps}));
    push(sent.iter().enumerate().map(|(id, input)| step(id, input)).collect());
    for round in 0..12 {
        let ids: Vec<_> =
            (0..6).map(|_| random.usize(..sent.len())).collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        for id in &ids {
            sent[*id] = match random.u8(..5) {
                0 => json!(prose(round, 5000)),
                1 => json!([history(12), [], history(12), {"\u{FDD0}#0\u{FDD1}": null}, "\u{FDD0}#0\u{FDD1}"]),
                2 => json!("line\nbreak"),
                _ => history(random.u64(..25)),
            };
        }
        push(ids.iter().rev().map(|id| step(*id, &sent[*id])).collect());
        if round % 4 == 3 {
            desk.indexer.catch_up_index().unwrap();
            let shown = desk.show("run");
            for (id, input) in sent.iter().enumerate() {
                assert_eq!(shown["steps"][id]["input"].to_string(), input.to_string(), "round {round}, step {id}");
            }
        }
    }
    assert!(number(&desk, "SELECT count(*) FROM passages") > 0);
    push((0..sent.len()).map(|id| step(id, &json!("short"))).collect());
    assert_eq!(number(&desk, "SELECT count(*) FROM passages"), 0);
    assert!(number(&desk, "SELECT sum(length(body)) FROM parts") < 4000);
    assert_eq!(desk.found(&prose(1, 1)), [""; 0]);
    check_index(&desk);
}

#[test]
fn large_packs_that_one_request_leaves_and_comes_back_to_are_stored_whole() {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(3));
    let text = |round: u64, id: u64| prose(round * 1000 + id, 1500);
    let step = |round, id: u64| json!({"id": id, "started_at": 1_773_100_800 + id, "output": text(round, id)});
    let mut ids: Vec<u64> = (0..120).collect();
    for round in 0..2 {
        let steps: Vec<_> = ids.iter().map(|id| step(round, *id)).collect();
        desk.push(json!({"id": "run", "status": "running", "steps": steps}));
        let shown = desk.show("run");
        assert!((0..120).all(|id| shown["steps"][id as usize]["output"] == text(round, id)), "round {round}");
        random.shuffle(&mut ids);
    }
    assert!(number(&desk, "SELECT count(*) FROM parts") > 32);
}

#[test]
fn terms_that_were_read_before_their_step_was_masked_are_not_indexed() {
    let desk = Desk::new();
    desk.push_spans("s", &[span(2, Some(1), json!({"output.value": "Quenby Xantho at harbourside"}))]);
    let store = Store::open(&desk.dir.path().join("watchdesk.db")).unwrap();
    let early = store.read(|reader| reader.next_index_batch(false)).unwrap().unwrap();
    let protected = json!({"input.value": {"name": "Quenby Xantho"}, "input_agent_visibility": {"/name": "forbidden"}});
    desk.push_spans("s", &[span(1, None, protected)]);
    store.write(|writer| writer.index(&early)).unwrap();
    assert_eq!((desk.found("xantho").len(), desk.found("harbourside").len(), desk.holds("xantho")), (0, 1, false));
}
