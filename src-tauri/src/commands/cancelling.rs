//! Queries that the page can call off once it no longer wants their answers.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use watchdesk_console::{Cancel, Console};

use super::{Answer, Shown, ask};

/// The page's number for one query.
pub type Ticket = u32;

static RUNNING: Mutex<BTreeMap<Ticket, Cancel>> = Mutex::new(BTreeMap::new());

pub async fn ask_until<T: Send + 'static>(
    desk: Shown<'_>,
    ticket: Ticket,
    work: impl FnOnce(&Console, &Cancel) -> watchdesk_console::Result<T> + Send + 'static,
) -> Answer<T> {
    let cancel = RUNNING.lock().entry(ticket).or_default().clone();
    let answer = ask(desk, move |console| work(console, &cancel)).await;
    RUNNING.lock().remove(&ticket);
    answer
}

#[tauri::command]
pub async fn cancel_query(ticket: Ticket) {
    if let Some(running) = RUNNING.lock().get(&ticket) {
        running.cancel();
    }
}
