//! Alerts by webhook. Each is delivered at least once, and can decide nothing.
//!
//! ```text
//! detecting ─► the queue, which holds ids ─► composing ─► formats ─► sending
//! ```

mod composing;
mod detecting;
mod formats;
mod history;
pub(crate) mod sending;
mod webhooks;

use std::sync::Arc;

use tokio::task::JoinSet;
use watchdesk_store::Store;

use crate::{App, Browse, DataDir, Events, MaskingRules, Rights, SavedViews, Secrets, Service};

/// Keeps the webhooks, and tells them what is new.
#[derive(Clone)]
pub struct Alerts {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) demo: bool,
    pub(crate) store: Arc<Store>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) events: Arc<Events>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) app: Arc<App>,
    pub(crate) browse: Arc<Browse>,
    pub(crate) saved_views: Arc<SavedViews>,
}

impl Service for Alerts {}

/// The engine's tasks. Each detector has its own, so that a slow view does not hold up a request.
pub(crate) fn spawn(service: &Alerts, tasks: &mut JoinSet<()>) {
    if service.demo {
        return;
    }
    for detector in detecting::Detector::ALL {
        tasks.spawn(detecting::watch(service.clone(), detector));
    }
    tasks.spawn(sending::dispatch(service.clone()));
}
