use chrono::TimeDelta;
use watchdesk_console::view::{ErrorCode, SourceDraft, TestResult};
use watchdesk_model::{ExecutionId, SourceErrorKind, Status};

use crate::fake_platform::{Desk, Platform};
use crate::support::utc;

const TOKEN: &str = "open-sesame-4711";
const PUSHED: &[u8] = br#"{"id": "pushed", "status": "completed"}"#;

fn edit(platform: &Platform, token: Option<&str>) -> SourceDraft {
    SourceDraft { existing: true, token: token.map(str::to_owned), ..platform.draft("dev") }
}

fn last_key(platform: &Platform) -> Option<String> {
    platform.world().keys.last().unwrap().clone()
}

/// The folders of the data directory in which a file holds the token.
fn token_places(desk: &Desk) -> Vec<String> {
    let files = walkdir::WalkDir::new(desk.folder.path()).into_iter().flatten().filter(|entry| entry.path().is_file());
    let holding = files.filter(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains(TOKEN));
    holding.map(|file| file.path().parent().unwrap().file_name().unwrap().display().to_string()).collect()
}

#[tokio::test]
async fn a_bad_draft_is_refused_with_its_cause() {
    let desk = Desk::new().await;
    desk.console.ingest.push_executions(PUSHED, Some("inbound")).unwrap();
    let changed = |change: fn(&mut SourceDraft)| {
        let mut draft = desk.platform.draft("new");
        change(&mut draft);
        draft
    };
    for (draft, says) in [
        (desk.platform.draft("DEV"), "already a source"),
        (desk.platform.draft("inbound"), "already stored"),
        (desk.platform.draft(" "), "empty"),
        (changed(|draft| draft.existing = true), "no source"),
        (changed(|draft| draft.config.kind = "other".into()), "langgraph"),
        (changed(|draft| draft.config.url = format!("http://me:{TOKEN}@127.0.0.1")), "credentials"),
        (changed(|draft| draft.config.settings.extend([("colour".into(), "red".into())])), "ca_file"),
        (changed(|draft| draft.config.token_env = Some(TOKEN.into())), "not the token"),
        (changed(|draft| draft.token = Some(format!("{TOKEN}\nmore"))), "line break"),
    ] {
        let message = desk.console.sources.save_source(&utc(), draft).unwrap_err().to_string();
        assert!(message.contains(says) && !message.contains(TOKEN), "{message}");
    }
    assert_eq!((desk.console.sources.sources().unwrap().fetched.len(), token_places(&desk).len()), (1, 0));
}

#[tokio::test]
async fn a_saved_token_stays_with_its_origin() {
    let (desk, elsewhere) = (Desk::new().await, Platform::start().await);
    desk.console.sources.save_source(&utc(), edit(&desk.platform, Some(&format!(" {TOKEN}\n")))).unwrap();
    desk.console.sources.save_source(&utc(), edit(&desk.platform, None)).unwrap();
    desk.sync().await;
    assert_eq!((last_key(&desk.platform).as_deref(), desk.source("dev").has_token), (Some(TOKEN), true));
    assert_eq!(token_places(&desk), ["secrets"]);

    desk.console.sources.test_source(utc(), edit(&desk.platform, None)).await.unwrap();
    assert_eq!(last_key(&desk.platform).as_deref(), Some(TOKEN));
    desk.console.sources.test_source(utc(), edit(&elsewhere, None)).await.unwrap();
    desk.console.sources.save_source(&utc(), edit(&elsewhere, None)).unwrap();
    desk.sync().await;
    assert!(last_key(&elsewhere).is_none() && elsewhere.world().keys.iter().all(Option::is_none));
    assert_eq!((desk.source("dev").has_token, token_places(&desk).len()), (false, 0));
}

#[tokio::test]
async fn a_token_goes_when_it_is_emptied_or_its_source_removed() {
    let desk = Desk::new().await;
    desk.console.sources.save_source(&utc(), edit(&desk.platform, Some(TOKEN))).unwrap();
    desk.console.sources.save_source(&utc(), edit(&desk.platform, Some(""))).unwrap();
    assert_eq!((desk.source("dev").has_token, token_places(&desk).len()), (false, 0));
    desk.console.sources.save_source(&utc(), edit(&desk.platform, Some(TOKEN))).unwrap();
    desk.console.sources.remove_source(&utc(), "dev", false).unwrap();
    assert!(token_places(&desk).is_empty());
}

#[tokio::test]
async fn a_test_calls_the_source_and_saves_nothing() {
    let desk = Desk::new().await;
    let draft = SourceDraft { token: Some(TOKEN.into()), ..desk.platform.draft("") };
    assert!(matches!(desk.console.sources.test_source(utc(), draft).await.unwrap(), TestResult::Ok { .. }));
    assert_eq!((last_key(&desk.platform).as_deref(), token_places(&desk).len()), (Some(TOKEN), 0));

    let mut unset = desk.platform.draft("new");
    unset.config.token_env = Some("WATCHDESK_TEST_NEVER_SET".into());
    desk.platform.world().limited = vec!["1"];
    for (draft, trouble) in
        [(unset, SourceErrorKind::Settings), (desk.platform.draft("new"), SourceErrorKind::RateLimited)]
    {
        let result = desk.console.sources.test_source(utc(), draft).await.unwrap();
        assert!(matches!(&result, TestResult::Failed { problem } if problem.trouble == trouble), "{result:?}");
    }
}

#[tokio::test]
async fn kept_executions_are_taken_over_by_a_source_of_the_same_name() {
    let desk = Desk::new().await;
    desk.platform.fill(2);
    desk.platform.put("live", "busy", TimeDelta::zero());
    desk.sync().await;
    desk.console.sources.remove_source(&utc(), "dev", false).unwrap();
    assert_eq!(desk.console.sources.sources().unwrap().received[0].executions, 3);
    assert_eq!(desk.execution("live").status, Status::Incomplete);

    desk.platform.take_read();
    desk.console.sources.save_source(&utc(), desk.platform.draft("dev")).unwrap();
    desk.sync().await;
    assert_eq!(desk.platform.take_read(), ["live"]);
    assert_eq!((desk.count(""), desk.execution("live").status), (3, Status::Running));

    desk.console.sources.remove_source(&utc(), "dev", false).unwrap();
    desk.console.ingest.push_executions(PUSHED, Some("dev")).unwrap();
    assert_eq!(
        desk.console.sources.save_source(&utc(), desk.platform.draft("dev")).unwrap_err().code(),
        ErrorCode::Invalid
    );
}

#[tokio::test]
async fn an_upload_cannot_replace_a_fetched_run_by_giving_its_id() {
    let desk = Desk::new().await;
    desk.platform.put("live", "busy", TimeDelta::zero());
    desk.sync().await;
    let forged = serde_json::json!({
        "id": "forged", "source": "other", "status": "failed", "watchdesk_id": ExecutionId::of("dev", "live"),
        "protected": [{"path": "/id", "class": "sensitive", "kind": "email"}],
    });
    let report = desk.console.ingest.import_stream("file", None, forged.to_string().as_bytes(), |_| {}).unwrap();
    assert!(report.rejections[0].cause.contains("connected source"), "{report:?}");
    assert_eq!((desk.count(""), desk.execution("live").status), (1, Status::Running));
}

#[tokio::test]
async fn deleting_data_touches_only_that_source() {
    let desk = Desk::new().await;
    desk.platform.fill(2);
    desk.sync().await;
    desk.console.ingest.push_executions(PUSHED, Some("inbound")).unwrap();
    desk.console.sources.remove_source(&utc(), "dev", true).unwrap();
    assert_eq!((desk.count(""), desk.count("source:inbound")), (1, 1));

    assert_eq!(desk.console.sources.remove_source(&utc(), "inbound", false).unwrap_err().code(), ErrorCode::Invalid);
    desk.console.sources.remove_source(&utc(), "inbound", true).unwrap();
    assert_eq!(desk.count(""), 0);
    assert_eq!(desk.console.sources.remove_source(&utc(), "inbound", true).unwrap_err().code(), ErrorCode::NotFound);
}
