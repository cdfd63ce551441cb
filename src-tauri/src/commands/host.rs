//! Commands about the window itself, the clipboard and the desktop.

use tauri::Url;
use watchdesk_console::Error;
use watchdesk_console::view::Destination;
use watchdesk_model::marked;

use super::{TheDesk, blocking};
use crate::clipboard;
use crate::desktop::{arriving, login};
use crate::failure::Answer;

#[tauri::command]
pub async fn set_demo(desk: TheDesk<'_>, on: bool) -> Answer<()> {
    desk.shown().local()?;
    desk.show_local(on).await
}

#[tauri::command]
pub async fn listen_on(desk: TheDesk<'_>, address: String) -> Answer<()> {
    Ok(desk.listen_on(&address).await?)
}

#[tauri::command]
pub async fn starts_at_login() -> Answer<bool> {
    Ok(login::is_on()?)
}

#[tauri::command]
pub async fn start_at_login(desk: TheDesk<'_>, on: bool) -> Answer<()> {
    Ok(login::set(on, desk.own_dir(), desk.own_addresses())?)
}

#[tauri::command]
pub async fn take_destination(desk: TheDesk<'_>) -> Answer<Option<Destination>> {
    arriving::take(&desk.shown()).await
}

#[tauri::command]
pub async fn copy_revealed(desk: TheDesk<'_>) -> Answer<()> {
    let shown = desk.shown();
    let value = shown.copy_revealed().await?;
    blocking(move || Ok(clipboard::lend(value, shown)?)).await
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
