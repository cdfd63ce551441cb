//! Watchdesk's share of a project's rate limit.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(60);
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Budget {
    /// The calls of the last minute, oldest first.
    calls: VecDeque<Instant>,
}

impl Budget {
    /// Counts a call that does not wait.
    pub fn spend(&mut self, now: Instant) {
        self.calls.retain(|at| now < *at + WINDOW);
        self.calls.push_back(now);
    }

    /// Counts a call if the last minute has room for it, and otherwise says how long until it has.
    pub fn ask(&mut self, per_minute: usize, now: Instant) -> Result<(), Duration> {
        let in_the_way = self.calls.len().checked_sub(per_minute).and_then(|index| self.calls.get(index));
        if let Some(free_at) = in_the_way.map(|at| *at + WINDOW).filter(|free_at| *free_at > now) {
            return Err(free_at - now);
        }
        self.spend(now);
        Ok(())
    }

    /// Long enough to earn back a pass's calls, so that passes come evenly and not in bursts.
    pub fn pause(calls: u32, per_minute: usize) -> Duration {
        let share = f64::from(calls) / per_minute as f64;
        WINDOW.mul_f64(share.min(1.0)).max(SHORTEST_PAUSE)
    }
}
