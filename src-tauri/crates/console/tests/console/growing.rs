//! Long runs and repeated histories, as the console reads and masks them.

use serde_json::{Value, json};
use watchdesk_console::view::{Folding, TraceSearch, TraceTarget};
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
