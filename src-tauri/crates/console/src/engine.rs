//! The background work of the one process that owns a data directory.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::task::JoinSet;

use crate::{Console, Error, Lock, Result, Service};

pub(crate) const ENGINE_LOCK: &str = "engine";
pub(crate) const WINDOW_LOCK: &str = "window";
const SERVE_LOCK: &str = "serve";
const TEAM_LOCK: &str = "team";
/// Longer than `serve` needs to finish its requests and let go.
const HANDOVER: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(200);

/// Syncs and keeps the cache in order until it is stopped or dropped.
pub struct Engine {
    console: Console,
    tasks: JoinSet<()>,
    _locks: Vec<Lock>,
}

impl Engine {
    /// Takes the data directory for a window. A running `serve` gives way; another window or a team's does not.
    pub async fn for_window(console: &Console) -> Result<Self> {
        let locks = console.blocking(|console| {
            let dir = console.data_dir();
            let in_use = |by: &str| Error::InUse(format!("{by} is using {}", dir.path().display()));
            // `serve` holds this one for an instant whenever it looks for a window.
            let window = dir.lock_within(WINDOW_LOCK, POLL * 3)?.ok_or_else(|| in_use("another Watchdesk window"))?;
            if dir.is_locked(TEAM_LOCK)? {
                return Err(Error::InUse(format!(
                    "a team's server (`watchdesk serve --app`) is using {}. Open it in a browser, or with \
                     `watchdesk-desktop --connect URL`",
                    dir.path().display()
                )));
            }
            let engine = dir.lock_within(ENGINE_LOCK, HANDOVER)?.ok_or_else(|| in_use("another Watchdesk"))?;
            Ok(vec![engine, window])
        });
        let engine = Self::start(console, locks.await?);
        console.inbox.has_window.store(true, Ordering::Relaxed);
        Ok(engine)
    }

    /// Keeps a second `serve` out for as long as the lock is held, also while this one has given way.
    pub fn claim_serve(console: &Console) -> Result<Lock> {
        let dir = console.data_dir();
        let in_use = || Error::InUse(format!("another `watchdesk serve` is using {}", dir.path().display()));
        dir.try_lock(SERVE_LOCK)?.ok_or_else(in_use)
    }

    /// Takes the data directory for `serve`, as soon as no window has it.
    pub async fn for_serve(console: &Console) -> Result<Self> {
        loop {
            if !Self::window_is_open(console)?
                && let Some(lock) = console.data_dir().try_lock(ENGINE_LOCK)?
            {
                return Ok(Self::start(console, vec![lock]));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Keeps windows out for as long as the lock is held: a whole team must not lose its server to one of them.
    pub fn claim_for_team(console: &Console) -> Result<Lock> {
        let dir = console.data_dir();
        let in_use = || Error::InUse(format!("a Watchdesk window is using {}; quit it first", dir.path().display()));
        // A window takes its own lock before it looks at this one, so one of the two sees the other.
        let lock = dir.lock_within(TEAM_LOCK, POLL * 3)?.ok_or_else(in_use)?;
        if Self::window_is_open(console)? { Err(in_use()) } else { Ok(lock) }
    }

    /// Takes the data directory for a server at which people sign in and decide.
    pub async fn for_team(console: &Console) -> Result<Self> {
        let engine = Self::for_serve(console).await?;
        console.inbox.has_window.store(true, Ordering::Relaxed);
        Ok(engine)
    }

    pub fn window_is_open(console: &Console) -> Result<bool> {
        Ok(console.data_dir().try_lock(WINDOW_LOCK)?.is_none())
    }

    /// Ends when a window wants the data directory.
    pub async fn window_opens(&self) {
        // A look that fails, as when a flood of connections has taken every descriptor, must not end the serving.
        while !Self::window_is_open(&self.console).unwrap_or(false) {
            tokio::time::sleep(POLL).await;
        }
    }

    pub fn console(&self) -> &Console {
        &self.console
    }

    /// A host's own task, which ends with the engine's.
    pub fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(task);
    }

    pub async fn stop(mut self) {
        self.tasks.shutdown().await;
    }

    fn start(console: &Console, locks: Vec<Lock>) -> Self {
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "Watchdesk starts");
        console.indexer.has_engine.store(true, Ordering::Relaxed);
        crate::settings::alarm::outlive_file_size_limit();
        let mut tasks = JoinSet::new();
        tasks.spawn(crate::settings::alarm::watch((*console.app).clone()));
        tasks.spawn((*console.app).clone().report_alarms(|line| tracing::warn!("{line}")));
        tasks.spawn(crate::maintenance::retention::retain((*console.maintenance).clone()));
        crate::alerts::spawn(&console.alerts, &mut tasks);
        tasks.spawn(crate::maintenance::watch((*console.maintenance).clone()));
        tasks.spawn(crate::maintenance::tidy((*console.maintenance).clone()));
        tasks.spawn(crate::maintenance::erase::clear((*console.maintenance).clone()));
        tasks.spawn(crate::maintenance::mask_stored::remask((*console.maintenance).clone()));
        tasks.spawn(crate::maintenance::check::guard((*console.maintenance).clone()));
        tasks.spawn(crate::relay::follow_gates((*console.relay).clone()));
        tasks.spawn(crate::maintenance::blocks::pack_blocks((*console.indexer).clone()));
        tasks.spawn(crate::inbox::sweep((*console.inbox).clone()));
        tasks.spawn(crate::inbox::check_unknown_outcomes((*console.inbox).clone()));
        tasks.spawn(crate::starts::reconcile_starts((*console.starts).clone()));
        tasks.spawn(crate::sync::follow_sources((*console.sync).clone()));
        Self { console: console.clone(), tasks, _locks: locks }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.console.indexer.has_engine.store(false, Ordering::Relaxed);
        self.console.inbox.has_window.store(false, Ordering::Relaxed);
    }
}
