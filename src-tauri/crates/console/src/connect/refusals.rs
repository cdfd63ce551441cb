//! The requests that were refused, by cause, so that another sender's success does not hide them.

use chrono::TimeDelta;
use watchdesk_model::Timestamp;

use crate::view::{LastRequest, RefusedRequests};

const MOST_CAUSES: usize = 3;
/// Exporters send every few seconds, so a cause that has not come up for this long has probably been mended.
const QUIET_PERIOD: TimeDelta = TimeDelta::minutes(1);

#[derive(Default)]
pub struct Refusals {
    latest_first: Vec<RefusedRequests>,
    accepted_at: Option<Timestamp>,
}

impl Refusals {
    pub fn note(&mut self, LastRequest { at, route, accepted, message }: &LastRequest) {
        if *accepted {
            self.accepted_at = Some(*at);
            return;
        }
        let earlier = self.latest_first.extract_if(.., |known| known.route == *route && known.message == *message);
        let count = 1 + earlier.map(|known| known.count).sum::<u64>();
        let refused = RefusedRequests { route: route.clone(), message: message.clone(), count, last_at: *at };
        self.latest_first.insert(0, refused);
        self.latest_first.truncate(MOST_CAUSES);
    }

    /// A cause stands until a later request has been accepted, and it has been quiet for a while.
    pub fn current(&self, now: Timestamp) -> Vec<RefusedRequests> {
        let stands = |last_at: Timestamp| self.accepted_at < Some(last_at) || now < last_at.plus(QUIET_PERIOD);
        self.latest_first.iter().filter(|refused| stands(refused.last_at)).cloned().collect()
    }
}
