//! Removes old executions, by hand or by the retention settings, a small transaction at a time.

mod compaction;
mod round;
mod short_disk;

use std::time::{Duration, Instant};

use chrono::TimeDelta;
use watchdesk_model::audit::Action;
use watchdesk_model::config::Retention;
use watchdesk_model::{Role, Timestamp};
use watchdesk_store::NewAuditEntry;

use self::round::Round;
use super::Maintenance;
use crate::{Caller, PermissionCheck, Result, Service};

const LOOK_EVERY: Duration = Duration::from_secs(2);
const ROUND_EVERY: Duration = Duration::from_secs(60);
const MEGABYTE: u64 = 1_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pruned {
    pub executions: u64,
    /// Settled ones that belonged to no execution.
    pub requests: u64,
    pub freed_bytes: u64,
    /// The executions that were old enough, and stay for their notes.
    pub annotated: u64,
}

impl Maintenance {
    /// Removes what has been quiet since `before`. `progress` gets the number of executions removed.
    pub fn prune(&self, by: &Caller, before: Timestamp, mut progress: impl FnMut(u64)) -> Result<Pruned> {
        let (store, bytes) = (&self.store, self.dir.bytes_with_log());
        // Recorded first, so that a run that is cut short is on the record too.
        let entry = NewAuditEntry::new("", Action::Prune).about(format!("older than {before}"));
        let check = PermissionCheck { who: by, needs: Role::Admin, what: "pruning", entry };
        self.rights.with_right_once_set_up(check, |writer, entry| Ok(writer.audit(entry)?))?;
        let mut round = Round::older_than(before).thorough();
        while let Some(rest) = round.step(store)? {
            progress(round.pruned.executions);
            std::thread::sleep(rest);
        }
        round.pruned.annotated = store.read(|reader| reader.annotated_before(before))?;
        Ok(Pruned { freed_bytes: bytes.saturating_sub(self.dir.bytes_with_log()), ..round.pruned })
    }
}

/// The engine's task.
pub(crate) async fn retain(service: Maintenance) {
    let mut last_by_age = None;
    loop {
        let pause = match apply_settings(&service, &mut last_by_age).await {
            Ok(()) => LOOK_EVERY,
            Err(error) => {
                tracing::warn!(%error, "pruning is put off");
                LOOK_EVERY * 5
            }
        };
        tokio::time::sleep(pause).await;
    }
}

async fn apply_settings(service: &Maintenance, last_by_age: &mut Option<(Retention, Instant)>) -> Result<()> {
    let settings = service.blocking(|service| Ok(service.settings.config()?.retention)).await?;
    if settings.max_age_days > 0 && last_by_age.is_none_or(|(was, at)| was != settings || at.elapsed() >= ROUND_EVERY) {
        let before = Timestamp::now().plus(-TimeDelta::days(settings.max_age_days.into()));
        run(service, settings, Round::older_than(before)).await?;
        *last_by_age = Some((settings, Instant::now()));
    }
    let limit = u64::from(settings.max_size_mb) * MEGABYTE;
    // Free pages count too: they are what a round leaves if it is cut short.
    if limit > 0 && service.blocking(|service| Ok(service.store.read(|reader| reader.file_bytes())?)).await? > limit {
        // With room to spare, so that not every arrival starts a round.
        run(service, settings, Round::down_to(limit / 10 * 9)).await?;
    }
    Ok(())
}

/// Stops as soon as the settings are no longer those that it began with.
async fn run(service: &Maintenance, settings: Retention, mut round: Round) -> Result<()> {
    loop {
        let step = service.blocking(move |service| {
            let rest =
                if service.settings.config()?.retention == settings { round.step(&service.store)? } else { None };
            Ok((round, rest))
        });
        let rest;
        (round, rest) = step.await?;
        match rest {
            Some(rest) => tokio::time::sleep(rest).await,
            None => break,
        }
    }
    if round.pruned.executions > 0 {
        tracing::info!(executions = round.pruned.executions, "retention removed old executions");
    }
    Ok(())
}
