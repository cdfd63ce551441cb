//! The published limits on input.

/// One request body or one document, after inflating.
pub const DOCUMENT_BYTES: usize = 64 * 1024 * 1024;
/// Arrays and objects inside each other.
pub const JSON_DEPTH: usize = 128;
/// Requests that agents have parked and that are not settled.
pub const OPEN_REQUESTS: u64 = 10_000;
/// Steps in one execution.
pub const STEPS: usize = 1_000_000;
