//! The use cases. Every host (window, command line, listener) calls [`Console`] and nothing below it.
//!
//! Calls block unless they are `async`.

mod access;
mod alarm;
mod app;
mod artefact;
mod audit;
mod backup;
mod browse;
mod config;
mod console;
mod data_dir;
pub mod demo;
mod engine;
mod erase;
mod error;
mod export;
mod import;
mod inbox;
mod ingest;
mod joining;
mod keys;
pub mod logging;
mod notices;
pub mod parked;
mod policy;
mod preview;
pub mod relay;
mod restore;
mod retention;
mod reveal;
mod rows;
mod secrets;
mod sources;
mod start;
mod summons;
mod sync;
mod upkeep;

pub use access::SignedIn;
pub use app::{system_clock, system_zone};
pub use browse::{StoredRun, searches_protected};
pub use config::{config_from_toml, config_to_toml, detectors};
pub use console::{Changes, Console, Options};
pub use data_dir::{DataDir, Lock};
pub use engine::Engine;
pub use error::{Error, Result};
pub use export::{ExportFormat, Rendered};
pub use import::Input;
pub use notices::{Notice, Notices, waiting_count};
pub use restore::Restored;
pub use retention::Pruned;
pub use reveal::REVEAL_SECONDS;
pub use sync::{SyncOutcome, back_off};
pub use watchdesk_sources::otlp::Encoding;
pub use watchdesk_store::Cancel;
