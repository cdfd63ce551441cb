use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;
use watchdesk_console::Error;
use watchdesk_model::query::{self, Field};
use watchdesk_model::view::{
    Counts, ExecutionView, Folding, Lineage, Page, PageRequest, StepView, TraceHit, TracePage, TraceSearch,
};
use watchdesk_model::{ExecutionId, Summary};

use super::{Answer, Shown, ask};

#[tauri::command]
pub async fn list_executions(desk: Shown<'_>, request: PageRequest) -> Answer<Page> {
    ask(desk, move |console| console.list(&request, console.display_clock()?)).await
}

#[tauri::command]
pub async fn summaries(desk: Shown<'_>, ids: Vec<ExecutionId>) -> Answer<Vec<Summary>> {
    ask(desk, move |console| console.summaries(&ids)).await
}

#[tauri::command(rename_all = "snake_case")]
pub async fn counts(desk: Shown<'_>, query: String, as_of: Option<i64>) -> Answer<Counts> {
    ask(desk, move |console| console.counts(&query, as_of, console.display_clock()?)).await
}

#[tauri::command]
pub fn edit_query(query: String, field: Field, values: Vec<String>) -> String {
    query::with_values(&query, field, &values)
}

#[tauri::command]
pub async fn execution(desk: Shown<'_>, id: ExecutionId) -> Answer<ExecutionView> {
    ask(desk, move |console| console.execution(&id)).await
}

#[tauri::command]
pub async fn trace_rows(
    desk: Shown<'_>,
    id: ExecutionId,
    folding: Folding,
    offset: u32,
    limit: u32,
) -> Answer<TracePage> {
    ask(desk, move |console| console.trace_rows(&id, &folding, offset, limit)).await
}

#[tauri::command]
pub async fn trace_find(desk: Shown<'_>, id: ExecutionId, search: TraceSearch) -> Answer<Option<TraceHit>> {
    ask(desk, move |console| console.trace_find(&id, search)).await
}

#[tauri::command(rename_all = "snake_case")]
pub async fn step(desk: Shown<'_>, id: ExecutionId, step_id: String) -> Answer<StepView> {
    ask(desk, move |console| console.step(&id, &step_id)).await
}

#[tauri::command(rename_all = "snake_case")]
pub async fn raw_json(desk: Shown<'_>, id: ExecutionId, step_id: Option<String>) -> Answer<String> {
    ask(desk, move |console| console.raw_json(&id, step_id.as_deref())).await
}

/// Asks where to save. Gives the number of masked places in the file, or nothing if the dialog was cancelled.
#[tauri::command]
pub async fn save_output(app: AppHandle, desk: Shown<'_>, id: ExecutionId) -> Answer<Option<usize>> {
    ask(desk, move |console| {
        let artefact = console.artefact(&id)?;
        let dialog = app.dialog().file().set_title("Save the output").set_file_name(artefact.file_name);
        let Some(path) = dialog.blocking_save_file().and_then(|file| file.into_path().ok()) else { return Ok(None) };
        std::fs::write(path, artefact.json).map_err(Error::Output)?;
        Ok(Some(artefact.masked))
    })
    .await
}

#[tauri::command]
pub async fn lineage(desk: Shown<'_>, id: ExecutionId) -> Answer<Lineage> {
    ask(desk, move |console| console.lineage(&id)).await
}
