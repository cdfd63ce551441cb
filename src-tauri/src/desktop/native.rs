//! The tray and notifications on macOS and Windows.

use tauri::AppHandle;
use watchdesk_console::Notice;

pub fn has_tray() -> bool {
    true
}

pub struct Notifier;

impl Notifier {
    pub fn start(_: AppHandle) -> Self {
        Self
    }

    pub fn show(&self, notice: Notice) {
        let mut notification = notify_rust::Notification::new();
        if let Err(error) = notification.appname("Watchdesk").summary(&notice.title).body(&notice.body).show() {
            tracing::warn!(%error, "a desktop notification could not be shown");
        }
    }
}
