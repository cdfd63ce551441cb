//! Connecting a sender: the lines for its framework, and then what arrived from it.

mod frameworks;
mod gaps;
mod refusals;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

pub use frameworks::framework_names;
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use watchdesk_model::address::DEFAULT_ADDRESS;
use watchdesk_model::{Role, Status, Summary};
use watchdesk_store::Store;

use self::frameworks::FRAMEWORKS;
use self::refusals::Refusals;
use crate::data_dir::{read_if_there, remove_if_there, write_private};
use crate::engine::ENGINE_LOCK;
use crate::view::{Arrivals, Guide, LastRequest, ListenerState, Sender};
use crate::{App, Browse, Caller, Keys, Result, Rights};

/// Senders are looked for among this many of the latest executions.
const LATEST: u32 = 100;
const MOST_SENDERS: usize = 5;
/// The window asks after every arrival, so longer runs are passed over.
const MOST_STEPS: u32 = 2000;
/// What those see who may not read the token.
const TOKEN_STAND_IN: &str = "TOKEN";

/// Helps to connect senders.
#[derive(Clone)]
pub struct Connect {
    pub(crate) store: Arc<Store>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) app: Arc<App>,
    pub(crate) browse: Arc<Browse>,
    pub(crate) refusals: Arc<Mutex<Refusals>>,
}

impl Connect {
    /// For this process's listener. There are none while it does not listen, and only an admin's have its token.
    pub fn guides(&self, by: &Caller) -> Result<Vec<Guide>> {
        let ListenerState { address, url, .. } = self.app.listener.lock().clone();
        let Some(address) = address.and_then(|address| address.parse().ok()) else { return Ok(Vec::new()) };
        self.guides_with(address, url, self.rights.admits(by, Role::Admin)?)
    }

    /// For the command line, which may read the token as `watchdesk token` does. Without an `address` they are for the
    /// URL of a `serve` that has one, or else for the default address.
    pub fn guides_for(&self, address: Option<SocketAddr>) -> Result<Vec<Guide>> {
        let asks_serve = address.is_none() && self.app.dir.is_locked(ENGINE_LOCK)?;
        let url = if asks_serve { read_if_there(&self.url_file()?)? } else { None };
        self.guides_with(address.unwrap_or(DEFAULT_ADDRESS), url, true)
    }

    fn guides_with(&self, mut address: SocketAddr, url: Option<String>, may_read_token: bool) -> Result<Vec<Guide>> {
        let token = match (url.is_none() && address.ip().to_canonical().is_loopback(), may_read_token) {
            (true, _) => None,
            (false, true) => Some(self.keys.listener_token()?),
            (false, false) => Some(TOKEN_STAND_IN.into()),
        };
        if address.ip().is_unspecified() {
            address = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), address.port());
        }
        let url = url.unwrap_or_else(|| format!("http://{address}"));
        let token = token.as_ref().map(ExposeSecret::expose_secret);
        Ok(FRAMEWORKS.iter().map(|framework| framework.guide(&url, token)).collect())
    }

    /// Tells commands what senders must call in the place of the listener's address, if anything.
    pub fn announce_url(&self, url: Option<&str>) -> Result<()> {
        let file = self.url_file()?;
        url.map_or_else(|| remove_if_there(&file), |url| write_private(&file, url))
    }

    fn url_file(&self) -> Result<PathBuf> {
        Ok(self.app.dir.folder("locks")?.join("url"))
    }

    /// The listener tells what became of each request.
    pub fn note_request(&self, request: LastRequest) {
        self.refusals.lock().note(&request);
        self.app.update_listener(|state| state.last_request = Some(request));
    }

    pub fn arrivals(&self, by: &Caller) -> Result<Arrivals> {
        self.browse.indexer.settle_unless_engine();
        let latest = self.browse.summaries(&self.store.read(|reader| reader.latest_arrivals(LATEST))?)?;
        let judged = |run: Summary| Ok(Sender { gaps: self.store.read(|reader| gaps::of(reader, &run))?, run });
        Ok(Arrivals {
            senders: telling_runs(latest).into_iter().map(judged).collect::<Result<_>>()?,
            refusals: self.refusals.lock().current(by.clock.now),
        })
    }
}

/// For each source of traces, the latest of the runs that say most about its set-up. So a mended sender is seen to be
/// so after one run, and neither a run under way nor a health check hides a gap.
fn telling_runs(latest_first: Vec<Summary>) -> Vec<Summary> {
    let weight = |run: &Summary| (run.model_calls > 0, run.status != Status::Running);
    let mut telling: Vec<Summary> = Vec::new();
    let is_short_trace =
        |run: &Summary| run.step_count <= MOST_STEPS && run.id.is_of_trace(&run.source, &run.external_id);
    for run in latest_first.into_iter().filter(is_short_trace) {
        match telling.iter_mut().find(|known| known.source == run.source) {
            Some(known) if weight(&run) > weight(known) => *known = run,
            Some(_) => {}
            None => telling.push(run),
        }
    }
    telling.truncate(MOST_SENDERS);
    telling
}
