use watchdesk_model::ExecutionId;
use watchdesk_model::preview::{PreviewPart};
use watchdesk_console::view::{SourceDraft, Sources, TestResult};
use watchdesk_model::source::{SourceKind};

use super::{Answer, Shown, ask, ask_as, caller};

#[tauri::command]
pub fn source_kinds(desk: Shown<'_>) -> Vec<SourceKind> {
    desk.console().sources.source_kinds()
}

#[tauri::command]
pub async fn sources(desk: Shown<'_>) -> Answer<Sources> {
    ask(desk, |console| console.sources.sources()).await
}

#[tauri::command]
pub async fn save_source(desk: Shown<'_>, draft: SourceDraft) -> Answer<()> {
    ask_as(desk, |console, by| console.sources.save_source(by, draft)).await
}

#[tauri::command]
pub async fn test_source(desk: Shown<'_>, draft: SourceDraft) -> Answer<TestResult> {
    let (console, by) = caller(&desk).await?;
    Ok(console.sources.test_source(by, draft).await?)
}

#[tauri::command]
pub async fn preview_source(desk: Shown<'_>, draft: SourceDraft, run: Option<String>) -> Answer<Vec<PreviewPart>> {
    let (console, by) = caller(&desk).await?;
    Ok(console.sources.preview_source(by, draft, run).await?)
}

#[tauri::command]
pub async fn pause_source(desk: Shown<'_>, name: String, paused: bool) -> Answer<()> {
    ask_as(desk, move |console, by| console.sources.pause_source(by, &name, paused)).await
}

#[tauri::command(rename_all = "snake_case")]
pub async fn remove_source(desk: Shown<'_>, name: String, delete_data: bool) -> Answer<()> {
    ask_as(desk, move |console, by| console.sources.remove_source(by, &name, delete_data)).await
}

#[tauri::command]
pub async fn sync_source(desk: Shown<'_>, name: String) -> Answer<()> {
    ask(desk, move |console| console.sources.request_sync(&name)).await
}

#[tauri::command]
pub async fn load_older(desk: Shown<'_>, name: String) -> Answer<()> {
    ask(desk, move |console| console.sources.load_older(&name).map(drop)).await
}

#[tauri::command]
pub async fn track(desk: Shown<'_>, source: String, ids: Vec<String>) -> Answer<Vec<ExecutionId>> {
    Ok(desk.console().sync.track(&source, &ids).await?)
}
