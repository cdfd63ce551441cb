use tauri::{AppHandle, Url};
use tauri_plugin_dialog::DialogExt;
use watchdesk_console::Error;
use watchdesk_model::marked;
use watchdesk_console::view::{AppState};
use watchdesk_model::preferences::{Preferences};

use super::{Answer, Shown, ask, ask_in};
use crate::{clipboard, importing};

#[tauri::command]
pub async fn app_state(desk: Shown<'_>) -> Answer<AppState> {
    ask_in(desk, |console, session| console.app.app_state(session)).await
}

#[tauri::command]
pub async fn set_preferences(desk: Shown<'_>, preferences: Preferences) -> Answer<()> {
    ask(desk, move |console| console.app.set_preferences(&preferences)).await
}

#[tauri::command]
pub async fn set_demo(desk: Shown<'_>, on: bool) -> Answer<()> {
    Ok(desk.show_demo(on).await?)
}

#[tauri::command]
pub async fn listen_on(desk: Shown<'_>, address: String) -> Answer<()> {
    Ok(desk.listen_on(&address).await?)
}

#[tauri::command]
pub fn import_files(app: AppHandle) {
    app.dialog().file().set_title("Import executions or traces").pick_files(move |chosen| {
        importing::start(&app, chosen.into_iter().flatten().filter_map(|file| file.into_path().ok()).collect());
    });
}

#[tauri::command]
pub async fn copy_text(text: String) -> Answer<()> {
    Ok(clipboard::copy(&marked::render(&text))?)
}

/// The window has shown the address first. Other schemes could start programs.
#[tauri::command]
pub async fn open_link(url: String) -> Answer<()> {
    let url = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Error::Invalid("only http and https links are opened".to_owned()))?;
    Ok(open::that_detached(url.as_str())
        .map_err(|error| Error::Invalid(format!("no browser could be started: {error}")))?)
}
