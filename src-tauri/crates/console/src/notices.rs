//! All that a desktop's notifications tell of, for a window's own data and for the windows that are on a server.

use std::collections::VecDeque;
use std::time::Instant;

use parking_lot::Mutex;
use watchdesk_model::Timestamp;
use watchdesk_model::request::RequestRow;

use crate::view::{Destination, News};
use crate::{Caller, Console, Notice, Notices, ProblemWatch, Result, ViewWatch};

/// For a window that was out of reach for a while.
const MOST_KEPT: usize = 20;

/// One console's inbox, saved views and problems, as last read.
#[derive(Default)]
pub struct NoticeWatch {
    /// With the revision at which it was read.
    count: (Option<u64>, u32),
    revision: Option<u64>,
    inbox: Vec<RequestRow>,
    notices: Notices,
    views: ViewWatch,
    problems: ProblemWatch,
}

impl NoticeWatch {
    /// What has come up since the last call. What cannot be read silences nothing else.
    pub fn due(&mut self, console: &Console) -> Vec<Notice> {
        let now = Timestamp::now();
        if let Err(error) = self.refresh(console, now) {
            tracing::warn!(%error, "the inbox could not be read for the tray");
        }
        let matches = self.views.due(&console.saved_views, Instant::now()).unwrap_or_else(|error| {
            tracing::warn!(%error, "the saved views could not be looked at");
            Vec::new()
        });
        self.notices.due(&self.inbox, now).into_iter().chain(matches).chain(self.problem_notice(console)).collect()
    }

    /// The requests that waited at the last call of [`Self::due`].
    pub fn waiting(&self) -> u32 {
        self.count.1
    }

    /// The demo's problems are history from the start.
    fn problem_notice(&mut self, console: &Console) -> Option<Notice> {
        let due = (!console.is_demo()).then(|| self.problems.due(&console.problems, Instant::now()))?;
        due.inspect_err(|error| tracing::warn!(%error, "the problems could not be looked at")).ok()?
    }

    fn refresh(&mut self, console: &Console, now: Timestamp) -> Result<()> {
        let revision = Some(console.events.changes().borrow().requests);
        if revision != self.count.0 {
            self.count = (revision, console.inbox.waiting_count()?);
        }
        // So a stream of requests has the inbox read once for each notice.
        if revision != self.revision && !self.notices.is_quiet(now) {
            (self.inbox, self.revision) = (console.inbox.inbox(false)?, revision);
        }
        Ok(())
    }
}

/// One watch for all who ask, so that fifty windows cost a server no more than one.
#[derive(Default)]
pub(crate) struct NoticeFeed {
    watch: Mutex<NoticeWatch>,
    /// Each with its number, counted from 1.
    recent: Mutex<VecDeque<(u64, Notice)>>,
}

impl Console {
    /// The notices whose number is above `after`. Without one, it only says where to begin.
    pub fn news(&self, by: &Caller, after: Option<u64>) -> Result<News> {
        let NoticeFeed { watch, recent } = &*self.feed;
        // Nobody waits for another's look, which may be slow.
        let due = watch.try_lock().map(|mut watch| watch.due(self)).unwrap_or_default();
        let waiting = self.inbox.waiting_count();
        let mut recent = recent.lock();
        let mut last = recent.back().map_or(0, |(number, _)| *number);
        for notice in due {
            last += 1;
            recent.push_back((last, notice));
        }
        let surplus = recent.len().saturating_sub(MOST_KEPT);
        recent.drain(..surplus);
        let is_for_caller = |notice: &&Notice| match &notice.leads_to {
            Destination::View { view } => view.owner.is_none() || view.owner.as_deref() == by.name(),
            _ => true,
        };
        let new = recent.iter().filter(|(number, _)| *number > after.unwrap_or(last)).map(|(_, notice)| notice);
        Ok(News { waiting: waiting?, last, notices: new.filter(is_for_caller).cloned().collect() })
    }
}
