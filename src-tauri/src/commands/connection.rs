//! Commands that put the window on a server, and back on this computer's data.

use serde::Serialize;
use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;
use watchdesk_console::{Error, Service, Session};

use super::{TheDesk, blocking};
use crate::failure::Answer;
use crate::server::Server;
use crate::server::address::{Origin, Remembered};

/// What goes on in this computer's own data.
#[derive(Default, Serialize)]
pub struct OwnData {
    waiting: u32,
    alarm: Option<String>,
}

#[tauri::command]
pub fn connected_server(desk: TheDesk<'_>) -> Option<String> {
    desk.shown().server().map(|server| server.url().to_owned())
}

#[tauri::command]
pub fn last_server(desk: TheDesk<'_>) -> Option<Origin> {
    Remembered::read(desk.own_dir()).server.map(|server| server.url)
}

#[tauri::command]
pub async fn own_data(desk: TheDesk<'_>) -> Answer<OwnData> {
    let Some(console) = desk.consoles().into_iter().find(|console| !console.is_demo()) else {
        return Ok(OwnData::default());
    };
    let read = console.blocking(|console| {
        let state = console.app.app_state(&Session::default())?;
        let deaf = state.listener.address.is_none().then(|| "Its port is taken, so nothing arrives".to_owned());
        Ok(OwnData { waiting: console.inbox.waiting_count()?, alarm: state.alarm.map(|alarm| alarm.title).or(deaf) })
    });
    Ok(read.await?)
}

/// With `choose_ca_file` a dialog asks for one, and cancelling that changes nothing.
#[tauri::command]
pub async fn connect(app: AppHandle, desk: TheDesk<'_>, url: String, choose_ca_file: bool) -> Answer<()> {
    let (url, own) = (Origin::parse(&url).map_err(Error::Invalid)?, desk.own_dir().clone());
    let choose = move || {
        let pick = || app.dialog().file().set_title("Choose the CA file").blocking_pick_file()?.into_path().ok();
        let ca_file = if choose_ca_file { Some(pick()?) } else { None };
        Some(Server::at(Remembered::read(&own).address(url, ca_file)))
    };
    let Some(server) = blocking(move || Ok(choose())).await? else { return Ok(()) };
    server.check().await?;
    desk.show_server(server).await
}

#[tauri::command]
pub async fn disconnect(desk: TheDesk<'_>) -> Answer<()> {
    desk.show_local(false).await
}
