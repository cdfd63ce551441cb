//! Who has which request open. It is in memory only, and each tab must keep saying so.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use watchdesk_model::request::RequestId;

use super::Inbox;
use crate::access::SignedIn;
use crate::view::Viewers;
use crate::{Caller, Error, Result};

/// A tab repeats itself every three seconds, so it may miss once.
const GONE_AFTER: Duration = Duration::from_secs(8);
const MOST_TABS: usize = 16;
const LONGEST_TAB: usize = 64;

struct Tab {
    name: String,
    tab: String,
    request: RequestId,
    /// Gone when its session ends.
    session: Weak<SignedIn>,
    heard_at: Instant,
}

/// The longest silent comes first.
#[derive(Default)]
pub(crate) struct Tabs(Mutex<Vec<Tab>>);

impl Inbox {
    /// `tab` is the client's own name for one of its pages, and `id` the request that it shows, if any.
    pub fn view_request(&self, who: &Caller, tab: &str, id: Option<RequestId>) -> Result<()> {
        if tab.len() > LONGEST_TAB {
            return Err(Error::Invalid(format!("a tab's name has at most {LONGEST_TAB} bytes")));
        }
        let id = id.and_then(|id| RequestId::parse(id.as_str()));
        let Some(account) = &who.account else { return Ok(()) };
        let mut tabs = self.tabs.0.lock();
        let own = || tabs.iter().enumerate().filter(|(_, one)| one.name == account.name);
        let oldest = own().next().filter(|_| id.is_some() && own().count() >= MOST_TABS);
        let replaced = own().find(|(_, one)| one.tab == tab).or(oldest).map(|(at, _)| at);
        if replaced.map(|at| tabs.remove(at).request) != id {
            self.events.viewers_changed();
        }
        tabs.extend(id.map(|request| Tab {
            name: account.name.clone(),
            tab: tab.to_owned(),
            request,
            session: Arc::downgrade(account),
            heard_at: Instant::now(),
        }));
        Ok(())
    }

    /// Everyone but the caller.
    pub fn request_viewers(&self, who: &Caller) -> Vec<Viewers> {
        let mut names = BTreeMap::<_, BTreeSet<_>>::new();
        for tab in self.tabs.0.lock().iter().filter(|tab| who.name() != Some(&tab.name)) {
            names.entry(tab.request.clone()).or_default().insert(tab.name.clone());
        }
        names.into_iter().map(|(id, names)| Viewers { id, names: names.into_iter().collect() }).collect()
    }

    /// Forgets the tabs that have been silent as of `now`, and those whose session has ended.
    pub fn sweep_viewers(&self, now: Instant) {
        let mut tabs = self.tabs.0.lock();
        let before = tabs.len();
        tabs.retain(|tab| tab.session.strong_count() > 0 && now.duration_since(tab.heard_at) < GONE_AFTER);
        if tabs.len() < before {
            self.events.viewers_changed();
        }
    }
}
