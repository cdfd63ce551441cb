//! The use cases, in a service for each concern. Every host (window, command line, listener) calls the services of a
//! [`Console`], and nothing below them.
//!
//! Calls block unless they are `async`.

mod access;
mod browse;
mod console;
mod data_dir;
mod engine;
mod error;
mod events;
pub mod form;
mod inbox;
mod ingest;
mod inventory;
pub mod logging;
mod maintenance;
mod service;
mod settings;
mod single_instance;
mod starts;
mod sync;
pub mod view;

pub use access::reveal::REVEAL_SECONDS;
pub use access::{Caller, DEMO_PASSPHRASE, Session};
pub use browse::export::{ExportFormat, Rendered};
pub use browse::saved_views::ViewWatch;
pub use browse::{StoredRun, searches_protected};
pub use console::{Console, Options};
pub use data_dir::{DataDir, Lock};
pub use engine::Engine;
pub use error::{Error, Result};
pub use events::Changes;
pub use inbox::notices::{Notice, Notices, waiting_count};
pub use inbox::parked;
pub use ingest::import::Input;
pub use ingest::relay;
pub use inventory::Scan;
pub use maintenance::restore::{Credentials, Restored};
pub use maintenance::retention::Pruned;
pub use service::Service;
pub use settings::app::{system_clock, system_zone};
pub use settings::{config_from_toml, config_to_toml, detectors};
pub use sync::{SyncOutcome, back_off};
pub use watchdesk_formats::otlp::Encoding;
pub use watchdesk_store::Cancel;
