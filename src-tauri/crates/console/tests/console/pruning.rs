use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_console::view::EraseTarget;
use watchdesk_console::{Caller, Console, Engine, Pruned, config_to_toml};
use watchdesk_model::request::{Collected, Parked, RequestState};
use watchdesk_model::{Role, Timestamp};

use crate::fake_platform::{self, until};
use crate::people::{EMAIL, assert_refused};
use crate::scripted_source::{approval, parked};
use crate::support::{Desk, TRACE, span, utc};

fn ago(days: i64) -> Timestamp {
    Timestamp::now().plus(-TimeDelta::days(days))
}

fn run(id: &str, days: i64) -> Value {
    json!({"id": id, "status": "completed", "started_at": ago(days), "input": {"to": EMAIL}, "output": "pelican"})
}

fn with(mut run: Value, field: &str, value: Value) -> Value {
    run[field] = value;
    run
}

/// Runs `r0`, `r1`, ..., each a day older than the last, with words that neither compress nor repeat.
fn fill(desk: &Desk, count: i64) {
    let mut random = fastrand::Rng::with_seed(7);
    let mut words =
        || (0..300).map(|_| (0..12).map(|_| random.lowercase()).collect()).collect::<Vec<String>>().join(" ");
    desk.push((0..count).map(|n| with(run(&format!("r{n}"), n), "conclusion", words().into())).collect());
    desk.indexer.catch_up_index().unwrap();
}

fn prune(console: &Console, days: i64) -> Pruned {
    prune_as(console, &utc(), days)
}

fn prune_as(console: &Console, by: &Caller, days: i64) -> Pruned {
    console.maintenance.prune(by, ago(days).plus(-TimeDelta::hours(1)), |_| {}).unwrap()
}

fn number(desk: &Desk, sql: &str) -> i64 {
    desk.sql().query_row(sql, [], |row| row.get(0)).unwrap()
}

fn asking(key: &str, execution: Option<&str>) -> Parked {
    Parked { execution_id: execution.map(str::to_owned), ..parked(approval(key, &[("mail", json!({"to": EMAIL}))])) }
}

#[test]
fn the_file_shrinks_and_search_and_counts_follow() {
    let desk = Desk::new();
    fill(&desk, 250);
    let index = "SELECT sum(length(block)) FROM search_data";
    let (bytes, indexed) = (desk.app.app_state(&Default::default()).unwrap().database_bytes, number(&desk, index));
    let pruned = prune(&desk, 9);
    assert_eq!((pruned.executions, desk.browse.count(&utc(), "").unwrap(), desk.found("pelican").len()), (240, 10, 10));
    let size = std::fs::metadata(desk.dir.path().join("watchdesk.db")).unwrap().len();
    assert!(size < bytes / 3 && pruned.freed_bytes >= bytes - size, "{bytes} became {size}");
    assert!(number(&desk, index) < indexed / 10);
    assert!(desk.maintenance.check_database(|_| {}).unwrap().is_sound());
    assert_eq!(prune(&desk, 9).executions, 0);
}

#[test]
fn what_waits_for_a_person_or_was_active_since_stays() {
    let desk = Desk::new();
    desk.push(json!([
        run("old", 100),
        with(run("stalled", 100), "status", "running".into()),
        with(run("parked", 100), "status", "awaiting_approval".into()),
        with(run("ended-lately", 100), "ended_at", json!(ago(1))),
        with(run("changed-lately", 100), "updated_at", json!(ago(1))),
        run("asked", 100),
        with(run("twin", 100), "source", "a".into()),
        with(run("twin", 100), "source", "b".into()),
    ]));
    for name in ["asked", "twin"] {
        assert_eq!(desk.inbox.park(&asking(name, Some(name))).unwrap(), Collected::Open);
    }
    assert_eq!(prune(&desk, 90).executions, 2);
    assert_eq!(desk.found(""), ["asked", "changed-lately", "ended-lately", "parked", "twin", "twin"]);
    assert_eq!(desk.inbox.inbox(false).unwrap().iter().filter(|row| row.title == "mail").count(), 2);
}

#[test]
fn a_pushed_run_that_may_get_more_steps_stays() {
    let desk = Desk::new();
    let live = |id| with(run(id, 100), "status", "running".into());
    desk.push(json!([
        with(live("heard-of"), "updated_at", json!(ago(0))),
        with(live("silent"), "updated_at", json!(ago(2)))
    ]));
    let mut child = span(2, Some(1), json!({}));
    child["endTimeUnixNano"] = format!("{}000", Timestamp::now().micros()).into();
    desk.push_spans("desk", &[child]);
    assert_eq!(prune(&desk, -1).executions, 1);
    assert_eq!(desk.found(""), [TRACE, "heard-of"]);
}

#[test]
fn settled_requests_and_keys_go_while_the_log_and_used_ids_stay() {
    let (desk, ada) = Desk::with_admin();
    desk.read(&ada, "r1", "/input/to").unwrap();
    let requests = [asking("own", Some("r1")), asking("lone", None)];
    for request in &requests {
        desk.inbox.park(request).unwrap();
        desk.inbox.withdraw("desk", &request.ask.key).unwrap();
    }
    let log = desk.log();
    let pruned = prune_as(&desk, &ada, -1);
    assert_eq!((pruned.executions, pruned.requests, desk.inbox.inbox(true).unwrap().len()), (1, 1, 0));
    assert_eq!(number(&desk, "SELECT (SELECT count(*) FROM data_keys) + (SELECT count(*) FROM sealed_values)"), 0);
    for request in &requests {
        assert_eq!(desk.inbox.park(request).unwrap(), Collected::Gone(RequestState::Withdrawn));
    }
    assert_eq!((&desk.log()[..log.len()], desk.audited_as("prune").len()), (&log[..], 1));
}

#[test]
fn erasing_still_clears_the_index_afterwards() {
    let (desk, ada) = Desk::with_admin();
    desk.push(json!([run("old", 100), with(run("new", 0), "output", "quetzalcoatl".into())]));
    desk.indexer.catch_up_index().unwrap();
    assert_eq!(prune_as(&desk, &ada, 90).executions, 1);
    assert_eq!(number(&desk, "SELECT v FROM search_config WHERE k = 'secure-delete'"), 1);
    desk.maintenance
        .erase(&ada, &EraseTarget::Executions { ids: vec![desk.browse.resolve("new").unwrap()] }, "asked")
        .unwrap();
    assert!(!desk.holds("uetzalcoatl"));
}

#[test]
fn an_erasure_beside_a_long_reader_is_finished_once_that_has_ended() {
    let (desk, ada) = Desk::with_admin();
    let reader = desk.sql();
    reader.execute_batch("BEGIN; SELECT count(*) FROM executions").unwrap();
    let target = EraseTarget::Executions { ids: vec![desk.browse.resolve("r1").unwrap()] };
    assert!(desk.maintenance.erase(&ada, &target, "asked").unwrap().unfinished.is_some());
    assert_eq!(number(&desk, "SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'remnants'"), 0);
    drop(reader);
    desk.push(run("later", 0));
    assert!(desk.dir.path().join("watchdesk.db-wal").metadata().unwrap().len() < 20_000, "the log was emptied");
}

#[tokio::test]
async fn sync_leaves_a_pruned_run_out_until_it_changes_or_is_tracked() {
    let desk = fake_platform::Desk::new().await;
    desk.platform.fill(3);
    desk.platform.put("live", "busy", TimeDelta::days(2));
    desk.sync().await;
    assert_eq!(prune(&desk.console, -1).executions, 3);
    desk.platform.take_read();
    desk.console.sources.load_older("dev").unwrap();
    desk.sync().await;
    desk.sync().await;
    assert_eq!(desk.platform.take_read(), ["live", "live"]);

    desk.platform.put("t1", "interrupted", TimeDelta::zero());
    desk.sync().await;
    desk.console.sync.track("dev", &["t2".to_owned()]).await.unwrap();
    assert_eq!((desk.count(""), desk.count("status:interop_pending")), (3, 1));
}

#[test]
fn retention_is_off_until_an_admin_sets_it() {
    let (desk, ada) = Desk::with_admin();
    let shown = config_to_toml(&desk.settings.config().unwrap()).unwrap();
    assert!(shown.contains("[retention]\nmax_age_days = 0\nmax_size_mb = 0"), "{shown}");
    let limits = "[retention]\nmax_age_days = 30\nmax_size_mb = 500";
    assert_refused(desk.configure(&desk.hire(&ada, "otto", Role::Operator), limits), "admin");
    desk.configure(&ada, limits).unwrap();
    assert_eq!(desk.log().pop().unwrap().detail.unwrap(), "age limit 30 d; size limit 500 MB");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_engine_keeps_to_an_age_and_then_to_a_size() {
    let desk = Desk::new();
    fill(&desk, 300);
    desk.push(with(run("parked", 400), "status", "interop_pending".into()));
    desk.configure(&utc(), "retention.max_age_days = 280").unwrap();
    let _engine = Engine::for_serve(&desk).await.unwrap();
    let count = || desk.browse.count(&utc(), "").unwrap();
    until("the age limit", || count() == 281).await;

    desk.configure(&utc(), "retention.max_size_mb = 1").unwrap();
    let size = || desk.app.app_state(&Default::default()).unwrap().database_bytes;
    until("the size limit", || count() < 281 && size() <= 900_000).await;
    let mut newest: Vec<_> = (1..count()).map(|n| format!("r{}", n - 1)).chain(["parked".to_owned()]).collect();
    newest.sort();
    assert_eq!(desk.found(""), newest);
    assert!(size() > 500_000, "far more went than had to: {} are left in {}", count(), size());
}
