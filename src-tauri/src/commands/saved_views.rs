use watchdesk_model::preferences::{SavedView};

use super::{Answer, Shown, ask};

#[tauri::command]
pub async fn saved_views(desk: Shown<'_>) -> Answer<Vec<SavedView>> {
    ask(desk, |console| console.views.saved_views()).await
}

#[tauri::command]
pub async fn save_view(desk: Shown<'_>, view: SavedView, was: Option<String>) -> Answer<()> {
    ask(desk, move |console| console.views.save_view(view, was.as_deref(), console.app.display_clock()?)).await
}

#[tauri::command]
pub async fn remove_view(desk: Shown<'_>, name: String) -> Answer<()> {
    ask(desk, move |console| console.views.remove_view(&name)).await
}
