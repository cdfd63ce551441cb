//! Fuzz targets. Each takes any bytes, and panics if Watchdesk breaks a rule on them.

mod masking;
mod querying;
mod receiving;
mod scratch;

pub type Target = fn(&[u8]);

pub fn target(name: &str) -> Option<Target> {
    match name {
        "import" => Some(receiving::import),
        "otlp" => Some(receiving::otlp),
        "mask" => Some(masking::mask),
        "query" => Some(querying::query),
        _ => None,
    }
}
