use std::fs::File;
use std::io::BufWriter;

use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;
use watchdesk_console::{Error, ExportFormat};
use watchdesk_model::audit::{AuditFilter, AuditPage, Verification};

use super::{Answer, Shown, ask};

#[tauri::command]
pub async fn audit(desk: Shown<'_>, filter: AuditFilter, before: Option<u64>, limit: u32) -> Answer<AuditPage> {
    ask(desk, move |console| console.audit_page(&filter, console.display_clock()?, before, limit)).await
}

#[tauri::command]
pub async fn verify_audit(desk: Shown<'_>) -> Answer<Verification> {
    ask(desk, |console| console.verify_audit(None)).await
}

/// Asks where to save. Gives the number of entries written, or nothing if the dialog was cancelled.
#[tauri::command]
pub async fn export_audit(app: AppHandle, desk: Shown<'_>, filter: AuditFilter, csv: bool) -> Answer<Option<u64>> {
    let (format, name) = if csv { (ExportFormat::Csv, "audit.csv") } else { (ExportFormat::JsonLines, "audit.jsonl") };
    ask(desk, move |console| {
        let chosen = app.dialog().file().set_title("Export the audit log").set_file_name(name).blocking_save_file();
        let Some(path) = chosen.and_then(|file| file.into_path().ok()) else { return Ok(None) };
        let mut out = BufWriter::new(File::create(path).map_err(Error::Output)?);
        console.export_audit(&filter, console.display_clock()?, format, &mut out).map(Some)
    })
    .await
}
