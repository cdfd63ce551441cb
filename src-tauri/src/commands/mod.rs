//! What the web view may ask for. It is untrusted, so every right is checked below this layer.

mod access;
mod analysis;
mod app;
mod audit;
mod autostart;
mod browse;
mod cancelling;
mod conversations;
mod files;
mod gate;
mod inbox;
mod links;
mod privacy;
mod saved_views;
mod sources;
mod start;

use std::sync::Arc;

use tauri::State;
use tauri::ipc::Invoke;
use watchdesk_console::{Console, Service, Session, SignedIn};
use watchdesk_console::view::{Failure};

use crate::desk::Desk;

type Answer<T> = Result<T, Failure>;
type Shown<'a> = State<'a, Desk>;

/// Calls the console that is on screen, off the async threads.
async fn ask<T: Send + 'static>(
    desk: Shown<'_>,
    work: impl FnOnce(&Console) -> watchdesk_console::Result<T> + Send + 'static,
) -> Answer<T> {
    Ok(desk.console().blocking(work).await?)
}

/// [`ask`], in the name of whoever is signed in.
async fn ask_as<T: Send + 'static>(
    desk: Shown<'_>,
    work: impl FnOnce(&Console, Option<&SignedIn>) -> watchdesk_console::Result<T> + Send + 'static,
) -> Answer<T> {
    ask_in(desk, |console, session| work(console, console.access.signed_in(session)?.as_deref())).await
}

/// [`ask`], for what reads or changes the window's session.
async fn ask_in<T: Send + 'static>(
    desk: Shown<'_>,
    work: impl FnOnce(&Console, &Session) -> watchdesk_console::Result<T> + Send + 'static,
) -> Answer<T> {
    let session = desk.session.clone();
    ask(desk, move |console| work(console, &session)).await
}

/// The console that is on screen and whoever is signed in there, for a use case that is async.
async fn caller(desk: &Shown<'_>) -> Answer<(Console, Option<Arc<SignedIn>>)> {
    let (console, session) = (desk.console(), desk.session.clone());
    let by = console.blocking(move |console| console.access.signed_in(&session)).await?;
    Ok((console, by))
}

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        access::sign_in,
        access::lock,
        access::touch,
        access::set_up,
        access::recover,
        access::new_recovery_code,
        access::confirm_recovery_code,
        access::add_user,
        access::set_role,
        access::remove_user,
        access::reset_passphrase,
        access::change_passphrase,
        analysis::overview,
        analysis::compare,
        analysis::compare_steps,
        analysis::last_good_run,
        app::app_state,
        app::set_preferences,
        app::set_demo,
        app::listen_on,
        app::import_files,
        app::copy_text,
        app::open_link,
        audit::audit,
        audit::verify_audit,
        browse::list_executions,
        browse::summaries,
        browse::counts,
        cancelling::cancel_query,
        browse::edit_query,
        browse::complete_query,
        browse::execution,
        browse::trace_rows,
        browse::trace_find,
        browse::step,
        browse::raw_json,
        browse::lineage,
        saved_views::saved_views,
        saved_views::save_view,
        saved_views::remove_view,
        links::request_link,
        links::follow_link,
        links::take_destination,
        autostart::starts_at_login,
        autostart::start_at_login,
        conversations::conversing_agents,
        conversations::conversations,
        conversations::conversation,
        conversations::conversation_executions,
        conversations::transcript,
        files::export_list,
        files::export_execution,
        files::export_audit,
        files::save_output,
        files::back_up,
        gate::deny_all_calls,
        gate::gate_servers,
        gate::rule_warnings,
        gate::allow_read_only,
        gate::always_allow,
        gate::mcp_snippet,
        inbox::inbox,
        inbox::inbox_history,
        inbox::requests_of,
        inbox::request,
        inbox::request_form,
        inbox::review,
        inbox::decide,
        inbox::refuse_all,
        inbox::resolve_unknown,
        inbox::dismiss,
        inbox::cancel_run,
        privacy::reveal,
        privacy::hide_revealed,
        privacy::copy_revealed,
        privacy::find_by_value,
        privacy::erase,
        privacy::detectors,
        privacy::config,
        privacy::apply_config,
        privacy::try_rules,
        privacy::mask_stored,
        sources::source_kinds,
        sources::sources,
        sources::save_source,
        sources::test_source,
        sources::preview_source,
        sources::pause_source,
        sources::remove_source,
        sources::sync_source,
        sources::load_older,
        sources::track,
        start::agents,
        start::start_run,
        start::starts,
        start::start,
        start::give_up_start,
        start::next_start,
    ]
}
