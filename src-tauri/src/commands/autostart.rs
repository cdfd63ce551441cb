use super::{Answer, Shown};
use crate::desktop::login;

#[tauri::command]
pub async fn starts_at_login() -> Answer<bool> {
    Ok(login::is_on()?)
}

#[tauri::command]
pub async fn start_at_login(desk: Shown<'_>, on: bool) -> Answer<()> {
    Ok(login::set(on, &desk.console(), desk.own_address())?)
}
