//! Imports files that were chosen or dropped. Paths come from the system, never from the web view.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tauri::{AppHandle, Emitter, Manager};
use watchdesk_console::Input;
use watchdesk_console::view::{ImportReport, Rejection};

use crate::desk::Desk;

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

pub fn start(app: &AppHandle, paths: Vec<PathBuf>) {
    if paths.is_empty() {
        return;
    }
    let (app, console) = (app.clone(), app.state::<Desk>().client().console);
    tauri::async_runtime::spawn_blocking(move || {
        let inputs: Vec<_> = paths.into_iter().map(Input::Path).collect();
        let (mut so_far, mut shown_at) = (ImportReport::default(), None::<Instant>);
        let outcome = console.ingest.import(&inputs, None, |report| {
            so_far.clone_from(report);
            if shown_at.is_none_or(|at| at.elapsed() >= PROGRESS_EVERY) {
                shown_at = Some(Instant::now());
                let _ = app.emit("import", report);
            }
        });
        let report = outcome.unwrap_or_else(|error| {
            let cause = format!("the import stopped: {error}");
            so_far.rejections.insert(0, Rejection { file: so_far.file.take(), line: None, cause });
            ImportReport { rejected: so_far.rejected + 1, done: true, ..so_far }
        });
        let _ = app.emit("import", report);
    });
}
