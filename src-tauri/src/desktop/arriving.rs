//! Where the window is to go next, after a link, a notification or the tray's menu.

use parking_lot::Mutex;
use tauri::{AppHandle, Emitter};
use watchdesk_console::{Console, Result};
use watchdesk_model::link::Link;
use watchdesk_model::view::Destination;

pub enum Wish {
    Link(Link),
    Known(Destination),
}

/// Kept until the page asks, since at a launch it is not listening yet.
static NEXT: Mutex<Option<Wish>> = Mutex::new(None);

pub fn keep(wish: Wish) {
    *NEXT.lock() = Some(wish);
}

pub fn lead(app: &AppHandle, wish: Wish) {
    keep(wish);
    super::show(app);
    let _ = app.emit("destination", ());
}

pub fn take(console: &Console) -> Result<Option<Destination>> {
    let wish = NEXT.lock().take();
    wish.map(|wish| match wish {
        Wish::Link(link) => console.follow(&link),
        Wish::Known(destination) => Ok(destination),
    })
    .transpose()
}
