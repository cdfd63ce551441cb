use watchdesk_model::policy::GateRule;
use watchdesk_console::view::{GatedServer, McpClient, Seen, ServerTools, Snippet};
use watchdesk_model::request::{RequestRow};

use super::{Answer, Shown, ask, ask_as, caller};

#[tauri::command]
pub async fn deny_all_calls(desk: Shown<'_>, on: bool) -> Answer<()> {
    ask_as(desk, move |console, by| console.inbox.deny_all_calls(by, on)).await
}

#[tauri::command]
pub async fn gate_servers(desk: Shown<'_>) -> Answer<Vec<ServerTools>> {
    ask(desk, |console| console.settings.gate_servers()).await
}

#[tauri::command]
pub async fn rule_warnings(desk: Shown<'_>, rules: Vec<GateRule>) -> Answer<Vec<Option<String>>> {
    ask(desk, move |console| console.settings.rule_warnings(&rules)).await
}

#[tauri::command]
pub async fn allow_read_only(desk: Shown<'_>, server: String, tools: Vec<String>) -> Answer<()> {
    ask_as(desk, move |console, by| console.settings.allow_read_only(by, &server, &tools)).await
}

#[tauri::command]
pub async fn always_allow(desk: Shown<'_>, seen: Seen) -> Answer<RequestRow> {
    let (console, by) = caller(&desk).await?;
    Ok(console.settings.always_allow(by, seen).await?)
}

#[tauri::command]
pub async fn mcp_snippet(desk: Shown<'_>, client: McpClient, server: Option<GatedServer>) -> Answer<Snippet> {
    ask(desk, move |console| watchdesk_mcp::snippet(console, client, server.as_ref())).await
}
