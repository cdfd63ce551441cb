use watchdesk_model::ExecutionId;
use watchdesk_console::view::{Comparison, Differences, Overview};

use super::cancelling::{Ticket, ask_until};
use super::{Answer, Shown, ask};

#[tauri::command]
pub async fn overview(desk: Shown<'_>, query: String, ticket: Ticket) -> Answer<Overview> {
    ask_until(desk, ticket, move |console, cancel| {
        console.browse.overview(&query, console.app.display_clock()?, cancel)
    })
    .await
}

#[tauri::command]
pub async fn compare(desk: Shown<'_>, ids: [ExecutionId; 2]) -> Answer<Comparison> {
    ask(desk, move |console| console.browse.compare(&ids)).await
}

#[tauri::command]
pub async fn compare_steps(desk: Shown<'_>, ids: [ExecutionId; 2], steps: [Option<String>; 2]) -> Answer<Differences> {
    ask(desk, move |console| console.browse.compare_steps(&ids, &steps)).await
}

#[tauri::command]
pub async fn last_good_run(desk: Shown<'_>, id: ExecutionId) -> Answer<ExecutionId> {
    ask(desk, move |console| console.browse.last_good_run(&id, console.app.display_clock()?)).await
}
