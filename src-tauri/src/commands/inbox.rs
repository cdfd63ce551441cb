use watchdesk_model::ExecutionId;
use watchdesk_model::request::{RequestRow, RequestId};
use watchdesk_console::view::{Draft, Form, RequestView, Resolution, Review, Seen};

use super::{Answer, Shown, ask, ask_as, caller};

#[tauri::command]
pub async fn inbox(desk: Shown<'_>) -> Answer<Vec<RequestRow>> {
    ask(desk, |console| console.inbox.inbox(false)).await
}

#[tauri::command]
pub async fn inbox_history(desk: Shown<'_>, before: Option<RequestId>, limit: u32) -> Answer<Vec<RequestRow>> {
    ask(desk, move |console| console.inbox.inbox_history(before, limit)).await
}

#[tauri::command]
pub async fn requests_of(desk: Shown<'_>, id: ExecutionId) -> Answer<Vec<RequestRow>> {
    ask(desk, move |console| console.inbox.requests_of(&id)).await
}

#[tauri::command]
pub async fn request(desk: Shown<'_>, id: RequestId) -> Answer<RequestView> {
    ask(desk, move |console| console.inbox.request(&id)).await
}

#[tauri::command]
pub async fn request_form(desk: Shown<'_>, id: RequestId, call: Option<usize>) -> Answer<Option<Form>> {
    ask(desk, move |console| console.inbox.request_form(&id, call)).await
}

#[tauri::command]
pub async fn review(desk: Shown<'_>, id: RequestId, draft: Draft) -> Answer<Review> {
    ask(desk, move |console| console.inbox.review(&id, &draft)).await
}

#[tauri::command]
pub async fn decide(desk: Shown<'_>, seen: Seen, draft: Draft, confirmed: bool) -> Answer<RequestRow> {
    let (console, by) = caller(&desk).await?;
    Ok(console.inbox.decide(by, seen, draft, confirmed).await?)
}

#[tauri::command]
pub async fn refuse_all(desk: Shown<'_>, seen: Vec<Seen>, reason: String) -> Answer<u32> {
    let (console, by) = caller(&desk).await?;
    Ok(console.inbox.refuse_all(by, seen, reason).await?)
}

#[tauri::command]
pub async fn resolve_unknown(desk: Shown<'_>, id: RequestId, resolution: Resolution) -> Answer<RequestRow> {
    let (console, by) = caller(&desk).await?;
    Ok(console.inbox.resolve_unknown(by, &id, resolution).await?)
}

#[tauri::command]
pub async fn dismiss(desk: Shown<'_>, id: RequestId) -> Answer<()> {
    ask_as(desk, move |console, by| console.inbox.dismiss(by, &id)).await
}

#[tauri::command]
pub async fn cancel_run(desk: Shown<'_>, id: ExecutionId) -> Answer<()> {
    let (console, by) = caller(&desk).await?;
    Ok(console.inbox.cancel_run(by, &id).await?)
}
