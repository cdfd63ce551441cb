//! A module for each platform. They produce executions in clear and know no SQL.

pub mod a2a;
pub mod budget;
pub mod files;
pub mod fruxon;
pub mod http;
pub mod langgraph;
mod limits;
pub mod mapped;
pub mod mcp;
pub mod registry;
mod run_page;
mod source;
pub mod starting;
pub mod wexa;

pub use source::{
    Asks, Delivery, Fetched, Listed, NO_RUN, Page, Preview, Sent, Source, SourceError, SourceRequests, Unread,
};
