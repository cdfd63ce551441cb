//! Wakes those who wait on one request, or on the requests of one gate, and nobody else.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::watch;
use watchdesk_model::ExecutionId;
use watchdesk_store::Reader;

use crate::Result;

#[derive(Default)]
pub(crate) struct Watchers {
    /// The number of the last change that has been told.
    told: Mutex<Option<u64>>,
    /// By the id of a request, or of a connection's run. An entry goes with the next change.
    watched: Mutex<HashMap<ExecutionId, Arc<Watched>>>,
}

#[derive(Default)]
struct Watched {
    has_changed: watch::Sender<bool>,
    /// The digest with which the request was found open. That spares a caller who comes back the database.
    open_as: OnceLock<String>,
}

/// Tells of the next change of a request's state. Take it before looking, so that none is slept through.
pub struct Watch {
    watchers: Arc<Watchers>,
    id: ExecutionId,
    watched: Arc<Watched>,
    /// Always there until it is dropped.
    has_changed: Option<watch::Receiver<bool>>,
}

impl Watchers {
    pub fn watch(self: &Arc<Self>, id: ExecutionId) -> Watch {
        let mut all = self.watched.lock();
        let watched = all.entry(id.clone()).or_default().clone();
        Watch { watchers: self.clone(), id, has_changed: Some(watched.has_changed.subscribe()), watched }
    }

    /// Wakes for what any process has committed since the last call.
    pub fn wake(&self, reader: &Reader) -> Result<()> {
        let mut told = self.told.lock();
        let last = reader.last_request_change()?;
        let woken: Vec<_> = match *told {
            Some(told) if told >= last => return Ok(()),
            Some(told) => {
                let changes = reader.request_changes_after(told)?;
                let ids = changes.into_iter().flat_map(|(request, gate)| [Some(request), gate]).flatten();
                let mut all = self.watched.lock();
                ids.filter_map(|id| all.remove(&id)).collect()
            }
            None => self.watched.lock().drain().map(|(_, watched)| watched).collect(),
        };
        *told = Some(last);
        for watched in woken {
            watched.has_changed.send_replace(true);
        }
        Ok(())
    }
}

impl Watch {
    pub fn has_changed(&self) -> bool {
        *self.watched.has_changed.borrow()
    }

    pub async fn changed(&mut self) {
        if let Some(has_changed) = &mut self.has_changed {
            // The sender is kept here, so this cannot fail.
            has_changed.wait_for(|has_changed| *has_changed).await.ok();
        }
    }

    pub(super) fn note_open(&self, digest: &str) {
        self.watched.open_as.get_or_init(|| digest.to_owned());
    }

    pub(super) fn is_open_as(&self, digest: &str) -> bool {
        self.watched.open_as.get().is_some_and(|known| known == digest)
    }
}

impl Drop for Watch {
    /// An open request is sure to change. Anything else would stay for ever.
    fn drop(&mut self) {
        let mut all = self.watchers.watched.lock();
        self.has_changed = None;
        let is_needless = self.watched.has_changed.is_closed() && self.watched.open_as.get().is_none();
        if is_needless && all.get(&self.id).is_some_and(|listed| Arc::ptr_eq(listed, &self.watched)) {
            all.remove(&self.id);
        }
    }
}
