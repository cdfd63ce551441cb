//! A module for each platform. They produce executions in clear and know no SQL.

pub mod a2a;
pub mod budget;
mod connected;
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

pub use connected::{Source, Traits};
pub use http::Failed;
pub use source::{
    Asks, Cancel, Decide, Delivery, Fetch, Fetched, Listed, NO_RUN, Page, Preview, PreviewMapping, Resume, SourceError,
    SourceRequests, Start, Unread,
};
