//! What long runs and repeated histories cost, in counted work and bytes.

use serde_json::{Value, json};
use watchdesk_model::Status;

use crate::support::{Cache, TRACE, span};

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
    let (cache, at_once) = (Cache::new(), Cache::new());
    at_once.push_spans("s", &spans);
    cache.push_spans("s", &spans[..100]);
    // Whoever reads this row fails.
    cache.sql().execute("UPDATE steps SET kind = 'unreadable' WHERE id = '0000000000000005'", []).unwrap();
    for one in spans[100..150].iter().chain([&spans[0], &spans[90], &spans[149]]) {
        cache.push_spans("s", std::slice::from_ref(one));
    }
    cache.sql().execute("UPDATE steps SET kind = 'model'", []).unwrap();
    let row = &cache.rows("")[0];
    assert_eq!((row.step_count, row.input_tokens, row.status), (150, Some(450), Status::Incomplete));
    cache.push_spans("s", &spans[150..]);
    assert_eq!(cache.number("SELECT count(*) FROM executions WHERE status = 'completed'"), 1);
    assert_eq!(cache.show(TRACE), at_once.show(TRACE));
}

#[test]
fn twice_the_turns_take_twice_the_bytes_index_included() {
    let stored = |turns| {
        let cache = Cache::new();
        (1..=turns).for_each(|turn| cache.push_spans("s", &[model_call(turn, history(turn))]));
        cache.catch_up();
        assert_eq!(cache.show(TRACE)["steps"][turns as usize - 1]["input"].to_string(), history(turns).to_string());
        cache.number("SELECT sum(payload) FROM dbstat WHERE name <> 'sqlite_schema'")
    };
    let (short, long) = (stored(40), stored(80));
    let once = history(80).to_string().len() as i64;
    assert!(long * 10 < short * 23 && long < once * 5, "{short} and {long} bytes for a history of {once}");
}

#[test]
fn steps_read_back_as_sent_however_they_are_replaced_and_chunks_go_with_their_last_user() {
    let (cache, mut random, mut sent) = (Cache::new(), fastrand::Rng::with_seed(7), vec![Value::Null; 24]);
    let step = |id: usize, input: &Value| json!({"id": id, "started_at": 1_773_100_800 + id, "input": input});
    let push = |steps: Vec<Value>| cache.push(json!({"id": "run", "status": "running", "steps": steps}));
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
            cache.catch_up();
            let shown = cache.show("run");
            for (id, input) in sent.iter().enumerate() {
                assert_eq!(shown["steps"][id]["input"].to_string(), input.to_string(), "round {round}, step {id}");
            }
        }
    }
    assert!(cache.number("SELECT count(*) FROM passages") > 0);
    push((0..sent.len()).map(|id| step(id, &json!("short"))).collect());
    assert_eq!(cache.number("SELECT count(*) FROM passages"), 0);
    assert!(cache.number("SELECT sum(length(body)) FROM parts") < 4000);
    assert_eq!(cache.found(&prose(1, 1)), [""; 0]);
    cache.sql().execute("INSERT INTO search (search) VALUES ('integrity-check')", []).unwrap();
}

#[test]
fn large_packs_that_one_request_leaves_and_comes_back_to_are_stored_whole() {
    let (cache, mut random) = (Cache::new(), fastrand::Rng::with_seed(3));
    let text = |round: u64, id: u64| prose(round * 1000 + id, 1500);
    let step = |round, id: u64| json!({"id": id, "started_at": 1_773_100_800 + id, "output": text(round, id)});
    let mut ids: Vec<u64> = (0..120).collect();
    for round in 0..2 {
        let steps: Vec<_> = ids.iter().map(|id| step(round, *id)).collect();
        cache.push(json!({"id": "run", "status": "running", "steps": steps}));
        let shown = cache.show("run");
        assert!((0..120).all(|id| shown["steps"][id as usize]["output"] == text(round, id)), "round {round}");
        random.shuffle(&mut ids);
    }
    assert!(cache.number("SELECT count(*) FROM parts") > 32);
}
