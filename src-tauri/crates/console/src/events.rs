//! Tells the hosts when something on screen may be out of date.

use std::sync::Arc;

use tokio::sync::watch;
use watchdesk_store::Store;

use crate::Result;
use crate::inbox::Watchers;

/// What has changed.
#[derive(Clone)]
pub struct Events {
    pub(crate) store: Arc<Store>,
    pub(crate) counters: watch::Sender<Changes>,
    pub(crate) watchers: Arc<Watchers>,
}

/// Counters that move when something on screen may be out of date.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Changes {
    pub executions: u64,
    /// The state of the sources, the listener or the index.
    pub status: u64,
    pub requests: u64,
    /// What this process has started, and its output.
    pub starts: u64,
    /// Who has which request open.
    pub viewers: u64,
}

impl Events {
    /// While an engine runs, this also follows what other processes write.
    pub fn changes(&self) -> watch::Receiver<Changes> {
        self.counters.subscribe()
    }

    pub(crate) fn status_changed(&self) {
        self.counters.send_modify(|changes| changes.status += 1);
    }

    pub(crate) fn executions_changed(&self, revision: u64) {
        self.counters.send_modify(|changes| (changes.executions, changes.status) = (revision, changes.status + 1));
    }

    pub(crate) fn starts_changed(&self) {
        self.counters.send_modify(|changes| changes.starts += 1);
    }

    pub(crate) fn viewers_changed(&self) {
        self.counters.send_modify(|changes| changes.viewers += 1);
    }

    /// Tells the window and the callers concerned what any process has done to requests. If this cannot read, the
    /// engine's next look at the database does it.
    pub fn publish_requests(&self) {
        self.try_to_publish_requests().ok();
    }

    pub(crate) fn try_to_publish_requests(&self) -> Result<()> {
        let revision = self.store.read(|reader| -> Result<u64> {
            self.watchers.wake(reader)?;
            Ok(reader.requests_revision()?)
        })?;
        self.counters.send_if_modified(|changes| {
            let moved = revision > changes.requests;
            changes.requests = changes.requests.max(revision);
            moved
        });
        Ok(())
    }
}
