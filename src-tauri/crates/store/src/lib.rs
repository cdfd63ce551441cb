//! The SQLite cache: migrations, writes, queries and search. All SQL lives in this crate.

mod accounts;
mod audit;
mod columns;
mod conversations;
mod database;
mod erasing;
mod error;
mod executions;
mod filter;
mod lineage;
mod lists;
mod merge;
mod meta;
mod parts;
mod reading;
mod request_writes;
mod requests;
mod schema;
mod sealed;
mod search;
mod sources;
mod steps;

pub use accounts::{AccountRecord, Recovery};
pub use audit::{AuditQuery, Deed};
pub use database::{Reader, Store, Writer};
pub use error::{Error, Result};
pub use executions::Stored;
pub use merge::{Arrival, Merge};
pub use meta::KeyRecord;
pub use reading::Run;
pub use request_writes::NewRequest;
pub use requests::{Asker, Request};
pub use schema::Schema;
pub use sealed::Sealed;
pub use sources::{SourceRecord, SyncState, Unfinished};
