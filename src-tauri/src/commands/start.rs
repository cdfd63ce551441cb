use watchdesk_model::ExecutionId;
use watchdesk_console::view::{AgentChoice, NextStart, StartDraft, StartView};
use watchdesk_model::start::{StartRow};

use super::{Answer, Shown, ask, ask_as, caller};

#[tauri::command]
pub async fn agents(desk: Shown<'_>, source: String) -> Answer<Vec<AgentChoice>> {
    Ok(desk.console().starts.agents(&source).await?)
}

#[tauri::command]
pub async fn start_run(desk: Shown<'_>, draft: StartDraft) -> Answer<StartRow> {
    let (console, who) = caller(&desk).await?;
    Ok(console.starts.start_run(who, draft).await?)
}

#[tauri::command]
pub async fn starts(desk: Shown<'_>) -> Answer<Vec<StartRow>> {
    ask(desk, |console| console.starts.starts()).await
}

#[tauri::command]
pub async fn start(desk: Shown<'_>, id: i64) -> Answer<StartView> {
    ask(desk, move |console| console.starts.start(id)).await
}

#[tauri::command]
pub async fn give_up_start(desk: Shown<'_>, id: i64) -> Answer<()> {
    ask_as(desk, move |console, who| console.starts.give_up_start(who, id)).await
}

#[tauri::command]
pub async fn next_start(desk: Shown<'_>, id: ExecutionId) -> Answer<Option<NextStart>> {
    ask(desk, move |console| console.starts.next_start(&id)).await
}
