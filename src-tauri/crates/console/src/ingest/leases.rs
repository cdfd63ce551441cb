//! Whether a gate on another machine lives. It can hold no lock here, so it holds a lease by keeping a call open.
//!
//! A lease is a file, so that it outlasts a restart. Only the engine knows how long its gate has been silent.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use watchdesk_model::ExecutionId;

use super::relay::LOOK_EVERY;
use crate::data_dir::{owner_only, remove_if_there};
use crate::{DataDir, Error, Relay, Result};

/// Followed by the id of the connection's run.
const PREFIX: &str = "lease-";
/// Counted in looks and not by the clock, so that the time for which this machine slept is held against no gate.
const MOST_SILENT_LOOKS: u32 = (15_000 / LOOK_EVERY.as_millis()) as u32;
const LOST: &str = "Contact with the gate was lost.";

/// The lease does not run out while this is held.
#[derive(Clone, Default)]
pub struct Lease {
    silent_looks: Arc<AtomicU32>,
}

pub(crate) type Leases = Arc<Mutex<HashMap<ExecutionId, Lease>>>;

impl Lease {
    /// Counts one look.
    fn runs_out(&self) -> bool {
        let is_held = Arc::strong_count(&self.silent_looks) > 1;
        !is_held && self.silent_looks.fetch_add(1, Ordering::Relaxed) + 1 >= MOST_SILENT_LOOKS
    }
}

impl DataDir {
    pub(super) fn has_lease(&self, run: &ExecutionId) -> Result<bool> {
        Ok(self.folder("locks")?.join(format!("{PREFIX}{run}")).exists())
    }
}

impl Relay {
    pub(super) fn renew_lease(&self, run: &ExecutionId) -> Result<Lease> {
        let mut leases = self.leases.lock();
        if !leases.contains_key(run) {
            let path = self.dir.folder("locks")?.join(format!("{PREFIX}{run}"));
            owner_only().create(true).open(&path).map_err(Error::at(&path))?;
        }
        let lease = leases.entry(run.clone()).or_default();
        lease.silent_looks.store(0, Ordering::Relaxed);
        Ok(lease.clone())
    }

    /// Settles what the connection has left open. A gate that was only cut off goes on with a new lease.
    pub(super) fn end_lease(&self, run: &ExecutionId, why: &str) -> Result<()> {
        let before = self.leases.lock().remove(run);
        if let Err(error) = self.settle(run, why) {
            if let Some(before) = before {
                self.leases.lock().entry(run.clone()).or_insert(before);
            }
            return Err(error);
        }
        let leases = self.leases.lock();
        if leases.contains_key(run) {
            return Ok(());
        }
        remove_if_there(&self.dir.folder("locks")?.join(format!("{PREFIX}{run}")))
    }

    /// One look. Only the engine may call it.
    pub fn close_silent_connections(&self) -> Result<()> {
        let mut silent = Vec::new();
        {
            let mut leases = self.leases.lock();
            for run in self.dir.locks_named(PREFIX)?.iter().filter_map(|name| ExecutionId::parse(name)) {
                if leases.entry(run.clone()).or_default().runs_out() {
                    silent.push(run);
                }
            }
        }
        silent.iter().try_for_each(|run| self.end_lease(run, LOST))
    }
}
