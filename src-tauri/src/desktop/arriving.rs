//! Where the window is to go next, after a link, a notification or the tray's menu.

use parking_lot::Mutex;
use tauri::{AppHandle, Emitter};
use watchdesk_console::view::Destination;
use watchdesk_model::link::Link;

use crate::failure::Answer;
use crate::shown::Shown;

pub enum PendingNavigation {
    Link(Link),
    Known(Destination),
}

/// Kept until the page asks, since at a launch it is not listening yet.
static NEXT: Mutex<Option<PendingNavigation>> = Mutex::new(None);

pub fn keep(navigation: PendingNavigation) {
    *NEXT.lock() = Some(navigation);
}

pub fn lead(app: &AppHandle, navigation: PendingNavigation) {
    keep(navigation);
    super::show(app);
    let _ = app.emit("destination", ());
}

pub async fn take(shown: &Shown) -> Answer<Option<Destination>> {
    let navigation = NEXT.lock().take();
    match navigation {
        Some(PendingNavigation::Link(link)) => shown.follow(link).await.map(Some),
        Some(PendingNavigation::Known(destination)) => Ok(Some(destination)),
        None => Ok(None),
    }
}
