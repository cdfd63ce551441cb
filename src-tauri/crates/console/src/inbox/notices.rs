//! When to tell the person at the desk that something waits. A notice is made of counts, so it can hold no payload.

use std::collections::HashMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::Timestamp;
use watchdesk_model::request::{RequestId, RequestKind, RequestRow, RequestState};

use crate::view::Destination;

const REMIND_AT: TimeDelta = TimeDelta::seconds(60);
/// What comes up this soon after a notice waits, and goes into the next one.
const QUIET: TimeDelta = TimeDelta::seconds(5);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Notice {
    pub title: String,
    pub body: String,
    /// A deadline is near.
    pub urgent: bool,
    pub leads_to: Destination,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Waiting,
    Expiring,
}

/// Remembers what the person has been told.
#[derive(Default)]
pub struct Notices {
    told: HashMap<RequestId, Stage>,
    last_at: Option<Timestamp>,
}

impl Notices {
    /// Whether nothing would be said at `now`, whatever the inbox holds.
    pub fn is_quiet(&self, now: Timestamp) -> bool {
        // A clock that was set back must not silence anything.
        self.last_at.is_some_and(|at| (at..at.plus(QUIET)).contains(&now))
    }

    /// What to say at `now`, given the whole inbox.
    pub fn due(&mut self, inbox: &[RequestRow], now: Timestamp) -> Option<Notice> {
        if self.is_quiet(now) {
            return None;
        }
        let open: Vec<_> = inbox.iter().filter_map(|row| Some((row, stage(row, REMIND_AT, now)?))).collect();
        // A request that was decided and is open again counts as new.
        let told = std::mem::replace(&mut self.told, open.iter().map(|(row, at)| (row.id.clone(), *at)).collect());
        let news: Vec<_> = open.iter().filter(|(row, at)| told.get(&row.id) != Some(at)).collect();
        let at = |wanted| news.iter().filter(|(_, at)| *at == wanted).map(|(row, _)| *row).collect::<Vec<_>>();
        let (fresh, expiring) = (at(Stage::Waiting), at(Stage::Expiring));
        let named = |rows: &[&RequestRow]| {
            let approvals = rows.iter().filter(|row| row.kind == RequestKind::Approval).count();
            named(approvals, rows.len() - approvals)
        };
        let title = match (fresh.len(), expiring.len()) {
            (0, 0) => return None,
            (1, 0) => format!("{} is waiting", named(&fresh)),
            (_, 0) => format!("{} are waiting", named(&fresh)),
            (_, 1) => format!("{} expires within a minute", named(&expiring)),
            _ => format!("{} expire within a minute", named(&expiring)),
        };
        self.last_at = Some(now);
        let body = match open.len() {
            1 => "It is in the inbox.".to_owned(),
            all => format!("{all} requests are open in the inbox."),
        };
        let request = if let [(only, _)] = news[..] { Some(only.id.clone()) } else { None };
        Some(Notice {
            title,
            body,
            urgent: !expiring.is_empty(),
            leads_to: Destination::Inbox { request, settled: false },
        })
    }
}

/// `None` unless it waits for a person. It is expiring once no more than `lead` is left.
pub(crate) fn stage(row: &RequestRow, lead: TimeDelta, now: Timestamp) -> Option<Stage> {
    match row.expires_at {
        _ if row.state != RequestState::Open => None,
        Some(end) if end <= now => None,
        Some(end) if end <= now.plus(lead) => Some(Stage::Expiring),
        _ => Some(Stage::Waiting),
    }
}

pub(crate) fn named(approvals: usize, questions: usize) -> String {
    match (approvals, questions) {
        (1, 0) => "An approval".to_owned(),
        (0, 1) => "A question".to_owned(),
        (count, 0) => format!("{count} approvals"),
        (0, count) => format!("{count} questions"),
        _ => format!("{} requests", approvals + questions),
    }
}
