use watchdesk_model::Summary;
use watchdesk_model::conversation::{ConversationKey, ConversationRow};
use watchdesk_console::view::{ConversationView, Turn};
use watchdesk_model::page::{Paged, Paging};

use super::{Answer, Shown, ask};

#[tauri::command]
pub async fn conversing_agents(desk: Shown<'_>) -> Answer<Vec<String>> {
    ask(desk, |console| console.browse.conversing_agents()).await
}

#[tauri::command]
pub async fn conversations(desk: Shown<'_>, agent: Option<String>, paging: Paging) -> Answer<Paged<ConversationRow>> {
    ask(desk, move |console| console.browse.conversations(agent.as_deref(), &paging)).await
}

#[tauri::command]
pub async fn conversation(desk: Shown<'_>, key: ConversationKey) -> Answer<ConversationView> {
    ask(desk, move |console| console.browse.conversation(&key)).await
}

#[tauri::command]
pub async fn conversation_executions(desk: Shown<'_>, key: ConversationKey, paging: Paging) -> Answer<Paged<Summary>> {
    ask(desk, move |console| console.browse.conversation_executions(&key, &paging)).await
}

#[tauri::command]
pub async fn transcript(desk: Shown<'_>, key: ConversationKey, paging: Paging) -> Answer<Paged<Turn>> {
    ask(desk, move |console| console.browse.transcript(&key, &paging)).await
}
