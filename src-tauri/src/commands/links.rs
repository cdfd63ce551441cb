use watchdesk_console::Error;
use watchdesk_model::link::{Link, LinkError};
use watchdesk_model::request::RequestId;
use watchdesk_console::view::{Destination};

use super::{Answer, Shown, ask};
use crate::desktop::arriving;

#[tauri::command]
pub async fn request_link(desk: Shown<'_>, id: RequestId) -> Answer<String> {
    ask(desk, move |console| Ok(console.browse.request_link(&id)?.to_string())).await
}

#[tauri::command]
pub async fn follow_link(desk: Shown<'_>, link: String) -> Answer<Destination> {
    let link: Link = link.parse().map_err(|error: LinkError| Error::Invalid(error.to_string()))?;
    ask(desk, move |console| console.browse.follow(&link)).await
}

#[tauri::command]
pub async fn take_destination(desk: Shown<'_>) -> Answer<Option<Destination>> {
    ask(desk, arriving::take).await
}
