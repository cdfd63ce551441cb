use serde_json::{Value, json};
use watchdesk_model::Timestamp;

use crate::support::Cache;

const DAY_S: i64 = 86_400;
const START_S: i64 = 1_700_000_000;

fn run(id: &str, day: i64, status: &str) -> Value {
    let steps = json!([{"id": "s", "output": "pelican for mira.holt@example.com"}]);
    json!({"id": id, "status": status, "started_at": START_S + day * DAY_S, "steps": steps})
}

/// Calls `meanwhile` between choosing and removing.
fn prune_before(cache: &Cache, day: i64, meanwhile: impl FnOnce()) -> u64 {
    let before = Timestamp::from_micros((START_S + day * DAY_S) * 1_000_000);
    let aged = cache.store.read(|reader| reader.aged(before, None)).unwrap();
    meanwhile();
    cache.store.write(|writer| writer.prune(&aged, before, None)).unwrap()
}

#[test]
fn an_old_run_leaves_every_table() {
    let cache = Cache::new();
    cache.push(json!([run("a", 0, "completed"), run("b", 1, "failed")]));
    assert_eq!(cache.found("pelican"), ["a", "b"]);
    assert_eq!((prune_before(&cache, 1, || ()), cache.found("pelican")), (1, vec!["b".to_owned()]));
    assert_eq!(prune_before(&cache, 2, || ()), 1);
    cache.store.write(|writer| writer.finish_compacting(2)).unwrap();
    for table in ["executions", "steps", "parts", "unindexed", "sealed_values", "data_keys"] {
        assert_eq!(cache.number(&format!("SELECT count(*) FROM {table}")), 0, "{table}");
    }
    assert_eq!(cache.store.read(|reader| reader.uncompacted()).unwrap(), (0, 0));
}

#[test]
fn a_run_that_starts_to_wait_after_it_was_chosen_stays() {
    let cache = Cache::new();
    cache.push(json!([run("a", 0, "running"), run("b", 0, "running")]));
    assert_eq!(prune_before(&cache, 1, || cache.push(run("b", 0, "awaiting_approval"))), 1);
    assert_eq!(cache.found("pelican"), ["b"]);
}

#[test]
fn two_compactions_that_began_together_count_once() {
    let cache = Cache::new();
    cache.push(json!([run("a", 0, "completed"), run("b", 1, "failed")]));
    assert_eq!(prune_before(&cache, 1, || ()), 1);
    let goal = cache.store.read(|reader| reader.pruned_so_far()).unwrap();
    cache.store.write(|writer| writer.finish_compacting(goal)).unwrap();
    assert_eq!(prune_before(&cache, 2, || ()), 1);
    cache.store.write(|writer| writer.finish_compacting(goal)).unwrap();
    assert!(cache.store.read(|reader| reader.has_pruned_copy(["b"].into_iter())).unwrap());
    assert!(!cache.store.read(|reader| reader.has_pruned_copy(["a"].into_iter())).unwrap());
}
