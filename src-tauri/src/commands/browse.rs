use watchdesk_model::query::{self, Completion, Field};
use watchdesk_console::view::{Counts, ExecutionView, Folding, Lineage, StepView, TraceHit, TracePage, TraceSearch};
use watchdesk_model::page::{Page, PageRequest};
use watchdesk_model::{ExecutionId, Summary};

use super::cancelling::{Ticket, ask_until};
use super::{Answer, Shown, ask};

#[tauri::command]
pub async fn list_executions(desk: Shown<'_>, request: PageRequest, ticket: Ticket) -> Answer<Page> {
    ask_until(desk, ticket, move |console, cancel| {
        console.browse.list_until(&request, console.app.display_clock()?, cancel)
    })
    .await
}

#[tauri::command]
pub async fn summaries(desk: Shown<'_>, ids: Vec<ExecutionId>) -> Answer<Vec<Summary>> {
    ask(desk, move |console| console.browse.summaries(&ids)).await
}

#[tauri::command(rename_all = "snake_case")]
pub async fn counts(desk: Shown<'_>, query: String, as_of: Option<i64>, ticket: Ticket) -> Answer<Counts> {
    ask_until(desk, ticket, move |console, cancel| {
        console.browse.counts(&query, as_of, console.app.display_clock()?, cancel)
    })
    .await
}

#[tauri::command]
pub fn edit_query(query: String, field: Field, values: Vec<String>) -> String {
    query::with_values(&query, field, &values)
}

#[tauri::command]
pub async fn complete_query(desk: Shown<'_>, text: String) -> Answer<Vec<Completion>> {
    ask(desk, move |console| console.browse.complete(&text)).await
}

#[tauri::command]
pub async fn execution(desk: Shown<'_>, id: ExecutionId) -> Answer<ExecutionView> {
    ask(desk, move |console| console.browse.execution(&id)).await
}

#[tauri::command]
pub async fn trace_rows(
    desk: Shown<'_>,
    id: ExecutionId,
    folding: Folding,
    offset: u32,
    limit: u32,
) -> Answer<TracePage> {
    ask(desk, move |console| console.browse.trace_rows(&id, &folding, offset, limit)).await
}

#[tauri::command]
pub async fn trace_find(desk: Shown<'_>, id: ExecutionId, search: TraceSearch) -> Answer<Option<TraceHit>> {
    ask(desk, move |console| console.browse.trace_find(&id, search)).await
}

#[tauri::command(rename_all = "snake_case")]
pub async fn step(desk: Shown<'_>, id: ExecutionId, step_id: String) -> Answer<StepView> {
    ask(desk, move |console| console.browse.step(&id, &step_id)).await
}

#[tauri::command(rename_all = "snake_case")]
pub async fn raw_json(desk: Shown<'_>, id: ExecutionId, step_id: Option<String>) -> Answer<String> {
    ask(desk, move |console| console.browse.raw_json(&id, step_id.as_deref())).await
}

#[tauri::command]
pub async fn lineage(desk: Shown<'_>, id: ExecutionId) -> Answer<Lineage> {
    ask(desk, move |console| console.browse.lineage(&id)).await
}
