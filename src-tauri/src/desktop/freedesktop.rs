//! The tray's host and the notification service of a Linux desktop, both on the session bus.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use dbus::arg::PropMap;
use dbus::blocking::Connection;
use dbus::blocking::stdintf::org_freedesktop_dbus::Properties;
use dbus::message::MatchRule;
use tauri::AppHandle;
use watchdesk_console::Notice;
use watchdesk_console::view::Destination;

const WATCHER: &str = "org.kde.StatusNotifierWatcher";
const NOTIFICATIONS: &str = "org.freedesktop.Notifications";
const LISTEN_EVERY: Duration = Duration::from_millis(200);
/// How many notifications back a click is still understood.
const REMEMBERED: usize = 100;

/// Whether a panel shows tray icons right now.
pub fn has_tray() -> bool {
    let ask = |bus: Connection| {
        let watcher = bus.with_proxy(WATCHER, "/StatusNotifierWatcher", Duration::from_secs(2));
        watcher.get(WATCHER, "IsStatusNotifierHostRegistered")
    };
    Connection::new_session().and_then(ask).unwrap_or(false)
}

/// Has a thread of its own, since a service that is still starting keeps its caller waiting.
pub struct Notifier(Sender<Notice>);

impl Notifier {
    pub fn start(app: AppHandle) -> Self {
        let (sender, notices) = mpsc::channel();
        std::thread::spawn(move || {
            while let Ok(first) = notices.recv() {
                if let Err(error) = serve(&app, first, &notices) {
                    tracing::warn!(%error, "a desktop notification could not be shown");
                }
            }
        });
        Self(sender)
    }

    pub fn show(&self, notice: Notice) {
        let _ = self.0.send(notice);
    }
}

/// Shows notices, and follows clicks on them, until the bus fails.
fn serve(app: &AppHandle, first: Notice, notices: &Receiver<Notice>) -> Result<(), dbus::Error> {
    let (bus, (clicked, clicks)) = (Connection::new_session()?, mpsc::channel());
    let rule = MatchRule::new_signal(NOTIFICATIONS, "ActionInvoked");
    bus.add_match(rule, move |(number,): (u32,), _, _| clicked.send(number).is_ok())?;
    let mut shown = VecDeque::from([notify(&bus, first)?]);
    loop {
        match notices.recv_timeout(LISTEN_EVERY) {
            Ok(notice) => shown.push_front(notify(&bus, notice)?),
            Err(RecvTimeoutError::Timeout) => shown.truncate(REMEMBERED),
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        while bus.process(Duration::ZERO)? {}
        for number in clicks.try_iter() {
            if let Some((_, destination)) = shown.iter().find(|(own, _)| *own == number) {
                super::show_at(app, destination.clone());
            }
        }
    }
}

/// Returns the service's number for it, and where a click leads.
fn notify(bus: &Connection, notice: Notice) -> Result<(u32, Destination), dbus::Error> {
    // No "critical" urgency, with which it would stay on screen long after the deadline.
    let hints = PropMap::new();
    let icon = if notice.urgent { "dialog-warning" } else { "dialog-question" };
    let (replaces, actions, default_timeout) = (0_u32, vec!["default", "Show"], -1_i32);
    let arguments = ("Watchdesk", replaces, icon, notice.title, notice.body, actions, hints, default_timeout);
    let service = bus.with_proxy(NOTIFICATIONS, "/org/freedesktop/Notifications", Duration::from_secs(10));
    let (number,) = service.method_call(NOTIFICATIONS, "Notify", arguments)?;
    Ok((number, notice.leads_to))
}
