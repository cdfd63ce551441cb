use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use tempfile::TempDir;
use watchdesk_console::{Console, Restored};
use watchdesk_model::Role;

use crate::people::{EMAIL, KEY, failure, passphrase, run};
use crate::scripted_source::{approval, parked};
use crate::support::{Desk, options, utc};

fn restored(backup: &Path) -> Desk {
    let dir = TempDir::new().unwrap();
    let restored =
        Console::restore_asking(options(dir.path()), Some(backup), false, None, || Ok(passphrase("the backup")));
    Desk { console: restored.unwrap().console, dir }
}

fn closed(Desk { console, dir }: Desk) -> TempDir {
    drop(console);
    dir
}

#[test]
fn a_backup_reveals_as_before_on_another_machine() {
    let ((desk, ada), folder) = (Desk::with_admin(), TempDir::new().unwrap());
    desk.hire(&ada, "ivy", Role::Investigator);
    desk.inbox.park(&parked(approval("call", &[("refund", json!({}))]))).unwrap();
    let file = folder.path().join("it's a backup?.db");
    desk.maintenance.back_up(&utc(), &file, None).unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    let written = fs::read(&file).unwrap();
    assert!(failure(desk.back_up(&utc(), &file)).contains("replaces nothing"));

    let there = restored(&file);
    assert_eq!((there.show("r1"), &there.log()[..desk.log().len()]), (desk.show("r1"), &desk.log()[..]));
    assert_eq!(there.read(&there.person("ada"), "r1", "/input/with").unwrap(), KEY);
    assert_eq!(there.read(&there.person("ivy"), "r1", "/input/to").unwrap(), EMAIL);
    assert!(there.inbox.inbox(false).unwrap()[0].note.as_ref().unwrap().contains("may have been decided"));
    assert_eq!(there.audited_as("restore").len(), 1);
    assert_eq!((fs::read(&file).unwrap(), fs::read_dir(folder.path()).unwrap().count()), (written, 1));
}

fn waiting_keys(desk: &Desk) -> Vec<(String, String)> {
    let files = fs::read_dir(desk.dir.path().join("secrets")).unwrap().map(|file| file.unwrap().path());
    let name = |file: &Path| file.file_stem().unwrap().to_str().unwrap().split_once('-').unwrap().1.to_owned();
    files.map(|file| (name(&file), fs::read_to_string(&file).unwrap())).collect()
}

#[test]
fn before_an_admin_it_needs_a_passphrase_which_alone_opens_its_keys() {
    let (desk, folder) = (Desk::new(), TempDir::new().unwrap());
    desk.push(run("r1", json!({"with": KEY})));
    let (file, elsewhere) = (folder.path().join("watchdesk.db"), folder.path().join("elsewhere"));
    assert!(
        failure(desk.maintenance.back_up(&utc(), &file, None)).contains("give it a passphrase, or set up an admin")
    );
    assert!(failure(desk.maintenance.back_up(&utc(), &file, Some(&"short".into()))).contains("at least 8"));
    desk.back_up(&utc(), &file).unwrap();
    let (written, keys) = (String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned(), waiting_keys(&desk));
    assert!(keys.len() == 3 && !keys.iter().any(|(_, key)| written.contains(key.trim())));

    assert!(failure(Console::restore(options(&elsewhere), Some(&file), false, None)).contains("needs its passphrase"));
    let wrong = Console::restore_asking(options(&elsewhere), Some(&file), false, None, || Ok(passphrase("another")));
    assert!(failure(wrong).contains("passphrase is wrong") && !elsewhere.join("watchdesk.db").exists());
    assert_reveals_after_set_up(restored(&file), &keys);
    // Where it was made, the keys are still at hand.
    let dir = closed(desk);
    assert!(Console::restore(options(dir.path()), Some(&file), true, None).unwrap().console.keys.has_fingerprint_key());
    assert!(failure(Console::open(options(folder.path()))).contains("watchdesk restore FILE"));
}

#[test]
fn a_backup_of_the_first_release_gives_up_its_open_keys_when_opened() {
    let (desk, dir) = (Desk::new(), TempDir::new().unwrap());
    desk.push(run("r1", json!({"with": KEY})));
    let (file, keys) = (dir.path().join("watchdesk.db"), waiting_keys(&desk));
    desk.sql().execute("VACUUM INTO ?1", [file.to_str()]).unwrap();
    let copy = rusqlite::Connection::open(&file).unwrap();
    copy.execute("CREATE TABLE open_keys (name TEXT NOT NULL, key TEXT NOT NULL) STRICT", []).unwrap();
    keys.iter()
        .for_each(|(name, key)| assert_eq!(copy.execute("INSERT INTO open_keys VALUES (?1, ?2)", (name, key)), Ok(1)));
    drop(copy);
    // Put in place by hand, without `restore`.
    assert_reveals_after_set_up(Desk { console: Console::open(options(dir.path())).unwrap(), dir }, &keys);
}

fn assert_reveals_after_set_up(there: Desk, keys: &[(String, String)]) {
    there.push(run("r2", json!({})));
    let (ada, _) = there.access.set_up("ada", &passphrase("ada")).unwrap();
    there.access.confirm_recovery_code(&ada).unwrap();
    assert_eq!(there.read(&ada, "r1", "/input/with").unwrap(), KEY);
    let modes = "SELECT journal_mode || auto_vacuum FROM pragma_journal_mode, pragma_auto_vacuum";
    assert_eq!(there.sql().query_row(modes, [], |row| row.get::<_, String>(0)).unwrap(), "wal2");
    fs::remove_dir_all(there.dir.path().join("secrets")).unwrap();
    assert!(!keys.iter().any(|(_, key)| there.holds(key)));
}

#[test]
fn a_backup_beside_a_writer_holds_whole_commits() {
    let (desk, folder, done) = (Desk::with_admin().0, TempDir::new().unwrap(), AtomicBool::new(false));
    let pair = |n: u32| desk.push(json!([run(&format!("a{n}"), json!({})), run(&format!("b{n}"), json!({}))]));
    let files = ["1", "2", "3"].map(|name| folder.path().join(name));
    pair(0);
    let written = std::thread::scope(|scope| {
        scope.spawn(|| (1..).take_while(|_| !done.load(Ordering::Relaxed)).for_each(pair));
        let written = files.iter().try_for_each(|file| desk.back_up(&utc(), file).map(drop));
        done.store(true, Ordering::Relaxed);
        written
    });
    written.unwrap();
    for file in files {
        let there = restored(&file);
        let count = there.browse.count(&utc(), "").unwrap();
        assert!(count >= 3 && count % 2 == 1, "{count}");
    }
}

#[test]
fn a_sound_or_open_database_and_a_bad_backup_change_nothing() {
    let (desk, folder) = (Desk::with_sample(), TempDir::new().unwrap());
    let (good, bad) = (folder.path().join("good"), folder.path().join("bad"));
    desk.back_up(&utc(), &good).unwrap();
    assert!(failure(Console::restore(options(desk.dir.path()), Some(&good), true, None)).contains("is using"));
    let dir = closed(desk);
    let (database, whole) = (dir.path().join("watchdesk.db"), fs::read(&good).unwrap());
    let before = fs::read(&database).unwrap();
    assert!(failure(Console::restore(options(dir.path()), None, false, None)).contains("--replace"));
    for (bytes, cause) in
        [(&whole[..whole.len() / 2], "is damaged"), (&[], "is not a Watchdesk"), (&[7; 900], "no backup")]
    {
        fs::write(&bad, bytes).unwrap();
        let error = failure(Console::restore(options(dir.path()), Some(&bad), true, None));
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(fs::read(&database).unwrap(), before);
}

#[test]
fn damage_deep_in_the_file_is_reported_and_then_set_aside_whole() {
    let desk = Desk::with_sample();
    let root = "SELECT rootpage * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'parts'";
    let end = desk.sql().query_row(root, [], |row| row.get::<_, u32>(0)).unwrap() as usize;
    let size = desk.sql().pragma_query_value(None, "page_size", |row| row.get::<_, u32>(0)).unwrap() as usize;
    let dir = closed(desk);
    let database = dir.path().join("watchdesk.db");
    let mut bytes = fs::read(&database).unwrap();
    bytes[end - size..end].fill(0xff);
    fs::write(&database, &bytes).unwrap();

    let desk = Desk { console: Console::open(options(dir.path())).unwrap(), dir };
    assert_eq!(desk.app.alarm(), None);
    assert!(failure(desk.exports.rendered(&desk.browse.resolve("run-5512").unwrap())).contains("watchdesk restore"));
    assert!(
        desk.app.alarm().unwrap().title.contains("damaged")
            && desk.maintenance.check_database(|_| {}).unwrap().fault.is_some()
    );
    let dir = closed(desk);
    let Restored { console, set_aside, .. } = Console::restore(options(dir.path()), None, false, None).unwrap();
    assert_eq!(console.ingest.push_executions(br#"{"id": "new", "status": "running"}"#, None).unwrap().executions, 1);
    assert_eq!(
        (console.browse.count(&utc(), "").unwrap(), fs::read(set_aside.unwrap().join("watchdesk.db")).unwrap()),
        (1, bytes)
    );
}

#[test]
fn a_log_without_its_database_is_not_taken_for_a_new_start() {
    let dir = TempDir::new().unwrap();
    let log = dir.path().join("watchdesk.db-wal");
    fs::write(&log, "the last commits").unwrap();
    assert!(failure(Console::open(options(dir.path()))).contains("only its log"));
    assert_eq!(fs::read_to_string(log).unwrap(), "the last commits");
}

#[test]
fn a_first_start_that_was_killed_with_a_journal_opens() {
    let (first, dir) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let killed = rusqlite::Connection::open(first.path().join("watchdesk.db")).unwrap();
    killed.execute_batch("PRAGMA cache_size = 1; BEGIN; CREATE TABLE t AS SELECT zeroblob(1000000)").unwrap();
    for name in ["watchdesk.db", "watchdesk.db-journal"] {
        assert!(fs::copy(first.path().join(name), dir.path().join(name)).unwrap() > 0);
    }
    assert_eq!(Console::open(options(dir.path())).unwrap().browse.count(&utc(), "").unwrap(), 0);
}
