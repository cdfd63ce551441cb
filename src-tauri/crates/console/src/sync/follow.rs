//! The engine's part: one task for each source that is not paused.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::timeout;
use watchdesk_store::{Room, SourceRecord};

use super::SourceSync;
use super::syncer::Syncer;
use crate::Service;

const AFTER_FAULT: Duration = Duration::from_secs(10);
const LOOK_FOR_ROOM: Duration = Duration::from_secs(1);

struct Follower {
    revision: i64,
    wakes: watch::Sender<i64>,
    task: AbortHandle,
}

/// Starts and stops the tasks as the sources change, in this process or another.
pub async fn follow_sources(service: SourceSync) {
    let mut changes = service.events.changes();
    let (mut tasks, mut followers) = (JoinSet::new(), HashMap::new());
    loop {
        match service.blocking(|service| Ok(service.store.read(|reader| reader.fetched_sources())?)).await {
            Ok(records) => reconcile(&service, records, &mut tasks, &mut followers),
            Err(error) => tracing::warn!(%error, "the sources could not be read"),
        }
        while tasks.try_join_next().is_some() {}
        // The time-out is what brings back a task that a fault has stopped.
        let _ = timeout(AFTER_FAULT, changes.changed()).await;
    }
}

fn reconcile(
    service: &SourceSync,
    mut records: Vec<SourceRecord>,
    tasks: &mut JoinSet<()>,
    followers: &mut HashMap<String, Follower>,
) {
    records.retain(|record| !record.paused);
    followers.retain(|name, follower| {
        let wanted = records.iter().any(|record| (&record.config.name, record.revision) == (name, follower.revision));
        if !wanted {
            follower.task.abort();
        }
        wanted && !follower.task.is_finished()
    });
    for record in records {
        let follower = followers.entry(record.config.name.clone()).or_insert_with(|| {
            let (wakes, woken) = watch::channel(record.wakes);
            let task = tasks.spawn(follow(service.clone(), Syncer::new(service.clone(), &record), woken));
            Follower { revision: record.revision, wakes, task }
        });
        follower.wakes.send_if_modified(|wakes| std::mem::replace(wakes, record.wakes) != record.wakes);
    }
}

async fn follow(service: SourceSync, mut syncer: Syncer, mut woken: watch::Receiver<i64>) {
    let mut asked = true;
    loop {
        // A pass would read the source in vain, and then back off for minutes.
        while service.blocking(|service| Ok(service.store.room()?)).await.is_ok_and(|room| room == Room::Out) {
            tokio::time::sleep(LOOK_FOR_ROOM).await;
        }
        let pause = match syncer.pass(asked, &|_| {}).await {
            Ok(report) => report.pause,
            Err(error) => {
                tracing::warn!(source = syncer.name, %error, "a pass could not be recorded");
                AFTER_FAULT
            }
        };
        asked = match timeout(pause, woken.changed()).await {
            Ok(Ok(())) => true,
            Ok(Err(_)) => return,
            Err(_) => false,
        };
    }
}
