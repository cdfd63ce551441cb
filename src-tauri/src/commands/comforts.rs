use watchdesk_console::{Console, Error};
use watchdesk_model::link::{Link, LinkError};
use watchdesk_model::request::RequestId;
use watchdesk_model::view::{Destination, SavedView};

use super::{Answer, Shown, ask};
use crate::desktop::{arriving, login};

#[tauri::command]
pub async fn saved_views(desk: Shown<'_>) -> Answer<Vec<SavedView>> {
    ask(desk, Console::saved_views).await
}

#[tauri::command]
pub async fn save_view(desk: Shown<'_>, view: SavedView, was: Option<String>) -> Answer<()> {
    ask(desk, move |console| console.save_view(view, was.as_deref(), console.display_clock()?)).await
}

#[tauri::command]
pub async fn remove_view(desk: Shown<'_>, name: String) -> Answer<()> {
    ask(desk, move |console| console.remove_view(&name)).await
}

#[tauri::command]
pub async fn request_link(desk: Shown<'_>, id: RequestId) -> Answer<String> {
    ask(desk, move |console| Ok(console.request_link(&id)?.to_string())).await
}

#[tauri::command]
pub async fn follow_link(desk: Shown<'_>, link: String) -> Answer<Destination> {
    let link: Link = link.parse().map_err(|error: LinkError| Error::Invalid(error.to_string()))?;
    ask(desk, move |console| console.follow(&link)).await
}

#[tauri::command]
pub async fn take_destination(desk: Shown<'_>) -> Answer<Option<Destination>> {
    ask(desk, arriving::take).await
}

#[tauri::command]
pub async fn starts_at_login() -> Answer<bool> {
    Ok(login::is_on()?)
}

#[tauri::command]
pub async fn start_at_login(desk: Shown<'_>, on: bool) -> Answer<()> {
    Ok(login::set(on, &desk.console(), desk.own_address())?)
}
