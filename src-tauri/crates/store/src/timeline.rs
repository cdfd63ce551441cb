//! How many runs there are of each outcome, over time.

use watchdesk_model::{Status, Timestamp};

#[derive(Debug, Clone, Copy)]
pub struct Tick {
    pub at: Timestamp,
    pub status: Status,
    pub degraded: bool,
    pub count: u64,
}

/// In no order. Neighbours of one time and outcome are added up.
#[derive(Debug, Default)]
pub struct Timeline {
    pub ticks: Vec<Tick>,
    /// Where the ticks of the latest time begin.
    latest: usize,
}

impl Timeline {
    pub fn add(&mut self, tick: Tick) {
        if self.ticks.last().is_some_and(|last| last.at != tick.at) {
            self.latest = self.ticks.len();
        }
        match self.ticks[self.latest..]
            .iter_mut()
            .find(|one| (one.status, one.degraded) == (tick.status, tick.degraded))
        {
            Some(same) => same.count += tick.count,
            None => self.ticks.push(tick),
        }
    }

    /// The first and the last time.
    pub fn period(&self) -> Option<(Timestamp, Timestamp)> {
        let times = || self.ticks.iter().map(|tick| tick.at);
        times().min().zip(times().max())
    }
}
