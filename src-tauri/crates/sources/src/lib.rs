//! Readers for each platform and file format. They produce executions in clear and know no SQL.

pub mod documents;
pub mod http;
pub mod langgraph;
pub mod json;
pub mod otlp;
mod own;
mod rules;
pub mod times;
pub mod registry;
mod source;

pub use source::{Listed, Page, Source, SourceError};
