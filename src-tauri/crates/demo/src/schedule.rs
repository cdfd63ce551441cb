//! Which runs happen when. Everything follows from the calendar, so every launch tells the same history.

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, TimeZone, Weekday};
use chrono_tz::Tz;
use fastrand::Rng;
use watchdesk_model::{Execution, Status, Timestamp};

use super::agents::{catalogue, freight, helpdesk, invoices, operations, refunds, research, trade};
use super::moment::{cut_short, stretch};
use super::run::{Run, Setting, Story};

pub const DAYS: i32 = 30;

/// How busy each hour of the day is.
const RHYTHM: [u32; 24] = [1, 1, 1, 1, 1, 1, 2, 4, 7, 10, 11, 10, 7, 8, 10, 10, 9, 7, 5, 5, 4, 3, 2, 1];
/// How often each story is told.
const MIX: [(Story, u32); 7] = [
    (helpdesk::chat, 30),
    (refunds::refund, 17),
    (operations::parcel, 19),
    (invoices::settle, 14),
    (operations::triage, 8),
    (research::brief, 8),
    (catalogue::translate, 4),
];
const HIT_BY_OUTAGE: [Story; 5] =
    [refunds::refund, helpdesk::chat, refunds::refund, invoices::settle, operations::triage];

const SHIFT_SECONDS: i64 = 4 * 3600;
const SLOT_SECONDS: i64 = 70;
/// A live run lasts for up to this many slots, so about as many are under way at once.
const LIVE_SLOTS: i64 = 3;

/// Runs that are made together, from one seed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Batch {
    /// Runs that stay open through a few hours: parked, asleep, queued or just long.
    Shift(i64),
    /// One run that is slow enough to watch.
    Live(i64),
}

impl Batch {
    pub fn shift(now: Timestamp) -> Self {
        Self::Shift(now.utc().timestamp().div_euclid(SHIFT_SECONDS))
    }

    pub fn live(now: Timestamp) -> impl Iterator<Item = Self> {
        let slot = now.utc().timestamp().div_euclid(SLOT_SECONDS);
        (slot + 1 - LIVE_SLOTS..=slot).map(Self::Live)
    }

    /// The batch that the run with this id is from.
    pub fn of(id: &str) -> Option<Self> {
        let mut parts = id.split('-');
        let (kind, number) = (parts.next()?, u32::from_str_radix(parts.next()?, 16).ok()?.into());
        match kind {
            "job" => Some(Self::Shift(number)),
            "live" => Some(Self::Live(number)),
            _ => None,
        }
    }

    pub fn runs(self) -> Vec<Execution> {
        match self {
            Self::Shift(number) => shift(number),
            Self::Live(number) => live(number),
        }
    }
}

fn at_second(seconds: i64) -> Timestamp {
    Timestamp::from_micros(seconds.saturating_mul(1_000_000))
}

fn shift(number: i64) -> Vec<Execution> {
    let mut rng = Rng::with_seed(number as u64);
    let waiting = |seconds| Setting { long_wait: Some(TimeDelta::seconds(seconds)), ..Setting::default() };
    let plans: [(Story, i64, Setting); 5] = [
        // The one request that cannot be answered from here. It is over before the next shift's is asked.
        (invoices::settle, -20, waiting(SHIFT_SECONDS - 60)),
        (catalogue::publish, -rng.i64(120..1500), waiting(SHIFT_SECONDS + 1800)),
        (catalogue::translate, -rng.i64(120..1500), waiting(SHIFT_SECONDS + 1800)),
        // Queued until the shift is over.
        (research::brief, SHIFT_SECONDS + 60, Setting::default()),
        (freight::claims_review, -300, waiting(SHIFT_SECONDS + 300)),
    ];
    let play = |(index, (story, offset, setting))| {
        let start = at_second(number * SHIFT_SECONDS + offset);
        Run::play(story, format!("job-{number:x}-{index}"), start, rng.fork(), setting)
    };
    plans.into_iter().enumerate().flat_map(play).collect()
}

fn live(number: i64) -> Vec<Execution> {
    const STORIES: [Story; 4] = [research::brief, refunds::refund, catalogue::translate, invoices::settle];
    let (story, start) = (STORIES[number as usize % STORIES.len()], at_second(number * SLOT_SECONDS));
    let setting = Setting { unattended: true, ..Setting::default() };
    let mut runs = Run::play(story, format!("live-{number:x}"), start, Rng::with_seed(number as u64), setting);
    stretch(&mut runs, start, TimeDelta::seconds(SLOT_SECONDS * LIVE_SLOTS));
    runs
}

/// The runs of one day, in the order in which they end.
pub fn day(date: NaiveDate, zone: Tz) -> Vec<Execution> {
    let number = date.num_days_from_ce();
    let mut rng = Rng::with_seed(number as u64);
    let midnight = midnight(date, zone);
    let mut runs = Vec::new();
    let mut play = |rng: &mut Rng, story: Story, hour: usize, outage: bool, ending: Option<Status>| {
        let start = midnight.plus(TimeDelta::milliseconds(hour as i64 * 3_600_000 + rng.i64(0..3_600_000)));
        let id = format!("run-{}-{:06x}", date.format("%y%m%d"), rng.u32(..1 << 24));
        runs.extend(Run::play(story, id, start, rng.fork(), Setting { outage, ..Setting::default() }));
        if let Some((run, status)) = runs.last_mut().zip(ending) {
            cut_short(run, status);
        }
    };

    let weekend = matches!(date.weekday(), Weekday::Sat | Weekday::Sun);
    for _ in 0..if weekend { rng.u8(6..11) } else { rng.u8(16..23) } {
        let (story, hour) = (MIX[weighted(&mut rng, &MIX.map(|(_, weight)| weight))].0, weighted(&mut rng, &RHYTHM));
        play(&mut rng, story, hour, false, None);
    }
    let rare: [(i32, Story, Status); 4] = [
        (3, helpdesk::chat, Status::Cancelled),
        (7, research::brief, Status::Cancelled),
        (8, operations::parcel, Status::Incomplete),
        (13, invoices::settle, Status::Unknown),
    ];
    for (_, story, status) in rare.into_iter().filter(|(every, ..)| number % every == 0) {
        let hour = weighted(&mut rng, &RHYTHM);
        play(&mut rng, story, hour, false, Some(status));
    }
    // One bad afternoon in any month.
    if number % DAYS == 0 {
        for (index, story) in HIT_BY_OUTAGE.into_iter().cycle().take(30).enumerate() {
            play(&mut rng, story, 14 + index % 3, true, None);
        }
    }
    if number % 2 == 0 {
        let hour = weighted(&mut rng, &RHYTHM);
        play(&mut rng, freight::damaged_pallet, hour, false, None);
    }
    // So that there is always a failure of yesterday to look into.
    let (id, start) =
        (format!("run-{}-refund", date.format("%y%m%d")), midnight.plus(TimeDelta::seconds(rng.i64(32_400..61_200))));
    let mut tries =
        std::iter::repeat_with(|| Run::play(refunds::refund, id.clone(), start, rng.fork(), Setting::default()));
    runs.extend(
        tries.find(|tree| tree.iter().any(|run| run.id == id && run.status == Status::Failed)).into_iter().flatten(),
    );
    runs.sort_by_key(|run| run.updated_at);
    runs
}

/// The trade agent's runs of one day. It went live a few days before its faulty release.
pub fn trade_day(date: NaiveDate, released: NaiveDate, zone: Tz) -> Vec<Execution> {
    const DAYS_BEFORE: i64 = 4;
    let Ok(number) = u64::try_from((date - released).num_days() + DAYS_BEFORE) else { return Vec::new() };
    let (mut rng, midnight) = (Rng::with_seed(number), midnight(date, zone));
    let play = |_| {
        let start = midnight.plus(TimeDelta::milliseconds(rng.i64(7 * 3_600_000..19 * 3_600_000)));
        let setting = Setting { released: date >= released, ..Setting::default() };
        Run::play(trade::support, String::new(), start, rng.fork(), setting)
    };
    (0..22).flat_map(play).collect()
}

fn midnight(date: NaiveDate, zone: Tz) -> Timestamp {
    let midnight = date.and_time(NaiveTime::MIN);
    Timestamp::from(zone.from_local_datetime(&midnight).earliest().unwrap_or(zone.from_utc_datetime(&midnight)))
}

fn weighted(rng: &mut Rng, weights: &[u32]) -> usize {
    let (drawn, mut sum) = (rng.u32(..weights.iter().sum::<u32>()), 0);
    let reaches = |weight: &u32| {
        sum += weight;
        sum > drawn
    };
    weights.iter().position(reaches).unwrap_or_default()
}
