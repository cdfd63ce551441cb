//! Times as people and programs write them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta};
use serde_json::Value;
use watchdesk_model::Timestamp;

use crate::json;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadTime {
    #[error("could have its day or its month first; write it as year-month-day")]
    Ambiguous,
    #[error("must be a time such as 2026-03-10T09:00:00Z, or Unix seconds or milliseconds")]
    Unreadable,
}

const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
    "%A %B %d %Y",
];
const EITHER_ORDER: [[&str; 2]; 2] = [["%d/%m/%Y", "%m/%d/%Y"], ["%d-%m-%Y", "%m-%d-%Y"]];
const CLOCKS: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S%.f", "%H%M"];

/// Reads a string or a number. A time without a zone is in UTC.
pub fn read(value: &Value) -> Result<Timestamp, BadTime> {
    let text = json::digits(value).ok_or(BadTime::Unreadable)?;
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    let compact_date = matches!(text.len(), 8 | 14) && compact(text).is_some();
    if !compact_date && json::number(value).is_some() {
        return unix(text).ok_or(BadTime::Unreadable);
    }
    written(text).or_else(|bad| DateTime::parse_from_rfc2822(text).map(Timestamp::from).map_err(|_| bad))
}

/// The unit is the coarsest that gives a year before 5138.
fn unix(text: &str) -> Option<Timestamp> {
    let plain = if text.contains(['e', 'E']) { text.parse::<f64>().ok()?.to_string() } else { text.to_owned() };
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let whole = i128::from(whole.parse::<i64>().ok()?);
    let millionths: i128 = format!("{fraction:0<6}").get(..6)?.parse().ok()?;
    let per_second = [1, 1_000, 1_000_000, 1_000_000_000].into_iter().find(|n| whole.abs() < 100_000_000_000 * n)?;
    let sign = if plain.starts_with('-') { -1 } else { 1 };
    i64::try_from((whole * 1_000_000 + sign * millionths) / per_second).ok().map(Timestamp::from_micros)
}

fn written(text: &str) -> Result<Timestamp, BadTime> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (date, rest) = date(&text)?;
    let rest = rest.trim_start_matches([',', ' ', 'T', 't', '_']).trim_start_matches("at ").replace(',', ".");
    let clock = CLOCKS.iter().find_map(|format| NaiveTime::parse_and_remainder(&rest, format).ok());
    let (clock, zone) = clock.or_else(|| rest.is_empty().then_some((NaiveTime::MIN, ""))).ok_or(BadTime::Unreadable)?;
    let offset = offset(zone).ok_or(BadTime::Unreadable)?;
    Ok(Timestamp::from(date.and_time(clock).and_utc()).plus(-offset))
}

fn date(text: &str) -> Result<(NaiveDate, &str), BadTime> {
    let by = |format: &str| NaiveDate::parse_and_remainder(text, format).ok().filter(|(date, _)| date.year() >= 1000);
    for formats in EITHER_ORDER {
        match formats.map(by) {
            [Some(one), Some(other)] if one != other => return Err(BadTime::Ambiguous),
            [Some(only), _] | [_, Some(only)] => return Ok(only),
            [None, None] => {}
        }
    }
    DATES.iter().find_map(|format| by(format)).or_else(|| compact(text)).ok_or(BadTime::Unreadable)
}

/// `20260310`, which as Unix seconds would be a day in 1970.
fn compact(text: &str) -> Option<(NaiveDate, &str)> {
    let (date, rest) = text.split_at_checked(8)?;
    NaiveDate::parse_from_str(date, "%Y%m%d").ok().filter(|date| (1970..2200).contains(&date.year())).zip(Some(rest))
}

/// `Z`, `UTC`, `+01`, `+0100` or `GMT+01:00`. A zone's name counts only as a remark after an offset.
fn offset(zone: &str) -> Option<TimeDelta> {
    let zone = zone.trim().to_ascii_uppercase();
    let zone = ["UTC", "GMT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(&zone).trim_start();
    if zone.is_empty() || zone == "[UTC]" {
        return Some(TimeDelta::zero());
    }
    let (sign, rest) =
        zone.strip_prefix('+').map(|rest| (1, rest)).or(zone.strip_prefix('-').map(|rest| (-1, rest)))?;
    let digits = rest.split([' ', '[']).next()?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() > 2 => digits.split_at_checked(digits.len() - 2)?,
        None => (digits, "0"),
    };
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    (hours < 24 && minutes < 60).then(|| TimeDelta::minutes(sign * (i64::from(hours) * 60 + i64::from(minutes))))
}
