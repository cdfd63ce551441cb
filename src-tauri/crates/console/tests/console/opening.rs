use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use watchdesk_console::{Console, Engine};

use crate::support::{Desk, options};

fn assert_refused_untouched(dir: &std::path::Path, cause: &str) {
    let before = fs::read(dir.join("watchdesk.db")).unwrap();
    let error = Console::open(options(dir)).err().unwrap().to_string();
    assert!(error.contains(cause), "{error}");
    assert_eq!(fs::read(dir.join("watchdesk.db")).unwrap(), before);
}

#[test]
fn a_newer_a_foreign_and_a_damaged_file_are_refused_untouched() {
    let desk = Desk::with_sample();
    desk.sql().pragma_update(None, "user_version", 999).unwrap();
    let Desk { console, dir } = desk;
    drop(console);
    assert_refused_untouched(dir.path(), "newer Watchdesk (format 999");

    let dir = tempfile::tempdir().unwrap();
    rusqlite::Connection::open(dir.path().join("watchdesk.db"))
        .unwrap()
        .execute("CREATE TABLE notes (text)", [])
        .unwrap();
    assert_refused_untouched(dir.path(), "another program's database");
    fs::write(dir.path().join("watchdesk.db"), "not a database, but somebody's text".repeat(40)).unwrap();
    assert_refused_untouched(dir.path(), "damaged");
}

#[test]
fn the_database_uses_a_log_and_only_the_owner_can_read_any_file() {
    let desk = Desk::with_sample();
    desk.keys.listener_token().unwrap();
    assert_eq!(desk.sql().pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0)).unwrap(), "wal");
    for entry in walkdir::WalkDir::new(desk.dir.path()).min_depth(1).into_iter().map(Result::unwrap) {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
}

#[test]
fn first_starts_at_the_same_moment_agree_on_their_keys() {
    let dir = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for id in 0..6 {
            let options = options(dir.path());
            let run = json!({"id": id, "status": "completed", "subject": "bob@example.com"}).to_string();
            scope.spawn(move || Console::open(options).unwrap().ingest.push_executions(run.as_bytes(), None).unwrap());
        }
    });
    let desk = Desk { console: Console::open(options(dir.path())).unwrap(), dir };
    assert_eq!(desk.found(&format!("fingerprint:{}", desk.show("0")["protected"][0]["fingerprint"])).len(), 6);
}

#[test]
fn a_database_without_its_keys_can_be_read_and_takes_nothing_new() {
    let Desk { console, dir } = Desk::with_sample();
    drop(console);
    fs::remove_dir_all(dir.path().join("secrets")).unwrap();
    let desk = Desk { console: Console::open(options(dir.path())).unwrap(), dir };
    assert_eq!(desk.found("damaged"), ["run-5512"]);
    let error = desk.ingest.push_executions(br#"{"id": "new", "status": "running"}"#, None).unwrap_err();
    assert!(error.to_string().contains("fingerprint key is missing"));
}

#[tokio::test(flavor = "multi_thread")]
async fn serve_gives_way_to_a_window_and_a_second_window_is_refused() {
    let desk = Desk::new();
    let serving = Engine::for_serve(&desk).await.unwrap();
    let gives_way = async {
        serving.window_opens().await;
        serving.stop().await;
    };
    let (window, ()) = tokio::join!(Engine::for_window(&desk), gives_way);
    assert!(Engine::for_window(&desk).await.err().unwrap().to_string().contains("another Watchdesk window"));
    window.unwrap().stop().await;
    Engine::for_serve(&desk).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_engine_notices_and_indexes_what_another_process_wrote() {
    let desk = Desk::new();
    let _engine = Engine::for_window(&desk).await.unwrap();
    let other = Console::open(options(desk.dir.path())).unwrap();
    other.ingest.push_executions(br#"{"id": "new", "status": "running", "output": "pelican"}"#, None).unwrap();
    desk.events.changes().wait_for(|changes| changes.executions > 0 && desk.found("pelican") == ["new"]).await.unwrap();
}
