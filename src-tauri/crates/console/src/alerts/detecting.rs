//! Queues what is new. The rules are those of the window's notices; only the memory of what was told is another, and
//! lies in the database. What is remembered and what is queued change in one transaction.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use watchdesk_model::alert::AlertKind;
use watchdesk_model::problem::ProblemId;
use watchdesk_model::request::{Origin, RequestRow};
use watchdesk_model::{ExecutionId, Timestamp};
use watchdesk_store::{Audience, KnownMatches, NewAlert, Reader, SourceRecord};

use super::Alerts;
use super::history::History;
use crate::inbox::notices::{Stage, stage};
use crate::problems::notices::untold_problems;
use crate::{Error, Result, Service};

/// It is time enough to reach a phone and sign in.
const LONGEST_LEAD: TimeDelta = TimeDelta::minutes(5);
/// With the pauses between them, this many failed passes take about 15 seconds.
const DOWN_FROM: u32 = 4;
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// On a large database, looking takes no more than a twentieth of the time.
const REST: u32 = 20;
/// A commit ends this wait. It is bounded because a timer stands still while the machine sleeps.
const IDLE: Duration = Duration::from_secs(10);
const AFTER_FAILURE: Duration = Duration::from_secs(5);
const VIEWS_LOCK: &str = "view-matches";
const VIEWS_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub(super) enum Detector {
    Requests,
    Problems,
    Sources,
    Views,
}

impl Detector {
    pub const ALL: [Self; 4] = [Self::Requests, Self::Problems, Self::Sources, Self::Views];

    fn finds_any_of(self, kinds: &[AlertKind]) -> bool {
        kinds.iter().any(|kind| match self {
            Self::Requests => matches!(kind, AlertKind::Request | AlertKind::Deadline),
            Self::Problems => *kind == AlertKind::Problem,
            Self::Sources => *kind == AlertKind::SourceDown,
            Self::Views => *kind == AlertKind::ViewMatch,
        })
    }

    /// Moves when a look could find something else. The sources have none, and are few.
    fn revision(self, reader: &Reader) -> Result<Option<u64>> {
        Ok(match self {
            Self::Requests => Some(reader.requests_revision()?),
            Self::Problems | Self::Views => Some(reader.revision()?),
            Self::Sources => None,
        })
    }

    fn rest(self, took: Duration) -> Duration {
        match self {
            // A request is told within seconds, however many wait.
            Self::Requests => (took * REST).clamp(CHECK_EVERY, CHECK_EVERY * 5),
            _ => (took * REST).max(CHECK_EVERY * 3),
        }
    }
}

/// A look holds until the revision moves, or a request comes near its deadline.
#[derive(Clone, Copy, Default)]
struct Look {
    revision: Option<u64>,
    holds_until: Option<Timestamp>,
}

/// One thing that is so now.
struct Present {
    subject: ExecutionId,
    /// History is remembered without being told.
    is_news: bool,
}

/// How long before its deadline a request is near it: half of its time, so that no request is new and near at once.
pub(super) fn lead(row: &RequestRow) -> TimeDelta {
    let time = row.expires_at.map_or(0, |end| end.micros_since(row.asked_at));
    TimeDelta::microseconds(time / 2).min(LONGEST_LEAD)
}

pub(super) fn is_down(source: &SourceRecord) -> bool {
    !source.paused && source.state.failures >= DOWN_FROM
}

pub(super) fn source_id(source: &SourceRecord) -> ExecutionId {
    ExecutionId::of(&source.config.name, "")
}

impl Alerts {
    /// One look for these kinds, as of `now`.
    pub fn look_for_alerts(&self, kinds: &[AlertKind], now: Timestamp) -> Result<()> {
        let mut wanted = Detector::ALL.into_iter().filter(|detector| detector.finds_any_of(kinds));
        wanted.try_for_each(|detector| self.look(detector, now).map(drop))
    }

    /// `None` if no webhook wants what it finds, or if the last look still holds.
    fn look_again(&self, detector: Detector, last: Look) -> Result<Option<Look>> {
        let now = Timestamp::now();
        let (webhooks, revision) =
            self.store.read(|reader| Ok::<_, Error>((reader.webhooks()?, detector.revision(reader)?)))?;
        let holds = revision.is_some() && revision == last.revision && last.holds_until.is_none_or(|end| now < end);
        if holds || !webhooks.iter().any(|webhook| detector.finds_any_of(&webhook.config.kinds)) {
            return Ok(None);
        }
        Ok(Some(Look { revision, holds_until: self.look(detector, now)? }))
    }

    /// Says when time alone will bring something new.
    fn look(&self, detector: Detector, now: Timestamp) -> Result<Option<Timestamp>> {
        match detector {
            Detector::Requests => return self.look_at_requests(now),
            Detector::Problems => self.look_at_problems(now)?,
            Detector::Sources => self.look_at_sources(now)?,
            Detector::Views => self.look_at_views(now)?,
        }
        Ok(None)
    }

    fn look_at_requests(&self, now: Timestamp) -> Result<Option<Timestamp>> {
        let (requests, history, known) = self.store.read(|reader| {
            let known = (reader.alerted(AlertKind::Request)?, reader.alerted(AlertKind::Deadline)?);
            Ok::<_, Error>((reader.unsettled_requests()?, History::at(reader, now)?, known))
        })?;
        let (mut waiting, mut near, mut next_near) = (Vec::new(), Vec::new(), Vec::new());
        for request in &requests {
            let row = &request.row;
            match stage(row, lead(row), now) {
                None => continue,
                Some(Stage::Waiting) => next_near.extend(row.expires_at.map(|end| end.plus(-lead(row)))),
                Some(Stage::Expiring) => near.push(Present { subject: row.id.clone(), is_news: true }),
            }
            let is_news = request.origin == Origin::Pushed || history.is_news(&row.source, row.asked_at);
            waiting.push(Present { subject: row.id.clone(), is_news });
        }
        self.follow(AlertKind::Request, known.0, waiting, now)?;
        self.follow(AlertKind::Deadline, known.1, near, now)?;
        Ok(next_near.into_iter().min())
    }

    fn look_at_sources(&self, now: Timestamp) -> Result<()> {
        let (sources, known) = self
            .store
            .read(|reader| Ok::<_, Error>((reader.fetched_sources()?, reader.alerted(AlertKind::SourceDown)?)))?;
        let down = sources.iter().filter(|source| is_down(source));
        let down = down.map(|source| Present { subject: source_id(source), is_news: true }).collect();
        self.follow(AlertKind::SourceDown, known, down, now)
    }

    /// Queues what has begun since the last look, and takes back what is over.
    fn follow(
        &self,
        kind: AlertKind,
        mut known: HashSet<ExecutionId>,
        mut present: Vec<Present>,
        now: Timestamp,
    ) -> Result<()> {
        present.retain(|one| !known.remove(&one.subject));
        let (begun, over) = (present, Vec::from_iter(known));
        if begun.is_empty() && over.is_empty() {
            return Ok(());
        }
        self.store.write(|writer| {
            writer.forget_alerted(kind, &over)?;
            let mut alerts = Vec::new();
            for Present { subject, is_news } in begun {
                if writer.note_alerted(kind, &subject)? && is_news {
                    alerts.push(NewAlert { subject, run: None });
                }
            }
            Ok(writer.queue_alerts(kind, &alerts, now)?)
        })
    }

    fn look_at_problems(&self, now: Timestamp) -> Result<()> {
        let untold: Vec<_> = self.store.read(|reader| {
            let history = History::at(reader, now)?;
            let present = |subject: ProblemId| -> Result<Present> {
                let latest = reader.latest_run_date(&subject)?;
                Ok(Present { subject, is_news: latest.is_some_and(|run| history.is_news(&run.source, run.at)) })
            };
            untold_problems(reader, Audience::Webhooks, now)?.into_iter().map(present).collect::<Result<_>>()
        })?;
        if untold.is_empty() {
            return Ok(());
        }
        self.store.write(|writer| {
            let mut alerts = Vec::new();
            for Present { subject, is_news } in untold {
                if writer.note_notified(&subject, Audience::Webhooks)? && is_news {
                    alerts.push(NewAlert { subject, run: None });
                }
            }
            Ok(writer.queue_alerts(AlertKind::Problem, &alerts, now)?)
        })
    }

    fn look_at_views(&self, now: Timestamp) -> Result<()> {
        let views = self.saved_views.notifying()?;
        if views.is_empty() {
            return Ok(());
        }
        // Adding a webhook looks too, maybe in another process, and both would find the same matches new.
        let busy = || Error::InUse("the saved views are being looked at; try again".to_owned());
        let _alone = self.dir.lock_within(VIEWS_LOCK, VIEWS_PATIENCE)?.ok_or_else(busy)?;
        for view in views {
            let known = self.store.read(|reader| reader.known_matches(&view))?;
            let Some(matches) = self.saved_views.matches(&view, &known)? else { continue };
            if matches!(&known, KnownMatches::Keys(keys) if *keys == matches.all) {
                continue;
            }
            let (history, runs) = self
                .store
                .read(|reader| Ok::<_, Error>((History::at(reader, now)?, reader.run_dates(&matches.new)?)))?;
            let (subject, news) = (view.query_id(), runs.iter().filter(|run| history.is_news(&run.source, run.at)));
            let alerts: Vec<_> = news.map(|run| NewAlert { subject: subject.clone(), run: Some(run.key) }).collect();
            self.store.write(|writer| {
                writer.set_known_matches(&view, &matches.all)?;
                writer.queue_alerts(AlertKind::ViewMatch, &alerts, now)
            })?;
        }
        Ok(())
    }
}

pub(super) async fn watch(service: Alerts, detector: Detector) {
    let (mut last, mut changes) = (Look::default(), service.events.changes());
    loop {
        let began = Instant::now();
        let pause = match service.blocking(move |service| service.look_again(detector, last)).await {
            Ok(None) => CHECK_EVERY,
            Ok(Some(look)) => {
                last = look;
                detector.rest(began.elapsed())
            }
            Err(error) => {
                tracing::warn!(%error, "looking for alerts is put off");
                AFTER_FAILURE
            }
        };
        tokio::time::sleep(pause).await;
        let left = last.holds_until.map(|end| Duration::from_micros(end.micros_since(Timestamp::now()).unsigned_abs()));
        let _ = tokio::time::timeout(left.unwrap_or(IDLE).min(IDLE), changes.changed()).await;
    }
}
