//! The tray icon, its count and its menu.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};

use tauri::image::Image;
use tauri::menu::{MenuBuilder, MenuItem};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{App, Manager, Wry, include_image};

use crate::desk::Desk;

const IDLE: Image = include_image!("../icons/128x128.png");
/// Many panels draw no text beside an icon, so the icon itself says that something waits.
const WAITING: Image = include_image!("../icons/waiting.png");

/// The requests that wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Counts {
    /// In the data that is shown, or why that is not known.
    pub shown: Result<u32, &'static str>,
    /// In this computer's own data, while a server is shown.
    pub own: u32,
}

pub struct Tray {
    icon: TrayIcon,
    inbox: MenuItem<Wry>,
}

impl Tray {
    /// `None` where the system cannot show one.
    pub fn create(app: &App) -> Option<Self> {
        // On Linux the indicator library is loaded only now, and its binding panics if it is not installed.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(|_| ()));
        let built = catch_unwind(AssertUnwindSafe(|| Self::build(app)));
        std::panic::set_hook(report);
        match built {
            Ok(Ok(tray)) => return Some(tray),
            Ok(Err(error)) => tracing::warn!(%error, "there is no tray icon"),
            Err(_) => tracing::warn!("there is no tray icon: libayatana-appindicator3 could not be loaded"),
        }
        None
    }

    fn build(app: &App) -> tauri::Result<Self> {
        let inbox = MenuItem::with_id(app, "inbox", "Inbox", true, None::<&str>)?;
        let menu = MenuBuilder::new(app).text("open", "Open Watchdesk").item(&inbox).text("lock", "Lock");
        // The id names the icon's file, which two windows must not share.
        let mut id = DefaultHasher::new();
        app.state::<Desk>().first_dir().path().hash(&mut id);
        let icon = TrayIconBuilder::with_id(format!("watchdesk-{:x}", id.finish()))
            .icon(IDLE)
            // Without a runtime folder, the default is shared by every user.
            .temp_dir_path(app.path().app_cache_dir()?.join("tray"))
            .menu(&menu.separator().text("quit", "Quit").build()?)
            .on_menu_event(|app, event| match event.id().as_ref() {
                "open" => super::show(app),
                "inbox" => super::show_at(app, super::INBOX),
                "lock" => super::lock(app),
                "quit" => super::quit(app),
                _ => {}
            })
            .build(app)?;
        Ok(Self { icon, inbox })
    }

    pub fn show_counts(&self, Counts { shown, own }: Counts) {
        let mut words = match shown {
            Ok(0) => "Inbox".to_owned(),
            Ok(count) => format!("Inbox: {count} waiting"),
            Err(why) => format!("Inbox: {why}"),
        };
        if own > 0 {
            words += &format!(" ({own} on this computer)");
        }
        let (image, title) = match shown.unwrap_or(0).saturating_add(own) {
            0 => (IDLE, if shown.is_ok() { "" } else { "?" }.to_owned()),
            count => (WAITING, count.to_string()),
        };
        let shown = (self.icon.set_icon(Some(image)))
            .and_then(|()| self.icon.set_title(Some(title)))
            .and_then(|()| self.icon.set_tooltip(Some(format!("Watchdesk\n{words}"))))
            .and_then(|()| self.inbox.set_text(words));
        if let Err(error) = shown {
            tracing::warn!(%error, "the tray icon could not be updated");
        }
    }
}

/// Whether a panel shows tray icons right now.
#[cfg(target_os = "linux")]
pub fn has_host() -> bool {
    use dbus::blocking::stdintf::org_freedesktop_dbus::Properties;
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let ask = |bus: dbus::blocking::Connection| {
        let watcher = bus.with_proxy(WATCHER, "/StatusNotifierWatcher", std::time::Duration::from_secs(2));
        watcher.get(WATCHER, "IsStatusNotifierHostRegistered")
    };
    dbus::blocking::Connection::new_session().and_then(ask).unwrap_or(false)
}

#[cfg(not(target_os = "linux"))]
pub fn has_host() -> bool {
    true
}
