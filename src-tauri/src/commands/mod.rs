//! What the web view may ask for: the table's commands through `rpc`, and the few things that only a window can do.

mod connection;
mod files;
mod host;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tauri::ipc::{Invoke, Response};
use tauri::{Emitter, State, WebviewWindow};
use tokio::sync::Notify;
use watchdesk_console::{Cancel, Error};

use crate::desk::Desk;
use crate::failure::Answer;

type TheDesk<'a> = State<'a, Desk>;

/// The calls that the page may call off, by its number for each.
static CANCELLABLE: Mutex<BTreeMap<u32, (Cancel, Arc<Notify>)>> = Mutex::new(BTreeMap::new());

#[tauri::command]
async fn rpc(
    window: WebviewWindow,
    desk: TheDesk<'_>,
    command: String,
    args: Value,
    ticket: Option<u32>,
) -> Answer<Response> {
    let (cancel, called_off) = <(Cancel, Arc<Notify>)>::default();
    ticket.map(|ticket| CANCELLABLE.lock().insert(ticket, (cancel.clone(), called_off.clone())));
    let emit = move |event: &str, progress: u64| drop(window.emit_to(window.label(), event, progress));
    let shown = desk.shown();
    let answer = tokio::select! {
        answer = shown.call(command, args, cancel, emit) => answer,
        () = called_off.notified(), if shown.server().is_some() => Err(Error::Interrupted { panicked: false }.into()),
    };
    ticket.map(|ticket| CANCELLABLE.lock().remove(&ticket));
    Ok(Response::new(answer?))
}

#[tauri::command]
async fn cancel_query(ticket: u32) {
    if let Some((cancel, called_off)) = CANCELLABLE.lock().get(&ticket) {
        cancel.cancel();
        called_off.notify_one();
    }
}

/// Runs `work`, which may wait for a dialog, off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Answer<T> + Send + 'static) -> Answer<T> {
    tauri::async_runtime::spawn_blocking(work).await.map_err(|_| Error::Interrupted { panicked: true })?
}

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        rpc,
        cancel_query,
        connection::connected_server,
        connection::last_server,
        connection::own_data,
        connection::connect,
        connection::disconnect,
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
