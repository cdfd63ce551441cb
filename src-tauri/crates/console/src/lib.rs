//! The use cases. Every host (window, command line, listener) calls [`Console`] and nothing below it.
//!
//! Calls block unless they are `async`.

mod app;
mod browse;
mod console;
mod data_dir;
pub mod demo;
mod engine;
mod error;
mod export;
mod import;
mod ingest;
mod keys;
pub mod logging;
mod secrets;
mod sources;
mod sync;
mod upkeep;

pub use app::{system_clock, system_zone};
pub use browse::searches_protected;
pub use console::{Changes, Console, Options};
pub use data_dir::{DataDir, Lock};
pub use engine::Engine;
pub use error::{Error, Result};
pub use export::{ExportFormat, Rendered};
pub use import::Input;
pub use sync::{SyncOutcome, back_off};
pub use watchdesk_sources::otlp::Encoding;
