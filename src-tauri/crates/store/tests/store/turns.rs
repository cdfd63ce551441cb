use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use watchdesk_model::Timestamp;
use watchdesk_store::{Error, Store, TURN};

use crate::support::{Cache, id_of};

#[test]
fn a_writer_in_a_tight_loop_keeps_no_other_out() {
    let (cache, is_done) = (Cache::new(), AtomicBool::new(false));
    // It shares no lock with the first but those of files, like another process.
    let other = Store::open(&cache.path()).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                let hold = |_: &watchdesk_store::Writer| {
                    std::thread::sleep(TURN);
                    Ok::<_, Error>(())
                };
                other.write(hold).unwrap();
            }
        });
        std::thread::sleep(TURN);
        let outcome = (0..10).try_for_each(|_| cache.store.write(|writer| writer.set_deny_all(true)));
        is_done.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
}

#[test]
fn steps_that_arrive_while_a_long_run_is_derived_are_counted() {
    let cache = Cache::new();
    let push = |ids: std::ops::Range<u32>| {
        let steps: Vec<_> = ids.map(|id| json!({"id": id})).collect();
        cache.push(json!({"id": "long", "status": "running", "steps": steps}));
    };
    push(0..10_001);
    push(10_001..10_002);
    cache.store.write(|writer| writer.catch_up_rows(Timestamp::now())).unwrap();
    assert_eq!(cache.number("SELECT step_count FROM executions"), 10_001, "the lock was not held for it");
    push(10_002..10_003);
    assert_eq!(cache.rows("")[0].step_count, 10_003);
}

#[test]
fn opening_a_long_run_finds_a_changed_pack_by_its_checksum() {
    let cache = Cache::new();
    let steps: Vec<_> = (0..10_001).map(|id| json!({"id": id})).collect();
    cache.push(json!({"id": "long", "status": "completed", "steps": steps}));
    let is_damaged =
        || cache.store.read(|reader| reader.examined(reader.stored(&id_of("long"))?.unwrap())).unwrap().summary.damaged;
    assert!(!is_damaged());
    cache.sql().execute("UPDATE parts SET body = substr(body, 2) WHERE id = (SELECT max(id) FROM parts)", []).unwrap();
    assert!(is_damaged());
}
