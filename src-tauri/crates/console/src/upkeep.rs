//! Work that follows the writers: noticing changes, indexing, and closing traces that went quiet.

use std::time::Duration;

use watchdesk_model::Timestamp;

use crate::{Console, Result};

/// Also the most often that the window is told to refresh.
const WATCH_EVERY: Duration = Duration::from_millis(250);
const TIDY_EVERY: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Turns commits, by this process or another, into [`crate::Changes`].
pub(crate) async fn watch(console: Console) {
    let mut seen = None;
    loop {
        let look = console.blocking(move |console| {
            // Looking ends a session that has been idle.
            console.signed_in()?;
            let commits = console.0.store.commits()?;
            if seen != Some(commits) {
                console.publish_requests();
                let revision = console.0.store.read(|reader| reader.revision())?;
                console
                    .0
                    .changes
                    .send_modify(|changes| (changes.executions, changes.status) = (revision, changes.status + 1));
            }
            Ok(commits)
        });
        seen = look.await.ok().or(seen);
        tokio::time::sleep(WATCH_EVERY).await;
    }
}

pub(crate) async fn tidy(console: Console) {
    loop {
        let round = console.blocking(|console| {
            console.close_quiet_traces()?;
            console.close_abandoned_connections()?;
            console.clear_remnants_unless_busy()?;
            console.clear_stale_log()?;
            console.index_one_batch()
        });
        let pause = match round.await {
            // Long enough for another process to get the write lock.
            Ok(true) => Duration::from_millis(30),
            Ok(false) => TIDY_EVERY,
            Err(error) => {
                tracing::warn!(%error, "upkeep failed");
                AFTER_FAILURE
            }
        };
        tokio::time::sleep(pause).await;
    }
}

impl Console {
    /// Returns once search covers everything that is stored.
    pub fn catch_up_index(&self) -> Result<()> {
        while self.index_one_batch()? {}
        Ok(())
    }

    /// Whether more is waiting.
    fn index_one_batch(&self) -> Result<bool> {
        let store = &self.0.store;
        Ok(store.read(|reader| reader.index_is_behind())?
            && store.write(|writer| writer.index_batch().and_then(|()| writer.index_is_behind()))?)
    }

    pub(crate) fn close_quiet_traces(&self) -> Result<()> {
        let now = Timestamp::now();
        if self.0.store.read(|reader| reader.has_quiet_traces(now))? {
            self.0.store.write(|writer| writer.close_quiet_traces(now))?;
        }
        Ok(())
    }

    /// The flag is stored, so that a crash or a busy reader only puts this off.
    pub(crate) fn clear_stale_log(&self) -> Result<()> {
        let store = &self.0.store;
        if store.read(|reader| reader.log_is_stale())? {
            let revision = store.read(|reader| reader.revision())?;
            store.truncate_log()?;
            store.write(|writer| writer.set_log_stale(writer.revision()? != revision))?;
        }
        Ok(())
    }
}
