//! A number with its noun.

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn bytes(size: u64) -> String {
    match size {
        0..999_500 => format!("{:.0} kB", size as f64 / 1e3),
        999_500..999_950_000 => format!("{:.1} MB", size as f64 / 1e6),
        _ => format!("{:.1} GB", size as f64 / 1e9),
    }
}
