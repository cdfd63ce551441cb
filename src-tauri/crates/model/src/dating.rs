//! What to believe of a run's times, which come from its sender's clock.

use chrono::TimeDelta;

use crate::tree::Tree;
use crate::{Diagnostic, Execution, Summary, Timestamp, trace};

/// Clocks that agree this well count as right. A wrong time zone is off by more.
const SKEW: TimeDelta = TimeDelta::minutes(10);
/// No time zone explains an end that is this far ahead of a start that is not.
const ANY_ZONE: TimeDelta = TimeDelta::days(1);
const CLOCK_AHEAD: &str = "clock_ahead";

/// Whether only a wrong clock gives this time at `now`.
pub fn is_ahead(time: Timestamp, now: Timestamp) -> bool {
    time > now.plus(SKEW)
}

/// Adds the warning about the sender's clock, unless an export has brought it along.
pub fn warn(head: &mut Execution, from_future: bool) {
    let filed = if from_future { " It is listed, counted and pruned by the time of its arrival." } else { "" };
    let message =
        format!("The sender's clock is ahead: this run has times that were in the future when it came.{filed}");
    if !has_warning(head) {
        head.diagnostics.push(Diagnostic::warning(CLOCK_AHEAD, message));
    }
}

fn has_warning(head: &Execution) -> bool {
    head.diagnostics.iter().any(|one| one.code.as_deref() == Some(CLOCK_AHEAD))
}

fn times(head: &Execution, tree: &Tree) -> impl Iterator<Item = Timestamp> {
    let of_steps = tree.steps().flat_map(|step| [step.started_at, step.ended_at]);
    [head.started_at, head.ended_at, head.updated_at].into_iter().chain(of_steps).flatten()
}

/// When a run came, by our own clock.
#[derive(Debug, Clone, Copy)]
pub struct Arrivals {
    pub first: Timestamp,
    /// The last that changed it. Nothing in the run can have happened later.
    pub last: Timestamp,
    /// The start that was found to be in the future. It stays so when that time has passed.
    pub future_start: Option<Timestamp>,
}

impl Arrivals {
    /// For a run whose last arrival was not noted. A time that is still in the future was so then too.
    pub fn guess_last(first: Timestamp, head: &Execution, tree: &Tree, now: Timestamp) -> Timestamp {
        times(head, tree).filter(|time| !is_ahead(*time, now)).fold(first, Timestamp::max)
    }

    /// How far its newest step lies ahead. A trace goes quiet by our clock, and not by its sender's.
    pub fn lead(&self, tree: &Tree) -> TimeDelta {
        let newest = tree.steps().filter_map(|step| step.ended_at.or(step.started_at)).max();
        TimeDelta::microseconds(newest.map_or(0, |newest| newest.micros_since(self.last)))
    }

    /// Files a run from the future under its arrival. Says whether any of its times is ahead.
    pub fn date(&self, row: &mut Summary, head: &Execution, tree: &Tree) -> bool {
        let ahead = |time| is_ahead(time, self.last);
        row.first_seen_at = self.first;
        row.from_future = row.started_at.is_some_and(|start| ahead(start) || self.future_start == Some(start));
        if !row.from_future && row.ended_at > Some(self.last.plus(ANY_ZONE)) {
            // Two clocks are at work. One service's spans must not stretch a trace whose root has ended well.
            let has_end = head.is_trace() && !trace::roots(tree).filter_map(|root| root.ended_at).any(ahead);
            let ends = tree.steps().filter_map(|step| step.ended_at).filter(|end| has_end && !ahead(*end));
            let end = ends.max();
            row.duration_ms = row.started_at.zip(end).map(|(start, end)| end.micros_since(start) as u64 / 1000);
            row.ended_at = end.or(row.ended_at);
        }
        let is_ahead = row.from_future || times(head, tree).any(ahead);
        row.warning_count += u32::from(is_ahead && !has_warning(head));
        is_ahead
    }
}
