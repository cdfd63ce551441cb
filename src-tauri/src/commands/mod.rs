//! What the web view may ask for: the table's commands through `rpc`, and the few things that only a window can do.

mod files;
mod host;

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde_json::Value;
use tauri::ipc::{Invoke, Response};
use tauri::{AppHandle, Emitter, State};
use watchdesk_console::view::Failure;
use watchdesk_console::{Cancel, Service};

use crate::desk::Desk;

type Answer<T> = Result<T, Failure>;
type Shown<'a> = State<'a, Desk>;

/// The calls that the page may call off, by its number for each.
static CANCELLABLE: Mutex<BTreeMap<u32, Cancel>> = Mutex::new(BTreeMap::new());

#[tauri::command]
async fn rpc(app: AppHandle, desk: Shown<'_>, command: String, args: Value, ticket: Option<u32>) -> Answer<Response> {
    let cancel = ticket.map(|ticket| CANCELLABLE.lock().entry(ticket).or_default().clone()).unwrap_or_default();
    let emit = move |event: &str, progress: u64| drop(app.emit(event, progress));
    let answer = desk.client().blocking(move |client| client.call(&command, args, cancel, &emit)).await;
    ticket.map(|ticket| CANCELLABLE.lock().remove(&ticket));
    Ok(Response::new(answer?))
}

#[tauri::command]
async fn cancel_query(ticket: u32) {
    if let Some(running) = CANCELLABLE.lock().get(&ticket) {
        running.cancel();
    }
}

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        rpc,
        cancel_query,
        host::set_demo,
        host::listen_on,
        host::starts_at_login,
        host::start_at_login,
        host::take_destination,
        host::open_link,
        host::copy_text,
        host::copy_revealed,
        files::import_files,
        files::export_list,
        files::export_execution,
        files::export_audit,
        files::save_output,
        files::back_up,
    ]
}
