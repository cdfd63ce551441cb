//! Whether senders are at work in this process. The index waits for a lull.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A sender that has more to send is back by then.
pub(crate) const LULL: Duration = Duration::from_millis(100);

/// How many arrivals are being stored, and when the last one ended.
#[derive(Default)]
pub(crate) struct Traffic(Mutex<(usize, Option<Instant>)>);

/// Lasts until it is dropped.
pub(super) struct Arriving<'a>(&'a Traffic);

impl Traffic {
    pub(super) fn arriving(&self) -> Arriving<'_> {
        self.0.lock().0 += 1;
        Arriving(self)
    }

    pub fn is_busy(&self) -> bool {
        let (arriving, last) = *self.0.lock();
        arriving > 0 || last.is_some_and(|last| last.elapsed() < LULL)
    }
}

impl Drop for Arriving<'_> {
    fn drop(&mut self) {
        let mut state = self.0.0.lock();
        *state = (state.0 - 1, Some(Instant::now()));
    }
}
