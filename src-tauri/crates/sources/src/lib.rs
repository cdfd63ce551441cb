//! Readers for each platform and file format. They produce executions in clear and know no SQL.

pub mod a2a;
pub mod budget;
pub mod documents;
pub mod fruxon;
pub mod http;
pub mod json;
pub mod langgraph;
mod limits;
pub mod mapped;
pub mod mcp;
pub mod otlp;
mod own;
pub mod parked;
pub mod registry;
mod rules;
mod run_page;
mod source;
pub mod starting;
pub mod times;
pub mod wexa;

pub use source::{
    Asks, Delivery, Fetched, Listed, Page, Preview, STANDING, Sent, Source, SourceError, Standing, Unread,
};
