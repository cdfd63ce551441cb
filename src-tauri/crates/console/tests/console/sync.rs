use std::time::Duration;

use chrono::TimeDelta;
use parking_lot::Mutex;
use watchdesk_console::view::{Health, SourceDraft};
use watchdesk_console::{Engine, back_off};
use watchdesk_model::Status;
use watchdesk_model::source::{SourceErrorKind, SyncProgress};

use crate::fake_platform::{Desk, Platform, until};
use crate::support::utc;

const NOW: TimeDelta = TimeDelta::zero();

#[tokio::test]
async fn a_first_sync_takes_a_week_newest_first_and_everything_parked() {
    let desk = Desk::new().await;
    desk.platform.fill(130);
    desk.platform.put("parked", "interrupted", TimeDelta::days(40));
    desk.platform.put("old", "idle", TimeDelta::days(8));
    assert_eq!(desk.source("dev").health, Health::New);

    let seen = Mutex::new(Vec::new());
    let progress = |progress| seen.lock().push((progress, desk.count(""), desk.source("dev").progress));
    let outcome = desk.console.sync.sync_once("dev", progress).await.unwrap();

    assert_eq!((outcome.fetched, outcome.problem), (131, None));
    assert_eq!((desk.count("status:completed"), desk.execution("parked").status), (130, Status::InteropPending));
    let read = desk.platform.take_read();
    assert!(read.len() == 131 && read[..20].contains(&"t0".to_owned()), "{read:?}");
    let seen = seen.into_inner();
    assert!(seen.iter().all(|(progress, stored, _)| progress.fetched == *stored), "stored as it goes: {seen:?}");
    assert!(seen.iter().any(|(_, _, shown)| shown.is_some()));
    assert_eq!(seen.last().unwrap().0, SyncProgress { fetched: 131, found: 131 });
    let source = desk.source("dev");
    assert_eq!((source.health, source.executions, source.progress), (Health::Ok, 131, None));
}

#[tokio::test]
async fn a_later_pass_fetches_only_what_changed_or_still_runs() {
    let desk = Desk::new().await;
    desk.platform.fill(60);
    desk.platform.put("live", "busy", TimeDelta::days(5));
    desk.platform.put("parked", "interrupted", TimeDelta::days(5));
    desk.sync().await;
    desk.platform.take_read();
    desk.platform.world().searches = 0;

    desk.platform.put("t59", "error", NOW);
    desk.platform.put("listed-late", "idle", TimeDelta::hours(1) + TimeDelta::seconds(30));
    assert_eq!(desk.sync().await, None);
    let mut read = desk.platform.take_read();
    read.sort();
    assert_eq!(read, ["listed-late", "live", "t59"]);
    assert_eq!(desk.platform.world().searches, 3, "the two statuses of parked runs, and one page");
    assert_eq!(desk.execution("t59").status, Status::Failed);
}

#[tokio::test]
async fn a_run_dated_in_the_future_hides_no_other() {
    let desk = Desk::new().await;
    desk.platform.put("future", "idle", TimeDelta::days(-300));
    desk.sync().await;
    desk.platform.put("next", "idle", NOW);
    desk.sync().await;
    assert_eq!(desk.count(""), 2);
}

#[tokio::test]
async fn an_interrupted_first_sync_goes_on_where_it_stopped() {
    let desk = Desk::new().await;
    desk.platform.fill(50);
    desk.platform.world().broken.insert("t30".into(), 401);
    assert_eq!(desk.sync().await.unwrap().trouble, SourceErrorKind::Unauthorized);
    assert_eq!((desk.count(""), desk.source("dev").last_sync_at), (30, None));

    desk.platform.world().broken.clear();
    assert_eq!(desk.console.sync.sync_once("dev", |_| {}).await.unwrap().fetched, 20);
    assert_eq!((desk.count(""), desk.source("dev").health), (50, Health::Ok));
}

#[tokio::test]
async fn one_bad_run_blocks_no_other_and_is_not_forgotten() {
    let desk = Desk::new().await;
    desk.platform.fill(30);
    desk.platform.world().broken.insert("t25".into(), 500);
    let problem = desk.sync().await.unwrap();
    assert!(problem.message.starts_with("1 run could not be read"), "{problem:?}");
    assert_eq!((desk.count(""), desk.source("dev").next_attempt_at), (29, None));

    desk.platform.world().broken.clear();
    assert_eq!((desk.sync().await, desk.count("")), (None, 30));
}

#[tokio::test]
async fn a_history_too_large_for_one_answer_is_read_in_smaller_pages() {
    let desk = Desk::new().await;
    desk.platform.fill(1);
    desk.platform.world().history_fits = Some(10);
    assert_eq!((desk.sync().await, desk.execution("t0").steps.len()), (None, 2));

    desk.platform.put("too-large", "idle", NOW);
    desk.platform.world().history_fits = Some(0);
    assert!(desk.sync().await.unwrap().message.contains("64 MiB"));
}

#[tokio::test]
async fn without_a_page_token_only_a_page_that_is_not_full_ends_the_list() {
    for token in [None, Some("")] {
        let desk = Desk::new().await;
        desk.platform.fill(25);
        desk.platform.world().next_page = Some(token);
        assert_eq!((desk.sync().await, desk.count("")), (None, 25));
    }
}

#[tokio::test]
async fn an_old_row_out_of_its_place_does_not_end_the_list() {
    for place in [0, 7, 19] {
        let desk = Desk::new().await;
        desk.platform.fill(40);
        desk.platform.put("old", "idle", TimeDelta::days(300));
        desk.platform.world().misplaced = Some(("old", place));
        assert_eq!((desk.sync().await, desk.count("")), (None, 40));
    }
}

#[tokio::test]
async fn runs_that_are_listed_but_not_found_are_a_fault_while_they_stay_listed() {
    let desk = Desk::new().await;
    desk.platform.fill(3);
    desk.platform.world().broken.extend([("t1".into(), 404), ("t2".into(), 404)]);
    assert!(desk.sync().await.unwrap().message.starts_with("2 runs could not be read"));
    assert_eq!(desk.source("dev").health, Health::Failing);

    desk.platform.world().broken.clear();
    desk.platform.delete("t2");
    assert_eq!((desk.sync().await, desk.count("")), (None, 2));
}

#[tokio::test]
async fn a_source_that_pages_for_ever_or_hangs_holds_up_no_other() {
    let (desk, looping, hanging) = (Desk::new().await, Platform::start().await, Platform::start().await);
    looping.world().next_page = Some(Some("20"));
    hanging.fill(1);
    let _shut = hanging.gate.write().await;
    desk.console.sources.save_source(&utc(), looping.draft("a-looping")).unwrap();
    desk.console.sources.save_source(&utc(), hanging.draft("b-hanging")).unwrap();
    let _engine = Engine::for_serve(&desk.console).await.unwrap();
    until("the failure", || desk.source("a-looping").health == Health::Failing).await;
    until("the hang", || !hanging.world().read.is_empty()).await;

    desk.platform.fill(2);
    desk.console.sources.request_sync("dev").unwrap();
    until("the good source", || desk.count("source:dev") == 2 && desk.source("dev").health == Health::Ok).await;
    let failing = desk.source("a-looping");
    assert!(failing.next_attempt_at > failing.failing_since);
    assert!(failing.problem.unwrap().message.contains("same page"));
}

#[tokio::test]
async fn a_run_that_vanished_stops_looking_live_until_it_is_back() {
    let desk = Desk::new().await;
    for (id, status) in [("live", "busy"), ("parked", "interrupted"), ("done", "idle")] {
        desk.platform.put(id, status, NOW);
    }
    desk.sync().await;
    let threads = std::mem::take(&mut desk.platform.world().threads);
    assert_eq!((desk.sync().await, desk.count("status:incomplete"), desk.count("status:completed")), (None, 2, 1));
    let gone = desk.execution("parked");
    assert_eq!((gone.waiting_on, gone.diagnostics[0].code.as_deref()), (None, Some("gone_at_source")));
    assert_eq!(gone.steps.iter().map(|step| step.status).collect::<Vec<_>>(), [Status::Incomplete; 2]);

    desk.platform.world().threads = threads;
    desk.sync().await;
    assert_eq!((desk.count("status:running,interop_pending"), desk.count("has:warning")), (2, 0));
}

#[tokio::test]
async fn loading_older_runs_jumps_a_gap_and_knows_when_there_are_none() {
    let desk = Desk::new().await;
    for days in [1, 100, 120, 400] {
        desk.platform.put(&format!("d{days}"), "idle", TimeDelta::days(days));
    }
    desk.platform.put("parked", "interrupted", TimeDelta::days(40));
    for (count, has_older) in [(2, true), (4, true), (5, false)] {
        desk.sync().await;
        assert_eq!((desk.count(""), desk.source("dev").loaded_since.is_some()), (count, has_older));
        desk.console.sources.load_older("dev").unwrap();
    }
    assert_eq!(desk.platform.take_read().len(), 5);
}

#[tokio::test]
async fn retry_after_is_waited_out_if_short_and_binds_every_process_if_long() {
    let desk = Desk::new().await;
    desk.platform.fill(1);
    desk.platform.world().limited = vec!["0.05"];
    assert_eq!((desk.sync().await, desk.count("")), (None, 1));
    let synced_at = desk.source("dev").last_sync_at;

    desk.platform.world().limited = vec!["3600"];
    assert_eq!(desk.sync().await.unwrap().trouble, SourceErrorKind::RateLimited);
    let requests = desk.platform.world().keys.len();
    assert_eq!(
        desk.beside().sync.sync_once("dev", |_| {}).await.unwrap().problem.unwrap().trouble,
        SourceErrorKind::RateLimited
    );
    assert_eq!(desk.platform.world().keys.len(), requests);
    let source = desk.source("dev");
    assert_eq!(source.next_attempt_at, source.failing_since.map(|since| since.plus(TimeDelta::hours(1))));
    assert_eq!((source.health, source.last_sync_at, source.executions), (Health::Failing, synced_at, 1));
}

#[test]
fn the_back_off_doubles_up_to_five_minutes_with_jitter() {
    fastrand::seed(7);
    for (failures, seconds) in [(1, 2), (2, 4), (5, 32), (9, 300), (u32::MAX, 300)] {
        let (wait, longest) = (back_off(failures), Duration::from_secs(seconds));
        assert!(wait <= longest && wait >= longest * 3 / 4, "{failures}: {wait:?}");
        assert_ne!(wait, back_off(failures));
    }
}

#[tokio::test]
async fn two_processes_take_turns_and_fetch_each_run_once() {
    let desk = Desk::new().await;
    desk.platform.fill(30);
    let other = desk.beside();
    let (one, two) = tokio::join!(desk.console.sync.sync_once("dev", |_| {}), other.sync.sync_once("DEV", |_| {}));
    assert_eq!((one.unwrap().fetched + two.unwrap().fetched, desk.platform.take_read().len()), (30, 30));
}

#[tokio::test]
async fn a_pass_in_flight_brings_nothing_back_after_a_removal() {
    let desk = Desk::new().await;
    desk.platform.fill(3);
    let shut = desk.platform.gate.write().await;
    let remove = async {
        until("the pass", || !desk.platform.world().read.is_empty()).await;
        desk.beside().sources.remove_source(&utc(), "dev", true).unwrap();
        drop(shut);
    };
    let (outcome, ()) = tokio::join!(desk.console.sync.sync_once("dev", |_| {}), remove);
    assert!(outcome.unwrap_err().to_string().contains("removed"));
    assert_eq!((desk.count(""), desk.console.sources.sources().unwrap().fetched.len()), (0, 0));
}

#[tokio::test]
async fn the_engine_follows_what_another_process_does_to_the_sources() {
    let (desk, moved) = (Desk::new().await, Platform::start().await);
    let other = desk.beside();
    other.sources.pause_source(&utc(), "dev", true).unwrap();
    let _engine = Engine::for_serve(&desk.console).await.unwrap();
    moved.put("first", "busy", NOW);
    other.sources.save_source(&utc(), moved.draft("added")).unwrap();
    until("the added source", || desk.count("source:added status:running") == 1).await;
    assert_eq!((desk.source("dev").health, desk.platform.world().searches), (Health::Paused, 0));

    // As on a real server, a step does not move `updated_at`.
    moved.world().threads[0]["status"] = "idle".into();
    until("the run to be read again", || desk.count("source:added status:completed") == 1).await;

    desk.platform.fill(2);
    other.sources.pause_source(&utc(), "dev", false).unwrap();
    until("the resumed source", || desk.count("source:dev") == 2).await;
    other.sources.save_source(&utc(), SourceDraft { existing: true, ..moved.draft("dev") }).unwrap();
    until("the new address", || desk.count("source:dev") == 3).await;
}
