//! The window. It holds no logic: it carries the table of commands, and adds dialogs, the clipboard and the tray.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod clipboard;
mod commands;
mod desk;
mod desktop;
mod events;
mod failure;
mod importing;
mod rescue;
mod saving;
mod server;
mod shown;
mod window;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use tauri_plugin_window_state::StateFlags;
use watchdesk_console::{DataDir, Options};
use watchdesk_model::link::Link;

use crate::desk::Desk;
use crate::desktop::arriving::{self, PendingNavigation};
use crate::server::address::{Origin, Remembered};

// Ingest and large trees make many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A desktop console for people who operate AI agents.
#[derive(Debug, Clone, Parser)]
#[command(name = "watchdesk-desktop", version)]
pub struct Args {
    /// Where the data is kept [default: WATCHDESK_DATA_DIR, then the platform's data folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Where to listen, for HTTP and gRPC; may be repeated [default: 127.0.0.1:4318 and 127.0.0.1:4317]
    #[arg(long, value_name = "ADDR", value_parser = watchdesk_model::address::parse_address)]
    listen: Vec<SocketAddr>,
    /// Show fictional executions, kept in a folder of their own
    #[arg(long)]
    demo: bool,
    /// Open the window on a team's server, now and from now on
    #[arg(long, value_name = "URL", value_parser = Origin::parse, conflicts_with_all = ["demo", "local"])]
    connect: Option<Origin>,
    /// A PEM file of certificates to trust for that server, beside the system's
    #[arg(long, value_name = "FILE", requires = "connect")]
    ca_file: Option<PathBuf>,
    /// Open the window on this computer's own data, now and from now on
    #[arg(long, conflicts_with = "demo")]
    local: bool,
    /// A watchdesk:// link to show
    link: Option<Link>,
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set)
}

/// A window that runs already reads it from there too.
fn remember_choice(args: &Args) -> watchdesk_console::Result<()> {
    if args.connect.is_none() && !args.local {
        return Ok(());
    }
    let dir = DataDir::create(args.data_dir.as_deref(), false)?;
    let server = args.connect.clone().map(|url| Remembered::read(&dir).address(url, args.ca_file.clone()));
    Remembered::choose(&dir, server.as_ref())
}

fn main() -> ExitCode {
    let args = Args::parse();
    if !has_display() {
        eprintln!("watchdesk-desktop: there is no display. `watchdesk serve` and `watchdesk list` work without one.");
        return ExitCode::FAILURE;
    }
    if let Err(error) = remember_choice(&args) {
        eprintln!("watchdesk-desktop: {error}");
        return ExitCode::FAILURE;
    }
    // Any fault here comes up again when the directory is opened, and is shown then.
    let dir = DataDir::create(args.data_dir.as_deref(), args.demo);
    if dir.and_then(|dir| dir.show_running_window(args.link.as_ref())).unwrap_or(false) {
        eprintln!("watchdesk-desktop: another Watchdesk window has this data directory, and is shown instead.");
        return ExitCode::SUCCESS;
    }
    args.link.clone().map(PendingNavigation::Link).into_iter().for_each(arriving::keep);
    let mut context = tauri::generate_context!();
    if let Some(url) = window::development_url() {
        context.config_mut().build.frontend_dist = Some(tauri::utils::config::FrontendDist::Url(url));
    }
    // Not its visibility, or a window that was quit from the tray would start hidden.
    let remembered = StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED;
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_window_state::Builder::new().with_state_flags(remembered).build())
        .invoke_handler(commands::handler());
    let options = Options { data_dir: args.data_dir.clone(), demo: args.demo, keychain: true };
    let outcome = match tauri::async_runtime::block_on(Desk::open(args)) {
        Ok(desk) => app.manage(desk).setup(window::open),
        Err(error) => {
            eprintln!("watchdesk-desktop: {error}");
            app.setup(move |app| window::refuse(app, options, &error))
        }
    }
    .run(context);
    outcome.map_or_else(
        |error| {
            eprintln!("watchdesk-desktop: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
