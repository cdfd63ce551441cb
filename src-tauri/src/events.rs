//! Tells the web view when to ask again. These events carry no data.

use std::time::Duration;

use tauri::{AppHandle, Emitter, Manager};
use watchdesk_console::Changes;

use crate::desk::Desk;

const AT_MOST_EVERY: Duration = Duration::from_millis(200);
/// Someone is waiting on a request, so only a flood of them is held back.
const INBOX_AT_MOST_EVERY: Duration = Duration::from_millis(40);

pub fn start(app: &AppHandle) {
    let spawn = |event, counter, pause| tauri::async_runtime::spawn(forward(app.clone(), event, counter, pause));
    spawn("changed", |changes| changes.executions, AT_MOST_EVERY);
    spawn("status", |changes| changes.status, AT_MOST_EVERY);
    spawn("starts", |changes| changes.starts, INBOX_AT_MOST_EVERY);
    spawn("inbox", |changes| changes.requests, INBOX_AT_MOST_EVERY);
}

/// Sends `event` as soon as its counter moves, and then rests for `pause`.
async fn forward(app: AppHandle, event: &'static str, counter: fn(&Changes) -> u64, pause: Duration) {
    let mut switches = app.state::<Desk>().switches();
    loop {
        let mut changes = switches.borrow_and_update().console.events.changes();
        let mut seen = counter(&changes.borrow_and_update());
        loop {
            tokio::select! {
                _ = switches.changed() => break,
                Ok(()) = changes.changed() => {}
            }
            let now = counter(&changes.borrow_and_update());
            if std::mem::replace(&mut seen, now) != now {
                let _ = app.emit(event, ());
                tokio::time::sleep(pause).await;
            }
        }
    }
}
