//! What reading the whole database has shown.

use watchdesk_model::Summary;
use watchdesk_model::request::RequestId;

#[derive(Debug, Clone, PartialEq)]
pub struct Checked {
    /// What is wrong with the file itself.
    pub fault: Option<String>,
    pub executions: u64,
    pub damaged: Vec<Summary>,
    pub damaged_requests: Vec<RequestId>,
    /// Packs and requests that an earlier release stored. A change to their text may not have shown.
    pub without_checksum: u64,
}

impl Checked {
    pub fn found_damage(&self) -> bool {
        self.fault.is_some() || !self.damaged.is_empty() || !self.damaged_requests.is_empty()
    }

    pub fn is_sound(&self) -> bool {
        !self.found_damage() && self.without_checksum == 0
    }
}
