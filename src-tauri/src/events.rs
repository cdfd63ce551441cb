//! Tells the web view when to ask again. These events carry no data.

use std::time::Duration;

use tauri::{AppHandle, Emitter, Manager};

use crate::session::Desk;

const AT_MOST_EVERY: Duration = Duration::from_millis(200);

pub async fn forward(app: AppHandle) {
    let mut switches = app.state::<Desk>().switches();
    loop {
        let mut changes = switches.borrow_and_update().changes();
        let mut seen = *changes.borrow_and_update();
        loop {
            tokio::select! {
                _ = switches.changed() => break,
                Ok(()) = changes.changed() => {}
            }
            let now = *changes.borrow_and_update();
            for (event, moved) in
                [("changed", now.executions != seen.executions), ("status", now.status != seen.status)]
            {
                if moved {
                    let _ = app.emit(event, ());
                }
            }
            seen = now;
            tokio::time::sleep(AT_MOST_EVERY).await;
        }
    }
}
