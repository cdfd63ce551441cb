//! Readers for each platform and file format. They produce executions in clear and know no SQL.

pub mod documents;
pub mod otlp;
