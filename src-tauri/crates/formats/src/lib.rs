//! From bytes to executions in clear: OTLP, other tools' files, the own format, and the requests that agents park.
//! It makes no calls.

pub mod dense;
pub mod documents;
pub mod json;
pub mod otlp;
pub mod own;
pub mod packed;
pub mod parked;
pub mod rules;
pub mod saved;
pub mod text;
pub mod times;
pub mod usage;
