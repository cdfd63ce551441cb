use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;
use watchdesk_model::view::Backup;

use super::{Answer, Shown, ask};

/// Asks where to save. Gives nothing if the dialog was cancelled.
#[tauri::command]
pub async fn back_up(app: AppHandle, desk: Shown<'_>) -> Answer<Option<Backup>> {
    ask(desk, move |console| {
        let clock = console.display_clock()?;
        let name = clock.now.utc().with_timezone(&clock.zone).format("watchdesk-%Y-%m-%d-%H%M.db").to_string();
        let chosen = app.dialog().file().set_title("Back up").set_file_name(name).blocking_save_file();
        chosen.and_then(|file| file.into_path().ok()).map(|path| console.back_up(&path)).transpose()
    })
    .await
}
