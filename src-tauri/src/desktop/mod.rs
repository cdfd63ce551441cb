//! Watchdesk's presence outside its window: the tray and notifications. They go on while it is locked or hidden.

pub mod arriving;
pub mod login;
mod notifications;
pub mod server_watch;
mod tray;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tauri::{App, AppHandle, Manager, WebviewWindow};
use tauri_plugin_dialog::DialogExt;
use watchdesk_console::view::Destination;
use watchdesk_console::{Console, NoticeWatch};

use self::arriving::PendingNavigation;
use self::tray::{Counts, Tray};
use crate::clipboard;
use crate::desk::Desk;
use crate::server::Server;

const TICK: Duration = Duration::from_millis(500);
const INBOX: Destination = Destination::Inbox { request: None, settled: false };

static IN_TRAY: AtomicBool = AtomicBool::new(false);

pub fn start(app: &App) {
    if let Some(tray) = Tray::create(app) {
        app.manage(tray);
    }
    let app = app.handle().clone();
    std::thread::spawn(move || attend(&app));
}

fn attend(app: &AppHandle) {
    let (mut watched, mut counted) = (HashMap::<bool, NoticeWatch>::new(), None);
    loop {
        let desk = app.state::<Desk>();
        answer_second_starts(app, &desk);
        let (consoles, shown) = (desk.consoles(), desk.shown());
        // Looking ends a session that has been idle.
        let is_signed_in = shown.is_signed_in();
        watched.retain(|demo, _| consoles.iter().any(|console| console.is_demo() == *demo));
        for console in &consoles {
            for mut notice in watched.entry(console.is_demo()).or_default().due(console) {
                if console.is_demo() {
                    notice.title.insert_str(0, "Demo: ");
                } else if shown.is_demo() {
                    (notice.body, notice.leads_to) = ("Leave the demo to see your own data.".to_owned(), INBOX);
                } else if shown.server().is_some() {
                    notice.title.insert_str(0, "On this computer: ");
                    (notice.body, notice.leads_to) = ("Go back to this computer's data to see it.".to_owned(), INBOX);
                }
                notifications::show(app.clone(), notice);
            }
        }
        let here = watched.get(&shown.is_demo()).map_or(0, NoticeWatch::waiting);
        let counts = match shown.server() {
            None => Counts { shown: Ok(here), own: 0 },
            Some(_) if !is_signed_in => Counts { shown: Err("not signed in"), own: here },
            Some(_) => Counts { shown: server_watch::waiting().ok_or("no answer from the server"), own: here },
        };
        if let Some(tray) = app.try_state::<Tray>()
            && counted.replace(counts) != Some(counts)
        {
            tray.show_counts(counts);
        }
        // The panel was closed or has crashed, and with it the way back.
        if IN_TRAY.load(Ordering::Relaxed) && !tray::has_host() {
            show(app);
        }
        std::thread::sleep(TICK);
    }
}

fn answer_second_starts(app: &AppHandle, desk: &Desk) {
    for dir in desk.dirs() {
        let Some(link) = dir.take_show_request() else { continue };
        if dir.path() == desk.own_dir().path()
            && let Err(failure) = tauri::async_runtime::block_on(desk.show_remembered())
        {
            app.dialog().message(failure.message).title("Watchdesk cannot switch").show(drop);
        }
        match link {
            Some(link) => arriving::lead(app, PendingNavigation::Link(link)),
            None => show(app),
        }
    }
}

/// Hides the window in place of closing it, if that is wanted and there is a tray to come back from.
pub fn retreat(window: &WebviewWindow) -> bool {
    let app = window.app_handle();
    let shown = app.state::<Desk>().shown();
    // The demo has preferences of its own, and the user's own data goes on behind it.
    let is_wanted = |console: &Console| console.app.preferences().is_ok_and(|preferences| preferences.close_to_tray);
    let hidden = app.try_state::<Tray>().is_some()
        && (shown.server().is_some_and(Server::closes_to_tray) || app.state::<Desk>().consoles().iter().any(is_wanted))
        && tray::has_host()
        && window.hide().is_ok();
    if hidden {
        IN_TRAY.store(true, Ordering::Relaxed);
        // A server tells nothing without a session, which is left to end when idle.
        if shown.server().is_none() {
            lock(app);
        }
    }
    hidden
}

fn lock(app: &AppHandle) {
    let shown = app.state::<Desk>().shown();
    tauri::async_runtime::spawn(async move {
        if let Err(failure) = shown.lock().await {
            tracing::warn!(error = failure.message, "locking could not be recorded");
        }
    });
}

fn show(app: &AppHandle) {
    IN_TRAY.store(false, Ordering::Relaxed);
    for window in app.webview_windows().values() {
        if let Err(error) = window.show().and_then(|()| window.unminimize()).and_then(|()| window.set_focus()) {
            tracing::warn!(%error, "the window could not be shown");
        }
    }
}

fn show_at(app: &AppHandle, destination: Destination) {
    arriving::lead(app, PendingNavigation::Known(destination));
}

/// Before the program ends.
pub fn leave(app: &AppHandle) {
    clipboard::take_back();
    if let Some(server) = app.state::<Desk>().shown().server() {
        tauri::async_runtime::block_on(server.sign_out());
    }
}

fn quit(app: &AppHandle) {
    leave(app);
    app.exit(0);
}
