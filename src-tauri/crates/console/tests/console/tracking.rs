use chrono::TimeDelta;
use watchdesk_console::view::ErrorCode;
use watchdesk_model::{ExecutionId, Status};

use crate::fake_platform::Desk;

fn ids(ids: &[&str]) -> Vec<String> {
    ids.iter().map(|id| (*id).to_owned()).collect()
}

#[tokio::test]
async fn a_tracked_run_is_fetched_at_once_and_followed_whatever_its_age() {
    let desk = Desk::new().await;
    desk.platform.put("old", "busy", TimeDelta::days(90));
    let tracked = desk.console.sync.track("DEV", &ids(&[" old\n", "old", ""])).await.unwrap();
    assert_eq!((tracked, desk.execution("old").status), (vec![ExecutionId::of("dev", "old")], Status::Running));

    desk.platform.world().threads[0]["status"] = "idle".into();
    assert_eq!((desk.sync().await, desk.execution("old").status), (None, Status::Completed));
    assert!(desk.source("dev").lists);
}

#[tokio::test]
async fn an_unknown_id_is_named_without_protected_text_and_stops_no_other() {
    let desk = Desk::new().await;
    desk.platform.fill(1);
    let error = desk.console.sync.track("dev", &ids(&["nope", "mira@example.test", "t0"])).await.unwrap_err();
    let message = error.to_string();
    assert!(message.starts_with("`nope` is not a run") && message.ends_with("the rest is tracked"), "{message}");
    assert!(!message.contains("mira"), "{message}");
    assert_eq!((error.code(), desk.count("")), (ErrorCode::NotFound, 1));
    assert_eq!(desk.console.sync.track("dev", &ids(&[" "])).await.unwrap_err().code(), ErrorCode::Invalid);
    assert_eq!(desk.console.sync.track("other", &ids(&["t0"])).await.unwrap_err().code(), ErrorCode::NotFound);
}

#[tokio::test]
async fn a_run_that_parks_during_a_long_pass_is_stored_before_the_pass_goes_on() {
    let desk = Desk::new().await;
    desk.platform.fill(80);
    let park = |progress: watchdesk_model::source::SyncProgress| {
        if progress.fetched == 40 {
            desk.platform.put("t3", "interrupted", TimeDelta::zero());
        }
    };
    desk.console.sync.sync_once("dev", park).await.unwrap();
    assert_eq!((desk.platform.take_read()[40].as_str(), desk.execution("t3").status), ("t3", Status::InteropPending));
    assert_eq!(desk.count(""), 80);
}
