//! A restore undoes neither a decision nor Deny all.

use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;
use watchdesk_console::Console;
use watchdesk_console::view::Resolution;
use watchdesk_model::request::{Ask, Collected, Parked, RequestState};
use watchdesk_model::{Role, marked};

use crate::inbox::{Window, refund};
use crate::people::{EMAIL, assert_refused, passphrase};
use crate::scripted_source::{Fault, approval, approve, parked, seen};
use crate::support::{Desk, options, utc};

fn request(key: &str) -> Parked {
    parked(approval(key, &[("mail", json!({"to": EMAIL}))]))
}

fn backup(desk: &Desk) -> PathBuf {
    let file = desk.dir.path().join("backup.db");
    desk.back_up(&utc(), &file).unwrap();
    file
}

async fn deliver(window: &Window, request: &Parked) {
    window.inbox.decide(utc(), seen(&window.parks(request)), approve(), false).await.unwrap();
    assert!(matches!(window.inbox.park(request).unwrap(), Collected::Decision(_)));
}

async fn restored(window: Window, file: &Path, before: impl FnOnce(&Path)) -> Window {
    let (dir, platform) = window.close().await;
    before(&dir.path().join("watchdesk.db"));
    Console::restore(options(dir.path()), Some(file), true, None).unwrap();
    Window::on(dir, platform).await
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_delivered_since_the_backup_stays_delivered() {
    let window = Window::open().await;
    let (waits, early) = (window.parks(&request("waits")), window.parks(&request("early")));
    let file = backup(&window);
    deliver(&window, &request("early")).await;
    deliver(&window, &request("late")).await;
    window.inbox.deny_all_calls(&utc(), true).unwrap();

    let window = restored(window, &file, |_| ()).await;
    assert!(window.app.app_state(&Default::default()).unwrap().denies_all_calls);
    window.inbox.deny_all_calls(&utc(), false).unwrap();
    assert!(window.inbox.decide(utc(), seen(&early), approve(), false).await.is_err());
    for key in ["early", "late"] {
        assert_eq!(window.inbox.park(&request(key)).unwrap(), Collected::Gone(RequestState::Delivered));
    }
    assert_eq!(window.inbox.inbox(false).unwrap(), [waits]);

    let (ada, _) = window.access.set_up("ada", &passphrase("ada")).unwrap();
    let late = window.inbox.request(&window.inbox.inbox_history(None, 1).unwrap()[0].id).unwrap();
    let mask = marked::masks(&json!(late.calls[0].arguments).to_string()).next().unwrap();
    let value = window.reveals.reveal(&ada, &mask.value_id(&late.row.id).unwrap(), "ticket 7").unwrap();
    assert_eq!(secrecy::ExposeSecret::expose_secret(&value), EMAIL);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_source_that_still_shows_what_may_have_been_sent_is_not_sent_it_again() {
    let window = Window::open().await;
    let file = backup(&window);
    let rows = window.asks(vec![refund(20), Ask { key: "other".to_owned(), ..refund(30) }]).await;
    window.inbox.decide(utc(), seen(&rows[0]), approve(), false).await.unwrap();
    window.platform.with("run", |run| run.fault = Some(Fault::TimesOut));
    window.inbox.decide(utc(), seen(&rows[1]), approve(), false).await.unwrap();

    let window = restored(window, &file, |_| ()).await;
    let left = window.asks(vec![refund(20), Ask { key: "other".to_owned(), ..refund(30) }]).await;
    let left: Vec<_> = left.into_iter().map(|row| (row.id, row.state)).collect();
    assert_eq!(left, [(rows[1].id.clone(), RequestState::OutcomeUnknown)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_readable_database_what_was_open_has_an_unknown_outcome() {
    let losses: [fn(&Path); 2] =
        [|file| std::fs::write(file, [7; 9000]).unwrap(), |file| std::fs::remove_file(file).unwrap()];
    for lose in losses {
        let window = Window::open().await;
        let (row, file) = (window.parks(&request("call")), backup(&window));
        let window = restored(window, &file, lose).await;
        assert_eq!(window.inbox.inbox(false).unwrap()[0].state, RequestState::OutcomeUnknown);
        assert!(window.inbox.decide(utc(), seen(&row), approve(), false).await.is_err());
        assert_eq!(window.inbox.park(&request("call")).unwrap(), Collected::Open);
        assert_eq!(
            window.inbox.resolve_unknown(utc(), &row.id, Resolution::Reopen).await.unwrap().state,
            RequestState::Open
        );
    }
}

#[test]
fn replacing_a_database_that_has_accounts_needs_one_of_its_admins() {
    let (desk, ada) = Desk::with_admin();
    desk.hire(&ada, "ivy", Role::Investigator);
    desk.inbox.deny_all_calls(&ada, true).unwrap();
    let (other, Desk { console, dir }) = (Desk::new(), desk);
    drop(console);
    let file = backup(&other);
    let restore = |file, name: Option<&str>| {
        let secret = name.map(passphrase);
        Console::restore_asking(options(dir.path()), file, true, name.zip(secret.as_ref()), || {
            Ok(passphrase("the backup"))
        })
    };
    assert_refused(restore(Some(&file), None), "sign in");
    assert_refused(restore(None, None), "sign in");
    assert_refused(restore(Some(&file), Some("ivy")), "role admin");

    let done = restore(Some(&file), Some("ada")).unwrap();
    let now = Desk { console: done.console, dir: TempDir::new().unwrap() };
    assert_eq!(
        (now.audited_as("restore"), now.app.app_state(&Default::default()).unwrap().denies_all_calls),
        (vec!["ada ok".to_owned()], true)
    );
    let earlier = rusqlite::Connection::open(done.set_aside.unwrap().join("watchdesk.db")).unwrap();
    let log = "SELECT group_concat(outcome, ' ') FROM audit WHERE action = 'restore'";
    assert_eq!(earlier.query_row(log, [], |row| row.get::<_, String>(0)).unwrap(), "refused refused refused ok");
}
