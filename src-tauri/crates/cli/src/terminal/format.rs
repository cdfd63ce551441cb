//! Values as people read them. An unknown value is a dash, never a zero.

use chrono_tz::Tz;
use comfy_table::Color;
use watchdesk_model::{Status, Summary, Timestamp};
pub use watchdesk_model::{bytes, counted};

use super::Cell;

pub const UNKNOWN: &str = "-";

pub fn time(time: Timestamp, zone: Tz) -> String {
    time.utc().with_timezone(&zone).format("%Y-%m-%d %H:%M:%S").to_string()
}

/// With `[#3f9a12]` for `[masked:person:3f9a12]`.
pub fn short_labels(text: &str) -> String {
    const START: &str = "[masked:";
    let mut stretches = text.split(START);
    let first = stretches.next().unwrap_or_default().to_owned();
    stretches.fold(first, |short, stretch| match stretch.split_once(':') {
        Some((kind, rest)) if !kind.contains(']') => short + "[#" + rest,
        _ => short + START + stretch,
    })
}

pub fn duration(millis: u64) -> String {
    let seconds = millis / 1000;
    match seconds {
        0 => format!("{millis}ms"),
        1..60 => format!("{seconds}.{}s", millis % 1000 / 100),
        60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d{:02}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

/// The cached, cache-written and thinking tokens, as far as there are any.
pub fn token_parts(counts: [Option<u64>; 3]) -> Option<String> {
    let parts = counts.into_iter().zip(["cached", "cache write", "thinking"]);
    let parts = parts.filter_map(|(count, word)| Some(format!("{} {word}", count.filter(|count| *count > 0)?)));
    parts.reduce(|all, next| format!("{all}, {next}"))
}

/// Follows a figure that leaves out some calls or runs.
pub const PARTIAL: &str = "+";

pub fn figure(figure: impl std::fmt::Display, partial: bool) -> String {
    format!("{figure}{}", if partial { PARTIAL } else { "" })
}

/// For where there is room for the word.
pub fn saying_partial(figure: String, partial: bool) -> String {
    if partial { figure + " (partial)" } else { figure }
}

/// One from the price table is marked, and so is a partial one.
pub fn cost(cost: f64, estimated: bool, partial: bool) -> String {
    let mark = if estimated { "≈" } else { "" };
    let amount = if cost > 0.0 && cost < 0.0001 { format!("{mark}<0.0001") } else { format!("{mark}{cost:.4}") };
    figure(amount, partial)
}

/// A run's status, or that it is degraded.
pub fn outcome(row: &Summary) -> Cell {
    if row.degraded { Cell::from("degraded".to_owned()).coloured(Some(Color::DarkYellow)) } else { status(row.status) }
}

pub fn status(status: Status) -> Cell {
    let colour = match status {
        Status::Failed => Some(Color::DarkRed),
        Status::Completed => Some(Color::DarkGreen),
        Status::Running => Some(Color::DarkBlue),
        _ => status.is_parked().then_some(Color::DarkYellow),
    };
    Cell::from(status.to_string()).coloured(colour)
}
