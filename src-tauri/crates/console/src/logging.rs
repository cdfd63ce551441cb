//! Logs go to a file that rotates daily. They hold counts, names of sources and causes, and never a payload.

use tracing::Level;
use tracing_appender::rolling::{Builder, Rotation};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::DataDir;

const DAYS_KEPT: usize = 7;

/// Starts logging for this process. Without a writable folder, Watchdesk works on without a log.
pub fn start(dir: &DataDir) {
    let builder = Builder::new().rotation(Rotation::DAILY).filename_prefix("watchdesk").filename_suffix("log");
    let Some(file) = dir.folder("logs").ok().and_then(|logs| builder.max_log_files(DAYS_KEPT).build(logs).ok()) else {
        return;
    };
    // Libraries log addresses, headers and bodies, so only Watchdesk's own lines are kept.
    let own_lines = Targets::new().with_target("watchdesk", Level::INFO);
    let _ = tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(file))
        .with(own_lines)
        .try_init();
    std::panic::set_hook(Box::new(|panic| {
        // A panic's message can quote the text that was being read.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        tracing::error!(place, "a fault in Watchdesk stopped a task");
        eprintln!("watchdesk: an internal fault at {place} stopped a task");
    }));
}
