//! Other tools' ids as OpenTelemetry's. One that began as OpenTelemetry's gets its bytes back, so that a trace is one
//! execution whichever way it came. Any other gives the same bytes each time.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

pub fn trace(text: &str) -> Vec<u8> {
    // MLflow writes `tr-ID`, or `trace:/LOCATION/ID`.
    let located = text.strip_prefix("trace:/").and_then(|rest| rest.rsplit('/').next()).unwrap_or(text);
    decoded(located.strip_prefix("tr-").unwrap_or(located), 16).unwrap_or_else(|| hashed(text, 16))
}

/// Empty if there is none, which some tools write as zeros.
pub fn span(text: &str) -> Vec<u8> {
    let id = decoded(text, 8).unwrap_or_else(|| hashed(text, 8));
    if id.iter().all(|byte| *byte == 0) { Vec::new() } else { id }
}

/// Hex, a UUID or base64. Jaeger and Zipkin leave out leading zeros, and half of a 64-bit trace id is zeros.
fn decoded(text: &str, length: usize) -> Option<Vec<u8>> {
    let text = text.trim();
    let is_uuid = text.len() == 36 && text.matches('-').count() == 4;
    let digits = if is_uuid { text.replace('-', "") } else { text.strip_prefix("0x").unwrap_or(text).to_owned() };
    let from_base64 = || {
        let bytes = BASE64_STANDARD.decode(text).ok().filter(|bytes| text.ends_with('=') && bytes.len() % 8 == 0)?;
        Some([vec![0; length.checked_sub(bytes.len())?], bytes].concat())
    };
    let from_hex = hex::decode(format!("{digits:0>width$}", width = length * 2)).ok();
    from_hex.filter(|bytes| bytes.len() == length).or_else(from_base64)
}

pub fn hashed(text: &str, length: usize) -> Vec<u8> {
    Sha256::digest(text)[..length].to_vec()
}
