use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use tauri::{AppHandle, Emitter};
use watchdesk_console::REVEAL_SECONDS;
use watchdesk_model::config::{Config, Masking};
use watchdesk_console::view::{DetectorInfo, EraseTarget, Found, Removal, Revealed};

use super::{Answer, Shown, ask, ask_as, ask_in};
use crate::clipboard;

#[tauri::command(rename_all = "snake_case")]
pub async fn reveal(desk: Shown<'_>, value_id: String, reason: String) -> Answer<Revealed> {
    let value =
        ask_in(desk, move |console, session| console.reveals.reveal_on_screen(session, &value_id, &reason)).await?;
    Ok(Revealed { value: value.expose_secret().to_owned(), seconds: REVEAL_SECONDS })
}

#[tauri::command]
pub fn hide_revealed(desk: Shown<'_>) {
    desk.console().reveals.hide_revealed(&desk.session);
}

#[tauri::command]
pub async fn copy_revealed(desk: Shown<'_>) -> Answer<()> {
    let lasting = Duration::from_secs(REVEAL_SECONDS.into());
    ask_in(desk, move |console, session| {
        clipboard::lend(console.reveals.copy_revealed(session)?, lasting, console.clone(), session.clone())
    })
    .await
}

#[tauri::command]
pub async fn find_by_value(desk: Shown<'_>, value: SecretString, reason: String) -> Answer<Found> {
    ask_as(desk, move |console, who| console.reveals.find_by_value(who, &value, &reason)).await
}

#[tauri::command]
pub async fn erase(desk: Shown<'_>, target: EraseTarget, reason: String) -> Answer<Removal> {
    ask_as(desk, move |console, by| console.maintenance.erase(by, &target, &reason)).await
}

#[tauri::command]
pub fn detectors() -> Vec<DetectorInfo> {
    watchdesk_console::detectors()
}

#[tauri::command]
pub async fn config(desk: Shown<'_>) -> Answer<Config> {
    ask(desk, |console| console.settings.config()).await
}

#[tauri::command]
pub async fn apply_config(desk: Shown<'_>, config: Config) -> Answer<()> {
    ask_as(desk, |console, by| console.settings.apply_config(by, config)).await
}

#[tauri::command]
pub async fn try_rules(desk: Shown<'_>, masking: Masking, text: String, source: Option<String>) -> Answer<String> {
    ask(desk, move |console| console.settings.try_rules(masking, &text, source)).await
}

#[tauri::command]
pub async fn mask_stored(app: AppHandle, desk: Shown<'_>) -> Answer<Removal> {
    ask_as(desk, move |console, by| console.maintenance.mask_stored(by, |seen| drop(app.emit("masking", seen)))).await
}
