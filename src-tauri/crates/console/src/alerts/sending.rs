//! Empties the queue. A message gets its id on disk before it first leaves, and goes only once it has been taken.

use std::collections::HashMap;
use std::time::Duration;

use chrono::TimeDelta;
use tokio::task::JoinSet;
use watchdesk_model::Timestamp;
use watchdesk_model::alert::{AlertKind, WebhookFailure, WebhookState};
use watchdesk_sources::SourceError;
use watchdesk_store::WebhookRecord;

use super::Alerts;
use super::composing::new_message_id;
use crate::{Error, Result, Service, back_off};

/// A webhook gets at most one message in a round, and Slack takes one a second.
const ROUND: Duration = Duration::from_secs(1);
const AFTER_FAULT: Duration = Duration::from_secs(5);
/// After a message its kind rests for this long, and a second more for each alert in it, so a burst is a few messages.
const SHORTEST_REST: u64 = 2;
const LONGEST_REST: u64 = 15;
const GIVE_UP_AFTER: TimeDelta = TimeDelta::days(3);

/// A webhook's id, and the kind of its next message.
type Due = (i64, AlertKind);

/// Chooses what each webhook is sent next.
#[derive(Clone, Default)]
pub struct Dispatcher {
    /// When each kind was last tried, and when its rest ends.
    rests: HashMap<Due, (Timestamp, Timestamp)>,
}

/// Whether `now` is within a pause. A clock that was set back must not silence anything.
fn is_within((start, end): (Timestamp, Timestamp), now: Timestamp) -> bool {
    (start..end).contains(&now)
}

impl Dispatcher {
    /// One for each webhook that has something queued and need not wait.
    pub fn due(&self, service: &Alerts, now: Timestamp) -> Result<Vec<Due>> {
        service.store.read(|reader| {
            let mut due = Vec::new();
            for WebhookRecord { id, config, state } in reader.webhooks()? {
                let pause = state.last_failure.map(|failure| failure.at).zip(state.next_attempt_at);
                if pause.is_some_and(|pause| is_within(pause, now)) {
                    continue;
                }
                let (mut kinds, rest) = (config.kinds, |kind: &AlertKind| self.rests.get(&(id, *kind)).copied());
                kinds.retain(|kind| !rest(kind).is_some_and(|rest| is_within(rest, now)));
                // In turns, so that a message which the receiver never takes does not keep the other kinds out.
                kinds.sort_by_key(rest);
                for kind in kinds {
                    if reader.has_queued_alerts(id, kind)? {
                        due.push((id, kind));
                        break;
                    }
                }
            }
            Ok(due)
        })
    }

    /// `told` is how many alerts the attempt delivered.
    pub fn note(&mut self, due: Due, told: u64, now: Timestamp) {
        let seconds = if told == 0 { 0 } else { (SHORTEST_REST + told).min(LONGEST_REST) };
        self.rests.insert(due, (now, now.plus(TimeDelta::seconds(seconds.cast_signed()))));
    }
}

impl Alerts {
    /// One attempt. Says how many alerts it delivered.
    pub async fn deliver(&self, (id, kind): Due) -> Result<u64> {
        let prepare = move |service: &Self| {
            let message_id = service.next_message_id(id, kind)?;
            let Some(webhook) = service.store.read(|reader| reader.webhook(id))? else { return Ok(None) };
            let Some(message) = service.compose(id, kind, &message_id)? else {
                service.store.write(|writer| writer.delete_message(id, kind, &message_id))?;
                return Ok(None);
            };
            Ok(Some((message_id, message.count, service.prepare(&webhook, &message))))
        };
        let Some((message_id, count, post)) = self.blocking(prepare).await? else { return Ok(0) };
        let failure = async { post?.send().await }.await.err();
        // For as long as the database takes no note of it, the same message would go out again and again.
        loop {
            let (message_id, error) = (message_id.clone(), failure.clone());
            match self.blocking(move |service| service.record((id, kind), &message_id, error.as_ref())).await {
                Ok(()) => return Ok(if failure.is_some() { 0 } else { count }),
                Err(error) => tracing::warn!(%error, "an attempt to send an alert could not be recorded"),
            }
            tokio::time::sleep(AFTER_FAULT).await;
        }
    }

    /// A message that has been tried takes in nothing new, since a receiver may drop an id that it has seen.
    fn next_message_id(&self, id: i64, kind: AlertKind) -> Result<String> {
        if let Some(unsent) = self.store.read(|reader| reader.unsent_message(id, kind))? {
            return Ok(unsent);
        }
        let message_id = new_message_id();
        self.store.write(|writer| writer.start_message(id, kind, &message_id))?;
        Ok(message_id)
    }

    fn record(&self, (id, kind): Due, message_id: &str, failure: Option<&SourceError>) -> Result<()> {
        let now = Timestamp::now();
        self.store.write(|writer| {
            let Some(WebhookRecord { config, state, .. }) = writer.webhook(id)? else { return Ok::<_, Error>(()) };
            let state = match failure {
                None => {
                    writer.delete_message(id, kind, message_id)?;
                    delivered(&state, now)
                }
                Some(error) => {
                    if state.last_failure.as_ref().is_none_or(|last| last.message != error.message) {
                        tracing::warn!(webhook = config.name, %error, "an alert was not delivered, and stays queued");
                    }
                    let given_up = state.given_up + writer.delete_alerts_before(id, now.plus(-GIVE_UP_AFTER))?;
                    WebhookState { given_up, ..failed(&state, error, now) }
                }
            };
            Ok(writer.set_webhook_state(id, &state)?)
        })?;
        self.events.status_changed();
        Ok(())
    }
}

pub(super) fn delivered(before: &WebhookState, now: Timestamp) -> WebhookState {
    WebhookState { last_delivered_at: Some(now), given_up: before.given_up, ..WebhookState::default() }
}

fn failed(before: &WebhookState, error: &SourceError, now: Timestamp) -> WebhookState {
    let failures = before.failures.saturating_add(1);
    let pause = back_off(failures).max(error.retry_after.unwrap_or_default());
    WebhookState {
        last_failure: Some(WebhookFailure { at: now, message: error.message.clone() }),
        failures,
        next_attempt_at: Some(now.plus(TimeDelta::from_std(pause).unwrap_or(TimeDelta::MAX))),
        ..before.clone()
    }
}

/// Each attempt is a task of its own, so a slow receiver holds up only its own messages.
pub(super) async fn dispatch(service: Alerts) {
    let (mut dispatcher, mut attempts, mut busy) = (Dispatcher::default(), JoinSet::new(), HashMap::new());
    loop {
        while let Some(ended) = attempts.try_join_next_with_id() {
            let (task, told) = ended.unwrap_or_else(|fault| (fault.id(), 0));
            if let Some(due) = busy.remove(&task) {
                dispatcher.note(due, told, Timestamp::now());
            }
        }
        let chooser = dispatcher.clone();
        let due = service.blocking(move |service| chooser.due(service, Timestamp::now())).await;
        for due in due.unwrap_or_default() {
            if busy.values().all(|(webhook, _)| *webhook != due.0) {
                busy.insert(attempts.spawn(attempt(service.clone(), due)).id(), due);
            }
        }
        tokio::time::sleep(ROUND).await;
    }
}

async fn attempt(service: Alerts, due: Due) -> u64 {
    match service.deliver(due).await {
        Ok(told) => told,
        Err(error) => {
            tracing::warn!(%error, "sending an alert is put off");
            tokio::time::sleep(AFTER_FAULT).await;
            0
        }
    }
}
