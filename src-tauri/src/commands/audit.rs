use watchdesk_model::audit::{AuditFilter, AuditPage, Verification};

use super::{Answer, Shown, ask};

#[tauri::command]
pub async fn audit(desk: Shown<'_>, filter: AuditFilter, before: Option<u64>, limit: u32) -> Answer<AuditPage> {
    ask(desk, move |console| console.audit.audit_page(&filter, console.app.display_clock()?, before, limit)).await
}

#[tauri::command]
pub async fn verify_audit(desk: Shown<'_>) -> Answer<Verification> {
    ask(desk, |console| console.audit.verify_audit(None)).await
}
