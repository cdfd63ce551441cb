//! Commands about the window itself, the clipboard and the desktop.

use tauri::Url;
use watchdesk_console::view::Destination;
use watchdesk_console::{Error, Service};
use watchdesk_model::marked;

use super::{Answer, Shown};
use crate::clipboard;
use crate::desktop::{arriving, login};

#[tauri::command]
pub async fn set_demo(desk: Shown<'_>, on: bool) -> Answer<()> {
    Ok(desk.show_demo(on).await?)
}

#[tauri::command]
pub async fn listen_on(desk: Shown<'_>, address: String) -> Answer<()> {
    Ok(desk.listen_on(&address).await?)
}

#[tauri::command]
pub async fn starts_at_login() -> Answer<bool> {
    Ok(login::is_on()?)
}

#[tauri::command]
pub async fn start_at_login(desk: Shown<'_>, on: bool) -> Answer<()> {
    Ok(login::set(on, &desk.client().console, desk.own_addresses())?)
}

#[tauri::command]
pub async fn take_destination(desk: Shown<'_>) -> Answer<Option<Destination>> {
    Ok(desk.client().console.blocking(arriving::take).await?)
}

#[tauri::command]
pub async fn copy_revealed(desk: Shown<'_>) -> Answer<()> {
    Ok(desk.client().blocking(clipboard::lend).await?)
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
