//! The engine's part: deadlines, what a crash left behind, and outcomes that are not known.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use futures_util::future::join_all;
use watchdesk_model::Timestamp;
use watchdesk_model::request::{Origin, RequestState};
use watchdesk_store::{Reader, Request};

use super::{Inbox, conclude};
use crate::{Result, Service, back_off};

/// How long a decision waits for its agent.
const COLLECTION: TimeDelta = TimeDelta::minutes(5);
const GATE_ENDED: &str = "It may or may not have reached the server. The gate was ended before it could say.";
const SWEEP_EVERY: Duration = Duration::from_millis(500);

impl Inbox {
    /// Each request that must move at `now`, with its new state and the reason.
    fn all_overdue(&self, reader: &Reader, now: Timestamp) -> Result<Vec<(Request, RequestState, &'static str)>> {
        let mut overdue = Vec::new();
        for request in reader.requests_to_watch(now)? {
            let next = match (request.row.state, self.gate_has_ended(reader, &request)?) {
                // A gate that lives will report, however long its server takes.
                (RequestState::Sending, Some(ended)) => ended.then_some((RequestState::OutcomeUnknown, GATE_ENDED)),
                _ => self.overdue(&request, now),
            };
            overdue.extend(next.map(|(to, note)| (request, to, note)));
        }
        Ok(overdue)
    }

    /// Where a request must go at `now`, if anywhere.
    fn overdue(&self, request: &Request, now: Timestamp) -> Option<(RequestState, &'static str)> {
        let is_late = !request.row.at_most && request.row.expires_at.is_some_and(|at| at <= now);
        let is_ours = self.in_flight.decision(request).is_some();
        let is_uncollected =
            request.origin == Origin::Pushed && request.row.decided_at.is_some_and(|at| at.plus(COLLECTION) <= now);
        let missed = (RequestState::Withdrawn, "Its deadline passed before the decision could be delivered.");
        Some(match request.row.state {
            RequestState::Open if !is_late => return None,
            RequestState::Open if request.approval.is_some() => {
                (RequestState::Expired, "Its deadline passed before a second person approved.")
            }
            RequestState::Open if request.decision_id.is_none() => {
                (RequestState::Expired, "Nobody decided before its deadline.")
            }
            // What a person has decided on is never closed as expired.
            RequestState::Open => missed,
            RequestState::Decided if is_ours && !is_uncollected => return None,
            RequestState::Decided if is_late => missed,
            // An agent that has died would otherwise keep its card for ever. If it lives, it learns that it may not run.
            RequestState::Decided if is_ours && request.row.verbs.iter().all(|verb| verb.is_refusal()) => {
                (RequestState::Withdrawn, "It was refused, and the agent did not collect that within five minutes.")
            }
            RequestState::Decided if is_ours => {
                (RequestState::Open, "Nothing was sent: the agent did not collect the decision within five minutes.")
            }
            RequestState::Decided => {
                (RequestState::Open, "Nothing was sent: Watchdesk stopped before it could. Decide again.")
            }
            RequestState::Sending if !is_ours => {
                (RequestState::OutcomeUnknown, "It may or may not have arrived. Watchdesk stopped while sending it.")
            }
            _ => return None,
        })
    }

    /// Expires and recovers requests as of `now`. Only the engine may call it.
    pub fn sweep_requests(&self, now: Timestamp) -> Result<()> {
        if !self.store.read(|reader| self.all_overdue(reader, now))?.is_empty() {
            self.write_requests(|writer| {
                for (request, to, note) in self.all_overdue(writer, now)? {
                    match request.row.state {
                        RequestState::Open => writer.move_request(&request, to, Some(note))?,
                        _ => conclude(writer, &request, to, Some(note))?,
                    };
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A pushed decision or a first approval stays in memory until it is seen to be over, which may be after its transaction failed.
    fn forget_finished(&self) -> Result<()> {
        let claimed: Vec<_> =
            self.in_flight.uncollected.lock().iter().map(|(id, request)| (id.clone(), request.clone())).collect();
        for (decision_id, id) in claimed {
            let request = self.store.read(|reader| reader.request(&id))?;
            let waits = |request: Request| match request.row.state {
                RequestState::Decided => request.decision_id.as_ref() == Some(&decision_id),
                RequestState::Open => request.approval.is_some_and(|first| first.shown.id == decision_id),
                _ => false,
            };
            if !request.is_some_and(waits) {
                self.in_flight.uncollected.lock().remove(&decision_id);
                self.in_flight.forget(&Some(decision_id));
            }
        }
        Ok(())
    }
}

pub(crate) async fn sweep(service: Inbox) {
    loop {
        service.sweep_viewers(Instant::now());
        let round = service
            .blocking(|service| service.sweep_requests(Timestamp::now()).and_then(|()| service.forget_finished()));
        if let Err(error) = round.await {
            tracing::warn!(%error, "the requests could not be swept");
        }
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}

/// Asks again and again, ever less often.
pub(crate) async fn check_unknown_outcomes(service: Inbox) {
    let mut due: HashMap<Option<String>, (u32, Instant)> = HashMap::new();
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        let read =
            service.blocking(|service| Ok(service.store.read(|reader| reader.requests_to_watch(Timestamp::now()))?));
        let mut unknown = read.await.unwrap_or_default();
        unknown.retain(|request| request.row.state == RequestState::OutcomeUnknown);
        due.retain(|id, _| unknown.iter().any(|request| request.decision_id == *id));
        unknown.retain(|request| {
            let (tries, at) = due.entry(request.decision_id.clone()).or_insert((0, Instant::now()));
            let is_due = *at <= Instant::now();
            if is_due {
                (*tries, *at) = (*tries + 1, Instant::now() + back_off(*tries));
            }
            is_due
        });
        for error in join_all(unknown.iter().map(|request| service.check_outcome(request)))
            .await
            .into_iter()
            .filter_map(Result::err)
        {
            tracing::warn!(%error, "an unknown outcome could not be checked");
        }
    }
}
