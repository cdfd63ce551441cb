//! What lists and streams have said about runs. Losing it costs only requests.

use std::collections::HashMap;

use parking_lot::Mutex;

const MOST: usize = 50_000;

#[derive(Clone, Default)]
pub struct Run {
    /// Every route to a run goes through its agent.
    pub agent: String,
    /// A record does not say; only the list that it is in does.
    pub is_test: Option<bool>,
    pub session_id: Option<String>,
    /// As last fetched. It can change after the run has ended.
    pub delivery_status: Option<Option<String>>,
    /// As last fetched.
    pub is_running: bool,
    /// It has not ended, and its status is none that a list can be asked for.
    pub is_odd: bool,
}

#[derive(Default)]
pub struct Known(Mutex<HashMap<String, Run>>);

impl Known {
    pub fn get(&self, id: &str) -> Option<Run> {
        self.0.lock().get(id).cloned()
    }

    pub fn note(&self, id: &str, agent: &str, more: impl FnOnce(&mut Run)) {
        let mut runs = self.0.lock();
        if runs.len() >= MOST {
            runs.retain(|_, run| run.is_odd);
        }
        let run = runs.entry(id.to_owned()).or_default();
        agent.clone_into(&mut run.agent);
        more(run);
    }

    pub fn forget(&self, id: &str) {
        self.0.lock().remove(id);
    }

    pub fn odd(&self) -> Vec<String> {
        self.0.lock().iter().filter(|(_, run)| run.is_odd).map(|(id, _)| id.clone()).collect()
    }
}
