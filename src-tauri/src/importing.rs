//! Imports files that were chosen or dropped. Paths come from the system, never from the web view or a server.

use std::path::PathBuf;

use tauri::{AppHandle, Emitter, Manager};
use watchdesk_api::import_reporting;
use watchdesk_console::Input;
use watchdesk_console::view::{ImportReport, Rejection};

use crate::desk::Desk;
use crate::server::Server;
use crate::shown::Shown;

pub fn start(app: &AppHandle, paths: Vec<PathBuf>) {
    if paths.is_empty() {
        return;
    }
    let (app, shown) = (app.clone(), app.state::<Desk>().shown());
    tauri::async_runtime::spawn_blocking(move || {
        let report = match shown {
            Shown::Local(client) => {
                let inputs: Vec<_> = paths.into_iter().map(Input::Path).collect();
                import_reporting(
                    |progress| client.console.ingest.import(&inputs, None, progress),
                    |report| drop(app.emit("import", report)),
                )
            }
            Shown::Server(server) => tauri::async_runtime::block_on(upload(&app, &server, paths)),
        };
        let _ = app.emit("import", report);
    });
}

async fn upload(app: &AppHandle, server: &Server, paths: Vec<PathBuf>) -> ImportReport {
    let mut total = ImportReport::default();
    for path in paths {
        let file = Some(path.display().to_string());
        let (app, so_far) = (app.clone(), ImportReport { file: file.clone(), ..total.clone() });
        let progress = move |bytes_read, size| {
            let _ = app.emit("import", ImportReport { bytes_read, bytes_total: Some(size), ..so_far.clone() });
        };
        let report = server.upload(&path, progress).await.unwrap_or_else(|failure| {
            let cause = format!("the import stopped: {}", failure.message);
            ImportReport {
                rejected: 1,
                rejections: vec![Rejection { file, line: None, cause }],
                ..ImportReport::default()
            }
        });
        total.executions += report.executions;
        total.steps += report.steps;
        total.log_records += report.log_records;
        total.log_records_left_out += report.log_records_left_out;
        total.erased += report.erased;
        total.rejected += report.rejected;
        total.rejections.extend(report.rejections);
    }
    ImportReport { done: true, ..total }
}
