//! Follows a server while someone is signed in to it: its events for the page, its count and its notices for the desktop.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tauri::{AppHandle, Emitter};
use tokio::sync::watch;
use watchdesk_console::Notice;
use watchdesk_console::view::News;
use watchdesk_model::counted;

use super::{INBOX, notifications};
use crate::failure::{Answer, Failure, SIGNED_OUT, UNREACHABLE};
use crate::server::{Server, Standing};

const ASK_EVERY: Duration = Duration::from_secs(1);
const AWAY_AFTER: Duration = Duration::from_secs(30);
const MOST_NOTICES_AT_ONCE: usize = 5;
/// Those of the page's events that only the window may send.
const OWN_EVENTS: [&str; 4] = ["connection", "destination", "dragging", "import"];

/// `None` while it is not known.
static WAITING: Mutex<Option<u32>> = Mutex::new(None);
static EXPORTED: LazyLock<watch::Sender<Exported>> = LazyLock::new(watch::Sender::default);

/// How the last download ended.
#[derive(Default, Clone, Deserialize)]
pub struct Exported {
    pub written: Option<u64>,
    pub failure: Option<Failure>,
}

pub fn waiting() -> Option<u32> {
    *WAITING.lock()
}

pub fn exports() -> watch::Receiver<Exported> {
    EXPORTED.subscribe()
}

fn tell(app: &AppHandle, title: impl Into<String>, body: &str) {
    notifications::show(
        app.clone(),
        Notice { title: title.into(), body: body.to_owned(), urgent: false, leads_to: INBOX },
    );
}

/// Goes on until it is dropped.
pub async fn follow(app: &AppHandle, server: &Server) {
    let mut sessions = server.session.subscribe();
    loop {
        *WAITING.lock() = None;
        if sessions.wait_for(|session| session.standing == Standing::Open).await.is_err() {
            return;
        }
        tokio::select! {
            _ = sessions.changed() => {}
            () = stay_in_touch(app, server) => {}
        }
        let _ = app.emit("connection", false);
        if sessions.borrow().standing == Standing::Ended {
            tell(app, "Your session has ended", "Sign in again to hear of the team's requests.");
        }
    }
}

async fn stay_in_touch(app: &AppHandle, server: &Server) {
    let (mut after, mut heard_at) = (None, Some(Instant::now()));
    loop {
        tokio::select! {
            _ = forward_events(app, server) => {}
            () = ask_for_news(app, server, &mut after, &mut heard_at) => {}
        }
        *WAITING.lock() = None;
        let _ = app.emit("connection", false);
        if heard_at.take_if(|at| at.elapsed() >= AWAY_AFTER).is_some() {
            tell(app, "The server is not answering", "You hear of no request until it is back.");
        }
        tokio::time::sleep(ASK_EVERY).await;
    }
}

/// Ends with the stream.
async fn forward_events(app: &AppHandle, server: &Server) -> Answer<()> {
    let mut events = server.events().await?;
    let _ = app.emit("connection", true);
    while let Ok(Some(event)) = events.next().await {
        let name = event.name.as_str();
        if name == "export" {
            EXPORTED.send_replace(event.json().unwrap_or_default());
        } else if name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') && !OWN_EVENTS.contains(&name) {
            let _ = app.emit(name, event.json::<Value>().unwrap_or_default());
        }
    }
    Ok(())
}

/// Ends when the server does not answer.
async fn ask_for_news(app: &AppHandle, server: &Server, after: &mut Option<u64>, heard_at: &mut Option<Instant>) {
    loop {
        match server.ask::<News>("news", &json!({"after": after})).await {
            Ok(News { waiting, last, notices }) => {
                (*WAITING.lock(), *heard_at) = (Some(waiting), Some(Instant::now()));
                if after.replace(last).is_none() && waiting > 0 {
                    let verb = if waiting == 1 { "is" } else { "are" };
                    tell(app, format!("{} {verb} waiting", counted(waiting.into(), "request")), "See the inbox.");
                }
                let skipped = notices.len().saturating_sub(MOST_NOTICES_AT_ONCE);
                for notice in notices.into_iter().skip(skipped) {
                    // A desktop reads the body as markup, which can show a file of this computer.
                    let body = notice.body.replace(['<', '>', '&'], "");
                    notifications::show(app.clone(), Notice { body, ..notice });
                }
            }
            Err(failure) if [SIGNED_OUT, UNREACHABLE].contains(&failure.code.as_str()) => return,
            Err(_) => *WAITING.lock() = None,
        }
        tokio::time::sleep(ASK_EVERY).await;
    }
}
