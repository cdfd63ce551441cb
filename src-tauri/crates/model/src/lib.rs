//! Executions, steps and queries: types and pure functions, with no I/O.

pub mod audit;
pub mod cause;
pub mod config;
pub mod difference;
mod execution;
pub mod fields;
pub mod form;
mod id;
pub mod limits;
pub mod lineage;
pub mod link;
pub mod marked;
pub mod messages;
mod path;
pub mod policy;
pub mod query;
pub mod request;
pub mod search;
pub mod spend;
mod step;
pub mod summary;
mod time;
pub mod trace;
pub mod tree;
pub mod view;
pub mod waiting;
mod words;

pub use execution::{Annotation, Classification, Diagnostic, Execution, FORMAT, Protected};
pub use id::ExecutionId;
pub use path::{PathPattern, Segment, pointer};
pub use step::{Outline, SpanFacts, Step};
pub use summary::Summary;
pub use time::{TimeError, Timestamp};
pub use words::{Class, IdKind, Level, Risk, Role, Status, StepKind, Treatment, Visibility, Word};
