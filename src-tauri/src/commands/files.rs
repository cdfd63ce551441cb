//! Commands that open a file dialog. Each gives nothing if the dialog was cancelled.

use std::io::Write;
use std::time::Duration;

use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tauri::AppHandle;
use tauri::async_runtime::block_on;
use tauri_plugin_dialog::DialogExt;
use tokio::sync::watch;
use watchdesk_console::view::Backup;
use watchdesk_console::{Caller, Console, Error, ExportFormat, Result};
use watchdesk_model::ExecutionId;

use super::{TheDesk, blocking};
use crate::desktop::server_watch::{self, Exported};
use crate::failure::Answer;
use crate::importing;
use crate::saving::{choose, save};
use crate::shown::Shown;

/// A server tells the count in an event, at the end of the file.
const COUNT_WITHIN: Duration = Duration::from_secs(3);

/// One of the exports, as a server and as this computer's console make it.
struct Export<F> {
    title: &'static str,
    file_name: String,
    route: &'static str,
    args: Value,
    /// Gives the count. Its inner failure leaves the file standing: damaged runs were left out.
    locally: F,
}

impl<F> Export<F>
where
    F: FnOnce(&Console, &Caller, &mut dyn Write) -> Result<Result<u64>> + Send + 'static,
{
    async fn save(self, app: AppHandle, shown: Shown) -> Answer<Option<u64>> {
        let Self { title, file_name, route, args, locally } = self;
        let write = move |out: &mut dyn Write| match shown {
            Shown::Local(client) => Ok(locally(&client.console, &client.caller()?, out)?.map(Some).map_err(Into::into)),
            Shown::Server(server) => {
                let exports = server_watch::exports();
                block_on(server.download(route, &args, out))?;
                Ok(count(exports))
            }
        };
        blocking(move || save(&app, title, &file_name, write)?.unwrap_or(Ok(None))).await
    }
}

/// What the server says of the download that began after `exports` was made.
fn count(mut exports: watch::Receiver<Exported>) -> Answer<Option<u64>> {
    let is_told = block_on(async { tokio::time::timeout(COUNT_WITHIN, exports.changed()).await.is_ok() });
    let Exported { written, failure } = if is_told { exports.borrow().clone() } else { Exported::default() };
    failure.map_or(Ok(written), Err)
}

fn parsed<T: DeserializeOwned>(argument: Value) -> Result<T> {
    serde_json::from_value(argument).map_err(|error| Error::Invalid(error.to_string()))
}

#[tauri::command]
pub fn import_files(app: AppHandle) {
    app.dialog().file().set_title("Import executions or traces").pick_files(move |chosen| {
        importing::start(&app, chosen.into_iter().flatten().filter_map(|file| file.into_path().ok()).collect());
    });
}

/// Gives the number of executions written.
#[tauri::command]
pub async fn export_list(app: AppHandle, desk: TheDesk<'_>, list: Value, csv: bool) -> Answer<Option<u64>> {
    let ((format, file_name), args) = (ExportFormat::of_file("executions", csv), json!({"list": list, "csv": csv}));
    let locally = move |console: &Console, by: &Caller, out: &mut dyn Write| {
        Ok(console.exports.export_list(by, parsed(list)?, format, out)?.whole())
    };
    Export { title: "Export the list", file_name, route: "export_list", args, locally }.save(app, desk.shown()).await
}

#[tauri::command]
pub async fn export_execution(app: AppHandle, desk: TheDesk<'_>, id: ExecutionId) -> Answer<Option<u64>> {
    let (title, file_name, args) = ("Export the execution", format!("{id}.json"), json!({"id": id}));
    let locally = move |console: &Console, by: &Caller, out: &mut dyn Write| {
        console.exports.export_one(by, &id, out).map(|()| Ok(1))
    };
    Export { title, file_name, route: "export_execution", args, locally }.save(app, desk.shown()).await
}

/// Gives the number of entries written.
#[tauri::command]
pub async fn export_audit(app: AppHandle, desk: TheDesk<'_>, filter: Value, csv: bool) -> Answer<Option<u64>> {
    let ((format, file_name), args) = (ExportFormat::of_file("audit", csv), json!({"filter": filter, "csv": csv}));
    let locally = move |console: &Console, by: &Caller, out: &mut dyn Write| {
        console.audit.export_audit(by, &parsed(filter)?, format, out).map(Ok)
    };
    let title = "Export the audit log";
    Export { title, file_name, route: "export_audit", args, locally }.save(app, desk.shown()).await
}

/// Gives the number of masked places in the file.
#[tauri::command]
pub async fn save_output(app: AppHandle, desk: TheDesk<'_>, id: ExecutionId) -> Answer<Option<u64>> {
    const TITLE: &str = "Save the output";
    let shown = desk.shown();
    blocking(move || match shown {
        Shown::Local(client) => {
            let (exports, by) = (&client.console.exports, client.caller()?);
            save(
                &app,
                TITLE,
                exports.artefact(&id)?.file_name,
                |out| Ok(exports.export_artefact(&by, &id, out)? as u64),
            )
        }
        Shown::Server(server) => {
            let exports = server_watch::exports();
            let (output, masked) = (block_on(server.output(&id))?, count(exports)?);
            let saved =
                save(&app, TITLE, &output.file_name, |out| Ok(out.write_all(&output.bytes).map_err(Error::Output)?))?;
            Ok(saved.and(masked))
        }
    })
    .await
}

#[tauri::command]
pub async fn back_up(app: AppHandle, desk: TheDesk<'_>, passphrase: Option<SecretString>) -> Answer<Option<Backup>> {
    let client = desk.shown().local()?.clone();
    blocking(move || {
        let by = client.caller()?;
        let name = by.clock.now.utc().with_timezone(&by.clock.zone).format("watchdesk-%Y-%m-%d-%H%M.db").to_string();
        let path = choose(&app, "Back up", &name);
        Ok(path.map(|path| client.console.maintenance.back_up(&by, &path, passphrase.as_ref())).transpose()?)
    })
    .await
}
