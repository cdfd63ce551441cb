//! Watchdesk's presence outside its window: the tray and notifications. They go on while it is locked or hidden.

pub mod arriving;
pub mod login;
mod notifications;
mod tray;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tauri::{App, AppHandle, Manager, WebviewWindow};
use watchdesk_console::view::Destination;
use watchdesk_console::{Console, Notice, Notices, ProblemWatch, ViewWatch};
use watchdesk_model::Timestamp;
use watchdesk_model::request::RequestRow;

use self::arriving::PendingNavigation;
use self::tray::Tray;
use crate::clipboard;
use crate::desk::Desk;

const TICK: Duration = Duration::from_millis(500);
const INBOX: Destination = Destination::Inbox { request: None, settled: false };

static IN_TRAY: AtomicBool = AtomicBool::new(false);

/// One data directory's inbox, saved views and problems, as last read.
#[derive(Default)]
struct Watched {
    /// With the revision at which it was read.
    count: (Option<u64>, u32),
    revision: Option<u64>,
    inbox: Vec<RequestRow>,
    notices: Notices,
    views: ViewWatch,
    problems: ProblemWatch,
}

impl Watched {
    /// The demo's problems are history from the start.
    fn problem_notice(&mut self, console: &Console) -> Option<Notice> {
        let due = (!console.is_demo()).then(|| self.problems.due(&console.problems, Instant::now()))?;
        due.inspect_err(|error| tracing::warn!(%error, "the problems could not be looked at")).ok()?
    }

    fn refresh(&mut self, console: &Console, now: Timestamp) -> watchdesk_console::Result<()> {
        let revision = Some(console.events.changes().borrow().requests);
        if revision != self.count.0 {
            self.count = (revision, console.inbox.waiting_count()?);
        }
        // So a stream of requests has the inbox read once for each notice.
        if revision != self.revision && !self.notices.is_quiet(now) {
            (self.inbox, self.revision) = (console.inbox.inbox(false)?, revision);
        }
        Ok(())
    }
}

pub fn start(app: &App) {
    if let Some(tray) = Tray::create(app) {
        app.manage(tray);
    }
    let app = app.handle().clone();
    std::thread::spawn(move || attend(&app));
}

fn attend(app: &AppHandle) {
    let (mut watched, mut counted) = (HashMap::<bool, Watched>::new(), None);
    loop {
        let desk = app.state::<Desk>();
        let (consoles, shows_demo) = (desk.consoles(), desk.client().console.is_demo());
        // Looking ends a session that has been idle.
        desk.client().caller().ok();
        watched.retain(|demo, _| consoles.iter().any(|console| console.is_demo() == *demo));
        for console in &consoles {
            match console.data_dir().take_show_request() {
                Some(Some(link)) => arriving::lead(app, PendingNavigation::Link(link)),
                Some(None) => show(app),
                None => {}
            }
            let watched = watched.entry(console.is_demo()).or_default();
            let now = Timestamp::now();
            if let Err(error) = watched.refresh(console, now) {
                tracing::warn!(%error, "the inbox could not be read for the tray");
            }
            let matches = watched.views.due(&console.saved_views, Instant::now()).unwrap_or_else(|error| {
                tracing::warn!(%error, "the saved views could not be looked at");
                Vec::new()
            });
            let news = matches.into_iter().chain(watched.problem_notice(console));
            for mut notice in watched.notices.due(&watched.inbox, now).into_iter().chain(news) {
                if console.is_demo() {
                    notice.title.insert_str(0, "Demo: ");
                } else if shows_demo {
                    (notice.body, notice.leads_to) = ("Leave the demo to see your own data.".to_owned(), INBOX);
                }
                notifications::show(app.clone(), notice);
            }
        }
        if let Some((tray, shown)) = app.try_state::<Tray>().zip(watched.get(&shows_demo)) {
            let count = shown.count.1 as usize;
            if counted.replace(count) != Some(count) {
                tray.show_count(count);
            }
        }
        // The panel was closed or has crashed, and with it the way back.
        if IN_TRAY.load(Ordering::Relaxed) && !tray::has_host() {
            show(app);
        }
        std::thread::sleep(TICK);
    }
}

/// Hides the window in place of closing it, if that is wanted and there is a tray to come back from.
pub fn retreat(window: &WebviewWindow) -> bool {
    let app = window.app_handle();
    // The demo has preferences of its own, and the user's own data goes on behind it.
    let is_wanted = |console: &Console| console.app.preferences().is_ok_and(|preferences| preferences.close_to_tray);
    let hidden = app.try_state::<Tray>().is_some()
        && app.state::<Desk>().consoles().iter().any(is_wanted)
        && tray::has_host()
        && window.hide().is_ok();
    if hidden {
        IN_TRAY.store(true, Ordering::Relaxed);
        lock(app);
    }
    hidden
}

fn lock(app: &AppHandle) {
    let client = app.state::<Desk>().client();
    tauri::async_runtime::spawn_blocking(move || {
        if let Err(error) = client.lock() {
            tracing::warn!(%error, "locking could not be recorded");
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

fn quit(app: &AppHandle) {
    clipboard::take_back();
    app.exit(0);
}
