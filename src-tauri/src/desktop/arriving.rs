//! Where the window is to go next, after a link, a notification or the tray's menu.

use parking_lot::Mutex;
use tauri::{AppHandle, Emitter};
use watchdesk_console::view::Destination;
use watchdesk_console::{Console, Result};
use watchdesk_model::link::Link;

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

pub fn take(console: &Console) -> Result<Option<Destination>> {
    let navigation = NEXT.lock().take();
    navigation
        .map(|navigation| match navigation {
            PendingNavigation::Link(link) => console.browse.follow(&link),
            PendingNavigation::Known(destination) => Ok(destination),
        })
        .transpose()
}
