use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::Role;

use super::{Answer, Shown, ask_as, ask_in};

#[tauri::command]
pub async fn sign_in(desk: Shown<'_>, name: String, passphrase: SecretString) -> Answer<()> {
    ask_in(desk, move |console, session| console.access.sign_in(session, &name, &passphrase)).await
}

#[tauri::command]
pub async fn lock(desk: Shown<'_>) -> Answer<()> {
    ask_in(desk, |console, session| console.access.lock(session)).await
}

#[tauri::command]
pub async fn touch(desk: Shown<'_>) -> Answer<()> {
    ask_in(desk, |console, session| console.access.touch(session)).await
}

/// Signs the new admin in, and gives the recovery code.
#[tauri::command]
pub async fn set_up(desk: Shown<'_>, name: String, passphrase: SecretString) -> Answer<String> {
    ask_in(desk, move |console, session| {
        let (admin, code) = console.access.set_up(name.trim(), &passphrase)?;
        console.access.start_session(session, admin).map(|()| code.expose_secret().to_owned())
    })
    .await
}

/// Signs the recovered admin in, and gives the new recovery code.
#[tauri::command]
pub async fn recover(desk: Shown<'_>, code: SecretString, name: String, passphrase: SecretString) -> Answer<String> {
    ask_in(desk, move |console, session| {
        let (admin, code) = console.access.recover(code, name.trim(), &passphrase)?;
        console.access.start_session(session, admin).map(|()| code.expose_secret().to_owned())
    })
    .await
}

#[tauri::command]
pub async fn new_recovery_code(desk: Shown<'_>) -> Answer<String> {
    ask_as(desk, |console, by| Ok(console.access.new_recovery_code(by)?.expose_secret().to_owned())).await
}

#[tauri::command]
pub async fn confirm_recovery_code(desk: Shown<'_>) -> Answer<()> {
    ask_as(desk, |console, by| console.access.confirm_recovery_code(by)).await
}

#[tauri::command]
pub async fn add_user(desk: Shown<'_>, name: String, role: Role, passphrase: SecretString) -> Answer<()> {
    ask_as(desk, move |console, by| console.access.add_user(by, name.trim(), role, &passphrase)).await
}

#[tauri::command]
pub async fn set_role(desk: Shown<'_>, name: String, role: Role) -> Answer<()> {
    ask_as(desk, move |console, by| console.access.set_role(by, &name, role)).await
}

#[tauri::command]
pub async fn remove_user(desk: Shown<'_>, name: String) -> Answer<()> {
    ask_as(desk, move |console, by| console.access.remove_user(by, &name)).await
}

#[tauri::command]
pub async fn reset_passphrase(desk: Shown<'_>, name: String, passphrase: SecretString) -> Answer<()> {
    ask_in(desk, move |console, session| console.access.reset_passphrase(session, &name, &passphrase)).await
}

#[tauri::command]
pub async fn change_passphrase(desk: Shown<'_>, present: SecretString, passphrase: SecretString) -> Answer<()> {
    ask_in(desk, move |console, session| console.access.change_own_passphrase(session, &present, &passphrase)).await
}
