//! Matches over time, in buckets that start on round times of the display zone.

use chrono::{Datelike, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};
use chrono_tz::Tz;
use watchdesk_model::Timestamp;
use watchdesk_model::query::{Clock, Query};

use crate::view::{Bucket, StatusCount};
use watchdesk_store::{Tick, Timeline};

const MOST_BUCKETS: i64 = 72;
const DAY: i64 = 24 * 60;
/// In minutes.
const WIDTHS: [i64; 11] = [1, 5, 15, 30, 60, 3 * 60, 6 * 60, 12 * 60, DAY, 2 * DAY, 7 * DAY];
/// A single run should be a bar and not a wall.
const SHORTEST_RANGE: TimeDelta = TimeDelta::minutes(30);

pub fn histogram(timeline: &Timeline, query: &Query, clock: Clock) -> Vec<Bucket> {
    let Some((oldest, newest)) = timeline.period() else { return Vec::new() };
    let (since, until) = query.period();
    let last = until.or(since.map(|_| clock.now)).map_or(newest, |end| end.min(clock.now).max(newest));
    let first = since.unwrap_or(oldest.min(last.plus(-SHORTEST_RANGE)));

    let minutes = last.micros_since(first) / 60_000_000 + 1;
    let fitting = WIDTHS.into_iter().find(|width| minutes <= width * MOST_BUCKETS);
    let width = fitting.unwrap_or((minutes / MOST_BUCKETS / (7 * DAY) + 1) * 7 * DAY);
    let edges = edges(first, last, width, clock.zone);
    let mut buckets: Vec<_> =
        edges.windows(2).map(|pair| Bucket { start: pair[0], end: pair[1], counts: Vec::new(), degraded: 0 }).collect();

    // Every zone's offset is a multiple of a quarter of an hour, so rounding moves no match over an edge.
    for &Tick { at, status, degraded: is_degraded, count } in &timeline.ticks {
        let index = buckets.partition_point(|bucket| bucket.end <= at);
        let Some(Bucket { counts, degraded, .. }) = buckets.get_mut(index) else { continue };
        *degraded += count * u64::from(is_degraded);
        match counts.binary_search_by_key(&status, |one| one.status) {
            Ok(found) => counts[found].count += count,
            Err(place) => counts.insert(place, StatusCount { status, count }),
        }
    }
    buckets
}

/// From at or before `first` to after `last`, stepping on the wall clock so that days start at midnight all year.
fn edges(first: Timestamp, last: Timestamp, minutes: i64, zone: Tz) -> Vec<Timestamp> {
    let day = first.utc().with_timezone(&zone).date_naive();
    let into_week = if minutes >= 7 * DAY { day.weekday().num_days_from_monday() } else { 0 };
    let origin = day.and_time(NaiveTime::MIN) - TimeDelta::days(i64::from(into_week)) - TimeDelta::minutes(minutes);
    let step = |local: &NaiveDateTime| local.checked_add_signed(TimeDelta::minutes(minutes));
    let mut edges = Vec::new();
    for local in std::iter::successors(Some(origin), step) {
        // A time that the clocks skip has no edge.
        let Some(edge) = zone.from_local_datetime(&local).earliest().map(Timestamp::from) else { continue };
        if edge <= first {
            edges.clear();
        }
        edges.push(edge);
        if edge > last || edge == Timestamp::from_micros(i64::MAX) {
            break;
        }
    }
    edges
}
