//! Reads one value of a field.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};
use chrono_tz::{GapInfo, Tz};

use super::{Clock, Comparison, Field, Has, Is, Test, spelling};
use crate::problem::ProblemId;
use crate::{Risk, Status, Timestamp, Visibility, Word, about};

const NO_VISIBILITY: &str = "none";

/// What a field takes, for error messages.
pub fn expected(field: Field) -> String {
    match field {
        Field::Status => format!("one of {}", Status::choices()),
        Field::Risk => format!("one of {}", Risk::choices()),
        Field::Is => Is::choices(),
        Field::Problem => "a problem's id of 16 hex digits".into(),
        Field::Has => format!("one of {}", Has::choices()),
        Field::Visibility => format!("one of {}, {NO_VISIBILITY}", Visibility::choices()),
        Field::Fingerprint => "6 to 32 hex digits".into(),
        Field::Duration | Field::WorkTime | Field::WaitTime => {
            "a time with a unit (ms, s, m, h or d), such as >30s".into()
        }
        Field::Tokens => "a number, such as >=1500 or >=1.5k".into(),
        Field::Cost => "a number, such as <0.5".into(),
        Field::Since | Field::Until => "an age (15m, 2h, 7d), a date (2026-03-10) or a time (2026-03-10T09:30)".into(),
        Field::Error => "text to find".into(),
        Field::Saw => "the kind of a masked value, such as email or person".into(),
        Field::User => "a user's id, or the fingerprint of a masked one".into(),
        Field::Meta => "a key and its value, such as meta.plan:pro".into(),
        Field::Score => "a name and a number or a label, such as score.helpful:<0.5 or score.check:pass".into(),
        _ => "a name".into(),
    }
}

pub fn read(field: Field, text: &str, clock: Clock) -> Option<Test> {
    let measure = |amount: fn(&str) -> Option<f64>| {
        let (comparison, rest) = comparison(text);
        let amount = amount(&rest.trim().to_ascii_lowercase()).filter(|amount| amount.is_finite())?;
        Some(Test::Measure(field, comparison, amount))
    };
    match field {
        Field::Status => Status::parse(text).map(Test::Status).or_else(|| read(Field::Is, text, clock)),
        Field::Is => Is::parse(text).map(|Is::Degraded| Test::Degraded),
        Field::Problem => ProblemId::parse(text).map(Test::Problem),
        Field::Risk => Risk::parse(text).map(Test::Risk),
        Field::Has => Has::parse(text).map(Test::Has),
        Field::Visibility if text.eq_ignore_ascii_case(NO_VISIBILITY) => Some(Test::Visibility(None)),
        Field::Visibility => Visibility::parse(text).map(Some).map(Test::Visibility),
        Field::Fingerprint => ((6..=32).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit()))
            .then(|| Test::Fingerprint(text.to_ascii_lowercase())),
        Field::Duration | Field::WorkTime | Field::WaitTime => {
            measure(|text| milliseconds(text).or_else(|| decimal(text, 0).filter(|n| *n == 0.0)))
        }
        Field::Tokens => measure(count),
        Field::Cost => measure(|text| decimal(text.strip_prefix('$').unwrap_or(text), 0)),
        Field::Since => period(text, clock).map(|(first, _)| Test::Since(first)),
        Field::Until => period(text, clock).map(|(_, last)| Test::Until(last)),
        Field::Error => Some(Test::Error(text.to_owned())),
        _ => Some(Test::Named(field, text.to_owned())),
    }
}

/// Metadata is compared as a number only after a sign, since `007` may be an id.
pub fn read_keyed(field: Field, key: &str, text: &str) -> Option<Test> {
    let (comparison, rest) = comparison(text);
    let is_score = field == Field::Score;
    match about::number(rest) {
        Some(number) if is_score || rest != text => Some(Test::KeyedMeasure(field, key.to_owned(), comparison, number)),
        // This is how a value such as `<18` is named.
        None if comparison == Comparison::Equal && !rest.is_empty() => {
            Some(Test::Keyed(field, key.to_owned(), rest.to_owned()))
        }
        None if is_score && rest != text => None,
        _ => Some(Test::Keyed(field, key.to_owned(), text.to_owned())),
    }
}

/// What a value that cannot be read was probably meant to be.
pub fn suggestion(field: Field, text: &str, clock: Clock) -> Option<String> {
    fn word<W: Word>(text: &str) -> Option<String> {
        spelling::value::<W>(text).map(|word| word.as_str().to_owned())
    }
    let with_unit = |unit| Some(format!("{text}{unit}")).filter(|guess| read(field, guess, clock).is_some());
    match field {
        Field::Status => word::<Status>(text),
        Field::Risk => word::<Risk>(text),
        Field::Has => word::<Has>(text),
        Field::Is => word::<Is>(text),
        Field::Visibility => word::<Visibility>(text),
        Field::Duration | Field::WorkTime | Field::WaitTime => with_unit('s'),
        Field::Since | Field::Until if text.len() <= 3 => with_unit('d'),
        _ => None,
    }
}

fn comparison(text: &str) -> (Comparison, &str) {
    use Comparison::{AtLeast, AtMost, Equal, Greater, Less};
    let signs = [("<=", AtMost), (">=", AtLeast), ("<", Less), (">", Greater), ("=", Equal)];
    signs.into_iter().find_map(|(sign, meaning)| Some((meaning, text.strip_prefix(sign)?))).unwrap_or((Equal, text))
}

fn in_decimal(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

/// Scaled as text, so that `1.1k` is exactly 1100.
fn decimal(text: &str, exponent: u8) -> Option<f64> {
    text.chars().all(in_decimal).then(|| format!("{text}e{exponent}").parse().ok())?
}

fn count(text: &str) -> Option<f64> {
    let units = [("k", 3), ("m", 6), ("", 0)];
    units.into_iter().find_map(|(unit, exponent)| decimal(text.strip_suffix(unit)?, exponent))
}

/// Amounts with their units, such as `250ms` or `1m30s`.
fn milliseconds(mut text: &str) -> Option<f64> {
    let mut total = None;
    while !text.is_empty() {
        let (amount, rest) = text.split_at(text.find(|c| !in_decimal(c))?);
        let (unit, rest) = rest.split_at(rest.find(in_decimal).unwrap_or(rest.len()));
        let each = match unit {
            "ms" => 1.0,
            "s" => 1e3,
            "m" | "min" => 60e3,
            "h" => 3_600e3,
            "d" => 86_400e3,
            "w" => 604_800e3,
            _ => return None,
        };
        *total.get_or_insert(0.0) += (decimal(amount, 3)? * each).round() / 1e3;
        text = rest;
    }
    total
}

/// An age with its unit, such as `90d`.
pub fn age(text: &str) -> Option<TimeDelta> {
    TimeDelta::try_milliseconds(milliseconds(&text.to_ascii_lowercase())? as i64)
}

/// The first and the last moment that a value names.
fn period(text: &str, Clock { now, zone }: Clock) -> Option<(Timestamp, Timestamp)> {
    let text = text.trim().to_ascii_lowercase();
    let today = now.utc().with_timezone(&zone).date_naive();
    let day = match text.as_str() {
        "today" => Some(today),
        "yesterday" => today.pred_opt(),
        date => NaiveDate::parse_from_str(date, "%Y-%m-%d").ok().filter(|_| has_full_year(date)),
    };
    if let Some(day) = day {
        let start = |day: NaiveDate| local(day.and_time(NaiveTime::MIN), zone).map(|(first, _)| first);
        return Some((start(day)?, start(day.succ_opt()?)?.plus(TimeDelta::microseconds(-1))));
    }
    if let Some(age) = milliseconds(&text) {
        let then = now.plus(-TimeDelta::microseconds((age * 1e3) as i64));
        return Some((then, then));
    }
    let text = has_full_year(&text).then(|| text.replacen(' ', "t", 1).replacen('z', "+00:00", 1))?;
    ["%Y-%m-%dt%H:%M:%S%.f", "%Y-%m-%dt%H:%M"].into_iter().find_map(|form| {
        match DateTime::parse_from_str(&text, &format!("{form}%#z")) {
            Ok(time) => Some((time.into(), time.into())),
            Err(_) => local(NaiveDateTime::parse_from_str(&text, form).ok()?, zone),
        }
    })
}

/// `10-03-26` is not a day in the year 10.
fn has_full_year(date: &str) -> bool {
    date.find(|c: char| !c.is_ascii_digit()) == Some(4)
}

/// The first and the last moment at which the zone's clocks show `time`, or the moment at which they skip it.
fn local(time: NaiveDateTime, zone: Tz) -> Option<(Timestamp, Timestamp)> {
    let shown = zone.from_local_datetime(&time);
    let first = shown.earliest().or_else(|| GapInfo::new(&time, &zone)?.end)?;
    Some((first.into(), shown.latest().unwrap_or(first).into()))
}
