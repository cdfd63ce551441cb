//! What the web view may ask for. It is untrusted, so every right is checked below this layer.

mod app;
mod browse;
mod sources;

use tauri::State;
use tauri::ipc::Invoke;
use watchdesk_console::Console;
use watchdesk_model::view::Failure;

use crate::session::Desk;

type Answer<T> = Result<T, Failure>;
type Shown<'a> = State<'a, Desk>;

/// Calls the console that is on screen, off the async threads.
async fn ask<T: Send + 'static>(
    desk: Shown<'_>,
    work: impl FnOnce(&Console) -> watchdesk_console::Result<T> + Send + 'static,
) -> Answer<T> {
    Ok(desk.console().blocking(work).await?)
}

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        app::app_state,
        app::set_preferences,
        app::set_demo,
        app::listen_on,
        app::import_files,
        app::copy_text,
        app::open_link,
        browse::list_executions,
        browse::summaries,
        browse::counts,
        browse::edit_query,
        browse::execution,
        browse::trace_rows,
        browse::trace_find,
        browse::step,
        browse::raw_json,
        sources::source_kinds,
        sources::sources,
        sources::save_source,
        sources::test_source,
        sources::pause_source,
        sources::remove_source,
        sources::sync_source,
        sources::load_older,
    ]
}
