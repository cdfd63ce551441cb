use watchdesk_model::view::{GatedServer, McpClient, Snippet};

use super::{Answer, Shown, ask, ask_as};

#[tauri::command]
pub async fn deny_all_calls(desk: Shown<'_>, on: bool) -> Answer<()> {
    ask_as(desk, move |console, by| console.deny_all_calls(by, on)).await
}

#[tauri::command]
pub async fn mcp_snippet(desk: Shown<'_>, client: McpClient, server: Option<GatedServer>) -> Answer<Snippet> {
    ask(desk, move |console| watchdesk_server::snippet(console, client, server.as_ref())).await
}
