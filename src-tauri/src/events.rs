//! Tells the web view when to ask again. These events carry no data.

use std::time::Duration;

use tauri::{AppHandle, Emitter, Manager};
use tokio::sync::watch;
use watchdesk_console::Changes;

use crate::desk::Desk;
use crate::desktop::server_watch;
use crate::shown::Shown;

const AT_MOST_EVERY: Duration = Duration::from_millis(200);
/// Someone is waiting on a request, so only a flood of them is held back.
const INBOX_AT_MOST_EVERY: Duration = Duration::from_millis(40);

pub fn start(app: &AppHandle) {
    tauri::async_runtime::spawn(follow_shown(app.clone()));
}

async fn follow_shown(app: AppHandle) {
    let mut switches = app.state::<Desk>().switches();
    loop {
        let shown = switches.borrow_and_update().clone();
        tokio::select! {
            _ = switches.changed() => {}
            () = follow(&app, &shown) => return,
        }
        // Nothing that the page holds of the one may be shown with the other, or sent to it.
        if shown.server().is_some() || switches.borrow().server().is_some() {
            for window in app.webview_windows().values() {
                let _ = window.eval("location.replace('/')");
            }
        }
    }
}

async fn follow(app: &AppHandle, shown: &Shown) {
    match shown {
        Shown::Server(server) => server_watch::follow(app, server).await,
        Shown::Local(client) => {
            let forward = |event, counter, pause| forward(app, client.console.events.changes(), event, counter, pause);
            tokio::join!(
                forward("changed", |changes| changes.executions, AT_MOST_EVERY),
                forward("status", |changes| changes.status, AT_MOST_EVERY),
                forward("starts", |changes| changes.starts, INBOX_AT_MOST_EVERY),
                forward("inbox", |changes| changes.requests, INBOX_AT_MOST_EVERY),
            );
        }
    }
}

/// Sends `event` as soon as its counter moves, and then rests for `pause`.
async fn forward(
    app: &AppHandle,
    mut changes: watch::Receiver<Changes>,
    event: &'static str,
    counter: fn(&Changes) -> u64,
    pause: Duration,
) {
    let mut seen = counter(&changes.borrow_and_update());
    while changes.changed().await.is_ok() {
        let now = counter(&changes.borrow_and_update());
        if std::mem::replace(&mut seen, now) != now {
            let _ = app.emit(event, ());
            tokio::time::sleep(pause).await;
        }
    }
}
