//! Desktop notifications. On Linux, a click on one opens what it is about.

use notify_rust::Notification;
use tauri::AppHandle;
use tokio::sync::Semaphore;
use watchdesk_console::Notice;

/// A notification that waits for a click holds a thread and a connection, and a desktop may never close it.
static WAITING: Semaphore = Semaphore::const_new(200);

/// On a thread of its own, since a service that is still starting keeps its caller waiting.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn show(app: AppHandle, notice: Notice) {
    std::thread::spawn(move || {
        let (mut notification, waits) = (Notification::new(), WAITING.try_acquire());
        // No "critical" urgency, with which it would stay on screen long after the deadline.
        let icon = if notice.urgent { "dialog-warning" } else { "dialog-question" };
        notification.appname("Watchdesk").summary(&notice.title).body(&notice.body).icon(icon);
        if cfg!(target_os = "linux") && waits.is_ok() {
            notification.action("default", "Show");
        }
        match notification.show() {
            Err(error) => tracing::warn!(%error, "a desktop notification could not be shown"),
            #[cfg(target_os = "linux")]
            Ok(shown) if waits.is_ok() => shown.wait_for_action(|action| {
                if action == "default" {
                    super::show_at(&app, notice.leads_to);
                }
            }),
            Ok(_) => {}
        }
    });
}
