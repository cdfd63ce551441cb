//! The use cases, in a service for each concern. Every host (window, command line, listener) calls the services of a
//! [`Console`], and nothing below them.
//!
//! Calls block unless they are `async`.

mod access;
mod browse;
mod connect;
mod console;
mod data_dir;
pub mod durable;
mod engine;
mod error;
mod events;
pub mod form;
mod inbox;
mod ingest;
mod inventory;
pub mod logging;
mod maintenance;
mod notes;
mod problems;
mod service;
mod settings;
mod single_instance;
mod starts;
mod sync;
mod tokens;
pub mod view;

pub use access::reveal::REVEAL_SECONDS;
pub use access::{Caller, DEMO_PASSPHRASE, Session, SignIn};
pub use browse::export::{ExportFormat, Exported};
pub use browse::rendering::Rendered;
pub use browse::saved_views::ViewWatch;
pub use browse::{StoredRun, searches_protected};
pub use connect::framework_names;
pub use console::{Console, Options};
pub use data_dir::{DataDir, Lock};
pub use engine::Engine;
pub use error::{Error, Result};
pub use events::Changes;
pub use inbox::notices::{Notice, Notices};
pub use inbox::{Asking, Watch, parked};
pub use ingest::receive::Input;
pub use ingest::relay;
pub use inventory::Scan;
pub use maintenance::restore::{Credentials, Restored};
pub use maintenance::retention::Pruned;
pub use problems::Problems;
pub use problems::notices::ProblemWatch;
pub use service::Service;
pub use settings::app::{system_clock, system_zone};
pub use settings::{config_from_toml, config_to_toml, detectors};
pub use sync::{SyncOutcome, back_off};
pub use tokens::Sender;
pub use watchdesk_formats::otlp::Encoding;
pub use watchdesk_formats::otlp::count_points;
pub use watchdesk_store::Cancel;

// The services, which name each other.
pub(crate) use access::audit::AuditLog;
pub(crate) use access::keys::Keys;
pub(crate) use access::reveal::Reveals;
pub(crate) use access::rights::Rights;
pub(crate) use access::secrets::Secrets;
pub(crate) use access::{Accounts, PermissionCheck};
pub(crate) use browse::Browse;
pub(crate) use browse::export::Exports;
pub(crate) use browse::saved_views::SavedViews;
pub(crate) use connect::Connect;
pub(crate) use events::Events;
pub(crate) use inbox::Inbox;
pub(crate) use ingest::Ingest;
pub(crate) use ingest::relay::Relay;
pub(crate) use inventory::Inventory;
pub(crate) use maintenance::Maintenance;
pub(crate) use maintenance::indexer::Indexer;
pub(crate) use maintenance::remasker::Remasker;
pub(crate) use notes::Notes;
pub(crate) use settings::Settings;
pub(crate) use settings::app::App;
pub(crate) use settings::rules::MaskingRules;
pub(crate) use starts::Starts;
pub(crate) use sync::SourceSync;
pub(crate) use sync::sources::SourceList;
pub(crate) use tokens::Tokens;
