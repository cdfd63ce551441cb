//! Commands that open a file dialog. Each gives nothing if the dialog was cancelled.

use secrecy::SecretString;
use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;
use watchdesk_console::view::Backup;
use watchdesk_console::{Caller, Console, Exported, Result, Service};
use watchdesk_model::audit::AuditFilter;
use watchdesk_model::{ExecutionId, PageRequest};

use super::{Answer, Shown};
use crate::importing;
use crate::saving::{choose, save, table};

/// Does `work` off the async threads, in the name of whoever is at the window.
async fn ask_as<T: Send + 'static>(
    desk: Shown<'_>,
    work: impl FnOnce(&Console, &Caller) -> Result<T> + Send + 'static,
) -> Answer<T> {
    Ok(desk.client().blocking(|client| work(&client.console, &client.caller()?)).await?)
}

#[tauri::command]
pub fn import_files(app: AppHandle) {
    app.dialog().file().set_title("Import executions or traces").pick_files(move |chosen| {
        importing::start(&app, chosen.into_iter().flatten().filter_map(|file| file.into_path().ok()).collect());
    });
}

/// Gives the number of executions written.
#[tauri::command]
pub async fn export_list(app: AppHandle, desk: Shown<'_>, list: PageRequest, csv: bool) -> Answer<Option<u64>> {
    let (format, name) = table("executions", csv);
    ask_as(desk, move |console, by| {
        let saved = save(&app, "Export the list", &name, |out| console.exports.export_list(by, list, format, out))?;
        saved.map(Exported::whole).transpose()
    })
    .await
}

#[tauri::command]
pub async fn export_execution(app: AppHandle, desk: Shown<'_>, id: ExecutionId) -> Answer<Option<u64>> {
    ask_as(desk, move |console, by| {
        save(&app, "Export the execution", &format!("{id}.json"), |out| {
            console.exports.export_one(by, &id, out).map(|()| 1)
        })
    })
    .await
}

/// Gives the number of entries written.
#[tauri::command]
pub async fn export_audit(app: AppHandle, desk: Shown<'_>, filter: AuditFilter, csv: bool) -> Answer<Option<u64>> {
    let (format, name) = table("audit", csv);
    ask_as(desk, move |console, by| {
        save(&app, "Export the audit log", &name, |out| console.audit.export_audit(by, &filter, format, out))
    })
    .await
}

/// Gives the number of masked places in the file.
#[tauri::command]
pub async fn save_output(app: AppHandle, desk: Shown<'_>, id: ExecutionId) -> Answer<Option<usize>> {
    ask_as(desk, move |console, by| {
        save(&app, "Save the output", console.exports.artefact(&id)?.file_name, |out| {
            console.exports.export_artefact(by, &id, out)
        })
    })
    .await
}

#[tauri::command]
pub async fn back_up(app: AppHandle, desk: Shown<'_>, passphrase: Option<SecretString>) -> Answer<Option<Backup>> {
    ask_as(desk, move |console, by| {
        let name = by.clock.now.utc().with_timezone(&by.clock.zone).format("watchdesk-%Y-%m-%d-%H%M.db").to_string();
        choose(&app, "Back up", &name)
            .map(|path| console.maintenance.back_up(by, &path, passphrase.as_ref()))
            .transpose()
    })
    .await
}
