//! The published limits on input.

/// One request body or one document, after inflating.
pub const DOCUMENT_BYTES: usize = 64 * 1024 * 1024;
/// Arrays and objects inside each other.
pub const JSON_DEPTH: usize = 128;
/// Requests that agents have parked and that are not settled.
pub const OPEN_REQUESTS: u64 = 10_000;
/// What each source may have open past [`OPEN_REQUESTS`], so that one sender cannot shut the others out.
pub const RESERVED_REQUESTS: u64 = 100;
/// Steps in one execution.
pub const STEPS: usize = 1_000_000;
/// Events and links of one span.
pub const SPAN_EVENTS: usize = 500_000;
/// For each of [`masked_values_for`]: the places to mask, and the pieces of streamed text, in one turn of an execution.
pub const PLACES_PER_VALUE: usize = 3;
/// The [weight](crate::weight) of what is masked and committed at once. A heavier document takes several turns.
pub const TURN_WEIGHT: usize = 16 << 20;
pub const BASE_WEIGHT: usize = 32 << 20;
/// Spans and tool schemas in compact JSON weigh about 17 times their length.
pub const WEIGHT_PER_BYTE: usize = 20;

/// The most that this much input may weigh, where it has to be parsed at once.
pub fn weight_for(bytes: usize) -> usize {
    bytes.saturating_mul(WEIGHT_PER_BYTE).saturating_add(BASE_WEIGHT)
}

/// The different values to mask in an execution that came in this much input: a table may have one in each row.
/// Each takes about 3 KB.
pub fn masked_values_for(bytes: usize) -> usize {
    (bytes / 50).clamp(100_000, 500_000)
}
