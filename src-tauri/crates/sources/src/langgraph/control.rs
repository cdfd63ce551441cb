//! The calls that change a thread: resuming it and ending it.

use async_trait::async_trait;
use serde::de::IgnoredAny;
use serde_json::json;
use watchdesk_model::request::{Ask, Decision};
use watchdesk_model::{SourceErrorKind, Timestamp, limits};

use super::asks::{Key, asks, refused_its_answer};
use super::calls::LangGraph;
use super::resume::{BUSY, delivery, resume};
use super::wire::{Run, Snapshot, Thread, split_unstarted};
use crate::http::{Failed, found};
use crate::{Asks, Cancel, Decide, Delivery, SourceError};

const GONE: &str = "The server no longer has this thread.";
/// Ending a half-answered step schedules the next one, which must be ended too.
const CANCEL_ROUNDS: usize = 5;

#[derive(serde::Deserialize)]
struct Created {
    #[serde(rename = "run_id")]
    _run_id: String,
}

impl LangGraph {
    /// A snapshot takes several calls. If the thread moved between them, a step in progress could pass for a breakpoint.
    pub(super) async fn steady_asks(&self, id: &str, snapshot: &Snapshot) -> Result<Asks, SourceError> {
        let asks = asks(snapshot);
        if asks.as_ref().is_none_or(Vec::is_empty) {
            return Ok(asks);
        }
        // A thread that is busy already does not move when one more run is created.
        if snapshot.thread.status == "busy" && self.started_runs(id).await? != snapshot.runs {
            return Ok(None);
        }
        let now = found(self.http.get::<Thread>(&["threads", id], &[]).await)?;
        let then = &snapshot.thread;
        Ok(asks.filter(|_| {
            now.is_some_and(|now| (&now.body.status, now.body.updated_at) == (&then.status, then.updated_at))
        }))
    }

    /// Whether a new run was refused for another. The JavaScript server says so with the status of an invalid call.
    pub(super) async fn was_busy(&self, id: &str, failed: &Failed) -> bool {
        let Failed::NoEffect(error) = failed else { return false };
        match error.status {
            Some(422) => self.runs(id).await.is_ok_and(|runs| runs.iter().any(Run::is_live)),
            status => status == Some(409),
        }
    }

    async fn started_runs(&self, id: &str) -> Result<Vec<Run>, SourceError> {
        Ok(split_unstarted(found(self.runs(id).await)?.unwrap_or_default(), Timestamp::now()).1)
    }
}

#[async_trait]
impl Decide for LangGraph {
    async fn send(&self, id: &str, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<(), Failed> {
        let snapshot = self.glance(id).await.map_err(Failed::NoEffect)?.ok_or_else(|| Failed::no_effect(GONE))?;
        let run = resume(&snapshot, ask, decision, decision_id).map_err(Failed::no_effect)?;
        match self.http.post_once::<Created>(&["threads", id, "runs"], &[], &run).await {
            Ok(_) => Ok(()),
            Err(failed) if self.was_busy(id, &failed).await => Err(Failed::no_effect(BUSY)),
            Err(failed) => Err(explained(failed)),
        }
    }

    async fn delivery(&self, id: &str, key: &str, decision_id: &str) -> Result<Delivery, SourceError> {
        let runs = self.started_runs(id).await?;
        let [if_stored, if_refused] = [false, true].map(|refused| delivery(&runs, key, decision_id, refused));
        let Some(interrupt) = Key::parse(key).interrupt_id().filter(|_| if_stored != if_refused) else {
            return Ok(if_stored);
        };
        // A run carries no error text, but the task that asked keeps it.
        let history = self.history(id, "", limits::STEPS).await?;
        let mut tasks = history.iter().flat_map(|checkpoint| &checkpoint.tasks);
        let asked = tasks.find(|task| task.interrupts.iter().any(|one| one.id.as_deref() == Some(interrupt)));
        Ok(if asked.is_some_and(|task| refused_its_answer(task, &runs)) { if_refused } else { if_stored })
    }
}

#[async_trait]
impl Cancel for LangGraph {
    /// Cancels the live runs, then abandons whatever still waits: a cancelled resume leaves its question open.
    async fn cancel(&self, id: &str) -> Result<(), SourceError> {
        for _ in 0..CANCEL_ROUNDS {
            let snapshot = self.glance(id).await?.ok_or_else(|| SourceError::protocol(GONE))?;
            // Newest first, so that no queued run starts when the running one ends.
            let live: Vec<_> = snapshot.scheduled().chain(snapshot.runs.iter().filter(|run| run.is_live())).collect();
            if live.is_empty() && asks(&snapshot).is_some_and(|asks| asks.is_empty()) {
                return Ok(());
            }
            for run in &live {
                let path = ["threads", id, "runs", &run.run_id, "cancel"];
                match self.http.post_once::<IgnoredAny>(&path, &[("wait", "true".to_owned())], &json!({})).await {
                    // It has ended by itself since.
                    Err(Failed::NoEffect(error)) if error.status == Some(404) => {}
                    Err(failed) => return Err(explained(failed).into()),
                    Ok(_) => {}
                }
            }
            if live.is_empty() && snapshot.thread.status != "busy" {
                let end = json!({"values": null, "as_node": "__end__"});
                self.http.post_once::<IgnoredAny>(&["threads", id, "state"], &[], &end).await.map_err(explained)?;
            }
        }
        Err(SourceError::new(SourceErrorKind::Server, "The thread is still at work after it was cancelled. Try again."))
    }
}

pub(super) fn explained(failed: Failed) -> Failed {
    const INVALID: &str = "The server refused the call as invalid. Its own log may say why.";
    failed.explained(&[
        (400, INVALID),
        (403, "The server refused (403). Check that the token may start runs and change threads."),
        (404, "The server no longer has this thread or its assistant (404)."),
        (409, BUSY),
        (422, INVALID),
    ])
}
